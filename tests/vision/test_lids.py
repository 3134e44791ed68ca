"""Scripted fits, one every 0.04 s. A frame is a gap, or the right eye's and the left's."""

from dataclasses import replace

import pytest

from pupiledge import Tracker
from pupiledge.engine.kernels.fits import fit_type, packed, places_in
from pupiledge.engine.kernels.measuring import MEASURED, measure
from pupiledge.model.parts import EYE_POINTS, EYE_SCORES, ONE_Q12
from pupiledge.vision.lids import Lids

EYE = fit_type((*EYE_SCORES, "shut"), EYE_POINTS)
THRESHOLDS = replace(Tracker().bundle.thresholds, shut_gap=0.0)
HIDDEN = -1


def fit(gap):
    sure = 9 * ONE_Q12
    return EYE(
        1, -sure if gap == HIDDEN else sure, round(gap * ONE_Q12), sure, -sure if gap > 0.1 else sure, *[256] * 6
    )


def measured(*eyes):
    return measure(places_in(EYE, MEASURED), packed(eyes), (9, 9))


def judged(frames, use_eye="both", before=0.33, dt=0.04):
    lids = Lids(THRESHOLDS, use_eye)
    pairs = [gaps if isinstance(gaps, tuple) else (gaps, gaps) for gaps in (before, *frames)]
    return [lids.judge(measured(*map(fit, pair)), dt * bool(k)) for k, pair in enumerate(pairs)][1:]


def validity(*frames, **options):
    return "".join("v" if is_valid else "-" for _, _, is_valid, _ in judged(frames, **options))


@pytest.mark.parametrize(
    ("gaps", "valid"),
    [
        ([0.3, 0.2, 0.02, 0.2, 0.28, 0.315, 0.325], "------v"),
        ([0.2, 0.2, 0.2, 0.2], "--vv"),
        ([0.3, 0.27, 0.24, 0.21, 0.21, 0.21], "-----v"),
        ([0.12, 0.12, 0.12, 0.12, 0.12], "----v"),
        ([0.2, 0.19, 0.26, 0.27, 0.28, 0.29, 0.33], "------v"),
        ([0.02, 0.11, 0.14, 0.17, 0.2, 0.23, 0.26, 0.29, 0.33], "--------v"),
        ([0.02, *[0.2] * 5, 0.2], "-----vv"),
        ([0.02, 0.25, 0.2, 0.2, 0.2, 0.2], "-----v"),
        ([0.02, 0.28, 0.28, 0.28, 0.28, 0.2, 0.2, 0.2], "-------v"),
        ([0.4, 0.4, 0.32, 0.325], "vv--"),
        ([(0.02, 0.33)] * 4, "--vv"),
        ([(0.02, 0.14)] * 8, "--------"),
        ([(0.14, 0.02)] * 8, "--------"),
        ([(HIDDEN, 0.33), (0.33, HIDDEN), HIDDEN, 0.33], "vv-v"),
    ],
    ids=[
        "a blink",
        "a look down",
        "a slow look down",
        "lids that fall very far",
        "a blink in which the lids do not meet",
        "lids that rise slowly",
        "a blink that ends looking down",
        "lids that bounce",
        "lids that fall again as the wait runs out",
        "a look up and back",
        "a wink",
        "shut eyes of which the left seems open",
        "shut eyes of which the right seems open",
        "hidden eyes",
    ],
)
def test_the_gaze_is_not_valid_while_the_lids_may_be_blinking(gaps, valid):
    assert validity(*gaps) == valid


def test_noise_leaves_the_gaze_valid_with_wide_lids_and_with_narrow_ones():
    assert validity(0.02, 0.33, *[0.315, 0.34] * 4) == "-" + "v" * 9
    assert validity(*[0.11, 0.12] * 5, before=0.12) == "v" * 10


def test_small_falls_add_up():
    assert validity(0.317, 0.304) == "v-"


def test_narrow_eyes_that_were_shut_are_given_time_to_rise():
    assert validity(0.09, 0.11, 0.11, 0.11, 0.11, before=0.16) == "----v"


@pytest.mark.parametrize("score", ["presence", "accuracy"])
def test_confidence_is_that_of_the_lesser_score_and_no_gap_is_negative(score):
    *_, gap, confidence, _ = measured(fit(-0.01)._replace(**{score: 0}), fit(0.3))[0]
    assert (confidence, gap) == (0.5, 0)


@pytest.mark.parametrize("fps", [15, 30, 60, 120])
def test_a_look_down_waits_as_long_at_any_rate(fps):
    assert 0.05 <= validity(*[0.2] * fps, dt=1 / fps).index("v") / fps < 0.07


@pytest.mark.parametrize(("use_eye", "order"), [("right", 1), ("left", -1)])
def test_an_eye_that_is_not_used_has_no_say(use_eye, order):
    frames = [(0.33, 0.02), (0.15, 0.02), (0.15, 0.02), (0.15, 0.02), (0.02, 0.33)]
    assert validity(*(pair[::order] for pair in frames), use_eye=use_eye) == "v--v-"
    assert validity(*[(0.12, 0.02)[::order]] * 5, use_eye=use_eye) == "----v"
    assert validity((HIDDEN, 0.33)[::order], use_eye=use_eye, before=HIDDEN) == "-"


def test_the_gaze_is_held_for_a_second_and_then_follows_the_best_guess():
    weights = [sum(memory[-2:]) for *_, memory in judged([0.02] * 30)]
    assert not any(weights[:24]) and all(weights[25:])


def test_pictures_with_no_time_between_them_have_no_past():
    assert validity(0.12, 0.33, 0.2, dt=0.0) == "vvv"
