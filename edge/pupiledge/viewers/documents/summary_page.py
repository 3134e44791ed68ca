"""The page of `pupiledge summary`."""

from collections.abc import Iterator, Sequence

from pupiledge.behaviour.summary.adding import MEASURED_KINDS, Summary
from pupiledge.behaviour.summary.figures import Figures, figures, overall
from pupiledge.records.sample import EVENT_KINDS
from pupiledge.viewers.documents import summary_charts
from pupiledge.viewers.documents.page import Table, page, table, text
from pupiledge.viewers.documents.summary_notes import METHOD, duration

UNKNOWN = "unknown"
MOST_ROWS = 30  # of a table on the page; the CSV has them all


def summary_page(summary: Summary, notes: Sequence[str], arguments: Sequence[str]) -> str:
    first, *more = (sums.recording for sums in summary.recordings)
    title = f"Summary of {first}" + (f" and {len(more):,} more" if more else "")
    return page(title, _body(summary, notes), METHOD, arguments)


def headlines(summary: Summary) -> list[tuple[str, str, str]]:
    """Each main figure's name, its value, and a detail that may be empty."""
    found = overall(summary)
    if summary.stills == found["records"]:
        lines = [("Pictures", f"{summary.stills:,}", _spelt(found["records_with_face"], "{:,} with a face", ""))]
    else:
        recorded = f"{_time(found['recorded_s'])} recorded" if found["recorded_s"] else ""
        share = _spelt(found["tracked_percent"], "{:.0f}% of ", "")
        lines = [("Time tracked", _time(found["tracked_s"]), share + recorded)]
    for kind in MEASURED_KINDS:
        rate, count = _spelt(found[f"{kind}_per_min"], "{:.1f}"), _spelt(found[f"{kind}_count"], "{:,} in all", "")
        median, mean = _spelt(found[f"{kind}_median_s"], "{:.3f} s"), _spelt(found[f"{kind}_mean_s"], "{:.3f} s", "")
        lines += [(f"{kind.capitalize()}s a minute", rate, count), (f"Median {kind}", median, mean and f"mean {mean}")]
    return lines


def _spelt(value: object, form: str = "{:,}", unknown: str = UNKNOWN) -> str:
    return unknown if value is None else form.format(value)


def _time(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else duration(seconds)


def _body(summary: Summary, notes: Sequence[str]) -> Iterator[str]:
    found = overall(summary)
    yield _spelt(found["first_time"], "<p>The first record is of {:%Y-%m-%d at %H:%M:%S} UTC.</p>", "")
    yield '<dl class="tiles">'
    for name, value, detail in headlines(summary):
        kind = "value unknown" if value == UNKNOWN else "value"
        yield f'<div><dt>{name}</dt><dd class="{kind}">{value}</dd><dd class="aside">{detail}</dd></div>'
    yield "</dl>\n"
    if notes:
        yield f'<ul class="notes">{"".join(f"<li>{text(note)}" for note in notes)}</ul>\n'
    sections = {
        "Where the eyes pointed": [summary_charts.heat_map(summary, space) for space in summary_charts.spaces(summary)],
        "Over time": list(summary_charts.over_time(summary)),
        "Blinks and fixations": [chart for kind in MEASURED_KINDS for chart in summary_charts.lengths(summary, kind)],
    }
    for heading, charts in sections.items():
        if charts:
            yield f'<h2>{heading}</h2>\n<div class="charts">{"".join(charts)}</div>\n'
    yield "<h2>Figures</h2>\n"
    names = [kind.replace("_", " ").capitalize() for kind in EVENT_KINDS]
    yield table(Table("Events", names, [[_spelt(found[f"{kind}_count"]) for kind in EVENT_KINDS]], 0))
    yield _comparison("Recordings", "File", [(sums.recording, figures(sums)) for sums in summary.recordings])
    if len(summary.people) > 1:
        several = summary.all["runs"] > 1
        people = [
            (f"id {id}" + f" in run {run} ({sums.recording})" * several, figures(sums))
            for (run, id), sums in summary.people.items()
        ]
        yield _comparison("People", "Person", people)


def _comparison(caption: str, kind: str, named: list[tuple[str, Figures]]) -> str:
    if len(named) > MOST_ROWS:
        caption += f": the {MOST_ROWS} tracked longest, of {len(named):,} in the CSV"
        named = sorted(named, key=lambda row: -(row[1]["tracked_s"] or 0))[:MOST_ROWS]
    header = [kind, "Records", "Tracked", "Blinks", "Blinks a minute", "Mean blink", "Fixations", "Mean fixation"]
    forms = {
        "blink_count": "{:,}",
        "blink_per_min": "{:.1f}",
        "blink_mean_s": "{:.3f} s",
        "fixation_count": "{:,}",
        "fixation_mean_s": "{:.3f} s",
    }
    rows = [
        [name, _spelt(row["records"]), _time(row["tracked_s"]), *(_spelt(row[key], forms[key]) for key in forms)]
        for name, row in named
    ]
    return table(Table(caption, header, rows, text_columns=1))
