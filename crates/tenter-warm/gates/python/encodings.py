"""Python's way into the gate.

`encodings` is the first module that Python looks for on its path, and this folder is put first there.
This file takes the folder off the path again, loads the real module, and waits for `site` to begin.
Very little works this early, and an unknown Python must be able to read it too.
"""

import sys

folder = sys.path.pop(0)
sys.path_importer_cache.pop(folder, None)
del sys.modules["encodings"]
__import__("encodings")
system = __import__("nt" if sys.platform == "win32" else "posix")


def wait_for_site(frame: "object", event: str, _argument: object) -> None:
    if event != "call" or frame.f_code.co_name != "main":  # type: ignore[attr-defined]
        return
    sys.setprofile(None)
    try:
        sys.path.insert(0, folder)
        gate = __import__("_tenter_gate")
        del sys.path[0], sys.path_importer_cache[folder]
        gate.begin()
    except BaseException as error:
        system.write(2, str(error).encode())
        system._exit(1)


if sys.flags.no_site:
    # The keeper asks this first, since a Python that ignored this file would run the hook at once.
    if sys.implementation.name == "cpython" and (3, 8) <= sys.version_info[:2] <= (3, 14):
        system.write(1, sys.executable.encode())
    system._exit(0)
sys.setprofile(wait_for_site)
