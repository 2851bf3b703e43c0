"""The world of one case for a Windows program: a new Wine prefix, with its drive C: at /box.

`project/` is C:\\project, `home/` is C:\\users\\user, and `managed/` is C:\\Program Files\\ClaudeCode.
Python, Node, PowerShell 7 and bash are on PATH. A case's `without` may list "bash" and "pwsh", and
its `bash_at` lists more folders that get a `bin/bash.exe`. `path` adds to PATH.
"""
import shutil
from pathlib import Path

PLACES = {"home": "users/user", "managed": "Program Files/ClaudeCode"}
VARIABLES = {
    "WINEPREFIX": "/wine",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mshtml,winemenubuilder.exe,winedbg.exe=",
    "XDG_RUNTIME_DIR": "/tmp",
    "HOME": "/tmp",
    "PATH": "/usr/lib/wine:/usr/bin",
    "LANG": "C.UTF-8",
}
# Wine's services must start first. Else they inherit the program's output, and it never closes.
START_SERVICES = '{ wineserver64 -p; wine64 cmd /c exit; } </dev/null >/dev/null 2>&1; exec "$@"'


def make_drive(kit: Path, top: Path) -> Path:
    """Returns the folder that a case's files go into."""
    shutil.copytree(kit / "prefix", top / "wine", symlinks=True)
    (top / "wine/dosdevices/z:").unlink(missing_ok=True)
    drive = top / "wine/drive_c"
    for name, place in PLACES.items():
        (drive / place).mkdir(parents=True, exist_ok=True)
        (drive / name).symlink_to(place)
    return drive


def environment(case: dict) -> dict[str, str]:
    variables = {**VARIABLES, "MARKS": r"C:\marks"}
    path = [r"C:\bin", r"C:\tools", r"C:\tools\Library\bin"]
    if "pwsh" not in case.get("without", []):
        path.append(r"C:\tools\powershell")
    if "bash" not in case.get("without", []):
        path.append(r"C:\msys\usr\bin")
        variables["CLAUDE_CODE_GIT_BASH_PATH"] = r"C:\msys\usr\bin\bash.exe"
    return {**variables, "WINEPATH": ";".join([*case.get("path", []), *path])}


def bubblewrap(kit: Path, top: Path, program: Path, case: dict) -> list[str]:
    """The start of a command line that runs a Linux program, which finds `program` at /opt/program."""
    (top / "program").write_text(f'#!/bin/sh\nunset SHELL\nexec wine64 "C:/program/{program.name}" "$@"\n')
    (top / "program").chmod(0o755)
    on_drive = {f"program/{program.name}": program, "tools": kit / "windows", "msys": kit / "msys/Library"}
    on_drive |= {f"{folder}/bin": kit / "msys/Library/usr/bin" for folder in case.get("bash_at", [])}
    words = [
        "bwrap", "--unshare-all", "--hostname", "localhost", "--uid", "1000", "--gid", "1000",
        "--die-with-parent", "--clearenv",
        "--ro-bind", f"{kit}/wine/usr", "/usr", "--ro-bind", f"{kit}/wine/etc", "/etc",
        "--symlink", "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
        "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
        "--bind", f"{top}/wine", "/wine", "--symlink", "wine/drive_c", "/box",
        "--ro-bind", f"{top}/program", "/opt/program",
        "--ro-bind", str(Path(__file__).resolve().parent), "/opt/conformance",
        "--chdir", f"/wine/drive_c/{case.get('cwd', 'project')}",
    ]
    for name, source in on_drive.items():
        words += ["--ro-bind", str(source), f"/wine/drive_c/{name}"]
    for name, value in VARIABLES.items():
        words += ["--setenv", name, value]
    return [*words, "/bin/sh", "-c", START_SERVICES, "sh"]
