"""`track` on many videos: its gain from more cores, and its cost for each video, on long clips and on short ones."""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from pupiledge.app.batch.workers import usable_cores
from pupiledge.sources.demo import DemoScene
from pupiledge.viewers.video_writer import VideoWriter


def make_videos(folder: Path, count: int, frames: int) -> list[Path]:
    folder.mkdir()
    scene, videos = DemoScene(), [folder / f"{number}.mp4" for number in range(count)]
    with VideoWriter(videos[0], scene.frame(0).shape, 30) as video:
        for t in np.arange(frames) / 30:
            video.write(np.dstack([scene.frame(t)] * 3), t)
    for copy in videos[1:]:
        shutil.copy(videos[0], copy)
    return videos


def timed(*commands: list[object]) -> np.ndarray:
    """Seconds on the clock, and of CPU."""

    def now() -> np.ndarray:
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    start = now()
    for arguments in commands:
        command = [sys.executable, "-m", "pupiledge", "track", *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True)
    return now() - start


def compare(folder: Path, count: int, frames: int) -> None:
    videos = make_videos(folder, count, frames)
    ways = {
        "a command for each": timed(*([video, "--out", video.with_suffix(".csv")] for video in videos)),
        "--jobs 1": timed([*videos, "--out", folder / "one/{name}.csv", "--jobs", 1]),
        f"{usable_cores()} cores": timed([*videos, "--out", folder / "all/{name}.csv"]),
        "again, all skipped": timed([*videos, "--out", folder / "all/{name}.csv"]),
    }
    print(f"{count} videos of {frames} frames")
    for way, (clock, cpu) in ways.items():
        gain = ways["a command for each"][0] / clock
        print(f"  {way:20}{clock:7.2f} s{gain:6.1f} times as fast{1000 * cpu / count:8.0f} ms of CPU a video")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder, "long"), 4, 1800)
        compare(Path(folder, "short"), 60, 30)


if __name__ == "__main__":
    main()
