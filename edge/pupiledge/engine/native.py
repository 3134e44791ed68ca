"""The C back end. Importing this module raises ImportError where the extension was not built."""

from dataclasses import astuple
from functools import partial
from typing import NamedTuple

import numpy as np

from pupiledge import _native
from pupiledge.engine.base import Engine, HeadReader, PatchFitter, Scan
from pupiledge.engine.kernels.detector import Hit
from pupiledge.engine.kernels.directions import Anatomy
from pupiledge.engine.kernels.fits import Fitter, fit_type
from pupiledge.engine.kernels.following import LEAD_Q8, LOOK_PATCHES, measured_places, moving_stages
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.readout import Readout, Responses
from pupiledge.engine.kernels.svr import LEAST_LOGIT_Q12, Peak
from pupiledge.model.parts import HEAD_SCORES, Cascade, Detector, GazeMix, Layer, Model, PatchExpert, feature_count

KERNEL_NAMES = _native.kernel_names()
weigh = _native.weigh


class PackedLayer(NamedTuple):
    """As `read_layer` in binding.c takes it."""

    weights: bytes
    biases: bytes
    gains_q24: bytes


class PackedStage(NamedTuple):
    """As `read_stage` in binding_cascade.c takes it."""

    patches: bytes
    layers: tuple[PackedLayer, ...]
    moves: bool
    gate_q12: int
    first_score: int


def _layer(layer: Layer) -> PackedLayer:
    return PackedLayer(layer.weights.tobytes(), layer.biases.tobytes(), layer.gains_q24.tobytes())


def _readout(places: tuple[int, ...], responses: Responses, mix: GazeMix, anatomy: Anatomy) -> Readout:
    return _native.Readout(places, sum(responses, ()), astuple(mix), anatomy)


class NativeKernels:
    def __init__(self, name: str = KERNEL_NAMES[0]) -> None:
        self.name = name

    def engine(self, model: Model) -> Engine:
        eye, moving, looks = self._cascade(model.eye), moving_stages(model.eye), LOOK_PATCHES.tobytes()
        fit_head, read_head = self._head(model.head) if model.head else (None, None)
        return Engine(
            "native",
            self.name,
            self.scanner(model.detector),
            self.fitter(model.face),
            eye.fit,
            fit_head,
            read_head,
            self.patch_fitter(model.svr) if model.svr else None,
            _native.Follower(eye, moving, LEAD_Q8, looks, EyeLine, measured_places(model.eye)) if moving else None,
            _readout,
            _native.measure,
            _native.shift,
            self.to_grey,
            _native.count_changes,
            reads_any_layout=True,
        )

    def to_grey(self, frame: np.ndarray) -> np.ndarray:
        if frame.ndim == 2 and frame.strides[1] == 1:
            return frame
        return np.frombuffer(_native.to_grey(self.name, frame), np.uint8).reshape(frame.shape[:2])

    def patch_fitter(self, expert: PatchExpert) -> PatchFitter:
        arrays, filters = (
            (expert.weights.tobytes(), expert.prior_q12.tobytes()),
            (expert.equalise, expert.blur, expert.sobel),
        )
        return partial(_native.fit_svr, (*arrays, expert.gain_q12, expert.bias_q12, LEAST_LOGIT_Q12, *filters), Peak)

    def scanner(self, detector: Detector) -> Scan:
        return self._detector(detector).scan

    def _detector(self, detector: Detector) -> _native.Detector:
        arrays = detector.tests.tobytes(), detector.votes.tobytes(), detector.gates.tobytes()
        return _native.Detector(self.name, *arrays, Hit)

    def fitter(self, cascade: Cascade) -> Fitter:
        return self._cascade(cascade).fit

    def _head(self, cascade: Cascade) -> tuple[Fitter, HeadReader]:
        head, (x_score, y_score) = self._cascade(cascade), map(cascade.scores.index, HEAD_SCORES)
        return head.fit, partial(head.direction, x_score, y_score)

    def _cascade(self, cascade: Cascade) -> _native.Cascade:
        stages = tuple(
            PackedStage(s.patches.tobytes(), tuple(map(_layer, s.layers)), s.moves, s.gate_q12, s.first_score)
            for s in cascade.stages
        )
        mean_shape, fit = cascade.mean_shape_q12.tobytes(), fit_type(cascade.scores, cascade.points)
        return _native.Cascade(self.name, mean_shape, len(cascade.scores), cascade.realigns, stages, fit)

    def scan_levels(self, detector: Detector, pictures: np.ndarray, threshold: int) -> list[list[Hit]]:
        scanner = self._detector(detector)
        return [scanner.scan_level(picture, threshold) for picture in pictures]

    def describe_many(
        self, pictures: np.ndarray, which: np.ndarray, points_q8: np.ndarray, axes: np.ndarray, patches: np.ndarray
    ) -> np.ndarray:
        point_count = points_q8.shape[1]
        shapes = np.column_stack([which, axes, points_q8.reshape(-1, 2 * point_count)]).astype(np.int32).tobytes()
        features = _native.describe_many(self.name, pictures, shapes, point_count, patches.tobytes())
        return np.frombuffer(features, np.uint8).reshape(-1, feature_count(patches))

    def apply_layer(self, layer: Layer, inputs: np.ndarray) -> np.ndarray:
        rows, columns = layer.weights.shape
        outputs = _native.apply_to_many(self.name, _layer(layer), np.ascontiguousarray(inputs, np.uint8), columns)
        return np.frombuffer(outputs, np.int32).reshape(*inputs.shape[:-1], rows)
