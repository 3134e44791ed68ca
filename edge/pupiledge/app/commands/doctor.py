"""`pupiledge doctor`: check this device against the settings that `track` would run with."""

import argparse
import atexit
import os
from collections.abc import Iterator
from pathlib import Path

from pupiledge import Tracker
from pupiledge.app.diagnosis.camera import check_camera
from pupiledge.app.diagnosis.computing import check_kernel, check_speed
from pupiledge.app.diagnosis.libraries import check_libraries
from pupiledge.app.diagnosis.outputs import check_outputs
from pupiledge.app.diagnosis.systemd import check_service
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings, add_flags, load_settings
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sources.live import a_camera_is_stuck
from pupiledge.system.finding import Finding

SERVICE_CONFIG = Path("/etc/pupiledge/pupiledge.toml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"settings to check (default: {SERVICE_CONFIG})")
    add_flags(parser, "source", "out", "size", "fps", "rotate", "model", "backend")


def _guarded(topic: str, check: Iterator[Finding]) -> Iterator[Finding]:
    """A check that fails is a finding too, and the others still run."""
    try:
        yield from check
    except (PupiledgeError, OSError, EOFError) as error:
        yield Finding("problem", topic, str(error) or "it has no frames")


def _check_calibration(settings: Settings, tracker: Tracker) -> Iterator[Finding]:
    kept = KeptCalibration(settings, tracker)
    if kept.problem:
        yield Finding("problem", "calibration", kept.problem)
    elif kept.calibration:
        yield Finding("ok", "calibration", str(kept.path))


def _findings(args: argparse.Namespace) -> Iterator[Finding]:
    settings = load_settings(vars(args))  # a wrong flag is bad usage, not a finding
    config = args.config or (SERVICE_CONFIG if SERVICE_CONFIG.exists() else None)
    if config is not None:
        try:
            settings = load_settings(vars(args), config)
            yield Finding("ok", "configuration", str(config))
        except UsageError as error:
            config = None
            yield Finding("problem", "configuration", str(error), "correct it; the checks below ignore this file")
    yield from _guarded("libraries", check_libraries(settings.source))
    tracker = None
    try:
        tracker = settings._replace(calibration=None).tracker()
    except PupiledgeError as error:
        yield Finding("problem", "model", str(error))
    else:
        yield from _guarded("test vectors", check_kernel(tracker, settings))
        yield from _guarded("speed", check_speed(tracker, settings))
        yield from _guarded("calibration", _check_calibration(settings, tracker))
    yield from _guarded("camera", check_camera(settings, tracker))
    yield from _guarded("outputs", check_outputs(settings, configured=config is not None))
    yield from check_service()


def run(args: argparse.Namespace) -> int:
    problems = 0
    for finding in _findings(args):
        print(finding, flush=True)
        problems += finding.level == "problem"
    print(f"{problems or 'No'} problem{'' if problems == 1 else 's'} found.", flush=True)
    status = int(problems > 0)
    if a_camera_is_stuck():  # its library would hang or abort while the interpreter shuts down
        atexit.register(os._exit, status)
    return status
