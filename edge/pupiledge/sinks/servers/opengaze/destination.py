"""`--out opengaze://HOST:PORT`."""

from typing import Self

from pupiledge.sinks.addresses import read_address
from pupiledge.sinks.base import Run
from pupiledge.sinks.query import read_options
from pupiledge.sinks.servers.destination import Protocol, ServerDestination
from pupiledge.sinks.servers.opengaze.connection import OpenGazeConnection
from pupiledge.sinks.servers.opengaze.readings import Readings

USUAL_PORT = 4242


class OpenGazeDestination(ServerDestination):
    kind = "opengaze"
    takes_records = True
    on_a_network = "Open Gaze has no password, so whoever can reach this port can read the gaze, mark and calibrate"

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        host, port = read_address(cls.kind, address, USUAL_PORT, lowest_port=0)
        read_options(query)
        return cls(cls.kind, host, port)

    def _protocol(self, run: Run) -> Protocol:
        return OpenGazeConnection, Readings(run.fixation_start).of
