"""Frames, Parquet and workbooks: typed values stay as they are."""

import sqlite3
import uuid
from contextlib import closing
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from itertools import zip_longest

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from conftest import figures

import gainset
from gainset import InputError, read

LISTS = [["tea", "mug"], ["jam"], ["tea", "jam"]]
BASKETS = [dict.fromkeys(basket, 1) for basket in LISTS]
ONE_HOT = {"tea": [1, 0, 1], "mug": [1, 0, 0], "jam": [0, 1, 1]}


@pytest.mark.parametrize(
    "table",
    [
        pd.Series(LISTS),
        pd.DataFrame({"stuff": LISTS}),
        pd.DataFrame({"id": [7, 8, 9], "stuff": list(map(np.array, LISTS))}),
        pl.DataFrame({"order": [7, 8, 9], "items": LISTS}),
        pd.DataFrame({"id": [7, 8, 9], **ONE_HOT}),
        pd.DataFrame({"order": ["a", "b", "c"], **ONE_HOT}).set_index("order"),
        pd.DataFrame(zip_longest(*LISTS)).T,
    ],
)
def test_a_frame_of_baskets(table):
    assert read(table).baskets() == BASKETS


def test_a_pivot_of_quantities():
    lines = pd.DataFrame({"order": [1, 1, 2], "item": ["tea", "mug", "jam"], "qty": [2, 1, 5]})
    pivot = lines.pivot_table(index="order", columns="item", values="qty")
    assert read(pivot).baskets() == [{"tea": 2, "mug": 1}, {"jam": 5}]


def test_long_ids_beside_a_blank_stay_apart():
    orders = pd.array([2**60 + 1, 2**60 + 2, None], "Int64")
    data = read(pd.DataFrame({"order": orders, "item": ["a", "b", "c"]}))
    assert data.ids.tolist() == [2**60 + 1, 2**60 + 2]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_decimals_are_exact(frame):
    values = [Decimal("123456789012345.67"), Decimal("0.01")]
    data = read(frame({"order": [1, 1], "item": ["a", "b"], "value": values}))
    assert data.values.tolist() == [12345678901234567, 1]
    assert data.scale == 2
    assert data.rounded is False


def test_a_cursor_gives_its_lines():
    query = "select 1 as order_id, 'tea' as item, 4 as value union select 1, 'mug', 6"
    with closing(sqlite3.connect(":memory:")) as database:
        assert read(database.execute(query)).baskets() == [{"tea": 4, "mug": 6}]


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(path)


def test_hive_keys_are_text(tmp_path):
    for item in ("007", "7"):
        write(tmp_path / f"item={item}" / "0.parquet", order=[1], value=[2])
    assert read(tmp_path).baskets() == [{"007": 2, "7": 2}]


def test_a_delta_table_is_refused_by_name(tmp_path):
    write(tmp_path / "0.parquet", order=[1], item=["a"])
    (tmp_path / "_delta_log").mkdir()
    for source in (tmp_path, tmp_path / "*.parquet"):
        with pytest.raises(InputError, match="Delta Lake"):
            read(source)


def test_parts_are_read_whatever_their_names_and_types(tmp_path):
    folder = tmp_path / "d[1]"
    day = pl.Series([datetime(2024, 3, 1)])
    write(folder / "0.parquet", order=[1], item=["a"], date=day)
    write(folder / "1.parq", order=[1], item=pl.Series(["b"], dtype=pl.Categorical), date=day)
    write(folder / "2", order=[2], item=["a"], date=day.dt.cast_time_unit("ns"))
    (folder / "_SUCCESS").touch()
    assert figures(read(folder)) == (2, 2, 3)
    renamed = folder.rename(tmp_path / "spark")
    assert figures(read(renamed / "*")) == (2, 2, 3)


def test_uuids_are_ids(tmp_path):
    ids = pa.array([uuid.UUID(int=number).bytes for number in (1, 1, 2)], pa.uuid())
    pq.write_table(pa.table({"order": ids, "item": ["a", "b", "a"]}), tmp_path / "lines.parquet")
    assert figures(read(tmp_path / "lines.parquet")) == (2, 2, 3)


@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table])
def test_a_time_keeps_its_own_clock(frame):
    time = datetime(2024, 3, 1, 1, tzinfo=timezone(timedelta(hours=5, minutes=30)))
    data = read(frame({"order": [1], "item": ["a"], "date": [time]}))
    assert str(data.times[0]) == "2024-03-01T01:00:00"


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame([[1, "a", "b"]], columns=["order", "item", "item"]),
        [[np.array([1, 2])]],
        pd.DataFrame({"order": [1], "item": [{"a": 1}]}),
        pd.DataFrame({"order": [1], "item": [[[1], [2]]]}),
        pd.DataFrame(),
    ],
)
def test_what_cannot_be_read_is_an_input_error(source):
    with pytest.raises(InputError):
        read(source)


def test_a_cell_keeps_its_digits_or_is_said_to_be_rounded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["order", "item", "value"])
        sheet.write_row("A2", [1, "a", 1.23456789012])
    data = read(tmp_path / "book.xlsx")
    assert data.total_utility == 1.23456789012 or "rounded" in " ".join(data.summary)


def test_convert_keeps_the_customer(file, tmp_path):
    source = file("order,item,value,customer\n1,a,2,Ann\n2,a,-2,Ann\n3,a,5,\n")
    for name in ("out.parquet", "out.csv"):
        gainset.convert(source, tmp_path / name)
        assert figures(read(tmp_path / name, returns="net")) == (1, 1, 5)


def sources_of(table, folder):
    """The table itself, and as Parquet that is read whole and by target."""
    path = folder / "lines.parquet"
    pq.write_table(table, path)
    by_target = gainset.top_k(gainset.scan(path), target="Tea").data
    return [read(table), read(path), by_target]


def test_bytes_are_the_text_that_they_spell(tmp_path):
    orders = [b"\xff\x01", b"\xff\x01", b"\0\0\0\t", b"\0\0\0\n"]
    items = [b"Tea", "Café 茶".encode(), b"Tea", b"Tea"]
    table = pa.table({"order": orders, "item": items})
    for data in [*sources_of(table, tmp_path), read(table.to_pandas())]:
        assert data.baskets() == [{"Tea": 1, "Café 茶": 1}, {"Tea": 1}, {"Tea": 1}]


@pytest.mark.parametrize(
    ("zone", "clock"),
    [("+05:30", "04-01T01:00"), ("-03:30", "03-31T16:00"), ("Asia/Tokyo", "04-01T04:30")],
)
def test_a_stored_time_is_on_the_clock_of_its_zone(tmp_path, zone, clock):
    times = pa.array([datetime(2024, 3, 31, 19, 30)], pa.timestamp("ms", "UTC"))
    table = pa.table({"order": [1], "item": ["Tea"], "date": times.cast(pa.timestamp("ms", zone))})
    for data in sources_of(table, tmp_path):
        assert str(data.times[0]) == f"2024-{clock}:00"


@pytest.mark.parametrize(
    "frequency",
    ["M", "2M", "Q", "Q-MAR", "Y", "Y-JUN", "W", "W-MON", "W-SAT", "D", "h", "min", "s"],
)
def test_a_period_is_its_first_moment(tmp_path, frequency):
    periods = pd.period_range("2024-01-17", periods=2, freq=frequency)
    frame = pd.DataFrame({"order": [1, 2], "item": "Tea", "date": periods})
    for data in [read(frame), *sources_of(pa.table(frame), tmp_path)]:
        assert data.times.tolist() == list(periods.start_time)


WIDE_DECIMALS = pa.array([Decimal("1.5")], pa.decimal256(76, 38))


@pytest.mark.parametrize(
    "unused",
    [
        WIDE_DECIMALS,
        pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
        pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
    ],
)
def test_an_unused_column_of_a_table_may_have_any_type(unused):
    table = pa.table({"order": [1], "item": ["Tea"], "value": [4], "extra": unused})
    assert read(table).baskets() == [{"Tea": 4}]


def test_a_wide_decimal_in_parquet_is_refused_only_if_it_is_used(tmp_path):
    table = pa.table({"order": [1], "item": ["Tea"], "value": [4], "extra": WIDE_DECIMALS})
    assert [data.total_utility for data in sources_of(table, tmp_path)] == [4, 4, 4]
    assert "Not read: the column 'extra'" in " ".join(read(tmp_path / "lines.parquet").summary)
    assert read(table, utility="extra").total_utility == 1.5
    with pytest.raises(InputError, match="column 'extra': it holds no numbers"):
        read(tmp_path / "lines.parquet", utility="extra")


def parquet_from_duckdb(folder, extra):
    path = folder / "lines.parquet"
    query = f"select 1 as order_id, 'Tea' as item, 4 as value, {extra} as extra"
    with duckdb.connect() as connection:
        connection.execute(f"copy ({query}) to '{path}'")
    return path


@pytest.mark.parametrize(
    "unused", ["interval 3 day", "union_value(a := 1)", "'infinity'::timestamptz"]
)
def test_an_unused_column_of_parquet_may_have_any_type(tmp_path, unused):
    path = parquet_from_duckdb(tmp_path, unused)
    assert read(path).baskets() == [{"Tea": 4}]
    assert gainset.top_k(gainset.scan(path), target="Tea").data.total_utility == 4


@pytest.mark.parametrize("type_name", ["date", "timestamp", "timestamptz"])
def test_an_infinite_time_in_parquet_is_named(tmp_path, type_name):
    path = parquet_from_duckdb(tmp_path, f"'infinity'::{type_name}")
    for source in (path, pl.read_parquet(path)):
        with pytest.raises(InputError, match="'infinity' is not a date"):
            read(source, time="extra")


@pytest.mark.parametrize("blank", [pd.NA, pd.NaT, np.nan, Decimal("NaN")])
def test_any_blank_may_stand_among_objects(blank):
    columns = {
        "order": [1, 1, 2, blank, 3],
        "item": ["tea", 7, blank, "tea", "tea"],
        "value": [Decimal("4.5"), Decimal(6), Decimal(1), Decimal(1), blank],
        "date": [datetime(2024, 3, 1), datetime(2024, 3, 1), blank, blank, blank],
        "note": [blank, "a", ["b", blank], 1.5, None],
    }
    assert read(pd.DataFrame(columns, dtype=object)).baskets() == [{"tea": 4.5, "7": 6}]


@pytest.mark.parametrize("blank", [pd.NA, np.nan])
def test_a_blank_may_stand_in_a_list_or_a_record(blank):
    lists = pd.DataFrame({"order": [1, 2, 3], "items": [["tea", blank], blank, ["mug"]]})
    assert read(lists).baskets() == [{"tea": 1}, {}, {"mug": 1}]
    records = [{"item": "tea", "value": 4}, {"item": blank, "value": 1}]
    assert read(pd.DataFrame({"order": [1], "lines": [records]})).baskets() == [{"tea": 4}]
