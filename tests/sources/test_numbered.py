import cv2
import numpy as np
import pytest

from pupiledge import PupiledgeError
from pupiledge.app.settings import load_settings
from pupiledge.sources.schemes import scheme_of
from support.running import pupiledge, pupils
from support.videos import read_all


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "take [1] #2").mkdir()
    for number in (8, 9, 11, 100):
        cv2.imwrite(str(folder / f"frame{number}.png"), np.full((48, 64), number, np.uint8))
    for other in ("notes.txt", "._frame8.png"):
        (folder / other).touch()
    return folder


@pytest.mark.parametrize(
    ("name", "places"),
    [(name, [0, 1, 3, 92]) for name in ("frame%d.png", "Frame%04d.PNG", "frame####.png")]
    + [(name, [0, 1, 2, 3]) for name in ("", "*.png", "frame*")],
)
def test_pictures_come_in_order_of_number(folder, source, name, places):
    frames = read_all(source(f"{folder}/{name}", fps=10))
    assert [frame.grey[0, 0] for frame in frames] == [8, 9, 11, 100]
    assert [frame.t * 10 for frame in frames] == pytest.approx(places)


@pytest.mark.parametrize(
    ("name", "extra", "fps", "cause"),
    [
        ("frame%d.png", "", None, "such as --fps 30"),
        ("shot%d.png", "", 30, "no picture has such a name"),
        ("none/%d.png", "", 30, "No such file"),
        ("frame%d.png", "frame08.png", 30, "frame08.png and frame8.png have the same number"),
        ("", "depth8.png", 30, "depth8.png and frame100.png are not of one numbered series"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(folder, source, name, extra, fps, cause):
    (folder / extra).touch()
    with pytest.raises(PupiledgeError, match=cause):
        source(f"{folder}/{name}", fps=fps)


def test_a_folder_of_videos_is_not_taken_for_its_cover(tmp_path, source):
    for name in ("anna.mp4", "cover.png"):
        (tmp_path / name).touch()
    with pytest.raises(PupiledgeError, match=r"cover\.png is its only picture; name a video"):
        source(str(tmp_path), fps=30)


def test_a_bad_picture_is_named_and_another_size_is_fitted(folder, source, caplog):
    (folder / "frame9.png").write_text("no picture")
    cv2.imwrite(str(folder / "frame11.png"), np.full((96, 96), 11, np.uint8))
    frames = read_all(pictures := source(str(folder), fps=10))
    assert [frame.t for frame in frames] == [0, 0.2, 0.3] and pictures.failed and "frame9.png" in caplog.text
    assert frames[1].grey.shape == (48, 64) and list(frames[1].grey[-1, [7, 8, 55, 56]]) == [0, 11, 11, 0]


def test_pictures_are_tracked_and_never_annotated_over(tmp_path, scene):
    for k in range(3):
        cv2.imwrite(str(tmp_path / f"frame{k:04d}.jpg"), scene.frame(k / 30))
    records = pupiledge("track", "frame%04d.jpg", "--fps", 30, cwd=tmp_path).records
    assert [np.abs(pupils(record) - scene.pupils(record["t"])).max() < 4 for record in records] == [True] * 3
    refused = pupiledge("track", ".", "--fps", 30, "--annotate", "frame0001.jpg", "--overwrite", cwd=tmp_path)
    assert refused.returncode == 2 and "is being read" in refused.stderr


def test_only_a_camera_takes_the_default_calibration(folder):
    texts = ["auto", "usb:0", "rtsp://cam/", "http://cam/", "demo", "-", "a.mp4", "replay:a.mp4", str(folder)]
    assert [scheme_of(load_settings({"source": text}).source).camera for text in texts] == [True] * 4 + [False] * 5
