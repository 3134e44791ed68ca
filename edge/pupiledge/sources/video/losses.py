"""Telling the user where a video is damaged."""

import logging

log = logging.getLogger(__name__)

ONE_PLACE_S = 1.0  # faults closer than this share a message


class Losses:
    def __init__(self, path: str, *, quiet: bool = False) -> None:
        self.any, self.quiet = False, quiet
        self._path = path
        self._span: tuple[float, float] | None = None

    def damaged(self, t: float, until: float | None = None) -> None:
        self.any = True
        if self._span is not None and t > self._span[1] + ONE_PLACE_S:
            self.tell()
        first, last = self._span or (t, t)
        self._span = min(first, t), max(last, t, until or t)

    def cut_short(self, t: float) -> None:
        self.any = True
        self.tell()
        if not self.quiet:
            log.error("%s is cut short: nothing can be read after %.2f s", self._path, t)

    def tell(self) -> None:
        """Log the place that is still being gathered."""
        if self._span is not None and not self.quiet:
            first, last = (f"{max(t, 0):.2f} s" for t in self._span)
            place = f"at {first}" if first == last else f"from {first} to {last}"
            log.error("%s is damaged %s: frames are missing or spoilt there", self._path, place)
        self._span = None
