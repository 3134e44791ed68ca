"""The papers' experiments, at a tiny size on drawn faces. No figure here says anything about real ones."""

import json
import shutil
import sys

import cv2
import numpy as np
import pytest

from pupiledge.app.cli import main
from pupiledge.model.bundle import bundle_path
from pupiledge_export.datasets import read_training_data, split_by_subject
from pupiledge_export.experiments import sdm, study
from pupiledge_export.experiments.outcome import Outcome, markdown
from pupiledge_export.experiments.sdm_plans import PLANS, Variant, eye_recipe, face_recipe
from pupiledge_export.recipe import read_recipe
from support.cartoons import RECIPE, cartoon

VARIED = RECIPE.partition("[face]")[0].replace("joint_eyes = false", "joint_eyes = true") + """
[face]
pictures = 200
ridge = 1.0
start_spread = 0.06
stages = [{ patches = [{ at = [36, 45], side = 1.4 }], passes = 8, reach = 0.3, scores = true }]

[eye]
pictures = 200
ridge = 1.0
start_spread = 0.03
stages = [{ patches = [{ at = ["right_pupil", "left_pupil"], side = 0.5 }], passes = 8, scores = true }]
"""  # fmt: skip


def write_gi4e(folder, subjects=10):
    rng, lines = np.random.default_rng(5), []
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    for name in (f"{subject + 1:03}_{gaze:02}.png" for subject in range(subjects) for gaze in (1, 2, 3)):
        picture, shape, pupils = cartoon(rng)
        cv2.imwrite(str(folder / "images" / name), picture)
        points = (shape[45], pupils[1], shape[42], shape[39], pupils[0], shape[36])
        lines.append("\t".join([name, *(f"{point.real}\t{point.imag}" for point in points)]))
    (folder / "labels/image_labels.txt").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def root(cartoon_run, tmp_path_factory):
    root = shutil.copytree(cartoon_run, tmp_path_factory.mktemp("experiments"), dirs_exist_ok=True)
    write_gi4e(root / "gi4e")
    (root / "varied.toml").write_text(VARIED)
    return root


@pytest.fixture
def experiment(root, monkeypatch, capsys):
    monkeypatch.chdir(root)

    def run(words, status=0):
        where = [] if "--jobs" in words or "--scheduler" in words else ["--jobs", "1"]
        common = ["--model", "bundle", "--recipe", "varied.toml", "--json", *where]
        assert main(["experiment", *words.split(), *common]) == status
        return json.loads(capsys.readouterr().out or "{}")

    return run


def keep(monkeypatch, name, *labels):
    monkeypatch.setitem(PLANS, name, PLANS[name]._replace(variants={k: PLANS[name].variants[k] for k in labels}))


def test_the_papers_recipe_has_the_papers_settings():
    recipe = read_recipe("sdm-paper")
    eye, (points, face) = eye_recipe(recipe, Variant()), face_recipe(recipe, Variant())
    assert eye == eye_recipe(recipe, Variant(stages=4, radius=12, ridge=1))
    assert (points, face) == face_recipe(recipe, Variant(points=32))
    assert recipe.joint_eyes and all(len(stage.patches[0].at) == 6 for stage in eye.stages)
    assert not any(stage.hidden or stage.patches[0].tones for stage in eye.stages + face.stages)
    assert sorted(face_recipe(recipe, Variant(points=68))[0]) == list(range(68))
    assert len(PLANS["grid"].variants) == 280


def test_each_sweep_changes_its_own_setting(experiment, monkeypatch):
    keep(monkeypatch, "stages", "K = 1", "K = 3")
    keep(monkeypatch, "patch", "P = 6", "P = 15")
    keep(monkeypatch, "ridge", "lambda = 1", "lambda = 1000")
    keep(monkeypatch, "face-points", "N = 4")
    trained, train_eyes = [], sdm.train_eyes
    monkeypatch.setattr(sdm, "train_eyes", lambda *call: trained.append(call) or train_eyes(*call))
    tables = experiment("stages patch ridge face-points corners --data data --score gi4e")
    rows = {label: splits[0] for table in tables.values() for label, splits in table.items()}
    assert rows["K = 1"] == rows["P = 15"] == rows["lambda = 1"] == rows["face cascade"]  # all the recipe's own
    assert all(rows[label] != rows["K = 1"] for label in ("K = 3", "P = 6", "lambda = 1000", "labelled corners"))
    assert rows["K = 3"]["gi4e"]["e<=0.05"] > 80
    settings = [(len(eye.stages), eye.stages[0].patches[0].side, eye.ridge, eye.start_spread) for *_, eye in trained]
    assert settings == [(3, 0.5, 1, 0.03), (1, 0.2, 1, 0.03), (1, 0.5, 1000, 0.03), (1, 0.5, 1, 0)]


def test_splits_differ_and_do_not_depend_on_the_workers(experiment):
    alone = experiment("splits --data data --score gi4e --splits 2")
    first, second = alone["splits"]["face cascade"]
    assert first != second and first["set aside"]["pictures"] == 6
    assert experiment("splits --data data --score gi4e --splits 2 --jobs 2") == alone


def test_a_dask_cluster_gives_the_same_figures(experiment):
    distributed = pytest.importorskip("distributed")
    words = "corners --data data --score gi4e"
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        assert experiment(f"{words} --scheduler {local.scheduler_address}") == experiment(words)


def test_no_subject_both_trains_and_scores(root):
    gi4e = study.Study(root / "gi4e", None, bundle_path(root / "bundle"))
    scored = {}
    for tuning, training in ((False, 24), (True, 18)):
        split = study.Split(1, tuning=tuning)
        scored[tuning] = {face.path: face for face in study.scored_faces(gi4e, split)[study.SET_ASIDE]}
        assert len(scored[tuning]) == 6 and len({face.subject for face in scored[tuning].values()}) == 2
        assert len(study.training_portraits(gi4e, split)) == training
    assert not scored[False].keys() & scored[True].keys()


def test_gi4es_protocol(experiment, monkeypatch):
    keep(monkeypatch, "grid", "K = 1, P = 12, lambda = 1", "K = 2, P = 12, lambda = 1")
    tables = experiment("gi4e --data gi4e --splits 2")
    assert [[len(splits) for splits in rows.values()] for rows in tables.values()] == [[1, 1], [2, 2]]
    assert all(scores["set aside"]["e<=0.05"] > 80 for scores in tables["gi4e"]["labelled corners"])


def test_the_svr_table(experiment):
    rows = {label: splits[0] for label, splits in experiment("svr --data data --score gi4e")["svr"].items()}
    assert len({row["samples"]["RMSE"] for row in rows.values() if "samples" in row}) == 8
    assert rows["raw, blurred"]["gi4e"]["e<=0.05"] > rows["its preset position"]["gi4e"]["e<=0.05"] + 20
    assert rows["the bundle's expert"]["gi4e"]["preset"] < 20


def test_the_table_gives_mean_and_spread():
    rows = {"a": [{"bioid": {"e<=0.05": share}} for share in (90, 92, 94)], "b": [{}] * 3}
    lines = markdown(Outcome("Title", rows)).splitlines()
    assert "3 splits" in lines[0] and "BioID e<=0.05" in lines[2]
    assert [line.split("|")[2].strip() for line in lines[4:]] == ["92.0 ± 2.0", ""]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("gi4e --data data", 2, "GI4E's own folder"),
        ("face-points --data gi4e", 2, "no face landmarks"),
        ("svr --data gi4e", 1, "no lids"),
        ("stages --data nowhere", 2, "no such folder"),
        ("stages --data run", 1, "neither MUCT"),
        ("stages --data data --score data", 1, "cannot also score"),
        ("stages --data data --splits 0", 2, "--splits"),
        ("stages --data data --jobs 0", 2, "--jobs"),
        ("stages --data data --scheduler tcp://127.0.0.1:8786", 1, "pip install distributed"),
    ],
)
def test_refusals(experiment, caplog, monkeypatch, words, status, message):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert experiment(words, status) == {}
    assert message in caplog.text


def test_scoring_pictures_need_pupils(root, experiment, caplog):
    shutil.copytree(root / "data/300w/lfpw", root / "bare")
    assert experiment("stages --data data --score bare", 1) == {}
    assert "bare: none of these faces has labelled pupils" in caplog.text


@pytest.mark.parametrize(("name", "row"), [("corners", "labelled corners"), ("svr", "its eye cascade")])
def test_an_unreadable_picture_is_left_out_or_missed(root, experiment, caplog, name, row):
    spoilt = shutil.copytree(root / "data", root / f"spoilt-{name}")
    training, scored = split_by_subject(read_training_data(spoilt)[0], 0.2, 3)
    for path in (training[0].path, *(face.path for face in scored[:3]), spoilt / "no_face/01.png"):
        path.write_bytes(b"x")
    assert 0 < experiment(f"{name} --data {spoilt.name}")[name][row][0]["set aside"]["found"] <= 50
    assert "it is left out" in caplog.text and "it counts as a missed face" in caplog.text
