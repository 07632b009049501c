"""Charts, and the report and the explorer in a real browser."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

import gainset
from gainset.explorer.answers import Explorer, ReplacedError

HOSTILE = "</script><img src=x onerror=alert(1)>"
BROWSER = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    subprocess.run([sys.executable, ROOT / "examples" / "make_shop.py", path], check=True)
    path.write_text(path.read_text().replace("Burr grinder", HOSTILE))
    return path


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("Chromium is not on PATH; install it, or name it in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def page(browser):
    """It fails the test on any alert, script error or request to elsewhere."""
    page, trouble = browser.new_page(), []
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request",
        lambda r: r.url.startswith(("http://127.0.0.1:", "file:")) or trouble.append(r.url),
    )
    yield page
    page.close()
    assert not trouble


@pytest.fixture(scope="module")
def address(lines):
    command = [sys.executable, "-m", "gainset", "explore", lines]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.send_signal(signal.SIGINT)
        assert server.wait(10) == 130


def words_in(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.parametrize(
    "command",
    [
        "top",
        "mine --min-utility 2%",
        "bundles",
        "info",
        "explain K101 K102",
        "rules",
        "dictionary",
        "clusters --horizon 4w",
        "forecast",
    ],
)
def test_charts_name_their_items(cli, lines, command):
    name, *options = command.split()
    assert cli(name, lines, *options, "-o", "chart.svg").status == 0
    assert "Espresso machine" in words_in("chart.svg")
    assert "onerror=alert(1)" in words_in("chart.svg")


def test_charts_of_costs_and_of_patterns(cli, file):
    costs = file("1 2:10:3 4\n2 3:30:5 9\n1:2:1\n", "costs.txt")
    cli("low-cost", costs, "-o", "costs.svg")
    assert "average cost" in words_in("costs.svg")
    for classes in (2, 3):
        pl.DataFrame(
            {"size": np.arange(90) % 30, "y": np.arange(90) % 30 * classes // 30}
        ).write_csv("t.csv")
        cli("patterns", "t.csv", "--label", "y", "-o", "weights.svg")
        assert "size" in words_in("weights.svg")


def test_bars_are_named_and_a_png_is_written(shop, tmp_path):
    result = gainset.top_k(shop, 3)
    (bars,) = result.plot().to_dict()["datasets"].values()
    assert [(bar["row"], bar["value"]) for bar in bars] == [
        ("0 mug", 24),
        ("1 mug + tea", 20),
        ("2 jam + tea", 18),
    ]
    result.write(tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_an_empty_result_has_a_report_but_no_chart(cli, shop):
    assert "no rows to draw" in cli("mine", shop, "--min-utility", 99, "-o", "chart.png").err
    assert not Path("chart.png").exists()
    cli("mine", shop, "--min-utility", 99, "-o", "report.html")
    assert "the best is 24" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "extra"), [(["top", "-o", "r.html"], "plot"), (["explore"], "explore")]
)
def test_a_missing_extra_is_named(cli, shop, monkeypatch, arguments, extra):
    monkeypatch.setattr("gainset.model.extras.find_spec", lambda _: None)
    assert f'pip install ".[{extra}]"' in cli(*arguments, shop).err


def test_the_report_shows_text_as_text_and_sorts(cli, lines, page):
    cli("bundles", lines, "--target", HOSTILE, "-k", 6, "-o", "report.html")
    page.goto(Path("report.html").resolve().as_uri())
    for place in ("h1", "figure svg", "tbody"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    for descending in (True, False):
        page.get_by_role("button", name="support").click()
        supports = list(map(int, page.locator("td:nth-child(3)").all_inner_texts()))
        assert supports == sorted(supports, reverse=descending) != supports[::-1]


def test_clicking_through_the_explorer(page, address, lines):
    page.goto(address)
    rows = page.locator("#result tbody tr")
    expect(rows).to_have_count(20)
    page.get_by_label("Find a product").fill("onerror")
    expect(page.locator(".pick")).to_have_count(1)
    page.locator(".pick").click()
    expect(page.locator("#title")).to_contain_text(HOSTILE)
    page.get_by_label("Find a product").fill("beans")
    page.get_by_role("button", name="Exclude Espresso beans").click()
    page.get_by_text("Exact top").click()
    page.get_by_label("Rows").fill("3")
    page.keyboard.press("Tab")
    expect(rows).to_have_count(3)

    page.reload()
    expected = gainset.top_k(lines, 3, target=HOSTILE, exclude="Espresso beans")
    expect(rows.locator("button")).to_have_text([" + ".join(row.names) for row in expected])
    expect(page.locator("img")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    assert pl.read_csv(download.value.path())["utility"].to_list() == [
        row.utility for row in expected
    ]

    rows.first.click()
    expect(page.locator("dialog")).to_contain_text(f"of its {expected[0].support} transactions")
    expect(page.locator("dialog img")).not_to_have_js_property("naturalWidth", 0, timeout=30_000)
    page.keyboard.press("Escape")
    page.go_back()
    expect(rows).to_have_count(20)


def test_the_keyboard_in_a_narrow_window_and_the_other_states(page, address):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address)
    expect(page.locator("#result")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("fondue\n")
    expect(page.locator(".chip")).to_contain_text("With Fondue set")
    page.locator("#download").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("lift")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.goto(f"{address}?min_support=100%25")
    expect(page.locator("#empty")).to_be_visible()
    page.goto(f"{address}?k=0")
    expect(page.get_by_role("alert")).to_contain_text("“Rows” must be a whole number")
    held = []
    page.route("**/api/query*", lambda route: held.append(route))
    page.goto(address)
    expect(page.locator("#loading")).to_be_visible()
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("still running")


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/api/query", {}, 200),
        ("/", {"Host": "shop.example"}, 403),
        ("/api/query", {"Origin": "http://shop.example"}, 403),
        ("/api/query", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/report.js", {}, 404),
        ("/../server.py", {}, 404),
        ("/api/evidence?item=nothing", {}, 400),
    ],
)
def test_the_server_answers_only_its_own_page(address, path, headers, status):
    connection = HTTPConnection(address.split("/")[2])
    connection.request("GET", path, headers=headers)
    assert connection.getresponse().status == status


def test_a_new_query_cancels_the_one_before_and_each_has_a_time_limit():
    random = np.random.default_rng(0)
    data = gainset.read([random.permutation(200)[:150].tolist() for _ in range(3000)])
    endless = {"mode": ["top"], "min_length": ["25"]}
    assert not Explorer(data, time_limit=0.05).query(endless)["complete"]

    explorer = Explorer(data, time_limit=60)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(explorer.query, endless)
        while not first.done():
            time.sleep(0.05)
            assert len(explorer.query({"max_length": ["1"], "mode": ["top"]})["rows"]) == 20
        with pytest.raises(ReplacedError):
            first.result()
