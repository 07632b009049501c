"""The CDSI paper's experiments, the cost on grocery baskets, and SLIM beside ours.

SLIM is scikit-mine's (`pip install scikit-mine`); it runs in a process that is stopped at 60 s.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from harness import arguments, process, row, table, timed
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import gainset
from gainset import ItemsetDictionary

FOLDS = 5
LAYERS_BESIDE_SLIM = 4
MOST_PATTERNS = 40
ATOMS_SHOWN = 10
CLASSIFIERS = {
    "Bayes": BernoulliNB(),
    "Tree": DecisionTreeClassifier(random_state=0),
    "Forest": RandomForestClassifier(random_state=0, n_jobs=-1),
    "Neighbour": KNeighborsClassifier(n_neighbors=1, algorithm="brute"),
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
by_usage = model.transform(baskets, singletons=False).sort_values("usage", ascending=False)
patterns = [list(map(str, items)) for items in by_usage["itemset"]]
print("\\nSLIM", json.dumps([seconds, patterns]))
"""


def with_atoms(train, test, **way: bool) -> tuple[np.ndarray, np.ndarray]:
    """The features of both parts: a column for each item, and then one for each atom."""
    model = ItemsetDictionary(n_layers=10, sparsity=10, sparse_output=False, **way)
    model.fit(train)
    return model.transform(train).astype(np.float32), model.transform(test).astype(np.float32)


def fold_accuracies(train, test) -> list[list[float]]:
    """Each classifier's accuracy: on items alone, with published atoms, and with ours by class."""
    train_atoms, test_atoms = with_atoms(train, test, published=True)
    item_count = len(train.catalog)
    feature_sets = [
        (train_atoms[:, :item_count], test_atoms[:, :item_count]),
        (train_atoms, test_atoms),
        with_atoms(train, test, by_class=True),
    ]
    accuracies = []
    for classifier in CLASSIFIERS.values():
        accuracies.append(
            [
                classifier.fit(train_features, train.classes).score(test_features, test.classes)
                for train_features, test_features in feature_sets
            ]
        )
    return accuracies


def percent_right(data: gainset.Transactions) -> np.ndarray:
    """The mean of `fold_accuracies` over the folds, in percent."""
    folds = KFold(FOLDS, shuffle=True, random_state=0).split(data.classes)
    by_fold = [fold_accuracies(data.take(train), data.take(test)) for train, test in folds]
    return 100 * np.mean(by_fold, axis=0)


def accuracy_cells(percents: np.ndarray) -> list[str]:
    return [
        f"{items:.1f} {atoms - items:+.1f} / {atoms_by_class - items:+.1f}"
        for items, atoms, atoms_by_class in percents
    ]


def classification(folder: Path) -> None:
    print("\nAccuracy on items alone, then its change with published atoms / with ours by class.")
    table("Data", *CLASSIFIERS)
    percents_by_file = []
    for path in sorted(folder.glob("*.tsv")):
        percents = percent_right(gainset.read(path, label="label"))
        percents_by_file.append(percents)
        row([path.stem, *accuracy_cells(percents)])
    row(["Mean", *accuracy_cells(np.mean(percents_by_file, axis=0))])


def cost(path: Path) -> None:
    reading = timed(gainset.read, path)
    data = reading.result
    table("Grocery, times", "Ten layers of 100, s", "Over reading once")
    for copies in (1, 2, 4):
        larger = data.take(np.tile(np.arange(len(data)), copies))
        seconds = timed(ItemsetDictionary(n_layers=10, n_atoms=100).fit, larger, runs=3).seconds
        row([copies, seconds, seconds / reading.seconds])


def show_most_used_atoms(path: Path) -> None:
    atoms = ItemsetDictionary().fit(path).itemsets_
    most_used = atoms[np.argsort(-atoms["use"])[:ATOMS_SHOWN]]
    print("\nJMLR:", "; ".join(" ".join(atom.items) for atom in most_used))


def beside_slim(folder: Path) -> None:
    """Gives each up to 40 patterns, and scores both by our coding with a sparsity of 5."""
    table(
        "Data", "Patterns", "Ours, s", "SLIM, s", "Ours, covered", "As published", "SLIM, covered"
    )
    for name in ("wine.tsv", "tictactoe.tsv", "ionosphere.tsv", "aslgt.tsv", "jmlr.txt"):
        data = gainset.read(folder / name)
        run = process(sys.executable, "-c", SLIM, folder / name)
        _, finished, report = run.output.partition("\nSLIM")
        if not finished:
            row([name, "", "", "stopped", "", "", ""])
            continue
        slim_seconds, patterns = json.loads(report.splitlines()[0])

        atoms_a_layer = min(len(patterns), MOST_PATTERNS) // LAYERS_BESIDE_SLIM
        start = time.perf_counter()
        ours = ItemsetDictionary(n_layers=LAYERS_BESIDE_SLIM, n_atoms=atoms_a_layer).fit(data)
        our_seconds = time.perf_counter() - start

        count = len(ours.atoms_)
        theirs = ItemsetDictionary(n_layers=1, n_atoms=count, candidates=patterns[:count]).fit(data)
        published = clone(ours).set_params(published=True).fit(data)
        covered = [f"{model.covered_:.1%}" for model in (ours, published, theirs)]
        row([name, count, our_seconds, slim_seconds, *covered])


def main() -> None:
    folder = arguments(__doc__).shared / "data"
    cost(folder / "sales" / "grocery_lines.parquet")
    show_most_used_atoms(folder / "labelled" / "jmlr.txt")
    beside_slim(folder / "labelled")
    classification(folder / "labelled")


if __name__ == "__main__":
    main()
