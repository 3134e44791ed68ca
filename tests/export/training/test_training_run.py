"""A tiny seeded run, from label files to a bundle that tracks."""

import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.app.cli import main
from pupiledge.engine.kernels.fits import packed
from pupiledge.engine.kernels.lines import eye_line
from pupiledge.vision.following import means_of
from pupiledge.vision.readout import Reader, Setup
from pupiledge_export.rendering.folder import read_renders
from support.cartoons import RECIPE, cartoon, room


def train(root, run, recipe="tiny.toml"):
    return main(["train", str(root / "data"), "--recipe", str(root / recipe), "--out", str(run), "--jobs", "1"])


@pytest.fixture(scope="module")
def root(cartoon_run, tmp_path_factory):
    return shutil.copytree(cartoon_run, tmp_path_factory.mktemp("training"), dirs_exist_ok=True)


def test_the_model_follows_the_pupils_of_new_faces(root):
    tracker, rng, errors = Tracker(root / "bundle"), np.random.default_rng(99), []
    for _ in range(30):
        picture, _, pupils = cartoon(rng)
        sample = tracker.locate(picture)
        found = [complex(eye.x, eye.y) for eye in (sample.right, sample.left)] if sample.face else np.inf
        errors.append(abs(found - pupils).max() / abs(pupils[1] - pupils[0]))
    assert np.percentile(errors, 80) < 0.03  # the middle of the eye would give 0.08
    assert sum(tracker.locate(room(rng)).face for _ in range(30)) <= 3
    assert selftest.differences(tracker) == []
    assert tracker.bundle.recipe["seed"] == 3
    assert tracker.bundle.training_data == ("300w: 24 faces", "20 face-free pictures")


def test_an_interrupted_run_resumes_to_the_same_bundle(root, tmp_path, caplog):
    run = shutil.copytree(root / "run", tmp_path / "run")
    for lost in [*run.glob("eye-2-*"), *run.glob("face-3-*")]:
        lost.unlink()
    kept = {path: path.stat().st_mtime_ns for path in run.glob("*.npz")}
    assert main(["export", str(run), "--out", str(tmp_path / "bundle")]) == 1
    assert "has not finished" in caplog.text
    assert train(root, run) == 0
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert main(["export", str(run), "--out", str(tmp_path / "bundle")]) == 0
    assert (tmp_path / "bundle/model.npz").read_bytes() == (root / "bundle/model.npz").read_bytes()


def test_a_changed_setting_repeats_only_what_depends_on_it(root, tmp_path):
    run = shutil.copytree(root / "run", tmp_path / "run")
    (root / "changed.toml").write_text(RECIPE.replace("passes = 120", "passes = 3"))
    before = set(run.iterdir())
    assert train(root, run, "changed.toml") == 0
    assert [path.name[:5] for path in set(run.iterdir()) - before] == ["eye-2"]


def test_a_folder_that_is_no_run_is_named(tmp_path, caplog):
    assert main(["export", str(tmp_path), "--out", str(tmp_path / "bundle")]) == 1
    assert "not a folder that train has written" in caplog.text


@pytest.fixture
def small(root, tmp_path):
    """A copy of the data to spoil, and a recipe that trains in a moment."""
    shutil.copytree(root / "data", tmp_path / "data")
    (tmp_path / "tiny.toml").write_text(re.sub(r"passes = \d+", "passes = 1", RECIPE))
    return tmp_path


def test_unreadable_pictures_are_named_and_left_out(small, caplog):
    (small / "tiny.toml").write_text(re.sub(r"pictures = \d+", "pictures = 100", (small / "tiny.toml").read_text()))
    for path in [*small.glob("data/300w/lfpw/image_000?.png"), small / "data/no_face/01.png"]:
        path.write_bytes(b"x")
    assert train(small, small / "run") == 0
    assert re.search(r"image_000.\.png: .*left out", caplog.text) and re.search(r"/01\.png: .*left out", caplog.text)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("300w/lfpw/*.png", "no training face has a readable"), ("no_face/*", "no_face: none of its")],
)
def test_a_set_with_no_readable_picture_is_refused(small, caplog, pattern, cause):
    for path in (small / "data").glob(pattern):
        path.write_bytes(b"x")
    assert train(small, small / "run") == 1
    assert cause in caplog.text


def test_data_with_no_pupils_is_refused_before_training(small, caplog):
    (small / "data/300w/pupils.csv").unlink()
    assert train(small, small / "run") == 1
    assert "no training face has labelled pupils" in caplog.text and not (small / "run").exists()


def test_a_reach_that_no_fit_comes_within_is_named(small, caplog):
    recipe = (small / "tiny.toml").read_text().replace("start_spread = 0.04", "start_spread = 1")
    recipe = recipe.replace("pictures = 1000", "pictures = 10").replace("passes = 1 }", "passes = 1, reach = 0.01 }")
    (small / "tiny.toml").write_text(recipe)
    assert train(small, small / "run") == 1
    assert "eye stage 1 of 2: no fit comes within its reach of 0.01" in caplog.text


DIRECTIONS = """
[renders]
count = 120
seed = 4

[gaze]
hidden = [48]

[head]
pictures = 600
rendered = 0.8
ridge = 1.0
start_spread = 0.02
learning_rate = 0.004
stages = [{ patches = [{ at = [30], side = 2.6, tones = true }], hidden = [48], passes = 100, moves = false, scores = true }]
"""  # noqa: E501


def test_a_recipe_with_renders_learns_gaze_and_head_pose_with_their_signs(egl, small):
    recipe = re.sub(r"passes = \d+", "passes = 3", RECIPE).replace("[32, 16], passes = 3", "[48], passes = 90")
    (small / "tiny.toml").write_text(recipe.replace("[eye]", "[eye]\nrendered = 0.9\ntwins = 1.0") + DIRECTIONS)
    assert train(small, small / "run") == 0
    assert main(["export", str(small / "run"), "--out", str(small / "bundle")]) == 0
    tracker, renders = Tracker(small / "bundle"), read_renders(small / "renders")
    assert tracker.bundle.training_data[-1] == "120 rendered heads" and selftest.differences(tracker) == []
    # Its face cascade knows only cartoons, so it is told where the eyes are.
    setup, means, samples = Setup(tracker.bundle, tracker.engine), means_of(tracker.bundle, tracker.engine), []
    for index, corners in enumerate(renders.labels.points[:, 36:46:3]):
        picture, line = renders.picture(index), eye_line(tuple(np.int64(256 * corners).ravel().tolist()))
        fits = packed(means.eyes.fit(picture, line))
        track = SimpleNamespace(fits=fits, measures=means.measure(fits, picture.shape), line=line, look=b"")
        samples.append(Reader(setup, False).read(picture, track, 1, 0.0))
    for part in ("gaze", "head"):
        found, truth = np.array([getattr(sample, part)[:2] for sample in samples]), getattr(renders.labels, part)
        assert min(np.corrcoef(found[:, axis], truth[:, axis])[0, 1] for axis in (0, 1)) > 0.4, part
