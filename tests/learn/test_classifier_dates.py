"""Dates, amounts and untidy levels: the same answer however they are written, in Python and SQL."""

import json
import sqlite3
import unicodedata
from datetime import datetime, timedelta, timezone
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

from gainset import InputError, PatternClassifier

_rng = np.random.default_rng(0)
DAYS = [datetime(1998, 1, 1) + timedelta(days=int(day)) for day in _rng.integers(0, 9000, 300)]
HOURS = [datetime(2024, 2, 28) + timedelta(minutes=int(n)) for n in _rng.integers(0, 4000, 300)]
MONTHS = [day.replace(day=1) for day in DAYS]
ZONES = [timezone(timedelta(minutes=minutes)) for minutes in (0, 120, -210, 600)]


def serial(time):
    return (time - datetime(1899, 12, 30)) / timedelta(days=1)


def zoned(time):
    return time.replace(tzinfo=ZONES[0]).astimezone(ZONES[time.minute % 4])


SPELLINGS = {
    "iso": (DAYS, "{:%Y-%m-%d}".format),
    "dots": (DAYS, "{:%d.%m.%Y}".format),
    "day first": (DAYS, "{:%d/%m/%Y}".format),
    "month first": (DAYS, "{0.month}/{0.day}/{0:%y}".format),
    "digits": (DAYS, "{:%Y%m%d}".format),
    "serial days": (DAYS, lambda time: str(int(serial(time)))),
    "serial times": (HOURS, lambda time: str(serial(time))),
    "half days": (HOURS, "{:%m/%d/%Y %I:%M %p}".format),
    "offsets": (HOURS, lambda time: zoned(time).isoformat()),
    "short offsets": (HOURS, lambda time: f"{zoned(time):%Y-%m-%d %H:%M:%S.%f %z}"),
    "named months": (DAYS, "{0.day} {0:%B %Y}".format),
    "short months": (DAYS, "{:%d-%b-%y}".format),
    "named months first": (HOURS, "{:%a, %b. %dth, %Y %I:%M %p}".format),
    "mail headers": (HOURS, lambda time: f"{zoned(time):%a, %d %b %Y %H:%M:%S %z}"),
    "months unspaced": (DAYS, "{:%d%b%Y}".format),
    "named months after years": (DAYS, "{:%Y-%b-%d}".format),
    "months alone": (MONTHS, "{:%Y-%m}".format),
    "zulu": (HOURS, "{:%Y-%m-%dT%H:%M:%SZ}".format),
}


def labels_of(times):
    """True in two periods, so that a model needs three cuts."""
    ranks = np.argsort(np.argsort(times))
    return (ranks // 75 % 2).astype(int)


def chances_in_sql(model, engine, table, column_type="text"):
    database = engine.connect(":memory:")
    if engine is duckdb:
        database.execute("set TimeZone = 'Asia/Kolkata'")
    database.execute(f"create table cases ({table.columns[0]} {column_type})")
    database.executemany("insert into cases values (?)", table.rows())
    query = f"select probability_0, probability_1 from ({model.to_sql('cases')})"
    return np.array(database.execute(query).fetchall())


@pytest.fixture(scope="module")
def models():
    """Fitted to typed dates, by the number of the first day."""
    return {
        times[0]: PatternClassifier().fit(pl.DataFrame({"date": times}), labels_of(times))
        for times in (DAYS, HOURS, MONTHS)
    }


@pytest.mark.filterwarnings("ignore:In .* row")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_gives_the_model_of_typed_dates(spelling, models):
    times, spell = SPELLINGS[spelling]
    typed_model = models[times[0]]
    expected = typed_model.predict_proba(pl.DataFrame({"date": times}))
    assert typed_model.score(pl.DataFrame({"date": times}), labels_of(times)) > 0.9

    table = pl.DataFrame({"date": [spell(time) for time in times]})
    assert typed_model.predict_proba(table) == pytest.approx(expected)
    model = PatternClassifier().fit(table, labels_of(times))
    assert model.predict_proba(table) == pytest.approx(expected)

    table = pl.concat([table, pl.DataFrame({"date": ["n/a", None, f" {table[0, 0]}\t"]})])
    for engine in (sqlite3, duckdb):
        assert chances_in_sql(model, engine, table) == pytest.approx(model.predict_proba(table))


def test_typed_times_with_a_zone_agree_with_a_database_in_another():
    times = pl.Series("date", HOURS).dt.replace_time_zone("America/New_York")
    model = PatternClassifier().fit(times.to_frame(), labels_of(HOURS))
    stored = times.dt.to_string("%F %T%:z").to_frame()
    chances = chances_in_sql(model, duckdb, stored, column_type="timestamptz")
    assert chances == pytest.approx(model.predict_proba(times.to_frame()))


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_untidy_levels_agree_in_sql(engine):
    good = ["gold\t", "\u00a0gold", "gold\r\n", "a\u00a0b", "'=x", "2.00", "\u3000gold"]
    good.append(unicodedata.normalize("NFD", "crème"))
    table = pl.DataFrame({"plan": [*good, "plain", "a\tb", "\t", "3"] * 30})
    labels = table["plan"].is_in(good).cast(int)
    model = PatternClassifier().fit(table, labels)
    assert model.score(table, labels) == 1
    assert chances_in_sql(model, engine, table) == pytest.approx(model.predict_proba(table))


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_new_dates_in_a_query_are_right_or_null(engine, models):
    model = models[DAYS[0]]
    readable = {
        "13 November 2005": datetime(2005, 11, 13),
        "Mar 3, 2012": datetime(2012, 3, 3),
        "12/25/2019": datetime(2019, 12, 25),
        "25/12/2003": datetime(2003, 12, 25),
        "09.03.2021": datetime(2021, 3, 9),
    }
    chances = chances_in_sql(model, engine, pl.DataFrame({"date": list(readable)}))
    expected = model.predict_proba(pl.DataFrame({"date": list(readable.values())}))
    assert chances == pytest.approx(expected)
    unreadable = pl.DataFrame({"date": ["09/03/2021", "13 März 2005", "soon"]})
    assert chances_in_sql(model, engine, unreadable).tolist() == [[None, None]] * 3


@pytest.mark.filterwarnings("ignore:In .* row")
@pytest.mark.parametrize("engine", [sqlite3, duckdb])
@pytest.mark.parametrize(
    "spell",
    [
        "${:,.2f}".format,
        lambda amount: f"({-amount:,.2f})" if amount < 0 else f"{amount:.2f} USD",
        lambda amount: f"{amount:_.2f} €".replace(".", ",").replace("_", "."),
        lambda amount: f"{amount:_.2f}".replace(".", ",").replace("_", "\u202f").replace("-", "−"),
    ],
)
def test_amounts_in_a_query_are_read_as_the_command_learnt_them(cli, engine, spell):
    amounts = np.linspace(-3000, 3000, 300).round(2)
    texts = pl.DataFrame({"amount": [*map(spell, amounts[:-1]), "n/a"]})
    texts.with_columns(y=labels_of(amounts)).write_csv("cases.csv")
    assert cli("patterns", "cases.csv", "--label", "y", "--save", "m.json").status == 0
    model = PatternClassifier.load("m.json")
    numbers = pl.DataFrame({"amount": [*amounts[:-1].tolist(), None]})
    assert model.score(numbers, labels_of(amounts)) > 0.9
    expected = model.predict_proba(numbers)
    assert chances_in_sql(model, engine, texts) == pytest.approx(expected)
    assert chances_in_sql(model, engine, numbers, "double") == pytest.approx(expected)
    assert chances_in_sql(model, engine, pl.DataFrame({"amount": ["a lot"]}))[0, 0] is None


def test_durations_give_no_query():
    table = pl.DataFrame({"wait": [timedelta(days=day) for day in range(300)]})
    model = PatternClassifier().fit(table, labels_of(np.arange(300)))
    with pytest.raises(InputError, match="cannot read the values of 'wait'"):
        model.to_sql("cases")


@pytest.mark.parametrize("levels", [np.arange(4) / 3, np.arange(1, 5, dtype=np.float32) / 10])
def test_levels_that_are_floats_agree_in_sqlite(levels):
    table = pl.DataFrame({"share": np.tile(levels, 50)})
    model = PatternClassifier(categorical=["share"]).fit(table, np.tile([0, 1, 0, 0], 50))
    chances = chances_in_sql(model, sqlite3, table, "double")
    assert chances == pytest.approx(model.predict_proba(table))


def test_options_for_learning_are_refused_with_a_saved_model(cli):
    write_cases("train.csv", "iso")
    cli("patterns", "train.csv", "--label", "y", "--save", "m.json")
    for option in (["-k", 3], ["--max-length", 3], ["--cv"]):
        refusal = cli("patterns", "train.csv", "--model", "m.json", *option)
        assert (refusal.status, f"leave out {option[0]}" in refusal.err) == (2, True)


def write_cases(name, spelling, header="joined"):
    times, spell = SPELLINGS[spelling]
    table = pl.DataFrame({header: [spell(time) for time in times], "y": labels_of(times)})
    table.write_csv(name)


@pytest.mark.parametrize("version", [2, 3])
def test_a_saved_model_takes_any_spelling_and_refuses_other_numbers(cli, file, version):
    write_cases("train.csv", "dots")
    assert "joined >= 20" in cli("patterns", "train.csv", "--label", "y", "--save", "m.json").out
    if version == 2:
        document = json.loads(Path("m.json").read_text())
        del document["dates"]
        Path("m.json").write_text(json.dumps(document | {"version": 2}))

    expected = cli("patterns", "train.csv", "--model", "m.json").out
    assert expected.count("\n") > 300
    for spelling in ("iso", "serial days", "digits"):
        write_cases("new.csv", spelling)
        assert cli("patterns", "new.csv", "--model", "m.json").out == expected
    refusal = cli("patterns", file("joined,y\n1700000000,1\n"), "--model", "m.json")
    assert refusal.status == 2
    assert "these numbers are none" in refusal.err


def test_an_unclear_order_is_asked_once_and_the_model_keeps_it(cli, file):
    months = [month for month in range(1, 13) for _ in range(12)]
    rows = [f"{month}/{row % 12 + 1}/2024,{int(month > 6)}" for row, month in enumerate(months)]
    path = file("\n".join(["joined,y", *rows]), "train.csv")
    learn = ("patterns", path, "--label", "y", "--save", "m.json")
    assert "--date-order mdy" in cli(*learn).err
    assert cli(*learn, "--date-order", "mdy").status == 0
    new = file("joined,y\n9/1/2024,\n1/9/2024,\n", "new.csv")
    cli("patterns", new, "--model", "m.json", "-o", "predicted.csv")
    assert pl.read_csv("predicted.csv")["prediction"].to_list() == [1, 0]

    table = pl.read_csv(path)
    with pytest.raises(InputError, match="Convert the column to dates"):
        PatternClassifier().fit(table[["joined"]], table["y"])


def test_dates_that_a_query_cannot_read_are_learnt_but_give_none():
    table = pl.DataFrame({"date": [f"{day:%Y年%m月%d日}" for day in DAYS]})
    model = PatternClassifier().fit(table, labels_of(DAYS))
    assert model.score(table, labels_of(DAYS)) > 0.9
    with pytest.raises(InputError, match="cannot read dates as they are written in 'date'"):
        model.to_sql("cases")


def test_amounts_near_twenty_million_stay_amounts():
    amounts = np.linspace(30_000, 40_000_000, 200)[:, np.newaxis]
    model = PatternClassifier().fit(amounts, amounts[:, 0] > 20_100_000)
    assert model.predict([[45_000]]).tolist() == [False]
