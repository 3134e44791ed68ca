"""One labelled face, whichever data set it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pupiledge.model.terms import ANY

DIRECTIONS = ("gaze", "head")

MODEL_LABELLED = " (model-labelled)"  # ends the name of a data set whose every point is a model's


@dataclass(frozen=True, eq=False)
class LabelledFace:
    """Points are float (x, y) with (0, 0) at the centre of the top-left pixel. The subject's right eye comes first."""

    path: Path
    dataset: str
    subject: str  # faces that share it stay on one side of every split
    pupils: np.ndarray | None = None  # (2, 2)
    corners: np.ndarray | None = None  # (4, 2): right outer, right inner, left inner, left outer
    landmarks: np.ndarray | None = None  # (68, 2) in iBUG order; NaN where hidden or where the set has no such point
    model_labelled: bool = False  # the pupils are a model's opinion
    tags: Mapping[str, str] = field(default_factory=dict)  # such as glasses, sex and camera
    gaze: np.ndarray | None = None  # (2,) yaw and pitch in degrees, as in a sample
    head: np.ndarray | None = None  # likewise
    use: str = ANY  # what the terms of the model that made its labels allow
