"""`pupiledge track`: the main job."""

import argparse
import atexit
import faulthandler
import glob
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pupiledge.app.name_fields import filled_in, has_name_field
from pupiledge.app.session import Session
from pupiledge.app.settings import OPTIONS, Settings, add_flags, load_settings
from pupiledge.errors import UsageError
from pupiledge.sinks import parse_destination
from pupiledge.sources import parse_source
from pupiledge.sources.live import a_camera_is_stuck
from pupiledge.system.names import files_matching
from pupiledge.system.pictures import has_picture_suffix
from pupiledge.system.signals import Signals
from pupiledge.system.systemd import is_journal, supervised


def add_settings(parser: argparse.ArgumentParser, options: Iterable[str], **helps: str) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of these options; flags override it")
    add_flags(parser, *options, **helps)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many = "; or several videos, with {name} in --out"
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=OPTIONS["source"].help + many)
    add_settings(parser, [name for name in OPTIONS if name != "source"])
    add_jobs(parser)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="do N videos at a time (default: one for each core)")


def _expanded(text: str, *, names_results: bool) -> list[str]:
    """The files that a wildcard stands for, since Windows's shells leave that to the program."""
    pattern = os.path.expanduser(text)
    if pattern == glob.escape(pattern) or os.path.lexists(pattern):
        return [text]
    kind = "video"
    with suppress(UsageError):
        kind = parse_source(text).kind
    matches = files_matching(pattern) if kind in ("video", "pictures") else []
    # A final * could mean either. If each video gets a result, a picture among them is only a stray file.
    if kind == "pictures" and matches and (all if names_results else any)(map(has_picture_suffix, matches)):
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


def sources_of(args: argparse.Namespace, settings: Settings, *, names_results: bool) -> list[str]:
    """Those of the command line, or else a configured file, with wildcards expanded."""
    if args.jobs is not None and args.jobs < 1:
        raise UsageError(f"--jobs: expected a whole number from 1 up, not {args.jobs}")
    configured = [settings.source.path] if settings.source.kind in ("video", "pictures") else []
    return [source for text in args.sources or configured for source in _expanded(text, names_results=names_results)]


def _with_own_calibration(settings: Settings) -> Settings:
    if not has_name_field(pattern := str(settings.calibration)):
        return settings
    if settings.source.kind not in ("video", "replay"):
        raise UsageError("calibration: {name} stands for a video file's name, and the source is not a video file")
    return settings._replace(calibration=filled_in(pattern, settings.source.path))


def run(args: argparse.Namespace) -> int:
    settings = load_settings(vars(args), args.config)
    names_results = any(map(has_name_field, (*(settings.out or ()), str(settings.annotate))))
    sources = sources_of(args, settings, names_results=names_results)
    if len(sources) > 1 or names_results:
        from pupiledge.app.batch.command import track_many

        return track_many(sources, settings, args.jobs)
    flags = vars(args)
    if args.sources or sources not in ([], [settings.source.path]):
        flags = flags | {"source": sources[0]}
        settings = settings._replace(source=load_settings({"source": sources[0]}).source)
    unused = [settings]  # the file is read again only for a reload

    def read_settings() -> Settings:
        given = unused.pop() if unused else load_settings(flags, args.config)
        return _with_own_calibration(_with_default_out(given, args))

    return run_session(read_settings)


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
