"""What a summary's reader must know: what the recordings cannot tell, what was odd in them, and the method."""

from collections.abc import Iterator

from pupiledge.behaviour.summary.adding import MOST_PEOPLE, Summary
from pupiledge.behaviour.summary.figures import overall
from pupiledge.behaviour.summary.measuring import GAP_S, GAP_STEPS

METHOD = (
    f"Each record stands for the time since the one before. A step of more than {GAP_S:g} s, and more than {GAP_STEPS} "
    "usual steps, is a gap. Gaps, and the time between two runs of the tracker, are left out of every figure and "
    "chart. Time tracked is the recorded time in which there was a face.",
    "The events are those that the tracker told while it recorded. Where records were lost, the rise in their counts "
    "gives the number of events but not their lengths. A rate is for each minute with a face whose eyes were not both "
    "hidden, and leaves out the events of a gap. Long blinks and winks are not counted as blinks.",
    "Means, standard deviations and heat maps weigh every valid record alike. A gaze of 0 degrees is into the lens. "
    "Everything is of the user, whoever that was at the time; only the table of people holds further faces.",
)


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if round(seconds) < 3600:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{} h {} min".format(*divmod(round(seconds / 60), 60))


def notes(summary: Summary) -> Iterator[str]:
    yield from _unknowns(summary)
    sums, found = summary.all, overall(summary)
    if sums["lost"]:
        yield f"Records lost on the way, or too late to be used: {sums['lost']:,.0f}."
    if found["events_from_counts"]:
        yield f"Events known only from the counts, and so of unknown length: {found['events_from_counts']:,}."
    if sums["gaps"]:
        yield f"Gaps with no records, which are left out: {sums['gaps']:,.0f}, of {duration(sums['gap_s'])} in all."
    if sums["runs"] > 1:
        yield f"There are {sums['runs']:,.0f} runs of the tracker, which are joined end to end."
    firsts: dict[tuple[float, float], str] = {}
    for each in summary.recordings:
        if each.time > 0 and (first := firsts.setdefault((each.time, each.t), each.recording)) != each.recording:
            yield f"{first} and {each.recording} begin at the same instant, so one sitting may be counted twice."
    if summary.further:
        yield "Further faces were recorded. They are left out of everything but the table of people."
    if summary.more_people:
        yield f"Only the first {MOST_PEOPLE:,} people are listed."


def _unknowns(summary: Summary) -> Iterator[str]:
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
    elif max(sums["gaze"], sums["screen"]) < 0.9 * sums["pupil"]:
        yield "Some of these records hold no gaze, and are missing from its charts."
