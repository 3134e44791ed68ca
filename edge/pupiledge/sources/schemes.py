"""The table of sources. Parsing, opening, the help, the error messages and `doctor` all follow from it."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from pupiledge.errors import UsageError
from pupiledge.sources.addresses import may_hold_secret, parse_address, without_secrets
from pupiledge.sources.base import STANDARD_INPUT, Footage, Source, SourceSpec
from pupiledge.sources.libraries import OPENCV, PICAMERA2, PYAV, Library


class Scheme(NamedTuple):
    kind: str
    form: str  # as the help and the error messages show it; empty to leave it out
    parse: Callable[[str], dict[str, Any] | None]  # the text's fields of SourceSpec, or None if it is another scheme's
    open: Callable[[SourceSpec, bool], Source]  # the flag is `patient` of `open_source`
    needs: tuple[Library, ...] = ()
    may_use: tuple[Library, ...] = ()  # these may be absent, but not broken
    exclusive: bool = False  # one program at a time can have it open
    camera: bool = False  # it films the user, so the default calibration applies
    footage: bool = False  # its source is a `Footage`: it ends, so a service cannot use it nor a reload switch to it
    linux_only: bool = False
    files: Callable[[SourceSpec], Iterable[str]] = lambda spec: ()  # those that it reads, which nothing may replace

    @property
    def works_here(self) -> bool:
        return sys.platform == "linux" or not self.linux_only


def _module(name: str) -> Any:
    """Imported on use, so that a source costs nothing at start-up unless it is chosen."""
    return import_module(f"pupiledge.sources.{name}")


def _word(word: str) -> Callable[[str], dict[str, Any] | None]:
    return lambda text: {} if text.lower() == word else None


def _numbered(word: str) -> Callable[[str], dict[str, Any] | None]:
    def parse(text: str) -> dict[str, Any] | None:
        name, colon, number = text.lower().partition(":")
        if name != word:
            return None
        if colon and not re.fullmatch(r"[0-9]{1,3}", number):
            raise UsageError(f"source {without_secrets(text)!r}: write {word}:N, where N counts from 0")
        return {"number": int(number or 0)}

    return parse


def _address(*schemes: str) -> Callable[[str], dict[str, Any] | None]:
    def parse(text: str) -> dict[str, Any] | None:
        if not text.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
            return None
        address = parse_address(text)
        return {"path": repr(address), "address": address}

    return parse


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def _device(text: str) -> dict[str, Any] | None:
    is_device = text.startswith("/dev/") and not text.startswith("/dev/shm/") and "://" not in text
    return {"path": text} if is_device and not (os.path.isfile(text) or _is_pipe(text)) else None


def _standard_input(text: str) -> dict[str, Any] | None:
    return {"path": STANDARD_INPUT} if text in (STANDARD_INPUT, "/dev/stdin", "pipe:", "pipe:0") else None


def _file(text: str) -> dict[str, Any] | None:
    path = os.path.expanduser(text)
    is_misspelt = os.path.basename(path) == path and len(os.path.splitext(path)[1]) < 2
    is_no_path = (is_misspelt or may_hold_secret(text)) and not os.path.exists(path)
    return None if is_no_path or "://" in text else {"path": path}


def _pictures(text: str) -> dict[str, Any] | None:
    path = os.path.expanduser(text)
    is_address = may_hold_secret(text) and not os.path.isdir(os.path.dirname(path))
    return {"path": path} if not (is_address or os.path.isfile(path)) and _are_pictures(path) else None


def _are_pictures(path: str) -> bool:
    return _module("numbered").names_pictures(path)


def _replayed(text: str) -> dict[str, Any] | None:
    word, colon, path = text.partition(":")
    if word.lower() != "replay" or not colon:
        return None
    if not (fields := _pictures(path) or _file(path)) or _standard_input(path) or _is_pipe(fields["path"]):
        raise UsageError(f"source {without_secrets(text)!r}: write replay:FILE, with a video file or numbered pictures")
    return fields


def _files_of(spec: SourceSpec) -> Iterator[str]:
    if _are_pictures(spec.path):
        yield from (path for _, path in _module("numbered").list_pictures(spec.path))
    else:
        yield "/dev/stdin" if spec.path == STANDARD_INPUT else spec.path


def _open_camera(spec: SourceSpec, patient: bool) -> Source:
    return _module("cameras").open_camera(spec, patient)


def _footage(spec: SourceSpec, *, quiet: bool = False) -> Footage:
    is_pictures = spec.kind == "pictures" or (spec.kind == "replay" and _are_pictures(spec.path))
    reader = _module("numbered").NumberedPictures if is_pictures else _module("video").VideoSource
    return reader(spec.path, spec.size, spec.fps, quiet=quiet)


def _open_replay(spec: SourceSpec, patient: bool) -> Source:
    return _module("replay").Replay(spec.path, lambda quiet: _footage(spec, quiet=quiet))


_attached = partial(Scheme, open=_open_camera, camera=True, exclusive=True)
_networked = partial(Scheme, open=_open_camera, camera=True)
_recorded = partial(Scheme, open=lambda spec, _: _footage(spec), footage=True, files=_files_of)

# The first row that takes a text has it. A video file can be named almost anything, so it comes last.
SCHEMES = (
    _attached("auto", "", _word("auto"), may_use=(PICAMERA2, OPENCV)),
    _attached("picam", "picam[:N]", _numbered("picam"), needs=(PICAMERA2,), linux_only=True),
    _attached("usb", "usb:N", _numbered("usb"), needs=(OPENCV,)),
    _recorded("stdin", "- (standard input)", _standard_input, needs=(PYAV,)),
    _attached("device", "a /dev path", _device, needs=(OPENCV,), linux_only=True),
    _networked("rtsp", "rtsp://HOST/PATH", _address("rtsp"), needs=(PYAV,)),
    _networked("http", "http://HOST/PATH", _address("http", "https"), needs=(OPENCV,)),
    Scheme("demo", "demo", _word("demo"), lambda spec, _: _module("demo").open_demo(spec)),
    Scheme("replay", "replay:FILE", _replayed, _open_replay, may_use=(PYAV, OPENCV), files=_files_of),
    _recorded("pictures", "numbered pictures", _pictures, needs=(OPENCV,)),
    _recorded("video", "a video file", _file, needs=(PYAV,)),
)
FORMS = " or ".join(", ".join(scheme.form for scheme in SCHEMES if scheme.form).rsplit(", ", 1))


def parse_source(text: str) -> SourceSpec:
    """It touches no device. Raises UsageError for a text that can be no source."""
    for scheme in SCHEMES:
        if (fields := scheme.parse(text)) is not None:
            return SourceSpec(scheme.kind, **fields)
    raise UsageError(f"source {without_secrets(text)!r}: expected {FORMS}")


def scheme_of(spec: SourceSpec) -> Scheme:
    return {scheme.kind: scheme for scheme in SCHEMES}[spec.kind]
