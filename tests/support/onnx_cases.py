"""Seeded models of every build, and inputs from the ordinary to the extreme."""

from dataclasses import replace

import numpy as np

from pupiledge.engine.kernels import cascade as descent
from pupiledge.engine.kernels import svr
from pupiledge.model import bundle
from pupiledge.model.parts import EYE_POINTS, EYE_SCORES, EYE_SIDES, Layer, PatchExpert
from support.random_models import random_cascade, random_picture, random_start

LIMIT = descent.COORDINATE_LIMIT_Q8
INT32 = np.iinfo(np.int32)
JOINT_NAMES = {
    kind: tuple(side + name for side in EYE_SIDES for name in names)
    for kind, names in (("points", EYE_POINTS), ("scores", EYE_SCORES))
}
EXTREME_STARTS = [
    (0, 0, 0, 0, 1),
    (-1, -1, 1, -1, -1),
    (LIMIT, -LIMIT, 3000, 0, 1),
    (2000, 2000, LIMIT, LIMIT, -1),
    (INT32.max, INT32.min, INT32.min, INT32.max, 1),
]


def random_expert(rng, filters):
    weights = rng.integers(-127, 128, 312)
    weights = rng.permutation([0, *weights, *-weights]).astype(np.int8).reshape(25, 25)
    gain = int(rng.choice([300, -300, INT32.max]))
    prior, bias = rng.integers(-2000, 1, (27, 27)).astype(np.int16), int(rng.integers(-11000, -7000))
    return PatchExpert(weights, prior, gain, bias, *(bool(filters >> bit & 1) for bit in range(3)))


def _extreme_layer(rng, layer):
    """Rows of the largest weights, with biases and gains of every size."""
    rows = len(layer.weights)
    weights = np.broadcast_to(rng.choice([-128, 127], (rows, 1)), layer.weights.shape).astype(np.int8)
    biases, gains = (rng.integers(INT32.min, INT32.max, rows) >> rng.integers(0, 24, rows) for _ in range(2))
    return Layer(weights, biases.astype(np.int32), gains.astype(np.int32))


def random_model(seed):
    """Odd seeds fit the eyes jointly; every fourth has extreme layers; the low three bits choose the SVR's filters."""
    rng, shipped = np.random.default_rng(seed), bundle.load()
    face = random_cascade(rng, len(shipped.face.points), len(shipped.face.scores))
    face = replace(shipped.face, stages=face.stages, realigns=face.realigns)
    names = JOINT_NAMES if seed % 2 else {"points": shipped.eye.points, "scores": shipped.eye.scores}
    eye = replace(random_cascade(rng, len(names["points"]), len(names["scores"])), **names)
    if seed % 4 == 2:
        face, eye = (
            replace(
                c, stages=tuple(replace(s, layers=tuple(_extreme_layer(rng, x) for x in s.layers)) for s in c.stages)
            )
            for c in (face, eye)
        )
    return replace(shipped, face=face, eye=eye, svr=random_expert(rng, seed), vectors={})


def _outline(x, y, dx, dy, hand):
    hexagon = np.array([-3, -1 - 1j, 1 - 1j, 3, 1 + 1j, -1 + 1j]) / 6
    points = complex(x, y) + complex(dx, dy) * (hand * hexagon.real + 1j * hexagon.imag)
    return (*points.view(float).astype(int).tolist(), hand)


def cases(model, seed):
    """(kernel, picture, starts, the definition's results)"""
    rng = np.random.default_rng(seed)
    for height, width in [(1, 1), (2, 300), *rng.integers(3, 260, (3, 2)).tolist()]:
        picture = random_picture(rng, height, width)
        starts = [random_start(rng, height, width) for _ in range(5)] + EXTREME_STARTS
        for name, cascade in model.cascades.items():
            yield name, picture, starts, [descent.fit(cascade, picture, start) for start in starts]
        if model.svr:
            outlines = [_outline(*start) for start in starts[:3]]
            outlines += [(0,) * 12 + (1,), (*rng.choice([INT32.min, INT32.max], 12).tolist(), -1)]
            yield "svr", picture, outlines, [svr.fit(model.svr, picture, outline) for outline in outlines]
