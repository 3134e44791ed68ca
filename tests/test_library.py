"""What a script of one's own needs: mirrored pictures, plain data, the types and the help."""

import json
import pydoc
import re
import typing

import cv2
import numpy as np
import pytest

import pupiledge
from pupiledge import Calibration, Gaze, Sample, Tracker
from pupiledge.records import json_lines
from pupiledge.records.mirroring import mirrored
from pupiledge.records.record import Record
from pupiledge.sources.demo import DemoScene
from pupiledge.viewers.drawing import VALID_BGR
from support import CHECKOUT, guides, running, wire

SAVED = CHECKOUT / "tests/released/fcd2d92/calibration-free.json"
SCENE = DemoScene()


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_a_mirrored_picture_gives_the_same_eyes_in_its_own_pixels(backend):
    frame = cv2.cvtColor(SCENE.frame(1), cv2.COLOR_GRAY2BGR)
    plain, mirror = (Tracker(backend=backend, calibration=SAVED, mirrored=each) for each in (False, True))
    for look in (Tracker.locate, lambda tracker, picture: tracker.update(picture, 0)):
        seen, sample = look(plain, frame), look(mirror, cv2.flip(frame, 1))
        assert sample.left.x == 639 - seen.left.x == pytest.approx(639 - SCENE.pupils(1)[1][0], abs=3)
        assert (sample.gaze.yaw, sample.head.roll) == (-seen.gaze.yaw, -seen.head.roll)
        assert sample.screen == seen.screen == mirror.calibration.point(sample) is not None
        assert json.loads(json.dumps(sample.as_dict())) == sample.as_dict()


def test_mirrored_samples_give_the_same_calibration():
    seen, targets = Tracker().locate(SCENE.frame(0)), [(x, y) for x in (0.1, 0.5, 0.9) for y in (0.1, 0.5, 0.9)]
    gazes = [Gaze(15 - 30 * x, 20 * y, True) for x, y in targets]
    samples = [seen._replace(gaze=gaze, gazes=(gaze, gaze)) for gaze in gazes]
    calibration = Calibration.fit([mirrored(sample, 640) for sample in samples], targets)
    assert np.allclose([calibration.point(sample) for sample in samples], targets, atol=0.03)


def test_plain_data_has_the_keys_and_values_of_a_record():
    other = wire.record().sample._replace(id=2, corners=((1.0, 2.0),), events=(pupiledge.Event("blink", 1.0, 0.25),))
    data = other._replace(others=(other,), screen=pupiledge.Screen(0.5, 0.25)).as_dict()
    record = json.loads(json_lines.encode(Record(0, 0, other)))
    assert (data["corners"], data["screen"]) == ([[1, 2]], {"x": 0.5, "y": 0.25})
    assert {key: record.get(key, []) for key in data} == data["others"][0] | {"corners": []}


def types_in(hint):
    yield hint
    for inner in (*typing.get_args(hint), *(typing.get_type_hints(hint).values() if hasattr(hint, "_fields") else ())):
        if inner not in (Sample, "Sample"):
            yield from types_in(inner)


def test_every_type_in_a_sample_is_exported():
    ours = {hint.__name__ for hint in types_in(Sample) if getattr(hint, "__module__", "").startswith("pupiledge")}
    assert "Screen" in ours and ours <= set(pupiledge.__all__)


def test_the_help_shows_every_name_and_explains_every_field():
    text = pydoc.plain(pydoc.render_doc(pupiledge))
    assert all(re.search(rf"(?m)^    (class )?{name}(\(| =)", text) for name in pupiledge.__all__)
    for kind in (Sample, pupiledge.Eye, Gaze, pupiledge.Head, pupiledge.Event):
        assert set(kind._fields) <= set(re.findall(r"\w+", kind.__doc__)) and not kind.__doc__.startswith(kind.__name__)


def test_the_guides_script_runs_on_a_video(tmp_path, monkeypatch, capsys):
    """With the window and the clock replaced. The portrait cannot blink, so a blink is added to its last sample."""
    frames = [SCENE.frame(number / 30) for number in range(5)]
    video, shown, times, update = running.write_video(tmp_path / "a.avi", frames), [], iter(range(5)), Tracker.update
    blink = {4: (pupiledge.Event("blink", 0, 0.1),)}

    def at_the_videos_time(tracker, frame, _):
        return update(tracker, frame, (number := next(times)) / 30)._replace(events=blink.get(number, ()))

    monkeypatch.setattr(Tracker, "update", at_the_videos_time)
    monkeypatch.setattr(cv2, "imshow", lambda _, frame: shown.append(frame))
    monkeypatch.setattr(cv2, "waitKey", lambda _: -1)
    [script] = re.findall(r"(?s)```python\n(.*?)```", guides.page_text("mediapipe.md"))
    exec(script.replace("VideoCapture(0)", f"VideoCapture({str(video)!r})"), {})
    left, (x, y) = json.loads(capsys.readouterr().out)["left"], SCENE.pupils(4 / 30)[1]
    assert len(shown) == 5 and (left["x"], left["y"]) == pytest.approx((639 - x, y), abs=3)
    assert tuple(shown[-1][round(left["y"]), round(left["x"])]) == VALID_BGR


@pytest.mark.parametrize("layout", [lambda grey: np.dstack([grey] * 3), lambda grey: np.dstack([grey, ~grey])[..., 0]])
def test_a_cameras_one_buffer_gives_the_samples_of_its_grey_frames(layout):
    plain, other, buffer = Tracker(), Tracker(), layout(SCENE.frame(0))
    for t in np.arange(40) / 30:
        buffer[:] = layout(SCENE.frame(t))
        assert other.update(buffer, t) == plain.update(SCENE.frame(t), t)
