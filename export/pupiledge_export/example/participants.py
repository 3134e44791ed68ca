"""What each rendered participant does, from one moment to the next."""

from bisect import bisect_right
from typing import NamedTuple

from pupiledge.records.sample import Point
from pupiledge_export.example import design
from pupiledge_export.example.design import DOTS, MIDDLE, TRIALS
from pupiledge_export.rendering.scene import Person

DELAY_S = 0.25  # before the eyes go to something new
BLINK_S, BLINK_EVERY_S = 0.13, 3.7
SPOTS = [(-0.04, -0.08), (0.05, 0.08)]  # where on a disc the eyes rest, from its middle
ASIDE = (1.3, 0.9)
SLOPPY = [(0.09, 0.0), (-0.04, 0.16), (0.0, -0.14), (-0.09, 0.04), (0.06, -0.1)]  # by how much a careless look misses

Looks = list[tuple[str, float]]  # in one trial: "pattern", "plain", "aside" or "gone", and for how many seconds


class Participant(NamedTuple):
    name: str
    person: Person
    trials: list[Looks]  # the last look of each lasts to the trial's end
    log_offset: float = 0.0  # what must be added to the times in their dot log
    careless: bool = False

    def script(self) -> list[tuple[float, Point | None]]:
        """From when they look at which point of the screen. With None they have left the picture."""
        script: list[tuple[float, Point | None]] = [(0.0, MIDDLE)]
        for number, (x, y) in enumerate(DOTS):
            miss_x, miss_y = SLOPPY[number % len(SLOPPY)] if self.careless else (0, 0)
            script.append((design.FIRST_DOT_S + number * design.DOT_S + DELAY_S, (x + miss_x, y + miss_y)))
        for number, (trial, looks) in enumerate(zip(TRIALS, self.trials, strict=True)):
            t = design.start_of(number) + DELAY_S
            script.append((t - design.CROSS_S, MIDDLE))
            for index, (what, seconds) in enumerate(looks):
                if what in trial.discs:
                    (x, y), (right, lower) = trial.discs[what], SPOTS[index % len(SPOTS)]
                    script.append((t, (x + right, y + lower)))
                else:
                    script.append((t, ASIDE if what == "aside" else None))
                t += seconds
        script.append((design.start_of(len(TRIALS)) - design.CROSS_S + DELAY_S, MIDDLE))
        return script

    def frames(self, fps: int) -> list[tuple[Point | None, bool]]:
        """For each frame, where they look and whether their eyes are shut."""
        starts, points = zip(*self.script(), strict=True)
        times = [number / fps for number in range(round(design.END_S * fps))]
        return [(points[bisect_right(starts, t) - 1], (t + 1.7) % BLINK_EVERY_S < BLINK_S) for t in times]


PARTICIPANTS = [
    Participant(
        "p01",
        Person(2, 0.2),
        [
            [("pattern", 1.2), ("pattern", 1.0), ("plain", 0.7), ("pattern", 0)],
            [("plain", 0.6), ("pattern", 1.5), ("pattern", 0)],
            [("pattern", 0.9), ("pattern", 1.6), ("plain", 0)],
        ],
    ),
    Participant(
        "p02",
        Person(5, 0.5),
        [
            [("plain", 0.8), ("pattern", 1.3), ("pattern", 0)],
            [("pattern", 1.0), ("pattern", 0.8), ("plain", 1.0), ("pattern", 0)],
            [("pattern", 1.4), ("plain", 0.6), ("pattern", 0)],
        ],
        log_offset=0.6,
    ),
    Participant(
        "p03",
        Person(11, 0.85),
        [
            [("pattern", 0.9), ("pattern", 1.2), ("plain", 0)],
            [("pattern", 1.5), ("plain", 0.9), ("pattern", 0)],
            [("plain", 0.7), ("pattern", 1.1), ("pattern", 0)],
        ],
    ),
    Participant(
        "p04",
        Person(7, 0.35),
        [[("plain", 0.8), ("aside", 0.6), ("gone", 0)], [("gone", 0)], [("aside", 0.8), ("plain", 0.8), ("gone", 0)]],
        careless=True,
    ),
]
