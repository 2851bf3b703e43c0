"""What the two sessions share: their options, and the methods that wait for no hook."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _native
from ._callbacks import Function, Hooks, register
from ._errors import OptionsError
from ._notices import Notice, Notifier
from ._records import BackgroundResult, Explanation, Finding

Event = Mapping[str, Any] | str | bytes
"""An event as hooks receive it: a mapping, or its JSON."""

StrPath = str | os.PathLike[str]
Document = StrPath | Mapping[str, Any]


class BaseSession:
    def __init__(
        self,
        project: StrPath,
        *,
        trusted: bool,
        hooks: Hooks | None = None,
        observer: Callable[[Notice], object] | None = None,
        environment: Mapping[str, str] | None = None,
        managed_dir: StrPath | None = None,
        settings: Document | None = None,
        setting_sources: str | Iterable[str] = ("user", "project", "local"),
        plugin_dirs: Iterable[StrPath] = (),
        mcp_configs: Iterable[Document] = (),
        permission_mode: str | None = None,
        session_id: str | None = None,
        transcript_path: StrPath | None = None,
        spill_dir: StrPath | None = None,
        model: Callable[[dict[str, Any]], object] | None = None,
        refusal_fallback: str | None = None,
        watch: bool = True,
        dry: bool = False,
        warm: bool = False,
    ) -> None:
        """Loads the settings and plugins that Claude Code would load in `project`.

        Args:
            trusted: Whether the person has agreed to run this project's hooks, which are arbitrary
                code. If not, no configured hook runs and the project's allow rules are ignored.
            hooks: Callbacks, as for `claude-agent-sdk`.
            observer: Is given every `Notice`. It must be quick, and must not dispatch.
            environment: For the engine and its hooks. By default, a copy of `os.environ`.
            managed_dir: Replaces the system's folder of managed settings.
            settings: As `--settings`: a path, JSON or a mapping.
            setting_sources: As `--setting-sources`.
            plugin_dirs: As `--plugin-dir`.
            mcp_configs: As `--mcp-config`: paths, JSON or mappings.
            permission_mode: For events that name none. By default, the settings' `defaultMode`.
            session_id: For events that have none. By default, a new one.
            transcript_path: For events that name none. By default, where Claude Code keeps it.
            spill_dir: Where text over the cap is saved. By default, where Claude Code saves it.
            model: Answers `prompt` and `agent` hooks in place of the Messages API: it takes the
                body of a request and gives the body of the response. It may be async.
            refusal_fallback: The model that takes over when another refuses a hook's request.
            watch: Whether to reload settings, and to fire ConfigChange and FileChanged.
            dry: Save no `updatedPermissions`, count no Stop continuations, and wait for every
                PermissionRequest hook. For tools that fire unrelated events at one session.
            warm: Keep the standbys of hooks that begin with `tenter warm --` in this process.
        """
        if not isinstance(trusted, bool):
            raise TypeError(f"`trusted` must be True or False, not {trusted!r}")
        if not isinstance(setting_sources, str):
            setting_sources = ",".join(setting_sources)
        host_model = None if model is None else Function(model)
        self._functions = {id(host_model): host_model} if host_model else {}
        self._native = _native.Session(
            {
                "project": project,
                "trusted": trusted,
                "environment": dict(os.environ if environment is None else environment),
                "managed_dir": managed_dir,
                "settings": None if settings is None else _document(settings),
                "setting_sources": setting_sources,
                "plugin_dirs": _several("plugin_dirs", plugin_dirs),
                "mcp_configs": list(map(_document, _several("mcp_configs", mcp_configs))),
                "permission_mode": permission_mode,
                "session_id": session_id,
                "transcript_path": transcript_path,
                "spill_dir": spill_dir,
                "model": id(host_model) if host_model else None,
                "refusal_fallback": refusal_fallback,
                "observed": observer is not None,
                "watch": watch,
                "dry": dry,
                "warm": warm,
            }
        )
        # Also runs at the interpreter's exit, so that no hook outlives the host.
        self._finalizer = weakref.finalize(self, self._native.close)
        self._notifier = None if observer is None else Notifier(self._native, observer)
        self._prepare()
        try:
            self.add_hooks(hooks or {})
        except BaseException:
            self._finalizer()
            raise

    def _prepare(self) -> None:
        """Sets up what a subclass adds."""

    def _listen(self) -> None:
        """Starts reading the engine's mailbox, which carries calls to the host and notices."""

    @property
    def id(self) -> str:
        """The id given to events that have none."""
        return self._native.id()

    @property
    def permission_mode(self) -> str:
        """The mode for events that name none. A hook's `updatedPermissions` can change it."""
        return self._native.permission_mode()

    @property
    def findings(self) -> list[Finding]:
        """The faults in the configuration now in force."""
        return list(map(Finding, self._native.findings()))

    def add_hooks(self, hooks: Hooks) -> None:
        """Adds callbacks for the rest of the session. No policy switch turns them off."""
        self._native.add_callbacks(register(hooks, self._functions))
        if self._finalizer.alive and (self._functions or self._notifier):
            self._listen()

    def explain(self, event: Event) -> Explanation:
        """Which hooks would fire on an event, and why. Nothing runs."""
        return Explanation(self._native.explain(event))

    def make_event(
        self,
        event: str | None = None,
        *,
        bash: str | None = None,
        write: StrPath | None = None,
        edit: StrPath | None = None,
        read: StrPath | None = None,
        tool: str | None = None,
        prompt: str | None = None,
        fields: Mapping[str, Any] | None = None,
        **more_fields: Any,
    ) -> dict[str, Any]:
        """Builds a complete, realistic event, as the flags of `tenter run` do.

        `event` is by default PreToolUse, or UserPromptSubmit for a prompt. Paths start at the
        project. The keys of `fields` may be dotted paths, such as `tool_input.timeout`.
        """
        given = dict(bash=bash, write=write, edit=edit, read=read, tool=tool, prompt=prompt)
        topics = [(kind, os.fspath(text)) for kind, text in given.items() if text is not None]
        if len(topics) > 1:
            raise OptionsError(f"give only one of {' and '.join(dict(topics))}")
        topic = topics[0] if topics else None
        return self._native.make_event(event, topic, {**more_fields, **(fields or {})})

    def activate_skill(self, name: str) -> None:
        """Registers a skill's hooks for the rest of the session."""
        self._native.activate_skill(name)

    def update_permissions(self, updates: Iterable[Mapping[str, Any]]) -> None:
        """Applies and saves changes of the form of `updatedPermissions`, as on "always allow"."""
        self._native.update_permissions(_several("updates", updates))

    def take_background(self) -> list[BackgroundResult]:
        """The results of the background hooks that have ended since the last call."""
        return list(map(BackgroundResult, self._native.take_background()))

    def env_script(self) -> str:
        """What hooks have written to `CLAUDE_ENV_FILE`: run it before each shell command."""
        return self._native.env_script()


def _document(given: Document) -> str:
    return json.dumps(dict(given)) if isinstance(given, Mapping) else os.fspath(given)


def _several(name: str, given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | os.PathLike | Mapping):
        raise TypeError(f"`{name}` takes a list, not one {type(given).__name__}")
    return list(given)
