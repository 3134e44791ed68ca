"""Training the SVR patch expert: a linear SVR, a logistic fit of its output, and a test, each on eyes of its own."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVR

from pupiledge.model.parts import ONE_Q12, PLACES, TEMPLATE_SIDE, PatchExpert
from pupiledge_export.recipe import SvrRecipe
from pupiledge_export.training.svr_samples import EyeArea, labelled_patches

log = logging.getLogger("pupiledge.training")


class FloatExpert(NamedTuple):
    """response = logistic(slope * weights . patch + offset), for a patch with no mean and unit length."""

    weights: np.ndarray  # (625,)
    log_prior: np.ndarray  # (27, 27): a Gaussian fitted to the training pupils, 0 at its peak
    slope: float
    offset: float
    rmse: float  # of the response against the label, on the last tenth of the eyes
    correlation: float

    def quantised(self, recipe: SvrRecipe) -> PatchExpert:
        scale = max(np.abs(self.weights).max(), 1e-12) / 126
        # Rounding the running sum keeps the total at 0, so that the device need not subtract each patch's mean.
        running = np.rint(np.cumsum(self.weights - self.weights.mean()) / scale)
        weights = np.diff(running, prepend=0).astype(np.int8).reshape(TEMPLATE_SIDE, TEMPLATE_SIDE)
        gain, bias = (round(ONE_Q12 * float(value)) for value in (self.slope * scale * TEMPLATE_SIDE, self.offset))
        prior = np.rint(np.maximum(ONE_Q12 * recipe.prior * self.log_prior, -(1 << 15))).astype(np.int16)
        return PatchExpert(weights, prior, gain, bias, recipe.equalise, recipe.blur, recipe.sobel)


def train_expert(areas: Sequence[EyeArea], recipe: SvrRecipe, rng: np.random.Generator) -> FloatExpert:
    patches, labels = labelled_patches(areas, recipe, rng)
    cuts = [recipe.patches * (len(areas) * tenths // 10) for tenths in (8, 9)]
    for_svr, for_fit, for_test = zip(np.split(patches, cuts), np.split(labels, cuts), strict=True)

    machine = LinearSVR(C=recipe.cost, epsilon=recipe.epsilon, tol=0.01, random_state=int(rng.integers(2**31)))
    weights = machine.fit(*for_svr).coef_
    slope, offset = _logistic_fit(for_fit[0] @ weights, for_fit[1])
    responses = expit(slope * (for_test[0] @ weights) + offset)
    rmse, correlation = np.sqrt(np.mean((responses - for_test[1]) ** 2)), np.corrcoef(responses, for_test[1])[0, 1]
    log.info("SVR: RMSE %.3f and correlation %.3f on the last tenth of its samples", rmse, correlation)
    return FloatExpert(weights, _log_prior(areas), slope, offset, float(rmse), float(correlation))


def _log_prior(areas: Sequence[EyeArea]) -> np.ndarray:
    nearest = np.divmod([area.distances.argmin() for area in areas], PLACES)
    down, across = ((np.arange(PLACES) - at.mean()) ** 2 / max(at.var(), 1) for at in nearest)
    return -(down[:, None] + across) / 2


def _logistic_fit(outputs: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """A label of 0.3 counts as 0.3 of a pupil and 0.7 of something else."""
    classes, shares = np.repeat([1, 0], len(labels)), np.concatenate([labels, 1 - labels])
    fit = LogisticRegression(C=1e4).fit(np.tile(outputs, 2)[:, None], classes, shares)
    return float(fit.coef_[0, 0]), float(fit.intercept_[0])
