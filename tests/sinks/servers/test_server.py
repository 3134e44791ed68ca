"""What both servers share."""

import signal
import socket
import time
from contextlib import suppress

import pytest
from websocket import ABNF, WebSocketException

from pupiledge import PupiledgeError
from pupiledge.errors import UsageError
from pupiledge.sinks import Outputs, parse_destination, parse_destinations
from pupiledge.sinks.servers import limits
from support import desks
from support.guides import page_text
from support.running import PATIENCE_S, until, write_video
from support.serving import OpenGazeClient, WebClient, port_in, read_to_the_end

CLIENTS = {"ws": WebClient, "opengaze": lambda port: OpenGazeClient(port).enable("COUNTER", "POG_FIX", "DATA")}
MARKS = {
    "ws": ABNF.create_frame('{"mark": "m"}', ABNF.OPCODE_TEXT).format(),
    "opengaze": b'<SET ID="USER_DATA" VALUE="m" />\r\n',
}


@pytest.fixture(params=CLIENTS)
def scheme(request):
    return request.param


@pytest.fixture
def served(serve, scheme):
    served = serve(f"{scheme}://127.0.0.1:0")
    served.connect = lambda: CLIENTS[scheme](served.port)
    return served


def number(message):
    return int(message.get("seq", message.get("CNT")))


def is_served(served, client):
    return served.frame().seq == number(client.next())


def test_with_no_client_no_record_is_encoded(served):
    served.connect().close()
    until(lambda: all(sink.is_idle for *_, sink in served.outputs._routes))
    served.outputs.send(None)  # which any encoder would trip over


def test_a_client_that_stops_reading_is_dropped_and_the_other_misses_nothing(served, monkeypatch, caplog):
    monkeypatch.setattr(limits, "BACKLOG_BYTES", 10_000)
    stalled, reader = served.connect(), served.connect()
    until(lambda: not all(is_served(served, reader) for _ in range(500)) or "stopped reading" in caplog.text)
    assert "stopped reading" in caplog.text and is_served(served, reader) and read_to_the_end(stalled.socket)


def test_a_client_that_pauses_for_ten_seconds_misses_no_record(served):
    client = served.connect()
    sent = [served.frame(desks.Desk().look((0.5, 0.5))).seq for _ in range(300)]
    assert [number(client.next()) for _ in sent] == sent


def test_a_burst_loses_no_mark_even_if_its_client_leaves_at_once(served, scheme):
    client = served.connect()
    served.frame()  # unread, so that closing resets the connection
    client.socket.sendall(MARKS[scheme] * 260)
    client.close()
    marks = []
    until(lambda: marks.extend(served.frame().marks) or len(marks) == 260)


def test_a_flood_is_read_at_the_stated_rate_and_then_dropped(served, scheme, monkeypatch, caplog):
    monkeypatch.setattr(limits, "FLOOD_S", 0.5)
    flooder, bystander, heard, started = served.connect(), served.connect(), [], time.monotonic()
    served.desk.marks.add = lambda mark, _: heard.append(mark)
    with pytest.raises(ConnectionError):
        until(lambda: flooder.socket.sendall(MARKS[scheme] * 1000))
    assert limits.MESSAGES_PER_S < len(heard) < limits.MESSAGES_PER_S * (time.monotonic() - started + 1.5)
    assert "kept sending" in caplog.text and is_served(served, bystander)


def test_a_client_beyond_the_limit_is_refused_and_silent_connections_shut_nobody_out(served, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MOST_CLIENTS", 2)
    first = served.connect()
    silent = [
        socket.create_connection(("127.0.0.1", served.port), PATIENCE_S) for _ in range(limits.MOST_STRANGERS + 5)
    ]
    second = served.connect()
    assert read_to_the_end(silent[0]) == b""
    with pytest.raises((AssertionError, WebSocketException, ConnectionError)):
        served.connect()
    until(lambda: "2 are connected" in caplog.text)
    second.close()
    until(lambda: served.outputs.audience == 1)
    assert served.connect() and is_served(served, first)


def test_no_client_can_flood_the_log(serve, caplog):
    served = serve("ws://127.0.0.1:0")
    for site in range(60):
        with suppress(WebSocketException):
            WebClient(served.port, origin=f"https://{site}.example")
    assert "?origin=https://0.example" in caplog.text and caplog.text.count("refused") < 30


def test_a_reload_hands_the_port_over_or_changes_nothing(serve, tmp_path):
    served = serve("ws://127.0.0.1:0")
    place, site = f"127.0.0.1:{served.port}", "https://a.example"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        served.outputs.reconfigure([])
        served.outputs.reconfigure([named := f"ws://{place}?origin={site}"])
        page = WebClient(served.port, origin=site)
        served.outputs.reconfigure([named, str(tmp_path / "more.csv")])
        with pytest.raises(PupiledgeError, match=r"in use.*another port"):
            served.outputs.reconfigure([f"ws://{place}", f"opengaze://127.0.0.1:{taken.getsockname()[1]}"])
    assert is_served(served, page)
    with pytest.raises(PupiledgeError, match="in use"):
        served.outputs.reconfigure([f"ws://{place}", f"opengaze://localhost:{served.port}"])
    page = WebClient(served.port, origin=site)
    served.outputs.reconfigure([f"ws://{place}"])
    assert read_to_the_end(page.socket)[2:4] == (1001).to_bytes(2)
    with pytest.raises(WebSocketException):
        WebClient(served.port, origin=site)
    served.outputs.reconfigure([f"opengaze://{place}"])
    assert is_served(served, CLIENTS["opengaze"](served.port))


def test_a_service_starts_without_its_port_and_takes_it_when_it_is_free(served, scheme, monkeypatch, caplog):
    monkeypatch.setattr("pupiledge.sinks.outputs.supervised", lambda: True)
    monkeypatch.setattr("pupiledge.sinks.servers.server.RETRY_LONGEST_S", 0.01)
    destination = f"{scheme}://127.0.0.1:{served.port}"
    assert next(parse_destination(destination).check(30)).text == "the port is in use"
    with Outputs([destination], fps=30, live=True, commands=served.desk):
        assert "still trying" in caplog.text
        served.outputs.close()
        until(lambda: "listening on" in caplog.text)
        assert served.connect()


def test_where_it_listens_must_be_said_and_be_free(scheme):
    for text in (f"{scheme}:", f"{scheme}://:4242", f"{scheme}://127.0.0.1:70000", f"{scheme}://127.0.0.1?secret=a"):
        with pytest.raises(UsageError):
            parse_destination(text)
    with pytest.raises(UsageError, match="twice"):
        parse_destinations(["ws://127.0.0.1:9", "opengaze://127.0.0.1:9"])
    with pytest.raises(UsageError, match="only with track"):
        Outputs([f"{scheme}://127.0.0.1:0"], fps=None, live=False, stills=True)
    assert next(parse_destination(f"{scheme}://127.0.0.1:0").check(30)).level == "ok"


def test_the_manual_states_the_limits():
    stated = page_text("outputs.md").partition("## Servers")[2]
    for name in ("MOST_CLIENTS", "CONNECTIONS_PER_S", "MESSAGE_BYTES", "MESSAGES_PER_S", "BYTES_PER_S", "FLOOD_S"):
        assert f" {getattr(limits, name):,.0f} " in stated, name


def test_the_command_puts_each_servers_marks_in_every_output_and_keeps_clients_over_a_reload(track, tmp_path):
    outs = ("--out=opengaze://127.0.0.1:0", "--out=ws://127.0.0.1:0", "--out=-")
    run = track("demo", *outs, "--calibration", tmp_path / "yet to be made.json")
    page = WebClient(port_in(run.logged("listening on ws")))
    experiment = OpenGazeClient(port_in(run.logged("listening on opengaze"))).enable("USER_DATA", "DATA")
    run.process.send_signal(signal.SIGHUP)
    run.logged("reloaded")
    page.send({"mark": "from the page"})
    until(lambda: experiment.next()["USER"] == "from the page")
    experiment.ask("USER_DATA", VALUE="from Open Gaze", DUR=1)
    until(lambda: page.next()["marks"] == ["from Open Gaze"])
    assert run.stop() == 0
    assert [mark for record in run.records for mark in record["marks"]] == ["from the page", "from Open Gaze"]


def test_a_video_waits_for_its_client(track, scene, tmp_path):
    video = write_video(tmp_path / "a.avi", [scene.frame(0)] * 4)
    run = track(video, "--out", "ws://127.0.0.1:0")
    run.logged("the video starts when")
    client = WebClient(port_in(run.logged("listening on")))
    assert [client.next()["seq"] for _ in range(4)] == [0, 1, 2, 3] and run.process.wait(PATIENCE_S) == 0
