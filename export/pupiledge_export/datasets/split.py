"""Setting subjects aside for validation."""

import hashlib
from collections.abc import Sequence

from pupiledge.errors import UsageError
from pupiledge_export.datasets.face import MODEL_LABELLED, LabelledFace


def split_by_subject(
    faces: Sequence[LabelledFace], validation_share: float, seed: int
) -> tuple[list[LabelledFace], list[LabelledFace]]:
    """Return (training, validation), each in the order given, with no subject on both sides.

    Each data set gives up its own share of subjects, whichever other sets are present. With a share above 0,
    a set of two or more subjects has some on each side.
    """
    if not 0 <= validation_share < 1:
        raise UsageError(f"the validation share must be at least 0 and below 1, not {validation_share}")
    set_aside: set[tuple[str, str]] = set()
    for dataset in {face.dataset for face in faces}:
        subjects = {(dataset, face.subject) for face in faces if face.dataset == dataset}
        # Unlike a shuffle, a hash gives the same order with every version of NumPy and Python.
        salt = MODEL_LABELLED if dataset.endswith(MODEL_LABELLED) else dataset  # a folder's name must not matter
        order = sorted(subjects, key=lambda key: hashlib.sha256(f"{seed}/{salt}/{key[1]}".encode()).digest())
        wanted = max(round(validation_share * len(order)), 1 if validation_share else 0)
        set_aside.update(order[: min(wanted, len(order) - 1)])
    return (
        [face for face in faces if (face.dataset, face.subject) not in set_aside],
        [face for face in faces if (face.dataset, face.subject) in set_aside],
    )
