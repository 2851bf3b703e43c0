"""Parts of Python's own library, loaded ahead and kept out of sight.

They are not in `sys.modules`. When the hook imports one, it is handed over with the modules that it
imported in turn, but only if importing it now would give the same. If the hook has put a module of
the same name on its path, changed its environment or patched the library, Python imports it afresh.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

machinery: "Any" = sys.modules["_frozen_importlib"]
find_spec = machinery._find_spec
FOLDER = os.path.dirname(os.__file__)

# Importing these reads nothing that can change, and does nothing that can be seen.
INERT = frozenset(
    """
    __future__ _strptime abc argparse array ast asyncio atexit base64 binascii bisect calendar codecs
    collections concurrent configparser contextlib contextvars copy csv dataclasses datetime decimal
    difflib email encodings enum errno fcntl fnmatch fractions functools gc getopt gettext glob gzip
    hashlib heapq hmac html http importlib inspect io ipaddress itertools json keyword linecache
    locale logging math numbers operator pathlib pickle pkgutil platform pprint pwd queue random re
    runpy secrets select selectors shlex shutil signal socket ssl stat statistics string
    struct subprocess tempfile textwrap threading token tokenize tomllib traceback types typing
    unicodedata urllib uuid warnings weakref zipfile zlib
    """.split()
)
# Setuptools and virtualenv add these ways to find modules. None finds one of the library's.
HARMLESS_FINDERS = ("_distutils_hack", "_virtualenv", "__editable___")
NOT_INERT = ("__main__", "futures.process")


def is_library(entry: object) -> bool:
    extensions = ("lib-dynload", "DLLs")
    return entry == FOLDER or (isinstance(entry, str) and os.path.basename(entry) in extensions)


class Library:
    """Modules are loaded inside a `with`, which hides them as it ends."""

    def __init__(self) -> None:
        self.modules: dict[str, Any] = dict(sys.modules)
        self.hidden: set[str] = set()
        # What each module imported, or tried to, and the exit handlers that it registered.
        self.imports: dict[str, dict[str, None]] = {"": {}}
        self.exit_handlers: dict[str, list[Any]] = {}
        self.loading = [""]
        # What the hook has imported, and the part of that which Python had to find itself.
        self.asked: list[str] = []
        self.afresh: list[str] = []
        self.before_import: dict[str, Any] = {}
        self.listings: dict[tuple[int, int, int], set[str]] = {}

    def __enter__(self) -> None:
        self.saved = sys.path[:], sys.meta_path[:], builtins.__import__, machinery._load_unlocked
        # Nothing but the library itself can be found meanwhile.
        sys.path[:] = filter(is_library, sys.path)
        sys.meta_path[:] = [
            it for it in sys.meta_path if it.__module__.startswith(("_frozen", "importlib"))
        ]
        vars(builtins)["__import__"] = self.note_import
        machinery._load_unlocked = self.note_load
        self.atexit = self.load("atexit")
        self.register, self.atexit.register = self.atexit.register, self.note_exit_handler

    def __exit__(self, *_: object) -> None:
        sys.path[:], sys.meta_path[:], vars(builtins)["__import__"], machinery._load_unlocked = (
            self.saved
        )
        self.atexit.register = self.register
        self.hidden = set(sys.modules) - set(self.modules)
        self.modules = dict(sys.modules)
        self.needs = {name: self.reach(name) for name in self.hidden}
        self.detached = set()
        for name in self.hidden:
            del sys.modules[name]
            parent, _dot, child = name.rpartition(".")
            attributes = vars(self.modules[parent]) if parent in self.modules else {}
            if attributes.get(child) is self.modules[name] and name not in self.needs.get(
                parent, ()
            ):
                del attributes[child]
                self.detached.add(name)

        machinery._find_spec = self.find_spec
        self.attributes = {name: dict(vars(module)) for name, module in self.modules.items()}
        self.finders = sys.meta_path[:]
        self.library_path = list(filter(is_library, sys.path))
        self.environment = dict(vars(os.environ)["_data"])

    def load(self, name: str) -> "Any":
        __import__(name)
        return sys.modules[name]

    def load_if_inert(self, name: str) -> None:
        if name.partition(".")[0] in INERT and not name.endswith(NOT_INERT):
            try:
                self.load(name)
            except ImportError:
                return

    def note_import(
        self,
        name: str,
        globals: "Any" = None,
        locals: "Any" = None,
        fromlist: "Any" = (),
        level: int = 0,
    ) -> "Any":
        full = machinery._resolve_name(name, globals["__package__"], level) if level else name
        parts = full.split(".")
        imports = self.imports[self.loading[-1]]
        imports.update((".".join(parts[: count + 1]), None) for count in range(len(parts)))
        module = self.saved[2](name, globals, locals, fromlist, level)
        children = (f"{full}.{child}" for child in fromlist or ())
        imports.update((child, None) for child in children if child in sys.modules)
        return module

    def note_load(self, spec: "Any") -> "Any":
        before = set(sys.modules)
        self.imports[self.loading[-1]][spec.name] = None
        imports = self.imports.setdefault(spec.name, {})
        self.loading.append(spec.name)
        try:
            return self.saved[3](spec)
        finally:
            self.loading.pop()
            # A module may also enter others under names of its own choosing.
            imports.update((name, None) for name in list(sys.modules) if name not in before)

    def note_exit_handler(self, *handler: "Any") -> "Any":
        self.exit_handlers.setdefault(self.loading[-1], []).append(handler)
        return handler[0]

    def reach(self, name: str) -> "list[str]":
        """Every module that importing this one asks for, in the order in which their imports end."""
        seen, order = set(), []

        def visit(name: str) -> None:
            if name not in seen:
                seen.add(name)
                for other in self.imports.get(name, ()):
                    visit(other)
                order.append(name)

        visit(name)
        return order

    def files(self) -> "set[str]":
        """The files that must not change while the standby waits."""
        paths = (
            self.attributes[name].get("__file__") for name in self.modules if name != "__main__"
        )
        return {path for path in paths if isinstance(path, str)}

    def replace(self, modules: "list[Any]", name: str, value: object) -> None:
        """Changes modules in a way that does not count as the hook's patching them."""
        for module in modules:
            vars(module)[name] = self.attributes[module.__name__][name] = value

    def offer(self) -> None:
        """To be called just before the hook starts."""
        self.attributes["sys"] = dict(vars(sys))
        # `site` and hooks give these new values, and importing the library does not depend on them.
        for name in (
            "path",
            "argv",
            "dont_write_bytecode",
            "prefix",
            "exec_prefix",
            "_home",
            "excepthook",
        ):
            self.attributes["sys"].pop(name, None)
        self.attributes["__main__"] = {}

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Any":
        """Stands in for the step of an import that looks for the module."""
        self.asked.append(name)
        if name in self.before_import:
            self.before_import.pop(name)()
        is_import = sys._getframe(1).f_code is machinery._find_and_load_unlocked.__code__
        if is_import and name in self.hidden:
            with machinery._ImportLockContext():
                try:
                    is_usable = self.is_as_if_imported_now(name)
                except Exception:
                    is_usable = False
                if is_usable:
                    self.hand_over(name)
                    return machinery.ModuleSpec(name, Loaded(self.modules[name]))
        self.afresh.append(name)
        return find_spec(name, path, target)

    def is_as_if_imported_now(self, name: str) -> bool:
        finders = [it for it in sys.meta_path if not it.__module__.startswith(HARMLESS_FINDERS)]
        is_usual = finders == self.finders and vars(os.environ).get("_data") == self.environment
        if not is_usual or [it for it in sys.path if it in self.library_path] != self.library_path:
            return False
        found, missing, used = set(), set(), {"builtins", "sys"}
        for other in self.needs[name]:
            if other in sys.modules:
                if sys.modules[other] is not self.modules.get(other, self):
                    return False
            elif other in self.hidden:
                found.add(other)
                used.update(self.imports.get(other, ()))
            elif other in self.modules:
                return False
            else:
                missing.add(other)
        return not self.is_shadowed(found, missing) and not any(map(self.is_patched, used))

    def is_shadowed(self, found: "set[str]", missing: "set[str]") -> bool:
        names = found | missing
        for entry in sys.path:
            if entry == self.library_path[-1]:
                # What comes after the library can only supply what that lacks.
                names = missing
            elif names and entry not in self.library_path and names & self.names_in(entry):
                return True
        return False

    def names_in(self, entry: str) -> "set[str]":
        """Each name that an entry of `sys.path` could supply. It raises an error for an archive."""
        try:
            folder = os.stat(entry or ".")
        except FileNotFoundError:
            return set()
        # Python's own finder also trusts a folder's time.
        key = (folder.st_dev, folder.st_ino, folder.st_mtime_ns)
        if key not in self.listings:
            self.listings[key] = {name.partition(".")[0] for name in os.listdir(entry or ".")}
        return self.listings[key]

    def is_patched(self, name: str) -> bool:
        if name in self.hidden or name not in self.modules:
            return False
        now, before = vars(self.modules[name]), self.attributes[name]
        return now != before and not before.items() <= now.items()

    def hand_over(self, name: str) -> None:
        for other in self.needs[name]:
            if other not in self.hidden:
                continue
            self.hidden.remove(other)
            module = self.modules[other]
            if other != name:
                sys.modules[other] = module
            if other in self.detached:
                parent, _, child = other.rpartition(".")
                setattr(self.modules[parent], child, module)
            for handler in self.exit_handlers.get(other, ()):
                self.register(*handler)
            if other == "logging":
                clock = module.time.time_ns if type(module._startTime) is int else module.time.time
                self.replace([module], "_startTime", clock())

    def close(self) -> "list[tuple[str, Any]]":
        """Puts Python back as it was, and gives what was learned."""
        machinery._find_spec = find_spec
        inert = [name for name in self.asked if name.partition(".")[0] in INERT]
        return [("module", name) for name in inert if name in sys.modules]

    def let_go(self) -> None:
        """Lets Python free its modules in the usual order."""
        self.hidden.clear()
        self.modules.clear()
        self.attributes.clear()


class Loaded:
    """A loader for a module that has already been run."""

    def __init__(self, module: "Any") -> None:
        self.module, self.spec = module, module.__spec__

    def create_module(self, _spec: object) -> "Any":
        return self.module

    def exec_module(self, module: "Any") -> None:
        module.__spec__ = self.spec
