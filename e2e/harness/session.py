"""A made-up session of Claude Code, whose events go through the forwarder."""

import json
import subprocess
import uuid
from pathlib import Path
from typing import Any

from .wait import PATIENCE
from .world import TENTER, World


class Waiting:
    """The forwarder of a permission request."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def decision(self) -> str | None:
        self._process.wait(PATIENCE)
        printed = self._process.stdout.read()
        return (
            json.loads(printed)["hookSpecificOutput"]["decision"]["behavior"] if printed else None
        )

    def stop(self) -> None:
        """What No in the terminal does."""
        self._process.terminate()
        self._process.wait(PATIENCE)
        self._process.stdout.close()


class Session:
    def __init__(
        self, world: World, name: str, folder: Path | None = None, agent: str = "claude"
    ) -> None:
        self._world, self._agent = world, agent
        self._common = {
            "session_id": str(uuid.uuid4()),
            "session_title": name,
            "cwd": str(folder or world.project),
            "permission_mode": "default",
        }
        self._calls = 0
        self._waiting: list[Waiting] = []

    def tell(self, event: str, **fields: object) -> None:
        self._world.tenter("hook", "--agent", self._agent, stdin=self._payload(event, fields))

    def prompt(self, text: str) -> None:
        self.tell("UserPromptSubmit", prompt=text)

    def stop(self, message: str) -> None:
        self.tell("Stop", last_assistant_message=message)

    def begin(self, tool: str, **tool_input: object) -> dict[str, Any]:
        """Gives the fields that the call's later events repeat."""
        self._calls += 1
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"call-{self._calls}"}
        self.tell("PreToolUse", **call)
        return call

    def run(self, command: str, error: str = "") -> None:
        call = self.begin("Bash", command=command)
        self.tell("PostToolUseFailure" if error else "PostToolUse", error=error, **call)

    def ask(self, call: dict[str, Any], rule: str = "") -> Waiting:
        """With a `rule`, the card offers Always."""
        fields = {name: value for name, value in call.items() if name != "tool_use_id"}
        if rule:
            rules = [{"toolName": call["tool_name"], "ruleContent": rule}]
            update = {"type": "addRules", "behavior": "allow", "destination": "session"}
            fields["permission_suggestions"] = [update | {"rules": rules}]
        command = [TENTER, "hook", "--agent", self._agent]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen(command, env=self._world.env, text=True, **pipes)
        with process.stdin:
            process.stdin.write(self._payload("PermissionRequest", fields))
        self._waiting.append(Waiting(process))
        return self._waiting[-1]

    def want(self, tool: str, **tool_input: object) -> Waiting:
        return self.ask(self.begin(tool, **tool_input))

    def close(self) -> None:
        for waiting in self._waiting:
            waiting.stop()

    def _payload(self, event: str, fields: dict[str, Any]) -> str:
        return json.dumps(self._common | {"hook_event_name": event} | fields)
