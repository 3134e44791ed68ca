"""`pupiledge bench`: time each stage on each back end, as a report that can be pasted into a bug tracker."""

import argparse
import platform
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from pupiledge import Tracker, __version__
from pupiledge.app.profiling import profile
from pupiledge.engine import BACKENDS, choose_kernels
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path, onnx_path

SIZES = {"320x240": (320, 240), "640x480": (640, 480), "1280x720": (1280, 720), "1920x1080": (1920, 1080)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="BUNDLE", help="a model bundle (default: the shipped one)")
    parser.add_argument("--backend", action="append", choices=BACKENDS, help="may repeat (default: all installed)")
    parser.add_argument("--size", choices=SIZES, default="640x480", help="of the frames (default: 640x480)")
    parser.add_argument("--seconds", type=float, default=0.25, help="spent on each figure (default: 0.25)")


def _processor() -> str:
    """A Pi names its board under `Model`, a PC its processor under `model name`."""
    listing = Path("/proc/cpuinfo")
    rows = [line.partition(":") for line in (listing.read_text() if listing.exists() else "").splitlines()]
    facts = {name.strip(): value.strip() for name, _, value in rows}
    return facts.get("Model") or facts.get("model name") or platform.processor()


def _installed(model: Path | None) -> list[str]:
    has_graph = onnx_path(bundle_path(model)).is_file()
    present = {"native": find_spec("pupiledge._native"), "numpy": True, "onnx": has_graph and find_spec("onnxruntime")}
    return [backend for backend in BACKENDS if present[backend]]


def run(args: argparse.Namespace) -> int:
    if not 0 < args.seconds <= 60:
        raise UsageError(f"--seconds must be above 0 and at most 60, not {args.seconds}")
    columns: dict[str, dict[str, float]] = {}
    for backend in args.backend or _installed(args.model):
        tracker = Tracker(args.model, backend)
        kernels = None if backend == "onnx" else choose_kernels(backend)
        title = f"native ({tracker.kernel})" if backend == "native" else backend
        columns[title] = dict(profile(tracker, kernels, SIZES[args.size], args.seconds))

    print(f"pupiledge {__version__} on {_processor()} ({platform.machine()}, {platform.system()} {platform.release()})")
    print(f"Python {platform.python_version()}, NumPy {np.__version__}, {args.model or 'the default bundle'}")
    print(f"\n{f'CPU microseconds, {args.size}':<30}" + "".join(f"{title:>16}" for title in columns))
    for name in max(columns.values(), key=len):
        cells = (f"{timings[name]:.1f}" if name in timings else "-" for timings in columns.values())
        print(f"{name:<30}" + "".join(f"{cell:>16}" for cell in cells))
    return 0
