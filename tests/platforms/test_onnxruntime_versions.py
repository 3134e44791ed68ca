"""model.onnx on the oldest and the newest onnxruntime that the onnx extra allows, and one with a fussier optimiser."""

import pickle
import re
import sys

import pytest

from pupiledge.model import bundle
from pupiledge.sources.demo import DemoScene
from pupiledge_export.onnx_graph import to_onnx
from support.onnx_cases import cases, random_model
from support.processes import CHECKOUT, run

OLDEST = re.search(r"onnxruntime>=([\d.]+)", (CHECKOUT / "pyproject.toml").read_text())[1]
COMPARE = """
import itertools, pickle, sys
import numpy as np
from pupiledge.engine.onnx import fitter, open_session
from pupiledge.sources.demo import DemoScene
graphs, pupils = pickle.load(open(sys.argv[1], "rb"))
for (graph, cases), optimised in itertools.product(graphs, (False, True)):
    session = open_session(graph, optimised)
    for name, rows, starts, expected in cases:
        assert fitter(session, name)(np.array(rows, np.uint8), *starts) == expected, name
feed = {"picture": DemoScene().frame(0), "start": np.float32([[215, 90], [430, 305]])}
np.testing.assert_allclose(session.run(["pupils"], feed)[0], pupils, atol=3)
"""


@pytest.fixture(scope="module")
def expectations(tmp_path_factory):
    """Plain lists, which any NumPy can read. The shipped model comes last."""
    graphs = [
        (
            to_onnx(model, "").SerializeToString(),
            [
                (name, picture.tolist(), [*map(tuple, starts)], [*map(tuple, fits)])
                for name, picture, starts, fits in cases(model, 0)
            ],
        )
        for model in (random_model(2), random_model(7), bundle.load())
    ]
    path = tmp_path_factory.mktemp("onnx") / "expectations.pickle"
    path.write_bytes(pickle.dumps((graphs, DemoScene().pupils(0))))
    return path


@pytest.mark.parametrize(
    "requirements", [(f"onnxruntime=={OLDEST}", "numpy==1.24.2"), ("onnxruntime==1.20.1",), ("onnxruntime",)], ids=str
)
def test_the_graph_loads_and_gives_the_definitions_bits(tmp_path, expectations, requirements):
    if len(requirements) > 1 and sys.version_info >= (3, 12):
        pytest.skip("the oldest onnxruntime needs Python 3.11")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", "pyserial", *requirements)
    run(python, "-c", COMPARE, expectations, PYTHONPATH=CHECKOUT / "edge")
