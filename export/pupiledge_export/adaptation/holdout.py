"""Choosing the frames that judge an adaptation, so that none has a near copy among those that teach it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pupiledge.errors import PupiledgeError
from pupiledge_export.datasets import LabelledFace

MIN_FRAMES = 24
SHARE = 0.25
MIN_SET_ASIDE = 6
MOST_SET_ASIDE = 0.6  # so that of two subjects either may be taken
MARGIN = 0.03  # the share of the frames, on each side of a run, that neither teaches nor judges


class Holdout(NamedTuple):
    teaching: list[LabelledFace]
    set_aside: list[LabelledFace]
    how: str


def hold_out(faces: Sequence[LabelledFace]) -> Holdout:
    """Whole subjects where that leaves enough on both sides, and otherwise two runs of consecutive frames."""
    faces = sorted((face for face in faces if face.pupils is not None), key=_recording_order)
    if len(faces) < MIN_FRAMES:
        raise PupiledgeError(
            f"only {len(faces)} frames have labelled pupils; adapting needs {MIN_FRAMES}, and does best with 100"
        )
    return _by_subject(faces) or _by_runs(faces)


def _recording_order(face: LabelledFace) -> list[str | int]:
    """frame9 comes before frame10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(face.path)))]


def _by_subject(faces: list[LabelledFace]) -> Holdout | None:
    # A frame with no subject is read as a subject of its own, but is likely to be one of a recording.
    counts = Counter(face.subject for face in faces)
    subjects = [face.subject if counts[face.subject] > 1 else None for face in faces]
    wanted, taken, count = max(SHARE * len(faces), MIN_SET_ASIDE), set(), 0
    for subject, size in reversed(Counter(subjects).most_common()):
        nearer = abs(count + size - wanted) < abs(count - wanted)
        if (nearer or count < wanted / 2 or count < MIN_SET_ASIDE) and count + size <= MOST_SET_ASIDE * len(faces):
            taken.add(subject)
            count += size
    if count < MIN_SET_ASIDE:
        return None
    return Holdout(
        [face for face, subject in zip(faces, subjects, strict=True) if subject not in taken],
        [face for face, subject in zip(faces, subjects, strict=True) if subject in taken],
        f"{len(taken)} of {len(set(subjects))} subjects",
    )


def _by_runs(faces: list[LabelledFace]) -> Holdout:
    length, margin = round(SHARE / 2 * len(faces)), round(MARGIN * len(faces))
    middle = len(faces) // 2
    return Holdout(
        faces[: middle - length - margin] + faces[middle + margin : -length - margin],
        faces[middle - length : middle] + faces[-length:],
        "two runs of consecutive frames",
    )
