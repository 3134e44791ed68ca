import json
import random
import socket
import sys
from http.client import HTTPConnection

import pytest
from websocket import ABNF, WebSocketBadStatusException

from pupiledge import PupiledgeError
from pupiledge.errors import UsageError
from pupiledge.records import json_lines
from pupiledge.records.sample import NO_FACE
from pupiledge.sinks import parse_destination
from pupiledge.sinks.servers.web.admission import Admission
from pupiledge.system.state import state_folder
from support import desks
from support.running import PATIENCE_S, until
from support.serving import WebClient, read_to_the_end


@pytest.fixture
def served(serve):
    return serve("ws://127.0.0.1:0?origin=https://Lab.example.org:443/study/page.html,http://two.example:8000")


def secret():
    return (state_folder() / "ws-secret").read_text().strip()


def test_a_client_gets_each_record_in_a_message_and_its_mark_lands_in_the_next(served):
    client = WebClient(served.port)
    client.send({"mark": 'größer, "a"\n=1'})
    until(lambda: served.desk.marks)
    record = served.frame(NO_FACE._replace(others=(NO_FACE,)))
    assert record.marks == ('größer, "a"\n=1',) and client.link.recv().encode() + b"\n" == json_lines.encode(record)
    assert client.next()["user"] is False
    served.outputs.close()
    assert client.link.recv_data()[1][:2] == (1001).to_bytes(2)


def test_a_wrong_command_is_answered_and_the_connection_stays(served):
    client = WebClient(served.port)
    for text in ("no", "[" * 4000, "[]", '{"mark": 1}', '{"mark": "\\ud800"}', '{"mark": "a", "id": NaN}', "9" * 4000):
        client.link.send(text)
        assert list(client.next()) == ["error"]
    client.send({"do": "calibrate", "area": [0, 0, 0.2, 1], "id": "a"})
    until(lambda: served.desk._queue)
    served.frame()
    [answer] = [message for message in (client.next(), client.next()) if "seq" not in message]
    assert answer["id"] == "a" and "too little of the screen" in answer["error"]
    client.link.ping("there?")
    assert client.link.recv_data(control_frame=True) == (ABNF.OPCODE_PONG, b"there?")


def test_a_client_with_a_window_calibrates_within_it(served):
    client, state, dots = WebClient(served.port), {}, []
    client.send({"do": "calibrate", "area": [0.2, 0.1, 1, 0.9]})

    def has_ended():
        seq = served.frame(desks.Desk().look(dots[-1] if dots else (0.5, 0.5))).seq
        while (message := client.next()).get("seq") != seq:
            state.update(message["state"])
            if state["dot"]:
                dots.append(state["dot"]["at"])
                client.send({"do": "shown", "dot": state["dot"]["number"]})
                until(lambda: served.desk._queue)
        return state.get("result")

    assert until(has_ended)["saved"] and served.kept.path.exists()
    assert [min(dots), max(dots)] == [pytest.approx(dot) for dot in ([0.24, 0.14], [0.96, 0.86])]


@pytest.mark.parametrize(
    ("request_", "is_let_in", "with_secret"),
    [
        ({}, True, True),
        ({"origin": "http://localhost:8000"}, True, True),
        ({"origin": "https://[::1]"}, True, True),
        ({"origin": "https://lab.example.org"}, True, True),
        ({"origin": "http://two.example:8000"}, True, True),
        ({"origin": "http://lab.example.org"}, False, False),
        ({"origin": "http://two.example:8001"}, False, False),
        ({"origin": "https://lab.example.org.evil.example"}, False, False),
        ({"origin": "http://localhost.evil.example"}, False, False),
        ({"origin": "http://127.0.0.1.evil.example"}, False, False),
        ({"origin": "http://evil.example@localhost"}, False, False),
        ({"origin": "http://192.0.2.7"}, False, False),
        ({"origin": "chrome-extension://localhost"}, False, False),
        ({"origin": "http://localhost", "header": ["Origin: http://evil.example"]}, False, False),
        ({"origin": "null"}, False, True),
        ({"origin": "file://"}, False, True),
        ({"host": "rebound.example"}, False, True),
        ({"host": "rebound.example:1", "origin": "http://rebound.example:1"}, False, True),
        ({"header": ["X-Forwarded-For: 192.0.2.7"]}, False, True),
    ],
    ids=str,
)
def test_who_gets_in(served, caplog, request_, is_let_in, with_secret):
    def gets_in(target):
        try:
            return bool(WebClient(served.port, target, **request_))
        except WebSocketBadStatusException as refusal:
            assert refusal.status_code == 403
            return False

    targets = ("/", "/?secret=", f"/?secret={secret()[:-1]}", "/?secret=%ff%00", f"/?a=b&secret={secret()}")
    assert list(map(gets_in, targets)) == [is_let_in] * 4 + [with_secret] and secret()[:-1] not in caplog.text


def test_another_machine_needs_the_secret_which_deleting_changes(served):
    def refusal(target, **headers):
        admission = Admission({"localhost", "pi.local"}, ("https://named.example",))
        return admission.refusal(target, {"host": "pi.local:8765"} | headers, "192.0.2.7", "192.0.2.1")

    link = f"/?secret={secret()}"
    for page in (
        {},
        {"origin": "https://named.example"},
        {"origin": "http://localhost"},
        {"origin": "http://pi.local"},
    ):
        assert refusal("/", **page) == "another machine needs the secret" and refusal(link, **page) is None
    assert sys.platform == "win32" or (state_folder() / "ws-secret").stat().st_mode & 0o077 == 0
    (state_folder() / "ws-secret").unlink()
    assert refusal(link) and refusal(f"/?secret={secret()}") is None


@pytest.mark.parametrize("origin", ["*", "null", "file://", "example.org", "https://*.example.org", "https://a,"])
def test_only_sites_can_be_named(origin):
    with pytest.raises(UsageError, match="one by one"):
        parse_destination(f"ws://127.0.0.1:8765?origin={origin}")


def test_the_files_are_served_and_nothing_else(served):
    def fetched(path):
        (link := HTTPConnection("127.0.0.1", served.port, timeout=PATIENCE_S)).request("GET", path)
        return (answer := link.getresponse()).status, answer.read()

    assert b"<title>" in fetched("/?secret=a")[1] and b"class Pupiledge" in fetched("/pupiledge.js")[1]
    assert [fetched(path)[0] for path in ("/pupiledge-jspsych.js", "/__init__.py", "/../admission.py")] == [
        200,
        404,
        404,
    ]


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        (
            [ABNF.create_frame("a" * 3000, ABNF.OPCODE_TEXT, 0), ABNF.create_frame("a" * 1097, ABNF.OPCODE_CONT, 0)],
            1009,
        ),
        ([ABNF.create_frame(b"a", ABNF.OPCODE_BINARY)], 1003),
        ([ABNF.create_frame(b"\xff", ABNF.OPCODE_TEXT)], 1007),
        ([ABNF.create_frame("a", ABNF.OPCODE_CONT)], 1002),
    ],
)
def test_a_wrong_frame_ends_its_connection_with_the_cause(served, frames, code):
    client = WebClient(served.port)
    client.socket.sendall(b"".join(frame.format() for frame in frames))
    assert read_to_the_end(client.socket)[2:4] == code.to_bytes(2)


def test_fuzzed_requests_and_frames_end_only_their_connections(served, monkeypatch):
    monkeypatch.setattr("pupiledge.sinks.servers.limits.CONNECTIONS_PER_S", 1e9)
    rng, bystander = random.Random(0), WebClient(served.port)
    request = b"GET /?secret=a HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\nUpgrade: websocket\r\n"
    request += (
        b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    for _ in range(200):
        frame = ABNF.create_frame(json.dumps({"do": "show", "at": [1, 1]}), ABNF.OPCODE_TEXT)
        frame.get_mask_key = rng.randbytes
        data = bytearray(request + 3 * frame.format())
        data[rng.randrange(len(data))] = rng.randrange(256)
        with socket.create_connection(("127.0.0.1", served.port), PATIENCE_S) as peer:
            peer.sendall(data)
            peer.shutdown(socket.SHUT_WR)
            read_to_the_end(peer)
    assert served.frame().seq == bystander.next()["seq"]


def test_without_the_library_it_says_what_to_install(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "wsproto", None)
    with pytest.raises(PupiledgeError, match=r"pupiledge\[web\].*python3-wsproto"):
        serve("ws://127.0.0.1:0")
    assert next(parse_destination("ws://127.0.0.1:0").check(30)).level == "problem"
