"""What the user sees of many videos: the progress, and the table at the end."""

import logging
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from pupiledge.app.batch.job import Job, Result

log = logging.getLogger(__name__)

REDRAW_EVERY_S, LOG_EVERY_S = 0.2, 30.0
SETTLING_S = 1.0  # of work, before the time left is guessed


def _printable(text: str) -> str:
    """A file's name must not break a line or steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _clock_time(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Progress:
    """On a terminal, one line that is redrawn. In a log, a line for each video, and one now and then in between."""

    def __init__(self, jobs: Sequence[Job], clock: Callable[[], float] = time.monotonic) -> None:
        self.results: dict[str, Result] = {}
        self._count, self._clock = len(jobs), clock
        self._bytes, self._bytes_done = sum(job.size for job in jobs), 0
        self._under_way: dict[str, float] = {}  # the bytes done of each
        self._on_terminal, self._drawn = sys.stderr.isatty(), 0
        self._shown_at = self._started = clock()

    def note(self, job: Job, news: Result | float) -> None:
        if not isinstance(news, Result):
            self._under_way[job.video] = news * job.size
            return
        self.results[job.video] = news
        self._under_way.pop(job.video, None)
        if news.status in ("done", "damaged"):
            self._bytes_done += job.size
        else:  # it says nothing of the pace
            self._bytes -= job.size
            if not (self._bytes_done or self._under_way):
                self._started = self._clock()
        for message in news.messages:
            self.clear()
            log.warning("%s", _printable(message if message.startswith(job.video) else f"{job.video}: {message}"))
        if not self._on_terminal and news.status != "skipped":
            log.info("%s: %s; %s", _printable(job.video), news.status, str(self))
            self._shown_at = self._clock()

    def __str__(self) -> str:
        done, spent = self._bytes_done + sum(self._under_way.values()), self._clock() - self._started
        text = f"{len(self.results)} of {self._count} videos"
        if done and len(self.results) < self._count:
            text += f", {int(100 * done / self._bytes)}%"
            if spent >= SETTLING_S:
                text += f", {_clock_time(spent * (self._bytes - done) / done)} left"
        return text

    def show(self) -> None:
        if self._clock() - self._shown_at < (REDRAW_EVERY_S if self._on_terminal else LOG_EVERY_S):
            return
        self._shown_at = self._clock()
        if self._on_terminal:
            self._draw(str(self)[: shutil.get_terminal_size().columns - 1])
        else:
            log.info("%s", str(self))

    def clear(self) -> None:
        if self._drawn:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(f"\r{line:{self._drawn}}\r", end="", file=sys.stderr, flush=True)  # old consoles know no escape codes
        self._drawn = len(line)


def table(results: Sequence[Result], seconds: float) -> str:
    rows = [["video", "result", "frames", "face", "error", "offset", "seconds", "note"]]
    for result in results:
        note, *more = result.messages or ("",)
        rows.append(
            [
                _printable(result.video),
                result.status,
                str(result.frames or "-"),
                f"{result.frames_with_face / result.frames:.0%}" if result.frames else "-",
                "-" if result.error is None else f"{result.error:.1%}",
                "-" if result.offset is None else f"{result.offset:+z.1f} s",
                f"{result.seconds:.1f}" if result.status in ("done", "damaged") else "-",
                _printable(note.removeprefix(result.video).lstrip(": ")) + (f" (and {len(more)} more)" if more else ""),
            ]
        )
    if all(result.error is None for result in results):  # no calibration was made
        rows = [row[:4] + row[6:] for row in rows]
    sides = "<<" + ">" * (len(rows[0]) - 3) + "<"
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)).rstrip()
        for row in rows
    ]
    counts = ", ".join(f"{count} {status}" for status, count in Counter(each.status for each in results).items())
    return "\n".join([*lines, f"{counts}, in {_clock_time(seconds)}"])
