"""Which keys a person's closures and winks press."""

import pytest

from pupiledge.sinks.hands_free.switches import Switches
from support.pointing import Sitter


class Desk:
    def __init__(self, **chords):
        self.keys, chords = [], chords or {"long_blink": "space", "wink_left": "a", "wink_right": "b"}
        self.user = Sitter(Switches("keys:", chords, self).send).look(1)
        self.user.calibrated = False

    def press(self, chord, lead):
        self.keys.append(chord)


@pytest.mark.parametrize(("act", "seconds", "key"), [("shut", 1.5, "space"), ("wink", 0.4, "a"), ("wink", 2, "a")])
def test_a_key_is_pressed_once_as_the_eyes_open(act, seconds, key):
    desk = Desk()
    getattr(desk.user, act)(seconds)
    assert not desk.keys
    desk.user.look(2)
    assert desk.keys == [key]


@pytest.mark.parametrize(
    "act",
    [
        lambda user: user.shut(0.5),
        lambda user: user.wink(0.1),
        lambda user: user.wink(5),
        lambda user: user.look(2, eyes="hidden"),
        lambda user: user.look(2, eyes="shut", head=(5, 3)),
        lambda user: user.look(1, (2, 0.5)).shut(1.5).look(1).wink(0.5).look(1),
        lambda user: user.shut(1.5).away(0.2),
    ],
    ids=["a blink", "a twitch", "a resting eye", "covered", "the lap", "looking away", "lost"],
)
def test_what_presses_nothing(act):
    desk = Desk()
    act(desk.user).look(2, (0.5, 0.5))
    assert not desk.keys


@pytest.mark.parametrize("chords", [{}, {"wink_left": "a"}])
@pytest.mark.parametrize("stop", [lambda user: user.shut(4), lambda user: user.away(6)], ids=["paused", "another"])
def test_pausing_and_resuming_press_nothing_and_nor_does_anything_between(stop, chords):
    desk = Desk(**chords)
    stop(desk.user).look(1).shut(1.5).look(3).wink(0.5).look(1).resume().look(1)
    assert not desk.keys
    desk.user.wink(0.5).look(1)
    assert desk.keys == ["a"]


def test_a_screen_may_be_far_above_the_camera():
    desk = Desk()
    desk.user.look(1, (0.5, -1)).shut(1.5).look(1)
    assert desk.keys == ["space"]


def test_the_keys_resume_by_themselves_after_a_short_loss():
    desk = Desk()
    desk.user.away(3).look(1).resume().look(3)  # from habit
    assert not desk.keys
    desk.user.away(3).look(1).shut(1.5).look(2.5)
    assert desk.keys == ["space"]
    desk.user.shut(1.5).look(0.5)
    assert desk.keys == ["space"] * 2


def test_a_key_that_awaited_a_second_long_blink_keeps_its_turn():
    desk = Desk()
    desk.user.away(2).look(1).shut(1.5).look(0.6).wink(0.4).look(3)
    assert desk.keys == ["space", "a"]


def test_an_eye_that_slips_onto_a_rim_does_not_wink():
    desk = Desk()
    desk.user.seat = (0, 0, 0.52)
    desk.user.wink(1).seat = (0, 0, 0.6)
    desk.user.look(1)
    assert not desk.keys
