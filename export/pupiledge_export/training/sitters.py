"""Whose face each training picture shows."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle

import numpy as np

from pupiledge_export.training.portraits import Portrait
from pupiledge_export.training.rendered import RenderedPortraits


def sitters(
    photographed: Sequence[Portrait], rendered: RenderedPortraits | None, share: float, rng: np.random.Generator
) -> Iterator[Portrait]:
    """Without end, two twins and then their mirror images. A `share` of them are rendered ones.

    A render's twin is another moment of its sitting. A photograph is its own twin, and is changed in other ways.
    """
    photographs, renders = cycle(rng.permutation(len(photographed))), count(0, 2)
    while True:
        if rendered and rng.random() < share:
            first = next(renders) % (len(rendered) // 2 * 2)
            twins = rendered[first], rendered[first + 1]
            yield from (*twins, *(twin.mirrored() for twin in twins))
        else:
            portrait = photographed[next(photographs)]
            yield from [portrait] * 2 + [portrait.mirrored()] * 2
