"""What the engine reports, with the fields of its JSON as attributes."""

from __future__ import annotations

import copy
import inspect
from typing import Any, ClassVar, Literal

from . import _native

Permission = Literal["allow", "ask", "deny", "defer"]
Status = Literal["skipped", "success", "blocked", "failed", "timed_out", "background", "over_limit"]
Verdict = Literal[
    "proceed", "proceed_then_halt", "ask", "defer", "block", "block_and_halt", "unsure"
]


class _Field:
    """Converts a field when it is first read. After that the instance's own attribute hides it."""

    def __init__(self, name: str, kind: type[Record] | None) -> None:
        self.name, self.key, self.kind = name, name.removesuffix("_"), kind

    def __get__(self, record: Record | None, owner: type | None = None) -> Any:
        if record is None:
            return self
        source = record._source
        value = source.get(self.key) if isinstance(source, dict) else source.field(self.key)
        if self.kind is not None and value is not None:
            value = list(map(self.kind, value)) if isinstance(value, list) else self.kind(value)
        record.__dict__[self.name] = value
        return value


class Record:
    """A JSON object. A subclass annotates its fields, and names the class of each nested one."""

    _names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **nested: type[Record]) -> None:
        own = tuple(inspect.get_annotations(cls))
        cls._names += own
        for name in own:
            setattr(cls, name, _Field(name, nested.get(name)))

    def __init__(self, source: dict[str, Any] | _native.Outcome) -> None:
        self._source = source

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as a new dict."""
        source = self._source
        return copy.deepcopy(source) if isinstance(source, dict) else source.to_dict()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_dict(),)

    def __repr__(self) -> str:
        values = ((name, getattr(self, name)) for name in self._names)
        shown = (f"{name}={value!r}" for name, value in values if value not in (None, "", []))
        return f"{type(self).__name__}({', '.join(shown)})"


class Finding(Record):
    """Something that goes wrong without anyone being told."""

    rule: str
    severity: Literal["error", "warning", "info"]
    file: str
    line: int
    column: int
    message: str
    fix: str | None


class Hook(Record):
    """Which hook it is, and where it is defined."""

    source: str
    """`managed`, `user`, `project`, `local`, `flag`, `host`, or a plugin, skill or agent."""
    file: str
    line: int
    column: int
    type: Literal["command", "http", "mcp_tool", "prompt", "agent", "callback"]
    handler: str
    """Its command, URL, tool, prompt or function."""
    matcher: str
    if_: str | None
    status_message: str | None
    """What to show while it runs."""


class HookRun(Hook):
    """One hook's part in an outcome."""

    status: Status
    reason: str
    """Why it fired or was skipped."""
    duration_ms: float
    exit_code: int | None
    stdout: str
    """A command's stdout, or any other handler's reply."""
    stderr: str
    decision: Permission | None
    problem: str | None
    """Why it failed, or why its answer does not count."""


class Unheard(Record):
    """Text that a hook produced and nobody receives."""

    hook: int
    """Its hook's place in the outcome's `hooks`."""
    why: str
    text: str


class Outcome(Record, for_nobody=Unheard, hooks=HookRun, findings=Finding):
    """Claude Code's verdict on one event, and everything that its hooks produced."""

    event: str
    verdict: Verdict
    """What the host is to do. It sums up `blocked`, `halt`, `permission` and `unsure`."""
    blocked: bool
    """What the event announces does not happen: the call, prompt, stop, and so on."""
    halt: bool
    """The turn ends without another model call."""
    permission: Permission | None
    """On PreToolUse and PermissionRequest, what becomes of the call after hooks, rules and mode."""
    because: str | None
    """What decided the verdict, as a clause for a person."""
    reason: str | None
    """The reason that the deciding hook gave."""
    unsure: bool
    """Claude Code may decide otherwise. The permission is then never `allow`."""
    updated_input: dict[str, Any] | None
    updated_output: Any
    for_model: list[str]
    """Text for the model, framed and capped as Claude Code does it."""
    for_user: list[str]
    """Text for the person. It is the hooks' own and may hold escape sequences."""
    for_nobody: list[Unheard]
    stop_reason: str | None
    terminal_sequences: list[str]
    updated_permissions: list[dict[str, Any]]
    retry: bool
    classifier_context: str | None
    initial_user_message: str | None
    session_title: str | None
    reload_skills: bool
    watch_paths: list[str] | None
    env_script: str | None
    display_content: str | None
    compact_instructions: str | None
    worktree_path: str | None
    elicitation_action: Literal["accept", "decline", "cancel"] | None
    elicitation_content: dict[str, Any] | None
    hooks: list[HookRun]
    """Each hook of the event, in configuration order."""
    findings: list[Finding]
    """What went wrong silently, in the configuration or in this run."""


class BackgroundResult(Record, hook=HookRun):
    """What a background hook said when it ended."""

    dispatch: int
    event: str
    hook: HookRun
    for_model: list[str]
    """Text for the model's next request."""
    wake: bool
    """Whether an idle model is to be woken for it."""


class PlannedHook(Hook):
    """Whether a hook would fire, and why."""

    fires: bool
    reason: str


class Explanation(Record, hooks=PlannedHook, findings=Finding):
    """Which hooks would fire, and what the rules and the mode say by themselves."""

    event: str
    subject: str | None
    """What matchers are compared with."""
    hooks: list[PlannedHook]
    permission: Permission | None
    because: str | None
    unsure: bool
    findings: list[Finding]
