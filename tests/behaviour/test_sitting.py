from collections import deque
from functools import cache
from itertools import count

import numpy as np
import pytest

from pupiledge import Event, Gaze
from pupiledge.behaviour.grading import judged
from pupiledge.behaviour.sitting import CIRCLE_DOT, DOTS, GuidedSitting, TimedSitting
from pupiledge.errors import UsageError
from pupiledge.records.sample import NO_FACE
from pupiledge.vision.orientation import Orientation
from support.desks import Desk

STILL_HEAD = Desk().look((0, 0)).head


@cache
def gazing(x, y, offset=(2, -4)):
    return Desk(offset=offset).look((x, y))._replace(gazes=())


def sit(behave=lambda dot, _: gazing(*dot.at), fps=15, network=0.02, eye=0.25, noise=0.4, circle=False, gap=(99, 0)):
    """`behave` is given the dot that the eyes know of, and for how long they have. Gives the sitting, time and dots.

    `gap` is when the frames stop and for how long. The tracker then gives a new id.
    """
    sitting, rng = GuidedSitting(circle), np.random.default_rng(0)
    asked = deque([(-9.0, sitting.dot._replace(number=0, at=(0.5, 0.5))), (0.0, sitting.dot)])
    for t in (number / fps for number in count()):
        if sitting.dot != asked[-1][1]:
            asked.append((t, sitting.dot))
        if t >= asked[-1][0] + 2 * network + 0.35:
            sitting.shown(sitting.dot.number)
        since, dot = next((at, dot) for at, dot in reversed(asked) if t >= at + network + 0.35 + eye)
        sample = behave(dot, t - since - network - 0.35 - eye)
        if sample.gaze:
            sample = sample._replace(gaze=Gaze(*rng.normal(sample.gaze[:2], noise), sample.gaze.valid))
        if not 0 <= t - gap[0] < gap[1]:
            sitting.add(sample._replace(id=2) if t > gap[0] else sample, t)
        if sitting.is_over:
            return sitting, t, [dot.at for _, dot in asked][1:]


def made(sitting):
    outcome = judged(sitting, None, Orientation(90), 1.6)
    assert outcome.wins and not sitting.cause
    return outcome.scored.calibration


def miss(calibration):
    return abs(np.subtract([calibration.point(gazing(*dot)) for dot in DOTS], DOTS)).max()


@pytest.mark.parametrize(
    "conditions",
    [{}, {"fps": 2}, {"fps": 120}, {"network": 0.4}, {"network": 0.8}, {"eye": 1.2, "noise": 1}, {"noise": 1.3}],
    ids=str,
)
def test_it_ends_within_a_minute_with_a_good_calibration(conditions):
    sitting, seconds, dots = sit(**{"fps": 30, "circle": True} | conditions)
    calibration = made(sitting)
    assert seconds < 60 and miss(calibration) < 0.025 and calibration.rotate == 90 and dots[-1] == CIRCLE_DOT
    assert calibration.grid == (8, 6) or "noise" in conditions


@pytest.mark.parametrize("instead", [gazing(0.5, 0.9), gazing(0, 0)._replace(gaze=Gaze(0, 0, False))])
def test_a_dot_spoilt_by_a_glance_away_or_shut_eyes_is_repeated(instead):
    sitting, _, dots = sit(lambda dot, _: instead if dot.at == DOTS[3] and not dot.again else gazing(*dot.at))
    assert dots.count(DOTS[3]) == 2 and len(dots) == 17 and miss(made(sitting)) < 0.02


def test_a_blink_at_every_dot_costs_only_time():
    def blinking(dot, seconds):
        return gazing(*dot.at)._replace(gaze=Gaze(0, 30, False)) if 0.4 < seconds < 0.7 else gazing(*dot.at)

    sitting, seconds, _ = sit(blinking, fps=30)
    assert miss(made(sitting)) < 0.012 and sit()[1] + 5 < seconds < 60


def test_a_short_glance_away_is_no_part_of_a_look():
    calibration = made(sit(lambda dot, seconds: gazing(0.5, 2) if 0.4 < seconds < 0.47 else gazing(*dot.at))[0])
    assert calibration.error < 0.02 and calibration.grid == (8, 6)


def test_a_dot_comes_back_only_once():
    odd = {DOTS[2]: NO_FACE, DOTS[7]: gazing(0.9, 0.1)}
    sitting, _, dots = sit(lambda dot, _: odd.get(dot.at) or gazing(*dot.at))
    assert [*map(dots.count, odd), len(dots)] == [2, 2, 18] and miss(made(sitting)) < 0.02


def test_a_slow_sitting_makes_do_with_fewer_dots_but_not_with_too_few():
    sitting, seconds, dots = sit(network=1.3)
    assert made(sitting) and len(dots) < 16 and seconds < 60
    assert not judged(sit(network=2.5)[0], None, Orientation(), 1.6).wins


def test_eyes_that_are_not_valid_at_first_are_waited_for_and_their_held_gaze_is_not_taken():
    def behave(dot, seconds):
        return gazing(*dot.at) if seconds > 1.2 or dot.number != 1 else gazing(0, 0)._replace(gaze=Gaze(9, 9, False))

    sitting, _, dots = sit(behave)
    assert len(dots) == 16 and miss(made(sitting)) < 0.02


@pytest.mark.parametrize("gap", [(0.1, 1.3), (5, 1.3), (5.7, 1.3), (9, 15), (26, 3)], ids=str)
def test_it_goes_on_after_a_gap_in_the_frames(gap):
    assert miss(made(sit(gap=gap, circle=True)[0])) < 0.02


def from_dot(number, instead):
    return lambda dot, _: instead(dot) if dot.number >= number else gazing(*dot.at)


@pytest.mark.parametrize("number", [6, 17])  # the last is the circle's
@pytest.mark.parametrize(
    ("instead", "cause", "seconds"),
    [
        (lambda dot: NO_FACE, "left the picture", 5),
        (lambda dot: gazing(*dot.at)._replace(id=2, head=STILL_HEAD._replace(distance=0.3)), "another took", 5),
        (lambda dot: gazing(*dot.at)._replace(id=2, head=STILL_HEAD._replace(bearing=25)), "another took", 5),
        (lambda dot: gazing(*dot.at)._replace(events=(Event("long_blink", 0, 1),)), "long blink", 1),
    ],
)
def test_leaving_or_a_long_blink_breaks_it_off(number, instead, cause, seconds):
    sitting, ended, _ = sit(from_dot(number, instead), circle=True)
    assert cause in sitting.cause and ended < 1.55 * (number - 1) + seconds


def test_looking_away_ends_it_with_no_calibration_even_after_many_good_dots():
    sitting, _, dots = sit(from_dot(10, lambda dot: gazing(1.6, 0.5)), circle=True)
    assert len(dots) == 14 and not judged(sitting, None, Orientation(), 1.6).wins


def test_a_dot_that_was_shown_earlier_does_not_start_a_look():
    sitting = GuidedSitting(False)
    sitting.shown(sitting.dot.number - 1)
    for number in range(70):
        sitting.add(gazing(*sitting.dot.at), number / 10)
    assert not sitting.looks and "not shown" in sitting.cause


def anywhere(dot):
    return gazing(*np.random.default_rng(dot.number).random(2))


@pytest.mark.parametrize(
    ("behave", "cause"),
    [
        (lambda dot, _: gazing(0, 0)._replace(gaze=Gaze(0, 0, False)), "could not be seen"),
        (lambda dot, _: gazing(0.5, 0.5), "did not follow the dots"),
        (lambda dot, _: gazing(dot.at[0], 0.5), "did not follow the dots"),
        (lambda dot, _: anywhere(dot), "did not rest on the dots"),
        (lambda dot, _: anywhere(dot)._replace(head=STILL_HEAD._replace(bearing=2 * dot.number)), "head moved"),
        (lambda dot, _: anywhere(dot)._replace(head=STILL_HEAD._replace(yaw=2 * dot.number)), "head moved"),
        (lambda dot, _: anywhere(dot)._replace(head=STILL_HEAD._replace(distance=1 + dot.number)), "head moved"),
    ],
)
def test_a_bad_result_is_refused_with_its_likely_cause(behave, cause):
    sitting, seconds, _ = sit(behave)
    outcome = judged(sitting, None, Orientation(), 1.6)
    assert not outcome.wins and cause in outcome.words and seconds < 60


def circling(desk, eyes_go_along):
    def behave(dot, seconds):
        turned = (12 * np.cos(seconds), 9 * np.sin(seconds), 0) if dot.circle else (0, 0, 0)
        return desk._replace(drag=desk.drag + eyes_go_along).look(dot.at, turned=turned)._replace(gazes=())

    return made(sit(behave, fps=8, circle=True)[0])


def test_a_circle_of_the_head_teaches_what_a_turn_does_unless_the_eyes_go_along():
    def turned_miss(calibration):
        return desk.miss(calibration, lambda sample: sample._replace(gazes=()), turned=(15, 0, 0))

    desk = Desk(drag=0.25)
    still = turned_miss(made(sit(circle=True)[0]))
    assert still > 0.08 and turned_miss(circling(desk, 0)) < still / 2
    assert turned_miss(circling(desk, 0.75)) == pytest.approx(still, abs=0.01)


def test_a_client_on_its_own_timer_gets_only_the_settled_gaze_and_a_limit():
    sitting, frames = TimedSitting(), count()
    for _ in range(99):
        sitting.add(NO_FACE, next(frames) / 15)  # nobody has sat down yet
    for last, dot in zip([(0.5, 0.5), *DOTS], DOTS[:5], strict=False):
        sitting.show(dot)
        for looked in [last] * 9 + [dot] * 20:
            sitting.add(gazing(*looked), next(frames) / 15)
    sitting.finish()
    assert miss(made(sitting)) < 0.02
    with pytest.raises(UsageError, match="at most 100 dots"):
        for number in range(101):
            sitting.show((number / 101, 0.5))
