import ctypes.util
import gc
import importlib
import os
import shutil
import subprocess
import sys

import pytest

from pupiledge.model import bundle
from pupiledge.sources import open_source, parse_source
from pupiledge.sources.demo import DemoScene
from support.running import STANDINS, Inbox, Running


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait in real time."""
    return len(os.sched_getaffinity(0)) + 1 if sys.platform == "linux" else None


def pytest_collection():
    """The libraries that the tests import stay to the end, so the garbage collector need never walk through them."""
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


@pytest.fixture(scope="session")
def tool():
    """`tool(name)` is the path of a system program. If it is missing the test skips, except in CI, where it fails."""

    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def debian_python(tool):
    """The system's Python, with the old PyAV and NumPy that the service has on a Pi. Else as `tool`."""
    if subprocess.run([python := tool("/usr/bin/python3"), "-Ic", "import av, numpy"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("python3-av or python3-numpy is not installed")
    return python


@pytest.fixture
def browser(tool):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1280,800", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(tool("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="session")
def egl():
    """Like `tool`: without the library a test skips, except in CI, where it fails."""
    if ctypes.util.find_library("EGL") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("libegl1 is not installed")


@pytest.fixture(scope="session")
def renderer(egl):
    from pupiledge_export.rendering.renderer import Renderer  # the emulated ARM runs have no export extra

    return Renderer()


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


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The shipped model, exported afresh. Tests copy it before they change it."""
    from pupiledge_export.publishing import publish  # the emulated ARM runs have no export extra

    folder = tmp_path_factory.mktemp("bundle")
    publish(bundle.load(), folder)
    return folder
