import json
import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from pupiledge.app.cli import main
from pupiledge.errors import PupiledgeError
from pupiledge_export.rendering import folder
from pupiledge_export.rendering.folder import read_renders
from pupiledge_export.rendering.photos import IBUG, IRISES, read_photos
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Camera, Light, Person, Scene
from pupiledge_export.rendering.variety import random_scene

PORTRAIT = Scene(Person(2, 0.2), camera=Camera((256, 256), 650, (0, -20)), light=Light(strengths=(0, 0, 1)))


def render(out, count, *options):
    return main(["render", "--out", str(out), "--count", str(count), *map(str, options)])


def test_a_folder_is_extended_and_resumed_to_the_same_pictures(renderer, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SHARD", 3)
    assert render(tmp_path, 2, "--seed", 4) == 0
    first_written = read_renders(tmp_path).path(0).stat().st_mtime_ns
    assert render(tmp_path, 7, "--seed", 4) == 0
    folder.shard_path(tmp_path, 1).unlink()
    assert len(read_renders(tmp_path)) == 3  # as while a run is under way
    assert render(tmp_path, 7, "--seed", 4) == 0

    renders = read_renders(tmp_path)
    assert len(renders) == 7
    assert renders.path(0).stat().st_mtime_ns == first_written
    for index in range(7):
        picture, labels = renderer.render(random_scene(4, index))
        assert cv2.absdiff(renders.picture(index), picture).mean() < 1.5
        for name, values in vars(labels).items():
            np.testing.assert_allclose(getattr(renders.labels, name)[index], values, atol=1e-3)


def test_two_jobs_share_the_work(renderer, tmp_path):
    assert render(tmp_path, 1) == 0
    # Stand in for all but the last picture of the first shard, so that each job has one picture to draw.
    rows = folder.concatenate([folder.read_shard(tmp_path, 0)] * (folder.SHARD - 1))
    np.savez(folder.shard_path(tmp_path, 0), **rows)
    command = ["render", "--out", tmp_path, "--count", str(folder.SHARD + 1), "--jobs", "2"]
    subprocess.run([sys.executable, "-m", "pupiledge", *command], check=True)
    for index in (folder.SHARD - 1, folder.SHARD):
        assert (
            cv2.absdiff(read_renders(tmp_path).picture(index), renderer.render(random_scene(0, index))[0]).mean() < 1.5
        )


def test_other_renders_and_other_files_are_left_alone(egl, tmp_path, caplog):
    assert render(tmp_path / "a", 1) == 0
    assert render(tmp_path / "a", 2, "--seed", 1) == 2
    assert "differ in seed" in caplog.text
    assert len(read_renders(tmp_path / "a")) == 1
    assert render(tmp_path, 1) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.parametrize("options", [(0,), (10**7,), (1, "--seed", -1), (1, "--jobs", 0), (1, "--photos", "nowhere")])
def test_bad_options_write_nothing(tmp_path, options):
    assert render(tmp_path / "out", *options) == 2
    assert not (tmp_path / "out").exists()


def test_the_reader_names_what_is_wrong(tmp_path):
    with pytest.raises(PupiledgeError, match="not a folder that pupiledge render wrote"):
        read_renders(tmp_path)
    for version, cause in ((0, "another version"), (folder.VERSION, "no finished pictures")):
        (tmp_path / folder.MANIFEST).write_text(json.dumps({"version": version}))
        with pytest.raises(PupiledgeError, match=cause):
            read_renders(tmp_path)
    folder.shard_path(tmp_path, 0).parent.mkdir()
    folder.shard_path(tmp_path, 0).write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(PupiledgeError, match="damaged"):
        read_renders(tmp_path)


def test_missing_drivers_are_named(tmp_path):
    no_drivers = os.environ | {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    command = [sys.executable, "-m", "pupiledge", "render", "--out", tmp_path / "out", "--count", "1"]
    done = subprocess.run(command, env=no_drivers, capture_output=True, text=True)
    assert done.returncode == 1
    assert "libegl1" in done.stderr and "libgl1-mesa-dri" in done.stderr and "Traceback" not in done.stderr


@pytest.fixture
def album(renderer, tmp_path):
    """A rendered portrait with a dark mark on its chin, a flat room, and a stand-in for MediaPipe's interpreter."""
    picture, labels = renderer.render(PORTRAIT)
    cv2.circle(picture, labels.points[[8, 57]].mean(axis=0).astype(int).tolist(), 9, 0, -1)
    (tmp_path / "photos/rooms").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "photos/face.png"), picture)
    cv2.imwrite(str(tmp_path / "photos/rooms/black.png"), np.zeros((50, 100), np.uint8))
    mesh = np.zeros((1, 478, 3), np.float32)
    mesh[0, IBUG, :2], mesh[0, IRISES, :2] = labels.points, labels.pupils
    np.save(tmp_path / "mesh.npy", mesh)
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\ncat >/dev/null\ncp "{tmp_path}/mesh.npy" "$3"\n')
    python.chmod(0o755)
    return tmp_path / "photos", python


def test_photographs_give_the_skin_and_the_background(renderer, album, tmp_path):
    photos = read_photos(album[0], tmp_path / "cache.npz", str(album[1]))
    scene = replace(PORTRAIT, person=Person(7, 0.2), head=(15, 0, 0), setting=1)
    picture, labels = Renderer(photos).render(scene)
    invented = renderer.render(scene)[0]
    x, y = labels.points[[8, 57]].mean(axis=0).astype(int)
    assert picture[y, x] < 0.5 * invented[y, x]
    assert picture[0, 0] == 0 < invented[0, 0]


def test_landmarks_are_found_once_and_changed_photographs_are_noticed(album, tmp_path, caplog):
    photos, python = album
    assert render(tmp_path / "out", 1, "--photos", photos, "--mediapipe-python", python) == 0
    python.write_text("#!/bin/sh\necho \"No module named 'mediapipe'\" >&2\nexit 1\n")
    assert render(tmp_path / "out", 2, "--photos", photos, "--mediapipe-python", python) == 0
    cv2.imwrite(str(photos / "face.png"), np.zeros((9, 9), np.uint8))
    assert render(tmp_path / "out", 3, "--photos", photos, "--mediapipe-python", python) == 2
    assert "differ in photos" in caplog.text
    with pytest.raises(PupiledgeError, match=r"No module named 'mediapipe'.*--mediapipe-python"):
        read_photos(photos, tmp_path / "out" / folder.LANDMARKS, str(python))


def test_photographs_with_no_usable_face_are_refused_and_can_be_replaced(album, tmp_path, caplog):
    photos, python = album
    portrait = (photos / "face.png").read_bytes()
    cv2.imwrite(str(photos / "face.png"), np.zeros((256, 256), np.uint8))
    assert render(tmp_path / "out", 1, "--photos", photos, "--mediapipe-python", python) == 1
    assert "need a well-lit face" in caplog.text
    (photos / "face.png").write_bytes(portrait)
    assert render(tmp_path / "out", 1, "--photos", photos, "--mediapipe-python", python) == 0
