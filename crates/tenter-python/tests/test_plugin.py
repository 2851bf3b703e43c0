"""The pytest plugin, as a project's own tests use it."""

import pytest


@pytest.fixture
def tenter_project(world, monkeypatch):
    world.hook("exit 2", file=world.home / ".claude/settings.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(world.home / ".claude"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    world.hook('cat; env; ls "$HOME"/.claude')
    return world.project


def test_hooks_see_neither_the_users_settings_nor_credentials(fire_event, tenter_options):
    [run] = fire_event(bash="ls").hooks
    assert run.source == "project"
    assert "PATH=" in run.stdout and "made-up" not in run.stdout
    assert list(tenter_options["managed_dir"].iterdir()) == []


def test_each_way_to_name_an_event(fire_event):
    assert '"tool_name":"Write"' in fire_event(write="a.py").hooks[0].stdout
    assert '"limit":3' in fire_event(read="a", fields={"tool_input.limit": 3}).hooks[0].stdout
    assert fire_event(prompt="hi").event == "UserPromptSubmit"
    assert fire_event(event="Stop", stop_hook_active=True).event == "Stop"


def test_the_project_can_be_configured(pytester, world):
    world.hook("exit 2", file=pytester.path / "app/.claude/settings.json")
    pytester.makeini("[pytest]\ntenter_project = app")
    pytester.makepyfile("def test_it(fire_event): assert fire_event(bash='ls').blocked")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
