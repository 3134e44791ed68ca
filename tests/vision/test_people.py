"""Whose eyes are reported. A scene is a function from the time to the people in view, the farthest first."""

import re
from functools import cache

import numpy as np
import pytest

from pupiledge import PupiledgeError, Tracker
from support.scenes import placed

SIZE = (960, 540)
USER, POSTER, NEIGHBOUR = (400 + 250j, 70), (820 + 120j, 40), (620 + 250j, 70)  # the eyes' midpoint and distance


@cache
def head(distance):
    """A head with its eyes in the middle, and its outline."""
    reach = 2 * distance
    rows, columns = np.ogrid[-reach:reach, -reach:reach]
    outline = (columns / 1.3) ** 2 + ((rows - 0.2 * distance) / 1.7) ** 2 < distance**2
    return placed(complex(reach, reach), distance, size=(2 * reach, 2 * reach))[0], outline


def picture(people):
    margin = 700
    frame = np.full((SIZE[1] + 2 * margin, SIZE[0] + 2 * margin), 90, np.uint8)
    for middle, distance in people:
        (pixels, outline), reach = head(distance), 2 * distance
        top, left = round(middle.imag) + margin - reach, round(middle.real) + margin - reach
        np.copyto(frame[top : top + 2 * reach, left : left + 2 * reach], pixels, where=outline)
    return frame[margin:-margin, margin:-margin]


def play(scene, seconds, fps=30, **options):
    tracker = Tracker(**options)
    return [tracker.update(picture(scene(number / fps)), number / fps) for number in range(round(seconds * fps))]


def letter(sample):
    if not sample.face:
        return "-"
    left, right = (complex(eye.x, eye.y) for eye in (sample.left, sample.right))
    for name, (middle, distance) in {"U": USER, "P": POSTER, "N": NEIGHBOUR}.items():
        misses = sorted([abs(left - middle - distance / 2), abs(right - middle + distance / 2)])
        if misses[0] < 0.1 * distance and misses[1] < 0.4 * distance:  # one eye may be covered
            return name
    return "?"


def story(samples):
    return "".join(map(letter, samples))


def ids(samples, name):
    return {sample.id for sample in samples if letter(sample) == name}


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_a_nearer_person_who_stays_takes_over_after_a_frame_with_no_face(fps):
    samples = play(lambda t: [POSTER, USER][: 1 + (t >= 0.5)], 2.2, fps)
    assert re.fullmatch("P+-U+", story(samples))
    assert 0.8 < story(samples).index("U") / fps - 0.5 < 1.5
    assert (ids(samples, "P"), ids(samples, "-"), ids(samples, "U")) == ({1}, {None}, {2})


@pytest.mark.parametrize("arrival", [0.05, 1.0, 2.5])
def test_a_long_calm_does_not_delay_a_nearer_person(arrival):
    samples = play(lambda t: [POSTER, USER][: 1 + (t >= arrival)], arrival + 1.4)
    assert re.fullmatch("P+-U+", story(samples))


@pytest.mark.parametrize("other", [POSTER, NEIGHBOUR])
@pytest.mark.parametrize("hidden", [1, 10, 28])
def test_a_hidden_user_is_waited_for_and_keeps_their_id(other, hidden):
    samples = play(lambda t: [other] * (t > 0) + [USER] * (not 9.5 < 30 * t < 9.5 + hidden), 1.5)
    assert story(samples) == "U" * 10 + "-" * hidden + "U" * (35 - hidden)
    assert ids(samples, "U") == {1}


@pytest.mark.parametrize("other", [POSTER, NEIGHBOUR])
def test_after_the_wait_another_is_followed_until_the_user_is_back(other):
    samples = play(lambda t: [other] * (t > 0) + [USER] * (not 1.01 < t < 3.51), 4)
    assert re.fullmatch("U{31}-{29,31}[PN]+-U{13}", story(samples))
    assert [sample.id for sample in (samples[0], samples[90], samples[-1])] == [1, 2, 3]


@pytest.mark.parametrize("distance", [45, 110], ids=["behind", "in front"])
@pytest.mark.parametrize("seconds", [1.5, 5])
def test_someone_who_walks_past_is_never_followed(distance, seconds):
    def scene(t):
        passer = (complex(-150 + 1260 * t / seconds, 240), distance)
        return sorted([USER, passer], key=lambda person: person[1])

    told = story(play(scene, seconds))
    assert re.fullmatch("U+-*U+" if distance > USER[1] else "U+", told), told


def test_someone_at_the_same_distance_does_not_take_over():
    assert set(story(play(lambda t: [USER, (NEIGHBOUR[0], 80)][: 1 + (t > 0)], 3))) == {"U"}


def test_someone_who_never_keeps_still_is_followed_in_the_end():
    samples = play(lambda t: [USER] if t < 0.1 else [(complex(750, 250 + 90 * np.sin(4 * t)), 50)], 3)
    assert re.fullmatch(r"U+-{40,80}\?+", story(samples))


def crowd(count):
    return [(complex(120 + 240 * (k % 4), 120 + 270 * (k // 4)), 66 - 3 * k) for k in range(count)]


@pytest.mark.parametrize(("faces", "present"), [(1, 3), (3, 8), (8, 8), (8, 2)])
def test_each_face_has_its_own_id_in_streams_and_stills(faces, present):
    moving = play(lambda t: [(middle + 20 * t, size) for middle, size in crowd(present)], 1, faces=faces)
    for sample, shift in ((Tracker(faces=faces).locate(picture(crowd(present))), 0), (moving[-1], 20)):
        people = (sample, *sample.others)
        assert [person.id for person in people] == list(range(1, min(faces, present) + 1))
        for person, (middle, _) in zip(people, crowd(present), strict=False):
            assert abs(complex(person.left.x + person.right.x, person.left.y + person.right.y) / 2 - shift - middle) < 4
            assert person.left.valid and person.right.valid and not (person.id > 1 and person.others)


def test_others_come_and_go_without_disturbing_the_user():
    def scene(t):
        return [POSTER] * (0.2 < t < 1 or t > 1.3) + [USER] * (not 1.5 < t < 1.8)

    both, alone = play(scene, 2, faces=2), play(scene, 2)
    assert [sample._replace(others=()) for sample in both] == alone
    others = [sample.others[0] if sample.others else sample._replace(face=False) for sample in both]
    assert re.fullmatch("-{7,15}P+-{10}P+", story(others)) and ids(others, "P") == {2}


@pytest.mark.parametrize("fps", [1, 1 / 3, 1 / 8])
def test_a_second_person_is_found_in_a_slow_stream(fps):
    tracker = Tracker(faces=2)
    tracker.trust_times()
    samples = [tracker.update(picture([USER, NEIGHBOUR][: 1 + (number >= 3)]), number / fps) for number in range(8)]
    assert [letter(person) for person in (samples[-1], *samples[-1].others)] == ["U", "N"]


def test_a_former_user_keeps_their_id_among_the_others():
    last = play(lambda t: [POSTER, USER][: 1 + (t >= 0.2)], 2, faces=2)[-1]
    assert [(letter(person), person.id) for person in (last, *last.others)] == [("U", 2), ("P", 1)]


def test_no_id_is_given_twice():
    tracker, successor, frame = Tracker(), Tracker(), picture([USER])
    tracker.update(frame, 0)
    tracker.reset()
    assert tracker.update(frame, 0).id == 2
    successor.count_on_from(tracker)
    assert successor.update(frame, 0).id == 3


@pytest.mark.parametrize("faces", [0, 9, 1.5, "2", None])
def test_a_wrong_number_of_faces_is_named(faces):
    with pytest.raises(PupiledgeError, match="faces must be a whole number from 1 to 8"):
        Tracker(faces=faces)


@pytest.mark.parametrize("distance", [95, 110, 125])
@pytest.mark.parametrize(("height", "way"), [(225, 1), (250, -1), (275, 1)])
def test_someone_who_crosses_quickly_in_front_gives_no_wrong_record_and_takes_no_id(distance, height, way):
    samples = play(
        lambda t: [USER, (complex(400 + way * 1000 * (t - 0.6), height), distance)][: 1 + (0.2 < t < 1)], 1.1
    )
    assert re.fullmatch("U+-+U{5,}", story(samples)) and ids(samples, "U") == {1}
