"""Other processors, under qemu-user. ARM runs Debian's own Python and NumPy, as a Pi does.

The 32-bit build has the compiler flags of Raspberry Pi OS, which are for ARMv6. test_wheels.py has the usual builds.
"""

import re

import pytest

from support.processes import CHECKOUT, assert_same_eyes, run, run_tests, trace_demo


def test_the_armv6_build_takes_neon_where_there_is_one(emulated_python, reference):
    trace = trace_demo(emulated_python("armv6"))
    assert (trace["machine"], trace["kernel"]) == ("armv7l", "neon")
    assert_same_eyes(trace, reference)


def test_a_pi_5s_processor_takes_the_dot_product_kernel(emulated_python, reference):
    trace = trace_demo(emulated_python("aarch64"), QEMU_CPU="cortex-a76")
    assert trace["kernel"] == "sdot"
    assert_same_eyes(trace, reference)


@pytest.mark.parametrize(("machine", "processor"), [("aarch64", "cortex-a76"), ("armv6", "cortex-a7")])
def test_arm_kernels_give_the_definitions_bits(emulated_python, machine, processor):
    for tests in ("engine/test_kernels.py", "engine/test_track.py"):
        run_tests(emulated_python(machine), tests, QEMU_CPU=processor)


def test_the_numpy_back_end_gives_the_same_bits_where_its_integers_have_32(emulated_python):
    script = "from pupiledge import Tracker; from pupiledge.app.selftest import differences; "
    script += "print(differences(Tracker(backend='numpy')))"
    assert run(emulated_python("armv6"), "-c", script).stdout == "[]\n"


@pytest.mark.parametrize("machine", ["armv6", "armv7"])
def test_arm_without_neon_falls_back_to_plain_c(emulated_python, machine, reference):
    trace = trace_demo(emulated_python(machine), QEMU_CPU="cortex-a7,neon=off")
    assert trace["kernel"] == "plain"
    assert_same_eyes(trace, reference)


def test_x86_without_avx2_falls_back_to_plain_c(emulated_python, reference):
    trace = trace_demo(emulated_python("x86_64"), QEMU_CPU="Nehalem")
    assert trace["kernel"] == "plain"
    assert_same_eyes(trace, reference)


@pytest.mark.parametrize(
    "flags", ["-march=armv6 -mfpu=vfp -mfloat-abi=hard -marm", "-march=armv6+fp -marm", "-march=armv7-a+fp -mthumb"]
)
def test_neon_compiles_and_the_code_that_asks_for_it_keeps_to_the_systems_flags(tool, flags):
    source = CHECKOUT / "edge/native/kernels_neon.c"
    listing = run(tool("arm-linux-gnueabihf-gcc"), *flags.split(), "-O3", "-S", source, "-o", "-").stdout
    assert "vld1" in listing
    for directive in ("arch", "fpu"):
        in_force = re.findall(rf"\.{directive} (\S+)", listing.partition("\nkernels_neon:")[0])
        assert in_force[-1] == in_force[0]
