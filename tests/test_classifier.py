import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainset import GainPatterns, InputError, PatternClassifier

STORED = Path(__file__).parent / "stored" / "classifier-version-1.json"


def planted(seed=0, rows=600):
    """The label follows one rule of two conditions."""
    random = np.random.default_rng(seed)
    age, plan = random.integers(18, 80, rows), random.choice(["basic", "plus", "pro"], rows)
    table = pl.DataFrame({"age": age, "plan": plan, "noise": random.normal(size=rows)})
    leaves = ((age >= 50) & (plan == "basic")) ^ (random.random(rows) < 0.02)
    return table, np.where(leaves, "yes", "no")


@pytest.fixture(scope="module")
def model():
    return PatternClassifier().fit(*planted())


def test_a_planted_rule_leads(model):
    assert model.itemsets_[0].items == ("age >= 50", "plan=basic")
    assert "age >= 50 & plan=basic" in str(model)
    assert model.score(*planted(seed=1)) > 0.96


def test_noise_is_not_learnt():
    table, _ = planted()
    labels = np.random.default_rng(5).integers(0, 2, len(table))
    assert len(PatternClassifier().fit(table, labels).patterns_) <= 5
    assert cross_val_score(PatternClassifier(), table, labels, scoring="roc_auc").mean() < 0.57


@pytest.mark.parametrize("selection", ["residual", "published"])
def test_limits_hold_with_many_classes(selection):
    table, _ = planted()
    model = PatternClassifier(selection=selection, max_patterns=3, max_length=1).fit(
        table, table["age"] // 20
    )
    assert list(map(len, model.patterns_)) == [1, 1, 1]
    assert model.score(table, table["age"] // 20) > 0.6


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
    search = GridSearchCV(pipeline, {"gainpatterns__max_length": [1, 2]}).fit(
        table.to_pandas(), labels
    )
    assert search.best_score_ > 0.9
    search = GridSearchCV(PatternClassifier(max_patterns=1), {"max_length": [1, 2]}, cv=2)
    assert search.fit(table, labels).best_params_ == {"max_length": 2}


@parametrize_with_checks([PatternClassifier(max_patterns=10)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model.json")
    table, _ = planted(seed=3)
    loaded = PatternClassifier.load(tmp_path / "model.json")
    assert (loaded.predict_proba(table) == model.predict_proba(table)).all()
    assert str(loaded) == str(model)


def test_format_version_1_still_opens():
    table = pl.DataFrame({"age": [70, 30], "plan": ["basic", "basic"], "noise": [0.0, 0.0]})
    assert PatternClassifier.load(STORED).predict(table).tolist() == ["yes", "no"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"intercept": []}, "damaged"),
        ({"format": "x", "patterns": 3}, "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(file, change, message):
    with pytest.raises(InputError, match=message):
        PatternClassifier.load(file(json.dumps(json.loads(STORED.read_text()) | change), "m.json"))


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
    found = [
        cli("patterns", name, "--model", "m.json").out for name in ("train.csv", "new.parquet")
    ]
    assert found[0] == found[1] != ""
    assert (
        "Two outputs"
        in cli("patterns", "train.csv", "--label", "y", "--save", "x.json", "-o", "x.json").err
    )


def test_levels_in_another_spelling_are_refused(model):
    with pytest.raises(InputError, match="'BASIC' where the model knows 'basic'"):
        model.predict(planted()[0].with_columns(pl.col("plan").str.to_uppercase()))


def test_a_column_named_categorical_stays_levels_though_it_looks_like_decimals(cli):
    codes = [f"250.{number % 30:02}" for number in range(600)]
    pl.DataFrame({"diagnosis": codes, "y": [code == "250.10" for code in codes]}).write_csv("t.csv")
    found = cli(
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
    assert found.json["itemsets"][0]["items"] == ["diagnosis=250.10"]
    rows = cli("patterns", "t.csv", "--model", "m.json", "--format", "json").json["rows"]
    assert [row["prediction"] == "true" for row in rows] == [code == "250.10" for code in codes]
