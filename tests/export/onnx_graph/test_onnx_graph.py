"""The graph against the NumPy definition, and as a program with none of our code uses it."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from pupiledge import Tracker
from pupiledge.engine.kernels import cascade as descent
from pupiledge.engine.onnx import fitter, open_session
from pupiledge.model import bundle
from pupiledge.model.parts import Stage
from pupiledge.records.sample import STATES
from pupiledge.sources.demo import DemoScene
from pupiledge.vision.faces import FaceFinder
from pupiledge_export.onnx_graph import to_onnx
from pupiledge_export.onnx_graph.builder import IR_VERSION, OPSET
from support import CHECKOUT, scenes
from support.onnx_cases import JOINT_NAMES, cases, random_expert, random_model
from support.random_models import random_layer

EXAMPLE = CHECKOUT / "examples/onnx_pupils.py"
SCENE = DemoScene()


def session_of(model, optimised=False):
    return open_session(to_onnx(model, "").SerializeToString(), optimised)


def located(session, picture, start):
    results = session.run(None, {"picture": picture, "start": np.array(start, np.float32)})
    return dict(zip([output.name for output in session.get_outputs()], results, strict=True))


def box(t=0, width=2.5, height=2.5, shift=(0, 0.35)):
    """Around the demo's face, in eye distances."""
    right, left = np.array(SCENE.pupils(t))
    return (right + left) / 2 + np.linalg.norm(left - right) * (np.outer([-0.5, 0.5], [width, height]) + shift)


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


@pytest.fixture(scope="module")
def session(published):
    return open_session((published / "model.onnx").read_bytes(), optimised=True)


@pytest.mark.parametrize("seed", range(8))
def test_any_model_gives_the_definitions_bits(seed):
    model = random_model(seed)
    session = session_of(model, optimised=True)
    for name, picture, starts, expected in cases(model, seed):
        assert fitter(session, name)(picture, *starts) == expected, (name, picture.shape)
    assert np.isfinite(located(session, SCENE.frame(0), box())["pupils"]).all()


def test_the_shipped_model_gives_the_definitions_bits_at_extreme_inputs(session):
    for name, picture, starts, expected in cases(bundle.load(), 0):
        assert fitter(session, name)(picture, *starts) == expected, (name, picture.shape)


def test_the_coarsest_level_of_a_large_bright_picture_does_not_overflow():
    model = replace(random_model(0), svr=None)
    stage = Stage(np.array([[0, 1024, 1]], np.int32), (random_layer(np.random.default_rng(0), 6, 192),))
    model = replace(model, eye=replace(model.eye, mean_shape_q12=0 * model.eye.mean_shape_q12, stages=(stage,)))
    picture, start = np.full((4096, 8192), 255, np.uint8), (1 << 20, 1 << 19, 1 << 22, 1 << 20, 1)
    picture[:, 4096:] = 100
    assert fitter(session_of(model, optimised=True), "eye")(picture, start) == [descent.fit(model.eye, picture, start)]


def test_a_cascade_may_have_no_stage():
    model = random_model(1)
    model = replace(model, eye=replace(model.eye, stages=()), svr=None)
    picture, start = SCENE.frame(0), (9000, 9000, 5000, 100, 1)
    assert fitter(session_of(model), "eye")(picture, start) == [descent.fit(model.eye, picture, start)]


def test_the_file_is_old_standard_onnx_with_its_weights_stored_once(published):
    exported, model = onnx.load(published / "model.onnx"), bundle.load(published)
    onnx.checker.check_model(exported, full_check=True)
    assert exported.ir_version == IR_VERSION == 7
    assert [(opset.domain, opset.version) for opset in exported.opset_import] == [("", OPSET)] == [("", 13)]
    assert {node.domain for node in all_nodes(exported.graph)} == {""}
    layers = [layer for cascade in model.cascades.values() for stage in cascade.stages for layer in stage.layers]
    layer_bytes = sum(part.nbytes for layer in layers for part in vars(layer).values())
    assert sum(len(tensor.raw_data) for tensor in exported.graph.initializer) < layer_bytes + 25_000
    assert json.loads({p.key: p.value for p in exported.metadata_props}["face_points"]) == list(model.face_points)


@pytest.mark.parametrize(
    "start", [box(), box(width=2.1, height=2.9), box(width=2.9, height=2.9, shift=(0.15, 0.2)), box()[::-1]]
)
def test_a_box_gives_what_the_tracker_gives(session, start):
    results, sample = located(session, SCENE.frame(0), start), Tracker().locate(SCENE.frame(0))
    eyes = np.array([sample.right[:6], sample.left[:6]])
    assert results["face"].all() and results["valid"].all()
    np.testing.assert_allclose(results["pupils"], eyes[:, :2], atol=0.3)
    np.testing.assert_allclose(results["offsets"], eyes[:, 2:4], atol=0.015)
    np.testing.assert_allclose(results["openness"], eyes[:, 4], atol=0.05)
    np.testing.assert_allclose(results["confidence"], eyes[:, 5], atol=0.05)
    np.testing.assert_allclose(results["corners"], sample.corners, atol=0.6)
    np.testing.assert_allclose(results["landmarks"][:4], sample.corners, atol=5)


@pytest.mark.parametrize("name", ["open", "wink", "shut", "covered", "small", "rolled", "at the edge"])
def test_from_the_trackers_own_start_the_graph_is_locate(session, monkeypatch, name):
    picture = {
        "open": scenes.PORTRAIT,
        "wink": scenes.shut(0),
        "shut": scenes.shut(0, picture=scenes.shut(1)),
        "covered": scenes.covered(1),
        "small": scenes.placed(200 + 300j, 31)[0],
        "rolled": scenes.placed(320 + 200j, 120, roll=-28)[0],
        "at the edge": scenes.placed(52 + 200j, 70)[0],
    }[name]
    starts, fit_twice = {}, FaceFinder.fit_twice

    def noting(finder, frame, line):
        face = fit_twice(finder, frame, line)
        starts[face] = line
        return face

    monkeypatch.setattr(FaceFinder, "fit_twice", noting)
    sample = Tracker().locate(picture)
    x, y, dx, dy = starts[max(filter(None, starts), key=lambda face: face.score)]
    right, left = np.array([(x - dx // 2, y - dy // 2), (x - dx // 2 + dx, y - dy // 2 + dy)]) / 256
    results = located(session, picture, [right, right, left, left])
    eyes = sample.right, sample.left
    expected = {
        "pupils": [eye[:2] for eye in eyes],
        "offsets": [eye[2:4] for eye in eyes],
        "openness": [eye.openness for eye in eyes],
        "confidence": [eye.confidence for eye in eyes],
        "valid": [eye.valid for eye in eyes],
        "states": [STATES.index(eye.state) for eye in eyes],
        "gaps": [eye.gap for eye in eyes],
        "corners": sample.corners,
        "gaze": sample.gaze[:2],
        "head": sample.head[:3],
        "face": [True],
    }
    for output, values in expected.items():
        # The tracker rounds the eye line to 1/256 px, which turns an angle by up to a thousandth of a degree.
        tolerance = 1e-3 if output in ("gaze", "head") else 2e-4
        np.testing.assert_allclose(results[output], values, atol=tolerance, err_msg=output)


def test_landmarks_fed_back_follow_a_moving_face(session):
    start = box()
    for t in np.arange(30) / 15:
        results = located(session, SCENE.frame(t), start)
        np.testing.assert_allclose(results["pupils"], SCENE.pupils(t), atol=3)
        start = results["landmarks"]


def test_a_joint_eye_cascade_keeps_the_eyes_apart():
    mean_shape = np.array([[-2900, 0], [-1200, 0], [-2048, 0], [2900, 0], [1200, 0], [2048, 0]], np.int16)
    model = bundle.load()
    model = replace(model, eye=replace(model.eye, mean_shape_q12=mean_shape, stages=(), **JOINT_NAMES))
    results = located(session_of(model), SCENE.frame(0), box())
    np.testing.assert_allclose(results["pupils"], SCENE.pupils(0), atol=6)
    assert (np.diff(results["corners"][:, 0]) > 0).all()


@pytest.mark.parametrize("bias_q12", [0, -100_000], ids=["strongest response", "preset"])
def test_svr_pupils_are_the_trackers(bias_q12):
    dark_spot = random_expert(np.random.default_rng(0), 0).weights * 0
    dark_spot[:, [0, -1]], dark_spot[10:15, 10:15] = 1, -2
    expert = replace(random_expert(np.random.default_rng(0), 0), weights=dark_spot, gain_q12=99_000, bias_q12=bias_q12)
    model = replace(bundle.load(), svr=expert)
    sample = Tracker(model, eyes="svr").locate(SCENE.frame(0))
    pupils = located(session_of(model), SCENE.frame(0), box())["svr_pupils"]
    np.testing.assert_allclose(pupils, [sample.right[:2], sample.left[:2]], atol=1)


@pytest.mark.parametrize("start", [box(), np.zeros((2, 2)), np.full((4, 2), np.nan), box() * 1e30, np.zeros((0, 2))])
def test_nothing_is_valid_where_there_is_no_face(session, start):
    results = located(session, np.full((480, 640), 128, np.uint8), start)
    assert not (results["face"].any() or results["valid"].any() or results["confidence"].any())
    assert all(np.isfinite(values).all() for values in results.values())


def test_the_example_needs_only_onnxruntime_and_numpy(published, tmp_path):
    np.save(tmp_path / "face.npy", SCENE.frame(0))
    blocked = "dict.fromkeys(['pupiledge', 'pupiledge_export', 'onnx', 'cv2'])"
    runner = f"import runpy, sys; sys.modules.update({blocked}); runpy.run_path({str(EXAMPLE)!r})"
    command = [sys.executable, "-c", runner, published / "model.onnx", tmp_path / "face.npy"]
    done = subprocess.run([*command, *map(str, box().ravel())], capture_output=True, text=True, check=True)
    np.testing.assert_allclose(np.array(re.findall(r"x (\S+) y (\S+)", done.stdout), float), SCENE.pupils(0), atol=3)
    done = subprocess.run([*command, "0", "0", "90", "90"], capture_output=True, text=True)
    assert done.returncode == 1 and "no face" in done.stderr
