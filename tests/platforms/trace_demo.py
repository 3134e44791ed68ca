"""Print what the installed tracker makes of the demo, so that two machines can be compared."""

import json
import pickle
import platform

from pupiledge import Tracker, _native
from pupiledge.app import selftest
from pupiledge.sources.demo import DemoScene


def rebuilt(value):
    """The same value with every tuple made by Python, not by the C."""
    return tuple(map(rebuilt, value)) if isinstance(value, tuple) else value


scene = DemoScene()
tracker = Tracker()
samples = [tracker.update(scene.frame(frame / 30), frame / 30) for frame in range(45)]
samples.append(tracker.locate(DemoScene((1280, 720)).frame(1)))
if tracker.bundle.svr:
    samples.append(Tracker(eyes="svr").locate(scene.frame(2)))
for sample in samples:  # Python 3.14 keeps a hash inside each tuple, which C that fills one in must not leave wrong
    unpickled = pickle.loads(pickle.dumps(sample))
    assert sample == unpickled == rebuilt(sample) and repr(sample) == repr(unpickled)
    assert hash(sample) == hash(unpickled) == hash(rebuilt(sample))
trace = {
    "python": platform.python_version(),
    "machine": platform.machine(),
    "extension": _native.__file__,
    "kernel": tracker.kernel,
    "differences": selftest.differences(Tracker()),
    "eyes": [[*s.right[:7], s.right.gap, *s.left[:7], s.left.gap, *s.gaze, *s.head] for s in samples],
}
print(json.dumps(trace))
