"""Videos, photographs and recordings, through the commands and `pupiledge.track`."""

import csv
import gzip
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from fractions import Fraction
from functools import partial
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np
import summary
from comparing import TRACK_DEMO, output_of, require_faces

import pupiledge as library
from interfaces.inputs import FPS, FULL_HD, HD, SMALL, USUAL, Inputs, frames, label
from interfaces.rows import Row, Times, cpu_s, in_turns, pupiledge, work_in_turns
from pupiledge.sources.base import Size
from pupiledge.viewers.video_writer import VideoWriter

DECODING, GREY_DECODING = "decoding on one thread", "decoding to grey"
Work = Callable[[int], object]  # on so many frames


def decode(video: Path, count: int, use: Callable[[av.VideoFrame], object] = id) -> None:
    with av.open(str(video)) as file:
        stream = file.streams.video[0]
        stream.codec_context.thread_count = 1
        for _, frame in zip(range(count), file.decode(stream), strict=False):
            use(frame)


def _decode_jpeg(data: bytes) -> np.ndarray:
    grey = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert grey is not None
    return grey


def _decode_motion_jpeg(video: Path, count: int) -> None:
    with av.open(str(video)) as file:
        for _, packet in zip(range(count), file.demux(video=0), strict=False):
            _decode_jpeg(bytes(packet))


def decode_pictures(folder: Path, count: int | None = None) -> None:
    for path in sorted(folder.glob("*.jpg"))[:count]:
        _decode_jpeg(path.read_bytes())


def _for_each_frame(ours: Work, floor: Work, count: int) -> Times:
    """Opening is left out, by taking off the time for one frame."""

    def further_s(work: Work) -> float:
        return cpu_s(partial(work, count)) - cpu_s(partial(work, 1))

    ours(1), floor(1)  # their imports
    return in_turns(partial(further_s, ours), partial(further_s, floor), count - 1, turns=5)


def _require_faces_in(recording: Path) -> None:
    lines = recording.read_text().splitlines()
    if recording.suffix == ".csv":
        lines = [json.dumps({"face": int(row["face"])}) for row in csv.DictReader(lines)]
    require_faces("pupiledge", lines)


def _track(inputs: Inputs, source: object, floor: Work, count: int, *flags: object, out: str = "eyes.jsonl") -> Times:
    recording = inputs.folder / out
    command = partial(pupiledge, "track", source, "--out", recording, "--overwrite", *flags, "--frames")
    times = _for_each_frame(command, floor, count)
    command(count)
    _require_faces_in(recording)
    return times


def _h264(size: Size, laps: int, inputs: Inputs, *flags: object, out: str = "eyes.jsonl") -> Times:
    video = inputs.video(pictures := frames(size), ".mp4", laps)
    return _track(inputs, video, partial(decode, video), laps * len(pictures), *flags, out=out)


def _motion_jpeg(rotate: int, inputs: Inputs) -> Times:
    video = inputs.video(pictures := [np.rot90(grey, rotate // 90).copy() for grey in frames(HD)], ".avi")
    return _track(inputs, video, partial(_decode_motion_jpeg, video), len(pictures), "--rotate", rotate)


def _narrow_pixels(suffix: str, floor: Callable[[Path, int], object], inputs: Inputs) -> Times:
    pictures = [cv2.resize(grey, HD) for grey in frames((960, 720))]
    video = inputs.video(pictures, suffix, aspect=Fraction(3, 4))
    if next(library.track(video))[1].corners[0][0] > library.Tracker().locate(pictures[0]).corners[0][0] * 0.8:
        sys.exit("the video's pixels were not made square")
    return _track(inputs, video, partial(floor, video), len(pictures))


def _numbered(inputs: Inputs) -> Times:
    folder = inputs.photographs(pictures := frames(USUAL))
    return _track(inputs, folder, partial(decode_pictures, folder), len(pictures), "--fps", FPS)


def _piped(inputs: Inputs) -> Times:
    video, recording = inputs.video(pictures := frames(USUAL), ".mkv", 2), inputs.folder / "eyes.jsonl"

    def ours(count: int) -> None:
        with subprocess.Popen(["cat", video], stdout=subprocess.PIPE, text=True) as cat, patch("sys.stdin", cat.stdout):
            pupiledge("track", "-", "--out", recording, "--overwrite", "--frames", count)

    times = _for_each_frame(ours, partial(decode, video), 2 * len(pictures))
    _require_faces_in(recording)
    return times


def _iterated(inputs: Inputs) -> Times:
    video = inputs.video(pictures := frames(USUAL), ".mp4", 2)

    def ours(count: int) -> None:
        if not all(sample.face for _, (_, sample) in zip(range(count), library.track(video), strict=False)):
            sys.exit("pupiledge.track missed a face")

    return _for_each_frame(ours, partial(decode, video), 2 * len(pictures))


def _annotated(inputs: Inputs) -> Times:
    video, drawn = inputs.video(pictures := frames(HD, 60), ".mp4"), inputs.folder / "drawn.mp4"
    in_grey = [np.dstack([grey] * 3) for grey in pictures]

    def floor(count: int) -> None:
        decode(video, count)
        with VideoWriter(drawn, pictures[0].shape, FPS) as writer:
            for number, picture in enumerate(in_grey[:count]):
                writer.write(picture, number / FPS)

    return _track(inputs, video, floor, len(pictures), "--annotate", drawn)


def _many(inputs: Inputs) -> Times:
    first = inputs.video(frames(USUAL, FPS), ".mp4")
    videos = [shutil.copyfile(first, first.with_stem(str(number))) for number in range(40)]
    ours = partial(pupiledge, "track", *videos, "--out", inputs.folder / "{name}.csv", "--jobs", 1, "--overwrite")

    def floor() -> None:
        for video in videos:
            decode(video, FPS)

    times = work_in_turns(ours, floor, len(videos))
    _require_faces_in(inputs.folder / "0.csv")
    return times


def _start_up(inputs: Inputs) -> Times:
    ours, floor = partial(output_of, [*TRACK_DEMO, "1"]), partial(output_of, [sys.executable, "-c", "import numpy"])
    # With compiled modules, as in an installation.
    with patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(inputs.folder)):
        return work_in_turns(ours, floor, turns=7)


def _locate(size: Size, count: int, inputs: Inputs, annotate: bool = False) -> Times:
    folder, recording = inputs.photographs(frames(size, 2 * count)[:count]), inputs.folder / "eyes.jsonl"
    flags = ["--annotate", inputs.folder / "drawn"] if annotate else []

    def redraw() -> None:
        for path in folder.iterdir():
            cv2.imencode(".jpg", cv2.cvtColor(_decode_jpeg(path.read_bytes()), cv2.COLOR_GRAY2BGR))

    ours = partial(pupiledge, "locate", folder, "--out", recording, "--overwrite", *flags)
    times = work_in_turns(ours, redraw if annotate else partial(decode_pictures, folder), count)
    _require_faces_in(recording)
    return times


def _summary(name: str, count: int, turns: int, inputs: Inputs) -> Times:
    summary.write(path := inputs.folder / name, count)
    arguments = ["summary", str(path), "--out", str(inputs.folder), "--overwrite"]
    ours = partial(summary.summary_s, arguments, inputs.folder / "eyes-summary.csv", count)
    with redirect_stdout(StringIO()):
        return in_turns(ours, partial(summary.parsing_s, path), turns=turns)


def _summary_of_trials(count: int, inputs: Inputs) -> Times:
    summary.write(path := inputs.folder / "eyes.csv", count)
    arguments = ["summary", str(path), *summary.design(inputs.folder, count), f"--out={inputs.folder}", "--overwrite"]
    ours = partial(summary.summary_s, arguments, inputs.folder / "eyes-summary.csv", count)
    with redirect_stdout(StringIO()):
        return in_turns(ours, partial(summary.parsing_s, path))


def _bids(count: int, inputs: Inputs) -> Times:
    summary.write(path := inputs.folder / "eyes.csv", count)
    trials, out = summary.design(inputs.folder, count)[0], inputs.folder / "dataset"
    (ours := partial(pupiledge, "bids", path, trials, "--out", out, "--overwrite"))()
    samples = gzip.decompress(next(out.rglob("*_physio.tsv.gz")).read_bytes())
    if samples.count(b"\n") != count:
        sys.exit("bids did not write a sample for every record")
    return work_in_turns(ours, lambda: (summary.parsing_s(path), gzip.compress(samples, 1)))


def _h264_row(size: Size, laps: int, *flags: str, out: str = "eyes.jsonl") -> Row:
    more = f", `{' '.join(flags)}`" if flags else " to CSV" if out.endswith(".csv") else ""
    name = f"`track` H.264, {label(size)}{more}"
    return Row(name, "frame", DECODING, lambda inputs: _h264(size, laps, inputs, *flags, out=out))


ROWS = [
    Row("Start-up, `track demo --frames 1`", "run", "Python importing NumPy", _start_up),
    _h264_row(SMALL, 5),
    _h264_row(SMALL, 5, out="eyes.csv"),
    _h264_row(SMALL, 5, "--mirror"),
    _h264_row(FULL_HD, 1),
    Row("`track` Motion JPEG, 1280x720", "frame", GREY_DECODING, partial(_motion_jpeg, 0)),
    Row("`track` Motion JPEG, 1280x720, `--rotate 90`", "frame", GREY_DECODING, partial(_motion_jpeg, 90)),
    Row("`track` H.264, 1280x720, pixels of 3:4", "frame", DECODING, partial(_narrow_pixels, ".mp4", decode)),
    Row(
        "`track` Motion JPEG, 1280x720, pixels of 3:4",
        "frame",
        GREY_DECODING,
        partial(_narrow_pixels, ".avi", _decode_motion_jpeg),
    ),
    Row("`track` numbered JPEG files, 640x480", "frame", GREY_DECODING, _numbered),
    Row("`track -`, H.264 in a pipe, 640x480", "frame", DECODING, _piped),
    Row("`pupiledge.track`, H.264, 640x480", "frame", DECODING, _iterated),
    Row("`track --annotate`, 1280x720", "frame", "decoding, and encoding again", _annotated),
    Row("`track` 40 videos of a second, `--jobs 1`", "video", "opening and decoding", _many),
    Row("`locate`, 128x128 JPEG", "picture", GREY_DECODING, partial(_locate, (128, 128), 200)),
    Row("`locate`, 8000x6000 JPEG", "picture", GREY_DECODING, partial(_locate, (8000, 6000), 1)),
    Row(
        "`locate --annotate`, 8000x6000 JPEG",
        "picture",
        "decoding, and encoding again",
        partial(_locate, (8000, 6000), 1, annotate=True),
    ),
    Row("`summary`, a minute of JSON Lines", "file", "`json.loads`", partial(_summary, "eyes.jsonl", 60 * FPS, 5)),
    Row("`summary`, an hour of JSON Lines", "file", "`json.loads`", partial(_summary, "eyes.jsonl", 3600 * FPS, 3)),
    Row("`summary`, a day of CSV", "file", "`csv.reader`", partial(_summary, "eyes.csv", summary.DAY, 1)),
    *(
        Row(name.format(length), "file", floor, partial(measure, seconds * FPS))
        for name, floor, measure in (
            ("`summary` with trials and areas, {} of CSV", "`csv.reader`", _summary_of_trials),
            ("`bids`, {} of CSV", "`csv.reader`, and compressing", _bids),
        )
        for length, seconds in (("a minute", 60), ("an hour", 3600))
    ),
]
