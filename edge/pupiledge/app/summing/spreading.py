"""Summing up a study's sittings on every core."""

import itertools
import multiprocessing
import signal
from collections.abc import Generator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from pupiledge.app.summing.sitting import Summed, Task, sum_up
from pupiledge.errors import PupiledgeError
from pupiledge.system.cores import ctrl_c_held_back, keep_workers_to_one_thread, usable_cores

BYTES_A_WORKER = 24 << 20  # about a second's work, which is three times what starting it costs
MOST_WORKERS = 8  # the main process cannot take in more


def _work(pipe: Connection) -> None:
    """Sending waits for the other end, so results do not pile up, and it fails once the other end has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        for task in pipe.recv():
            try:
                result: Summed | Exception = sum_up(task)
            except (PupiledgeError, OSError) as error:
                result = error
            pipe.send(result)


def summed_up(tasks: Sequence[Task]) -> Generator[Summed, None, None]:
    """In their order. Closing it stops the workers."""
    size = sum(part.size for task in tasks for part in task.sitting.parts)
    count = min(usable_cores(), len(tasks), size // BYTES_A_WORKER, MOST_WORKERS)
    if count < 2:
        yield from map(sum_up, tasks)
        return
    context, pipes = multiprocessing.get_context("spawn"), []
    keep_workers_to_one_thread()
    with ExitStack() as stack:
        for _ in range(count):
            ours, theirs = context.Pipe()
            worker = context.Process(target=_work, args=(theirs,), daemon=True)
            with theirs, ctrl_c_held_back():
                worker.start()
            pipes.append(stack.enter_context(ours))
            stack.callback(worker.join)
            stack.callback(worker.kill)
        try:
            for number, pipe in enumerate(pipes):
                pipe.send(tasks[number::count])
            for pipe in itertools.islice(itertools.cycle(pipes), len(tasks)):
                if isinstance(result := pipe.recv(), Exception):
                    raise PupiledgeError(str(result))
                yield result
        except (EOFError, OSError):
            raise PupiledgeError("a process that read the recordings died; the memory may be full") from None
