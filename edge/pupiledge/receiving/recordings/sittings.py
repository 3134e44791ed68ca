"""Which files are the parts of one sitting."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import nan

from pupiledge.receiving.recordings.reading import Recording
from pupiledge.records.block import Block

_STAMP = r"\d{4}-\d\d-\d\d_\d{6}"  # what {time} becomes


@dataclass
class Sitting:
    """One recording, or all the parts that it was split into."""

    parts: list[Recording]
    has_records: bool = True
    first_t: float = nan
    last_t: float = nan
    last_seq: float = nan

    def goes_on_in(self, part: Recording, beginning: Block) -> bool:
        """With the next record; or with a later one, as after a full disk, if the name says that it is a part."""
        step, first = beginning["seq"][0] - self.last_seq, self.parts[0].path
        if beginning.stills or not step > 0 or beginning["t"][0] < self.last_t:
            return False
        series = re.escape(re.sub(_STAMP, "\0", first.stem)).replace("\0", _STAMP)
        return step == 1 or (
            part.path.parent == first.parent and bool(re.fullmatch(rf"{series}(-\d+)?", part.path.stem))
        )


def sittings_of(recordings: Iterable[Recording]) -> list[Sitting]:
    """The recordings must come in their order. Only their ends are read."""
    sittings: list[Sitting] = []
    latest: dict[str, Sitting] = {}  # by format, since the parts of eyes.csv and of eyes.jsonl come in turns
    for recording in recordings:
        if not (ends := recording.ends()):
            sittings.append(Sitting([recording], has_records=False))
            continue
        (beginning, end), format = ends, recording.path.suffix.lower()
        if format not in latest or not latest[format].goes_on_in(recording, beginning):
            sittings.append(Sitting([], first_t=float(beginning["t"][0])))
            latest[format] = sittings[-1]
        sitting = latest[format]
        sitting.parts.append(recording)
        sitting.last_t, sitting.last_seq = float(end["t"][-1]), float(end["seq"][-1])
    return sittings
