"""From videos and options to jobs. Whatever would be wrong for the whole run is refused here, before any work."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pupiledge.app.batch.job import Job
from pupiledge.app.batch.receipts import recipe_of
from pupiledge.app.dot_file import read_dot_log
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.name_fields import filled_in, has_name_field
from pupiledge.app.settings import OPTIONS, Settings, load_settings
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path
from pupiledge.sinks import parse_destination
from pupiledge.sinks.recording.destination import Recording
from pupiledge.sinks.recording.naming import TIME_FIELD
from pupiledge.sources import SourceSpec, parse_source
from pupiledge.system.extras import require_pyav
from pupiledge.system.names import files_matching
from pupiledge.system.pictures import has_picture_suffix

_EXAMPLE = '--out "results/{name}.csv"'


def plan_videos(videos: Iterable[str | os.PathLike[str]], **options: Any) -> list[Job]:
    """A job for each video. `options` are the keys of the configuration file. Writes nothing. Raises PupiledgeError."""
    return plan(_texts(videos), _settings(options))


def plan_calibrations(
    videos: Iterable[str | os.PathLike[str]], *, dots: str | os.PathLike[str], **options: Any
) -> list[Job]:
    """As `plan_videos`, for jobs that write each video's `calibration` from its log of `dots`."""
    return plan_from_dots(_texts(videos), _settings(options), Path(dots).expanduser())


def _texts(videos: Iterable[str | os.PathLike[str]]) -> list[str]:
    return [os.fspath(videos)] if isinstance(videos, str | os.PathLike) else [os.fspath(each) for each in videos]


def _settings(options: dict[str, Any]) -> Settings:
    if unknown := options.keys() - (OPTIONS.keys() - {"source"}):
        raise UsageError(f"there is no option {min(unknown)!r}")
    return load_settings({name: _as_in_toml(value) for name, value in options.items()})


def _as_in_toml(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_as_in_toml, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def plan(videos: Sequence[str], settings: Settings) -> list[Job]:
    sources = [_video_file(text, number) for number, text in enumerate(videos, 1)]
    if len(videos) > 1 and all(has_picture_suffix(video) and not video.lower().endswith(".gif") for video in videos):
        raise UsageError(
            'these are pictures: to track them as one video, put the pattern in quotes, as in "frames/*.png" --fps 30. '
            "For still pictures use pupiledge locate"
        )
    patterns = list(map(_recording_pattern, settings.out or ()))
    _check_options(settings, patterns)
    return _jobs(videos, sources, settings, patterns, None)


def plan_from_dots(videos: Sequence[str], settings: Settings, dots: Path) -> list[Job]:
    sources = [_video_file(text, number) for number, text in enumerate(videos, 1)]
    if not has_name_field(str(settings.calibration)):
        raise UsageError('several videos need a calibration each, as with --calibration "calibrations/{name}.json"')
    if not has_name_field(str(dots)):
        read_dot_log(dots)  # or every video would fail alike
    require_pyav("reading a video")
    return _jobs(videos, sources, settings._replace(out=None, annotate=None), [], dots)


def _jobs(
    videos: Sequence[str], sources: Sequence[SourceSpec], settings: Settings, patterns: Sequence[str], dots: Path | None
) -> list[Job]:
    if not sources:
        return []
    settings = settings._replace(source=sources[0], model=settings.model and bundle_path(settings.model).absolute())
    tracker = settings._replace(calibration=None).tracker()
    if not has_name_field(str(settings.calibration)):
        KeptCalibration(settings, tracker)  # or every video would fail alike
    recipe = recipe_of(settings)
    jobs: dict[object, Job] = {}
    for video, source in zip(videos, sources, strict=True):
        job = Job(
            video,
            os.path.getsize(source.path) if os.path.isfile(source.path) else 0,
            settings._replace(source=source, calibration=_own(settings.calibration, source)),
            tuple(filled_in(pattern, source.path).absolute() for pattern in patterns),
            _own(settings.annotate, source),
            recipe,
            _own(dots, source),
        )
        jobs.setdefault((os.path.realpath(source.path), job.targets), job)  # wildcards may overlap
    _check_clashes(list(jobs.values()))
    return list(jobs.values())


def _own(pattern: Path | None, source: SourceSpec) -> Path | None:
    return pattern and filled_in(str(pattern), source.path).absolute()


def _video_file(text: str, number: int) -> SourceSpec:
    source = parse_source(text)
    if source.kind != "video":  # not quoted, as a camera's address can hold a password
        raise UsageError(f"source {number} ({source.kind}) is not a video file; track it alone, without {{name}}")
    if ("*" in text or "?" in text) and not os.path.lexists(source.path):
        cure = "list its files, as with glob.glob" if files_matching(source.path) else "no file matches it"
        raise UsageError(f"{text} is a wildcard: {cure}")
    return source._replace(path=str(Path(source.path).absolute()))


def _recording_pattern(text: str) -> str:
    destination = parse_destination(text)
    if not isinstance(destination, Recording):
        raise UsageError(f"destination {text!r} cannot keep videos apart; give each a file, as in {_EXAMPLE}")
    if destination.limits.splits:
        raise UsageError(f"destination {text!r}: split and keep do not go with {{name}} or with several videos")
    return destination.target


def _check_options(settings: Settings, patterns: Sequence[str]) -> None:
    for flag, value in (("--preview", settings.served_at), ("--save-frames", settings.save_frames)):
        if value is not None:
            raise UsageError(f"{flag} is for one source; it does not go with {{name}} or with several videos")
    if settings.annotate:
        from pupiledge.viewers.annotate import open_annotator

        open_annotator(settings.annotate, lambda: NotImplemented)  # checks the suffix; nothing is written yet
        patterns = [*patterns, str(settings.annotate)]
    if not patterns:
        raise UsageError(f"several videos need a file each: add {_EXAMPLE}")
    for pattern in patterns:
        if not has_name_field(pattern):
            raise UsageError(f"{pattern} would be the same file for every video: put {{name}} in it, as in {_EXAMPLE}")
        if TIME_FIELD in pattern:
            raise UsageError(f"{pattern}: with {TIME_FIELD} in its name, a finished result could not be found again")
    require_pyav("reading a video")


def _place(path: str | Path) -> str:
    return os.path.realpath(path).casefold()  # Windows, macOS and memory cards ignore letter case


def _check_clashes(jobs: Sequence[Job]) -> None:
    readers = {_place(job.settings.source.path): job for job in jobs}
    writers: dict[str, Job] = {}
    for job in jobs:
        for target in job.targets:
            place = _place(target)
            if place in readers:
                raise UsageError(f"{readers[place].video} is one of the videos and also a result; use another folder")
            if other := writers.get(place):
                differ = len({filled_in("{folder}", each.settings.source.path) for each in (job, other)}) > 1
                cure = "use both {folder} and {name}" if differ else "rename one, or write it elsewhere"
                raise UsageError(f"{other.video} and {job.video} would both be written to {target}: {cure}")
            writers[place] = job
