"""Who may connect. Any page in the user's browser can reach a port on loopback, and only its Origin gives it away."""

import hmac
import ipaddress
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from pupiledge.errors import PupiledgeError
from pupiledge.system.access import is_own_host, lasting_secret

SECRET_NAME = "ws-secret"  # not the pages' own, which shows the picture, since this one is written into experiments
_USUAL_PORTS = {"http": 80, "https": 443}
_OF_PROXIES = {"forwarded", "x-forwarded-for", "x-real-ip"}


def origin_of(url: str) -> str | None:
    """As a browser writes it. None if the address is no site's."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if not (re.fullmatch(r"[\w.:-]{1,253}", host) and parts.scheme and parts.scheme != "file") or "@" in parts.netloc:
        return None
    place = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{place}" + ("" if port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{port}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _has_secret(target: str) -> bool:
    """The file is read each time, so that deleting it shuts out whoever knew the old one."""
    offered = parse_qs(target.partition("?")[2]).get("secret")
    try:
        return bool(offered and hmac.compare_digest(offered[0].encode(), lasting_secret(SECRET_NAME).encode()))
    except PupiledgeError:
        return False


class Admission(NamedTuple):
    own_names: set[str]
    named_origins: tuple[str, ...]

    def refusal(self, target: str, headers: Mapping[str, str], peer: str, own_address: str) -> str | None:
        """Why this request may not have records. The words go to the log too, so they never quote `target`."""
        has_secret, host = _has_secret(target), headers.get("host", "")
        if not has_secret:
            if not _is_loopback(peer) or _OF_PROXIES & headers.keys():
                return "another machine needs the secret"
            if not is_own_host(host, self.own_names):
                return "a client that calls this machine by another name needs the secret"
        if (claimed := headers.get("origin")) is None:  # a program
            return None
        if claimed in ("null", "file://"):  # so does any site's sandboxed frame call itself
            return None if has_secret else "a page that is opened as a file needs the secret"
        if (origin := origin_of(claimed)) is None:
            return "a page must come from a site, or from a file"
        scheme, name = origin.partition(":")[0], urlsplit(origin).hostname or ""
        is_own = _is_loopback(name) or name in (*self.own_names, own_address)
        if origin in self.named_origins or (scheme in _USUAL_PORTS and is_own):
            return None
        if has_secret and origin == origin_of(f"http://{host}"):  # our own example, under a name that we do not know
            return None
        return f"a page from {origin} needs to be named, with ?origin={origin} in --out"
