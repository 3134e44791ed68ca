from types import SimpleNamespace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.engine.kernels.fits import packed
from pupiledge.engine.kernels.lines import corners_of, eye_line
from pupiledge.model.parts import ONE_Q12
from pupiledge.vision.eyes import one_eye
from pupiledge.vision.following import means_of
from pupiledge.vision.readout import Reader, Setup

TRACKER, FRAME, DISTANCE_Q8 = Tracker(), np.zeros((480, 640), np.uint8), 100 * 256
EYE, RESTS = one_eye(TRACKER.bundle)[0], (200 * 256, 300 * 256)
MEANS = means_of(TRACKER.bundle, TRACKER.engine)


def fit(side, shift, is_open):
    rest, hand, sure = RESTS[side], 1 - 2 * side, 9 * ONE_Q12
    values = dict.fromkeys(EYE._fields, 0) | {"passed": 1, "presence": sure, "accuracy": sure, "gap": ONE_Q12 // 3}
    places = {
        "outer_x": rest - hand * 5000,
        "inner_x": rest + hand * 5000,
        "pupil_x": round(rest + shift * DISTANCE_Q8),
    }
    return EYE(**values | places | {"shut": -sure if is_open else sure})


def smoothed(gaze, fps, left_gaze=None, left_valid=None):
    """The right and left eyes' x after smoothing, in eye distances from rest."""
    reader, rows = Reader(Setup(TRACKER.bundle, TRACKER.engine), True), []
    for number, right in enumerate(gaze):
        left = right if left_gaze is None else left_gaze[number]
        eyes = fit(0, right, True), fit(1, left, left_valid is None or left_valid[number])
        fits, line = packed(eyes), eye_line(corners_of(eyes))
        track = SimpleNamespace(fits=fits, measures=MEANS.measure(fits, FRAME.shape), line=line, look=b"")
        sample = reader.read(FRAME, track, 1, number / fps)
        rows.append([256 * sample.right.x, 256 * sample.left.x])
    return (np.array(rows) - RESTS) / DISTANCE_Q8


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_a_saccade_arrives_whole_in_its_first_frame(fps):
    assert smoothed([0.0] * 10 + [0.05], fps)[-1] == pytest.approx([0.05, 0.05], rel=0.02)


def test_one_eye_can_move_alone():
    assert smoothed([0.0] * 12, 30, [0.0] * 10 + [0.08] * 2)[-1] == pytest.approx([0, 0.08], abs=0.004)


def test_a_small_move_takes_the_same_time_at_any_frame_rate():
    reached = [smoothed([0.0] + [0.002] * (fps // 5), fps)[-1, 0] for fps in (15, 30, 120)]
    assert 0.0004 < reached[1] < 0.0018
    assert reached == pytest.approx([reached[1]] * 3, rel=0.2)


def test_slow_pursuit_lags_little():
    gaze = 0.1 * np.arange(60) / 30
    assert abs(smoothed(gaze, 30)[:, 0] - gaze).max() < 0.008


def test_a_shut_eyes_guesses_neither_shake_the_other_nor_linger():
    rng = np.random.default_rng(0)
    noise, guesses = rng.normal(0, 0.002, 61), [0.0] * 20 + rng.normal(0, 0.05, 40).tolist() + [0.0]
    result = smoothed(noise, 30, guesses, [True] * 20 + [False] * 40 + [True])
    assert np.diff(result[20:60, 0]).std() < np.diff(noise).std() / 5
    assert result[-1, 1] == 0


def test_after_a_pause_the_past_says_nothing():
    assert smoothed([0.0, 0.0025], 1.9)[-1] == pytest.approx([0.0025] * 2, abs=1e-9)
