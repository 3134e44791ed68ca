"""The keys that can be pressed, and what each kind of keyboard calls them."""

from string import ascii_lowercase
from typing import NamedTuple

from pupiledge.errors import UsageError


class Key(NamedTuple):
    name: str  # ours, which is also pynput's
    usage: int  # on the keyboard page of the USB HID usage tables
    linux: str  # after KEY_ in the kernel's input-event-codes.h


Chord = tuple[Key, ...]  # any modifiers, and then at most one other key

FIRST_MODIFIER = 0xE0
_NAMED = {
    "enter": 0x28, "esc": 0x29, "backspace": 0x2A, "tab": 0x2B, "space": 0x2C,
    "home": 0x4A, "page_up": 0x4B, "delete": 0x4C, "end": 0x4D, "page_down": 0x4E,
    "right": 0x4F, "left": 0x50, "down": 0x51, "up": 0x52,
}  # fmt: skip
_MODIFIERS = {"ctrl": "LEFTCTRL", "shift": "LEFTSHIFT", "alt": "LEFTALT", "cmd": "LEFTMETA"}
_USAGES = {
    **{name: usage for usage, name in enumerate(ascii_lowercase + "1234567890", 0x04)},
    **{f"f{number}": 0x39 + number for number in range(1, 13)},
    **_NAMED,
    **{name: usage for usage, name in enumerate(_MODIFIERS, FIRST_MODIFIER)},
}
KEYS = {name: Key(name, usage, _MODIFIERS.get(name, name.replace("_", "").upper())) for name, usage in _USAGES.items()}
_ALSO = {
    "return": "enter", "escape": "esc", "pageup": "page_up", "pagedown": "page_down",
    "control": "ctrl", "win": "cmd", "meta": "cmd",
}  # fmt: skip


def read_chord(text: str) -> Chord:
    """As in `space` or `ctrl+shift+a`."""
    chord = []
    for name in text.lower().split("+"):
        if not (key := KEYS.get(_ALSO.get(name, name))):
            known = f"a to z, 0 to 9, f1 to f12, {', '.join(_NAMED)}, {', '.join(_MODIFIERS)}"
            raise UsageError(f"there is no key {name!r}; the keys are {known}")
        chord.append(key)
    if len(set(chord)) < len(chord) or any(key.usage < FIRST_MODIFIER for key in chord[:-1]):
        raise UsageError(f"in {text!r}, only {', '.join(_MODIFIERS)} may come before a +, each of them once")
    return tuple(chord)
