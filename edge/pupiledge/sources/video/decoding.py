"""Every frame of a video stream that can be decoded, with its time. What cannot be decoded is noted as a loss."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pupiledge.sources.video.grey_jpeg import GreyJpeg
from pupiledge.sources.video.losses import Losses
from pupiledge.sources.video.luma import is_full_range

_READ_ATTEMPTS = 100  # in a row, before the rest of the file is given up
_CLOCK_RESTART_S = 1.0
_AVI_SLACK_S = 1.0  # its stated length includes empty frames that hold the last picture
# These decoders tell of damage only in their log. Many of their other errors come from healthy files too.
_DAMAGE_IN_LOG = re.compile(r"Could not find ref|CRC mismatch|outside the valid range|Error parsing NAL|skipped MB")


class Decoder:
    """With `own_timing`, times are the file's, counted from the stream's start. Else frames are 1 / `fps` apart."""

    def __init__(self, av: Any, stream: Any, losses: Losses, fps: float, *, own_timing: bool) -> None:
        self.t = -1 / fps  # of the latest frame
        self.ended_early = False
        self._av, self._stream, self._losses = av, stream, losses
        self._period, self._own_timing = 1 / fps, own_timing
        self._format = stream.container.format.name
        self._tick = float(stream.time_base or 0)
        self._origin = (stream.start_time or 0) * self._tick
        self._decoded = self._skipped = 0
        self._grey_jpeg: GreyJpeg | None = None
        self._codec = codec = stream.codec_context
        codec.thread_count = 1  # with more, errors come late or never, and take good frames with them
        if codec.name == "mjpeg":
            codec.options = {"err_detect": "explode"}  # or it fills in the rest of a broken picture without a word

    def __iter__(self) -> Iterator[tuple[Any, float]]:
        has_key = False
        for packet in itertools.chain(self._packets(), [None]):  # None asks for the frames that are held back
            frames = self._decode(packet)
            if packet is not None and not has_key:
                has_key = packet.is_keyframe or bool(frames)
                if not has_key and not getattr(packet, "is_discard", False):  # the file's start is missing
                    self._losses.damaged(self._place(packet))
            for frame in frames:
                self._advance(frame)
                if frame.is_corrupt:
                    self._losses.damaged(self.t)
                yield frame, self.t

    def _packets(self) -> Iterator[Any]:
        packets, failures, reached = self._stream.container.demux(self._stream), 0, 0.0
        while failures < _READ_ATTEMPTS:
            try:
                with self._av.logging.Capture() as messages:
                    packet = next(packets)
            except self._av.FFmpegError:
                self._losses.damaged(self.t)
                packets, failures = self._stream.container.demux(self._stream), failures + 1
                continue
            failures = 0
            if any(name == self._format for _, name, _ in messages):  # it skipped something
                self._losses.damaged(self.t, until=self._place(packet))
            elif packet.is_corrupt:
                self._losses.damaged(self._place(packet))
            if packet.size:
                reached = (packet.dts or 0) * self._tick + self._period
                yield packet
            elif packet.dts is None:  # PyAV's mark of the end
                self.ended_early = self._format == "avi" and self._stream.frames * self._tick > reached + _AVI_SLACK_S
                return
        self.ended_early = True

    def _decode(self, packet: Any) -> list[Any]:
        if self._grey_jpeg and packet is not None and (grey := self._grey_jpeg.decode(packet)):
            return [grey]
        with self._av.logging.Capture() as messages:
            try:
                frames = self._codec.decode(packet)
            except self._av.FFmpegError:
                self._losses.damaged(self._place(packet))
                self._skipped += 1
                return []
        if any(_DAMAGE_IN_LOG.search(text) for _, _, text in messages):
            self._losses.damaged(self._place(packet))
        if frames and not self._decoded and self._codec.name == "mjpeg" and is_full_range(frames[0]):
            with suppress(ImportError):  # Debian has no simplejpeg, and the newest Python no wheel of it
                self._grey_jpeg = GreyJpeg(frames[0])
        return frames

    def _stamp(self, item: Any) -> float | None:
        """The time of a packet or frame. AVI stores only the order of decoding."""
        ticks = item.dts if self._format == "avi" else item.pts
        return ticks * self._tick - self._origin if self._own_timing and ticks is not None else None

    def _place(self, packet: Any) -> float:
        stamp = None if packet is None else self._stamp(packet)
        return self.t + self._period if stamp is None else stamp

    def _advance(self, frame: Any) -> None:
        stamp, expected = self._stamp(frame), self.t + self._period
        if not self._own_timing:
            stamp = (self._decoded + self._skipped) * self._period
        elif stamp is None:
            stamp = expected
        elif stamp < self.t - _CLOCK_RESTART_S or (self._format == "avi" and not (self._decoded or self._losses.any)):
            # Recordings that were joined each count from their own start, and B-frames delay an AVI's stamps.
            self._origin += stamp - expected
            stamp = expected
        self.t = max(stamp, self.t + 1e-6, 0.0)
        self._decoded += 1
