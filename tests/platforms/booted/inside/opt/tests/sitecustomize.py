"""What picamera2 needs to run on libcamera's virtual camera, in place of what only a Pi has."""

import sys
import time
from unittest.mock import MagicMock

import libcamera

# Its previews and raw files need these at import. Nothing here calls them.
sys.modules.update(dict.fromkeys(["kms", "pidng", "pidng.camdefs", "pidng.core"], MagicMock()))

from picamera2 import Picamera2  # noqa: E402

# The virtual camera has no raw stream.
Picamera2._get_raw_modes = lambda self: [{"format": "NV12", "size": (640, 480)}]


class TwoPlaneBuffer(libcamera.FrameBuffer):
    """A Pi fills a buffer that is given as one plane. The virtual camera wants the colours in a second."""

    def __init__(self, planes):
        [grey], colours = planes, self.Plane()  # picamera2 knows a buffer by the descriptor in its own plane
        grey.length = grey.length * 2 // 3
        colours.fd, colours.offset, colours.length = grey.fd, grey.length, grey.length // 2
        super().__init__([grey, colours])


libcamera.FrameBuffer = TwoPlaneBuffer

# The virtual camera of libcamera 0.4 never sets a buffer's status, and picamera2 drops frames that are not a success.
libcamera.FrameMetadata.status = libcamera.FrameMetadata.Status.Success


def paced(process_requests):
    """The virtual camera has no frame rate, and would take all of the processor."""

    def slowly(*arguments):
        time.sleep(0.5)
        return process_requests(*arguments)

    return slowly


Picamera2.process_requests = paced(Picamera2.process_requests)
