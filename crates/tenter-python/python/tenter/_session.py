"""The session, for hosts with and without an event loop.

asyncio takes longer to import than all the rest, so a host that does not need it never loads it.
"""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING

from . import _native
from ._base import BaseSession, Event
from ._errors import ClosedError, TenterError
from ._records import Outcome

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._mailbox import MailboxReader

# How long `close` waits for async callbacks to handle their cancellation, in seconds.
_CALLBACK_GRACE = 1


class Session(BaseSession):
    """The hooks of one agent session. Several threads may dispatch at once.

    Async callbacks run on an event loop that the session keeps on a thread.
    """

    def _prepare(self) -> None:
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    def _listen(self) -> None:
        from ._mailbox import start_thread

        with self._starting:
            self._thread = self._thread or start_thread(
                self._native, self._functions, self._notifier
            )

    def dispatch(self, event: Event) -> Outcome:
        """Runs an event's hooks and gives Claude Code's verdict. Ctrl-C ends the hooks."""
        if self._thread and self._thread is threading.current_thread():
            raise TenterError("an async callback that dispatches needs an AsyncSession")
        try:
            return Outcome(self._native.dispatch(event))
        finally:
            if self._notifier:
                self._notifier.deliver()

    def wait_background(self, timeout: float | None = None) -> None:
        """Waits until no background hook is running, or for at most `timeout` seconds."""
        self._native.wait_background(timeout)
        if self._notifier:
            self._notifier.deliver()

    def close(self) -> None:
        """Stops every hook and MCP server, and waits until their processes are gone."""
        self._finalizer.detach()
        self._native.close()
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join(_CALLBACK_GRACE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSession(BaseSession):
    """The hooks of one agent session, for asyncio. Several tasks may dispatch at once.

    Async callbacks and the observer run on the caller's loop.
    """

    def _prepare(self) -> None:
        self._reader: MailboxReader | None = None

    def _listen(self) -> None:
        with contextlib.suppress(RuntimeError):  # Without a loop, the first `await` brings one.
            self._running_reader()

    def _running_reader(self) -> MailboxReader:
        import asyncio

        loop, reader = asyncio.get_running_loop(), self._reader
        if reader and reader.loop is loop and not reader.stopped.done():
            return reader
        if self._native.is_inherited() or not self._finalizer.alive:
            raise ClosedError("the session is shut down, or was made before a fork")
        if reader:
            if reader.loop.is_running():
                raise TenterError("the session is in use on another event loop")
            reader.stop()
        from ._mailbox import MailboxReader

        self._reader = MailboxReader(loop, self._native, self._functions, self._notifier)
        return self._reader

    async def dispatch(self, event: Event) -> Outcome:
        """Runs an event's hooks and gives Claude Code's verdict. Cancelling it ends the hooks."""
        reader = self._running_reader()
        begun = self._native.begin_dispatch(event)
        outcome = await reader.wait(begun) if isinstance(begun, _native.Pending) else begun
        if self._notifier:
            self._notifier.deliver()
        return Outcome(outcome)

    async def wait_background(self, timeout: float | None = None) -> None:
        """Waits until no background hook is running, or for at most `timeout` seconds."""
        await self._running_reader().wait(self._native.begin_wait_background(timeout))

    async def aclose(self) -> None:
        """Stops every hook and MCP server, and waits until their processes are gone."""
        if self._native.is_inherited():
            return
        with contextlib.suppress(ClosedError):
            reader = self._running_reader()
            try:
                await reader.wait(self._native.begin_shutdown())
            finally:
                self._finalizer()
                reader.stop()

    async def __aenter__(self) -> Self:
        self._running_reader()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
