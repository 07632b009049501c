"""The CDSI paper's experiments, the cost on grocery baskets, and SLIM beside ours.

SLIM is scikit-mine's (`pip install scikit-mine`); it runs in a process that is stopped at 60 s.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from harness import arguments, process, row, table, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import gainset
from gainset import ItemsetDictionary

CLASSIFIERS = {
    "Bayes": BernoulliNB(),
    "Tree": DecisionTreeClassifier(random_state=0),
    "Forest": RandomForestClassifier(random_state=0, n_jobs=-1),
    "Neighbour": KNeighborsClassifier(1, algorithm="brute"),
}
SLIM = """
import json, sys, time
from skmine.itemsets import SLIM
import gainset
baskets = [list(basket) for basket in gainset.read(sys.argv[1]).baskets()]
SLIM._validate_data = lambda *_, **__: None  # Gone from scikit-learn.
start = time.perf_counter()
model = SLIM(max_time=20).fit(baskets)
seconds = time.perf_counter() - start
found = model.transform(baskets, singletons=False).sort_values("usage", ascending=False)
print("\\nSLIM", json.dumps([seconds, [list(map(str, items)) for items in found["itemset"]]]))
"""


def accuracies(data: gainset.Transactions) -> np.ndarray:
    """By features (items, with atoms, with atoms by class) and by classifier."""
    scores = np.zeros((3, len(CLASSIFIERS)))
    for train, test in KFold(5, shuffle=True, random_state=0).split(data.classes):
        parts = data.take(train), data.take(test)
        features = []
        for by_class in (False, True):
            model = ItemsetDictionary(
                n_layers=10, sparsity=10, by_class=by_class, sparse_output=False
            ).fit(parts[0])
            features.append([model.transform(part).astype(np.float32) for part in parts])
        features.insert(0, [matrix[:, : len(data.catalog)] for matrix in features[0]])
        for at, (known, held_out) in enumerate(features):
            scores[at] += [
                20 * c.fit(known, parts[0].classes).score(held_out, parts[1].classes)
                for c in CLASSIFIERS.values()
            ]
    return scores


def classification(folder: Path) -> None:
    print("\nAccuracy on items alone, then its change with atoms / with atoms by class.")
    table("Data", *CLASSIFIERS)
    results = []
    for path in sorted(folder.glob("*.tsv")):
        results.append(accuracies(gainset.read(path, label="label")))
        row([path.stem, *(f"{a:.1f} {b - a:+.1f} / {c - a:+.1f}" for a, b, c in results[-1].T)])
    row(
        [
            "Mean",
            *(f"{a:.1f} {b - a:+.1f} / {c - a:+.1f}" for a, b, c in np.mean(results, axis=0).T),
        ]
    )


def cost(path: Path) -> None:
    reading, data = timed(gainset.read, path)
    table("Grocery, times", "Ten layers of 100, s", "Over reading once")
    for copies in (1, 2, 4):
        larger = data.take(np.tile(np.arange(len(data)), copies))
        seconds, _ = timed(ItemsetDictionary(n_layers=10, n_atoms=100).fit, larger, runs=3)
        row([copies, seconds, seconds / reading])


def beside_slim(folder: Path) -> None:
    """Each gets up to 40 patterns, and both are scored by our coding with a sparsity of 5."""
    table("Data", "Patterns", "Ours, s", "SLIM, s", "Ours, covered", "SLIM, covered")
    for name in ("wine.tsv", "tictactoe.tsv", "ionosphere.tsv", "aslgt.tsv", "jmlr.txt"):
        data, run = gainset.read(folder / name), process(sys.executable, "-c", SLIM, folder / name)
        if "\nSLIM" not in run.output:
            row([name, "", "", "stopped", "", ""])
            continue
        seconds, patterns = json.loads(run.output.split("\nSLIM")[1].splitlines()[0])
        each = min(len(patterns), 40) // 4
        start = time.perf_counter()
        ours = ItemsetDictionary(n_atoms=each).fit(data)
        own = time.perf_counter() - start
        count = len(ours.atoms_)
        theirs = ItemsetDictionary(n_layers=1, n_atoms=count, candidates=patterns[:count]).fit(data)
        row([name, count, own, seconds, f"{ours.covered_:.1%}", f"{theirs.covered_:.1%}"])


if __name__ == "__main__":
    given = arguments(__doc__)
    labelled = given.shared / "data" / "labelled"
    cost(given.shared / "data" / "sales" / "grocery_lines.parquet")
    atoms = ItemsetDictionary().fit(labelled / "jmlr.txt").itemsets_
    print(
        "\nJMLR:",
        "; ".join(" ".join(atom.items) for atom in atoms[np.argsort(-atoms["use"])[:10]]),
    )
    beside_slim(labelled)
    classification(labelled)
