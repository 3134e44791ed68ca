"""The rules for whom to follow, on puppets: faces that are only a place, a size and an evidence.

A scene is a function from the time to the puppets in view. A story has a letter for each frame's user.
"""

import re
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision import choice, people
from pupiledge.vision.searching import QUICK, STILL, WHOLE
from pupiledge.vision.timing import Clock

FRAME = np.zeros((480, 640), np.uint8)


class Puppet(NamedTuple):
    name: str
    x: float
    eye_distance: float = 60
    evidence: float = 30
    turned: float = 1  # what a turn of the head leaves of the eye distance
    is_hit: bool = True  # if not, only a fit at its own place finds it

    @property
    def line(self):
        return EyeLine(round(256 * self.x), 0, round(256 * self.eye_distance * self.turned), 0)


USER, FAR, NEAR = Puppet("U", 300), Puppet("F", 1000, 40), Puppet("N", 700, 90)


class Theatre:
    """Stands in for all that sees pixels. A track goes to the closest puppet within reach, as a fit would."""

    def __init__(self, monkeypatch):
        self.puppets, self.searches, self.followed, theatre = [], [], [], self
        self.is_unfinished = False

        class Track:
            shift = staticmethod(EyeLine.shift_to)

            def __init__(self, _means, _frame, puppet, _now):
                vars(self).update(puppet._asdict(), line=puppet.line, size=puppet.eye_distance)
                self.sure, self.length, self.rests = puppet.evidence > 12, puppet.line.length, False

            def follow(self, frame, now):
                theatre.followed.append(self.name)
                for puppet in theatre.near(self.line)[:1]:
                    self.__init__(None, frame, puppet, now)
                    return True
                return False

        monkeypatch.setattr(people, "Track", Track)
        monkeypatch.setattr(people, "Searcher", lambda *_: self)

    def at(self, _frame, line):
        self.searches.append("at")
        return self.near(line)

    def near(self, line):
        return sorted((p for p in self.puppets if line.near(p.line, 0.7)), key=lambda p: line.shift_to(p.line))

    def run(self, kind, frame, known, least):
        self.searches.append(kind)
        self.least, self.is_unfinished = least, bool(known) and kind == "thorough"
        return [] if self.is_unfinished else self.go_on(frame, known)

    def go_on(self, _frame, _known):
        self.is_unfinished = False
        return [puppet for puppet in self.puppets if puppet.is_hit and puppet.line.length >= self.least]

    def play(self, scene, seconds, fps=30, most=1, changes=750):
        engine, means = SimpleNamespace(count_changes=lambda *_: changes), people.Means(*[None] * 6)
        crowd, clock, story = people.People(engine, means, most, count(1)), Clock(), ""
        self.ids, self.others, self.seen = [], [], ""
        for number in range(round(seconds * fps)):
            self.puppets = [puppet for puppet in scene(number / fps) if puppet]
            clock.tick(number / fps)
            user, others = crowd.step(FRAME, clock)
            story += user.track.name if user else "-"
            self.seen += "x" if crowd.sees_anyone(clock.now) else "-"
            self.ids += [user.id] if user and user.id not in self.ids else []
            self.others.append("".join(f"{other.track.name}{other.id}" for other in others))
        return story


@pytest.fixture
def theatre(monkeypatch):
    return Theatre(monkeypatch)


def test_someone_who_goes_by_while_the_user_is_awaited_is_seen_though_never_chosen(theatre):
    story = theatre.play(lambda t: [t < 1 and USER, 1.2 < t < 1.6 and FAR], 2)
    assert re.fullmatch("U+-+", story) and re.fullmatch("x+-+x+-+", theatre.seen)


def walking(puppet, t):
    return puppet._replace(x=puppet.x + 1.5 * puppet.eye_distance * np.sin(4 * t))


SCENES = {
    "the nearest of several comes first": (lambda t: [FAR, USER], 0.1, "U+"),
    "a sure face comes before a larger doubtful one": (lambda t: [NEAR._replace(evidence=6), FAR], 2, "F+"),
    "of doubtful faces the likeliest comes first": (
        lambda t: [FAR._replace(evidence=9), USER._replace(evidence=6)],
        0.1,
        "F+",
    ),
    "a face that was once sure stays so": (
        lambda t: [USER._replace(evidence=30 if t < 0.1 else 9), t > 0 and NEAR._replace(evidence=9)],
        2,
        "U+",
    ),
    "a nearer one who stays takes over": (lambda t: [USER, t > 0 and NEAR], 2, "U{27,40}-N+"),
    "a nearer one who walks does not": (lambda t: [USER, t > 0 and walking(NEAR, t)], 4, "U+"),
    "nor one who seems nearer as the user turns": (
        lambda t: [USER._replace(turned=max(1 - t, 0.7)), t > 0 and Puppet("N", 700, 62)],
        3,
        "U+",
    ),
    "one who stays comes before a nearer one who walks": (
        lambda t: [t < 0.1 and USER, t > 0 and FAR, t > 0.9 and walking(NEAR, t)],
        2,
        "U+-{31}F+",
    ),
    "and before one who walks in as the wait ends": (
        lambda t: [t < 0.1 and USER, t > 0 and walking(NEAR._replace(x=3000), t), t > 1.02 and FAR],
        2.2,
        "U+-+F+",
    ),
    "a returning user is back at once": (lambda t: [not 1 < t < 5 and USER, t > 0 and FAR], 5.1, "U+-+F+-UU"),
    "even if only their place shows them": (
        lambda t: [not 1 < t < 5 and USER._replace(is_hit=t < 1), t > 0 and FAR],
        5.1,
        "U+-+F+-UU",
    ),
    "but must stay first after ten seconds": (lambda t: [not 1 < t < 12 and USER, t > 0 and FAR], 12.5, "U+-+F+"),
    "or if they never stayed": (lambda t: [not 0.5 < t < 5 and USER, t > 0 and FAR], 5.5, "U+-+F+"),
    "or if they come to another place": (
        lambda t: [t < 1 and USER, t > 0 and FAR, t > 5 and Puppet("U", 0)],
        5.5,
        "U+-+F+",
    ),
    "or if another comes to theirs": (
        lambda t: [t < 1 and USER, t > 0 and FAR, t > 5 and Puppet("S", 300, 44)],
        6,
        "U+-+F+",
    ),
    "a user who stayed and then walked has a place too": (
        lambda t: [not 1.3 < t < 5 and USER._replace(x=300 + 200 * np.clip(t - 1, 0, 0.3)), t > 0 and FAR],
        5.1,
        "U+-+F+-UU",
    ),
    "a nearer one who has settled keeps it": (lambda t: [not 1 < t < 5 and USER, t > 1.5 and NEAR], 6, "U+-+N+"),
    "but not one who only walks by": (lambda t: [not 1 < t < 5 and USER, t > 3 and walking(NEAR, t)], 5.1, "U+-+N+-UU"),
    "who does not hide a return near the place": (
        lambda t: [t < 1 and USER, t > 5 and USER._replace(x=370), t > 3 and walking(NEAR, t)],
        5.5,
        "U+-+N+-U+",
    ),
    "the place is used up by the return": (
        lambda t: [not 1 < t < 3 and USER._replace(x=300 - 150 * np.clip(t - 3, 0, 2)), t > 5.5 and Puppet("S", 300)],
        7,
        "U+-+U+",
    ),
    "someone who walks into the kept place is not its owner": (
        lambda t: [
            t < 1 and USER,
            t > 0 and FAR._replace(eye_distance=58),
            t > 3 and Puppet("S", 300 - 200 * max(5 - t, 0), 69),
        ],
        6,
        "U+-+F+",
    ),
    "the nearer of two leavers keeps their place": (
        lambda t: [not 1 < t < 7 and USER, not 4 < t < 5.5 and t > 0 and FAR],
        7.1,
        "U+-+F+-+F+-UU",
    ),
    "also if they left later": (
        lambda t: [not 1 < t < 6.5 and FAR, (1.1 < t < 4 or t >= 7) and USER],
        7.1,
        "F+-+U+-+F+-UU",
    ),
}


@pytest.mark.parametrize(("scene", "seconds", "story"), SCENES.values(), ids=SCENES)
def test_whom_a_scene_makes_the_user(theatre, scene, seconds, story):
    assert re.fullmatch(story, theatre.play(scene, seconds))


def test_every_state_can_be_reached_and_left():
    moves = {(state, after) for state, row in choice.MOVES.items() for after in row.values() if after != state}
    assert {state for state, _ in moves} == {after for _, after in moves} == set(choice.MOVES)


@pytest.mark.parametrize(
    ("back", "hidden", "is_the_same"),
    [
        (USER._replace(x=380), 0.1, True),
        (USER._replace(x=440), 0.1, False),
        (USER._replace(x=440), 0.8, True),
        (USER._replace(eye_distance=74, x=340), 0.1, False),
        (USER._replace(eye_distance=48, x=340), 0.1, False),
        (USER._replace(eye_distance=74), 0.8, True),
        (USER._replace(evidence=14), 0.1, False),
        (USER._replace(evidence=14), 0.6, True),
        (USER._replace(is_hit=False), 0.1, True),
    ],
)
def test_the_longer_a_user_is_hidden_the_more_they_may_have_changed(theatre, back, hidden, is_the_same):
    story = theatre.play(lambda t: [USER if t < 0.5 else t > 0.5 + hidden and back], 0.6 + hidden)
    assert story.endswith("U") == is_the_same and theatre.ids == [1]


def test_a_user_is_known_by_how_they_looked_lately(theatre):
    def scene(t):
        return [not 2 < t < 2.1 and USER._replace(eye_distance=60 + 30 * min(t, 1), evidence=30 - 22 * min(t, 1))]

    assert re.fullmatch("U+--U+", theatre.play(scene, 2.3))


@pytest.mark.parametrize(("scale", "story"), [(0.8, "U+"), (1.25, "U+"), (0.7, "U+-+"), (1.35, "U+-+")])
def test_a_fit_that_slides_onto_a_face_of_another_size_is_not_reported(theatre, scale, story):
    assert re.fullmatch(story, theatre.play(lambda t: [USER._replace(turned=1 if t < 0.5 else scale)], 0.6))


def test_a_bad_fit_of_a_face_that_comes_out_again_is_no_new_person(theatre):
    story = theatre.play(lambda t: [USER if not 1 < t < 1.4 else t > 1.3 and USER._replace(turned=0.78)], 1.6, most=2)
    assert re.fullmatch("U+-{11}U+", story) and theatre.ids == [1] and not any(theatre.others)


def test_of_two_tracks_on_one_face_the_one_that_jumped_is_lost(theatre):
    def scene(t):
        return [Puppet("B", max(500 - 320 * t, 340)) if t < 1 else None, USER._replace(eye_distance=61)]

    assert set(theatre.play(scene, 1.3, most=2)) == {"U"}
    assert theatre.others[29] == "B2" and not any(theatre.others[30:])


def test_two_who_are_hidden_together_each_get_their_own_id_back(theatre):
    pair = [Puppet("B", 380), USER._replace(eye_distance=61)]
    back = [puppet._replace(x=puppet.x + 45) for puppet in pair]
    story = theatre.play(lambda t: pair if t < 0.5 else back * (t > 1.3), 1.5, most=2)
    assert re.fullmatch("U+-+[UB]+", story) and {story[-1], theatre.others[-1][0]} == {"U", "B"}
    story = theatre.play(lambda t: pair * (not 0.5 < t < 1.3), 1.5, most=2)
    assert re.fullmatch("U+-+U+", story) and theatre.others[-1] == "B2"


def test_those_who_are_reported_keep_their_places_in_a_crowd(theatre):
    theatre.play(lambda t: [USER, not 0.5 < t < 0.7 and FAR, Puppet("A", 2000, 50)], 1, most=2)
    assert theatre.others[0] == theatre.others[14] == "F2" and theatre.others[16] == "A3"
    theatre.play(
        lambda t: [USER, t < 0.5 and FAR, not 0.2 < t < 0.7 and Puppet("A", 2000, 50), Puppet("B", 3000, 50)], 1, most=2
    )
    assert theatre.others[16] == theatre.others[-1] == "B3"


@pytest.mark.parametrize(("most", "followed"), [(1, 1), (2, people.MOST_FACES + 1)])
def test_no_more_of_a_crowd_are_followed_than_may_be_needed(theatre, most, followed):
    theatre.play(lambda t: [USER, *(Puppet(str(k), 1000 + 200 * k, 50) for k in range(20))], 0.2, most=most)
    assert len(set(theatre.followed)) == followed


def test_a_second_face_is_looked_for_only_if_one_is_wanted(theatre):
    theatre.play(lambda t: [USER, t > 0.1 and FAR], 0.6, most=2)
    assert theatre.others[-1] == "F2"
    theatre.play(lambda t: [USER], 0.6)
    assert theatre.least > USER.line.length


def test_a_still_picture_is_searched_on_every_frame_only_while_someone_is_awaited(theatre):
    theatre.play(lambda t: [USER], 0.6, changes=0)
    assert theatre.searches == [WHOLE]
    theatre.play(lambda t: [t < 0.1 and USER], 3, changes=0)
    assert 27 <= theatre.searches.count(QUICK) <= 31


def test_in_a_slow_stream_one_frame_with_no_face_stands_between_two_people(theatre):
    assert theatre.play(lambda t: [Puppet("U", 500 * t)], 8, fps=0.5) == "U-U-" and theatre.ids == [1, 2]


def test_someone_who_stayed_is_not_chosen_while_they_are_hidden(theatre):
    story = theatre.play(lambda t: [t < 0.5 and USER, not 1.3 < t < 2 and FAR], 2.2)
    assert re.fullmatch("U{15}-{45}F+", story)


def test_of_two_faces_that_could_be_the_hidden_user_the_closer_is(theatre):
    back = [Puppet("B", 220), USER._replace(x=345)]
    assert re.fullmatch("U+-+U+", theatre.play(lambda t: [USER] if t < 0.2 else back * (t > 0.3), 0.5))


@pytest.mark.parametrize(("fps", "sweeps"), [(30, [WHOLE] * 2), (5, [WHOLE] + [STILL] * 9)])
def test_the_whole_frame_is_searched_at_first_after_a_loss_and_in_a_slow_stream(theatre, fps, sweeps):
    theatre.play(lambda t: [0.1 < t < 0.2 and USER], 2, fps)
    assert [kind for kind in theatre.searches if kind in (WHOLE, STILL)] == sweeps


def test_a_nearer_person_who_changes_nothing_in_the_picture_is_found_by_a_thorough_search(theatre):
    assert re.fullmatch("U+-N+", theatre.play(lambda t: [USER, t > 0.2 and NEAR], 2, changes=0))
    assert theatre.searches[:2] == ["whole", "thorough"]
