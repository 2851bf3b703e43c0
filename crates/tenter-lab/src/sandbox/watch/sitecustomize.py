"""Notes each exception that a hook's own code catches with a handler for everything."""

from __future__ import annotations

import linecache
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

CATCH_ALL = ("except:", "except Exception", "except BaseException")
LIBRARIES = os.path.dirname(os.__file__)

raised: dict[FrameType, BaseException] = {}


def watch(frame: FrameType, event: str, detail: Any) -> Callable[..., Any] | None:
    path = frame.f_code.co_filename
    if path.startswith((LIBRARIES, "<")) or "-packages" in path:
        return None
    if event == "exception" and isinstance(detail[1], Exception):
        raised[frame] = detail[1]
    elif event == "return":
        raised.pop(frame, None)
    elif event == "line" and frame in raised:
        line = linecache.getline(path, frame.f_lineno).strip()
        if line.startswith(CATCH_ALL):
            note(f"{path}:{frame.f_lineno}", raised.pop(frame), gives_up(frame))
        elif not line.startswith(("except", "with ")):
            del raised[frame]
    return watch


def gives_up(frame: FrameType) -> bool:
    """Whether the handler at this line ends the hook's work, where another would use a default."""
    handler = linecache.getline(frame.f_code.co_filename, frame.f_lineno + 1).strip()
    is_outermost = frame.f_code.co_name in ("<module>", "main")
    return is_outermost and handler.startswith(("pass", "return", "sys.exit", "exit"))


def note(place: str, error: BaseException, gave_up: bool) -> None:
    name = os.path.join(os.environ["TENTER_FAILURES"], f"{os.getpid()}-caught.failure")
    with open(name, "w", encoding="utf-8", errors="replace") as file:
        file.write(f"{place}\n\n{type(error).__name__}: {error}")
        file.write("\ngave up" if gave_up else "")


sys.settrace(watch)
