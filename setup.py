"""What pyproject.toml cannot say: a C extension, and packages gathered from three folders."""

import os
import shlex
import shutil
import sysconfig
from glob import glob

from setuptools import Extension, find_packages, setup

compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]

setup(
    packages=[*find_packages("edge"), *find_packages("export"), "pupiledge_models"],
    package_dir={
        "pupiledge": "edge/pupiledge",
        "pupiledge_export": "export/pupiledge_export",
        "pupiledge_models": "models",
    },
    include_package_data=False,
    package_data={
        "": ["py.typed", "*.pyi", "*.html", "*.css", "*.js", "*.npz", "*.npy", "*.md"],
        "pupiledge_models": ["LICENSE", "sources.toml", "default/*", "free/*", "recipes/*", "head/*"],
        "pupiledge_export.rendering": ["shaders/*"],
    },
    ext_modules=[
        Extension(
            "pupiledge._native",
            sources=sorted(glob("edge/native/*.c")),
            depends=sorted(glob("edge/native/*.h")),
            libraries=["m"],
            extra_compile_args=["-O3", "-std=c11", "-fvisibility=hidden"],
            optional=not shutil.which(compiler),  # only with no compiler does NumPy do the work; a failed build fails
        )
    ],
)
