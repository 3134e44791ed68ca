"""Records and commands as JSON over a WebSocket, and the JavaScript that uses them."""

from pupiledge.sinks.servers.web.destination import WebDestination

__all__ = ["WebDestination"]
