"""The C under AddressSanitizer and UndefinedBehaviorSanitizer."""

import sys
from pathlib import Path

import pytest

from support.processes import assert_same_eyes, run, run_tests, trace_demo

FLAGS = "-g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-wrapv"


@pytest.fixture(scope="module")
def sanitized(tool, dist, tmp_path_factory):
    """The variables under which Python imports a sanitized build."""
    site = tmp_path_factory.mktemp("sanitized")
    install = ["pip", "install", "--no-deps", "--no-cache-dir", "--target", site, dist["archive"]]
    run(sys.executable, "-m", *install, CC=tool("gcc"), CFLAGS=FLAGS)
    return {
        "PYTHONPATH": site,
        "PYTHONMALLOC": "malloc",  # Python's own pools would hide small overruns
        "LD_PRELOAD": run(tool("gcc"), "-print-file-name=libasan.so").stdout.strip(),
        "ASAN_OPTIONS": "detect_leaks=0",  # the interpreter frees little at exit
    }


@pytest.mark.parametrize("variables", [{}, {"PUPILEDGE_KERNEL": "plain"}], ids=["fastest", "plain"])
def test_tracking(sanitized, reference, variables):
    trace = trace_demo(sys.executable, **sanitized, **variables)
    extension = Path(trace["extension"]).read_bytes()
    assert b"__asan_report" in extension and b"__ubsan_handle" in extension
    assert trace["kernel"] == variables.get("PUPILEDGE_KERNEL", reference["kernel"])
    assert_same_eyes(trace, reference)


@pytest.mark.parametrize(
    "tests",
    [
        "engine/test_kernels.py",
        "engine/test_track.py",
        "vision/test_stills.py",
        "vision/test_streams.py",
        "model/test_bundle.py",
        "model/test_terms.py",
    ],
)
def test_the_tests_that_reach_the_c(sanitized, tests):
    run_tests(sys.executable, tests, **sanitized)
