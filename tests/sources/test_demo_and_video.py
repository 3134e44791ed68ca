import random
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from pupiledge import PupiledgeError
from pupiledge.sources.demo import DemoScene
from support.running import PUPILEDGE, environment, pupiledge, pupils, status_with_no_reader, write_video


def test_the_tracker_follows_the_demo_path(scene):
    result = pupiledge("track", "demo", "--frames", 60)
    assert result.returncode == 0
    assert [record["seq"] for record in result.records] == list(range(60))
    assert all(record["left"]["valid"] and record["right"]["valid"] for record in result.records)
    found = np.array([pupils(record) for record in result.records])
    errors = found - [scene.pupils(record["t"]) for record in result.records]
    assert np.ptp(found[:, 0], axis=0).min() > 30
    assert np.linalg.norm(errors, axis=2).max() < 0.05 * 86  # of the distance between the pupils
    assert errors.std(axis=0).max() < 1


def test_the_demo_needs_only_numpy():
    script = (
        "import sys; from pupiledge.app.cli import main; status = main(['track', 'demo', '--frames', '2']);"
        "print(*sys.modules, file=sys.stderr); sys.exit(status)"
    )
    result = pupiledge(program=(sys.executable, "-c", script))
    assert (result.returncode, len(result.records)) == (0, 2)
    heavy = {"cv2", "picamera2", "onnxruntime", "scipy", "serial", "http.server", "tomllib", "pupiledge_export"}
    assert not heavy & set(result.stderr.split())


def test_the_demo_is_paced_and_skips_what_a_slow_reader_misses(source):
    demo = source("demo")
    started = time.monotonic()
    times = [demo.read(1).t for _ in range(6)]
    assert time.monotonic() - started >= times[-1] >= 5 / 30
    time.sleep(0.3)
    late = demo.read(1).t
    assert late >= times[-1] + 8 / 30
    assert demo.dropped == round(30 * late) - 6


def test_the_demo_has_any_size_and_its_pupils_are_dark():
    rng = random.Random(1)
    for size in [(32, 32), (32, 1000), (1000, 32), *((rng.randint(300, 900), rng.randint(300, 700)) for _ in range(9))]:
        scene = DemoScene(size)
        for t in (0, 1, 1.5, 3, 4.5, rng.uniform(0, 1e6)):
            frame = scene.frame(t)
            assert frame.shape == size[::-1]
            if min(size) > 32:
                assert all(frame[round(y), round(x)] < 150 for x, y in scene.pupils(t))


@pytest.fixture
def clip(tmp_path, scene):
    return write_video(tmp_path / "a clip: 100%.avi", [scene.frame(k / 25) for k in range(20)], fps=25)


def test_a_video_gives_a_record_for_every_frame(clip, scene):
    result = pupiledge("track", clip.name, "--no-smoothing", cwd=clip.parent)
    assert (result.returncode, result.stderr) == (0, "")
    assert [record["t"] for record in result.records] == pytest.approx([k / 25 for k in range(20)])
    assert all(np.abs(pupils(record) - scene.pupils(record["t"])).max() < 4 for record in result.records)
    assert pupiledge("track", clip).records != result.records


def test_size_and_rate_apply_to_a_video(clip, source):
    video = source(str(clip), size=(320, 240), fps=100)
    frames = [video.read(0) for _ in range(3)]
    assert [frame.t for frame in frames] == pytest.approx([0, 0.01, 0.02])
    assert frames[0].grey.shape == (240, 320)


@pytest.mark.parametrize(("version", "sense"), [("4.11.0", 1), ("4.6.0", -1)])
def test_a_phones_video_is_turned_upright(tmp_path, scene, source, monkeypatch, version, sense):
    """OpenCV 4.11 ignores the tag unless asked, and 4.6 reads it with the opposite sense."""
    path = tmp_path / "phone.mp4"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 30, (480, 640))
    video.write(cv2.cvtColor(np.rot90(scene.frame(0)).copy(), cv2.COLOR_GRAY2BGR))
    video.release()
    content = bytearray(path.read_bytes())
    quarter_turn = (0, sense << 16, 0, -sense << 16, 0, 0, 0, 0, 1 << 30)
    struct.pack_into(">9i", content, content.rfind(b"tkhd") + 44, *quarter_turn)
    path.write_bytes(content)

    def unturned(name, real=cv2.VideoCapture):
        capture = real(name)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        return capture

    monkeypatch.setattr(cv2, "VideoCapture", unturned)
    monkeypatch.setattr(cv2, "__version__", version)
    assert cv2.absdiff(source(str(path)).read(0).grey, scene.frame(0)).mean() < 8


def test_a_video_cut_short_is_reported(clip):
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    result = pupiledge("track", clip)
    assert 0 < len(result.records) < 20 and "of its 20 frames" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "not a video"), (bytes(range(256)) * 9, "not a video")]
)
def test_what_is_no_video_is_named(tmp_path, source, content, cause):
    path = tmp_path / "clip.mp4"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(PupiledgeError, match=rf"clip\.mp4: {cause}"):
        source(str(path))


def test_a_reader_that_leaves_ends_the_run_quietly():
    process = subprocess.Popen(
        [*PUPILEDGE, "track", "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()
    )
    with process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def is_green(picture, x, y):
    blue, green, red = picture[round(y), round(x)].astype(int)
    return green > 50 + max(blue, red)


@pytest.mark.parametrize("name", ["drawn.avi", "drawn.mp4", "drawn.png"])
def test_annotate_draws_the_reported_points(clip, name):
    target = clip.with_name(name)
    result = pupiledge("track", clip, "--annotate", target, "--mirror")
    assert result.returncode == 0
    video, frames = cv2.VideoCapture(str(target)), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    assert len(frames) == (1 if name.endswith(".png") else 20)
    assert all(is_green(frames[-1], x, y) for x, y in pupils(result.records[-1]))
    assert sorted(path.name for path in clip.parent.iterdir()) == [clip.name, name]


def test_a_video_is_annotated_to_its_end_even_if_nobody_reads_the_records(clip):
    assert status_with_no_reader("track", clip, "--annotate", clip.with_name("drawn.avi")) == 0
    assert cv2.VideoCapture(str(clip.with_name("drawn.avi"))).get(cv2.CAP_PROP_FRAME_COUNT) == 20


def test_annotate_overwrites_only_when_asked_and_never_its_source(clip):
    target = clip.with_name("old.avi")
    target.write_text("precious")
    original = clip.read_bytes()
    assert pupiledge("track", clip, "--annotate", target).returncode == 2
    assert pupiledge("track", clip, "--annotate", clip, "--overwrite").returncode == 2
    assert (target.read_text(), clip.read_bytes()) == ("precious", original)
    assert pupiledge("track", clip, "--annotate", target, "--overwrite").returncode == 0
    assert target.read_bytes().startswith(b"RIFF")


@pytest.mark.parametrize("name", ["drawn.avi", "drawn.mp4", "drawn.mov", "drawn.png"])
def test_a_full_disk_is_reported_and_leaves_no_broken_drawing(clip, name):
    limited = ("sh", "-c", 'ulimit -f 30; exec "$@"', "sh", *PUPILEDGE)
    result = pupiledge("track", clip, "--annotate", clip.with_name(name), program=limited)
    assert (result.returncode, len(result.records)) == (1, 20) and name in result.stderr
    assert list(clip.parent.iterdir()) == [clip]


def test_an_annotated_video_is_whole_after_a_signal(track, tmp_path):
    run = track("demo", "--annotate", tmp_path / "drawn.mp4")
    run.next_record(lambda record: record["seq"] > 5)
    assert run.stop() == 0
    assert cv2.VideoCapture(str(tmp_path / "drawn.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(run.records)


def test_the_python_examples_in_the_manual_run(capsys):
    manual = (Path(__file__).parents[2] / "docs/tracking.md").read_text()
    for example in re.findall(r"(?s)```python\n(.*?)```", manual):
        exec(example, {})
    printed = capsys.readouterr().out
    assert (len(printed.splitlines()), printed.count("face=True")) == (6, 3)
