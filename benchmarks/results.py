"""Measure pupiledge and MediaPipe on the same pixels, for docs/results.md.

Prints Markdown tables and writes BioID's error curves. 300-W is left out because its pupil labels came from MediaPipe.
"""

import logging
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
from pupiledge_export.datasets import LabelledFace, read_faces
from pupiledge_export.evaluation.conditions import CONDITIONS
from pupiledge_export.evaluation.curves import error_curves
from pupiledge_export.evaluation.scoring import Locator, evaluate
from pupiledge_export.evaluation.tables import Table, markdown, markdown_table
from pupiledge_export.evaluation.validation import set_aside


def print_figures(caption: str, columns: dict[str, streams.Figures]) -> None:
    names = next(iter(columns.values()))
    rows = [[name, *(f"{figures[name]:.4g}" for figures in columns.values())] for name in names]
    print(markdown_table(Table(caption, ["", *columns], rows, 1)), end="\n\n", flush=True)


def print_streams(
    tracker: Tracker, peer: MediaPipe, faces: list[LabelledFace], rooms: list[Path], videos: list[Path]
) -> None:
    sides: dict[str, streams.AnyTracker] = {"pupiledge": tracker, "MediaPipe": peer}
    few, many = (faces[:: max(1, len(faces) // count)][:count] for count in (21, 40))
    print_figures("Agreement with MediaPipe on video", {"pupiledge": streams.agreement(tracker, peer, videos)})
    print_figures("Steadiness", {name: streams.steadiness(side, few) for name, side in sides.items()})
    print_figures("Coming and going", {name: streams.absence(side, many, rooms) for name, side in sides.items()})
    costs: dict[str, streams.Figures] = {"pupiledge": {}, "MediaPipe": {}, "Ratio": {}}
    for scene, make in streams.cost_scenes(videos[-1], rooms).items():
        frames, paced = make(), scene == streams.PACED
        ours, theirs = np.median(
            [[streams.microseconds_per_frame(s, frames, paced) for s in sides.values()] for _ in range(3)], axis=0
        )
        costs["pupiledge"][scene], costs["MediaPipe"][scene], costs["Ratio"][scene] = ours, theirs, theirs / ours
    print_figures("CPU microseconds per frame", costs)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder that holds BioID and MUCT, and for streams no_face/ and clips/"
    )
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    parser.add_argument("--curves", type=Path, default=Path("error-curves.svg"), help="default: %(default)s")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="a quick trial on every Nth picture")
    args = parser.parse_args()
    if not shutil.which(args.peer_python):
        parser.error(f"{args.peer_python} is not a program")
    if args.every < 1:
        parser.error("--every must be 1 or more")

    tracker, faces = Tracker(args.model), read_faces(args.data)
    bioid, muct = ([face for face in faces if face.dataset == name] for name in ("bioid", "muct"))
    if not bioid or not muct:
        parser.error(f"{args.data} must hold both BioID and MUCT")
    unseen = set_aside(muct, {"pupiledge": tracker.bundle.recipe})
    rooms = sorted(args.data.glob("no_face/*"))[::3]  # the third that never trains
    videos = sorted(path for path in args.data.glob("clips/*") if path.suffix.lower() in (".mp4", ".mov", ".avi"))

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # the peer inherits it
    with mediapipe(args.peer_python) as peer:
        if rooms and videos:
            print_streams(tracker, peer, bioid, rooms, videos)
        else:
            logging.warning("%s lacks no_face/ or videos in clips/, so streams are not measured", args.data)
        trackers: dict[str, Locator] = {"pupiledge": tracker, "MediaPipe": peer}
        stills = evaluate(trackers, bioid[:: args.every])
        print(markdown(stills), end="\n\n", flush=True)
        errors = {name: results.errors() for name, results in stills.results.items()}
        with replacing(args.curves) as scratch:
            title = f"BioID, {len(stills.faces):,} pictures, labels moved by -0.5 px"
            scratch.write_text(error_curves(title, errors), encoding="utf-8")
        validation = evaluate(trackers, unseen[:: args.every], CONDITIONS)
        print(markdown(validation))
    return 1 if stills.unreadable or validation.unreadable else 0


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        sys.exit(main())
    except (PupiledgeError, OSError) as error:
        sys.exit(str(error))
