"""The SVR patch expert: its integers against floating-point formulas, its training, and its place in a bundle."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.engine.kernels import svr
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.errors import BundleError, PupiledgeError
from pupiledge.model import bundle
from pupiledge.model.parts import OUTLINE_POINTS
from pupiledge.sources.demo import DemoScene
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.svr import PatchFinder
from pupiledge_export.publishing import with_vectors
from pupiledge_export.recipe import SvrRecipe
from pupiledge_export.training.portraits import Portrait, as_pairs
from pupiledge_export.training.svr import train_expert
from pupiledge_export.training.svr_samples import eye_areas, labelled_patches
from support.cartoons import cartoon

RECIPE = SvrRecipe(eyes=400, patches=8, sigma=1.0, cost=0.3, epsilon=0.1, prior=0.1, blur=True)
VARIANTS = list(product((False, True), repeat=3))


@pytest.fixture(scope="module")
def portraits():
    rng = np.random.default_rng(0)
    return [Portrait(*cartoon(rng), "drawn") for _ in range(60)]


@pytest.fixture(scope="module")
def areas(portraits):
    return eye_areas(portraits[:40], RECIPE, np.random.default_rng(0))


@pytest.fixture(scope="module")
def trained(areas):
    return train_expert(areas, RECIPE, np.random.default_rng(0))


@pytest.fixture(scope="module")
def expert(trained):
    return trained.quantised(RECIPE)


def outline(portrait, eye=0):
    points = np.rint(256 * as_pairs(portrait.landmarks[list(OUTLINE_POINTS[eye])])).astype(int)
    return (*points.ravel().tolist(), 1 - 2 * eye)


def hexagon(portrait):
    return np.reshape(outline(portrait)[:12], (6, 2))


def test_the_area_is_the_square_between_the_corners():
    y, x = np.mgrid[:120, :120]
    corners = np.array([[30, 40], [0, 0], [0, 0], [80, 50], [0, 0], [0, 0]]) * 256
    down, across = np.mgrid[-25:26, -25:26]
    for ramp, expected in ((x, 55 + across - down / 5), (y, 45 + across / 5 + down)):
        np.testing.assert_allclose(svr.sample_area(ramp.astype(np.uint8), corners, 1) / 4, expected, atol=0.15)


@pytest.mark.parametrize(("equalise", "blur", "sobel"), VARIANTS)
def test_preprocessing_agrees_with_opencv(equalise, blur, sobel):
    grey = np.random.default_rng(1).normal(120, 25, (51, 51)).clip(0, 255).astype(np.uint8)
    expected, edge = (cv2.equalizeHist(grey) if equalise else grey).astype(float), cv2.BORDER_REPLICATE
    if blur:
        expected = cv2.GaussianBlur(expected, (5, 5), 0, borderType=edge)
    if sobel:
        expected = sum(abs(cv2.Sobel(expected, -1, *order, borderType=edge)) for order in ((1, 0), (0, 1))) / 8
    np.testing.assert_allclose(svr.preprocess(4 * grey.astype(np.int64), equalise, blur, sobel) / 4, expected, atol=1)


def test_the_integer_logits_are_the_trained_ones(trained, expert, areas):
    area = svr.preprocess(areas[0].samples, False, True, False)
    patches = svr.patches(area).reshape(729, 625)
    centred = patches - patches.mean(axis=1, keepdims=True)
    unit = centred / np.sqrt((centred**2).sum(axis=1, keepdims=True) + 625 * 4**2)
    expected = trained.slope * unit @ trained.weights + trained.offset
    assert np.ptp(expected) > 2
    np.testing.assert_allclose(svr.logits(expert, area).ravel() / 4096, expected, atol=0.05)


def test_the_largest_sums_do_not_overflow(expert):
    signs = np.append(np.random.default_rng(0).permutation([1, -1] * 312), 0).reshape(25, 25)
    loudest = replace(expert, weights=(127 * signs).astype(np.int8), gain_q12=2**31 - 1)
    area = np.tile(1020 * (signs > 0), (3, 3))[:51, :51]
    assert (svr.logits(loudest, area)[0, 0], svr.logits(loudest, 1020 - area)[0, 0]) == (1 << 17, -(1 << 17))


def test_within_agrees_with_opencv(portraits):
    lids = hexagon(portraits[0])
    places = svr.positions(lids, 1, 27).reshape(-1, 2)
    expected = [cv2.pointPolygonTest(lids.astype(np.int32), place, False) >= 0 for place in places.tolist()]
    assert 100 < sum(expected) < 700
    assert svr.within(lids, 1, places).tolist() == expected


def test_labels_are_gaussian_and_only_within_the_lids(areas):
    distances = np.full(729, np.inf)
    distances[[100, 101, 103]] = 0, 1, 3
    patches, labels = labelled_patches(
        [areas[0]._replace(distances=distances)], replace(RECIPE, patches=99), np.random.default_rng(0)
    )
    np.testing.assert_allclose(np.unique(labels), np.exp([-4.5, -0.5, 0]))
    assert len(np.unique(patches, axis=0)) == 3


@pytest.mark.parametrize(("equalise", "blur", "sobel"), VARIANTS)
def test_every_variant_learns_to_find_new_pupils(portraits, areas, equalise, blur, sobel):
    recipe = replace(RECIPE, equalise=equalise, blur=blur, sobel=sobel, prior=0.0)
    trained = train_expert(areas, recipe, np.random.default_rng(0))
    errors = [
        abs(complex(*svr.fit(trained.quantised(recipe), p.picture, outline(p, eye))[2:]) / 256 - p.pupils[eye])
        for p in portraits[40:]
        for eye in (0, 1)
    ]
    assert np.median(errors) < 1  # the middle of the eye is 3 pixels off
    assert trained.correlation > 0.3 and trained.rmse < 0.3


def test_a_blank_or_shut_eye_gets_the_preset_position(portraits, expert):
    portrait, lids = portraits[50], hexagon(portraits[50])
    found, logit, *place = svr.fit(expert, np.full((240, 240), 90, np.uint8), outline(portrait))
    assert not found and 1 / (1 + np.exp(-logit / 4096)) < 0.15
    np.testing.assert_allclose(place, lids[[1, 2, 4, 5]].mean(axis=0), atol=1)
    crossed = (*lids[[0, 5, 4, 3, 2, 1]].ravel().tolist(), 1)
    assert svr.fit(expert, portrait.picture, outline(portrait))[0] == 1
    assert svr.fit(expert, portrait.picture, crossed) == (0, -(1 << 17), *place)


def test_the_prior_moves_the_choice(portraits, expert):
    portrait = portraits[50]
    prior = np.full((27, 27), -(1 << 15), np.int16)
    prior[12, 5] = (1 << 15) - 1
    peak = svr.fit(replace(expert, prior_q12=prior, bias_q12=40960), portrait.picture, outline(portrait))
    assert list(peak[2:]) == svr.positions(hexagon(portrait), 1, 27)[12, 5].tolist()


def test_any_outline_gives_a_place_among_its_points(expert):
    rng = np.random.default_rng(2)
    for size in (0, 1, 1 << 8, 1 << 14, 1 << 22) * 6:
        points, frame = rng.integers(-size, size + 1, (6, 2)), rng.integers(0, 256, rng.integers(1, 50, 2), np.uint8)
        place = svr.fit(expert, frame, (*points.ravel().tolist(), int(rng.choice([-1, 1]))))[2:]
        assert (points.min(axis=0) - size - 1 <= place).all() and (place <= points.max(axis=0) + size + 1).all()


def test_training_needs_lids(portraits):
    bare = [replace(p, landmarks=np.where(np.arange(68) % 3, np.nan, p.landmarks)) for p in portraits]
    with pytest.raises(PupiledgeError, match="labelled lids"):
        eye_areas(bare, RECIPE, np.random.default_rng(0))


def test_the_tracker_ignores_the_cascades_pupil(expert):
    model, scene = replace(bundle.load(), svr=expert), DemoScene()
    tracker, frame, (right, left) = Tracker(model, eyes="svr"), scene.frame(0), 256 * np.array(scene.pupils(0))
    line = EyeLine(*np.rint([*(right + left) / 2, *left - right]).astype(int).tolist())
    eyes, finder = EyeFinder(model, tracker.engine).fit(frame, line), PatchFinder(model, tracker.engine)
    placed = finder.place_pupils(frame, eyes)
    assert placed == finder.place_pupils(frame, tuple(eye._replace(pupil_x=0, pupil_y=0) for eye in eyes))
    assert [eye[:8] for eye in placed] == [eye[:8] for eye in eyes]
    for sample in (tracker.locate(frame), tracker.update(frame, 0.0)):
        found = 256 * np.array([sample.right[:2], sample.left[:2]])
        assert abs(found - (right, left)).max() < 0.06 * line.length
    assert tracker.locate(frame).right[:2] != Tracker(model).locate(frame).right[:2]


def test_a_bundle_keeps_its_expert_and_tests_it(expert, tmp_path):
    bundle.save(with_vectors(replace(bundle.load(), svr=expert)), tmp_path / "model.npz")
    loaded = bundle.load(tmp_path)
    np.testing.assert_equal(vars(loaded.svr), vars(expert))
    assert selftest.differences(Tracker(loaded)) == []
    assert selftest.differences(Tracker(replace(loaded, svr=replace(expert, blur=False)))) == ["svr_peaks"]


def test_a_bundle_without_an_expert_says_so():
    with pytest.raises(BundleError, match="no SVR patch expert"):
        Tracker(replace(bundle.load(), svr=None), eyes="svr")


@pytest.mark.parametrize(
    "change",
    [{"weights": np.ones((25, 25), np.int8)}, {"prior_q12": np.zeros(729, np.int16)}, {"gain_q12": 0.5}, {"blur": 1}],
)
def test_a_malformed_expert_is_refused(expert, change):
    with pytest.raises(ValueError, match="must"):
        replace(expert, **change)
