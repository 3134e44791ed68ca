"""What a person's looks and closures do to the pointer."""

import logging
import random

import pytest

from pupiledge.records.sample import NO_FACE
from pupiledge.sinks.hands_free.aiming import GazeAim
from pupiledge.sinks.hands_free.control import Control
from pupiledge.sinks.hands_free.delivery import FULL_SCALE, on_scale
from pupiledge.sinks.hands_free.head import HeadAim
from support.pointing import Sitter

A, B, C = (0.2, 0.3), (0.8, 0.7), (0.5, 0.9)


def near(place):
    return pytest.approx(place, abs=0.025)


def on_screen(place):
    return tuple(units / FULL_SCALE for units in on_scale(place))


class Desk:
    def __init__(self, click="none", head=False, **sitter):
        self.moves, self.clicks = [], []
        self.control = Control("mouse:", HeadAim(30) if head else GazeAim(), click, self)
        self.user = Sitter(self._send, **sitter).look(1)

    def _send(self, record):
        self.record = record
        self.control.send(record)

    def move(self, place):
        self.moves.append(on_screen(place))

    def press(self, place, lead):
        assert self.record.sample.gaze.valid
        self.clicks.append(on_screen(place))

    def follows(self):
        before = len(self.moves)
        self.user.look(0.4, A).look(0.4, C)
        return len(self.moves) > before


def test_clicks_are_off_until_asked_for():
    desk = Desk()
    desk.user.look(3, A).shut(1.5).look(1)
    assert desk.moves[-1] == near(A) and not desk.clicks


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_a_noisy_gaze_gives_a_still_pointer_that_keeps_up_with_a_glance(fps):
    desk = Desk(fps=fps, noise=0.015)
    desk.user.look(0.4, B)
    assert desk.moves[-1] == pytest.approx(B, abs=0.04)
    desk.user.look(1)
    desk.moves.clear()
    desk.user.look(3).look(1 / fps, A).look(2, B)  # with one wild frame
    assert not desk.moves


def test_the_edges_can_be_reached_and_a_look_away_does_nothing():
    desk = Desk("dwell")
    desk.user.look(0.9, (1.1, -0.1))
    assert desk.moves[-1] == near((1, 0))
    desk.user.look(3, (-0.5, 0.5))
    assert desk.moves[-1] == near((1, 0)) and not desk.clicks


@pytest.mark.parametrize("fps", [15, 120])
def test_a_dwell_clicks_once_until_the_pointer_has_left(fps):
    desk = Desk("dwell", fps=fps, noise=0.01, dwell=1.5)
    desk.user.look(1).look(1.4, A)
    assert not desk.clicks
    desk.user.look(0.5)
    assert desk.clicks == [near(A)]
    desk.user.look(3).shut(0.7).look(3).away(0.5).look(3).look(1, eyes="hidden").look(3)
    assert len(desk.clicks) == 1
    desk.user.look(0.4, B).look(0.6, A).shut(0.2).look(1.2)
    assert desk.clicks == [near(A)] * 2


def test_a_lost_face_starts_a_dwell_afresh():
    desk = Desk("dwell")
    desk.user.look(1).look(0.9, A).away(0.2).look(0.9)
    assert not desk.clicks


@pytest.mark.parametrize("left", [None, "shut", "hidden"])
def test_a_long_blink_clicks_on_opening_where_the_pointer_was_before_the_lids_fell(left):
    desk = Desk("blink", left=left)
    desk.user.look(2, A).shut(0.3).look(1).look(0.17, (0.2, 0.6)).shut(1.5)
    assert not desk.clicks and desk.moves[-1] != near(A)
    desk.user.look(1, B)
    assert desk.clicks == [near(A)]


@pytest.mark.parametrize(
    "act",
    [
        lambda user: user.shut(1.3).away(0.1),
        lambda user: user.shut(1.3).away(3),
        lambda user: user.shut(1.3).look(1, eyes="hidden"),
        lambda user: user.look(2, eyes="hidden"),
        lambda user: user.look(1, (2, 0.5)).shut(1.3),
        lambda user: user.shut(1.5).look(0.1).shut(2),
    ],
    ids=["lost", "gone", "then covered", "covered", "looking away", "a flutter on the way to a pause"],
)
def test_what_is_no_blink_click(act):
    desk = Desk("blink")
    act(desk.user.look(1, A)).look(2, A)
    assert not desk.clicks


@pytest.mark.parametrize("left", [None, "shut", "hidden"])
@pytest.mark.parametrize("click", ["none", "dwell", "blink"])
def test_pausing_and_resuming_never_click_and_never_toggle(click, left):
    desk = Desk(click, left=left)
    desk.user.look(0.8, B)
    for seconds in (3.2, 20):
        desk.user.shut(seconds).look(2).look(2, A)
        assert not desk.follows()
    desk.user.resume().look(3)
    assert desk.follows() and not desk.clicks
    desk.user.look(1.5, A).shut(1.3).look(0.5)
    assert desk.clicks == [near(A)] * (click != "none")


@pytest.mark.parametrize("seen", [0, 0.1, 0.6])
def test_a_gap_in_the_frames_does_not_hide_a_closure(seen):
    desk = Desk("blink")
    desk.user.look(1, A).shut(seen).seq += 11
    desk.user.shut(0.3).look(1)
    assert not desk.clicks
    desk.user.shut(seen).seq += 11
    desk.user.shut(1.2).look(1)
    assert desk.clicks == [near(A)]
    desk.user.shut(seen).seq += 25
    desk.user.shut(3.3).look(1)
    assert not desk.follows()


def test_a_gap_in_the_frames_does_not_turn_a_pause_into_a_click():
    desk = Desk("blink")
    desk.user.look(1, A).shut(0.4).seq += 12
    desk.user.shut(2.45).look(1)
    assert not desk.clicks and not desk.follows()


def test_the_place_of_resuming_gets_no_dwell():
    desk = Desk("dwell")
    desk.user.shut(4).look(1, A).resume().look(5)
    assert desk.moves[-1] == near(A) and not desk.clicks


@pytest.mark.parametrize("click", ["dwell", "blink"])
def test_another_person_does_not_resume_by_accident_and_the_user_can(click, caplog):
    caplog.set_level(logging.INFO)
    desk, rng = Desk(click), random.Random(2)
    desk.moves.clear()
    desk.user.away(6)
    for _ in range(30):
        desk.user.look(rng.uniform(0.3, 3), (rng.random(), rng.random())).shut(rng.uniform(0.1, 0.6))
    desk.user.look(1).shut(1.5).look(3).shut(1.5).look(1).shut(5).look(1).shut(1.5).look(3)
    desk.user.look(1, (2, 0.5)).resume()  # dozing, turned away
    assert not desk.moves and not desk.clicks
    desk.user.look(1, A).shut(1.5).look(0.3).away(0.1)
    desk.user.id += 1
    desk.user.look(0.5).shut(1.5).look(3)  # one long blink each
    assert not desk.follows()
    desk.user.away(60).resume()
    assert not desk.clicks and desk.follows()
    assert ["two long blinks" in message for message in caplog.messages] == [True, False]


def test_a_frame_with_no_point_is_not_taken_for_a_missing_calibration(caplog):
    desk = Desk()
    desk.user.look(0.5).calibrated = False
    desk.user.look(0.5)
    assert not caplog.messages


def test_with_no_calibration_it_says_so_once_and_starts_when_there_is_one(caplog):
    desk = Desk()
    desk.control = Control("mouse:", GazeAim(), "dwell", desk)
    desk.user.calibrated = False
    desk.user.look(2, B).away(2).look(2)
    assert not desk.follows() and not desk.clicks
    assert len(caplog.messages) == 1 and "pupiledge calibrate" in caplog.text
    desk.user.calibrated = True
    assert desk.follows()


def test_the_head_points_from_where_it_first_rested_and_resuming_recentres():
    desk = Desk(head=True)
    desk.user.calibrated = False
    desk.user.look(2.5, head=(5 - 7.5, -8 + 5.625))  # to the user's right, and down
    assert desk.moves[-1] == pytest.approx((0.75, 0.75), abs=0.01)
    desk.user.shut(4).resume().look(2)
    assert desk.moves[-1] == pytest.approx((0.5, 0.5), abs=0.01)


def test_with_the_head_a_dwell_waits_for_the_pointer_and_needs_the_eyes():
    desk = Desk("dwell", head=True)
    for step in range(30):  # the eyes are on the target all the while
        desk.user.look(0.1, A, head=(5 + 0.3 * step, -8))
    assert not desk.clicks
    desk.user.look(1.8)
    assert desk.clicks == [near((0.21, 0.5))]
    desk.user.look(3, head=(0, -8), eyes="hidden")
    assert desk.moves[-1] == near((0.67, 0.5)) and len(desk.clicks) == 1


def test_with_the_head_it_does_not_click_while_the_eyes_are_on_the_other_side():
    desk = after_a_click_at_a(head=True)
    desk.user.look(6, (0.1, 0.5), head=(-4, -8)).look(6, (0.8, 0.1), head=(-4, 0))
    assert len(desk.clicks) == 1


def test_a_mirror_does_not_affect_it():
    desk = Desk(head=True)
    desk.user.send = lambda record: desk.control.send(record._replace(sample=NO_FACE, seen=record.sample))
    desk.user.look(1, head=(11, -8))
    assert desk.moves[-1] == near((0.3, 0.5))


def after_a_click_at_a(**options):
    desk = Desk("dwell", **options)
    desk.user.look(1).look(2, A, head=(14, -12.5))
    assert desk.clicks == [near(A)]
    return desk


def smile(user):
    user.misread = 6.0
    user.look(3, (0.22, 0.52), eyes="smiling").misread = 0.0


NO_WISHES = {
    "blinks that drag the gaze": lambda user: [user.look(0.13, C).shut(0.2).look(1.5, A) for _ in range(5)],
    "lids that are slow to rise": lambda user: user.shut(0.2).look(0.4, C),
    "a smile": smile,
    "a smile that hardly narrows the eyes": lambda user: user.look(3, (0.22, 0.52)),
    "the lap": lambda user: user.look(0.15, C).look(2, (0.5, 2.3), head=(5, 5)),
    "just beside the screen": lambda user: user.look(3, (1.1, 0.5)),
    "just over it": lambda user: user.look(3, (0.5, 0.03)),
    "a nod to the lap": lambda user: user.look(3, (0.5, 1.2), head=(5, 0)),
    "a turn aside": lambda user: user.look(3, (-0.6, 0.4), head=(20, -8)),
}


@pytest.mark.parametrize("head", [False, True])
@pytest.mark.parametrize("act", NO_WISHES)
def test_what_is_no_wish_neither_clicks_nor_makes_a_dwell_ready(act, head):
    desk = after_a_click_at_a(head=head)
    NO_WISHES[act](desk.user)
    desk.user.look(3, A, head=(14.5, -12))
    assert len(desk.clicks) == 1
    desk.user.look(2, B, head=(-4, -3.5))
    assert desk.clicks[1:] == [near(B)]


ASTRAY = {
    "much less sure than usual": (False, {"at": B, "eyes": "unsure"}),
    "narrowed eyes near an edge": (False, {"at": (0.5, 0.92), "eyes": "smiling"}),
    "eyes far round in the head": (False, {"at": (0.9, 0.5), "head": (24, -8)}),
    "a head turned far": (False, {"at": B, "head": (-25, -8)}),
    "lowered lids": (True, {"at": B, "head": (-4, -3.5), "eyes": "lowered"}),
}


@pytest.mark.parametrize("look", ASTRAY)
def test_a_look_that_shows_signs_of_being_away_does_nothing_however_long_it_lasts(look):
    head, how = ASTRAY[look]
    desk = after_a_click_at_a(head=head)
    desk.user.look(10).look(40, **how).look(3, A, head=(14, -12.5))
    assert len(desk.clicks) == 1


@pytest.mark.parametrize("look", ["much less sure than usual", "lowered lids"])
def test_those_signs_are_still_known_after_it_has_resumed_by_itself(look):
    head, how = ASTRAY[look]
    desk = after_a_click_at_a(head=head)
    desk.user.look(20).away(2).look(1.2).look(15, **how)
    assert len(desk.clicks) == 1


def test_reading_something_beside_the_screen_does_not_make_that_pose_usual():
    desk = after_a_click_at_a()
    desk.user.look(30, head=(5, -8))
    for x in [1.6, 1.75] * 10:
        desk.user.look(0.4, (x, 0.3), head=(-28, -8))
    desk.user.look(3, B)
    assert len(desk.clicks) == 1


def test_an_eye_that_slips_onto_a_rim_gives_no_dwell_but_one_that_is_covered_does():
    desk = after_a_click_at_a()
    desk.user.left = "hidden"
    sitting_at(desk.user, 0, 0, 0.53).look(10, B)
    assert len(desk.clicks) == 1
    sitting_at(desk.user, 0, 0, 0.6).look(6, B)
    assert desk.clicks[1:] == [near(B)]


def test_eyes_that_are_harder_to_read_wherever_they_look_become_usual():
    desk = after_a_click_at_a()
    for place in [A, B] * 15:
        desk.user.look(0.7, place, eyes="unsure")
    desk.user.look(1.5, (0.5, 0.3), eyes="unsure")
    assert desk.clicks[1:] == [near((0.5, 0.3))]


UNCLEAR = {
    "at the rim": (False, {"at": (0.97, 0.5), "head": (0, -8)}),
    "narrowed eyes": (True, {"at": B, "head": (-4, -3.5), "eyes": "smiling"}),
    "a head at the edge": (True, {"at": (1, 0.5), "head": (-10.5, -8)}),
}


@pytest.mark.parametrize("look", UNCLEAR)
def test_an_unclear_look_clicks_only_if_it_stays_and_never_makes_a_dwell_ready(look):
    head, how = UNCLEAR[look]
    desk = after_a_click_at_a(head=head)
    for seconds in (2, 4):
        desk.user.look(20, A, head=(14, -12.5)).look(seconds, **how)
    desk.user.look(20, A, head=(14, -12.5))
    assert len(desk.clicks) == 1
    desk.user.look(5, **how)
    assert len(desk.clicks) == 2


def test_a_restless_look_at_the_rim_does_not_free_the_place_of_the_last_click():
    desk = after_a_click_at_a()
    desk.user.look(10, head=(5, -8))
    for y in [0.58, 0.45] * 4:
        desk.user.look(0.7, (0.97, y))
    desk.user.look(3, A)
    assert len(desk.clicks) == 1


def test_a_smile_on_the_next_button_only_puts_off_its_click():
    desk = after_a_click_at_a(head=True)
    desk.user.look(10).look(0.6, (0.28, 0.3), head=(11.3, -12.5)).look(1.5, eyes="smiling")
    assert len(desk.clicks) == 1
    desk.user.look(2)
    assert desk.clicks[1:] == [near((0.28, 0.3))]


def test_eyes_that_are_always_hard_to_read_reach_the_tile_below():
    desk, tiles = Desk("dwell"), [(0.875, 0.5), (0.375, 0.5), (0.375, 0.83)]
    for tile in tiles:
        desk.user.look(10, tile, eyes="dull")
    assert desk.clicks[-2:] == [near(tile) for tile in tiles[1:]]


@pytest.mark.parametrize(("error", "clicks"), [(0.02, 2), (0.08, 1)])
def test_the_larger_the_error_of_the_calibration_the_wider_the_unclear_rim(error, clicks):
    desk = after_a_click_at_a()
    desk.user.send = lambda record: desk._send(record._replace(calibration_error=error))
    desk.user.look(2, (0.5, 0.87))
    assert len(desk.clicks) == clicks


@pytest.mark.parametrize(("error", "clicks"), [(0.03, 2), (0.08, 1)])
def test_the_larger_the_error_of_the_calibration_the_further_the_gaze_must_move(error, clicks):
    desk = after_a_click_at_a()
    desk.user.send = lambda record: desk._send(record._replace(calibration_error=error))
    desk.user.look(6, (0.36, 0.3))
    assert len(desk.clicks) == clicks


@pytest.mark.parametrize("returns", [1, 6])
def test_misread_returns_do_not_free_the_place_of_the_last_click(returns):
    desk = after_a_click_at_a()
    for _ in range(returns):
        desk.user.look(2, (0.5, 2.3)).look(1, (0.3, 0.3))
    desk.user.look(3, (0.16, 0.3))
    assert len(desk.clicks) == 1


def test_a_far_eye_that_dims_in_a_corner_only_puts_off_the_click():
    desk = after_a_click_at_a()
    desk.user.look(20, head=(5, -8)).left = "unsure"
    desk.user.look(3, (0.92, 0.8))
    assert len(desk.clicks) == 1
    desk.user.look(2)
    assert desk.clicks[1:] == [near((0.92, 0.8))]


def test_a_look_is_unclear_if_the_better_eye_dims_and_the_other_is_always_poor():
    desk = after_a_click_at_a(left="unsure")
    desk.user.look(20).look(3, B, eyes="dull").look(3, A)
    assert len(desk.clicks) == 1


def test_a_slow_blink_does_not_start_a_dwell_again():
    desk = after_a_click_at_a()
    desk.user.look(0.8, B).shut(0.6).look(0.5)
    assert desk.clicks[1:] == [near(B)]


def test_looks_from_side_to_side_are_not_taken_for_turning_away():
    desk = after_a_click_at_a()
    desk.user.look(60).look(2, B, head=(-12, -8))
    assert desk.clicks[1:] == [near(B)]


def test_the_head_pointer_has_no_lag_of_its_own():
    desk = after_a_click_at_a(head=True)
    x, y = desk.moves[-1]
    desk.user.look(1 / 30, head=(12.5, -12.5))
    assert desk.moves[-1] == pytest.approx((x + 0.05, y), abs=0.002)


def test_the_head_pointer_learns_a_short_neck():
    desk = Desk(head=True)
    desk.user.neck = 0.08
    for yaw in (5, -5, 12, -5, 5):
        desk.user.look(2, head=(yaw, -8))
    x, y = desk.moves[-1]
    desk.user.look(1, head=(3, -8))
    assert desk.moves[-1] == pytest.approx((x + 2 / 30, y), abs=0.004)


def test_an_angle_that_reads_short_does_not_slow_the_head_pointer():
    desk = Desk(head=True)
    for pitch in (-16, 0, -16, -8, -2):  # as behind glasses
        desk.user.misread = -0.4 * (pitch + 8)
        desk.user.look(2, head=(5, pitch))
    assert desk.moves[-1] == pytest.approx((0.5, 0.5 + 6 / 22.5), abs=0.005)


def test_an_angle_that_is_read_late_does_not_move_the_head_pointer_at_rest():
    desk = Desk(head=True)
    desk.user.misread = 3.0
    desk.user.look(0.1, head=(5, -2))
    desk.moves.clear()
    desk.user.misread = 7.0
    desk.user.look(1)
    assert len({round(y, 3) for _, y in desk.moves}) == 1


def test_the_angles_have_no_say_while_an_eye_is_lost():
    desk = Desk(head=True)
    desk.user.left, desk.user.misread = "hidden", -12.0
    desk.user.look(3, head=(-1, -8))
    assert desk.moves[-1] == pytest.approx((0.7, 0.5), abs=0.005)


def test_a_turn_that_only_one_angle_shows_is_no_shift_of_the_body():
    desk = Desk(head=True)
    desk.user.misread = -5.0
    desk.user.look(2, head=(-1, -3))
    assert desk.moves[-1][1] > 0.65


def test_a_bowed_head_whose_eyes_seem_shut_still_moves_the_pointer_but_does_not_click():
    desk = Desk("dwell", head=True)
    desk.user.look(1).look(2, head=(5, 1), eyes="slits").look(2, head=(11, 1), eyes="slits")
    assert desk.moves[-1] == near((0.3, 0.9)) and not desk.clicks


def test_a_slow_drift_does_not_make_a_dwell_ready():
    desk = after_a_click_at_a()
    for step in range(30):
        desk.user.look(1, (0.2 + 0.01 * step, 0.3))
    assert desk.moves[-1] == near((0.48, 0.3)) and len(desk.clicks) == 1


@pytest.mark.parametrize("lap", [{"eyes": "shut", "head": (5, 3)}, {"eyes": "slits"}], ids=["bowed", "lids apart"])
def test_eyes_that_seem_shut_as_they_look_at_the_lap_neither_click_nor_pause(lap):
    desk = Desk("blink")
    for seconds in (2, 5):
        desk.user.look(1, A).look(seconds, **lap)
        assert desk.record.sample.gaze.valid is False
        desk.user.look(1, head=(5, -8))
    assert not desk.clicks and desk.follows()
    desk.user.look(12, **lap).look(1, head=(5, -8))  # asleep, perhaps
    assert not desk.follows()


def test_nor_do_they_if_they_were_unreadable_for_a_while_first():
    desk = Desk("blink")
    desk.user.look(1, A).look(1.5, head=(5, 3), eyes="unreadable").shut(4).look(1, head=(5, -8))
    assert not desk.clicks and desk.follows()


def test_the_head_pointer_takes_a_small_nudge_but_no_expression_and_no_shift_of_the_body():
    desk = after_a_click_at_a(head=True)
    x, y = desk.moves[-1]
    smile(desk.user)
    assert desk.moves[-1] == pytest.approx((x, y), abs=0.002)
    desk.user.look(1, A, head=(13.7, -12.5))
    assert desk.moves[-1] == pytest.approx((x + 0.006, y), abs=0.001)  # finer than a sweep
    for step in range(1, 16):
        desk.user.seat = (0.2 * step, 0.1 * step, 0.6)
        desk.user.look(1 / 30)
    desk.user.look(3)
    assert desk.moves[-1] == near((x, y)) and len(desk.clicks) == 1


def test_a_dwell_takes_longer_after_a_nudge():
    desk = after_a_click_at_a(head=True)
    desk.user.look(1, B, head=(-4, -3.5)).look(1.7, head=(-3.4, -3.5))
    assert len(desk.clicks) == 1
    desk.user.look(0.3)
    assert desk.clicks[1:] == [pytest.approx(desk.moves[-1], abs=0.001)]


def test_an_unsteady_head_still_gets_its_dwells():
    desk, rng = Desk("dwell", head=True), random.Random(3)
    desk.user.look(1)
    for _ in range(50):
        desk.user.look(0.2, A, head=(14 + rng.uniform(-0.5, 0.5), -12.5 + rng.uniform(-0.5, 0.5)))
    assert desk.clicks == [near(A)]


@pytest.mark.parametrize("head", [False, True])
@pytest.mark.parametrize("seconds", [1.5, 5])
def test_it_resumes_by_itself_after_a_short_loss_and_the_first_rest_does_not_click(seconds, head):
    desk = Desk("dwell", head=head)
    desk.user.look(1).away(seconds).look(4, A, head=(14, -12.5))
    assert desk.moves[-1] == near(A) and not desk.clicks
    desk.user.look(2, B, head=(-4, -3.5))
    assert desk.clicks == [near(B)]


def test_two_long_blinks_from_habit_after_it_has_resumed_do_not_click_but_one_does():
    desk = Desk("blink")
    desk.user.look(1).away(2).look(1, A).resume().look(3)
    assert not desk.clicks
    desk.user.away(2).look(1).shut(1.5).look(3, B)
    assert desk.clicks == [near(A)]


def test_a_click_that_awaited_a_second_long_blink_does_not_come_long_after():
    desk = Desk("blink")
    desk.user.look(1).away(2).look(1, A).shut(1.5).look(0.5).look(60, eyes="hidden").look(1, B)
    assert not desk.clicks


def sitting_at(user, *seat):
    user.seat = seat
    return user


def test_a_user_who_leans_out_of_the_picture_and_back_resumes():
    desk = Desk()
    desk.user.look(3)
    for bearing in range(0, 30, 2):
        sitting_at(desk.user, bearing, 0, 0.6).look(1 / 30)
    desk.user.away(2)
    for bearing in range(30, 0, -2):
        sitting_at(desk.user, bearing, 0, 0.6).look(1 / 30)
    assert desk.follows()


NO_RETURNS = {
    "too long": lambda user: user.away(6),
    "another place": lambda user: sitting_at(user.away(2), 8, 0, 0.6),
    "another size": lambda user: sitting_at(user.away(2), 0, 0, 0.7),
    "someone stayed between": lambda user: sitting_at(
        sitting_at(user.away(1.2), 20, 0, 1).look(1).away(1.2), 0, 0, 0.6
    ),
    "someone went by": lambda user: sitting_at(sitting_at(user.away(1.2), 20, 0, 1).look(0.1).away(1.2), 0, 0, 0.6),
    "someone got the user's id": lambda user: sitting_at(
        sitting_at(user.away(0.3), 16, 0, 0.8).look(0.2).away(0.9), 0, 0, 0.6
    ),
    "someone was never chosen": lambda user: user.away(0.5, bystander=True).away(1.5),
    "paused": lambda user: user.shut(4).look(1).away(2),
    "about to pause": lambda user: user.shut(2).away(2),
    "a frame was lost on the way to a pause": lambda user: user.shut(1.5).away(0.04).shut(2.5),
    "half a second was": lambda user: user.shut(1.5).away(0.6).shut(2),
    "back with the eyes shut": lambda user: user.shut(0.5).away(2).shut(4),
}


@pytest.mark.parametrize("act", NO_RETURNS)
def test_when_it_does_not_resume_by_itself(act):
    desk = Desk("dwell")
    NO_RETURNS[act](desk.user.look(1)).look(2)
    assert not desk.follows()
    desk.user.away(2).look(2)
    assert not desk.follows() and not desk.clicks
    desk.user.resume()
    assert desk.follows()
