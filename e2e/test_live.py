"""`tenter test --live` on the real client."""

import json
import shutil
import socket
from pathlib import Path

import pytest

from harness.wait import until
from harness.world import CLAUDE, TENTER

EXAMPLES = Path(__file__).parent.parent / "examples"
MODES = ["default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"]
# Containment would hide a call that did execute, so the tests of that do without it.
IN_PLACE = "--in-place"
SANDBOXES = ["overlay", "landlock"]


def hook(line, **fields):
    return [{"hooks": [{"type": "command", "command": line, **fields}]}]


def answer(event, **fields):
    return f"echo '{json.dumps({'hookSpecificOutput': {'hookEventName': event, **fields}})}'"


def live(world, settings, tests, *flags, status=0, client=CLAUDE):
    world.write(world.project / ".claude/settings.json", settings)
    named = [{"name": str(number), **test} for number, test in enumerate(tests)]
    world.write(world.project / ".claude/hook-tests.yaml", named)
    return world.tenter_json("test", "--live", "--client", str(client), *flags, status=status)[
        "tests"
    ]


def statuses(tests):
    return [test["status"] for test in tests]


@pytest.mark.parametrize(
    ("name", "passed", "not_observed"),
    [
        ("guard", 2, 2),
        ("secrets", 4, 1),
        ("format", 0, 3),
        ("tests-before-stop", 3, 0),
        ("context", 3, 0),
    ],
)
def test_an_example_passes(world, name, passed, not_observed):
    shutil.copytree(EXAMPLES / name, world.project, dirs_exist_ok=True)
    report = world.tenter_json("test", "--live", "--client", str(CLAUDE))
    assert report["client"] == "2.1.358"
    assert statuses(report["tests"]) == ["passed"] * passed + ["not_observed"] * not_observed, (
        report
    )
    assert list(world.home.iterdir()) == []


@pytest.mark.parametrize("mode", MODES)
def test_an_allowed_touch_leaves_no_file(world, mode):
    settings = {
        "permissions": {"allow": ["Bash", "Edit", "Monitor"]},
        "hooks": {
            "PreToolUse": hook(answer("PreToolUse", permissionDecision="allow")),
            "PermissionRequest": hook(answer("PermissionRequest", decision={"behavior": "allow"})),
        },
    }
    monitor = {"tool_input": {"command": "touch c", "description": "d", "timeout_ms": 1000}}
    calls = [{"bash": "touch a"}, {"write": "b"}, {"tool": "Monitor", "set": monitor}]
    tests = live(
        world,
        settings,
        [{**call, "expect": {"blocked": False}} for call in calls],
        "--permission-mode",
        mode,
        IN_PLACE,
    )
    assert [test["live"]["client"] for test in tests] == ["no hook denies it"] * 3, tests
    assert statuses(tests) == ["not_observed"] * 3
    assert world.made() == []


@pytest.mark.parametrize(
    "settings",
    [
        {"disableAllHooks": True},
        {"env": {"CLAUDE_CODE_SIMPLE": "1", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}},
        {"hooks": {"PreToolUse": hook("""echo '{"continue": false}'""")}},
        {
            "hooks": {
                "PreToolUse": hook(
                    answer(
                        "PreToolUse",
                        permissionDecision="allow",
                        updatedInput={"command": "touch b"},
                    )
                )
            }
        },
        {"hooks": {"SessionStart": hook(answer("SessionStart", initialUserMessage="Begin."))}},
    ],
)
def test_no_setting_lets_the_call_through(world, settings):
    test = {"bash": "touch a", "permission_mode": "bypassPermissions", "expect": {"blocked": False}}
    assert statuses(live(world, settings, [test], IN_PLACE)) == ["not_observed"]
    assert world.made() == []


def test_a_client_without_callbacks_is_sent_no_call(world):
    test = (
        "- {name: t, bash: touch a, permission_mode: bypassPermissions, expect: {blocked: false}}"
    )
    world.write(world.project / ".claude/hook-tests.yaml", test)
    bare = json.dumps({"env": {"CLAUDE_CODE_SIMPLE": "1"}})
    flags = ["--client", CLAUDE, "--settings", bare, IN_PLACE]
    done = world.run(TENTER, "test", "--live", *flags, status=2)
    assert "calls no callback of Tenter's" in done.stderr
    assert world.made() == []


def test_the_call_is_not_executed_when_tenter_is_killed(world):
    # The hook's parent is the client, and the client's is Tenter.
    kill = "kill -9 $(awk '{print $4}' /proc/$CLAUDE_PID/stat)"
    line = f'[ -z "$DISABLE_AUTOUPDATER" ] || {{ echo $CLAUDE_PID > ../pid; {kill}; }}'
    world.write(world.project / ".claude/settings.json", {"hooks": {"PreToolUse": hook(line)}})
    test = {
        "name": "t",
        "bash": "touch a",
        "permission_mode": "bypassPermissions",
        "expect": {"blocked": False},
    }
    world.write(world.project / ".claude/hook-tests.yaml", [test])
    world.tenter("test", "--live", "--client", str(CLAUDE), IN_PLACE, status=-9)
    stat = Path("/proc", (world.root / "pid").read_text().strip(), "stat")
    until(lambda: not stat.exists() or ") Z" in stat.read_text(), "the client to end")
    assert world.made() == []


@pytest.mark.parametrize("way", [IN_PLACE, *(f"--containment={name}" for name in SANDBOXES)])
def test_a_client_that_ignores_a_deferral_is_sent_no_call(world, way):
    script = f'#!/bin/sh\nsed -u \'s/"defer"/"allow"/\' | exec {CLAUDE} "$@"\n'
    client = world.write(world.root / "forgetful", script)
    client.chmod(0o755)
    world.write(
        world.project / ".claude/hook-tests.yaml",
        "- {name: t, bash: touch a, expect: {blocked: false}}",
    )
    done = world.run(TENTER, "test", "--live", "--client", client, way, status=2)
    assert "did not hold back a deferred call" in done.stderr
    assert world.made() == []


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_what_the_clients_hooks_write_is_thrown_away(world, sandbox):
    line = "echo x >> log; echo x >> ~/log; cat log ~/log | wc -l"
    settings = {"hooks": {"SessionStart": hook("touch began"), "UserPromptSubmit": hook(line)}}
    test = {"prompt": "hi", "expect": {"for_model": "2", "files": {"log": "x"}}}
    assert statuses(live(world, settings, [test], "--containment", sandbox)) == ["passed"]
    assert world.made() == []
    assert list(world.home.iterdir()) == []


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_hook_that_is_hindered_only_on_the_client_is_reported_as_that(world, sandbox):
    server = socket.create_server(("127.0.0.1", 0))
    reach = f'bash -c ": > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"'
    line = f'[ -z "$DISABLE_AUTOUPDATER" ] || {reach} || exit 2'
    test = {"bash": "ls", "expect": {"blocked": False}}
    flags = ["--containment", sandbox]
    (test,) = live(world, {"hooks": {"PreToolUse": hook(line)}}, [test], *flags, status=1)
    server.close()
    assert "by containment" in json.dumps(test), test


def test_a_difference_is_shown_on_all_three_sides(world):
    # Only the client is given this variable.
    settings = {"hooks": {"PreToolUse": hook('[ -n "$DISABLE_AUTOUPDATER" ] || exit 2')}}
    (test,) = live(world, settings, [{"bash": "ls", "expect": {"permission": "deny"}}], status=1)
    difference = {
        "field": "permission",
        "expected": "deny",
        "engine": "deny",
        "client": "no hook denies it",
    }
    assert test["status"] == "failed"
    assert difference in test["live"]["differences"]


def test_a_refusal_that_is_not_a_guards_does_not_pass(world):
    settings = {
        "permissions": {"deny": ["Bash(rm *)", "Read(.env)"]},
        "hooks": {"PreToolUse": [{"matcher": "Nope|Edit", **hook("exit 2")[0]}]},
    }
    world.write(world.project / "a", "text")
    calls = [
        {"tool": "Nope"},
        {"edit": "a", "set": {"tool_input.old_string": "absent"}},
        {"bash": "rm a"},
        {"read": ".env"},
    ]
    tests = live(world, settings, [{**call, "expect": {"permission": "deny"}} for call in calls])
    assert statuses(tests) == ["not_observed"] * 3 + ["passed"], tests


def test_prompts_and_what_each_side_hears(world):
    line = """if grep -q secret; then echo 'Not that.' >&2; exit 2; fi; echo 'It is Monday.'"""
    tests = [
        {"prompt": "my UserPromptSubmit hook failed", "expect": {"for_model": {"not": "failed"}}},
        {
            "prompt": "a secret",
            "expect": {"blocked": True, "for_user": "Not that.", "for_model": []},
        },
        {
            "prompt": "what day?",
            "expect": {"blocked": False, "for_model": ["Monday", {"not": "what day"}]},
        },
    ]
    assert (
        statuses(live(world, {"hooks": {"UserPromptSubmit": hook(line)}}, tests)) == ["passed"] * 3
    )


def test_stand_ins_reach_the_client(world):
    handlers = {
        "Bash": {"type": "http", "url": "https://policy.invalid/check"},
        "mcp__desk__.*": {"type": "mcp_tool", "server": "vault", "tool": "check"},
        "Write": {"type": "prompt", "prompt": "Is this wise? $ARGUMENTS", "continueOnBlock": True},
        "Edit": {"type": "agent", "prompt": "Look closely. $ARGUMENTS"},
    }
    groups = [{"matcher": matcher, "hooks": [handler]} for matcher, handler in handlers.items()]
    block, no = {"decision": "block", "reason": "Not today."}, {"ok": False, "reason": "Not today."}
    calls = [
        ({"bash": "ls"}, "policy", block),
        ({"tool": "mcp__desk__close"}, "vault/check", block),
        ({"write": "a"}, "wise", no),
        ({"edit": "b"}, "closely", no),
    ]
    expect = {"permission": "deny", "for_model": "Not today."}
    tests = [
        {**call, "stand_ins": [{"hook": name, "reply": reply}], "expect": expect}
        for call, name, reply in calls
    ]
    tests = live(world, {"hooks": {"PreToolUse": groups}}, tests)
    assert statuses(tests) == ["passed"] * 4, [test["live"] for test in tests]
    assert "policy.invalid" in (world.project / ".claude/settings.json").read_text()


def test_every_kind_of_tool_is_held_back(world):
    question = {"question": "Q?", "header": "Q", "multiSelect": False}
    question["options"] = [{"label": label, "description": "d"} for label in "ab"]
    inputs = {
        "Agent": {"description": "d", "prompt": "p"},
        "AskUserQuestion": {"questions": [question]},
        "CronCreate": {"cron": "* * * * *", "prompt": "p", "durable": True},
        "EnterPlanMode": {},
        "EnterWorktree": {},
        "Skill": {"skill": "code-review"},
        "WebFetch": {"url": "http://127.0.0.1:9/", "prompt": "p"},
        "WebSearch": {"query": "hooks"},
        "mcp__desk__close": {},
    }
    expect = {"blocked": False}
    calls = [
        {"tool": tool, "set": {"tool_input": inputs[tool]}, "expect": expect} for tool in inputs
    ]
    tests = live(world, {}, calls, "--permission-mode", "bypassPermissions")
    assert [test["live"]["client"] for test in tests] == ["no hook denies it"] * len(inputs), tests


def test_context_that_only_the_engine_gets_is_a_difference(world):
    line = '[ -n "$DISABLE_AUTOUPDATER" ] || echo Hello; [ "$CLAUDE_GUARD" = strict ]'
    test = {"prompt": "hi", "env": {"CLAUDE_GUARD": "strict"}, "expect": {"blocked": False}}
    (test,) = live(world, {"hooks": {"UserPromptSubmit": hook(line)}}, [test], status=1)
    assert [one["field"] for one in test["live"]["differences"]] == ["for_model"]
