"""Groups of options that many commands share. A command takes a group as one parameter."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gainset.cli.terminal import closed_pipe_ends_quietly, progress_bar, say
from gainset.model.errors import InputError

if TYPE_CHECKING:
    from gainset.model.tables import Table
    from gainset.model.transactions import Transactions

CUT_SHORT = 3
_INPUT_FILES = ("file", "names", "profits", "score_on", "model")
_SIDE_OUTPUTS = ("save", "codes", "assignments")


def option(help: str, metavar: str | None = None, *flags: str, panel: str | None = None) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=panel)


_column = functools.partial(
    option, metavar="COLUMN", panel="Columns (guessed where one reading is clear)"
)
_lines = functools.partial(option, panel="Which lines")
_file = functools.partial(option, panel="What a file cannot show")
_query = functools.partial(option, panel="Which itemsets")
_limit = functools.partial(option, panel="Resources")
_output = functools.partial(option, panel="Output")

K = Annotated[int, option("How many rows.", "N", "-k")]
Closed = Annotated[
    bool,
    _query("Only itemsets that no item can join without losing a transaction.", None, "--closed"),
]
MinUtility = Annotated[
    str | None, _query("An amount, or a share of all positive utility: 250, 0.5%.", "X")
]


MaxResults = Annotated[int, _limit("Stop past this many itemsets.", "N")]
Cost = Annotated[str | None, _column("The cost of the line.")]


@dataclass
class TableFile:
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="CSV, Excel, Parquet or SPMF; - is standard input."),
    ]
    input_format: Annotated[
        str | None, _file("csv, tsv, excel, parquet, spmf or baskets.", "FORMAT")
    ] = None
    encoding: Annotated[str | None, _file("If not UTF-8, UTF-16 or cp1252.", "NAME")] = None
    no_header: Annotated[
        bool, _file("The first line is data; columns are 1, 2, 3…", None, "--no-header")
    ] = False
    sheet: Annotated[str | None, _file("The sheet of a workbook.", "NAME")] = None
    decimal: Annotated[str | None, _file("The decimal mark: point or comma.", "MARK")] = None

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "file"}

    def inputs(self) -> list[str | None]:
        return [getattr(self, name, None) for name in _INPUT_FILES]

    def check_output(self, output: str | None) -> None:
        from gainset.formats.files import check_output

        check_output(output, self.inputs())


@dataclass
class Input(TableFile):
    transaction: Annotated[str | None, _column("The order, invoice or basket.")] = None
    item: Annotated[str | None, _column("The product.")] = None
    name: Annotated[str | None, _column("The name to show for an item.")] = None
    quantity: Annotated[str | None, _column("Multiplied by the price.")] = None
    price: Annotated[str | None, _column("The value of one unit.")] = None
    utility: Annotated[str | None, _column("The value of the whole line.")] = None
    time: Annotated[str | None, _column("The date.")] = None
    customer: Annotated[str | None, _column("The buyer, for --returns net.")] = None
    count: Annotated[
        bool,
        option(
            "Each line is worth 1.",
            None,
            "--count",
            panel="Columns (guessed where one reading is clear)",
        ),
    ] = False
    where: Annotated[list[str] | None, _lines("Only these lines. Repeatable.", "COLUMN=VALUE")] = (
        None
    )
    since: Annotated[str | None, _lines("The first day, as 2024-03-01.", "DATE")] = None
    until: Annotated[str | None, _lines("The last day.", "DATE")] = None
    returns: Annotated[
        str | None, _lines("keep as losses (the default), drop, or net off the purchase.", "CHOICE")
    ] = None
    names: Annotated[str | None, _file("A table or SPMF file of item names.", "FILE")] = None
    profits: Annotated[str | None, _file("A table of unit profits by item.", "FILE")] = None
    date_order: Annotated[str | None, _file("dmy or mdy, for dates like 01/02/2024.", "ORDER")] = (
        None
    )

    def read(self, **more: Any) -> "Transactions":
        from gainset.formats.reader import read

        data = read(self.file, **self.options(), **more)
        say(*data.summary)
        return data


@dataclass
class Selection:
    target: Annotated[
        list[str] | None,
        _query("An item that every result holds, by code or name. Repeatable.", "ITEM"),
    ] = None
    exclude: Annotated[
        list[str] | None, _query("An item that no result holds. Repeatable.", "ITEM")
    ] = None
    min_length: Annotated[int | None, _query("The fewest items.", "N")] = None
    max_length: Annotated[int | None, _query("The most items.", "N")] = None
    min_support: Annotated[
        str | None, _query("The fewest transactions, or a share: 5, 0.05, 5%.", "S")
    ] = None

    def options(self) -> Any:
        return dict(vars(self))


@dataclass
class Question(Selection):
    threads: Annotated[int | None, _limit("All cores, unless given.", "N")] = None
    time_limit: Annotated[
        float | None, _limit("Stop, and give what was found so far.", "SECONDS")
    ] = None


@dataclass
class Output:
    output: Annotated[
        str | None,
        _output("Write to this file, in the format of its extension.", "FILE", "--output", "-o"),
    ] = None
    format: Annotated[
        str | None,
        _output("table, csv, tsv, json, spmf, parquet, excel, html, png or svg.", "FORMAT"),
    ] = None

    def check(self, inputs: list[str | None], other_outputs: Iterable[str | None] = ()) -> None:
        """Refuse now what would be refused after a long search."""
        from gainset.formats.files import check_output
        from gainset.view.output import output_format

        output_format(self.output, self.format)
        check_output(self.output, inputs)
        if any(
            other and Path(other).resolve() == Path(self.output or "-").resolve()
            for other in other_outputs
        ):
            raise InputError(
                f"Two outputs would go to {self.output or 'standard output'}. Name another file "
                "for one."
            )

    def show(self, result: "Table") -> None:
        from gainset.model.amounts import counted
        from gainset.view.output import write

        say("", result.title)
        with closed_pipe_ends_quietly():
            write(result, self.output, self.format)
        if self.output not in (None, "-"):
            say(f"Wrote {counted(len(result), 'row')} to {self.output}.")
        say(*[""] * bool(result.notes), *result.notes)
        if not result.complete:
            raise typer.Exit(CUT_SHORT)


def side_output(path: str | None, source: TableFile) -> Callable[[Callable[[], "Table"]], None]:
    """Check now the path for a second table, and return what writes that table, if it is wanted."""
    if path is not None:
        Output(path).check(source.inputs())

    def write(make: Callable[[], "Table"]) -> None:
        if path is not None:
            (table := make()).write(path)
            say(f"Wrote {len(table):,} rows to {path}.")

    return write


def with_option_groups(command: Callable[..., "Table | None"]) -> Callable[..., None]:
    """Spread a command's groups into options. A command that returns a result gains `Output`."""
    signature = inspect.signature(command, eval_str=False)
    groups = {
        p.name: p.annotation for p in signature.parameters.values() if is_dataclass(p.annotation)
    }
    parameters = [
        inner
        for p in signature.parameters.values()
        for inner in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    shows = signature.return_annotation is not None
    parameters += inspect.signature(Output).parameters.values() if shows else []

    def gather(group: Any, values: dict[str, Any]) -> Any:
        return group(**{name: values.pop(name) for name in inspect.signature(group).parameters})

    def run(**values: Any) -> None:
        inputs = [values.get(name) for name in _INPUT_FILES]
        filled = {name: gather(group, values) for name, group in groups.items()}
        output = gather(Output, values) if shows else None
        written = [values.get(name) for name in _SIDE_OUTPUTS]
        if output:
            output.check(inputs, written)
        with progress_bar():
            result = command(**filled, **values)
        if output and result is not None:
            output.show(result)

    run.__doc__ = command.__doc__
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
