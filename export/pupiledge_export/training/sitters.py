"""Whose face each training picture shows."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle

import numpy as np

from pupiledge_export.training.portraits import Portrait
from pupiledge_export.training.rendered import RenderedPortraits


def sitters(
    photographed: Sequence[Portrait], rendered: RenderedPortraits | None, share: float, rng: np.random.Generator
) -> Iterator[Portrait]:
    """Without end, each portrait and then its mirror image. A `share` of them are rendered ones."""
    photographs, renders = cycle(rng.permutation(len(photographed))), count()
    while True:
        if rendered and rng.random() < share:
            portrait = rendered[next(renders) % len(rendered)]
        else:
            portrait = photographed[next(photographs)]
        yield portrait
        yield portrait.mirrored()
