"""Count the instructions of a tracked 640x480 frame on emulated ARM, and estimate the time on each Pi from them.

It counts `Tracker.update` alone, and then the whole service, from which it estimates each board's highest frame rate.
NEON as it is installed stands against plain C built without auto-vectorisation. Needs what .ci/run installs.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from comparing import verdict
from interfaces.inputs import Inputs
from noise import noisy

from pupiledge.sources.demo import DemoScene

HERE = Path(__file__).resolve().parent
FRAMES = 90  # after the warm-up, enough to take in one of the tracker's periodic checks of the whole face
SERVICE_RATES = (30, 120)  # searches and checks come by the clock, so a faster camera's frame costs less
SERVICE_S, WARM_UP_S = 4, 1  # the rest takes in a thorough search
NEON_SHARE_LIMIT = 0.4
PLAIN_BUILD = {"CFLAGS": "-DNDEBUG -fwrapv -fno-tree-vectorize"}
KERNELS = {"aarch64": ("neon", "sdot", "plain"), "armv7": ("neon", "plain")}


class Board(NamedTuple):
    name: str
    core: str
    gigahertz: float
    per_cycle: tuple[float, float]  # instructions; an assumption, well under the core's issue width
    kernel: str = "neon"  # on a 64-bit system


BOARDS = (
    Board("Zero 2 W", "Cortex-A53", 1.0, (0.4, 0.8)),
    Board("Pi 4", "Cortex-A72", 1.5, (0.7, 1.4)),
    Board("Pi 5", "Cortex-A76", 2.4, (1.2, 2.4), "sdot"),
)


class Count(NamedTuple):
    extension: float
    python: float  # the interpreter, with NumPy and the C library

    @property
    def total(self) -> float:
        return self.extension + self.python


def run(*command: str | Path, **variables: str) -> str:
    """Return what the command wrote to standard error."""
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stderr


def marks_of(machine: str, kernel: str, plugin: Path, program: str, *arguments: object) -> list[Count]:
    """What was counted up to each of the guest's marks, from the one before."""
    folder = plugin.with_name(f"{machine}-{kernel == 'plain'}")
    if not folder.exists():
        run(HERE.parent / ".ci/arm-install", machine, folder, **PLAIN_BUILD if kernel == "plain" else {})
    variables = {"QEMU_PLUGIN": str(plugin), "PUPILEDGE_KERNEL": kernel, "PYTHONHASHSEED": "0"}
    if kernel == "sdot":
        variables["QEMU_CPU"] = "cortex-a76"
    told = run(folder / "python", HERE / program, *map(str, arguments), **variables)
    marks = [Count(*map(int, pair)) for pair in re.findall(r"^instructions (\d+) (\d+)$", told, re.MULTILINE)]
    if not any(mark.extension for mark in marks):
        sys.exit("no instruction was counted inside the extension")
    return marks


def count(machine: str, kernel: str, plugin: Path) -> Count:
    inside, outside = marks_of(machine, kernel, plugin, "instructions_guest.py", kernel, FRAMES)[-1]
    return Count(inside / FRAMES, outside / FRAMES)


def count_service(machine: str, kernel: str, plugin: Path, fps: int) -> np.ndarray:
    """The instructions of each frame, in all threads."""
    folder = plugin.parent
    if not (frames := folder / f"frames-{fps}.npy").exists():
        np.save(frames, list(noisy(map(DemoScene().frame, np.arange(SERVICE_S * fps) / fps))))
        Inputs(folder).calibration()
    marks = marks_of(machine, kernel, plugin, "instructions_service.py", folder, fps)
    return np.array([mark.total for mark in marks[WARM_UP_S * fps : SERVICE_S * fps]])


def report_tracker(machines: list[str], plugin: Path) -> int:
    counts = {machine: {kernel: count(machine, kernel, plugin) for kernel in KERNELS[machine]} for machine in machines}
    print(f"Instructions in Tracker.update, mean of {FRAMES} tracked frames of the demo:\n")
    print("| Machine | Kernel | C extension | Python and libraries | Total |\n|---|---|--:|--:|--:|")
    for machine, kernels in counts.items():
        for kernel, each in kernels.items():
            print(f"| {machine} | {kernel} | {each.extension:,.0f} | {each.python:,.0f} | {each.total:,.0f} |")

    print("\nEstimated milliseconds a frame. No board was timed: this is the total divided by the clock and")
    print("by an assumed range of instructions a cycle. The camera and the outputs are not included.\n")
    print(f"| Board | Core | GHz | Instructions a cycle | {' | '.join(machines)} |\n|{'---|' * (4 + len(machines))}")
    for name, core, gigahertz, (slow, fast), kernel in BOARDS:
        at_one_per_cycle = [each.get(kernel, each["neon"]).total / gigahertz / 1e6 for each in counts.values()]
        times = " | ".join(f"{ms / fast:.2f} to {ms / slow:.2f}" for ms in at_one_per_cycle)
        print(f"| {name} | {core} | {gigahertz} | {slow} to {fast} | {times} |")

    print()
    return max(
        verdict(f"{machine}, NEON's total over plain C's", each["neon"].total / each["plain"].total, NEON_SHARE_LIMIT)
        for machine, each in counts.items()
    )


def report_service(machine: str, plugin: Path) -> None:
    kernels = [kernel for kernel in KERNELS[machine] if kernel != "plain"]
    counts = {(kernel, fps): count_service(machine, kernel, plugin, fps) for kernel in kernels for fps in SERVICE_RATES}
    print(f"\nInstructions of the whole service on {machine}, without those of Linux and of the camera's library:\n")
    print("| Kernel | Frames a second | Mean frame | Longest frame |\n|---|--:|--:|--:|")
    for (kernel, fps), each in counts.items():
        print(f"| {kernel} | {fps} | {each.mean():,.0f} | {each.max():,.0f} |")
    print(f"\nEstimated from the counts at {max(SERVICE_RATES)} fps, for one core:\n")
    print("| Board | Highest rate | Longest frame |\n|---|--:|--:|")
    for name, _, gigahertz, per_cycle, kernel in BOARDS:
        each = counts[kernel if kernel in kernels else "neon", max(SERVICE_RATES)]
        slow, fast = np.multiply(per_cycle, gigahertz * 1e9)
        rates = f"{slow / each.mean():,.0f} to {fast / each.mean():,.0f} fps"
        print(f"| {name} | {rates} | {1e3 * each.max() / fast:.1f} to {1e3 * each.max() / slow:.1f} ms |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machine", choices=["aarch64", "armv7"], help="default: both")
    parser.add_argument("--only", choices=["tracker", "service"], help="default: both")
    args = parser.parse_args()
    machines = [args.machine] if args.machine else ["aarch64", "armv7"]
    with tempfile.TemporaryDirectory() as scratch:
        plugin = Path(scratch, "plugin.so")
        run("gcc", "-O2", "-shared", "-fPIC", HERE / "instructions_plugin.c", "-o", plugin)
        status = 0 if args.only == "service" else report_tracker(machines, plugin)
        for machine in machines if args.only != "tracker" else ():
            report_service(machine, plugin)
    return status


if __name__ == "__main__":
    sys.exit(main())
