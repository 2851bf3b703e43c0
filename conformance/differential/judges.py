"""Puts commands to the client and to Tenter. Each does its judging inside the sandbox."""
import hashlib
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import client
import sandbox

from .rule_sets import RuleSet

CALLS_IN_A_SESSION = 200
CALLS_IN_A_MESSAGE = 25


@dataclass
class Verdict:
    permission: str
    fired: list[int]  # the conditions whose hooks ran, by their place in the rule set
    because: str | None
    unsure: bool = False


class Client:
    """The real client. With a `cache` folder, it is asked about each command only once."""

    def __init__(self, program: str, cache: Path | None) -> None:
        self.program, self.cache = program, cache

    def judge(self, rules: RuleSet, commands: list[str]) -> list[Verdict]:
        job = rules.job()
        key = hashlib.sha256(json.dumps([job, Path(self.program).stat().st_size]).encode()).hexdigest()[:16]
        file = self.cache / f"{key}.jsonl" if self.cache else None
        known = dict(map(json.loads, file.read_bytes().splitlines())) if file and file.exists() else {}
        fresh = [command for command in dict.fromkeys(commands) if command not in known]
        for start in range(0, len(fresh), CALLS_IN_A_SESSION):
            batch = fresh[start:start + CALLS_IN_A_SESSION]
            verdicts = sandbox.enter("compare", self.program, {**job, "judge_with": "client", "commands": batch}, 900)
            known.update(zip(batch, verdicts, strict=True))
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("ab", buffering=0) as lines:
                    lines.write("".join(json.dumps(pair) + "\n" for pair in zip(batch, verdicts)).encode())
        return [Verdict(**known[command]) for command in commands]


class Tenter:
    def __init__(self, program: str) -> None:
        self.program = program

    def judge(self, rules: RuleSet, commands: list[str]) -> list[Verdict]:
        job = {**rules.job(), "judge_with": "tenter", "commands": commands}
        return [Verdict(**verdict) for verdict in sandbox.enter("compare", self.program, job, 900)]


def run_inside(job: dict) -> list[dict]:
    return ask_client(job) if job["judge_with"] == "client" else ask_tenter(job)


def ask_client(job: dict) -> list[dict]:
    calls = [{"id": f"toolu_{n}", "tool": "Bash", "input": {"command": text}} for n, text in enumerate(job["commands"])]
    steps = [calls[start:start + CALLS_IN_A_MESSAGE] for start in range(0, len(calls), CALLS_IN_A_MESSAGE)]
    run = client.converse({**job, "steps": steps, "keep_requests": False})
    if len(run.requests) <= len(steps):
        raise RuntimeError(f"the client stopped early: {run.stderr[-500:]} {json.dumps(run.stream[-1:])[:1000]}")
    marks = [mark.split() for marks in run.marks for mark in marks]
    requests = [message["request"] for message in run.stream if message["type"] == "control_request"]
    reasons = {request.get("tool_use_id"): request.get("decision_reason") for request in requests}
    return [{
        "permission": client.permission(run, call["id"]),
        "fired": sorted(int(path[1:]) for path, call_id in marks if call_id == call["id"]),
        "because": reasons.get(call["id"]),
    } for call in calls]


def ask_tenter(job: dict) -> list[dict]:
    """`explain` gives the verdict that silent hooks leave, and which of them fire, without running any."""
    def request(number: int, command: str) -> str:
        event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        return json.dumps({"jsonrpc": "2.0", "id": number, "method": "explain", "params": {"event": event}}) + "\n"

    requests = "".join(request(number, command) for number, command in enumerate(job["commands"]))
    done = subprocess.run(["/opt/program", "rpc", *sandbox.program_flags(job)], input=requests.encode(),
                          env={**sandbox.ENV, **job["env"]}, stdout=subprocess.PIPE, check=True)
    results = [json.loads(line)["result"] for line in done.stdout.splitlines()]
    return [{
        "permission": result["permission"],
        "fired": [number for number, hook in enumerate(result["hooks"]) if hook["fires"]],
        "because": result["because"],
        "unsure": result["unsure"],
    } for result in results]


def fault(seen: Verdict, got: Verdict) -> str | None:
    """How Tenter's verdict is wrong, if it is. An unsure one is only wrong about which hooks fire."""
    if got.permission != seen.permission and not got.unsure:
        return f"{got.permission} where the client says {seen.permission}"
    if got.fired != seen.fired:
        return "other hooks fire"
    return None
