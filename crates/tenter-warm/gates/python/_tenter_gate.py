"""Holds Python before the first instruction that is not its own, until the event comes.

Python starts with the hook's own command line, so it sets `sys.argv`, `sys.path` and `__main__`, and
compiles the script, as it always does. A profile function stops it as it enters the script. The work
of `site` waits for the event too, since `.pth` files and `sitecustomize` can run anything.
`src/standby.rs` describes what is said at the gate.
"""

import marshal
import os
import sys

from _tenter_compiled import Compiled, read
from _tenter_ending import can_skip_freeing, skip_freeing
from _tenter_library import FOLDER, Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, NoReturn

GATE = 250
# A first standby has learned nothing, and nearly every hook uses these.
USUAL_MODULES = ["json", "re", "pathlib", "subprocess", "typing", "datetime"]
MOST_PATTERNS = 400
# Nobody reads the gate until the hook has ended, so it must have room for these.
MOST_NOTES = 150_000
ARCHIVE_MARK = b"PK\x05\x06"

site: "Any" = sys.modules["site"]


def begin() -> None:
    """Removes every trace of how the gate was loaded. Python is just entering `site.main`."""
    rest = os.environ["PYTHONPATH"].partition(os.pathsep)[2]
    if rest:
        os.environ["PYTHONPATH"] = rest
    else:
        del os.environ["PYTHONPATH"]
    if sys.platform == "win32":
        pipe = os.open(os.environ.pop("TENTER_WARM_GATE"), os.O_RDWR | os.O_BINARY)
        os.dup2(pipe, GATE)
        os.close(pipe)
    for name in [name for name in sys.modules if name.startswith("_tenter_")]:
        del sys.modules[name]

    script = {} if sys.argv[0] in ("-c", "-m") else {sys.argv[0]: read(sys.argv[0])}
    if sys.argv[0] == "-m" or any(ARCHIVE_MARK in (text or b"") for text in script.values()):
        # Looking for a module, or into an archive, reads much and may run its packages.
        Standby().serve(script)
    else:
        sys.setprofile(ScriptWatch(script).watch)


class ScriptWatch:
    """Lets Python go on to compile the script, with the steps of `site` left out until the event."""

    def __init__(self, script: "dict[str, bytes | None]") -> None:
        self.script, self.path_length = script, len(sys.path)
        self.steps = {name: step for name, step in vars(site).items() if type(step) is type(read)}
        vars(site).update(dict.fromkeys(self.steps, lambda *_: None))

    def watch(self, frame: "FrameType", event: str, _argument: object) -> None:
        if event != "call" or frame.f_code.co_name != "<module>":
            return
        if frame.f_globals.get("__name__") != "__main__":
            # A file's name is in brackets if it is part of the interpreter.
            if not frame.f_code.co_filename.startswith((FOLDER + os.sep, "<")):
                refuse(frame.f_code.co_filename + " runs as Python starts")
            return
        sys.setprofile(None)
        vars(site).update(self.steps)
        # `site` comes before the script's folder is on the path, and before `__main__` has a file.
        script_folder = sys.path[: len(sys.path) - self.path_length]
        del sys.path[: len(script_folder)]
        names = dict(frame.f_globals)
        try:
            Standby().serve(self.script)
        except BaseException as error:
            refuse(error)
        run_site()
        frame.f_globals.update(names)
        sys.path[:0] = script_folder
        # A tracer that `site` has installed, as for coverage, has missed the start of the script.
        tracer: Any = sys.gettrace()
        if tracer:
            frame.f_trace = tracer(frame, "call", None)


def run_site() -> None:
    try:
        site.main()
    except BaseException as error:
        # Python takes even an exit for a failure to start.
        sys.stdout.flush()
        refuse(f"Fatal Python error: Failed to import the site module\n{error!r}\n")


def start_up_files() -> "set[str]":
    """What Python has read to find its library, and the folders in which it has looked."""
    programs = os.path.dirname(sys.executable)
    return {*sys.path, *(os.path.join(programs, up, "pyvenv.cfg") for up in (".", ".."))} - {""}


def refuse(why: object) -> "NoReturn":
    os.write(2, str(why).encode(errors="replace"))
    os._exit(1)


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def read_exactly(length: int) -> bytes:
    text = b""
    while len(text) < length:
        text += os.read(GATE, length - len(text)) or os._exit(1)
    return text


class Standby:
    """One wait at the gate. A lesson is a tuple whose first item says what kind it is."""

    def __init__(self) -> None:
        lines = read_exactly(int(read_exactly(8))).decode().split()
        self.lessons: list[Any] = [marshal.loads(bytes.fromhex(line)) for line in lines]
        self.library = Library()
        self.compiled = Compiled()
        self.process = os.getpid()

    def serve(self, script: "dict[str, bytes | None]") -> None:
        self.prepare()
        files = self.library.files() | start_up_files()
        inputs = b"".join(os.fsencode(path) + b"\0" for path in files)
        with open(GATE, "wb", closefd=False) as gate:
            gate.write(inputs + b"\0")
        try:
            self.take_streams()
            self.show_parent(int(read_exactly(16)))
            self.library.offer()
            # On a network's disk, a file's times can be older than what it holds.
            if any(read(path) != text for path, text in script.items()):
                os._exit(1)
            os.write(GATE, b"\0")
        except BaseException:
            # The streams may be the caller's by now, and it will run the hook cold.
            os._exit(1)
        os.set_inheritable(GATE, False)
        if sys.platform != "win32":
            os.set_blocking(GATE, False)

    def prepare(self) -> None:
        """Loads and compiles what the hook used before. A warning would be lost, so it is an error."""
        filters = vars(sys.modules["_warnings"])["filters"]
        filters.insert(0, ("error", None, Warning, None, 0))
        with self.library:
            load = self.library.load
            self.socket, self.exit, self.collector = load("_socket"), load("atexit"), load("gc")
            for name in self.learned("module") if self.lessons else USUAL_MODULES:
                self.library.load_if_inert(name)
            for pattern, flags in self.learned("pattern")[:MOST_PATTERNS]:
                try:
                    load("re").compile(pattern, flags)
                except Exception:
                    continue
            self.compiled.prepare(self.learned("source"), self.learned("bytecode"))
        del filters[0]
        self.known = set(self.lessons)
        # The first handler to be registered is the last to run.
        self.exit.register(self.finish)
        self.collector.collect()
        self.collector.freeze()
        # A hook that uses the collector finds it as usual.
        self.library.before_import["gc"] = self.collector.unfreeze

    def learned(self, kind: str) -> "list[Any]":
        return [subject for own, subject in self.lessons if own == kind]

    def take_streams(self) -> None:
        if sys.platform == "win32":
            # The caller copies between its streams and the present ones.
            read_exactly(16)
            return
        gate = self.socket.socket(fileno=GATE)
        call, control, _, _ = gate.recvmsg(16, self.socket.CMSG_SPACE(3 * 4))
        gate.detach()
        if len(call) != 16:
            os._exit(1)
        # A host sends no streams, since it holds the other ends of the present ones.
        for _, _, descriptors in control:
            first, second, third = memoryview(descriptors).cast("i")
            for stream, received in enumerate([first, second, third]):
                os.dup2(received, stream)
                os.close(received)

    def show_parent(self, parent: int) -> None:
        """Hooks name their files after their parent's id, which must be the caller's parent's."""
        real = os.getppid

        def getppid() -> int:
            if os.getpid() != self.process:
                return real()
            # Some watch it, to end with their parent. On Windows it never changes.
            return parent if sys.platform == "win32" or is_running(parent) else 1

        if parent:
            self.library.replace([os, sys.modules[os.name]], "getppid", getppid)

    def finish(self) -> None:
        """Runs last of all exit handlers."""
        self.teach()
        try:
            is_skipping = can_skip_freeing(self.collector, self.library.afresh)
        except Exception:
            is_skipping = False
        if is_skipping:
            skip_freeing(self.collector, self)
        else:
            self.library.let_go()
            if "gc" not in self.library.asked:
                self.collector.unfreeze()

    def teach(self) -> None:
        """Puts imports back as they were, and tells the keeper what is new."""
        try:
            lessons = [("served", ""), *self.library.close(), *self.compiled.close()]
            lessons += self.used_patterns()
            new = [lesson for lesson in lessons if lesson not in self.known]
            if new and os.getpid() == self.process:
                notes = "".join(marshal.dumps(lesson).hex() + "\n" for lesson in new)
                os.write(GATE, notes[:MOST_NOTES].encode())
        except Exception:
            # Python would print it, among the hook's own errors.
            return

    def used_patterns(self) -> "list[tuple[str, Any]]":
        if len(self.learned("pattern")) >= MOST_PATTERNS:
            return []
        keys = list(getattr(sys.modules.get("re"), "_cache", ()))
        return [
            ("pattern", (text, int(flags))) for kind, text, flags in keys if kind in (str, bytes)
        ]
