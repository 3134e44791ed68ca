"""`calibrate --dots` on real videos: its error beside one measured through `track`, and its time beside tracking's."""

import argparse
import contextlib
import io
import re
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from comparing import verdict
from memory import output_and_peak

from pupiledge.app.cli import main as pupiledge

SETTLED_S = 0.6
TURNS = 5  # a short video is timed so often, and its best time counts
ASPECTS = {"grid": 4 / 3, "pursuit": 61 / 37}


def run(*words: object) -> tuple[float, str]:
    """The command's CPU seconds, without Python's start, and what it printed."""
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if pupiledge([*map(str, words), "--overwrite"]):
            sys.exit(f"{words} failed")
    return time.process_time() - started, printed.getvalue()


def save_log(path: Path, rows: np.ndarray) -> Path:
    np.savetxt(path, rows, "%.4f", ",", header="t,x,y", comments="")
    return path


def held_out_errors(video: Path, rows: np.ndarray, folder: Path) -> np.ndarray:
    """Half of the log calibrates, and a recording is held against the other half; then the other way round.

    The halves are alternate dots of the grid, or alternate stretches of five seconds of the path.
    """
    if len(rows) < 100:
        halves = np.sum([np.unique(rows[:, axis], return_inverse=True)[1] for axis in (1, 2)], axis=0) % 2
    else:
        halves = rows[:, 0] // 5 % 2
    errors = []
    for half in (0, 1):
        log = save_log(folder / "half.csv", np.where((halves == half)[:, None], rows, rows * (1, np.nan, np.nan)))
        run("calibrate", video, "--dots", log, "--calibration", folder / "half.json")
        run("track", video, "--calibration", folder / "half.json", "--out", folder / "out.csv")
        records = np.genfromtxt(folder / "out.csv", delimiter=",", names=True)
        which = np.searchsorted(rows[:, 0], records["t"] + 1e-3) - 1
        tested = (halves[which] != half) & ((records["t"] - rows[which, 0] >= SETTLED_S) | (len(rows) >= 100))
        misses = np.column_stack([records["screen_x"], records["screen_y"]]) - rows[which, 1:]
        errors += list(np.hypot(*(misses[tested] / (1, ASPECTS[video.stem])).T))
    return 100 * np.array(errors)[np.isfinite(errors)]


def repeated(video: Path, times: int, path: Path) -> float:
    """Writes the video so many times end to end, and gives the seconds of one."""
    with av.open(str(video)) as source, av.open(str(path), "w") as target:
        stream = source.streams.video[0]
        copy, ticks = target.add_stream_from_template(stream), stream.duration or 0
        for round in range(times):
            source.seek(0)
            for packet in source.demux(stream):
                if packet.dts is not None and packet.pts is not None:
                    packet.dts, packet.pts = packet.dts + round * ticks, packet.pts + round * ticks
                    packet.stream = copy
                    target.mux(packet)
        return float(ticks * (stream.time_base or 0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds dots/")
    parser.add_argument("--repeats", type=int, default=15, help="of pursuit.mp4 in the long video (default: 15)")
    args, apart = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as name:
        folder, videos = Path(name), {stem: args.data / "dots" / f"{stem}.mp4" for stem in ASPECTS}
        cases = {stem: (video, video.with_suffix(".csv")) for stem, video in videos.items()}
        rows = {stem: np.loadtxt(log, delimiter=",", skiprows=1) for stem, (_, log) in cases.items()}
        for stem, (video, log) in cases.items():
            printed = run("calibrate", video, "--dots", log, "--calibration", folder / "all.json")[1]
            error, errors = float(re.findall(r"([\d.]+)%", printed)[0]), held_out_errors(video, rows[stem], folder)
            print(f"{stem}: {printed.splitlines()[1]}")
            print(f"{stem}: printed {error}%; held out, mean {errors.mean():.2f}% and median {np.median(errors):.2f}%")
            apart[stem] = abs(error / errors.mean() - 1)

        seconds = repeated(videos["pursuit"], args.repeats, long := folder / "long.mp4")
        throughout = np.vstack([rows["pursuit"] + (round * seconds, 0, 0) for round in range(args.repeats)])
        cases["long, dots first"] = long, cases["pursuit"][1]
        cases["long, dots throughout"] = long, save_log(folder / "long.csv", throughout)
        for case, (video, log) in cases.items():
            words = ["calibrate", str(video), "--dots", str(log), "--calibration", str(folder / "all.json")]
            tracking = ["track", video, "--out", folder / "out.csv"]
            turns = [(run(*words)[0], run(*tracking)[0]) for _ in range(1 if video == long else TURNS)]
            calibrating_s, tracking_s = np.min(turns, axis=0)
            peak = output_and_peak([sys.executable, "-m", "pupiledge", *words, "--overwrite"])[1]
            print(
                f"{case}: {calibrating_s / tracking_s:.2f} times the {tracking_s:.2f} s of tracking; peak {peak:.0f} MB"
            )
    return verdict("the grid's printed error differs from the measured mean by a share of", apart["grid"], 0.25)


if __name__ == "__main__":
    sys.exit(main())
