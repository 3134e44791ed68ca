"""Every native variant against the NumPy definition, and the definition against the formulas."""

import numpy as np
import pytest

from pupiledge import _native
from pupiledge.engine.definition import NumpyKernels
from pupiledge.engine.kernels import describe, detector
from pupiledge.engine.kernels.filtering import PairFilter, Response
from pupiledge.engine.native import KERNEL_NAMES, NativeKernels
from pupiledge.model import bundle
from pupiledge.model.parts import Layer
from support.random_models import (
    random_cascade,
    random_detector,
    random_layer,
    random_patches,
    random_picture,
    random_start,
)

DEFINITION = NumpyKernels()
SIZES = (1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130, 300, 517)


@pytest.fixture(params=KERNEL_NAMES)
def native(request):
    return NativeKernels(request.param)


def test_features_match_at_every_size_and_over_the_edges(native):
    rng = np.random.default_rng(0)
    for _ in range(120):
        height, width = rng.choice(SIZES, 2)
        pictures = random_picture(rng, height, width)[None]
        starts = np.array([random_start(rng, height, width) for _ in range(3)])
        shapes = (pictures, np.zeros(1, int), starts[None, :, :2], starts[:1, 2:], random_patches(rng, 3, 4))
        np.testing.assert_array_equal(native.describe_many(*shapes), DEFINITION.describe_many(*shapes))


@pytest.mark.parametrize("level", range(7))
def test_features_match_on_every_reduced_level(native, level):
    rng = np.random.default_rng(level)
    side = min(40 << level, 1200)
    pictures = random_picture(rng, side, side + 3)[None]
    points, axis = np.array([[[128 * side, 128 * side]]]), np.array([[5000 << level, 3000 << level, 1]])
    shapes = (pictures, np.zeros(1, int), points, axis, np.array([[0, 256, 1]], np.int32))
    np.testing.assert_array_equal(native.describe_many(*shapes), DEFINITION.describe_many(*shapes))


def test_the_eyes_appearance_matches(native):
    rng, model = np.random.default_rng(4), bundle.load()
    ours, defined = native.engine(model).describe_eyes, DEFINITION.engine(model).describe_eyes
    for _ in range(40):
        height, width = rng.choice(SIZES, 2)
        picture, starts = random_picture(rng, height, width), [random_start(rng, height, width) for _ in range(2)]
        starts.append((1 << 30, -(1 << 30), 1 << 30, 5, -1))
        assert ours(picture, *starts) == defined(picture, *starts)
        pair = [ours(picture, start) for start in starts[:2]]
        assert _native.difference(*pair) == describe.difference(*pair)


def test_the_filters_match():
    rng = np.random.default_rng(5)
    for _ in range(30):
        response, start = (
            Response(*rng.uniform((1, 5, 0.003, 0.03), (9, 20, 0.03, 0.2))),
            complex(*rng.normal(0, 99, 2)),
        )
        ours, defined = (kind(response, start, -start) for kind in (_native.PairFilter, PairFilter))
        for _ in range(40):
            right, left = (point + complex(*rng.normal(0, rng.choice([0.2, 5]), 2)) for point in (start, -start))
            step = right, left, rng.uniform(20, 90), rng.uniform(0, 0.2)
            ours.left = defined.left = left if rng.random() < 0.1 else defined.left
            assert ours.step(*step) == pytest.approx(defined.step(*step), rel=1e-9, abs=1e-15)
            assert (ours.right, ours.left) == pytest.approx((defined.right, defined.left), rel=1e-12)


def test_layers_match_around_the_vector_width(native):
    rng = np.random.default_rng(1)
    for columns in SIZES:
        for rows in (1, 3, 4, 5, 9):
            layer, inputs = random_layer(rng, rows, columns), rng.integers(0, 128, (3, columns)).astype(np.uint8)
            np.testing.assert_array_equal(native.apply_layer(layer, inputs), DEFINITION.apply_layer(layer, inputs))


@pytest.mark.parametrize("weight", [-128, 127])
def test_the_largest_products_do_not_saturate(native, weight):
    layer = Layer(np.full((1, 24576), weight, np.int8), np.zeros(1, np.int32), np.full(1, 1 << 12, np.int32))
    assert native.apply_layer(layer, np.full((1, 24576), 127, np.uint8))[0, 0] == weight * 127 * 6


def test_cascades_match(native):
    rng = np.random.default_rng(2)
    outcomes = set()
    for _ in range(40):
        height, width = rng.choice(SIZES[8:], 2)
        cascade, frame = random_cascade(rng, rng.integers(1, 7)), random_picture(rng, height, width)
        starts = [random_start(rng, height, width) for _ in range(2)]
        fits = native.fitter(cascade)(frame, *starts)
        assert fits == DEFINITION.fitter(cascade)(frame, *starts)
        outcomes |= {fit[0] for fit in fits}
    assert outcomes == {0, 1}


def test_wild_weights_and_starts_stay_in_bounds(native):
    rng = np.random.default_rng(3)
    for _ in range(25):
        cascade, frame = random_cascade(rng, 4, gain=(1 << 31) - 1), random_picture(rng, 40, 70)
        start = (*rng.choice([-(1 << 31), -1, 0, 1, 9000, (1 << 31) - 1], 4).tolist(), -1)
        assert native.fitter(cascade)(frame, start) == DEFINITION.fitter(cascade)(frame, start)


def test_row_strides_do_not_matter(native):
    rng = np.random.default_rng(4)
    cascade, ferns, wide = random_cascade(rng, 3), random_detector(rng), rng.integers(0, 256, (200, 512), np.uint8)
    fit, scan, start = native.fitter(cascade), native.scanner(ferns), (25600, 12800, 15000, 900, 1)
    wide.flags.writeable = False
    for view in (wide[:120, :456], wide[::2, 3:200], wide[::-1, 1:150]):
        assert fit(view, start) == fit(view.copy(), start)
        assert scan(view, 60, detector.ALL_LEVELS) == scan(view.copy(), 60, detector.ALL_LEVELS) != []


def test_detector_matches(native):
    rng = np.random.default_rng(5)
    ferns = random_detector(rng)
    scan, hit_count = native.scanner(ferns), 0
    for height, width in [(1, 1), (39, 200), (40, 40), (41, 163), (90, 164), (168, 167), (250, 330), (40, 40)]:
        for mask in (detector.ALL_LEVELS, int(rng.integers(1, 64)) | int(rng.integers(4)) << 30):
            frame = random_picture(rng, height, width)
            hits = scan(frame, 30, mask)
            assert hits == detector.scan(ferns, frame, 30, mask)
            hit_count += len(hits)
    assert hit_count > 100


def test_both_detectors_keep_the_same_hits_when_there_are_too_many(native):
    rng = np.random.default_rng(6)
    ferns, frame = random_detector(rng, 1, gate=-999), random_picture(rng, 260, 260)
    hits = native.scanner(ferns)(frame, -999, detector.ALL_LEVELS)
    assert len(hits) == detector.MAX_HITS
    assert hits == detector.scan(ferns, frame, -999, detector.ALL_LEVELS)
    level = frame[None, :30, :53].copy()
    assert native.scan_levels(ferns, level, 0) == DEFINITION.scan_levels(ferns, level, 0)


def test_the_extension_refuses_what_would_leave_a_buffer():
    patch, shape = np.array([0, 100, 0], np.int32).tobytes(), bytes(4)
    layer, frame = (bytes(256), bytes(8), bytes(8)), np.zeros((9, 9), np.uint8)
    fit = _native.Cascade("plain", shape, 0, False, ((patch, (layer,), True, 0, 0),), tuple).fit
    assert fit(frame, (0, 0, 1, 0, 1)) == [(1, 0, 0)]
    for stage in [
        (np.array([1, 100, 0], np.int32).tobytes(), (layer,), True, 0, 0),
        (np.array([0, 1025, 0], np.int32).tobytes(), (layer,), True, 0, 0),
        (patch, ((bytes(255), bytes(8), bytes(8)),), True, 0, 0),
        (patch, (layer,), False, 0, 0),
        (patch, (layer,), True, 0, 1),
        (patch, (layer,), True, 0, -1),
        (patch, (), True, 0, 0),
    ]:
        with pytest.raises(ValueError, match=r"patch|layer|outputs"):
            _native.Cascade("plain", shape, 0, False, (stage,), tuple)
    for wrong in (frame[:, ::2], frame[0], frame[:0], frame.astype(np.int16), np.zeros((1, 8193), np.uint8)):
        with pytest.raises(ValueError, match="frame"):
            fit(wrong, (0, 0, 1, 0, 1))
    with pytest.raises(ValueError, match="outside the window"):
        _native.Detector("plain", bytes([20] * 64), bytes(64), bytes(2), tuple)
    with pytest.raises(ValueError, match="named tuple"):
        _native.Detector("plain", bytes(64), bytes(64), bytes(2), list)


def test_a_patch_of_a_ramp_is_the_ramp():
    ramp = (np.arange(100) + np.arange(100)[:, None]).astype(np.uint8)
    grid = np.arange(16) - 7.5
    for size in (10, 20, 40, 70):
        for hand in (1, -1):
            axis = np.array([0.8, 0.6]) * size
            patch = describe.sample_patch(ramp, 50 * 256 + 64, 49 * 256, (*(axis * 256).astype(int), hand), 256)
            expected = 99.25 + (hand * axis.sum() * grid + (axis[0] - axis[1]) * grid[:, None]) / 16
            np.testing.assert_allclose(patch / 4, expected, atol=0.6)


@pytest.mark.parametrize(("gx", "gy", "direction"), [(1, 0, 0), (-1, 0, 1), (0, 1, 2), (0, -1, 3), (1, -1, 6)])
def test_hog_puts_a_ramp_in_its_direction(gx, gy, direction):
    ramp = 500 + 30 * (gx * np.arange(16) + gy * np.arange(16)[:, None])
    inner = describe.hog(ramp[None]).reshape(4, 8, 4)[1:3, :, 1:3]
    assert (abs(inner[:, direction] - np.sqrt(2**17 / 16)) < 4).all()
    assert not np.delete(inner, direction, axis=1).any()


def test_features_ignore_brightness_and_nearly_ignore_contrast():
    patch = np.random.default_rng(7).integers(0, 400, (1, 16, 16))
    for feature in (describe.hog, describe.tones):
        np.testing.assert_array_equal(feature(patch), feature(patch + 200))
        assert abs(feature(patch) - feature(2 * patch)).max() <= 2
