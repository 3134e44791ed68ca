"""Keeping the numerical libraries to one thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """The pictures and matrices are too small to share out, and one thread gives the same sums wherever it runs."""
    cv2.setNumThreads(1)
    os.environ["PJRT_NPROC"] = "1"  # JAX sizes its pools by this when it first computes
    with threadpool_limits(1):
        yield
