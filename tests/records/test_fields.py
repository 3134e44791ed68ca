import json
import math
import re
import shutil
import subprocess
import sys

import pytest

from pupiledge.records.fields import FIELDS, PARTS, fields_of
from pupiledge.records.formats import Encoder
from pupiledge.records.mirroring import mirrored
from pupiledge.records.record import Counts
from pupiledge.records.sample import NO_FACE, Event, Gaze, Head, Sample, Screen
from support import CHECKOUT, wire


def documented(field):
    limits = f"{field.lowest} to {field.highest}" if field.highest < math.inf else f"{field.lowest} up"
    mirror = {"keep": "", "negate": "negated", "reflect": "reflected"}[field.mirror]
    return field.name, field.unit, limits if field.lowest > -math.inf else "", str(field.decimals or ""), mirror


def test_the_manuals_tables_are_the_field_table():
    section = (CHECKOUT / "docs/reference/wire-formats.md").read_text().split("## The record")[1].split("\n## ")[0]
    rows = [tuple(cell.strip(" `") for cell in row.split("|")[1:6]) for row in re.findall(r"(?m)^\| `.*", section)]
    assert sorted(rows) == sorted(documented(field) for field in FIELDS if field.part != "right")


@pytest.mark.parametrize("part", PARTS)
def test_every_member_of_a_part_is_in_the_table(part):
    assert tuple(field.name for field in fields_of(part)) == PARTS[part]._fields


def test_the_mirror_changes_x_and_u_of_every_face_and_nothing_else():
    other = Sample(True, wire.LEFT, wire.RIGHT, ((10.0, 20.0),), id=2)
    seen = mirrored(NO_FACE._replace(others=(other,)), 640)
    left, right = wire.LEFT._replace(x=266.75, u=-0.0625), wire.RIGHT._replace(x=348.25, u=0.125)
    assert seen == NO_FACE._replace(
        others=(Sample(True, left, right, ((629.0, 20.0),), id=2, mirrored=True),), mirrored=True
    )


def test_the_mirror_negates_yaw_roll_and_bearing_and_leaves_the_screen_alone():
    sample = Sample(True, None, None, gaze=Gaze(1, 2, True), head=Head(1, 2, 3, 4, 5, 6, 7, 8), screen=Screen(0.1, 0.2))
    changed = {"gaze": Gaze(-1, 2, True), "head": Head(-1, 2, -3, 635, 5, -6, 7, 8), "mirrored": True}
    assert mirrored(sample, 640) == sample._replace(**changed)


def crowded(seq, others):
    record = wire.record(seq)
    faces = tuple(record.sample._replace(id=2 + k, left=wire.RIGHT) for k in range(others))
    return record._replace(sample=record.sample._replace(id=1, others=faces))


@pytest.mark.parametrize(("format", "read"), [("json", wire.read_json), ("osc", wire.read_osc)])
def test_further_faces_are_records_of_their_own_with_no_gap_in_seq(format, read):
    encoder = Encoder(format)
    got = [read(data)[0] for seq, others in enumerate([2, 0, 1]) for data in encoder(crowded(seq, others))]
    assert [record["seq"] for record in got] == list(range(6))
    assert [record["id"] for record in got] == [1, 2, 3, 1, 1, 2]
    assert [record["user"] for record in got] == [True, False, False, True, True, False]
    assert [round(30 * record["t"]) for record in got] == [0, 0, 0, 1, 2, 2]


def test_each_further_face_has_counts_of_its_own():
    encoder, record = Encoder("json"), crowded(0, 2)._replace(counts=Counts(blink=7))
    second, third = record.sample.others
    blinking = record.sample._replace(others=(second, third._replace(events=(Event("blink", 0, 0.1),))))
    encoder(record._replace(sample=blinking))
    assert [wire.read_json(data)[0]["counts"]["blink"] for data in encoder(record)] == [7, 0, 1]


@pytest.mark.parametrize("format", ["lines", "binary"])
def test_formats_with_no_id_carry_the_user_alone(format):
    with_others, alone = Encoder(format), Encoder(format)
    assert [with_others(crowded(seq, 2)) for seq in range(3)] == [alone(crowded(seq, 0)) for seq in range(3)]


WITH_NEW_FIELDS = """
import sys
from pupiledge.receiving.decoding import decode_datagram
from pupiledge.records.chosen import choose_fields
from pupiledge.records.formats import FORMATS, Encoder
from pupiledge.records.mirroring import mirrored
from pupiledge.records.record import Record
from pupiledge.records.sample import Eye, Sample

eye = Eye(1, 2, 0, 0, 1, 1, True)
record = Record(0, 0.0, mirrored(Sample(True, eye, eye, id=3, lean=0.25), 640))
sent = {name: Encoder(name)(record)[0] for name in FORMATS}
sys.stdout.buffer.writelines(decode_datagram(sent[name]).json for name in ("json", "osc", "binary"))
sys.stdout.buffer.writelines([sent["csv"], *Encoder("lines", choose_fields("lean"))(record)])
"""


def test_fields_added_to_the_sample_need_no_other_change(tmp_path):
    """One has a row in the table, and one has none."""
    records = shutil.copytree(CHECKOUT / "edge/pupiledge", tmp_path / "pupiledge") / "records"
    members = r"    lean: float = 0.0\n    note: str | None = None\n\g<0>"
    row = r'\1    Field("lean", float, decimals=2, mirror="negate", osc="lean"),\n)'
    for name, old, new in (("sample.py", r"    id: int", members), ("fields.py", r"(?s)(\nFIELDS = .*?\n)\)", row)):
        (records / name).write_text(re.sub(old, new, (records / name).read_text(), count=1))
    printed = subprocess.check_output([sys.executable, "-c", WITH_NEW_FIELDS], cwd=tmp_path, text=True)
    *heard, row, line = printed.splitlines()
    assert [(record["id"], record["lean"]) for record in map(json.loads, heard)] == [(3, -0.25), (3, -0.25), (None, 0)]
    assert row.endswith(",-0.25") and line.startswith("$F00000,-25*")
