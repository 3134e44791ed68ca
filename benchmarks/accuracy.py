"""Score pupiledge and MediaPipe on the same pixels: BioID, and MUCT's validation subjects under harder conditions.

Prints Markdown tables and writes BioID's error curves. 300-W is left out because its pupil labels came from MediaPipe.
"""

import json
import logging
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from comparing import argument_parser

from pupiledge import PupiledgeError, Tracker
from pupiledge.files import replacing
from pupiledge_export.datasets import read_faces
from pupiledge_export.evaluation.conditions import CONDITIONS
from pupiledge_export.evaluation.curves import error_curves
from pupiledge_export.evaluation.scoring import Locator, evaluate
from pupiledge_export.evaluation.tables import markdown
from pupiledge_export.evaluation.validation import set_aside


@contextmanager
def mediapipe(python: str) -> Iterator[Locator]:
    """MediaPipe in a process of its own, since it needs other versions of NumPy and OpenCV."""
    command = [python, str(Path(__file__).with_name("mediapipe_stills.py"))]
    with (
        tempfile.TemporaryFile("w+") as chatter,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=chatter) as peer,
    ):

        def locate(grey: np.ndarray) -> SimpleNamespace:
            assert peer.stdin and peer.stdout
            with suppress(BrokenPipeError):
                peer.stdin.write(b"%d %d\n" % grey.shape + grey.tobytes())
                peer.stdin.flush()
            if not (answer := peer.stdout.readline()):
                chatter.seek(0)
                raise PupiledgeError(f"{python} failed:\n{chatter.read()[-2000:]}")
            if (pupils := json.loads(answer)) is None:
                return SimpleNamespace(face=False)
            right, left = (SimpleNamespace(x=x, y=y) for x, y in pupils)
            return SimpleNamespace(face=True, right=right, left=left)

        yield SimpleNamespace(locate=locate)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds BioID and MUCT")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    parser.add_argument("--curves", type=Path, default=Path("error-curves.svg"), help="default: %(default)s")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="a quick trial on every Nth picture")
    args = parser.parse_args()
    if not shutil.which(args.peer_python):
        parser.error(f"{args.peer_python} is not a program")
    if args.every < 1:
        parser.error("--every must be 1 or more")

    tracker, faces = Tracker(args.model), read_faces(args.data)
    bioid, muct = ([face for face in faces if face.dataset == name] for name in ("bioid", "muct"))
    if not bioid or not muct:
        parser.error(f"{args.data} must hold both BioID and MUCT")
    unseen = set_aside(muct, {"pupiledge": tracker.bundle.recipe})

    with mediapipe(args.peer_python) as peer:
        trackers: dict[str, Locator] = {"pupiledge": tracker, "MediaPipe": peer}
        stills = evaluate(trackers, bioid[:: args.every])
        print(markdown(stills), end="\n\n", flush=True)
        errors = {name: results.errors() for name, results in stills.results.items()}
        with replacing(args.curves) as scratch:
            scratch.write_text(error_curves(f"BioID, {len(stills.faces):,} pictures, labels moved by -0.5 px", errors))
        validation = evaluate(trackers, unseen[:: args.every], CONDITIONS)
        print(markdown(validation))
    return 1 if stills.unreadable or validation.unreadable else 0


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        sys.exit(main())
    except (PupiledgeError, OSError) as error:
        sys.exit(str(error))
