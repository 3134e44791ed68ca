from pathlib import Path

import numpy as np
import pytest

from pupiledge.errors import PupiledgeError
from pupiledge_export.adaptation.holdout import MIN_FRAMES, MIN_SET_ASIDE, hold_out
from pupiledge_export.datasets import LabelledFace


def frames(subjects):
    """As the readers give them: a frame with no subject is its own."""
    return [
        LabelledFace(Path(f"frame{number}.png"), "own", subject or f"frame{number}.png", np.zeros((2, 2)))
        for number, subject in enumerate(subjects)
    ]


def numbers(faces):
    return np.array([int(face.path.stem.removeprefix("frame")) for face in faces])


@pytest.mark.parametrize("sizes", [(50, 50), (90, 10), (10,) * 10, (60, 30, 3, 3), (2,) * 20, (12, 12)])
def test_a_subject_stays_on_one_side(sizes):
    faces = frames(f"person{index}" for index, size in enumerate(sizes) for _ in range(size))
    teaching, set_aside, _ = hold_out(faces)
    assert not {face.subject for face in teaching} & {face.subject for face in set_aside}
    assert len(teaching) + len(set_aside) == len(faces)
    assert MIN_SET_ASIDE <= len(set_aside) <= len(teaching)


@pytest.mark.parametrize("subjects", [[None] * 100, ["one"] * 100, ["one"] * 97 + ["two"] * 3])
def test_neighbours_in_a_recording_stay_apart_in_any_row_order(subjects):
    faces = frames(subjects)
    teaching, set_aside, _ = hold_out([faces[index] for index in np.random.default_rng(0).permutation(100)])
    assert abs(numbers(teaching)[:, None] - numbers(set_aside)).min() > 3
    assert len(set_aside) >= 20 and len(teaching) >= 60


def test_any_mixture_of_subjects_leaves_enough_on_both_sides():
    rng = np.random.default_rng(1)
    for _ in range(200):
        count, kinds = rng.integers(MIN_FRAMES, 150), rng.integers(1, 12)
        drawn = rng.choice(kinds, count, p=rng.dirichlet(np.full(kinds, 0.5)))
        teaching, set_aside, _ = hold_out(frames(f"person{kind}" if kind else None for kind in drawn))
        assert not set(teaching) & set(set_aside)
        assert len(set_aside) >= MIN_SET_ASIDE and len(teaching) >= 0.4 * count


def test_faces_without_pupils_do_not_count():
    faces = frames([None] * (MIN_FRAMES - 1)) + [LabelledFace(Path("x.png"), "300w", "x")] * 10
    with pytest.raises(PupiledgeError, match=f"only {MIN_FRAMES - 1} frames .* needs {MIN_FRAMES}"):
        hold_out(faces)
