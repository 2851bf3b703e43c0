"""Hooks that are Python functions, in the form that `claude-agent-sdk` gives them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ._errors import OptionsError

HookCallback = Callable[..., object]
"""Takes `(event)` or `(event, tool_use_id, context)` and gives an answer. It may be async."""

_KEYWORDS = {"continue_": "continue", "async_": "async"}


@dataclass
class HookMatcher:
    """Callbacks, and the events that they see. The SDK's class of this name works as well."""

    matcher: str | None = None
    hooks: Sequence[HookCallback] = field(default_factory=list)
    timeout: float | None = None
    """Seconds for each callback. On PreToolUse and on prompts, a timeout blocks."""
    on_failure: Literal["continue", "block"] | None = None


class _Matcher(Protocol):
    @property
    def matcher(self) -> str | None: ...
    @property
    def hooks(self) -> Sequence[HookCallback]: ...
    @property
    def timeout(self) -> float | None: ...


Hooks = Mapping[Any, Sequence[_Matcher]]
"""Matchers by event name. A mapping's key type is invariant, and the SDK's is a literal."""


class Function:
    """A function of the host's, with how it is called and how its result becomes an answer."""

    def __init__(self, function: Callable[..., object]) -> None:
        if not callable(function):
            raise OptionsError(f"{function!r} is not a function")
        self.function = function
        self.name: str = getattr(function, "__qualname__", None) or repr(function)
        forms = (function, inspect.unwrap(function), type(function).__call__)
        self.is_async = any(map(inspect.iscoroutinefunction, forms))

    def call(self, argument: dict[str, Any]) -> object:
        return self.function(argument)

    def answer(self, returned: object) -> object:
        return returned


class Callback(Function):
    def __init__(self, function: HookCallback, *, blocks_on_failure: bool) -> None:
        super().__init__(function)
        self.blocks_on_failure = blocks_on_failure
        self._takes_context = _takes(function, 3)
        if not self._takes_context and not _takes(function, 1):
            raise OptionsError(f"{self.name} must take (event) or (event, tool_use_id, context)")

    def call(self, argument: dict[str, Any]) -> object:
        if self._takes_context:
            return self.function(argument, argument.get("tool_use_id"), {"signal": None})
        return self.function(argument)

    def answer(self, returned: object) -> object:
        if isinstance(returned, Mapping):
            return {_KEYWORDS.get(key, key): value for key, value in returned.items()}
        # As in the SDK, returning nothing is an error for a callback that blocks on failure.
        if returned is None and not self.blocks_on_failure:
            return {}
        raise TypeError(f"the callback returned {type(returned).__name__}, not a dict")


def _takes(function: HookCallback, count: int) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass  # A built-in without a signature.
    return True


def register(hooks: Hooks, functions: dict[int, Function]) -> list[dict[str, Any]]:
    """Numbers each callback in `functions`, and describes it for the engine."""
    registrations = []
    for event, matchers in hooks.items():
        for group in matchers:
            if not hasattr(group, "hooks"):
                raise OptionsError(f"{event}: {group!r} is not a HookMatcher")
            on_failure = getattr(group, "on_failure", None)
            if on_failure not in (None, "continue", "block"):
                raise OptionsError(f"`on_failure` is {on_failure!r}, not 'continue' or 'block'")
            for function in group.hooks:
                callback = Callback(function, blocks_on_failure=on_failure == "block")
                functions[id(callback)] = callback
                registrations.append(
                    {
                        "function": id(callback),
                        "event": event,
                        "name": callback.name,
                        "matcher": group.matcher or "",
                        "timeout": group.timeout,
                        "block_on_failure": callback.blocks_on_failure,
                    }
                )
    return registrations
