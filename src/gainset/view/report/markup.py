"""The parts of a page, for the report and the explorer alike. All of the data's text is escaped."""

import html
from collections.abc import Callable, Iterable

import numpy as np

from gainset.model.arrays import TINY, Array
from gainset.model.columns import PERIOD, PERIOD_UTILITY, SUPPORT, Column, Format
from gainset.model.figures import Bars
from gainset.model.messages import counted, printable
from gainset.model.tables import Table
from gainset.writing.display import column_texts

Naming = Callable[[Table, list[str]], list[str]]  # Makes the markup of each row's escaped name.


def safe(text: object) -> str:
    return html.escape(printable(str(text)))


def paragraphs(lines: Iterable[str], style: str) -> str:
    return "".join(f'<p class="{style}">{safe(line)}</p>' for line in lines)


def _names_first(table: Table) -> tuple[list[Column], list[Column]]:
    """The columns that name a row, and the others."""
    shown = [column for column in table.columns if column.shown]
    names = [column for column in shown if column.format is Format.ITEMS and not column.listed]
    if isinstance(table.figure, Bars):
        names = [column for column in table.figure.labels if column in shown] or names
        drawn = [column.name for column in (*table.figure.values, *table.figure.beside)]
        shown.sort(key=lambda column: column.name not in drawn)
    names = names or shown[:1]
    return names, [column for column in shown if column not in names]


def answer_of(table: Table) -> str:
    """The first row in a sentence; or the title, for a result that is no ranking."""
    if not isinstance(table.figure, Bars) or not len(table) or not table.figure.is_ranking:
        return table.title
    first, names = table[:1], {column.name for column in table.columns}
    name = " → ".join(column_texts(first, column)[0] for column in table.figure.labels)
    value = table.figure.values[0]
    support = table.column(SUPPORT.name) if SUPPORT.name in names - {value.name} else None
    orders = f", in {counted(int(first[support][0]), 'order')}" if support else ""
    return f"{name} leads: {value.words.lower()} {column_texts(first, value)[0]}{orders}."


def opening(table: Table, level: int) -> str:
    """The answer, the question, what it rests on, and any warning."""
    answer = answer_of(table)
    return (
        f'<h{level} class="answer" tabindex="-1">{safe(answer)}</h{level}>'
        + paragraphs([table.title] if answer != table.title else [], "question")
        + paragraphs(filter(None, [table.basis]), "quiet")
        + paragraphs(table.notes, "note" if table.complete else "note warning")
    )


def rows_of(table: Table, naming: Naming | None = None) -> str:
    if not len(table):
        return ""
    names, others = _names_first(table)
    columns = [*names, *others]
    texts = [list(map(safe, column_texts(table, column))) for column in columns]
    texts[0] = naming(table, texts[0]) if naming else texts[0]
    if isinstance(table.figure, Bars):
        texts[0] = [
            name + bar
            for name, bar in zip(texts[0], _bars(table[table.figure.values[0]]), strict=True)
        ]
    styles = ["name" if own in names else "text" if own.is_text else "figure" for own in columns]
    head = "".join(
        f'<th scope="col" class="{style}" title="{safe(own.meaning)}">{safe(own.words)}</th>'
        for own, style in zip(columns, styles, strict=True)
    )
    starts = [
        f'<td class="{style}" data-heading="{safe(own.words)}">'
        for own, style in zip(columns, styles, strict=True)
    ]
    body = "".join(
        f'<tr><td class="rank">{rank:,}</td>'
        + "".join(f"{start}{text}</td>" for start, text in zip(starts, row, strict=True))
        + "</tr>"
        for rank, row in enumerate(zip(*texts, strict=True), 1)
    )
    meanings = "".join(f"<dt>{safe(own.words)}</dt><dd>{safe(own.meaning)}</dd>" for own in columns)
    return (
        f'<div class="card rows" tabindex="0" role="group" aria-label="{safe(table.title)}">'
        f'<table><thead><tr><th scope="col" class="rank">Rank</th>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
        f"<details><summary>What the columns mean</summary><dl>{meanings}</dl></details>"
    )


def _bars(values: Array) -> list[str]:
    sizes = np.nan_to_num(np.abs(values.astype(float)), posinf=0)
    sizes /= sizes.max(initial=TINY)
    return [
        f'<svg class="bar" aria-hidden="true"><rect class="{"loss" if value < 0 else "gain"}" '
        f'width="{size:.1%}" height="100%"/></svg>'
        for value, size in zip(values.tolist(), sizes.tolist(), strict=True)
    ]


def over_time(history: Table) -> str:
    """Columns that are drawn here, as a page must not wait for the charts' engine."""
    values, (times, amounts) = (
        history[PERIOD_UTILITY],
        (column_texts(history, own) for own in (PERIOD, PERIOD_UTILITY)),
    )
    top, bottom = max(values.max(), TINY), min(values.min(), 0)
    columns = "".join(
        f'<rect class="{"loss" if value < 0 else "gain"}" x="{at + 0.1}" width="0.8" '
        f'y="{(top - max(value, 0)) / (top - bottom):.4f}" '
        f'height="{abs(value) / (top - bottom):.4f}"><title>{time}: {amount}</title></rect>'
        for at, (value, time, amount) in enumerate(
            zip(values.tolist(), times, amounts, strict=True)
        )
    )
    peak = int(np.abs(values).argmax())
    caption = f"The largest is {amounts[peak]}, from {times[peak]}. The last is {amounts[-1]}."
    return (
        f'<figure class="card history"><figcaption>{caption}</figcaption>'
        f'<svg viewBox="0 0 {len(values)} 1" preserveAspectRatio="none" role="img" '
        f'aria-label="{safe(history.title)}">{columns}</svg>'
        f'<div class="ends quiet"><span>{times[0]}</span><span>{times[-1]}</span></div></figure>'
        f"{paragraphs(history.notes, 'note')}<details><summary>Each period's "
        f"value</summary>{rows_of(history)}</details>"
    )
