"""Recordings whose figures are known."""

import random

from pupiledge.records import csv_rows
from pupiledge.records.formats import Encoder
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import NO_FACE, Event, Eye, Gaze, Head, Sample, Screen

FPS = 20
EYE = Eye(372.3, 201.5, 0.06, -0.04, 0.9, 0.8, True, "open", 0.3)
FACE = Sample(True, EYE, EYE, id=1, gaze=Gaze(8.5, -2.5, True), head=Head(3, 1, 2, 330, 201, 1, 4, 0.6))


def sitting(seconds=30, start=0.0, screen=True, change=lambda seq, sample: sample):
    """Each 10 s has a face for 8 s, blinks of 0.1 and 0.3 s, and 8 fixations of 0.5 s. The gaze has two places."""
    counts, records = Counts(), []
    for seq in range(seconds * FPS + 1):
        t, at = start + seq / FPS, seq % (10 * FPS)
        events = [Event("blink", t - 0.4, {45: 0.1, 105: 0.3}[at])] if at in (45, 105) else []
        events += [Event("fixation", t - 0.6, 0.5)] if at % FPS == 5 else []
        point = Screen(0.2, 0.3) if at <= 6 * FPS else Screen(0.8, 0.7)
        sample = FACE._replace(events=tuple(events), screen=point if screen else None)
        sample = change(seq, sample if 0 < at <= 8 * FPS else NO_FACE)
        counts = counts.after(sample.events)
        records.append(Record(seq, t, sample, time=1798761600 + t, counts=counts))
    return records


def write(path, records):
    """In the format of the path's suffix."""
    as_csv = path.suffix == ".csv"
    encode = Encoder("csv" if as_csv else "json")
    header = csv_rows.header(any(record.file for record in records[:1])) if as_csv else b""
    path.write_bytes(header + b"".join(line for record in records for line in encode(record)))
    return path


def looking(*stays, noise=0.0, seed=0, error=0.03, marks=None):
    """Each stay is its seconds and its point, or None for no face. A stay is one fixation, told just after it.

    `marks` are by their time.
    """
    chance, counts, records, told = random.Random(seed), Counts(), [], ()
    for seconds, point in [*stays, (1 / FPS, None)]:
        start = len(records) / FPS
        for _ in range(round(seconds * FPS)):
            t, sample = len(records) / FPS, NO_FACE
            if point:
                gaze = Gaze(
                    chance.gauss(20 - 40 * point[0] + seed / 100, noise), chance.gauss(20 * point[1], noise), True
                )
                sample = FACE._replace(gaze=gaze, screen=None if error is None else Screen(*point))
            counts, sample, told = counts.after(told), sample._replace(events=told), ()
            calibration = (
                {}
                if error is None
                else {"calibration": "abcdefg" + "abcdefghij"[seed % 10], "calibration_error": error}
            )
            records.append(
                Record(len(records), t, sample, counts=counts, marks=(marks or {}).get(t, ()), **calibration)
            )
        told = (Event("fixation", start, t - start),) if point else ()
    return records
