"""Measure how well a calibration holds for people who move, for docs/results.md, which describes the data.

Errors are in percent of the screen's width. The rendered people need the `export` extra.
"""

import argparse
import time
from collections import defaultdict
from itertools import permutations
from pathlib import Path

import numpy as np
from desks import DESKS, Desk, Sitter
from looking import Shot, read_sittings
from streams import Figures, video_frames

from pupiledge import Calibration, PupiledgeError, Sample, Tracker
from pupiledge.behaviour.grading import judged
from pupiledge.behaviour.sitting import Sitting
from pupiledge.records.sample import Point
from pupiledge.vision.orientation import Orientation

PEOPLE_AT_A_DESK = 3
FIRST_SEED = 8000  # no model has learnt from these people, and no setting was chosen on them
SETTLED_S = 0.6  # after a dot appears
GRID_FPS, GRID_ASPECT = 15, 4 / 3

Looks = list[tuple[Sample, Point]]


def fitted(looks: Looks) -> Calibration | None:
    try:
        return Calibration.fit([sample for sample, _ in looks], [dot for _, dot in looks])
    except PupiledgeError:
        return None


def errors(calibration: Calibration | None, looks: Looks, aspect: float) -> list[float]:
    """A look with no point, or with a calibration that was refused, misses by half the screen."""
    points = [(calibration and calibration.point(sample), dot) for sample, dot in looks]
    return [min(100 * np.hypot(at.x - x, (at.y - y) / aspect), 50) if at else 50 for at, (x, y) in points]


def looks_of(shots: list[Shot]) -> Looks:
    return [(sample, (label["x"], label["y"])) for sample, label in shots]


def seats(model: str | None, folder: Path) -> Figures:
    """People who look along one row, some of them from two distances. Only the error across counts."""
    sittings = {name: looks_of(shots) for name, shots in read_sittings(Tracker(model), folder).items()}
    same, other = [], []
    for looks in sittings.values():
        for dot in {dot for _, dot in looks}:
            taught, tested = ([look for look in looks if (look[1] == dot) == out] for out in (False, True))
            same += errors(fitted(taught), tested, np.inf)
    for first, second in permutations(sittings, 2):
        other += errors(fitted(sittings[first]), sittings[second], np.inf) if first[0] == second[0] else []
    return {"Median error along a row, from the same seat": np.median(same), "From another seat": np.median(other)}


def dots(model: str | None, folder: Path) -> Figures:
    """A video of a grid of dots, of which every other one calibrates."""
    log, tracker, halves = np.loadtxt(folder / "grid.csv", delimiter=",", skiprows=1), Tracker(model), defaultdict(list)
    colours = np.add(*(np.unique(log[:, axis], return_inverse=True)[1] for axis in (1, 2))) % 2
    for number, frame in enumerate(video_frames(folder / "grid.mp4")):
        sample = tracker.update(frame, t := number / GRID_FPS)
        start, x, y = log[row := np.searchsorted(log[:, 0], t + 1e-3) - 1]
        if t - start > SETTLED_S - 1e-3:
            halves[colours[row]].append((sample, (x, y)))
    return {"Median error on a video of 36 dots": np.median(errors(fitted(halves[0]), halves[1], GRID_ASPECT))}


def gaze(model: str | None, folder: Path) -> Figures:
    """Whether it refuses what it should, and only that."""
    sittings, rng = (
        [looks_of(shots) for shots in read_sittings(Tracker(model), folder).values()],
        np.random.default_rng(0),
    )
    shuffled = [
        [(sample, looks[k][1]) for (sample, _), k in zip(looks, rng.permutation(len(looks)), strict=True)]
        for looks in sittings * 20
    ]
    return {
        "Real sittings refused (%)": 100 * np.mean([fitted(looks) is None for looks in sittings]),
        "With their targets shuffled": 100 * np.mean([fitted(looks) is None for looks in shuffled]),
    }


def sitting_of(looks: Looks) -> Sitting:
    sitting = Sitting()
    sitting.looks = {dot: [sample] for sample, dot in looks}
    return sitting


def replacing(model: str | None, folder: Path) -> Figures:
    """Each real sitting is judged against the calibration from each other sitting of that person."""
    shots = read_sittings(Tracker(model), folder)
    sittings, found = {name: looks_of(each) for name, each in shots.items()}, []
    calibrations = {name: fitted(looks) for name, looks in sittings.items()}
    for first, second in permutations(sittings, 2):
        if first[0] == second[0] and (rival := calibrations[first]):
            outcome = judged(sitting_of(sittings[second]), rival, Orientation(), shots[second][0].label["aspect"])
            if outcome.scored and outcome.rival_error:
                found.append((outcome.rival_error, outcome.scored.error, outcome.wins))
    before, after, wins = np.array(found).T
    return {
        "Pairs of real sittings": len(found),
        "Mean error of the earlier calibration on the later sitting": 100 * before.mean(),
        "Of the one that is kept": 100 * np.mean(np.where(wins, after, before)),
        "Later sittings that measure better (%)": 100 * np.mean(after < before),
        "That replace the earlier one (%)": 100 * wins.mean(),
    }


def at_desk(sitter: Sitter, desk: Desk, seed: int) -> dict[tuple[str, str], float]:
    """The mean error after each change, for a calibration with a still head and for one that ends with a circle."""
    looks = sitter.looks(desk.dots(seed) + desk.circle(seed))
    calibrations = {"still head": fitted([look for look in looks if look[1] != (0.5, 0.5)]), "circle": fitted(looks)}
    found: dict[tuple[str, str], list[float]] = defaultdict(list)
    for change, scenes in desk.trials(seed):
        trial = sitter.looks(scenes)
        for name, calibration in calibrations.items():
            found[name, change] += errors(calibration, trial, desk.aspect)
    return {key: float(np.mean(values)) for key, values in found.items()}


def print_desks(model: str | None) -> None:
    sitter, seeds = Sitter(model), iter(range(FIRST_SEED, FIRST_SEED + 1000))
    found = {
        name: [at_desk(sitter, desk, next(seeds)) for _ in range(PEOPLE_AT_A_DESK)] for name, desk in DESKS.items()
    }
    everyone = [person for people in found.values() for person in people]
    changes = [change for kind, change in everyone[0] if kind == "circle"]
    rows = [(f"Camera {name}", "still head", people) for name, people in found.items()]
    print("| Rendered people |", " | ".join(changes), "|\n|---" + "|---" * len(changes) + "|")
    for name, kind, people in [*rows, ("All", "still head", everyone), ("All, with a circle", "circle", everyone)]:
        print(f"| {name} |", *(f"{np.mean([person[kind, change] for person in people]):.1f} |" for change in changes))


def speed(model: str | None) -> Figures:
    looks = Sitter(model).looks(next(iter(DESKS.values())).dots(FIRST_SEED))
    figures = {}
    for repeats in (1, 100):
        start, calibration = time.process_time(), fitted(looks * repeats)
        figures[f"Fitting {len(looks) * repeats} samples (ms)"] = 1e3 * (time.process_time() - start)
    assert calibration
    start = time.process_time()
    for sample, _ in looks * 100:
        calibration.point(sample)
    return figures | {"One point (microseconds)": 1e6 * (time.process_time() - start) / (100 * len(looks))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder that holds seats/, dots/ and gaze/")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    args = parser.parse_args()
    real = [measure(args.model, args.data / measure.__name__) for measure in (seats, dots, gaze) if args.data]
    real += [replacing(args.model, args.data / "gaze")] if args.data else []
    for figures in [*real, speed(args.model)]:
        for name, figure in figures.items():
            print(f"{name}: {figure:.3g}")
    print_desks(args.model)


if __name__ == "__main__":
    try:
        main()
    except (PupiledgeError, OSError) as error:
        raise SystemExit(str(error)) from error
