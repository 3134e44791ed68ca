"""What the tracker sends to the Arduino sketch."""

import re
import subprocess
import sys
import time

from pupiledge.records import chosen
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import Gaze, Head, Sample
from support import CHECKOUT, wire

SKETCH = CHECKOUT / "firmware_scripts/pupil_servos"
[FIELDS] = re.findall(r'#define PUPIL_FIELDS "(.*)"', (SKETCH / "pupil_parser.h").read_text())
PORT = "/dev/ttyACM0"
encode = chosen.Writer(chosen.choose_fields(FIELDS)).line


def person(left="open", right="open", *, openness=0.9, yaw=0, pitch=0, bearing=0, elevation=0, **counts):
    eyes = [wire.LEFT._replace(state=s, valid=s == "open", openness=openness * (s == "open")) for s in (left, right)]
    gaze, head = Gaze(yaw, pitch, "open" in (left, right)), Head(0, 0, 0, 320, 240, bearing, elevation, 0.5)
    return Record(0, 0, Sample(True, *eyes, id=1, gaze=gaze, head=head), counts=Counts(**counts))


def sent_by(arguments, folder):
    """The bytes that a `pupiledge` command writes, with a pseudo-terminal in the place of PORT."""
    assert any(PORT in str(word) for word in arguments)
    cable, data, deadline = wire.Cable(folder / "port").plug(), b"", time.monotonic() + 120
    words = [str(word).replace(PORT, str(cable.path)) for word in arguments]
    with subprocess.Popen([sys.executable, "-m", "pupiledge", *words]) as tracker:
        while tracker.poll() is None and time.monotonic() < deadline:
            data += cable.read(0.02)
        tracker.kill()
    data += cable.read()
    cable.unplug()
    assert tracker.returncode == 0
    return data
