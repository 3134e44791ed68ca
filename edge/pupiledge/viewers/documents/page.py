"""The frame of a page, and its tables."""

import shlex
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape
from importlib.resources import files
from typing import NamedTuple

from pupiledge import __version__
from pupiledge.viewers.documents.names import printable

UNKNOWN = "unknown"


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int  # the others hold numbers
    marked: int = 0  # how many of the first rows stand out


def text(words: str) -> str:
    """As HTML."""
    return escape(printable(words))


def spelt(value: object, form: str = "{:,}", unknown: str = UNKNOWN) -> str:
    return unknown if value is None else form.format(value)


def folded(heading: str, body: Iterable[str], is_open: bool) -> str:
    """A browser does not lay out what is shut, so a page can hold a great deal in this way."""
    return f"<details{' open' * is_open}><summary>{text(heading)}</summary>{''.join(body)}</details>\n"


def page(title: str, body: Iterable[str], method: Iterable[str], arguments: Sequence[str], style: str = "") -> str:
    """`body` is HTML, and `method` paragraphs of plain text. `arguments` are those of the command that made it."""
    command = "<p>The command was this, with paths cut short:</p><pre>{}</pre>" if arguments else ""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{text(title)}</title>
<style>{files("pupiledge.viewers.documents").joinpath("page.css").read_text()}{style}</style>
<h1>{text(title)}</h1>
<p class="aside">Made on {datetime.now().astimezone():%Y-%m-%d at %H:%M %z} by pupiledge {__version__}.
<a href="#method">Method</a></p>
{"".join(body)}
<h2 id="method">Method</h2>
{"".join(f"<p>{text(paragraph)}</p>" for paragraph in method)}
{command.format(text(shlex.join(["pupiledge", *arguments])))}
</html>
"""


def table(content: Table) -> str:
    """On a narrow screen each row becomes a card, in which a number shows its column's name."""
    kinds = ["text" if column < content.text_columns else "number" for column in range(len(content.header))]
    head = "".join(f'<th class="{kind}">{text(name)}</th>' for kind, name in zip(kinds, content.header, strict=True))
    rows = "".join(
        ('<tr class="marked">' if number < content.marked else "<tr>")
        + "".join(
            f'<td class="{kind}" data-name="{text(name)}">{text(cell)}</td>'
            for kind, name, cell in zip(kinds, content.header, cells, strict=True)
        )
        + "\n"
        for number, cells in enumerate(content.rows)
    )
    caption = content.caption and f"<caption>{text(content.caption)}</caption>"
    return f"<table>{caption}<thead><tr>{head}<tbody>\n{rows}</table>\n"
