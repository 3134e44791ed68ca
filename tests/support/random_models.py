"""Seeded models and pictures with no meaning, for comparing implementations."""

import numpy as np

from pupiledge.model.parts import NO_GATE, Cascade, Detector, Layer, Stage, feature_count


def random_layer(rng, rows, columns, gain=1 << 18):
    return Layer(
        rng.integers(-128, 128, (rows, columns)).astype(np.int8),
        rng.integers(-20000, 20000, rows).astype(np.int32),
        rng.integers(0, gain, rows).astype(np.int32),
    )


def random_patches(rng, point_count, count):
    columns = [rng.integers(0, point_count, count), rng.integers(30, 500, count), rng.integers(0, 2, count)]
    return np.column_stack(columns).astype(np.int32)


def random_cascade(rng, point_count, score_count=2, gain=1 << 17):
    stages = []
    for _ in range(3):
        patches, moves = random_patches(rng, point_count, rng.integers(1, 5)), bool(rng.random() < 0.8)
        hidden = rng.choice([15, 16, 31, 32, 33, 64], rng.integers(0, 3)).tolist()
        first_score = int(rng.integers(score_count))
        sizes = [feature_count(patches), *hidden, 2 * point_count * moves + score_count - first_score]
        layers = tuple(random_layer(rng, sizes[i + 1], sizes[i], gain) for i in range(len(sizes) - 1))
        stages.append(Stage(patches, layers, moves, 0 if rng.random() < 0.2 else NO_GATE, first_score))
    mean_shape = rng.integers(-3000, 3000, (point_count, 2)).astype(np.int16)
    points, scores = tuple(map(str, range(point_count))), tuple(f"score{index}" for index in range(score_count))
    return Cascade(mean_shape, tuple(stages), points, scores, realigns=bool(rng.integers(2)))


def random_detector(rng, gate_count=5, gate=-10):
    return Detector(
        rng.integers(0, 20, (4 * gate_count, 4, 4)).astype(np.uint8),
        rng.integers(-31, 32, (4 * gate_count, 16)).astype(np.int8),
        np.full(gate_count, gate, np.int16),
    )


def random_picture(rng, height, width):
    """Noise, blocks, the two extreme values or a flat field, in a buffer of exactly its size."""
    side = rng.integers(1, 9)
    noise = rng.integers(0, 256, (height // side + 1, width // side + 1)).repeat(side, 0).repeat(side, 1)
    kinds = [noise, noise, (noise > 127) * 255, noise // 64, np.full_like(noise, 255)]
    return np.array(kinds[rng.integers(len(kinds))][:height, :width], np.uint8)


def random_start(rng, height, width):
    """Anywhere from well inside the frame to well outside it, at any roll and over five octaves of size."""
    size, roll = 256 * 2 ** rng.uniform(3, 8.5), rng.uniform(-np.pi, np.pi)
    x, y = rng.uniform(-0.3, 1.3, 2) * (width, height) * 256
    return int(x), int(y), int(size * np.cos(roll)), int(size * np.sin(roll)), int(rng.choice([-1, 1]))
