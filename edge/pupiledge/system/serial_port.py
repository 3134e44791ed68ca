"""Opening a serial port, and saying why that failed."""

import errno
import logging
import os
import sys

from pupiledge.errors import PupiledgeError

if sys.platform == "win32":
    from pupiledge.system import windows_serial as ports
else:
    from pupiledge.system import unix_serial as ports

log = logging.getLogger(__name__)

BITS_PER_BYTE = 10  # 8N1: a start bit, eight data bits and a stop bit
ENABLE_UART = "run sudo firmware_scripts/install.sh --enable-uart, and reboot"
DEBUG_SOCKET = "this is the Pi 5's debug socket, not pins 8 and 10"
DEBUG_SOCKET_CURE = f"{ENABLE_UART}, then use serial:/dev/ttyAMA0"


def is_debug_socket(device: str) -> bool:
    """On a Pi 5, that is where /dev/serial0 leads unless the boot configuration says otherwise."""
    return os.path.basename(ports.real_name(device)) == "ttyAMA10"


def warn_of_debug_socket(device: str) -> None:
    """It opens and takes records like any port, so nothing else would show the mistake."""
    if is_debug_socket(device):
        log.warning("serial:%s: %s; for those, %s", device, DEBUG_SOCKET, DEBUG_SOCKET_CURE)


def open_port(device: str, baud: int, *, exclusive: bool) -> ports.Port:
    """Raw 8N1. `exclusive` keeps a second sender of ours off the port."""
    import serial

    try:
        return ports.Port(serial.Serial(device, baud, timeout=0, exclusive=exclusive or None))
    except ports.OPENING_ERRORS as error:
        number = ports.error_number(error)
        if number == errno.EACCES:
            cause = "permission denied; join the group dialout"
        elif number in (errno.EAGAIN, errno.EBUSY):
            cause = "another program is using it"
        else:
            cause = os.strerror(number) if number else f"not a serial port that takes {baud} baud"
        raise PupiledgeError(f"cannot open {device} ({cause})") from error
