"""Runs the manual's examples. A text block after a command is what that command prints."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
KEEPS_RUNNING = re.compile("explore|--scheduler")  # These have tests of their own.


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("^gainset ", p.read_text(), re.MULTILINE)],
    ids=lambda page: page.stem,
)
def test_examples_run(cli, page):
    runpy.run_path(ROOT / "examples" / "make_shop.py")["write_shop"](Path("shop.csv"))
    names, printed = {}, None
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(code, names)
        elif language == "text":
            assert printed.endswith(code)
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("gainset ") and not KEEPS_RUNNING.search(line):
                outcome = cli(*shlex.split(line)[1:])
                assert outcome.status == 0, (line, outcome.err)
                printed = outcome.out
    assert printed is not None


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / path).read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
