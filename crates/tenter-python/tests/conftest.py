import asyncio
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import tenter

pytest_plugins = ["pytester"]


def until(condition, seconds=20):
    """Waits for something that happens on another thread or in another process."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def bash(command="ls", **more):
    call = {"tool_name": "Bash", "tool_input": {"command": command, **more}}
    return {"hook_event_name": "PreToolUse", "tool_use_id": "toolu_1", **call}


class World:
    """A project, a home and a managed folder."""

    def __init__(self, root):
        self.project, self.home, self.managed = root / "prój ect", root / "home", root / "managed"
        for folder in (self.project, self.home, self.managed):
            folder.mkdir()

    def write(self, path, content):
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def hook(self, command, event="PreToolUse", file=".claude/settings.json", **handler):
        hook = {"type": "command", "command": command, **handler}
        self.write(file, {"hooks": {event: [{"hooks": [hook]}]}})

    def sleeping_hook(self, **handler):
        self.hook("sleep 300 & echo $$ $! > new; mv new pids; wait", **handler)

    def sleepers(self):
        """The processes of the sleeping hook, once it has started."""
        until((self.project / "pids").exists)
        return list(map(int, (self.project / "pids").read_text().split()))

    def session(self, kind=tenter.Session, **options):
        return kind(self.project, **{"trusted": True, "managed_dir": self.managed, **options})

    def python(self, code):
        """Starts an interpreter in the project, whose sessions use the scratch managed folder."""
        prelude = (
            "import tenter\n"
            f"tenter.Session.__init__.__kwdefaults__['managed_dir'] = {str(self.managed)!r}\n"
            f"EVENT = {bash()!r}\n"
        )
        return subprocess.Popen(
            [sys.executable, "-X", "dev", "-c", prelude + textwrap.dedent(code)],
            cwd=self.project,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run_python(self, code):
        return finish(self.python(code))


def finish(process):
    """The output of a process that must end well, and without a complaint."""
    try:
        stdout, stderr = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (process.returncode, stderr) == (0, "")
    return stdout


@pytest.fixture(autouse=True)
def world(tmp_path, monkeypatch):
    world = World(tmp_path)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(world.home))
    return world


@pytest.fixture(params=["sync", "asyncio"])
def dispatch(request, world):
    """Dispatches one event in a new session of each kind."""

    def blocking(event, **options):
        with world.session(**options) as session:
            return session.dispatch(event)

    async def awaiting(event, **options):
        async with world.session(tenter.AsyncSession, **options) as session:
            return await session.dispatch(event)

    if request.param == "sync":
        return blocking
    return lambda event, **options: asyncio.run(awaiting(event, **options))
