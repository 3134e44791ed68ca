"""`pupiledge track` and `calibrate` with several videos, or with {name} in what they write."""

import logging
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.planning import plan, plan_from_dots
from pupiledge.app.batch.reporting import Progress, table
from pupiledge.app.batch.workers import Workers
from pupiledge.app.settings import Settings
from pupiledge.errors import UsageError
from pupiledge.loop import POLL_S
from pupiledge.system.cores import usable_cores
from pupiledge.system.files import remove_abandoned_scratch

log = logging.getLogger(__name__)


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM only add to this list, so that a second one cannot cut the clearing up short."""
    requests: list[int] = []
    with ExitStack() as restoring:
        for number in (signal.SIGINT, signal.SIGTERM):
            restoring.callback(signal.signal, number, signal.signal(number, lambda got, _: requests.append(got)))
        yield requests


def _folders(jobs: Sequence[Job]) -> set[Path]:
    return {target.parent for job in jobs if job.size for target in job.targets}


def _make_folders(jobs: Sequence[Job]) -> None:
    for folder in _folders(jobs):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot make the folder {folder}: {error.strerror}") from error


def track_many(sources: Sequence[str], settings: Settings, most_workers: int | None) -> int:
    """Returns the exit status."""
    return _do(plan(sources, settings), most_workers)


def calibrate_many(sources: Sequence[str], settings: Settings, dots: Path, most_workers: int | None) -> int:
    return _do(plan_from_dots(sources, settings, dots), most_workers)


def _do(jobs: Sequence[Job], most_workers: int | None) -> int:
    if not jobs:
        raise UsageError("{name} stands for a video file's name, and no video file is given")
    started = time.monotonic()
    _make_folders(jobs)
    progress = Progress(jobs)
    with _stop_requests() as stop:
        with Workers(jobs, most_workers or usable_cores()) as workers:
            while workers.have_work and not stop:
                for job, news in workers.news(POLL_S):
                    if not stop or (isinstance(news, Result) and news.frames):  # the signal may have hit workers too
                        progress.note(job, news)
                progress.show()
        for folder in _folders(jobs):  # a worker that was slow to stop has been killed
            remove_abandoned_scratch(folder)
        progress.clear()
        if len(progress.results) < len(jobs):
            log.warning("stopped after %d of %d videos; what is finished is kept", len(progress.results), len(jobs))
        results = [progress.results.get(job.video) or Result(job.video, "stopped") for job in jobs]
    print(table(results, time.monotonic() - started))
    return int(any(result.status in ("failed", "damaged") for result in results))
