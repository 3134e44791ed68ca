"""How a tracker behaves on video. docs/results.md explains each figure."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from mediapipe_client import MediaPipe
from noise import noisy

from pupiledge import Tracker
from pupiledge.system.pictures import read_grey
from pupiledge_export.datasets import LabelledFace

FPS = 30
VGA, FULL_HD = (640, 480), (1920, 1080)
SURELY_OPEN, SURELY_SHUT = 0.25, 0.1  # the peer's lid gap, in eye widths
PACED = "A face in 640x480, at 30 fps"
COST_FRAMES = 300

AnyTracker = Tracker | MediaPipe
Figures = dict[str, float]


def video_frames(path: Path) -> Iterator[np.ndarray]:
    video = cv2.VideoCapture(str(path))
    while video.grab():
        yield cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY)


def trace(tracker: AnyTracker, frames: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """Each field as (frames, eyes), NaN with no face. `at` and `offset` are complex."""
    tracker.reset()
    samples = [tracker.update(frame, number / FPS) for number, frame in enumerate(frames)]
    x, y, u, v, valid, gap = (
        np.array([[getattr(eye, name, np.nan) for eye in (sample.right, sample.left)] for sample in samples], float)
        for name in ("x", "y", "u", "v", "valid", "gap")
    )
    return {"at": x + 1j * y, "offset": u + 1j * v, "valid": valid, "gap": gap}


def agreement(tracker: Tracker, peer: MediaPipe, videos: Sequence[Path]) -> Figures:
    traces = [[trace(side, video_frames(path)) for path in videos] for side in (tracker, peer)]
    swings = []
    for mine, other in zip(*traces, strict=True):
        for eye in range(2):
            pair = np.array([other["offset"][:, eye].real, mine["offset"][:, eye].real])
            pair = pair[:, (other["gap"][:, eye] > SURELY_OPEN) & np.isfinite(pair[1])]
            swings.append(pair - pair.sum(axis=1, keepdims=True) / max(pair.shape[1], 1))
    ours, theirs = ({name: np.vstack([one[name] for one in side]) for name in side[0]} for side in traces)
    is_open, covariance = theirs["gap"] > SURELY_OPEN, np.cov(np.hstack(swings))
    errors = abs(ours["at"] - theirs["at"]).max(axis=1) / abs(np.diff(theirs["at"])[:, 0])
    return {
        "Frames with both open pupils within 0.05 (%)": 100 * np.mean(errors[is_open.all(axis=1)] <= 0.05),
        "Open eyes that are valid (%)": 100 * np.mean(ours["valid"][is_open] == 1),
        "Shut eyes that are not valid (%)": 100 * np.mean(ours["valid"][theirs["gap"] < SURELY_SHUT] == 0),
        "Frames with no face in which no eye is valid (%)": 100 * np.mean(ours["valid"][np.isnan(theirs["gap"])] != 1),
        "Correlation of `u`": covariance[0, 1] / np.sqrt(covariance.diagonal().prod()),
    }


def steadiness(tracker: AnyTracker, faces: Sequence[LabelledFace]) -> Figures:
    rows = []
    for face in faces:
        assert face.pupils is not None
        picture, distance = read_grey(face.path), float(np.linalg.norm(np.diff(face.pupils, axis=0)))
        shifts = np.repeat([0, 1, round(distance / 10)], [50, FPS // 5, 2])
        seen = trace(tracker, noisy(np.roll(picture, shift, axis=1) for shift in shifts))
        shake, offset_shake = (
            np.sqrt(np.mean(abs(np.diff(seen[name][10:50], axis=0)) ** 2)) for name in ("at", "offset")
        )
        behind = shifts[:, None] - (seen["at"] - seen["at"][10:50].mean(axis=0))
        rows.append(
            [
                100 * shake / distance,
                100 * offset_shake,
                abs(behind[-3].real.mean()),
                100 * abs(behind[-1]).max() / distance,
            ]
        )
    names = (
        "Jitter of the pupils (% of the eye distance)",
        "Jitter of `u` and `v` (% of the eye's width)",
        "Error 0.2 s after a move of one pixel (px)",
        "Error two frames after a jump of 0.1 eye distances (% of the eye distance)",
    )
    return dict(zip(names, np.median(np.nan_to_num(rows, nan=np.inf), axis=0), strict=True))


def absence(tracker: AnyTracker, faces: Sequence[LabelledFace], rooms: Sequence[Path]) -> Figures:
    rng, scenes = np.random.default_rng(0), []
    for face, room in zip(faces, rooms, strict=False):
        scenes += [(room, int(rng.integers(40, 90))), (face.path, FPS)]  # longer than a user is waited for
    frames = (frame for path, count in scenes for frame in [cv2.resize(read_grey(path), VGA)] * count)
    parts = np.split(trace(tracker, frames)["valid"], np.cumsum([count for _, count in scenes])[:-1])
    waits = [np.append(np.isfinite(part[:, 0]), True).argmax() / FPS for part in parts[1::2]]
    return {
        "Time to find a returning face, 90th percentile (s)": float(np.percentile(waits, 90)),
        "Frames of an empty room with a valid eye (%)": 100 * np.mean((np.vstack(parts[::2]) == 1).any(axis=1)),
        "Face-free pictures in which a face is found (%)": 100
        * float(np.mean([tracker.locate(read_grey(r)).face for r in rooms])),
    }


def cost_scenes(video: Path, rooms: Sequence[Path]) -> dict[str, Callable[[], list[np.ndarray]]]:
    """Every frame is an array of its own, so that it comes from memory and not from a cache, as a camera's would."""

    def face(size: tuple[int, int], count: int) -> list[np.ndarray]:
        return list(noisy(cv2.resize(frame, size) for frame in islice(video_frames(video), count)))

    def idle() -> list[np.ndarray]:
        pictures = (cv2.resize(read_grey(room), VGA) for room in rooms[: COST_FRAMES // 15])
        return list(noisy(np.roll(picture, shift, 1) for picture in pictures for shift in range(15)))

    return {
        PACED: lambda: face(VGA, 6 * FPS),
        "A face in 640x480, flat out": lambda: face(VGA, COST_FRAMES),
        "A face in 1920x1080, flat out": lambda: face(FULL_HD, COST_FRAMES // 2),
        "Nobody in 640x480, flat out": idle,
    }


def microseconds_per_frame(tracker: AnyTracker, frames: Sequence[np.ndarray], paced: bool = False) -> float:
    """If `paced`, frames come at a camera's rate, so each meets cold caches."""
    clock = (lambda: tracker.seconds) if isinstance(tracker, MediaPipe) else time.process_time
    tracker.reset()
    tracker.update(frames[0], 0.0)
    spent = 0.0
    for number, frame in enumerate(frames, 1):
        if paced:
            time.sleep(1 / FPS)
        started = clock()
        tracker.update(frame, number / FPS)
        spent += clock() - started
    return 1e6 * spent / len(frames)
