"""What an experiment runs on. A job is sent only paths, and each worker reads and keeps what it needs."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from pupiledge.errors import PupiledgeError
from pupiledge.model import bundle
from pupiledge.model.parts import Model
from pupiledge_export.datasets import LabelledFace, gi4e, read_faces, read_training_data, split_by_subject
from pupiledge_export.datasets.files import files_under
from pupiledge_export.training.portraits import Portrait, training_portraits_of

SET_ASIDE = "set aside"


@dataclass(frozen=True)
class Study:
    data: Path  # MUCT and 300-W, or GI4E
    scoring: Path | None  # pictures that only score
    bundle: Path  # gives the detector, and the cascades that an experiment does not train
    identity: str = field(default_factory=lambda: uuid4().hex)  # a cluster's workers outlive a command


class Split(NamedTuple):
    seed: int
    share: float = 0.2  # of the subjects
    tuning: bool = False  # leave that share unused, and set as many aside again


class Contents(NamedTuple):
    model: Model
    faces: list[LabelledFace]
    face_free: list[Path]
    scoring: list[LabelledFace]

    @property
    def is_gi4e(self) -> bool:
        return self.faces[0].dataset == "gi4e"


@lru_cache(maxsize=1)
def contents(study: Study) -> Contents:
    model = bundle.load(study.bundle)
    labels = [path for path in files_under(study.data) if path.name == gi4e.LABEL_FILE]
    if labels and not (study.data / "no_face").is_dir():
        faces, face_free = read_faces(labels[0]), list[Path]()
    else:
        faces, face_free = read_training_data(study.data)
    if len({face.subject for face in faces if face.pupils is not None}) < 3:
        raise PupiledgeError(f"{study.data}: an experiment needs at least three subjects with labelled pupils")
    scoring = [face for face in read_faces(study.scoring) if face.pupils is not None] if study.scoring else []
    if study.scoring and not scoring:
        raise PupiledgeError(f"{study.scoring}: none of these faces has labelled pupils")
    if {face.path.resolve() for face in scoring} & {face.path.resolve() for face in faces}:
        raise PupiledgeError(f"{study.scoring}: these pictures train, so they cannot also score")
    return Contents(model, faces, face_free, scoring)


def _sides(study: Study, split: Split) -> tuple[list[LabelledFace], list[LabelledFace]]:
    sides = split_by_subject(contents(study).faces, split.share, split.seed)
    return split_by_subject(sides[0], split.share / (1 - split.share), split.seed) if split.tuning else sides


@lru_cache(maxsize=1)
def training_portraits(study: Study, split: Split) -> list[Portrait]:
    """In a seeded order, so that any run of them holds every data set, and with each subject's faces together."""
    faces = _sides(study, split)[0]
    subjects = sorted({(face.dataset, face.subject) for face in faces})
    ranks = dict(zip(subjects, np.random.default_rng(split.seed).permutation(len(subjects)).tolist(), strict=True))
    return training_portraits_of(sorted(faces, key=lambda face: ranks[face.dataset, face.subject]))


def scored_faces(study: Study, split: Split) -> dict[str, list[LabelledFace]]:
    """The subjects set aside, then each data set that only scores."""
    sets = {SET_ASIDE: [face for face in _sides(study, split)[1] if face.pupils is not None]}
    if not sets[SET_ASIDE]:
        raise PupiledgeError(f"{study.data}: no subject that the split sets aside has labelled pupils")
    for face in contents(study).scoring:
        sets.setdefault(face.dataset, []).append(face)
    return sets


def corners_q8(corners: ArrayLike) -> tuple[int, ...]:
    return tuple(np.rint(256 * np.ravel(corners)).astype(int).tolist())
