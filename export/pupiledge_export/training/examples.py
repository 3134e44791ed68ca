"""A set of small training pictures with their true shapes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pupiledge_export.training.portraits import UNKNOWN
from pupiledge_export.training.progress import counted


class Example(NamedTuple):
    picture: np.ndarray
    shape: np.ndarray  # NaN where a point is unknown, and throughout if there is no face
    origin: complex  # the start that would put the mean shape on the truth
    axis: complex
    visible: tuple[float, ...] = (1.0,)  # for each face or eye: 1 seen, 0 hidden, NaN unknown
    gaps: tuple[float, ...] = ()  # for each eye, the lid gap in eye widths; NaN unknown
    shut: tuple[float, ...] = ()  # for each eye: 1 shut, 0 open, NaN unknown
    gaze: complex = UNKNOWN  # directions, along and across `axis`
    head: complex = UNKNOWN
    rendered: bool = False  # if not, its gaze is unknown, and given as 0
    reflected: bool = False  # it is its twin again, behind a reflection


@dataclass(frozen=True, eq=False)
class Examples:
    """The fields of Example, stacked."""

    pictures: np.ndarray
    shapes: np.ndarray
    origins: np.ndarray
    axes: np.ndarray
    visible: np.ndarray
    gaps: np.ndarray
    shut: np.ndarray
    gazes: np.ndarray
    heads: np.ndarray
    rendered: np.ndarray
    reflected: np.ndarray

    def __len__(self) -> int:
        return len(self.pictures)

    def with_pupils_lowered(self, drop: float) -> "Examples":
        """For examples of eyes, whose every third point is a pupil. `drop` is in eye distances."""
        shapes = self.shapes.copy()
        shapes[:, 2::3] += 1j * drop * self.axes[:, None]
        return replace(self, shapes=shapes)

    def put(self, index: int, example: Example) -> None:
        for array, value in zip(vars(self).values(), example, strict=True):
            array[index] = value


def gather(make: Callable[[int], Example], count: int, title: str) -> Examples:
    """Examples are written straight into their arrays, which are most of training's memory."""
    first = make(0)
    examples = Examples(*(np.empty((count, *np.shape(value)), np.asarray(value).dtype) for value in first))
    for index in counted(range(count), title):
        examples.put(index, make(index) if index else first)
    return examples
