"""Serving the pages beside the frame loop, and saying where they are."""

import contextlib
import getpass
import logging
import selectors
import socket
import threading
from collections.abc import Callable

from pupiledge.desk import Desk
from pupiledge.errors import PupiledgeError
from pupiledge.loop import View
from pupiledge.system.systemd import supervised
from pupiledge.viewers.preview.feed import Feed
from pupiledge.viewers.preview.judge import USER, Judge
from pupiledge.viewers.preview.server import Server
from pupiledge.viewers.preview.visitors import Keeper, Visitors

log = logging.getLogger(__name__)


class Preview:
    """Serves from the moment it is made. While nobody looks, its thread sleeps and `show` returns at once.

    `keeper` gives the run's present tracker and calibration. The printed link leads to `page`.
    """

    def __init__(self, address: tuple[str, int], desk: Desk, keeper: Callable[[], Keeper], page: str = "") -> None:
        self._feed, self._desk, self._judge = Feed(), desk, Judge(lambda: keeper().tracker)
        try:
            self._server = Server(address, self._feed, Visitors(desk, keeper))
        except OSError as error:
            raise PupiledgeError(
                f"the preview cannot listen on {address[0]}:{address[1]}: {error.strerror}; choose another "
                "with --preview-address"
            ) from error
        self.port = self._server.socket.getsockname()[1]
        self._closing, self._closed = socket.socketpair()  # closing the first wakes the thread
        self._thread = threading.Thread(target=self._serve, name="pupiledge preview", daemon=True)
        self._thread.start()
        self._announce(page)

    @property
    def is_watched(self) -> bool:
        return self._feed.is_watched

    def _announce(self, page: str) -> None:
        machine, bound = socket.gethostname(), self._server.bound
        place = f"[{bound}]" if bound.version == 6 else str(bound)
        if bound.is_unspecified:  # phones find a bare name only with the router's help
            place = machine if "." in machine else f"{machine}.local"
        end = f"{self.port}{self._server.root}{page}"
        log.info("%s at http://%s:%s", "on the screen to be used, calibrate" if page else "preview", place, end)
        if not bound.is_loopback:
            log.warning("whoever has that link can see the picture and change the calibration")
            return
        user = "USER"
        if not supervised():  # the service's own user cannot log in
            with contextlib.suppress(KeyError, OSError):
                user = getpass.getuser()
        tunnel = f"ssh -L {self.port}:{place}:{self.port} {user}@{machine}"
        log.info("from another computer, run %s and open http://localhost:%s", tunnel, end)

    def _serve(self) -> None:
        with self._closed, selectors.DefaultSelector() as selector:
            for source in (self._server, self._closed):
                selector.register(source, selectors.EVENT_READ)
            while all(key.fileobj is self._server for key, _ in selector.select()):
                self._server.handle_request()

    def show(self, view: View) -> None:
        if self._feed.is_watched:
            verdicts = self._judge.verdicts(view)
            if self._desk.is_busy:
                title, advice, is_good = verdicts[USER]
                self._desk.note_trouble("" if is_good else f"{title.capitalize()}. {advice}")
            self._feed.show(view, verdicts)

    def close(self) -> None:
        self._closing.close()
        self._thread.join()
        self._server.server_close()
