"""Open Gaze's messages: each is one empty XML element and a line's end.

No XML parser can read them, because clients put a mark's text between the quotes as it is, with any quote or line feed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pupiledge.sinks.servers.connection import Dismissed
from pupiledge.sinks.servers.limits import MESSAGE_BYTES

_END = re.compile(rb"/>[ \t]*\r?\n")
# A mark may be lines of HTML. So its end comes before another message, or follows a quote and comes before nothing.
_END_OF_MARK = rb"""/>[ \t]*\r?\n(?=\s*<[SG]ET\s)|(?<=["'])\s*/>[ \t]*%b(?=\s*(<[SG]?E?T?)?\Z)"""
_START = re.compile(rb"<(SET|GET)\s")
_ATTRIBUTE = re.compile(r"""\s+(\w{1,64})\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.ASCII)
_MARK = re.compile(r'\s+ID="USER_DATA"\s+VALUE="(.*?)"(?:\s+DUR="([^"]{0,9})")?', re.DOTALL)
_NAME = re.compile(r"\w{1,64}", re.ASCII)
# Only ASCII goes out, since PyGaze decodes each packet by itself. XML has no way to spell most control characters.
_ESCAPED = re.compile(r"""[^ -~]|[&<>"]""")
_UNSPELLABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Message(NamedTuple):
    sets: bool  # or else it gets
    id: str
    values: dict[str, str]


def element(tag: str, id: str, **values: object) -> bytes:
    """No value may hold a space or "=", at which PsychoPy's parser fails."""
    attributes = "".join([f' {name}="{value}"' for name, value in values.items()])
    return f'<{tag} ID="{id}"{attributes} />\r\n'.encode()


def escaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"&#{ord(found[0])};", _UNSPELLABLE.sub(" ", text))


def as_one_word(words: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9%.,]+", words))


def _parsed(data: bytes) -> Message:
    try:
        body = data[4:].decode().rstrip()
    except UnicodeDecodeError:
        raise Dismissed("dropped a client whose message was not UTF-8") from None
    if mark := _MARK.fullmatch(body):
        return Message(data.startswith(b"<SET"), "USER_DATA", {"VALUE": mark[1], "DUR": mark[2] or "0"})
    values, place = {}, 0
    while found := _ATTRIBUTE.match(body, place):
        values[found[1]], place = found[2] or found[3] or "", found.end()
    if place < len(body) or not _NAME.fullmatch(id := values.pop("ID", "")):
        raise Dismissed("dropped a client whose message was not Open Gaze")
    return Message(data.startswith(b"<SET"), id, values)


class Parser:
    def __init__(self) -> None:
        self._pending, self._newline = b"", b"\r?\n"

    def messages(self, data: bytes) -> Iterator[Message]:
        """Raises Dismissed at the first thing that is no message.

        It never skips ahead to one, or any web page could send commands as the body of a request.
        """
        self._pending += data
        while pending := self._pending.lstrip():
            if not (_START.match(pending) or b"<SET".startswith(pending) or b"<GET".startswith(pending)):
                raise Dismissed("dropped a connection that sent something other than Open Gaze, such as HTTP")
            is_mark = pending.startswith(b'<SET ID="USER_DATA"')
            ending = re.compile(_END_OF_MARK % self._newline) if is_mark else _END
            if not (end := ending.search(pending, 0, MESSAGE_BYTES)):
                if len(pending) >= MESSAGE_BYTES:
                    raise Dismissed(f"dropped a client whose message was longer than {MESSAGE_BYTES} bytes")
                break
            self._pending = pending[end.end() :]
            self._newline = b"\r\n" if end[0].endswith(b"\r\n") else b"\r?\n"  # as this client ends its lines
            yield _parsed(pending[: end.start()])
        self._pending = pending
