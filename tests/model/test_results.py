"""What every result promises, whatever the question."""

import pickle
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from brute import B

import gainset
from gainset import InputError, PatternIndex
from gainset.engine.rows.numbering import merge_repeats


@pytest.fixture
def dated(tmp_path, monkeypatch):
    """A file in the working folder, with an order of a and b on each of 140 days."""
    monkeypatch.chdir(tmp_path)
    lines = []
    for order in range(140):
        month, day = divmod(order, 28)
        date = f"2024-{month + 1:02}-{day + 1:02}"
        lines += [(order, "a", 5, date), (order, "b", 5, date)]
    pl.DataFrame(lines, ["order", "item", "value", "date"], orient="row").write_csv("o.csv")
    return "o.csv"


def index_of(path):
    return PatternIndex.build(path, size=3)


TABLES = {
    "top": gainset.top_k,
    "slice": lambda path: gainset.top_k(path)[:1],
    "bundles": gainset.bundles,
    "info": gainset.info,
    "offers": lambda path: gainset.offers(path, off=0.1, margin=0.4),
    "suggestions": lambda path: gainset.Recommender().fit(path).recommend("a"),
    "carts": lambda path: gainset.Recommender().fit(B).recommend_many(path),
    "rules": gainset.rules,
    "measures": lambda path: gainset.measures(gainset.top_k(path)),
    "scored elsewhere": lambda path: gainset.score(gainset.top_k(path), B),
    "scored here": lambda path: gainset.score(gainset.top_k(B), path),
    "parts": lambda path: gainset.explain(path, "a").details["parts"],
    "transactions": lambda path: gainset.explain(path, "a").details["transactions"],
    "history": lambda path: gainset.explain(path, "a").history,
    "clusters": gainset.clusters,
    "assignments": lambda path: gainset.clusters(path).assignments,
    "trends": lambda path: gainset.clusters(path).history,
    "forecast": gainset.forecast,
    "windows": lambda path: gainset.backtest(path).details["windows"],
    "reshaped": lambda path: gainset.top_k(gainset.reshape_static(path)),
    "atoms": lambda path: gainset.ItemsetDictionary().fit(path).itemsets_,
    "codes": lambda path: gainset.ItemsetDictionary().fit(path).encode(path),
    "index": lambda path: index_of(path).query(1),
}
each_table = pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)


@each_table
def test_nothing_replaces_the_file_that_it_came_from(make, dated, tmp_path, monkeypatch):
    table = make(dated)
    before = Path(dated).read_bytes()
    monkeypatch.chdir("/")
    with pytest.raises(InputError, match="also an input"):
        table.write(tmp_path / dated)
    assert (tmp_path / dated).read_bytes() == before


def test_nor_does_an_index_or_a_conversion(dated):
    index_of(dated).save("index")
    for replace in (
        lambda: index_of(dated).save(dated),
        lambda: PatternIndex.load("index").query().write("index", "csv"),
        lambda: gainset.convert(dated, dated),
    ):
        with pytest.raises(InputError, match="also an input"):
            replace()
    assert gainset.convert(dated, "o.parquet") == []


@each_table
def test_columns_are_as_declared_when_pickled_or_empty(make, dated):
    table = make(dated)
    again = pickle.loads(pickle.dumps(table))
    assert repr(again) == repr(table)
    assert again.summary == table.summary
    assert table[:0].to_polars().schema == table.to_polars().schema
    assert table[:0].to_pandas().dtypes.equals(table.to_pandas().dtypes)
    for column in table.columns:
        assert column.meaning.endswith((".", ","))
        assert len(table[column.name]) == len(table)
        allowed = (float, int) if column.type is float else column.type
        assert all(isinstance(row[column.name], allowed) for row in table)


def test_a_scanned_result_pickles(tmp_path):
    gainset.convert(B, tmp_path / "x.parquet")
    again = pickle.loads(pickle.dumps(gainset.top_k(tmp_path / "x.parquet", 3, target="jam")))
    assert gainset.measures(again)[0].bond == pytest.approx(2 / 3)


def test_a_column_by_name():
    result = gainset.top_k(gainset.read(B, names={"mug": "Mug"}), 2)
    assert result["utility"].tolist() == [24, 20]
    assert result["names"].tolist() == [("Mug",), ("Mug", "tea")]
    assert result[result["support"] < 3][0].items == ("mug", "tea")
    with pytest.raises(KeyError, match="Did you mean 'support'"):
        result["suport"]


def test_a_slice_keeps_warnings_but_not_totals():
    bundles = gainset.bundles(B, min_attraction=0)
    assert "add up to 34" in bundles.notes[0]
    assert bundles[:1].notes == ()
    ties = gainset.top_k([["a"], ["b"], ["c"]], 2)
    assert ties.tie_cut is True
    assert ties[:5].tie_cut is True
    assert ties[:1].tie_cut is False
    assert gainset.high_utility(B, 1, max_results=3)[:1].notes[0].startswith("Incomplete")


def test_scoring_elsewhere_keeps_the_warning(cli, shop, file):
    other = file("invoice,item,value\n1,mug,7\n")
    run = cli("mine", shop, "--min-utility", 1, "--max-results", 2, "--score-on", other)
    assert run.status == 3
    assert "raise --max-results" in run.err


def test_an_option_is_honoured_or_refused(cli, shop):
    for ask in (
        lambda: PatternIndex.build(B, min_utility=1, closed=True),
        lambda: gainset.low_cost(B, closed=True),
        lambda: gainset.bundles(B, closed=True),
        lambda: PatternIndex.build(B, size=3).query(threads=2),
    ):
        with pytest.raises(TypeError, match=r"closed|threads"):
            ask()
    with pytest.raises(InputError, match="`target` is for finding itemsets"):
        gainset.rules(B, gainset.top_k(B), target="tea")
    assert "-k takes one value" in cli("top", shop, "-k", 1, "-k", 2).err


def test_errors_speak_to_their_reader_and_leave_users_text_alone(cli, shop):
    with pytest.raises(InputError) as raised:
        gainset.top_k(B, target="--k {k}")
    again = pickle.loads(pickle.dumps(raised.value))
    assert str(again).startswith("`target`: there is no item '--k {k}'. `gainset.info`")
    run = cli("top", shop, "--target", "`k`")
    assert "--target: there is no item '`k`'. `gainset info`" in run.err


def test_a_class_name_does_not_choose_a_format(tmp_path):
    sizes = np.arange(90) % 30
    for classes in (["no_change", "up", "share"], ["Yes", "yes", "no"]):
        labels = np.array(classes)[sizes // 10]
        model = gainset.PatternClassifier().fit(sizes.reshape(-1, 1), labels)
        assert "%" not in str(model)
        model.itemsets_.write(tmp_path / "model.xlsx")
        rows = list(openpyxl.load_workbook(tmp_path / "model.xlsx").active.values)
        assert len(model.itemsets_) > 0
        assert len(rows) == 1 + len(model.itemsets_)
        assert {f"weight_{name}" for name in classes} < set(rows[0])


def test_the_command_reads_its_input_once(cli, tmp_path, monkeypatch):
    gainset.convert(B, "x.parquet")
    reads = []

    def counting_merge(*arguments):
        reads.append(1)
        return merge_repeats(*arguments)

    monkeypatch.setattr(
        "gainset.reading.layouts.assembly.merge_repeats",
        counting_merge,
    )
    assert cli("top", "x.parquet", "--target", "jam", "--measures").status == 0
    assert len(reads) == 1


def test_a_part_of_a_scan_is_not_filled_in_from_a_changed_file(tmp_path):
    path = tmp_path / "lines.parquet"
    gainset.convert(B, path)
    with_jam = gainset.top_k(gainset.scan(path), target="jam")
    gainset.convert(B[:2], path)
    with pytest.raises(InputError, match="has changed"):
        gainset.measures(with_jam)


def test_a_row_is_a_mapping():
    row = gainset.top_k(B, 1)[0]
    assert dict(row)["utility"] == row.utility


def test_pieces_of_long_rows_have_few_of_them(monkeypatch, tmp_path):
    monkeypatch.setattr("gainset.model.tables._ITEMS_AT_A_TIME", 200)
    long_basket = dict.fromkeys(range(9), 5)
    single_items = [{item: 1} for item in range(9, 999)]
    itemsets = gainset.high_utility([long_basket, *single_items], 1)
    pieces = list(itemsets.pieces(100))
    assert max(len(piece.lists.numbers.flat) for piece in pieces) < 210
    assert [items for piece in pieces for items in piece.lists.tolist()] == itemsets.lists.tolist()
    itemsets.write(tmp_path / "itemsets.parquet")
    assert pl.read_parquet(tmp_path / "itemsets.parquet").equals(itemsets.to_polars())


@pytest.mark.parametrize("labels", [["a", "b", "c"], [1, 2, 3]])
@pytest.mark.parametrize("has_pyarrow", [True, False])
def test_pandas_gets_the_items_as_lists(labels, has_pyarrow, monkeypatch):
    monkeypatch.setattr("gainset.writing.dataframes.find_spec", lambda name: has_pyarrow)
    monkeypatch.setattr("gainset.writing.dataframes._ROWS_A_CHUNK", 2)
    result = gainset.frequent([labels, labels[:2]], 1)
    items = result.to_pandas()["items"]
    assert items.tolist() == [list(row.items) for row in result]
    assert items.map(frozenset).tolist() == [frozenset(row.items) for row in result]
    assert items.explode().tolist() == [item for row in result for item in row.items]


def test_a_part_of_a_result_says_how_many_rows_it_has():
    best = gainset.top_k(B, 6)
    assert (best.head(2).title, list(best.head(2))) == ("Top 2 itemsets by utility", list(best)[:2])
    assert best[best["support"] == 2].head(2).title == "2 selected itemsets by utility"
    assert best.head(99).title == "Top 6 itemsets by utility"
    assert best[::-1].head(2).title == "2 selected itemsets by utility"


def test_a_row_can_be_explained(lines):
    data = gainset.read(lines)
    offer = gainset.offers(data, 1, off=0.1, margin=0.4)[0]
    for row in (gainset.bundles(data)[0], gainset.rules(data)[0], gainset.partners(data)[0], offer):
        assert gainset.explain(data, row)[0].support == row.support


def test_a_plain_list_of_itemsets_is_scored(lines):
    best = gainset.bundles(lines, 2)
    scored = gainset.score([["Espresso beans", "K101"], best[1], {"K101", "tripod"}], lines)
    assert scored["utility"].tolist() == [*best["utility"], 0]
    assert scored[0].names == ("Espresso machine", "Espresso beans")
    assert "such as 'tripod'" in scored.notes[0]
