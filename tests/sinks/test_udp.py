import os
import select
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

from pupiledge.sinks import Outputs, base, udp
from support import wire
from support.running import pupiledge


@pytest.fixture
def resolver(monkeypatch):
    """`resolver(answer)` makes `answer()` give the addresses of any name, so that no real look-up happens."""
    real = socket.getaddrinfo

    def install(answer):
        def getaddrinfo(host, port, type=0, flags=0):
            hosts = [host] if flags & socket.AI_NUMERICHOST else answer()
            return [found for each in hosts for found in real(each, port, type=type, flags=socket.AI_NUMERICHOST)]

        monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)

    return install


def send_until_heard(outputs, receiver):
    wire.wait_for(lambda: outputs.send(wire.record()) or select.select([receiver], [], [], 0.02)[0], "a datagram")


@pytest.mark.parametrize(
    ("scheme", "query", "read"),
    [("udp", "", wire.read_json), ("udp", "?format=binary", wire.read_binary), ("osc", "", wire.read_osc)],
)
def test_a_datagram_is_a_record(scheme, query, read):
    with wire.udp_receiver() as receiver, Outputs([wire.url(receiver, scheme) + query], fps=30, live=True) as outputs:
        for seq in range(20):
            outputs.send(wire.record(seq))
        assert [[record["seq"] for record in read(receiver.recv(999))] for _ in range(20)] == [[n] for n in range(20)]


def test_python_oscs_server_dispatches_the_messages():
    heard, dispatcher = [], Dispatcher()
    dispatcher.map("/pupiledge/left", lambda _, *arguments: heard.append(arguments))
    with BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher) as server:
        with Outputs([wire.url(server.socket, "osc")], fps=30, live=True) as outputs:
            outputs.send(wire.record())
        server.timeout = wire.PATIENCE_S
        server.handle_request()
    assert heard == [pytest.approx((*wire.LEFT[:6], 1))]


def test_a_receiver_that_starts_late_gets_the_next_record_and_no_old_one(caplog):
    with wire.udp_receiver() as receiver:
        address, destination = receiver.getsockname(), wire.url(receiver)
    with Outputs([destination], fps=30, live=True) as outputs, socket.socket(type=socket.SOCK_DGRAM) as receiver:
        for seq in range(5):
            outputs.send(wire.record(seq))
        receiver.bind(address)
        receiver.settimeout(wire.PATIENCE_S)
        outputs.send(wire.record(5))
        assert wire.read_json(receiver.recv(999))[0]["seq"] == 5
    assert not caplog.text


def test_a_name_is_resolved_away_from_the_frame_loop_until_it_works(resolver, caplog):
    unblock, askers = threading.Event(), []

    def answer():
        askers.append(threading.current_thread())
        unblock.wait(wire.PATIENCE_S)
        if len(askers) < 3:
            raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure")
        return ["::1", "127.0.0.1"]

    resolver(answer)
    with wire.udp_receiver() as named, wire.udp_receiver() as other:
        destinations = [f"udp://desk.invalid:{named.getsockname()[1]}", wire.url(other)]
        with Outputs(destinations, fps=30, live=True) as outputs:
            send_until_heard(outputs, other)
            assert len(askers) <= 1
            unblock.set()
            send_until_heard(outputs, named)
    assert len(askers) == 3 and threading.current_thread() not in askers
    assert caplog.text.count("cannot resolve") == 1


def test_a_name_that_moves_is_followed(resolver, monkeypatch):
    monkeypatch.setattr(udp, "REFRESH_S", 0.02)
    addresses = ["127.0.0.1"]
    resolver(lambda: addresses)
    with wire.udp_receiver() as first, socket.socket(type=socket.SOCK_DGRAM) as second:
        port = first.getsockname()[1]
        second.bind(("127.0.0.2", port))
        with Outputs([f"udp://desk.invalid:{port}"], fps=30, live=True) as outputs:
            send_until_heard(outputs, first)
            addresses[0] = "127.0.0.2"
            send_until_heard(outputs, second)
        wire.wait_for(lambda: all(thread.name != "pupiledge-resolver" for thread in threading.enumerate()))


def test_a_flapping_output_logs_once_and_its_recovery_once_it_lasts(caplog, monkeypatch):
    caplog.set_level("INFO")
    trouble = base.Trouble("port")
    for _ in range(100):
        trouble.report("full")
        trouble.delivered()
    monkeypatch.setattr(base, "QUIET_S", -1)
    trouble.delivered()
    trouble.delivered()
    assert caplog.messages == ["port: full", "port: working again; 100 records were left out"]


def test_networks_that_come_late_and_broadcast_multicast_and_ipv6(tool):
    isolated = [tool("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("network namespaces are not allowed here")
    result = subprocess.run(
        [*isolated, sys.executable, "-m", "sinks.isolated_network", tool("ip")],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("heard") == 6
    assert "cannot send (Network is unreachable)" in result.stderr


def test_a_fast_camera_loses_no_record_on_udp_or_in_a_recording(tmp_path):
    with wire.udp_receiver() as receiver:  # its buffer holds them all, so it need not keep up
        outputs = "--out", f"{wire.url(receiver)}?format=binary", "--out", tmp_path / "a.csv"
        assert pupiledge("track", "demo", "--fps", 120, "--frames", 120, *outputs).returncode == 0
        heard = wire.read_binary(b"".join(receiver.recv(2048) for _ in range(120)))
    recorded = wire.read_csv((tmp_path / "a.csv").read_bytes())
    assert [record["seq"] for record in heard] == [record["seq"] for record in recorded] == list(range(120))
    assert [record["t"] for record in heard] == pytest.approx([record["t"] for record in recorded])
