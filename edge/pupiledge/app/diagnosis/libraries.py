"""Whether the sources' libraries load beside the NumPy that is installed."""

import os
from collections.abc import Iterator

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.sources import SourceSpec
from pupiledge.sources.schemes import SCHEMES, scheme_of
from pupiledge.system.finding import Finding


def check_libraries(source: SourceSpec) -> Iterator[Finding]:
    yield Finding("ok", "NumPy", f"{np.__version__} in {os.path.dirname(np.__file__)}")
    chosen = scheme_of(source)
    usable = [scheme for scheme in SCHEMES if scheme.works_here]
    for library in dict.fromkeys(library for scheme in usable for library in scheme.needs):
        try:
            yield Finding("ok", library.name, getattr(library.load(), "__version__", "loads"))
        except PupiledgeError as error:  # its message holds the cure
            is_broken = not isinstance(error.__cause__, ImportError)
            matters = library in chosen.needs or (is_broken and library in chosen.may_use)
            yield Finding("problem" if matters else "note", library.name, str(error))
