"""Labelling photographs, and training from them alone. A stand-in plays MediaPipe."""

import csv
import hashlib
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from pupiledge.app.cli import main
from pupiledge.errors import UsageError
from pupiledge.model import bundle
from pupiledge_export.datasets import read_faces
from pupiledge_export.labelling import teacher
from pupiledge_export.recipe import read_recipe
from pupiledge_export.rendering.scene import Camera, Light, Person, Scene
from pupiledge_export.training.examples import Example, gather
from support import CHECKOUT, cartoons, guides
from support.teacher import BIAS, interpreter

STAGE = "[{{ patches = [{{ at = [{}], side = 1.0 }}], scores = true, moves = {}, passes = 50, reach = 0.5 }}]"
TINY = f"""
base = "default"
validation_share = 0.2
renders.count = 16
labelling = {{ pictures = 100, rooms = 3 }}
detector = {{ ferns = 8, windows = 200, scenery = 10 }}
face = {{ pictures = 60, stages = {STAGE.format(30, "true")} }}
eye = {{ pictures = 100, learning_rate = 0.05, stages = {STAGE.format('"pupil"', "true")} }}
head = {{ pictures = 20, stages = {STAGE.format(30, "false")} }}
gaze.hidden = []
svr.eyes = 20
"""


@pytest.fixture(scope="module")
def album(renderer, tmp_path_factory):
    """A folder with data/free/ and a Python in it, and each portrait's true pupils."""
    root, pupils = tmp_path_factory.mktemp("album"), {}
    for name in ("candidates", "rooms"):
        (root / "data/free" / name).mkdir(parents=True)
    for seed in range(6):
        scene = Scene(Person(seed, 0.2), camera=Camera((256, 256), 650, (0, -20)), light=Light(strengths=(0, 0, 1)))
        picture, labels = renderer.render(scene)
        cv2.imwrite(str(root / f"data/free/candidates/{seed}.png"), picture)
        pupils[f"{seed}.png"] = labels.pupils @ (1, 1j)
    cv2.imwrite(str(root / "data/free/rooms/room.png"), cartoons.room(np.random.default_rng(0)))
    (root / "tiny.toml").write_text(TINY)
    interpreter(root)
    return root, pupils


def label(root, *options, photos="data/free"):
    return main(["label", str(root / photos), "--mediapipe-python", str(root / "python"), *map(str, options)])


def mean_miss(table, pupils):
    faces = read_faces(table)
    assert len(faces) == len(pupils)
    return np.mean([(f.pupils @ (1, 1j) - pupils[f.path.name]) / np.diff(pupils[f.path.name]) for f in faces])


def test_views_renders_and_the_student_each_undo_some_of_the_teachers_bias(album, tmp_path, monkeypatch, caplog):
    (root, pupils), table = album, tmp_path / "labels.csv"
    assert label(root, "--out", table) == 0
    assert abs(mean_miss(table, pupils) - 1j * BIAS.imag) < 0.01
    assert re.search(r"left unlabelled.*room\.png", caplog.text) and "6 of 7 pictures are model-labelled" in caplog.text
    assert label(root, "--out", table, "--overwrite", "--student", "shipped") == 0
    assert abs(mean_miss(table, pupils)) < 0.7 * abs(BIAS.imag)
    assert {face.use for face in read_faces(table)} == {"any"}
    assert label(root, "--out", table, "--overwrite", "--student", CHECKOUT / "tests/released/37460e1") == 0
    assert {face.use for face in read_faces(table)} == {"non-commercial"}

    monkeypatch.chdir(tmp_path)
    shutil.copytree(root / "data/free", "photos")
    Path("mediapipe-env/bin").mkdir(parents=True)
    interpreter(Path("mediapipe-env/bin"))
    for words in guides.commands("data.md"):
        assert main([word.replace("2000", "24") for word in words]) == 0
    assert abs(mean_miss("photos/labels.csv", pupils)) < 0.012


def test_a_face_on_which_the_views_disagree_is_dropped(monkeypatch, album):
    shape = 60 * np.append(cartoons.SHAPE, [-0.5, 0.5])
    views = shape + np.array([[0, 0.5, 0, -0.5], [0, 4, 0, -4], [0, 0, 0, np.nan]])[..., None]
    monkeypatch.setattr(teacher, "points_in_views", lambda *_: views)
    points = teacher.averaged([], np.ones((3, 478, 3)), "")
    assert np.allclose(points[0], shape) and np.isnan(points[1:]).all()


def test_label_names_what_is_wrong_and_loses_nothing(album, tmp_path, caplog):
    root, table = album[0], tmp_path / "labels.csv"
    assert label(root, "--out", table, photos="data/free/rooms") == 1 and not table.exists()
    assert label(root, "--out", table, "--mediapipe-python", shutil.which("false")) == 1
    assert label(root, "--out", table, photos="nowhere") == label(root, "--out", tmp_path / "labels.png") == 2
    table.write_text("corrected")
    assert label(root, "--out", table) == 2 and table.read_text() == "corrected"
    for cause in ("no picture shows a face", "could not run MediaPipe", "not a folder with", ".csv", "--overwrite"):
        assert cause in caplog.text


def trained(root, folder, monkeypatch, recipe=None):
    """By the guide's command, with a tiny recipe."""
    monkeypatch.chdir(folder)
    [train] = (words for words in guides.commands("training.md") if words[0] == "train")
    options = [
        "--recipe",
        recipe or root / "tiny.toml",
        "--mediapipe-python",
        root / "python",
        "--renders",
        root / "renders",
    ]
    assert main([*train, *map(str, options), "--jobs", "1", "--out", "runs/default"]) == 0
    return folder / train[train.index("--export") + 1] / "model.npz"


def test_the_model_depends_on_the_bytes_in_free_and_on_nothing_else(album, tmp_path, monkeypatch, capsys):
    root = album[0]
    alone = trained(root, root, monkeypatch)
    assert main(["info", str(alone)]) == 0
    assert "needs the rights to the folder 'candidates', the folder 'rooms'," in capsys.readouterr().out

    data = shutil.copytree(root / "data", tmp_path / "data")
    cartoons.write_data(data, 4)
    for picture in list((data / "free/candidates").rename(data / "free/staff").iterdir()):
        picture.rename(picture.with_stem(f"renamed {9 - int(picture.stem)}"))
    touched, watching, imread = [], [True], cv2.imread
    events = ("open", "os.scandir", "os.listdir")
    sys.addaudithook(lambda event, given: watching and event in events and touched.append(Path(str(given[0]))))
    monkeypatch.setattr(cv2, "imread", lambda path, *how: touched.append(Path(path)) or imread(path, *how))
    try:
        among_others = trained(root, tmp_path, monkeypatch)
    finally:
        watching.clear()
    touched = [path.absolute() for path in touched]
    assert {path.relative_to(data).parts[:1] for path in touched if path.is_relative_to(data)} == {("free",)}
    assert not {bundle.bundle_path()} & set(touched)
    first, second = np.load(alone), np.load(among_others)
    assert all(np.array_equal(first[name], second[name]) for name in first.files if name != "meta")
    listed = list(csv.DictReader((tmp_path / "runs/default/training-files.csv").read_text().splitlines()))
    assert [row["file"] for row in listed[:2]] == ["free/rooms/room.png", "free/staff/renamed 4.png"]
    assert listed[0]["sha256"] == hashlib.sha256((data / listed[0]["file"]).read_bytes()).hexdigest()
    assert len(listed) == 8 and "ICT-FaceKit" in listed[-1]["source"]


@pytest.mark.parametrize("lost", ["rooms", "candidates"])
def test_photographs_without_rooms_or_portraits_are_refused(album, tmp_path, caplog, lost):
    shutil.copytree(album[0] / "data", tmp_path / "data", ignore=shutil.ignore_patterns(lost))
    assert main(["train", str(tmp_path / "data"), "--out", str(tmp_path / "run")]) == 1
    assert "needs portraits, and pictures with no face" in caplog.text


def test_a_recipe_states_only_what_differs_from_its_base(tmp_path):
    default, path = read_recipe("default"), tmp_path / "mine.toml"
    path.write_text('base = "default"\n[eye]\npictures = 99')
    assert read_recipe(path) == replace(default, eye=replace(default.eye, pictures=99))
    for text, cause in [
        ('base = "mine"', "base must be one of the shipped recipes"),
        ('base = "free"\nrenders.photos = ""', "labelling needs renders.photos"),
        ('base = "free"\nlabelling.room = 3', "the nearest is labelling.rooms"),
    ]:
        path.write_text(text)
        with pytest.raises(UsageError, match=cause):
            read_recipe(path)


def test_pupils_are_lowered_across_the_eye_line():
    examples = gather(lambda _: Example(np.zeros(1), np.zeros(3, complex), 0j, 100j), 1, "")
    assert np.allclose(examples.with_pupils_lowered(0.01).shapes, [0, 0, -1]) and not examples.shapes.any()
