"""Opening a serial port, and saying why that failed."""

import errno
import os
import termios
from typing import TYPE_CHECKING

from pupiledge.errors import PupiledgeError

if TYPE_CHECKING:
    import serial

BITS_PER_BYTE = 10  # 8N1: a start bit, eight data bits and a stop bit


def open_port(device: str, baud: int, *, exclusive: bool) -> "serial.Serial":
    """Raw 8N1 with a non-blocking descriptor. `exclusive` keeps a second sender of ours off the port."""
    import serial

    try:
        return serial.Serial(device, baud, timeout=0, exclusive=exclusive or None)
    except (OSError, ValueError, termios.error) as error:
        number = getattr(error, "errno", None)
        if number == errno.EACCES:
            cause = "permission denied; join the group dialout"
        elif number in (errno.EAGAIN, errno.EBUSY):
            cause = "another program is using it"
        else:
            cause = os.strerror(number) if number else f"not a serial port that takes {baud} baud"
        raise PupiledgeError(f"cannot open {device} ({cause})") from error
