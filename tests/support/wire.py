"""Records to send, and receivers written from docs/reference/wire-formats.md alone, for the tests of the outputs."""

import binascii
import csv
import io
import json
import os
import select
import socket
import struct
import time
import tty

from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import EVENT_KINDS, NO_FACE, STATES, Event, Eye, Gaze, Head, Sample, Screen

LEFT = Eye(372.25, 201.5, 0.0625, -0.04, 0.9, 0.8, True, "open", 0.315)
RIGHT = Eye(290.75, 199.0, -0.125, 0.02, 0.7, 0.6, True, "open", 0.245)
PATIENCE_S = 20
PUPIL = ("x", "y", "u", "v", "openness", "confidence", "valid")
LIDS = ("state", "gap")
OTHER_PARTS = {
    "gaze": ("yaw", "pitch", "valid"),
    "head": ("yaw", "pitch", "roll", "x", "y", "bearing", "elevation", "distance"),
    "screen": ("x", "y"),
    "counts": ("blink", "long_blink", "wink_left", "wink_right", "fixation", "dwell"),
}


def record(seq=0, left=LEFT, right=RIGHT, file=None):
    return Record(seq, seq / 30, Sample(True, left, right) if left else NO_FACE, file)


def random_record(rng):
    def eye():
        position = [rng.choice([0, rng.uniform(-500, 8192)]) for _ in "xy"]
        shares = rng.random(), rng.random(), rng.random() < 0.8
        return Eye(*position, *within(0.9, 2), *shares, rng.choice(STATES), rng.random())

    def within(limit, count):
        return [rng.uniform(-limit, limit) for _ in range(count)]

    sample = Sample(True, eye(), eye(), id=rng.randrange(1, 999))
    if rng.random() < 0.8:
        sample = sample._replace(gaze=Gaze(*within(90, 2), rng.random() < 0.8), head=Head(*within(90, 7), rng.random()))
        sample = sample._replace(screen=rng.choice([None, Screen(*within(2, 2))]))
    t, kinds = rng.randrange(10**14) / 1e6, rng.sample(EVENT_KINDS, rng.choice([0, 0, 1, 2]))
    events = tuple(Event(kind, t - rng.randrange(640) / 64, rng.random()) for kind in kinds)
    sample = sample._replace(events=events) if rng.random() < 0.85 else NO_FACE
    seq, counts = rng.choice([rng.randrange(300), rng.randrange(2**31)]), Counts(*rng.sample(range(99_999), 6))
    return Record(seq, t, sample, user=rng.random() < 0.7, counts=rng.choice([counts, counts, None]))


def wait_for(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return result


def udp_receiver(host="127.0.0.1"):
    receiver = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    receiver.bind((host, 0))
    receiver.settimeout(PATIENCE_S)
    return receiver


def url(receiver, scheme="udp"):
    host, port = receiver.getsockname()[:2]
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def drain(descriptor, quiet=0.2):
    data = b""
    while select.select([descriptor], [], [], quiet)[0] and (chunk := os.read(descriptor, 65536)):
        data += chunk
    return data


class Cable:
    """A pseudo-terminal behind a link, which comes and goes like one in /dev/serial/by-id."""

    def __init__(self, path):
        self.path = path
        self.far = None

    def plug(self):
        self.far, self._near = os.openpty()
        tty.setraw(self._near)
        self.path.symlink_to(os.ttyname(self._near))
        return self

    def unplug(self):
        if self.far is not None:
            self.path.unlink()
            os.close(self.far)
            os.close(self._near)
            self.far = None

    def read(self, quiet=0.2):
        return drain(self.far, quiet)


# Each reader gives a list of {"seq", "left", "right"}, and what else its format has, as in a JSON record.


def read_json(data):
    assert not data or data.endswith(b"\n")
    return [json.loads(line) for line in data.splitlines()]


def read_csv(data):
    records = []
    for row in csv.DictReader(io.StringIO(data.decode(), newline=""), strict=True):
        assert None not in row and None not in row.values()
        record = {"seq": int(row["seq"]), "t": float(row["t"]), "face": row["face"] == "1"}
        for part, names in ({"left": PUPIL + LIDS, "right": PUPIL + LIDS} | OTHER_PARTS).items():
            cells = {name: row[f"{part}_{name}"] for name in names}
            readers = {"state": str, "valid": "1".__eq__}
            values = {name: readers.get(name, float)(cell) for name, cell in cells.items() if cell}
            record[part] = values if cells[names[0]] else None
        events = [event.split(":") for event in row["events"].split()]
        record["events"] = [{"kind": kind, "start": float(a), "duration": float(b)} for kind, a, b in events]
        records.append(record | {"id": int(row["id"]) if row["id"] else None, "user": row["user"] == "1"})
    return records


def read_lines(data):
    *lines, rest = data.split(b"\r\n")
    assert rest == b""
    records = []
    for line in lines:
        assert line[:1] == b"$" and line[-3:-2] == b"*"
        checksum = 0
        for byte in line[1:-3]:
            checksum ^= byte
        assert line[-2:] == b"%02X" % checksum
        counter, *fields = line[1:-3].split(b",")
        assert len(fields) == 10
        records.append({"seq": int(counter)})
        for side, cells in (("left", fields[:5]), ("right", fields[5:])):
            values = zip(Eye._fields, cells, (10, 10, 1000, 1000, 100), strict=False)
            records[-1][side] = {n: int(c) / scale for n, c, scale in values} | {"valid": True} if any(cells) else None
    return records


def read_binary(data):
    *frames, rest = data.split(b"\0")
    assert rest == b""
    records = []
    for frame in frames:
        payload, at = bytearray(frame), 0
        while at < len(frame):
            payload[at], at = 0, at + frame[at]
        assert at == len(frame)
        version, flags, seq, microseconds, *fields, crc = struct.unpack("<BBIq" + "iihhHH" * 2 + "H", payload[1:])
        assert (version, crc) == (1, binascii.crc_hqx(payload[1:-2], 0xFFFF))
        records.append({"seq": seq, "t": microseconds / 1e6, "face": bool(flags & 1)})
        for side, cells, bit in (("left", fields[:6], 2), ("right", fields[6:], 4)):
            values = zip(Eye._fields, cells, (1e3, 1e3, 1e4, 1e4, 1e3, 1e3), strict=False)
            records[-1][side] = (
                {n: c / scale for n, c, scale in values} | {"valid": bool(flags & bit)} if flags else None
            )
    return records


def read_osc(datagram):
    from pythonosc.osc_packet import OscPacket

    messages = {timed.message.address: timed.message.params for timed in OscPacket(datagram).messages}
    seq, seconds, microseconds, face = messages.pop("/pupiledge/frame")
    eyes = {side: dict(zip(PUPIL, messages.pop(f"/pupiledge/{side}"), strict=True)) for side in ("left", "right")}
    for side, eye in eyes.items():
        state, gap = messages.pop(f"/pupiledge/{side}/lids")
        eye |= {"state": [None, "open", "shut", "hidden"][state], "gap": gap}
    parts = {part: messages.pop(f"/pupiledge/{part}") for part in OTHER_PARTS}
    parts = {p: dict(zip(OTHER_PARTS[p], values, strict=True)) if any(values) else None for p, values in parts.items()}
    for part in filter(None, (*eyes.values(), parts["gaze"])):
        part["valid"] = bool(part["valid"])
    person, user = messages.pop("/pupiledge/person")
    t = seconds + microseconds / 1e6
    parts["events"] = [
        {"kind": address.removeprefix("/pupiledge/event/"), "start": t - age, "duration": duration}
        for address, (duration, age) in messages.items()
    ]
    if not face:
        assert not any(value for eye in eyes.values() for value in eye.values())
        eyes = dict.fromkeys(eyes)
    who = {"id": person or None, "user": bool(user)}
    return [{"seq": seq, "t": t, "face": bool(face), **eyes, **parts} | who]


def is_valid(eye):
    return bool(eye and eye["valid"])
