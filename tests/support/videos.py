"""Small videos in the formats that users have, and ways to damage them."""

import struct
from fractions import Fraction

import av
import numpy as np

OPTIONS = {
    "libx264": {"g": "15", "preset": "veryfast", "x264-params": "b-adapt=0:scenecut=0"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:keyint=15:pools=none"},
    "libvpx-vp9": {"g": "15", "deadline": "realtime"},
    "mpeg4": {"g": "15", "bf": "2"},
}


def textures(count, shape=(48, 64)):
    texture = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    return [np.roll(texture, k, axis=1) for k in range(count)]


def encode(path, greys, codec="libx264", *, pixels=None, ticks=None, sound_s=0, full_range=False, **muxing):
    """Frame k is shown at `ticks[k]` / 30 s."""
    with av.open(str(path), "w", container_options=muxing) as container:
        stream = container.add_stream(codec, 30, options=dict(OPTIONS.get(codec, {})))
        encoder = stream.codec_context
        encoder.height, encoder.width = greys[0].shape
        encoder.pix_fmt = pixels or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        if full_range:
            encoder.color_range = 2
        sound = sound_s and container.add_stream("mp2" if path.suffix == ".avi" else "aac", 48000)
        for tick, grey in zip(ticks or range(len(greys)), greys, strict=True):
            frame = av.VideoFrame.from_ndarray(np.dstack([grey] * 3), format="rgb24")
            if full_range:
                frame = frame.reformat(format=encoder.pix_fmt, dst_color_range=2)
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 48000 * sound_s), np.float32), "fltp", "stereo")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux(sound.encode(silence) + sound.encode(None))
    return path


def decode(path):
    """The time and BGR picture of every frame."""
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)]


def packet_places(path):
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def blank(path, start, count):
    content = bytearray(path.read_bytes())
    content[start : start + count] = bytes(len(content[start : start + count]))
    path.write_bytes(content)


def set_display_matrix(path, a, b, c, d):
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.rfind(b"tkhd") + 44, a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(content)


def brightness(frame):
    return (frame.grey - 16.0) * 255 / 219 if frame.studio_levels else frame.grey.astype(float)


def read_all(source):
    frames = []
    try:
        while True:
            frame = source.read(0)
            frames.append(frame._replace(grey=frame.grey.copy()))
    except EOFError:
        return frames
