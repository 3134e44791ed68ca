"""What people do at a screen without wishing to click. Each habit gives a pose for every frame."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from pointing.people import FPS, MIDDLE, Pose

Poses = Iterator[Pose]
Habit = Callable[[Pose, np.random.Generator], Poses]

COLUMNS, ROWS = 4, 3
TILES = [complex((column + 0.5) / COLUMNS, (row + 0.5) / ROWS) for row in range(ROWS) for column in range(COLUMNS)]
FALLING, RISING = (0.3, 0.7), (0.7, 0.5, 0.3, 0.1)  # the lids in each frame
LOOK_S, LONG_LOOK_S, LONG_LOOKS = (0.7, 4), (4, 30), 0.1  # this share of the looks away are long


def hold(pose: Pose, seconds: float) -> Poses:
    return iter([pose] * round(seconds * FPS))


def move(start: Pose, end: Pose) -> Poses:
    """The eyes jump, and the head follows in a quarter of a second."""
    for part in (0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.0):
        look = (start.look + end.look) / 2 if part < 0.1 else end.look
        yield end._replace(look=look, turn=start.turn + (end.turn - start.turn) * part)


def shut(pose: Pose, seconds: float, eyes: tuple[int, int] = (1, 1)) -> Poses:
    for lids in (*FALLING, *[1.0] * round(seconds * FPS), *RISING):
        yield pose._replace(lids=(lids * eyes[0], lids * eyes[1]))


def blink(pose: Pose, rng: np.random.Generator) -> Poses:
    return shut(pose, rng.choice([0.07, 0.1, 0.1, 0.15, 0.4]))


def _show(expression: str) -> Habit:
    def habit(pose: Pose, rng: np.random.Generator) -> Poses:
        ramp = [pose._replace(expression=expression, strength=part / 3) for part in (1, 1, 1, 2, 2, 2, 3)]
        yield from ramp
        yield from hold(ramp[-1], rng.uniform(0.5, 3))
        if rng.random() < 0.4:
            yield from blink(ramp[-1], rng)
            yield from hold(ramp[-1], rng.uniform(0.3, 1.5))
        yield from reversed(ramp)

    return habit


def speak(pose: Pose, rng: np.random.Generator) -> Poses:
    for _ in range(rng.integers(8, 30)):
        yield from hold(pose._replace(expression="jaw", strength=rng.integers(4) / 8), rng.uniform(0.07, 0.2))


def _look_at(*places: tuple[complex, complex]) -> Habit:
    """Each place is where the eyes go, and how the head is then turned. A blink may go with the way back."""

    def habit(pose: Pose, rng: np.random.Generator) -> Poses:
        look, turn = places[rng.integers(len(places))]
        away = pose._replace(look=look, turn=pose.turn if turn == 0 else turn)
        yield from move(pose, away)
        yield from hold(away, rng.uniform(*(LONG_LOOK_S if rng.random() < LONG_LOOKS else LOOK_S)))
        yield from move(away, pose)
        if rng.random() < 0.3:
            yield from blink(pose, rng)

    return habit


HABITS: dict[str, Habit] = {
    "blink": blink,
    "smile": _show("smile"),
    "yawn": _show("jaw"),
    "raised brows": _show("brows"),
    "frown": _show("frown"),
    "speech": speak,
    "look at the lap": _look_at((0.5 + 2.3j, 11j), (0.5 + 4.1j, 15j), (0.5 + 2.3j, 0), (0.5 + 1.5j, 0)),
    "look beside the screen": _look_at((-0.2 + 0.5j, 0), (1.2 + 0.5j, 0), (1.6 + 0.3j, 0), (0.5 - 0.4j, 0)),
    "turn away": _look_at((-1 + 0.3j, -20), (2 + 0.3j, 20), (-0.4 + 0.5j, -12), (3 + 0j, 35)),
}
WEIGHTS = np.array([8, 2, 0.5, 0.5, 0.5, 1.5, 2, 2, 2])


def resume(pose: Pose) -> Poses:
    middle = Pose()
    return chain(move(pose, middle), *[[*hold(middle, 0.8), *shut(middle, 1.5)]] * 2, hold(middle, 2))


def idling(
    rng: np.random.Generator, seconds: float, stares: int, is_paused: Callable[[], bool] = bool
) -> Iterator[tuple[str, Pose]]:
    """A person reads, chooses a tile by resting on it, and keeps coming back to it. Each pose has its habit's name."""
    pose = Pose()
    yield from (("start", each) for each in hold(pose, 3))
    for stare in rng.permutation(len(TILES))[:stares]:
        chosen = Pose(TILES[stare], (TILES[stare] - MIDDLE) * 24)
        for tile in rng.permutation(len(TILES))[:6]:
            yield from (("reading", each) for each in hold(pose._replace(look=TILES[tile]), rng.uniform(0.2, 0.45)))
        yield from (("choice", each) for each in (*move(pose, chosen), *hold(chosen, 5)))
        pose, frames = chosen, 0
        while frames < seconds * FPS / stares:
            name = str(rng.choice(list(HABITS), p=WEIGHTS / WEIGHTS.sum()))
            poses = list(HABITS[name](pose, rng))
            if name in ("look at the lap", "turn away"):  # a head never comes back to quite the same place
                pose = chosen._replace(turn=chosen.turn + complex(*rng.uniform(-1, 1, 2)))
                poses += move(poses[-1], pose)
            poses += hold(pose, rng.uniform(0.6, 3))
            frames += len(poses)
            yield from ((name, each) for each in poses)
            if is_paused():  # or nothing could click for the rest of the time
                yield from (("resuming", each) for each in resume(pose))
                name = "resuming" if is_paused() else "choice"
                yield from ((name, each) for each in (*move(Pose(), pose), *hold(pose, 5)))
