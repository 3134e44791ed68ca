import numpy as np
import pytest

from pupiledge import Eye
from pupiledge.engine.kernels.smoothing import LidSmoother, Smoother

EYE_DISTANCE, EYE_WIDTH = 100, 40


def smoothed(gaze, fps, left_gaze=None, left_valid=None):
    """The right and left eyes' x after smoothing, in eye distances from rest."""
    smoother, rows = Smoother(), []
    for number, right in enumerate(gaze):
        left = right if left_gaze is None else left_gaze[number]
        valid = (True, left_valid is None or left_valid[number])
        eyes = [
            Eye(EYE_DISTANCE * shift, 0.0, EYE_DISTANCE * shift / EYE_WIDTH, 0.0, 1.0, 1.0, ok)
            for shift, ok in zip((right, left), valid, strict=True)
        ]
        rows.append([eye.x / EYE_DISTANCE for eye in smoother.smooth(*eyes, EYE_DISTANCE, 1 / fps)])
    return np.array(rows)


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


@pytest.mark.parametrize(
    ("gaps", "states"),
    [
        ([(0.14, 0.14)] * 2, "oo oo"),
        ([(0.02, 0.14), (0.14, 0.14), (0.3, 0.3)], "ss ss oo"),
        ([(0.02, 0.22)] * 2, "so so"),
        ([(0.02, 0.02), *[(0.14, 0.14)] * 4], "ss ss ss oo oo"),
    ],
    ids=["a downward look", "a blink", "a wink", "a blink that ends looking down"],
)
def test_a_narrow_eye_is_shut_only_as_part_of_a_blink(gaps, states):
    smoother = LidSmoother()

    def seen(pair):
        eyes = smoother.smooth(*(Eye(0, 0, 0, 0, 0, 1, g > 0.1, "open" if g > 0.1 else "shut", g) for g in pair), 0.04)
        assert all(eye.valid == (eye.state == "open") for eye in eyes)
        return "".join(eye.state[0] for eye in eyes)

    assert " ".join(map(seen, [(0.33, 0.33), *gaps])) == f"oo {states}"
