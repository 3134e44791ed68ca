from collections import deque
from functools import cache
from itertools import count

import numpy as np
import pytest

from pupiledge import Gaze
from pupiledge.behaviour.sitting import CHECKED_DOTS, DRIFT_DOTS, FITTED_DOTS, Sitting
from pupiledge.records.sample import NO_FACE
from pupiledge.vision.orientation import Orientation
from support.desks import Desk, with_gazes

STILL_HEAD = Desk().look((0, 0)).head


@cache
def gazing(x, y, offset=(2, -4)):
    return Desk(offset=offset).look((x, y))._replace(gazes=())


def sit(behave=lambda dot, seconds: gazing(*dot.at), fps=30, network=0.02, eye=0.25, noise=0.4, drifted=None):
    """`behave` is given the dot that the eyes know of, and for how long they have. Gives the outcome, time and dots."""
    sitting, rng = Sitting(Orientation(90), 1.6, drifted), np.random.default_rng(0)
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
        if outcome := sitting.add(sample, t):
            return outcome, t, [dot.at for _, dot in asked][1:]


def miss(calibration, **drift):
    return abs(np.subtract([calibration.point(gazing(*dot, **drift)) for dot in FITTED_DOTS], FITTED_DOTS)).max()


@pytest.mark.parametrize(
    "conditions",
    [{}, {"fps": 2}, {"fps": 120}, {"network": 0.4}, {"network": 0.8}, {"eye": 1.2, "noise": 1}, {"noise": 1.3}],
    ids=str,
)
def test_it_ends_within_a_minute_on_dots_that_were_not_fitted(conditions):
    (calibration, _, points, error), seconds, dots = sit(**conditions)
    assert seconds < 60 and miss(calibration) < 0.025 and calibration.rotate == 90
    assert dots[-1] in CHECKED_DOTS and set(points) <= set(CHECKED_DOTS) - set(FITTED_DOTS)
    misses = np.vstack([np.subtract(found, dot) for dot, found in points.items()]) / (1, 1.6)
    assert calibration.error == error == pytest.approx(np.hypot(*misses.T).mean())
    assert calibration.grid == (8, 6) or "noise" in conditions


@pytest.mark.parametrize("spoilt", [FITTED_DOTS[3], CHECKED_DOTS[1]])
@pytest.mark.parametrize("instead", [gazing(0.5, 0.1), gazing(0, 0)._replace(gaze=Gaze(0, 0, False))])
def test_a_dot_spoilt_by_a_glance_away_or_shut_eyes_is_repeated(spoilt, instead):
    outcome, _, dots = sit(lambda dot, _: instead if dot.at == spoilt and not dot.again else gazing(*dot.at))
    assert dots.count(spoilt) == 2 and len(dots) == 22 and miss(outcome.calibration) < 0.02
    assert outcome.calibration.grid == (8, 6)


def test_a_blink_at_every_dot_costs_only_time():
    def blinking(dot, seconds):
        return gazing(*dot.at)._replace(gaze=Gaze(0, 30, False)) if 0.4 < seconds < 0.7 else gazing(*dot.at)

    outcome, seconds, _ = sit(blinking)
    assert miss(outcome.calibration) < 0.012 and sit()[1] + 5 < seconds < 60


def test_a_short_glance_away_is_no_part_of_a_look():
    outcome = sit(lambda dot, seconds: gazing(0.5, 2) if 0.4 < seconds < 0.47 else gazing(*dot.at))[0]
    assert outcome.error < 0.02 and outcome.calibration.grid == (8, 6)


def test_a_dot_comes_back_only_once():
    lost, elsewhere = FITTED_DOTS[2], FITTED_DOTS[7]
    outcome, _, dots = sit(lambda dot, _: {lost: NO_FACE, elsewhere: gazing(0.9, 0.1)}.get(dot.at) or gazing(*dot.at))
    assert (dots.count(lost), dots.count(elsewhere), len(dots)) == (2, 2, 23) and miss(outcome.calibration) < 0.02


def test_a_slow_sitting_makes_do_with_fewer_dots_but_not_with_too_few():
    outcome, seconds, dots = sit(network=1)
    assert outcome.calibration and len(dots) < 21 and seconds < 60
    assert sit(network=2.5)[0].calibration is None


def test_eyes_that_are_shut_at_first_are_waited_for_and_their_held_gaze_is_not_taken():
    def behave(dot, seconds):
        return gazing(*dot.at) if seconds > 1.2 or dot.number != 1 else gazing(0, 0)._replace(gaze=Gaze(9, 9, False))

    outcome, _, dots = sit(behave)
    assert len(dots) == 21 and miss(outcome.calibration) < 0.02


def test_too_few_steady_looks_are_refused_though_they_would_fit():
    seen = FITTED_DOTS[::3] + CHECKED_DOTS
    outcome, _, dots = sit(lambda dot, _: gazing(*dot.at) if dot.at in seen else NO_FACE, network=0.1)
    assert outcome.calibration is None and not set(dots) & set(CHECKED_DOTS)


def test_four_failures_in_a_row_end_it_early():
    assert len(sit(lambda dot, _: NO_FACE)[2]) == 4


def test_a_dot_that_was_shown_earlier_does_not_start_a_look():
    sitting = Sitting(Orientation(), 1.6)
    sitting.shown(sitting.dot.number - 1)
    assert not any(sitting.add(gazing(*sitting.dot.at), number / 10) for number in range(40)) and not sitting.progress


def anywhere(dot):
    return gazing(*np.random.default_rng(dot.number).random(2))


@pytest.mark.parametrize(
    ("behave", "cause"),
    [
        (lambda dot, _: NO_FACE, "could not be seen"),
        (lambda dot, _: gazing(0.5, 0.5), "did not follow the dots"),
        (lambda dot, _: gazing(dot.at[0], 0.5), "did not follow the dots"),
        (lambda dot, _: anywhere(dot), "did not rest on the dots"),
        (lambda dot, _: anywhere(dot)._replace(head=STILL_HEAD._replace(bearing=dot.number)), "head moved"),
        (lambda dot, _: anywhere(dot)._replace(head=STILL_HEAD._replace(yaw=2 * dot.number)), "head moved"),
        (lambda dot, _: anywhere(dot)._replace(head=STILL_HEAD._replace(distance=1 + dot.number)), "head moved"),
        (lambda dot, _: gazing(*dot.at) if dot.at in FITTED_DOTS else gazing(0.5, 1 - dot.at[1]), "did not rest"),
        (lambda dot, _: gazing(*dot.at)._replace(id=1 + (dot.number > 5)), "another person"),
    ],
)
def test_a_bad_result_is_refused_with_its_likely_cause(behave, cause):
    outcome, seconds, _ = sit(behave)
    assert outcome.calibration is None and cause in outcome.cause and seconds < 60


def test_a_refusal_at_the_check_still_shows_where_the_gaze_went():
    outcome = sit(lambda dot, _: gazing(*dot.at) if dot.at in FITTED_DOTS else gazing(0.5, 1 - dot.at[1]))[0]
    assert outcome.calibration is None and set(outcome.points) == set(CHECKED_DOTS) and outcome.error > 0.25


def test_a_check_that_only_a_left_out_eye_saw_is_refused():
    def behave(dot, _):
        own = gazing(*dot.at).gaze
        return with_gazes(gazing(*dot.at), *((own, None) if dot.at in FITTED_DOTS else (None, own)))

    assert sit(behave)[0].calibration is None


def test_a_page_that_has_gone_ends_it():
    assert "page stopped" in sit(network=10, eye=-9)[0].cause


def test_one_dot_corrects_drift_but_not_a_look_elsewhere():
    first = sit()[0].calibration
    outcome, seconds, dots = sit(lambda dot, _: gazing(*dot.at, offset=(-3, -6)), drifted=first)
    assert len(dots) == 1 and seconds < 3 and outcome.calibration.grid == first.grid
    assert miss(outcome.calibration, offset=(-3, -6)) < 0.02
    assert "too far from the dot" in sit(lambda dot, _: gazing(dot.at[0] + 0.7, 0.5), drifted=first)[0].cause


def test_a_stare_corrects_nothing_but_eyes_that_were_on_the_dot_already_get_another():
    first = sit()[0].calibration
    assert "did not rest on the dots" in sit(lambda dot, _: gazing(0.6, 0.7), drifted=first)[0].cause
    outcome, _, dots = sit(lambda dot, _: gazing(*(dot.at if dot.number else DRIFT_DOTS[0])), drifted=first)
    assert dots == [*DRIFT_DOTS] and miss(outcome.calibration) < 0.02
