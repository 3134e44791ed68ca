"""Processes that each work on one video at a time.

The standard library's pools lose every job when one process dies, and cannot stop a job that has begun.
"""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple, Self, cast

from pupiledge.app.batch.calibrating import calibrate_video
from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.tracking import track_video
from pupiledge.system.cores import ctrl_c_held_back, keep_workers_to_one_thread

STOPPING_S = 1.5  # then a worker is killed
_MOST_ON_WINDOWS = 60  # it can wait for no more pipes at once


def _work(pipe: Connection) -> None:
    """Ends when the other end is closed, on purpose or by a kill. In mid-video, sending the progress finds that out."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.pop("NOTIFY_SOCKET", None)  # a worker is not the service
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            job = pipe.recv()
            try:
                result = (calibrate_video if job.dots else track_video)(job, pipe.send)
            except Exception as error:  # such as a lack of memory
                result = Result(job.video, "failed", messages=(repr(error),))
            pipe.send(result)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


class _Busy(NamedTuple):
    process: BaseProcess
    job: Job


class Workers:
    """Leaving the block stops them all."""

    def __init__(self, jobs: Iterable[Job], count: int) -> None:
        self._count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._waiting = deque(sorted(jobs, key=lambda job: -job.size))  # so that no long video is left to run alone
        self._busy: dict[Connection, _Busy] = {}
        self._processes: list[BaseProcess] = []
        keep_workers_to_one_thread()

    @property
    def have_work(self) -> bool:
        return bool(self._waiting or self._busy)

    def news(self, timeout: float) -> Iterator[tuple[Job, Result | float]]:
        """What has been heard by then: a job's result, or the share of it that is done."""
        while self._waiting and len(self._busy) < self._count:
            self._give_next(*self._start())
        try:
            ready = cast("list[Connection]", wait(list(self._busy), timeout))
        except InterruptedError:  # Ctrl-C on Windows
            return
        for pipe in ready:
            process, job = self._busy[pipe]
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                del self._busy[pipe]
                pipe.close()
                message = Result(job.video, "failed", messages=(_how_it_ended(process),))
            else:
                if isinstance(message, Result):
                    self._give_next(pipe, process)
            yield job, message

    def _start(self) -> tuple[Connection, BaseProcess]:
        context = multiprocessing.get_context("spawn")  # the one method that every system has
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs,), daemon=True)
        with theirs, ctrl_c_held_back():
            process.start()
        self._processes.append(process)
        return ours, process

    def _give_next(self, pipe: Connection, process: BaseProcess) -> None:
        if self._waiting:
            self._busy[pipe] = _Busy(process, self._waiting.popleft())
            with suppress(OSError):  # its death shows when the pipe is next read
                pipe.send(self._busy[pipe].job)
        else:
            del self._busy[pipe]
            pipe.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in self._busy:
            pipe.close()
        deadline = time.monotonic() + STOPPING_S
        for process in self._processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
        for process in self._processes:
            process.join(STOPPING_S)


def _how_it_ended(process: BaseProcess) -> str:
    process.join(STOPPING_S)
    code = process.exitcode or 0
    return f"the process that tracked it died ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})"
