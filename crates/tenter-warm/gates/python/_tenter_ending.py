"""Sparing Python the freeing of its objects as it ends, where nothing could come of that.

Freeing is unseen unless an object has something to do then, as an open file has. So the objects that
the hook made are looked through at its end, and if any is of that kind, Python ends as it would cold.
What was loaded ahead is frozen, so the collector does not list it.
"""

import _io
import _weakref
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The collector does not list their objects, which may write as they are freed.
NATIVE_MODULES = {"_ctypes", "_dbm", "_gdbm", "_sqlite3", "mmap"}
FIRST_STREAMS = (id(sys.stdout), id(sys.stderr))
GENERATOR: "Any" = type(letter for letter in "")


def skip_freeing(collector: "Any", other: object) -> None:
    """Keeps every module, and `other`, in a cycle that the collector passes over."""
    kept = [dict(sys.modules), other]
    kept.append(kept)
    collector.freeze()
    # Python would empty each module that it finds here.
    sys.modules.clear()


def can_skip_freeing(collector: "Any", imported: "list[str]") -> bool:
    """`imported` holds the modules that were not loaded ahead."""
    # Python flushes only the present streams. Any earlier one is flushed by being freed.
    if (id(sys.stdout), id(sys.stderr)) != FIRST_STREAMS:
        return False
    # A thread may yet import something, and a hook that uses the collector may hide objects from it.
    if len(sys._current_frames()) > 1 or "gc" in sys.modules:
        return False
    for name in imported:
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or ""
        if name in NATIVE_MODULES or file.endswith((".so", ".pyd")):
            return False
    objects = collector.get_objects()
    kinds = {kind for kind in set(map(type, objects)) if has_last_words(kind)}
    return all(is_spent(item) for item in objects if type(item) in kinds)


def has_last_words(kind: type) -> bool:
    return any("__del__" in vars(base) or base is _weakref.ref for base in kind.__mro__)


def is_spent(item: "Any") -> bool:
    if type(item) is GENERATOR:
        return item.gi_frame is None
    if type(item) in (_io.FileIO, _io.BufferedReader, _io.BufferedWriter, _io.TextIOWrapper):
        return bool(item.closed)
    if type(item) is _weakref.ref:
        # The library's own callbacks only keep its tables tidy.
        callback = item.__callback__
        module = getattr(callback, "__module__", "")
        is_abc = getattr(callback, "__name__", "") == "_destroy" and module is None
        return callback is None or is_abc or module in ("_weakrefset", "weakref", "logging")
    return False
