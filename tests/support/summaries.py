"""Running `pupiledge summary` in the current folder, and reading its table."""

import csv

import pytest

from pupiledge.app.cli import main


def summary(*words, status=0):
    assert main(["summary", *map(str, words), "--out", "out", "--overwrite"]) == status
    with open("out.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def has(row, **wanted):
    found = {name: float(row[name]) if row[name] else None for name in wanted}
    assert found == pytest.approx(wanted, abs=1e-3), found


def scope(rows, name):
    return [row for row in rows if row["scope"] == name]
