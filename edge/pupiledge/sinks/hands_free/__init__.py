"""The eyes and the head as a mouse or as keys, on this computer or over USB. docs/guides/pointer.md has the rules."""

from pupiledge.sinks.hands_free.destinations import KeysDestination, MouseDestination

__all__ = ["KeysDestination", "MouseDestination"]
