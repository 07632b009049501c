import csv
import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from gainset.cli.main import main
from gainset.engine.runtime import scheduler
from gainset.engine.search import root
from gainset.model.progress import WORK_CLOCK

ROOT = Path(__file__).parent.parent
HOSTILE = "</script><img src=x onerror=alert(1)>"
BROWSER = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
INPUTS = ROOT / "tests" / "inputs"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the real data in ../shared is absent"
)


def advice(outcome):
    """The options that an error offers, each as arguments."""
    assert outcome.status == 2
    offered = [shlex.split(line) for line in outcome.err.splitlines() if line.startswith("  --")]
    assert offered, outcome.err
    return offered


def figures(data):
    return len(data), len(data.catalog), data.total_utility


def expected_rows(name):
    """The rows of a table of outside answers, or one row that skips."""
    if not SHARED.is_dir():
        return [pytest.param(None, marks=needs_shared)]
    with (SHARED / "expected" / name).open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    return [pytest.param(row, id="-".join(list(row.values())[:3])) for row in rows]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        return Outcome(exit.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def file(tmp_path):
    def write(content, name="lines.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def shop(file):
    """Four invoices, which hold the baskets `brute.B`."""
    lines = "001,tea,4 001,mug,6 002,tea,8 002,jam,3 003,tea,4 003,mug,6 003,jam,3 004,mug,12"
    return file("invoice,item,value\n" + lines.replace(" ", "\n"), "shop.csv")


@pytest.fixture(params=[1, 150])
def short_turns(request, monkeypatch):
    """Makes searches pause often, so that even small ones, and their roots, are split up."""
    monkeypatch.setattr(scheduler, "TURN", request.param)
    monkeypatch.setattr(scheduler, "SECONDS_ALONE", 0)
    monkeypatch.setattr(root, "ENTRIES_A_SLICE", 2)
    monkeypatch.setattr(root, "ENTRIES_AN_ITEM", 1)


@pytest.fixture
def steady_clock(monkeypatch):
    """Time passes by 2 ms at each look, so a limit does not depend on how busy the machine is."""
    looks = itertools.count()
    monkeypatch.setattr(WORK_CLOCK, "seconds", lambda: 0.002 * next(looks))


@pytest.fixture(scope="session")
def lines(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    subprocess.run([sys.executable, ROOT / "examples" / "make_shop.py", path], check=True)
    path.write_text(path.read_text().replace("Burr grinder", HOSTILE))
    return path


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("Chromium is not on PATH; install it, or name it in CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def page(browser):
    """It fails the test on any alert, script error or request to elsewhere."""
    page, trouble = browser.new_context().new_page(), []
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request",
        lambda r: r.url.startswith(("http://127.0.0.1:", "file:")) or trouble.append(r.url),
    )
    yield page
    page.context.close()
    assert not trouble


def assert_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        assert [
            (own["id"], own["nodes"][0]["html"])
            for own in found
            if own["impact"] in ("serious", "critical")
        ] == []


BOXES_THAT_SCROLL = """place => [...document.querySelectorAll(`${place} *`)]
    .filter(box => box.querySelector("table") && getComputedStyle(box).overflow !== "visible")
    .map(box => box.outerHTML.slice(0, 80))"""


def assert_names_fit(page, place):
    """The page does not scroll sideways, no table is in a box that does, and a name has room."""
    width, name = (
        page.viewport_size["width"],
        page.locator(f"{place} td.name:visible").first.bounding_box(),
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(BOXES_THAT_SCROLL, place) == []
    assert name["width"] > 200
    assert 0 <= name["x"] < name["x"] + name["width"] <= width
