import http.client
import json
import re
import socket
import threading

import numpy as np
import pytest

from pupiledge.loop import Status, View
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE
from pupiledge.viewers.preview import Preview
from support.running import pupiledge, until


@pytest.fixture
def preview():
    served = Preview(("127.0.0.1", 0))
    yield served
    served.close()


def get(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()})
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
    if status == 403:
        assert get(preview.port, "/frame", **headers)[0] == 403


def test_no_other_file_is_served(preview):
    assert {get(preview.port, path)[0] for path in ("/server.py", "/../settings.py")} == {404}


def test_frames_are_not_touched_while_nobody_looks(preview):
    get(preview.port, "/")
    preview.show(View(None, None, None, None))  # any use of it would raise
    assert preview._feed._snapshot is None and not preview._feed._trace


def test_a_large_frame_is_thinned(preview):
    picture = np.random.default_rng(0).integers(0, 256, (1081, 1920), np.uint8)
    answers = []
    asking = threading.Thread(target=lambda: answers.append(get(preview.port, "/frame")))
    asking.start()
    until(lambda: preview.show(View(picture, picture, Record(7, 1.0, NO_FACE), Status("no face", 30, 0))) or answers)
    facts, _, pixels = answers[0][1].partition(b"\n")
    assert json.loads(facts)["sent_size"] == [640, 361] and pixels == picture[::3, ::3].tobytes()


def test_closing_frees_the_port(preview):
    preview.close()
    with pytest.raises(ConnectionRefusedError):
        get(preview.port, "/")
    Preview(("127.0.0.1", preview.port)).close()


def test_a_taken_port_is_named(preview):
    result = pupiledge("track", "demo", "--preview-address", preview.port)
    assert result.returncode == 1 and f"cannot listen on 127.0.0.1:{preview.port}" in result.stderr


COLOURS = """
    const canvas = document.getElementById(arguments[0]);
    const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const greys = new Set(), blue = [];
    for (let i = 0; i < data.length; i += 4) {
        if (data[i] === data[i + 2]) greys.add(data[i]);
        else if (data[i + 2] > data[i] + 120) blue.push((i / 4) % canvas.width);
    }
    return [greys.size, blue, Number(document.getElementById("field-x").cells[1].textContent)];
"""


def test_the_page_in_a_browser(track, browser, tmp_path):
    run = track("demo", "--preview-address", "0")
    port = re.search(r"ssh -L (\d+):127\.0\.0\.1:\1 \S+@\S+", run.logged("ssh -L"))[1]
    browser.get(f"http://127.0.0.1:{port}/")

    def text(name):
        return browser.find_element("id", name).text

    until(lambda: text("state") == "tracking" and re.match(r"[1-9][\d.]+ fps, 640x480", text("rate")))
    greys, left_mark, left_x = browser.execute_script(COLOURS, "picture")
    assert greys > 100 and abs(np.mean(left_mark) - left_x) < 2
    yaw = 'return document.getElementById("field-gaze-yaw").cells[1].textContent'
    assert abs(float(browser.execute_script(yaw))) < 30
    for trace in ("trace-u", "trace-v"):
        until(lambda trace=trace: len(set(browser.execute_script(COLOURS, trace)[1])) > 100)
    browser.save_screenshot(tmp_path / "preview.png")
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    assert run.stop() == 0
    until(lambda: text("state") == "disconnected")
