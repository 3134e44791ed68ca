"""Whatever the source, the tracker sees square pixels and one instant, and `size` changes no angle."""

import gc
import subprocess
import weakref

import cv2
import numpy as np
import pytest

import pupiledge
from pupiledge.app.batch import plan_videos, track_video
from pupiledge.sources.demo import DemoScene
from pupiledge.sources.fitting import Fitter
from pupiledge.sources.pixels import scaled
from pupiledge.sources.video import VideoSource
from support import CHECKOUT, network_cameras, running
from support.network_cameras import MjpegServer, RtspServer
from support.videos import encode, read_all, set_display_matrix, textures

PICTURE = DemoScene().frame(1)
SQUEEZE = "-vf scale=480:480,setsar=4/3"
SQUEEZED = {  # the ratio is in the codec's data, in the container, or in both
    "codec.ts": f"{SQUEEZE} -c:v libx264",
    "both.mp4": SQUEEZE,
    "container.mkv": f"{SQUEEZE} -c:v ffv1",
    "overruled.mov": f"{SQUEEZE} -bsf:v h264_metadata=sample_aspect_ratio=1/1",
    "narrow.mpg": "-vf scale=720:480,setsar=8/9 -c:v mpeg2video -q:v 2",
    "jpeg.avi": f"{SQUEEZE} -c:v mjpeg -q:v 2",
    "%d.png": SQUEEZE,
    "%d.jpg": f"{SQUEEZE} -q:v 2",
}


@pytest.fixture
def film(tool, tmp_path):
    def film(name, options, greys=(PICTURE,) * 3, rate=30):
        raw = f"-v error -f rawvideo -pix_fmt gray -s {greys[0].shape[1]}x{greys[0].shape[0]} -r {rate} -i -"
        command = [tool("ffmpeg"), *raw.split(), *options.split(), tmp_path / name]
        subprocess.run(command, input=np.array(greys).tobytes(), check=True, timeout=60)
        return tmp_path / name

    return film


def assert_same_face(grey, expected=PICTURE):
    got, true = (pupiledge.Tracker().locate(picture) for picture in (grey, expected))
    scale = max(grey.shape) / max(expected.shape)
    assert got.gaze[:2] == pytest.approx(true.gaze[:2], abs=2)
    assert got.head[:3] == pytest.approx(true.head[:3], abs=2)
    assert got.head[5:7] == pytest.approx(true.head[5:7], abs=0.2)
    assert got.head.distance == pytest.approx(true.head.distance, rel=0.02)
    assert got.left.x == pytest.approx(true.left.x * scale, abs=1)


@pytest.mark.parametrize("name", SQUEEZED)
def test_a_file_whose_pixels_are_not_square(film, source, name):
    frames = read_all(source(str(film(name, SQUEEZED[name])), fps=30))
    assert {frame.grey.shape for frame in frames} == {(480, 640)}
    assert_same_face(frames[-1].grey)


def test_through_a_pipe_and_a_replay(film, source):
    path = film("a.mkv", SQUEEZE)
    assert_same_face(source(f"replay:{path}").read(5).grey)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as writer:
        assert_same_face(source(f"/dev/fd/{writer.stdout.fileno()}").read(0).grey)


def test_debians_pyav_learns_the_containers_ratio_too(film, debian_python):
    script = "import sys, pupiledge.sources.video as v; print(v.VideoSource(sys.argv[1]).read(0).grey.shape)"
    for name in ("container.mkv", "overruled.mov"):
        command = [debian_python, "-c", script, film(name, SQUEEZED[name])]
        said = subprocess.check_output(command, env=running.environment(PYTHONPATH=CHECKOUT / "edge"), text=True)
        assert said == "(480, 640)\n"


def test_a_turned_file_is_widened_before_it_is_turned(film, source):
    path = film("phone.mp4", "-vf scale=360:640,setsar=4/3", [np.rot90(PICTURE)] * 2)
    set_display_matrix(path, 0, 1, -1, 0)
    assert_same_face(source(str(path)).read(0).grey)
    assert source(str(path), size=(320, 300)).read(0).grey.shape == (240, 320)


def test_a_ratio_that_changes_part_of_the_way(film, source, tmp_path):
    parts = [film(f"{k}.h264", f"{scale} -bf 0").read_bytes() for k, scale in enumerate(("", SQUEEZE))]
    (tmp_path / "all.h264").write_bytes(b"".join(parts))
    frames = read_all(source(str(tmp_path / "all.h264"), fps=30))
    assert len(frames) == 6 and all(np.abs(frame.grey - frames[0].grey.astype(int)).mean() < 4 for frame in frames)


def test_network_cameras_whose_pixels_are_not_square(film, source, tmp_path, monkeypatch):
    jpeg = film("a.jpg", f"{SQUEEZE} -q:v 2", [PICTURE]).read_bytes()
    monkeypatch.setattr(network_cameras, "jpeg_of_now", lambda: jpeg)
    for kind, path, expected in ((MjpegServer, None, PICTURE), (RtspServer, "/squeezed", network_cameras.PICTURE)):
        server = kind(tmp_path)
        try:
            grey = source(server.url(path)).read(30).grey
        finally:
            server.stop()
        assert grey.shape == expected.shape and np.corrcoef(grey[20:].ravel(), expected[20:].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("name", ["wide.mp4", "wide%d.png"])
@pytest.mark.parametrize(("size", "shape"), [((640, 480), (360, 640)), ((2000, 540), (540, 960))])
def test_size_keeps_a_pictures_shape_and_its_angles(film, source, name, size, shape):
    wide = cv2.copyMakeBorder(DemoScene((960, 720)).frame(1), 0, 0, 320, 0, cv2.BORDER_REPLICATE)
    grey = source(str(film(name, "-crf 10", [wide] * 2)), size=size, fps=30).read(0).grey
    assert grey.shape == shape
    assert_same_face(grey, wide)


def test_any_picture_comes_out_with_the_first_size_its_own_shape_and_in_the_middle():
    rng = np.random.default_rng(0)
    for _ in range(200):
        bounds = tuple(rng.integers(100, 300, 2).tolist()) if rng.random() < 0.5 else None
        fit, shapes = Fitter(bounds, scaled), set()
        for _ in range(3):
            (height, width), aspect = rng.integers(100, 200, 2), rng.choice([1, 8 / 9, 4 / 3, 2])
            grey = fit(np.ones((height, width), np.uint8), aspect)
            rows, columns = (np.flatnonzero(grey.any(axis)) for axis in (1, 0))
            assert len(columns) / len(rows) == pytest.approx(aspect * width / height, rel=0.05)
            assert np.abs(np.subtract(grey.shape, 1) / 2 - (rows.mean(), columns.mean())).max() <= 0.5
            shapes.add(grey.shape)
        assert len(shapes) == 1 and (not bounds or max(np.divide(grey.shape[::-1], bounds)) == 1)


@pytest.mark.parametrize("aspect", [1, 1280 / 1281, 0, 1000])
def test_an_ordinary_picture_is_not_copied_nor_one_with_an_absurd_ratio(aspect):
    assert Fitter(None, scaled)(PICTURE, aspect) is PICTURE


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("top.mp4", "-vf tinterlace=interleave_top -flags +ilme+ildct -crf 10"),
        ("bottom.mpg", "-vf tinterlace=interleave_bottom -flags +ilme+ildct -c:v mpeg2video -q:v 2"),
        ("container.mkv", "-vf tinterlace=interleave_top -crf 10"),
    ],
)
def test_an_interlaced_frame_shows_its_earlier_field(film, source, name, options):
    fields = [np.roll(PICTURE, 4 * k, axis=1) for k in range(6)]
    frames = read_all(source(str(film(name, f"{options} -pix_fmt yuv420p", fields, rate=60))))
    for frame, field in zip(frames, fields[::2], strict=True):
        assert_same_face(frame.grey, field)
        got, true = (pupiledge.Tracker().locate(picture).left for picture in (frame.grey, field))
        assert (got.y, got.openness) == (pytest.approx(true.y, abs=0.3), pytest.approx(true.openness, abs=0.04))


def test_a_title_that_is_not_utf8(tmp_path, source):
    path = encode(tmp_path / "a.mp4", textures(2))
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(read_all(source(str(path)))) == 2


@pytest.mark.parametrize("way", ["batch", "library", "replay"])
def test_a_finished_video_frees_its_decoder_at_once(tmp_path, source, monkeypatch, way):
    """The garbage collector counts objects, not FFmpeg's buffers, and would come only after hundreds of megabytes."""
    path, decoders, opening = encode(tmp_path / "a.mp4", textures(2)), weakref.WeakSet(), VideoSource.__init__

    def watched(self, *arguments, **options):
        opening(self, *arguments, **options)
        decoders.update((self._decoder, self._to_grey))

    monkeypatch.setattr(VideoSource, "__init__", watched)
    gc.disable()
    try:
        if way == "batch":
            assert track_video(*plan_videos([str(path)], out=str(tmp_path / "{name}.csv"))).frames == 2
        elif way == "library":
            assert len(list(pupiledge.track(path))) == 2
        else:
            replay = source(f"replay:{path}", fps=1000)
            while replay.read(1).t < 0.02:
                pass
        assert len(decoders) <= (4 if way == "replay" else 0)
    finally:
        gc.enable()
