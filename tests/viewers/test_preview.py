import http.client
import itertools
import json
import logging
import os
import re
import select
import socket
import subprocess
import threading
from contextlib import ExitStack, closing

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.desk import Desk
from pupiledge.loop import Status, View
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, Event
from pupiledge.viewers.preview import Preview
from pupiledge.viewers.preview.feed import Feed, Wish
from pupiledge.viewers.preview.judge import USER
from pupiledge.viewers.preview.verdict import Verdict
from support.running import PUPILEDGE, environment, pupiledge, until, write_video
from support.wire import drain


@pytest.fixture
def preview(serve):
    return serve("127.0.0.1")


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    kept = KeptCalibration(Settings(), Tracker())
    desk, is_over = Desk(lambda: kept), threading.Event()

    def loop():
        while not is_over.wait(0.01):
            desk.serve()

    threading.Thread(target=loop).start()
    with ExitStack() as opened:
        opened.callback(is_over.set)
        yield lambda host, port=0: opened.enter_context(closing(Preview((host, port), desk, lambda: kept)))


def post(port, path="/calibration", body=b'{"do": "calibrate", "aspect": 1.6}', **headers):
    return get(port, path, body, **{"Content_Type": "application/json"} | headers)


def get(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        headers = {name.replace("_", "-"): text for name, text in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Referer": "http://localhost:9000/", "Sec_Fetch_Site": "same-origin"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": f"{socket.gethostname()}.local:8080"}, 200),
        ({"Host": "rebound.example:8080"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Referer": "https://other.example/page"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
    ],
)
def test_only_its_own_page_is_answered(preview, headers, status):
    assert get(preview.port, "/", **headers)[0] == status
    assert post(preview.port, **headers)[0] == status
    assert preview._desk.is_busy == (status == 200)
    if status == 403:
        assert get(preview.port, "/frame", **headers)[0] == 403


def test_no_other_file_is_served(preview):
    assert {get(preview.port, path)[0] for path in ("/server.py", "/../settings.py")} == {404}


def test_frames_are_not_touched_while_nobody_looks(preview):
    get(preview.port, "/")
    preview.show(View(None, None, None, None))  # any use of it would raise
    assert not preview._feed._trace


def test_a_page_with_no_picture_is_told_the_last_frame_at_once_unless_it_knows_it_or_nobody_was_looking():
    feed, verdicts = Feed(), {USER: Verdict("no face", "")}
    assert feed.next_snapshot(0, Wish(0, -1)) is None
    feed.show(View(None, None, Record(7, 1.0, NO_FACE), None), verdicts)
    assert feed.next_snapshot(0, Wish(0, 5))[0]["seq"] == 7
    assert [feed.next_snapshot(0, wish) for wish in (Wish(0, 7), Wish(0, -1), Wish(100, 5))] == [None] * 3
    feed._watched_until = 0.0
    assert [feed.next_snapshot(0, Wish(0, 5)) for _ in range(2)] == [None] * 2


@pytest.mark.parametrize(
    ("query", "step"), [("", 3), ("?picture=yes&pixels=999999999", 3), ("?picture=yes&pixels=22000", 10)]
)
def test_a_large_frame_is_thinned_to_what_the_link_carries(preview, query, step):
    picture = np.random.default_rng(0).integers(0, 256, (1081, 1920), np.uint8)
    answers = []
    asking = threading.Thread(target=lambda: answers.append(get(preview.port, f"/frame{query}")))
    asking.start()
    until(lambda: preview.show(View(picture, picture, Record(7, 1.0, NO_FACE), Status("no face", 30, 0))) or answers)
    facts, _, pixels = answers[0][1].partition(b"\n")
    thinned = picture[::step, ::step]
    assert json.loads(facts)["sent_size"] == [*thinned.shape[::-1]] and pixels == thinned.tobytes()


def test_a_page_keeps_its_connection_and_is_sent_only_what_is_new(preview):
    picture, numbers = np.zeros((8, 8), np.uint8), itertools.count()

    def show():
        seq = next(numbers)
        sample = NO_FACE._replace(events=(Event("fixation", seq, 0.1),))
        preview.show(View(picture, picture, Record(seq, seq / 30, sample), Status("no face", 30, 0)))

    def ask(query):
        connection.request("GET", f"/frame?{query}")
        until(lambda: show() or select.select([connection.sock], [], [], 0)[0])
        facts = json.loads(connection.getresponse().read().partition(b"\n")[0])
        show()  # between two requests
        return facts

    with closing(http.client.HTTPConnection("127.0.0.1", preview.port, timeout=30)) as connection:
        first, kept = ask("picture=yes"), connection.sock
        second = ask(f"picture=yes&after={first['seq']}")
        new = list(range(first["seq"] + 1, second["seq"] + 1))
        assert [row[0] for row in second["trace"]] == [event["seq"] for event in second["events"]] == new
        assert first["fields"] and not second["fields"] and ask("picture=yes&after=99999999")["fields"]
        assert kept is connection.sock is not None
        preview.close()
        with pytest.raises(ConnectionError):
            connection.request("GET", "/")
            connection.getresponse()


def test_headers_that_change_on_a_kept_connection_are_read_afresh(preview):
    with closing(http.client.HTTPConnection("127.0.0.1", preview.port, timeout=30)) as connection:
        for path, host, status in [("/", "localhost", 200), ("/aim.js", "localhost", 200), ("/", "a.example", 403)]:
            connection.request("GET", path, headers={"Host": host})
            response = connection.getresponse()
            assert response.status == status and response.read().startswith(b"//") == path.endswith(".js")


def test_the_body_of_a_refused_action_is_not_taken_for_a_request(preview):
    inner = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.create_connection(("127.0.0.1", preview.port), 30) as connection:
        head = b"POST /calibration HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(inner)
        connection.sendall(head + inner)
        assert re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read()) == [b"415"]


def test_closing_frees_the_port(preview, serve):
    preview.close()
    with pytest.raises(ConnectionRefusedError):
        get(preview.port, "/")
    serve("127.0.0.1", preview.port)


def test_a_taken_port_is_named(preview):
    result = pupiledge("track", "demo", "--preview-address", preview.port)
    assert result.returncode == 1 and f"cannot listen on 127.0.0.1:{preview.port}" in result.stderr


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"Content_Type": "text/plain"}, 415),
        ({"body": b"{}", "Content_Length": "5000000000"}, 413),
        ({"body": b"{}", "Content_Length": "-1"}, 413),
        ({"body": b" " * 1025}, 413),
        ({"body": b"[" * 1024}, 400),
        ({"body": b"\xff"}, 400),
        ({"body": b'{"do": "calibrate", "aspect": NaN}'}, 400),
        ({"body": b'{"do": "correct", "aspect": 1.6}'}, 400),
        ({"path": "/frame"}, 404),
    ],
)
def test_a_wrong_action_changes_nothing(preview, request_, status):
    assert post(preview.port, **request_)[0] == status and not preview._desk.is_busy


def test_one_page_leads_until_it_is_gone_or_another_is_used(preview, monkeypatch):
    visitors, now = preview._server.visitors, [0]
    monkeypatch.setattr("pupiledge.viewers.preview.visitors.monotonic", lambda: now[0])

    def leading(*pages):
        now[0] += 1
        return [page for page in pages if visitors.state(page, page != "windowed")["leads"]]

    assert leading("windowed", "a", "b") == leading("b", "a") == ["a"]
    assert [leading("b") for _ in range(3)] == [[], [], ["b"]] and leading("a", "b") == ["b"]
    assert post(preview.port, body=b'{"do": "lead", "page": "a"}')[0] == 200 and leading("b", "a") == ["a"]
    assert post(preview.port, body=b'{"do": "calibrate", "page": "b"}')[0] == 200
    assert post(preview.port, body=b'{"do": "calibrate", "page": "a"}')[0] == 409 and leading("a", "b") == ["b"]


def test_beyond_loopback_everything_needs_the_links_secret_which_outlasts_a_restart(serve, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    preview, _ = serve("0.0.0.0"), serve("0.0.0.0")
    secret, again = re.findall(r"http://\S+:\d+/([\w-]{22})/", caplog.text)
    assert secret == again and (tmp_path / "pupiledge/page-secret").stat().st_mode & 0o077 == 0
    for root in ("/", f"/{secret[:-1]}/", f"/{secret[::-1]}/", "/%C3%A9/"):
        answers = [get(preview.port, root), get(preview.port, root + "frame"), post(preview.port, root + "calibration")]
        assert [status for status, _ in answers] == [403] * 3 and not preview.is_watched
    assert get(preview.port, f"/{secret}/")[0] == post(preview.port, f"/{secret}/calibration")[0] == 200


def test_at_a_terminal_the_link_stays_in_view_and_a_video_waits_and_plays_at_its_own_speed(tmp_path, scene):
    clip = write_video(tmp_path / "clip.avi", [scene.frame(0)] * 8, fps=8)
    near, far = os.openpty()
    command = [*PUPILEDGE, "track", clip, "--preview-address", "0"]
    with subprocess.Popen(command, stdout=far, stderr=subprocess.PIPE, text=True, env=environment()) as process:
        port = int(re.search(r":(\d+)/", process.stderr.readline())[1])
        assert any("starts when the page is opened" in line for line in process.stderr)
        numbers = [json.loads(get(port, "/frame?picture=no")[1])["seq"] for _ in range(3)]
    assert numbers[0] == 0 and numbers[-1] < 7 and process.returncode == 0 and not drain(near)
    os.close(near)
    os.close(far)
