"""How a host follows what the engine does."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from . import _native
from ._records import BackgroundResult, Hook, HookRun, Outcome, Record


class Notice(Record):
    """Something that has just happened. Match on the subclass."""

    notice: str


class DispatchStarted(Notice):
    """An event is being dispatched. Its other notices have the same `dispatch`."""

    dispatch: int
    event: str


class HookStarted(Notice, hook=Hook):
    """A hook has started. `index` is its place in the outcome's `hooks`."""

    dispatch: int
    index: int
    hook: Hook


class HookEnded(Notice, hook=HookRun):
    """A hook has ended, or gone to the background."""

    dispatch: int
    index: int
    hook: HookRun


class DispatchEnded(Notice, outcome=Outcome):
    """An event has its outcome; or none, if it was cancelled or refused."""

    dispatch: int
    outcome: Outcome | None


class Background(Notice, result=BackgroundResult):
    """A background hook has ended. The result also waits in `take_background()`."""

    result: BackgroundResult


class Watched(Notice, outcome=Outcome):
    """A watched file changed, and the engine dispatched ConfigChange or FileChanged itself."""

    outcome: Outcome


class Reloaded(Notice):
    """A change to a settings file is in force; or it is not, because of `refused`."""

    file: str
    refused: str | None


_KINDS: dict[str, type[Notice]] = {
    "dispatch_started": DispatchStarted,
    "hook_started": HookStarted,
    "hook_ended": HookEnded,
    "dispatch_ended": DispatchEnded,
    "background": Background,
    "watched": Watched,
    "reloaded": Reloaded,
}


class Notifier:
    """Gives notices to the observer in order and one at a time, from whichever thread asks."""

    def __init__(self, native: _native.Session, observer: Callable[[Notice], object]) -> None:
        self._native = native
        self._observer = observer
        self._turn = threading.RLock()

    def deliver(self) -> None:
        # After a fork, the lock may be held by a thread that is gone.
        if self._native.is_inherited():
            return
        with self._turn:
            for notice in self._native.take_notices():
                try:
                    self._observer(_KINDS.get(notice["notice"], Notice)(notice))
                except Exception:
                    logging.getLogger("tenter").exception("the observer failed")
