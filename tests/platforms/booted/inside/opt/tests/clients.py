"""A client of each of the service's servers. It prints what each was sent."""

import json
import socket
from pathlib import Path
from urllib.request import urlopen

from wsproto import ConnectionType, WSConnection, events

secret = Path("/var/lib/pupiledge/ws-secret").read_text().strip()
page, link, marks = socket.create_connection(("127.0.0.1", 8765), 60), WSConnection(ConnectionType.CLIENT), []
page.sendall(link.send(events.Request("127.0.0.1", f"/?secret={secret}", extra_headers=[(b"Origin", b"null")])))
link.receive_data(page.recv(9999))
experiment = socket.create_connection(("127.0.0.1", 4242), 60)
experiment.sendall(b'<SET ID="USER_DATA" VALUE="one" />\r\n<SET ID="CALIBRATE_START" STATE="1" />\r\n')
told = next(line for line in experiment.makefile() if line.startswith("<CAL"))
page.sendall(link.send(events.TextMessage('{"mark": "two"}')))
text = ""
while "two" not in marks:
    link.receive_data(page.recv(9999))
    for event in link.events():
        text += getattr(event, "data", "")
        if text and event.message_finished:
            marks, text = marks + json.loads(text)["marks"], ""
print(json.dumps([marks, told, urlopen("http://127.0.0.1:8765/pupiledge.js").status]))
