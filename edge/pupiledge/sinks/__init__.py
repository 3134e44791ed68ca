"""Where records go: standard output, recordings, UDP and serial ports, any number at once."""

from pupiledge.sinks.destination import Destination
from pupiledge.sinks.outputs import Outputs
from pupiledge.sinks.schemes import FORMS, parse_destination, parse_destinations

__all__ = ["FORMS", "Destination", "Outputs", "parse_destination", "parse_destinations"]
