"""The queue of commands, with this thread for the frame loop."""

import threading
from itertools import count

import pytest

from pupiledge import Calibration, PupiledgeError, Tracker, desk
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE
from pupiledge.sources import parse_source
from support import desks
from support.running import until

FIVE = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]


class Rig:
    def __init__(self, path):
        self.path, self.frames = path, count()
        self.reload()
        self.desk = desk.Desk(lambda: self.kept)
        self.client = self.desk.client()

    def reload(self, **settings):
        self.kept = KeptCalibration(Settings(**{"calibration": self.path, "preview": True} | settings), Tracker())
        self.kept.apply()

    def ask(self, client=None, **command):
        answer = (client or self.client).post(command)
        until(lambda: self.desk.serve() or answer.done())
        return answer.result()

    def film(self, sample, frames=6):
        for _ in range(frames):
            self.desk.add(Record(number := next(self.frames), number / 5, sample))

    def show(self, offset=(2, -4), stray=0):
        self.ask(do="begin", aspect=1.6)
        for k, (x, y) in enumerate(FIVE):
            self.ask(do="show", at=[x, y])
            self.film(desks.Desk(offset=offset).look((x + stray * (-1) ** k, y)))

    def sit(self, **how):
        self.show(**how)
        return self.ask(do="finish")["result"]


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path / "mine.json")


def test_a_guided_sitting_tells_its_client_each_dot_and_is_fitted_off_the_loop(rig, monkeypatch):
    threads, judged, told = [], desk.judged, []
    monkeypatch.setattr(desk, "judged", lambda *given: threads.append(threading.current_thread()) or judged(*given))
    client = rig.desk.client(told.append)
    rig.ask(client, do="calibrate", aspect=1.6, circle=True)
    while rig.desk._turn and rig.desk._turn.sitting:
        client.post({"do": "shown", "dot": told[-1]["dot"]["number"]})
        rig.desk.serve()
        rig.film(desks.Desk().look(told[-1]["dot"]["at"]), 1)
    result = rig.ask(client, do="finish")["result"]
    assert [state["dot"]["circle"] for state in told[:-1]] == [False] * 16 + [True] and told[-1]["result"] == result
    assert result["words"] == "Good for an 8 by 6 grid." and threading.current_thread() not in threads != []
    assert result["error"] == Calibration.load(rig.path).error == told[-1]["calibration"]["error"] < 0.01


def test_a_worse_sitting_is_told_so_and_a_better_one_keeps_the_one_before(rig):
    with pytest.raises(PupiledgeError, match="no sitting"):
        rig.ask(do="finish")
    assert "no earlier calibration" in rig.ask(do="restore")["result"]["words"]
    assert rig.sit()["saved"]
    first = rig.path.read_bytes()
    worse = rig.sit(stray=0.03)
    assert not worse["saved"] and worse["error"] > worse["error_before"] and rig.path.read_bytes() == first
    assert [dot["at"] for dot in worse["dots"]] == FIVE and all(dot["points"] for dot in worse["dots"])
    assert rig.sit(offset=(9, 0))["saved"] and rig.path.with_name("mine.previous.json").read_bytes() == first
    second = rig.path.read_bytes()
    for wanted in (first, second):
        rig.reload()
        state = rig.ask(do="restore")
        assert rig.path.read_bytes() == wanted and state["result"]["saved"]
        assert state["calibration"]["id"] == rig.kept.tracker.calibration.id == Calibration.load(rig.path).id
    assert len([*rig.path.parent.iterdir()]) == 2


def test_a_damaged_file_does_not_push_out_the_one_before(rig):
    rig.sit(), rig.sit(offset=(9, 0))
    before = rig.kept.previous.id
    rig.path.write_text(rig.path.read_text()[:99])
    rig.reload()
    assert rig.sit(offset=(0, 5))["saved"] and rig.kept.previous.id == before


def test_a_saved_calibration_that_this_run_left_unused_must_be_beaten_too(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    rig = Rig(tmp_path / "calibration.json")
    rig.sit()
    rig.reload(calibration=None, source=parse_source("demo"))
    assert rig.kept.calibration is None and not rig.sit(stray=0.03)["saved"]
    assert rig.kept.tracker.calibration.id == Calibration.load(rig.path).id


def test_one_client_leads_until_it_goes(rig):
    other = rig.desk.client()
    rig.show()
    for command in ("begin", "calibrate", "restore"):
        with pytest.raises(PupiledgeError, match="another page or program"):
            rig.ask(other, do=command)
    rig.desk.client().close()
    assert rig.ask(other, do="cancel")["busy"] and not rig.client.state()["busy"]
    rig.client.close()
    assert not rig.ask(other, do="begin")["busy"] and not rig.path.exists()


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda rig, _: rig.ask(do="cancel"), "cancelled"),
        (lambda rig, _: rig.film(NO_FACE, 25), "left the picture"),
        (lambda rig, _: rig.reload(), "reloaded"),
        (lambda rig, patch: patch.setattr(desk, "SILENT_CLIENT_S", -1) or rig.desk.serve(), "fell silent"),
        (lambda rig, patch: patch.setattr(desk, "NO_FRAMES_S", -1) or rig.desk.serve(), "no frames"),
        (lambda rig, _: rig.path.mkdir(), "is a folder"),
    ],
)
def test_a_sitting_that_ends_badly_says_why_and_saves_nothing(rig, monkeypatch, mishap, words):
    rig.show()
    mishap(rig, monkeypatch)
    state = rig.ask(do="finish")
    assert words in state["result"]["words"] and len(state["result"]["dots"]) == 5
    assert not (state["result"]["saved"] or state["calibration"] or rig.path.is_file() or rig.desk.is_busy)


def test_a_sitting_with_no_dots_or_a_lasting_trouble_names_the_cause(rig):
    rig.ask(do="begin")
    assert "at least 3" in rig.ask(do="finish")["result"]["words"]
    rig.ask(do="begin")
    rig.desk.note_trouble("Too dark.")
    assert rig.ask(do="finish")["result"]["words"] == "Too dark."


@pytest.mark.parametrize(
    "rubbish",
    [
        None,
        [],
        {"mark": 7},
        {"do": ["begin"]},
        *({"do": "begin", "aspect": aspect} for aspect in (0, "wide", None, float("nan"), 10**400)),
        *({"do": "show", "at": at} for at in ([640, 480], [0.5], "xy", [0.5, None], [True, 0], [float("nan"), 0])),
        {"do": "shown", "dot": "1"},
    ],
    ids=lambda rubbish: str(rubbish)[:40],
)
def test_rubbish_is_refused_and_leaves_the_sitting(rig, rubbish):
    sitting, answer = rig.ask(do="begin")["sitting"], rig.client.post(rubbish)
    rig.desk.serve()
    assert isinstance(answer.exception(0), PupiledgeError)
    assert rig.client.state()["sitting"] == sitting and rig.desk.is_busy


def test_a_mark_needs_no_turn_of_the_loop_and_a_flood_costs_only_its_own_client(rig):
    assert rig.client.post({"mark": "go"}).result(0) and rig.desk.marks
    answers = [rig.client.post({"do": "cancel"}) for _ in range(100)]
    assert rig.ask(rig.desk.client(), do="begin") and rig.ask(do="cancel")
    assert sum(answer.exception(0) is None for answer in answers) == desk.MOST_WAITING


def test_a_flood_of_marks_neither_delays_nor_shuts_out_another_clients(rig):
    flooder = rig.desk.client()
    sent = [mark for mark in map(str, range(1500)) if not flooder.post({"mark": mark}).exception(0)]
    assert len(sent) == 1000 and all(rig.client.post({"mark": mark}).result(0) for mark in ("end one", "start two"))
    *got, end, start = rig.desk.marks.take(1000)
    while rig.desk.marks:
        got += rig.desk.marks.take(1000)
    assert (end, start) == ("end one", "start two") and got == sent
