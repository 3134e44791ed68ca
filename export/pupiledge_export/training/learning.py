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
        self._room = 0
        self._links = [np.float32(matrix != 0) for matrix in network.weights]

    def learn(
        self, lesson: Lesson, rate: float, decay: float | list[np.ndarray] = 0.0, bits: int | None = None
    ) -> None:
        """One step per batch. With `bits`, the first layer is rounded as it will be, so that the rest adapt to that.

        `decay` is that of every weight, or a column for each layer with that of each row.
        """
        decays = decay if isinstance(decay, list) else [np.float32(decay)] * len(self._links)
        count = -(-len(lesson.features) // BATCH)
        self._room = max(self._room, count)  # a shorter lesson is padded, since a new shape would be compiled anew
        batches = Lesson(*(_in_batches(part, self._room) for part in lesson))
        network = jax.tree.map(np.float32, self.network)
        network, self._moments = _learn(
            network, self._moments, batches, count, rate, decays, self._links, bits or 0, self._outputs
        )
        self.network = jax.device_get(network)


def _in_batches(rows: np.ndarray, count: int) -> np.ndarray:
    if missing := count * BATCH - len(rows):
        rows = np.pad(rows, ((0, missing), (0, 0)))
    return rows.reshape(count, BATCH, -1)


@partial(jax.jit, static_argnames="outputs")
def _learn(
    network: Network,
    moments: optax.OptState,
    batches: Lesson,
    count: int,
    rate: float,
    decays: list[Array],
    links: list[Array],
    bits: int,
    outputs: Outputs,
) -> tuple[Network, optax.OptState]:
    def batch_loss(layers: tuple, batch: Lesson) -> Array:
        return loss(Network(network.centre, *layers).activations(batch.features)[-1], batch, outputs)

    def rounded(matrix: Array) -> Array:
        integers, scales = rounded_rows(matrix, bits)
        return integers * scales[:, None]

    def step(index: Array, state: tuple) -> tuple:
        (weights, biases), moments = state
        first = jax.lax.cond(bits > 0, rounded, lambda matrix: matrix, weights[0])
        slopes = jax.grad(batch_loss)(([first, *weights[1:]], biases), Lesson(*(part[index] for part in batches)))
        pace = rate * jnp.minimum(1, (moments.count + 1) / WARM_UP_STEPS)
        (changes, bias_changes), moments = _ADAM.update(slopes, moments)
        layers = zip(weights, changes, decays, links, strict=True)
        weights = [matrix - pace * (link * change + decay * matrix) for matrix, change, decay, link in layers]
        biases = [bias - pace * change for bias, change in zip(biases, bias_changes, strict=True)]
        return (weights, biases), moments

    layers, moments = jax.lax.fori_loop(0, count, step, ((network.weights, network.biases), moments))
    return Network(network.centre, *layers), moments
