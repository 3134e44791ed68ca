import sys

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
