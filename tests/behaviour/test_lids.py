import numpy as np
import pytest

from pupiledge import EventTimes, Eye
from pupiledge.behaviour.lids import LidWatcher

HIDDEN = None


def eye(gap):
    state = "hidden" if gap is HIDDEN else "shut" if gap < 0.08 else "open"
    return Eye(0, 0, 0, 0, 0, 1, state == "open", state, gap or 0.0)


def events(rights, lefts=None, fps=30, **times):
    watcher, pairs = LidWatcher(EventTimes(**times)), zip(rights, lefts or rights, strict=True)
    return [event for k, (a, b) in enumerate(pairs) for event in watcher.events(eye(a), eye(b), k / fps)]


def kinds(*gaps, **options):
    return [event.kind for event in events(*gaps, **options)]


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
    [[(0.19, 0.4)], [(0.15, 3)], [(HIDDEN, 0.2)], [(0, 0.04), (HIDDEN, 0.2), (0, 0.04)]],
    ids=["a glance down", "reading", "a hand", "a hand whose edge looks like a lid"],
)
def test_what_is_no_blink(middle):
    assert events(held((0.33, 1), *middle, (0.33, 1))) == []


def test_a_wink_is_no_blink_but_one_visible_eye_can_blink():
    blinking = held((0.3, 1), (0, 0.2), (0.3, 1))
    assert kinds(blinking, [0.3] * len(blinking)) == ["wink_right"]
    assert kinds(held((0.3, 1), (0.21, 0.5), (0.3, 1)), held((0.3, 1), (0, 0.5), (0.3, 1))) == ["wink_left"]
    assert kinds(blinking, [HIDDEN] * len(blinking)) == kinds(blinking, [0] * len(blinking)) == ["blink"]


def test_noise_on_open_eyes_is_no_blink():
    assert events(np.random.default_rng(0).normal(0.25, 0.02, 3000).tolist()) == []


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
@pytest.mark.parametrize("seconds", [0.6, 0.87, 1.13, 8])
def test_a_closure_is_one_blink_or_one_long_blink(fps, seconds):
    [event] = events(held((0.3, 1), (0.01, seconds), (0.3, 1), fps=fps), fps=fps)
    assert event.kind == ("blink" if seconds < 1 else "long_blink")
    assert event[1:] == pytest.approx((1, min(seconds, 1)), abs=1 / fps)


def test_a_long_blink_is_told_while_the_eyes_are_still_shut_and_its_time_can_be_set():
    assert kinds(held((0.3, 1), (0, 1.05))) == kinds(held((0.3, 1), (0, 0.55)), long_blink=0.5) == ["long_blink"]
    assert kinds(held((0.3, 1), (0, 1.5), (0.3, 1)), long_blink=2) == ["blink"]


@pytest.mark.parametrize("flutter", [0.09, HIDDEN])
@pytest.mark.parametrize("after", [0.5, 1.5])
def test_a_flutter_neither_loses_a_long_blink_nor_doubles_it(flutter, after):
    assert kinds(held((0.3, 1), (0, after), (flutter, 0.07), (0, 3), (0.3, 1))) == ["long_blink"]


def test_events_go_on_after_a_long_blink():
    gaps = held((0.3, 1), (0, 1.5), (0.3, 0.5), (0, 1.5), (0.3, 0.5), (0, 0.15), (0.3, 0.5))
    assert kinds(gaps) == ["long_blink", "long_blink", "blink"]


@pytest.mark.parametrize("seconds", [0.6, 3])
def test_narrow_lids_that_are_taken_for_shut_are_no_blink(seconds):
    assert events(held((0.2, 1), (0.075, seconds), (0.2, 1))) == []


@pytest.mark.parametrize("seconds", [0.3, 2])
def test_a_hand_that_hides_one_eye_and_seems_to_shut_the_other_is_nothing(seconds):
    assert events(*(held((0.3, 1), (gap, seconds), (0.3, 1)) for gap in (HIDDEN, 0))) == []


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
@pytest.mark.parametrize("seconds", [0.27, 0.8, 4])
def test_a_wink_of_any_length_is_one_event(fps, seconds):
    winking = held((0.3, 1), (0, seconds), (0.3, 1), fps=fps)
    [wink] = events([0.3] * len(winking), winking, fps=fps)
    assert wink == ("wink_left", pytest.approx(1, abs=1 / fps), pytest.approx(min(seconds, 1), abs=1.6 / fps))


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
def test_a_blink_whose_lids_are_not_together_is_no_wink(fps):
    early, late = (held((0.3, 1 + lag), (0, 0.33), (0.3, 1 - lag), fps=fps) for lag in (0, 1 / 15))
    assert kinds(early, late, fps=fps) == ["blink"]


def test_a_twitch_is_shorter_than_a_wink():
    twitch = held((0.3, 1), (0, 0.1), (0.3, 1))
    assert [kinds(twitch, [0.3] * len(twitch), wink=least) for least in (0.2, 0.08)] == [[], ["wink_right"]]


def test_a_pause_in_the_frames_is_no_closure():
    watcher = LidWatcher(EventTimes())
    frames = [(0.3, 0), (0.3, 0.03), (0, 0.07), (0, 1.5), (0.3, 1.53), (0.3, 1.57)]
    assert not any(watcher.events(eye(gap), eye(gap), t) for gap, t in frames)
