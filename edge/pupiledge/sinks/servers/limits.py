"""What a client may cost. docs/reference/outputs.md states these limits."""

MOST_CLIENTS = 32
MOST_STRANGERS = 32  # connections that have not yet said who they are; the oldest makes room
CONNECTIONS_PER_S = 100
MESSAGE_BYTES = 4096
MESSAGES_PER_S = 200
COSTLY_MESSAGES = 20  # what a command that reads or writes a calibration's file counts for
BYTES_PER_S = 16_000  # half of the marks that 30 records can carry, so that one client leaves room for the rest
FLOOD_S = 5.0  # a client that sends faster is read more slowly, and after so long it is dropped
BACKLOG_BYTES = 212_000  # that a client has not read; Linux gives no more by default, but doubles it
READ_BYTES = 1024  # at a time, since the frame loop may be waiting for its turn


class Pace:
    """Holds something to a rate. `saved_s` seconds' worth may come at once."""

    def __init__(self, saved_s: float = 1.0) -> None:
        self._saved_s = saved_s
        self.due = float("-inf")  # when there may be more

    def spend(self, seconds: float, now: float) -> bool:
        """Whether that has used up the allowance."""
        self.due = max(self.due, now - self._saved_s) + seconds
        return self.due > now
