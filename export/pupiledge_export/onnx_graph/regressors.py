"""Linear maps with whole coefficients, converted from scikit-learn's objects by skl2onnx."""

from functools import lru_cache

import numpy as np
from onnx import GraphProto, helper, numpy_helper
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType

from pupiledge_export.onnx_graph.builder import OPSET, Value


@lru_cache(32)
def _converted(kind: type, shape: tuple[int, ...], weights: bytes, biases: bytes) -> GraphProto:
    """A graph runs each cascade in several places, and converting takes longer than all else."""
    regressor = kind()
    regressor.coef_, regressor.intercept_ = np.frombuffer(weights).reshape(shape), np.frombuffer(biases)
    regressor.n_features_in_ = shape[-1]
    input_type = DoubleTensorType([None, shape[-1]])
    return convert_sklearn(regressor, initial_types=[("inputs", input_type)], target_opset=OPSET).graph


def predict(regressor: type, weights: np.ndarray, biases: np.ndarray, inputs: Value) -> Value:
    """inputs @ weights.T + biases as int64, computed by such a `regressor` once it is given these coefficients.

    For float64, skl2onnx writes plain MatMul and Add. Whole numbers under 2**53 add up exactly there, in any order.
    """
    converted = _converted(regressor, weights.shape, *(each.astype(np.float64).tobytes() for each in (weights, biases)))
    graph, values = inputs.graph, {"inputs": inputs.cast(np.float64)}
    for tensor in converted.initializer:
        array = numpy_helper.to_array(tensor)
        if array.dtype == np.float64:  # stored in the bundle's own type, and widened when the runtime loads the file
            narrow = array.astype(weights.dtype)
            stored = narrow if np.array_equal(narrow, array) else array.astype(biases.dtype)
            values[tensor.name] = graph.value(stored).cast(np.float64)
        else:
            values[tensor.name] = graph.value(array)
    for node in converted.node:
        attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        values[node.output[0]] = graph.op(node.op_type, *(values[name] for name in node.input), **attributes)
    return values[converted.output[0].name].cast(np.int64)
