"""Writing one sitting in BIDS."""

import itertools
import logging
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from pupiledge.app.summing.design import Design
from pupiledge.app.summing.inputs import blocks_of
from pupiledge.behaviour.summary.measuring import READ_FIELDS, SCREEN
from pupiledge.errors import PupiledgeError
from pupiledge.receiving.recordings.sittings import Sitting
from pupiledge.viewers.bids.columns import Screen, coordinates
from pupiledge.viewers.bids.naming import Entities
from pupiledge.viewers.bids.sampling import Survey, runs
from pupiledge.viewers.bids.writing import write_run

MOST_SAMPLES_A_RECORD, SPARE_SAMPLES = 100, 100_000  # more would be a huge file of nothing but n/a

log = logging.getLogger(__name__)


def _surveys(sitting: Sitting) -> dict[int, Survey]:
    surveys: dict[int, Survey] = {}
    for number, block in runs(blocks_of(part.with_fields(READ_FIELDS)) for part in sitting.parts):
        surveys.setdefault(number, Survey(first_t := float(block["t"][0]), first_t)).add(block)
    return surveys


def convert(sitting: Sitting, entities: Entities, folder: Path, design: Design, screen: Screen | None) -> Iterator[str]:
    """Yields a line on each run that it writes. The sitting is read twice, since the rate must be known first."""
    name, surveys, trials = sitting.parts[0].path, _surveys(sitting), design.trials(sitting)
    rates = {number: rate for number, survey in surveys.items() if (rate := survey.rate())}
    if len(rates) > 1 and entities.run:
        raise PupiledgeError(f"{name} is named as one run, but holds {len(rates)}; take run- out of its name")
    if trials and any(after.first_t < before.last_t for before, after in itertools.pairwise(surveys.values())):
        raise PupiledgeError(f"{name}: t starts again, so a trial's times could mean either run")
    if design and rates and not trials:
        log.warning("%s has no mark that begins a trial", name)
    for number, numbered in itertools.groupby(runs(sitting.parts), itemgetter(0)):
        if not (rate := rates.get(number)):
            continue
        survey, own = surveys[number], entities._replace(run=str(number)) if len(rates) > 1 else entities
        seconds, own_screen = survey.last_t - survey.first_t, screen if survey.space == SCREEN else None
        if seconds * rate > MOST_SAMPLES_A_RECORD * survey.records + SPARE_SAMPLES:
            raise PupiledgeError(f"{name}: its records are too uneven in time to be given a steady rate")
        shown = [trial for trial in trials if trial.start <= survey.last_t and trial.end > survey.first_t]
        (folder / own.stem).parent.mkdir(parents=True, exist_ok=True)
        write_run(folder / own.stem, map(itemgetter(1), numbered), survey, rate, shown, own_screen, own.task)
        yield f"{own.stem.name}: {seconds:.1f} s at {rate:g} Hz, of {coordinates(survey, own_screen).subject}"
