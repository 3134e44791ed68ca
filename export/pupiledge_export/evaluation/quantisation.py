"""What quantising costs: the same tracker with the floating-point maps that training left, and with integer ones."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pupiledge import Tracker
from pupiledge.engine import Kernels, choose_kernels
from pupiledge.engine.kernels.cascade import OUTPUT_LIMIT_Q12, descend
from pupiledge.engine.kernels.fits import Fitter
from pupiledge.model.parts import Cascade, Model
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.evaluation.figures import accuracy
from pupiledge_export.evaluation.scoring import evaluate
from pupiledge_export.evaluation.tables import SHARES
from pupiledge_export.training.quantising import FloatStage


def float_fitter(kernels: Kernels, cascade: Cascade, stages: Sequence[FloatStage]) -> Fitter:
    """As kernels.cascade.fit, on the same features, but no weight or hidden value is rounded or capped."""

    def outputs_of(pictures: np.ndarray, index: int, points_q8: np.ndarray, axis: np.ndarray) -> np.ndarray:
        stage = stages[index]
        (values,) = kernels.describe_many(pictures, np.zeros(1, int), points_q8[None], axis[None], stage.patches)
        for layer in stage.layers[:-1]:
            values = np.maximum(layer.weights @ values + layer.biases, 0)
        outputs = stage.layers[-1].weights @ values + stage.layers[-1].biases
        return np.rint(np.clip(outputs, -OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12)).astype(np.int64)

    return lambda frame, *starts: [
        descend(cascade, start, partial(outputs_of, np.ascontiguousarray(frame)[None])) for start in starts
    ]


def quantising_cost(
    model: Model, face: Sequence[FloatStage], eye: Sequence[FloatStage], faces: Sequence[LabelledFace]
) -> list[str]:
    """The lines of a table. At least one of the faces has labelled pupils."""
    kernels = choose_kernels()
    engine = kernels.engine(model)._replace(
        fit_faces=float_fitter(kernels, model.face, face), fit_eyes=float_fitter(kernels, model.eye, eye)
    )
    results = evaluate({"float": Tracker(model, engine), "integer": Tracker(model)}, faces).results
    shares = {name: np.array([accuracy(result.errors())[c] for c in SHARES]) for name, result in results.items()}
    lines = [
        f"Quantising, in percent of {len(results['float'].truth)} validation pictures:",
        " " * 8 + "".join(f"{column:>10}" for column in SHARES),
        *(f"{name:<8}" + "".join(f"{share:10.2f}" for share in row) for name, row in shares.items()),
        f"{'change':<8}" + "".join(f"{change:+10.2f}" for change in shares["integer"] - shares["float"]),
    ]
    shifts = np.linalg.norm(results["integer"].found - results["float"].found, axis=-1)
    if np.isfinite(shifts).any():
        lines.append(f"It moves a pupil by {np.nanmedian(shifts):.2f} px (median).")
    return lines
