"""The pattern classifier: on planted rules, as a file, as SQL, and through the command."""

import json
import sqlite3
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainset import GainPatterns, InputError, PatternClassifier

STORED = ROOT / "tests" / "stored" / "classifier-version-1.json"


def planted(seed=0, rows=600):
    """Return a table, and labels that follow one rule of two conditions in 98% of its rows."""
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 80, rows)
    plan = rng.choice(["basic", "plus", "pro"], rows)
    table = pl.DataFrame({"age": age, "plan": plan, "noise": rng.normal(size=rows)})
    meets_rule = (age >= 50) & (plan == "basic")
    is_exception = rng.random(rows) < 0.02
    leaves = meets_rule ^ is_exception
    return table, np.where(leaves, "yes", "no")


@pytest.fixture(scope="module")
def model():
    table, labels = planted()
    return PatternClassifier().fit(table, labels)


def test_a_planted_rule_leads(model):
    assert model.itemsets_[0].items == ("age >= 50", "plan=basic")
    assert model.feature_importances_ == pytest.approx([0.5, 0.5, 0], abs=0.15)
    assert "age >= 50 & plan=basic" in str(model)
    new_table, new_labels = planted(seed=1)
    assert model.score(new_table, new_labels) > 0.96


def test_noise_is_not_learnt():
    table, _ = planted()
    labels = np.random.default_rng(5).integers(0, 2, len(table))
    assert len(PatternClassifier().fit(table, labels).patterns_) == 0
    assert cross_val_score(PatternClassifier(), table, labels, scoring="roc_auc").mean() < 0.57


def test_few_tables_of_noise_give_any_pattern():
    with_patterns = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        model = PatternClassifier(max_patterns=8).fit(rng.random((150, 5)), rng.random(150) < 0.5)
        with_patterns += bool(model.patterns_)
    assert with_patterns <= 1


@pytest.mark.parametrize("selection", ["residual", "published"])
def test_limits_hold_with_many_classes(selection):
    table, _ = planted()
    age_bands = table["age"] // 20
    model = PatternClassifier(selection=selection, max_patterns=3, max_length=1)
    model.fit(table, age_bands)
    assert [len(pattern) for pattern in model.patterns_] == [1, 1, 1]
    assert model.score(table, age_bands) > 0.6


@pytest.mark.filterwarnings("ignore:In 1 row")
def test_an_explanation_adds_up_to_the_prediction(model):
    table = pl.DataFrame({"age": [70, None], "plan": ["basic", "unseen"], "noise": [0.0, 0.0]})
    for row in (0, 1):
        score = model.intercept_[0] + model.explain(table, row)["weight"].sum()
        assert expit(score) == pytest.approx(model.predict_proba(table)[row, 1])
    assert model.predict(table).tolist() == ["yes", "no"]


def test_a_row_is_predicted_whatever_comes_with_it(model):
    table, _ = planted(seed=2, rows=20)
    alone = np.vstack([model.predict_proba(table[row]) for row in range(len(table))])
    assert alone == pytest.approx(model.predict_proba(table))


def test_both_estimators_work_in_a_grid_search():
    table, labels = planted(rows=300)
    pipeline = make_pipeline(GainPatterns(bins=4), LogisticRegression())
    search = GridSearchCV(pipeline, {"gainpatterns__max_length": [1, 2]})
    search.fit(table.to_pandas(), labels)
    assert search.best_score_ > 0.9
    search = GridSearchCV(PatternClassifier(max_patterns=1), {"max_length": [1, 2]}, cv=2)
    assert search.fit(table, labels).best_params_ == {"max_length": 2}


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:sklearn")  # One check gives NaN.
@parametrize_with_checks([PatternClassifier(max_patterns=10)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model.json")
    table, _ = planted(seed=3)
    loaded = PatternClassifier.load(tmp_path / "model.json")
    assert (loaded.predict_proba(table) == model.predict_proba(table)).all()
    assert str(loaded) == str(model)


@pytest.mark.parametrize(
    ("version", "chances"),
    [
        (1, [0.921323504822361, 0.02824939922813094]),
        (2, [0.9218469320374341, 0.026541321913699217]),
        (3, [0.9218469320374341, 0.026541321913699217]),
    ],
)
def test_each_stored_version_gives_the_same_probabilities(version, chances):
    table = pl.DataFrame({"age": [70, 30], "plan": ["basic", "basic"], "noise": [0.0, 0.0]})
    model = PatternClassifier.load(STORED.with_name(f"classifier-version-{version}.json"))
    assert model.predict_proba(table)[:, 1] == pytest.approx(chances, rel=1e-12)
    assert model.predict(table.with_columns(spare=1)).tolist() == ["yes", "no"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "Upgrade"),
        ({"intercept": []}, "damaged"),
        ({"format": "x", "patterns": 3}, "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(file, change, message):
    document = json.loads(STORED.read_text()) | change
    path = file(json.dumps(document), "m.json")
    with pytest.raises(InputError, match=message):
        PatternClassifier.load(path)


def test_the_command_learns_saves_and_applies(cli):
    table, labels = planted(rows=300)
    table.with_columns(left=pl.Series(labels)).with_row_index("customer_id").write_csv("train.csv")
    outcome = cli(
        "patterns", "train.csv", "--label", "left", "--cv", "--save", "m.json", "--format", "json"
    )
    assert "Left out as identifiers: customer_id" in outcome.err
    assert "plan=basic" in outcome.json["itemsets"][0]["items"]
    assert [row["auc"] > 0.85 for row in outcome.json["scores"]] == [True, True]

    Path("new.csv").write_text("Plan;noise;age\nbasic;0,5;71\npro;;\n")
    rows = cli("patterns", "new.csv", "--model", "m.json", "--format", "json").json["rows"]
    assert [row["prediction"] for row in rows] == ["yes", "no"]
    Path("new.csv").write_text("plan,age\nbasic,71\n")
    assert "'noise'" in cli("patterns", "new.csv", "--model", "m.json").err


def test_a_label_by_position_needs_no_header(cli):
    table, labels = planted(rows=200)
    table.with_columns(left=pl.Series(labels)).write_csv("train.csv", include_header=False)
    assert "200 rows, 3 columns" in cli("patterns", "train.csv", "--label", -1).err
    assert "--label" in cli("patterns", "train.csv").err


def test_truth_values_and_dates_mean_the_same_in_every_format(cli):
    days = pl.date_range(date(2024, 1, 1), date(2024, 12, 31), eager=True)
    table = pl.DataFrame({"when": days, "flag": np.arange(366) % 2 == 0, "wait": days - days[0]})
    labels = (table["flag"] & (days >= date(2024, 6, 1))).to_numpy()
    assert PatternClassifier().fit(table, labels).score(table.to_pandas(), labels) > 0.97

    table = table.drop("wait").with_columns(y=labels.astype(int))
    table.to_pandas().to_csv("train.csv", index=False)
    table.write_parquet("new.parquet")
    assert "when >= 20240" in cli("patterns", "train.csv", "--label", "y", "--save", "m.json").out
    from_csv = cli("patterns", "train.csv", "--model", "m.json").out
    from_parquet = cli("patterns", "new.parquet", "--model", "m.json").out
    assert from_csv != ""
    assert from_parquet == from_csv

    clash = cli("patterns", "train.csv", "--label", "y", "--save", "x.json", "-o", "x.json")
    assert "Two outputs" in clash.err


def test_levels_in_another_spelling_are_refused(model):
    table, _ = planted()
    with pytest.raises(InputError, match="'BASIC' where the model knows 'basic'"):
        model.predict(table.with_columns(pl.col("plan").str.to_uppercase()))


def test_a_column_named_categorical_stays_levels_though_it_looks_like_decimals(cli):
    codes = [f"250.{number % 30:02}" for number in range(600)]
    pl.DataFrame({"diagnosis": codes, "y": [code == "250.10" for code in codes]}).write_csv("t.csv")
    outcome = cli(
        "patterns",
        "t.csv",
        "--label",
        "y",
        "--categorical",
        "diagnosis",
        "--save",
        "m.json",
        "--format",
        "json",
    )
    assert outcome.json["itemsets"][0]["items"] == ["diagnosis=250.10"]
    rows = cli("patterns", "t.csv", "--model", "m.json", "--format", "json").json["rows"]
    assert [row["prediction"] == "true" for row in rows] == [code == "250.10" for code in codes]


@pytest.fixture(scope="module")
def one_fact():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"z": rng.choice(list("abcde"), 1000), "noise": rng.normal(size=1000)})
    return PatternClassifier().fit(table, (table["z"] == "c").alias("sold"))


def test_one_fact_is_one_pattern(one_fact):
    assert one_fact.get_feature_names_out().tolist() == ["z=c"]
    assert "sold = True" in one_fact.itemsets_.title


def test_an_unknown_value_is_taken_as_typical(one_fact):
    new = pl.DataFrame({"z": ["c", "a", "new", None], "noise": 0.0})
    with pytest.warns(UserWarning, match="In 2 rows, 'z'"):
        assert one_fact.predict_proba(new)[:, 1] == pytest.approx([1, 0, 0.2, 0.2], abs=0.03)


def test_a_level_is_unknown_unless_five_training_rows_had_it():
    levels = ["a"] * 100 + ["b"] * 100 + ["c"] * 100 + ["five"] * 5 + ["four"] * 4
    table = pl.DataFrame({"z": levels})
    model = PatternClassifier().fit(table, table["z"] == "c")
    assert model.get_feature_names_out().tolist() == ["z=c"]
    with pytest.warns(UserWarning, match="In 1 row, 'z' .* such as 'four'"):
        degrees = model.transform(pl.DataFrame({"z": ["five", "four"]}))
    assert degrees[:, 0] == pytest.approx([0, 100 / 309])


def test_equal_numbers_are_one_level_and_flags_are_shown_as_such():
    codes = np.arange(600) % 5
    flags = np.arange(600) // 5 % 2
    table = pd.DataFrame({"code": codes, "flag": flags})
    for categorical in ([True, False], np.array([0]), table.columns[:1]):
        model = PatternClassifier(categorical=categorical).fit(table, (codes == 2) & (flags == 1))
        assert model.get_feature_names_out().tolist() == ["code=2 & flag=1"]
    as_text = pd.DataFrame({"code": ["2.0"], "flag": 1.0})
    assert model.predict(as_text).tolist() == [True]


def test_labels_that_are_missing_or_a_quantity_are_told():
    rows = np.arange(470)[:, None]
    with pytest.raises(InputError, match="missing"):
        PatternClassifier().fit(rows, pd.Series(["a", "b", pd.NA, "a", "b"] * 94, dtype="string"))
    with pytest.warns(UserWarning, match="47 classes"):
        PatternClassifier(max_patterns=2).fit(rows, rows[:, 0] % 47)


def test_many_classes_do_not_stall():
    table = np.random.default_rng(0).integers(0, 5, (3000, 2))
    labels = (4 * table[:, 0] + table[:, 1]) % 17
    assert PatternClassifier().fit(table, labels).score(table, labels) > 0.95


@pytest.mark.parametrize(("class_weight", "mean_chance"), [(None, 0.17), ("balanced", 0.5)])
def test_class_weights_move_the_odds(class_weight, mean_chance):
    table, labels = planted()
    noise = table[["noise"]]
    model = PatternClassifier(class_weight=class_weight).fit(noise, labels)
    assert model.predict_proba(noise)[:, 1].mean() == pytest.approx(mean_chance, abs=0.06)


@pytest.mark.filterwarnings("ignore:In .* row")
@pytest.mark.parametrize("engine", [sqlite3, duckdb])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_query_gives_the_probabilities(engine, classes):
    rng = np.random.default_rng(0)
    odd_name = 'it\'s "odd"'
    table = pl.DataFrame(
        {
            odd_name: rng.choice(["o'k", "b", "2"], 400),
            "n": rng.normal(size=400),
            "day": [f"2024-0{row % 9 + 1}-15" for row in range(400)],
        }
    )
    labels = (table[odd_name] == "o'k").cast(int) + (table["n"] > 0.3) + (table["day"] > "2024-06")
    model = PatternClassifier().fit(table, labels.clip(0, classes - 1))
    with_unknowns = pl.DataFrame(
        {odd_name: ["new", None], "n": [None, 1.0], "day": [None, "2024-12-01"]}
    )
    new = pl.concat([table[:30], with_unknowns])

    database = engine.connect(":memory:")
    database.execute('create table "my rows" ("it\'s ""odd""" text, n double, day date)')
    database.executemany('insert into "my rows" values (?, ?, ?)', new.rows())
    rows = database.execute(model.to_sql("my rows")).fetchall()
    chances = np.array([row[-classes:] for row in rows])
    assert chances == pytest.approx(model.predict_proba(new), abs=1e-9)
    explained_rows = set(model.explain(new, row=None)["row"])
    assert {30, 31} <= explained_rows <= set(range(32))


def test_the_command_writes_sql_keeps_to_its_time_and_refuses_a_wider_table(cli):
    table, labels = planted(rows=200)
    table.with_columns(left=pl.Series(labels)).write_csv("train.csv", include_header=False)
    learn = ("patterns", "train.csv", "--label", -1)
    assert cli(*learn, "--save", "m.json", "--sql", "cases").out.startswith("SELECT")
    assert cli(*learn, "--time-limit", 1e-9).status == 3
    table.with_columns(a=1, b=2).write_csv("wide.csv", include_header=False)
    assert "same columns" in cli("patterns", "wide.csv", "--model", "m.json").err
