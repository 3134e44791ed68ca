"""Many training pictures from a few frames, with what the frames do not show painted in."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from pupiledge import Tracker
from pupiledge.sources.demo import DemoScene
from pupiledge_export.adaptation.outlines import portrait_of
from pupiledge_export.recipe import Synthesis
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.eye_examples import eye_examples
from pupiledge_export.training.portraits import Portrait, as_complex

# Not the recipe's shares: a model that learnt blinks from real pictures must still be shown some here.
FOR_NEW_FRAMES = Synthesis(
    slid_iris=0.2, painted_gaze=0.4, lowered_lid=0.1, shut_lid=0.22, glasses=0.2, glare=0.3, cover=0.05
)
FOR_ONE_PORTRAIT = replace(FOR_NEW_FRAMES, slid_iris=0.1, painted_gaze=0.65, shut_lid=0.1, glasses=0.3, glare=0.5)
BACKDROPS = 32


def varied(
    portraits: Sequence[Portrait], joint: bool, count: int, rng: np.random.Generator, synthesis: Synthesis
) -> Examples:
    shuffled = [portraits[index] for index in rng.permutation(len(portraits))]
    backdrops = [_without_eyes(portrait) for portrait in shuffled[:BACKDROPS]]
    return eye_examples(shuffled, backdrops, synthesis, joint, count, rng)


def ordinary_portrait(tracker: Tracker) -> Portrait:
    """The demo's portrait: the one face from an ordinary camera that every installation has."""
    scene = DemoScene()
    return portrait_of(tracker, scene.frame(0).copy(), as_complex(np.array(scene.pupils(0))))


def _without_eyes(portrait: Portrait) -> np.ndarray:
    """Skin, hair and room as this camera sees them, to cover an eye with or to show in place of one."""
    picture, radius = portrait.picture.copy(), round(0.3 * abs(portrait.eye_line[1]))
    for pupil in portrait.pupils:
        cv2.circle(picture, (round(pupil.real), round(pupil.imag)), radius, float(np.median(portrait.picture)), -1)
    return picture
