"""The month's page, as `templates/month.html` takes it."""

from collections.abc import Collection
from typing import NamedTuple

from gainset.model.messages import Audience, Text
from gainset.model.tables import Table
from gainset.view.html.history import history_picture
from gainset.view.html.report import Section, page, section_of
from gainset.writing.cell_texts import is_missing

_SMALLEST_WITHOUT_CENTS = 1000


class Tile(NamedTuple):
    heading: str
    text: str
    change: str

    @classmethod
    def of(
        cls, heading: str, amount: float, change: float | None, counts: Collection[str]
    ) -> "Tile":
        is_whole = heading in counts or abs(amount) >= _SMALLEST_WITHOUT_CENTS
        text = f"{amount:,.0f}" if is_whole else f"{amount:,.2f}"
        if is_missing(amount):
            text = "–"
        return cls(heading, text, "" if is_missing(change) else f"{change:+z.0%}")


class Part(NamedTuple):
    heading: str
    lead: str
    section: Section | None = None
    notes: tuple[str, ...] = ()


def part_of(heading: str, lead: Text, result: Table | None, readers: Audience) -> Part:
    lead = readers.word(lead)
    if result is None:
        return Part(heading, lead)
    section = section_of(result.worded_for(readers))
    opening = section.opening
    return Part(heading, lead, section, (f"{opening.question}.", *opening.notes))


def month_page(headline: str, figures: Table, tiles: list[Tile], parts: list[Part]) -> str:
    return page(
        "month.html",
        title=headline,
        headline=headline,
        basis=figures.basis,
        figures_heading=figures.title,
        tiles=tiles,
        history=history_picture(figures.history),
        parts=parts,
        summary=figures.summary,
    )
