"""The options of `track`, each defined once for both the command line and the configuration file."""

import argparse
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pupiledge.behaviour.times import TIME_LIMITS, EventTimes
from pupiledge.engine import BACKENDS
from pupiledge.errors import UsageError
from pupiledge.model.parts import Model
from pupiledge.sinks import FORMS as OUT_FORMS
from pupiledge.sinks import parse_destinations
from pupiledge.sources.addresses import hide_secrets, without_secrets
from pupiledge.sources.base import ARM_LENGTH_M, FOCUS_LIMITS, FPS_LIMITS, MIN_SIDE, Size, SourceSpec
from pupiledge.sources.schemes import FORMS, parse_source
from pupiledge.system.limits import MAX_SIDE
from pupiledge.tracker import EYE_METHODS, Tracker
from pupiledge.vision.lids import USED_EYES
from pupiledge.vision.orientation import Orientation
from pupiledge.vision.people import MOST_FACES
from pupiledge.vision.readout import FOV_LIMITS, USUAL_FOV

Address = tuple[str, int]

MAX_SAVED_FRAMES = 2000
MAX_CONFIG_BYTES = 64 << 10
PREVIEW_ADDRESS = ("127.0.0.1", 8080)
_BACKSLASH_CURE = "a backslash starts an escape between double quotes, so put a Windows path in 'single quotes'"


class Settings(NamedTuple):
    source: SourceSpec = SourceSpec("auto")
    out: tuple[str, ...] | None = None  # None: not chosen
    frames: int | None = None
    size: Size | None = None
    fps: float | None = None
    focus: float | None = ARM_LENGTH_M
    rotate: int = 0
    mirror: bool = False
    mirrored_source: bool = False
    model: Path | None = None
    backend: str | None = None
    eyes: str = "sdm"
    smoothing: bool = True
    use_eye: str = "both"
    faces: int = 1
    calibration: Path | None = None
    default_calibration: bool = True
    fov: float | None = None  # None: the camera's own if it knows it, else the usual one
    long_blink: float = EventTimes.long_blink
    wink: float = EventTimes.wink
    fixation: float = EventTimes.fixation
    dwell: float = EventTimes.dwell
    overwrite: bool = False
    annotate: Path | None = None
    save_frames: Path | None = None
    save_count: int = 100
    preview: bool | None = None  # None: only if it has an address
    preview_address: Address | None = None

    @property
    def capture(self) -> SourceSpec:
        return self.source._replace(size=self.size, fps=self.fps, focus=self.focus)

    @property
    def orientation(self) -> Orientation:
        return Orientation(self.rotate, self.mirrored_source, self.mirror)

    def tracker(self, loaded: Model | None = None) -> Tracker:
        """`loaded` is the bundle that `model` names, if the caller has it already."""
        model, calibration = loaded or self.model, self.calibration
        fov, times = self.fov or USUAL_FOV, EventTimes(**{name: getattr(self, name) for name in TIME_LIMITS})
        return Tracker(
            model, self.backend, self.eyes, self.smoothing, self.faces, calibration, fov, times, self.use_eye
        )

    @property
    def served_at(self) -> Address | None:
        """Where the preview listens, if it is on."""
        if self.preview is None:
            return self.preview_address
        return (self.preview_address or PREVIEW_ADDRESS) if self.preview else None


# Each parser takes a flag's text or a TOML value, and raises ValueError with what it expected.


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("text in quotes")
    return value.strip()


def _path(value: object) -> Path:
    return Path(os.path.expanduser(_text(value)))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false, with no quotes")
    return value


def _count(highest: int | None = None) -> Callable[[object], int]:
    def parse(value: object) -> int:
        count = int(str(value)) if re.fullmatch(r"[0-9]{1,18}", str(value)) else 0
        if not 1 <= count <= (highest or count):
            raise ValueError(f"a whole number from 1 {f'to {highest}' if highest else 'up'}")
        return count

    return parse


def _number(value: object, lowest: float, highest: float, expected: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", str(value)) or not lowest <= float(str(value)) <= highest:
        raise ValueError(f"{expected} from {lowest:g} to {highest:g}")
    return float(str(value))


def _one_of(*choices: str | int) -> Callable[[object], Any]:
    def parse(value: object) -> str | int:
        for choice in choices:
            if str(choice) == str(value).strip().lower():
                return choice
        raise ValueError(f"one of {', '.join(map(str, choices))}")

    return parse


def _focus(value: object) -> float | None:
    return None if str(value).lower() == "auto" else _number(value, *FOCUS_LIMITS, "auto, or metres")


def _size(value: object) -> Size:
    text = "x".join(map(str, value)) if isinstance(value, list) else str(value)
    match = re.fullmatch(r"([0-9]{1,5}) *[xX\u00d7] *([0-9]{1,5})", text.strip())
    if match is None or not all(MIN_SIDE <= int(side) <= MAX_SIDE for side in match.groups()):
        raise ValueError(f'WIDTHxHEIGHT, such as "640x480", with each side from {MIN_SIDE} to {MAX_SIDE}')
    return int(match[1]), int(match[2])


def _address(value: object) -> Address:
    match = re.fullmatch(r"(?:(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):)?([0-9]{1,5})", str(value).strip(), re.ASCII)
    if match is None or int(match[3]) > 65535:
        raise ValueError("PORT or HOST:PORT")
    return match[1] or match[2] or PREVIEW_ADDRESS[0], int(match[3])


def _destinations(value: object) -> tuple[str, ...]:
    texts = tuple(map(_text, value if isinstance(value, list) else [value]))
    parse_destinations(texts)
    return texts


class Option(NamedTuple):
    parse: Callable[[object], Any]
    metavar: str  # empty for a switch
    help: str


def _event_time(name: str, what: str) -> Option:
    help = f"how long {what} (default: {getattr(EventTimes, name):g})"
    return Option(lambda value: _number(value, *TIME_LIMITS[name], "seconds"), "SECONDS", help)


OPTIONS = {
    "source": Option(
        lambda value: parse_source(_text(value)), "SOURCE", f"{FORMS} (default: a Pi camera, else a USB camera)"
    ),
    "out": Option(
        _destinations,
        "DEST",
        f"{OUT_FORMS}; may be repeated (default: JSON Lines on standard output)",
    ),
    "frames": Option(_count(), "N", "stop after N records"),
    "size": Option(_size, "WxH", "a camera's size (default: 640x480), or what a video is scaled to fit"),
    "fps": Option(
        lambda value: _number(value, *FPS_LIMITS, "a rate"), "RATE", "frames a second (default: 30, or a video's own)"
    ),
    "focus": Option(_focus, "METRES", f"where a Pi camera with a motor focuses, or auto (default: {ARM_LENGTH_M})"),
    "rotate": Option(_one_of(0, 90, 180, 270), "DEGREES", "turn frames upright: 0, 90, 180 or 270 clockwise"),
    "mirror": Option(_switch, "", "report positions and angles as in a mirror; left stays the subject's left eye"),
    "mirrored_source": Option(_switch, "", "the source's picture is a mirror image: flip it back before tracking"),
    "model": Option(_path, "PATH", "a model bundle (default: the shipped one)"),
    "backend": Option(_one_of(*BACKENDS), "NAME", "native, numpy or onnx (default: native if built)"),
    "eyes": Option(_one_of(*EYE_METHODS), "METHOD", "how pupils are found: sdm or svr (default: sdm)"),
    "smoothing": Option(_switch, "", "steady the pupils, the gaze and the head over time (default: on)"),
    "use_eye": Option(
        _one_of(*USED_EYES), "EYE", "the person's eye that gives gaze and lid events: left, right or both (default)"
    ),
    "faces": Option(_count(MOST_FACES), "N", f"how many people to report, up to {MOST_FACES} (default: 1, the user)"),
    "calibration": Option(
        _path,
        "PATH",
        "the calibration's file, in which {name} is a video's (default: for a camera, the one that calibrate saved)",
    ),
    "default_calibration": Option(_switch, "", "use the one that calibrate saved, if none is named (default: on)"),
    "fov": Option(
        lambda value: _number(value, *FOV_LIMITS, "degrees"),
        "DEGREES",
        f"how wide the camera sees, along the picture's longer side (default: a Pi camera's own, else {USUAL_FOV:g})",
    ),
    "long_blink": _event_time("long_blink", "both eyes are shut in a long blink"),
    "wink": _event_time("wink", "one eye is shut in a wink, at least"),
    "fixation": _event_time("fixation", "the gaze rests in a fixation, at least"),
    "dwell": _event_time("dwell", "the gaze stays on one area in a dwell"),
    "overwrite": Option(_switch, "", "replace files that exist"),
    "annotate": Option(_path, "PATH", "write a video (.mp4, .mov, .avi) or the last frame (.png, .jpg), marked"),
    "save_frames": Option(_path, "DIR", "keep clean, varied frames there, for labelling"),
    "save_count": Option(_count(MAX_SAVED_FRAMES), "N", "how many frames --save-frames keeps (default: 100)"),
    "preview": Option(_switch, "", "serve the pages for aiming the camera and for calibrating"),
    "preview_address": Option(_address, "[HOST:]PORT", "serve the pages there (default: 127.0.0.1:8080)"),
}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_flags(parser: argparse.ArgumentParser, *names: str, **helps: str) -> None:
    """Flags that are not given come out as None, so that the file's values stand. `helps` replace the usual ones."""
    for name in names:
        option = OPTIONS[name]._replace(help=helps.get(name, OPTIONS[name].help))
        if name == "source":
            parser.add_argument(name, nargs="?", metavar=option.metavar, help=option.help)
        elif option.metavar:
            action = "append" if name == "out" else "store"
            parser.add_argument(flag_of(name), action=action, metavar=option.metavar, help=option.help)
        else:
            parser.add_argument(flag_of(name), action=argparse.BooleanOptionalAction, help=option.help)


def _texts(value: object) -> list[str]:
    return [str(item).strip() for item in (value if isinstance(value, list) else [value])]


def _parse(name: str, value: object, where: str) -> Any:
    try:
        return OPTIONS[name].parse(value)
    except UsageError as error:
        raise UsageError(where + hide_secrets(str(error), _texts(value))) from None
    except ValueError as error:
        raise UsageError(f"{where}expected {error}, not {without_secrets(repr(value))}") from None


def _read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_CONFIG_BYTES:
        raise UsageError(f"{path}: a configuration file is at most {MAX_CONFIG_BYTES >> 10} KB")
    try:
        text = content.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text; save it again with that encoding") from error
    except RecursionError as error:
        raise UsageError(f"{path}: brackets are nested too deeply") from error
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        shown = line and f": {without_secrets(line)[:100]!r}"
        hint = 'write each key once, as key = "text", a number, true, false or a [list]'
        hint = _BACKSLASH_CURE if re.search(r'"[^"]*\\', line) else hint
        raise UsageError(f"{path}: {without_secrets(str(error))}{shown}; {hint}") from None


def read_config(path: Path) -> dict[str, Any]:
    """The checked values that a TOML file sets. Keys may be in any letter case, with - for _."""
    values: dict[str, Any] = {}
    for key, value in _read_toml(path).items():
        name, key = key.lower().replace("-", "_"), without_secrets(key)
        if isinstance(value, dict):
            raise UsageError(f"{path}: [{key}]: the file has no sections; remove this heading")
        if name not in OPTIONS:
            import difflib

            nearest = difflib.get_close_matches(name, OPTIONS, n=1, cutoff=0)[0]
            raise UsageError(f"{path}: unknown key {key!r}; the nearest valid one is {nearest!r}")
        if name in values:
            raise UsageError(f"{path}: {name} is set twice")
        if any(re.search(r"[\b\t\n\f\r]", text) for text in _texts(value)):  # what TOML makes of "D:\takes\new.csv"
            raise UsageError(f"{path}: {key} holds a control character; {_BACKSLASH_CURE}")
        values[name] = _parse(name, value, f"{path}: {key}: ")
    return values


def load_settings(flags: Mapping[str, object], config: Path | None = None) -> Settings:
    """Flags override the file, which overrides the defaults. Raises UsageError."""
    values = read_config(config) if config is not None else {}
    for name, value in flags.items():
        if name in OPTIONS and value is not None:
            values[name] = _parse(name, value, "" if name == "source" else f"{flag_of(name)}: ")
    if flags.get("preview_address") is not None and flags.get("preview") is None:
        values["preview"] = True
    return Settings(**values)
