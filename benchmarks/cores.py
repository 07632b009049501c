"""What a second thread gives a search, and how much of that search only one thread can do.

The serial share predicts larger machines. With two threads, the time in which one of them waits is
twice the time on the clock, less the processor's. The share is that, over the processor's time.
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import mean, median

from harness import arguments, expected, geometric_mean, in_turn, row, table

import gainset

RUNS = 15


def serial_share(search: Callable) -> float:
    clock_start = time.perf_counter()
    processor_start = time.process_time()
    search()
    on_the_clock = time.perf_counter() - clock_start
    on_processors = time.process_time() - processor_start
    return min((2 * on_the_clock - on_processors) / on_processors, 1)


def compare(title: str, searches: dict[str, Callable]) -> None:
    table(title, "One thread, ms", "Two, ms", "Gain", "Serial")
    gains = []
    shares = []
    for name, search in searches.items():
        on_two_threads = partial(search, threads=2)
        one, two = in_turn(partial(search, threads=1), on_two_threads, runs=RUNS)
        gains.append(one.seconds / two.seconds)
        shares.append(median(serial_share(on_two_threads) for _ in range(RUNS)))
        row([name, one.milliseconds, two.milliseconds, gains[-1], f"{shares[-1]:.0%}"])
    row(["Mean", "", "", geometric_mean(gains), f"{mean(shares):.0%}"])


def main() -> None:
    shared = arguments(__doc__).shared

    def data_of(case: dict[str, str]) -> gainset.Transactions:
        return gainset.read(shared / "data" / "utility" / f"{case['data']}.txt")

    top_k = {
        case["data"]: partial(gainset.top_k, data_of(case), int(case["k"]))
        for case in expected(shared, "top-k.tsv")
        if case["target"] == "-"
    }
    compare("Top-k", top_k)
    thresholds = {
        case["data"]: partial(gainset.high_utility, data_of(case), case["min_utility"])
        for case in expected(shared, "threshold.tsv")
        if case["options"] == "-" and "negative" not in case["data"]
    }
    compare("Threshold", thresholds)


if __name__ == "__main__":
    main()
