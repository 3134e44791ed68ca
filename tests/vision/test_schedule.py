"""When the picture is searched. A story has a letter for each frame: the search's first, or a dot."""

import re

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision import choice, schedule
from pupiledge.vision.schedule import LOST_SIGHT, NOBODY, SOMEONE_KNOWN, USER_IN_VIEW, Schedule
from pupiledge.vision.timing import Clock
from support.guides import page_text

ENGINE, USER = Tracker().engine, EyeLine(160 * 256, 120 * 256, 40 * 256, 0)
LONG_CALM = 30  # frames after which the searches that a first frame brings are over


def picture(points=0, shade=200, top=400):
    """With a block that covers so many of the points at which changes are seen."""
    frame = np.full((480, 640), 100, np.uint8)
    rows, rest = divmod(points, 32)
    frame[top - 20 * rows : top], frame[top : top + 20, : 20 * rest] = shade, shade
    return frame


def story(frames, cue=NOBODY, least=46):
    watch, clock, told = Schedule(ENGINE), Clock(), ""
    for number, frame in enumerate([picture()] * LONG_CALM + frames):
        clock.tick(number / 30 * 1.001)
        user = USER if number and cue == USER_IN_VIEW else None
        told += (watch.search_due(frame, clock, cue if number else LOST_SIGHT, user, least * 256 * bool(user)) or ".")[
            0
        ]
    return told[:LONG_CALM], told[LONG_CALM:]


def test_every_state_can_be_reached_and_knows_what_any_frame_may_bring():
    assert {after for row in schedule.MOVES.values() for after in row.values()} == set(schedule.MOVES)
    assert all({USER_IN_VIEW, LOST_SIGHT, SOMEONE_KNOWN, NOBODY} <= set(row) for row in schedule.MOVES.values())


def test_the_manuals_diagrams_show_every_state_and_only_true_moves():
    diagrams = re.findall(r"(?s)```mermaid\n(.*?)```", page_text("architecture.md"))
    for diagram, moves in zip(diagrams, (schedule.MOVES, choice.MOVES), strict=True):
        arrows = re.findall(r"(\w+) --> (\w+)", diagram)
        assert {state for state, _ in arrows} == set(moves)
        assert all(after in moves[state].values() for state, after in arrows)


@pytest.mark.parametrize(
    ("cue", "wanted"),
    [(NOBODY, r"w\.\.s\.{59}t\.{59}t\.+"), (USER_IN_VIEW, r"w\.{20}t\.{59}t\.+"), (SOMEONE_KNOWN, "wq{20}tq{59}tq+")],
)
def test_a_picture_that_never_changes(cue, wanted):
    assert re.fullmatch(wanted, "".join(story([picture()] * 100, cue)))


def test_a_sensors_noise_is_no_change():
    rng = np.random.default_rng(0)
    assert set(story([picture() + rng.integers(0, 12, (480, 640), np.uint8) for _ in range(20)])[1]) == {"."}


def test_a_small_change_in_an_empty_view_is_searched_at_once_and_on_the_other_rows_soon_after():
    assert story([picture(6)] * 20)[1] == "q........q.........."


def test_a_change_as_large_as_a_head_is_searched_as_a_still_when_it_rests_but_once_a_second_at_most():
    assert story([picture()] * 5 + [picture(20)] * 6)[1] == ".....q..s.."
    told = story([picture(20 * (number // 6 % 2)) for number in range(120)])[1]
    assert told.count("s") == 4


def test_small_changes_add_up_to_a_head_and_are_then_forgotten():
    steps = [picture(5 * min(number, 4)) for number in range(45)]
    assert story([picture()] * 5 + steps + [picture(25)] * 9)[1].count("s") == 1


def test_a_new_scene_that_keeps_moving_is_soon_searched_thoroughly():
    assert story([picture(480 + 10 * (number % 2), top=300) for number in range(30)])[1].index("t") == 21


def test_a_creeping_change_is_searched_soon():
    assert story([picture(min(number, 5)) for number in range(9)])[1] == "....q...."


def test_usual_movement_is_searched_a_few_times_a_second_and_a_surge_or_a_cut_at_once():
    flicker = [picture(10 * (number % 2)) for number in range(1, 24)]
    assert story([*flicker, picture(60)])[1] == "q........q........q....q"
    storm = [picture(300 * (number % 2), top=300 + 20 * (number > 0)) for number in range(1, 8)]
    assert story(storm)[1] == "q" * 7


def test_movement_is_no_longer_usual_a_while_after_it_has_stopped():
    frames = [picture(5)] + [picture(0)] * 25 + [picture(5)]
    assert story(frames)[1].endswith(".q")


def test_what_comes_in_beside_the_user_is_searched_twice_since_it_may_be_blurred():
    assert story([picture(20)] * 40, USER_IN_VIEW)[1] == "......q........q" + "." * 24


def test_a_face_of_any_size_is_looked_for_after_a_small_change_but_not_after_none():
    assert story([picture()] * 18 + [picture(5)] * 9, USER_IN_VIEW, 0)[1] == "." * 24 + "q.."


def test_a_busy_room_is_searched_at_every_lookout():
    assert story([picture(20 * (number // 9 % 2 == 0)) for number in range(45)], USER_IN_VIEW)[1].count("q") == 5


def test_neither_the_users_own_head_nor_what_is_too_small_for_a_nearer_one_is_searched():
    nodded = picture()
    nodded[60:210, 100:220] = 200
    assert set(story([nodded] * 20, USER_IN_VIEW)[1] + story([picture(8)] * 20, USER_IN_VIEW)[1]) == {"."}


def test_thorough_searches_grow_rarer_beside_a_user_until_something_comes_in_however_slowly():
    calm = [picture()] * 800
    creeping = [picture(number // 3) for number in range(60)]
    told = "".join(story(calm + creeping + [creeping[-1]] * 70, USER_IN_VIEW))
    seconds = np.array([found.start() for found in re.finditer("t", told)]) / 30
    assert "q" not in told and np.diff(seconds).round().tolist() == [2, 3, 5, 8, 8, 4]
