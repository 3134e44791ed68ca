"""Training a network with JAX and Optax. JAX is slow to import, so import this module only where a network learns."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pupiledge_export.training.network import Array, Lesson, Network
from pupiledge_export.training.quantising import rounded_rows

BATCH = 256
WARM_UP_STEPS = 100
SMOOTH_BELOW = 0.05  # distances under this, in the targets' units, cost their square

_ADAM = optax.scale_by_adam(b1=0.9, b2=0.99, eps_root=1e-12)


class Outputs(NamedTuple):
    """What a network's outputs mean."""

    step_count: int  # so many come first, in x, y pairs; the rest are scores
    is_logit: tuple[bool, ...]  # for each output


def loss(answers: Array, lesson: Lesson, outputs: Outputs) -> Array:
    """Steps are judged by distance, logits by cross-entropy, and other scores by the size of their error.

    Each error is also drawn towards its twin's. Their difference is what a calibration would leave.
    """
    steps, errors = outputs.step_count, answers - lesson.targets
    others = jax.lax.stop_gradient(errors.reshape(-1, 2, errors.shape[1])[:, ::-1].reshape(errors.shape))
    squares, twins = errors**2, (lesson.twin_weights * jnp.sqrt((errors - others) ** 2 + SMOOTH_BELOW**2)).sum()
    distances = jnp.sqrt(squares[:, :steps:2] + squares[:, 1:steps:2] + SMOOTH_BELOW**2)
    scores = jnp.where(
        np.array(outputs.is_logit[steps:], bool),
        optax.sigmoid_binary_cross_entropy(answers[:, steps:], lesson.targets[:, steps:]),
        jnp.sqrt(squares[:, steps:] + SMOOTH_BELOW**2),
    )
    return (lesson.weights[:, :steps:2] * distances).sum() + (lesson.weights[:, steps:] * scores).sum() + twins


class Learner:
    """Teaches a network by AdamW. `network` always holds the latest weights, and may be replaced between lessons.

    A weight that starts as 0 stays so.
    """

    def __init__(self, network: Network, step_count: int, is_logit: np.ndarray) -> None:
        self.network = network
        self._outputs = Outputs(step_count, tuple(is_logit.tolist()))
        shapes = jax.eval_shape(_ADAM.init, jax.tree.map(np.float32, (network.weights, network.biases)))
        self._moments = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)  # JAX would compile each
        self._links = [np.float32(matrix != 0) for matrix in network.weights]

    def learn(
        self, lesson: Lesson, rate: float, decay: float | list[np.ndarray] = 0.0, bits: int | None = None
    ) -> None:
        """One step per batch. With `bits`, the first layer is rounded as it will be, so that the rest adapt to that.

        `decay` is that of every weight, or a column for each layer with that of each row.
        """
        decays = decay if isinstance(decay, list) else [np.float32(decay)] * len(self._links)
        network = jax.tree.map(np.float32, self.network)
        steady = jax.device_put((np.float32(rate), decays, self._links, np.int32(bits or 0)))
        for batch in zip(*map(_in_batches, lesson), strict=True):
            network, self._moments = _step(network, self._moments, Lesson(*batch), *steady, self._outputs)
        self.network = jax.device_get(network)


def _in_batches(rows: np.ndarray) -> np.ndarray:
    """The last is padded, since a new shape would be compiled anew."""
    if missing := -len(rows) % BATCH:
        rows = np.pad(rows, ((0, missing), (0, 0)))
    return rows.reshape(-1, BATCH, rows.shape[1])


@partial(jax.jit, static_argnames="outputs", donate_argnames=("network", "moments"))
def _step(
    network: Network,
    moments: optax.OptState,
    batch: Lesson,
    rate: Array,
    decays: list[Array],
    links: list[Array],
    bits: Array,
    outputs: Outputs,
) -> tuple[Network, optax.OptState]:
    """The loop over the batches stays in Python, where it is as quick and needs no compiling."""
    centre, weights, biases = network

    def batch_loss(layers: tuple) -> Array:
        return loss(Network(centre, *layers).activations(batch.features)[-1], batch, outputs)

    def rounded(matrix: Array) -> Array:
        integers, scales = rounded_rows(matrix, bits)
        return integers * scales[:, None]

    first = jax.lax.cond(bits > 0, rounded, lambda matrix: matrix, weights[0])
    slopes = jax.grad(batch_loss)(([first, *weights[1:]], biases))
    pace = rate * jnp.minimum(1, (moments.count + 1) / WARM_UP_STEPS)
    (changes, bias_changes), moments = _ADAM.update(slopes, moments)
    layers = zip(weights, changes, decays, links, strict=True)
    weights = [matrix - pace * (link * change + decay * matrix) for matrix, change, decay, link in layers]
    biases = [bias - pace * change for bias, change in zip(biases, bias_changes, strict=True)]
    return Network(centre, weights, biases), moments
