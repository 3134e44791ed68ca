"""The one figure to read first for each model, and what the groups in the tables are."""

from collections.abc import Iterator
from typing import NamedTuple

from pupiledge_export.evaluation.figures import BAD_EYE, Figures

WITHIN = f"e<={BAD_EYE}"
GROUPS = {
    "off_centre": "The group off_centre holds the pictures in which a pupil is well away from the middle of its eye. "
    "They show whether a model follows the pupil, since a guess between the eye's corners fails on all of them.",
}


class Headline(NamedTuple):
    model: str
    value: str
    meaning: str  # reads on from the value
    detail: str


def headlines(summary: dict[str, Figures]) -> Iterator[Headline]:
    """Pupils lead where they are labelled, and otherwise the gaze or the head."""
    for model, figures in summary.items():
        if WITHIN in figures:
            meaning = f"of {figures['pictures']:,} pictures have both eyes' points within the pupil ({WITHIN})"
            yield Headline(model, f"{figures[WITHIN]:.1f}%", meaning, " ".join(_details(figures)))
        elif part := next((part for part in ("gaze", "head") if part in figures), None):
            of_part = figures[part]
            meaning = f"is the median error of the {part}'s direction in {of_part['pictures']:,} pictures"
            yield Headline(model, f"{of_part['median_error']:.1f} degrees", meaning, _found(of_part))


def _found(figures: Figures) -> str:
    return f"A face was found in {figures['found']:.1f}%."


def _details(figures: Figures) -> Iterator[str]:
    yield _found(figures)
    if "unshifted" in figures:
        yield f"With the labels as published, the headline is {figures['unshifted'][WITHIN]:.1f}%."
    if hard := figures["tags"].get("off_centre", {}).get("yes"):
        yield f"On the pictures ({hard['pictures']:,}) with a pupil off centre, it is {hard[WITHIN]:.1f}%."
    if "gaze" in figures:
        yield f"The gaze's median error is {figures['gaze']['median_error']:.1f} degrees."


def explanations(summary: dict[str, Figures]) -> list[str]:
    """Of the groups whose names do not say what they are."""
    return [words for tag, words in GROUPS.items() if any(tag in each.get("tags", ()) for each in summary.values())]
