"""What pyproject.toml cannot say: a C extension, packages gathered from three folders, and the description."""

import os
import re
import shlex
import subprocess
import sysconfig
from glob import glob
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# Unless told not to, clang fuses a product with a sum on ARM, which rounds differently from the definition.
_GNU_FLAGS = ["-O3", "-std=c11", "-ffp-contract=off"]
FLAGS = {
    "unix": [*_GNU_FLAGS, "-fvisibility=hidden"],
    "mingw32": [*_GNU_FLAGS, "-Wa,-muse-unaligned-vector-move"],  # on Windows, GCC cannot align the stack for AVX
    "msvc": ["/O2", "/std:c11", "/fp:precise"],
}


def has_compiler() -> bool:
    """It is run, because a Mac without the command line tools has a `cc` that only offers to install them."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "gcc")[0]
    try:
        return subprocess.run([compiler, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


def description() -> str:
    """The README for a package index, where relative links lead nowhere: they become paths, and pictures go."""
    text = Path("README.md").read_text(encoding="utf-8")
    text = re.sub(r"!\[[^]]*\]\((?!https://)[^)]*\)\s*(\*[^*]+\*\s*)?", "", text)  # with a caption in italics
    text = re.sub(r"\[([^]]*)\]\((?!https://)([^)#]*)[^)]*\)", r"\1 (`\2`)", text).replace(" (``)", "")
    title, summary, rest = text.split("\n\n", 2)
    note = 'Install it with `pip install "pupiledge[video]"`. The files and folders below are in the source archive.'
    return "\n\n".join([title, summary, note, rest])


class BuildForThisCompiler(build_ext):
    def build_extension(self, extension: Extension) -> None:
        kind = self.compiler.compiler_type
        extension.extra_compile_args = FLAGS.get(kind, FLAGS["unix"])
        extension.libraries = [] if kind == "msvc" else ["m"]
        # With no compiler NumPy does the work, but a failed build fails. Only trying shows whether MSVC is there.
        extension.optional = kind == "msvc" or not has_compiler()
        super().build_extension(extension)


setup(
    long_description=description(),
    long_description_content_type="text/markdown",
    packages=[*find_packages("edge"), *find_packages("export"), "pupiledge_models"],
    package_dir={
        "pupiledge": "edge/pupiledge",
        "pupiledge_export": "export/pupiledge_export",
        "pupiledge_models": "models",
    },
    include_package_data=False,
    package_data={
        "": ["py.typed", "*.pyi", "*.html", "*.css", "*.js", "*.npz", "*.npy", "*.md"],
        "pupiledge_models": ["LICENSE", "sources.toml", "training-files.csv", "default/*", "recipes/*", "head/*"],
        "pupiledge_export.rendering": ["shaders/*"],
    },
    ext_modules=[
        Extension(
            "pupiledge._native",
            sources=sorted(glob("edge/native/*.c")),
            depends=sorted(glob("edge/native/*.h")),
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildForThisCompiler},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
