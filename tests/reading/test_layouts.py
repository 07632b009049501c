"""Each layout is recognised, each guess is checked, and advice leads to the right result."""

import pandas as pd
import polars as pl
import pytest
from conftest import INPUTS, SHARED, advice, figures, needs_shared
from inputs_right import NEED_NO_OPTIONS

import gainset
from gainset import InputError, read


@pytest.mark.parametrize(("name", "expected", "told"), NEED_NO_OPTIONS)
def test_a_file_is_read_with_no_options(name, expected, told):
    data = read(INPUTS / name)
    assert figures(data) == expected
    assert told in " ".join(data.summary)


@pytest.mark.parametrize(
    ("name", "names", "utility", "support"),
    [
        ("receipt-numbers-restart.csv", {"10", "11"}, 10, 2),
        ("member-and-date.csv", {"oats", "plums"}, 4, 2),
        ("price-is-line-total.tsv", {"Juice", "Wrap"}, 40, 3),
        ("discount.csv", {"5", "6"}, 100, 1),
        ("numbers-beside-text.xlsx", {"cheese"}, 12.2166, 1),
        ("shopify-no-sku.csv", {"Candle", "Matches"}, 49, 2),
        ("shopify-till-and-web.csv", {"Candle", "Matches"}, 49, 2),
        ("list-cells.csv", {"a", "b"}, 4, 2),
        ("plain-with-item-names.txt", {"apple", "tea"}, 4, 2),
    ],
)
def test_its_itemsets_are_the_right_ones(name, names, utility, support):
    (row,) = (row for row in gainset.top_k(INPUTS / name, 100) if {*map(str, row.names)} == names)
    assert (row.utility, row.support) == (utility, support)


@pytest.mark.parametrize(
    "name",
    [
        "receipt-numbers-restart.csv",
        "discount.csv",
        "cancelled-orders.csv",
        "shopify-till-and-web.csv",
        "wide-with-id.csv",
        "wide-with-count.csv",
        "wide-with-numbered-header.csv",
        "id-and-items-cell.csv",
        "list-cells.csv",
        "one-hot.csv",
    ],
)
@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_is_read_as_its_file_is(name, library):
    assert read(library.read_csv(INPUTS / name)).baskets() == read(INPUTS / name).baskets()


def followed(cli, source, *options):
    """What is read with each of the options that the error offers."""
    results = []
    for offered in advice(cli("info", source, *options)):
        assert cli("convert", source, "out.parquet", *options, *offered).status == 0
        results.append(figures(read("out.parquet")))
    return results


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("order-total-on-each-line.csv", [(2, 3, 6), (2, 3, 4)]),
        ("numbers-by-country.csv", [(12, 5, 307), (6, 5, 307)]),
        ("two-currencies.csv", [(1, 1, 2), (1, 1, 300)]),
        ("no-header.csv", [(2, 2, 4), (2, 2, 4)]),
        ("one-item-cells.csv", [(2, 2, 2), (2, 4, 4)]),
    ],
)
def test_all_advice_works(cli, name, results):
    assert followed(cli, INPUTS / name) == results


@pytest.mark.parametrize(
    ("content", "results"),
    [
        ("order,item,qty,price,discount\n1,a,1,50,10\n1,b,2,50,0\n", [(1, 2, 145), (1, 2, 140)]),
        ("order,item,Sales,Profit\n1,a,8,3\n", [(1, 1, 8), (1, 1, 3)]),
        ("order;item;value\n1;a;1.234\n", [(1, 1, 1.234), (1, 1, 1234)]),
        ("order,pizza,qty\n1,a,2\n1,b,1\n2,a,1\n", [(2, 2, 4)]),
        (  # Two doubts are one question.
            "order,item,Sales,Profit,currency\n1,a,8,3,EUR\n2,a,9,4,USD\n",
            [(1, 1, 8), (1, 1, 9), (1, 1, 3), (1, 1, 4)],
        ),
    ],
)
def test_what_the_data_does_not_settle_is_asked_once(cli, file, content, results):
    assert followed(cli, file(content)) == results


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ((INPUTS / "weka.arff").read_text(), "ARFF"),
        ((INPUTS / "sequences.txt").read_text(), "sequence files"),
        ("1,2 3,1 4,6\n2,1 3,3\n", "quantity files"),
        ("<!DOCTYPE html>\n<html><body>Not found</body></html>", "an HTML page"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_other_formats_are_refused_by_name(file, content, kind):
    with pytest.raises(InputError, match=kind):
        read(file(content))


def test_null_is_a_blank_and_na_an_item(file):
    assert read(file("order,item\n1,NULL\n1,NA\n")).baskets() == [{"NA": 1}]


def test_drop_takes_a_negative_price_for_a_return():
    assert figures(read(INPUTS / "negative-price.csv", returns="drop")) == (1, 2, 5)


def test_what_the_user_names_is_obeyed(cli):
    source = INPUTS / "receipt-numbers-restart.csv"
    assert len(read(source, transaction="transaction_id")) == 2
    assert len(read(source, transaction=["transaction_id", "transaction_date"])) == 6
    assert read(INPUTS / "price-is-line-total.tsv", price="item_price").total_utility == 113
    assert len(read(INPUTS / "cancelled-orders.csv", keep_cancelled=True)) == 3
    key = ("--transaction", "Member_number", "--transaction", "Date")
    assert "4 transactions" in cli("top", INPUTS / "member-and-date.csv", *key).err


def test_an_option_of_one_value_is_refused_twice(cli, shop):
    outcome = cli("top", shop, "--item", "item", "--item", "invoice")
    assert outcome.status == 2
    assert "--item" in outcome.err


@pytest.mark.parametrize(
    ("header", "cell", "total"),
    [
        ("discount", "0.25", 75),
        ("discount", "25%", 75),
        ("discount pct", "25", 75),
        ("discount amount", "0.25", 99.75),
        ("discount", "$5", 95),
        ("discount", "-5", 95),
        ("discount", "7.50", 92.5),
        ("unit discount amount", "5", 90),
    ],
)
def test_a_discount_is_told_by_its_header_and_values(file, header, cell, total):
    assert read(file(f"order,item,qty,price,{header}\n1,a,2,50,{cell}\n")).total_utility == total


def test_a_line_total_is_taken_as_net(file):
    path = file("order,item,qty,price,discount,total\n1,a,2,50,0.25,75\n1,b,1,10,0,10\n")
    assert read(path).total_utility == 85
    with pytest.raises(InputError, match="taken as net"):
        read(path, utility="total", discount="discount")


def test_an_id_that_recurs_in_other_shops_is_no_key(file):
    path = file("receipt,store,item\n1,north,a\n1,north,b\n1,south,c\n2,north,a\n2,south,c\n")
    assert len(read(path)) == 4


def test_an_order_that_passes_midnight_stays_one(file):
    path = file(
        "order,item,date\n1,a,2024-03-01 23:59\n1,b,2024-03-02 00:01\n2,a,2024-03-02 9:00\n"
    )
    assert len(read(path)) == 2


def test_one_code_for_two_products_is_told(file):
    lines = "1,A,Oak desk\n2,A,Steel lamp\n1,B,Red wood box\n2,B,Red wooden box\n"
    assert "different products: 1 code," in " ".join(
        read(file("order,sku,product\n" + lines)).summary
    )


@needs_shared
def test_the_shared_codes_of_a_real_shop_are_counted():
    data = read(SHARED / "data/sales/superstore.csv", utility="Sales")
    assert "different products: 32 codes" in " ".join(data.summary)


TEA_AND_MUG = [{"Tea": 8, "Mug": 6}, {"Tea": 4}]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(
            "Order Number,Order Status,Order Date,Email (Billing),Order Total Amount,SKU,Item #,"
            "Item Name,Quantity,Item Cost\n"
            "7,Completed,2024-03-01 10:00,a@x.test,19,,1,Tea,2,4\n"
            "7,Completed,2024-03-01 10:00,a@x.test,19,,2,Mug,1,6\n"
            "8,Processing,2024-03-02 10:00,b@x.test,9,,1,Tea,1,4\n"
            "9,Failed,2024-03-02 11:00,b@x.test,9,,1,Tea,1,4\n",
            id="WooCommerce by line",
        ),
        pytest.param(
            "order_id,order_date,status,order_total,line_item_1,line_item_2\n"
            "7,2024-03-01,completed,19,name:Tea|product_id:1|sku:|quantity:2|total:8.00,"
            "name:Mug|product_id:2|sku:|quantity:1|total:6.00\n"
            "8,2024-03-02,completed,9,name:Tea|product_id:1|sku:|quantity:1|total:4.00,\n",
            id="WooCommerce by order",
        ),
        pytest.param(
            "Date,Time,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Discounts,Net Sales,Tax,"
            "Transaction ID,Payment ID,Event Type,Location\n"
            "2024-03-01,10:00:00,Drinks,Tea,2.0,Regular,,$9.00,-$1.00,$8.00,$0.70,aB1,p1,Payment,Main\n"
            "2024-03-01,10:00:00,Ware,Mug,1.0,Regular,,$6.00,$0.00,$6.00,$0.50,aB1,p1,Payment,Main\n"
            "2024-03-02,11:00:00,Drinks,Tea,1.0,Regular,,$4.00,$0.00,$4.00,$0.30,cD2,p2,Payment,Main\n",
            id="Square",
        ),
        pytest.param(
            "Sale Date,Item Name,Buyer,Quantity,Price,Coupon Code,Discount Amount,Order Shipping,"
            "Item Total,Currency,Transaction ID,Order ID,SKU\n"
            "03/21/24,Tea,,2,4,,0,3,8,USD,901,7,\n"
            "03/21/24,Mug,,1,6,,0,0,6,USD,902,7,\n"
            "03/22/24,Tea,,1,4,,0,3,4,USD,903,8,\n",
            id="Etsy",
        ),
        pytest.param(
            '{"id": 7, "total": 19, "line_items": [{"name": "Tea", "quantity": 2, "price": 4},'
            ' {"name": "Mug", "quantity": 1, "price": 6}]}\n'
            '{"id": 8, "total": 9, "line_items": [{"name": "Tea", "quantity": 1, "price": 4}]}\n',
            id="orders as JSON",
        ),
        pytest.param(
            '"order,""item"",""value"""\n1,Tea,8\n1,Mug,6\n2,Tea,4\n', id="a header in quotes"
        ),
        pytest.param(
            "Report\r\r\norder,item,value\r\r\n1,Tea,8\r\r\n1,Mug,6\r\r\n2,Tea,4\r\r\n",
            id="CR CR LF",
        ),
        pytest.param("order,item,price,freight\n1,Tea,8,2\n1,Mug,6,1\n2,Tea,4,2\n", id="freight"),
        pytest.param("order,Tea,Mug\n1,8,6\n2,4,0\n3,0,0\n", id="quantities"),
    ],
)
def test_exports_need_no_options(file, content):
    assert [basket for basket in read(file(content)).baskets() if basket] == TEA_AND_MUG


def test_a_count_of_items_is_no_item(file):
    path = file("Item(s),Item 1,Item 2\n2,tea,mug\n1,jam,\n")
    assert read(path).baskets() == [{"tea": 1, "mug": 1}, {"jam": 1}]


def test_a_product_whose_name_ends_like_an_id_is_an_item(file):
    path = file("date,americano,turkey,squid\n2024-03-01,2,,\n2024-03-02,,3,\n2024-03-03,,,2\n")
    assert figures(read(path)) == (3, 3, 7)


def test_a_column_of_words_that_begins_with_blanks_is_no_item(file):
    data = read(file("place,tea,mug\n" + ",2,\n,,1\n" * 150 + "north,1,\n"))
    assert figures(data) == (301, 2, 451)


@pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 0), ("yes", "no")])
def test_numbered_columns_of_yes_and_no_are_one_hot(yes, no):
    table = pl.DataFrame({"item 1": [yes, no, yes], "item 2": [yes, yes, no], "item 3": [no] * 3})
    assert [sorted(basket) for basket in gainset.read(table).baskets()] == [
        ["item 1", "item 2"],
        ["item 2"],
        ["item 1"],
    ]


@pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 0), ("yes", "no")])
def test_a_one_hot_product_may_be_named_like_a_column_of_items(yes, no):
    table = pl.DataFrame({"ticket": [yes, yes, no], "dishes": [yes, no, yes], "tea": [yes] * 3})
    baskets = [set(basket) for basket in gainset.read(table).baskets()]
    assert baskets == [{"ticket", "dishes", "tea"}, {"ticket", "tea"}, {"dishes", "tea"}]
