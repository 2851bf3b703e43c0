"""The hook's own modules, compiled ahead but not run.

Python still finds, reads and checks each file, and writes its bytecode cache, when the hook imports
it. Only the last step is saved, and only if the bytes are the very ones that were compiled.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

machinery: "Any" = sys.modules["_frozen_importlib_external"]
compile_source = machinery.SourceLoader.source_to_code
load_bytecode = machinery._compile_bytecode
BYTECODE_HEADER = 16


def read(path: str) -> "bytes | None":
    try:
        with machinery._io.FileIO(path) as file:
            return bytes(file.readall())
    except OSError:
        return None


class Compiled:
    def __init__(self) -> None:
        # By path: the bytes, and their code.
        self.ready: dict[str, tuple[bytes, Any]] = {}
        self.lessons: list[tuple[str, Any]] = []

    def prepare(self, sources: "list[str]", caches: "list[tuple[str, str]]") -> None:
        for path in sources:
            try:
                text = read(path) or b""
                self.ready[path] = text, compile_source(None, text, path)
            except Exception:
                continue
        for path, source in caches:
            try:
                data = read(path) or b""
                if data.startswith(machinery.MAGIC_NUMBER):
                    body = data[BYTECODE_HEADER:]
                    self.ready[path] = body, load_bytecode(body, None, path, source)
            except Exception:
                continue
        machinery.SourceFileLoader.source_to_code = self
        machinery._compile_bytecode = self.from_bytecode

    def __get__(self, loader: "Any", owner: type) -> "Any":
        """Gives `source_to_code`: the real one for all else, so that no traceback shows this file."""
        real = compile_source.__get__(loader, owner)
        path = getattr(loader, "path", None)
        if type(loader) is not machinery.SourceFileLoader or type(path) is not str:
            return real
        self.lessons.append(("source", path))
        text, code = self.ready.pop(path, (None, None))
        if text is None or text != read(path):
            return real

        def source_to_code(*arguments: object, **options: object) -> "Any":
            is_same = arguments == (text, path) and not options
            return code if is_same else real(*arguments, **options)

        return source_to_code

    def from_bytecode(
        self,
        data: memoryview,
        name: "str | None" = None,
        bytecode_path: str = "",
        source_path: "str | None" = None,
    ) -> "Any":
        self.lessons.append(("bytecode", (bytecode_path, source_path)))
        body, code = self.ready.pop(bytecode_path, (None, None))
        if code is not None and code.co_filename == source_path and body == bytes(data):
            return code
        return load_bytecode(data, name, bytecode_path, source_path)

    def close(self) -> "list[tuple[str, Any]]":
        """Puts Python back as it was, and gives what was learned."""
        if vars(machinery.SourceFileLoader).get("source_to_code") is self:
            del machinery.SourceFileLoader.source_to_code
        machinery._compile_bytecode = load_bytecode
        return self.lessons
