"""The report, in a real browser."""

import re
from pathlib import Path
from unicodedata import normalize

import polars as pl
import pytest
from conftest import HOSTILE, assert_accessible, assert_names_fit
from playwright.sync_api import expect
from pypdf import PdfReader

import gainset


def open_report(page, name="report.html"):
    page.goto(Path(name).resolve().as_uri())


def test_it_opens_with_the_answer_and_shows_text_as_text(cli, lines, page):
    period = ["--since", "2024-03", "--until", "2024-05"]
    cli("bundles", lines, "--target", HOSTILE, *period, "-o", "report.html")
    open_report(page)
    for place in ("h1", "tbody"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    expect(page.locator("h1")).to_contain_text("The best bundle is")
    expect(page.locator(".basis")).to_contain_text("2024-03-01 to 2024-05-31")
    expect(page.locator("img")).to_have_count(0)
    assert_accessible(page)


def test_headings_sort_as_people_do_and_stay_in_view(page, tmp_path):
    fillers = [f"Zz {number}" for number in range(80)]
    names = ["Zebra", "Äpfel", "10", "9", *fillers]
    baskets = [{name: 99 - position} for position, name in enumerate(names)]
    gainset.top_k(baskets, 99).write(tmp_path / "r.html")
    open_report(page, tmp_path / "r.html")
    page.get_by_role("button", name="Items").click()
    assert page.locator("td.name > span").all_text_contents()[:4] == ["9", "10", "Äpfel", "Zebra"]
    page.get_by_role("button", name="Value").click()
    expect(page.locator("td.name").first).to_have_text("Zebra")
    page.evaluate("scrollTo(0, 2000)")
    expect(page.locator("td.name").first).not_to_be_in_viewport()
    expect(page.locator("th.name")).to_be_in_viewport()


@pytest.mark.parametrize("width", [360, 768, 1280])
def test_names_are_readable_at_any_width(page, tmp_path, width):
    gainset.measures(gainset.top_k([{"x" * 300: 9, "tea": 2}])).write(tmp_path / "r.html")
    page.set_viewport_size({"width": width, "height": 800})
    open_report(page, tmp_path / "r.html")
    assert_names_fit(page, "main")


@pytest.fixture(scope="module")
def pages(lines, tmp_path_factory):
    """A report of each kind, by name."""
    folder = tmp_path_factory.mktemp("pages")
    data = gainset.read(lines)
    costs = folder / "costs.txt"
    costs.write_text("1:50:1\n2:40:2\n3:90:3\n" * 40)
    results = {
        "month": gainset.report(data, off="10%", margin="40%"),
        "wide": gainset.measures(gainset.top_k(data, 90, holdout="3m", min_customers=2)),
        "rules": gainset.rules(data),
        "partners": gainset.partners(data),
        "compare": gainset.compare(data, group="Country=Italy"),
        "forecast": gainset.forecast(data, k=5),
        "clusters": gainset.clusters(data, horizon="4w"),
        "explain": gainset.explain(data, ["K101", "K102"]),
        "frontier": gainset.low_cost(costs),
    }
    for name, result in results.items():
        result.write(folder / f"{name}.html")
    return {name: folder / f"{name}.html" for name in results}


SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("main *")]
    .filter(node => node.checkVisibility())
    .map(node => parseFloat(getComputedStyle(node).fontSize)))"""


@pytest.mark.parametrize("width", [360, 768, 1280])
def test_every_report_fits_and_has_few_columns(page, pages, width):
    page.set_viewport_size({"width": width, "height": 800})
    for path in pages.values():
        open_report(page, path)
        for switch in page.get_by_label("All figures").all():
            switch.check()
        assert_names_fit(page, "main")
        assert page.evaluate(SMALLEST_TEXT) >= 12
        assert page.locator("thead").first.locator("th").count() <= 6


def test_in_print_no_text_is_under_8_points_and_headings_reach_every_sheet(page, pages, tmp_path):
    def note_size(text, matrix, text_matrix, font, size):
        if text.strip():
            sizes.append(size * abs(matrix[0] * text_matrix[0]))

    for name in ("month", "frontier", "clusters", "wide"):
        open_report(page, pages[name])
        page.get_by_label("All figures").first.check()
        page.pdf(path=tmp_path / "report.pdf", format="A4")
        sizes = []
        sheets = PdfReader(tmp_path / "report.pdf").pages
        texts = [sheet.extract_text(visitor_text=note_size) for sheet in sheets]
        assert 8 <= min(sizes) < 12
    for text in texts[:2]:
        without_spaces = normalize("NFKC", "".join(text.split()))  # This takes ligatures apart.
        assert all(word in without_spaces for word in ("Items", "Held", "Lift", "Espresso"))


@pytest.mark.parametrize("name", ["month", "clusters", "frontier"])
def test_pages_with_pictures_are_accessible(page, pages, name):
    open_report(page, pages[name])
    expect(page.locator("img")).to_have_count(0)
    assert_accessible(page)


def test_the_rest_opens_on_request_and_is_in_the_download(page, pages):
    open_report(page, pages["wide"])
    further = page.locator(".further").first
    expect(further).to_be_hidden()
    page.get_by_label("All figures").check()
    expect(further).to_be_visible()
    expect(further).to_contain_text("Later orders")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    assert download.value.suggested_filename.startswith("top-90-itemsets")
    saved = pl.read_csv(download.value.path())
    assert (len(saved), "later_support" in saved) == (90, True)


def first_rows(page, selector):
    return page.locator("tbody").first.locator(selector).all_text_contents()


def test_a_rule_keeps_its_direction_and_its_bars_follow_the_order(page, pages):
    page.set_viewport_size({"width": 390, "height": 800})
    open_report(page, pages["rules"])
    expect(page.locator("h1")).to_have_text(
        "80.3% of the orders with Espresso machine also have Espresso beans."
    )
    assert first_rows(page, "td.name > span")[0] == "Espresso machine → Espresso beans"
    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar rect").all()]
    assert widths == sorted(widths, reverse=True)


def test_a_forecast_speaks_of_one_window_and_of_its_tables_best(page, pages):
    open_report(page, pages["forecast"])
    expect(page.locator("h1")).to_contain_text("in the last window.")
    expect(page.locator("h1")).not_to_contain_text("orders")
    backtest = page.locator("tbody").last
    best = backtest.locator("td.name > span").first.text_content()
    expect(page.locator("main")).to_contain_text(f"In the backtest {best} did best")
    expect(backtest.locator(".bar rect").first).to_have_attribute("width", "100.0%")


def test_a_comparison_names_its_side_and_shows_small_differences(page, pages, tmp_path):
    open_report(page, pages["compare"])
    expect(page.locator("h1")).to_contain_text(re.compile("Pasta maker.*: Country=Italy"))
    filler = [{"bun": 1}] * 3000
    result = gainset.compare([{"a": 0.01, "b": 0.01}] * 100 + filler, filler, min_attraction=0)
    result.write(tmp_path / "r.html")
    open_report(page, tmp_path / "r.html")
    assert first_rows(page, "td.figure")[0] == "+0.00065"


def test_partners_start_with_the_best_seller(page, pages):
    open_report(page, pages["partners"])
    assert first_rows(page, "td.name > span")[0].startswith("Chef's knife → ")


def test_the_frontiers_numbers_are_those_of_its_rows(page, pages):
    open_report(page, pages["frontier"])
    assert first_rows(page, "td.name > span") == ["3", "1", "2"]
    labels = page.locator(".scatter text").all()
    from_the_left = sorted(labels, key=lambda label: label.bounding_box()["x"])
    assert [label.text_content() for label in from_the_left] == ["2", "1"]


def test_giant_itemsets_have_a_short_headline_and_labels_that_differ(page, tmp_path):
    result = gainset.top_k([{f"Product {number:02}": 1 + number / 100 for number in range(90)}])
    result.write(tmp_path / "r.html")
    open_report(page, tmp_path / "r.html")
    expect(page.locator("h1")).to_contain_text("Product 02 and 87 more leads")
    names = first_rows(page, "td.name > span")
    assert (names[1], len(set(names))) == ("As row 1, without Product 00", 20)
    (bars,) = result.plot().to_dict()["datasets"].values()
    assert bars[2]["row"] == "2 3. As row 1, without Product 01"


def test_no_bundle_is_said_so_and_warnings_stand_above_the_rows(cli, lines, shop, page):
    cli("bundles", lines, "--target", "K125", "--where", "Country=Italy", "-o", "report.html")
    open_report(page)
    expect(page.locator("main")).not_to_contain_text("Top 20")
    expect(page.locator(".basis")).to_contain_text("Only lines where Country=Italy.")
    expect(page.locator(".below").first).to_contain_text("Nothing that meets")

    cli("bundles", shop, "-o", "report.html")
    open_report(page)
    tops = [
        page.locator(part).first.bounding_box()["y"] for part in (".warning", "table", ".below")
    ]
    assert tops == sorted(tops)
