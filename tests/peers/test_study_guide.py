"""The study guide's own commands, with their results held against what the rendered people did."""

import csv
import re
import subprocess

import pytest

from support.guides import commands
from support.pages import DESKTOP, PHONE, layout_faults
from support.running import PUPILEDGE, environment

CAREFUL = ("p01", "p02", "p03")


def run(words, folder):
    done = subprocess.run(
        [*PUPILEDGE, *words], cwd=folder, env=environment(), capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_from_the_videos_to_the_results(egl, browser, tmp_path):
    """One test, so that the study is rendered once however many workers run."""
    example, *steps = commands("study.md")[:5]
    run(example, tmp_path)
    study = tmp_path / example[-1]
    printed = {words[0]: run(words, study) for words in steps}

    calibrated = re.findall(r"(p\d+)\.mp4 +done .* ([\d.]+)% +(\S+) s", printed["calibrate"])
    errors, offsets = ({row[0]: float(row[column]) for row in calibrated} for column in (1, 2))
    assert offsets == pytest.approx({"p01": 0, "p02": 0.6, "p03": 0, "p04": 0}, abs=0.15)
    assert errors["p04"] > 2 * max(errors[name] for name in CAREFUL)

    table = rows_of(study / "study.csv")
    assert [row["sitting"] for row in table if row["scope"] == "sitting" and row["poor"]] == ["p04"]
    found = {(row["sitting"], row["trial"], row["area"]): row for row in table if row["scope"] == "area"}
    truths = [row for row in rows_of(study / "truth.csv") if row["participant"] in CAREFUL]
    assert len(truths) == 18
    for truth in truths:
        row = found[truth["participant"], truth["trial"], truth["area"]]
        for column, slack in (("look_percent", 4), ("first_look_s", 0.2), ("fixation_count", 1)):
            assert float(row[column]) == pytest.approx(float(truth[column]), abs=slack), (column, truth)

    for width in (PHONE, DESKTOP):
        assert layout_faults(browser, study / "study.html", width) == []
    first_table = browser.find_element("tag name", "table")
    assert [row.text.split()[0] for row in first_table.find_elements("class name", "marked")] == ["p04"]
    assert len(list(study.glob("dataset/sub-p0*/beh/*_physio.tsv.gz"))) == 4
