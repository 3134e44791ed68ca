"""`--out ws://HOST:PORT`."""

import ipaddress
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks.addresses import read_address, url_of
from pupiledge.sinks.base import Run
from pupiledge.sinks.query import read_options
from pupiledge.sinks.servers.destination import Protocol, ServerDestination
from pupiledge.sinks.servers.web.admission import SECRET_NAME, Admission, origin_of
from pupiledge.system.access import lasting_secret, own_names
from pupiledge.system.extras import require
from pupiledge.system.finding import Finding
from pupiledge.system.state import state_folder

log = logging.getLogger(__name__)

USUAL_PORT = 8765
FILES = Path(__file__).with_name("files")


def _read_origin(text: str) -> str:
    if origin := origin_of(unquote(text).strip()):
        return origin
    raise UsageError(
        "origin names sites one by one, as in origin=https://example.org,http://lab:8000; "
        "a page that is opened as a file gives the secret instead"
    )


@dataclass(frozen=True)
class WebDestination(ServerDestination):
    origins: tuple[str, ...] = ()

    kind = "ws"
    on_a_network = "other machines get in with the secret, and neither it nor the records are encrypted on the way"

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        host, port = read_address(cls.kind, address, USUAL_PORT, lowest_port=0)
        origins = read_options(query, "origin").get("origin")
        return cls("json", host, port, tuple(sorted(map(_read_origin, origins.split(",")))) if origins else ())

    def _protocol(self, run: Run) -> Protocol:
        require("wsproto", str(self))
        from pupiledge.sinks.servers.web.connection import WebConnection, framed

        try:
            lasting_secret(SECRET_NAME)
        except PupiledgeError as error:
            log.warning("%s; clients that need it cannot connect", error)
        files = {f"/{path.name}": path for path in FILES.iterdir() if path.suffix in (".html", ".js")}
        admission = Admission(own_names(self.target), self.origins)
        return partial(WebConnection, admission=admission, files=files | {"/": FILES / "example.html"}), framed

    def _more_news(self, host: str, port: int) -> Iterator[str]:
        if ipaddress.ip_address(host).is_unspecified:
            host = "::1" if ":" in host else "127.0.0.1"
        yield f"an example page is at {url_of('http', host, port)}/"
        yield f"the secret, for other machines and for pages opened as files, is in {state_folder() / SECRET_NAME}"

    def check(self, fps: float) -> Iterator[Finding]:
        try:
            require("wsproto", "this output")
        except PupiledgeError as error:
            cause, _, cure = str(error).rpartition(": ")
            yield Finding("problem", str(self), cause, cure)
        yield from super().check(fps)
        yield Finding("note", str(self), f"the JavaScript is in {FILES}")
