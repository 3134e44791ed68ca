"""Measure gaze, head pose and blinks on real people, for docs/results.md, which describes the data."""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from noise import noisy
from streams import FPS, Figures, video_frames

from pupiledge import Calibration, Event, PupiledgeError, Sample, Tracker
from pupiledge.system.pictures import read_grey

BLINK_SLACK_S = 0.1  # the labels' times are only this exact
CLIP_ENDS_S = 0.35  # blinks that are cut by a clip's ends are often not labelled
NEAR_S = 0.25  # so close to a labelled blink, the lids may still be moving
HELD_S = 5
LEAST_GLANCE = 3.0  # degrees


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


class Clip(NamedTuple):
    frames: list[np.ndarray]
    t: np.ndarray
    blinks: list[np.ndarray]  # the times of each labelled blink's frames


def read_clips(folder: Path) -> Iterator[Clip]:
    for path in sorted(folder.glob("*.mp4")):
        t, labels = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1).T
        frames = list(video_frames(path))[: len(t)]
        yield Clip(frames, t[: len(frames)], [t[labels == number] for number in np.unique(labels[labels > 0])])


def play(tracker: Tracker, frames: Iterable[np.ndarray], times: np.ndarray) -> list[Sample]:
    tracker.reset()
    return [tracker.update(frame, t) for frame, t in zip(frames, times.tolist(), strict=True)]


def told(samples: list[Sample], *kinds: str) -> list[Event]:
    return [event for sample in samples for event in sample.events if event.kind in kinds]


def valid_gaze(samples: list[Sample]) -> np.ndarray:
    """As complex degrees; NaN where it is not valid."""
    return np.array([complex(*s.gaze[:2]) if s.gaze and s.gaze.valid else np.nan for s in samples])


def matched_blinks(clip: Clip, samples: list[Sample]) -> dict[str, int]:
    spans = [(event.start, event.start + event.duration) for event in told(samples, "blink")]
    first, last, labelled, found = CLIP_ENDS_S, clip.t[-1] - CLIP_ENDS_S, 0, 0
    for times in clip.blinks:
        near = [span for span in spans if max(span[0] - times[-1], times[0] - span[1]) <= BLINK_SLACK_S]
        spans = [span for span in spans if span not in near[:1]]
        if first < times[0] and times[-1] < last:
            labelled, found = labelled + 1, found + bool(near)
    invented = sum(first < start and end < last for start, end in spans)
    return {"Blinks labelled": labelled, "Blinks found": found, "Blinks invented": invented}


def jumps(clip: Clip, gaze: np.ndarray) -> Iterator[float]:
    """For each blink, how far a valid gaze strays from where it rests before it and from where it rests after it."""
    for times in clip.blinks:
        outside = np.array([times[0] - clip.t, clip.t - times[-1]])
        rests = [gaze[(side > NEAR_S) & (side <= 2 * NEAR_S) & np.isfinite(gaze)] for side in outside]
        if all(len(rest) for rest in rests):
            during = gaze[outside.max(axis=0) <= NEAR_S]
            yield np.nanmax([0, *np.min([abs(during - rest.mean()) for rest in rests], axis=0)])


def is_one_closure(tracker: Tracker, clip: Clip, samples: list[Sample]) -> bool:
    """With the frame of the clip's deepest blink held for HELD_S, under a sensor's noise."""
    gaps = np.array([s.left.openness + s.right.openness if s.left and s.right else np.inf for s in samples])
    at = int(np.where((clip.t > 0.5) & (clip.t < clip.t[-1] - 0.5), gaps, np.inf).argmin())
    frames = [*clip.frames[:at], *noisy([clip.frames[at]] * HELD_S * FPS), *clip.frames[at : at + FPS // 2]]
    events = told(play(tracker, frames, np.arange(len(frames)) / FPS)[at:], "blink", "long_blink", "closure")
    return [event.kind for event in events] == ["long_blink", "closure"] and abs(events[1].duration - HELD_S) < 0.5


def blinks(tracker: Tracker, folder: Path) -> Figures:
    counts: Counter[str] = Counter()
    strays: list[float] = []
    between, closures = [], []
    for clip in read_clips(folder):
        samples, halved = play(tracker, clip.frames, clip.t), play(tracker, clip.frames[::2], clip.t[::2])
        for rate, each in (("", samples), (" at 15 fps", halved)):
            found = matched_blinks(clip, each) | {"Fixations": len(told(each, "fixation"))}
            counts.update({name + rate: count for name, count in found.items()})
        gaze, busy = valid_gaze(samples), np.concatenate([clip.t[[0, -1]], *clip.blinks])
        strays += jumps(clip, gaze)
        between += list(np.isfinite(gaze[abs(clip.t[:, None] - busy).min(axis=1) > NEAR_S]))
        closures.append(is_one_closure(tracker, clip, samples))
    del counts["Blinks labelled at 15 fps"]
    return {
        **counts,
        "A valid gaze's jump in a blink, median (degrees)": np.median(strays),
        "The same, 90th percentile": np.percentile(strays, 90),
        "Frames between blinks with a valid gaze (%)": 100 * np.mean(between),
        "Shut eyes that give one long blink and one closure (%)": 100 * np.mean(closures),
    }


def glances(tracker: Tracker, folder: Path) -> Figures:
    """A stream cuts from a person's look at one dot to their look at another, five places on in the sitting."""
    waits, blinked, half = [], [], 20
    for _, group in groupby(sorted(folder.glob("*.jpg")), lambda path: path.stem.rsplit("_", 1)[0]):
        for pair in pairwise(read_grey(path) for path in list(group)[::5]):
            samples = play(tracker, noisy(picture for picture in pair for _ in range(half)), np.arange(2 * half) / FPS)
            gaze = valid_gaze(samples)
            if (way := abs(gaze[-1] - gaze[half - 1])) > LEAST_GLANCE:
                waits.append(np.argmax(abs(gaze[half:] - gaze[-1]) < way / 4) / FPS)
            blinked.append(bool(told(samples, "blink", "wink_left", "wink_right")))
    return {
        "Until a valid gaze has followed a glance, median (s)": np.median(waits),
        "The same, 90th percentile": np.percentile(waits, 90),
        "Glances that give a blink or a wink (%)": 100 * np.mean(blinked),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds gaze/, seats/, head/ and blinks/")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    args = parser.parse_args()
    for measure, folder in ((gaze, "gaze"), (seats, "seats"), (head, "head"), (blinks, "blinks"), (glances, "gaze")):
        for name, figure in measure(Tracker(args.model), args.data / folder).items():
            print(f"| {name} | {figure:.3g} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (PupiledgeError, OSError) as error:
        raise SystemExit(str(error)) from error
