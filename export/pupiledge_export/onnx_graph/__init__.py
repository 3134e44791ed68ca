"""A model as one self-contained ONNX graph, which gives the same bits as pupiledge.engine.kernels.

docs/models/onnx.md describes it.
"""

from pupiledge_export.onnx_graph.assembly import to_onnx

__all__ = ["to_onnx"]
