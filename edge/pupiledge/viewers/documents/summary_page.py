"""The page of `pupiledge summary`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pupiledge.behaviour.summary.adding import MEASURED_KINDS, Summary
from pupiledge.behaviour.summary.figures import Figures, figures, overall, sitting_figures
from pupiledge.behaviour.summary.quality import SittingSums, faults
from pupiledge.behaviour.summary.study import Study
from pupiledge.records.sample import EVENT_KINDS
from pupiledge.viewers.documents import summary_charts, summary_trials
from pupiledge.viewers.documents.page import UNKNOWN, Table, folded, page, spelt, table, text
from pupiledge.viewers.documents.stimuli import Stimulus
from pupiledge.viewers.documents.summary_notes import METHOD, TRIALS_METHOD, duration

MOST_PEOPLE = 30  # on the page; the CSV has more
MOST_OPEN = 6  # sittings whose charts over time show without a click
MOST_CHARTED = 300


def summary_page(
    study: Study, pictures: Mapping[Path, Stimulus], notes: Sequence[str], arguments: Sequence[str]
) -> str:
    count, kind = len(study.sittings), "files" if study.total.stills else "sittings"
    title = f"Summary of {study.sittings[0].sums.recording if count == 1 else f'{count:,} {kind}'}"
    return page(title, _body(study, pictures, notes), [*METHOD, *[TRIALS_METHOD] * bool(study.trials)], arguments)


def headlines(summary: Summary) -> list[tuple[str, str, str]]:
    """Each main figure's name, its value, and a detail that may be empty."""
    found = overall(summary)
    if summary.stills == found["records"]:
        lines = [("Pictures", f"{summary.stills:,}", spelt(found["records_with_face"], "{:,} with a face", ""))]
    else:
        recorded = f"{_time(found['recorded_s'])} recorded" if found["recorded_s"] else ""
        share = spelt(found["tracked_percent"], "{:.0f}% of ", "")
        lines = [("Time tracked", _time(found["tracked_s"]), share + recorded)]
    for kind in MEASURED_KINDS:
        rate, count = spelt(found[f"{kind}_per_min"], "{:.1f}"), spelt(found[f"{kind}_count"], "{:,} in all", "")
        median, mean = spelt(found[f"{kind}_median_s"], "{:.3f} s"), spelt(found[f"{kind}_mean_s"], "{:.3f} s", "")
        lines += [(f"{kind.capitalize()}s a minute", rate, count), (f"Median {kind}", median, mean and f"mean {mean}")]
    shut = "" if found["shut_s"] is None else f"{duration(found['shut_s'])} in all"
    return [*lines, ("Eyes shut", spelt(found["shut_percent"], "{:.1f}%"), shut)]


def poor_sittings(study: Study) -> dict[str, str]:
    """The causes, by the sitting's name."""
    sittings = [sitting for sitting in study.sittings if not sitting.stills]
    return {
        sitting.name: ", ".join(causes) for sitting, causes in zip(sittings, faults(sittings), strict=True) if causes
    }


def _time(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else duration(seconds)


def _body(study: Study, pictures: Mapping[Path, Stimulus], notes: Sequence[str]) -> Iterator[str]:
    summary, poor = study.total, poor_sittings(study)
    found, sittings = overall(summary), [sitting for sitting in study.sittings if not sitting.stills]
    yield spelt(found["first_time"], "<p>The first record is of {:%Y-%m-%d at %H:%M:%S} UTC.</p>", "")
    if sittings:
        yield "<h2>Quality</h2>\n" + table(_quality(sittings, poor))
        yield '<p class="aside">The error is a share of the screen\'s width. '
        yield '<a href="#method">Method</a> says what makes a sitting poor.</p>\n'
    if notes:
        yield f'<ul class="notes">{"".join(f"<li>{text(note)}" for note in notes)}</ul>\n'
    yield '<h2>In all</h2>\n<dl class="tiles">'
    for name, value, detail in headlines(summary):
        kind = "value unknown" if value == UNKNOWN else "value"
        yield f'<div><dt>{name}</dt><dd class="{kind}">{value}</dd><dd class="aside">{detail}</dd></div>'
    yield "</dl>\n"
    yield from summary_trials.section(study, pictures, set(poor))
    sections = {
        "Where the eyes pointed": [
            summary_charts.heat_map(summary, space) for space in summary_charts.spaces(summary.all)
        ],
        "Blinks and fixations": [chart for kind in MEASURED_KINDS for chart in summary_charts.lengths(summary, kind)],
    }
    for heading, charts in sections.items():
        if charts:
            yield f'<h2>{heading}</h2>\n<div class="charts">{"".join(charts)}</div>\n'
    yield from _over_time([sitting for sitting in sittings if sitting.sums["seconds"]], len(sittings) > 1)
    yield "<h2>Figures</h2>\n"
    names = [kind.replace("_", " ").capitalize() for kind in EVENT_KINDS]
    counts = [spelt(found[f"{kind}_count"]) for kind in EVENT_KINDS]
    yield table(Table("Events", [*names, "Time in closures"], [[*counts, _time(found["closure_s"])]], 0))
    yield _comparison("Sittings", "Sitting", [(sitting.name, figures(sitting.sums)) for sitting in study.sittings])
    yield from _people(study)


def _quality(sittings: Sequence[SittingSums], poor: Mapping[str, str]) -> Table:
    """The poor ones come first, so that they are seen however long the table is."""
    rows = []
    for sitting in sorted(sittings, key=lambda sitting: sitting.name not in poor):
        found = sitting_figures(sitting)
        tracked, pointed, shut = (spelt(found[f"{key}_percent"], "{:.0f}%") for key in ("tracked", "point", "shut"))
        error = spelt(sitting.error, "{:.1%}", UNKNOWN if sitting.calibrations or sitting.sums["screen"] else "none")
        verdict = f"Poor: {poor[sitting.name]}" if sitting.name in poor else "Good"
        noise = spelt(sitting.noise, "{:.2f}°")
        rows.append([sitting.name, verdict, _time(found["recorded_s"]), tracked, pointed, error, noise, shut])
    header = ["Sitting", "Verdict", "Recorded", "Tracked", "Valid point", "Calibration error", "Noise at rest"]
    caption = f"Poor sittings: {len(poor):,} of {len(sittings):,}" if len(sittings) > 1 else ""
    return Table(caption, [*header, "Eyes shut"], rows, text_columns=2, marked=len(poor))


def _over_time(sittings: Sequence[SittingSums], is_study: bool) -> Iterator[str]:
    if sittings:
        yield "<h2>Over time</h2>\n"
    if len(sittings) > MOST_CHARTED:
        yield f"<p>These are the first {MOST_CHARTED:,} sittings. The CSV has the periods of all.</p>\n"
    for sitting in sittings[:MOST_CHARTED]:
        charts = ['<div class="charts">', *summary_charts.over_time(sitting, is_study), "</div>"]
        yield folded(sitting.name, charts, len(sittings) <= MOST_OPEN) if is_study else "".join(charts)


def _people(study: Study) -> Iterator[str]:
    """Someone who leaves comes back with a new id, so in a study the ids are listed only where there was company."""
    summary = study.total
    people = [
        (f"id {id}" + f" in run {run} ({sums.recording})" * (summary.all["runs"] > 1), figures(sums))
        for (run, id), sums in summary.people.items()
        if len(study.sittings) == 1 or run in summary.crowded_runs
    ]
    caption = "Faces, each from when it was found until it left"
    if len(people) > MOST_PEOPLE:
        caption += f": the {MOST_PEOPLE} tracked longest, of {len(people):,} in the CSV"
        people = sorted(people, key=lambda row: -(row[1]["tracked_s"] or 0))[:MOST_PEOPLE]
    if len(people) > 1:
        yield _comparison(caption, "Face", people)


def _comparison(caption: str, kind: str, named: list[tuple[str, Figures]]) -> str:
    header = [kind, "Records", "Tracked", "Blinks", "Blinks a minute", "Mean blink", "Fixations", "Mean fixation"]
    forms = {
        "blink_count": "{:,}",
        "blink_per_min": "{:.1f}",
        "blink_mean_s": "{:.3f} s",
        "fixation_count": "{:,}",
        "fixation_mean_s": "{:.3f} s",
    }
    rows = [
        [name, spelt(row["records"]), _time(row["tracked_s"]), *(spelt(row[key], forms[key]) for key in forms)]
        for name, row in named
    ]
    return table(Table(caption, header, rows, text_columns=1))
