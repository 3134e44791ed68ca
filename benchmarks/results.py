"""Measure pupiledge and MediaPipe on the same pixels, and print the tables of docs/results.md."""

import argparse
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import streams
from comparing import argument_parser
from mediapipe_client import MediaPipe, mediapipe

from pupiledge import PupiledgeError, Tracker
from pupiledge.system.files import replacing
from pupiledge_export.datasets import read_faces
from pupiledge_export.evaluation.conditions import CONDITIONS
from pupiledge_export.evaluation.curves import error_curves
from pupiledge_export.evaluation.figures import summarise
from pupiledge_export.evaluation.scoring import Locator, evaluate
from pupiledge_export.evaluation.validation import set_aside

MUCT_STEP = 7  # it shares no factor with the five cameras, so each of them is sampled
HARDEST = {
    "+30 degrees": "rolled by 30 degrees",
    "30 px": "30 px between the eyes",
    "1/8 bright, noise 4": "an eighth as bright, with noise",
}
SHARES = ("found", "e<=0.025", "e<=0.05", "e<=0.1")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    print(head, "|---|" + "--:|" * (len(header) - 1), *body, sep="\n", end="\n\n", flush=True)


def print_figures(caption: str, columns: dict[str, streams.Figures]) -> None:
    names = next(iter(columns.values()))
    print_table([caption, *columns], [[name, *(f"{each[name]:.3g}" for each in columns.values())] for name in names])


def rooms_of(data: Path) -> list[Path]:
    """The third of the face-free pictures that guided no setting."""
    if not (rooms := sorted(data.glob("no_face/*"))[::3]):
        raise PupiledgeError(f"{data} has no pictures in no_face/")
    return rooms


def videos_of(data: Path) -> list[Path]:
    if not (videos := sorted(p for p in data.glob("clips/*") if p.suffix.lower() in (".mp4", ".mov", ".avi"))):
        raise PupiledgeError(f"{data} has no videos in clips/")
    return videos


def pupils(tracker: Tracker, peer: MediaPipe, args: argparse.Namespace) -> None:
    trackers: dict[str, Locator] = {"pupiledge": tracker, "MediaPipe": peer}
    unseen = set_aside(read_faces(args.data / "muct"), {"pupiledge": tracker.bundle.recipe})
    hardest = [condition for condition in CONDITIONS if condition.name in HARDEST]
    scored = evaluate(trackers, read_faces(args.data / "bioid")), evaluate(trackers, unseen[::MUCT_STEP], hardest)
    if any(each.unreadable for each in scored):
        raise PupiledgeError("some pictures could not be read")
    ours, theirs = (
        {
            "BioID": bioid,
            "BioID, labels as published": bioid["unshifted"],
            "BioID, pupils off the middle of the eye": bioid["tags"]["off_centre"]["yes"],
            "MUCT": muct,
            "MUCT, with glasses": muct["tags"]["glasses"]["yes"],
            **{f"MUCT, {HARDEST[c.name]}": muct["conditions"][c.group][c.name] for c in hardest},
        }
        for bioid, muct in zip(*(summarise(each).values() for each in scored), strict=True)
    )
    rows = [
        [name, f"{mine['pictures']:,}", *(f"{mine[share]:.1f} ({theirs[name][share]:.1f})" for share in SHARES)]
        for name, mine in ours.items()
    ]
    print_table(["Data", "Pictures", "Face found", "Within 0.025", "Within 0.05", "Within 0.1"], rows)
    errors = {name: results.errors() for name, results in scored[0].results.items()}
    with replacing(args.curves) as scratch:
        title = f"BioID, {len(scored[0].faces):,} pictures, labels moved by -0.5 px"
        scratch.write_text(error_curves(title, errors), encoding="utf-8")


def video(tracker: Tracker, peer: MediaPipe, args: argparse.Namespace) -> None:
    faces, rooms = read_faces(args.data / "bioid"), rooms_of(args.data)
    few, many = (faces[:: max(1, len(faces) // count)][:count] for count in (21, 40))
    print_figures("Agreement with MediaPipe", {"pupiledge": streams.agreement(tracker, peer, videos_of(args.data))})
    sides: dict[str, streams.AnyTracker] = {"pupiledge": tracker, "MediaPipe": peer}
    figures = {name: streams.steadiness(side, few) | streams.absence(side, many, rooms) for name, side in sides.items()}
    print_figures("Streams made from photographs", figures)


def speed(tracker: Tracker, peer: MediaPipe, args: argparse.Namespace) -> None:
    rows = []
    for scene, make in streams.cost_scenes(videos_of(args.data)[-1], rooms_of(args.data)).items():
        frames, paced = make(), scene == streams.PACED
        turns = [[streams.microseconds_per_frame(side, frames, paced) for side in (tracker, peer)] for _ in range(3)]
        ours, theirs = np.median(turns, axis=0)
        rows.append([scene, f"{ours:,.0f} µs", f"{theirs:,.0f} µs", f"{theirs / ours:.0f}"])
    print_table(["CPU time for a frame", "pupiledge", "MediaPipe", "Ratio"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (pupils, video, speed)}
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, help="a folder that holds bioid/, muct/, no_face/ and clips/")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    parser.add_argument("--curves", type=Path, default=Path("error-curves.svg"), help="default: %(default)s")
    args = parser.parse_args()
    if not shutil.which(args.peer_python):
        parser.error(f"{args.peer_python} is not a program")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # the peer inherits it
    with mediapipe(args.peer_python) as peer:
        parts[args.part](Tracker(args.model), peer, args)


if __name__ == "__main__":
    try:
        main()
    except (PupiledgeError, OSError) as error:
        sys.exit(str(error))
