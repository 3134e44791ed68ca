"""Publishing a bundle, and `pupiledge export` on a run whose float stages are the shipped integer ones."""

import logging
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.app.cli import main
from pupiledge.errors import PupiledgeError
from pupiledge.model import bundle
from pupiledge.sources.demo import DemoScene
from pupiledge.system.pictures import write_picture
from pupiledge_export import publishing
from pupiledge_export.datasets.ibug import PUPILS_HEADER
from pupiledge_export.onnx_graph import to_onnx
from pupiledge_export.training.quantising import FloatLayer, FloatStage, as_floats
from pupiledge_export.training.run import Run
from support.onnx_cases import random_model


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_same_model_gives_the_same_two_files(published, tmp_path):
    publishing.publish(bundle.load(), tmp_path)
    assert contents(tmp_path).keys() == {"model.npz", "model.onnx"}
    assert contents(tmp_path) == contents(published)


def test_a_graph_that_disagrees_replaces_nothing(published, tmp_path, monkeypatch):
    folder = shutil.copytree(published, tmp_path / "bundle")
    monkeypatch.setattr(publishing, "to_onnx", lambda model, digest: to_onnx(replace(model, eye=wrong), digest))
    wrong = random_model(4).eye
    with pytest.raises(PupiledgeError, match="ONNX graph disagrees with the definition on eye_fits"):
        publishing.publish(random_model(0), folder)
    assert contents(folder) == contents(published)


def float_stages(cascade):
    return [
        FloatStage(s.patches, [FloatLayer(*as_floats(layer), None) for layer in s.layers], s.moves, s.gate_q12)
        for s in cascade.stages
    ]


@pytest.fixture
def data(tmp_path):
    folder, scene, rows = tmp_path / "data", DemoScene((320, 240)), [PUPILS_HEADER]
    folder.mkdir()
    for t in range(6):
        write_picture(folder / f"face{t}.png", scene.frame(t))
        (folder / f"face{t}.pts").write_text("{\n" + "50 50\n" * 68 + "}\n")
        rows.append(",".join([f"face{t}.png", *map(str, np.ravel(scene.pupils(t)))]))
    (folder / "pupils.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def run(monkeypatch, data, caplog):
    caplog.set_level(logging.INFO)
    model = bundle.load()
    face, eye = ((cascade, float_stages(cascade)) for cascade in (model.face, model.eye))
    recipe = SimpleNamespace(labelling=None, validation_share=0.5, seed=1)
    run = SimpleNamespace(model=lambda: model, face=face, eye=eye, recipe=recipe)
    monkeypatch.setattr(Run, "finished", lambda _: (run, data))
    return run


def moved_by(log):
    return float(re.search(r"moves a pupil by (\S+) px", log)[1])


def test_export_reports_what_quantising_cost(run, tmp_path, caplog):
    assert main(["export", "run", "--out", str(tmp_path / "out")]) == 0
    assert selftest.differences(Tracker(tmp_path / "out", "onnx")) == []
    assert "3 validation pictures" in caplog.text and "not the data that the run trained on" in caplog.text
    assert re.search(r"float +100\.00", caplog.text) and re.search(r"integer +100\.00", caplog.text)
    assert moved_by(caplog.text) < 0.2


def test_the_report_really_uses_the_float_maps(run, tmp_path, caplog):
    last_move = [stage for stage in run.eye[1] if stage.moves][-1]
    last_move.layers[-1].biases[5::6] += 0.07 * 4096  # the pupil, downwards, in eye distances
    assert main(["export", "run", "--out", str(tmp_path / "out")]) == 0
    assert moved_by(caplog.text) > 1.5
    assert float(re.search(r"change +\S+ +\S+ +(\S+)", caplog.text)[1]) > 0


def test_without_data_export_says_so_and_still_writes(run, data, tmp_path, caplog):
    moved, out = data.rename(tmp_path / "moved"), tmp_path / "out"
    assert main(["export", "run", "--out", str(out), "--data", str(data)]) == 1
    assert not out.exists()
    assert main(["export", "run", "--out", str(out)]) == 0
    assert re.search("not measured: .*no such folder.*--data", caplog.text) and (out / "model.onnx").is_file()
    assert main(["export", "run", "--out", str(out), "--data", str(moved)]) == 0
    assert "3 validation pictures" in caplog.text
