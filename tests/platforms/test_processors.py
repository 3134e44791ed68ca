"""Other processors, under qemu-user. ARM runs Debian's own Python and NumPy, as a Pi does.

The 32-bit build has the compiler flags of Raspberry Pi OS, which are for ARMv6.
"""

import re
import sys
import sysconfig

import pytest

from support.processes import CHECKOUT, assert_same_eyes, run, run_tests, trace_demo

TOOLS = {"aarch64": ("qemu-aarch64", "aarch64-linux-gnu-gcc"), "armv6": ("qemu-arm", "arm-linux-gnueabihf-gcc")}


@pytest.fixture(scope="module")
def arm_python(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")

    def install(machine):
        for name in (*TOOLS[machine], "apt-get"):
            tool(name)
        if not (folder / machine).exists():
            run(CHECKOUT / ".ci/arm-install", machine, folder / machine)
        return folder / machine / "python"

    return install


@pytest.mark.parametrize("machine", TOOLS)
def test_neon_gives_this_machines_coordinates(arm_python, machine, reference):
    trace = trace_demo(arm_python(machine))
    assert trace["machine"] == {"aarch64": "aarch64", "armv6": "armv7l"}[machine]
    assert trace["kernel"] == "neon"
    assert_same_eyes(trace, reference)


def test_a_pi_5s_processor_takes_the_dot_product_kernel(arm_python, reference):
    trace = trace_demo(arm_python("aarch64"), QEMU_CPU="cortex-a76")
    assert trace["kernel"] == "sdot"
    assert_same_eyes(trace, reference)


@pytest.mark.parametrize(("machine", "processor"), [("aarch64", "cortex-a76"), ("armv6", "cortex-a7")])
def test_arm_kernels_give_the_definitions_bits(arm_python, machine, processor):
    run_tests(arm_python(machine), "engine/test_kernels.py", QEMU_CPU=processor)


@pytest.mark.parametrize("machine", TOOLS)
def test_the_command_runs_on_arm(arm_python, machine):
    records = run(arm_python(machine), "-m", "pupiledge", "track", "demo", "--frames", 3).stdout
    assert len(records.splitlines()) == 3


def test_the_numpy_back_end_gives_the_same_bits_where_its_integers_have_32(arm_python):
    script = "from pupiledge import Tracker; from pupiledge.app.selftest import differences; "
    script += "print(differences(Tracker(backend='numpy')))"
    assert run(arm_python("armv6"), "-c", script).stdout == "[]\n"


def test_arm_without_neon_falls_back_to_plain_c(arm_python, reference):
    trace = trace_demo(arm_python("armv6"), QEMU_CPU="cortex-a7,neon=off")
    assert trace["kernel"] == "plain"
    assert_same_eyes(trace, reference)


def test_x86_without_avx2_falls_back_to_plain_c(tool, reference):
    if not sysconfig.get_platform().endswith("x86_64"):
        pytest.skip("this Python is not built for x86-64")
    trace = trace_demo(tool("qemu-x86_64"), "-cpu", "Nehalem", sys.executable, OPENBLAS_CORETYPE="Nehalem")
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
