"""An RTSP camera, through PyAV. The camera's thread only gathers packets, so none queue up in the network."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

import numpy as np

from pupiledge.sources.addresses import NETWORK_PATIENCE_S, Address
from pupiledge.sources.base import CameraError, Size, Undecoded
from pupiledge.sources.fitting import Warn
from pupiledge.sources.network.failures import lost, refused
from pupiledge.sources.network.redirects import check_stream
from pupiledge.sources.video.containers import open_container
from pupiledge.sources.video.luma import GreyMaker, has_studio_levels
from pupiledge.system.clock import monotonic
from pupiledge.system.extras import require_pyav
from pupiledge.system.limits import MAX_SIDE

CATCHING_UP_S = 0.5  # the longest that one read decodes for
MOST_PACKETS = 1000  # that wait for a reader
_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses parts of pictures, and the camera could name any address for it
    "protocol_whitelist": "tcp",
    "allowed_media_types": "video",
    "probesize": "32",  # the least; by default FFmpeg studies the stream for seconds
    "fpsprobesize": "0",
}
_STATUSES = {"HTTPUnauthorizedError": 401, "HTTPForbiddenError": 403, "HTTPNotFoundError": 404}

Run = deque[tuple[int, Any]]  # numbered packets that are not decoded yet, all from one key frame on


def _open(av: Any, address: Address) -> Any:
    login = "" if address.user is None else f"{quote(address.user, safe='')}:{quote(address.password, safe='')}@"
    try:
        return open_container(
            av,
            f"rtsp://{login}{address.place}{address.target}",
            format="rtsp",
            container_options=dict(_OPTIONS),
            timeout=(2 * NETWORK_PATIENCE_S, NETWORK_PATIENCE_S),
        )
    except av.FFmpegError as error:  # its message holds the whole address
        if status := _STATUSES.get(type(error).__name__):
            raise refused(repr(address), status) from None
        raise CameraError(f"{address!r}: the camera gives no video at that path, or is busy") from None


class RtspCamera:
    """A frame needs those since the last key frame. Any before that which the reader missed are never decoded."""

    fov: float | None = None

    def __init__(self, av: Any, address: Address, to_grey: GreyMaker, fps: float, warn: Warn) -> None:
        self._av = av
        self.name, self.fps, self._warn = repr(address), fps, warn
        check_stream(address)
        self._container = _open(av, address)
        streams = [stream for stream in self._container.streams.video if stream.codec_context is not None]
        if not streams:
            self.close()
            raise CameraError(f"{self.name}: the stream has no video that can be decoded")
        self._codec = streams[0].codec_context
        self._codec.thread_count = 1  # each further thread would hold back a frame
        self._packets = enumerate(self._container.demux(streams[0]))
        self._to_grey, self._studio_levels = to_grey, True
        self._run: Run | None = None
        self._given_up: Run | None = None

    def grab(self) -> Undecoded:
        try:
            number, packet = next(self._packets)
        except (self._av.FFmpegError, StopIteration):
            raise lost(self.name) from None
        if not packet.size:  # PyAV's mark of the end
            raise lost(self.name)
        if packet.is_keyframe:
            self._run = deque()
        elif self._run is self._given_up or len(self._run or ()) >= MOST_PACKETS:
            self._run = None
        if self._run is not None:
            self._run.append((number, packet))
        return Undecoded(partial(self._decode_up_to, self._run, number), monotonic(), None, self._studio_levels)

    def _decode_up_to(self, run: Run | None, last: int) -> np.ndarray | None:
        frames, deadline = [], monotonic() + CATCHING_UP_S
        while run and run is not self._given_up and run[0][0] <= last:
            if monotonic() > deadline:
                self._given_up = run
                self._warn(f"{self.name}: decoding cannot keep up, so frames are skipped; choose a smaller stream")
                return None
            frames = self._decode(run.popleft()[1])
        if not frames or frames[-1].is_corrupt or max(frames[-1].width, frames[-1].height) > MAX_SIDE:
            return None
        self._studio_levels = has_studio_levels(frames[-1])
        self._to_grey.follow(self._codec)
        return self._to_grey(frames[-1])

    def _decode(self, packet: Any) -> list[Any]:
        try:
            return self._codec.decode(packet)
        except self._av.FFmpegError:
            return []

    def close(self) -> None:
        self._container.close()


def connector(address: Address, size: Size | None, fps: float, warn: Warn) -> Callable[[], RtspCamera]:
    """Each call connects anew. Frames keep their size, though a camera that restarts may choose another."""
    av = require_pyav("an RTSP camera")
    return partial(RtspCamera, av, address, GreyMaker(av, size, warn=warn), fps, warn)
