"""Adapt a bundle to a SIMULATED infrared camera with `pupiledge train --from`, and score it on frames it never saw.

All pictures are of 27 MUCT subjects that the bundle never trained on. The label file has 100 frames of ten of them,
with pupils only, each off by a random half pixel or so. Prints Markdown.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from infrared import infrared

from pupiledge import PupiledgeError, Tracker
from pupiledge.system.pictures import read_grey, write_picture
from pupiledge_export.adaptation.judging import Exam, Marks, objections, table
from pupiledge_export.datasets import LabelledFace, read_faces
from pupiledge_export.evaluation.validation import set_aside
from pupiledge_export.training.portraits import load_portraits

SUBJECTS, FRAMES, FRAMES_PER_SUBJECT = 27, 100, 10
LABEL_NOISE = 0.5  # pixels, in x and in y


def simulate(faces: Sequence[LabelledFace], folder: Path, rng: np.random.Generator) -> list[LabelledFace]:
    simulated = [replace(face, path=folder / f"{face.path.stem}.png") for face in faces]
    for face, copy in zip(faces, simulated, strict=True):
        assert face.pupils is not None and face.landmarks is not None
        write_picture(copy.path, infrared(read_grey(face.path), face.pupils, face.landmarks, rng))
    return simulated


def choose(faces: Sequence[LabelledFace], rng: np.random.Generator) -> list[LabelledFace]:
    """The frames to label. Each subject among them has further frames."""
    chosen = []
    for subject in rng.permutation(sorted({face.subject for face in faces})):
        own = [face for face in faces if face.subject == subject]
        if len(own) > FRAMES_PER_SUBJECT:
            chosen += [own[index] for index in rng.permutation(len(own))[:FRAMES_PER_SUBJECT]]
    return chosen[:FRAMES]


def write_labels(faces: Sequence[LabelledFace], path: Path, rng: np.random.Generator) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["file", "right_x", "right_y", "left_x", "left_y", "subject"])
        for face in faces:
            assert face.pupils is not None
            rows.writerow([face.path.name, *rng.normal(face.pupils, LABEL_NOISE).ravel(), face.subject])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds MUCT")
    parser.add_argument("--model", help="a bundle; default: the shipped one")
    parser.add_argument("--seed", type=int, default=0, help="chooses the subjects, the frames and the noise")
    args = parser.parse_args()

    base, rng = Tracker(args.model), np.random.default_rng(args.seed)
    muct = [face for face in read_faces(args.data) if face.dataset == "muct"]
    if not muct:
        parser.error(f"{args.data} does not hold MUCT")
    ordinary = [
        face
        for face in set_aside(muct, {"the model": base.bundle.recipe})
        if face.pupils is not None and face.landmarks is not None and np.isfinite(face.landmarks[36:48]).all()
    ]
    subjects = rng.permutation(sorted({face.subject for face in ordinary}))[:SUBJECTS]
    ordinary = [face for face in ordinary if face.subject in subjects]
    with tempfile.TemporaryDirectory() as scratch:
        labels, bundle = Path(scratch, "labels.csv"), Path(scratch, "adapted")
        simulated = simulate(ordinary, Path(scratch), rng)
        labelled = choose(simulated, rng)
        write_labels(labelled, labels, rng)
        command = ["train", str(labels), "--from", args.model or "shipped", "--out", str(bundle)]
        started = time.monotonic()
        if status := subprocess.run([sys.executable, "-m", "pupiledge", *command], stdout=sys.stderr).returncode:
            return status
        took, used = time.monotonic() - started, os.times().children_user + os.times().children_system
        print(f"Adapting to {len(labelled)} labelled frames took {took:.0f} s ({used:.0f} s of processor time).\n")

        seen, adapted = {face.subject for face in labelled}, Tracker(bundle)
        groups = {
            "A": (
                "simulated infrared, same subjects",
                [f for f in simulated if f.subject in seen and f not in labelled],
            ),
            "B": ("simulated infrared, other subjects", [f for f in simulated if f.subject not in seen]),
            "C": ("ordinary camera, other subjects", [f for f in ordinary if f.subject not in seen]),
        }
        columns: dict[str, Marks] = {}
        for key, (title, faces) in groups.items():
            print(f"- {key}: {title} ({len(faces)} frames of {len({face.subject for face in faces})} people)")
            exam = Exam(faces, load_portraits(faces), base.bundle.recipe["joint_eyes"], rng)
            columns |= {f"{key} before": exam.marks(base), f"{key} after": exam.marks(adapted)}
    print(f"\n{table(columns)}")
    shortfalls = [
        f"{key}: {text}" for key in "AB" for text in objections(columns[f"{key} before"], columns[f"{key} after"])
    ]
    for shortfall in shortfalls:
        print(shortfall, file=sys.stderr)
    return int(bool(shortfalls))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (PupiledgeError, OSError) as error:
        sys.exit(str(error))
