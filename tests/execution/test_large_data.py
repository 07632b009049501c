"""Parquet read in parts, and a real cluster of separate processes, against the local answer."""

import os
import random
import signal
import socket
import string
import subprocess
import sys
import time
from dataclasses import replace
from datetime import date
from functools import partial

import brute
import numpy as np
import polars as pl
import psutil
import pytest
from brute import rows
from distributed import Client, LocalCluster

import gainset
from gainset import InputError, high_utility, top_k
from gainset.execution.cluster import buckets, driver
from gainset.execution.cluster.session import connected


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(buckets, "BUCKET_LINES", 200)
    monkeypatch.setattr("gainset.reading.parquet_lines.RUN_LINES", 150)
    monkeypatch.setattr(driver, "_LARGEST_SHARD", 500)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each order's lines are spread over three files, which differ in their decimals."""
    folder, random = tmp_path_factory.mktemp("lines"), np.random.default_rng(0)
    for part in range(3):
        codes = (14 * random.random(220) ** 2).astype(int).tolist()
        lines = pl.DataFrame(
            {
                "order": [f"A{n}{' ' * part}" for n in random.integers(0, 130, 220)],
                "sku": pl.Series([f"{code}{'x' * (code == 13)}" for code in codes]).scatter(
                    7, None
                ),
                "description": [f"Item {code}{'!' * (part == 0)}" for code in codes],
                "value": random.integers(-1, 4, 220) / [1, 2, 4][part],
                "region": ["north", "south", "south"][part],
            }
        )
        lines[7, "description"] = None
        lines.write_parquet(folder / f"{part}.parquet")
    return folder


def dense(count=3000):
    random = np.random.default_rng(1)
    return gainset.read(
        [
            dict(
                zip(
                    random.permutation(44)[:26].tolist(),
                    random.integers(-1, 6, 26).tolist(),
                    strict=True,
                )
            )
            for _ in range(count)
        ]
    )


def same(one, other):
    has_same_rows = one.to_polars().equals(other.to_polars())  # In which NaN equals NaN.
    return has_same_rows and (one.complete, one.tie_cut) == (True, other.tie_cut)


QUESTIONS = [
    {},
    {"target": "Item 1", "exclude": ["13x"]},
    {"target": [0, 2], "min_length": 3},
    {"closed": True, "min_length": 2},
    {"target": 3, "min_support": "5%", "max_length": 2},
    {"target": 12, "max_length": 1},
]


@pytest.mark.parametrize("question", QUESTIONS[1:])
@pytest.mark.parametrize("options", [{}, {"where": "region=north", "returns": "drop"}])
def test_a_targeted_scan_gives_the_answer_of_the_whole(folder, question, options):
    question = (
        {"target": 1}
        | question
        | ({"target": 1} if options and question.get("target") == "Item 1" else {})
    )
    whole, scanned = (
        top_k(gainset.read(folder, **options), 40, **question),
        top_k(gainset.scan(folder, **options), 40, **question),
    )
    assert rows(scanned) == rows(whole) != []
    assert gainset.measures(scanned)["lift"] == pytest.approx(gainset.measures(whole)["lift"])
    assert (len(scanned.data) < len(whole.data)) == ("min_support" not in question)


def test_a_targeted_scan_names_mistakes(cli, folder):
    assert "Only the transactions with the target" in cli("top", folder, "--target", 5).err
    assert "Did you mean 'Item 5'" in cli("top", folder, "--target", "Itme 5").err
    assert "Did you mean 'north'" in cli("top", folder, "--target", 5, "--where", "region=nort").err


def test_a_cluster_agrees_with_brute_force(client):
    for rng, baskets, options in brute.cases(40):
        options["closed"], k = rng.random() < 0.4, rng.choice([1, 3, 20])
        everything = brute.ranked(baskets, 1, **options)
        assert rows(top_k(baskets, k, client=client, **options)) == everything[:k], (
            baskets,
            options,
        )
        if k == 20:
            assert rows(high_utility(baskets, 1, client=client, **options)) == everything


def test_every_question_runs_on_a_cluster(client, folder, small_parts):
    data = gainset.read(folder)
    for ask in (partial(gainset.bundles, k=3), partial(gainset.rules, k=4, target=1)):
        assert same(ask(folder, client=client), ask(data))
    for rng, baskets, options in brute.cases(8, values=range(10)):
        costs = replace(
            gainset.read(baskets), outcomes=np.array([rng.randrange(9) for _ in baskets])
        )
        options |= rng.choice([{"k": 3}, {"frontier": True}, {"max_cost": 9}])
        assert same(
            gainset.low_cost(costs, client=client, **options), gainset.low_cost(costs, **options)
        )


@pytest.mark.parametrize("question", QUESTIONS)
def test_partitions_give_the_local_rows(client, folder, small_parts, question):
    data = gainset.read(folder)
    found = top_k(folder, 25, client=client, **question)
    assert same(found, top_k(data, 25, **question))
    assert found.summary == data.summary
    assert same(
        high_utility(folder, "0.5%", client=client, **question),
        high_utility(data, "0.5%", **question),
    )


def test_partitions_take_reading_options_and_name_mistakes(client, folder, small_parts, tmp_path):
    options = {"where": "region=south", "returns": "drop"}
    assert same(
        top_k(gainset.scan(folder, **options), client=client),
        top_k(gainset.read(folder, **options)),
    )
    with pytest.raises(InputError, match="no line has 'west'"):
        top_k(gainset.scan(folder, where="region=west"), client=client)
    with pytest.raises(InputError, match=r"lines\.parquet, row 2, column 'value'"):
        top_k(two_files(tmp_path, {}, {"value": [1.0, np.inf, 2.0]}), client=client)


@pytest.mark.parametrize("closed", [False, True])
def test_jobs_that_are_paused_and_split_give_the_local_rows(client, monkeypatch, closed):
    monkeypatch.setattr(driver, "LONGEST_SECONDS", 0.002)
    monkeypatch.setattr(driver, "FIRST_SECONDS", 0.002)
    data = dense(60)
    assert same(top_k(data, 500, closed=closed, client=client), top_k(data, 500, closed=closed))
    assert same(high_utility([range(17)], 1, client=client), high_utility([range(17)], 1))


@pytest.mark.parametrize("stage", ["Searching", "Grouping lines"])
def test_a_killed_worker_changes_nothing(client, tmp_path, monkeypatch, stage):
    monkeypatch.setattr(buckets, "BUCKET_LINES", 10_000)
    data, killed = dense(), []
    gainset.convert(data, tmp_path / "lines.parquet")
    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())

    def kill(task, done, found):
        if task == stage and not killed and (found or stage != "Searching"):
            killed.append(os.kill(victim, signal.SIGKILL))

    with gainset.watching(kill):
        found = top_k(
            data if stage == "Searching" else tmp_path / "lines.parquet", 500, client=client
        )
    assert killed
    assert same(found, top_k(data, 500))


def assert_idle(client):
    for _ in range(100):
        if not any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values()):
            return
        time.sleep(0.1)
    raise AssertionError("Tasks were left on the cluster.")


def test_limits_and_interruptions_leave_nothing_running(client):
    endless = {"data": dense(20_000), "min_length": 15, "client": client}
    assert not top_k(**endless, time_limit=1).complete
    assert_idle(client)
    limited = high_utility(dense(), 1, max_results=1000, client=client)
    assert (len(limited), limited.complete) == (1000, False)

    def interrupt(task, done, found):
        if found:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), gainset.watching(interrupt):
        top_k(**endless)
    assert_idle(client)


def test_the_command_uses_a_scheduler_or_says_that_there_is_none(cli, client, folder):
    remote = cli("top", folder, "--measures", "--scheduler", client.scheduler.address)
    assert (remote.status, remote.out) == (0, cli("top", folder, "--measures").out)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = cli("top", folder, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}")
    assert (outcome.status, "No Dask scheduler answers" in outcome.err) == (2, True)


def test_a_local_cluster_listens_on_loopback_and_ends_with_ctrl_c(tmp_path):
    gainset.convert(dense(20_000), tmp_path / "lines.parquet")
    command = [
        sys.executable,
        "-m",
        "gainset",
        "top",
        tmp_path,
        "--min-length",
        "15",
        "--scheduler",
        "local",
        "--threads",
        "1",
    ]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        while sum(child.cpu_times().user for child in run.children()) < 4:
            assert run.poll() is None
            time.sleep(0.2)
        family = [run, *run.children()]
        hosts = {
            c.laddr.ip
            for process in family
            for c in process.net_connections()
            if c.status == "LISTEN"
        }
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=20)[1]
    assert (hosts, run.returncode) == ({"127.0.0.1"}, 130)
    assert all(process.status() == "zombie" for process in psutil.wait_procs(family[1:], 5)[1])


def two_files(folder, first, second):
    lines = (
        {"order": [1, 1, 2], "item": ["a", "b", "a"], "value": [1, 2, 3]},
        {"order": [2, 3, 3], "item": ["c", "b", "c"], "value": [4, 5, 6]},
    )
    for name, usual, changes in zip(
        ("region=01", "region=A2"), lines, (first, second), strict=True
    ):
        (folder / name).mkdir()
        pl.DataFrame(usual | changes).write_parquet(folder / name / "lines.parquet")
    return folder


@pytest.mark.parametrize(
    ("first", "second", "options", "target"),
    [
        ({}, {}, {"where": "region=01"}, "a"),
        ({"order": np.int32([1, 1, 2])}, {"value": [4.5, 5.0, 6.0]}, {}, "a"),
        (
            {"order": [1.0, 1.0, 2.0], "item": [1.0, 2.0, 1.0]},
            {"order": [2.0, 3.5, 3.5], "item": [3.0, 2.5, 1.0]},
            {},
            1,
        ),
        ({"value": ["1.250", "2.500", "3.000"]}, {"value": ["4.000", "5,5", "1.006,25"]}, {}, "a"),
        (
            {"item": ["5", "9", "10"], "order": [1, 1, 1]},
            {"item": ["5", "POST", "9"]},
            {"where": "region=01"},
            5,
        ),
    ],
)
def test_files_are_read_as_parts_of_the_whole(client, tmp_path, first, second, options, target):
    source = gainset.scan(two_files(tmp_path, first, second), **options)
    whole = top_k(gainset.read(source), target=target)
    assert len(whole) > 1
    assert same(top_k(source, target=target), whole)
    assert same(top_k(source, target=target, client=client), whole)


def test_a_column_that_some_files_lack_is_refused(client, tmp_path):
    two_files(tmp_path, {"cost": [1, 2, 3]}, {})
    with pytest.raises(InputError, match="same columns"):
        top_k(gainset.scan(tmp_path, utility="cost"), client=client)


def test_a_scanned_result_answers_other_questions_from_the_whole(tmp_path):
    scanned, whole = top_k(two_files(tmp_path, {}, {}), target="a"), gainset.read(tmp_path)
    assert list(gainset.rules(scanned.data, scanned)) == list(gainset.rules(whole, scanned))
    assert same(top_k(scanned.data, target="b"), top_k(whole, target="b"))


def test_inputs_are_not_replaced_and_unfinished_files_not_read(cli, client, tmp_path):
    own = two_files(tmp_path, {}, {}) / "region=01" / "lines.parquet"
    (tmp_path / "_temporary").mkdir()
    (tmp_path / "_temporary" / "lines.parquet").write_bytes(own.read_bytes())
    assert gainset.read(tmp_path).total_utility == 21
    assert "also an input" in cli("patterns", tmp_path, "--label", "item", "-o", own).err
    with pytest.raises(InputError, match="also an input"):
        top_k(tmp_path, client=client).write(own)


@pytest.mark.parametrize(("values", "rounded"), [([4, 5, 6], False), ([4, 5, 1 / 3], True)])
def test_a_cluster_reports_rounding_only_where_there_was_some(
    client, tmp_path, monkeypatch, values, rounded
):
    monkeypatch.setattr(buckets, "DRIVER_LINES", 0)
    shipping = {"shipping": ["ground", "ground", "air"]}
    two_files(tmp_path, shipping, shipping | {"value": np.array(values[::-1])})
    summary = top_k(gainset.scan(tmp_path, where="shipping=ground"), client=client).summary
    assert any("were rounded" in line for line in summary) == rounded


def test_a_cluster_rounds_as_a_local_read_does(client, small_parts, tmp_path):
    random = np.random.default_rng(0)
    lines = {
        "order": random.integers(0, 99, 600),
        "sku": random.integers(0, 9, 600),
        "quantity": random.integers(1, 9, 600),
        "price": random.random(600) * np.repeat([1, 1000], 300),
    }
    pl.DataFrame(lines).write_parquet(path := tmp_path / "lines.parquet")
    source = gainset.scan(path, quantity="quantity", price="price")
    here, there = top_k(source.read(), 50), top_k(source, 50, client=client)
    assert here.units.tolist() == there.units.tolist()


def test_a_scan_names_an_item_by_its_lines_with_a_value(tmp_path):
    names = ["damaged", "damaged", "Tea"]
    lines = pl.DataFrame({"order": [1, 2, 3], "sku": "A", "description": names, "value": [0, 0, 5]})
    lines.write_parquet(tmp_path / "lines.parquet")
    source = gainset.scan(tmp_path / "lines.parquet", utility="value", item="sku")
    found = top_k(source, target="A")
    assert "Only the transactions with the target" in " ".join(found.summary)
    assert found[0].names == ("Tea",)


@pytest.mark.parametrize("seed", range(2))
def test_attraction_and_customers_are_the_same_on_a_cluster(client, monkeypatch, tmp_path, seed):
    rng = random.Random(seed)
    baskets = brute.clumped_baskets(rng) * 4
    buyers = [rng.choice([None, *string.ascii_letters]) for _ in baskets]
    # Item 10 is discontinued in April.
    months = [rng.randint(1, 4 if 10 in basket else 12) for basket in baskets]
    dates = [date(2024, month, 15) for month in months]
    lines = brute.as_lines(baskets, customer=buyers, date=dates).sample(
        fraction=1, shuffle=True, seed=seed
    )
    lines.write_parquet(tmp_path / "lines.parquet")
    monkeypatch.setattr(buckets, "BUCKET_LINES", len(lines) // 3)
    monkeypatch.setattr("gainset.reading.parquet_lines.RUN_LINES", len(lines) // 2)
    monkeypatch.setattr(driver, "_LARGEST_SHARD", len(lines))
    source, target = gainset.scan(tmp_path / "lines.parquet", utility="value"), min(baskets[0])
    for ask, options in [
        (gainset.bundles, {}),
        (gainset.rules, {}),
        (gainset.partners, {"by": "value"}),
        (top_k, {"min_attraction": 1.2, "closed": True}),
        (top_k, {"min_attraction": 1.2, "target": target}),
        (top_k, {"min_customers": 6, "k": 60}),
    ]:
        here = ask(source.read(), **options).to_polars()
        assert len(here)
        assert here.equals(ask(source, **options).to_polars())
        assert here.equals(ask(source, **options, client=client).to_polars())
    note = gainset.bundles(source, client=client).notes[0]
    assert note == gainset.bundles(source).notes[0]
    assert "discontinued" in note


def test_levels_and_losses_are_the_same_on_a_cluster(client):
    lines = brute.as_lines(brute.random_baskets(random.Random(5), values=range(-6, 7)) * 3)
    lines = lines.with_columns(kind=pl.format("k{}", pl.col("item") % 3))
    data = gainset.read(lines, utility="value", level=["kind", "item"])
    for options in (
        {"losses": True},
        {"closed": True},
        {"target": "k1"},
        {"by": "average"},
        {"maximal": True},
        {"min_bond": 0.3},
    ):
        assert (
            list(top_k(data, 30, **options, client=client))
            == list(top_k(data, 30, **options))
            != []
        )


def test_a_worker_of_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr("gainset.execution.cluster.session.__version__", "9.9")
    with pytest.raises(InputError, match=r"Install 9\.9 on every worker"):
        top_k(brute.B, client=client)


def test_a_scheduler_with_no_workers_is_told(monkeypatch):
    monkeypatch.setattr("gainset.execution.cluster.session._SECONDS_FOR_A_WORKER", 0.3)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as idle,
        pytest.raises(InputError, match="no workers"),
    ):
        top_k(brute.B, client=idle)


def test_a_local_cluster_needs_its_own_credentials():
    with connected("local", 1) as own:
        assert own.scheduler.address.startswith("tls://127.0.0.1")
        assert own.security.require_encryption


@pytest.mark.parametrize(
    "options",
    [{}, {"returns": "drop"}, {"where": ["region!=east", "quantity>=-1"]}, {"last": "2d"}],
)
def test_a_cluster_gives_the_local_summary(client, small_parts, tmp_path, options):
    """An item is sold and returned within an order, so that lines and entries lose unequally."""
    random = np.random.default_rng(3)
    lines = {
        "order": random.integers(0, 99, 600),
        "sku": pl.Series(random.integers(0, 9, 600)).scatter(5, None),
        "description": random.choice(["Oak desk", "Steel lamp"], 600),
        "quantity": random.integers(-2, 5, 600),
        "price": random.integers(-50, 900, 600) / 100,
        "status": random.choice(["paid", "paid", "cancelled"], 600),
        "region": random.choice(["north", "south"], 600),
        "date": np.datetime64("2024-03-01") + random.integers(0, 3, 600),
    }
    pl.DataFrame(lines).write_parquet(tmp_path / "lines.parquet")
    columns = {"transaction": "order", "item": "sku", "quantity": "quantity", "price": "price"}
    source = gainset.scan(tmp_path / "lines.parquet", **columns, **options)
    found = top_k(source, client=client)
    assert found.data is None
    assert found.summary == source.read().summary
    assert len(found.summary) > 8


def test_a_cluster_reads_by_settings_with_unit_profits(client, small_parts, tmp_path):
    lines = brute.as_lines(brute.random_baskets(random.Random(1), values=range(1, 9)) * 30)
    lines.rename({"value": "units"}).write_parquet(tmp_path / "lines.parquet")
    (tmp_path / "profits.csv").write_text("".join(f"{item},{item}.25\n" for item in range(20)))
    data = gainset.read(tmp_path / "lines.parquet", profits=tmp_path / "profits.csv")
    data.settings.save(tmp_path / "shop.toml")
    found = top_k(
        gainset.scan(tmp_path / "lines.parquet", settings=tmp_path / "shop.toml"), client=client
    )
    assert found.data is None
    assert same(found, top_k(data))
    assert found.summary == data.summary
