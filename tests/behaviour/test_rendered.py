"""Lids and events through the whole tracker, on rendered people under a sensor's noise."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pupiledge import Tracker
from support.heads import PEOPLE, looking
from support.scenes import noisy

PERSON = PEOPLE[1]
BLINK = ((0.3, 0.03), (0.7, 0.03), (1, 0.1), (0.7, 0.07), (0.3, 0.07))  # closures and their seconds


@pytest.fixture(scope="module")
def film(renderer):
    """`film((yaw, pitch, closure, seconds), ...)` gives the samples. A closure may be a pair."""

    @cache
    def pictures(yaw, pitch, closure):
        lids = closure if isinstance(closure, tuple) else (closure, closure)
        picture = renderer.render(replace(looking(PERSON, yaw, pitch), closure=lids))[0]
        return [noisy(picture, np.random.default_rng(seed), 2) for seed in range(5)]

    def play(*shots, fps=30, **options):
        tracker = Tracker(**options)
        frames = [pictures(*shot) for *shot, seconds in shots for _ in range(max(round(seconds * fps), 1))]
        return [tracker.update(choice[number % 5], number / fps) for number, choice in enumerate(frames)]

    return play


def told(samples, *kinds):
    return [event for sample in samples for event in sample.events if event.kind in kinds]


def lid_events(samples):
    return [event.kind for event in told(samples, "blink", "long_blink", "closure", "wink_left", "wink_right")]


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_a_stare_with_blinks_is_one_fixation_and_one_dwell_and_the_head_stays_where_it_is(film, fps):
    samples = film(*[(0, 10, 0, 1.1), *((0, 10, *lids) for lids in BLINK)] * 3, (0, 10, 0, 1.1), fps=fps)
    assert lid_events(samples) == ["blink"] * 3
    assert len(told(samples, "dwell")) == 1 and not told(samples, "fixation")
    assert np.ptp([sample.gaze[:2] for sample in samples[fps // 2 :]], axis=0).max() < 2
    assert np.ptp([sample.head.distance for sample in samples]) < 0.015


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
def test_steps_of_five_degrees_are_as_many_fixations_at_any_rate_within_a_tenth(film, fps):
    samples = film(*((yaw, 10, 0, 0.5) for yaw in (0, 5, 10, 5) * 5 + (0,)), fps=fps)
    assert len(told(samples, "fixation")) == pytest.approx(20, rel=0.1)


def test_shut_eyes_are_one_closure(film):
    samples = film((0, 10, 0, 0.5), (0, 10, 1, 6), (0, 10, 0, 0.5))
    assert lid_events(samples) == ["long_blink", "closure"]
    assert told(samples, "closure")[0][1:] == pytest.approx((0.5, 6), abs=0.04)


def test_the_chosen_eye_gives_the_blinks_of_someone_whose_other_eye_never_shuts(film):
    shots = [(0, 10, 0, 0.5), (0, 10, (1, 0), 0.25)] * 2 + [(0, 10, 0, 0.3)]
    found = [lid_events(film(*shots, use_eye=eye)) for eye in ("both", "right", "left")]
    assert found == [["wink_right"] * 2, ["blink"] * 2, []]
