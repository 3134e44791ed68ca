"""Measuring a model on frames that it did not learn from, and deciding whether an adapted one is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pupiledge import Tracker
from pupiledge.engine.kernels.fits import packed
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.records.sample import Eye
from pupiledge.system.pictures import read_grey
from pupiledge.vision.following import means_of
from pupiledge.vision.judging import eye_tests
from pupiledge_export.adaptation.pictures import varied
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.evaluation.tables import markdown_grid
from pupiledge_export.recipe import Synthesis
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.portraits import Portrait, as_complex
from pupiledge_export.training.tasks import ACCURATE

LOST = 0.25  # eye distances; a larger error, or a missed face, counts as this
TRIAL_PICTURES = 400
SHARE_TOLERANCE = 0.05  # how far a share of the frames may fall; one frame's worth is always put down to chance
TRIAL_TOLERANCE = 0.08  # wider, since painted pupils are dark and painted glints bright, whatever the camera sees

BLINK, COVER = "Painted blinks: not valid", "Painted covers: not valid"
TRIALS = {
    BLINK: Synthesis(shut_lid=1),
    COVER: Synthesis(cover=1),
    f"Painted glare: within {ACCURATE}": Synthesis(glare=1),
    f"Painted gaze: within {ACCURATE}": Synthesis(painted_gaze=1),
}


@dataclass(frozen=True)
class Marks:
    errors: np.ndarray  # for each frame, of the worse eye, in eye distances
    missed: int  # frames with no face found
    shares: dict[str, float]  # from 0 to 1; more is better


class Exam:
    """Every model gets the same frames, and the same painted copies of them."""

    def __init__(
        self, faces: Sequence[LabelledFace], portraits: Sequence[Portrait], joint: bool, rng: np.random.Generator
    ) -> None:
        self._faces, self._joint = faces, joint
        self._trials = {name: varied(portraits, joint, TRIAL_PICTURES, rng, trial) for name, trial in TRIALS.items()}

    def marks(self, tracker: Tracker) -> Marks:
        errors, confidence, valid = np.full((len(self._faces), 2), LOST), *np.zeros((2, len(self._faces), 2))
        missed = 0
        for index, face in enumerate(self._faces):
            sample = tracker.locate(read_grey(face.path))
            if sample.right is None or sample.left is None:
                missed += 1
                continue
            assert face.pupils is not None
            eyes, truth = (sample.right, sample.left), as_complex(face.pupils)
            errors[index] = np.minimum(abs(_pupils(eyes) - truth) / abs(truth[1] - truth[0]), LOST)
            confidence[index], valid[index] = [eye.confidence for eye in eyes], [eye.valid for eye in eyes]
        accurate = errors <= ACCURATE
        shares = {
            f"Frames with both pupils within {ACCURATE}": accurate.all(axis=1).mean(),
            f"Eyes valid and within {ACCURATE}": (valid * accurate).mean(),
            "Confidence score (1 - Brier)": 1 - ((confidence - accurate) ** 2).mean(),
            **{name: self._trial(tracker, name, examples) for name, examples in self._trials.items()},
        }
        return Marks(errors.max(axis=1), missed, {name: float(share) for name, share in shares.items()})

    def _trial(self, tracker: Tracker, name: str, examples: Examples) -> float:
        """The share of right eyes that are dealt with well, when the fit starts in the right place."""
        means, pupils, valid = means_of(tracker.bundle, tracker.engine), [], []
        for picture, origin, axis in zip(examples.pictures, 256 * examples.origins, 256 * examples.axes, strict=True):
            middle = origin if self._joint else origin + axis / 2
            line = EyeLine(round(middle.real), round(middle.imag), round(axis.real), round(axis.imag))
            eyes = means.eyes.fit(picture, line)
            pupils.append(complex(eyes[0].pupil_x, eyes[0].pupil_y) / 256)
            valid.append(eye_tests(means.measure(packed(eyes), picture.shape)[0], means.thresholds)[2])
        if name in (BLINK, COVER):
            # An eye whose lids are in doubt is not repainted, and so is no blink.
            counted = np.isfinite(examples.gaps[:, 0]) | (name == COVER)
            return 1 - np.array(valid)[counted].sum() / max(counted.sum(), 1)
        return float(np.mean(abs(np.array(pupils) - examples.shapes[:, 2]) <= ACCURATE * abs(examples.axes)))


def _pupils(eyes: Sequence[Eye]) -> np.ndarray:
    return np.array([complex(eye.x, eye.y) for eye in eyes])


def objections(before: Marks, after: Marks) -> list[str]:
    """Why the second model should not replace the first. Empty if it should."""
    gains = before.errors - after.errors
    found = []
    if gains.mean() <= gains.std(ddof=1) / len(gains) ** 0.5:
        found.append("its error is higher" if gains.mean() < 0 else "its error is not lower by more than chance")
    for name, share in before.shares.items():
        tolerance = TRIAL_TOLERANCE if name in TRIALS else max(SHARE_TOLERANCE, 1 / len(gains))
        if share - after.shares[name] > tolerance + 1e-9:
            found.append(f'"{name}" fell from {share:.1%} to {after.shares[name]:.1%}')
    return found


def table(columns: Mapping[str, Marks]) -> str:
    marks = list(columns.values())
    rows = [
        ["", *columns],
        ["Mean error of the worse eye", *(f"{m.errors.mean():.4f}" for m in marks)],
        ["Faces missed", *(str(m.missed) for m in marks)],
        *([name, *(f"{m.shares[name]:.1%}" for m in marks)] for name in marks[0].shares),
    ]
    return markdown_grid(rows, text_columns=len(rows[0]))
