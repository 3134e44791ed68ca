"""Every native variant against the NumPy definition, and the definition against the formulas."""

from dataclasses import replace

import numpy as np
import pytest

from pupiledge import _native
from pupiledge.engine.definition import NumpyKernels
from pupiledge.engine.kernels import describe, detector, following, frames
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.native import KERNEL_NAMES, NativeKernels
from pupiledge.model import bundle
from pupiledge.model.parts import Layer
from pupiledge.system.columns import blend_columns, groups_for, stretched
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


def test_features_match_at_every_small_roll(native):
    rng = np.random.default_rng(7)
    pictures = rng.integers(0, 256, (1, 84, 84), np.uint8).repeat(5, 1).repeat(5, 2)
    for _ in range(150):
        axis = (
            rng.uniform(4096, 8192)
            * 2 ** rng.integers(4)
            * np.exp(1j * rng.choice([0, np.pi]) + 1j * rng.normal(0, 0.15))
        )
        axes, points = (
            np.array([[axis.real, axis.imag, rng.choice([1, -1])]], int),
            rng.integers(50000, 56000, (1, 1, 2)),
        )
        shapes = (pictures, np.zeros(1, int), points, axes, np.array([[0, 256, 1]], np.int32))
        np.testing.assert_array_equal(native.describe_many(*shapes), DEFINITION.describe_many(*shapes))


def test_a_shape_and_its_mirror_image_match_when_fitted_together(native):
    rng, head = np.random.default_rng(8), bundle.load().head
    uneven = replace(head, mean_shape_q12=head.mean_shape_q12 + np.arange(64, dtype=np.int16).reshape(32, 2))
    for cascade in (head, uneven) * 10:
        frame, (*place, _) = random_picture(rng, 130, 170), random_start(rng, 130, 170)
        starts = (*place, 1), (*place, -1)
        assert native.fitter(cascade)(frame, *starts) == DEFINITION.fitter(cascade)(frame, *starts)


def test_the_direction_of_the_head_matches(native):
    rng, model = np.random.default_rng(9), bundle.load()
    ours, defined, frame = (
        native.engine(model).read_head,
        DEFINITION.engine(model).read_head,
        rng.integers(0, 256, (90, 120), np.uint8),
    )
    for line in (EyeLine(0, 0, 0, 0), *(EyeLine(*random_start(rng, 90, 120)[:4]) for _ in range(20))):
        assert ours(frame, line) == defined(frame, line)


def test_the_patch_experts_match(native):
    rng, chosen = np.random.default_rng(6), set()
    for number in range(24):
        filters = dict(zip(("equalise", "blur", "sobel"), (bool(number >> bit & 1) for bit in range(3)), strict=True))
        expert = replace(bundle.load().svr, **filters, **({"gain_q12": -(2**31) + 1} if number > 20 else {}))
        picture = random_picture(rng, *rng.choice(SIZES, 2))
        hexagon = np.array([(-4, 0), (-2, -2), (2, -2), (4, 0), (2, 2), (-2, 2)]) * rng.choice([0, 300, 1500, 1 << 28])
        outlines = [(*(hexagon * (hand, 1) + rng.integers(0, 900, (6, 2))).ravel().tolist(), hand) for hand in (1, -1)]
        peaks = native.patch_fitter(expert)(picture, *outlines)
        assert peaks == DEFINITION.patch_fitter(expert)(picture, *outlines)
        chosen |= {peak.chosen for peak in peaks}
    assert chosen == {0, 1}


def test_layers_match_around_the_vector_width(native):
    rng = np.random.default_rng(1)
    for columns in (*SIZES, 128, 192):
        for rows in (1, 3, 4, 5, 8, 9, 21):
            layer, inputs = random_layer(rng, rows, columns), rng.integers(0, 128, (3, columns)).astype(np.uint8)
            for each in (layer, replace(layer, weights=layer.weights >> 2)):
                np.testing.assert_array_equal(native.apply_layer(each, inputs), DEFINITION.apply_layer(each, inputs))


@pytest.mark.parametrize("weight", [-128, -33, -32, 32, 33, 127])
def test_the_largest_products_do_not_saturate(native, weight):
    layer = Layer(np.full((8, 24576), weight, np.int8), np.zeros(8, np.int32), np.full(8, 1 << 12, np.int32))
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


def layouts(rng, height, width):
    """Views as cameras, decoders and rotation give them."""
    colour = rng.integers(0, 256, (height, width, 4), np.uint8)
    packed, grey = colour[..., :3].copy(), colour[..., 0].copy()
    for stored in (grey, packed, packed[..., ::-1], colour, colour[..., :2].copy()[..., 0], np.asfortranarray(packed)):
        stored.flags.writeable = False
        turned = np.rot90(stored, rng.integers(4))
        yield from (stored, turned, turned[:, ::-1], stored[::2, 1:] if width > 1 else stored)
    yield np.broadcast_to(grey[:1, :1], (height, width))


@pytest.mark.parametrize("size", [(1, 1), (7, 19), (90, 163), (270, 301)])
def test_every_layout_reads_as_its_plain_grey_copy(native, size):
    rng = np.random.default_rng(size)
    fit, scan, svr = native.fitter(random_cascade(rng, 3)), native.scanner(random_detector(rng)), bundle.load().svr
    for view in layouts(rng, *size):
        grey = frames.to_grey(view).copy()
        np.testing.assert_array_equal(native.to_grey(view), grey)
        starts = [random_start(rng, *grey.shape), *((9000, 9000, 3000 << level, 900, 1) for level in range(0, 11, 2))]
        assert fit(view, *starts) == fit(grey, *starts)
        assert scan(view, 60, detector.ALL_LEVELS) == scan(grey, 60, detector.ALL_LEVELS)
        outline = (0, 0, 999, -999, 3000, -999, 4000, 0, 3000, 2000, 999, 2000, 1)
        assert native.patch_fitter(svr)(view, outline) == native.patch_fitter(svr)(grey, outline)
        ours, spared = bytearray(rng.bytes(frames.POINTS_ACROSS**2)), (*rng.integers(0, 40, 2).tolist(), 60, 70)
        defined, least = ours.copy(), int(rng.integers(60))
        assert _native.count_changes(view, ours, spared, least) == frames.count_changes(view, defined, spared, least)
        assert ours == defined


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


def test_the_detectors_spare_the_same_windows(native):
    rng = np.random.default_rng(10)
    ferns, frame = random_detector(rng, 1, gate=-999), rng.integers(0, 256, (90, 230), np.uint8)
    scan, counts = native.scanner(ferns), set()
    for x, y in [(0, 0), (-20, 95), *rng.integers(0, (230, 90), (6, 2)).tolist()]:
        hits = scan(frame, -999, detector.ALL_LEVELS, (x, y, 4, 2, 16, 12))
        assert hits == detector.scan(ferns, frame, -999, detector.ALL_LEVELS, (x, y, 4, 2, 16, 12))
        counts.add(len(hits))
    assert len(counts) > 3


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
    for wrong in (
        np.zeros((9, 9, 2), np.uint8),
        frame[0],
        frame[:0],
        frame.astype(np.int16),
        np.zeros((1, 8193), np.uint8),
    ):
        with pytest.raises(ValueError, match="frame"):
            fit(wrong, (0, 0, 1, 0, 1))
    for call in (
        lambda: _native.count_changes(frame, bytearray(9), (0,) * 4, 9),
        lambda: _native.fit_svr((b"", b"", 0, 0, 0, 0, 0, 0), tuple, frame),
    ):
        with pytest.raises(ValueError, match=r"wrong|missing"):
            call()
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


def test_weighing_numbers_and_looks_matches():
    rng = np.random.default_rng(9)
    for size, count in ((1, 1), (7, 0), (512, 33), (2048, 256)):
        numbers, looks = tuple(rng.normal(0, 9, 11).tolist()), tuple(rng.bytes(size) for _ in range(count))
        rows = rng.normal(0, 1, (11 + size, 2))
        mean = np.frombuffer(b"".join(looks), np.uint8).reshape(-1, size).sum(0) / max(count, 1)
        told = _native.weigh(numbers, looks, rows.tobytes())
        assert told == following.weigh(numbers, looks, rows.tobytes()) == pytest.approx([*numbers, *mean] @ rows)
    for wrong in ((numbers, looks, rows[1:].tobytes()), (numbers, looks * 2, rows.tobytes()), (numbers, (), b"")):
        with pytest.raises(ValueError, match="two weights"):
            _native.weigh(*wrong)


def test_blending_columns_matches_and_interpolates(native):
    rng = np.random.default_rng(10)
    for width, new_width in [(16, 8), (17, 9), (16, 64), (33, 17), (128, 96), (95, 127), (200, 100), (201, 101)]:
        grey, groups = rng.integers(0, 256, (3, width + 5), np.uint8)[::-1, 5:], groups_for(width, new_width)
        assert _native.blend_columns(grey, groups, native.name) == blend_columns(grey, groups)
        places = (np.arange(new_width) + 0.5) * width / new_width - 0.5
        assert abs(stretched(grey, new_width) - [np.interp(places, range(width), row) for row in grey]).max() < 2.6
        with pytest.raises(ValueError, match="within them"):
            _native.blend_columns(grey[:, 1:], groups)
