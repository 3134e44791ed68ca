import os

import pytest

from pupiledge import Calibration, Gaze, Sample, Tracker
from pupiledge.app import used_calibrations
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import load_settings
from pupiledge.errors import UsageError

DOTS = [(0, 0), (1, 0), (0, 1), (1, 1)]


def person(width):
    return Calibration.fit([Sample(True, None, None, gaze=Gaze(-width * x, 20 * y, True)) for x, y in DOTS], DOTS)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Begins a run at a terminal, after a first person has calibrated."""
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    monkeypatch.setattr(os, "isatty", lambda _: True)
    person(30).save(tmp_path / "calibration.json")
    tracker = Tracker()

    def begin(*out, reload=False, calibrating=False, **flags):
        if not reload:
            monkeypatch.setattr(used_calibrations, "_of_this_run", set())
        kept = KeptCalibration(load_settings({"out": [*out], **flags}), tracker, for_any_source=calibrating)
        kept.apply()
        return kept

    return begin


def test_the_next_participant_is_not_given_the_last_ones_calibration(start, tmp_path):
    assert start("p01.csv").calibration and start("p01.csv", reload=True).calibration
    for out in (["p02.csv"], ["lsl:eyes", "p02.jsonl"]):
        with pytest.raises(UsageError, match=r"--calibration .*--no-default-calibration"):
            start(*out)
    assert start("p02.csv", default_calibration=False).calibration is None
    assert start("p02.csv", calibration=str(tmp_path / "calibration.json")).calibration
    person(25).save(tmp_path / "calibration.json")
    assert start("p02.csv").calibration


def test_one_that_is_made_during_a_recording_is_used_up_too(start):
    start("p01.csv")
    kept = start("p02.csv", calibrating=True)
    assert kept.calibration is None
    kept.save(second := person(25))
    kept.use(second)
    with pytest.raises(UsageError, match="earlier recording"):
        start("p03.csv")


def test_other_runs_take_it_every_time_and_do_not_use_it_up(start, monkeypatch):
    others = [("-",), ("udp://127.0.0.1:9", "log.csv"), ()]
    assert all(start(*out).calibration for out in [*others, ("p01.csv",), *others])
    monkeypatch.setattr(os, "isatty", lambda _: False)
    assert start("script.csv").calibration
