"""Tenter's Windows build with the real Windows client, under Wine.

    python3 e2e/windows.py KIT FOLDER [UNITTEST ARGUMENT...]

KIT is what `.ci/kit` fills, and FOLDER holds `tenter.exe` and `tenter-hot.exe`. It all runs in the
kit's sandbox: loopback alone, an empty environment and a new Wine prefix.
"""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
import termios
import threading
import unittest
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(REPOSITORY / "conformance"))

import client  # noqa: E402
from harness.model import Model, bash  # noqa: E402
from harness.wait import until  # noqa: E402

DRIVE = Path("/wine/drive_c")
HOME = DRIVE / "users/user"
# The space and the accent must survive every file that Tenter writes.
PROGRAMS = "my tôols"
TENTER = rf"C:\{PROGRAMS}\tenter.exe"
HOT = rf"C:\{PROGRAMS}\tenter-hot.exe"
CLAUDE = r"C:\client\claude.exe"
GUARD = """import json, sys
if "forbidden" in json.load(sys.stdin)["tool_input"]["command"]:
    print("Not that file.", file=sys.stderr)
    sys.exit(2)
"""


def restart_wine() -> None:
    """Its services must start before any program, or they would inherit that one's streams."""
    for line in ["wineserver64 -k", "wineserver64 -w", "wineserver64 -p", "wine64 cmd /c exit"]:
        subprocess.run(line.split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class Case(unittest.TestCase):
    """A project, a state folder and a scripted model of its own."""

    def setUp(self) -> None:
        self.project = DRIVE / self._testMethodName
        self.project.mkdir()
        self.model = Model()
        self.addCleanup(self.model.server_close)
        self.addCleanup(shutil.rmtree, HOME / ".claude", ignore_errors=True)
        self.env = {
            **os.environ,
            **client.QUIET,
            "WINEPATH": r"C:\client;C:\tools;C:\tools\powershell;C:\msys\usr\bin",
            "CLAUDE_CODE_GIT_BASH_PATH": r"C:\msys\usr\bin\bash.exe",
            "ANTHROPIC_API_KEY": "not-a-real-key",
            "ANTHROPIC_BASE_URL": self.model.url,
            "TENTER_HOME": rf"C:\state\{self._testMethodName}",
        }

    def start(self, *command: str, **streams: Any) -> subprocess.Popen[str]:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **streams}
        process = subprocess.Popen(
            ["wine64", *command], cwd=self.project, env=self.env, text=True, **streams
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def claude(self, *flags: str) -> subprocess.Popen[str]:
        return self.start(CLAUDE, "-p", "Go.", "--permission-mode", "manual", *flags)

    def tenter(self, *words: str, after: Sequence[str] = (), **streams: Any) -> Any:
        # Not a pipe: under Wine, a process that is left running would hold it open.
        with tempfile.TemporaryFile() as output:
            self.start(TENTER, *words, "--json", *after, stdout=output, **streams).wait(120)
            output.seek(0)
            return json.loads(output.read() or "null")

    def hooks(self, *lines: str) -> None:
        """Gives the project these commands under PreToolUse."""
        group = {"hooks": [{"type": "command", "command": line} for line in lines]}
        (self.project / ".claude").mkdir()
        settings = self.project / ".claude/settings.json"
        settings.write_text(json.dumps({"hooks": {"PreToolUse": [group]}}))

    def warmth(self) -> Any:
        return self.tenter("warm", "--status")

    def pair(self) -> None:
        """Starts the board in a terminal, and pairs with the code that it shows there."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (60, 200))
        streams = {"stdin": theirs, "stdout": theirs, "start_new_session": True}
        self.board = self.start(TENTER, "board", "--port", "0", **streams)
        screen = bytearray()

        def read() -> None:
            while True:
                screen.extend(os.read(ours, 4096))

        threading.Thread(target=read, daemon=True).start()
        link = rb"(http://[0-9.:]+)/#pair=([0-9A-Z-]{14})"
        found = until(lambda: re.search(link, bytes(screen)), "a pairing link")
        self.url, self.token = found[1].decode(), ""
        self.token = self.call("/api/pair", {"code": found[2].decode(), "name": "Phone"})["token"]

    def call(self, route: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with urllib.request.urlopen(urllib.request.Request(self.url + route, data, headers)) as got:
            return json.loads(got.read() or "null")

    def cards(self) -> list[dict[str, Any]]:
        return [card for card in self.call("/api/state")["requests"] if not card.get("sent")]

    def allow(self, text: str) -> None:
        [card] = until(self.cards, "a card")
        self.assertIn(text, json.dumps(card))
        answer = {"digest": card["digest"], "answer": {"kind": "allow"}}
        self.call(f"/api/requests/{card['id']}/answer", answer)


class Windows(Case):
    def test_a_request_is_approved_through_the_board(self) -> None:
        self.pair()
        self.assertIsNone(self.tenter("connect", "claude")["obstacle"])
        self.assertTrue(self.tenter("connect", "claude", "--check")["ok"])
        # The agent is not told where the state is: the hooks must know.
        del self.env["TENTER_HOME"]
        self.env["TENTER_HOLD"] = "1"
        self.model.script(bash("touch approved"))
        agent = self.claude()
        until(self.cards, "a card")
        self.assertFalse((self.project / "approved").exists())
        self.allow("touch approved")
        self.assertEqual(agent.wait(120), 0)
        self.assertTrue((self.project / "approved").exists())

    def test_a_killed_agent_takes_its_card_along(self) -> None:
        self.pair()
        self.tenter("connect", "claude")
        self.env["TENTER_HOLD"] = "1"
        self.model.script(bash("touch never"))
        agent = self.claude()
        until(self.cards, "a card")
        agent.kill()
        until(lambda: not self.cards(), "the card to go")

    def test_a_line_for_powershell_reaches_the_board(self) -> None:
        self.pair()
        self.tenter("connect", "gemini")
        # Under Wine, PowerShell does nothing without a console.
        console = {"stdin": pty.openpty()[1], "start_new_session": True}
        self.assertTrue(self.tenter("connect", "gemini", "--check", **console)["ok"])

    def test_a_task_runs_and_asks_on_the_board(self) -> None:
        self.pair()
        self.tenter("task", "add", "a", "--schedule", "manual", "--folder", ".", "--prompt", "Go.")
        self.model.script(bash("touch made"), "It is made.")
        self.tenter("task", "run", "a")
        self.allow("touch made")

        def ended() -> Any:
            run = self.tenter("task", "show", "a")["last_run"]
            return run["ended_at"] and run

        run = until(ended, "the run to end")
        self.assertEqual((run["status"], run["result"]), ("succeeded", "It is made."))
        self.assertTrue((self.project / "made").exists())

    def test_the_board_starts_at_login(self) -> None:
        def at_login() -> list[str]:
            key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
            self.start("reg", "export", key, "run.reg", "/y").wait(120)
            exported = (self.project / "run.reg").read_text("utf-16")
            return [json.loads(it) for it in re.findall(r'"TenterBoard"=(".*")', exported)]

        self.tenter("task", "service", after=["--", "--port", "0"])
        until(lambda: self.tenter("board", "status"), "the board to answer")
        self.assertEqual(at_login(), [f'"{TENTER}" task service --launch'])

        # Logging out ends every process. At login, the variable is no longer set.
        restart_wine()
        self.assertIsNone(self.tenter("board", "status"))
        home = self.env.pop("TENTER_HOME")
        self.tenter("task", "service", "--launch")
        self.env["TENTER_HOME"] = home
        until(lambda: self.tenter("board", "status"), "the board to answer again")

        self.tenter("task", "service", "--remove")
        self.assertEqual((self.tenter("board", "status"), at_login()), (None, []))

    def test_a_python_hook_is_served_warm(self) -> None:
        (self.project / "guard.py").write_text(GUARD)
        hook = {"type": "command", "command": HOT, "args": ["warm", "--", "python", "guard.py"]}
        settings = {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}
        (self.project / "settings.json").write_text(json.dumps(settings))
        self.addCleanup(lambda: self.start(TENTER, "warm", "--reset").wait(120))

        def once_a_standby_waits(_request: object) -> Any:
            until(lambda: any(it["standbys"] for it in self.warmth()["hooks"]), "a standby")
            return refused

        refused = bash("touch forbidden")
        self.model.script(bash("touch first"), once_a_standby_waits)
        self.claude("--settings", "settings.json", "--allowedTools", "Bash").wait(180)
        self.assertIn("Not that file.", self.model.told(refused))
        self.assertEqual([it.name for it in self.project.glob("f*")], ["first"])
        self.assertEqual(self.warmth()["calls"][0]["warm"], 1)

    def test_the_switch_warms_a_hook_and_changes_no_other_line(self) -> None:
        (self.project / "guard.py").write_text(GUARD)
        (self.project / "server.cmd").write_text("@echo %*>server-ran\r\n")
        # Bash would rewrite these words and this variable for a Windows program.
        paths = 'echo /c/a x=/y:/z "$SOME_PATH" "${CLAUDE_CODE_SHELL_PREFIX-none}"'
        self.hooks('python "$CLAUDE_PROJECT_DIR/guard.py"', f"{paths} >hook-saw")
        servers = {"mcpServers": {"a": {"command": "server", "args": ["/c/a"]}}}
        (self.project / "mcp.json").write_text(json.dumps(servers))
        self.env["SOME_PATH"] = "/tmp/a"
        self.env["WINEPATH"] += rf";C:\{self.project.name}"
        self.assertTrue(self.tenter("warm", "--on")["on"])
        self.addCleanup(lambda: self.start(TENTER, "warm", "--reset").wait(120))

        def once_a_standby_waits(_request: object) -> Any:
            until(lambda: any(it["standbys"] for it in self.warmth()["hooks"]), "a standby")
            return refused

        refused = bash("touch forbidden")
        self.model.script(bash(f"{paths} >call-saw"), once_a_standby_waits)
        self.claude("--mcp-config", "mcp.json", "--allowedTools", "Bash").wait(180)
        self.assertIn("Not that file.", self.model.told(refused))
        self.assertEqual(self.warmth()["calls"][0]["warm"], 1)
        for name in ["hook-saw", "call-saw"]:
            self.assertEqual((self.project / name).read_text(), "/c/a x=/y:/z /tmp/a none\n")
        self.assertIn("/c/a", (self.project / "server-ran").read_text())
        self.assertFalse(self.tenter("warm", "--off")["on"])
        self.assertFalse((HOME / ".claude/settings.json").exists())

    def test_log_replay_and_profile_read_the_clients_transcript(self) -> None:
        (self.project / "guard.py").write_text(GUARD)
        self.hooks('python "$CLAUDE_PROJECT_DIR/guard.py"', "exit 1")
        self.model.script(bash("touch first"), bash("touch forbidden"), bash("touch last"))
        self.claude("--allowedTools", "Bash").wait(180)

        logged = self.tenter("log")["hooks"]
        counts = sorted((it["runs"], it["blocked"], it["failed"]) for it in logged)
        self.assertEqual(counts, [(3, 0, 3), (3, 1, 0)])

        self.env["TENTER_CONTAINMENT"] = "copy"
        replayed = self.tenter("replay", "--execute")
        self.assertEqual((replayed["calls"], replayed["verdicts"]["deny"]), (3, 1))
        profiled = self.tenter("profile")
        self.assertEqual((profiled["assumed"], profiled["calls"]), (False, 3))
        self.assertTrue(all(it["ms"] > 0 for it in profiled["hooks"]))


def enter(kit: Path, programs: Path, arguments: list[str]) -> int:
    folders = {
        "client": kit / "client/node_modules/@anthropic-ai/claude-code-win32-x64",
        "tools": kit / "windows",
        "msys": kit / "msys/Library",
        PROGRAMS: programs,
    }
    mounts = {REPOSITORY: REPOSITORY} | {DRIVE / name: path for name, path in folders.items()}
    options = [word for inner, outer in mounts.items() for word in ("--ro-bind", outer, inner)]
    with tempfile.TemporaryDirectory() as scratch:
        prefix = shutil.copytree(kit / "prefix", Path(scratch, "wine"), symlinks=True)
        inside = ["/usr/bin/python3", "-B", Path(__file__).resolve(), "--inside", *arguments]
        return subprocess.run([kit / "bin/wine-box", prefix, *options, *inside]).returncode


if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        sys.exit(enter(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]))
    restart_wine()
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]], verbosity=2)
