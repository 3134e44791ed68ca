"""What every source of frames has in common."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.sources.addresses import Address

Size = tuple[int, int]  # width, height

CAMERA_SIZE = (640, 480)
CAMERA_FPS = 30.0
ARM_LENGTH_M = 0.6
STANDARD_INPUT = "-"  # as a path
MIN_SIDE = 32
FPS_LIMITS = (1, 1000)
FOCUS_LIMITS = (0.05, 100)
WEDGED_S = 30.0  # far past every time-out of the camera libraries
SETTLING_FRAMES = 12  # libcamera holds back the first frames, while exposure and white balance settle


class SourceSpec(NamedTuple):
    kind: str  # names a row of SCHEMES
    number: int = 0
    path: str = ""  # or a name for messages
    size: Size | None = None  # None: 640x480, or a video's own
    fps: float | None = None  # None: 30, or a video's own
    focus: float | None = ARM_LENGTH_M  # metres, or None for continuous autofocus
    address: Address | None = None  # of a network camera


class CameraError(PupiledgeError):
    """A camera is absent, busy or silent. It may work on a later try."""


class NoCameraError(CameraError):
    """No such camera is attached."""


class Frame(NamedTuple):
    grey: np.ndarray  # 2-D uint8; may be the camera's own buffer
    t: float  # seconds
    release: Callable[[], None] | None = None  # gives that buffer back; the source calls it, never the reader
    meter: Callable[[float | None], None] | None = None  # takes `face_brightness`, if the exposure can be steered
    studio_levels: bool = False  # black is 16 and white 235. HOG ignores contrast, so only viewers need stretch it


class Undecoded(NamedTuple):
    """A frame that costs something to make grey. That is left to the reader, so a dropped one costs nothing."""

    decode: Callable[[], np.ndarray | None]  # None if it is damaged
    t: float
    content: np.ndarray | None = None  # the same for as long as a camera is frozen. With it, any thread may decode
    studio_levels: bool = False


class Source(Protocol):
    live: bool  # whether frames pass by unread, as a camera's do
    fps: float
    fov: float | None  # degrees along the picture's longer side, if it is known
    dropped: int  # frames that passed by unread

    @property
    def failed(self) -> bool:
        """Whether frames were lost, as from a damaged file; exit status 1."""

    def wait_until_open(self, timeout: float) -> bool:
        """Whether the source is ready to be read. Raises if it cannot be opened."""

    def read(self, timeout: float) -> Frame | None:
        """The next frame, or None after `timeout`. Raises EOFError at the end of a file.

        Keep no reference to the frame's pixels past the next `read` or `close`.
        """

    def close(self) -> None: ...


class Footage(Source, Protocol):
    """A source that has an end, and loses no frame to a slow reader."""

    @property
    def progress(self) -> str:
        """How far it has been read."""

    def read(self, timeout: float) -> Frame: ...


class Camera(Protocol):
    """An open device. Its calls may block, so LiveSource makes them in a thread."""

    name: str
    fps: float
    fov: float | None

    def grab(self) -> Frame | Undecoded:
        """Wait for a frame. Raises CameraError after a time-out or an unplug."""

    def close(self) -> None: ...


def longest_gap(fps: float) -> float:
    """The seconds without a frame after which a camera counts as lost."""
    return max(1.0, 2.5 / fps)


def settling_time(fps: float) -> float:
    """The seconds that a camera may add to the wait for its first frame."""
    return SETTLING_FRAMES / fps
