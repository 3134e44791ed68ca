"""The default calibration serves one recorded sitting, so that the next participant is not given it unawares.

A pointer, a service or a script has one user, or nobody to ask, and takes it every time.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path

from pupiledge.app.settings import Settings
from pupiledge.sinks import parse_destination
from pupiledge.system.files import replacing
from pupiledge.system.state import state_folder
from pupiledge.system.systemd import supervised

log = logging.getLogger(__name__)

REMEMBERED = 100  # ids; an earlier calibration can be brought back

_of_this_run: set[str] = set()  # a reload may take these again


def _only_records(settings: Settings) -> bool:
    kinds = {parse_destination(text).kind for text in settings.out or ()}
    return bool(kinds) and kinds <= {"file", "lsl"} and not supervised()


def _list_path() -> Path:
    return state_folder() / "used-calibrations.txt"


def _used() -> list[str]:
    with suppress(OSError):
        return _list_path().read_text("ascii", "replace").split()
    return []


def is_spent(settings: Settings, id: str) -> bool:
    """Whether a run with these settings must leave that calibration alone, unless it is named."""
    at_terminal = any(map(os.isatty, range(3)))
    return at_terminal and _only_records(settings) and id not in _of_this_run and id in _used()


def refusal(path: Path) -> str:
    return (
        "the saved calibration was used for an earlier recording, so it may be someone else's. For a new person, run "
        f'pupiledge calibrate. For the same person, add --calibration "{path}". To record without one, add '
        "--no-default-calibration"
    )


def note_use(settings: Settings, id: str) -> None:
    if not _only_records(settings):
        return
    _of_this_run.add(id)
    if id not in (used := _used()):
        try:
            with replacing(_list_path()) as scratch:
                scratch.write_text("\n".join([*used, id][-REMEMBERED:]) + "\n")
        except OSError as error:
            log.warning("%s: %s, so the next recording will take this calibration too", _list_path(), error.strerror)
