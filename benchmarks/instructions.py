"""Count the instructions of a tracked 640x480 frame on emulated ARM, and estimate the time on each Pi from them.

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

from comparing import verdict

HERE = Path(__file__).resolve().parent
FRAMES = 90  # after the warm-up, enough to take in one of the tracker's periodic checks of the whole face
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


def count(machine: str, kernel: str, plugin: Path) -> Count:
    folder = plugin.with_name(f"{machine}-{kernel == 'plain'}")
    if not folder.exists():
        run(HERE.parent / ".ci/arm-install", machine, folder, **PLAIN_BUILD if kernel == "plain" else {})
    variables = {"QEMU_PLUGIN": str(plugin), "PUPILEDGE_KERNEL": kernel, "PYTHONHASHSEED": "0"}
    if kernel == "sdot":
        variables["QEMU_CPU"] = "cortex-a76"
    marks = run(folder / "python", HERE / "instructions_guest.py", kernel, str(FRAMES), **variables)
    inside, outside = map(int, re.findall(r"^instructions (\d+) (\d+)$", marks, re.MULTILINE)[-1])
    if not inside:
        sys.exit("no instruction was counted inside the extension")
    return Count(inside / FRAMES, outside / FRAMES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machine", choices=["aarch64", "armv7"], help="default: both")
    args = parser.parse_args()
    machines = [args.machine] if args.machine else ["aarch64", "armv7"]
    with tempfile.TemporaryDirectory() as scratch:
        plugin = Path(scratch, "plugin.so")
        run("gcc", "-O2", "-shared", "-fPIC", HERE / "instructions_plugin.c", "-o", plugin)
        counts = {
            machine: {kernel: count(machine, kernel, plugin) for kernel in KERNELS[machine]} for machine in machines
        }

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


if __name__ == "__main__":
    sys.exit(main())
