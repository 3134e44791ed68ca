import numpy as np
import pytest

from pupiledge import Tracker
from support.scenes import PORTRAIT


@pytest.mark.parametrize("then", [np.full_like(PORTRAIT, 128), np.roll(PORTRAIT, 90, axis=1)], ids=["gone", "jumped"])
def test_the_fixation_under_way_is_told_once_as_the_face_is_lost(then):
    tracker = Tracker()
    samples = [tracker.update(frame, k / 30) for k, frame in enumerate([PORTRAIT] * 22 + [then] * 20)]
    told = [(k, event) for k, sample in enumerate(samples) for event in sample.events]
    assert told == [(22, ("fixation", pytest.approx(0, abs=0.07), pytest.approx(0.7, abs=0.07)))]


def test_a_reset_carries_no_fixation_into_the_next_stream():
    tracker = Tracker()
    for k in range(20):
        tracker.update(PORTRAIT, k / 30)
    tracker.reset()
    assert not tracker.update(PORTRAIT, 0).events
