import re
import sys

import av
import numpy as np
import pytest

from pupiledge.app.diagnosis.libraries import check_libraries
from pupiledge.sources import SourceSpec


@pytest.mark.parametrize(
    ("kind", "needed"),
    [("auto", []), ("picam", ["picamera2"]), ("usb", ["OpenCV"]), ("device", ["OpenCV"]), ("video", ["PyAV"])],
)
def test_each_source_asks_for_its_own_library(monkeypatch, kind, needed):
    for name in ("picamera2", "cv2", "av"):
        monkeypatch.setitem(sys.modules, name, None)
    assert [found.topic for found in check_libraries(SourceSpec(kind)) if found.level == "problem"] == needed


def test_a_library_is_fine_only_if_it_decodes_a_frame(monkeypatch):
    def findings(kind):
        return {found.topic: str(found) for found in check_libraries(SourceSpec(kind))}

    assert all(re.fullmatch(r"ok .* decodes a frame", findings("video")[name]) for name in ("PyAV", "OpenCV"))
    opening = av.open
    monkeypatch.setattr(av, "open", lambda file, mode, *a, **k: opening(file, mode, *a, **k) if mode == "w" else len())
    monkeypatch.setattr("cv2.imdecode", lambda *_: np.zeros((48, 64), np.uint8))
    assert re.match(r"PROBLEM PyAV: .* cannot decode a frame \(len", findings("video")["PyAV"])
    assert re.match(r"PROBLEM OpenCV: .* comes out wrong", findings("usb")["OpenCV"])


def test_the_advice_for_a_missing_extra_needs_no_source_folder(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    (found,) = (found for found in check_libraries(SourceSpec("video")) if found.topic == "PyAV")
    assert f'{sys.executable} -m pip install "pupiledge[video]"' in str(found).replace('" -m', " -m")
