"""Training the independent parts of a run side by side."""

import logging

import cv2
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from pupiledge_export.training.run import Run

PARTS = ("eye", "face", "svr")


def train(run: Run, jobs: int | None = None) -> None:
    workers = min(jobs or cpu_count(), len(PARTS))
    Parallel(workers)(delayed(_train_part)(run, part) for part in PARTS)


def _train_part(run: Run, part: str) -> None:
    logging.basicConfig(format="%(message)s")  # a worker process starts with no logging
    logging.getLogger("pupiledge").setLevel(logging.INFO)
    # The pictures and matrices are too small to share out, and one thread gives the same sums every time.
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        getattr(run, part)
