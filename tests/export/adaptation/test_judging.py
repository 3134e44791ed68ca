import numpy as np
import pytest

from pupiledge_export.adaptation.judging import BLINK, Marks, objections

ERRORS = np.linspace(0.03, 0.09, 10)


def marks(errors, blinks=0.95, valid=0.9):
    return Marks(errors, 0, {BLINK: blinks, "valid": valid})


@pytest.mark.parametrize(
    ("after", "objection"),
    [
        (marks(ERRORS + 0.01), "higher"),
        (marks(ERRORS), "chance"),
        (marks(ERRORS[::-1] - 0.001), "chance"),
        (marks(ERRORS / 3, blinks=0.8), "blinks"),
        (marks(ERRORS / 3, valid=0.7), "valid"),
    ],
)
def test_a_model_that_is_not_plainly_better_meets_an_objection(after, objection):
    (found,) = objections(marks(ERRORS), after)
    assert objection in found


def test_one_frame_does_not_outweigh_a_clear_gain():
    assert objections(marks(ERRORS), marks(ERRORS / 3, blinks=0.93, valid=0.8)) == []
