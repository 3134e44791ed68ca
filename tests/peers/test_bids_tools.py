"""What `pupiledge bids` writes, in the official validator, pymovements and MNE."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from pupiledge.app.cli import main
from support import CHECKOUT
from support.guides import commands, page_text
from support.recordings import looking, sitting, write

STAYS = (6, None), (1.5, (0.2, 0.5)), (0.5, (0.5, 0.5)), (0.5, None), (1.5, (0.8, 0.4))


def need(module):
    if not find_spec(module):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{module} is not installed; it is in the extra peers")


@pytest.fixture(autouse=True)
def the_manuals_data_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = looking(*STAYS, noise=0.05, marks={7: ('a\t"mark"', "é")})
    write(Path("p01.csv"), records), write(Path("p02.csv"), looking(*STAYS, error=None))
    Path("trials.csv").write_text("trial,start,end\n1,6,8\n2,8.5,10\n")
    [words] = commands("bids.md")
    assert main(words) == 0


def example(module):
    need(module)
    [code] = [
        code for code in re.findall(r"(?s)```python\n(.*?)```", page_text("bids.md")) if f"import {module}" in code
    ]
    exec(code, names := {})
    return names


def errors():
    need("bids_validator_deno")
    command = [sys.executable, "-c", "import bids_validator_deno as v; v.cli()", "dataset", "--json", "--max-rows=-1"]
    ran = subprocess.run(command, capture_output=True, env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"}, timeout=300)
    issues = json.loads(ran.stdout)["issues"]["issues"]
    absent = re.compile(r"RECOMMENDED|AUTHORS")  # what only the researcher knows
    return {(issue["code"], issue.get("location")) for issue in issues if not absent.search(issue["code"])}


def test_the_validator_passes_every_kind_of_recording_and_notices_a_fault():
    screen = ["--screen-size", "0.53x0.3", "--screen-distance", "0.6", "--screen-resolution", "1920x1080"]
    write(Path("sub-03_ses-a.jsonl"), [*sitting(10), *sitting(3)]), write(Path("nobody.csv"), looking((1, None)))
    assert main(["bids", "sub-03_ses-a.jsonl", "nobody.csv", "--out", "dataset", *screen]) == 0
    assert main(["bids", "p01.csv", "--out", "dataset", "--trials", "marks", *screen]) == 0
    assert main(["bids", *map(str, (CHECKOUT / "tests/released").glob("*/recording.csv")), "--out", "dataset"]) == 0
    assert errors() == set()
    [sidecar] = Path("dataset/sub-p02").rglob("*_physio.json")
    sidecar.write_text(sidecar.read_text().replace('"custom"', '"gaze-on-screen"'))
    assert [code for code, _ in errors()] == ["INCOMPLETE_STIMULUS_PRESENTATION"]


def test_pymovements_finds_the_fixations():
    events = example("pymovements")["gaze"].events.frame
    assert events["onset"].to_list() == pytest.approx([6000, 7500, 8500], abs=51)


def test_mne_cuts_the_trials():
    found = example("mne")["epochs"].get_data()
    np.testing.assert_allclose(found.mean(axis=2), [[0.2, 0.5], [0.8, 0.4]])
