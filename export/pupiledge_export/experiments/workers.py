"""Running an experiment's jobs through joblib: on this machine's cores, or on a Dask cluster."""

import importlib
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from pupiledge.errors import PupiledgeError
from pupiledge_export.training.parallel import explaining_lack_of_memory
from pupiledge_export.training.progress import counted
from pupiledge_export.training.threads import one_thread

CONNECT_SECONDS = 10

Result = TypeVar("Result")

log = logging.getLogger("pupiledge.experiment")


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    """Within this, `run_all` uses so many processes (by default one a core), or the scheduler's workers."""
    if scheduler is None:
        with parallel_config(n_jobs=jobs or -1), explaining_lack_of_memory():
            yield
        return
    try:
        distributed = importlib.import_module("distributed")
    except ImportError as error:
        raise PupiledgeError("--scheduler needs Dask here and on every worker: pip install distributed") from error
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PupiledgeError(f"no Dask scheduler answers at {scheduler} ({error})") from error
    with client:
        log.info("Waiting for a worker at %s", scheduler)
        client.wait_for_workers(1)
        with parallel_config("dask", n_jobs=-1):
            yield


def run_all(title: str, work: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> list[Result]:
    jobs = [delayed(_alone)(work, *call) for call in calls]
    log.info("%s: %d to do", title, len(jobs))
    return list(counted(Parallel(return_as="generator", batch_size=1)(jobs), title, len(jobs)))


def _alone(work: Callable[..., Result], *arguments: Any) -> Result:
    training_log = logging.getLogger("pupiledge.training")
    training_log.setLevel(logging.WARNING)
    try:
        with one_thread():
            return work(*arguments)
    finally:
        training_log.setLevel(logging.NOTSET)
