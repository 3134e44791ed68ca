import logging
import socket
import socketserver
import subprocess
import threading
import time
import traceback

import cv2
import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app.diagnosis.camera import check_camera
from pupiledge.app.settings import load_settings
from pupiledge.sources import CameraError
from pupiledge.sources.network import mjpeg, redirects, rtsp
from support import network_cameras
from support.network_cameras import PICTURE, MjpegServer, RtspServer, age_of
from support.running import pupiledge, until

both = pytest.mark.parametrize("kind", [MjpegServer, RtspServer])


@pytest.fixture
def serve(tmp_path):
    servers = []
    yield lambda kind, *login: servers.append(kind(tmp_path, *login)) or servers[-1]
    for server in servers:
        server.stop()


@pytest.fixture
def impatient(monkeypatch):
    return lambda: [monkeypatch.setattr(module, "NETWORK_PATIENCE_S", 0.5) for module in (mjpeg, redirects, rtsp)]


@pytest.mark.parametrize(
    ("kind", "login", "path"),
    [
        (MjpegServer, "basic", None),
        (MjpegServer, "digest", "/stream?a=b c"),
        (RtspServer, "digest", "/h264"),
        (RtspServer, "digest", "/h265"),
        (RtspServer, "basic", "/jpeg"),
    ],
)
def test_a_camera_is_tracked(serve, source, kind, login, path):
    server = serve(kind, login)
    camera = source(server.url(path), size=(640, 480))
    frame = camera.read(30)
    assert frame.grey.shape == (480, 640) and Tracker().update(frame.grey, frame.t).face
    assert np.corrcoef(frame.grey[40::2, ::2].ravel(), PICTURE[20:].ravel())[0, 1] > 0.98
    assert frame.t <= camera.read(30).t <= time.monotonic()


@pytest.mark.parametrize(
    ("kind", "decoder", "most"), [(MjpegServer, mjpeg.MjpegCamera, 1), (RtspServer, rtsp.RtspCamera, 15)]
)
def test_a_slow_reader_gets_the_newest_frame_and_the_rest_are_not_decoded(
    serve, source, monkeypatch, kind, decoder, most
):
    decoded, decode = [], decoder._decode
    monkeypatch.setattr(decoder, "_decode", lambda self, data: decoded.append(1) or decode(self, data))
    camera = source(serve(kind).url())
    first = camera.read(30).grey.copy()
    decoded.clear()
    until(lambda: camera.dropped > 24)
    assert age_of(camera.read(30).grey) < age_of(first) / 2
    assert len(decoded) <= most


def test_decoding_that_cannot_keep_up_skips_to_a_key_frame(serve, source, monkeypatch, caplog):
    camera, decode = source(serve(RtspServer).url()), rtsp.RtspCamera._decode
    monkeypatch.setattr(rtsp, "CATCHING_UP_S", 0.1)
    monkeypatch.setattr(rtsp.RtspCamera, "_decode", lambda self, packet: time.sleep(0.1) or decode(self, packet))
    frames = [camera.read(30) for _ in range(3)]
    assert frames[-1].t - frames[0].t > 0.4 and "cannot keep up" in caplog.text
    assert np.corrcoef(frames[-1].grey[20:].ravel(), PICTURE[20:].ravel())[0, 1] > 0.98


@both
def test_a_camera_that_goes_silent_dies_and_comes_back(serve, source, impatient, caplog, capfd, kind):
    caplog.set_level(logging.DEBUG)
    server = serve(kind)
    impatient()
    camera = source(server.url(server.path + "?token=hunter2"), patient=True)
    assert camera.read(30)
    server.silence(True)
    until(lambda: not camera.read(0) and "no frame came" in caplog.text)
    server.stop()
    until(lambda: "refused" in caplog.text)
    assert camera.read(0) is None
    server.silence(False)
    server.start()
    assert age_of(until(lambda: camera.read(0.1)).grey) < 1
    until(lambda: camera.read(0.1) and "is sending frames" in caplog.text)
    assert f"{kind.scheme}://127.0.0.1:{server.port}: " in caplog.text
    assert "hunter2" not in caplog.text + capfd.readouterr().err


def test_a_camera_that_comes_back_with_another_size_keeps_its_coordinates(serve, source, monkeypatch, caplog):
    server = serve(MjpegServer)
    camera = source(server.url())
    before = Tracker().locate(camera.read(30).grey).left
    server.stop()
    larger = cv2.imencode(".jpg", cv2.resize(PICTURE, (800, 600)))[1].tobytes()
    monkeypatch.setattr(network_cameras, "jpeg_of_now", lambda: larger)
    server.start()
    until(lambda: camera.read(0.1) and "800x600 are scaled to fit the first size, 320x240" in caplog.text)
    after = Tracker().locate(camera.read(30).grey).left
    assert (after.x, after.y) == pytest.approx((before.x, before.y), abs=1)
    assert caplog.text.count("are scaled") == 1


def test_an_https_camera_needs_a_trusted_certificate(serve, source, tool, tmp_path, monkeypatch):
    server, certificate, key = serve(MjpegServer), tmp_path / "camera.pem", tmp_path / "key.pem"
    with pytest.raises(CameraError, match="try http://"):
        source(server.url().replace("http", "https"))
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([tool("openssl"), *request.split(), "-out", certificate, "-keyout", key], check=True, timeout=30)
    server.secure(certificate, key)
    with pytest.raises(CameraError, match=r"not trusted \(self.signed.*SSL_CERT_FILE"):
        source(server.url())
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with pytest.raises(CameraError, match=r"not trusted \(Hostname mismatch"):
        source(server.url().replace("127.0.0.1", "localhost"))
    assert server.requests == []
    assert Tracker().locate(source(server.url()).read(30).grey).face


@pytest.mark.parametrize("login", ["basic", "digest"])
def test_a_wrong_password_is_sent_only_once(serve, source, login):
    server = serve(MjpegServer, login)
    with pytest.raises(CameraError, match="password is wrong"):
        source(server.url(password="wrong"))
    assert len(server.requests) == 2  # the first asks which login it takes


def test_a_password_that_a_digest_cannot_hold_is_named_as_the_cause(serve, source):
    with pytest.raises(CameraError, match="only ASCII"):
        source(serve(MjpegServer, "digest").url(password="gr\u00fcn"))


@both
def test_a_wrong_password_or_path_is_named_and_never_shown(serve, source, kind):
    server = serve(kind)
    wrong = server.url(server.path + "?token=hunter2", "hunter2")
    for url, cause in ((wrong, "password is wrong"), (server.url("/hunter2"), "no stream at that path")):
        with pytest.raises(CameraError, match=cause) as caught:
            list(check_camera(load_settings({"source": url}), None))
        assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    result = pupiledge("track", wrong)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/moved", "redirects"), ("/", "a web page.*:81/stream"), ("/capture", "single picture"), ("/list", "else")],
)
def test_nothing_but_the_named_path_is_fetched(serve, source, monkeypatch, path, cause):
    server, proxy = serve(MjpegServer), serve(MjpegServer)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(CameraError, match=cause):
        source(server.url(path))
    assert (set(server.requests), proxy.requests) == ({path}, [])


@pytest.mark.parametrize("challenge", ["", 'Basic realm="a"', 'Digest realm="a", nonce="b"'])
def test_an_rtsp_redirect_is_not_followed(source, challenge):
    class Redirecting(socketserver.StreamRequestHandler):
        def handle(self):
            request = b""
            for line in self.rfile:
                request += line
                if line == b"\r\n":
                    moved = f"302 Moved\r\nLocation: rtsp://127.0.0.1:{elsewhere.getsockname()[1]}/"
                    asks = challenge and b"Authorization" not in request
                    answer = f"401 No\r\nWWW-Authenticate: {challenge}" if asks else moved
                    self.wfile.write(f"RTSP/1.0 {answer}\r\n\r\n".encode())

    with (
        socket.create_server(("127.0.0.1", 0)) as elsewhere,
        socketserver.TCPServer(("127.0.0.1", 0), Redirecting) as s,
    ):
        threading.Thread(target=s.handle_request, daemon=True).start()
        with pytest.raises(CameraError, match="redirects"):
            source(f"rtsp://admin:hunter2@127.0.0.1:{s.server_address[1]}/a")
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_server_that_never_answers(source, impatient, scheme):
    impatient()
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(CameraError, match="does not answer"):
        source(f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/")


def test_ffmpegs_own_http_server(tool, source):
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}/video"
    film = "-v quiet -re -f lavfi -i testsrc=size=160x120 -f mpjpeg -content_type multipart/x-mixed-replace -listen 1"
    with subprocess.Popen([tool("ffmpeg"), *film.split(), url], stdin=subprocess.DEVNULL) as server:
        try:
            assert source(url, patient=True).read(30).grey.shape == (120, 160)
        finally:
            server.kill()
