"""The native track against its definition: call by call, both must give the same."""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import _native
from pupiledge.engine.definition import NumpyKernels
from pupiledge.engine.kernels.fits import fit_type
from pupiledge.engine.kernels.lines import corners_of, eye_line
from pupiledge.engine.kernels.readout import Rules
from pupiledge.engine.native import KERNEL_NAMES, NativeKernels
from pupiledge.model import bundle
from pupiledge.model.parts import EYE_POINTS, EYE_SCORES, GAZE_SCORES
from pupiledge.sources.demo import DemoScene
from pupiledge.vision.eyes import eye_starts
from pupiledge.vision.following import GATES, LIMITS
from support.random_models import random_picture

MODEL, SCENE, FOCAL_SHARE = bundle.load(), DemoScene((320, 240)), 0.83
RULES = Rules(fit_type(MODEL.eye.scores, EYE_POINTS), MODEL.thresholds, True, MODEL.gaze_mix, MODEL.fingerprint)


def types_of(value):
    return type(value), [*map(types_of, value)] if isinstance(value, tuple) else []


class Twins:
    def __init__(self, native, eyes, smoothing, model=MODEL, rules=RULES, gates=GATES):
        makers = (kernels.engine(model).track_maker(rules, LIMITS, gates) for kernels in (native, NumpyKernels()))
        self.ours, self.defined = (make(eyes, smoothing) for make in makers)

    def call(self, method, *arguments):
        result, wanted = (getattr(track, method)(*arguments) for track in (self.ours, self.defined))
        assert result == wanted and types_of(result) == types_of(wanted)
        assert (self.ours.eyes, self.ours.line) == (self.defined.eyes, self.defined.line)
        return result


def whole_fit(moment):
    line = eye_line(tuple(round(256 * value) for pupil in SCENE.pupils(moment) for value in pupil * 2))
    return tuple(NativeKernels().fitter(MODEL.eye)(SCENE.frame(moment), *eye_starts(line, False)))


@pytest.mark.parametrize("smoothing", [False, True])
@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_a_face_that_rests_drifts_and_jumps_is_carried_alike(kernel, smoothing):
    rng, twins = np.random.default_rng(4), Twins(NativeKernels(kernel), whole_fit(0), smoothing)
    moment, t, last, outcomes = 0.0, 0.0, None, Counter()
    for _ in range(90):
        moment += rng.choice([0, 0.004, 0.03, 0.5], p=[0.45, 0.3, 0.2, 0.05])
        t += rng.choice([0.033, 0.6, 0, -1], p=[0.91, 0.03, 0.03, 0.03])
        frame = SCENE.frame(moment)
        sample = twins.call("carry", frame, t)
        outcomes["given up" if sample is None else "rests" if sample is last else "followed"] += 1
        if sample is None:
            twins.call("fitted", frame, t, whole_fit(moment))
            sample = twins.call("read", frame, t, 7, FOCAL_SHARE, None)
        last = sample
    assert outcomes["given up"] > 3 < outcomes["followed"]
    assert (outcomes["rests"] > 3) == smoothing


@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_wild_fits_on_any_picture_match(kernel):
    rng, usual = np.random.default_rng(5), whole_fit(0)
    twins = Twins(NativeKernels(kernel), usual, True)
    for number in range(30):
        picture = random_picture(rng, *rng.choice([1, 8, 17, 65, 300], 2))
        reach = rng.choice([1 << 12, 1 << 16, 1 << 29])
        points = rng.integers(-reach, reach, (2, 2 * len(EYE_POINTS))).tolist()
        wild = tuple(eye._make((*eye[: eye.first_point], *at)) for eye, at in zip(usual, points, strict=True))
        twins.call("fitted", picture, number / 30, wild)
        twins.call("read", picture, number / 30, 1, FOCAL_SHARE, None)
        twins.call("carry", picture, number / 30 + 0.01)


@pytest.mark.parametrize("smoothing", [False, True])
@pytest.mark.parametrize("scores", [EYE_SCORES, (*EYE_SCORES, "shut", "head_x", *GAZE_SCORES)])
def test_the_read_outs_match(smoothing, scores):
    rng, kind, tells_gaze = np.random.default_rng(5), fit_type(scores, EYE_POINTS), "gaze_x" in scores
    rules = Rules(kind, replace(MODEL.thresholds, shut_gap=0.05), tells_gaze, MODEL.gaze_mix, None)
    usual = {"presence": 9000, "gap": 1200, "accuracy": 5000, "shut": -9000}
    places = [(0, 0, 6000, 0, 3000, 0), (21000, 0, 15000, 0, 18000, 0)]
    means = np.array([[1, *(usual.get(name, 0) for name in scores), *np.add(place, 20000)] for place in places])
    model = MODEL if tells_gaze else replace(MODEL, head=None)
    twins = Twins(NativeKernels(), tuple(map(kind._make, means.tolist())), smoothing, model, rules, None)
    frames, t, states = [SCENE.frame(moment) for moment in (0, 1, 2)], 0.0, set()
    for _ in range(800):
        values = np.rint(rng.normal(means, rng.choice([15, 150, 900, 12000], p=[0.6, 0.2, 0.1, 0.1]))).astype(int)
        values[:, 0], values[:, -6:] = rng.random(2) < 0.97, values[:, -6:] * (rng.random() < 0.99)
        fits, frame = tuple(map(kind._make, values.tolist())), frames[rng.integers(3)]
        t += rng.choice([0.01, 0.033, 0.3, 0.7, 0, -1], p=[0.3, 0.5, 0.14, 0.02, 0.02, 0.02])
        stand_in = fits if rng.random() < 0.1 else None
        if not stand_in:
            twins.call("fitted", frame, t, fits)
        sample = twins.call("read", frame, t, 1, FOCAL_SHARE, stand_in)
        assert hash(sample.left) == hash((*sample.left,))
        assert twins.ours.line == eye_line(corners_of(twins.ours.eyes))
        states.add(sample.left.state)
    assert states == {"open", "shut", "hidden"}


def test_a_frame_of_another_size_is_left_to_the_caller():
    twins, frame = Twins(NativeKernels(), whole_fit(0), True), SCENE.frame(0)
    twins.call("fitted", frame, 0.0, whole_fit(0))
    twins.call("read", frame, 0.0, 1, FOCAL_SHARE, None)
    assert twins.call("carry", frame[:, :-1], 0.03) is None
    assert twins.call("carry", frame, 0.03).face


def test_pupils_from_elsewhere_are_carried_only_while_the_eyes_rest():
    twins, last, rests = Twins(NativeKernels(), whole_fit(0), True), None, 0
    for number in range(20):
        frame, t = SCENE.frame(0), number / 30
        if sample := twins.call("carry", frame, t):
            assert sample is last
            rests += 1
        else:
            twins.call("follow", frame, t) or twins.call("fitted", frame, t, whole_fit(0))
            last = twins.call("read", frame, t, 1, FOCAL_SHARE, whole_fit(0.1))
    assert 10 < rests < 17


def test_a_track_keeps_no_more_than_its_last_sample():
    track, frame, eyes = Twins(NativeKernels(), whole_fit(0), False).ours, SCENE.frame(0), whole_fit(0)

    def blocks_after(frames):
        for t in frames:
            track.fitted(frame, t, eyes)
            assert track.read(frame, t, 1000, FOCAL_SHARE, None) and track.carry(frame, t + 0.01)
            assert track.eyes and track.line
        return sys.getallocatedblocks(), sys.getrefcount(frame)

    (blocks, references), (later_blocks, later_references) = blocks_after(range(300)), blocks_after(range(300, 900))
    assert later_blocks - blocks < 100 and later_references == references


def test_the_extension_refuses_what_would_leave_a_buffer():
    engine, frame, eyes = NativeKernels().engine(MODEL), SCENE.frame(0), whole_fit(0)
    with pytest.raises(ValueError, match="cannot be followed"):
        engine.track_maker(RULES._replace(kind=fit_type(EYE_SCORES, EYE_POINTS)), LIMITS, GATES)
    with pytest.raises(TypeError, match="TrackParts"):
        _native.Track(engine, eyes, True)
    new_track = engine.track_maker(RULES, LIMITS, GATES)
    track = new_track(eyes, True)
    for call in (
        lambda: new_track(eyes[:1], True),
        lambda: track.fitted(frame, 0.0, ((0,) * 3,) * 2),
        lambda: track.read(frame, 0.0, 1, FOCAL_SHARE, ((0,) * 3,) * 2),
        lambda: track.follow(frame),
        lambda: track.follow(frame[0], 0.0),
    ):
        with pytest.raises(ValueError, match=r"wrong|missing|frame"):
            call()
