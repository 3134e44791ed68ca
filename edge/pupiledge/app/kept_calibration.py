"""The calibration of a run of `track`: which file it is, whether it suits the settings, and saving a new one."""

import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from pupiledge import Calibration, Tracker
from pupiledge.app import used_calibrations
from pupiledge.app.settings import Settings
from pupiledge.behaviour.calibration_file import may_be_replaced
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks import parse_destination
from pupiledge.sources.schemes import scheme_of
from pupiledge.system.files import check_target, replacing
from pupiledge.system.state import state_folder

log = logging.getLogger(__name__)

DEFAULT_NAME = "calibration.json"


class KeptCalibration:
    """Raises UsageError if the file that the settings name cannot be used and no page or client is there to replace it.

    With no such file, the default one is used for a camera. A file or the demo is someone else, on another screen.
    """

    def __init__(self, settings: Settings, tracker: Tracker, *, for_any_source: bool = False) -> None:
        self.tracker, self.path = tracker, settings.calibration or state_folder() / DEFAULT_NAME
        self._previous_path = self.path.parent / f"{self.path.stem}.previous{self.path.suffix}"
        self._settings, self.orientation = settings, settings.orientation
        self._is_named = settings.calibration is not None
        self.calibration: Calibration | None = None
        self.problem = ""
        has_clients = settings.served_at or any(parse_destination(out).takes_commands for out in settings.out or ())
        is_curable = not self._is_named or (has_clients and may_be_replaced(self.path))
        is_wanted = self._is_named or (
            settings.default_calibration and (for_any_source or scheme_of(settings.source).camera)
        )
        if is_wanted and (self.path.exists() or not is_curable):
            try:
                self.calibration = self._load(self.path)
            except PupiledgeError as error:
                if not is_curable:
                    raise UsageError(str(error)) from error
                self.problem = str(error)
        if self.calibration and not self._is_named and used_calibrations.is_spent(settings, self.calibration.id):
            if not for_any_source:
                raise UsageError(used_calibrations.refusal(self.path))
            self.calibration = None  # a new one is about to be made

    def _load(self, path: Path) -> Calibration:
        calibration = Calibration.load(path)
        try:
            self.tracker.check_calibration(calibration)
            calibration.check_orientation(self.orientation.rotate, self.orientation.mirrored_source)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from error
        return calibration

    def apply(self) -> None:
        self.tracker.calibration = self.calibration
        self._note_use()
        if self.problem:
            log.warning("%s", self.problem)
        elif self.calibration and self.calibration.is_carried_over(self.tracker.bundle.fingerprint):
            log.info("using the calibration in %s, made with another model; a new one would be more exact", self.path)
        elif self.calibration and not self._is_named:
            log.info("using the calibration in %s", self.path)
        elif self._is_named and not self.calibration:
            log.info("%s does not exist yet, so there is no point on the screen until someone calibrates", self.path)

    def check_place(self) -> None:
        """Raises PupiledgeError if a new calibration could not be saved, before anyone sits through one."""
        try:
            if not self._is_named:
                self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise PupiledgeError(f"{self.path.parent}: {error.strerror}; name a file with calibration") from error
        check_target(self.path, (), overwrite=True)
        if self._is_named and not may_be_replaced(self.path):
            raise UsageError(f"{self.path} is not a calibration, so it is not replaced; name another file")
        if not may_be_replaced(self._previous_path):
            raise UsageError(f"{self._previous_path} is in the way of the calibration before; move it")

    @cached_property
    def previous(self) -> Calibration | None:
        """The one that the saved one replaced, if it can be used."""
        return self._usable(self._previous_path)

    def rival(self) -> Calibration | None:
        """What a new one must beat: the one in use, or else a saved one that this run has left unused."""
        return self.calibration or self._usable(self.path)

    def save(self, calibration: Calibration) -> None:
        """The one that it replaces is kept beside it."""
        self.check_place()
        self._replace_with(calibration.save)
        log.info("the calibration is saved in %s, and is now in use", self.path)

    def swap(self) -> Calibration:
        """The saved one and the one before change places. Gives the one before."""
        self.check_place()
        calibration = self._load(self._previous_path) if self._previous_path.exists() else None
        if calibration is None:
            raise PupiledgeError("there is no earlier calibration to bring back")
        self._replace_with(partial(shutil.copyfile, self._previous_path))
        log.info("the calibration before is back in %s, and is now in use", self.path)
        return calibration

    def use(self, calibration: Calibration) -> None:
        self.tracker.calibration = self.calibration = calibration
        self.problem = ""
        self._note_use()

    def _note_use(self) -> None:
        if self.calibration and self.path == state_folder() / DEFAULT_NAME:
            used_calibrations.note_use(self._settings, self.calibration.id)

    def _usable(self, path: Path) -> Calibration | None:
        with suppress(PupiledgeError):
            return self._load(path)
        return None

    def _replace_with(self, write: Callable[[Path], object]) -> None:
        """Both files are written in full before either is replaced, so a full disk loses neither."""
        try:
            with replacing(self.path) as new:
                write(new)
                if _is_whole(self.path):
                    with replacing(self._previous_path) as before:
                        shutil.copyfile(self.path, before)
        except OSError as error:
            raise PupiledgeError(f"{self.path}: cannot save the calibration: {error.strerror}") from error
        self.previous = self._usable(self._previous_path)


def _is_whole(path: Path) -> bool:
    """A damaged file must not push out a good one before it."""
    with suppress(PupiledgeError):
        return bool(Calibration.load(path))
    return False
