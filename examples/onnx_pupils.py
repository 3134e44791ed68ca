"""Pupils from model.onnx, with onnxruntime and NumPy alone.

    python examples/onnx_pupils.py MODEL.onnx PICTURE.npy LEFT TOP RIGHT BOTTOM

The picture is a 2-D uint8 array, and the four numbers are a face detector's box.
"""

import os
import sys

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when onnxruntime starts
import onnxruntime

model, picture, *box = sys.argv[1:]

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1  # more threads would spin between frames
options.log_severity_level = 3  # no warning about the optional inputs
session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

# On video, pass the last frame's "landmarks" as the start for as long as "face" is true.
inputs = {"picture": np.load(picture), "start": np.array(box, np.float32).reshape(2, 2)}
face, pupils, openness, confidence = session.run(["face", "pupils", "openness", "confidence"], inputs)
if not face[0]:
    sys.exit("There is no face in that box.")
for eye, (x, y), opened, sure in zip(("right", "left"), pupils, openness, confidence, strict=True):
    print(f"{eye} pupil: x {x:.2f} y {y:.2f} openness {opened:.2f} confidence {sure:.2f}")
