"""Turning frames upright for the tracker, and mirroring what it reports."""

from typing import NamedTuple

import numpy as np

from pupiledge.records.mirroring import mirrored
from pupiledge.records.sample import Sample

# What is left of each turn once a quarter turn has swapped the axes. np.rot90 takes ten times as long.
_FLIPS = {90: np.s_[:, ::-1], 180: np.s_[::-1, ::-1], 270: np.s_[::-1, :]}


class Orientation(NamedTuple):
    """The tracker always sees an upright, unmirrored picture, so `left` is always the subject's left eye."""

    rotate: int = 0  # degrees clockwise that make the source's picture upright
    mirrored_source: bool = False  # the source's picture is a mirror image
    mirror: bool = False  # report positions as in a mirror

    def upright(self, grey: np.ndarray) -> np.ndarray:
        """The picture to track, as a view."""
        if self.rotate:
            grey = (grey.swapaxes(0, 1) if self.rotate % 180 else grey)[_FLIPS[self.rotate]]
        return grey[:, ::-1] if self.mirrored_source else grey

    def reported(self, upright: np.ndarray, sample: Sample) -> tuple[np.ndarray, Sample]:
        """The picture that records refer to, and the sample in its coordinates."""
        return (upright[:, ::-1], mirrored(sample, upright.shape[1])) if self.mirror else (upright, sample)
