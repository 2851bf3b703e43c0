import asyncio
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import tenter
from conftest import bash, until

COMMAND = Path(sys.executable).parent / "tenter"


def timeless(report):
    return {**report, "hooks": [{**hook, "duration_ms": 0} for hook in report["hooks"]]}


def assert_attributes_are_its_json(record):
    fields = record.to_dict()
    assert {name.removesuffix("_") for name in record._names} - {"fix"} == set(fields) - {"fix"}
    for name in record._names:
        value, expected = getattr(record, name), fields.get(name.removesuffix("_"))
        parts = value if isinstance(value, list) else [value]
        if parts and hasattr(parts[0], "to_dict"):
            for part in parts:
                assert_attributes_are_its_json(part)
            parts = [part.to_dict() for part in parts]
            value = parts if isinstance(value, list) else parts[0]
        assert value == expected


def test_the_outcome_is_the_commands(world, dispatch):
    world.hook("echo unheard; echo no >&2; exit 2", **{"if": "Bash(ls)"})
    outcome = dispatch(bash())
    run = [COMMAND, "run", "--json", "--managed-dir", world.managed, "--project", world.project]
    printed = subprocess.run(run, input=json.dumps(bash()), capture_output=True, text=True).stdout
    assert {**timeless(outcome.to_dict()), "background": []} == timeless(json.loads(printed))
    assert (outcome.permission, outcome.hooks[0].if_) == ("deny", "Bash(ls)")
    assert pickle.loads(pickle.dumps(outcome)) == outcome
    assert "permission='deny'" in repr(outcome)


def test_the_command_is_a_native_program():
    assert not COMMAND.read_bytes().startswith(b"#!")
    assert tenter.__version__ in subprocess.check_output([COMMAND, "--version"], text=True)


def test_every_field_of_the_json_is_an_attribute(world):
    world.hook("echo unheard; no-such-program")
    world.hook("true", file=".claude/settings.local.json", **{"async": True})
    notices = []
    with world.session(observer=notices.append) as session:
        outcome = session.dispatch(bash())
        session.wait_background()
        records = [outcome, session.explain(bash()), *session.take_background(), *notices]
    assert outcome.for_nobody and outcome.findings
    assert len({type(record) for record in records}) == 8
    for record in records:
        assert_attributes_are_its_json(record)


def test_the_host_must_say_whether_it_trusts(world, dispatch):
    world.hook("touch ran")
    with pytest.raises(TypeError, match="trusted"):
        tenter.Session(world.project, managed_dir=world.managed)
    with pytest.raises(TypeError, match="True or False"):
        world.session(trusted="no")
    dispatch(bash(), trusted=False)
    assert not (world.project / "ran").exists()
    dispatch(bash())
    assert (world.project / "ran").exists()


def test_options_reach_the_engine(world, dispatch):
    world.hook("exit 2")
    hook = {"type": "command", "command": 'cat; echo "$WORD" >&2'}
    outcome = dispatch(
        bash(),
        settings={"hooks": {"PreToolUse": [{"hooks": [hook]}]}},
        setting_sources=["user"],
        environment={"HOME": str(world.home), "WORD": "héllo"},
        permission_mode="plan",
        session_id="s1",
        transcript_path=world.home / "t.jsonl",
    )
    [run] = outcome.hooks
    seen = json.loads(run.stdout)
    assert (run.source, run.stderr.strip()) == ("flag", "héllo")
    assert (seen["session_id"], seen["permission_mode"]) == ("s1", "plan")
    assert seen["transcript_path"] == str(world.home / "t.jsonl")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"permission_mode": "wild"}, tenter.OptionsError, "wild"),
        ({"setting_sources": ["users"]}, tenter.OptionsError, "users"),
        ({"plugin_dirs": ["nowhere"]}, tenter.OptionsError, "nowhere"),
        ({"plugin_dirs": "one"}, TypeError, "takes a list"),
        ({"settings": "nowhere.json"}, tenter.TenterError, "nowhere.json"),
    ],
)
def test_a_bad_option_is_named(world, options, error, words):
    with pytest.raises(error, match=words):
        world.session(**options)


def test_the_hosts_model_answers_prompt_hooks(world, dispatch):
    async def model(request):
        assert "Is it done?" in json.dumps(request["messages"])
        verdict = json.dumps({"ok": False, "reason": "not yet"})
        return {"content": [{"type": "text", "text": verdict}], "stop_reason": "end_turn"}

    settings = {"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}]}}
    outcome = dispatch({"hook_event_name": "Stop"}, settings=settings, model=model)
    assert outcome.blocked and "not yet" in outcome.for_model[0]


def test_notices_arrive_in_order_before_the_outcome(world):
    world.hook("true", statusMessage="Checking")
    notices = []
    with world.session(observer=notices.append) as session:
        for _ in range(20):
            outcome = session.dispatch(bash())
            started, hook_started, hook_ended, ended = notices
            assert isinstance(started, tenter.DispatchStarted)
            assert hook_started.hook.status_message == "Checking"
            assert hook_ended.hook.status == "success"
            assert ended.outcome == outcome
            notices.clear()


def test_a_failing_observer_costs_no_verdict(dispatch, caplog):
    assert dispatch(bash(), observer=lambda notice: 1 / 0).permission == "allow"
    assert "ZeroDivisionError" in caplog.text


def test_a_background_result_reaches_an_idle_loop(world):
    world.hook("echo late >&2; exit 2", asyncRewake=True)

    async def main():
        notices = asyncio.Queue()
        async with world.session(tenter.AsyncSession, observer=notices.put_nowait) as session:
            assert (await session.dispatch(bash())).hooks[0].status == "background"
            while not isinstance(notice := await notices.get(), tenter.Background):
                pass
            await session.wait_background()
            assert session.take_background() == [notice.result]
            assert notice.result.wake

    asyncio.run(main())


def test_changed_settings_apply_without_a_restart(world):
    world.hook("true")
    notices = []
    with world.session(observer=notices.append) as session:
        world.hook("exit 2")
        until(lambda: any(isinstance(notice, tenter.Reloaded) for notice in notices))
        assert session.dispatch(bash()).blocked
    for notice in notices:
        assert_attributes_are_its_json(notice)


def test_a_skill_brings_its_hooks(world):
    hooks = json.dumps({"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]})
    world.write(".claude/skills/careful/SKILL.md", f"---\nname: careful\nhooks: {hooks}\n---\n")
    with world.session() as session:
        assert not session.dispatch(bash()).blocked
        session.activate_skill("careful")
        assert session.dispatch(bash()).blocked
        with pytest.raises(tenter.OptionsError, match="no skill `careless`"):
            session.activate_skill("careless")


def test_permissions_are_applied_and_saved(world):
    rules = [{"toolName": "Bash", "ruleContent": "make"}]
    with world.session() as session:
        assert session.explain(bash("make")).permission == "ask"
        session.update_permissions(
            [
                dict(type="addRules", rules=rules, behavior="allow", destination="localSettings"),
                dict(type="setMode", mode="acceptEdits", destination="session"),
            ]
        )
        assert session.dispatch(bash("make")).permission == "allow"
        assert session.permission_mode == "acceptEdits"
        with pytest.raises(tenter.OptionsError, match="addRule"):
            session.update_permissions([{"type": "addRule"}])
    assert "Bash(make)" in (world.project / ".claude/settings.local.json").read_text()


def test_env_script(world):
    world.hook('echo "export A=1" >> "$CLAUDE_ENV_FILE"', "SessionStart")
    with world.session() as session:
        assert "export A=1" in session.dispatch(session.make_event("SessionStart")).env_script
        assert "export A=1" in session.env_script()


def test_findings_name_the_file(world):
    world.write(".claude/settings.json", "{")
    with world.session() as session:
        assert session.findings[0].file.endswith("settings.json")
