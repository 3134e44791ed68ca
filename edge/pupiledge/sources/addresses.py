"""A network camera's address, and keeping its secrets out of messages.

Cameras take passwords before the host, in the query and even in the path, so only the host and port are ever shown.
"""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from pupiledge.errors import UsageError

NETWORK_PATIENCE_S = 4.0  # of silence, before a connection is given up
_USUAL_PORTS = {"rtsp": 554, "http": 80, "https": 443}
_SIGNS_OF_SECRET = (
    r"\b(rt[a-z]+|https?|ftp|srt)(:|//)",
    r":.{0,999}@|@[\w.-]+[:/]|@[0-9]+\.",  # a login before a host
    r"[?&]\w+=",
    r"(pass[a-z]{0,6}|pwd|token) *[=:]",
)
_PLAINLY_A_PATH = r"/(?!/)|[~.]|[a-zA-Z]:\\"
_HARMLESS_START = r"""(?i)([a-z_-]+ *= *)?([\['"]*[a-z]+://)?"""  # a key, and a scheme


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    place: str  # the host, with the port if one was given
    target: str  # the path and the query
    user: str | None
    password: str

    def __repr__(self) -> str:
        return f"{self.scheme}://{self.place}"

    @property
    def url(self) -> str:
        """For a request, never for a message."""
        return f"{self!r}{self.target}"


def may_hold_secret(text: str) -> bool:
    """Also true of an address that is mistyped, or lacks its scheme."""
    return (not re.match(_PLAINLY_A_PATH, text) or "://" in text) and any(
        re.search(sign, text, re.IGNORECASE | re.DOTALL) for sign in _SIGNS_OF_SECRET
    )


def without_secrets(text: str) -> str:
    """What may be shown of a text that the user typed."""
    if not may_hold_secret(text):
        return text
    place = text.partition("?")[0]
    if "@" not in text and not may_hold_secret(place):
        return f"{place}?..."  # such as a destination with options
    start = re.match(_HARMLESS_START, text)
    return f"{start[0] if start else ''}..."


def hide_secrets(message: str, typed: Iterable[str]) -> str:
    """`message`, which may quote any of the texts in `typed`."""
    for text in sorted(filter(may_hold_secret, typed), key=len, reverse=True):
        for quoted in (text, repr(text)[1:-1], os.path.normpath(text)):
            message = message.replace(quoted, without_secrets(text))
    return message


def parse_address(text: str) -> Address:
    from urllib.parse import quote, unquote, urlsplit

    def refusal(cure: str) -> UsageError:
        return UsageError(f"source {without_secrets(text)!r}: {cure}")

    try:
        parts = urlsplit(text.replace("#", "%23"))
        if "@" in parts.path + parts.query:  # there is no telling which part is the host
            raise refusal("in a password write / as %2F and ? as %3F, and after the host write @ as %40")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        target = quote(parts.path + "?" * bool(parts.query) + parts.query, safe="%/?&=:;,+$!*'()[]")
        user, password = parts.username and unquote(parts.username), unquote(parts.password or "")
        if not re.fullmatch(r"[\w.:%-]+", host) or port == 0:
            raise ValueError
        f"{user}{password}".encode()
    except UsageError:
        raise
    except ValueError:  # its own message quotes the text
        raise refusal("write [USER:PASSWORD@]HOST[:PORT]/PATH after the //, with [ as %5B and ] as %5D") from None
    place = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return Address(parts.scheme, host, port or _USUAL_PORTS[parts.scheme], place, target, user, password)
