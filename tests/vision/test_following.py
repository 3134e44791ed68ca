"""What a track and a search do with each thing that the cascades may tell them."""

from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app.profiling import watched
from pupiledge.engine.kernels.detector import ALL_LEVELS, SKIP_EVEN_ROWS, SKIP_ODD_ROWS, Hit
from pupiledge.engine.kernels.fits import packed
from pupiledge.model.parts import ONE_Q12
from pupiledge.vision.faces import HEAD_ROOM, MAX_CANDIDATES, WINDOW_ROOM, Face, candidates, close_ups
from pupiledge.vision.following import FIRST_RUN, Track, means_of
from pupiledge.vision.searching import AT_A_TIME, QUICK, STILL, THOROUGH, WHOLE, Searcher
from support.scenes import AXIS, PORTRAIT, ROOM, placed, shut

TRACKER = Tracker()
FACE_HIT = max(TRACKER.engine.scan(PORTRAIT, 0, ALL_LEVELS))
DISTANCE_Q8 = 256 * abs(AXIS)


class Rig:
    """The real kernels. `calls` names those that ran, and `bend` may alter what one of them gives."""

    def __init__(self, has_follower=True, **thresholds):
        self.calls, self.history, self.bend = [], [], {}

        def wrap(name, kernel):
            def call(*arguments):
                self.calls.append(name)
                self.history.append((name, *arguments))
                return self.bend.get(name, lambda result: result)(kernel(*arguments))

            return call

        model = replace(TRACKER.bundle, thresholds=replace(TRACKER.bundle.thresholds, **thresholds))
        self.engine = watched(TRACKER.engine if has_follower else TRACKER.engine._replace(follower=None), wrap)
        self.means = means_of(model, self.engine)
        self.searcher = Searcher(self.means.faces, self.means.eyes, model.thresholds)
        self.track = Track(self.means, PORTRAIT, self.searcher.run(WHOLE, PORTRAIT)[0], 0.0)
        for _ in range(2 + FIRST_RUN):  # a sighting is not stepped from, and the first run is short
            self.track.follow(PORTRAIT, 0.0)
        self.calls.clear()
        self.history.clear()

    def follow(self, frame=PORTRAIT, now=0.03):
        """The cascades that it took, or None if the face was lost."""
        self.calls.clear()
        return (
            [name for name in self.calls if name not in ("look", "measure")] if self.track.follow(frame, now) else None
        )


def shifted(fit, eye_distances):
    moved = [value + round(eye_distances * DISTANCE_Q8) * (1 - k % 2) for k, value in enumerate(fit.points)]
    return fit._make((*fit[: fit.first_point], *moved))


def each(change):
    return lambda fits: [change(fit) for fit in fits]


def moved(eye_distances):
    return np.roll(PORTRAIT, round(eye_distances * abs(AXIS)), axis=1)


def test_open_eyes_at_rest_take_one_step_a_frame_and_a_whole_fit_now_and_then():
    rig = Rig(longest_run=3)
    assert [rig.follow() for _ in range(5)] == [["follow"]] * 3 + [["fit"], ["follow"]]


def test_the_whole_fit_that_a_move_brings_is_soon_made_again():
    rig, frame = Rig(longest_run=4), moved(0.03)
    assert rig.follow(frame) == ["follow", "fit"]
    rig.track._goes_on = False  # the picture stops dead, as no face would
    assert [rig.follow(frame) for _ in range(8)] == [["follow"]] * 2 + [["fit"]] + [["follow"]] * 4 + [["fit"]]


def test_steps_on_the_picture_of_a_whole_fit_do_not_drift_from_it():
    rig = Rig(longest_run=20)
    fitted = np.array([eye.points for eye in rig.track.eyes])
    assert [rig.follow() for _ in range(20)] == [["follow"]] * 20
    assert abs(fitted - [eye.points for eye in rig.track.eyes]).max() < 0.002 * DISTANCE_Q8


def test_a_long_step_brings_a_whole_fit_and_a_long_shift_a_second_one():
    assert Rig(longest_step=0.0).follow(moved(0.012)) == ["follow", "fit"]
    assert Rig(longest_step=0.0).follow(moved(0.11)) == ["follow", "fit", "fit"]


def test_a_shift_beyond_the_eye_cascades_reach_is_left_to_the_face_cascade():
    rig, bends = Rig(has_follower=False), iter([0.5, 0.5, 0, 0])
    start, rig.bend["fit_eyes"] = rig.track.line, each(lambda fit: shifted(fit, next(bends)))
    assert rig.follow() == ["fit_eyes", "fit_faces", "fit_eyes"] and start.shift_to(rig.track.line) < 0.03


@pytest.mark.parametrize("score", ["presence", "accuracy", "shut"])
@pytest.mark.parametrize("side", [0, 1])
def test_an_eye_in_doubt_gets_a_whole_fit(score, side):
    def doubt(followed):
        eyes = [*rig.means.eyes.named(followed[0])]
        eyes[side] = eyes[side]._replace(**{score: 0})
        return packed(eyes), rig.means.measure(packed(eyes), PORTRAIT.shape), *followed[2:]

    rig = Rig()
    rig.bend["follow"] = doubt
    assert rig.follow() == ["follow", "fit"]


def test_shut_eyes_are_not_stepped_from():
    rig, frame = Rig(), shut(0, picture=shut(1))
    rig.follow(frame)
    assert "follow" not in rig.follow(frame)


def test_movement_is_carried_forwards_and_noise_is_not():
    rig = Rig()
    for frame in (PORTRAIT, PORTRAIT, moved(0.05), moved(0.1)):
        rig.follow(frame)
    steps = [arguments for name, *arguments in rig.history if name == "follow"]
    assert [goes_on for _, _, goes_on in steps] == [False, False, False, True]


def test_the_whole_face_is_checked_now_and_then_which_ends_a_track_that_only_the_eyes_hold():
    rig = Rig()
    assert [rig.follow(now=now) for now in (0.7, 0.9, 1.0)] == [["follow"], ["fit", "fit_faces"], ["follow"]]
    rig.bend["fit_faces"] = each(lambda fit: fit._replace(passed=0))
    assert rig.follow(now=1.6) and rig.follow(now=1.8) is None


def test_a_check_that_puts_the_face_elsewhere_moves_the_eyes_there():
    rig = Rig()
    start, rig.bend["fit_faces"] = rig.track.line, each(lambda fit: shifted(fit, 0.7))
    assert rig.follow(now=0.9) == ["fit", "fit_faces", "fit_eyes"] and start.shift_to(rig.track.line) > 0.4


@pytest.mark.parametrize("side", [0, 1])
def test_an_eye_that_is_covered_moves_with_the_other_and_later_goes_where_the_face_puts_it(side):
    def cover(fits):
        fits[side] = shifted(fits[side], 0.08)._replace(presence=-5 * ONE_Q12)
        return fits

    rig = Rig(has_follower=False)
    start, rig.bend["fit_eyes"] = rig.track.line, cover
    assert rig.follow(moved(0.1))[-2:] == ["fit_faces", "fit_eyes"] and rig.track.line.dx == pytest.approx(
        start.dx, rel=0.02
    )
    assert rig.track.line.x - start.x == pytest.approx(0.1 * DISTANCE_Q8, rel=0.2)
    before = rig.track.eyes[side].pupil_x - rig.track.eyes[1 - side].outer_x
    assert rig.follow(moved(0.1), 1.2) and rig.track.eyes[side].pupil_x - rig.track.eyes[1 - side].outer_x != before


def test_two_eyes_that_are_both_seen_each_keep_their_own_fit():
    rig = Rig(has_follower=False)
    start, rig.bend["fit_eyes"] = rig.track.line, lambda fits: [fits[0], shifted(fits[1], 0.04)]
    assert rig.follow() and rig.track.line.dx > 1.03 * start.dx


@pytest.mark.parametrize(("face_logit", "is_kept"), [(1.5, True), (0.5, False)])
def test_hidden_eyes_count_against_a_face_but_only_so_far(face_logit, is_kept):
    rig = Rig(has_follower=False, keep_face=-1.0)
    rig.bend["fit_eyes"] = each(lambda fit: fit._replace(presence=-9 * ONE_Q12))
    rig.bend["fit_faces"] = each(lambda fit: fit._replace(presence=round(face_logit * ONE_Q12)))
    assert (rig.follow() is not None) == is_kept


@pytest.mark.parametrize(
    ("strayed", "presence", "is_kept"), [(0.2, 5, True), (0.4, 5, False), (0.04, -5, True), (0.2, -5, False)]
)
def test_an_eye_that_strays_from_its_face_is_put_back_and_doubted(strayed, presence, is_kept):
    rig = Rig()
    [(face, (true, _), *_)] = rig.searcher.at(PORTRAIT, rig.track.line)
    rig.bend["fit_eyes"] = each(lambda fit: shifted(fit, strayed)._replace(presence=presence * ONE_Q12))
    for eye, _ in (
        rig.means.eyes.fit_on_face(PORTRAIT, face),
        rig.means.eyes.fit_carefully(PORTRAIT, face, rig.track.eyes),
    ):
        assert (eye.pupil_x - true.pupil_x) / DISTANCE_Q8 == pytest.approx(strayed * is_kept, abs=0.06)
        assert (eye.passed, eye.accuracy > 0, eye.presence > 0) == (is_kept, is_kept, is_kept and presence > 0)


@pytest.mark.parametrize(
    "change",
    [
        lambda fit: fit._replace(passed=0),
        lambda fit: fit._replace(presence=-3 * ONE_Q12),
        lambda fit: fit._make((*fit[: fit.first_point], *[0] * len(fit.points))),
    ],
    ids=["gated", "unlikely", "collapsed"],
)
def test_what_is_no_face(change):
    rig = Rig()
    rig.bend["fit_faces"] = each(change)
    assert rig.means.faces.fit(PORTRAIT, rig.track.line) is None


def test_a_face_needs_more_evidence_to_be_found_than_to_be_kept():
    rig = Rig(has_follower=False)
    rig.bend["fit_faces"] = each(lambda fit: fit._replace(presence=0))
    rig.bend["fit_eyes"] = each(lambda fit: fit._replace(presence=ONE_Q12))
    assert rig.searcher.at(PORTRAIT, rig.track.line) == [] and rig.follow(now=0.9)


def test_quick_searches_take_the_rows_in_turn():
    rig = Rig()
    for kind in (QUICK, THOROUGH, QUICK, THOROUGH):
        rig.searcher.run(kind, ROOM)
    scans = [arguments for name, _, *arguments in rig.history if name == "scan"]
    skipped = [part & (SKIP_ODD_ROWS | SKIP_EVEN_ROWS) for _, part, *_ in scans]
    assert skipped == [SKIP_ODD_ROWS] * 2 + [SKIP_EVEN_ROWS] * 2
    assert scans[1][0] < scans[0][0]


@pytest.mark.parametrize("whole_misses", [False, True])
def test_a_glimpse_of_a_first_face_brings_a_whole_search_and_is_not_lost_to_it(whole_misses):
    rig, scans = Rig(), iter([True, not whole_misses])
    rig.bend["scan"] = lambda hits: hits * next(scans)
    assert len(rig.searcher.run(QUICK, PORTRAIT)) == 1 and rig.calls.count("scan") == 2


def test_a_known_face_costs_no_fit_and_a_sure_one_ends_the_search():
    rig = Rig()
    rig.bend["scan"] = lambda _: [FACE_HIT]
    assert rig.searcher.run(QUICK, PORTRAIT, [rig.track.line]) == [] and rig.calls == ["scan"]
    rig.bend["scan"] = lambda hits: [hit for hit in hits if abs(hit.level - max(hits).level) < 2 and hit.score > 200]
    rig.calls.clear()
    assert len(rig.searcher.run(WHOLE, PORTRAIT)) == 1 and rig.calls.count("fit_faces") <= 4


def test_a_small_face_does_not_hide_a_large_one_in_front_of_it():
    rig = Rig()
    small = rig.track.line._replace(dx=rig.track.line.dx // 3, dy=0)
    rig.means.faces.fit_twice = lambda frame, line: Face(99.0 + line.length, (), line)
    assert [face.line for face in rig.means.faces.among(PORTRAIT, [small, rig.track.line])] == [rig.track.line]


def test_the_windows_that_are_left_out_beside_a_face_are_only_those_that_have_no_room():
    line, scan = Rig().track.line, TRACKER.engine.scan
    every, beside = (
        scan(PORTRAIT, 0, ALL_LEVELS, *spared) for spared in ([], [(line.x >> 8, line.y >> 8, *WINDOW_ROOM)])
    )
    assert FACE_HIT not in beside and set(beside) < set(every)
    assert all(line.near(next(candidates([hit])), HEAD_ROOM) for hit in set(every) - set(beside))


def test_no_face_is_looked_for_where_a_followed_one_leaves_no_room():
    rig = Rig()
    small = rig.track.line._replace(x=rig.track.line.x + rig.track.line.dx // 2, dx=rig.track.line.dx // 3, dy=0)
    rig.bend["scan"] = lambda _: [FACE_HIT]
    assert rig.searcher.run(QUICK, PORTRAIT, [small]) == [] and rig.calls == ["scan"]


def test_beside_a_followed_face_a_thorough_search_is_spread_over_the_next_frames():
    rig, frame = Rig(), np.pad(PORTRAIT, ((0, 0), (0, 2400)))
    decoys = [Hit(9999, 0, 200 + 8 * k, 0) for k in range(2 * AT_A_TIME)]
    far, rig.bend["scan"] = [rig.track.line._replace(x=2900 * 256)], lambda hits: decoys + hits
    assert rig.searcher.run(THOROUGH, frame, far) == [] and rig.calls == ["scan"]
    found = []
    while rig.searcher.is_unfinished:
        rig.calls.clear()
        found.append(len(rig.searcher.go_on(frame, far)))
        assert rig.calls.count("fit_faces") <= 2 * AT_A_TIME
    assert found[:2] == [0, 0] and any(found)


@pytest.mark.parametrize(("rank", "known", "is_found"), [(1.5, False, True), (1.5, True, False), (5, False, False)])
def test_faint_candidates_are_tried_only_for_a_first_face_and_not_without_end(rank, known, is_found):
    rig, frame = Rig(), np.pad(PORTRAIT, ((0, 0), (0, 2400)))
    decoys = [Hit(9999, 0, 200 + 8 * (k % 60), 8 * (k // 60)) for k in range(round(rank * MAX_CANDIDATES))]
    rig.bend["scan"] = lambda hits: decoys + hits
    far = [rig.track.line._replace(x=2900 * 256)] * known
    assert bool(rig.searcher.run(WHOLE, frame, far)) == is_found


def test_hits_on_one_spot_are_one_candidate_and_fits_on_one_spot_one_face():
    rig = Rig(sure_face=99.0)
    rig.bend["scan"] = lambda hits: [max(hits)] * 5
    assert len(rig.means.faces.search(PORTRAIT, 100, 2**30 - 1)) == 1 and rig.calls.count("fit_faces") == 2
    lines = [rig.track.line._replace(x=rig.track.line.x + 999 * k) for k in (0, 0, 1, 2)]
    assert len(rig.means.faces.among(PORTRAIT, lines)) == 1


@pytest.mark.parametrize(("kind", "is_found"), [(QUICK, False), (THOROUGH, True), (WHOLE, True), (STILL, True)])
def test_a_close_up_that_the_detector_misses_is_found_by_all_but_a_quick_search(kind, is_found):
    rig = Rig()
    rig.bend["scan"] = lambda hits: []
    assert len(rig.searcher.run(kind, placed(320 + 150j, 270, size=(640, 400))[0])) == is_found


def test_hits_of_very_different_sizes_on_one_spot_are_two_candidates():
    assert len([*candidates([Hit(9, 0, 40, 40), Hit(8, 3, 18, 19)])]) == 2


def test_a_thumbnail_is_not_tried_as_a_close_up():
    assert close_ups(48, 64) and not close_ups(40, 64)


def test_a_sure_face_spares_the_faint_candidates():
    rig = Rig()
    rig.bend["scan"] = lambda hits: [max(hits), *(Hit(1, 0, 8 * (k % 20), 70 + 8 * (k // 20)) for k in range(80))]
    assert rig.means.faces.search(PORTRAIT, 100, 2**30 - 1) and rig.calls.count("fit_faces") < 2 * MAX_CANDIDATES


@pytest.mark.parametrize(("sure_face", "first"), [(0.0, "larger"), (99.0, "likelier")])
def test_sure_faces_rank_by_size_and_doubtful_ones_by_evidence(sure_face, first):
    frame = np.hstack([placed(160 + 200j, distance, size=(320, 480))[0] for distance in (45, 60)])
    rig = Rig(sure_face=sure_face)
    rig.bend["fit_faces"] = each(
        lambda fit: fit._replace(
            presence=fit.presence + 20 * ONE_Q12 * (fit.presence > 0 and fit.points[0] < 320 * 256)
        )
    )
    found = rig.searcher.run(STILL, frame)
    assert [sighting.face.line.x > 320 * 256 for sighting in found] == [first == "larger", first != "larger"]


def test_the_head_is_read_again_when_the_eyes_have_moved_and_twice_a_second_anyway():
    def readings(frames):
        rig = Rig()
        tracker = Tracker(TRACKER.bundle, rig.engine)
        for number, frame in enumerate(frames):
            tracker.update(frame, number / 30)
        return rig.calls.count("read_head")

    assert 3 <= readings([PORTRAIT] * 35) <= 4 and readings([moved(0.12 * k) for k in range(8)]) == 8


def test_a_new_field_of_view_holds_from_the_next_frame():
    tracker = Tracker()
    usual = tracker.update(PORTRAIT, 0.0).head.distance
    tracker.fov = 90
    assert tracker.update(PORTRAIT, 0.03).head.distance == pytest.approx(0.6 * usual, rel=0.05)


def test_the_appearance_remembers_frames_while_the_gaze_rests_and_none_of_shut_eyes():
    tracker, frames = Tracker(), [PORTRAIT] * 12 + [shut(0, picture=shut(1))] * 3 + [PORTRAIT] * 12
    counts = [len(tracker.update(frame, number / 30).appearance or ()) for number, frame in enumerate(frames)]
    assert counts[0] == 1 and 3 < counts[11] < 12 and counts[13] == 0 and next(filter(None, counts[14:])) == 1
