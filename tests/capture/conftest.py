import importlib
import sys

import pytest
from running import STANDINS, Inbox, Running

from pupiledge.sources import open_source, parse_source
from pupiledge.sources.demo import DemoScene


def _factory(make, end):
    made = []

    def remember(*arguments, **options):
        made.append(make(*arguments, **options))
        return made[-1]

    yield remember
    for thing in made:
        end(thing)


@pytest.fixture
def track():
    yield from _factory(Running, Running.kill)


@pytest.fixture
def inbox():
    yield from _factory(Inbox, Inbox.close)


@pytest.fixture
def source():
    """`source(text, **spec)` is an open source."""

    def make(text, patient=False, **spec):
        opened = open_source(parse_source(text)._replace(**spec), patient=patient)
        assert opened.wait_until_open(30)
        return opened

    yield from _factory(make, lambda opened: opened.close())


@pytest.fixture(scope="session")
def scene():
    return DemoScene()


@pytest.fixture
def standin(monkeypatch):
    monkeypatch.syspath_prepend(STANDINS)
    yield importlib.import_module
    for name in ("picamera2", "libcamera", "v4l2"):
        sys.modules.pop(name, None)


@pytest.fixture
def rig(standin):
    return standin("picamera2").rig


@pytest.fixture
def webcam(standin, monkeypatch, tmp_path):
    """Takes the place of every V4L2 device. `plug(node, port)` lists one as the kernel does."""
    camera = standin("v4l2").Webcam(tmp_path / "state")
    listing = tmp_path / "video4linux"
    listing.mkdir()

    def plug(node, port, index=0):
        (listing / node).mkdir()
        (listing / node / "index").write_text(f"{index}\n")
        (listing / node / "device").symlink_to(f"/no/devices/{port}")

    camera.plug, camera.listing = plug, listing
    monkeypatch.setattr("cv2.VideoCapture", camera)
    monkeypatch.setattr("pupiledge.sources.usb.V4L2_DEVICES", listing)
    yield camera
    camera.become("unplugged")  # ends a stalled read, whose thread would outlive the test
