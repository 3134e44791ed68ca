"""The open calibration pages. Each is a client of the tracker's desk, and only one at a time heeds the eyes."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import Protocol

from pupiledge import desk
from pupiledge.behaviour.calibration import Calibration
from pupiledge.desk import Desk, State, facts_of

MOST_PAGES = 32
LEAD_S = 2.5  # a page that has not asked for so long is hidden or closed
ANSWER_S = 4.0


class Keeper(desk.Keeper, Protocol):
    path: Path
    problem: str  # why a saved calibration is not in use

    @property
    def previous(self) -> Calibration | None: ...


class Visitors:
    """For the server's threads. A page names itself."""

    def __init__(self, desk: Desk, keeper: Callable[[], Keeper]) -> None:
        self._keeper, self._lock = keeper, threading.Lock()
        self._client_of = lru_cache(MOST_PAGES)(lambda page: desk.client())
        self._leader, self._led_until = "", 0.0

    def act(self, command: object) -> State:
        """A page that is used takes the lead. Raises PupiledgeError for a refusal, and TimeoutError."""
        page = str(command.get("page", "")) if isinstance(command, dict) else ""
        with self._lock:
            client = self._client_of(page)
            if not client.state()["busy"]:
                self._leader, self._led_until = page, monotonic() + LEAD_S
        return client.state() if command == {"do": "lead", "page": page} else client.post(command).result(ANSWER_S)

    def state(self, page: str, wants_lead: bool) -> State:
        with self._lock:
            state, now = self._client_of(page).state(), monotonic()
            is_free = page == self._leader or now > self._led_until
            leads = is_free and wants_lead and not state["busy"]
            if leads or page == self._leader:
                self._leader, self._led_until = page, now + LEAD_S * leads
        keeper = self._keeper()
        calibration = keeper.calibration
        return state | {
            "leads": leads,
            "file": str(keeper.path),
            "carried_over": bool(calibration and calibration.is_carried_over(keeper.tracker.bundle.fingerprint)),
            "previous": facts_of(keeper.previous),
            "problem": keeper.problem,
            "times": vars(keeper.tracker.times),
        }
