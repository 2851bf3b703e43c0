"""Emptying the engine's mailbox on an event loop: outcomes, calls to the host, and notices."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import inspect
import logging
import socket
import threading
from collections.abc import Callable
from typing import Any

from . import _native
from ._callbacks import Function
from ._errors import ClosedError
from ._notices import Notifier


class MailboxReader:
    """Reads the engine's mailbox on one event loop, whenever a byte on a socket wakes it.

    It stops when the engine shuts that socket down: because the session is closed, or because a
    reader on another loop has taken over.
    """

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        native: _native.Session,
        functions: dict[int, Function],
        notifier: Notifier | None,
    ) -> None:
        self.loop = loop
        self.stopped: asyncio.Future[None] = loop.create_future()
        self._native, self._functions, self._notifier = native, functions, notifier
        self._waits: dict[int, asyncio.Future[Any]] = {}
        self._calls: dict[int, asyncio.Task[None]] = {}
        self._listener: asyncio.Task[None] | None = None
        self._socket, theirs = socket.socketpair()
        with theirs:
            native.set_wake_socket(theirs)
        self._socket.setblocking(False)
        try:
            loop.add_reader(self._socket.fileno(), self._on_readable)
        except NotImplementedError:
            # The default loop on Windows. This way takes one more turn of the loop.
            self._listener = loop.create_task(self._listen())

    async def wait(self, pending: _native.Pending) -> Any:
        """Waits for the result of the engine's work. Cancelling this cancels the work."""
        ticket = pending.ticket
        ended = self._waits[ticket] = self.loop.create_future()
        try:
            return await ended
        except BaseException:
            pending.cancel()
            raise
        finally:
            del self._waits[ticket]

    def _on_readable(self) -> None:
        try:
            received = self._socket.recv(16)
        except BlockingIOError:
            return
        self._empty_mailbox()
        if not received:
            self.stop()

    async def _listen(self) -> None:
        while await self.loop.sock_recv(self._socket, 16):
            self._empty_mailbox()
        self._empty_mailbox()
        self.stop()

    def _empty_mailbox(self) -> None:
        for kind, ticket, content in self._native.take_messages():
            if kind == "call":
                self._calls[ticket] = call = self.loop.create_task(self._call(ticket, *content))
                call.add_done_callback(functools.partial(self._call_ended, ticket))
            elif kind == "cancel":
                if ticket in self._calls:
                    self._calls[ticket].cancel()
            elif (ended := self._waits.get(ticket)) and not ended.done():
                (ended.set_result if kind == "result" else ended.set_exception)(content)
        if self._notifier:
            self._notifier.deliver()

    async def _call(self, ticket: int, number: int, argument: dict[str, Any]) -> None:
        function = self._functions[number]
        call = functools.partial(function.call, argument)
        try:
            returned = call() if function.is_async else await _on_thread(call)
            if inspect.isawaitable(returned):
                returned = await returned
            self._native.answer(ticket, function.answer(returned))
        except (Exception, SystemExit) as error:
            logging.getLogger("tenter").warning("%s failed", function.name, exc_info=True)
            self._native.fail(ticket, f"{type(error).__name__}: {error}")

    def _call_ended(self, ticket: int, _: object) -> None:
        del self._calls[ticket]
        # If it was answered, or the engine cancelled it, this is ignored.
        self._native.fail(ticket, "the callback was cancelled")

    def stop(self) -> None:
        """Call it on the loop's thread, or when the loop is not running."""
        if self._socket.fileno() < 0:
            return
        if not self.loop.is_closed():
            if self._listener:
                self._listener.cancel()
            else:
                self.loop.remove_reader(self._socket.fileno())
            for call in self._calls.values():
                call.cancel()
            for ended in self._waits.values():
                if not ended.done():
                    ended.set_exception(ClosedError("the session is shut down"))
            self.stopped.set_result(None)
        self._socket.close()


def _on_thread(call: Callable[[], object]) -> asyncio.Future[object]:
    """Calls a function on a daemon thread.

    An executor's thread would hold up the interpreter's exit if the function never returned.
    """
    loop = asyncio.get_running_loop()
    returned: asyncio.Future[object] = loop.create_future()

    def settle(setter: Callable[[Any], None], value: object) -> None:
        if not returned.done():
            setter(value)

    def run() -> None:
        ending: tuple[Callable[[Any], None], object]
        try:
            ending = returned.set_result, call()
        except StopIteration as error:  # A future refuses to carry this one.
            ending = returned.set_exception, RuntimeError(repr(error))
        except BaseException as error:
            ending = returned.set_exception, error
        with contextlib.suppress(RuntimeError):  # The loop has closed meanwhile.
            loop.call_soon_threadsafe(settle, *ending)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=[run], name="tenter-callback", daemon=True).start()
    return returned


def start_thread(
    native: _native.Session, functions: dict[int, Function], notifier: Notifier | None
) -> threading.Thread:
    """Runs a reader on a loop of its own, for a host that has none."""
    loop = asyncio.new_event_loop()
    reader = MailboxReader(loop, native, functions, notifier)

    def run() -> None:
        with contextlib.closing(loop):
            loop.run_until_complete(reader.stopped)
            if tasks := asyncio.all_tasks(loop):
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(tasks))
            loop.run_until_complete(loop.shutdown_asyncgens())

    thread = threading.Thread(target=run, name="tenter-loop", daemon=True)
    thread.start()
    return thread
