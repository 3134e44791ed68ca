import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pupiledge
from pupiledge.errors import UsageError
from support import running
from support.videos import encode


def test_a_video_gives_what_the_command_does(tmp_path, scene, monkeypatch):
    path = running.write_video(tmp_path / "a.avi", [np.rot90(scene.frame(k / 30)) for k in range(5)])
    records = running.pupiledge("track", path, "--rotate", 90, "--mirror", "--no-smoothing").records
    monkeypatch.chdir(path.rename(tmp_path / "demo").parent)
    samples = list(pupiledge.track(Path("demo"), rotate=90, mirror=True, smoothing=False))
    expected = [(record["t"], record["left"]["x"]) for record in records]
    assert len(samples) == 5 and np.allclose([(t, sample.left.x) for t, sample in samples], expected, atol=0.01)


def test_the_camera_is_open_only_inside_the_loop(webcam):
    webcam.plug("video0", "usb1/1-1")
    pupiledge.track(0)
    assert not webcam.opened
    for _, sample in pupiledge.track(0):
        if sample.face:
            break
    with pytest.raises(ZeroDivisionError):
        for t, _ in pupiledge.track("usb:0"):
            t / 0
    running.until(lambda: [capture.isOpened() for capture in webcam.opened] == [False, False])


def test_a_damaged_file_gives_its_frames_and_then_an_error(tmp_path, scene):
    path = encode(tmp_path / "a.mkv", [scene.frame(0)] * 6, "mjpeg")
    path.write_bytes(path.read_bytes()[:-3000])
    times = []
    with pytest.raises(pupiledge.PupiledgeError, match="damaged or missing"):
        times.extend(t for t, _ in pupiledge.track(path))
    assert len(times) == 5


@pytest.mark.parametrize(
    "wrong", [{"source": "dmeo"}, {"source": None}, {"rotate": 45}, {"fps": 0}, {"size": "640x480"}, {"faces": 9}]
)
def test_a_wrong_option_is_refused_at_the_call(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        pupiledge.track(**{"source": "demo"} | wrong)


def test_an_address_that_was_made_a_path_is_not_quoted():
    with pytest.raises(UsageError, match="expected") as caught:
        pupiledge.track(Path("rtsp://a:hunter2@127.0.0.1/x"))
    assert "hunter2" not in str(caught.value)


def test_times_are_plain_floats_whatever_the_rate_is(tmp_path, scene):
    path = encode(tmp_path / "a.mkv", [scene.frame(0)] * 2, "mjpeg")
    assert [type(t) for t, _ in pupiledge.track(path, fps=np.float32(25))] == [float, float]


def test_sources_are_imported_on_use():
    script = """
import sys
import pupiledge
assert "pupiledge.sources" not in sys.modules
assert next(pupiledge.track("demo"))[1].face
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=running.PATIENCE_S).returncode == 0
