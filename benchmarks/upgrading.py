"""Measure what a change of model does to a calibration, and how the released models read a gaze beside the shipped one.

The readings are the table READINGS of behaviour/calibration_file.py. It needs the `export` extra,
and takes the released models from git's history.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from calibrating import FIRST_SEED, errors, fitted, looks_of
from desks import DESKS, Sitter
from looking import read_sittings

from pupiledge import PupiledgeError, Sample, Tracker
from pupiledge.system.pictures import read_grey

RELEASE = "fcd2d92"  # 0.2.0
PORTRAITS = 600


def released_models(folder: Path) -> list[str]:
    paths = [folder / f"{name}.npz" for name in ("default", "free")]
    for path in paths:
        command = ["git", "show", f"{RELEASE}:models/{path.stem}/model.npz"]
        path.write_bytes(subprocess.check_output(command, cwd=Path(__file__).parent))
    return list(map(str, paths))


def gazes_of(samples: list[Sample]) -> np.ndarray:
    return np.array([sample.gaze[:2] if sample.gaze and sample.gaze.valid else (np.nan, np.nan) for sample in samples])


def print_readings(model: str | None, released: list[str], folder: Path) -> None:
    """The gains come from rendered people who look about, and the offsets from portraits of real people."""
    paths = sorted(folder.rglob("*.jpg"))
    pictures = [read_grey(path) for path in paths[:: len(paths) // PORTRAITS + 1]]
    rendered, real = {}, {}
    for bundle in (model, *released):
        sitter, tracker = Sitter(bundle), Tracker(bundle)
        people = [sitter.looks(desk.dots(seed)) for seed, desk in enumerate([*DESKS.values()] * 2, FIRST_SEED - 100)]
        gazes = np.array([gazes_of([sample for sample, _ in looks]) for looks in people])
        rendered[bundle] = np.nan_to_num(gazes - np.nanmean(gazes, axis=1, keepdims=True))
        real[bundle] = gazes_of([tracker.locate(picture) for picture in pictures])
    for bundle in released:
        gain = (rendered[bundle] * rendered[model]).sum(axis=(0, 1)) / (rendered[model] ** 2).sum(axis=(0, 1))
        offset = np.nanmedian(real[bundle] - gain * real[model], axis=0)
        print(f"{Tracker(bundle).bundle.fingerprint}: gains {gain.round(2)}, offsets {offset.round(1)}")


def print_errors(model: str | None, released: list[str], folder: Path) -> None:
    """Each dot of each real sitting, after calibrating on the sitting's other dots."""
    today = read_sittings(Tracker(model), folder)
    for bundle in released:
        own, carried = [], []
        for name, shots in read_sittings(Tracker(bundle), folder).items():
            then, now, aspect = looks_of(shots), looks_of(today[name]), shots[0].label["aspect"]
            for dot in range(len(shots)):
                calibration = fitted(then[:dot] + then[dot + 1 :])
                own += errors(calibration, [then[dot]], aspect)
                carried += errors(calibration, [now[dot]], aspect)
        print(f"Median error with {Path(bundle).name}: {np.median(own):.3g}; carried over: {np.median(carried):.3g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds gaze/ and muct/")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    parser.add_argument("--readings", action="store_true", help="measure the readings, and not the errors")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        released = released_models(Path(scratch))
        if args.readings:
            print_readings(args.model, released, args.data / "muct")
        else:
            print_errors(args.model, released, args.data / "gaze")


if __name__ == "__main__":
    try:
        main()
    except (PupiledgeError, OSError) as error:
        raise SystemExit(str(error)) from error
