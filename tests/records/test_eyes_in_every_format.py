"""Which eye is which, and whether it is valid, as the receivers of all outputs see it at once."""

import time

import numpy as np
import pytest

from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, Sample
from pupiledge.sinks import Outputs
from pupiledge.vision.orientation import Orientation
from support import wire


@pytest.fixture
def as_received(tmp_path):
    cables = [wire.Cable(tmp_path / name).plug() for name in ("lines", "binary")]

    def send(samples):
        with wire.udp_receiver() as json, wire.udp_receiver() as binary, wire.udp_receiver() as osc:
            destinations = [
                *(f"{tmp_path}/a.{suffix}" for suffix in ("jsonl", "csv")),
                *(f"serial:{cable.path}?format={cable.path.name}" for cable in cables),
                *(wire.url(json), wire.url(binary) + "?format=binary", wire.url(osc, "osc")),
            ]
            with Outputs(destinations, fps=30, live=True) as outputs:
                for seq, sample in enumerate(samples):
                    outputs.send(Record(seq, seq / 30, sample))
                    time.sleep(0.01)
            readers = ((json, wire.read_json), (binary, wire.read_binary), (osc, wire.read_osc))
            return [
                wire.read_json((tmp_path / "a.jsonl").read_bytes()),
                wire.read_csv((tmp_path / "a.csv").read_bytes()),
                wire.read_lines(cables[0].read()),
                wire.read_binary(cables[1].read()),
                *([read(receiver.recv(999))[0] for _ in samples] for receiver, read in readers),
            ]

    yield send
    for cable in cables:
        cable.unplug()


def test_each_eyes_valid_flag_drops_and_recovers(as_received):
    flags = [(True, True), (False, False), (True, True), (False, True), (True, False), (True, True)]
    samples = [Sample(True, wire.LEFT._replace(valid=a), wire.RIGHT._replace(valid=b)) for a, b in flags]
    for records in as_received([*samples, NO_FACE]):
        assert [(wire.is_valid(r["left"]), wire.is_valid(r["right"])) for r in records] == [*flags, (False, False)]


@pytest.mark.parametrize("mirror", [False, True])
def test_moving_the_subjects_left_pupil_moves_only_the_left_fields(as_received, mirror):
    moved = wire.LEFT._replace(x=wire.LEFT.x + 3, u=wire.LEFT.u + 0.1)
    picture, orientation = np.zeros((480, 640), np.uint8), Orientation(0, False, mirror)
    samples = [orientation.reported(picture, Sample(True, left, wire.RIGHT))[1] for left in (wire.LEFT, moved)]
    sign = -1 if mirror else 1
    for before, after in as_received(samples):
        assert after["right"] == before["right"]
        assert sign * (before["left"]["x"] - before["right"]["x"]) > 0
        changes = {name: after["left"][name] - value for name, value in before["left"].items() if name != "state"}
        assert changes == pytest.approx(dict.fromkeys(changes, 0) | {"x": 3 * sign, "u": 0.1 * sign}, abs=0.002)
