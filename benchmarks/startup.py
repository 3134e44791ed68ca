"""From the start of `pupiledge track demo` to its first record, against MediaPipe's time to its first result."""

import statistics
import subprocess
import sys
import time

from comparing import TRACK_DEMO, argument_parser, peer_command, require_faces, verdict


def seconds_to_first_line(who: str, command: list[str]) -> float:
    start = time.perf_counter()
    with subprocess.Popen([*command, "1"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout
        line = process.stdout.readline()
        seconds = time.perf_counter() - start
        errors = process.communicate()[1]
    if process.returncode:
        sys.exit(f"{who} failed:\n{errors}")
    require_faces(who, line.splitlines())
    return seconds


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    with peer_command(args.peer_python) as peer:
        pairs = [
            (seconds_to_first_line("pupiledge", TRACK_DEMO), seconds_to_first_line("MediaPipe", peer))
            for _ in range(1 + args.runs)
        ]
    ours, theirs = map(statistics.median, zip(*pairs[1:], strict=True))  # the first pair fills the file cache
    print(f"median of {args.runs} runs: pupiledge {ours:.3f} s, MediaPipe {theirs:.3f} s")
    return verdict("ratio", ours / theirs, 0.4)


if __name__ == "__main__":
    sys.exit(main())
