import math
import random
import re

import pytest

from pupiledge.errors import UsageError
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, STATES, Gaze
from pupiledge.sinks import parse_destination, parse_destinations
from pupiledge.sinks.base import Run
from pupiledge.sinks.lsl import FrameClock
from pupiledge.sinks.lsl_channels import CHANNELS, values_of
from sinks.clock import Clock
from support import CHECKOUT, lsl, wire

PAGE = (CHECKOUT / "docs/guides/lsl.md").read_text()


def numbers(record):
    """The channels that are not NaN."""
    pairs = zip(CHANNELS, values_of(record), strict=True)
    return {channel.label: value for channel, value in pairs if not math.isnan(value)}


def test_each_channel_holds_what_its_label_says():
    rng = random.Random(0)
    for record in (wire.random_record(rng) for _ in range(300)):
        sample = record.sample
        expected = {"seq": record.seq, "t": record.t, "face": sample.face, "user": record.user, "id": sample.id}
        expected |= {"left_valid": 0, "right_valid": 0, "gaze_valid": 0}
        expected |= {f"events_{event.kind}": event.duration for event in sample.events}
        for name in ("left", "right", *wire.OTHER_PARTS):
            part = getattr(record if name == "counts" else sample, name)
            for field, value in part._asdict().items() if part else ():
                if getattr(part, "valid", True) or field not in ("x", "y", "u", "v", "yaw", "pitch"):
                    expected[f"{name}_{field}"] = STATES.index(value) + 1 if field == "state" else value
        assert numbers(record) == {label: value for label, value in expected.items() if value is not None}


def test_what_is_not_measured_is_nan():
    flags = {"face": 0, "left_valid": 0, "right_valid": 0, "gaze_valid": 0}
    assert numbers(Record(4, 2.5, NO_FACE, time=9.0)) == {"seq": 4, "t": 2.5, "time": 9.0, "user": 1} | flags
    assert "gaze_yaw" not in numbers(Record(0, 0, wire.record().sample._replace(gaze=Gaze(5, 5, False))))


def test_the_manual_lists_the_channels():
    listed = set()
    for labels, types, unit in re.findall(r"(?m)^\| (`.*`) \| (`.*`) \| ([^|]*) \|$", PAGE):
        listed |= {(*pair, unit) for pair in zip(*(re.findall(r"\w+", cell) for cell in (labels, types)), strict=True)}
    like_another = r"right_.*|(events|counts)_(?!blink).*"
    assert listed == {channel[:3] for channel in CHANNELS if not re.fullmatch(like_another, channel.label)}


def test_frames_keep_their_own_time_across_a_stall_and_a_change_of_source():
    clock = Clock()
    frames = FrameClock(Run(live=True, clock=clock), lambda: clock.now + 50)

    def stamp(now, t):
        clock.now = now
        return t + frames.offset(t) - 50

    assert [stamp(1000.5, 1000.25), stamp(1009, 1001)] == [1000.25, 1001]  # a camera
    assert [stamp(1010, 0), stamp(1011.25, 1), stamp(1020, 0)] == [1010, 1011, 1020]  # the demo, twice
    assert stamp(1030.5, 1030.25) == 1030.25


@pytest.mark.parametrize("text", ["lsl:", "lsl://eyes", "lsl:it's", "lsl:" + "e" * 65, "lsl:eyes?wait=-1", "lsl:a?b=1"])
def test_wrong_destinations(text):
    with pytest.raises(UsageError, match=r"write lsl:NAME|wait"):
        parse_destination(text)


def test_one_name_cannot_be_used_twice():
    with pytest.raises(UsageError, match="lsl:eyes is named twice"):
        parse_destinations(["lsl:eyes", "lsl:eyes?wait=0"])


@pytest.fixture
def confined(tool, tmp_path):
    return lsl.confined(tool, tmp_path)


def test_real_inlets_get_the_streams(confined):
    result = confined("-m", "sinks.isolated_lsl")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("lsl:nobody: no receiver came") == 1


@pytest.mark.parametrize(
    ("prelude", "variable", "cause"),
    [
        ("sys.modules['pylsl'] = None", "UNUSED", "needs pylsl, the lsl extra"),
        ("", "PYLSL_LIB", "needs liblsl, which pylsl could not load"),
        ("", "LSLAPICFG", "which cannot be read"),
    ],
)
def test_what_is_missing_is_named_by_track_and_doctor(confined, tmp_path, prelude, variable, cause):
    if variable == "PYLSL_LIB":
        (tmp_path / "wrong").write_text("not a library")
    code = f"""import sys; {prelude}
from pupiledge.app.cli import main
from pupiledge.sinks import parse_destination
print(*parse_destination("lsl:eyes").check(30))
sys.exit(main(["track", "demo", "--frames", "1", "--out", "lsl:eyes"]))"""
    result = confined("-c", code, **{variable: tmp_path / "wrong"})
    assert cause in result.stderr and "Traceback" not in result.stderr
    assert re.search(f"PROBLEM lsl:eyes: .*{cause}", result.stdout) and result.returncode == 1
