"""What a calibration learns and refuses, on samples whose errors are known."""

from itertools import product

import numpy as np
import pytest

from pupiledge import Calibration, PupiledgeError
from pupiledge.behaviour.fitting import MOST_SAMPLES, fit_map
from pupiledge.behaviour.regression import ridge
from pupiledge.behaviour.screen_map import FEATURES
from pupiledge.records.mirroring import mirrored
from pupiledge.records.sample import NO_FACE, Appearance
from support.desks import DOTS, OTHER_DOTS, Desk, gazing, with_gazes

DESK = Desk()
LOOKS = [DESK.look(dot) for dot in DOTS]
ROW = [(x, 0.6) for x in np.linspace(0.05, 0.95, 9)]
MOVES = [(0, 0, -0.12), (0, 0, 0.2), (0.12, 0, 0), (-0.1, 0.08, 0.05)]


def shaky(samples, rng, right=1.0, left=1.0):
    return [with_gazes(s, rng.normal(s.gazes[0][:2], right), rng.normal(s.gazes[1][:2], left)) for s in samples]


def right_alone(sample):
    return with_gazes(sample, sample.gazes[0], None)


def left_alone(sample):
    return with_gazes(sample, None, sample.gazes[1])


@pytest.mark.parametrize(
    "desk",
    [
        DESK,
        Desk(aim=(0, 12), size=(0.53, 0.3)),
        Desk((0.5, 1.08), (0, -20)),
        Desk((-0.08, 0.5), (20, 0), offset=(2, 1)),
        Desk((1.08, 0.4), offset=(-2, -1)),
        Desk((1.3, -0.8), offset=(0.5, 1), size=(0.25, 0.18)),  # the dots fill a small window
    ],
)
def test_the_point_holds_from_other_seats_wherever_the_camera_is(desk):
    calibration = Calibration.fit([desk.look(dot) for dot in DOTS], DOTS)
    assert desk.miss(calibration) < 0.01
    assert max(desk.miss(calibration, moved=moved) for moved in MOVES) < 0.03


def test_a_lean_among_the_samples_shows_where_an_oddly_placed_camera_is():
    desk = Desk((0.3, -0.3), offset=(-6, -6))
    still, leaning = ([desk.look(dot, (0, 0, z * (-1) ** k)) for k, dot in enumerate(DOTS)] for z in (0, 0.08))
    still, leaning = (desk.miss(Calibration.fit(looks, DOTS), moved=(0, 0, 0.12)) for looks in (still, leaning))
    assert leaning < 0.03 < 0.05 < still


def test_looks_from_very_different_distances_all_count():
    looks = [DESK.look(dot, (0, 0, z)) for z in (-0.2, 0.6) for dot in DOTS]
    assert fit_map(looks, np.array(DOTS * 2)).weights.min() > 0.5


def test_a_head_that_is_nowhere_is_done_without():
    looks = [gazing(*dot)._replace(head=LOOKS[0].head._replace(distance=0)) for dot in DOTS]
    lost = looks[0]._replace(head=looks[0].head._replace(yaw=np.nan))
    tilted = gazing(0.3, 0.6)._replace(head=LOOKS[0].head._replace(roll=20))
    assert Calibration.fit([*looks, lost], DOTS + DOTS[:1]).point(tilted) == pytest.approx((0.3, 0.6), abs=1e-3)
    assert (
        Calibration.fit([*LOOKS, LOOKS[0]._replace(head=lost.head._replace(distance=1))], DOTS + DOTS[:1]).error < 0.01
    )


def test_it_learns_from_a_head_that_turns_though_all_turns_are_at_one_dot():
    desk, turns = Desk(drag=0.2), [(12 * np.cos(a), 9 * np.sin(a), 0) for a in np.linspace(0, 6, 60)]
    looks = [desk.look(dot) for dot in DOTS]
    circled = Calibration.fit(looks + [desk.look((0.5, 0.5), turned=turn) for turn in turns], DOTS + [(0.5, 0.5)] * 60)
    assert (
        desk.miss(circled, turned=(15, -8, 0))
        < 0.03
        < 0.08
        < desk.miss(Calibration.fit(looks, DOTS), turned=(15, -8, 0))
    )


def test_a_persons_own_offset_tilts_with_their_head():
    desk = Desk(offset=(1, -6))
    calibration = Calibration.fit([desk.look(dot, turned=(0, 0, -10)) for dot in DOTS], DOTS)
    assert desk.miss(calibration, turned=(0, 0, 20)) < 0.02


def test_a_pitch_that_is_mostly_noise_is_accepted_with_one_row_of_tiles():
    noise = np.tile([4, -4, -4, 4], 4)
    looks = [with_gazes(s, *[(s.gaze.yaw, 10 + noise[k] + k / 100)] * 2) for k, s in enumerate(LOOKS)]
    calibration = Calibration.fit(looks, DOTS)
    assert calibration.grid.columns > 4 and calibration.grid.rows == 1 and calibration.error > 0.1
    slid = DESK.look((0.9, 0.5), moved=(0.12, 0.08, 0))
    assert calibration.point(with_gazes(slid, *[(slid.gaze.yaw, 10)] * 2)) == pytest.approx((0.9, 0.5), abs=0.15)


def test_a_head_that_only_trembles_teaches_nothing():
    rng = np.random.default_rng(0)
    looks = shaky([DESK.look(dot, rng.normal(0, 0.002, 3), rng.normal(0, 0.3, 3)) for dot in DOTS], rng)
    calibration = Calibration.fit(looks, DOTS)
    assert DESK.miss(calibration, turned=(15, 10, 15)) < DESK.miss(calibration) + 0.01


def test_a_long_stare_at_one_dot_counts_as_one_look_and_is_thinned_out():
    stare = [with_gazes(LOOKS[0], *(np.add(own[:2], (1, 0)) for own in LOOKS[0].gazes))] * 3000
    noisy = shaky(LOOKS, np.random.default_rng(0))
    long, short = (Calibration.fit(noisy[1:] + stare[:count], DOTS[1:] + DOTS[:1] * count) for count in (3000, 1))
    assert long.point(LOOKS[5]) == pytest.approx(short.point(LOOKS[5]), abs=1e-4)
    assert len(fit_map(noisy[1:] + stare, np.array(DOTS[1:] + DOTS[:1] * 3000)).misses) == MOST_SAMPLES


def test_each_eyes_features_mend_what_its_angles_miss():
    def look(dot):
        error = 12 * (dot[0] - 0.5) * (dot[1] - 0.5)  # which no straight line can take up
        features = np.repeat([100 + 20 * error, 100 - 20 * error], FEATURES // 2).round().astype(np.uint8)
        sample = DESK.look(dot)._replace(appearance=Appearance([features.tobytes()] * 2))
        return with_gazes(sample, *(np.add(own[:2], (error, 0)) for own in sample.gazes))

    calibration, corner = Calibration.fit(map(look, DOTS), DOTS), look((0.9, 0.9))
    for sample in (corner, right_alone(corner), left_alone(corner)):
        assert calibration.point(sample) == pytest.approx((0.9, 0.9), abs=0.005)
    by_angles = Calibration.fit([look(dot)._replace(appearance=None) for dot in DOTS], DOTS).point(corner)
    assert calibration.point(corner._replace(appearance=None)) == pytest.approx(by_angles, abs=0.002)
    assert abs(by_angles.x - 0.9) > 0.03


def test_the_point_stays_when_either_eye_is_lost_or_a_sample_lacks_a_part():
    calibration = Calibration.fit(LOOKS, DOTS)
    changes = right_alone, left_alone, lambda s: s._replace(gazes=()), lambda s: s._replace(head=None)
    assert calibration.eyes == "both" and max(DESK.miss(calibration, change) for change in changes) < 0.006


@pytest.mark.parametrize(
    "left",
    [
        lambda own, k: (3, 5),
        lambda own, k: np.random.default_rng(k).normal(0, 10, 2),
        lambda own, k: (own.yaw, 5),
        lambda own, k: None,
        lambda own, k: own if k in (0, 3, 5, 15) else None,
    ],
    ids=["fixed", "wandering", "never up or down", "covered", "seldom seen"],
)
def test_an_eye_that_does_not_follow_the_dots_is_left_out(left):
    calibration = Calibration.fit([with_gazes(s, s.gazes[0], left(s.gazes[1], k)) for k, s in enumerate(LOOKS)], DOTS)
    assert calibration.eyes == "right" and calibration.error < 0.01
    assert DESK.miss(calibration, lambda sample: with_gazes(sample, sample.gazes[0], (-20, 9))) < 0.006
    assert calibration.point(left_alone(LOOKS[0])) is None


def test_a_shaky_eye_counts_for_little_but_serves_alone():
    calibration = Calibration.fit(shaky(LOOKS, np.random.default_rng(0), right=2.5, left=0.3), DOTS)
    assert DESK.miss(calibration, lambda s: with_gazes(s, np.add(s.gazes[0][:2], 4), s.gazes[1])) < 0.02
    assert DESK.miss(calibration, right_alone) < 0.08


def test_mirrored_samples_give_the_same_points():
    calibration = Calibration.fit([mirrored(sample, 640) for sample in LOOKS], DOTS)
    assert DESK.miss(calibration, lambda sample: mirrored(sample, 640), moved=(0.12, 0, 0.1)) < 0.03


def test_one_row_calibrates_left_and_right_alone():
    calibration = Calibration.fit(
        [DESK.look(dot) for dot in ROW], [(x, y + (-1) ** k / 50) for k, (x, y) in enumerate(ROW)]
    )
    assert calibration.grid == (8, 1) and calibration.error < 0.005
    assert calibration.point(DESK.look((0.2, 0.4), (0.05, 0, 0.15))) == pytest.approx((0.2, 0.62), abs=0.02)


@pytest.mark.parametrize("desk", [DESK, Desk(size=(0.2, 0.32))], ids=["wide", "upright"])
@pytest.mark.parametrize("noise", [0.5, 2])
def test_the_error_is_that_of_new_looks_though_the_features_could_fit_the_old_ones_exactly(desk, noise):
    rng = np.random.default_rng(0)

    def looks(dots):  # three frames of each look, which share its error
        samples = shaky([desk.look(dot) for dot in dots], rng, noise, noise)
        return [s for own in samples for s in [own._replace(appearance=Appearance([rng.bytes(FEATURES)]))] * 3]

    dots, others = list(product(np.linspace(0.05, 0.95, 6), repeat=2)), rng.random((40, 2))
    calibration = Calibration.fit(looks(dots), np.repeat(dots, 3, axis=0))
    misses = np.subtract([calibration.point(sample) for sample in looks(others)[::3]], others) * desk.size
    assert calibration.error == pytest.approx(np.hypot(*misses.T).mean() / desk.size[0], rel=0.25)


def test_leaving_a_group_out_gives_what_a_fit_without_it_gives():
    rng = np.random.default_rng(0)
    inputs, outputs, weights, groups = rng.normal(3, 1, (30, 5)), rng.normal(size=30), rng.random(30), np.arange(30) % 6
    leeway = rng.random(5)
    told = ridge(inputs, leeway, outputs, weights, groups)[1]
    for out in (groups == group for group in range(6)):
        offset, *slopes = ridge(inputs[~out], leeway, outputs[~out], weights[~out], groups[~out])[0]
        assert told[out] == pytest.approx(offset + inputs[out] @ slopes, abs=1e-4)


def test_unusable_samples_and_a_glance_away_are_left_out():
    samples = [gazing(*dot) for dot in DOTS] + [NO_FACE, gazing(5, 5, valid=False), gazing(0.9, 0.9), gazing(np.nan, 0)]
    calibration = Calibration.fit(samples, DOTS + [DOTS[0]] * 4)
    assert calibration.point(gazing(0.3, 1.2)) == pytest.approx((0.3, 1.2), abs=0.002) and calibration.error < 0.002
    assert calibration.point(NO_FACE) is calibration.point(gazing(0.5, 0.5, valid=False)) is None


def test_a_gaze_that_misses_the_screens_plane_is_far_off_on_its_own_side():
    point = Calibration.fit(LOOKS, DOTS).point(with_gazes(LOOKS[0], (10, 88), (10, 88)))
    assert 5 < point.y < 50


@pytest.mark.parametrize("dots", [DOTS, ROW, list(product((0.1, 0.5, 0.9), repeat=2))], ids=["16", "row", "9"])
def test_shuffled_targets_are_refused_and_shaky_honest_ones_are_not(dots):
    rng, looks = np.random.default_rng(0), [DESK.look(dot) for dot in dots]
    refused = 0
    for _ in range(20):
        samples = shaky(looks, rng, 2.5, 2.5)
        assert Calibration.fit(samples, dots).error < 0.15
        try:
            Calibration.fit(samples, rng.permutation(dots))
        except PupiledgeError as error:
            refused += "does not follow the targets" in str(error)
    assert refused >= (20 if len(dots) == 16 else 19)  # one order in twenty of so few dots is nearly right by chance


def test_three_dots_are_enough():
    dots = [(0.1, 0.1), (0.9, 0.2), (0.5, 0.9)]
    assert DESK.miss(Calibration.fit(shaky(map(DESK.look, dots), np.random.default_rng(0), 0.3, 0.3), dots)) < 0.03


@pytest.mark.parametrize(
    ("samples", "targets", "cause"),
    [
        ([], [], "0 of 0 samples have a valid gaze"),
        ([NO_FACE] * 16, DOTS, "0 of 16 samples have a valid gaze"),
        ([gazing(*dot, valid=False) for dot in DOTS], DOTS, "0 of 16 samples have a valid gaze"),
        (LOOKS[:2], DOTS[:2], "they show 2 targets; at least 3"),
        (LOOKS[::4], DOTS[::4], "one column"),
        ([gazing(0.5, 0.5)] * 16, DOTS, "the gaze hardly moves"),
        ([gazing(x, 0.5 + y / 50) for x, y in DOTS], DOTS, "the gaze hardly moves"),
        ([gazing(*xy) for xy in np.random.default_rng(0).normal(0, 0.03, (480, 2))], DOTS * 30, "hardly moves"),
        ([*map(right_alone, LOOKS[:2]), *map(left_alone, LOOKS[-2:])], DOTS[:2] + DOTS[-2:], "neither eye was seen"),
        ([NO_FACE], DOTS, "1 samples and 16 targets"),
        ([NO_FACE], [(960, 540)], "not pixels"),
        ([NO_FACE], [(float("nan"), 0)], "fractions of the screen"),
        ([NO_FACE], [0.5], "two numbers"),
        ([LOOKS[0]._replace(model="a"), LOOKS[1]._replace(model="b")], OTHER_DOTS[:2], "different models"),
    ],
)
def test_what_cannot_give_a_calibration_is_named(samples, targets, cause):
    with pytest.raises(PupiledgeError, match=cause):
        Calibration.fit(samples, targets)
