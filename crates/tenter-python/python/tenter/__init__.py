"""Claude Code's hook system as a library: give a session an event, and get its verdict."""

from ._base import Event
from ._callbacks import HookCallback, HookMatcher, Hooks
from ._errors import ClosedError, ConfigError, EventError, LimitError, OptionsError, TenterError
from ._native import VERSION
from ._notices import (
    Background,
    DispatchEnded,
    DispatchStarted,
    HookEnded,
    HookStarted,
    Notice,
    Reloaded,
    Watched,
)
from ._records import (
    BackgroundResult,
    Explanation,
    Finding,
    Hook,
    HookRun,
    Outcome,
    Permission,
    PlannedHook,
    Status,
    Unheard,
    Verdict,
)
from ._session import AsyncSession, Session

__version__ = VERSION

__all__ = [
    "AsyncSession",
    "Background",
    "BackgroundResult",
    "ClosedError",
    "ConfigError",
    "DispatchEnded",
    "DispatchStarted",
    "Event",
    "EventError",
    "Explanation",
    "Finding",
    "Hook",
    "HookCallback",
    "HookEnded",
    "HookMatcher",
    "HookRun",
    "HookStarted",
    "Hooks",
    "LimitError",
    "Notice",
    "OptionsError",
    "Outcome",
    "Permission",
    "PlannedHook",
    "Reloaded",
    "Session",
    "Status",
    "TenterError",
    "Unheard",
    "Verdict",
    "Watched",
]
