"""An eye tracker: pupils, gaze, head pose and blinks from an ordinary camera that faces a person.

Track a camera, a video or the demo, which needs no hardware:

    import pupiledge

    for t, sample in pupiledge.track("demo"):  # or "usb:0", or "talk.mp4"
        if sample.gaze and sample.gaze.valid:
            print(t, sample.gaze.yaw, sample.gaze.pitch, sample.events)

Or pass your own frames, grey or with blue first as OpenCV gives them:

    tracker = pupiledge.Tracker()  # with mirrored=True after cv2.flip(frame, 1)
    sample = tracker.update(frame, seconds)  # for a still picture, tracker.locate(frame)
    pupiledge.draw(frame, sample)
    print(json.dumps(sample.as_dict()))

Ask for help on any of these:

    track, Tracker  give a Sample for each picture
    Sample          holds an Eye for each side, the Gaze, the Head, each Event, and the point on the Screen
    draw            shows a sample on its frame
    Calibration     learns where on a screen one person looks
    EventTimes      says how long a long blink, a wink, a fixation and a dwell are
    PupiledgeError  is the base of all errors

Places are in pixels, angles in degrees and times in seconds. `left` is the subject's own left eye.
The manual's page on the library is docs/reference/python.md.
"""

from typing import TYPE_CHECKING

from pupiledge.behaviour.calibration import Calibration
from pupiledge.behaviour.times import EventTimes
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Appearance, Event, Eye, Gaze, Head, Point, Sample, Screen
from pupiledge.tracker import Tracker
from pupiledge.viewers.drawing import draw

__version__ = "0.3.0"
__all__ = [
    "Appearance", "Calibration", "Event", "EventTimes", "Eye", "Gaze", "Head", "Point", "PupiledgeError", "Sample",
    "Screen", "Tracker", "draw", "track",
]  # fmt: skip

if TYPE_CHECKING:
    from pupiledge.tracking import track
else:

    def __getattr__(name: str) -> object:
        """`track` brings the sources with it, so it is imported on first use."""
        if name != "track":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pupiledge.tracking import track

        return track

    def __dir__() -> list[str]:
        return [*globals(), "track"]
