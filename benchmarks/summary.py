"""The time of `pupiledge summary` as a ratio to that of only parsing the files, and its memory as they grow.

It is measured on one long recording in each format, and on a study with trials and areas.
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from comparing import verdict
from memory import output_and_peak

from pupiledge.app.cli import main as pupiledge
from pupiledge.records import csv_rows, json_lines
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import BLINK, FIXATION, NO_FACE, OPEN, SHUT, Event, Eye, Gaze, Head, Sample, Screen

FPS = 30
DAY = 24 * 3600 * FPS
SMALLER = 4
TRIALS, TRIAL_S = 200, 2
AREAS = "area,left,top,right,bottom\na,0,0,0.5,0.5\nb,0.5,0,1,0.5\nc,0,0.5,0.5,1\nd,0.5,0.5,1,1\n"


def sitting(count: int, seed: int = 1) -> Iterator[Record]:
    """A made-up reader, who moves their gaze three times a second, blinks, and is away for a tenth of the time."""
    chance, counts = random.Random(seed), Counts()
    x, y, since, shut_from, shut_until = 0.5, 0.5, 0.0, 0, 0
    for seq in range(count):
        t, events, sample = seq / FPS, [], NO_FACE
        if seq % 9000 < 8100:
            if chance.random() < 0.1 and t - since > 0.1:
                events.append(Event(FIXATION, since, t - since))
                x, y, since = chance.gauss(chance.choice((0.3, 0.7)), 0.12), chance.gauss(0.45, 0.16), t
            if seq == shut_until > 0:
                events.append(Event(BLINK, shut_from / FPS, (seq - shut_from) / FPS))
            elif seq > shut_until and chance.random() < 0.01:
                shut_from, shut_until = seq, seq + chance.randint(3, 9)
            valid, noise = seq >= shut_until, chance.gauss(0, 0.005)
            eye = Eye(
                372 + noise, 201 - noise, (x - 0.5) / 5, (y - 0.5) / 9, 0.9, 0.98, valid, (SHUT, OPEN)[valid], 0.3
            )
            gaze = Gaze(40 * (0.5 - x + noise), 24 * (y + noise), valid)
            head, screen = Head(3.1, 1.5, 1.7, 330.5, 201, 1.2, 4.1, 0.6), Screen(x + noise, y) if valid else None
            sample = Sample(True, eye, eye, id=1 + seq // 9000, gaze=gaze, head=head, screen=screen)
        else:
            since = t
        counts = counts.after(events) if events else counts
        yield Record(seq, t, sample._replace(events=tuple(events)), time=1.8e9 + t, counts=counts)


def write(path: Path, count: int, seed: int = 1) -> None:
    with path.open("wb") as file:
        file.write(csv_rows.header(False) if path.suffix == ".csv" else b"")
        file.writelines(map((csv_rows if path.suffix == ".csv" else json_lines).encode, sitting(count, seed)))


def parsing_s(path: Path) -> float:
    """The floor: Python's own parser, with its results thrown away. `csv` does not even read the numbers."""
    start = time.process_time()
    with path.open() as file:
        deque(csv.reader(file) if path.suffix == ".csv" else map(json.loads, file), maxlen=0)
    return time.process_time() - start


def processor_s() -> float:
    """With that of the workers."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def summary_s(arguments: list[str], table: Path, count: int) -> float:
    start = processor_s()
    status = pupiledge(arguments)
    seconds = processor_s() - start
    with table.open() as file:
        if status or int(next(csv.DictReader(file))["records"]) != count:
            sys.exit("the summary did not count every record")
    return seconds


def design(folder: Path, count: int) -> list[str]:
    """The options for trials that fill so many records, and for the areas."""
    trials = [f"{number},{number * TRIAL_S},{(number + 1) * TRIAL_S}\n" for number in range(count // (TRIAL_S * FPS))]
    (folder / "trials.csv").write_text("".join(["trial,start,end\n", *trials]))
    (folder / "areas.csv").write_text(AREAS)
    return [f"--trials={folder}/trials.csv", f"--areas={folder}/areas.csv"]


def study(folder: Path, participants: int) -> int:
    """It has no limit for its time, since it also writes a row for every trial and area."""
    paths, count = [folder / f"p{number}.csv" for number in range(participants)], TRIALS * TRIAL_S * FPS
    for seed, path in enumerate(paths):
        write(path, count, seed)
    options = [*design(folder, count), f"--out={folder}/study", "--overwrite"]
    few, many = (["summary", *map(str, some), *options] for some in (paths[: participants // SMALLER], paths))
    peaks = [output_and_peak([sys.executable, "-m", "pupiledge", *words])[1] for words in (few, many)]
    floor, start = sum(map(parsing_s, paths)), time.perf_counter()
    with redirect_stdout(StringIO()):
        ours = summary_s(many, folder / "study.csv", count * participants)
    print(f"a study: {participants} sittings of {TRIALS} trials, {sum(p.stat().st_size for p in paths) / 1e6:.0f} MB")
    print(f"processor time: summary {ours:.2f} s, parsing alone {floor:.2f} s, ratio {ours / floor:.2f}")
    page = (folder / "study.html").stat().st_size
    print(f"by the clock: {time.perf_counter() - start:.2f} s; the page has {page / 1e6:.1f} MB")
    print(f"peak memory: {peaks[1]:.0f} MB, and {peaks[0]:.0f} MB for 1/{SMALLER} of the sittings")
    return verdict("memory ratio", peaks[1] / peaks[0], 1.15)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=DAY, help="default: a day at 30 fps, which needs 1.5 GB of disk")
    parser.add_argument("--participants", type=int, default=200, help="of the study (default: %(default)s)")
    args = parser.parse_args()
    count, missed = args.records, 0
    for suffix, limit in ((".jsonl", 1), (".csv", 3)):
        with tempfile.TemporaryDirectory() as folder:
            path, peaks = Path(folder, f"eyes{suffix}"), []
            arguments = ["summary", str(path), "--out", folder, "--overwrite"]
            for records in (count // SMALLER, count):
                write(path, records)
                peaks.append(output_and_peak([sys.executable, "-m", "pupiledge", *arguments])[1])
            floor, ours = parsing_s(path), summary_s(arguments, Path(folder, "eyes-summary.csv"), count)
            print(f"{suffix}: {count:,} records, {path.stat().st_size / 1e6:.0f} MB")
        print(f"processor time: summary {ours:.2f} s, parsing alone {floor:.2f} s")
        print(f"peak memory: {peaks[1]:.0f} MB, and {peaks[0]:.0f} MB for 1/{SMALLER} of the records")
        missed |= verdict("time ratio", ours / floor, limit) | verdict("memory ratio", peaks[1] / peaks[0], 1.15)
    with tempfile.TemporaryDirectory() as folder:
        return missed | study(Path(folder), args.participants)


if __name__ == "__main__":
    sys.exit(main())
