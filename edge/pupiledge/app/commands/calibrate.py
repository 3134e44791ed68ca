"""`pupiledge calibrate`: `track` with the calibration page served, or with --dots, from videos and their logs."""

import argparse
from pathlib import Path

from pupiledge.app.commands import track
from pupiledge.app.name_fields import filled_in, has_name_field
from pupiledge.app.settings import OPTIONS, Settings, flag_of, load_settings
from pupiledge.errors import UsageError
from pupiledge.sources.schemes import scheme_of
from pupiledge.system.files import check_target

_NOT_WITH_DOTS = ("out", "frames", "annotate", "save_frames", "save_count", "preview", "preview_address")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many = "; or with --dots several videos, with {name} in --calibration"
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=OPTIONS["source"].help + many)
    log = "calibrate from a video and this CSV of t,x,y, which says where the dot was; it needs no browser"
    parser.add_argument("--dots", metavar="LOG", help=log)
    out = "where to send records meanwhile, as for track; may be repeated (default: nowhere)"
    track.add_settings(parser, [name for name in OPTIONS if name not in ("source", "preview")], out=out)
    track.add_jobs(parser)
    parser.add_argument("--preview", action="store_const", const=True, help=argparse.SUPPRESS)  # it is always on


def run(args: argparse.Namespace) -> int:
    if args.dots is not None:
        return _from_dots(args)
    if len(args.sources) > 1 or has_name_field(args.calibration or ""):
        raise UsageError("several videos, or {name} in --calibration, need --dots with the log of each video's dots")
    flags = vars(args) | {"source": args.sources[0] if args.sources else None}

    def settings() -> Settings:
        given = load_settings(flags, args.config)
        return given._replace(preview=True, out=given.out or ())

    return track.run_session(settings, calibrating=True)


def _from_dots(args: argparse.Namespace) -> int:
    if unused := [name for name in _NOT_WITH_DOTS if getattr(args, name) is not None]:
        raise UsageError(f"{flag_of(unused[0])} does not go with --dots, which writes only the --calibration")
    settings = load_settings(vars(args), args.config)
    if (target := settings.calibration) is None:
        raise UsageError("--dots needs --calibration, with the file to write")
    dots, names_results = Path(args.dots).expanduser(), has_name_field(str(target))
    sources = track.sources_of(args, settings, names_results=names_results)
    if len(sources) > 1 or names_results:
        from pupiledge.app.batch.command import calibrate_many

        return calibrate_many(sources, settings, dots, args.jobs)
    if sources:
        settings = settings._replace(source=load_settings({"source": sources[0]}).source)
    if not scheme_of(settings.source).footage:
        raise UsageError("--dots is for a video that is already recorded; name its file")
    return _from_one_video(settings, filled_in(str(dots), settings.source.path), target)


def _from_one_video(settings: Settings, dots: Path, target: Path) -> int:
    from pupiledge.app.dot_video import check_replaceable, from_video

    check_target(target, [dots, settings.source.path], overwrite=settings.overwrite)
    check_replaceable(target)
    try:
        made = from_video(settings, settings._replace(calibration=None).tracker(), dots)
    except KeyboardInterrupt:
        print("Stopped, and no calibration is saved.")
        return 1
    check_target(target, (), overwrite=settings.overwrite)  # a file may have appeared meanwhile
    calibration, lag, followed, by_stretches = made.found
    calibration.save(target)
    left_out = "stretches of the dot's path" if by_stretches else "dots"
    print(f"Error: {calibration.error:.1%} of the screen's width, on {left_out} that were left out of the fit.")
    print(
        f"Offset: {lag.offset:+z.2f} s would bring the log's times into step with the video, give or take "
        f"{max(lag.doubt, 0.1):.1f} s. That allows {lag.delay:g} s for the eyes' own delay."
    )
    alone = "" if calibration.eyes == "both" else f" The {calibration.eyes} eye alone is used."
    print(f"The gaze was near the dot for {followed:.0%} of the time.{alone}")
    if calibration.screen_map.row is not None:
        print("The dots lie in about one row, so only left and right are calibrated.")
    print(f"The calibration is saved in {target}, and recordings call it {calibration.id}.")
    return int(made.damaged)
