"""Turning frames upright for the tracker, and mirroring what it reports."""

from typing import NamedTuple

import numpy as np

from pupiledge.records.sample import Eye, Sample


class Orientation(NamedTuple):
    """The tracker always sees an upright, unmirrored picture, so `left` is always the subject's left eye."""

    rotate: int = 0  # degrees clockwise that make the source's picture upright
    mirrored_source: bool = False  # the source's picture is a mirror image
    mirror: bool = False  # report positions as in a mirror

    def upright(self, grey: np.ndarray) -> np.ndarray:
        """The picture to track, as a view."""
        if self.rotate:
            grey = np.rot90(grey, -self.rotate // 90)
        return grey[:, ::-1] if self.mirrored_source else grey

    def reported(self, upright: np.ndarray, sample: Sample) -> tuple[np.ndarray, Sample]:
        """The picture that records refer to, and the sample in its coordinates."""
        if not self.mirror:
            return upright, sample
        last = upright.shape[1] - 1

        def flip(eye: Eye | None) -> Eye | None:
            return None if eye is None else eye._replace(x=last - eye.x, u=-eye.u)

        corners = tuple((last - x, y) for x, y in sample.corners)
        return upright[:, ::-1], sample._replace(left=flip(sample.left), right=flip(sample.right), corners=corners)
