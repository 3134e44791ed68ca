"""Print the CPU time of each interface, that of its floor, and their ratio, as a Markdown table."""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # the other benchmarks are there

from comparing import restart_isolated

from interfaces import files, library, live, workstation
from interfaces.inputs import Inputs
from interfaces.rows import Row

ROWS = [*library.ROWS, *live.ROWS, *files.ROWS, *workstation.ROWS]


def _in_words(seconds: float) -> str:
    unit, scale = next((each for each in (("s", 1), ("ms", 1e-3)) if seconds >= each[1]), ("µs", 1e-6))
    return f"{seconds / scale:.{int(seconds / scale < 10)}f} {unit}"


def _print_table(rows: list[Row]) -> None:
    print("| Row | For each | CPU time | Floor | Ratio | The floor is |\n|---|---|--:|--:|--:|---|")
    for row in rows:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["STATE_DIRECTORY"] = folder  # or a camera would get this user's calibration
            ours, floor = row.measure(Inputs(Path(folder)))
        cells = row.name, row.unit, _in_words(ours), _in_words(floor), f"{ours / floor:.2f}", row.floor
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/interfaces", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="time only the rows whose names hold one of these")
    parser.add_argument("--list", action="store_true", help="print the rows' names, and time nothing")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    for name in args.names:
        if not any(row.is_called(name) for row in ROWS):
            parser.error(f"no row's name holds {name!r}; --list prints them")
    rows = [row for row in ROWS if not args.names or any(map(row.is_called, args.names))]
    if args.list:
        print(*(row.name for row in rows), sep="\n")
        return
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, which would count
    if not args.isolated:
        restart_isolated()
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:  # LSL announces itself wherever it can
        sys.exit("this is not an empty network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    logging.disable(logging.INFO)
    _print_table(rows)


main()
