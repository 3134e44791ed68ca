"""`pupiledge calibrate`: `track`, with the calibration page served and no records unless they are asked for."""

import argparse

from pupiledge.app.commands import track
from pupiledge.app.settings import OPTIONS, Settings, load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    track.add_settings(parser, [name for name in OPTIONS if name != "preview"])
    parser.add_argument("--preview", action="store_const", const=True, help=argparse.SUPPRESS)  # it is always on


def run(args: argparse.Namespace) -> int:
    def settings() -> Settings:
        given = load_settings(vars(args), args.config)
        return given._replace(preview=True, out=given.out or ())

    return track.run_session(settings, calibrating=True)
