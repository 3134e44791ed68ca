import io
import logging
import sys

import pytest

from pupiledge_export.training import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def slow_job(monkeypatch, caplog):
    """Runs ten items of five seconds each, and returns what was written to the given standard error."""
    caplog.set_level(logging.INFO, progress.log.name)
    now = [0.0]
    monkeypatch.setattr("tqdm.std.time", lambda: now[0])

    def run(stderr):
        monkeypatch.setattr(sys, "stderr", stderr)
        for _ in progress.counted(range(10), "job"):
            now[0] += 5
        assert now[0] == 50
        return stderr.getvalue()

    return run


LINES = ["job: 40%, about 00:30 left", "job: 80%, about 00:10 left"]


def test_a_file_gets_a_line_now_and_then(slow_job, caplog):
    assert slow_job(io.StringIO()) == ""
    assert caplog.messages == LINES


def test_a_terminal_gets_a_bar(slow_job, caplog):
    assert "\rjob:  50%|" in slow_job(Terminal())
    assert not caplog.messages


def test_a_worker_draws_no_bar_over_the_others(slow_job, caplog, monkeypatch):
    monkeypatch.setattr("multiprocessing.parent_process", object)
    assert slow_job(Terminal()) == ""
    assert caplog.messages == LINES


def test_a_quiet_log_shows_nothing(slow_job, caplog):
    caplog.set_level(logging.WARNING, progress.log.name)
    assert slow_job(Terminal()) == ""
