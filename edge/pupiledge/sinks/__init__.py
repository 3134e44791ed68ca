"""Where records go: standard output, recordings, UDP and serial ports, any number at once."""

from pupiledge.sinks.destination import Destination, parse_destination
from pupiledge.sinks.outputs import Outputs

__all__ = ["Destination", "Outputs", "parse_destination"]
