"""Writing a model as a bundle, with its test vectors, once it has been checked."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pupiledge.app import selftest
from pupiledge.engine.definition import NumpyKernels
from pupiledge.engine.kernels.lines import eye_line
from pupiledge.engine.onnx import npz_digest
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.model import bundle
from pupiledge.model.bundle import onnx_path
from pupiledge.model.parts import Model
from pupiledge.sources.demo import DemoScene
from pupiledge.system.files import replacing
from pupiledge.tracker import Tracker
from pupiledge.vision.eyes import eye_starts
from pupiledge.vision.faces import FaceFinder
from pupiledge_export.onnx_graph import to_onnx

VECTOR_PICTURE = np.s_[44:132, 116:204]  # the face, in the demo's 320x240 picture


def with_vectors(model: Model) -> Model:
    """The vectors are a small public-domain portrait, and starts on its face, over its edges and far too large."""
    scene = DemoScene((320, 240))
    rows, columns = VECTOR_PICTURE
    right, left = (
        np.rint(256 * (np.array(pupil) - (columns.start, rows.start))).astype(int) for pupil in scene.pupils(0)
    )
    line = eye_line(tuple(np.concatenate([right, right, left, left]).tolist()))
    lines = [line, line._replace(x=0, dy=line.dx // 2), line._replace(dx=5 * line.dx)]
    engine, joint = NumpyKernels().engine(model), model.joint_eyes
    inputs = {
        "picture": scene.frame(0)[VECTOR_PICTURE].copy(),
        "face_starts": np.array([FaceFinder(model, engine).start(line) for line in lines], np.int32),
        "eye_starts": np.array([start for line in lines for start in eye_starts(line, joint)], np.int32),
    }
    return replace(model, vectors=inputs | selftest.results(engine, inputs))


def check_bundle_folder(folder: Path) -> None:
    if folder.suffix == ".npz" or folder.is_file():
        raise UsageError(f"{folder}: a bundle is written to a folder, not to a file")


def publish(model: Model, folder: Path) -> None:
    """Write or replace the bundle in `folder`. If a check fails, what was there stays."""
    check_bundle_folder(folder)
    model = with_vectors(model)
    folder.mkdir(parents=True, exist_ok=True)
    npz = folder / bundle.NPZ_NAME
    # The graph holds the NPZ's digest, so the onnx back end notices if only one of the two was replaced.
    with replacing(npz) as new_npz, replacing(onnx_path(npz)) as new_onnx:
        bundle.save(model, new_npz)
        new_onnx.write_bytes(to_onnx(model, npz_digest(new_npz)).SerializeToString())
        for backend, name in ((None, "this machine's kernel"), ("onnx", "the ONNX graph")):
            if wrong := selftest.differences(Tracker(new_npz, backend)):
                raise PupiledgeError(f"{name} disagrees with the definition on {', '.join(wrong)}; nothing was written")
