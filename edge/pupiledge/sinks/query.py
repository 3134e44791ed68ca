"""The options of a destination, as in `?baud=57600&format=binary`."""

import re

from pupiledge.errors import UsageError
from pupiledge.records.chosen import choose_fields
from pupiledge.records.fields import Field


def read_options(query: str, *allowed: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        name = name.lower()
        if name not in allowed:
            raise UsageError(f"unknown option {name!r}; this output takes {', '.join(allowed) or 'none'}")
        if name in options:
            raise UsageError(f"{name} is given twice")
        if not value:
            raise UsageError(f"{name} needs a value")
        options[name] = value
    return options


def read_choice(options: dict[str, str], name: str, *choices: str) -> str:
    """The first choice is the default."""
    chosen = options.get(name, choices[0]).lower()
    if chosen not in choices:
        raise UsageError(f"{name} must be {' or '.join(choices)}, not {chosen!r}")
    return chosen


def read_fields(options: dict[str, str]) -> tuple[Field, ...]:
    return choose_fields(options["fields"]) if "fields" in options else ()


def read_integer(name: str, text: str, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or not lowest <= int(text) <= highest:
        raise UsageError(f"{name} must be a whole number from {lowest} to {highest}, not {text!r}")
    return int(text)
