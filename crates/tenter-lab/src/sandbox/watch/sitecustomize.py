"""Notes each exception that a hook's own code catches blindly, or that shows a mistake in it."""

from __future__ import annotations

import linecache
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

CATCH_ALL = ("except:", "except Exception", "except BaseException")
GIVING_UP = ("pass", "return", "sys.exit", "exit")
BAD_TEXT = ("re", "tomllib", "yaml")
LIBRARIES = os.path.dirname(os.__file__)

raised: dict[FrameType, BaseException] = {}
# For each of those frames, the number of the latest `except` line that it has tried.
tried: dict[FrameType, int] = {}


def watch(frame: FrameType, event: str, detail: Any) -> Callable[..., Any] | None:
    path = frame.f_code.co_filename
    if path.startswith((LIBRARIES, "<")) or "-packages" in path:
        return None
    if event == "exception" and isinstance(detail[1], Exception):
        raised[frame] = detail[1]
    elif event in ("line", "return") and frame in raised:
        line = linecache.getline(path, frame.f_lineno).strip()
        if event == "line" and line.startswith("except"):
            tried[frame] = frame.f_lineno
        elif event == "return" or not line.startswith("with "):
            error, number = raised.pop(frame), tried.pop(frame, None)
            if number is not None:
                handled(frame, number, line, error)
    return watch


def handled(frame: FrameType, number: int, first_line: str, error: BaseException) -> None:
    path = frame.f_code.co_filename
    is_blind = linecache.getline(path, number).strip().startswith(CATCH_ALL)
    if not (is_blind or isinstance(error, ImportError) or is_bad_text(error)):
        return
    # A handler that ends the hook's work is told from one that has a default to use.
    is_outermost = frame.f_code.co_name in ("<module>", "main")
    ways_out = GIVING_UP if is_blind else GIVING_UP[1:]
    name = os.path.join(os.environ["TENTER_FAILURES"], f"{os.getpid()}-{number}-caught.failure")
    with open(name, "w", encoding="utf-8", errors="replace") as file:
        file.write(f"{path}:{number}\n\n{type(error).__name__}: {error}")
        if is_outermost and first_line.startswith(ways_out):
            file.write("\ngave up")


def is_bad_text(error: BaseException) -> bool:
    """Whether a pattern, or a file of rules, is not well formed."""
    is_meant_as_json = getattr(error, "doc", "").lstrip().startswith(("{", "["))
    return is_meant_as_json or type(error).__module__.split(".")[0] in BAD_TEXT


sys.settrace(watch)
