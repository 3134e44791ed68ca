import numpy as np
import pytest

from pupiledge import EventTimes, Gaze, PupiledgeError
from pupiledge.behaviour.events import EventWatcher
from pupiledge.behaviour.fixations import FixationWatcher
from support.recordings import FACE

BLIND = None


def told(*looks, fps=30, noise=0.2, **times):
    """Each look is a yaw and its seconds. Gives when each event was told, and the event."""
    watcher, rng = FixationWatcher(EventTimes(**times)), np.random.default_rng(0)
    yaws = [yaw for yaw, seconds in looks for _ in range(round(seconds * fps))]
    noises = np.broadcast_to(noise, len(yaws))
    gazes = [Gaze(*rng.normal((yaw or 0, 0), sd), yaw is not BLIND) for yaw, sd in zip(yaws, noises, strict=True)]
    return [(k / fps, event) for k, gaze in enumerate(gazes) for event in watcher.events(gaze, k / fps)]


def spans(events, kind):
    return [event[1:] for _, event in events if event.kind == kind]


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
def test_fixations_have_their_times_at_any_rate(fps):
    events = told((0, 0.6), (8, 0.4), (-5, 0.8), (9, 0.2), fps=fps)
    wanted = [pytest.approx(span, abs=1.01 / fps) for span in ((0, 0.6), (0.6, 0.4), (1, 0.8))]
    assert spans(events, "fixation") == wanted and len(events) == 3


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
@pytest.mark.parametrize("dwell", [0.6, 1.0])
def test_a_dwell_is_told_once_as_it_is_reached(fps, dwell):
    [(when, event)] = [pair for pair in told((0, 0.4), (9, 5), fps=fps, dwell=dwell) if pair[1].kind == "dwell"]
    assert (when, *event[1:]) == pytest.approx((0.4 + dwell, 0.4, dwell), abs=1.01 / fps)


def test_no_dwell_is_rounded_to_less_than_its_time():
    durations = [spans(told((0, k / 30), (9, 1.5)), "dwell")[-1][1] for k in range(60)]
    assert 1 <= min(durations) <= max(durations) < 1.04


@pytest.mark.parametrize("blind", [0.3, 1.1])
def test_a_blink_does_not_end_a_stay_and_does_not_count_towards_its_dwell(blind):
    [(when, event)] = told((3, 0.7), (BLIND, blind), (3, 1.5), (BLIND, blind), (3, 1.5))
    assert (when, event.kind, event.start) == (pytest.approx(1 + blind, abs=0.04), "dwell", 0)


def test_a_stray_frame_on_each_side_of_a_blink_cuts_no_fixation():
    events = told((0, 0.5), (9, 1 / 30), (BLIND, 0.3), (9, 1 / 30), (0, 0.3), (9, 0.2))
    assert spans(events, "fixation") == [pytest.approx((0, 1.13), abs=0.01)]


def test_no_dwell_is_told_on_a_stray_frame():
    [(when, _)] = told((0, 1), (9, 1 / 30), (0, 0.5))
    assert when == pytest.approx(31 / 30)


def test_a_stay_is_centred_on_its_mean_and_not_on_where_the_gaze_landed():
    assert len(spans(told((-1, 1 / 30), (0, 0.4), (1, 0.4), (9, 0.2), noise=0), "fixation")) == 1


def test_the_eyes_may_wander_in_a_dwell():
    events = told(*[(0, 0.3), (2.2, 0.3)] * 2, noise=0)
    assert (len(spans(events, "fixation")), len(spans(events, "dwell"))) == (3, 1)


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
def test_a_readers_jumps_do_not_widen_the_circle(fps):
    events = told(*[(0, 0.27), (2.5, 0.27), (20, 0.27)] * 12, (0, 0.2), fps=fps, noise=0.1)
    assert len(spans(events, "fixation")) == 36


def test_however_noisy_the_gaze_has_been_two_places_stay_apart():
    events = told((0, 10), (0, 0.3), (8, 0.3), (0, 0.3), noise=[6] * 300 + [0] * 27)
    assert spans(events, "fixation")[-1] == pytest.approx((10.3, 0.27), abs=0.01)


def test_a_stay_begins_with_a_valid_gaze():
    assert spans(told((BLIND, 0.5), (0, 0.5), (9, 0.2)), "fixation") == [pytest.approx((0.5, 0.5), abs=0.04)]


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
def test_a_gaze_that_wavers_slowly_has_the_same_circle_at_any_rate(fps):
    wavering = [(yaw, 1 / 15) for yaw in np.random.default_rng(0).normal(0, 1.2, 120)]
    assert spans(told(*wavering, (20, 0.2), fps=fps, noise=0), "fixation")[-1][1] > 5


def test_shut_eyes_end_a_stay():
    [(when, event)] = told((3, 0.7), (BLIND, 2), (3, 0.7))
    assert when < 2 and event == ("fixation", 0, pytest.approx(0.7, abs=0.04))


def test_a_lost_person_tells_their_fixation_once():
    watcher = EventWatcher(EventTimes())
    assert not any(watcher.events(FACE.right, FACE.left, FACE.gaze, k / 30) for k in range(16))
    assert watcher.end() == (("fixation", 0, 0.5),) and watcher.end() == ()


def test_the_circle_grows_with_the_persons_noise():
    events = told((0, 4), (20, 3), (0, 3), (20, 0.3), noise=1.2)
    assert spans(events, "fixation")[-2:] == [pytest.approx(span, abs=0.1) for span in ((4, 3), (7, 3))]


def test_eyes_that_keep_moving_do_not_dwell_and_a_passing_look_is_no_fixation():
    assert not spans(told(*((0.4 * k, 1 / 30) for k in range(150))), "dwell")
    assert len(spans(told((0, 0.5), (9, 0.25), (0, 0.5), (9, 0.2), fixation=0.3), "fixation")) == 2


def test_a_clock_that_starts_again_gives_no_negative_times():
    watcher = FixationWatcher(EventTimes())
    events = [e for k in [*range(100, 120), *range(40)] for e in watcher.events(Gaze(0, 0, True), k / 30)]
    assert [(event.kind, event.duration > 0) for event in events] == [("fixation", True), ("dwell", True)]


@pytest.mark.parametrize("wrong", [0, float("nan"), "1", 500])
def test_a_wrong_time_is_named(wrong):
    with pytest.raises(PupiledgeError, match="dwell must be from"):
        EventTimes(dwell=wrong)
