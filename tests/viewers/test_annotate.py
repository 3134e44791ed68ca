import base64
import signal

import numpy as np
import pytest

from support.running import PUPILEDGE, pi_camera, pupiledge, pupils, status_with_no_reader, until, write_video
from support.videos import decode, encode

TICKS = [0, 1, 2, 3, 9, 10, 30, 31]


@pytest.fixture
def clip(tmp_path, scene):
    return write_video(tmp_path / "a clip: 100%.avi", [scene.frame(k / 25) for k in range(20)], fps=25)


@pytest.fixture
def uneven_clip(tmp_path, scene):
    """Of an odd size, and with a varying rate."""
    return encode(
        tmp_path / "uneven.mov", [scene.frame(k / 30)[:479, :639] for k in TICKS], "png", pixels="gray", ticks=TICKS
    )


def is_green(bgr):
    return int(bgr[1]) > 50 + int(max(bgr[0], bgr[2]))


@pytest.mark.parametrize("name", ["drawn.avi", "drawn.mp4", "drawn.mov", "drawn.png"])
def test_the_reported_points_are_drawn_at_the_sources_times(uneven_clip, name):
    target = uneven_clip.with_name(name)
    result = pupiledge("track", uneven_clip, "--annotate", target, "--mirror")
    assert (result.returncode, result.stderr) == (0, "")
    times, frames = zip(*decode(target), strict=True)
    if name != "drawn.png":
        assert times == pytest.approx([tick / 30 for tick in TICKS], abs=1e-4)
    assert all(is_green(frames[-1][y, x]) for x, y in pupils(result.records[-1]).round().astype(int))
    assert sorted(path.name for path in target.parent.iterdir()) == [name, uneven_clip.name]


def test_a_videos_black_and_white_stay_black_and_white(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
    clip = encode(tmp_path / "ramp.mkv", [ramp], "ffv1", pixels="yuv420p", full_range=False)
    assert pupiledge("track", clip, "--annotate", tmp_path / "drawn.png").returncode == 0
    assert np.abs(decode(tmp_path / "drawn.png")[0][1][..., 0].astype(int) - ramp).max() <= 1


def test_a_browser_plays_it_to_the_end(uneven_clip, browser):
    result = pupiledge("track", uneven_clip, "--annotate", uneven_clip.with_name("drawn.mp4"))
    page = uneven_clip.with_name("page.html")
    content = base64.b64encode(uneven_clip.with_name("drawn.mp4").read_bytes()).decode()
    page.write_text(
        f'<video muted autoplay src="data:video/mp4;base64,{content}"></video>'
    )  # a file's pixels are locked
    browser.get(page.as_uri())
    script = """
        const video = document.querySelector("video"), pen = new OffscreenCanvas(640, 480).getContext("2d");
        if (video.error) throw new Error(video.error.message);
        pen.drawImage(video, 0, 0);
        return video.ended && [video.duration, [...pen.getImageData(...arguments, 1, 1).data]];
    """
    pupil = pupils(result.records[-1])[0].round().tolist()
    duration, colour = until(lambda: browser.execute_script(script, *pupil))
    assert duration == pytest.approx(32 / 30, abs=0.01) and is_green(colour)


def test_a_video_is_annotated_to_its_end_even_if_nobody_reads_the_records(clip):
    assert status_with_no_reader("track", clip, "--annotate", clip.with_name("drawn.avi")) == 0
    assert len(decode(clip.with_name("drawn.avi"))) == 20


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


def test_a_cameras_video_starts_at_0_and_is_whole_after_a_signal(track, tmp_path):
    run = track("picam", "--annotate", tmp_path / "drawn.mp4", env=pi_camera())
    run.next_record(lambda record: record["seq"] > 5)
    assert run.stop() == 0
    times = np.array([record["t"] for record in run.records])
    assert [t for t, _ in decode(tmp_path / "drawn.mp4")] == pytest.approx(times - times[0], abs=2e-3)


def test_a_killed_run_leaves_nothing(track, tmp_path):
    run = track("demo", "--annotate", tmp_path / "drawn.mp4")
    run.next_record(lambda record: record["seq"] > 30)
    assert run.stop(signal.SIGKILL) == -signal.SIGKILL
    assert not list(tmp_path.iterdir())
