"""The command: its output, its formats and its errors."""

import csv
import errno
import io
import json
import os
import pty
import random
import select
import signal
import subprocess
import sys
import time
from subprocess import PIPE

import openpyxl
import polars as pl
import pytest
from brute import B
from rich.cells import cell_len

import gainset
from gainset.writing import exports
from gainset.writing.display import text_lines

COMMAND = [sys.executable, "-m", "gainset"]
HOSTILE = ["=1+1", "{=A1}", "a, b + c", "\x1b[31m[bold]<b>"]


def test_the_table_goes_to_standard_output_and_the_rest_to_standard_error(cli, shop):
    run = cli("top", shop, "-k", 2)
    assert run.status == 0
    assert (
        run.out == "utility  support  items\n     24        3  mug\n     20        2  mug + tea\n"
    )
    assert "4 transactions, 3 items in shop.csv" in run.err
    assert "transaction = invoice, item = item, value = value" in run.err


def test_formats(cli, file, tmp_path):
    path = file("order,item,value\n1,2,3.10\n1,4,0.05\n")
    as_spmf = cli("top", path, "-k", 2, "--format", "spmf").out
    assert as_spmf == "2 4 #UTIL: 3.15\n2 #UTIL: 3.10\n"
    as_csv = cli("top", path, "-k", 2, "--format", "csv").out
    assert as_csv == 'items,utility,support\n"[2,4]",3.15,1\n[2],3.10,1\n'
    as_json = cli("top", path, "-k", 1, "--format", "json").json
    assert as_json["complete"] is True
    assert as_json["itemsets"] == [{"items": [2, 4], "utility": 3.15, "support": 1}]
    assert cli("top", path, "-k", 1, "-o", "out.parquet").out == ""
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [([2, 4], 3.15, 1)]


@pytest.mark.parametrize(
    "name", ["out.table", "out.csv", "out.json", "out.txt", "out.parquet", "out.xlsx"]
)
def test_an_empty_result_can_be_written(cli, shop, tmp_path, name):
    run = cli("mine", shop, "--min-utility", 25, "-o", name)
    assert run.status == 0
    assert (tmp_path / name).exists()
    assert "the best is 24" in run.err


def test_long_results_are_written_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_ROWS_AT_A_TIME", 3)
    result = gainset.top_k(B)
    result.write(tmp_path / "out.json")
    result.write(tmp_path / "out.csv")
    from_json = json.loads((tmp_path / "out.json").read_text())["itemsets"]
    assert [row["utility"] for row in from_json] == result.units.tolist()
    from_csv = pl.read_csv(tmp_path / "out.csv")
    assert from_csv["utility"].to_list() == result.to_pandas()["utility"].tolist()


def test_names_stay_text_everywhere(cli, tmp_path):
    lines = pl.DataFrame({"order": "=2+2", "item": HOSTILE, "value": 1})
    lines.write_parquet(tmp_path / "in.parquet")
    assert "\x1b" not in cli("top", "in.parquet").out
    assert "\x1b" not in cli("top", "in.parquet", "--format", "spmf").out

    html = gainset.top_k(tmp_path / "in.parquet")._repr_html_()
    _, below_title = html.split("</b>", maxsplit=1)
    assert "<b>" not in below_title

    as_csv = cli("top", "in.parquet", "--format", "csv").out
    first_row = next(csv.DictReader(io.StringIO(as_csv)))
    assert json.loads(first_row["items"]) == sorted(HOSTILE)

    cli("convert", "in.parquet", "out.csv")
    assert "\n'=2+2,'=1+1,1" in (tmp_path / "out.csv").read_text()

    cli("convert", "in.parquet", "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    cell_types = {cell.data_type for row in sheet for cell in row}
    assert cell_types == {"s", "n"}  # Strings and numbers, and no formula.


def test_convert_keeps_names_through_spmf(cli, shop):
    assert cli("convert", shop, "shop.txt").status == 0
    assert cli("convert", "shop.txt", "back.csv").status == 0
    expected = cli("top", shop).out
    assert cli("top", "shop.txt").out == expected
    assert cli("top", "back.csv").out == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", 0], "at least 1"),
        (["--target", "jamm"], "Did you mean 'jam'"),
        (["--item", "itme"], "Did you mean 'item'"),
        (["-o", "shop.csv"], "also an input"),
        (["-o", "nowhere/out.csv"], "folder does not exist"),
        (["-o", "out.docx"], "--format"),
    ],
)
def test_bad_usage_gets_one_error_and_writes_nothing(cli, shop, arguments, message):
    before = shop.read_bytes()
    if "-o" not in arguments:
        arguments = [*arguments, "-o", "out.csv"]
    run = cli("top", shop, *arguments)
    assert run.status == 2
    assert run.out == ""
    assert run.err.count("Error:") == 1
    assert message in run.err
    assert list(shop.parent.iterdir()) == [shop]
    assert shop.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(file, monkeypatch):
    def fail(table, stream):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    old = file("old", "out.csv")
    monkeypatch.setattr(exports, "write_csv", fail)
    with pytest.raises(gainset.InputError, match="No space"):
        gainset.top_k(B).write(old)
    assert list(old.parent.iterdir()) == [old]
    assert old.read_text() == "old"


def test_info_names_what_distorts(cli, file):
    usual_lines = "".join(f"{order},tea,2\n" for order in range(50))
    odd_lines = "1,POSTAGE,3\n2,,1\n3,mug,-4\n99,kite,9000\n"
    run = cli("info", file("order,item,value\n" + usual_lines + odd_lines))
    assert "kite" in run.out.splitlines()[1]
    for words in (
        "Giant orders: 1 transaction",
        "--exclude POSTAGE",
        "1 line with a blank item",
        "--returns",
    ):
        assert words in run.err


def test_the_other_questions(cli, shop, file):
    bundles = cli("bundles", shop, "--format", "json").json["itemsets"]
    assert bundles[1]["gain"] == 14

    measured = cli("top", shop, "--measures", "--format", "json").json["itemsets"]
    assert measured[0]["item_shares"] == [1]

    certain = cli("rules", shop, "--min-confidence", "100%", "-k", 2, "--format", "json")
    sides = [(rule["antecedent"], rule["consequent"]) for rule in certain.json["rules"]]
    assert sides == [(["jam"], ["tea"])]

    assert "003" in cli("explain", shop, "mug", "tea").out

    later = file("invoice,item,value\n1,mug,7\n")
    scored = cli("top", shop, "-k", 1, "--score-on", later, "--format", "json")
    assert scored.json["itemsets"] == [
        {
            "items": ["mug"],
            "utility": 7,
            "support": 1,
            "original_utility": 24,
            "original_support": 3,
        }
    ]


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ("EFIM 13", "1 3 #UTIL: 14|1 2 #UTIL: 13"),
        ("THUI 1", "1 3 #UTIL: 14"),
        ("FHM+ 9 3 3", "1 2 3 #UTIL: 9"),
        ("FHMFreq 9 1", "1 #UTIL: 11 #SUP: 3"),
        ("CHUI-Miner 14", "1 3 #SUP: 2 #UTIL: 14"),
        ("EFIM-Closed 0", "1 3 #UTIL: 14|1 2 #UTIL: 13|1 #UTIL: 11|1 2 3 #UTIL: 9"),
    ],
)
def test_spmf_command_line(cli, file, tmp_path, arguments, lines):
    name, *parameters = arguments.split()
    source = file("1 2:8:5 3\n1 3:9:5 4\n1 2 3:9:1 4 4\n")
    assert cli("run", name, source, "out", *parameters).status == 0
    assert (tmp_path / "out").read_text().splitlines() == lines.split("|")


def test_spmf_command_line_tells_its_usage(cli):
    assert "FHM+ IN OUT MIN_UTILITY MIN_LENGTH MAX_LENGTH" in cli("run", "FHM+", "a", "b", 1).err
    assert "Did you mean 'EFIM'" in cli("run", "EFIN", "a", "b", 1).err


@pytest.mark.parametrize("arguments", [["--help"], ["top", "--help"]])
def test_help_loads_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "gainset", *arguments]
    run = subprocess.run(command, capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert "click" in loaded
    assert loaded & {"numba", "polars", "numpy"} == set()


def spmf_line(items):
    """A transaction in which each item is worth 1."""
    return f"{' '.join(map(str, items))}:{len(items)}:{'1 ' * len(items)}"


def test_standard_input_and_a_closed_pipe():
    command = [*COMMAND, "mine", "-", "--min-utility", "1", "--format", "spmf"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as run:
        run.stdin.write(spmf_line(range(17)).encode())  # Its subsets overfill any pipe.
        run.stdin.close()
        assert run.stdout.readline().endswith(b"#UTIL: 17\n")
        run.stdout.close()
        assert run.wait() == 0
        assert b"Error" not in run.stderr.read()


def shown_until(word, screen, run, seconds):
    """What a terminal shows until the word appears, the process ends, or the time is up."""
    deadline = time.monotonic() + seconds
    shown = b""
    while word not in shown and time.monotonic() < deadline and run.poll() is None:
        readable, _, _ = select.select([screen], [], [], 1)
        if readable:
            shown += os.read(screen, 4096)
    return shown


def test_a_long_run_shows_progress_and_obeys_ctrl_c(file, tmp_path):
    rng = random.Random(0)
    dense_lines = [spmf_line(rng.sample(range(100), 60)) + "\n" for _ in range(2000)]
    path = file("".join(dense_lines))
    screen, terminal = pty.openpty()
    command = [*COMMAND, "top", path, "--min-length", "12", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as run:
        try:
            assert b"Searching" in shown_until(b"Searching", screen, run, seconds=200)
            run.send_signal(signal.SIGINT)
            assert run.wait(timeout=30) == 128 + signal.SIGINT
        finally:
            run.kill()
    assert list(tmp_path.iterdir()) == [path]


def test_excel_has_itemsets_as_text(cli, lines):
    cli("top", lines, "--min-length", 2, "--measures", "-o", "top.xlsx")
    headings, first, *_ = openpyxl.load_workbook("top.xlsx").active.values
    row = dict(zip(headings, first, strict=True))
    assert (row["items"], row["names"]) == ("K125 + POST", "Chef's knife + Postage")


def test_chinese_names_line_up():
    table = gainset.partners([["茶壶", "tea"], ["茶壶", "tea"], ["x"]])
    assert len({cell_len(line) for line in text_lines(table)}) == 1


def test_two_long_lists_wrap_in_a_narrow_terminal(lines):
    printed = "\n".join(text_lines(gainset.clusters(lines), width=100))
    assert max(map(len, printed.splitlines())) <= 100


def test_and_joins_conditions_and_nothing_else_does(cli, lines):
    apart = cli("top", lines, "--where", "Country!=Italy", "--where", "Kind=Supply").out
    assert cli("top", lines, "--where", "Country!=Italy and Kind=Supply").out == apart
    assert apart != cli("top", lines).out
    assert "only with 'and'" in cli("top", lines, "--where", "Country!=Italy or Kind=Supply").err
