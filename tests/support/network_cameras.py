"""Network cameras on loopback. Each can go silent, die and come back, and writes the time into its pictures."""

import base64
import hashlib
import os
import signal
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import numpy as np
import pytest

from pupiledge.sources.demo import DemoScene

PASSWORD = "hunter2 @:/#%"
PICTURE = DemoScene((320, 240)).frame(0)


def age_of(grey):
    """The seconds since a server made this picture."""
    made_ms = sum(int(grey[8, 16 * bit + 8] > 128) << bit for bit in range(20))
    return (int(time.monotonic() * 1000) - made_ms) % (1 << 20) / 1000


def jpeg_of_now():
    picture = PICTURE.copy()
    picture[:16] = np.repeat(int(time.monotonic() * 1000) >> np.arange(20) & 1, 16) * 255
    # A sensor's noise. Without it two frames may be so alike that one is decoded, to see whether the camera is frozen.
    picture[16:20] ^= np.random.default_rng(time.monotonic_ns()).integers(0, 32, (4, 320), np.uint8)
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))[1].tobytes()


class _Server:
    port = 0

    def url(self, path=None, password=PASSWORD):
        return f"{self.scheme}://admin:{quote(password, safe='')}@127.0.0.1:{self.port}{path or self.path}"


class RtspServer(_Server):
    scheme, path = "rtsp", "/h264"

    def __init__(self, folder, login="digest"):
        (folder / "picture").write_bytes(PICTURE.tobytes())
        self._arguments = login, PASSWORD, folder / "picture"
        self.start()

    def start(self):
        command = ["/usr/bin/python3", "-I", Path(__file__).with_name("rtsp_server.py"), str(self.port)]
        self._process = subprocess.Popen([*command, *self._arguments], stdout=subprocess.PIPE)
        if not (port := self._process.stdout.readline()):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("GStreamer's RTSP server is not installed")
        self.port = int(port)

    def silence(self, silent):
        self._process.send_signal(signal.SIGSTOP if silent else signal.SIGCONT)

    def stop(self):
        self._process.kill()
        self._process.communicate()


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Esp32(BaseHTTPRequestHandler):
    """Sends its stream as Espressif's example does: boundary, headers and picture are each a chunk."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def _is_allowed(self):
        kind, _, given = self.headers.get("Authorization", "").partition(" ")
        if kind.lower() != self.server.camera.login:
            return False
        if kind == "Basic":
            return base64.b64decode(given).decode() == f"admin:{PASSWORD}"
        terms = parse_keqv_list(parse_http_list(given))
        secret, request = _md5("admin", "camera", PASSWORD), _md5("GET", self.path)
        return terms["response"] == _md5(secret, "once", terms["nc"], terms["cnonce"], "auth", request)

    def _answer(self, status, **headers):
        self.send_response(status, f"about {self.path}")  # a server may quote what it was sent
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.close_connection = True

    def do_GET(self):
        camera, path = self.server.camera, self.path.partition("?")[0]
        camera.requests.append(path)
        if not self._is_allowed():
            self._answer(401, WWW_Authenticate=f'{camera.login.title()} realm="camera", nonce="once", qop="auth"')
        elif path == "/moved":
            self._answer(302, Location="/stream")
        elif kind := {"/": "text/html", "/capture": "image/jpeg", "/list": "application/x-mpegurl"}.get(path):
            self._answer(200, Content_Type=kind)
        elif path != "/stream":
            self._answer(404)
        else:
            self._answer(200, Content_Type="multipart/x-mixed-replace;boundary=123", Transfer_Encoding="chunked")
            with suppress(OSError):
                while not self.server.stopped.wait(1 / 30):
                    if not camera.silent:
                        jpeg = jpeg_of_now()
                        headers = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                        for chunk in (b"\r\n--123\r\n", headers, jpeg):
                            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))


class MjpegServer(_Server):
    scheme, path = "http", "/stream"

    def __init__(self, folder, login="basic"):
        self.login, self.requests, self.silent = login, [], False
        self.start()

    def start(self):
        self._server = server = ThreadingHTTPServer(("127.0.0.1", self.port), _Esp32)
        if self.scheme == "https":
            server.socket = self._wrap(server.socket)
        server.camera, server.stopped, self.port = self, threading.Event(), server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def secure(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.stop()
        self.scheme, self._wrap = "https", partial(context.wrap_socket, server_side=True)
        self.start()

    def silence(self, silent):
        self.silent = silent

    def stop(self):
        self._server.stopped.set()
        self._server.shutdown()
        self._server.server_close()
