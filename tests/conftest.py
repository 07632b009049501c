import csv
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from gainset.cli.main import main
from gainset.engine.runtime import scheduler

ROOT = Path(__file__).parent.parent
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
    """Makes searches pause often, so that even small ones are split between threads."""
    monkeypatch.setattr(scheduler, "TURN", request.param)
    monkeypatch.setattr(scheduler, "SECONDS_ALONE", 0)
