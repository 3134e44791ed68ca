"""`pupiledge bids` on recordings whose samples are known. tests/peers has the validator."""

import gzip
import json
import random
from glob import glob
from pathlib import Path

import numpy as np
import pytest

from pupiledge.app.cli import main
from pupiledge.receiving.recordings import reading
from pupiledge.records.sample import Screen
from support import CHECKOUT
from support.recordings import FACE, looking, sitting, write

SCREEN = ["--screen-size", "0.53x0.3", "--screen-distance", "0.6", "--screen-resolution", "1000x500"]
STAYS = (1, (0.2, 0.5)), (1, None), (1, (0.8, 0.4))
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def small_blocks_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "BLOCK_LINES", 50)


def bids(*words):
    return main(["bids", *map(str, words), "--out", "set"])


def one(pattern):
    [path] = Path("set").rglob(pattern)
    return path


def physio(pattern="*"):
    sidecar = json.loads(one(f"{pattern}_physio.json").read_text())
    values = np.genfromtxt(one(f"{pattern}_physio.tsv.gz"), delimiter="\t", missing_values="n/a").T
    return sidecar, dict(zip(sidecar["Columns"], values, strict=True))


@pytest.mark.parametrize(("rate", "jitter"), [(30, 0), (29.97, 0), (25, 0.008)])
def test_the_samples_are_regular_and_each_is_a_record_or_missing(rate, jitter):
    chance, lost = random.Random(1), [40, *range(100, 160)]
    numbered = sitting(
        15, change=lambda seq, _: FACE._replace(screen=Screen(seq / 1000, 0.5), others=(FACE._replace(id=2),))
    )
    records = [r._replace(t=7 + r.seq / rate + chance.uniform(-jitter, jitter) * (r.seq > 0)) for r in numbered]
    assert bids(write(Path("p.jsonl"), [record for record in records if record.seq not in lost])) == 0
    sidecar, samples = physio()
    assert sidecar["SamplingFrequency"] == pytest.approx(rate, rel=0.005 if jitter else 0)
    grid = 7 + np.arange(len(samples["timestamp"])) / sidecar["SamplingFrequency"]
    np.testing.assert_allclose(samples["timestamp"], grid, atol=1e-6)
    kept = np.delete(np.arange(301), lost)
    times = np.array([records[seq].t for seq in kept])
    apart = abs(grid[:, None] - times) * sidecar["SamplingFrequency"]
    nearest, is_near = apart.argmin(axis=1), apart.min(axis=1) <= 0.75
    np.testing.assert_allclose(samples["x_coordinate"], np.where(is_near, kept[nearest] / 1000, np.nan))
    np.testing.assert_allclose(samples["record_time"], np.where(is_near, times[nearest], np.nan), atol=1e-6)
    assert apart.min(axis=0).max() <= 0.5 and (jitter or np.flatnonzero(~is_near).tolist() == lost)


@pytest.mark.parametrize(
    ("error", "options", "system", "unit", "first"),
    [
        (0.03, [], "custom", "arbitrary", (0.2, 0.5)),
        (0.03, SCREEN, "gaze-on-screen", "pixel", (200, 250)),
        (None, SCREEN, "custom", "deg", (12, 10)),
    ],
)
def test_the_coordinates_are_the_best_that_is_known(error, options, system, unit, first):
    assert bids(write(Path("p.csv"), looking(*STAYS, error=error)), *options) == 0
    sidecar, samples = physio()
    assert (sidecar["SampleCoordinateSystem"], sidecar["x_coordinate"]["Units"]) == (system, unit)
    assert (samples["x_coordinate"][0], samples["y_coordinate"][0]) == first and np.isnan(samples["x_coordinate"][30])
    assert sidecar.get("Calibrations") == (error and [{"Id": "abcdefga", "ErrorInScreenWidths": error}])
    assert any("ScreenSize" in path.read_text() for path in Path("set").rglob("*.json")) == (unit == "pixel")


def test_events_marks_and_trials_are_on_their_clocks_and_stay_text():
    records = looking(*STAYS, marks={1: ('=a\t"b"',), 2: ("end",)})
    assert bids(write(Path("p.csv"), records[10:]), "--trials", "marks") == 0
    text = '"\'=a ""b"""'
    assert gzip.decompress(one("*physioevents.tsv.gz").read_bytes()).decode().splitlines() == [
        "0.000000\t0.950000\tfixation\tn/a",
        f"1.000000\t0.000000\tmark\t{text}",
        "2.000000\t0.000000\tmark\tend",
        "2.000000\t0.950000\tfixation\tn/a",
    ]
    assert one("*_events.tsv").read_text() == f"onset\tduration\ttrial_type\n0.500000\t1.000000\t{text}\n"


def test_parts_are_one_run_and_restarts_are_several():
    records = sitting(4)
    write(Path("Zoë 1.csv"), records[:30]), write(Path("Zoë 1-2.csv"), records[30:])
    write(Path("sub-02_ses-b_task-x.csv"), [*records, *records[:21]])
    assert bids(*glob("*.csv")) == 0
    names = ["sub-Zoe1_task-eyetracking_rec*", "sub-02_ses-b_task-x_run-1*", "sub-02_ses-b_task-x_run-2*"]
    assert [len(physio(name)[1]["timestamp"]) for name in names] == [81, 81, 21]


def test_nothing_is_replaced_unasked_and_a_data_sets_own_files_never(caplog):
    assert bids(write(Path("p.csv"), [*sitting(1), *sitting(1)])) == 0
    Path("set/README").write_text("mine")
    assert bids(write(Path("p.csv"), sitting(2))) == 2 and "add --overwrite" in caplog.text
    assert bids("p.csv", "--overwrite") == bids(write(Path("q.csv"), sitting(1))) == 0
    assert len(physio("sub-p*")[1]["timestamp"]) == 41 and Path("set/README").read_text() == "mine"


def test_refusals_name_the_cause_and_leave_nothing(caplog):
    for name in ("p.csv", "p.jsonl", "眼.csv"):
        write(Path(name), sitting(1))
    write(Path("z.csv"), sitting(1)[::-1])
    before = sorted(Path().iterdir())
    for words, message in {
        "p.csv p.jsonl": "would both be sub-p_task",
        "眼.csv": "no Latin letter",
        "p.csv z.csv": "not in order of time",
        "p.csv --task a_b": "only letters and digits",
        "p.csv --screen-distance 0.6": "together",
        "p.csv --screen-distance 60 --screen-size 53x30 --screen-resolution 10x10": "in metres",
    }.items():
        assert bids(*words.split()) and message in caplog.text
    assert bids(CHECKOUT / "tests/released/fcd2d92/stills.csv") == 1 and "nothing to write" in caplog.text
    assert main(["bids", "p.csv", "--out", "."]) == 2 and "is no BIDS data set" in caplog.text
    assert sorted(Path().iterdir()) == before
