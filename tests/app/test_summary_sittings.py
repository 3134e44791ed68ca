"""`pupiledge summary` on a study: one row for each sitting, its quality, and files that would mislead."""

import os
import re
from glob import glob
from pathlib import Path

import pytest

from pupiledge.app.cli import main
from pupiledge.records.sample import NO_FACE, Gaze
from support import CHECKOUT
from support.recordings import EYE, FACE, looking, sitting, write
from support.summaries import has, scope, summary

HERE, THERE = (0.2, 0.5), (0.8, 0.5)
STAYS = [(0.5, HERE), (0.5, THERE)] * 10
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sittings(*words):
    return {row["sitting"]: row for row in scope(summary(*words), "sitting")}


def test_poor_sittings_are_named_with_their_cause(capsys):
    study = {
        "good": (looking(*STAYS, noise=0.3), ""),
        "away": (looking((3.7, HERE), (6.3, None)), "little tracked; few points"),
        "empty": ([], "no records"),
        "faceless": (looking((10, None)), "no face"),
        "raw": (looking(*STAYS, error=None), "no calibration"),
        "careless": (looking(*STAYS, seed=1, error=0.17), "a large error"),
        "noisy": (looking(*STAYS, seed=2, noise=2), "a noisy gaze"),
        "brief": (looking((2, HERE), seed=3), "short"),
    }
    found = sittings(*(write(Path(f"{name}.csv"), records) for name, (records, _) in study.items()))
    assert {name: row["poor"] for name, row in found.items()} == {name: cause for name, (_, cause) in study.items()}
    has(found["good"], recorded_s=10, tracked_percent=99.5, point_percent=99.5, calibration_error=0.03)
    assert found["good"]["calibration"] == "abcdefga" and "careless is poor: a large error" in capsys.readouterr().out
    assert float(found["good"]["noise_deg"]) == pytest.approx(0.3, rel=0.2)
    assert float(found["noisy"]["noise_deg"]) == pytest.approx(2, rel=0.2)


def test_a_study_with_no_calibration_at_all_is_not_poor():
    assert sittings(write(Path("raw.csv"), looking(*STAYS, error=None)))["raw"]["poor"] == ""


def test_every_sitting_is_on_the_page_with_its_own_charts():
    rows = summary(*(write(Path(f"p{n}.csv"), looking((0.5 + n / 20, HERE), seed=n)) for n in range(32)))
    page = Path("out.html").read_text()
    assert all(page.count(f">p{n}</td>") == 2 and f"<summary>p{n}</summary>" in page for n in range(32))
    assert [row["sitting"] for row in scope(rows, "period") if row["from_s"] == "0.0"] == [f"p{n}" for n in range(32)]


@pytest.mark.parametrize(
    "names", [("p", "p-2", "p-3"), ("p-2027-01-01_100000", "p-2027-01-01_100000-2", "p-2027-01-01_100009")]
)
@pytest.mark.parametrize("lost", [0, 10])
def test_the_parts_of_a_sitting_in_which_the_face_leaves_are_one_row(names, lost):
    records = sitting(change=lambda seq, sample: sample._replace(id=sample.id and 1 + seq // 200))
    for name, part in zip(names, (records[:130], records[130:370], records[370 + lost :]), strict=True):
        write(Path(f"{name}.csv"), part)
    write(Path("q.csv"), sitting(10, start=99))
    found = sittings(*sorted(glob("*.csv")))
    assert list(found) == [names[0], "q"] and "id 2" not in Path("out.html").read_text()
    has(found[names[0]], blink_count=6, tracked_s=24)


def test_later_records_of_the_same_tracker_under_another_name_are_another_sitting():
    records = sitting()
    assert len(sittings(write(Path("p-1.csv"), records[:200]), write(Path("p-2.csv"), records[300:]))) == 2


def test_one_video_in_two_formats_counts_once_even_in_parts(capsys):
    records = [record._replace(time=None) for record in sitting()]
    for suffix, cut in ((".csv", 400), (".jsonl", 150)):
        write(Path(f"w{suffix}"), records[:cut]), write(Path(f"w-2{suffix}"), records[cut:])
    assert main(["summary", *glob("w*")]) == 0 and Path("w-summary.html").exists()
    rows = summary(*glob("w*.csv") + glob("w*.jsonl"))
    has(rows[0], records=601, blink_count=6)
    assert len(scope(rows, "sitting")) == 1 and "would count twice" in capsys.readouterr().out


def test_a_copy_under_another_name_stands_out_and_is_in_no_total():
    rows = summary(*(write(Path(name), sitting()) for name in ("p1.csv", "p2.csv")))
    has(rows[0], blink_count=6)
    assert scope(rows, "sitting")[1]["poor"].startswith("a copy of p1")


def test_sittings_that_only_may_be_the_same_are_remarked_on(capsys):
    summary(write(Path("a.csv"), sitting(9)), write(Path("b.csv"), sitting(8)))
    assert "one sitting may be counted twice: a, b" in capsys.readouterr().out
    whole = CHECKOUT / "tests/released/fcd2d92/recording.jsonl"  # of a video, so with no time of day
    Path("cut.jsonl").write_text("".join(whole.read_text().splitlines(keepends=True)[:99]))
    summary(whole, "cut.jsonl")
    assert "one sitting may be counted twice" in capsys.readouterr().out
    summary(write(Path("a.csv"), looking(*STAYS)), write(Path("b.csv"), looking(*STAYS, seed=10)))
    assert re.search("the same calibration.*: a, b", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("column", "descending", "numbered"),
    [("gaze_valid", False, True), ("gaze_valid", True, True), ("screen_x", False, False), ("counts_blink", True, True)],
)
def test_rows_that_were_sorted_by_another_column_are_refused(caplog, column, descending, numbered):
    header, *lines = write(path := Path("p.csv"), sitting()).read_text().splitlines()
    place = header.split(",").index(column)
    moved = sorted(lines, key=lambda line: line.split(",")[place], reverse=descending)
    path.write_text("\n".join([header if numbered else header.replace("seq", "row"), *moved]))
    assert main(["summary", "p.csv"]) == 1 and "not in order of time" in caplog.text


@pytest.mark.parametrize(
    ("spell", "message"),
    [
        (lambda t: f"{t * 1e6:,.0f}".replace(",", ".") if t >= 1 else t, "line 22: t is 1.000.000, so a spreadsheet"),
        (lambda t: round(t * 1e6) if t >= 1 else t, "t rises by 50,000"),
        (lambda t: round(t * 1000), "in milliseconds"),
    ],
)
def test_times_that_a_spreadsheet_has_misread_are_refused(caplog, spell, message):
    Path("p.csv").write_text("t;face\n" + "".join(f"{spell(seq / 20)};1\n" for seq in range(99)))
    assert main(["summary", "p.csv"]) == 1 and message in caplog.text


def test_a_camera_that_really_is_slow_is_believed():
    records = [record._replace(t=60.0 * record.seq, time=1.8e9 + 60 * record.seq) for record in sitting(1)]
    has(summary(write(Path("p.csv"), records))[0], recorded_s=1200)


def test_the_share_of_time_with_the_eyes_shut(capsys):
    shut = EYE._replace(state="shut", valid=False)
    asleep = FACE._replace(left=shut, right=shut._replace(state="hidden"), gaze=Gaze(0, 0, False))

    def change(seq, _):
        return NO_FACE if seq > 400 else asleep if seq > 200 else FACE._replace(left=shut) if seq > 100 else FACE

    row = sittings(write(Path("p.csv"), sitting(22, change=change)))["p"]
    has(row, shut_s=10, shut_percent=50)
    assert row["poor"] == "eyes often shut" and "Eyes shut: 50.0% (10.0 s in all)" in capsys.readouterr().out


def test_a_study_is_named_as_a_whole_and_dated_by_its_earliest_record():
    write(Path("p01.csv"), sitting(3, start=86400)), write(Path("p02.csv"), sitting(4))
    assert main(["summary", "p01.csv", "p02.csv"]) == 0
    page = Path("study-summary.html").read_text()
    assert "<title>Summary of 2 sittings" in page and "is of 2027-01-01 at 00:00:00" in page
    assert summary("p01.csv", "p02.csv")[0]["first_time"].startswith("2027-01-01")


def test_a_column_named_file_does_not_make_pictures_of_a_recording():
    header, *lines = write(Path("p.csv"), sitting()).read_text().splitlines()
    Path("p.csv").write_text("\n".join([f"File,{header}", *(f"p.mp4,{line}" for line in lines)]))
    has(sittings("p.csv")["p"], blink_count=6, tracked_s=24)


def test_a_recording_may_come_through_a_pipe():
    read_end, write_end = os.pipe()
    with open(write_end, "wb") as pipe:
        pipe.write(write(Path("p.csv"), sitting(1)).read_bytes())
    with open(read_end, "rb"):
        has(summary(f"/dev/fd/{read_end}")[0], records=21)
