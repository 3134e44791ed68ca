"""Summing up one sitting, which any process can do."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pupiledge.app.summing.design import Design
from pupiledge.app.summing.inputs import blocks_of
from pupiledge.behaviour.summary.adding import Summary
from pupiledge.behaviour.summary.areas import NO_AREAS
from pupiledge.behaviour.summary.figures import trial_rows
from pupiledge.behaviour.summary.looking import Looks, TrialMeter
from pupiledge.receiving.recordings.reading import Recording
from pupiledge.receiving.recordings.sittings import Sitting
from pupiledge.viewers.documents.summary_table import lines


class Summed(NamedTuple):
    summary: Summary
    parts: list[Recording]  # which now know their damage
    trials: list[Looks]
    lines: str  # of the table, for the trials and areas
    trials_with_areas: dict[str, bool]  # as the areas name them, and whether this sitting has each


class Task(NamedTuple):
    name: str
    sitting: Sitting
    file_names: Mapping[Path, str]
    design: Design
    most_periods: int


def sum_up(task: Task) -> Summed:
    trials, areas = task.design.trials(task.sitting), task.design.areas(task.sitting)
    meter = TrialMeter(trials, [areas.of(trial.name) if areas else NO_AREAS for trial in trials])
    summary = Summary(meter if trials else None, task.most_periods)
    for part in task.sitting.parts:
        summary.add(task.file_names[part.path], blocks_of(part))
    summary.all.recording = first = summary.recordings[0].recording
    looks, named = list(meter.finished()), dict.fromkeys(areas.trials if areas else (), False)
    named |= {spelling: True for trial in trials if areas for spelling in areas.spellings(trial.name)}
    return Summed(
        summary, task.sitting.parts, looks, "".join(lines(trial_rows(first, looks), {first: task.name})), named
    )
