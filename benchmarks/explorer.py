"""The explorer's answers over HTTP, beside the time to read the grocery file."""

import signal
import subprocess
from urllib.request import urlopen

import numpy as np
from harness import GAINSET, arguments, row, table, timed

import gainset

if __name__ == "__main__":
    path = arguments(__doc__).shared / "data" / "sales" / "grocery_lines.parquet"
    reading, data = timed(gainset.read, path)
    # A typical product is the one on a line drawn at random, so popular ones count more.
    random = np.random.default_rng(0)
    typical = data.catalog.texts[random.choice(data.items.flat, 41)]
    with subprocess.Popen([*GAINSET, "explore", path], stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip().replace("/?", "/api/view?")
        table(
            "View",
            "Median of 41 products, ms",
            "Slowest, ms",
            f"Median over reading ({1000 * reading:.0f} ms)",
        )
        for mode in ("bundles", "top"):
            seconds = [
                timed(
                    lambda url: urlopen(url).read(),
                    f"{address}&mode={mode}&target={label}",
                    runs=3,
                )[0]
                for label in typical
            ]
            row(
                [mode, 1000 * np.median(seconds), 1000 * max(seconds), np.median(seconds) / reading]
            )
        server.send_signal(signal.SIGINT)
