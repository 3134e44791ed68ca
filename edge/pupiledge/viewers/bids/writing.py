"""The files of one run."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pupiledge.behaviour.summary.trials import Trial
from pupiledge.records.block import Block
from pupiledge.records.sample import EVENT_KINDS
from pupiledge.records.spreadsheet import name_as_text
from pupiledge.viewers.bids import columns
from pupiledge.viewers.bids.sampling import Sampler, Survey
from pupiledge.viewers.documents.names import printable

MISSING = "n/a"
_QUICKEST = 1  # of gzip's levels
SUFFIXES = (
    *(f"_recording-eye1_{kind}.{format}" for kind in ("physio", "physioevents") for format in ("tsv.gz", "json")),
    *("_events.tsv", "_events.json"),
)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_bytes(json.dumps(content, indent=2).encode() + b"\n")


def _text(words: str) -> str:
    """A cell, with no tab or line break. Readers take a quote for the start of a quoted cell, so it must be one."""
    cell = printable(name_as_text(words))
    return '"' + cell.replace('"', '""') + '"' if '"' in cell else cell


@contextmanager
def _zipped(path: Path) -> Iterator[gzip.GzipFile]:
    """With no name or time in its header, which the validator takes for a leak."""
    with path.open("wb") as raw, gzip.GzipFile("", "wb", _QUICKEST, raw, mtime=0) as file:
        yield file


def write_run(
    stem: Path,
    blocks: Iterable[Block],
    survey: Survey,
    rate: float,
    trials: Sequence[Trial],
    screen: columns.Screen | None,
    task: str,
) -> None:
    physio, physio_json, told, told_json, events, events_json = (Path(f"{stem}{suffix}") for suffix in SUFFIXES)
    sampler, happened = Sampler(survey, rate), []
    with _zipped(physio) as file:
        for block in blocks:
            for times, values in sampler.samples(columns.values_of(block, survey, screen)):
                numbers = tuple(np.vstack([times, values[1:]]).T.ravel().tolist())
                file.write((columns.LINE * len(times) % numbers).replace("nan", MISSING).encode())
            happened += [
                (start, length, EVENT_KINDS[kind], MISSING) for _, kind, start, length in block.events.tolist()
            ]
            happened += [(float(block["t"][row]), 0.0, "mark", _text(mark)) for row, mark in block.marks]
    write_json(physio_json, columns.physio_sidecar(survey, rate, screen, task))
    if happened:
        with _zipped(told) as file:
            happened.sort(key=lambda event: event[0])
            file.write("".join("{:.6f}\t{:.6f}\t{}\t{}\n".format(*event) for event in happened).encode())
        write_json(told_json, columns.PHYSIOEVENTS_SIDECAR)
    if trials or screen:  # the screen's measures belong to this file, even if it is empty
        lines = [
            f"{trial.start - survey.first_t:.6f}\t{trial.end - trial.start:.6f}\t{_text(trial.name)}\n"
            for trial in sorted(trials, key=lambda trial: trial.start)
        ]
        events.write_bytes("".join(["onset\tduration\ttrial_type\n", *lines]).encode())
        write_json(events_json, columns.events_sidecar(screen, task))
