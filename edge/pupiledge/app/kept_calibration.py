"""The calibration of a run of `track`: which file it is, whether it suits the settings, and saving a new one."""

import logging

from pupiledge import Calibration, Tracker
from pupiledge.app.settings import Settings
from pupiledge.behaviour.calibration_file import may_be_replaced
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sources.schemes import scheme_of
from pupiledge.system.files import check_target
from pupiledge.system.state import state_folder

log = logging.getLogger(__name__)

DEFAULT_NAME = "calibration.json"


class KeptCalibration:
    """Raises UsageError if the file that the settings name cannot be used and no page is there to replace it.

    With no such file, the default one is used for a camera. A file or the demo is someone else, on another screen.
    """

    def __init__(self, settings: Settings, tracker: Tracker, *, for_any_source: bool = False) -> None:
        self.tracker, self.path = tracker, settings.calibration or state_folder() / DEFAULT_NAME
        self.orientation = settings.orientation
        self._is_named = settings.calibration is not None
        self.calibration: Calibration | None = None
        self.problem = ""
        is_curable = not self._is_named or (settings.served_at is not None and may_be_replaced(self.path))
        is_wanted = self._is_named or for_any_source or scheme_of(settings.source).camera
        if is_wanted and (self.path.exists() or not is_curable):
            try:
                self.calibration = self._load(settings)
            except PupiledgeError as error:
                if not is_curable:
                    raise UsageError(str(error)) from error
                self.problem = str(error)

    def _load(self, settings: Settings) -> Calibration:
        calibration = Calibration.load(self.path)
        try:
            self.tracker.check_calibration(calibration)
            calibration.check_orientation(settings.rotate, settings.mirrored_source)
        except UsageError as error:
            raise UsageError(f"{self.path}: {error}") from error
        return calibration

    def apply(self) -> None:
        self.tracker.calibration = self.calibration
        if self.problem:
            log.warning("%s", self.problem)
        elif self.calibration and self.calibration.is_carried_over(self.tracker.bundle.fingerprint):
            log.info("using the calibration in %s, made with another model; a new one would be more exact", self.path)
        elif self.calibration and not self._is_named:
            log.info("using the calibration in %s", self.path)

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

    def keep(self, calibration: Calibration) -> None:
        self.check_place()
        calibration.save(self.path)
        self.tracker.calibration = self.calibration = calibration
        self.problem = ""
        log.info("the calibration is saved in %s, and is now in use", self.path)
