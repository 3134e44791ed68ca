"""The native follower and read-out against their definitions: call by call, both must give the same."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import _native
from pupiledge.engine.definition import NumpyKernels
from pupiledge.engine.kernels.directions import Anatomy, Lens
from pupiledge.engine.kernels.filtering import Response
from pupiledge.engine.kernels.fits import fit_type, packed, places_in
from pupiledge.engine.kernels.following import LOOK_PATCHES, moving_stages
from pupiledge.engine.kernels.lines import EyeLine, corners_of, eye_line, eye_starts
from pupiledge.engine.kernels.measuring import MEASURED, measure
from pupiledge.engine.kernels.readout import READ, Readout, Responses
from pupiledge.engine.native import KERNEL_NAMES, NativeKernels
from pupiledge.model import bundle
from pupiledge.model.parts import EYE_POINTS, EYE_SCORES, GAZE_SCORES, GazeMix
from pupiledge.sources.demo import DemoScene
from pupiledge.vision.readout import ANATOMY, SMOOTHING
from support.random_models import random_picture

MODEL, SCENE, LENS = bundle.load(), DemoScene((320, 240)), Lens(266.0, 159.5, 119.5)
NATIVE, MEMORY = NativeKernels().engine(MODEL), (0.03, 0.03, 1.0, 1.0, 1.0, 1.0)


def types_of(value):
    return type(value), [*map(types_of, value)] if isinstance(value, tuple) else []


def agreed(twins, method, *arguments):
    result, wanted = (getattr(twin, method)(*arguments) for twin in twins)
    exact = 6 if method in ("fit", "follow") else len(wanted)
    assert [*result[exact:]] == pytest.approx([*wanted[exact:]], rel=1e-14)  # Python's hypot rounds otherwise than C
    assert result[:exact] == wanted[:exact] and types_of(result) == types_of(wanted)
    return result


def followers(kernel, model=MODEL):
    return [kernels.engine(model).follower for kernels in (NativeKernels(kernel), NumpyKernels())]


def whole_fit(moment):
    line = eye_line(tuple(round(256 * value) for pupil in SCENE.pupils(moment) for value in pupil * 2))
    eyes = tuple(NATIVE.fit_eyes(SCENE.frame(moment), *eye_starts(line, False)))
    return eyes, eye_line(corners_of(eyes))


def new_readout():
    return NATIVE.new_readout(places_in(type(whole_fit(0)[0][0]), READ), SMOOTHING, MODEL.gaze_mix, ANATOMY)


@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_a_face_that_rests_drifts_and_jumps_is_followed_alike(kernel):
    twins, moment, steps = followers(kernel), 0.0, []
    for pace in (0, 0.004, 0.03, 0.5):
        line = whole_fit(moment)[1]
        course = agreed(twins, "fit", SCENE.frame(moment), line, line)[4]
        for goes_on in (False, True, True, True):
            moment += pace
            course, step = agreed(twins, "follow", SCENE.frame(moment), course, goes_on)[4:6]
            steps.append(step)
    assert max(steps[:4]) < MODEL.thresholds.longest_step < max(steps[12:])


def test_the_followers_whole_fit_is_the_cascades_and_a_step_on_its_picture_repeats_it():
    frame, line = SCENE.frame(0), whole_fit(0)[1]
    eyes = NATIVE.fit_eyes(frame, *eye_starts(line, False))
    fits, _, found, look, course, *_ = NATIVE.follower.fit(frame, line, line)
    assert fits == packed(eyes) and look == NATIVE.follower.look(frame, eyes[0].points + eyes[1].points, found)
    on_the_same_axis = np.array([*found[:2], *line[2:]], np.int32).tobytes() + course[16:]
    assert NATIVE.follower.follow(frame, on_the_same_axis, False)[0] == fits


@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_wild_lines_and_courses_on_any_picture_match(kernel):
    gated = replace(MODEL.eye, stages=tuple(replace(stage, gate_q12=0) for stage in MODEL.eye.stages))
    rng, twins = np.random.default_rng(5), followers(kernel, replace(MODEL, eye=gated))
    for _ in range(20):
        picture = random_picture(rng, *rng.choice([1, 8, 17, 65, 300], 2))
        reach = rng.choice([1 << 12, 1 << 16, 1 << 29])
        start, last = (EyeLine(*rng.integers(-reach, reach, 4).tolist()) for _ in range(2))
        course = agreed(twins, "fit", picture, start, last)[4]
        agreed(twins, "follow", picture, rng.integers(-reach, reach, len(course) // 4, np.int32).tobytes(), True)
        agreed(twins, "look", picture, tuple(rng.integers(-reach, reach, 4 * len(EYE_POINTS)).tolist()), last)
        assert NATIVE.shift(start, last) == pytest.approx(start.shift_to(last), rel=1e-14)


def test_a_cascade_whose_early_stage_alone_gives_a_score_is_not_followed():
    first, *_, last = MODEL.eye.stages
    assert moving_stages(replace(MODEL.eye, stages=(first, last))) == 2
    assert moving_stages(replace(MODEL.eye, stages=(last, first))) == 0


@pytest.mark.parametrize("seed", range(4))
def test_the_read_outs_match_whatever_their_numbers(seed):
    """So the C holds no number of its own."""
    rng = np.random.default_rng(seed)
    kind = fit_type((*EYE_SCORES, "shut", *GAZE_SCORES) if seed else EYE_SCORES, EYE_POINTS)
    responses = Responses(
        *(Response(*rng.uniform((1, 1, 0.001, 0.01, 1), (9, 30, 0.1, 1, 5)).tolist()) for _ in range(4))
    )
    mix, anatomy = GazeMix(*rng.normal(0, 0.5, 8).tolist()), Anatomy(*rng.uniform(0.3, 0.99, 3).tolist())
    twins = [make(places_in(kind, READ), responses, mix, anatomy) for make in (NATIVE.new_readout, Readout)]
    places = [(0, 0, 6000, 0, 3000, 0), (21000, 0, 15000, 0, 18000, 0)]
    means = np.array([[*[500] * kind.first_point, *np.add(place, 20000)] for place in places])
    for _ in range(400):
        values = np.rint(rng.normal(means, rng.choice([15, 150, 900, 12000], p=[0.6, 0.2, 0.1, 0.1]))).astype(int)
        values[:, -6:] *= rng.random() < 0.98
        fits, turn = packed(tuple(map(kind._make, values.tolist()))), complex(*rng.normal(0, rng.choice([0.01, 1]), 2))
        times, weights = rng.choice([0, 0.008, 0.033, 0.3], 2), rng.random(2) * (rng.random(2) < 0.7)
        memory = (*times.tolist(), *(rng.random(2) < 0.8).tolist(), *weights.tolist())
        agreed(twins, "read", fits, turn, LENS, memory)
        measured = places_in(kind, MEASURED), fits, tuple(rng.integers(1, 300, 2).tolist())
        assert NATIVE.measure(*measured) == measure(*measured)


def test_the_calls_leak_nothing():
    frame, (eyes, line), readout = SCENE.frame(0), whole_fit(0), new_readout()
    fits = packed(eyes)

    def blocks_after(calls):
        for _ in range(calls):
            NATIVE.follower.follow(frame, NATIVE.follower.fit(frame, line, line)[4], True)
            NATIVE.follower.look(frame, eyes[0].points * 2, line)
            readout.read(fits, 0j, LENS, MEMORY)
            NATIVE.measure((0,) * 7, fits, frame.shape)
            NATIVE.shift(line, line)
        return sys.getallocatedblocks(), *map(sys.getrefcount, (frame, fits, line))

    (blocks, *references), (later_blocks, *later_references) = blocks_after(300), blocks_after(600)
    assert later_blocks - blocks < 100 and later_references == references


def test_the_extension_refuses_what_would_leave_a_buffer():
    frame, (eyes, line), follower, read = SCENE.frame(0), whole_fit(0), NATIVE.follower, new_readout().read
    fits, course, patches = packed(eyes), follower.fit(frame, line, line)[4], LOOK_PATCHES.tobytes()
    (eye, face), moving = map(NativeKernels()._cascade, (MODEL.eye, MODEL.face)), moving_stages(MODEL.eye)
    for call in (
        lambda: _native.Follower(face, 1, 0, patches, EyeLine, (0,) * 7),
        lambda: _native.Follower(eye, 17, 0, patches, EyeLine, (0,) * 7),
        lambda: _native.Follower(eye, moving, 0, patches * 9, EyeLine, (0,) * 7),
        lambda: _native.Follower(eye, moving, 0, patches, EyeLine, (99,) * 7).fit(frame, line, line),
        lambda: _native.Follower(eye, moving, 257, patches, EyeLine, (0,) * 7),
        lambda: follower.look(frame, eyes[0].points, line),
        lambda: follower.fit(frame[0], line, line),
        lambda: follower.fit(frame, line[:3], line),
        lambda: follower.follow(frame, course[:-1], False),
        lambda: read(fits, 0j, LENS, MEMORY[1:]),
        lambda: read(fits, 0j, LENS),
        lambda: read(fits[:8], 0j, LENS, MEMORY),
        lambda: read(eyes, 0j, LENS, MEMORY),
        lambda: NATIVE.shift(line, line[:3]),
        lambda: NATIVE.measure((0,) * 6, fits, (9, 9)),
        lambda: NATIVE.measure((-1,) * 7, fits, (9, 9)),
        lambda: _native.Readout((0,) * 9, (0.0,) * 21, (0.0,) * 8, ANATOMY),
    ):
        with pytest.raises(ValueError, match=r"cannot|wrong|takes|frame"):
            call()
    with pytest.raises(IndexError):
        NATIVE.measure((0,) * 7, fits, (9,))
