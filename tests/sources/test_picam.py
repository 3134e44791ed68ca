import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from pupiledge import PupiledgeError, Tracker
from pupiledge.loop import FrameLoop
from pupiledge.sources import CameraError, live
from pupiledge.sources.demo import DemoScene
from pupiledge.sources.exposure import BRIGHT_FACE, DARK_FACE, face_brightness
from pupiledge.sources.picam import PiCamera
from support.running import PATIENCE_S, environment, pi_camera, pupiledge, until

FOCUS_CONTROLS = ("AfMode", "LensPosition")


def open_camera(size=(640, 480), fps=30, focus=0.6):
    warnings = []
    PiCamera(0, size, fps, focus, warnings.append).close()
    return warnings


@pytest.mark.parametrize(
    ("sensor", "size", "fps", "mode", "warning"),
    [
        ("imx219", (640, 480), 30, (1640, 1232), None),
        ("imx219", (320, 240), 30, (1640, 1232), None),
        ("imx219", (2560, 1920), 15, (3280, 2464), None),
        ("imx219", (640, 480), 120, (640, 480), "cropped to 39%"),
        ("imx708", (640, 480), 30, (2304, 1296), None),
        ("imx708", (640, 480), 120, (1536, 864), "cropped to 67%"),
        ("imx477", (640, 480), 30, (2028, 1520), None),
        ("imx477", (640, 480), 50, (2028, 1080), "cropped to 71%"),
        ("imx477", (640, 480), 100, (1332, 990), "cropped to 65%"),
        ("ov5647", (640, 480), 30, (640, 480), None),
        ("ov5647", (1280, 960), 30, (1296, 972), None),
        ("imx296", (640, 480), 90, (1456, 1088), "only 60.38 fps"),
        ("imx296", (641, 480), 30, (1456, 1088), "640x480, not 641x480"),
    ],
)
def test_the_sensor_mode_keeps_the_full_view_or_warns(rig, sensor, size, fps, mode, warning):
    rig.sensors = [sensor]
    warnings = open_camera(size, fps)
    config = rig.opened[0].camera_config
    assert config["sensor"] == {"output_size": mode, "bit_depth": 12 if mode[0] == 2028 else 10}
    assert config["colour_space"].y_range == (0, 255)
    assert [warning in text for text in warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("sensor", "size", "fps", "fov"),
    [
        ("imx219", (640, 480), 30, 62.2),
        ("imx219", (480, 640), 30, 48.8),
        ("imx219", (640, 480), 120, 26.5),
        ("imx708", (1280, 720), 30, 66),
        ("imx708", (640, 480), 30, 51.9),
        ("imx477", (640, 480), 30, None),
    ],
)
def test_the_field_of_view_allows_for_the_crop(rig, source, sensor, size, fps, fov):
    rig.sensors = [sensor]
    assert source("picam", size=size, fps=fps).fov == (fov and pytest.approx(fov, abs=0.1))


def test_track_uses_the_cameras_field_of_view_unless_it_is_given_one():
    def distance(*options):
        done = pupiledge("track", "picam", "--frames", 2, *options, env=pi_camera(sensors=["imx708"]))
        return done.records[-1]["head"]["distance"]

    assert distance() / distance("--fov", 90) == pytest.approx(1 / np.tan(np.radians(51.9 / 2)), rel=0.05)


@pytest.mark.parametrize(
    ("sensor", "focus", "controls"),
    [
        ("imx708", 0.5, {"AfMode": 0, "LensPosition": 2.0}),
        ("imx708", 0.05, {"AfMode": 0, "LensPosition": 15.0}),
        ("imx708", None, {"AfMode": 2}),
        ("imx219", 0.5, {}),
    ],
)
def test_focus_is_set_where_the_lens_moves(rig, sensor, focus, controls):
    rig.sensors = [sensor]
    open_camera(fps=25, focus=focus)
    assert rig.opened[0].controls["FrameDurationLimits"] == (40000, 40000)
    assert {name: value for name, value in rig.opened[0].controls.items() if name in FOCUS_CONTROLS} == controls


@pytest.mark.parametrize(("platform", "denoise"), [("VC4", 1), ("PISP", 0)])
def test_the_shutter_is_short_and_frames_are_not_blended(rig, platform, denoise):
    rig.platform = platform
    open_camera()
    wanted = {"AeExposureMode": 1, "AeFlickerMode": 1, "AeFlickerPeriod": 10_000, "NoiseReductionMode": denoise}
    assert wanted.items() <= rig.opened[0].controls.items()


def test_the_hq_camera_opens_with_no_memory_for_raw_buffers(rig):
    rig.sensors, rig.memory = ["imx477"], 3_000_000
    assert open_camera() == []


def test_a_camera_with_no_raw_stream_or_exposure_controls_is_tracked():
    result = pupiledge("track", "picam", "--frames", 3, env=pi_camera(sensors=["virtual"]))
    assert (result.returncode, [record["face"] for record in result.records]) == (0, [True] * 3)


def test_the_tuning_file_outlasts_a_reopening(rig, monkeypatch):
    monkeypatch.setenv("LIBCAMERA_RPI_TUNING_FILE", "imx219_noir.json")
    open_camera()
    open_camera()
    assert [camera.tuning for camera in rig.opened] == ["imx219_noir.json"] * 2


def test_a_slow_camera_is_given_time_for_the_frames_that_libcamera_holds_back(rig):
    with closing(PiCamera(0, (64, 48), 1, None, print)) as camera:
        waits, capture = [], rig.opened[0].capture_request
        rig.opened[0].capture_request = lambda wait: waits.append(wait) or capture(wait)
        camera.grab().release()
    assert 10 < waits[0] < live.WEDGED_S


@pytest.mark.parametrize("call", ["acquire", "start", "stop"])
def test_a_call_that_hangs_with_the_gil_ends_the_process(call):
    script = (
        "from pupiledge.sources import picam; picam.WEDGED_S = 1; picam.PiCamera(0, (64, 48), 30, 1, print).close()"
    )
    env = environment(**pi_camera(holds_gil=call))
    result = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 1 and "Timeout (0:00:01)" in result.stderr and "_call_libcamera" in result.stderr


def test_the_hang_timer_spares_a_slow_call_and_ends_with_it():
    script = "import time; from pupiledge.sources.hanging import exit_if_python_hangs\n"
    script += "with exit_if_python_hangs(1): time.sleep(1.3)\ntime.sleep(1.3)"
    assert subprocess.run([sys.executable, "-c", script], env=environment(), timeout=PATIENCE_S).returncode == 0


@pytest.mark.parametrize("light", [1 / 8, 2])
def test_the_exposure_follows_the_face(rig, source, light):
    rig.light, faces = light, []
    viewer = SimpleNamespace(show=lambda view: faces.append(face_brightness(view.upright, view.record.sample)))
    loop = FrameLoop(source("picam", size=(320, 240)), Tracker(), SimpleNamespace(send=id), viewers=[viewer])
    until(lambda: loop.step() and faces and DARK_FACE <= (faces[-1] or 0) <= BRIGHT_FACE)
    assert not DARK_FACE <= faces[0] <= BRIGHT_FACE
    assert (rig.opened[0].controls["ExposureValue"] > 0) == (light < 1)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_row_padding_and_colour_planes_stay_out_with_no_copy(rig, source, backend):
    rig.still = True
    camera = source("picam", size=(456, 342))
    frame = until(lambda: camera.read(0.1))
    assert frame.grey.strides == (512, 1)
    assert any(np.shares_memory(frame.grey, buffer) for buffer in rig.opened[0].buffers)
    clean = DemoScene((456, 342)).frame(0).copy()
    tracker = Tracker(backend=backend)
    assert tracker.locate(clean).face
    assert tracker.locate(frame.grey) == tracker.locate(clean)


def test_a_frame_stays_intact_while_it_is_read_and_all_buffers_go_back(rig, source):
    camera = source("picam", fps=120)
    frame = until(lambda: camera.read(0.1))
    pixels = frame.grey.copy()
    until(lambda: camera.dropped > 12)
    assert pixels.any() and np.array_equal(frame.grey, pixels)
    assert frame.t < camera.read(5).t <= time.monotonic()
    camera.close()
    until(lambda: not rig.opened[0].is_open)
    assert rig.opened[0].held_at_close == 0


def test_frames_carry_the_sensor_time(rig, standin, source, monkeypatch):
    request = standin("picamera2").CompletedRequest
    monkeypatch.setattr(request, "get_metadata", lambda self: {"SensorTimestamp": 1_250_000_000})
    camera = source("picam")
    assert until(lambda: camera.read(0.1)).t == 1.25


def test_a_camera_that_stops_is_reported_and_reopened(track):
    run = track("picam", env=pi_camera(stall_after=[20]))
    run.logged("the camera has stopped sending frames")
    run.logged("the capture timed out")
    run.logged("the camera is sending frames")
    run.next_record(lambda record: record["face"])
    assert run.stop() == 0
    assert [record["seq"] for record in run.records] == list(range(len(run.records)))
    assert all(np.diff([record["t"] for record in run.records]) > 0)
    assert any(not record["face"] for record in run.records[1:])


def test_a_close_that_never_returns_does_not_hold_up_the_exit():
    result = pupiledge("track", "picam", "--frames", 5, env=pi_camera(close_hangs=True))
    assert (result.returncode, len(result.records)) == (0, 5)


def test_a_wedged_driver_ends_the_run_so_that_a_restart_can_cure_it(rig, source, monkeypatch):
    monkeypatch.setattr(live, "WEDGED_S", 0.5)
    freed = threading.Event()

    def hang(self):
        freed.wait(60)
        raise CameraError("at last")

    monkeypatch.setattr(PiCamera, "grab", hang)
    camera = source("picam")
    with pytest.raises(PupiledgeError, match="has not answered"):
        until(lambda: camera.read(0.1))
    freed.set()


def test_retrying_a_busy_camera_leaks_no_descriptor_and_fills_no_log(rig, caplog):
    rig.busy = True
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(50):
        with pytest.raises(CameraError, match="another program is using the camera"):
            open_camera()
    assert len(os.listdir("/proc/self/fd")) < before + 10
    assert not caplog.text


@pytest.mark.parametrize(("sensors", "name"), [([], "picam"), (["imx219"], "picam:1"), (["uvc"], "picam")])
def test_a_missing_camera_is_an_error_that_spares_the_old_recording(tmp_path, sensors, name):
    old = tmp_path / "old.csv"
    old.write_text("precious")
    result = pupiledge("track", name, "--out", old, "--overwrite", env=pi_camera(sensors=sensors))
    assert result.returncode == 1 and "no such Pi camera" in result.stderr
    assert old.read_text() == "precious"


@pytest.mark.parametrize(
    ("failure", "cure"),
    [
        ("ValueError('numpy.dtype size changed, may indicate binary incompatibility')", "pip uninstall numpy"),
        ("ModuleNotFoundError(\"No module named 'libcamera'\")", "apt install"),
    ],
)
def test_a_failed_import_names_the_cure(tmp_path, failure, cure):
    (tmp_path / "picamera2.py").write_text(f"raise {failure}")
    result = pupiledge("track", "picam", env={"PYTHONPATH": tmp_path})
    assert result.returncode == 1 and cure in result.stderr


@pytest.mark.parametrize("active", [True, False])
def test_our_own_service_is_named_when_it_holds_the_camera(tmp_path, active):
    systemctl = tmp_path / "systemctl"
    systemctl.write_text(
        f'#!/bin/sh\n[ "$4" = pupiledge.service ] && echo ActiveState={"" if active else "in"}active\n'
    )
    systemctl.chmod(0o755)
    result = pupiledge("track", "picam", env=pi_camera(busy=True) | {"PATH": tmp_path})
    assert result.returncode == 1 and "another program is using the camera" in result.stderr
    assert ("pupiledge.service holds the camera" in result.stderr) == active
