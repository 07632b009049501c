"""Faults of the machine: full disks, forks, signals and damaged files."""

import os
import random
import select
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from brute import B
from conftest import ROOT

import gainset

GAINSET = [sys.executable, "-m", "gainset"]
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


@only_linux
def test_a_forked_child_says_to_use_spawn(shop):
    code = f"""
import gainset, multiprocessing
path = {str(shop)!r}
gainset.read(path)
multiprocessing.get_context("fork").Pool(1).map(gainset.read, [path])"""
    assert "spawn" in python(code).stderr


@only_linux
@pytest.mark.parametrize("format", ["table", "csv", "json", "parquet", "excel"])
def test_a_full_disk_is_one_message(shop, format):
    with Path("/dev/full").open("wb") as full:
        ended = subprocess.run(
            [*GAINSET, "top", shop, "--format", format],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert ended.returncode == 2
    assert ended.stderr.endswith(
        "Error: Cannot write to standard output: No space left on device.\n"
    )


@only_linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_request_to_end_leaves_no_part_of_a_file(shop, tmp_path, name):
    code = f"""
import os, signal, sys, time
from gainset.cli.main import start
from gainset.view import output
def end_while_writing(*arguments):
    os.kill(os.getpid(), signal.{name})
    time.sleep(9)
signal.signal(signal.{name}, signal.SIG_DFL)
output.write_data = end_while_writing
sys.argv = ["gainset", "top", {str(shop)!r}, "-o", {str(tmp_path / "out.csv")!r}]
start()"""
    assert python(code).returncode == 128 + getattr(signal, name)
    assert list(tmp_path.iterdir()) == [shop]


@only_linux
def test_nohup_is_respected():
    code = """
import os, signal
from gainset.cli import main
signal.signal(signal.SIGHUP, signal.SIG_IGN)
main.app.main = lambda *_, **__: os.kill(os.getpid(), signal.SIGHUP)
main.start()"""
    assert python(code).returncode == 0


@pytest.mark.parametrize(
    "names", ["a.csv b.csv", "a.csv b.csv C.CSV", "a.tsv b.csv c.txt", "a.txt b.txt"]
)
def test_convert_with_its_output_forgotten_replaces_nothing(cli, shop, file, names):
    paths = [file(shop.read_text(), name) for name in names.split()]
    outcome = cli("convert", *paths)
    assert outcome.status == 2
    assert "could be one of the inputs" in outcome.err
    assert paths[-1].read_text() == shop.read_text()


def test_convert_replaces_its_own_output_unless_the_inputs_are_like_it(cli, shop):
    for output in ("a.csv", "a.csv", "b.csv", "c.parquet", "c.parquet"):
        assert cli("convert", shop, output).status == 0
    assert cli("convert", "a.csv", "b.csv").status == 2


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"distributed.comm.tls.ca-file": "absent.pem", "distributed.comm.tls.client.cert": "x.pem"},
    ],
)
def test_a_scheduler_that_needs_certificates_is_one_message(cli, shop, settings):
    dask = pytest.importorskip("dask")
    with socket.create_server(("127.0.0.1", 0)) as listener, dask.config.set(settings):
        outcome = cli("top", shop, "--scheduler", f"tls://127.0.0.1:{listener.getsockname()[1]}")
    assert outcome.status == 2
    assert "distributed.comm.tls" in outcome.err
    assert "Traceback" not in outcome.err


def test_merging_clusters_can_be_stopped():
    baskets = [random.Random(seed).sample(range(50), 9) for seed in range(1500)]
    tasks = []

    def stop_while_merging(task, share_done, itemsets_found):
        tasks.append(task)
        if task == "Merging" and share_done < 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), gainset.watching(stop_while_merging):
        gainset.clusters(baskets, min_affinity=0.1)
    assert tasks.count("Comparing") > 1


def test_parquet_with_a_changed_byte_is_read_or_refused(cli):
    gainset.convert(B, "good.parquet")
    good = Path("good.parquet").read_bytes()
    magic_bytes = len(b"PAR1")  # At either end.
    statuses = set()
    for position in range(magic_bytes, len(good) - magic_bytes, 7):
        bad = bytearray(good)
        bad[position] ^= 0b0101_0101
        Path("bad.parquet").write_bytes(bad)
        outcome = cli("top", "bad.parquet")
        statuses.add(outcome.status)
        assert "Traceback" not in outcome.err
        assert not outcome.status or "Error: " in outcome.err
    assert statuses == {0, 2}


def test_help_on_an_old_console():
    ended = subprocess.run(
        [*GAINSET, "top", "--help"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp437"},
    )
    assert ended.returncode == 0
    assert b"--discount" in ended.stdout


def test_an_index_with_a_stray_array_opens(tmp_path):
    stored = (ROOT / "tests" / "stored" / "version-1.index").read_bytes()
    path = tmp_path / "stray.index"
    path.write_bytes(stored)
    expected = list(gainset.PatternIndex.load(path).query(3))
    assert expected
    stray_array = BytesIO()
    np.save(stray_array, np.array(False))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("allow_pickle.npy", stray_array.getvalue())
    assert list(gainset.PatternIndex.load(path).query(3)) == expected


def test_a_long_search_says_what_would_shorten_it(cli, shop, file, monkeypatch):
    monkeypatch.setattr("gainset.cli.terminal._SECONDS_BEFORE_ADVICE", -1)
    assert cli("top", shop).err.count("a lower --max-length or a higher --min-support") == 1
    advice = cli("run", "EFIM", file("1 2:8:5 3"), "out.txt", 1).err
    assert "give a higher threshold." in advice
    assert "is long" not in cli("report", shop, "-o", "month.html").err  # It has no such option.


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_slow_reading_shows_a_bar_on_a_terminal():
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*GAINSET, "top", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    ) as child:
        shown = b""
        while b"Reading" not in shown:
            readable, _, _ = select.select([screen], [], [], 60)
            if not readable:
                break
            shown += os.read(screen, 4096)
        # The child would block if nothing read the rest of what it shows.
        threading.Thread(target=os.read, args=(screen, 65_536), daemon=True).start()
        out, _ = child.communicate(b"1 2:8:5 3")
    assert b"Reading" in shown
    assert b"1 + 2" in out
