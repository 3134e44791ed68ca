import itertools
import os
import select
import termios

import pytest
import serial

from pupiledge.sinks import Outputs, serial_link
from sinks.clock import Clock
from support import wire

FAST = "baud=4000000"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(autouse=True)
def port_opens_first(monkeypatch):
    monkeypatch.setattr(serial_link, "FIRST_TRY_S", wire.PATIENCE_S)


@pytest.fixture
def cable(tmp_path):
    cable = wire.Cable(tmp_path / "port")
    yield cable
    cable.unplug()


def send_until_heard(outputs, cable, seqs):
    return wire.wait_for(lambda: outputs.send(wire.record(next(seqs))) or cable.read(quiet=0.05), "bytes on the port")


@pytest.mark.parametrize(("query", "read"), [("", wire.read_lines), ("?format=binary", wire.read_binary)])
def test_records_arrive_at_the_default_baud_rate(cable, clock, caplog, query, read):
    with Outputs([f"serial:{cable.plug().path}{query}"], fps=30, live=True, clock=clock) as outputs:
        for seq in range(12):  # in binary, 10 is a line feed that a terminal would change
            outputs.send(wire.record(seq))
            clock.sleep(0.01)
        assert termios.tcgetattr(cable.far)[5] == termios.B115200
        assert [record["seq"] for record in read(cable.read())] == list(range(12))
    assert not caplog.text


def test_a_slow_baud_rate_is_warned_of_and_never_queues_old_records(cable, clock, caplog):
    with Outputs([f"serial:{cable.plug().path}?baud=9600"], fps=30, live=True, clock=clock) as outputs:
        assert "about 15 records a second, not 30" in caplog.text and "baud=19200" in caplog.text
        for seq in range(100):
            outputs.send(wire.record(seq))
            clock.sleep(0.01)
        data = cable.read()
    assert wire.read_lines(data)
    assert 960 <= len(data) <= 960 * 1.03 + 63  # a second of the wire, the longest queue and a line


def test_nothing_is_added_while_the_driver_holds_a_queue(cable, monkeypatch):
    with Outputs([f"serial:{cable.plug().path}"], fps=30, live=True) as outputs:
        for seq, waiting in enumerate([0, 2000, 2000, 0]):  # a pseudo-terminal always says 0
            monkeypatch.setattr(serial.Serial, "out_waiting", waiting)
            outputs.send(wire.record(seq))
        assert [record["seq"] for record in wire.read_lines(cable.read())] == [0, 3]


@pytest.mark.parametrize("live", [True, False])
def test_a_receiver_that_stops_reading_holds_up_nothing_and_gets_only_whole_records(cable, clock, caplog, live):
    with (
        wire.udp_receiver() as receiver,
        Outputs([f"serial:{cable.plug().path}?{FAST}", wire.url(receiver)], fps=30, live=live, clock=clock) as outputs,
    ):
        for seq in range(3000):
            outputs.send(wire.record(seq))
            assert wire.read_json(receiver.recv(999))[0]["seq"] == seq
            clock.now += 0.001
        assert clock.slept == (0 if live else pytest.approx(serial_link.STALLED_S, abs=0.01))
        data = cable.read()
        assert data.endswith(b"\r\n")
        outputs.send(wire.record(5000))
        received = [record["seq"] for record in wire.read_lines(data + cable.read())]
    assert received[-1] == 5000 and received[-2] < 2500
    assert caplog.text.count("does not keep up") == 1


def test_a_videos_records_wait_for_a_port_that_is_slower_than_the_tracker(cable, clock, caplog):
    chunks = []

    def read_while_the_sender_waits(seconds):
        clock.now += seconds
        if select.select([cable.far], [], [], 0.05)[0]:
            chunks.append(os.read(cable.far, 1024))

    clock.sleep = read_while_the_sender_waits
    with Outputs([f"serial:{cable.plug().path}"], fps=30, live=False, clock=clock) as outputs:
        for seq in range(1500):
            outputs.send(wire.record(seq))
    assert chunks
    assert [record["seq"] for record in wire.read_lines(b"".join(chunks) + cable.read())] == list(range(1500))
    assert not caplog.text


def test_a_record_that_fits_in_part_is_finished_first(cable, monkeypatch):
    write = os.write
    with Outputs([f"serial:{cable.plug().path}?{FAST}"], fps=30, live=True, clock=Clock()) as outputs:
        monkeypatch.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:20]))
        for seq in range(9):
            outputs.send(wire.record(seq))
    assert [record["seq"] for record in wire.read_lines(cable.read())] == [0, 2, 4, 6, 8]


def test_a_port_may_come_late_and_be_unplugged(cable, caplog):
    seqs = itertools.count()
    descriptors = len(os.listdir("/proc/self/fd"))
    with Outputs([f"serial:{cable.path}"], fps=30, live=True) as outputs:
        for _ in range(2):
            for _ in range(20):
                outputs.send(wire.record(missed := next(seqs)))
            assert wire.read_lines(send_until_heard(outputs, cable.plug(), seqs))[0]["seq"] > missed
            cable.unplug()
    assert caplog.text.count("No such file") == caplog.text.count("the port is lost") == 1
    assert not outputs.failed
    wire.wait_for(lambda: len(os.listdir("/proc/self/fd")) <= descriptors, "the port to be closed")


def test_a_second_sender_is_kept_off_the_port(cable, caplog):
    destination = f"serial:{cable.plug().path}"
    with Outputs([destination], fps=30, live=True), Outputs([destination], fps=30, live=True) as second:
        second.send(wire.record())
        wire.wait_for(lambda: "another program is using it" in caplog.text)
        assert cable.read() == b""


def test_a_reload_can_change_the_format_of_an_open_port(cable, caplog):
    with Outputs([f"serial:{cable.plug().path}"], fps=30, live=True) as outputs:
        outputs.reconfigure([f"serial:{cable.path}?format=binary"])
        assert wire.read_binary(send_until_heard(outputs, cable, itertools.count()))
    assert "another program" not in caplog.text


def test_a_reload_warns_when_the_new_rate_is_too_much_for_the_port(cable, caplog):
    destination = f"serial:{cable.plug().path}?baud=19200"
    with Outputs([destination], fps=30, live=True) as outputs:
        for fps in (30, 60, 60):
            outputs.reconfigure([destination], fps=fps)
    assert caplog.text.count("records a second") == caplog.text.count("not 60") == 1


def test_a_file_is_not_taken_for_a_port(tmp_path, caplog):
    (tmp_path / "notes").write_text("mine")
    with Outputs([f"serial:{tmp_path}/notes"], fps=30, live=True) as outputs:
        wire.wait_for(lambda: "not a serial port" in caplog.text)
        outputs.send(wire.record())
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_run_that_is_pointed_at_the_pi_5s_debug_socket_says_so(tmp_path, caplog):
    for name, warnings in (("ttyAMA0", 0), ("ttyAMA10", 1)):
        (tmp_path / f"serial{warnings}").symlink_to(tmp_path / name)
        with Outputs([f"serial:{tmp_path}/serial{warnings}"], fps=30, live=True):
            assert caplog.text.count("debug socket, not pins 8 and 10") == warnings
    assert "serial:/dev/ttyAMA0" in caplog.text
