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

ROUNDS = 3


def make_videos(folder: Path, count: int, frames: int) -> list[Path]:
    folder.mkdir()
    scene, videos = DemoScene(), [folder / f"{number}.mp4" for number in range(count)]
    with VideoWriter(videos[0], scene.frame(0).shape, 30) as video:
        for t in np.arange(frames) / 30:
            video.write(np.dstack([scene.frame(t)] * 3), t)
    for copy in videos[1:]:
        shutil.copy(videos[0], copy)
    return videos


def children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(*commands: list[object]) -> np.ndarray:
    """Seconds on the clock, and of CPU."""

    def now() -> np.ndarray:
        return np.array([time.perf_counter(), children_cpu_s()])

    start = now()
    for arguments in commands:
        command = [sys.executable, "-m", "pupiledge", "track", *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True)
    return now() - start


def time_each_way(videos: list[Path], results: Path) -> dict[str, np.ndarray]:
    results.mkdir()
    return {
        "a command for each": timed(*([video, "--out", results / f"{video.stem}.csv"] for video in videos)),
        "--jobs 1": timed([*videos, "--out", results / "one/{name}.csv", "--jobs", 1]),
        f"{usable_cores()} cores": timed([*videos, "--out", results / "all/{name}.csv"]),
        "again, all skipped": timed([*videos, "--out", results / "all/{name}.csv"]),
    }


def compare(folder: Path, count: int, frames: int) -> None:
    videos = make_videos(folder, count, frames)
    rounds = [time_each_way(videos, folder / str(number)) for number in range(ROUNDS)]
    best = {way: min((each[way] for each in rounds), key=lambda times: times[0]) for way in rounds[0]}
    print(f"{count} videos of {frames} frames, the best of {ROUNDS} rounds")
    for way, (clock, cpu) in best.items():
        gain = best["a command for each"][0] / clock
        print(f"  {way:20}{clock:7.2f} s{gain:6.1f} times as fast{cpu / clock:6.1f} cores busy")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder, "long"), 4, 3600)
        compare(Path(folder, "short"), 40, 30)


if __name__ == "__main__":
    main()
