import re
import sys

import numpy as np
import pytest

from pupiledge import PupiledgeError
from support.running import pupiledge, pupils, write_video
from support.videos import encode, textures


@pytest.fixture
def clip(tmp_path, scene):
    return write_video(tmp_path / "a clip: 100%.avi", [scene.frame(k / 25) for k in range(20)], fps=25)


def test_a_video_gives_a_record_for_every_frame(clip, scene):
    result = pupiledge("track", clip.name, "--no-smoothing", cwd=clip.parent)
    assert (result.returncode, result.stderr) == (0, "")
    assert [record["t"] for record in result.records] == pytest.approx([k / 25 for k in range(20)])
    assert all(np.abs(pupils(record) - scene.pupils(record["t"])).max() < 4 for record in result.records)
    assert pupiledge("track", clip).records != result.records


def test_several_faces_are_followed_when_asked(tmp_path, scene):
    path = encode(tmp_path / "two.mp4", [np.hstack([scene.frame(0)] * 2)] * 45)
    result = pupiledge("track", path, "--faces", 2)
    assert {record["id"] for record in result.records[-2:]} == {1, 2}


def test_size_and_rate_apply_to_a_video(clip, source):
    video = source(str(clip), size=(320, 240), fps=100)
    frames = [video.read(0) for _ in range(3)]
    assert [frame.t for frame in frames] == pytest.approx([0, 0.01, 0.02])
    assert frames[0].grey.shape == (240, 320)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "not a video"), (bytes(range(256)) * 9, "not a video")]
)
def test_what_is_no_video_is_named(tmp_path, source, content, cause):
    path = tmp_path / "clip.mp4"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(PupiledgeError, match=rf"clip\.mp4: {cause}"):
        source(str(path))


@pytest.mark.parametrize(("name", "codec"), [("raw.h264", "libx264"), ("raw.hevc", "libx265"), ("raw.mjpeg", "mjpeg")])
def test_a_raw_stream_needs_its_rate(tmp_path, name, codec):
    path = encode(tmp_path / name, textures(5), codec)
    refused = pupiledge("track", path.rename(tmp_path / "misnamed.mp4"))
    assert (refused.returncode, refused.records) == (2, []) and "--fps" in refused.stderr
    result = pupiledge("track", (tmp_path / "misnamed.mp4").rename(path), "--fps", 50)
    assert (result.returncode, result.stderr) == (0, "")
    assert [record["t"] for record in result.records] == pytest.approx([k / 50 for k in range(5)])


def test_a_run_stopped_by_a_signal_says_how_far_it_came(clip):
    script = """
import signal, sys
from pupiledge.app.cli import main
from pupiledge.sinks import Outputs
send = Outputs.send
Outputs.send = lambda self, record: (send(self, record), record.seq == 10 and signal.raise_signal(signal.SIGTERM))
sys.exit(main(sys.argv[1:]))
"""
    result = pupiledge("track", clip, program=(sys.executable, "-c", script))
    assert (result.returncode, len(result.records)) == (0, 11)
    assert result.stderr == "stopped after 11 frames, at 0.4 s of 0.8 s\n"


def test_a_video_needs_pyav_and_never_opencv(clip, tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError")
    pictures = ("--annotate", tmp_path / "drawn.mp4", "--save-frames", tmp_path / "frames")
    assert pupiledge("track", clip, *pictures, env={"PYTHONPATH": tmp_path}).returncode == 0
    (tmp_path / "av.py").write_text("raise ImportError")
    result = pupiledge("track", clip, env={"PYTHONPATH": tmp_path})
    assert result.returncode == 1 and re.search(r"needs PyAV.*python3-av", result.stderr)
