"""`--backend onnx`"""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.engine.kernels import svr
from pupiledge.engine.onnx import open_session
from pupiledge.errors import BundleError, PupiledgeError, UsageError
from pupiledge.model import bundle
from pupiledge.sources.demo import DemoScene
from pupiledge_export.publishing import publish
from support.onnx_cases import random_expert


@pytest.fixture
def copied(published, tmp_path):
    return shutil.copytree(published, tmp_path / "bundle")


def test_the_shipped_bundle_has_a_graph_that_matches():
    assert selftest.differences(Tracker(backend="onnx")) == []


def test_stills_and_video_give_the_same_samples_as_the_default_back_end(published):
    ours, default, scene = Tracker(published, "onnx"), Tracker(published), DemoScene()
    assert (ours.backend, ours.kernel) == ("onnx", "onnx")
    for picture in (scene.frame(0), scene.frame(1)[::2, ::-2], np.zeros((1, 1), np.uint8)):
        assert ours.locate(picture) == default.locate(picture)
    for t in np.arange(40) / 30:
        sample = ours.update(scene.frame(t), t)
        assert sample.face and sample == default.update(scene.frame(t), t)


def test_the_svr_runs_in_the_graph(tmp_path, monkeypatch):
    publish(replace(bundle.load(), svr=random_expert(np.random.default_rng(0), 7)), tmp_path)
    expected = Tracker(tmp_path, eyes="svr").locate(DemoScene().frame(0))
    monkeypatch.delattr(svr, "fit")
    assert expected.face and Tracker(tmp_path, "onnx", "svr").locate(DemoScene().frame(0)) == expected


def test_the_session_has_one_thread_on_the_processor_and_no_telemetry(published, monkeypatch):
    session = open_session((published / "model.onnx").read_bytes())
    options = session.get_session_options()
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert options.intra_op_num_threads == 1
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    open_session((published / "model.onnx").read_bytes())
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_graph_from_another_export_is_refused(copied):
    model = bundle.load(copied)
    bundle.save(replace(model, thresholds=replace(model.thresholds, face=0.123)), copied / "model.npz")
    with pytest.raises(BundleError, match=r"not exported with this model\.npz"):
        Tracker(copied, "onnx")
    Tracker(copied)


@pytest.mark.parametrize("kept", [None, 0, 100_000])
def test_a_missing_or_cut_graph_is_one_line_of_error(copied, kept):
    graph = copied / "model.onnx"
    graph.unlink() if kept is None else graph.write_bytes(graph.read_bytes()[:kept])
    command = [sys.executable, "-m", "pupiledge", "track", "demo", "--frames", "1", "--backend", "onnx"]
    done = subprocess.run([*command, "--model", copied], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[-1].startswith(f"pupiledge: {graph}: ") and "Traceback" not in done.stderr


def test_without_onnxruntime_the_error_names_the_extra(published, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(PupiledgeError, match=r"^the onnx back end needs onnxruntime.*\[onnx\]"):
        Tracker(published, "onnx")


def test_a_model_in_memory_has_no_graph():
    with pytest.raises(UsageError, match="on disk"):
        Tracker(bundle.load(), "onnx")
