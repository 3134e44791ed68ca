import warnings

import numpy as np
import pytest

import pupiledge
from pupiledge import Tracker
from pupiledge.vision.timing import Clock
from support.running import write_video
from support.scenes import PORTRAIT, PUPILS, error, placed

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("odd", [5.0, 5.0 + 1e-15, -1e9, float("nan"), float("inf"), 1e300])
def test_the_clock_goes_on_in_small_steps_whatever_time_it_is_given(odd):
    clock, nows = Clock(), []
    for t in (5.0, odd, 7.0, 7.01):
        clock.tick(t)
        nows.append(clock.now)
    assert min(np.diff(nows)) > 1e-3 and nows[3] - nows[2] == pytest.approx(0.01)


@pytest.mark.parametrize("step", [1, 33, 8.3, 33_333_333], ids=["frames", "ms", "ms at 120 fps", "ns"])
def test_times_that_are_not_seconds_get_one_warning_that_points_at_the_caller(step):
    tracker = Tracker()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for number in [*range(20), 19.001, *range(20, 30)]:
            assert tracker.update(PORTRAIT, number * step).face
    [warning] = caught
    assert "must be in seconds, not milliseconds or frame numbers" in str(warning.message)
    assert warning.filename == __file__


def test_pauses_in_a_stream_get_none():
    tracker = Tracker()
    assert all(tracker.update(PORTRAIT, 60 * (number // 2) + number / 30).face for number in range(20))


def test_nor_does_a_time_lapse_whose_times_are_known(tmp_path):
    video = write_video(tmp_path / "slow.avi", [PORTRAIT] * 7, fps=1)
    assert [t for t, _ in pupiledge.track(video)] == pytest.approx(range(7))


def test_frames_of_a_new_size_start_afresh():
    tracker, (small, pupils) = Tracker(), placed(160 + 100j, 43, size=(320, 240))
    frames = [(PORTRAIT, PUPILS)] * 10 + [(small, pupils)] * 10 + [(PORTRAIT, PUPILS)]
    samples = [tracker.update(frame, number / 30) for number, (frame, _) in enumerate(frames)]
    assert max(error(sample, truth) for sample, (_, truth) in zip(samples, frames, strict=True)) < 0.05
    assert [sample.id for sample in samples] == [1] * 10 + [2] * 10 + [3]
    assert not samples[10].events
