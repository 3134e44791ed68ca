"""`pupiledge summary --trials --areas` on recordings whose looks are known."""

import csv
import multiprocessing
import random
import re
from glob import glob
from pathlib import Path

import pytest

from pupiledge.app.cli import main
from pupiledge.app.summing import spreading
from pupiledge.behaviour.summary.trials import trials_from_marks
from pupiledge.receiving.recordings import reading
from pupiledge.records.fields import NUMBERS
from support.guides import commands, page_text
from support.recordings import FPS, looking, sitting, write
from support.summaries import has, scope, summary

LEFT, RIGHT, BESIDE = (0.2, 0.5), (0.8, 0.5), (1.2, 0.5)
STAYS = (1, LEFT), (2, RIGHT), (1, LEFT), (1, None), (1, BESIDE), (2, RIGHT), (2, None)
TRIALS = "trial,start,end\none,0,4\ntwo,4,8\naway,8,10\n"
AREAS = "area,left,top,right,bottom,trial\nleft,0,0,0.5,1,\nright,0.5,0,1,1,\nnotes,1,0,2,1,two\n"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("p01.csv"), looking(*STAYS))
    Path("t.csv").write_text(TRIALS)
    Path("a.csv").write_text(AREAS)


def results(*words, trials="t.csv", areas="a.csv"):
    rows = summary(*words, *["--trials", trials] * bool(trials), *["--areas", areas] * bool(areas))
    return {(row["sitting"], row["trial"], row["area"]): row for row in rows if row["scope"] in ("trial", "area")}


@pytest.mark.parametrize(("name", "block"), [("p01.csv", 4096), ("p01.csv", 7), ("p01.jsonl", 20)])
def test_the_looks_of_each_trial_and_area(name, block, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_LINES", block)
    found = {key[1:]: row for key, row in results(write(Path(name), looking(*STAYS))).items()}
    assert len(found) == 10
    has(found["one", ""], records=80, fixation_count=3, fixation_mean_s=3.85 / 3, tracked_percent=100, look_s=4)
    has(found["one", "left"], look_percent=50, look_s=2, first_look_s=0, fixation_count=2, fixation_mean_s=0.95)
    has(found["one", "right"], look_percent=50, first_look_s=1, first_fixation_s=1, fixation_count=1)
    has(found["two", ""], start_s=4, end_s=8, point_percent=75, fixation_count=2)
    has(found["two", "left"], look_percent=0, first_look_s=None, fixation_count=0)
    has(found["two", "right"], look_percent=66.667, first_look_s=2, fixation_count=1)
    has(found["two", "notes"], look_percent=33.333, first_look_s=1)
    has(found["away", "left"], look_percent=None, first_look_s=None, fixation_count=None)


def test_overlapping_trials_and_areas_agree_with_counting_by_hand(monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_LINES", 33)
    chance = random.Random(3)
    places = [chance.choice([None, *[(chance.randrange(11) / 10, chance.randrange(11) / 10)] * 5]) for _ in range(60)]
    records = looking(*((chance.randint(1, 8) / FPS, place) for place in places))
    trials = {f"t{n}": (start := chance.randrange(90) / 10 + 0.01, start + chance.randint(1, 4)) for n in range(12)}
    boxes = [(f"a{n % 4}", x := chance.randrange(6), y := chance.randrange(6), x + 4, y + 4) for n in range(6)]
    Path("t.csv").write_text("trial,start,end\n" + "".join(f"{n},{a:.2f},{b:.2f}\n" for n, (a, b) in trials.items()))
    lines = [",".join([name, *(str(edge / 10) for edge in box)]) for name, *box in boxes]
    Path("a.csv").write_text("\n".join(["area,left,top,right,bottom", *lines]))
    found = results(write(Path("p01.csv"), records))
    for trial, (start, end) in trials.items():
        points = [
            (r.t, *(round(10 * at) for at in r.sample.screen)) for r in records if start <= r.t < end and r.sample.face
        ]
        for area in {name for name, *_ in boxes}:
            own = [box for name, *box in boxes if name == area]
            inside = [t for t, x, y in points if any(a <= x < c and b <= y < d for a, b, c, d in own)]
            first = inside[0] - start if inside else None
            has(found["p01", trial, area], look_percent=100 * len(inside) / len(points), first_look_s=first)


def test_each_sitting_has_the_tables_of_its_name_however_it_was_split():
    records = looking(*STAYS, seed=1)
    write(Path("p02.csv"), records[:50]), write(Path("p02-2.csv"), records[50:])
    Path("p01-trials.csv").write_text(TRIALS)
    Path("p02-trials.csv").write_text("Trial;Start (s);End (s)\nTWO;0,5;3\nTotal;0,5;3\n")
    found = results(*glob("p*.csv"), trials="{name}-trials.csv")
    has(found["p01", "two", "notes"], look_percent=33.333)
    has(found["p02", "TWO", "right"], look_percent=80, first_look_s=0.5)
    has(found["p02", "TWO", "notes"], look_percent=0)
    assert ("p02", "Total", "") not in found


def test_areas_alone_are_for_the_whole_sitting_and_trials_need_no_areas():
    Path("b.csv").write_text("area,left,top,right,bottom\nright,50%,0%,100%,100%\n")
    has(results("p01.csv", trials=None, areas="b.csv")["p01", "", "right"], look_percent=400 / 7, fixation_count=2)
    assert [trial for _, trial, _ in results("p01.csv", areas=None)] == ["one", "two", "away"]


def test_the_edge_of_the_screen_is_on_it():
    has(results(write(Path("p01.csv"), looking((9, (1, 1)))))["p01", "one", "right"], look_percent=100)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_marks_give_what_the_table_gives(suffix):
    marks = {0: ("one",), 4: ("end", "two"), 8: ("away",)}
    path = write(Path(f"p01{suffix}"), looking(*STAYS, marks=marks))
    marked, tabled = results(path, trials="marks"), results(path)
    assert list(marked) == list(tabled)
    assert all(marked[key] == row for key, row in tabled.items() if key[1] != "away")


@pytest.mark.parametrize(
    ("marks", "pattern", "trials"),
    [
        ("cat,END,bus stop,dog", "", [("cat", 0, 1), ("bus stop", 2, 3), ("dog", 3, 9)]),
        ("hello,start cat,key f,end cat,dog_start,trial_end", "", [("cat", 1, 3), ("dog", 4, 5)]),
        ("start_trial,var a 1,stop_trial,start_trial", "", [("1", 0, 2), ("2", 3, 9)]),
        ("start_recording,start_trial,stop_trial,stop_recording", "", [("recording", 0, 3), ("1", 1, 2)]),
        ("start block,start a,end a,start a,end block", "", [("block", 0, 4), ("a", 1, 2), ("a", 3, 4)]),
        ("start_recording,Pic 1,key,pic 2,stop_recording", "pic*", [("Pic 1", 1, 3), ("pic 2", 3, 4)]),
    ],
)
def test_the_ways_to_mark_trials(marks, pattern, trials):
    path = write(Path("m.csv"), looking((9, LEFT), marks={t: (mark,) for t, mark in enumerate(marks.split(","))}))
    found = trials_from_marks(reading.Recording(path, NUMBERS), pattern)
    assert [(name, start, round(end, 6)) for name, start, end, _ in found] == trials


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("t.csv", "trial,start,end\na,0,400\nb,400,800", "look like milliseconds"),
        ("t.csv", "trial,start,end\na,1798761600,1798761604", "not by another clock"),
        ("t.csv", "trial,start,end\na,4,2", "line 2: the end, 2, is not after the start"),
        ("t.csv", "trial,start,end\na,0,2\na,0,2", "line 3: this repeats line 2"),
        ("t.csv", "trial,start,end\n,0,2", "line 2: trial is empty"),
        ("t.csv", "trial,start,end\n", "holds no trial"),
        ("a.csv", "area,left,top,right,bottom\na,0,0,960,1080", "not pixels"),
        ("a.csv", "area,left,top,right,bottom\na,0.5,0,0.2,1", "not a width"),
        ("a.csv", "area,left,top,right,bottom\na,0,1,1,0", "down from the screen's top"),
        ("a.csv", "area,left,top,right,bottom,trial\na,0,0,1,1,uno", "trials uno, but the trials are one, two, away"),
    ],
    ids=range(10),
)
def test_a_table_that_cannot_be_right_is_refused_with_the_cause(caplog, file, content, message):
    Path(file).write_text(content)
    assert main(["summary", "p01.csv", "--trials", "t.csv", "--areas", "a.csv"]) == 1
    assert message in caplog.text and not glob("*summary*")


def test_other_refusals(caplog):
    write(Path("twice.csv"), [*sitting(9), *sitting(9)])
    for words, message in {
        "twice.csv --trials t.csv": "t starts again after 9.0 s",
        "p01.csv --trials marks": "no mark begins a trial",
        "p01.csv --trials {name}.txt": "p01.txt: No such file",
        "p01.csv --areas a.csv": "name those with --trials",
        "p01.csv --trials t.csv --out t --overwrite": "t.csv is being read",
    }.items():
        assert main(["summary", *words.split()]) and message in caplog.text


def test_a_sitting_that_was_cut_short_is_poor_and_stops_nobody():
    Path("t.csv").write_text("trial,start,end\none,0,20\ntwo,20,40\n")
    write(Path("p02.csv"), looking((40, LEFT), seed=1)), write(Path("p01.csv"), looking((2, LEFT)))
    rows = summary("p01.csv", "p02.csv", "--trials", "t.csv")
    assert [row["poor"] for row in scope(rows, "sitting")] == ["2 of 2 trials not recorded", ""]


def test_a_trials_means_leave_out_poor_sittings_unless_there_is_no_other():
    Path("results").mkdir()
    (
        write(Path("results/good.csv"), looking((10, LEFT))),
        write(Path("results/bad.csv"), looking((10, RIGHT), error=0.3)),
    )
    for names, share in ((["good", "bad"], "100.0%"), (["bad"], "0.0%")):
        assert {key[0] for key in results(*(f"results/{name}.csv" for name in names))} == set(names)
        assert re.search(r">left</td><td [^>]*>([^<]*)", Path("out.html").read_text())[1] == share


def test_workers_give_the_same_table_and_the_same_refusals(monkeypatch, caplog):
    paths = ["p01.csv", *(write(Path(f"p0{n}.csv"), looking(*STAYS, seed=n)) for n in (2, 3))]
    alone = results(*paths)
    monkeypatch.setattr(spreading, "BYTES_A_WORKER", 1)
    monkeypatch.setattr(spreading, "usable_cores", lambda: 2)
    monkeypatch.setattr(spreading, "sum_up", None)  # in this process
    assert results(*paths) == alone
    write(paths[1], sitting(9)[::-1])
    summary(*paths, status=1)
    assert "p02.csv: the records are not in order" in caplog.text and not multiprocessing.active_children()


def test_the_manuals_tables_and_commands_work_and_it_lists_every_column():
    manual = page_text("summary.md")
    Path("trials").mkdir()
    for name, content in zip(("trials/p01.csv", "areas.csv"), re.findall(r"(?s)```csv\n(.*?)```", manual), strict=True):
        Path(name).write_text(content)
    for words in commands("summary.md"):
        assert main(words) == 0
    rows = list(csv.DictReader(Path("study.csv").read_text().splitlines()))
    assert [row["area"] for row in scope(rows, "area")] == ["keyboard", "face", "price", "keyboard"]
    firsts = "".join(re.findall(r"(?m)^\|[^|]*", manual.partition("| Column |")[2]))
    assert sorted(re.findall(r"`(\w+)`", firsts)) == sorted(rows[0]) and Path("p01-summary.html").exists()


def test_names_stay_text():
    names = ["=1+1", "@a", "007", "-1", 'a "b", c', "<b>é&amp;\u200c"]
    cells = ['"{}"'.format(name.replace('"', '""')) for name in names]
    Path("t.csv").write_text("trial,start,end\n" + "".join(f"{cell},0,4\n" for cell in cells), "utf-8")
    Path("a.csv").write_text("area,left,top,right,bottom\n" + "".join(f"{cell},0,0,1,1\n" for cell in cells), "utf-8")
    found, safe = results("p01.csv"), ["'=1+1", "'@a", *names[2:]]
    assert [key[1:] for key in found] == [(trial, area) for trial in safe for area in ["", *safe]]
    assert "<b>" not in Path("out.html").read_text("utf-8")


def test_a_stimulus_that_cannot_be_drawn_is_named(capsys):
    Path("t.csv").write_text("trial,start,end,stimulus\none,0,4,lost.png\ntwo,4,8,bad.jpg\naway,8,9,a word\n")
    Path("bad.jpg").write_text("no picture")
    results("p01.csv")
    said = capsys.readouterr().out
    assert "lost.png is not drawn: there is no such file" in said and "bad.jpg is not drawn: it is damaged" in said
    assert "a word" not in said


@pytest.mark.parametrize(
    ("option", "table", "cause"),
    [
        ("--trials", "Participant ID,trial,start,end\np01,one,0,4\np02,one,1,5\n", "put {name} in its path"),
        ("--areas", "area,left,top,right,bottom,subject\na,0,0,.5,1,1\na,.5,0,1,1,2\n", "put {name} in its path"),
        ("--areas", "TrialNr,area,left,top,right,bottom\none,a,0,0,.5,1\ntwo,a,.5,0,1,1\n", "a column called trial"),
    ],
)
def test_rows_for_several_people_or_trials_are_not_taken_together(option, table, cause, caplog):
    Path("mixed.csv").write_text(table)
    assert main(["summary", "p01.csv", option, "mixed.csv"]) == 1
    assert cause in caplog.text and "line 3" in caplog.text
    Path("mixed.csv").write_text("\n".join(table.splitlines()[:2]))
    assert main(["summary", "p01.csv", option, "mixed.csv"]) == 0


def test_a_trial_that_is_mostly_past_the_end_makes_the_sitting_poor():
    write(Path("p01.csv"), looking((10, LEFT)))
    Path("t.csv").write_text("trial,start,end\nfirst,0,0.01\nnearly whole,5,11\ncut,8,14\n")
    assert scope(summary("p01.csv", "--trials", "t.csv"), "sitting")[0]["poor"] == "1 of 3 trials not recorded"
