"""`pupiledge track`: the main job."""

import argparse
import atexit
import faulthandler
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from pupiledge.app.session import Session
from pupiledge.app.settings import OPTIONS, Settings, add_flags, load_settings
from pupiledge.errors import UsageError
from pupiledge.sinks import parse_destination
from pupiledge.sources.live import a_camera_is_stuck
from pupiledge.system.signals import Signals
from pupiledge.system.systemd import is_journal, supervised


def add_arguments(parser: argparse.ArgumentParser, options: Iterable[str] = OPTIONS) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of these options; flags override it")
    add_flags(parser, *options)


def _settings(args: argparse.Namespace) -> Settings:
    settings = load_settings(vars(args), args.config)
    if settings.out is None:
        is_service = is_journal(1) or (supervised() and args.config is not None)
        is_watched = settings.served_at is not None and os.isatty(1)  # records would scroll the page's link away
        return settings._replace(out=() if is_service or is_watched else ("-",))
    if is_journal(1) and any(parse_destination(text).kind == "stdout" for text in settings.out):
        raise UsageError('out: "-" would write every record to the journal; name a file, a socket or a serial port')
    return settings


def run(args: argparse.Namespace) -> int:
    return run_session(lambda: _settings(args))


def run_session(read_settings: Callable[[], Settings], *, calibrating: bool = False) -> int:
    if supervised():
        faulthandler.enable()  # the watchdog's SIGABRT then shows where the loop was
    status = 1
    try:
        with Signals() as signals, Session(read_settings, signals, calibrating) as session:
            session.run()
        status = int(session.failed)
    except BrokenPipeError:
        status = 0
        raise
    except UsageError:
        status = 2
        raise
    finally:
        if a_camera_is_stuck():  # its library would hang or abort while the interpreter shuts down
            atexit.register(os._exit, status)
    return status
