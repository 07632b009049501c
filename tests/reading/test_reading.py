"""Files as people save them, and Python's own objects."""

import datetime
import gzip
import random
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from brute import B, rows
from scipy import sparse

import gainset
from gainset import InputError, read
from gainset.model.messages import COMMAND

CLEAN = "Order ID,Product,Quantity,Unit Price\n007,café,2,1.10\n007,mug,1,1203.05\n8,NA,1,0.90\n"
BASKETS = [{"café": 2.2, "mug": 1203.05}, {"NA": 0.9}]
COMMAS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Order ID", " ORDER_id ").replace("Unit Price", "unit price (£)"),
        CLEAN.replace("1203.05", '"$1,203.05"'),
        CLEAN.replace("café", "cafe\u0301"),
        COMMAS,
        COMMAS.replace("1203,05", "1.203,05 €"),
        COMMAS.replace("1203,05", "1\u00a0203,05"),
        "sep=;\n" + COMMAS,
        "Sales report\nMarch, 2024\n\n" + CLEAN,
        "Sales report,,,\n,,,\n" + CLEAN + "Total,,4,1205.05\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode()),
    ],
    ids=lambda content: None if isinstance(content, str) else "bytes",
)
def test_csv_as_people_save_it(file, content):
    data = read(file(content))
    assert (data.baskets(), data.ids.tolist()) == (BASKETS, ["007", "8"])


def test_spellings_of_one_item_are_one(file):
    assert read(file("order,item\n1.0,7.0\n2.0,\n")).baskets() == [{7: 1}]
    assert read(file("order,item\n1,green tea\n1,green\u00a0tea\n")).baskets() == [{"green tea": 2}]


def test_no_header(file):
    _, _, body = CLEAN.partition("\n")
    path = file(body)
    assert read(path, no_header=True).baskets() == BASKETS
    assert read(path, no_header=True, transaction=1, item=2, utility=-2).total_utility == 4
    with pytest.raises(InputError, match="no_header=True"):
        read(path)


def test_inch_marks_do_not_join_lines(file):
    path = file('order,item,value\n1,7" disc,3\n2,9" pan,4\n')
    assert read(path).baskets() == [{'7" disc': 3}, {'9" pan': 4}]


@pytest.mark.parametrize("minus", ["-5.5", "(5.5)", "5.5-", "−5.5", "-$5.50", "$-5.50"])
def test_ways_to_write_a_loss(file, minus):
    assert read(file(f"order,item,value\n1,a,{minus}\n")).total_utility == -5.5


def test_decimals_are_exact_and_float_noise_is_rounded():
    lines = pl.DataFrame(
        {
            "order": [1, 1, 2],
            "item": ["tea", "mug", "tea"],
            "qty": [2, 1, 1],
            "price": [1.10, 3.05, 0.90],
        }
    )
    assert [row.utility for row in gainset.top_k(lines)] == [5.25, 3.10, 3.05]
    noisy = read([{"a": 0.1 + 0.2, "b": 1.1 - 1.0 - 0.1, "c": 7}])
    assert (noisy.scale, noisy.values.tolist()) == (1, [3, 0, 70])
    assert "rounded to 1 decimal place" in noisy.summary[-1]
    assert read([{"a": 2**60 + 1}]).total_utility == 2**60 + 1


def test_blanks_are_left_out_and_reported(file):
    data = read(file("order,item,value\n1,tea,4\n1,,9\n2,tea,4\n2,NA,5\n,tea,1\n3,tea,\n"))
    assert rows(gainset.top_k(data)) == [(("NA", "tea"), 9, 1), (("tea",), 8, 2), (("NA",), 5, 1)]
    assert sum("Left out: 1 line" in note for note in data.summary) == 3


def test_a_note_on_lines_with_no_value_is_not_the_name():
    lines = pl.DataFrame(
        {
            "order": [1, 2, 3, 4],
            "code": ["A", "A", "A", "B"],
            "name": ["damaged", "damaged", "White lights", "lost"],
            "value": [0, 0, -54, 0],
        }
    )
    data = gainset.read(lines, transaction="order", item="code", name="name", utility="value")
    assert data.catalog.shown.tolist() == ["White lights", "lost"]


def test_the_code_is_the_item_and_its_commonest_name_is_shown(file):
    lines = "1,01,Tea,1\n2,01,tee,1\n3,01,Tea,1\n3,02,Mug,5\n4,03,Mug,1\n"
    data = read(file("order,sku,description,value\n" + lines))
    for target in ("01", "Tea"):
        best = gainset.top_k(data, 1, target=target)[0]
        assert (best.items, best.names) == (("01", "02"), ("Tea", "Mug"))
    with pytest.raises(InputError, match="codes instead: 02, 03"):
        gainset.top_k(data, target="Mug")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("order,item,value\n", {}, "nothing under its header"),
        ("order,item,value\n1,a,2\n\n1,b,x\n", {}, "line 4, column 'value': 'x' is not a number"),
        ("order,item,value\n1,a,2\n1,b,c,3\n", {}, "line 3: there are more cells"),
        ('order,item,value\n1,"a,2\n1,b,3\n', {}, "line 2: a quote is not closed"),
        ("order;item;value\n1;a;1.234\n", {}, "--decimal point\n  --decimal comma"),
        ("order,item,value\n1,a,$1\n1,b,€1\n", {}, "one currency"),
        ("order,item,value\n1,a,4e18\n2,a,4e18\n", {}, "larger unit"),
        ("order,item,value\n5.36E+11,a,1\n", {}, "cut this id"),
        ("order,item,Sales,Profit\n1,a,2,3\n", {}, "--utility Sales\n  --utility Profit"),
        ("order,item,boxes,price\n1,a,2,3\n", {}, "--quantity boxes"),
        ("order,item,worth\n1,a,2\n", {}, "--utility worth\n  --count"),
        (CLEAN, {"item": "Prodcut"}, "Did you mean 'Product'"),
        (CLEAN, {"where": ["Product=mugg"]}, "Did you mean 'mug'"),
        (CLEAN, {"since": "2024-01-01"}, "--time"),
        (CLEAN, {"returns": "net"}, "--customer"),
        (CLEAN, {"encoding": "klingon"}, "--encoding klingon"),
        (b"\x00\x01\x02\xff\x81" * 9, {}, "is not text"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "damaged"),
        (b"PK\x03\x04 broken", {}, "as a workbook"),
        (b"PAR1 broken", {}, "as Parquet"),
        ("a" * 5_000_000, {}, "line of over 4 MiB"),
        (" ".join(map(str, range(100_001))), {}, "limit is 100,000"),
        ("1 2:3:1 2\n1 x:3:1 2\n", {}, "line 2, column 3, at 'x'"),
        ("1 2:3:1 2\r\n1 2:3:1\r\n", {}, "line 2.*as many values as items"),
        ("1 2:3:1 2\n1 2:3\n", {}, "line 2"),
        ("1 2:3:1 2:5\n1:1:1\n", {}, "no time field"),
        ("1 2:3:1 2\n", {"item": "x"}, "--item does not apply"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_names_the_place_and_the_remedy(file, content, options, message):
    with pytest.raises(InputError) as raised:
        read(file(content), **options)
    assert re.search(message, "\n".join(raised.value.lines(COMMAND)))


def test_spmf(file):
    data = read(file("# note\n\n@ITEM=1=tea\n@ITEM=2=cup\n1 2:8:5 3\n1:5:5", "a.txt"))
    answer = [(row.names, row.utility) for row in gainset.high_utility(data, 8)]
    assert answer == [(("tea",), 10), (("tea", "cup"), 8)]
    data = read(file("7 1200000000 7 : 4.25 : 1.5 .75 2e0 :31\r\n7:-1:-1:32\r\n", "b.txt"))
    assert data.baskets() == [{7: 3.5, 1200000000: 0.75}, {7: -1}]
    assert data.times.tolist() == [31, 32]
    assert len(read(data, since=32)) == 1


def test_a_cost_file_is_refused_by_utility_miners(file):
    with pytest.raises(InputError, match="low_cost"):
        gainset.top_k(file("1 2:40:1 2\n2:18:4\n"))


def test_totals_that_leave_out_losses_are_not_costs(file):
    assert not read(file("1 2:5:5 -2\n1 3:4:4 -1\n")).holds_costs
    assert read(file("1 2:9:5 -2\n1 3:9:4 -1\n")).holds_costs


def test_a_large_spmf_file_is_read_in_parts(file):
    lines = [f"{n % 7} {n + 10}:{n + 1}:1 {n}\n" for n in range(100_000)]
    assert read(file("".join(lines))).total_utility == sum(range(100_001))
    lines[90_000] = "1 2:3:1 two\n"
    with pytest.raises(InputError, match="line 90001"):
        read(file("".join(lines)))


@pytest.mark.parametrize(
    "content",
    [
        "tea mug\njam\ntea mug jam\n",
        "tea,mug\njam\ntea, mug,jam\n",
        "tea,mug,\njam,,\ntea,mug,jam\n",
        "sep=;\ntea;mug\njam\ntea;mug;jam\n",
        "Sales report\n\ntea,mug\njam\ntea,mug,jam\n",
        '# Exported today\n"tea,mug",\n  \njam,\n"tea,mug,jam",\n',
        ",tea,mug,jam\n0,1,1,0\n\n1,0,0,1\n,,,\n2,1,1,1\n",
        "items\ntea mug\njam\ntea mug jam\n",
    ],
)
def test_one_basket_a_line(file, content):
    assert read(file(content)).baskets() == [
        {"tea": 1, "mug": 1},
        {"jam": 1},
        {"tea": 1, "mug": 1, "jam": 1},
    ]


def test_side_tables(file):
    profits = file("1,0.5\n2,10\n", "profits.csv")
    names = file("@ITEM=1=tea\n@ITEM=2=mug\n", "names.txt")
    data = read(file("order,item,qty\n1,1,3\n1,2,1\n"), profits=profits, names=names)
    (best,) = gainset.top_k(data, 1)
    assert (best.names, best.utility) == (("tea", "mug"), 11.5)
    with pytest.raises(InputError, match="lacks 1 item, such as '3'"):
        read([[1, 3]], profits=profits)


def test_python_objects():
    lines = {
        "order": [order for order, basket in enumerate(B) for _ in basket],
        "item": [item for basket in B for item in basket],
        "value": [value for basket in B for value in basket.values()],
    }
    for table in (pd.DataFrame(lines), pl.DataFrame(lines), pl.LazyFrame(lines), pa.table(lines)):
        assert read(table).baskets() == B
    assert read(sparse.csr_matrix([[0, 2], [1.5, 0]])).baskets() == [{1: 2}, {0: 1.5}]
    one_hot = pd.DataFrame({"tea": [True, False], "mug": [True, True]})
    for table in (one_hot, one_hot.astype(int), one_hot.astype(pd.SparseDtype(bool))):
        assert read(table).baskets() == [{"tea": 1, "mug": 1}, {"mug": 1}]
    data = read(one_hot)
    one_hot.loc[1, "tea"] = True
    assert read(data, where="tea=true").baskets() == [{"tea": 1, "mug": 1}]
    mixed = pd.DataFrame(
        {"order": [1.0, 1.0, np.nan], "item": [5, "x", "y"], "value": np.float32([1.1, 2, 3])}
    )
    assert read(mixed).baskets() == [{"5": 1.1, "x": 2}]


def test_excel(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        date_format = book.add_format({"num_format": "dd/mm/yy"})
        for name, value in (("March", 1.1), ("April", 5)):
            sheet = book.add_worksheet(name)
            sheet.write("A1", "Sales report")
            sheet.write_row("A3", ["Order", "Item", "Value", "Date"])
            sheet.write_row("A4", ["007", 12, value])
            sheet.write("D4", datetime.date(2024, 3, 2), date_format)
    data = read(tmp_path / "book.xlsx", sheet="March")
    assert data.baskets() == [{12: 1.1}]
    assert data.ids[0] == "007"
    assert str(data.times[0]) == "2024-03-02T00:00:00"
    with pytest.raises(InputError, match="sheet='all'\n  sheet='March'\n  sheet='April'"):
        read(tmp_path / "book.xlsx")


def test_parquet_as_a_file_a_folder_or_a_glob(tmp_path):
    for part, item in enumerate(["tea", "mug"]):
        lines = pl.DataFrame({"order": [1], "item": [item], "value": [2]})
        lines.write_parquet(tmp_path / f"{part}.parquet")
    assert read(tmp_path / "0.parquet").baskets() == [{"tea": 2}]
    for source in (tmp_path, tmp_path / "*.parquet"):
        assert read(source).baskets() == [{"tea": 2, "mug": 2}]


def dated(file, *dates):
    """A file with one order on each of these dates."""
    lines = [f'{order},a,1,"{date}"\n' for order, date in enumerate(dates)]
    return file("order,item,value,date\n" + "".join(lines))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25",
        "2024/3/25",
        "20240325",
        "45376.5",
        "25.03.2024",
        "25/03/24",
        "3/25/2024 1:05 PM",
        "25-Mar-2024",
        "March 25th, 2024",
        "Mon, 25 Mar 2024",
        "2024-03-25T23:59:59.5+02:00",
    ],
)
def test_dates(file, spelling):
    data = read(dated(file, spelling), time="date")
    assert str(data.times[0]).startswith("2024-03-25")


@pytest.mark.parametrize(
    ("clock", "expected"),
    [("12:05 AM", "00:05"), ("1:05 AM", "01:05"), ("12:05 PM", "12:05"), ("1:05 PM", "13:05")],
)
def test_a_clock_of_twelve_hours(file, clock, expected):
    data = read(dated(file, f"3/25/2024 {clock}"), time="date")
    assert str(data.times[0]) == f"2024-03-25T{expected}:00"


def test_day_or_month_is_asked_only_when_it_matters(file):
    path = dated(file, "01/02/2024", "03/01/2024")
    assert len(read(path)) == 2
    with pytest.raises(InputError, match="date_order="):
        read(path, since="2024-02-01")
    assert read(path, since="2024-02-01", date_order="dmy").ids.tolist() == ["0"]
    assert read(path, since="2024-02-01", date_order="mdy").ids.tolist() == ["1"]


def test_until_takes_in_its_whole_day(file):
    path = dated(file, "2024-03-01 23:59", "2024-03-02 00:00")
    assert len(read(path, until="2024-03-01")) == 1
    assert len(read(path, until="2024-03")) == 2


def test_returns(file):
    path = file(
        "order,customer,item,qty,price\n"
        "C0,u,kite,-1,2\n"  # No earlier purchase matches this return.
        "1,u,kite,900,2\n"
        "1,u,tea,1,4\n"
        "2,v,kite,3,2\n"
        "C3,u,kite,-900,2\n"
        "C4,v,kite,-1,2\n"
    )
    assert gainset.top_k(path, 1)[0].utility == 1804
    assert read(path, returns="drop").baskets() == [{"kite": 1800, "tea": 4}, {"kite": 6}]
    net = read(path, returns="net")
    assert net.baskets() == [{"kite": -2}, {"tea": 4}, {"kite": 4}]
    assert "Returns: 1,802 was taken off earlier purchases." in net.summary


def test_a_return_is_netted_off_a_purchase_of_the_same_day_that_is_listed_later(file):
    path = file(
        "order,customer,item,qty,price,date\nC1,u,kite,-1,2,2024-03-01\n2,u,kite,3,2,2024-03-01\n"
    )
    assert read(path, returns="net").baskets() == [{"kite": 4}]


def test_a_loss_is_not_a_return(file):
    path = file("order,item,quantity,profit\n1,a,2,-5\n2,a,-1,-3\n")
    assert read(path, returns="drop").total_utility == -5


SAMPLES = [
    CLEAN,
    COMMAS,
    "# c\n@ITEM=1=tea\n1 2:8.5:5 3.5:1\n1:-5:-5:2\n",
    "tea:4 mug:6\njam:1\n",
    "order,item,value,date\n1,a,1,3/25/2024 1:05 PM\n",
]


def damaged(sample, rng):
    """The text with a few characters inserted, replaced or removed."""
    pieces = [*'",;:\t\r\n -+.eE09@#%=\x00é', "9" * 20, "1e400", "nan", ""]
    characters = list(sample)
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(characters) + 1)
        piece = rng.choice(pieces)
        replaced = rng.choice([0, 1, 1, 8])
        characters[start : start + replaced] = piece
    return "".join(characters)


@pytest.mark.parametrize("sample", SAMPLES)
def test_fuzzed_files_are_read_or_refused(file, sample):
    rng = random.Random(0)
    outcomes = set()
    for _ in range(150):
        try:
            data = read(file(damaged(sample, rng)))
        except InputError:
            outcomes.add("refused")
        else:
            assert data.items.starts[0] == 0
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_written_transactions_read_back_the_same(tmp_path):
    rng = random.Random(0)
    names = ["=1+1", "'=x", "-5%", "@a", "a,b", 'say "hi"', "two\nlines", "NA", "007", "{=A1}", "ü"]
    for extension in ("csv", "tsv", "parquet", "xlsx"):
        baskets = [
            {name: rng.randint(-999, 9999) / 100 for name in rng.sample(names, 4)}
            for _ in range(30)
        ]
        data = read(baskets)
        gainset.convert(data, tmp_path / f"out.{extension}")
        assert read(tmp_path / f"out.{extension}").baskets() == data.baskets()
