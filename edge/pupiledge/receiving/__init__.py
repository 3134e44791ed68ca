"""The other end of the wire, for `pupiledge listen`."""
