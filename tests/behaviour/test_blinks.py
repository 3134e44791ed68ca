import numpy as np
import pytest

from pupiledge import Eye
from pupiledge.behaviour.blinks import BlinkWatcher

HIDDEN = None


def eye(gap):
    state = "hidden" if gap is HIDDEN else "shut" if gap < 0.08 else "open"
    return Eye(0, 0, 0, 0, 0, 1, state == "open", state, gap or 0.0)


def events(rights, lefts=None, fps=30):
    watcher, pairs = BlinkWatcher(), zip(rights, lefts or rights, strict=True)
    return [event for k, (a, b) in enumerate(pairs) for event in watcher.events(eye(a), eye(b), k / fps)]


def held(*spans, fps=30):
    return [gap for gap, seconds in spans for _ in range(round(seconds * fps))]


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
@pytest.mark.parametrize("usual", [0.2, 0.4])
def test_a_blink_has_its_times_at_any_rate_and_with_any_lids(fps, usual):
    [blink] = events(held((usual, 1), (0.02, 0.2), (usual, 1), fps=fps), fps=fps)
    assert blink == ("blink", pytest.approx(1, abs=1 / fps), pytest.approx(0.2, abs=1 / fps))


def test_a_blink_that_no_frame_shows_shut_is_one():
    assert len(events([*held((0.35, 1)), 0.2, 0.1, 0.2, *held((0.35, 1))])) == 1


def test_a_blink_from_which_the_eyes_look_down_is_told_and_so_is_the_next():
    told = events(held((0.35, 1), (0, 0.2), (0.2, 2), (0, 0.2), (0.2, 1)))
    assert [blink[1:] for blink in told] == [pytest.approx(times, abs=0.02) for times in ((1, 0.2), (3.2, 0.2))]


@pytest.mark.parametrize("delay", [0.27, 0.5, 0.9])
def test_a_blink_soon_after_a_downward_look_has_its_own_times(delay):
    [blink] = events(held((0.35, 1), (0.22, delay), (0, 0.2), (0.22, 1)))
    assert blink[1:] == pytest.approx((1 + delay, 0.2), abs=0.04)


def test_two_quick_blinks_are_two():
    assert len(events(held((0.3, 1), (0, 0.1), (0.3, 0.1), (0, 0.1), (0.3, 1)))) == 2


@pytest.mark.parametrize(
    "middle",
    [[(0.19, 0.4)], [(0.15, 3)], [(0, 1.2)], [(HIDDEN, 0.2)], [(0, 0.04), (HIDDEN, 0.2), (0, 0.04)]],
    ids=["a glance down", "reading", "resting the eyes", "a hand", "a hand whose edge looks like a lid"],
)
def test_what_is_no_blink(middle):
    assert events(held((0.33, 1), *middle, (0.33, 1))) == []


def test_a_wink_is_no_blink_but_one_visible_eye_can_blink():
    blinking = held((0.3, 1), (0, 0.2), (0.3, 1))
    assert events(blinking, [0.3] * len(blinking)) == []
    assert events(held((0.3, 1), (0, 0.5), (0.3, 1)), held((0.3, 1), (0.21, 0.5), (0.3, 1))) == []
    assert len(events(blinking, [HIDDEN] * len(blinking))) == 1


def test_noise_on_open_eyes_is_no_blink():
    assert events(np.random.default_rng(0).normal(0.25, 0.02, 3000).tolist()) == []
