import shutil
import signal
import sys
import time

import cv2
import numpy as np
import pytest

from pupiledge.sources import CameraError, live
from pupiledge.sources.usb import UsbFinder
from support.running import STANDINS, until


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted(webcam, source):
    camera = source("/dev/video99")
    ages, times = [], []
    for _ in range(15):
        frame = until(lambda: camera.read(0.1))
        ages.append(time.monotonic() - frame.t)
        times.append(frame.t)
        time.sleep(0.1)
    assert np.median(ages) < 2 / 30  # straight from the driver's queue they would be 0.4 s old
    assert camera.dropped >= 0.6 * (30 * (times[-1] - times[0]) - len(times))
    assert frame.grey.shape == (480, 640)


def test_a_frame_from_before_a_stall_is_never_handed_out(webcam, source):
    camera = source("/dev/video99")
    until(lambda: camera.read(0.1))
    until(lambda: camera.dropped)
    webcam.become("stalled")
    time.sleep(1.5)
    assert camera.read(0.05) is None


def test_stall_then_unplug_then_recovery(track, standin, tmp_path):
    webcam = standin("v4l2").Webcam(tmp_path / "state")
    run = track("/dev/video99", program=(sys.executable, STANDINS / "v4l2.py", webcam.state))
    run.next_record(lambda record: record["face"])
    webcam.become("stalled")
    lost = run.next_record(lambda record: not record["face"])
    webcam.become("unplugged")
    cpu = run.cpu_seconds()
    run.next_record(lambda record: record["seq"] >= lost["seq"] + 2)
    assert run.cpu_seconds() - cpu < 0.3
    outage = run.records[lost["seq"] :]
    assert not any(record["face"] or record["left"] or record["right"] for record in outage)
    assert min(np.diff([record["t"] for record in outage])) > 0.9
    webcam.become("ok")
    assert run.next_record(lambda record: record["face"])["left"]["valid"]
    assert len(run.log) == len(set(run.log)) <= 5

    webcam.become("stalled")
    run.logged("stopped sending frames", times=2)
    assert run.stop(signal.SIGTERM) == 0


def test_a_damaged_frame_is_skipped_without_reopening_the_camera(webcam, source):
    camera = source("/dev/video99")
    failures, read = [(False, None)] * 2, webcam.opened[0].read
    webcam.opened[0].read = lambda: failures.pop() if failures else read()
    until(lambda: not failures or len(webcam.opened) > 1)
    assert all(until(lambda: camera.read(0.1)) for _ in range(3))
    assert len(webcam.opened) == 1


def test_reopening_backs_off_and_lets_go_of_the_old_handle(webcam, source, monkeypatch):
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.02)
    camera = source("/dev/video99")
    webcam.become("unplugged")
    started = time.monotonic()
    until(lambda: camera.read(0.01) is None and len(webcam.opened) >= 6)
    assert time.monotonic() - started > 0.02 * (1 + 2 + 4 + 8 + 16)
    assert not any(capture.isOpened() for capture in webcam.opened)


def test_usb_numbers_count_only_usb_cameras_and_follow_a_replug(webcam):
    webcam.plug("video0", "platform/csi")
    webcam.plug("video2", "usb1/1-1")
    webcam.plug("video3", "usb1/1-1", index=1)
    webcam.plug("video10", "usb1/1-2")
    first = UsbFinder(0)
    assert (first.device(), UsbFinder(1).device()) == ("/dev/video2", "/dev/video10")
    with pytest.raises(CameraError, match=r"no such USB camera \(2 found\)"):
        UsbFinder(2).device()
    for node in ("video2", "video3"):
        shutil.rmtree(webcam.listing / node)
    with pytest.raises(CameraError):
        first.device()  # not the other camera
    webcam.plug("video12", "usb1/1-3")
    assert first.device() == "/dev/video12"


def test_a_large_request_asks_for_mjpeg_and_a_refusal_is_reported(webcam, source, caplog):
    camera = source("/dev/video99", size=(1280, 720), fps=60)
    assert webcam.opened[0].properties[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter_fourcc(*"MJPG")
    assert "640x480 at 30 fps, not 1280x720 at 60" in caplog.text
    assert camera.fps == 30


def test_with_no_source_the_pi_camera_comes_first_then_usb_then_an_error(rig, webcam, source):
    rig.sensors = []
    with pytest.raises(CameraError, match="pupiledge track demo"):
        source("auto")
    webcam.plug("video4", "usb1/1-1")
    assert source("auto").name == "usb:0" and webcam.opened[0].device == "/dev/video4"
    rig.sensors = ["imx708"]
    assert source("auto").name == "picam:0"


def test_a_patient_source_waits_for_a_camera_to_be_plugged_in(rig, webcam, source):
    rig.sensors = []
    camera = source("auto", patient=True)
    assert camera.read(0.05) is None
    webcam.plug("video0", "usb1/1-1")
    assert until(lambda: camera.read(0.1)).grey.shape == (480, 640)


@pytest.mark.parametrize(("device", "cause"), [("/dev/no-such-camera", "no such camera"), ("/dev/null", "is not one")])
def test_real_opencv_on_what_is_no_camera(source, device, cause):
    with pytest.raises(CameraError, match=cause):
        source(device)
