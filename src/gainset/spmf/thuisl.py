"""SPMF's THUIsl: its configuration file, its options and its output files."""

import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from gainset.files.output import check_output, whole_file
from gainset.learn.patterns.gain_patterns import GainPatterns
from gainset.model.errors import InputError, suggestion
from gainset.reading.labelled import typed
from gainset.reading.sources.delimited import read_delimited, with_plain_lines
from gainset.reading.sources.files import open_files
from gainset.spmf import thuisl_lines

_OUTPUT_FOLDER = Path("outputs")
_COLUMN_LISTS = ("numericIntColsIndices", "numericFloatColsIndices", "catColsIndices")
_NO_LIMIT = ("all", "-1")
# SPMF takes the delimiter as a regular expression.
_ESCAPED_DELIMITERS = {"\\t": "\t", "\\|": "|", "\\s": " "}
_DEFAULTS = {
    "inputFile": "",
    "delimiter": "",
    "testFile": "",
    "outputFile": "",
    "skipColsIndices": "",
    "numericIntColsIndices": "",
    "numericFloatColsIndices": "",
    "catColsIndices": "",
    "header": "false",
    "writeTransformParameters": "false",
    "missingValueImputation": "false",
    "modelTest": "false",
    "prefix": "data",
    "targetColIndex": "0",
    "B": "-1",
    "L": "1",
    "G": "1e-4",
    "topK": "30",
    "fsK": "-1",
    "imbWeights": "1",
}


class _Settings:
    """The text of each setting. The command's options win over the configuration file."""

    def __init__(self, config: Path, options: Mapping[str, str]) -> None:
        self.config = config
        self._texts = dict(_DEFAULTS)
        lines = open_files(config, "csv")[0].content.decode().splitlines()
        for number, line in enumerate(lines, start=1):
            if line.strip() and not line.startswith("#"):
                self._set_from_line(line, place=f"{config.name}, line {number}")
        for key, value in options.items():
            self._set(key, value, place="The command")
        self._check()

    def __getitem__(self, key: str) -> str:
        return self._texts[key]

    def _set_from_line(self, line: str, place: str) -> None:
        if "=" not in line:
            raise _not_a_setting(line.strip(), place)
        key, value = line.split("=", maxsplit=1)
        # A value that is only a tab is kept, as that may be the delimiter.
        trimmed = value.strip(" ") if value.isspace() else value.strip()
        self._set(key.strip(), trimmed, place)

    def _set(self, key: str, value: str, place: str) -> None:
        if key not in _DEFAULTS:
            raise _not_a_setting(key, place)
        self._texts[key] = value

    def _check(self) -> None:
        for key in ("inputFile", "delimiter"):
            if not self[key]:
                raise InputError(f"{self.config.name} lacks {key}. Add a line {key}=…")
        if self.flag("missingValueImputation") or self["imbWeights"] not in ("1", "1.0"):
            raise InputError(
                "missingValueImputation=true and imbWeights cannot be honoured: the method has no "
                "place for them. Remove them."
            )
        if not re.fullmatch(r"[\w.-]+", self["prefix"]):
            raise InputError(f"prefix must be a plain name, not {self['prefix']!r}.")

    def flag(self, key: str) -> bool:
        if self[key].lower() not in ("true", "false"):
            raise InputError(f"{key} must be true or false, not {self[key]!r}.")
        return self[key].lower() == "true"

    def count(self, key: str) -> int | None:
        """Return a whole number, or None for "all" and -1."""
        if self[key] in _NO_LIMIT:
            return None
        try:
            return int(self[key])
        except ValueError:
            raise InputError(f"{key} must be a whole number, not {self[key]!r}.") from None

    def min_gain(self) -> float:
        """Return G, which is 0 for "all" and -1."""
        if self["G"] in _NO_LIMIT:
            return 0
        try:
            return float(self["G"])
        except ValueError:
            raise InputError(f"G must be a number, not {self['G']!r}.") from None

    def columns(self, key: str, headers: list[str]) -> list[str]:
        """Return the headers of the columns that a setting lists by position."""
        positions = [part.strip() for part in self[key].split(",") if part.strip()]
        if not all(position.isdecimal() and int(position) < len(headers) for position in positions):
            raise InputError(
                f"{key}={self[key]}: the columns are numbered 0 to {len(headers) - 1}."
            )
        return [headers[int(position)] for position in positions]

    def table(self, key: str) -> tuple[pl.DataFrame, pl.Series]:
        """Read the file that a setting names, and return its listed columns and its labels."""
        separator = _ESCAPED_DELIMITERS.get(self["delimiter"], self["delimiter"])
        if len(separator.encode()) != 1:
            raise InputError(f"delimiter must be one character or \\t, not {separator!r}.")
        file = open_files(self.config.parent / self[key], "csv")[0]
        grid = read_delimited(
            with_plain_lines(file), has_header=self.flag("header"), separator=separator
        )
        whole = self.columns("numericIntColsIndices", grid.headers)
        real = self.columns("numericFloatColsIndices", grid.headers)
        categorical = self.columns("catColsIndices", grid.headers)
        skipped = self.columns("skipColsIndices", grid.headers)
        targets = self.columns("targetColIndex", grid.headers)

        features = whole + real + categorical
        used = features + targets
        is_listed_once = len(set(used)) == len(used) and set(used).isdisjoint(skipped)
        if len(targets) != 1 or not features or not is_listed_once:
            raise InputError(
                f"{self.config.name}: give one targetColIndex, and other columns in "
                f"{', '.join(_COLUMN_LISTS)}. Columns count from 0, and each is listed once."
            )
        is_numeric = {name: name in whole or name in real for name in used}
        frame = typed(grid, used, is_numeric, decimal=None, date_orders={})
        labels = frame.drop_in_place(targets[0])
        return frame, labels

    def input_paths(self) -> list[Path]:
        folder = self.config.parent
        return [self.config, folder / self["inputFile"], folder / self["testFile"]]


def _not_a_setting(key: str, place: str) -> InputError:
    return InputError(f"{place}: {key!r} is not a setting like B=5.{suggestion(key, _DEFAULTS)}")


def run_thuisl(config: Path, options: Mapping[str, str]) -> list[Path]:
    """Write the outputs under `outputs/`, and return their paths.

    Training is exact and repeatable, so `modelTest` trains again and needs no earlier run.
    """
    settings = _Settings(config, options)
    test_only = settings.flag("modelTest")
    bins = settings.count("B")
    if test_only and not settings["testFile"]:
        raise InputError(f"modelTest needs a testFile in {config.name}.")
    train, labels = settings.table("inputFile")
    model = GainPatterns(
        bins="auto" if bins is None else bins,
        max_length=settings.count("L"),
        min_gain=settings.min_gain(),
        top_k=settings.count("topK"),
        n_patterns=settings.count("fsK"),
    )
    model.fit(train, _as_integers_if_possible(labels).to_numpy())

    prefix = settings["prefix"]
    transactions_file = f"{prefix}_x_train_processed.txt"
    files = {}  # The lines of each, by its path within the folder.
    if not test_only:
        files[f"hui/{prefix}_util_fs_mapped.txt"] = thuisl_lines.pattern_lines(model)
        files[f"hui/{prefix}_tid_sparse_ascii.txt"] = thuisl_lines.patterns_by_row(model, train)
        files[f"{prefix}_colNamesNew.txt"] = thuisl_lines.item_lines(model)
        files[transactions_file] = thuisl_lines.transaction_lines(model, train)
        if settings.flag("writeTransformParameters"):
            files[f"feModels/{prefix}_kbins.txt"] = thuisl_lines.edge_lines(model)
    if settings["testFile"]:
        test, _ = settings.table("testFile")
        test.columns = train.columns  # They go by position, whatever the headers.
        files[f"hui/{prefix}_tid_sparse_test_ascii.txt"] = thuisl_lines.patterns_by_row(model, test)
    if settings["outputFile"] and not test_only:
        files[Path(settings["outputFile"]).name] = files[transactions_file]

    for name, lines in files.items():
        _write(_OUTPUT_FOLDER / name, lines, inputs=settings.input_paths())
    return [_OUTPUT_FOLDER / name for name in files]


def _as_integers_if_possible(labels: pl.Series) -> pl.Series:
    """The order of the classes sets the utilities, and as text 10 would come before 2."""
    integers = labels.cast(pl.Int64, strict=False)
    return labels if integers.has_nulls() else integers


def _write(path: Path, lines: list[str], inputs: list[Path]) -> None:
    """Write the lines to a file, whole or not at all, and never over an input."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path.parent}: {error.strerror}.") from None
    check_output(path, inputs)
    with whole_file(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)
