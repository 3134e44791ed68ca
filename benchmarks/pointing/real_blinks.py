"""A stare with real blinks in it, made from a clip and its table of `t,blink`, which numbers the blinks' frames."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from pointing.people import DOTS, FPS, MIDDLE
from pupiledge import Calibration, Sample, Tracker

BEFORE, AFTER = 6, 10  # frames beside a labelled blink in which the lids may be moving
STILL = 4  # frames before that, which are played to and fro as the stare
BLINKS = 10
SCREEN_DEGREES = 38, 24  # those of the rendered people's laptop


def stare(clip: Path) -> list[np.ndarray]:
    """Three seconds, and then ten times a blink and two seconds more. Empty if the clip has no blink on its own."""
    capture, frames = cv2.VideoCapture(str(clip)), []
    while (read := capture.read())[0]:
        frames.append(cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY))
    labels = np.loadtxt(clip.with_suffix(".csv"), delimiter=",", skiprows=1)[: len(frames), 1]
    for number in np.unique(labels[labels > 0]):
        first, last = np.flatnonzero(labels == number)[[0, -1]]
        start, end = first - BEFORE - STILL, last + AFTER
        if start >= 0 and end < len(frames) and set(labels[max(start - AFTER, 0) : end]) == {0, number}:
            still = frames[start : start + STILL]
            second = ((still + still[::-1]) * FPS)[:FPS]
            return second * 3 + (frames[start + STILL : end] + second * 2) * BLINKS
    return []


def _looking_at(sample: Sample, dot: complex) -> Sample:
    across, down = (MIDDLE - dot).real * SCREEN_DEGREES[0], (dot - MIDDLE).imag * SCREEN_DEGREES[1]
    assert sample.gaze
    both, *own = (
        gaze._replace(yaw=gaze.yaw + across, pitch=gaze.pitch + down) for gaze in (sample.gaze, *sample.gazes)
    )
    return sample._replace(gaze=both, gazes=tuple(own))


def centred_on(frames: list[np.ndarray]) -> Calibration:
    """These people looked at no dots, so this puts their stare in the middle of a screen of the usual size."""
    tracker = Tracker()
    samples = [tracker.update(frame, number / FPS) for number, frame in enumerate(frames[: 2 * FPS])][-10:]
    looks = [(_looking_at(sample, dot), (dot.real, dot.imag)) for dot in DOTS for sample in samples if sample.face]
    return Calibration.fit([sample for sample, _ in looks], [dot for _, dot in looks])


def stares(folder: Path) -> Iterator[list[np.ndarray]]:
    return filter(None, map(stare, sorted(folder.glob("*.mp4"))))
