"""How long the eyes must do something for it to be an event."""

from dataclasses import dataclass

from pupiledge.errors import UsageError

TIME_LIMITS = {"long_blink": (0.3, 10), "wink": (0.05, 2), "fixation": (0.02, 2), "dwell": (0.2, 30)}


@dataclass(frozen=True)
class EventTimes:
    """In seconds."""

    long_blink: float = 1.0  # both eyes shut; anything shorter is a blink
    wink: float = 0.2  # one eye shut
    fixation: float = 0.1  # the gaze at rest
    dwell: float = 1.0  # the gaze on one area

    def __post_init__(self) -> None:
        for name, (shortest, longest) in TIME_LIMITS.items():
            if not (isinstance(seconds := getattr(self, name), int | float) and shortest <= seconds <= longest):
                raise UsageError(f"{name} must be from {shortest} to {longest} seconds, not {seconds!r}")
