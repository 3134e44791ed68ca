import csv
import io
import json
import os
import random
from pathlib import Path

import pytest

from pupiledge.records import binary, csv_rows, json_lines, lines, osc
from pupiledge.records.record import Counts
from pupiledge.records.sample import Event, Eye, Gaze, Head
from support import wire

READERS = {
    json_lines: wire.read_json,
    csv_rows: lambda row: wire.read_csv(csv_rows.header(stills=False) + row),
    lines: wire.read_lines,
    binary: wire.read_binary,
    osc: wire.read_osc,
}


@pytest.mark.parametrize("module", READERS, ids=lambda module: module.__name__)
def test_an_independent_receiver_reads_what_was_sent(module):
    rng = random.Random(1)
    steps = (0.1, 0.1, 0.001, 0.001, 0.01) if module is lines else (0.002, 0.002, 0.0001, 0.0001, 0.001, 0.001)
    for _ in range(500):
        sent = wire.random_record(rng)
        [got] = READERS[module](module.encode(sent))
        assert got["seq"] == (sent.seq % 65536 if module is lines else sent.seq)
        if module is not lines:
            assert (got["t"], got["face"]) == (pytest.approx(sent.t, abs=1e-6), sent.sample.face)
        if module not in (lines, binary):
            assert (got["id"], got["user"]) == (sent.sample.id, sent.user)
        for side in ("left", "right"):
            eye = getattr(sent.sample, side)
            if eye is None or (module is lines and not eye.valid):
                assert got[side] is None
                continue
            assert bool(got[side]["valid"]) == eye.valid
            for name, step in zip(Eye._fields, steps, strict=False):
                assert got[side][name] == pytest.approx(getattr(eye, name), abs=step * 0.51)


@pytest.mark.parametrize("module", [json_lines, csv_rows, osc], ids=lambda module: module.__name__)
def test_the_formats_that_grow_carry_gaze_head_lids_and_events(module):
    rng = random.Random(3)
    for _ in range(300):
        sent = wire.random_record(rng)
        [got] = READERS[module](module.encode(sent))
        for name in ("left", "right", "gaze", "head", "screen"):
            part = getattr(sent.sample, name)
            assert got[name] == (part and pytest.approx(part._asdict(), abs=0.0051))
        assert got["counts"] == (sent.counts and sent.counts._asdict())
        assert got["events"] == [pytest.approx(event._asdict(), abs=1e-6) for event in sent.sample.events]


@pytest.mark.parametrize("module", [json_lines, binary, osc], ids=lambda module: module.__name__)
def test_decoding_undoes_encoding(module):
    rng = random.Random(2)
    for _ in range(500):
        data = module.encode(wire.random_record(rng))
        assert module.encode(module.decode(data)) == data


@pytest.mark.parametrize("module", [lines, binary], ids=lambda module: module.__name__)
def test_any_one_wrong_byte_is_noticed(module):
    data = module.encode(wire.record(1123))
    for at in range(len(data)):
        for byte in set(range(256)) - {data[at]}:
            with pytest.raises(ValueError):
                module.decode(data[:at] + bytes([byte]) + data[at + 1 :])


def test_extreme_values_are_clamped_and_a_line_fits_an_unos_buffer():
    far = Eye(-1e12, 1e12, -50, -50, 1, 1, True)
    line = lines.encode(wire.record(65535, far, far))
    assert len(line) == lines.LONGEST < 64
    assert wire.read_lines(line)[0]["left"]["u"] == -0.999
    assert wire.read_binary(binary.encode(wire.record(0, far, far)))[0]["left"]["u"] == -3.2767


@pytest.mark.parametrize("module", [lines, binary, osc], ids=lambda module: module.__name__)
def test_counters_wrap(module):
    assert module.decode(module.encode(wire.record(module.COUNTER_WRAP + 5))).seq == 5


@pytest.mark.parametrize("name", ["=1+1.png", "+a.png", "-a.png", "@a.png", "\t=a.png", 'a,"b";=c\n.png', "é/ü.png"])
def test_a_file_name_stays_text_and_stays_the_same_path(name):
    sent = wire.record(file=name)
    text = (csv_rows.header(stills=True) + csv_rows.encode(sent)).decode()
    [row] = csv.DictReader(io.StringIO(text, newline=""))
    assert row["file"][0] not in "=+-@\t"
    assert os.path.normpath(row["file"]) == name
    assert json.loads(json_lines.encode(sent))["file"] == name


def test_a_file_name_that_is_not_utf8_is_written():
    sent = wire.record(file=os.fsdecode(b"caf\xe9.png"))
    assert b"caf\xe9.png" in csv_rows.encode(sent)
    assert json.loads(json_lines.encode(sent))["file"] == sent.file


def test_the_documented_examples_are_what_is_sent():
    page = " ".join((Path(__file__).parents[2] / "docs/reference/wire-formats.md").read_text().split())
    left = Eye(372.3, 201.5, 0.062, -0.04, 0.9, 0.8, True, "open", 0.315)
    sent = wire.record(42, left, Eye(290.8, 199, -0.125, 0.02, 0.1, 0.6, False, "shut", 0.035))
    more = {"gaze": Gaze(8.5, -2.25, True), "head": Head(3.1, 1.5, 1.76, 330.5, 201, 1.18, 4.13, 0.41)}
    more["events"] = (Event("blink", 1.183333, 0.2),)
    sent = sent._replace(sample=sent.sample._replace(id=1, **more), time=1798761600.25, counts=Counts(1, fixation=3))
    sent = sent._replace(marks=("trial 3",))
    texts = [csv_rows.header(stills=False), *(module.encode(sent) for module in (json_lines, csv_rows, lines))]
    for example in (binary.encode(sent).hex(" "), *(text.decode().strip() for text in texts)):
        assert example in page
