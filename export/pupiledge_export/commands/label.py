"""pupiledge label"""

import argparse
import logging
from pathlib import Path

from pupiledge.app.picture_search import name_some
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.model import bundle
from pupiledge.model.terms import restriction
from pupiledge.system.files import check_target
from pupiledge_export.commands.render import add_mediapipe_argument
from pupiledge_export.datasets.photos import faces_from_points
from pupiledge_export.labelling import student, teacher
from pupiledge_export.labelling.table import write_table
from pupiledge_export.rendering.folder import read_renders
from pupiledge_export.rendering.photos import find_meshes, list_photos

log = logging.getLogger("pupiledge.training")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, metavar="FOLDER", help="photographs of one face each, at any depth")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="the labels to write")
    parser.add_argument("--renders", type=Path, metavar="FOLDER", help="correct MediaPipe's bias on these renders")
    parser.add_argument("--student", metavar="BUNDLE", help="label the eyes again with this bundle, such as shipped")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")
    add_mediapipe_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.out.suffix.lower() != ".csv":
        raise UsageError(f"--out: {args.out} must end in .csv")
    check_target(args.out, (), overwrite=args.overwrite)
    paths, python = list_photos(args.photos), args.mediapipe_python
    renders, model = args.renders and read_renders(args.renders), args.student and bundle.load(args.student)
    if model and model.joint_eyes:
        raise UsageError(f"--student: {args.student} fits both eyes at once; give a bundle that fits each alone")

    try:
        points = teacher.averaged(paths, find_meshes(paths, python), python)
        if renders:
            points = teacher.corrected(points, teacher.bias_on(renders, len(renders), python))
        if model:
            points = student.relabelled(paths, points, model.eye)
    except KeyboardInterrupt:
        log.info("Stopped. Nothing was written.")
        raise
    faces = faces_from_points(paths, points)
    if all(face.pupils is None for face in faces):
        raise PupiledgeError(f"{args.photos}: no picture shows a face that can be labelled, so nothing was written")
    check_target(args.out, (), overwrite=args.overwrite)  # it may have been made since
    if empty := write_table(args.out, paths, faces, restriction(model.all_sources if model else ())):
        log.warning("left unlabelled, as unreadable, faceless or doubtful: %s", name_some(empty))
    log.info("Wrote %s: %d of %d pictures are model-labelled.", args.out, len(paths) - len(empty), len(paths))
    return 0
