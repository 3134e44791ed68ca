import subprocess
import sys

import numpy as np
import pytest

from pupiledge_export.training import learning
from pupiledge_export.training.learning import BATCH, SMOOTH_BELOW, Learner, Outputs, loss
from pupiledge_export.training.network import Lesson, Network
from pupiledge_export.training.threads import one_thread

IS_LOGIT = np.array([False, False, True, False])


@pytest.fixture(autouse=True)
def as_in_training():
    with one_thread():
        yield


def lesson(count=8 * BATCH):
    features = np.random.default_rng(0).integers(0, 128, (count, 8), np.uint8)
    x = (features - 64.0) / 40
    targets = np.stack([abs(x[:, 0]), x[:, 1], x[:, 2] > 0, -x[:, 3]], axis=1).astype(np.float32)
    return Lesson.known(features, targets, np.ones_like(targets))


def new_learner():
    return Learner(Network.random([8, 24, 4], np.full(8, 64), np.random.default_rng(1)), 2, IS_LOGIT)


def taught(*arguments, rounds=1):
    learner = new_learner()
    for _ in range(rounds):
        learner.learn(*arguments)
    return learner.network


def test_the_loss_weighs_a_distance_a_cross_entropy_and_a_size():
    one = Lesson.known(None, np.array([[0.0, 0, 1, 0]] * 2), np.array([[2.0, 2, 3, 5], [0, 0, 0, 0]]))
    expected = 2 * np.hypot(5, SMOOTH_BELOW) + 3 * np.log(2) + 5 * np.hypot(7, SMOOTH_BELOW)
    assert float(loss(np.float32([[3, 4, 0, -7]] * 2), one, Outputs(2, tuple(IS_LOGIT)))) == pytest.approx(expected)


def test_twins_cost_only_the_difference_of_their_errors():
    targets = np.array([[1.0], [3], [0], [0], [0], [np.nan]])
    twins = Lesson.known(None, targets, np.zeros((6, 1)), np.array([[2.0], [2], [3], [0], [1], [1]]))
    cost = loss(np.float32([[8], [10], [1], [5], [0], [9]]), twins, Outputs(0, (False,)))
    assert float(cost) == pytest.approx(4 * SMOOTH_BELOW + 3 * np.hypot(4, SMOOTH_BELOW))


def test_networks_side_by_side_share_only_their_inputs():
    rng, features = np.random.default_rng(2), lesson().features
    first, second = (Network.random([8, 6, size], np.full(8, 64), rng) for size in (3, 1))
    learner = Learner(first.beside(second), 2, IS_LOGIT)
    apart = np.hstack([network.activations(features)[-1] for network in (first, second)])
    np.testing.assert_allclose(learner.network.activations(features)[-1], apart, atol=1e-5)
    learner.learn(lesson(), 0.01)
    last = learner.network.weights[1]
    assert not last[:3, 6:].any() and not last[3:, :6].any() and (last[3:, 6:] != second.weights[1]).any()


def test_a_network_learns_and_repeats_itself_from_a_seed():
    features, targets, *_ = lesson()
    answers, again = (taught(lesson(), 0.01, rounds=40).activations(features)[-1] for _ in range(2))
    assert np.array_equal(answers, again)
    assert (abs(answers - targets).mean(axis=0)[~IS_LOGIT] < 0.06).all()
    assert np.mean((answers[:, 2] > 0) == targets[:, 2]) > 0.97


def test_weights_decay_and_biases_do_not():
    learner = new_learner()
    learner.network.biases[0][:] = 1
    before, (features, targets, weights, _) = learner.network, lesson()
    learner.learn(Lesson.known(features, targets, 0 * weights), 0.5, 2.0)
    shrunk = np.prod(1 - np.arange(1, 9) / learning.WARM_UP_STEPS)
    np.testing.assert_allclose(learner.network.weights[0], shrunk * before.weights[0], rtol=1e-5)
    assert (learner.network.biases[0] == 1).all()


def test_rounding_changes_what_is_learnt_but_leaves_the_weights_unrounded():
    plain, rounded = (taught(lesson(), 0.01, 0.0, bits) for bits in (None, 2))
    assert not np.allclose(plain.weights[1], rounded.weights[1])
    assert len(np.unique(rounded.weights[0][0])) == 8


def test_a_new_rate_or_a_short_lesson_is_not_compiled_anew():
    learner = new_learner()
    learner.learn(lesson(), 0.01)
    compiled = learning._step._cache_size()
    learner.learn(lesson(BATCH + 3), 0.005, 0.1, 4)
    assert learning._step._cache_size() == compiled


def test_jax_is_imported_late_and_computes_on_one_thread():
    program = """
import pathlib, sys
import pupiledge_export.commands.train, pupiledge_export.commands.export, pupiledge_export.commands.experiment
assert "jax" not in sys.modules
with pupiledge_export.training.threads.one_thread():
    import jax
    jax.devices()
print(*(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")))
"""
    names = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert names.count("XLAEigen") == 1
