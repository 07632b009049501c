"""The month's page: its figures against plain sums, and what it says where it cannot answer."""

from datetime import date, time
from pathlib import Path

import brute
import polars as pl
import pytest

import gainset
from gainset import InputError
from gainset.model.messages import PYTHON

COLUMNS = {"transaction": "order", "item": "item"}


def leads(page):
    return {heading: PYTHON.word(section.lead) for heading, section in page.sections.items()}


def test_the_figures_are_those_of_the_last_two_months(lines):
    frame = pl.read_csv(lines, try_parse_dates=True)
    page = gainset.report(lines, off="10%", margin="40%")
    periods = {
        "amount": (date(2024, 11, 30), date(2024, 12, 29)),
        "before": (date(2024, 10, 30), date(2024, 11, 29)),
    }
    for column, dates in periods.items():
        month = frame.filter(pl.col("Date").is_between(*dates))
        value = (month["Quantity"] * month["Price"]).sum()
        orders = month["Order"].n_unique()
        expected = [value, orders, value / orders, month["Customer"].n_unique()]
        assert page.figures[column].tolist() == pytest.approx(expected)
    assert page.figures.title.startswith("2024-11-30 to 2024-12-29 (30 days), against")
    assert page.figures.history["utility"].sum() == pytest.approx(gainset.read(lines).total_utility)

    assert list(page.sections["Bundles"].result) == list(gainset.bundles(lines, 10, holdout="3m"))
    assert "10 held in the time kept back" in leads(page)["Bundles"]
    assert len(page.sections["Offers"].result) == 10
    assert "No line is below zero" in leads(page)["What loses money"]


def test_a_season_rises_and_losses_are_found_in_profit(lines):
    page = gainset.report(gainset.read(lines, utility="Earnings"), period="3m")
    changes = page.sections["What rose and fell"].result
    direction = {row.names[0]: row.difference > 0 for row in changes}
    assert (direction["Fondue set"], direction["Picnic basket"]) == (True, False)
    assert page.sections["What loses money"].result[0].names == ("Stand mixer",)
    assert leads(page)["What loses money"].startswith("Over all the data, Stand mixer loses")
    assert page.headline.startswith("The last period made")


@pytest.mark.parametrize(
    ("source", "reasons"),
    [
        (lambda lines: brute.B, ["has no times", "has no times"]),
        (lambda lines: gainset.read(lines, last="3w"), ["too short a time", "no whole period"]),
    ],
)
def test_a_section_that_cannot_be_answered_says_why(lines, source, reasons, tmp_path):
    page = gainset.report(source(lines))
    page.write(tmp_path / "month.html")
    for heading, reason in zip(["Bundles", "What rose and fell"], reasons, strict=True):
        assert reason in leads(page)[heading]
        assert reason in (tmp_path / "month.html").read_text()


@pytest.mark.parametrize(
    "wrong", [{"period": "soon"}, {"across": "Colour"}, {"exclude": "x"}, {"off": "10%"}]
)
def test_a_wrong_option_is_an_error(lines, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        gainset.report(lines, **wrong)


def test_the_command_takes_settings_and_filters(cli, lines):
    cli("info", lines, "--save-settings", "shop.toml")
    chosen = ("--settings", "shop.toml", "--where", "Country=Italy")
    assert "The last month made" in cli("report", lines, *chosen, "-o", "month.html").err
    page = Path("month.html").read_text()
    assert "Only lines where Country=Italy" in page
    assert "give --off and --margin" in page
    assert cli("report", lines, "-o", "month.csv").status == cli("report", lines).status == 2
    with pytest.raises(InputError, match="also an input"):
        gainset.report(lines).write(lines)


def test_a_month_ends_with_until_though_the_shop_was_closed(lines):
    closed = gainset.read(lines, where="Date!=2024-06-30", until="2024-06")
    title = gainset.report(closed).figures.title
    assert title == "2024-06-01 to 2024-06-30 (30 days), against 2024-05-01 to 2024-05-31 (31 days)"


def steady_shop(first_day, last_day):
    """Tea for 10 in the east on each day, and in the west until the end of June."""
    days = pl.date_range(first_day, last_day, eager=True)
    rows = [(day, "east") for day in days] + [(day, "west") for day in days if day.month <= 6]
    lines = pl.DataFrame(rows, ["date", "region"], orient="row").with_row_index("order")
    return lines.with_columns(item=pl.lit("tea"), value=10)


def test_a_month_ends_with_until_though_the_chosen_lines_end_sooner(tmp_path):
    shop = steady_shop(date(2024, 1, 1), date(2024, 12, 31))
    page = gainset.report(gainset.read(shop, where="region=west", until="2024-07", **COLUMNS))
    assert page.headline == "The last month made 0, 100% less than the one before."
    assert leads(page)["What rose and fell"] == "The last month has no orders."
    page.write(tmp_path / "month.html")
    assert ">nan<" not in (tmp_path / "month.html").read_text()


@pytest.mark.parametrize(
    ("first_day", "last_day", "ending"),
    [
        (1, 31, "made 310, as did the one before."),
        (4, 31, "The data lacks the first 3 days of the one before."),
        (1, 29, "The data lacks its last 2 days."),
    ],
)
def test_the_headline_tells_of_days_that_the_data_lacks(first_day, last_day, ending):
    shop = steady_shop(date(2024, 7, first_day), date(2024, 8, last_day))
    assert gainset.report(gainset.read(shop, until="2024-08", **COLUMNS)).headline.endswith(ending)


def test_profits_give_no_offers(lines):
    profits = gainset.read(pl.read_csv(lines).rename({"Earnings": "Profit"}), utility="Profit")
    page = gainset.report(profits, off="10%", margin="40%")
    assert "these values are profits" in leads(page)["Offers"]
    with pytest.raises(InputError, match="these values are profits"):
        gainset.offers(profits, off="10%", margin="40%")


def test_a_month_ends_with_the_data_though_the_chosen_lines_have_paused():
    shop = steady_shop(date(2024, 1, 1), date(2024, 5, 31))
    rarely_in_the_west = shop.filter((pl.col("region") == "east") | (pl.col("date").dt.day() < 11))
    page = gainset.report(gainset.read(rarely_in_the_west, where="region=west", **COLUMNS))
    assert page.figures.title.startswith("2024-05-01 to 2024-05-31")
    assert page.headline == "The last month made 100, as did the one before."


def test_the_headline_tells_of_chosen_lines_that_have_stopped():
    shop = steady_shop(date(2024, 1, 1), date(2024, 7, 31))
    page = gainset.report(gainset.read(shop, where="region=west", **COLUMNS))
    assert page.figures.title.startswith("2024-06-01 to 2024-06-30")
    assert page.headline.endswith("The chosen lines end 31 days before the data does.")


@pytest.mark.parametrize(
    ("march", "april", "headline"),
    [
        (None, 10, "The last month made 300, and the one before 0."),
        (1, -10, "The last month made -300, and the one before 31."),
        (-1, 10, "The last month made 300, and the one before -31."),
    ],
)
def test_no_percentage_compares_with_nothing_or_with_a_loss(march, april, headline):
    shop = steady_shop(date(2024, 1, 1), date(2024, 4, 30)).filter(region="east")
    value_in_month = {1: 10, 2: 10, 3: march, 4: april}
    shop = shop.with_columns(value=pl.col("date").dt.month().replace_strict(value_in_month))
    page = gainset.report(gainset.read(shop.drop_nulls(), utility="value", **COLUMNS))
    assert page.headline == headline
    assert (leads(page)["What rose and fell"] == "The month before has no orders.") == (not march)


def test_a_few_orders_have_no_kinds():
    page = gainset.report([{f"item {number}": 5} for number in range(24)])
    assert "too few to tell kinds" in leads(page)["Kinds of basket"]
    assert page.sections["Kinds of basket"].result is None


def test_orders_that_are_all_at_noon_end_with_their_last_day():
    shop = steady_shop(date(2024, 7, 1), date(2024, 7, 30))
    at_noon = gainset.read(shop.with_columns(pl.col("date").dt.combine(time(12))), **COLUMNS)
    assert gainset.report(at_noon).figures.history["utility"].tolist() == [10] * 30
    assert gainset.clusters(at_noon)["trend"].tolist() == [0]
