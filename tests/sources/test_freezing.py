import queue
from types import SimpleNamespace

import numpy as np
import pytest

from pupiledge.sources import CameraError, Frame, freezing
from pupiledge.sources.freezing import FreezeWatch
from pupiledge.sources.live import LiveSource
from support.running import PATIENCE_S, pi_camera, until


def frozen_at(picture_of, fps=30):
    watch = FreezeWatch()
    return next((k / fps for k in range(10 * fps) if watch.is_frozen(picture_of(k), k / fps)), None)


@pytest.mark.parametrize(("fps", "latest"), [(1, 4), (30, 3.6), (120, 3.6)])
def test_one_picture_for_three_seconds_is_frozen(scene, fps, latest):
    assert 3 <= frozen_at(lambda k: scene.frame(0), fps) <= latest


def test_the_first_new_picture_ends_a_freeze(scene):
    watch = FreezeWatch()
    assert [watch.is_frozen(scene.frame(0), t) for t in range(6)][-1]
    assert not watch.is_frozen(scene.frame(1), 5.01)


@pytest.mark.parametrize("row", [0, 7])
def test_one_changing_pixel_is_life(scene, row):
    picture = scene.frame(0).copy()

    def flickering(k):
        picture[row, 5] = k % 256
        return picture

    assert frozen_at(flickering) is None


@pytest.mark.parametrize(("darkest", "brightest"), [(0, 0), (16, 22), (250, 255)])
def test_a_lens_cap_or_a_glare_is_no_fault(darkest, brightest):
    picture = np.random.default_rng(0).integers(darkest, brightest + 1, (48, 64), np.uint8)
    assert frozen_at(lambda k: picture) is None


def test_a_working_camera_is_never_read_in_full(scene, monkeypatch):
    monkeypatch.setattr(freezing, "_checksum", lambda grey: pytest.fail("the whole picture was read"))
    assert frozen_at(lambda k: scene.frame(0) ^ np.uint8(k % 251)) is None


def test_a_frozen_camera_is_reopened_and_its_picture_stays_out_until_it_changes(scene, caplog):
    frames, clock, openings, released = queue.Queue(), SimpleNamespace(now=0.0), [], []

    def grab():
        if (picture := frames.get(timeout=PATIENCE_S)) is None:
            raise CameraError("unplugged")
        clock.now += 0.5
        return Frame(picture, clock.now, lambda: released.append(1))

    def open_camera():
        openings.append(clock.now)
        return SimpleNamespace(name="camera", fps=2, fov=None, grab=grab, close=lambda: None)

    def is_handed_out(picture):
        before = len(released)
        frames.put(picture)
        until(lambda: source.read(0) is None and len(released) > before)
        return handed.pop() if handed else False

    source, handed = LiveSource("camera", open_camera, 2, clock=lambda: clock.now), []
    read = source.read
    source.read = lambda timeout: (frame := read(timeout)) and (handed.append(True) or frame)
    assert [is_handed_out(scene.frame(0)) for _ in range(18)] == [True] * 7 + [False] * 11
    assert openings == [0, 4, 7.5]
    assert caplog.text.count("has frozen") == 1
    assert is_handed_out(scene.frame(1))
    frames.put(None)
    source.close()


def test_a_frozen_pi_camera_gives_no_face_records(track):
    run = track("picam", "--size", "320x240", env=pi_camera(still=True))
    run.next_record(lambda record: record["face"])
    run.logged("the camera has frozen")
    lost = run.next_record(lambda record: not record["face"])
    run.next_record(lambda record: record["seq"] > lost["seq"])
    assert run.stop() == 0
    assert not any(record["face"] for record in run.records[lost["seq"] :])


@pytest.mark.parametrize(("is_blank", "is_frozen"), [(False, True), (True, False)])
def test_compressed_frames_freeze_unless_their_picture_is_blank(scene, is_blank, is_frozen):
    watch, content = FreezeWatch(), np.arange(4000).astype(np.uint8)
    picture = scene.frame(0) * (not is_blank)
    assert [watch.is_frozen(content, t, lambda: picture) for t in range(6)][-1] == is_frozen
