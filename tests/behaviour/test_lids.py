"""Scripted lids. A span is a gap and its seconds; a pair of gaps is the right eye's and the left's."""

import itertools

import numpy as np
import pytest

from pupiledge import EventTimes, Eye
from pupiledge.behaviour import lids
from pupiledge.behaviour.events import EventWatcher
from pupiledge.behaviour.lid_levels import Level

HIDDEN = Eye(0, 0, 0, 0, 0, 1, False, "hidden", 0.3)  # outside the frame, where the fit may be sure of anything
WIDE = (0.3, 1)
PAUSE = "no frames"
at_any_rate = pytest.mark.parametrize("fps", [15, 30, 60, 120])


def eye(gap, state=None, u=0.0, v=0.0, confidence=1.0):
    state = state or ("shut" if gap < 0.08 else "open")
    return Eye(0, 0, u, v, 0, confidence, state == "open", state, gap)


def told(*spans, fps=30, use_eye="both", **times):
    """Gives when each event was told, and the event."""
    watcher, found = EventWatcher(EventTimes(**times), use_eye), []
    frames = [gaps for gaps, seconds in spans for _ in range(max(round(seconds * fps), 1))]
    for k, gaps in enumerate(frames):
        if gaps is not PAUSE:
            right, left = (e if isinstance(e, Eye) else eye(e) for e in (gaps if type(gaps) is tuple else (gaps, gaps)))
            found += [(k / fps, event) for event in watcher.events(right, left, None, k / fps)]
    return found


def events(*spans, **options):
    return [event for _, event in told(*spans, **options)]


def kinds(*spans, **options):
    return [event.kind for event in events(*spans, **options)]


def about(kind, start, duration, slack=0.04):
    return kind, pytest.approx(start, abs=slack), pytest.approx(duration, abs=slack)


def ramp(first, last, seconds):
    return [(gap, 1 / 30) for gap in np.linspace(first, last, round(30 * seconds)).tolist()]


def noisy(gap, deviation, seconds):
    return [(abs(gap), 1 / 30) for gap in np.random.default_rng(0).normal(gap, deviation, 30 * seconds).tolist()]


@at_any_rate
@pytest.mark.parametrize("usual", [0.06, 0.2, 0.4])
def test_a_blink_has_its_times_at_any_rate_and_with_any_lids(fps, usual):
    assert events((usual, 1), (0.01, 0.2), (usual, 1), fps=fps) == [about("blink", 1, 0.2, 1 / fps)]


def test_a_blink_lasts_from_the_lids_fall_to_their_rise():
    assert events(WIDE, (0, 0.1), (0.14, 0.1), WIDE) == [about("blink", 1, 0.2)]
    assert events(WIDE, (0.275, 0.1), (0.2, 0.1), (0, 0.1), (0.09, 0.07), (0.14, 0.13), WIDE) == [
        about("blink", 1.1, 0.4)
    ]


def test_lids_that_part_for_longer_than_a_flutter_blink_twice():
    assert events(WIDE, (0, 0.1), (0.15, 0.23), (0, 0.1), WIDE) == [about("blink", 1, 0.1), about("blink", 1.33, 0.1)]


BLINKS = {
    "no frame shows it shut": [(0.2, 0.03), (0.1, 0.03), (0.2, 0.03)],
    "the pupils sink a little with the lids": [(eye(0.18, v=0.06), 0.17)],
    "they sink far, too briefly for a glance": [(eye(0.2, v=0.09), 0.1)],
    "they seem to sink far as one eye shuts": [((eye(0.05, v=0.2), eye(0.2, v=0.2)), 0.17)],
    "one frame shows it": [(0, 0.03)],
    "one lid lags behind": [((0, 0.3), 0.07), (0, 0.27), ((0.3, 0), 0.07)],
    "the left eye seems open": [((0.03, 0.14), 0.5)],
    "the right eye seems open": [((0.14, 0.03), 0.5)],
    "only one lid meets": [((0.03, 0.2), 0.1)],
    "the eyes seem hidden for a moment": [(0, 0.1), (HIDDEN, 0.1), (0, 0.1)],
    "they are hidden as they open": [(0, 0.1), (HIDDEN, 0.1)],
    "the lids rise slowly": [(0, 0.1), (0.1, 0.1), (0.2, 0.2)],
    "they bounce": [(0, 0.1), (0.1, 0.07), (0, 0.1)],
    "the eyes then look down": [(0, 0.1), (0.12, 2)],
    "they then look far down": [(0, 0.1), (0.14, 0.07), (eye(0.05, "open"), 2)],
    "they are hidden and then look down": [(0, 0.1), (HIDDEN, 0.1), (0.12, 2)],
    "they part and are then hidden": [(0, 0.1), (0.12, 0.07), (HIDDEN, 1)],
    "the left eye stays hidden": [((0.3, HIDDEN), 0.2), ((0, HIDDEN), 0.2), ((0.3, HIDDEN), 0.2)],
    "one eye seems hidden as they shut": [((HIDDEN, 0), 0.03), (0, 0.15)],
    "the lids do not meet while the eyes look down": [(0.2, 1), (0.12, 0.1), (0.2, 1)],
    "the same after a hand has passed": [(HIDDEN, 0.1), (0.2, 1), (0.12, 0.1), (0.2, 1)],
    "one eye is hidden as the other looks down": [((HIDDEN, 0.1), 1), ((HIDDEN, 0), 0.2), ((HIDDEN, 0.1), 1)],
    "the eyes open crossed": [(0, 0.1), ((eye(0.22, u=0.15), eye(0.22, u=-0.15)), 1)],
    "one eye then stays shut": [(0, 0.1), ((0, 0.3), 3)],
}
NOTHINGS = {
    "a glance down": [(0.16, 0.4)],
    "a glance down that ends slowly": [(0.12, 0.2), (0.2, 0.2)],
    "a glance down as quick as a blink": [(eye(0.2, v=0.09), 0.15)],
    "reading": [(0.12, 3)],
    "a look at the lap": [(0.2, 0.07), (0.09, 2), (0.2, 0.07)],
    "narrow lids that are taken for shut": [(eye(0.12, "shut"), 2)],
    "lids that are taken for shut and fall by less than half": [(0.15, 1), (eye(0.09, "shut"), 2), (0.15, 1)],
    "narrow lids that once seem shut": [(0.085, 0.1), (0.075, 0.03), (0.085, 2)],
    "narrow lids of which one seems shut once": [((0.085, 0.2), 0.1), ((0.075, 0.2), 0.03), ((0.085, 0.2), 2)],
    "uneven lids of which one is taken for shut": [((eye(0.13, "shut"), 0.2), 0.5)],
    "a fit that slips for a frame": [(0.15, 0.03)],
    "a slight dip": [(0.22, 1), (0.18, 0.13), (0.22, 1)],
    "wide eyes that narrow for a moment": [(0.34, 1), (0.25, 0.13)],
    "a twitch of one lid": [((0, 0.3), 0.1)],
    "a hand": [(HIDDEN, 0.2)],
    "a hand that passes quickly": [(0.15, 0.07), (HIDDEN, 0.07), (0.22, 0.1)],
    "a hand whose edge looks like a lid": [(0, 0.03), (HIDDEN, 0.4), (0.15, 0.1)],
    "a hand whose edge looks like a wink": [((0, 0.3), 0.2), (HIDDEN, 0.4)],
    "a hand that hides the right eye and seems to shut the left": [((HIDDEN, 0), 2)],
    "a hand that hides the left eye as the right one narrows": [((0.15, HIDDEN), 0.13)],
    "a hand that hides the left eye and seems to shut the right": [((0, HIDDEN), 2)],
    "crossed eyes": [((eye(0.07, u=0.15), eye(0.1, u=-0.15)), 0.2), (0.18, 0.07)],
    "a pause in the frames": [(0, 0.03), (PAUSE, 1.5)],
}


@pytest.mark.parametrize("name", BLINKS)
def test_what_is_one_blink(name):
    assert kinds(WIDE, *BLINKS[name], WIDE) == ["blink"]


@pytest.mark.parametrize("name", NOTHINGS)
def test_what_is_no_event_and_does_not_hide_the_next(name):
    [blink] = events(WIDE, *NOTHINGS[name], WIDE, (0, 0.2), WIDE)
    assert blink == about("blink", 2 + sum(seconds for _, seconds in NOTHINGS[name]), 0.2)


@pytest.mark.parametrize("delay", [0.37, 0.5, 2])
def test_a_blink_during_a_downward_look_has_its_own_times(delay):
    assert events(WIDE, (0.15, delay), (0, 0.2), (0.15, 1)) == [about("blink", 1 + delay, 0.2)]


def test_a_blink_from_which_the_eyes_look_down_is_told_soon_and_so_is_the_next():
    [(when, first), (_, second)] = told(WIDE, (0, 0.2), (0.12, 0.5), (0, 0.2), (0.12, 1))
    assert [first, second] == [about("blink", 1, 0.2), about("blink", 1.7, 0.2)] and when < 1.55


@pytest.mark.parametrize("between", [0.3, 0.2])
def test_quick_blinks_are_told_apart_though_the_lids_do_not_rise_all_the_way(between):
    assert kinds(WIDE, *[(0, 0.13), (between, 0.1)] * 6, WIDE) == ["blink"] * 6


def test_the_rise_after_a_blink_is_not_taken_for_noise():
    rise = [(0.19, 0.07), (0.3, 0.13), (0.2, 0.07)]
    assert kinds(WIDE, *[(0.01, 0.13), *rise] * 5, WIDE, fps=15) == ["blink"] * 5


def test_lids_that_are_still_called_shut_as_a_blink_ends_give_no_second_one():
    assert kinds((0.07, 1), (0, 0.2), (0.045, 0.13), (0.07, 1)) == ["blink"]


def test_a_full_blink_does_not_hide_a_lesser_one():
    assert kinds(WIDE, (0, 0.1), WIDE, (0.2, 0.1), WIDE) == ["blink"] * 2


def test_pupils_that_rest_low_can_blink():
    assert kinds(*((eye(gap, v=0.1), seconds) for gap, seconds in (WIDE, (0.2, 0.1), WIDE))) == ["blink"]


def test_the_usual_gap_follows_eyes_that_open_wider():
    assert kinds((0.15, 1), (0.35, 2), (0.2, 0.13), (0.35, 1)) == ["blink"]


@pytest.mark.parametrize(("gap", "deviation"), [(0.25, 0.025), (0.005, 0.003)], ids=["open", "shut from the start"])
def test_noise_is_no_event(gap, deviation):
    assert not [event for event in events(*noisy(gap, deviation, 100)) if event.start > 1]


def test_eyes_that_were_never_seen_open_give_no_event():
    assert not events((0.012, 1), (0.001, 2), (0.012, 1))


def test_a_blink_is_found_through_noise():
    assert kinds(*noisy(0.25, 0.02, 3), (0.02, 0.2), *noisy(0.25, 0.02, 1)) == ["blink"]


def test_a_first_frame_that_reads_wide_brings_no_blink():
    assert not events((0.125, 0.03), (0.095, 0.13), (0.115, 1))


@pytest.mark.parametrize(
    ("before", "confidence", "gap", "found"),
    [(0.4, 0.4, 0.2, []), (1, 0.2, 0.2, []), (1, 0.5, 0.2, ["blink"]), (0.1, 0.1, 0.1, ["blink"])],
    ids=["blurred from the start", "blurred later", "a little less sure", "too narrow to be sure of"],
)
def test_blurred_eyes_give_no_event(before, confidence, gap, found):
    later = [(eye(each, confidence=confidence), 0.5) for each in (gap, 0.02, gap)]
    assert kinds((eye(gap, confidence=before), 0.5), *later) == found


@pytest.mark.parametrize("side", [1, -1])
def test_a_blurred_eye_that_reads_narrow_beside_a_wide_one_gives_no_event(side):
    for other in (0.3, 0.12):
        gaps = [(0.42 - other, other), (0, other), (0.42 - other, other)]
        assert not events(*((tuple(eye(gap, confidence=0.1) for gap in pair)[::side], 0.5) for pair in gaps))


@at_any_rate
@pytest.mark.parametrize("seconds", [0.6, 0.87])
def test_eyes_that_are_shut_for_less_than_a_long_blink_give_a_blink(fps, seconds):
    assert events(WIDE, (0.01, seconds), WIDE, fps=fps) == [about("blink", 1, seconds, 1 / fps)]


@at_any_rate
@pytest.mark.parametrize("seconds", [1.13, 20])
def test_a_long_blink_is_told_as_it_is_reached_and_its_closure_as_the_eyes_open(fps, seconds):
    [(reached, long_blink), (opened, closure)] = told(WIDE, (0.01, seconds), WIDE, fps=fps)
    assert [long_blink, closure] == [about("long_blink", 1, 1, 1 / fps), about("closure", 1, seconds, 1 / fps)]
    assert reached == pytest.approx(2, abs=1 / fps) and 0 < opened - 1 - seconds < 0.2


def test_the_time_of_a_long_blink_can_be_set():
    assert kinds(WIDE, (0, 0.55), long_blink=0.5) == ["long_blink"]
    assert kinds(WIDE, (0, 1.5), WIDE, long_blink=2) == ["blink"]


@pytest.mark.parametrize("flutter", [0.1, HIDDEN, eye(0.02, "open"), (0.02, 0.2)], ids=str)
@pytest.mark.parametrize("after", [0.5, 1.5])
def test_a_flutter_neither_puts_off_a_long_blink_nor_splits_its_closure(flutter, after):
    found = events(WIDE, (0.02, after), (flutter, 0.1), (0.02, 3), WIDE)
    assert found == [about("long_blink", 1, 1), about("closure", 1, after + 3.1)]


@pytest.mark.parametrize("doubt", [HIDDEN, eye(0.04, "open"), PAUSE], ids=str)
@pytest.mark.parametrize("flutter", [0.02, 0.3])
def test_a_closure_lasts_until_the_lids_are_seen_to_rise(doubt, flutter):
    found = events(WIDE, (0.02, 2), (flutter, 0.03), (doubt, 2), (0.02, 1), WIDE)
    assert found[1:] == [about("closure", 1, 5.03)]


@pytest.mark.parametrize("then", [0.12, (0, 0.3), (HIDDEN, 0.3)], ids=["look down", "one opens", "one is hidden"])
def test_a_closure_ends_however_the_eyes_open_and_blinks_go_on(then):
    assert kinds(WIDE, (0, 2), (then, 1), (0, 0.2), (then, 1)) == ["long_blink", "closure", "blink"]


def test_a_closure_ends_though_the_left_eye_is_hidden_and_reads_as_shut():
    assert kinds(WIDE, (0, 2), ((0.3, HIDDEN._replace(gap=0.0)), 0.3)) == ["long_blink", "closure"]
    assert kinds(WIDE, (0, 2), ((0.2, HIDDEN._replace(gap=0.0)), 0.3), (0, 0.2)) == ["long_blink", "closure"]
    assert kinds(WIDE, ((0, HIDDEN._replace(gap=0.0)), 0.2), WIDE) == []


@pytest.mark.parametrize("seconds", [1, 4])
def test_lids_that_sink_slowly_give_a_closure(seconds):
    assert kinds(WIDE, *ramp(0.3, 0.03, seconds), (0.03, 2), WIDE) == ["long_blink", "closure"]


def test_lids_that_seem_shut_before_they_meet_give_a_closure():
    assert kinds((0.13, 1), (0.078, 1), (0.05, 2), WIDE) == ["long_blink", "closure"]


@at_any_rate
@pytest.mark.parametrize("seconds", [0.2, 0.8, 4])
def test_a_wink_of_any_length_is_one_event(fps, seconds):
    found = events(WIDE, ((0.3, 0), seconds), WIDE, fps=fps)
    assert found == [about("wink_left", 1, min(seconds, 1), 1.6 / fps)]


WINKS = {
    "the other eye squints": [((0, 0.2), 0.5)],
    "the lid falls and rises slowly": [((0.15, 0.3), 0.1), ((0, 0.3), 0.3), ((0.15, 0.3), 0.1)],
    "the lid flutters": [((0, 0.3), 0.13), ((0.1, 0.3), 0.07), ((0, 0.3), 0.13)],
    "the eye seems hidden for a moment": [((0, 0.3), 0.13), (HIDDEN, 0.07), ((0, 0.3), 0.13)],
    "the eyes then look down": [((0, 0.3), 0.3), (0.2, 2)],
    "they have just looked down": [(0.24, 0.3), ((0, 0.24), 0.3)],
    "a hand has just passed": [(HIDDEN, 0.07), ((0, 0.3), 0.25)],
}


@pytest.mark.parametrize("name", WINKS)
def test_what_is_one_wink(name):
    assert kinds(WIDE, *WINKS[name], WIDE) == ["wink_right"]


def test_a_wink_ends_as_its_eye_opens_though_the_lid_stays_low():
    assert events(WIDE, ((0, 0.18), 0.3), ((0.15, 0.27), 2)) == [about("wink_right", 1, 0.3)]


def test_a_slow_frame_alone_is_no_wink():
    assert kinds(WIDE, (0.15, 0.1), WIDE, fps=8, wink=0.05) == ["blink"]


def test_the_time_of_a_wink_can_be_set():
    assert kinds(WIDE, ((0, 0.3), 0.1), WIDE, wink=0.08) == ["wink_right"]
    assert [kinds(WIDE, ((0, 0.3), seconds), WIDE, wink=1.5) for seconds in (1.2, 2)] == [[], ["wink_right"]]


@pytest.mark.parametrize("lost", [HIDDEN, 0.03], ids=["hidden", "shut"])
@pytest.mark.parametrize("side", [1, -1], ids=["left", "right"])
@pytest.mark.parametrize("before", [[], [WIDE]], ids=["from the start", "later"])
def test_one_eye_speaks_for_both_while_the_other_is_lost(lost, side, before):
    alone = (0.3, 2), (0, 0.2), (0.3, 0.03), (0, 0.2), WIDE, (0, 2), (HIDDEN, 1), (0, 2), WIDE
    found = events(*before, *(((gap, lost)[::side], seconds) for gap, seconds in alone))
    assert [event.kind for event in found[-4:]] == ["blink", "blink", "long_blink", "closure"]
    assert found[-1].duration == pytest.approx(5)


def test_an_eye_that_never_shuts_gives_winks_unless_the_other_is_chosen():
    spans = WIDE, ((0, 0.3), 0.3), WIDE, ((0, 0.3), 2), WIDE
    assert kinds(*spans) == ["wink_right"] * 2
    assert kinds(*spans, use_eye="right") == ["blink", "long_blink", "closure"]
    assert kinds(*spans, use_eye="left") == []


def test_a_clock_that_starts_again_ends_nothing():
    watcher = lids.LidWatcher(EventTimes())
    frames = [(0.3, 100), *((0, 100 + k / 30) for k in range(1, 60)), *((0.3, k / 30) for k in range(30))]
    frames += [(0, 1), (0, 1.1), (0.3, 1.2)]
    assert [e.kind for gap, t in frames for e in watcher.events(eye(gap), eye(gap), t)] == ["long_blink", "blink"]


def test_every_state_can_be_reached_and_has_a_move_for_every_level():
    assert set(lids.MOVES) == set(itertools.product(lids.State, Level))
    assert {*lids.MOVES.values(), *(to for _, to in lids.timed_moves(EventTimes()).values())} == set(lids.State)


@pytest.mark.parametrize("seed", range(5))
def test_whatever_the_lids_do_events_do_not_overlap_and_each_closure_has_its_long_blink(seed):
    rng, gaps = np.random.default_rng(seed), [0.3, 0.3, 0.2, 0.1, 0.02, 0.02, HIDDEN]
    pairs = [(gaps[a], gaps[a if rng.random() < 0.7 else b]) for a, b in rng.integers(len(gaps), size=(1000, 2))]
    found = told(*((pair, rng.exponential(0.4)) for pair in pairs), WIDE)
    assert {event.kind for _, event in found} == {"blink", "long_blink", "closure", "wink_left", "wink_right"}
    assert all(event.duration > 0 and event.start + event.duration < when + 0.02 for when, event in found)
    for (_, first), (_, second) in itertools.pairwise(found):
        assert (first.kind == "long_blink") == (second.kind == "closure") == (first.start == second.start)
        assert second.kind == "closure" or first.start + first.duration <= second.start + 1e-9
