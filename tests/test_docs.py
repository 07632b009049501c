"""Runs the manual's examples. A text block after a command is what that command prints."""

import ast
import doctest
import inspect
import json
import re
import runpy
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from conftest import ROOT

import gainset
from gainset.cli.main import COMMANDS, SECTIONS
from gainset.model.keywords import keywords_of
from gainset.model.query import Query
from gainset.reading.options import ReadOptions

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "stored").glob("examples-*/*.txt"))  # Of earlier manuals.
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
KEEPS_RUNNING = re.compile("explore|--scheduler")  # These have tests of their own.


@pytest.mark.parametrize(
    "page",
    [p for p in [*PAGES, *RELEASED] if re.search("^gainset ", p.read_text(), re.MULTILINE)],
    ids=lambda page: f"{page.parent.name}/{page.stem}" if page in RELEASED else page.stem,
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_table_is_empty(page):
    assert not re.search(r"^ *\|[-| ]+\|\n(?! *\|)", page.read_text(), re.MULTILINE)


def test_the_reference_is_that_of_the_code():
    for name, page in runpy.run_path(ROOT / "docs" / "make_reference.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == page(), "Run `make reference`."


@pytest.mark.parametrize("name", gainset.__all__)
def test_a_public_name_explains_itself(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing = getattr(gainset, name)
    names = {"gainset": gainset, "pl": pl, "Path": Path}
    examples = doctest.DocTestParser().get_doctest(thing.__doc__, names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried > 0) == (0, True)
    if inspect.isfunction(thing) or hasattr(thing, "fit"):
        for parameter in inspect.signature(thing).parameters.values():
            assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            assert parameter.annotation is not parameter.empty
            assert f"    {parameter.name}: " in thing.__doc__


@pytest.mark.parametrize(
    ("command", "function"),
    {
        "top": gainset.top_k,
        "mine": gainset.high_utility,
        "bundles": gainset.bundles,
        "offers": gainset.offers,
        "partners": gainset.partners,
        "frequent": gainset.frequent,
        "rules": gainset.rules,
        "low-cost": gainset.low_cost,
        "forecast": gainset.forecast,
        "index": gainset.PatternIndex.build,
        "query": gainset.PatternIndex.query,
    }.items(),
)
def test_a_command_and_its_function_take_the_same_query(command, function):
    options = {option.name for option in COMMANDS[command]().params}
    shared = keywords_of(Query).keys()
    assert options & shared == inspect.signature(function).parameters.keys() & shared


def test_read_and_scan_take_every_reading_option():
    for function in (gainset.read, gainset.scan):
        assert set(inspect.signature(function).parameters) == {"source", *keywords_of(ReadOptions)}


def test_the_notebook_runs_and_shows_its_results(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "make_shop.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    cells = json.loads((ROOT / "examples" / "shop.ipynb").read_text())["cells"]
    names, shown = {}, []
    for cell in cells:
        if cell["cell_type"] == "code":
            *statements, last = ast.parse("".join(cell["source"])).body
            exec(compile(ast.Module(statements, []), "cell", "exec"), names)
            shown.append(eval(ast.unparse(last), names))
    tables = [value._repr_html_() for value in shown if isinstance(value, gainset.Result)]
    assert len(tables) > 4
    assert all("Espresso" in table for table in tables)
    assert Path("month.html").exists()


def test_the_chart_is_of_the_measured_figures():
    headlines = runpy.run_path(ROOT / "docs" / "make_chart.py")["headlines"]()
    drawn = list(ElementTree.parse(ROOT / "docs" / "speed.svg").getroot().itertext())
    assert len(headlines) > 5
    assert all(headline["written"] in drawn for headline in headlines), "Run `make reference`."


def test_the_site_and_the_readme_list_every_page():
    site = (ROOT / "mkdocs.yml").read_text()
    readme = (ROOT / "README.md").read_text()
    for page in PAGES[1:]:
        assert page.name in site
        assert page.name == "index.md" or f"(docs/{page.name})" in readme


def test_the_readmes_questions_are_grouped_as_the_help_is():
    _, *parts = re.split(
        r"\| \*\*(.*)\*\* \| \|", (ROOT / "README.md").read_text().split("## Speed")[0]
    )
    commands = [list(dict.fromkeys(re.findall(r"`gainset ([\w-]+)", rows))) for rows in parts[1::2]]
    assert dict(zip(parts[::2], commands, strict=True)) == {
        title: list(section) for title, section in SECTIONS.items()
    }
