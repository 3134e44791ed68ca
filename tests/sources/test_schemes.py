import shutil
import subprocess
from pathlib import Path

import pytest

import pupiledge as package
from pupiledge.errors import UsageError
from pupiledge.sources import SourceSpec, parse_source
from support.running import PUPILEDGE, environment, pupiledge

MODULE = """
from pupiledge.errors import PupiledgeError
from pupiledge.sources.demo import DemoSource

def load():
    raise PupiledgeError("install libpigeon") from ImportError()

def open_loft(spec):
    return DemoSource(fps=float(spec.path))
"""
ROW = """
    Scheme(
        "pigeon",
        "pigeon://LOFT",
        lambda text: {"path": text[9:]} if text.startswith("pigeon://") else None,
        lambda spec, patient: _module("pigeon").open_loft(spec),
        needs=(Library("libpigeon", lambda: _module("pigeon").load()),),
    ),
"""


def test_a_new_source_is_a_module_and_a_row(tmp_path):
    sources = shutil.copytree(Path(package.__file__).parent, tmp_path / "pupiledge") / "sources"
    (sources / "pigeon.py").write_text(MODULE)
    table = sources / "schemes.py"
    table.write_text(table.read_text().replace("SCHEMES = (\n", "SCHEMES = (" + ROW))
    env = {"PYTHONPATH": tmp_path, "COLUMNS": 500}

    def output(*arguments):
        return subprocess.run([*PUPILEDGE, *arguments], env=environment(**env), capture_output=True, text=True).stdout

    records = pupiledge("track", "pigeon://0.5", "--frames", 1, env=env).records
    assert [record["face"] for record in records] == [True]
    assert "expected pigeon://LOFT, picam" in pupiledge("track", "dove://1", env=env).stderr
    assert "pigeon://LOFT" in output("track", "--help")
    report = output("doctor", "pigeon://7")
    assert "PROBLEM libpigeon" in report and "install libpigeon" in report and "640x480 at 7 fps" in report


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("AUTO", SourceSpec("auto")),
        ("demo", SourceSpec("demo")),
        ("picam", SourceSpec("picam")),
        ("USB:12", SourceSpec("usb", 12)),
        ("/dev/video3", SourceSpec("device", path="/dev/video3")),
        ("/dev/shm/talk", SourceSpec("video", path="/dev/shm/talk")),
        ("demo.mp4", SourceSpec("video", path="demo.mp4")),
    ],
)
def test_each_form_finds_its_row(text, spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").touch()
    assert parse_source(text) == spec


@pytest.mark.parametrize("text", ["", "dmeo", "demo:1", "usb:", "usb:-1", "picam:1000", "ftp://host/talk.mp4"])
def test_what_is_no_source_is_refused(text):
    with pytest.raises(UsageError, match=r"expected picam|where N counts"):
        parse_source(text)
