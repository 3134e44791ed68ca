"""What the benchmarks share."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import numpy as np
from noise import noisy

from pupiledge.sources.base import CAMERA_FPS, CAMERA_SIZE
from pupiledge.sources.demo import PERIODS_S, DemoScene

TRACK_DEMO = [sys.executable, "-m", "pupiledge", "track", "demo", "--frames"]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peer-python", required=True, help="a Python that has mediapipe 0.10.21")
    return parser


def demo_frames() -> list[np.ndarray]:
    """The demo's whole path, which ends where it began, with a sensor's noise."""
    count = round(2 * max(PERIODS_S) * CAMERA_FPS)
    return list(noisy(map(DemoScene().frame, np.arange(count) / CAMERA_FPS)))


@contextmanager
def peer_command(python: str) -> Iterator[list[str]]:
    """The command that runs MediaPipe on the demo's frames. Like TRACK_DEMO, it wants their number appended."""
    if not shutil.which(python):
        sys.exit(f"{python} is not a program")
    with tempfile.NamedTemporaryFile(suffix=".grey") as frames:
        frames.writelines(frame.tobytes() for frame in demo_frames())
        frames.flush()
        yield [python, str(Path(__file__).with_name("mediapipe_runner.py")), frames.name, *map(str, CAMERA_SIZE)]


def output_of(command: list[str]) -> list[str]:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout.splitlines()


def restart_isolated() -> NoReturn:
    """Run this program again, with --isolated, in a network namespace that leads nowhere."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv, "--isolated"])


def require_faces(who: str, lines: list[str]) -> None:
    """A tracker that does not find the face is not doing the job that is being measured."""
    found = sum(json.loads(line)["face"] for line in lines)
    if not lines or found < 0.99 * len(lines):
        sys.exit(f"{who} found the face in only {found} of {len(lines)} frames")


def verdict(what: str, value: float, limit: float) -> int:
    """Print it, and return the exit status."""
    print(f"{what}: {value:.3g} (limit {limit:g}): {'met' if value <= limit else 'MISSED'}")
    return int(value > limit)
