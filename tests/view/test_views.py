"""Charts."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import gainset


def words_in(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.parametrize(
    "command",
    [
        "top",
        "mine --min-utility 2%",
        "bundles",
        "info",
        "explain K101 K102",
        "rules",
        "dictionary",
        "clusters --horizon 4w",
        "forecast",
        "partners --target K101",
    ],
)
def test_charts_name_their_items(cli, lines, command):
    name, *options = command.split()
    assert cli(name, lines, *options, "-o", "chart.svg").status == 0
    assert "Espresso machine" in words_in("chart.svg")
    assert "onerror=alert(1)" in words_in("chart.svg")


def test_charts_of_costs_and_of_patterns(cli, file):
    costs = file("1 2:10:3 4\n2 3:30:5 9\n1:2:1\n", "costs.txt")
    cli("low-cost", costs, "-o", "costs.svg")
    assert "average cost" in words_in("costs.svg")
    sizes = np.arange(90) % 30
    for class_count in (2, 3):
        labels = sizes * class_count // 30
        pl.DataFrame({"size": sizes, "y": labels}).write_csv("t.csv")
        cli("patterns", "t.csv", "--label", "y", "-o", "weights.svg")
        assert "size" in words_in("weights.svg")


def test_bars_are_named_and_a_png_is_written(shop, tmp_path):
    result = gainset.top_k(shop, 3)
    (bars,) = result.plot().to_dict()["datasets"].values()
    assert [(bar["row"], bar["value"]) for bar in bars] == [
        ("0 mug", 24),
        ("1 mug + tea", 20),
        ("2 jam + tea", 18),
    ]
    result.write(tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_an_empty_result_has_a_report_but_no_chart(cli, shop):
    assert "no rows to draw" in cli("mine", shop, "--min-utility", 99, "-o", "chart.png").err
    assert not Path("chart.png").exists()
    cli("mine", shop, "--min-utility", 99, "-o", "report.html")
    assert "the best is 24" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "library"), [(["top", "-o", "r.svg"], "altair"), (["explore"], "uvicorn")]
)
def test_a_missing_extra_is_named(cli, shop, monkeypatch, arguments, library):
    monkeypatch.setattr("gainset.model.extras.find_spec", lambda _: None)
    _, to_install = cli(*arguments, shop).err.split("pip install")
    assert f'"{library}>=' in to_install
    assert "dask" not in to_install


def test_a_forecast_draws_only_its_own_figures(lines):
    result = gainset.forecast(lines, k=3, method="calm")
    bars = next(iter(result.plot().to_dict()["datasets"].values()))
    assert [bar["value"] for bar in bars] == result["utility"].tolist()


def test_with_losses_the_longest_bar_is_the_best_row():
    result = gainset.top_k([{"a": 90, "b": -85, "c": 1}, {"d": 10}], target="b")
    (bars,) = result.plot().to_dict()["datasets"].values()
    assert [bar["value"] for bar in bars] == [6, 5]


def test_labels_are_whole_and_a_control_character_does_no_harm(tmp_path):
    phone = "Phone of the newest kind, with three cameras and a screen that folds, in blue, "
    result = gainset.top_k([{phone + "256 GB": 5}, {phone + "512 GB": 4}, {"a\x0bb\uffff": 3}])
    for name in ("chart.png", "chart.svg"):
        result.write(tmp_path / name)
    assert all(size in words_in(tmp_path / "chart.svg") for size in ("256 GB", "512 GB", "a\\x0bb"))


def test_a_cost_axis_does_not_start_below_zero(cli, file):
    cli("low-cost", file("1:10:0\n2:30:90\n3:20:1\n", "costs.txt"), "-o", "costs.svg")
    assert "−" not in words_in("costs.svg")


def test_the_frontier_leaves_out_what_gives_less_for_more(file):
    # Items 1, 2 and 3 cost 1, 2 and 3, and reach 50, 40 and 90.
    chart = gainset.low_cost(file("1:50:1\n2:40:2\n3:90:3\n", "costs.txt")).plot().to_dict()
    plane, _key = chart["hconcat"]
    (line,) = [layer for layer in plane["layer"] if layer["mark"]["type"] == "line"]
    points = chart["datasets"][line["data"]["name"]]
    assert [point["items"] for point in points] == ["1", "3"]
