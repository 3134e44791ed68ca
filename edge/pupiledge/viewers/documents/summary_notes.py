"""What a summary's reader must know: what the recordings cannot tell, what was odd in them, and the method."""

from collections.abc import Iterator, Sequence

from pupiledge.behaviour.summary import quality
from pupiledge.behaviour.summary.adding import MOST_PEOPLE
from pupiledge.behaviour.summary.figures import overall
from pupiledge.behaviour.summary.measuring import GAP_S, GAP_STEPS
from pupiledge.behaviour.summary.noise import APART_S
from pupiledge.behaviour.summary.study import Study

METHOD = (
    f"Each record stands for the time since the one before. A step of more than {GAP_S:g} s, and more than {GAP_STEPS} "
    "usual steps, is a gap. Gaps, and the time between two runs of the tracker, are left out of every figure and "
    "chart. Time tracked is the recorded time in which there was a face.",
    "The events are those that the tracker told while it recorded. Where records were lost, the rise in their counts "
    "gives the number of events but not their lengths. A rate is for each minute with a face whose eyes were not both "
    "hidden, and leaves out the events of a gap. Long blinks and winks are not counted as blinks.",
    "Means, standard deviations and heat maps weigh every valid record alike. A gaze of 0 degrees is into the lens. "
    "Everything is of the user, whoever that was at the time; only the table of faces holds further ones.",
    f"A sitting is poor if under {quality.LEAST_TRACKED:.0%} of its time is tracked, or under "
    f"{quality.LEAST_POINTED:.0%} has a valid point on the screen; if its calibration's error is over "
    f"{quality.MOST_ERROR:.0%} of the screen's width, or its noise over {quality.MOST_NOISE:g}°; if the eyes are shut "
    f"for over {quality.MOST_SHUT:.0%} of the time that they are seen, or gaps take over {quality.MOST_GAPS:.0%}; or "
    f"if it lacks a trial, or is under {quality.LEAST_LENGTH:.0%} of the usual length. They count in the totals. "
    "The error is the one that the calibration had on dots left out of its fit. The noise is the standard deviation, "
    f"on each axis, that would give the gaze's median step over {APART_S:.2f} s.",
)
TRIALS_METHOD = (
    "An area's looking time is its share of the trial's time with a point, on the screen or beside it. Its first look "
    "is the time from the trial's start to the first point in it. A fixation is at the mean of its points, and belongs "
    "to the trial that holds its middle. One that was still under way when the recording ended is not counted. "
    "A stimulus is drawn as if it filled the screen."
)


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if round(seconds) < 3600:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{} h {} min".format(*divmod(round(seconds / 60), 60))


def notes(study: Study) -> Iterator[str]:
    summary = study.total
    yield from _unknowns(study)
    sums, found = summary.all, overall(summary)
    if sums["lost"]:
        yield f"Records lost on the way, or too late to be used: {sums['lost']:,.0f}."
    if found["events_from_counts"]:
        yield f"Events known only from the counts, and so of unknown length: {found['events_from_counts']:,}."
    if sums["gaps"]:
        yield f"Gaps with no records, which are left out: {sums['gaps']:,.0f}, of {duration(sums['gap_s'])} in all."
    if restarts := sum(max(sitting.sums["runs"] - 1, 0) for sitting in study.sittings):
        yield f"New starts of the tracker within a sitting, whose runs are joined end to end: {restarts:,.0f}."
    yield from _likenesses(study)
    if summary.marks and not study.trials:
        yield f"Marks in these records: {summary.marks:,}. To take trials from them, add --trials marks."
    if summary.further:
        yield "Further faces were recorded. They are left out of everything but the table of faces."
    if summary.more_people:
        yield f"Only the first {MOST_PEOPLE:,} people are listed."


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)


def _likenesses(study: Study) -> Iterator[str]:
    copies = [f"{sitting.name} of {sitting.copy_of}" for sitting in study.sittings if sitting.copy_of]
    if copies:
        yield f"These sittings are copies, with the same records, and are left out of every total: {some(copies)}."
    by_start: dict[object, list[str]] = {}
    by_calibration: dict[str, list[str]] = {}
    for sitting in study.sittings:
        start = (sitting.sums.time, sitting.sums.t) if sitting.sums.time > 0 else sitting.beginning
        if start and not sitting.copy_of:
            by_start.setdefault(start, []).append(sitting.name)
        for calibration in () if sitting.copy_of else sitting.calibrations:
            by_calibration.setdefault(calibration, []).append(sitting.name)
    for names in (names for names in by_start.values() if len(names) > 1):
        yield f"These begin alike, so one sitting may be counted twice: {some(names)}."
    for names in (names for names in by_calibration.values() if len(names) > 1):
        yield f"These used the same calibration, whose error holds only for the person who made it: {some(names)}."


def _unknowns(study: Study) -> Iterator[str]:
    summary = study.total
    sums, found = summary.all, overall(summary)
    if summary.stills:
        yield f"Still pictures cannot tell times, blinks or fixations. Pictures here: {summary.stills:,}."
    elif found["gaps"] is None:
        yield "These records have no t, so they cannot tell times or rates. Add t to the sender's ?fields=."
    if found["records_with_face"] is None:
        yield "These records do not say whether there was a face, so they cannot tell the time tracked or rates."
    elif not sums["faces"]:
        yield "No face was found, so nothing can be told of the eyes."
        return
    if summary.stills < sums["records"] and found["blink_count"] is None:
        if sums["counted"]:
            yield "The eyes were hidden, or blinks were not among the fields, so these records cannot tell blinks."
        else:
            yield (
                "These records hold no events, so they cannot tell blinks, winks, fixations or dwells. "
                "Older recordings have none, and nor have the default serial and binary formats."
            )
    elif 0 < sums["blink_watched_s"] < 0.99 * sums["tracked_s"]:
        yield (
            f"Blinks could be told for only {duration(sums['blink_watched_s'])} of the time tracked. "
            "In the rest, the eyes were hidden or the records hold no events."
        )
    if not sums["gaze"] and not sums["screen"]:
        instead = " The charts show the pupils' place within the eyes, which is not a direction." * bool(sums["pupil"])
        yield f"These records hold no valid gaze, so they cannot tell where the person looked.{instead}"
    elif any(each["pupil"] and not each["gaze"] + each["screen"] for each in summary.recordings):
        yield "Some of these records hold no gaze, and are missing from its charts."
