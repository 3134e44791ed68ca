"""Servers with the test for their frame loop, and plain clients of them."""

import json
import re
import socket
from itertools import count
from xml.etree import ElementTree

import websocket

from pupiledge import Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.desk import Desk
from pupiledge.records.formats import with_marks
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE
from pupiledge.sinks import Outputs
from support.running import PATIENCE_S

FPS = 10


def port_in(text):
    return int(re.findall(r"listening on \w+://\S+:(\d+)", text)[-1])


class Served:
    def __init__(self, destination, folder, caplog):
        caplog.set_level("INFO", "pupiledge")
        self.kept = KeptCalibration(Settings(calibration=folder / "mine.json", preview=True), Tracker())
        self.desk, self.fixation_start, self._frames = Desk(lambda: self.kept), None, count()
        self.outputs = Outputs(
            [destination], fps=FPS, live=True, commands=self.desk, fixation_start=lambda: self.fixation_start
        )
        self.port = port_in(caplog.text)

    def frame(self, sample=NO_FACE):
        self.desk.serve()
        if calibration := self.kept.calibration:
            sample = sample._replace(screen=calibration.point(sample))
        record = with_marks(Record(seq := next(self._frames), seq / FPS, sample), self.desk.marks)
        self.outputs.send(record)
        self.desk.add(record)
        return record


class OpenGazeClient:
    """It reads with a real XML parser."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
        self._lines = self.socket.makefile("rb")

    def send(self, id, verb="SET", **values):
        attributes = "".join(f'{name}="{value}" ' for name, value in values.items())
        self.socket.sendall(f'<{verb} ID="{id}" {attributes}/>\r\n'.encode())

    def next(self):
        line = self._lines.readline()
        assert line.endswith(b" />\r\n") and line.isascii(), line
        element = ElementTree.fromstring(line)
        return {"tag": element.tag} | element.attrib

    def ask(self, id, verb="SET", **values):
        """The answer. What came before it is in `before`."""
        self.send(id, verb, **values)
        self.before = []
        while ((message := self.next())["tag"], message.get("ID")) != ("ACK", id):
            self.before.append(message)
        return message

    def enable(self, *groups):
        assert all(self.ask(f"ENABLE_SEND_{group}", STATE=1)["STATE"] == "1" for group in groups)
        return self

    def close(self):
        self._lines.close()
        self.socket.close()


class WebClient:
    """On another library than the server's."""

    def __init__(self, port, target="/", origin=None, **options):
        self.socket = options.pop("socket", None) or socket.create_connection(("127.0.0.1", port), PATIENCE_S)
        options |= {"origin": origin, "suppress_origin": origin is None, "socket": self.socket}
        self.link = websocket.create_connection(f"ws://127.0.0.1:{port}{target}", PATIENCE_S, **options)

    def send(self, command):
        self.link.send(json.dumps(command))

    def next(self):
        return json.loads(self.link.recv())

    def close(self):
        self.socket.close()


def read_to_the_end(peer):
    """Returns only once the server has ended the connection."""
    data = b""
    try:
        while more := peer.recv(1 << 16):
            data += more
    except ConnectionResetError:
        pass
    return data
