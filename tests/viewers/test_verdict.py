from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.loop import Status, View
from pupiledge.records.record import Record
from pupiledge.viewers.preview.verdict import Judge
from pupiledge.vision.orientation import Orientation
from support.heads import PEOPLE
from support.running import until
from support.scenes import PORTRAIT, covered, placed, shut


def judging(orientation=None):
    """A function that gives the verdict, in words, after one more frame."""
    tracker, numbers, orientation = Tracker(), count(), orientation or Orientation()
    judge = Judge(lambda: tracker.bundle)

    def step(picture):
        upright, t = orientation.upright(picture), next(numbers) / 30
        seen = tracker.update(upright, t)
        shown, sample = orientation.reported(upright, seen)
        verdict = judge.verdict(View(upright, shown, Record(0, t, sample, seen=seen), Status("", 30, 0), orientation))
        assert verdict.good == verdict.title.startswith("tracking")
        return f"{verdict.title}: {verdict.advice}"

    return step


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (PORTRAIT, "tracking: "),
        (covered(0), "tracking one eye"),
        (placed(320 + 200j, 34)[0], "Come closer"),
        (placed(320 + 200j, 20)[0], "Come closer"),
        (placed(70 + 200j, 70)[0], "Move to your left"),
        (placed(570 + 200j, 70)[0], "Move to your right"),
        (placed(320 + 40j, 70)[0], "Move down"),
        (PORTRAIT // 8, "more light"),
        (PORTRAIT * 0, "more light"),
        (PORTRAIT * 0 + 120, "no face"),
        (shut(0, picture=shut(1)), "eyes shut"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_verdict_says_what_to_do(picture, words, mirror):
    step = judging(Orientation(mirror=mirror))
    until(lambda: words in step(picture))
    assert words in [step(picture) for _ in range(30)][-1]


@pytest.mark.parametrize(
    ("changes", "words"), [({"glasses": "dark"}, "Take off dark glasses"), ({"head": (47, 0, 0)}, "Face the camera")]
)
def test_the_verdict_on_rendered_people(renderer, changes, words):
    step, picture = judging(), renderer.render(replace(PEOPLE[1], **changes))[0]
    assert words in [step(picture) for _ in range(30)][-1]


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(("needed", "given"), [(90, 0), (180, 0), (270, 0), (0, 90), (270, 90)])
def test_the_right_turn_is_found_by_trying(needed, given, flipped):
    picture, step = np.rot90(PORTRAIT, needed // 90), judging(Orientation(given, flipped))
    assert f"Set rotate = {needed} " in until(lambda: "rotate" in (words := step(picture)) and words)


def test_a_blink_does_not_change_the_verdict():
    step = judging()
    frames = [PORTRAIT] * 30 + [shut(0, picture=shut(1))] * 9 + [PORTRAIT] * 9
    assert {step(frame) for frame in frames} == {"tracking: Both eyes are clear."}
