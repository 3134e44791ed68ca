"""clang is the compiler of macOS. Here it builds for Linux, on this processor and for 64-bit ARM."""

import re
import shutil
import sys
import sysconfig

from support import CHECKOUT
from support.compilers import build_extension, flags_for
from support.processes import assert_same_eyes, run, trace_demo


def test_clangs_extension_gives_the_same_results(tool, reference, tmp_path):
    shutil.copytree(CHECKOUT / "edge/pupiledge", tmp_path / "pupiledge", ignore=shutil.ignore_patterns("*.so"))
    extension = tmp_path / "pupiledge/_native.abi3.so"
    build_extension(tool("clang"), "unix", extension, "-fPIC", f"-I{sysconfig.get_path('include')}", "-lm")
    trace = trace_demo(sys.executable, PYTHONPATH=tmp_path)
    assert (trace["extension"], trace["kernel"]) == (str(extension), reference["kernel"])
    assert_same_eyes(trace, reference)


def test_for_an_apple_processor_neon_compiles_and_no_product_is_fused(tool):
    tool("aarch64-linux-gnu-gcc")  # for its headers
    command = (tool("clang"), "--target=aarch64-linux-gnu", "-mcpu=apple-m1", *flags_for("unix"), "-S", "-o", "-")
    assert "kernels_neon:" in (neon := run(*command, CHECKOUT / "edge/native/kernels_neon.c").stdout) and "mlal" in neon
    readout = run(*command, CHECKOUT / "edge/native/readout.c").stdout
    assert "fmul" in readout and not re.search(r"\bfn?m(add|sub|la|ls)\b", readout)
