import os
import random
import signal
import socket
import subprocess
import sys

import pytest

from pupiledge.app.cli import main
from pupiledge.receiving.decoding import Received, StreamDecoder, decode_datagram
from pupiledge.receiving.tally import Tally
from pupiledge.records import binary, json_lines, lines, osc
from pupiledge.records.record import Counts
from support import wire


def listening(*arguments):
    command = [sys.executable, "-m", "pupiledge", "listen", "--seconds", "60", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"listening on" in process.stderr.readline()
    return process


@pytest.fixture
def free_address():
    with wire.udp_receiver() as receiver:
        return receiver.getsockname()


def test_every_udp_format_is_decoded_and_losses_are_counted(free_address):
    with listening("udp://{}:{}".format(*free_address), "--frames", "9") as process:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"noise", free_address)
            for seq in (3, 4, 7):
                for module in (json_lines, binary, osc):
                    sender.sendto(module.encode(wire.record(seq)), free_address)
        out, err = process.communicate()
    lidless = [eye._replace(state=None, gap=None) for eye in (wire.LEFT, wire.RIGHT)]  # as a binary record has them
    sent = [
        record
        for seq in (3, 4, 7)
        for record in (wire.record(seq), wire.record(seq, *lidless), wire.record(seq)._replace(counts=Counts()))
    ]
    assert out == b"".join(map(json_lines.encode, sent))
    assert b"9 received, 6 lost (40.0%), 1 damaged" in err


def test_the_rate_is_shown_and_a_signal_ends_it_cleanly(free_address):
    with listening("udp://{}:{}".format(*free_address), "--quiet") as process:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(osc.encode(wire.record()), free_address)
        assert any(b"records/s (osc); 1 received" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert (process.communicate()[0], process.returncode) == (b"", 0)


@pytest.mark.parametrize("module", [lines, binary])
def test_a_serial_port_is_decoded_until_it_is_unplugged(tmp_path, module):
    cable = wire.Cable(tmp_path / "port").plug()
    with listening(f"serial:{cable.path}") as process:
        os.write(cable.far, b"".join(module.encode(wire.record(seq)) for seq in (0, 1, 3))[7:])
        records = wire.read_json(process.stdout.readline() + process.stdout.readline())
        cable.unplug()
        err = process.communicate()[1]
    assert [(record["seq"], record["right"]["u"]) for record in records] == [(1, -0.125), (3, -0.125)]
    assert process.returncode == 1 and b"unplugged" in err and b"2 received, 1 lost (33.3%), 0 damaged" in err


@pytest.mark.parametrize("module", [lines, binary])
def test_a_stream_in_any_pieces_loses_only_its_damaged_records(module):
    rng = random.Random(3)
    decoder, data, intact = StreamDecoder(), b"", []
    for seq in range(1000):
        encoded = bytearray(module.encode(wire.random_record(rng)._replace(seq=seq)))
        if seq % 10 == 5:
            encoded[rng.randrange(len(encoded))] ^= rng.randrange(1, 256)
        else:
            intact.append(seq)
        data += encoded
    found = []
    while data:
        size = rng.choice([1, 7, 300])
        found, data = found + decoder.feed(data[:size]), data[size:]
    assert [record.seq for record in found if record] == intact
    assert found.count(None) == 100


def test_noise_is_counted_and_never_decoded():
    rng = random.Random(4)
    found = StreamDecoder().feed(rng.randbytes(100_000))
    assert found and not any(found)
    odd = [b"", b"[]", b"{}", b"[" * 60_000, b"#bundle\0", b'{"seq":1e999,"t":0,"face":0,"left":null,"right":null}']
    assert not any(map(decode_datagram, odd + [rng.randbytes(binary.SIZE - 1) + b"\0" for _ in range(500)]))


@pytest.mark.parametrize(
    ("seqs", "lost"),
    [
        ([65534, 65535, 0, 1], 0),
        ([65534, 1], 2),
        ([1, 3, 2, 4], 0),
        ([5, 5, 6], 0),
        ([900, 2, 4], 1),
        ([40000, 0, 1], 0),
    ],
    ids=["wrap", "loss at the wrap", "late", "duplicate", "restart", "restart late in the count"],
)
def test_losses(seqs, lost):
    tally = Tally()
    for seq in seqs:
        tally.count("sender", Received("lines", seq, lines.COUNTER_WRAP, b""))
    assert tally.lost == lost


def test_mistakes_are_named(tmp_path, caplog, free_address, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert main(["listen", "a.csv"]) == main(["listen", "5005", "--frames", "0"]) == 2
    assert main(["listen", f"serial:{tmp_path}/none"]) == 1
    assert main(["listen", "udp://{}:{}".format(*free_address), "--seconds", "0.05"]) == 1
    with wire.udp_receiver() as taken:
        assert main(["listen", wire.url(taken)]) == 1
    for cause in ("cannot listen to a.csv", "above 0", "No such file", "no record came", "already in use"):
        assert cause in caplog.text
