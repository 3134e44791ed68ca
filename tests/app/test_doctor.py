import os
import socket
import sys
import threading

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app.cli import main
from pupiledge.app.commands import doctor
from pupiledge.app.diagnosis import camera, computing, outputs, systemd
from pupiledge.app.diagnosis.libraries import check_libraries
from pupiledge.app.settings import Settings
from pupiledge.sinks import serial_checks
from pupiledge.sources import SourceSpec
from pupiledge.sources.base import Frame
from pupiledge.sources.live import LiveSource
from support import wire


@pytest.fixture(autouse=True)
def apart_from_this_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "SERVICE_CONFIG", tmp_path / "none.toml")
    monkeypatch.setattr(camera, "WATCH_S", 0.2)
    monkeypatch.setattr(camera, "service_holds_camera", lambda: False)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def systemctl(tmp_path):
    def answer(**properties):
        shown = "".join(f"echo '{name}={value}'\n" for name, value in properties.items())
        (tmp_path / "systemctl").write_text(f"#!/bin/sh\n{shown}")
        (tmp_path / "systemctl").chmod(0o755)

    return answer


@pytest.fixture
def cable(tmp_path):
    cable = wire.Cable(tmp_path / "port").plug()
    yield cable
    cable.unplug()


def problems(findings):
    return "\n".join(str(finding) for finding in findings if finding.level == "problem")


def output_problems(*destinations):
    return problems(outputs.check_outputs(Settings(out=destinations), configured=True))


def test_a_healthy_device_passes_and_nothing_is_sent(cable, capsys):
    with wire.udp_receiver() as receiver:
        status = main(["doctor", "demo", "--fps", "10", "--out", f"serial:{cable.path}", "--out", wire.url(receiver)])
        assert wire.drain(receiver.fileno(), 0) == cable.read(0) == b""
    report = capsys.readouterr().out
    assert status == 0, report
    for text in ("the same bits", "ms a frame while tracking", "640x480 at 10 fps", "a face in", "No problems"):
        assert text in report


def test_one_problem_does_not_hide_the_next(tmp_path, capsys):
    (tmp_path / "a.toml").write_text("rotat = 90")
    arguments = ["--config", f"{tmp_path}/a.toml", "--model", f"{tmp_path}/none", "--out", f"serial:{tmp_path}/serial0"]
    assert main(["doctor", f"{tmp_path}/none.mp4", *arguments]) == 1
    report = capsys.readouterr().out
    for text in ("'rotate'", "PROBLEM model", "PROBLEM camera", "--enable-uart", "4 problems"):
        assert text in report


def test_the_numpy_clash_is_named_with_its_cure(tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2", raising=False)
    assert "pip uninstall numpy" in problems(check_libraries(SourceSpec("auto")))


def test_a_missing_library_is_a_problem_only_if_the_source_needs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert "python3-picamera2" in problems(check_libraries(SourceSpec("picam")))
    assert "python3-opencv" in problems(check_libraries(SourceSpec("usb")))
    assert not problems(check_libraries(SourceSpec("demo")))


def test_different_bits_and_a_missing_kernel_are_problems():
    tracker = Tracker(backend="numpy")
    assert "C compiler" in problems(computing.check_kernel(tracker, Settings()))
    assert not problems(computing.check_kernel(tracker, Settings(backend="numpy")))
    tracker.bundle.vectors["eye_fits"] = tracker.bundle.vectors["eye_fits"] ^ 1
    assert "differ from the workstation's in eye_fits" in problems(computing.check_kernel(tracker, Settings()))


def test_a_rate_beyond_the_device_is_a_problem():
    assert "too slow for 1e+07 fps" in problems(computing.check_speed(Tracker(), Settings(fps=1e7)))


@pytest.mark.parametrize(("count", "expected"), [(0, "no frame came"), (1, "it stopped after 1"), (10**6, "very dark")])
def test_a_silent_stalling_or_covered_camera(monkeypatch, count, expected):
    ended = threading.Event()

    class Covered:
        name, fps, fov, frames = "camera", 30.0, None, 0

        def grab(self):
            ended.wait(0.03 if self.frames < count else wire.PATIENCE_S)
            self.frames += 1
            return Frame(np.zeros((48, 64), np.uint8), self.frames / 30)

        def close(self):
            pass

    monkeypatch.setattr(camera, "PATIENCE_S", 1.0 if count < 2 else wire.PATIENCE_S)
    monkeypatch.setattr(camera, "open_source", lambda _: LiveSource("camera", Covered, 30))
    report = "\n".join(map(str, camera.check_camera(Settings(), None)))
    ended.set()
    wire.wait_for(lambda: not doctor.a_camera_is_stuck())
    assert expected in report and "cure" in report


def test_the_services_camera_is_left_to_it(monkeypatch, systemctl):
    monkeypatch.setattr(camera, "service_holds_camera", lambda: True)
    [finding] = camera.check_camera(Settings(), None)
    assert finding.level == "note" and "holds the camera" in finding.text and "systemctl stop" in finding.cure
    systemctl(StatusText="no camera, 0.0 fps")
    assert "waits for a camera" in problems(camera.check_camera(Settings(), None))


def test_a_console_on_the_port(cable, tmp_path, monkeypatch, systemctl):
    number = os.stat(cable.path).st_rdev
    monkeypatch.setattr(serial_checks, "CONSOLES", tmp_path / "consoles")
    serial_checks.CONSOLES.write_text("tty1                 -WU (EC p  )    4:1\n")
    assert not output_problems(f"serial:{cable.path}")
    serial_checks.CONSOLES.write_text(f"ttyS0                -W- (E  p a)    {os.major(number)}:{os.minor(number)}\n")
    assert "--enable-uart" in output_problems(f"serial:{cable.path}")
    serial_checks.CONSOLES.unlink()
    systemctl(ActiveState="active")  # a login on it, with no kernel console
    assert "console" in output_problems(f"serial:{cable.path}")


def test_a_missing_group_a_slow_baud_rate_and_a_wrong_path(cable, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "not a serial port" in output_problems(f"serial:{tmp_path}/file")
    assert "plug it in" in output_problems(f"serial:{tmp_path}/ttyACM0")
    assert "use baud=19200" in output_problems(f"serial:{cable.path}?baud=9600")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may use any port
    assert "usermod -aG" in output_problems(f"serial:{cable.path}")


def test_a_recording_whose_disk_is_missing(tmp_path):
    assert "no folder" in output_problems(f"{tmp_path}/disk/a.csv")
    assert not output_problems(f"{tmp_path}/a.csv", "b.csv", "-")


def test_a_name_that_does_not_resolve(monkeypatch):
    def fail(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    assert "does not resolve" in output_problems("udp://desk.invalid:5005")


@pytest.mark.parametrize(
    ("state", "status", "level", "text"),
    [
        ("active", 0, "ok", "tracking, 30.0 fps"),
        ("failed", 2, "problem", "configuration"),
        ("activating", 1, "problem", "status 1"),
        ("inactive", 0, "note", "inactive"),
    ],
)
def test_the_services_state(systemctl, state, status, level, text):
    systemctl(LoadState="loaded", ActiveState=state, ExecMainStatus=status, StatusText="tracking, 30.0 fps")
    [finding] = systemd.check_service()
    assert finding.level == level and text in finding.text


def test_a_service_that_has_stopped_recording(systemctl):
    systemctl(LoadState="loaded", ActiveState="active", StatusText="tracking; NOT RECORDING: a.csv: the disk is full")
    assert "it is not recording: a.csv: the disk is full" in problems(systemd.check_service())
