"""`pupiledge track`: the main job."""

import argparse
import atexit
import faulthandler
import glob
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pupiledge.app.name_fields import has_name_field
from pupiledge.app.session import Session
from pupiledge.app.settings import OPTIONS, Settings, add_flags, load_settings
from pupiledge.errors import UsageError
from pupiledge.sinks import parse_destination
from pupiledge.sources.live import a_camera_is_stuck
from pupiledge.sources.spec import parse_source
from pupiledge.system.pictures import SUFFIXES
from pupiledge.system.signals import Signals
from pupiledge.system.systemd import is_journal, supervised


def add_settings(parser: argparse.ArgumentParser, options: Iterable[str]) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of these options; flags override it")
    add_flags(parser, *options)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many = "; or several videos, with {name} in --out"
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=OPTIONS["source"].help + many)
    add_settings(parser, [name for name in OPTIONS if name != "source"])
    parser.add_argument("--jobs", type=int, metavar="N", help="track N videos at a time (default: one for each core)")


def _expanded(text: str) -> list[str]:
    """The files that a wildcard stands for, since Windows's shells leave that to the program."""
    pattern = os.path.expanduser(text)
    if pattern == glob.escape(pattern) or os.path.lexists(pattern):
        return [text]
    kind = "video"
    with suppress(UsageError):
        kind = parse_source(text).kind
    matches = sorted(glob.glob(pattern, recursive=True)) if kind in ("video", "pictures") else []
    if kind == "pictures" and any(Path(match).suffix.lower() in SUFFIXES for match in matches):  # * could be either
        return [text]
    return matches or [text]


def _with_default_out(settings: Settings, args: argparse.Namespace) -> Settings:
    if settings.out is None:
        is_service = is_journal(1) or (supervised() and args.config is not None)
        is_watched = settings.served_at is not None and os.isatty(1)  # records would scroll the page's link away
        return settings._replace(out=() if is_service or is_watched else ("-",))
    if is_journal(1) and any(parse_destination(text).kind == "stdout" for text in settings.out):
        raise UsageError('out: "-" would write every record to the journal; name a file, a socket or a serial port')
    return settings


def run(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise UsageError(f"--jobs: expected a whole number from 1 up, not {args.jobs}")
    sources = [source for text in args.sources for source in _expanded(text)]
    flags = vars(args) | {"source": sources[0] if sources else None}
    settings = load_settings(flags, args.config)
    if len(sources) > 1 or any(map(has_name_field, (*(settings.out or ()), str(settings.annotate)))):
        from pupiledge.app.batch.command import track_many

        return track_many(sources, settings, args.jobs)
    unused = [settings]  # the file is read again only for a reload
    return run_session(lambda: _with_default_out(unused.pop() if unused else load_settings(flags, args.config), args))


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
