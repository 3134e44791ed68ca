"""pupiledge export"""

import argparse
import logging
from pathlib import Path

from pupiledge.bundle import NPZ_NAME
from pupiledge_export.publishing import publish
from pupiledge_export.training.run import Run

log = logging.getLogger("pupiledge.export")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="the folder that train wrote")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="the bundle to write or replace")


def run(args: argparse.Namespace) -> int:
    trained, _ = Run.finished(args.run)
    publish(trained.model(), args.out)
    log.info("Wrote %s (%d KB)", args.out / NPZ_NAME, (args.out / NPZ_NAME).stat().st_size // 1000)
    return 0
