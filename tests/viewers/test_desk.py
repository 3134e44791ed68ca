from itertools import count

from pupiledge import Calibration, Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.loop import View
from pupiledge.records.record import Record
from pupiledge.viewers.preview.desk import Desk
from pupiledge.viewers.preview.verdict import Verdict
from support import desks


def test_the_page_is_given_the_saved_error_and_the_eye_that_is_used(tmp_path):
    kept = KeptCalibration(Settings(calibration=tmp_path / "mine.json", preview=True), Tracker())
    desk = Desk(lambda: kept)
    state, numbers = desk.act({"do": "calibrate", "aspect": 1.6}), count()
    while not state["result"]:
        sample, number = desks.Desk().look(state["dot"]["at"]), next(numbers)
        record = Record(number, number / 5, desks.with_gazes(sample, (4, 4), sample.gazes[1]))
        desk.show(View(None, None, record, None), Verdict("", "", True))
        state = desk.act({"do": "shown", "sitting": state["sitting"], "dot": state["dot"]["number"]})
    assert state["result"]["words"] == "Good for an 8 by 6 grid. It uses the left eye alone."
    assert state["result"]["error"] == Calibration.load(kept.path).error < 0.01
