"""The names that the lines of one item give it.

A frame of `counts` has the columns `label`, `name` and `lines`: how many lines have that pair.
Of those, `valued` are not worth zero.
"""

import re
from difflib import SequenceMatcher

import polars as pl

# Two names that share more of their words, or of their letters, are spellings of one.
_SHARED_WORDS = 0.6
_SHARED_LETTERS = 0.8
_STEM_LETTERS = 4  # Words are compared by their beginnings, so that wood is wooden.


def commonest_names(counts: pl.DataFrame) -> dict[str, str]:
    """For each label, the name on most of its lines that have a value.

    Other lines often hold a note in the name's place, such as "damaged". They settle a tie, and
    then the alphabet does.
    """
    totals = counts.drop_nulls("name").group_by("label", "name").agg(pl.sum("valued", "lines"))
    ranked = totals.sort("valued", "lines", "name", descending=[True, True, False])
    commonest = ranked.unique("label", keep="first")
    return dict(zip(commonest["label"], commonest["name"], strict=True))


def shared_codes(counts: pl.DataFrame) -> dict[str, tuple[str, str]]:
    """The labels whose two commonest names are plainly different products, with those names."""
    with_several_names = counts.filter(pl.len().over("label") > 1)
    ranked = with_several_names.sort("label", "lines", "name", descending=[False, True, False])
    top_two = ranked.group_by("label", maintain_order=True).agg(pl.col("name").head(2))
    return {
        label: (name, other_name)
        for label, (name, other_name) in top_two.iter_rows()
        if not _are_alike(name, other_name)
    }


def _are_alike(name: str, other_name: str) -> bool:
    """Whether the two names are spellings of one product's."""
    words = _words_of(name)
    other_words = _words_of(other_name)
    if _differ_in_model_number(words, other_words):
        return False
    if _share_of_common_stems(words, other_words) > _SHARED_WORDS:
        return True
    letters = SequenceMatcher(a=" ".join(words), b=" ".join(other_words))
    return letters.ratio() > _SHARED_LETTERS


def _words_of(name: str) -> list[str]:
    return re.findall(r"\w+", name.casefold())


def _differ_in_model_number(words: list[str], other_words: list[str]) -> bool:
    """Whether both have numbers and share none, as Xerox 1881 and Xerox 1908 do."""
    numbers = {word for word in words if re.search(r"\d", word)}
    other_numbers = {word for word in other_words if re.search(r"\d", word)}
    return bool(numbers and other_numbers) and numbers.isdisjoint(other_numbers)


def _share_of_common_stems(words: list[str], other_words: list[str]) -> float:
    """The share of the shorter name's stems that the other has too."""
    stems = {word[:_STEM_LETTERS] for word in words}
    other_stems = {word[:_STEM_LETTERS] for word in other_words}
    fewest = min(len(stems), len(other_stems))
    return len(stems & other_stems) / fewest if fewest else 0
