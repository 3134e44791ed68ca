"""The soak's clients of the two servers: one of each that reads, and a gang that misbehaves."""

import json
import random
import socket
from contextlib import suppress
from xml.etree import ElementTree

from soak_rig import Receiver
from wsproto import ConnectionType, WSConnection, events

from pupiledge.records import json_lines
from pupiledge.sinks.servers import limits

OPEN_GAZE_START = b"".join(
    b'<SET ID="ENABLE_SEND_%b" STATE="1" />\r\n' % group
    for group in (b"COUNTER", b"TIME", b"POG_FIX", b"POG_LEFT", b"POG_RIGHT", b"POG_BEST", b"USER_DATA", b"DATA")
)


def connected(port: int, start: bytes) -> socket.socket:
    peer = socket.create_connection(("127.0.0.1", port))
    peer.sendall(start)
    peer.setblocking(False)
    return peer


class StreamClient(Receiver):
    """It connects again when it is dropped."""

    mark: bytes  # a whole message
    start: bytes

    def __init__(self, destination: str, port: int) -> None:
        super().__init__(destination, self._decoded)
        self.port, self.drops = port, 0
        self._socket: socket.socket | None = None

    def poll(self) -> None:
        if self._socket is None:
            self._begin()
            self._socket = connected(self.port, self.start)
        try:
            while self.reading:
                if not (data := self._socket.recv(1 << 16)):
                    raise ConnectionResetError
                self._take(data)
        except BlockingIOError:
            pass
        except ConnectionResetError:
            self._socket.close()
            self._socket, self.drops = None, self.drops + 1

    def _begin(self) -> None:
        raise NotImplementedError

    def _take(self, data: bytes) -> None:
        raise NotImplementedError

    def _decoded(self, data: bytes) -> tuple[object, ...]:
        raise NotImplementedError


class WebClient(StreamClient):
    _COMMAND = json.dumps({"mark": "pest"}).encode()
    mark = bytes([0x81, 0x80 | len(_COMMAND), 0, 0, 0, 0]) + _COMMAND  # a text frame, masked with zeros

    def _begin(self) -> None:
        self._link, self._text = WSConnection(ConnectionType.CLIENT), ""
        self.start = self._link.send(events.Request("127.0.0.1", "/"))

    def _take(self, data: bytes) -> None:
        self._link.receive_data(data)
        for event in self._link.events():
            if isinstance(event, events.TextMessage):
                self._text += event.data
                if event.message_finished:
                    self.check(self._text.encode())
                    self._text = ""

    def _decoded(self, data: bytes) -> tuple[object, ...]:
        return json_lines.decode(data)


class OpenGazeClient(StreamClient):
    mark, start = b'<SET ID="USER_DATA" VALUE="pest" />\r\n', OPEN_GAZE_START

    def _begin(self) -> None:
        self._pending = b""

    def _take(self, data: bytes) -> None:
        *lines, self._pending = (self._pending + data).split(b"\r\n")
        for line in lines:
            if not line.startswith(b"<ACK"):
                self.check(line)

    def _decoded(self, data: bytes) -> tuple[object, ...]:
        try:
            return (int(ElementTree.fromstring(data).attrib["CNT"]),)
        except (ElementTree.ParseError, KeyError) as error:
            raise ValueError("not a REC") from error


class Pests:
    """Beside that client: a flood, rubbish before and after a good start, a stall, and a crowd that says nothing."""

    def __init__(self, client: StreamClient) -> None:
        rubbish = random.Random(client.drops).randbytes(2 * limits.MESSAGE_BYTES)
        starts = [client.start, rubbish, client.start + rubbish, client.start, *[b""] * (limits.MOST_STRANGERS // 2)]
        self._sockets, self._flood = [connected(client.port, start) for start in starts], client.mark * 100

    def poll(self) -> None:
        with suppress(OSError):
            self._sockets[0].send(self._flood)

    def close(self) -> None:
        for peer in self._sockets:
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")  # as a program that crashes
            peer.close()
