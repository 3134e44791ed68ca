"""The C back end. Importing this module raises ImportError where the extension was not built."""

from dataclasses import astuple
from functools import partial
from typing import NamedTuple

import numpy as np

from pupiledge import _native
from pupiledge.engine.base import Engine, NewTrack, PatchFitter, Scan
from pupiledge.engine.kernels.detector import Hit
from pupiledge.engine.kernels.fits import Fitter, fit_type
from pupiledge.engine.kernels.following import LOOK_PATCHES, Gates, moving_stages
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.readout import Rules
from pupiledge.engine.kernels.svr import Peak
from pupiledge.engine.kernels.track import Limits
from pupiledge.model.parts import HEAD_SCORES, ONE_Q12, Cascade, Detector, Layer, Model, PatchExpert, feature_count
from pupiledge.records.sample import STATES, Appearance, Eye, Gaze, Head, Sample

KERNEL_NAMES = _native.kernel_names()
# What track.c reads of an eye's fit, in its order.
_READ = ("presence", "gap", "accuracy", "shut", "gaze_x", "gaze_y", "outer_x", "inner_x", "pupil_x")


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


def _packed_rules(rules: Rules) -> tuple:
    """As `read_parts` in binding_track.c takes them."""
    kind, thresholds, scores = rules.kind, rules.thresholds, rules.kind.first_point - 1
    places = tuple(kind._fields.index(name) if name in kind._fields else 0 for name in _READ)
    of_lids = thresholds.shut_gap, thresholds.open_gap, thresholds.valid_confidence, thresholds.shut * ONE_Q12
    return scores, (len(kind._fields) - kind.first_point) // 2, places, of_lids, astuple(rules.mix), rules.tells_gaze


class NativeKernels:
    def __init__(self, name: str = KERNEL_NAMES[0]) -> None:
        self.name = name

    def engine(self, model: Model) -> Engine:
        eye, head = self._cascade(model.eye), model.head and self._cascade(model.head)
        svr = self.patch_fitter(model.svr) if model.svr else None

        def track_maker(rules: Rules, limits: Limits, gates: Gates | None) -> NewTrack:
            follower = gates and (eye, moving_stages(model.eye), LOOK_PATCHES.tobytes(), gates)
            of_head = model.head and (head, *map(model.head.scores.index, HEAD_SCORES))
            types = rules.kind, EyeLine, Eye, Gaze, Head, Appearance, Sample
            packed = *_packed_rules(rules), limits, follower, of_head, types, STATES, rules.fingerprint
            return partial(_native.Track, _native.TrackParts(self.name, *packed))

        kernels = self.scanner(model.detector), self.fitter(model.face), eye.fit, head.fit if head else None, svr
        return Engine("native", self.name, *kernels, track_maker, self.to_grey, _native.count_changes, True)

    def to_grey(self, frame: np.ndarray) -> np.ndarray:
        if frame.ndim == 2 and frame.strides[1] == 1:
            return frame
        return np.frombuffer(_native.to_grey(self.name, frame), np.uint8).reshape(frame.shape[:2])

    def patch_fitter(self, expert: PatchExpert) -> PatchFitter:
        arrays, filters = (
            (expert.weights.tobytes(), expert.prior_q12.tobytes()),
            (expert.equalise, expert.blur, expert.sobel),
        )
        return partial(_native.fit_svr, (*arrays, expert.gain_q12, expert.bias_q12, *filters), Peak)

    def scanner(self, detector: Detector) -> Scan:
        return self._detector(detector).scan

    def _detector(self, detector: Detector) -> _native.Detector:
        arrays = detector.tests.tobytes(), detector.votes.tobytes(), detector.gates.tobytes()
        return _native.Detector(self.name, *arrays, Hit)

    def fitter(self, cascade: Cascade) -> Fitter:
        return self._cascade(cascade).fit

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
