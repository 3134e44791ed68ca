"""The frames are the demo's portrait, turned and scaled, with eyes that another kind of camera might show."""

import csv
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.app.cli import main
from pupiledge.engine import choose_kernels
from pupiledge.engine.kernels.cascade import regress
from pupiledge.model import bundle
from pupiledge.model.parts import ONE_Q12
from pupiledge.sources.demo import DemoScene
from pupiledge.system.pictures import write_picture
from pupiledge_export.adaptation import judging, tuning
from pupiledge_export.adaptation.adapting import adapt
from pupiledge_export.adaptation.outlines import outlined
from pupiledge_export.adaptation.pictures import FOR_ONE_PORTRAIT, ordinary_portrait, varied
from pupiledge_export.adaptation.thawing import freeze, thaw
from pupiledge_export.datasets import read_faces
from pupiledge_export.recipe import Patches, StageRecipe, Synthesis, recipe_from
from pupiledge_export.synthesis.camera import warp
from pupiledge_export.training.descent import train_stage, with_stage
from pupiledge_export.training.tasks import eye_task
from support import CHECKOUT
from support.heads import PEOPLE, looking

SCENE = DemoScene((320, 240))
PUPILS = np.array([complex(*pupil) for pupil in SCENE.pupils(0)])


def frame(rng, shining=True):
    """With `shining`, the irises are washed out and the pupils are bright and look anywhere."""
    gain = 1.4 * np.exp(complex(rng.normal(0, 0.1), rng.normal(0, 0.06)))
    shift = complex(*rng.normal((160, 100), 8)) - gain * PUPILS.mean()
    grey, pupils = warp(SCENE.frame(0), gain, shift, (240, 320)).astype(float), gain * PUPILS + shift
    if shining:
        unit, look = abs(pupils[1] - pupils[0]), complex(rng.uniform(-0.09, 0.09), rng.uniform(-0.02, 0.02))
        rows, columns = np.indices(grey.shape)
        for pupil in pupils:
            for centre, radius, shade in ((pupil, 0.1, 150), (pupil + look * unit, 0.045, 255)):
                grey += (shade - grey) * np.clip(radius * unit + 0.5 - abs(columns + 1j * rows - centre), 0, 1)
        pupils = pupils + look * unit
    return np.clip(cv2.GaussianBlur(grey, (0, 0), 0.6) + rng.normal(0, 2, grey.shape), 0, 255).astype(np.uint8), pupils


def write_frames(folder, frames):
    folder.mkdir(exist_ok=True)
    with (folder / "labels.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["file", "right_x", "right_y", "left_x", "left_y"])
        for number, (grey, pupils) in enumerate(frames):
            write_picture(folder / f"{number}.png", grey)
            rows.writerow([f"{number}.png", *pupils.view(float)])
    return folder / "labels.csv"


def train(labels, out, base="shipped"):
    return main(["train", str(labels), "--from", str(base), "--out", str(out)])


def on_new_frames(tracker, shining=True):
    """The error of each eye, and the eyes."""
    rng, errors, eyes = np.random.default_rng(99), [], []
    for grey, pupils in (frame(rng, shining) for _ in range(20)):
        sample = tracker.locate(grey)
        eyes += [sample.right, sample.left]
        errors += list(abs([complex(eye.x, eye.y) for eye in eyes[-2:]] - pupils) / abs(pupils[1] - pupils[0]))
    return np.array(errors), eyes


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    rng = np.random.default_rng(0)
    return write_frames(tmp_path_factory.mktemp("frames"), [frame(rng) for _ in range(40)])


@pytest.fixture(scope="module")
def adapted(labels, tmp_path_factory):
    out = tmp_path_factory.mktemp("bundles") / "new" / "mine"
    assert train(labels, out) == 0
    return Tracker(out)


@pytest.fixture
def quickly(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_PICTURES", 1000)
    monkeypatch.setattr(tuning, "PASSES", 12)
    monkeypatch.setattr(judging, "TRIAL_PICTURES", 40)


@pytest.fixture
def barely(quickly, monkeypatch):
    """For a test that does not ask how well it learns."""
    monkeypatch.setattr(tuning, "MOST_PICTURES", 100)
    monkeypatch.setattr(tuning, "ROUND", 256)


def test_pupils_that_the_base_misses_are_found_and_trusted(adapted):
    (before, _), (after, eyes) = on_new_frames(Tracker()), on_new_frames(adapted)
    assert before.mean() > 0.04
    assert after.mean() < 0.02
    assert all(eye.valid and eye.openness > 0.5 for eye in eyes)
    assert np.mean([eye.confidence for eye in eyes]) > 0.85


def test_blinks_and_the_ordinary_camera_are_not_forgotten(adapted, labels):
    assert on_new_frames(adapted, shining=False)[0].mean() < 0.03
    faces = read_faces(labels)[-5:]
    exam = judging.Exam(faces, outlined(Tracker(), faces), False, np.random.default_rng(5))
    before, after = exam.marks(Tracker()), exam.marks(adapted)
    assert after.shares[judging.BLINK] > 0.9
    assert judging.objections(before, after) == []


def test_the_gaze_is_not_forgotten(adapted, renderer):
    pictures = [renderer.render(looking(person, *gaze))[0] for person in PEOPLE for gaze in ((-15, -10), (15, 12))]
    before, after = (np.array([each.locate(picture).gaze[:2] for picture in pictures]) for each in (Tracker(), adapted))
    assert (after[1::2] - after[::2]).mean(axis=0) == pytest.approx((before[1::2] - before[::2]).mean(axis=0), rel=0.15)


def test_a_bundle_whose_gaze_has_its_own_stage_keeps_that_stage(labels, barely):
    base = bundle.load(CHECKOUT / "tests/released/fcd2d92/free.npz")
    stages = adapt(base, read_faces(labels)).model.eye.stages
    assert stages[-1] is base.eye.stages[-1] and stages[-2] is not base.eye.stages[-2]


def test_the_bundle_records_the_adaptation_and_changes_only_the_eye_weights(adapted):
    base, model = bundle.load(), adapted.bundle
    assert model.training_data[:-1] == base.training_data
    assert "adapted to 27 frames" in model.training_data[-1]
    assert model.sources[:-1] == base.all_sources and model.sources[-1].use == "unknown"
    assert selftest.differences(adapted) == []
    for name in ("hits", "face_fits"):
        assert np.array_equal(model.vectors[name], base.vectors[name])
    for old, new in zip(base.eye.stages, model.eye.stages, strict=True):
        assert [layer.weights.shape for layer in old.layers] == [layer.weights.shape for layer in new.layers]


@pytest.mark.parametrize(("joint", "hidden"), [(True, ()), (False, (48,))])
def test_any_recipe_can_be_adapted(joint, hidden, labels, quickly, monkeypatch):
    shipped, rng = Tracker(), np.random.default_rng(2)
    pupils = ("right_pupil", "left_pupil") if joint else ("pupil",)
    patches = tuple(Patches(pupils, side, tones=True) for side in ((0.5,) if joint else (0.5, 0.3)))
    stages = StageRecipe(patches, hidden, passes=8), StageRecipe(patches, hidden, passes=8, scores=True, reach=0.15)
    recipe = recipe_from(shipped.bundle.recipe)
    eye = replace(recipe.eye, stages=stages, learning_rate=0.01, rendered=0.0)
    recipe = replace(recipe, joint_eyes=joint, eye=eye, gaze=None, labelling=None)
    examples = varied([ordinary_portrait(shipped)], joint, 600, rng, Synthesis(painted_gaze=0.6))
    task, cascade = eye_task(choose_kernels(), examples, recipe)
    for index in range(len(stages)):
        cascade = with_stage(cascade, train_stage(cascade, task, recipe.eye, index, rng))
    base = replace(
        shipped.bundle, eye=cascade, recipe=asdict(recipe), thresholds=replace(recipe.thresholds, shut_gap=0.15)
    )

    monkeypatch.setattr(tuning, "PASSES", 72)  # the usual number of steps, on fewer pictures
    model = adapt(base, read_faces(labels)).model
    assert on_new_frames(Tracker(model))[0].mean() < 0.7 * on_new_frames(Tracker(base))[0].mean()


def test_thawing_and_freezing_keep_what_a_stage_computes():
    tracker, rng = Tracker(), np.random.default_rng(3)
    examples = varied([ordinary_portrait(tracker)], False, 300, rng, FOR_ONE_PORTRAIT)
    task, _ = eye_task(choose_kernels(), examples, recipe_from(tracker.bundle.recipe))
    cascade = tracker.bundle.eye
    for index, stage in enumerate(cascade.stages):
        earlier = replace(cascade, stages=cascade.stages[:index])
        features = task.shapes(earlier, np.arange(300), rng).features(stage.patches)
        expected = regress(stage.layers, features) / ONE_Q12
        units = expected.std(axis=0)
        network = thaw(stage, units, features.mean(axis=0))
        again = regress(freeze(network, stage, units, features).layers, features) / ONE_Q12
        assert (abs(again - expected).mean(axis=0) < 0.1 * units).all()


def test_uncorrected_guesses_give_no_bundle(tmp_path, barely, capsys, caplog):
    rng = np.random.default_rng(4)
    labels = write_frames(tmp_path / "frames", [frame(rng, shining=False) for _ in range(24)])
    assert main(["locate", str(labels.parent), "--labels", str(labels), "--overwrite"]) == 0
    assert train(labels, tmp_path / "out") == 1
    assert not (tmp_path / "out").exists()
    assert "Before" in capsys.readouterr().out
    assert "its error is higher" in caplog.text and "Have they been corrected?" in caplog.text


def test_an_existing_bundle_is_left_alone(labels, tmp_path, caplog):
    (tmp_path / "model.npz").write_bytes(b"precious")
    assert train(labels, tmp_path) == 2
    assert "already exists" in caplog.text
    assert train(labels, tmp_path / "model.npz" / "inside") == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"precious"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (slice(0, 11), "only 10 frames"),
        (slice(0, 1), "no labelled face"),
        (slice(1, None), "has no header; it needs the columns"),
    ],
)
def test_unusable_labels_are_explained(rows, message, labels, tmp_path, caplog):
    cut = labels.with_name("cut.txt")
    cut.write_text("\n".join(labels.read_text().splitlines()[rows]))
    assert train(cut, tmp_path / "out") == 1
    assert message in caplog.text and not (tmp_path / "out").exists()


def test_frames_in_which_no_face_is_found_are_explained(tmp_path, barely, caplog):
    labels = write_frames(tmp_path, [(np.full((240, 320), 90, np.uint8), PUPILS)] * 24)
    assert train(labels, tmp_path / "out") == 1
    assert "finds no face" in caplog.text


@pytest.mark.parametrize("spoil", [lambda recipe: {}, lambda recipe: recipe | {"eye": recipe["eye"] | {"stages": []}}])
def test_a_bundle_without_its_recipe_is_explained(spoil, labels, tmp_path, caplog):
    base = bundle.load()
    bundle.save(replace(base, recipe=spoil(base.recipe)), tmp_path / "odd.npz")
    assert train(labels, tmp_path / "out", tmp_path / "odd.npz") == 1
    assert "cannot be adapted" in caplog.text


def test_out_is_required(labels, caplog):
    assert main(["train", str(labels), "--from", "shipped"]) == 2
    assert "--out" in caplog.text
