import re
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.loop import Status, View
from pupiledge.records.record import Record
from pupiledge.viewers.preview import judge
from pupiledge.viewers.preview.judge import USER, Judge
from pupiledge.vision.orientation import Orientation
from support.heads import PEOPLE
from support.scenes import PORTRAIT, covered, noisy, placed, shut

BOTH_SHUT = shut(0, picture=shut(1))


class Aiming:
    """A run with its page open. Each trial ends before the next frame, as on a machine with time to spare."""

    def __init__(self, orientation=None, **options):
        self.tracker, self.orientation, self.t = Tracker(**options), orientation or Orientation(), 0.0
        self.judge = Judge(lambda: self.tracker)

    def step(self, picture, seconds=1 / 30, sample=None):
        self.t += seconds
        upright = self.orientation.upright(picture)
        seen = sample or self.tracker.update(upright, self.t)
        shown, sample = self.orientation.reported(upright, seen)
        view = View(upright, shown, Record(0, self.t, sample, seen=seen), Status("", 30, 0), self.orientation)
        self.verdicts = self.judge.verdicts(view)
        if trial := self.judge._trials._running:
            trial.result()
        verdict = self.verdicts[USER]
        assert verdict.good == (verdict.title == "tracking")
        return f"{verdict.title}: {verdict.advice}"

    def settle(self, picture, steps=9, sample=None):
        return [self.step(picture, 0.25, sample) for _ in range(steps)][-1]


def at(middle, eye_distance=70, roll=0):
    return placed(middle, eye_distance, roll)[0]


def blurred(picture, sigma):
    return noisy(cv2.GaussianBlur(picture, (0, 0), sigma), np.random.default_rng(0), 2)


def against_a_window(light):
    person = cv2.ellipse(np.zeros_like(PORTRAIT), (320, 330), (150, 290), 0, 0, 360, 1, -1)
    return np.where(person, PORTRAIT * light + 8, 250).astype(np.uint8)


def narrow(picture):
    return cv2.convertScaleAbs(picture, alpha=219 / 255, beta=16)


@cache
def followed():
    return Tracker().locate(PORTRAIT)


SCENES = {
    "good": (lambda: PORTRAIT, "tracking: "),
    "a little soft": (lambda: blurred(PORTRAIT, 1.5), "tracking: "),
    "large": (lambda: at(320 + 220j, 190), "tracking: "),
    "far": (lambda: at(320 + 200j, 34), "Come closer"),
    "too far to be found": (lambda: at(320 + 200j, 17), "Come closer"),
    "near": (lambda: at(320 + 220j, 340), "Move back"),
    "at the left": (lambda: at(70 + 200j), "Move to your left"),
    "at the right": (lambda: at(570 + 200j), "Move to your right"),
    "at the top": (lambda: at(320 + 40j), "Move down"),
    "at the bottom": (lambda: at(320 + 410j), "Move up"),
    "half out at the left": (lambda: at(200j), "Move to your left"),
    "half out at the right": (lambda: at(640 + 200j), "Move to your right"),
    "eyes out of the picture": (lambda: at(320 - 40j), "whole face upright in the middle"),
    "tilted": (lambda: at(320 + 200j, roll=36), "eyes are level"),
    "halfway to upside down": (lambda: at(320 + 240j, roll=128), "eyes are level"),
    "dark": (lambda: PORTRAIT // 8, "more light"),
    "black": (lambda: PORTRAIT * 0, "lens is not covered"),
    "backlit": (lambda: against_a_window(0.1), "behind you"),
    "a silhouette": (lambda: against_a_window(0), "window or lamp behind you"),
    "overexposed": (lambda: cv2.multiply(PORTRAIT, 6), "washed out"),
    "overexposed, in a camera's narrow range": (lambda: narrow(cv2.multiply(PORTRAIT, 2.5)), "washed out"),
    "a silhouette, in that range": (lambda: narrow(against_a_window(0)), "window or lamp behind you"),
    "veiled": (lambda: PORTRAIT // 8 + 200, "washed out"),
    "blurred": (lambda: blurred(PORTRAIT, 5), "Focus the camera"),
    "blurred and large": (lambda: blurred(at(320 + 220j, 170), 10), "Focus the camera"),
    "blurred beyond finding": (lambda: blurred(PORTRAIT, 30), "focus the camera"),
    "empty": (lambda: PORTRAIT * 0 + 120, "no face"),
    "eyes shut": (lambda: BOTH_SHUT, "eyes shut"),
}


@pytest.mark.parametrize("scene", SCENES)
def test_the_verdict_says_what_to_do(scene):
    picture, words = SCENES[scene]
    assert words in Aiming().settle(picture())


def test_mirrored_records_do_not_change_the_way_to_move():
    assert "Move to your left" in Aiming(Orientation(mirror=True)).settle(at(70 + 200j))
    assert "Move to your right" in Aiming(Orientation(mirrored_source=True)).settle(at(70 + 200j))


@pytest.mark.parametrize(
    ("changes", "words"), [({"glasses": "dark"}, "Take off dark glasses"), ({"head": (47, 0, 0)}, "Face the camera")]
)
def test_the_verdict_on_rendered_people(renderer, changes, words):
    assert words in Aiming().settle(renderer.render(replace(PEOPLE[1], **changes))[0])


def test_a_followed_head_that_is_turned_away_is_not_green():
    turned = followed()._replace(head=followed().head._replace(yaw=-45.0))
    assert "turned away" in Aiming().settle(PORTRAIT, sample=turned)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(("needed", "given"), [(90, 0), (180, 0), (270, 0), (0, 90), (270, 90)])
def test_the_right_turn_is_found_by_trying(needed, given, flipped):
    assert f"Set rotate = {needed} " in Aiming(Orientation(given, flipped)).settle(np.rot90(PORTRAIT, needed // 90))


@pytest.mark.parametrize(("roll", "flipped"), [(90, False), (-90, False), (90, True), (180, False)])
def test_a_camera_that_is_turned_while_a_face_is_followed_is_not_green_until_the_next_start_would_work(roll, flipped):
    run = Aiming(Orientation(mirrored_source=flipped))
    for angle in np.linspace(0, roll, abs(roll) // 5):
        run.step(picture := at(320 + 240j, roll=angle))
    rotate = int(re.search(r"--rotate (\d+)", run.settle(picture, 22))[1])
    assert "tracking" in Aiming(Orientation(rotate, flipped)).settle(picture)


def test_a_followed_face_that_no_search_finds_is_never_green():
    stripes = np.tile(np.random.default_rng(0).integers(60, 160, 160, np.uint8).repeat(4), (480, 1))
    run = Aiming()
    said = [run.settle(stripes, 1, followed()).partition(":")[0] for _ in range(7)]
    assert said == 5 * ["checking"] + 2 * ["hard to find"]
    assert "tracking" in run.settle(PORTRAIT, 8, followed())
    assert "hard to find" in run.settle(stripes, 25, followed())


def test_a_wrong_upright_fit_to_a_face_that_is_upside_down_is_not_green():
    picture = at(complex(*followed().head[3:5]), 86, roll=180)
    assert "Set rotate = 180 " in Aiming().settle(picture, sample=followed())


@pytest.mark.parametrize(
    ("use_eye", "hidden", "words"),
    [
        ("both", 0, 'right eye not seen.*use_eye = "left".*--use-eye left'),
        ("both", 1, 'left eye not seen.*use_eye = "right".*--use-eye right'),
        ("right", 0, "right eye not seen.*--use-eye left"),
        ("left", 0, "tracking: Your left eye"),
    ],
)
def test_one_covered_eye_is_green_only_if_the_other_is_chosen(use_eye, hidden, words):
    run = Aiming(Orientation(mirror=True), use_eye=use_eye)
    assert re.match(words, run.settle(covered(hidden)))


def test_each_person_has_a_verdict_of_their_own():
    run = Aiming(faces=2)
    run.settle(np.hstack([at(160 + 200j, 80)[:, :320], at(480 + 200j, 34)[:, 320:]]))
    assert {who: verdict.title for who, verdict in run.verdicts.items()} == {USER: "tracking", 2: "too far"}


@pytest.mark.parametrize("start", range(0, 8, 2))
def test_a_blink_does_not_change_the_verdict(start):
    run = Aiming()
    run.settle(PORTRAIT, 6)
    frames = [PORTRAIT] * start + [BOTH_SHUT] * 12 + [PORTRAIT] * 12
    assert {run.step(frame) for frame in frames} == {"tracking: Both eyes are clear."}


def test_only_a_few_frames_a_second_are_judged(monkeypatch):
    run, judged, of_face = Aiming(), [], judge.of_face
    monkeypatch.setattr(judge, "of_face", lambda *given: judged.append(1) or of_face(*given))
    for _ in range(120):
        run.step(PORTRAIT, 1 / 120)
    assert 3 <= len(judged) <= 5


def test_nothing_is_remembered_from_before_the_page_was_last_open():
    run = Aiming()
    assert "tracking" in run.settle(PORTRAIT, 6)
    assert "tracking" not in run.step(PORTRAIT // 8, 60)
