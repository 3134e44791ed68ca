"""The SOURCE of `track`, checked without touching a device."""

from pupiledge.errors import UsageError
from pupiledge.sources.addresses import without_secrets
from pupiledge.sources.base import ARM_LENGTH_M, SourceSpec
from pupiledge.sources.schemes import SCHEMES

__all__ = ["ARM_LENGTH_M", "FORMS", "SourceSpec", "parse_source"]

FORMS = " or ".join(", ".join(scheme.form for scheme in SCHEMES if scheme.form).rsplit(", ", 1))


def parse_source(text: str) -> SourceSpec:
    """Raises UsageError for a text that can be no source."""
    for scheme in SCHEMES:
        if (fields := scheme.parse(text)) is not None:
            return SourceSpec(scheme.kind, **fields)
    raise UsageError(f"source {without_secrets(text)!r}: expected {FORMS}")
