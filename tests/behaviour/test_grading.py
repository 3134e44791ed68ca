"""Nothing replaces a calibration unless it measures better."""

from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Calibration
from pupiledge.behaviour.grading import judged
from pupiledge.behaviour.sitting import Sitting
from pupiledge.vision.orientation import Orientation
from support.desks import DOTS, Desk, with_gazes

ROW = [(x, 0.5) for x in (0.05, 0.25, 0.5, 0.75, 0.95)]


def outcome(rival=None, dots=DOTS, stray=0.015, seed=0, change=lambda sample: sample, **desk):
    """Each look misses its dot by about `stray` of the screen."""
    sitting, misses = Sitting(), np.random.default_rng(seed).normal(0, stray, (len(dots), 2))
    sitting.looks = {dot: [change(Desk(**desk).look(dot + miss))] for dot, miss in zip(dots, misses, strict=True)}
    sitting.attendance.add(Desk().look((0, 0)), 0)
    return judged(sitting, rival, Orientation(), 1.6)


@pytest.fixture(scope="module")
def good():
    return outcome(seed=99).scored.calibration


def test_the_error_is_that_on_each_dot_when_it_is_left_out():
    scored = outcome(stray=0.04).scored
    misses = []
    for k, (sample, dot) in enumerate(zip(scored.samples, scored.dots, strict=True)):
        others = Calibration.fit(scored.samples[:k] + scored.samples[k + 1 :], np.delete(scored.dots, k, 0))
        misses.append(np.hypot(*(others.point(sample) - dot) / (1, 1.6)))
    assert scored.error == pytest.approx(np.mean(misses), rel=0.1)


def test_a_pitch_that_reads_short_does_not_make_the_error_of_a_fit_seem_smaller():
    def flattened(sample):
        return with_gazes(sample, *((gaze.yaw, 0.7 * gaze.pitch) for gaze in sample.gazes))

    scored = outcome(stray=0.04, change=flattened).scored
    assert Calibration.fit(scored.samples, scored.dots).error == pytest.approx(scored.error, rel=0.01)


@pytest.mark.parametrize("stray", [0.05, 0.1, 0.14])
@pytest.mark.parametrize("saved", [{}, {"error": None}], ids=["of today", "of version 1"])
def test_a_careless_sitting_leaves_a_good_calibration(good, stray, saved):
    outcomes = [outcome(replace(good, **saved), stray=stray, seed=seed) for seed in range(20)]
    assert not any(each.wins for each in outcomes) and any(each.rival_error for each in outcomes)


def test_five_careless_looks_that_happen_to_fit_leave_it_too_and_five_careful_ones_replace_one_that_is_off(good):
    five = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.1, 0.9), (0.9, 0.9)]
    lucky = [outcome(good, five, stray, seed) for stray, seed in [(0.05, 40), (0.05, 41), (0.1, 23), (0.14, 23)]]
    assert all(each.scored.error < 0.65 * each.rival_error and not each.wins for each in lucky)
    assert outcome(good, five, offset=(8, 0)).wins


@pytest.mark.parametrize("offset", [(5, -4), (2, 6), (-20, 15)])
@pytest.mark.parametrize("saved_error", [0.001, None])
def test_an_ordinary_sitting_beats_one_that_is_off_however_good_that_once_was(good, offset, saved_error):
    won = outcome(replace(good, error=saved_error), stray=0.03, offset=offset)
    assert won.wins and won.scored.error < won.rival_error


def test_a_calibration_that_gives_no_point_loses(good):
    left = outcome(change=lambda sample: with_gazes(sample, (4, 4), sample.gazes[1]))
    assert left.words == "Good for an 8 by 6 grid. It uses the left eye alone."
    assert outcome(left.scored.calibration, change=lambda sample: with_gazes(sample, sample.gazes[0], None)).wins


def test_one_row_or_one_corner_never_replaces_a_grid_but_a_grid_or_a_better_row_replaces_a_row(good):
    off = {"offset": (9, 3)}
    assert "One row" in outcome(good, ROW, **off).words
    assert "too little of the screen" in outcome(good, [(x / 2, y / 2) for x, y in DOTS], **off).words
    row = outcome(dots=ROW, stray=0).scored.calibration
    assert row.grid.rows == 1 and outcome(row).wins and outcome(row, ROW, **off).wins
    assert not outcome(row, [(x, 0.9) for x, _ in ROW], stray=0.04).wins


def test_three_dots_are_named_as_the_cause_and_not_the_person():
    assert "too few" in outcome(dots=[(0.5, 0.1), (0.9, 0.9), (0.1, 0.9)], stray=0).words
