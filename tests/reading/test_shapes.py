"""A table of order lines is known by its values, whatever its headers say."""

import polars as pl
import pytest
from conftest import INPUTS, figures

from gainset import InputError, read
from gainset.reading.cells.grids import Grid, header_row, simplified
from gainset.reading.inference.matrices import matrix_columns
from gainset.reading.inference.shapes import Shape, shape_of
from gainset.reading.inference.wide import wide_columns
from gainset.reading.labelled import read_labelled
from gainset.reading.options import ReadOptions

LINES = [
    ["A1", "Tea", "2", "4,50"],
    ["A1", "Mug", "1", "6,00"],
    ["A2", "Tea", "1", "4,50"],
    ["A3", "Jam", "3", "2,25"],
    ["A3", "Mug", "1", "6,00"],
    ["A4", "Tea", "1", "4,50"],
]


@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("title", [[], [["Ventas"]], [["Items"], []], [["Отчёт"], ["Март"], []]])
@pytest.mark.parametrize(
    "header", [["qa", "zb", "xc", "wd"], ["주문", "상품", "수량", "단가"], ["c1", "c2", "c3", "c4"]]
)
def test_order_lines_are_a_table_under_any_header(header, title, width):
    rows = [*title, *(row[:width] for row in [header, *LINES])]
    assert shape_of(ReadOptions(), rows) == Shape(has_header=True)
    assert header_row(rows, has_header=True) == len(title)


def test_a_title_may_have_several_cells():
    rows = [["Report", "2024-03-01", "Page 1", ""], ["qa", "zb", "xc", "wd"], *LINES]
    assert header_row(rows, has_header=True) == 1


def test_a_header_of_numbers_may_stand_over_order_lines():
    assert figures(read(INPUTS / "numbered-header.csv", transaction="0", item="1")) == (11, 6, 24)


@pytest.mark.parametrize("stem", ["", "V", "Column "])
@pytest.mark.parametrize(
    "rows",
    [
        [line[:2] for line in LINES],
        LINES,
        [[line[0][1:], line[1]] for line in LINES],
        [[str(number), *line] for number, line in enumerate(LINES)],
        [[str(number // 2), str(number % 3), "7" if number % 4 else None] for number in range(12)],
    ],
)
def test_numbered_columns_with_roles_are_not_items(stem, rows):
    headers = [f"{stem}{number}" for number in range(len(rows[0]))]
    grid = Grid.of("shop", pl.DataFrame(rows, headers, orient="row"))
    assert wide_columns(grid, ReadOptions()) == []


def test_numbered_columns_of_items_may_follow_an_id(file):
    content = "V1,V2,V3\nT1,a,b\nT2,b,\nT3,c,a\nT4,a,c\nT5,b,c\n"
    assert figures(read(file(content))) == (5, 3, 9)


def test_order_lines_with_many_zeros_are_no_matrix():
    lines = {"a": [1, 1, 2, 3] * 3, "b": ["x", "y"] * 6, "c": [1, 2, 3] * 4, "d": [2.5, 4.0] * 6}
    mostly_zero = {header: [0] * 11 + [5] for header in "efg"}
    assert matrix_columns(Grid.of("shop", pl.DataFrame(lines | mostly_zero)), ReadOptions()) == []


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Unit price (£)", "unitprice"),
        ("Satış Tutarı", "satistutari"),
        ("İŞLEM", "islem"),
        ("Wartość całkowita", "wartosccalkowita"),
        ("Итоговый счёт", "итоговыйсчёт"),
        ("オーダー番号", "オーダー番号"),
        ("单价（元）", "单价"),
        ("수량", "수량"),
        ("Order №", "orderno"),
    ],
)
def test_a_header_is_simplified_in_any_script(header, expected):
    assert simplified(header) == expected


@pytest.mark.parametrize("cell", ["[1, 2]", '["a"]', '{"a": 1}', '[{"a": 1}]'])
def test_a_column_of_lists_is_no_feature(file, cell):
    path = file("".join(f'{{"x": {row}, "tags": {cell}, "y": {row % 2}}}\n' for row in range(4)))
    with pytest.raises(InputError, match="'tags' holds lists or records"):
        read_labelled(path, "y")
    assert read_labelled(path, "y", ignore=["tags"]).features.columns == ["x"]


def test_baskets_of_one_item_keep_their_spaces_if_told(file):
    path = file("green tea\nmug\n")
    data = read(path, layout="baskets", item_separator="none")
    assert data.baskets() == [{"green tea": 1}, {"mug": 1}]


def test_a_line_of_spaces_is_no_basket_of_a_one_hot_table(file):
    assert read(file("tea,mug\n1,1\n  \n0,1\n0,0\n")).baskets() == [
        {"tea": 1, "mug": 1},
        {"mug": 1},
        {},
    ]


def test_a_stray_word_in_a_one_hot_table_is_named_and_its_item_is_not_dropped(file):
    rows = ["tea,mug,jam", "1,0,1", "#DIV/0!,1,0", *["0,1,1", "1,0,0"] * 3]
    with pytest.raises(InputError, match="line 3, column 'tea'"):
        read(file("\n".join(rows)))
