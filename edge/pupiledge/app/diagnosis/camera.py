"""Whether the camera gives a usable picture at the rate asked for."""

import time
from collections.abc import Iterator
from contextlib import closing

from pupiledge import Tracker
from pupiledge.app.diagnosis.systemd import unit_properties
from pupiledge.app.settings import Settings
from pupiledge.sources import Source, open_source
from pupiledge.sources.base import settling_time
from pupiledge.sources.schemes import scheme_of
from pupiledge.system.finding import Finding
from pupiledge.system.systemd import UNIT, service_holds_camera

PATIENCE_S = 10.0
WATCH_S = 1.5
DARK, BRIGHT = 30, 225  # mean grey levels
NETWORK_CURE = "check the network, and close other viewers of the camera"


def _watch(source: Source, settings: Settings, tracker: Tracker | None) -> Iterator[Finding]:
    patience = PATIENCE_S + settling_time(source.fps)
    is_remote = settings.source.address is not None
    frame = source.read(patience) if source.wait_until_open(PATIENCE_S) else None
    if frame is None:
        cure = NETWORK_CURE if is_remote else "reseat its cable, try a shorter one, and check the power supply"
        yield Finding("problem", "camera", f"no frame came in {patience:.0f} s", cure)
        return
    height, width = frame.grey.shape
    first_t, first_dropped, end = frame.t, source.dropped, time.monotonic() + WATCH_S
    frames = faces = 0
    while True:
        frames += 1
        last_t, brightness = frame.t, float(frame.grey[::8, ::8].mean())
        faces += bool(tracker and tracker.update(settings.orientation.upright(frame.grey), frame.t).face)
        if not source.live or (frames > 1 and time.monotonic() > end):
            break
        del frame  # its pixels are the camera's again at the next read
        if (frame := source.read(PATIENCE_S / 2)) is None:
            cure = NETWORK_CURE if is_remote else "check its cable and its power"
            yield Finding("problem", "camera", f"it stopped after {frames} frames", cure)
            return
    rate = (frames - 1 + source.dropped - first_dropped) / (last_t - first_t) if last_t > first_t else source.fps
    if rate < 0.8 * source.fps and (settings.fps or not is_remote):  # a network camera chooses its own
        cure = "add light, since many cameras slow down in the dark, or choose a smaller size"
        yield Finding("note", "camera", f"{width}x{height} at {rate:.0f} fps, not {source.fps:g}", cure)
    else:
        yield Finding("ok", "camera", f"{width}x{height} at {rate:.0f} fps")
    if faces:
        yield Finding("ok", "picture", f"a face in {faces} of {frames} frames")
    elif brightness < DARK:
        yield Finding("note", "picture", "very dark", "take off the lens cap, or light the face")
    elif brightness > BRIGHT:
        yield Finding("note", "picture", "washed out", "point the camera away from the light")
    elif tracker:
        yield Finding(
            "note", "picture", "no face in view", "aim with track --preview; if it is not upright, set rotate"
        )


def check_camera(settings: Settings, tracker: Tracker | None) -> Iterator[Finding]:
    if scheme_of(settings.source).exclusive and service_holds_camera():
        status = unit_properties(UNIT).get("StatusText", "")
        cure = "to test the camera itself, run sudo systemctl stop pupiledge first"
        if status.startswith("no camera"):
            yield Finding("problem", "camera", f"{UNIT} waits for a camera; journalctl -u pupiledge says why", cure)
        else:
            yield Finding("note", "camera", f"{UNIT} holds the camera", cure)
        return
    with closing(open_source(settings.capture)) as source:
        yield from _watch(source, settings, tracker)
