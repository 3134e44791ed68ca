"""The peak resident memory of `pupiledge track demo --frames 60`, and of MediaPipe on the same frames."""

import sys

from comparing import TRACK_DEMO, argument_parser, output_of, peer_command, require_faces, verdict

FRAMES = 60
# A child's peak starts at its parent's size, so the parent must be a small process and not this one.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


def output_and_peak(command: list[str]) -> tuple[list[str], float]:
    """A command's lines, and its peak resident memory in megabytes."""
    *lines, kibibytes = output_of([sys.executable, "-S", "-c", _LAUNCHER, *command])
    return lines, int(kibibytes) * 1024 / 1e6


def peak_megabytes(who: str, command: list[str]) -> float:
    records, megabytes = output_and_peak([*command, str(FRAMES)])
    require_faces(who, records)
    return megabytes


def main() -> int:
    args = argument_parser(__doc__).parse_args()
    with peer_command(args.peer_python) as peer:
        ours, theirs = peak_megabytes("pupiledge", TRACK_DEMO), peak_megabytes("MediaPipe", peer)
    print(f"pupiledge {ours:.1f} MB, MediaPipe {theirs:.1f} MB, ratio {ours / theirs:.3f}")
    return verdict("megabytes", ours, 42)


if __name__ == "__main__":
    sys.exit(main())
