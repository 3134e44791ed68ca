import shutil
import signal
import sys
import threading

import cv2
import numpy as np
import pytest

from pupiledge.errors import UsageError
from pupiledge.sources import CameraError, live, usb
from pupiledge.sources.usb import UsbCamera, UsbFinder
from pupiledge.system.retrying import keep_trying
from support.running import STANDINS, until


@pytest.fixture
def filmed(webcam, standin):
    """An open USB source on a clock that stands still. `film(n)` lets n frames be exposed and taken in, one by one."""
    clock = webcam.clock = standin("v4l2").HandClock()
    camera = live.LiveSource("usb", lambda: UsbCamera("usb", 0, (640, 480), 30, print, clock), 30, clock=clock)
    assert camera.wait_until_open(30)
    until(lambda: webcam.opened[0].reads)
    clock.now += 1e-3

    def film(count):
        for _ in range(count):
            capture = webcam.opened[-1]
            reads = until(lambda capture=capture: capture.reads)
            clock.now += 1 / 30
            until(lambda capture=capture, reads=reads: capture.reads > reads or not capture.isOpened())

    camera.film = film
    yield camera
    webcam.become("unplugged")
    camera.close()


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted(webcam, filmed):
    for turn in (1, 2, 3):
        filmed.film(6)
        frame = filmed.read(0)
        assert webcam.clock.now - frame.t == pytest.approx(1e-3)
        assert filmed.dropped == 5 * turn
    assert frame.grey.shape == (480, 640)


@pytest.mark.parametrize(("stall_s", "handed_out"), [(0.9, True), (1.1, False)])
def test_a_frame_from_before_a_stall_is_never_handed_out(webcam, filmed, stall_s, handed_out):
    filmed.film(1)
    webcam.become("stalled")
    webcam.opened[0]._exposed += stall_s  # in case the read that waits has not seen the stall yet
    webcam.clock.now += stall_s
    assert (filmed.read(0) is not None) == handed_out


def test_a_frame_that_a_stall_held_up_is_dropped(webcam, filmed):
    filmed.film(1)
    assert filmed.read(0)
    capture = webcam.opened[0]
    reads, exposed = capture.reads, capture._exposed
    capture._exposed += 2
    webcam.clock.now += 2
    capture._queue.append(exposed)
    until(lambda: capture.reads > reads)
    assert (filmed.read(0), filmed.dropped) == (None, 1)


def test_stall_then_unplug_then_recovery(track, standin, tmp_path):
    webcam = standin("v4l2").Webcam(tmp_path / "state")
    run = track("/dev/video99", program=(sys.executable, STANDINS / "v4l2.py", webcam.state))
    run.next_record(lambda record: record["face"])
    webcam.become("stalled")
    lost = run.next_record(lambda record: not record["face"])
    webcam.become("unplugged")
    run.next_record(lambda record: record["seq"] >= lost["seq"] + 2)
    outage = run.records[lost["seq"] :]
    assert not any(record["face"] or record["left"] or record["right"] for record in outage)
    assert min(np.diff([record["t"] for record in outage])) > 0.9
    webcam.become("ok")
    assert run.next_record(lambda record: record["face"])["left"]["valid"]
    assert len(run.log) == len(set(run.log)) <= 5

    webcam.become("stalled")
    run.logged("stopped sending frames", times=2)
    assert run.stop(signal.SIGTERM) == 0


def test_a_damaged_frame_is_skipped_without_reopening_the_camera(webcam, filmed):
    failures, read = [(False, None)] * 2, webcam.opened[0].read
    webcam.opened[0].read = lambda: failures.pop() if failures else read()
    filmed.film(2)
    assert not failures and filmed.read(0) and len(webcam.opened) == 1


def test_reopening_backs_off_and_lets_go_of_the_old_handle(webcam, standin, monkeypatch):
    clock, pauses = standin("v4l2").HandClock(), []

    class Impatient(threading.Event):
        def wait(self, seconds):
            pauses.append(seconds)
            if len(pauses) == 9:
                self.set()

    def open_camera():
        clock.now += live.STEADY_S + 1 if len(pauses) == 7 else 0  # as if it had worked that long
        webcam.become("ok")
        camera = UsbCamera("usb", 0, (640, 480), 30, print, clock)
        webcam.become("unplugged")
        return camera

    monkeypatch.setattr(live, "keep_trying", lambda attempt, _, longest: keep_trying(attempt, Impatient(), longest))
    camera = live.LiveSource("usb", open_camera, 30, clock=clock)
    until(lambda: len(pauses) == 9)
    camera.close()
    assert pauses == [0.25, 0.5, 1, 2, 4, 4, 4, 0.25, 0.5]
    assert [capture.isOpened() for capture in webcam.opened] == [False] * 9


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


@pytest.mark.parametrize("shaped", [False, True])
@pytest.mark.parametrize("code", ["YUYV", "UYVY", "YU12", "NV12", "GREY", "MJPG", "BGR3"])
def test_each_format_gives_its_brightness(webcam, source, scene, code, shaped):
    webcam.format, webcam.shaped = code, shaped
    frame = source("/dev/video99").read(30)
    expected = scene.frame(frame.t) * 1.0 if code in ("GREY", "MJPG", "BGR3") else scene.frame(frame.t) / 255 * 219 + 16
    assert np.abs(frame.grey - expected).mean() < 1
    assert webcam.opened[0].get(cv2.CAP_PROP_CONVERT_RGB) == (code == "BGR3")
    assert frame.grey.strides[1] == (2 if code in ("YUYV", "UYVY") else 1)


@pytest.fixture
def decoded(webcam, monkeypatch):
    """Makes the webcam send JPEG, and lists the frames that are decoded."""
    webcam.format, jpegs, decode = "MJPG", [], usb.grey_of_jpeg
    monkeypatch.setattr(usb, "grey_of_jpeg", lambda jpeg: jpegs.append(jpeg) or decode(jpeg))
    return jpegs


def test_a_dropped_frame_is_never_decoded(decoded, filmed):
    filmed.film(20)
    assert filmed.read(0).grey.shape == (480, 640)
    assert (len(decoded), filmed.dropped) == (1, 19)


def test_a_camera_whose_frames_never_decode_is_reopened(decoded, filmed, webcam, monkeypatch, caplog):
    monkeypatch.setattr(live, "UNDECODABLE_S", 0.2)
    read = webcam.opened[0].read
    webcam.opened[0].read = lambda: (True, read()[1][:, 9:])
    filmed.film(2)  # the first was asked for already

    def is_closed_after_a_frame():
        webcam.clock.now += 1 / 30
        assert filmed.read(0) is None
        return not webcam.opened[0].isOpened()

    until(is_closed_after_a_frame)
    until(lambda: len(webcam.opened) == 2)
    filmed.film(1)
    assert filmed.read(0) and caplog.text.count("cannot be decoded") == 1


def test_a_frame_that_the_driver_cut_short_is_skipped(webcam, filmed):
    cut, read = [(True, np.zeros((1, 5000), np.uint8))], webcam.opened[0].read
    webcam.opened[0].read = lambda: cut.pop() if cut else read()
    filmed.film(2)
    assert not cut and filmed.read(0).grey.any() and len(webcam.opened) == 1


@pytest.mark.parametrize(("system", "api"), [("win32", cv2.CAP_MSMF), ("darwin", cv2.CAP_AVFOUNDATION)])
def test_windows_and_macos_use_their_own_back_end(webcam, source, scene, monkeypatch, system, api):
    webcam.api = api
    monkeypatch.setattr(sys, "platform", system)
    for text, number in (("auto", 0), ("usb:2", 2)):
        frame = source(text).read(30)
        assert (webcam.opened[-1].device, webcam.opened[-1].get(cv2.CAP_PROP_CONVERT_RGB)) == (number, 1)
        assert np.abs(frame.grey - 1.0 * scene.frame(frame.t)).mean() < 1
    for text in ("picam", "/dev/video0"):
        with pytest.raises(UsageError, match="Linux only"):
            source(text)
    webcam.become("unplugged")
    with pytest.raises(CameraError, match=r"demo\. USB camera: usb:0: no such camera.*Privacy"):
        source("auto")
