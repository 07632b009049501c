"""Past one machine: growth with size, the speed-up from workers, and 50 million lines."""

import heapq
import logging
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import GAINSET, SCRATCH, arguments, process, row, table, timed

import gainset

LINES, ITEMS, WORKER_MEMORY = 50_000_000, 40_000, "1GB"
OUT = SCRATCH / "local.csv"


def growth(path: Path) -> None:
    """The target is renamed in all copies but the first, so that its transactions stay the same."""
    lines = (
        pl.read_parquet(path)
        .select("basket_id", "product_id", "sales_value")
        .with_columns(pl.col("basket_id", "product_id").cast(pl.Int64))
    )
    target = lines["product_id"].value_counts(sort=True).item(100, 0)
    table("Transactions", "Top 1,000, file to result, s", "Peak MB", "One target, loaded, ms")
    for copies in (1, 2, 4, 8):
        file = SCRATCH / "copies.parquet"
        pl.concat(
            lines.with_columns(
                pl.col("basket_id") * 8 + copy,
                pl.col("product_id").replace(target, -target if copy else target),
            )
            for copy in range(copies)
        ).write_parquet(file)
        seconds, result = timed(gainset.top_k, file, 1000, runs=3)
        targeted, _ = timed(gainset.top_k, result.data, 1000, target=target)
        row(
            [
                len(result.data),
                seconds,
                process(*GAINSET, "top", file, "-k", 1000, "-o", OUT).megabytes,
                1000 * targeted,
            ]
        )


def cluster(workers: int, **settings: object):
    from distributed import Client

    return Client(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.ERROR,
        **settings,
    )


def speed_up() -> None:
    from distributed import get_task_stream

    random = np.random.default_rng(0)
    data = gainset.read((random.random((8000, 54)) < 0.55) * random.integers(1, 10, (8000, 54)))
    question, seconds = {"k": 1000, "min_length": 5, "max_length": 5}, {}
    table("A long search", "s", "Speed-up")
    for threads in (1, 2):
        gainset.top_k(data, 1, max_length=1)
        start, local = time.perf_counter(), gainset.top_k(data, threads=threads, **question)
        seconds[threads] = time.perf_counter() - start
        row([f"{threads} threads", seconds[threads], seconds[1] / seconds[threads]])
    for workers in (1, 2):
        with cluster(workers) as client:
            gainset.top_k(data, 1, max_length=2, client=client)
            with get_task_stream(client) as stream:
                start, found = time.perf_counter(), gainset.top_k(data, client=client, **question)
                seconds[workers] = time.perf_counter() - start
        assert list(found) == list(local)
        row([f"{workers} workers", seconds[workers], seconds[1] / seconds[workers]])
    spans = [
        (task["key"], span)
        for task in stream.data
        for span in task["startstops"]
        if span["action"] == "compute"
    ]
    tasks = [span["stop"] - span["start"] for key, span in spans if key.startswith("take_further")]
    assert tasks
    for workers in (16, 64):
        row([f"{workers} workers, an estimate", *estimate(tasks, seconds[2], workers)])


def estimate(tasks: list[float], measured: float, workers: int) -> tuple[float, float]:
    """The same tasks, each to the first free worker. All other time is taken to stay serial."""
    free = [0.0] * workers
    for task in tasks:
        heapq.heapreplace(free, free[0] + task)
    serial = max(measured - sum(tasks) / 2, 0)
    return serial + max(free), (serial + sum(tasks)) / (serial + max(free))


def generate(folder: Path, files: int = 20) -> None:
    """Orders of about ten lines, partly of related items, each spread over two files."""
    folder.mkdir()
    random, size = np.random.default_rng(0), LINES // files
    prices = np.rint(random.lognormal(5.5, 0.8, ITEMS)).astype(np.int64)
    for file in range(files):
        orders = np.sort(random.integers(0, size // 5, size)) + file // 2 * size
        themes = (ITEMS * (orders * 0.6180339887 % 1) ** 3).astype(np.int64)
        strays = (ITEMS * random.random(size) ** 4).astype(np.int64)
        items = np.where(
            random.random(size) < 0.4, (themes + random.geometric(0.3, size)) % ITEMS, strays
        )
        values = (
            prices[items]
            * random.integers(1, 4, size)
            * np.where(random.random(size) < 0.01, -1, 1)
        )
        pl.DataFrame({"order": orders, "item": items, "value": values}).write_parquet(
            folder / f"{file}.parquet"
        )


def peak() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def on_small_workers(folder: str) -> None:
    with cluster(2, memory_limit=WORKER_MEMORY) as client:
        gainset.top_k(folder, 1000, client=client).write(Path(folder, "cluster.csv"))
        print("\nPEAKS", peak(), *client.run(peak).values())


def fifty_million() -> None:
    generate(folder := SCRATCH / "lines")
    local = process(*GAINSET, "top", folder, "-k", 1000, "-o", OUT, cap=600)
    targeted = process(*GAINSET, "top", folder, "--target", 500, cap=600)
    spread = process(sys.executable, __file__, "--on-small-workers", folder, cap=900)
    assert (folder / "cluster.csv").read_bytes() == OUT.read_bytes(), spread.output
    driver, *workers = map(float, spread.output.split("PEAKS")[1].splitlines()[0].split())
    table(f"{LINES:,} lines", "s", "Peak MB")
    row(["Top 1,000 in one process", local.whole, local.megabytes])
    row(["One target, scanned", targeted.whole, targeted.megabytes])
    peaks = f"driver and scheduler {driver:,.0f}; workers {[round(mb) for mb in workers]}"
    row([f"Top 1,000 on two workers of {WORKER_MEMORY}", spread.whole, peaks])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--on-small-workers"]:
        on_small_workers(sys.argv[2])
    else:
        growth(arguments(__doc__).shared / "data" / "sales" / "grocery_lines.parquet")
        speed_up()
        fifty_million()
