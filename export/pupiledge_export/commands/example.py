"""pupiledge example"""

import argparse
import logging
from pathlib import Path

from pupiledge_export.example.writing import write_study

log = logging.getLogger("pupiledge.example")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new folder for the videos, logs and stimuli")


def run(args: argparse.Namespace) -> int:
    write_study(args.folder)
    log.info("The study is in %s. The guide docs/guides/study.md takes it from here to its results.", args.folder)
    return 0
