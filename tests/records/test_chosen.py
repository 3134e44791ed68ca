import binascii
import json
import random
import struct

import pytest

from pupiledge.errors import UsageError
from pupiledge.receiving.decoding import StreamDecoder, decode_datagram
from pupiledge.records import chosen, json_lines, lines
from pupiledge.records.formats import Encoder
from pupiledge.records.record import Counts
from pupiledge.records.sample import Gaze
from pupiledge.sinks import parse_destination
from support import CHECKOUT, wire

EVERYTHING = chosen.choose_fields("face,id,user,left,right,gaze,head,screen,counts")
FEW = "face,state,gaze_yaw,screen_x,counts_blink"


def example():
    record = wire.record(42, right=wire.RIGHT._replace(state="shut", valid=False))
    return record._replace(sample=record.sample._replace(gaze=Gaze(8.5, -2.25, True)), counts=Counts(1))


def sent(record, options=""):
    return parse_destination(f"serial:/dev/serial0?fields={FEW}{options}").encoder()(record)[0]


def test_the_manuals_line_is_what_is_sent_and_a_default_receiver_ignores_it():
    assert sent(example()).decode().strip() in (CHECKOUT / "docs/reference/wire-formats.md").read_text()
    with pytest.raises(ValueError):
        lines.decode(sent(example()))


def test_a_receiver_can_tell_a_blink_from_nobody_there():
    shut = wire.LEFT._replace(state="shut", valid=False)
    blink, nobody = wire.record(0, shut, shut), wire.record(0, None)
    assert lines.encode(blink) == lines.encode(nobody)
    assert (sent(blink)[:-5], sent(nobody)[:-5]) == (b"$F00000,1,2,2,,,", b"$F00000,0,,,,,")


def test_a_binary_record_is_as_the_manual_says():
    frame = sent(example(), "&format=binary")
    payload, at = bytearray(frame[:-1]), 0
    while at < len(payload):
        payload[at], at = 0, at + frame[at]
    crc = binascii.crc_hqx(payload[1:-2], 0xFFFF)
    assert struct.unpack("<BI6iH", payload[1:]) == (0x81, 42, 1, 1, 2, 850, -(2**31), 1, crc)
    assert len(frame) == 9 + 4 * 6 == chosen.binary_size(6)


@pytest.mark.parametrize("format", ["lines", "binary"])
def test_a_stream_in_any_pieces_gives_the_values_of_json(format):
    rng, decoder = random.Random(4), StreamDecoder(EVERYTHING)
    records = [wire.random_record(rng) for _ in range(200)]
    data = b"".join(Encoder(format, EVERYTHING)(record)[0] for record in records)
    got = [each for at in range(0, len(data), 37) for each in decoder.feed(data[at : at + 37])]
    for record, received in zip(records, got, strict=True):
        whole, values = json.loads(json_lines.encode(record)), json.loads(received.json)
        for name in values.keys() - {"seq"}:
            if whole[name] is None and isinstance(values[name], dict):
                assert not any(values[name].values())
            else:
                assert values[name] == pytest.approx(whole[name], abs=0.0101)


def test_without_names_the_values_are_shown_and_wrong_names_are_refused():
    frame = sent(example(), "&format=binary")
    assert json.loads(decode_datagram(frame).json) == {"seq": 42, "values": [1, 1, 2, 850, None, 1]}
    with pytest.raises(UsageError, match="have 6 values, but fields names 3"):
        decode_datagram(frame, chosen.choose_fields("gaze"))


@pytest.mark.parametrize("options", ["", "&format=binary"])
def test_any_one_wrong_byte_is_noticed(options):
    data = sent(example(), options)
    for at in range(len(data)):
        for byte in set(range(256)) - {data[at]}:
            assert not any(StreamDecoder().feed(data[:at] + bytes([byte]) + data[at + 1 :]))


def test_further_faces_go_only_where_id_does():
    record = example()._replace(sample=example().sample._replace(others=(example().sample._replace(id=2),)))
    assert [len(Encoder("lines", chosen.choose_fields(names))(record)) for names in ("gaze", "id,gaze")] == [1, 2]


def test_t_is_in_milliseconds_and_wraps():
    [line] = Encoder("lines", chosen.choose_fields("t"))(example()._replace(t=2**31 / 1000 + 1.5))
    assert chosen.decode_line(line).values == [1500]


@pytest.mark.parametrize("typed", ["GAZE_YAW,Left.State", "seq, gaze.yaw, left-state,", "gaze_yaw;left_state"])
def test_names_as_people_type_them(typed):
    assert [field.column for field in chosen.choose_fields(typed)] == ["gaze_yaw", "left_state"]


@pytest.mark.parametrize(
    ("destination", "cause"),
    [
        ("serial:/dev/x?fields=gaze_jaw", "nearest valid name is 'gaze_yaw'"),
        ("serial:/dev/x?fields=events", "name counts"),
        ("serial:/dev/x?fields=,", "from 1 to 48"),
        ("serial:/dev/x?fields=" + "head," * 7, "from 1 to 48"),
        ("udp://127.0.0.1:9?fields=gaze", "add format=binary"),
    ],
)
def test_wrong_fields_are_named(destination, cause):
    with pytest.raises(UsageError, match=cause):
        parse_destination(destination)


def test_many_fields_need_a_higher_baud_rate():
    advice = [parse_destination(f"serial:/dev/x?baud=9600&fields={names}").shortfall(30) for names in ("face", "head")]
    assert advice[0] is None and "use baud=38400" in advice[1]
