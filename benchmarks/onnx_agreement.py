"""How closely the onnx back end follows the native one on a folder of labelled pictures, and at what cost in time."""

import argparse
import time

import numpy as np

from pupiledge import Tracker
from pupiledge.sources.demo import DemoScene
from pupiledge.system.pictures import read_grey
from pupiledge_export.datasets import read_faces

STREAM_FRAMES = 300


def stream_seconds(tracker: Tracker) -> float:
    scene, started = DemoScene(), time.process_time()
    for t in np.arange(STREAM_FRAMES) / 30:
        tracker.update(scene.frame(t), t)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model")
    parser.add_argument("--eyes", default="sdm")
    args = parser.parse_args()
    native, onnx = (Tracker(args.model, backend, args.eyes) for backend in ("native", "onnx"))
    pictures = (read_grey(face.path) for face in read_faces(args.data))
    pairs = [(native.locate(grey), onnx.locate(grey)) for grey in pictures]
    same, found = sum(ours == theirs for ours, theirs in pairs), sum(ours.face for ours, _ in pairs)
    print(f"Identical samples on {same} of {len(pairs)} pictures; {found} have a face.")
    print(f"On the demo, onnx takes {stream_seconds(onnx) / stream_seconds(native):.0f} times native's CPU time.")


if __name__ == "__main__":
    main()
