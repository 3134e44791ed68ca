"""What a model was learnt from, and what follows for its use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

ANY, NON_COMMERCIAL, UNKNOWN = USES = ("any", "non-commercial", "unknown")


@dataclass(frozen=True)
class DataSource:
    name: str
    licence: str = "terms not recorded"
    use: str = UNKNOWN  # what its terms allow of a model
    credit: str = ""

    def __post_init__(self) -> None:
        for key, text in vars(self).items():
            if not isinstance(text, str) or re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text):
                raise ValueError(f"a source's {key} must be one line of text, not {text!r}")
        if not self.name:
            raise ValueError("a source's name must not be empty")
        if self.use not in USES:
            raise ValueError(f"a source's use must be one of {', '.join(USES)}, not {self.use!r}")


# By the names that training gives them.
PUBLIC_SETS = {
    "300w": DataSource(
        "300-W",
        "research only and no commercial products, which is reported to cover trained models too",
        NON_COMMERCIAL,
        "iBUG (Sagonas et al.)",
    ),
    "muct": DataSource("MUCT", "no licence text", UNKNOWN, "Milborrow, Morkel and Nicolls"),
}


def inferred_sources(training_data: Sequence[str]) -> tuple[DataSource, ...]:
    """For a bundle that records only names, such as "muct: 2640 faces". A name alone never shows that data is free."""
    names = [entry.partition(":")[0].encode("unicode_escape").decode() for entry in training_data]
    return tuple(PUBLIC_SETS.get(name, DataSource(name or "its training data")) for name in names or [""])


def restriction(sources: Sequence[DataSource]) -> str:
    """The strictest use among them; empty if they all allow any."""
    return next((use for use in (NON_COMMERCIAL, UNKNOWN) if any(source.use == use for source in sources)), "")


def conclusion(sources: Sequence[DataSource]) -> str:
    """The strictest source decides."""
    restricted, unknown = (", ".join(s.name for s in sources if s.use == use) for use in (NON_COMMERCIAL, UNKNOWN))
    if restricted:
        return f"non-commercial use only, because of {restricted}"
    if unknown:
        return f"commercial use needs the rights to {unknown}, which the bundle does not show"
    return "any use, commercial too, with its sources' credits"
