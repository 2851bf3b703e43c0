"""Fixtures that fire events at a project's hooks, apart from whoever runs the tests."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import pytest

from . import Outcome, Session

# What programs need in order to start. Anything else may be a credential.
_KEPT = {"PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "SYSTEMROOT", "COMSPEC", "PATHEXT"}


class FireEvent(Protocol):
    """The type of the `fire_event` fixture. Its arguments are those of `Session.make_event`."""

    def __call__(self, event: str | None = None, **recipe: Any) -> Outcome: ...


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("tenter_project", "the project whose hooks are fired, from the rootdir")


@pytest.fixture
def tenter_project(pytestconfig: pytest.Config) -> Path:
    """The project whose hooks are fired: the `tenter_project` setting, or else the rootdir."""
    return pytestconfig.rootpath / str(pytestconfig.getini("tenter_project"))


@pytest.fixture
def tenter_options(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    """The arguments of `tenter_session`: an empty home and managed folder, and no credentials."""
    scratch = tmp_path_factory.mktemp("tenter")
    home, managed, transcript = scratch / "home", scratch / "managed", scratch / "transcript.jsonl"
    home.mkdir()
    managed.mkdir()
    transcript.touch()
    kept = {name: value for name, value in os.environ.items() if name in _KEPT}
    return {
        "trusted": True,
        "environment": {**kept, "HOME": str(home), "USERPROFILE": str(home)},
        "managed_dir": managed,
        "transcript_path": transcript,
        "watch": False,
        "dry": True,
    }


@pytest.fixture
def tenter_session(tenter_project: Path, tenter_options: dict[str, Any]) -> Iterator[Session]:
    """The session that `fire_event` uses. It lasts for one test."""
    with Session(tenter_project, **tenter_options) as session:
        yield session


@pytest.fixture
def fire_event(tenter_session: Session) -> FireEvent:
    """Fires an event and gives the outcome. The hooks really run; the tool call never does."""

    def fire(event: str | None = None, **recipe: Any) -> Outcome:
        __tracebackhide__ = True
        return tenter_session.dispatch(tenter_session.make_event(event, **recipe))

    return fire
