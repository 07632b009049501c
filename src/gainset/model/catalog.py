"""The items of a data set: their labels, their names and their order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gainset.model.arrays import Counts, ItemIds, Labels, Mask, Objects, Positions, objects
from gainset.model.errors import InputError, suggestion
from gainset.model.keywords import Label
from gainset.model.messages import Message, Question, Text, counted
from gainset.model.ragged import Ragged

# It fits in 64 bits, and is spelt the same once it is a number. So 7 is one, and 007 is not.
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
NO_ITEM = -1
_CODES_LISTED = 10


@dataclass(frozen=True, eq=False)
class Catalog:
    """Item number `i` has `labels[i]`. Labels ascend, so numbers sort as labels do."""

    labels: Labels
    names: Objects | None = None
    joiner: str = " + "  # Between the items of a set, for a person.
    absent: frozenset[str] = frozenset()  # Labels and names on lines that were left out.

    # These two are given only where the items are of several levels.
    depths: Counts | None = None  # Each item's level, from 1 for the coarsest.
    kin: Ragged | None = None  # Each item's ancestors and descendants.

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def of(cls, labels: Sequence[str] | Labels) -> tuple["Catalog", ItemIds]:
        """The catalog of the distinct labels, and the number that each of `labels` gets.

        An array must hold integers. Texts that are all plain integers become integers, so that 9
        sorts before 10.
        """
        unordered: Labels
        if isinstance(labels, np.ndarray):
            unordered = labels.astype(np.int64)
        elif all(map(PLAIN_INTEGER.fullmatch, labels)):
            unordered = np.array(list(map(int, labels)), np.int64)
        else:
            unordered = objects(labels)
        ordered, numbers = np.unique(unordered, return_inverse=True)
        return cls(ordered), numbers.astype(np.int32)

    def named(self, names: Mapping[str, str]) -> "Catalog":
        """The catalog with these names, by label. Any other item is shown as it was before."""
        new_names = [
            names.get(label, shown) for label, shown in zip(self.texts, self.shown, strict=True)
        ]
        return replace(self, names=objects(new_names))

    @cached_property
    def texts(self) -> Objects:
        """The labels as text."""
        return objects(list(map(str, self.labels.tolist())))

    @property
    def shown(self) -> Objects:
        """The names, or the labels as text if there are none."""
        return self.texts if self.names is None else self.names

    @cached_property
    def distinct_names(self) -> Objects:
        """What to show a person. A name that several items share gets the label: "Mug (02)"."""
        if self.names is None:
            return self.texts
        distinct_names = self.names.copy()
        for name, items in self._items_by_name.items():
            if len(items) == 1:
                continue
            for item in items:
                label = self.texts[item]
                if label != name:
                    distinct_names[item] = f"{name} ({label})"
        return distinct_names

    @cached_property
    def _items_by_name(self) -> dict[str, list[int]]:
        items_by_name: dict[str, list[int]] = {}
        for item, name in enumerate(self.shown):
            items_by_name.setdefault(name, []).append(item)
        return items_by_name

    @cached_property
    def finest(self) -> Mask | None:
        """Across levels, the items of the finest, whose values add up to those of the data."""
        if self.depths is None:
            return None
        is_finest: Mask = self.depths == self.depths.max()
        return is_finest

    def relatives(self) -> Ragged:
        """Each item's ancestors and descendants. With one level, every list is empty."""
        if self.kin is not None:
            return self.kin
        return Ragged(starts=np.zeros(len(self) + 1, np.int64), flat=np.empty(0, np.int32))

    def number_of(self, label: Label) -> int:
        """The item with this label, or `NO_ITEM`."""
        key: Label = str(label)
        has_integer_labels = self.labels.dtype != object
        if has_integer_labels:
            if not PLAIN_INTEGER.fullmatch(str(label)):
                return NO_ITEM
            key = int(label)
        item = int(np.searchsorted(self.labels, key))
        if item < len(self) and self.labels[item] == key:
            return item
        return NO_ITEM

    def named_items(self, name: str) -> list[int]:
        """The items that have this name."""
        return self._items_by_name.get(name, [])

    def matches(self, wanted: Label) -> list[int]:
        """The item with this label; or else those with this name, or shown as "Mug (02)" is."""
        text = str(wanted).strip()
        item = self.number_of(text)
        if item != NO_ITEM:
            return [item]
        if items := self.named_items(text):
            return items
        if text.endswith(")"):
            return [int(item) for item in np.flatnonzero(self.distinct_names == text)]
        return []

    def find(self, wanted: Iterable[Label], option: Text, several: bool = False) -> ItemIds:
        """The ascending numbers of the items that an option gives by label or by name.

        Each must mean exactly one item. With `several`, a name means all the items that have it,
        and an item that is only on lines that were left out is passed over.
        """
        items: set[int] = set()
        for label in wanted:
            matches = self.matches(label)
            was_left_out = str(label).strip() in self.absent
            if not matches and not was_left_out:
                raise self._unknown_item(str(label), option)
            if not matches and not several:
                raise _left_out_item(str(label), option)
            if len(matches) > 1 and not several:
                raise self._ambiguous_name(str(label), matches, option)
            items.update(matches)
        return np.array(sorted(items), np.int32)

    def _unknown_item(self, label: str, option: Text) -> InputError:
        qualified = [text for text in self.texts if text.startswith(f"{label} (")]
        if self.depths is not None and len(qualified) > 1:
            listed = " or ".join(map(repr, qualified[:_CODES_LISTED]))
            return InputError(option, f": which {label!r} is meant? Give {listed}.")
        hint = suggestion(label, [*self.texts, *self._items_by_name])
        remedy = hint or Message(" ", Question("info"), " lists the leading items.")
        return InputError(option, f": there is no item {label!r}.", remedy)

    def _ambiguous_name(self, name: str, items: list[int], option: Text) -> InputError:
        codes = ", ".join(self.texts[items[:_CODES_LISTED]])
        more = ", …" if len(items) > _CODES_LISTED else ""
        return InputError(
            option,
            f": {len(items)} items are named {name!r}. "
            f"Give one of their codes instead: {codes}{more}.",
        )


def _left_out_item(label: str, option: Text) -> InputError:
    return InputError(
        option, f": {label!r} is on none of the lines that were chosen. Choose more lines."
    )


class Kinds(NamedTuple):
    """What a column says of each item, such as its category. By default there is no such column."""

    header: str = ""
    numbers: ItemIds = np.empty(0, np.int32)  # By item. `NO_ITEM` for one that has no kind.

    @property
    def remarks(self) -> tuple[str, ...]:
        free = int(np.count_nonzero(self.numbers == NO_ITEM))
        if not free:
            return ()
        return (f"With no one {self.header}, and so free to meet any: {counted(free, 'item')}.",)


class ItemLists(NamedTuple):
    """Lists of item numbers, with the catalog that spells them."""

    numbers: Ragged
    catalog: Catalog

    @property
    def size(self) -> int:
        return self.numbers.size

    def take(self, rows: Positions) -> "ItemLists":
        return ItemLists(self.numbers.take(rows), self.catalog)

    def spelt(self, words: Labels) -> list[tuple[Any, ...]]:
        """Each list as a tuple, with `words[item]` in the place of each item."""
        return self.numbers.holding(words[self.numbers.flat]).tolist()

    def tolist(self) -> list[tuple[Label, ...]]:
        """Each list as a tuple of labels."""
        return self.spelt(self.catalog.labels)

    def names(self) -> list[tuple[Label, ...]]:
        """Each list as a tuple of names, or of labels if the catalog has no names."""
        if self.catalog.names is None:
            return self.tolist()
        return self.spelt(self.catalog.names)
