"""`pupiledge summary` on recordings whose figures are known."""

import random
import re
from glob import glob
from pathlib import Path

import pytest

from pupiledge.app.cli import main
from pupiledge.behaviour.summary import adding
from pupiledge.receiving.decoding import StreamDecoder, decode_datagram
from pupiledge.receiving.recordings import reading
from pupiledge.records.chosen import choose_fields
from pupiledge.records.formats import Encoder
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import NO_FACE, Event
from support import CHECKOUT
from support.recordings import EYE, FACE, sitting, write
from support.summaries import has, scope, summary

RELEASED = CHECKOUT / "tests/released/37460e1"
WHOLE = {"recorded_s": 30, "tracked_s": 24, "blink_count": 6, "blink_per_min": 15, "fixation_count": 24}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def small_blocks_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "BLOCK_LINES", 100)


@pytest.fixture(params=["eyes.csv", "eyes.jsonl"])
def eyes(request):
    return Path(request.param)


def heard(records, format, fields=""):
    """What `listen` prints."""
    chosen = choose_fields(fields) if fields else ()
    sent = [each for encode in [Encoder(format, chosen)] for record in records for each in encode(record)]
    got = StreamDecoder(chosen).feed(b"".join(sent)) if format == "lines" else [decode_datagram(d) for d in sent]
    Path("heard.jsonl").write_bytes(b"".join(each.json for each in got))
    return "heard.jsonl"


def test_the_figures_of_a_sitting(eyes):
    rows = summary(write(eyes, sitting()))
    has(rows[0], **WHOLE, records=601, records_with_face=480, records_lost=0, tracked_percent=80, wink_left_count=0)
    has(rows[0], blink_mean_s=0.2, blink_median_s=0.2, fixation_per_min=60, fixation_median_s=0.5, gaps=0)
    has(rows[0], screen_x_mean=0.35, screen_x_sd=0.26, gaze_yaw_mean=8.5, gaze_pitch_sd=0, pupil_u_mean=0.06)
    assert rows[0]["first_time"] == "2027-01-01T00:00:00.000+00:00"
    periods = scope(rows, "period")
    assert len(periods) == 300 and sum(int(row["blink_count"] or 0) for row in periods) == 6
    has(periods[70], from_s=7, screen_x_mean=0.8, tracked_percent=100)
    has(periods[90], from_s=9, screen_x_mean=None, tracked_percent=0, blink_count=None, blink_per_min=None)


def test_parts_in_a_shells_order_give_the_total_of_one_file(eyes):
    records = sitting()
    whole = summary(write(eyes, records))[0]
    for number, start in enumerate(range(0, 601, 55), 1):
        write(eyes.with_stem(f"eyes-{number}") if number > 1 else eyes, records[start : start + 55])
    rows = summary(*sorted(glob("eyes*")), eyes.absolute())
    assert rows[0] == whole and len(scope(rows, "recording")) == 11 and len(scope(rows, "person")) == 1


def test_restarts_and_gaps_are_no_time(eyes):
    paused = [record._replace(t=record.t + 3600 * (record.seq > 190)) for record in sitting(start=500)]
    rows = summary(write(eyes, [*paused, *sitting(), *sitting(start=9000)]))
    has(rows[0], recorded_s=89.95, tracked_s=72, blink_count=18, blink_per_min=15, gaps=1, gap_s=3600.05)
    assert [(row["run"], row["id"]) for row in scope(rows, "person")] == [("1", "1"), ("2", "1"), ("3", "1")]


@pytest.mark.parametrize("format", ["json", "osc"])
def test_counts_tell_of_the_events_of_lost_records(format):
    arrived = [record for record in sitting() if record.seq not in (5, 105, 305)]
    arrived.insert(50, arrived.pop(44))  # a blink's record comes late
    arrived.insert(250, arrived[243])  # and another's twice
    row = summary(heard(arrived, format))[0]
    has(row, **WHOLE, records_lost=4, events_from_counts=7, blink_mean_s=0.5 / 3)


def test_events_before_the_recording_are_not_counted_and_those_of_a_gap_are_in_no_rate(eyes):
    records = sitting(40)
    row = summary(write(eyes, records[200:401] + records[600:]))[0]
    has(row, blink_count=6, tracked_s=16, blink_per_min=15, records_lost=199, gaps=1)


@pytest.mark.parametrize("how", ["eyes.csv", "eyes.jsonl", "osc", "json"])
def test_closures_are_counted_with_their_time(how):
    told = {30: Event("long_blink", 0.5, 1), 90: Event("closure", 0.5, 3.75)}
    records = [
        Record(k, k / 20, FACE._replace(events=(told[k],) if k in told else ()), counts=Counts(long_blink=int(k >= 30)))
        for k in range(100)
    ]
    rows = summary(write(Path(how), records) if "." in how else heard(records, how))
    has(rows[0], long_blink_count=1, closure_count=1, closure_s=3.75, events_from_counts=0)
    has(summary(write(Path("before.csv"), records[:20]))[0], closure_count=0, closure_s=0)
    has(summary(heard(records, "lines", "t,face,counts"))[0], long_blink_count=1, closure_count=None, closure_s=None)


def test_recordings_of_the_small_formats():
    records = [record._replace(seq=record.seq + 65_400) for record in sitting()]
    row = summary(heard(records[:135] + records[137:], "lines", "t,face,state,gaze,counts"))[0]
    has(row, **WHOLE, records_lost=2, blink_mean_s=None, gaze_yaw_mean=8.5)
    has(summary(heard(records, "lines", "counts_blink"))[0], blink_count=6, blink_per_min=None, dwell_count=None)
    has(summary(heard(records, "lines"))[0], records=601, recorded_s=None, records_with_face=None, pupil_u_mean=0.06)
    has(summary(heard(records, "binary"))[0], tracked_s=24, blink_count=None, fixation_per_min=None)


def test_further_faces_have_their_own_rows_and_change_no_other(eyes, monkeypatch):
    def with_company(seq, sample):
        other = FACE._replace(id=2, events=(Event("blink", 0, 0.5),) * (seq % 10 == 0))
        return sample._replace(id=sample.id and (1 if seq < 400 else 3), others=(other,) if 0 < seq <= 100 else ())

    alone = summary(write(eyes, sitting()))[0]
    rows = summary(write(eyes, sitting(change=with_company)))
    assert rows[0] == alone
    people = {row["id"]: row for row in scope(rows, "person")}
    has(people["2"], tracked_s=5, blink_count=10, blink_per_min=120, blink_mean_s=0.5)
    has(people["3"], tracked_s=8, blink_count=2)
    has(summary(heard(sitting(change=with_company), "lines", "t,face,id,gaze,counts"))[0], **WHOLE)
    monkeypatch.setattr(adding, "MOST_PEOPLE", 2)
    assert len(scope(summary(eyes), "person")) == 2 and "people are listed" in Path("out.html").read_text()


@pytest.mark.parametrize("name", ["recording.csv", "recording.jsonl"])
def test_a_released_recording_says_what_it_cannot_tell_and_dilutes_no_rate(name):
    row = summary(RELEASED / name)[0]
    has(row, records=22, tracked_s=19 / 30, gaze_yaw_mean=None, pupil_v_mean=-0.0815)
    assert not any(value for column, value in row.items() if re.search("blink|wink|fixation|dwell|events", column))
    assert "cannot tell blinks" in Path("out.html").read_text()
    has(summary(RELEASED / name, write(Path("new.csv"), sitting()))[0], tracked_s=24 + 19 / 30, blink_per_min=15)


def test_what_was_not_seen_is_unknown_and_not_zero(eyes):
    hidden = EYE._replace(valid=False, state="hidden")
    for sample in (NO_FACE, FACE._replace(left=hidden, right=hidden)):
        row = summary(write(eyes, sitting(2, change=lambda *_, sample=sample: sample)))[0]
        has(row, tracked_s=2 * sample.face, blink_count=None, blink_per_min=None, pupil_u_mean=None)
    row = summary(write(eyes, sitting(2, change=lambda *_: FACE._replace(gaze=None))))[0]
    has(row, blink_count=0, blink_per_min=0, blink_mean_s=None, fixation_count=None, dwell_count=None)


def test_stills_have_no_time(eyes):
    stills = [Record(seq, 0, sample, f"a,{seq}.png") for seq, sample in enumerate([FACE, NO_FACE, FACE])]
    [total, _] = summary(write(eyes, stills))
    has(total, records=3, records_with_face=2, tracked_s=None, blink_count=None, gaze_yaw_mean=8.5)
    has(summary(RELEASED / "stills.jsonl")[0], records=2, recorded_s=None)


def test_a_torn_end_is_no_failure_but_damage_is(eyes, caplog, capsys):
    lines = write(eyes, sitting()).read_bytes().splitlines(keepends=True)
    eyes.write_bytes(b"".join(lines)[:-40] + bytes(200_000))
    has(summary(eyes)[0], records=600)
    assert "the last line is unfinished" in capsys.readouterr().out
    eyes.write_bytes(b"".join([*lines[:500], lines[500][:30] + b"\n", *lines[501:]]))
    has(summary(eyes, status=1)[0], **WHOLE, records=600)
    assert re.search("first at line 501: (the header has 47 cells|it is not JSON)", caplog.text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no record"),
        (b"t,face\nn/a,1\n", "line 2: t is 'n/a'"),
        (b"t,face\n0,2\n", "line 2: face is out of range"),
        (b"a,b\n1,2\n", "not a recording"),
        (random.Random(1).randbytes(9000), "not a recording"),
        ("seq,t,face\n0,0,1\n".encode("utf-16"), "save it as CSV UTF-8"),
        (b"t,face,Face\n0,1,1\n", "two face columns"),
        (b"t,face\n4,1\n3,1\n2,1\n1,1\n", "not in order of time"),
    ],
    ids=range(8),
)
def test_what_is_no_recording_is_refused_and_nothing_is_written(caplog, content, message):
    Path("eyes.csv").write_bytes(content)
    assert main(["summary", "eyes.csv"]) == 1
    assert message in caplog.text and glob("*") == ["eyes.csv"]


def test_a_record_whose_time_was_deleted_is_damage(caplog):
    Path("eyes.csv").write_text("t,face\n0,1\n,1\n0.5,1\n")
    has(summary("eyes.csv", status=1)[0], tracked_s=0.5)
    assert "line 3: t is missing" in caplog.text


def test_nothing_is_replaced_unasked_and_a_recording_never(caplog):
    recorded = write(Path("eyes.csv"), sitting(1)).read_bytes()
    Path("eyes-summary.html").write_text("mine")
    assert main(["summary", "eyes.csv"]) == main(["summary", "eyes.csv", "--out", "eyes.html", "--overwrite"]) == 2
    other = RELEASED / "recording.csv"
    assert main(["summary", str(other), "--out", "eyes", "--overwrite"]) == 2
    assert "add --overwrite" in caplog.text and caplog.text.count("eyes.csv is a recording") == 2
    assert Path("eyes-summary.html").read_text() == "mine" and Path("eyes.csv").read_bytes() == recorded
    assert main(["summary", "eyes.csv", "--overwrite"]) == main(["summary", *glob("*.csv"), "--overwrite"]) == 0
    assert sorted(path.name for path in Path().iterdir()) == ["eyes-summary.csv", "eyes-summary.html", "eyes.csv"]


@pytest.mark.parametrize("block", [1, 100])
def test_a_fixation_told_as_the_face_is_lost_is_that_persons(eyes, block, monkeypatch):
    def change(seq, sample):
        return sample._replace(events=(Event("fixation", 7, 1.0),)) if seq == 161 else sample

    monkeypatch.setattr(reading, "BLOCK_LINES", block)
    rows = summary(write(eyes, sitting(9, change=change)))
    for row in (rows[0], *scope(rows, "person")):
        has(row, fixation_count=9, fixation_mean_s=5 / 9, tracked_s=8)


def test_what_a_wildcard_catches_besides_the_recordings(capsys):
    paths = [write(Path(name), sitting()) for name in ("eyes.csv", "eyes.jsonl")]
    summary(paths[0])
    Path("saved.csv").write_text(Path("out.csv").read_text().replace('"', "").replace(",", ";"), "utf-8-sig")
    has(summary(paths[0], "saved.csv")[0], **WHOLE)
    assert "twice" not in capsys.readouterr().out
    summary(*paths)
    assert "eyes.jsonl is left out" in capsys.readouterr().out


def test_a_wildcard_that_the_shell_left_is_expanded():
    Path("study [1]").mkdir()
    for name in ("p1.csv", "p[1].csv"):
        write(Path("study [1]", name), sitting(3))
    assert len(scope(summary("study [1]/p*.csv"), "recording")) == 2
    write(Path("study [1]/p1.csv"), sitting(6))
    has(summary("study [1]/p[1].csv")[0], recorded_s=3)
