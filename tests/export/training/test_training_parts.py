import numpy as np
import pytest

from pupiledge.engine.kernels.cascade import apply_layer
from pupiledge.errors import UsageError
from pupiledge_export.recipe import RECIPES, Synthesis, read_recipe
from pupiledge_export.training.eye_examples import eye_examples
from pupiledge_export.training.portraits import MIRRORED, Portrait, procrustes_mean
from pupiledge_export.training.quantising import FloatLayer
from support.cartoons import RECIPE, SHAPE, cartoon


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_shipped_recipes_load_by_name_and_as_windows_saves_them(path, tmp_path):
    (tmp_path / "r.toml").write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert read_recipe(tmp_path / "r.toml") == read_recipe(path.stem)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ridge = 1.0", "rigde = 1.0", "face.rigde is not a setting; the nearest is face.ridge"),
        ("seed = 3", "", "seed is missing"),
        ("seed = 3", 'seed = "3"', "seed must be a whole number, not '3'"),
        ("side = 2.6", "side = 26", r"face.stages\[0\].patches\[0\].side must be at most 4, not 26"),
        ('"pupil"', '"iris"', "patch at iris, which is not a point"),
        ("[36, 39,", "[39, 36,", "must begin with the eye corners"),
        ("ferns = 24", "ferns = 26", "detector.ferns must be a multiple of 4"),
        ("cover = 0.03", "cover = 1", "synthesis.cover must be at most 0.25, not 1"),
        ("side = 2.6", "sides = 2.6", r"the nearest is face.stages\[0\].patches\[0\].side$"),
        ("still_hit", "stil_hit", "the nearest is thresholds.still_hit"),
        ("seed = 3", "seed = -1", "seed must be at least 0, not -1"),
        ("seed = 3", "seed = true", "seed must be a whole number, not True"),
        ("ridge = 1.0", "ridge = nan", "face.ridge .*nan"),
        ("seed = 3", "seed = = 3", "line 2"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, old, new, cause):
    (tmp_path / "r.toml").write_text(RECIPE.replace(old, new, 1))
    with pytest.raises(UsageError, match=f"r.toml: .*{cause}"):
        read_recipe(tmp_path / "r.toml")


def test_mirroring_swaps_each_point_with_its_twin():
    np.testing.assert_allclose(-SHAPE[MIRRORED].conj(), SHAPE, atol=1e-9)


def test_the_procrustes_mean_ignores_similarities_and_missing_points():
    rng = np.random.default_rng(0)
    shapes = SHAPE * rng.normal(size=(50, 2)).view(complex) + rng.normal(size=(50, 2)).view(complex)
    shapes[1:][rng.random((49, 68)) < 0.2] = np.nan
    mean, centred = procrustes_mean(shapes), SHAPE - SHAPE.mean()
    np.testing.assert_allclose(mean * centred[0] / mean[0], centred, atol=1e-6)


@pytest.mark.parametrize("scale", [0, 1e-9, 1e-3, 1, 30])
def test_a_quantised_layer_stays_near_its_floats(scale):
    rng = np.random.default_rng(0)
    weights, biases, inputs = rng.normal(0, scale, (8, 64)), rng.normal(0, 2000, 8), rng.integers(0, 128, (100, 64))
    outputs = apply_layer(FloatLayer(weights, biases, inputs.mean(axis=0)).quantised(), inputs.astype(np.uint8))
    np.testing.assert_allclose(outputs, inputs @ weights.T + biases, atol=0.6 + 10 * scale)


@pytest.mark.parametrize("change", [{}, {"slid_iris": 1.0}, {"painted_gaze": 1.0}])
def test_a_synthesised_pupils_label_lies_on_the_dark_iris(change):
    rng = np.random.default_rng(0)
    portraits = [Portrait(*cartoon(rng), "cartoons") for _ in range(10)]
    examples = eye_examples(portraits, [], Synthesis(**change), False, 60, rng)

    def shade(points):
        return np.median(
            examples.pictures[range(60), np.rint(points.imag).astype(int), np.rint(points.real).astype(int)]
        )

    assert shade(examples.shapes[:, 2]) < 0.6 * shade(examples.origins + 0.25j * examples.axes)
