"""Arithmetic on `Value`s records ONNX nodes, so that a graph can be written like the NumPy that defines it."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Old on purpose: a runtime refuses any version newer than itself.
IR_VERSION = 7
OPSET = 13

Body = Callable[..., Sequence["Value"]]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []  # of the body that is being recorded
        self.initializers: list[onnx.TensorProto] = []
        self._constants: dict[tuple[str, tuple[int, ...], bytes], Value] = {}
        self._numbers = count()

    def new_value(self) -> "Value":
        return Value(self, np.base_repr(next(self._numbers), 36))  # names are most of a node's bytes

    def value(self, operand: Any) -> "Value":
        """`operand` itself, or a constant that is stored once however often it is used. Python's int is int64."""
        if isinstance(operand, Value):
            return operand
        array = np.asarray(operand)
        if array.dtype.kind == "i" and not isinstance(operand, np.ndarray | np.generic):
            array = array.astype(np.int64)
        key = array.dtype.str, array.shape, array.tobytes()
        if key not in self._constants:
            self._constants[key] = self.new_value()
            self.initializers.append(numpy_helper.from_array(array, self._constants[key].name))
        return self._constants[key]

    def node(self, kind: str, operands: Sequence[Any], result_count: int, **attributes: Any) -> list["Value"]:
        inputs = [self.value(operand).name for operand in operands]
        results = [self.new_value() for _ in range(result_count)]
        outputs = [result.name for result in results]
        # onnxruntime 1.18 and 1.20 name fused nodes after their sources, and refuse the file if the names collide.
        self.nodes.append(helper.make_node(kind, inputs, outputs, name=outputs[0], **attributes))
        return results

    def op(self, kind: str, *operands: Any, **attributes: Any) -> "Value":
        return self.node(kind, operands, 1, **attributes)[0]

    def join(self, parts: Sequence[Any], axis: int) -> "Value":
        return self.op("Concat", *parts, axis=axis)

    def choose(self, condition: "Value", then: Body, otherwise: Body) -> list["Value"]:
        """Only the chosen body runs."""
        first, second = self._record(then, 0), self._record(otherwise, 0)
        return self.node("If", [condition], len(first.output), then_branch=first, else_branch=second)

    def for_rows(self, body: Body, *tables: "Value") -> list["Value"]:
        """Call `body` with row i of every table, for each i, and stack its results."""
        recorded = self._record(body, len(tables))
        return self.node("Scan", tables, len(recorded.output), body=recorded, num_scan_inputs=len(tables))

    def fold(self, body: Body, state: Sequence[Any], table: np.ndarray) -> list["Value"]:
        """state = body(*state, row), for each row of the table. The state keeps its shapes."""
        recorded = self._record(body, len(state) + 1)
        return self.node("Scan", [*state, table], len(state), body=recorded, num_scan_inputs=1)

    def _record(self, body: Body, argument_count: int) -> onnx.GraphProto:
        outer, self.nodes = self.nodes, []
        arguments = [self.new_value() for _ in range(argument_count)]
        results = [self.op("Identity", result) for result in body(*arguments)]  # a body must make its own outputs
        nodes, self.nodes = self.nodes, outer
        inputs, outputs = ([helper.make_empty_tensor_value_info(v.name) for v in side] for side in (arguments, results))
        return helper.make_graph(nodes, self.new_value().name, inputs, outputs)


def _operator(kind: str, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    return lambda self, other: self.graph.op(kind, *((other, self) if reflected else (self, other)))


def _test(kind: str) -> Callable[["Value", Any], "Value"]:
    return lambda self, other: _Truth(self.graph, self.graph.op(kind, self, other).name)


class Value:
    """A tensor in a graph. As in ONNX, both sides of an operator have one type, and `/` on integers truncates."""

    __array_ufunc__ = None  # makes `array * value` come here

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __mod__ = _operator("Mod")  # with the divisor's sign, as in Python
    __matmul__ = _operator("MatMul")
    __lt__, __gt__, __and__, __or__ = _test("Less"), _test("Greater"), _test("And"), _test("Or")

    def __ge__(self, other: Any) -> "Value":
        return ~(self < other)

    def __le__(self, other: Any) -> "Value":
        return ~(self > other)

    def __floordiv__(self, divisor: Any) -> "Value":
        return (self - self % divisor) / divisor

    def __rshift__(self, bits: int) -> "Value":
        return self // (1 << bits)  # BitShift takes no signed numbers

    def __neg__(self) -> "Value":
        return self.graph.op("Neg", self)

    def __abs__(self) -> "Value":
        return self.graph.op("Abs", self)

    def __invert__(self) -> "Value":
        return _Truth(self.graph, self.graph.op("Not", self).name)

    def cast(self, dtype: type) -> "Value":
        return self.graph.op("Cast", self, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def shape(self) -> "Value":
        return self.graph.op("Shape", self)

    def reshape(self, *shape: int) -> "Value":
        """A size of 0 keeps the one that is there."""
        return self.graph.op("Reshape", self, shape)

    def take(self, indices: Any, axis: int = 0) -> "Value":
        return self.graph.op("Gather", self, indices, axis=axis)

    def cut(self, first: int, end: int, axis: int = 0) -> "Value":
        return self.graph.op("Slice", self, [first], [end], [axis])

    def sum(self, axis: int, keep: bool = False) -> "Value":
        return self.graph.op("ReduceSum", self, [axis], keepdims=int(keep))

    def where(self, then: Any, otherwise: Any) -> "Value":
        return self.graph.op("Where", self, then, otherwise)

    def at_least(self, low: Any) -> "Value":
        """For floats, and integers within 32 bits; see `clip`."""
        return self.graph.op("Max", self, low)

    def at_most(self, high: Any) -> "Value":
        return self.graph.op("Min", self, high)

    def clip(self, low: Any, high: Any) -> "Value":
        """For any int64. Beyond 32 bits, Clip is wrong in some builds of onnxruntime and in OpenVINO."""
        return (self < low).where(low, (self > high).where(high, self))


class _Truth(Value):
    """As in Python, a number times a truth is that number or 0."""

    def __rmul__(self, number: Any) -> Value:
        return self.cast(np.float64) * number
