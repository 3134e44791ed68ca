"""pupiledge render"""

import argparse
import logging
import sys
from pathlib import Path

from pupiledge_export.rendering.batch import render_folder

log = logging.getLogger("pupiledge.rendering")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder, or one to go on with")
    parser.add_argument("--count", type=int, required=True, metavar="N", help="how many pictures it should hold")
    parser.add_argument("--seed", type=int, default=0, help="chooses the people and the scenes (default: 0)")
    parser.add_argument(
        "--photos",
        type=Path,
        metavar="FOLDER",
        help="portraits for skins, with backgrounds in rooms/ (default: invent both)",
    )
    add_mediapipe_argument(parser)
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="worker processes (default: 1)")


def add_mediapipe_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mediapipe-python",
        default=sys.executable,
        metavar="PYTHON",
        help="an interpreter that has MediaPipe, which finds the portraits' landmarks (default: this one)",
    )


def run(args: argparse.Namespace) -> int:
    try:
        renders = render_folder(args.out, args.count, args.seed, args.photos, args.jobs, args.mediapipe_python)
    except KeyboardInterrupt:
        log.info("Stopped. The same command goes on from here.")
        raise
    log.info("%s holds %d pictures.", args.out, len(renders))
    return 0
