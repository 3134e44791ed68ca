import numpy as np
import pytest

from pupiledge import Calibration, Gaze, Sample
from pupiledge.behaviour.dots import calibrating
from pupiledge.behaviour.dots.calibrating import Gathered, calibrated
from pupiledge.behaviour.dots.log import DotLog
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import NO_FACE
from pupiledge.vision.orientation import Orientation

GRID = np.array([(x, y) for y in (0.1, 0.37, 0.63, 0.9) for x in (0.1, 0.3, 0.5, 0.7, 0.9)])


def self_paced(seed):
    return np.column_stack([2 + np.cumsum(np.random.default_rng(seed).uniform(0.8, 2.6, len(GRID))), GRID])


RESTING = self_paced(0)
_T = np.arange(2, 26, 1 / 60)
MOVING = np.column_stack([_T, 0.5 + 0.4 * np.sin(_T * 0.9), 0.5 + 0.4 * np.sin(_T * 0.6)])


def watching(rows, delay, *, fps=15, after=3, noise=0.3, drift=lambda t: 0):
    """Someone who follows that log, and blinks every few seconds."""
    times, chance = np.arange(0, rows[-1, 0] + after, 1 / fps), np.random.default_rng(1)
    places = rows[np.maximum(np.searchsorted(rows[:, 0], times - delay, "right") - 1, 0), 1:]
    gathered = Gathered()
    for t, (yaw, pitch) in zip(times, places * (-32, 18) + chance.normal(0, noise, places.shape), strict=True):
        is_open = t % 3.3 > 0.2
        gathered.add(t, Sample(True, None, None, gaze=Gaze(yaw + drift(t), pitch + 20 * (not is_open), is_open)))
    return gathered


def fitted(gathered, rows):
    return calibrated(gathered, DotLog(rows), Orientation())


def assert_true(calibration):
    point = calibration.point(Sample(True, None, None, gaze=Gaze(-32 * 0.2, 18 * 0.8, True)))
    assert point == pytest.approx((0.2, 0.8), abs=0.015)


@pytest.mark.parametrize("offset", [-1, 0, 1])
@pytest.mark.parametrize(("rows", "delay"), [(RESTING, 0.25), (MOVING, 0.1)], ids=["resting", "moving"])
def test_the_offset_is_found_and_does_no_harm(rows, delay, offset):
    found = fitted(watching(rows, delay), rows - (offset, 0, 0))
    assert found.lag.offset == pytest.approx(offset, abs=0.06) and found.by_stretches == (rows is MOVING)
    assert_true(found.calibration)
    assert found.calibration.error == pytest.approx(0.3 / 32 * np.sqrt(np.pi / 2), rel=0.25)


def test_misses_up_and_down_count_in_full_though_the_pitch_reads_small():
    """The screen is 4 by 3, and the gaze scatters only up and down, by a twentieth of its height."""
    gathered, chance = Gathered(), np.random.default_rng(0)
    for t in np.arange(RESTING[0, 0], RESTING[-1, 0] + 1, 1 / 15):
        x, y = DotLog(RESTING).at(np.array([t]))[0]
        pitch = 24 * 0.8 * (y + chance.choice([-0.05, 0.05]))
        gathered.add(t + 0.25, Sample(True, None, None, gaze=Gaze(-32 * x, pitch, True)))
    assert fitted(gathered, RESTING).calibration.error == pytest.approx(0.05 * 3 / 4, rel=0.08)


def test_a_path_that_repeats_is_not_taken_a_round_later():
    rows = np.column_stack([_T, 0.5 + 0.3 * np.sin(_T * 2), 0.5 + 0.3 * np.cos(_T * 2)])
    assert fitted(watching(rows, 0.1), rows - (0.5, 0, 0)).lag.offset == pytest.approx(0.5, abs=0.06)


def test_a_log_may_repeat_its_dot_pause_between_dots_or_leave_the_last_one_on():
    every_frame = np.arange(RESTING[0, 0], RESTING[-1, 0] + 1, 1 / 60)
    repeated = np.column_stack([every_frame, DotLog(RESTING).at(every_frame)])
    paused = np.array([row for t, x, y in RESTING for row in ((t, x, y), (t + 0.7, np.nan, np.nan))])
    then_other_things = watching(np.vstack([RESTING, (RESTING[-1, 0] + 2, 0.1, 0.1)]), 0.25, after=60)
    for rows in (RESTING, repeated, paused):
        found = fitted(then_other_things, rows)
        assert_true(found.calibration)
        assert found.followed > 0.98 and not found.by_stretches


def test_one_row_of_dots_is_enough():
    rows = RESTING * (1, 1, 0) + (0, 0, 0.5)
    assert fitted(watching(rows, 0.25), rows).calibration.grid == (8, 1)


def test_a_moving_dot_is_judged_on_whole_stretches():
    """The gaze drifts in the middle. Moments beside a left-out one share its drift, and a stretch does not."""
    gathered = watching(MOVING, 0.1, noise=0.05, drift=lambda t: 2.0 * (8 < t < 14))
    times, samples = gathered.in_order()
    shown = (times > 2.5) & (times < 25.5)
    by_places = Calibration.fit(
        [s for s, k in zip(samples, shown, strict=True) if k], DotLog(MOVING).at(times[shown] - 0.1)
    )
    assert fitted(gathered, MOVING).calibration.error > 1.05 * by_places.error


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.column_stack([RESTING[:, 0], np.random.default_rng(0).permutation(GRID)]), "this person's log"),
        (self_paced(5), "the eyes move with only . of .. jumps"),
        (RESTING + np.array([3, 0, 0]), r"only with -3\.0 s added"),
        (RESTING * (1, 1, -1) + (0, 0, 1), "count down from the screen's top"),
        (RESTING[:, [0, 2, 1]], "x and y may be swapped"),
        (RESTING[:2], "at least 3"),
        (MOVING, "this person's log"),
    ],
)
def test_a_log_that_does_not_fit_is_refused_with_the_cause(rows, cause):
    with pytest.raises(PupiledgeError, match=cause):
        fitted(watching(RESTING, 0.25), rows)


def test_a_stare_and_an_empty_chair_are_named():
    with pytest.raises(PupiledgeError, match="hardly moves"):
        fitted(watching(RESTING * (1, 0, 0), 0.25), RESTING)
    nobody = Gathered()
    for number in range(100):
        nobody.add(number / 10, NO_FACE)
    with pytest.raises(PupiledgeError, match="a face was found in only 0 of the 100"):
        fitted(nobody, RESTING)


def test_of_a_long_video_a_fair_share_is_kept(monkeypatch):
    monkeypatch.setattr(calibrating, "MOST_KEPT", 300)
    gathered = watching(RESTING, 0.25, fps=120)
    times, _ = gathered.in_order()
    assert len(times) == 300 and np.diff(times).max() < 1.5 and times[-1] > RESTING[-1, 0]
    assert_true(fitted(gathered, RESTING).calibration)
