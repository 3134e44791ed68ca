"""Training the independent parts of a run side by side."""

import logging
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from joblib import Parallel, cpu_count, delayed

from pupiledge.errors import PupiledgeError
from pupiledge_export.training.run import Run
from pupiledge_export.training.threads import one_thread

PARTS = ("eye", "face", "head", "svr")


def train(run: Run, jobs: int | None = None) -> None:
    workers = min(jobs or cpu_count(), len(PARTS))
    with explaining_lack_of_memory():
        Parallel(workers)(delayed(_train_part)(run, part) for part in PARTS)
    run.model()  # its last step needs every part


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    cure = "use fewer --jobs, or fewer pictures in the recipe"
    try:
        yield
    except MemoryError as error:
        raise PupiledgeError(f"there is not enough memory; {cure}") from error
    except BrokenExecutor as error:
        raise PupiledgeError(f"a worker process was killed, most likely for lack of memory; {cure}") from error


def _train_part(run: Run, part: str) -> None:
    logging.basicConfig(format="%(message)s")  # a worker process starts with no logging
    logging.getLogger("pupiledge").setLevel(logging.INFO)
    with one_thread():
        getattr(run, part)
