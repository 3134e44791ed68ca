from types import SimpleNamespace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.loop import FrameLoop
from pupiledge.records.sample import NO_FACE
from pupiledge.sources import Frame
from pupiledge.sources.exposure import Compensation, face_brightness
from pupiledge.vision.orientation import Orientation


def readings(picture, frames, fps=30, orientation=None):
    told, times = [], iter(range(frames))
    source = SimpleNamespace(live=False, fps=fps, dropped=0)
    source.read = lambda timeout: Frame(picture, next(times) / fps, meter=told.append)
    FrameLoop(source, Tracker(), SimpleNamespace(send=id), orientation=orientation).run(frames)
    return told


@pytest.mark.parametrize(
    "orientation", [Orientation(), Orientation(90), Orientation(180), Orientation(270), Orientation(mirror=True)]
)
def test_the_face_is_metered_and_not_the_window_beside_it(scene, orientation):
    picture = np.hstack([scene.frame(0) // 3, np.full((480, 640), 255, np.uint8)])
    (left, y), (right, _) = np.round(scene.pupils(0)).astype(int)
    [told] = readings(np.rot90(picture, orientation.rotate // 90), 1, orientation=orientation)
    assert told == pytest.approx(picture[y : y + 50, left:right].mean(), abs=6)


@pytest.mark.parametrize(("fps", "frames", "count"), [(120, 120, 4), (30, 60, 8), (2, 16, 2)])
def test_readings_are_few_and_leave_the_camera_time_to_act(fps, frames, count):
    assert readings(np.zeros((48, 64), np.uint8), frames, fps) == [None] * count


@pytest.mark.parametrize(("x", "y", "expected"), [(-20, -5, 70), (-90, 20, None), (20, -90, None), (200, 20, None)])
def test_only_what_is_in_the_picture_counts(x, y, expected):
    sample = NO_FACE._replace(face=True, corners=((x, y), (x + 15, y), (x + 25, y), (x + 40, y)))
    assert face_brightness(np.full((100, 100), 70, np.uint8), sample) == expected


@pytest.mark.parametrize("level", [50, 70, 99, 125, 171, 250])
def test_a_camera_that_lags_settles_without_swinging(level):
    compensation, stops = Compensation(), [0.0, 0.0]
    for _ in range(40):
        stops.append(compensation.update(level * 2 ** (stops[-2] / 2.2)))
    assert 100 <= level * 2 ** (stops[-1] / 2.2) <= 170
    assert stops in (sorted(stops), sorted(stops, reverse=True))


@pytest.mark.parametrize(("level", "limit"), [(5, 2.5), (255, -3)])
def test_compensation_is_bounded_held_through_an_absence_and_then_undone(level, limit):
    compensation = Compensation()
    for _ in range(2):
        assert [compensation.update(level) for _ in range(50)][-1] == limit
        absent = [compensation.update(None) for _ in range(50)]
        assert absent[:20] == [limit] * 20 and absent[-10:] == [0] * 10
