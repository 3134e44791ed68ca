"""The graph's inputs, outputs and metadata."""

import json
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import onnx
from onnx import helper, numpy_helper

from pupiledge import __version__
from pupiledge.engine.kernels.fits import Start
from pupiledge.engine.onnx import DIGEST_KEY
from pupiledge.model.parts import Model
from pupiledge_export.onnx_graph import svr
from pupiledge_export.onnx_graph.builder import IR_VERSION, OPSET, Graph, Value
from pupiledge_export.onnx_graph.cascade import fit, fit_size
from pupiledge_export.onnx_graph.locating import locate
from pupiledge_export.onnx_graph.readout import read_out


def to_onnx(model: Model, npz_digest: str) -> onnx.ModelProto:
    """`npz_digest` ties the graph to the NPZ file that holds the same model."""
    interface = _Interface()
    picture = interface.input("picture", np.uint8, ["height", "width"], "grey, not mirrored")
    interface.add_locating(model, picture)
    for name, cascade in model.cascades.items():
        interface.add_kernel(name, len(Start._fields), fit_size(cascade), partial(fit, cascade, picture))
    if model.svr:
        interface.add_kernel("svr", svr.OUTLINE_SIZE, svr.PEAK_SIZE, partial(svr.fit, model.svr, picture))
    graph = interface.graph
    exported = helper.make_model(
        helper.make_graph(graph.nodes, "pupiledge", interface.inputs, interface.outputs, graph.initializers),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="pupiledge",
        producer_version=__version__,
    )
    helper.set_model_props(exported, {DIGEST_KEY: npz_digest, "face_points": json.dumps(model.face_points)})
    exported = onnx.shape_inference.infer_shapes(exported, check_type=True, strict_mode=True)  # types the bodies
    _drop_inner_shapes(exported.graph)
    onnx.checker.check_model(exported)
    return exported


def _drop_inner_shapes(graph: onnx.GraphProto) -> None:
    del graph.value_info[:]
    for body in (attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")):
        _drop_inner_shapes(body)


def _declared(name: str, dtype: type, shape: Sequence[int | str], meaning: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape, meaning)


class _Interface:
    """A runtime computes all outputs on every run, so each part is skipped while its input has no rows."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: type, shape: Sequence[int | str], meaning: str) -> Value:
        self.inputs.append(_declared(name, dtype, shape, meaning))
        return Value(self.graph, name)

    def output(self, value: Value, name: str, dtype: type, shape: Sequence[int | str], meaning: str) -> None:
        self.graph.nodes.append(helper.make_node("Identity", [value.name], [name]))
        self.outputs.append(_declared(name, dtype, shape, meaning))

    def add_locating(self, model: Model, picture: Value) -> None:
        start = self.input("start", np.float32, ["points", 2], "a face box's two corners, or four or more landmarks")
        outputs: dict[str, tuple[type, list[int], str]] = {
            "landmarks": (np.float32, [len(model.face_points), 2], "x, y; the metadata gives their iBUG numbers"),
            "pupils": (np.float32, [2, 2], "x, y of the subject's right pupil, then the left"),
            "openness": (np.float32, [2], "0 shut to 1 wide open"),
            "confidence": (np.float32, [2], "0 to 1"),
            "valid": (np.bool_, [2], "false if the eye is shut, hidden, outside the picture or badly fitted"),
            "offsets": (np.float32, [2, 2], "u, v: each pupil from the midpoint of its corners, in eye widths"),
            "corners": (np.float32, [4, 2], "x, y of the eye corners, from the picture's left to its right"),
            "face": (np.bool_, [1], "whether the landmarks lie on a face"),
        }
        if model.svr:
            outputs["svr_pupils"] = (np.float32, [2, 2], "the pupils as the SVR patch expert places them")
        outputs["states"] = (np.int32, [2], "0 open, 1 shut, 2 hidden")
        outputs["gaps"] = (np.float32, [2], "between the lids, in eye widths")
        if model.head:
            outputs["head"] = (np.float32, [3], "yaw, pitch and roll in degrees")
        if model.head and any(name.endswith("gaze_x") for name in model.eye.scores):
            outputs["gaze"] = (np.float32, [2], "yaw and pitch in degrees; only a guess if neither eye is valid")

        def located() -> list[Value]:
            results = read_out(model, picture, locate(model, picture, start))
            return [results[name].cast(dtype).reshape(*shape) for name, (dtype, shape, _) in outputs.items()]

        def blank() -> list[Value]:
            return [self.graph.value(np.zeros(shape, dtype)) for dtype, shape, _ in outputs.values()]

        for value, name in zip(self.graph.choose(start.shape().take(0) > 0, located, blank), outputs, strict=True):
            self.output(value, name, *outputs[name])

    def add_kernel(self, name: str, start_size: int, result_size: int, kernel: Callable[[Value], Value]) -> None:
        """The optional input NAME_starts and the output NAME_fits: a fixed-point kernel as the tracker calls it."""
        rows = f"{name}_count"
        starts = self.input(f"{name}_starts", np.int32, [rows, start_size], "optional; fixed point")
        self.graph.initializers.append(numpy_helper.from_array(np.zeros((0, start_size), np.int32), starts.name))
        (fits,) = self.graph.choose(
            starts.shape().take(0) > 0,
            lambda: [kernel(starts.cast(np.int64)).cast(np.int32).reshape(-1, result_size)],
            lambda: [starts.take([0] * result_size, 1)],
        )
        self.output(fits, f"{name}_fits", np.int32, [rows, result_size], "fixed point")
