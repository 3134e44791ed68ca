"""The readers give what the records held, wherever the blocks end and however the file was saved."""

import json
import random
import re

import numpy as np
import pytest

from pupiledge.receiving.recordings import reading
from pupiledge.receiving.recordings.json_parser import JsonParser
from pupiledge.records import json_lines
from pupiledge.records.fields import NUMBERS
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import EVENT_KINDS, NO_FACE, STATES, Event, Gaze, Screen
from support.recordings import EYE, FACE, write


def random_records(count=150):
    chance = random.Random(4)

    def eye():
        return EYE._replace(u=chance.uniform(-1, 1), valid=chance.random() < 0.7, state=chance.choice(STATES))

    for seq in range(count):
        events = tuple(Event(kind, seq, chance.random()) for kind in chance.sample(EVENT_KINDS, chance.randrange(3)))
        gaze, screen = Gaze(chance.uniform(-90, 90), 0, True), chance.choice([None, Screen(chance.gauss(0, 2), 1)])
        sample = FACE._replace(left=eye(), right=eye(), gaze=gaze, screen=screen, events=events)
        counts = Counts(*chance.choices(range(2000), k=6))
        yield Record(seq, seq / 7, chance.choice([sample, sample, NO_FACE]), None, 1.8e9, counts=counts)


def read(path):
    recording, values, events = reading.Recording(path, NUMBERS), [], []
    for block in recording:
        events += [(block["seq"][row], kind, start, duration) for row, kind, start, duration in block.events]
        values.append(block.values)
    return np.hstack(values), sorted(events), recording


def expected(record, field):
    value = record
    for name in field.path.split("."):
        value = getattr(value, name, None)
    return np.nan if value is None else field.choices.index(value) if field.choices else round(value, field.decimals)


def german(text):
    return "\ufeffMy study;;\r\n\r\n" + text.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n;;;\r\n")


@pytest.mark.parametrize("size", [3, 4096])
@pytest.mark.parametrize(
    ("suffix", "resave"),
    [
        (".jsonl", str),
        (".jsonl", lambda text: "\n\n".join(json.dumps(json.loads(line), sort_keys=True) for line in text.split())),
        (".jsonl", lambda text: text.replace('"face"', '"t2":1e-3,"note":"1,2","face"')),
        (".csv", str),
        (".csv", german),
        (".csv", lambda text: text.replace(",", "\t").replace(".", ",").rstrip()),
        (".csv", lambda text: re.sub(r"(?<=[,\n])(\d+)(?=[,\n])", r"\1.000", text)),
        (".csv", lambda text: re.sub(r"(?<=;)(1)(\d{3})(?=[;\r])", r"\1.\2", german(text))),
        (".csv", lambda text: re.sub(r"(?<=,)(1)(\d{3})(?=[,\n])", r'"\1,\2"', text)),
    ],
)
def test_every_value_and_event_is_read_back(tmp_path, monkeypatch, size, suffix, resave):
    monkeypatch.setattr(reading, "BLOCK_LINES", size)
    records = list(random_records())
    path = write(tmp_path / f"eyes{suffix}", records)
    path.write_bytes(resave(path.read_text()).encode())
    values, events, recording = read(path)
    for field, found in zip(NUMBERS, values, strict=True):
        wanted = np.array([expected(record, field) for record in records], float)
        if field.kind is bool:  # an absent one is 0 in CSV
            found, wanted = np.nan_to_num(found), np.nan_to_num(wanted)
        np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-9, err_msg=field.column)
    told = [(r.seq, EVENT_KINDS.index(e.kind), e.start, round(e.duration, 6)) for r in records for e in r.sample.events]
    assert events == sorted(told) and not recording.damaged and not recording.torn


@pytest.mark.parametrize("ending", ["}", ',"calibration":"bcdfghjk","calibration_error":0.0312,"marks":["]}","\\""]}'])
def test_lines_as_they_were_written_are_matched_and_read_as_json_reads_them(ending):
    lines = [json_lines.encode(record).decode().partition(',"calibration"')[0] + ending for record in random_records()]
    assert all(map(json_lines.pattern(NUMBERS).fullmatch, lines))
    matched, decoded = (JsonParser(NUMBERS).parse([indent + line for line in lines]) for indent in ("", " "))
    np.testing.assert_equal(vars(matched), vars(decoded))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_a_spoilt_line_costs_only_itself(tmp_path, suffix):
    path, chance = write(tmp_path / f"eyes{suffix}", list(random_records(12))), random.Random(2)
    lines, whole = path.read_bytes().splitlines(), read(path)[0]
    for _ in range(100):
        line = lines[-6]
        start = chance.randrange(len(line))
        noise = chance.choice([b"", b"\0", b"\xff", b'"', b",", b"-", b"9" * 400, b"e9", b"[", b":"])
        spoilt = line[:start] + noise + line[start + chance.choice([0, 1, 30, 900]) :]
        path.write_bytes(b"\n".join([*lines[:-6], spoilt, *lines[-5:], b""]))
        values = read(path)[0]
        np.testing.assert_array_equal(values[:, :6], whole[:, :6])
        np.testing.assert_array_equal(values[:, -5:], whole[:, -5:])
