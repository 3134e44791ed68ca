"""Marks and the calibration's id, from the frame loop to each reader."""

import csv
import io
import json
import random
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

from pupiledge import Calibration, Tracker
from pupiledge.errors import UsageError
from pupiledge.loop import FrameLoop
from pupiledge.receiving.decoding import decode_datagram
from pupiledge.receiving.recordings.reading import Recording
from pupiledge.records import csv_rows, json_lines, osc
from pupiledge.records.fields import NUMBERS
from pupiledge.records.formats import FORMATS, Encoder, with_marks
from pupiledge.records.marks import MARK_BYTES, MOST_WAITING, WaitingMarks, checked_mark
from pupiledge.sinks import Outputs, parse_destination
from pupiledge.sources.base import Frame
from support import CHECKOUT, wire

SAVED = CHECKOUT / "tests/released/fcd2d92/calibration-free.json"
AWKWARD = ("=1+1", "007", 'a,"b"\r\nc', "x;=1+1; @y;z", "é眼👁", "\u2028\t ", "100%b", "back\\slash", '["list"]')


def marked(seq=0, marks=AWKWARD):
    return wire.record(seq)._replace(marks=marks, calibration="bcdfghjk", calibration_error=0.0312)


@pytest.mark.parametrize("format", ["json", "osc"])
def test_listen_gives_them_back(format):
    heard = json.loads(decode_datagram(FORMATS[format].encode(marked())).json)
    assert (heard["marks"], heard["calibration"], heard["calibration_error"]) == ([*AWKWARD], "bcdfghjk", 0.0312)


def test_another_osc_reader_gets_them():
    *_, calibration, first, second = (each.message for each in OscPacket(osc.encode(marked(0, ("abcd", "é")))).messages)
    assert (calibration.address, calibration.params) == ("/pupiledge/calibration", ["bcdfghjk", pytest.approx(0.0312)])
    assert (first.address, first.params, second.params) == ("/pupiledge/mark", ["abcd"], ["é"])


def test_a_cut_bundle_is_no_record_or_has_only_whole_marks():
    data = osc.encode(marked())
    for heard in filter(None, (decode_datagram(data[:end]) for end in range(len(data)))):
        assert (marks := json.loads(heard.json)["marks"]) == [*AWKWARD[: len(marks)]]


def test_marks_are_text_in_one_row_however_a_spreadsheet_parts_it():
    text = (csv_rows.header(stills=False) + csv_rows.encode(marked())).decode()
    [row] = csv.DictReader(io.StringIO(text, newline=""))
    assert json.loads(row["marks"]) == [*AWKWARD] and "é眼👁" in text
    assert len(text.splitlines()) == 2 and not re.search(r"[;\t]\s*[-=+@]", text)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_recording_gives_them_back(tmp_path, name):
    with Outputs([str(tmp_path / name)], fps=30, live=False) as outputs:
        for record in (wire.record(0), marked(1), marked(2, ()), marked(3, ("last",))):
            outputs.send(record)
    [block] = Recording(tmp_path / name, NUMBERS)
    assert block.marks == [*((1, mark) for mark in AWKWARD), (3, "last")]
    assert list(block.calibrations) == ["", *["bcdfghjk"] * 3]
    np.testing.assert_equal(block["calibration_error"], [np.nan, *[0.0312] * 3])
    for part in (block.between(2, 4), block.only(block["seq"] > 1)):
        assert (part.marks, list(part.calibrations)) == ([(1, "last")], ["bcdfghjk"] * 2)


def test_only_the_users_record_has_them():
    record = marked()
    crowded = record._replace(sample=record.sample._replace(others=(record.sample,)))
    user, other = map(json.loads, Encoder("json")(crowded))
    assert user["marks"] and (other["marks"], other["calibration"]) == ([], None)


def test_no_mark_is_lost_and_no_record_reaches_2048_bytes():
    rng, waiting, sent, got = random.Random(0), WaitingMarks(), [], []
    for _ in range(300):
        mark = "".join(rng.choices(rng.choice(["a", 'a"', ";=", "é\n", "👁"]), k=rng.choice([1, 1, 80, 280, 1000])))
        try:
            waiting.add(mark)
        except UsageError:
            assert len(mark) > 80
        else:
            sent.append(mark)
    for _ in sent:
        record = with_marks(wire.random_record(rng)._replace(calibration="bcdfghjk", time=1.8e9), waiting)
        assert max(len(format.encode(record)) for format in FORMATS.values()) < 2048
        got += json_lines.decode(json_lines.encode(record)).marks
    assert got == sent and "a" * MARK_BYTES in got


@pytest.mark.parametrize("mark", ["", None, 3, "a\0b", "\ud800", "a" * (MARK_BYTES + 1), "é" * 167])
def test_what_cannot_be_carried_is_refused(mark):
    with pytest.raises(UsageError, match="a mark m"):
        checked_mark(mark)


def test_a_flood_is_refused_and_displaces_nothing():
    waiting = WaitingMarks((None, str(number)) for number in range(MOST_WAITING))
    with pytest.raises(UsageError, match="more slowly"):
        waiting.add("more")
    assert waiting.take(0)[0] == "0"


def test_an_output_of_numbers_refuses_marks():
    with pytest.raises(UsageError, match="JSON, CSV and OSC carry text"):
        parse_destination("udp://127.0.0.1:5005?format=binary&fields=face,marks")


def test_the_id_outlasts_saving_and_changes_with_the_points(tmp_path):
    calibration = Calibration.load(SAVED)
    shifted = replace(calibration, screen_map=calibration.screen_map.reading(np.ones(2), np.array([0.1, 0])))
    assert re.fullmatch("[a-z]{8}", calibration.id) and shifted.id != calibration.id
    for each in (calibration, shifted):
        each.save(tmp_path / "saved.json")
        assert Calibration.load(tmp_path / "saved.json").id == each.id


def test_the_loop_puts_them_in_the_next_record_even_with_no_face():
    source = SimpleNamespace(read=lambda _: Frame(np.zeros((64, 64), np.uint8), 0.0), live=False, dropped=0)
    records, tracker = [], Tracker()
    loop = FrameLoop(source, tracker, SimpleNamespace(send=records.append))
    loop.step()
    tracker.calibration = calibration = Calibration.load(SAVED).measured(np.array([[0.03, 0]]), 1)
    loop.marks.add("one")
    loop.marks.add("two")
    loop.run(3)
    assert [record.marks for record in records] == [(), ("one", "two"), ()]
    assert [(r.calibration, r.calibration_error) for r in records] == [(None, None), *[(calibration.id, 0.03)] * 2]

    for mark in (last := [letter * MARK_BYTES for letter in "abc"]):
        loop.marks.add(mark)
    loop.send_waiting_marks()
    assert [record.marks for record in records[3:]] == [(mark,) for mark in last]
