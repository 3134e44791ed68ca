"""A camera at 120 fps loses no record on UDP or in a recording, and gives the events that one at 30 fps does.

A rendered person looks about, blinks, winks and shuts their eyes. The film is played in real time, as a camera, to
`pupiledge track`: once whole, and once with every fourth frame.
It needs the export extra, 1 GB of disk and an idle machine.
"""

import csv
import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from comparing import verdict
from noise import noisy

from pupiledge.records.sample import EVENT_KINDS
from pupiledge_export.rendering.geometry import target_at
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Person, Scene

FAST, USUAL = 120, 30
SCENE = Scene(Person(5, 0.5), position=(0, 0, 0.45))
AGREEING_S = 0.1  # two events are the same if their starts and their durations are this near

Lids = tuple[float, float]  # how far the right eye and the left are shut
OPEN = (0.0, 0.0)


def _shutting(seconds: float, right: float = 1, left: float = 1) -> list[tuple[Lids, float]]:
    shares = (0.3, 0.025), (0.7, 0.025), (1, seconds), (0.7, 0.06), (0.3, 0.06)
    return [*(((share * right, share * left), length) for share, length in shares), (OPEN, 0.6)]


def _script() -> Iterator[tuple[float, Lids, float]]:
    """The gaze's yaw, the lids, and for how many seconds."""
    for deed in (_shutting(0.08), _shutting(0.4, left=0), _shutting(0.12), _shutting(1.4), _shutting(0.4, right=0)):
        yield from ((yaw, OPEN, seconds) for yaw, seconds in ((-10, 0.42), (5, 0.33), (10, 0.57), (0, 1.31)))
        yield from ((0, lids, seconds) for lids, seconds in deed)
    yield -10, OPEN, 1.5


def write_films(folder: Path) -> float:
    """One for each rate, uncompressed so that each frame keeps its noise. Returns their length in seconds."""
    renderer = Renderer()

    @cache
    def picture(yaw: float, lids: Lids) -> np.ndarray:
        return renderer.render(replace(SCENE, target=target_at(SCENE.position, yaw, 10, 0.6), closure=lids))[0]

    clean = [picture(yaw, lids) for yaw, lids, seconds in _script() for _ in range(round(seconds * FAST))]
    with av.open(str(folder / f"{FAST}.nut"), "w") as fast, av.open(str(folder / f"{USUAL}.nut"), "w") as usual:
        films = {fps: (file, file.add_stream("rawvideo", fps)) for fps, file in ((FAST, fast), (USUAL, usual))}
        for _, stream in films.values():
            coder = stream.codec_context
            (coder.height, coder.width), coder.pix_fmt = clean[0].shape, "gray"
        for number, grey in enumerate(noisy(clean)):
            for fps, (file, stream) in films.items():
                if number % (FAST // fps) == 0:
                    file.mux(stream.encode(av.VideoFrame.from_ndarray(grey, format="gray")))
    return len(clean) / FAST


class Run(NamedTuple):
    made: int
    datagrams: list[dict]
    rows: list[dict]

    def lost(self, records: list[dict]) -> int:
        return len(set(range(self.made)) - {int(record["seq"]) for record in records})

    def events(self, until: float) -> list[dict]:
        return [event for record in self.datagrams if record["t"] < until for event in record["events"]]


def play(folder: Path, fps: int, seconds: float) -> Run:
    recording, made, datagrams = folder / f"{fps}.csv", int(seconds * fps), []
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(1)
        outputs = "--out", f"udp://127.0.0.1:{receiver.getsockname()[1]}", "--out", recording, "--overwrite"
        command = sys.executable, "-m", "pupiledge", "track", f"replay:{folder}/{fps}.nut", *outputs, "--frames", made
        with subprocess.Popen(list(map(str, command))) as track:
            while track.poll() is None:
                with suppress(TimeoutError):
                    while True:
                        datagrams.append(json.loads(receiver.recv(2048)))
    if track.returncode:
        sys.exit("pupiledge track failed")
    return Run(made, datagrams, list(csv.DictReader(recording.read_text().splitlines())))


def _unmatched(events: list[dict], others: list[dict]) -> int:
    def agree(one: dict, other: dict) -> bool:
        return one["kind"] == other["kind"] and all(abs(one[k] - other[k]) <= AGREEING_S for k in ("start", "duration"))

    return sum(not any(agree(event, other) for other in others) for event in events)


def report(folder: Path, seconds: float) -> int:
    runs = {fps: play(folder, fps, seconds) for fps in (FAST, USUAL)}
    fast, usual = (run.events(until=seconds - 0.1) for run in runs.values())  # then the film starts again
    table = {
        "Records made": [run.made for run in runs.values()],
        "Frames dropped": [round(run.datagrams[-1]["t"] * fps) + 1 - run.made for fps, run in runs.items()],
        "Records lost on UDP": [run.lost(run.datagrams) for run in runs.values()],
        "Records lost in the recording": [run.lost(run.rows) for run in runs.values()],
        **{kind: [sum(event["kind"] == kind for event in each) for each in (fast, usual)] for kind in EVENT_KINDS},
        "Events that the other lacks": [_unmatched(fast, usual), _unmatched(usual, fast)],
    }
    print(f"| {seconds:.0f} s | {FAST} fps | {USUAL} fps |\n|---|--:|--:|")
    print(*(f"| {name} | {first} | {second} |" for name, (first, second) in table.items()), sep="\n", end="\n\n")
    if not all(table["blink"] + table["fixation"]):
        sys.exit("the person's blinks or fixations were not seen")
    lost = sum(table["Records lost on UDP"] + table["Records lost in the recording"])
    differing = sum(table["Events that the other lacks"]) / len(fast + usual)
    return max(verdict("records lost", lost, 0), verdict("share of events that differ", differing, 0.1))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        return report(Path(folder), write_films(Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
