"""Measure gaze, head pose and blinks on real people, for docs/results.md, which describes the data."""

import argparse
import csv
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from streams import Figures, video_frames

from pupiledge import Calibration, PupiledgeError, Sample, Tracker
from pupiledge.system.pictures import read_grey

BLINK_SLACK_S = 0.1  # the labels' times are only this exact
CLIP_ENDS_S = 0.35  # blinks that are cut by a clip's ends are often not labelled


class Shot(NamedTuple):
    sample: Sample
    label: dict[str, float]

    @property
    def dot(self) -> tuple[float, float]:
        return self.label["x"], self.label["y"]


def read_sittings(tracker: Tracker, folder: Path) -> dict[tuple[str, str], list[Shot]]:
    """By person and sitting, which a picture's name begins with."""
    sittings = defaultdict(list)
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        person, sitting, _ = (name := row.pop("file")).split("_")
        label = {column: float(cell) for column, cell in row.items()}
        sittings[person, sitting].append(Shot(tracker.locate(read_grey(folder / name)), label))
    return sittings


def screen_errors(taught: list[Shot], tested: list[Shot]) -> list[float]:
    """In percent of the screen's width. A calibration that is refused misses every dot."""
    try:
        calibration = Calibration.fit([s.sample for s in taught], [s.dot for s in taught])
    except PupiledgeError:
        return [np.inf] * len(tested)
    points = [(calibration.point(sample) or (np.inf, np.inf), label) for sample, label in tested]
    return [100 * np.hypot(x - label["x"], (y - label["y"]) / label["aspect"]) for (x, y), label in points]


def calibrated_errors(tracker: Tracker, folder: Path) -> tuple[float, float]:
    """The medians after calibrating on the sitting's other dots, and on that person's previous sitting."""
    sittings, same, later = read_sittings(tracker, folder), [], []
    for shots in sittings.values():
        for dot in {shot.dot for shot in shots}:
            same += screen_errors([s for s in shots if s.dot != dot], [s for s in shots if s.dot == dot])
    for first, second in pairwise(sittings):
        later += screen_errors(sittings[first], sittings[second]) if first[0] == second[0] else []
    return float(np.median(same)), float(np.median(later))


def gaze(tracker: Tracker, folder: Path) -> Figures:
    same, later = calibrated_errors(tracker, folder)
    return {"Laptop, the same sitting (% of the screen's width)": same, "Laptop, the next sitting (%)": later}


def seats(tracker: Tracker, folder: Path) -> Figures:
    same, later = calibrated_errors(tracker, folder)
    return {"Row of dots, the same seat (% of the row's length)": same, "Row of dots, at another distance (%)": later}


def head(tracker: Tracker, folder: Path) -> Figures:
    errors = []
    for shots in read_sittings(tracker, folder).values():
        truth = np.array([(label["yaw"], label["pitch"]) for _, label in shots])
        misses = [sample.head[:2] if sample.head else (np.nan, np.nan) for sample, _ in shots] - truth
        errors.append(np.where(np.isnan(misses), truth, misses - np.nanmedian(misses, axis=0)))
    yaw, pitch = abs(np.vstack(errors)).mean(axis=0)
    return {"Error of the head's yaw (degrees)": yaw, "Error of the head's pitch (degrees)": pitch}


def blinks(tracker: Tracker, folder: Path) -> Figures:
    labelled = found = invented = 0
    for clip in sorted(folder.glob("*.mp4")):
        rows = np.genfromtxt(clip.with_suffix(".csv"), delimiter=",", names=True)
        tracker.reset()
        samples = [tracker.update(frame, t) for frame, t in zip(video_frames(clip), rows["t"], strict=False)]
        told = [(e.start, e.start + e.duration) for sample in samples for e in sample.events if e.kind == "blink"]
        first, last = CLIP_ENDS_S, rows["t"][-1] - CLIP_ENDS_S
        for number in sorted(set(rows["blink"]) - {0}):
            times = rows["t"][rows["blink"] == number]
            near = [span for span in told if max(span[0] - times[-1], times[0] - span[1]) <= BLINK_SLACK_S]
            told = [span for span in told if span not in near[:1]]
            if first < times[0] and times[-1] < last:
                labelled, found = labelled + 1, found + bool(near)
        invented += sum(first < start and end < last for start, end in told)
    return {"Blinks labelled": labelled, "Blinks found": found, "Blinks invented": invented}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds gaze/, seats/, head/ and blinks/")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    args = parser.parse_args()
    for measure in (gaze, seats, head, blinks):
        for name, figure in measure(Tracker(args.model), args.data / measure.__name__).items():
            print(f"| {name} | {figure:.3g} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (PupiledgeError, OSError) as error:
        raise SystemExit(str(error)) from error
