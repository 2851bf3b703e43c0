"""Callbacks, written with the real `claude-agent-sdk`'s types. Its client is never started."""

import asyncio
import functools
import sys
import threading

import pytest
from claude_agent_sdk import ClaudeAgentOptions, HookContext, HookInput, HookJSONOutput, HookMatcher

import tenter
from conftest import bash

PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "hi"}
DENIAL = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "not today",
    }
}


def on(event, *functions, **matcher):
    """Hooks as they stand in the SDK's options."""
    return ClaudeAgentOptions(hooks={event: [HookMatcher(hooks=list(functions), **matcher)]}).hooks


def answering(answer):
    async def callback(input_data, tool_use_id, context):
        return answer

    return callback


def test_a_callback_gets_the_sdks_three_arguments(dispatch):
    calls = []

    async def guard(data: HookInput, use_id: str | None, context: HookContext) -> HookJSONOutput:
        calls.append((data["hook_event_name"], "cwd" in data, use_id, context))
        await asyncio.sleep(0)
        return DENIAL if use_id else {}

    outcome = dispatch(bash(), hooks=on("PreToolUse", guard, matcher="Bash"))
    assert (outcome.permission, outcome.reason) == ("deny", "not today")
    assert outcome.hooks[0].handler.endswith("guard")
    assert not dispatch(bash(), hooks=on("PreToolUse", guard, matcher="Write|Edit")).blocked
    assert not dispatch(PROMPT, hooks=on("UserPromptSubmit", guard)).blocked
    context = HookContext(signal=None)
    assert calls == [
        ("PreToolUse", True, "toolu_1", context),
        ("UserPromptSubmit", True, None, context),
    ]


def test_keys_that_are_python_keywords(dispatch):
    halt = answering({"continue_": False, "stopReason": "enough"})
    outcome = dispatch(PROMPT, hooks=on("UserPromptSubmit", halt))
    assert (outcome.halt, outcome.stop_reason) == (True, "enough")
    detach = answering({"async_": True, "asyncTimeout": 5000})
    outcome = dispatch(bash(), hooks=on("PreToolUse", detach, on_failure="block"))
    assert not outcome.blocked and '"async":true' in outcome.hooks[0].stdout


class Guard:
    async def __call__(self, data, tool_use_id, context):
        return DENIAL

    def method(self, data, tool_use_id, context):
        return DENIAL


@pytest.mark.parametrize(
    "function",
    [
        Guard(),
        Guard().method,
        functools.partial(Guard.__call__, None),
        lambda *arguments: Guard()(*arguments),
        lambda event: DENIAL,
    ],
)
def test_any_callable_will_do(dispatch, function):
    assert dispatch(bash(), hooks=on("PreToolUse", function)).reason == "not today"


async def raises(data, tool_use_id, context):
    raise KeyError("boom")


async def cancels_itself(data, tool_use_id, context):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (raises, "KeyError: 'boom'"),
        (cancels_itself, "cancelled"),
        (lambda event: next(iter([])), "StopIteration"),
        (lambda event: sys.exit(2), "SystemExit"),
        (answering("deny"), "returned str"),
        (answering({"reason": {1}}), "`reason` is of type set"),
        (answering({"decision": "Block"}), "decision"),
    ],
)
def test_a_failure_counts_as_silence_unless_it_is_to_block(dispatch, function, problem):
    outcome = dispatch(bash(), hooks=on("PreToolUse", function))
    assert (outcome.permission, outcome.hooks[0].status) == ("allow", "failed")
    assert problem in outcome.hooks[0].problem
    assert dispatch(bash(), hooks=on("PreToolUse", function, on_failure="block")).blocked


def test_none_blocks_only_where_failures_do(dispatch):
    assert not dispatch(bash(), hooks=on("PreToolUse", answering(None))).blocked
    assert dispatch(bash(), hooks=on("PreToolUse", answering(None), on_failure="block")).blocked


@pytest.mark.parametrize(
    ("event", "blocked"), [(bash(), True), (PROMPT, True), ({"hook_event_name": "Stop"}, False)]
)
def test_a_timeout_blocks_calls_and_prompts(dispatch, event, blocked):
    release = threading.Event()

    async def sleeps(data, tool_use_id, context):
        await asyncio.sleep(300)

    hooks = on(event["hook_event_name"], sleeps, lambda _: release.wait(), timeout=0.05)
    outcome = dispatch(event, hooks=hooks)
    release.set()
    assert outcome.blocked == blocked
    assert [run.status for run in outcome.hooks] == ["timed_out", "timed_out"]


def test_a_callback_runs_on_the_callers_loop_and_is_cancelled_with_its_dispatch(world):
    async def main():
        loops, cancelled = asyncio.Queue(), asyncio.Event()

        async def sleeps(data, tool_use_id, context):
            loops.put_nowait(asyncio.get_running_loop())
            try:
                await asyncio.sleep(300)
            finally:
                cancelled.set()

        async with world.session(tenter.AsyncSession, hooks=on("PreToolUse", sleeps)) as session:
            task = asyncio.create_task(session.dispatch(bash()))
            assert await loops.get() is asyncio.get_running_loop()
            task.cancel()
            await asyncio.wait_for(cancelled.wait(), 20)

    asyncio.run(main())


def test_callbacks_run_side_by_side_whatever_the_policy(world, dispatch):
    world.write(world.managed / "managed-settings.json", {"disableAllHooks": True})
    both = threading.Barrier(2, timeout=20)
    hooks = on("PreToolUse", *[lambda event: {"systemMessage": str(both.wait())}] * 2)
    assert [run.status for run in dispatch(bash(), hooks=hooks).hooks] == ["success", "success"]


def test_a_callback_may_dispatch_where_that_cannot_deadlock(world):
    async def awaits(event):
        return {"systemMessage": (await session.dispatch(bash())).permission}

    async def main():
        async with session:
            return await session.dispatch(PROMPT)

    session = world.session(tenter.AsyncSession, hooks=on("UserPromptSubmit", awaits))
    assert "allow" in asyncio.run(main()).for_user[0]

    session = world.session(hooks=on("UserPromptSubmit", awaits))
    with session:
        assert "needs an AsyncSession" in session.dispatch(PROMPT).hooks[0].problem


@pytest.mark.parametrize(
    ("hooks", "words"),
    [
        (on("PreToolUs", raises), "did you mean `PreToolUse`"),
        (on("Stop", raises, timeout=0), "above zero"),
        (on("Stop", raises, on_failure="deny"), "on_failure"),
        (on("Stop", lambda one, two: {}), "must take"),
        (on("Stop", "guard.sh"), "not a function"),
        ({"Stop": [raises]}, "not a HookMatcher"),
    ],
)
def test_a_bad_registration_adds_nothing(world, hooks, words):
    with world.session() as session:
        with pytest.raises(tenter.OptionsError, match=words):
            session.add_hooks({**on("PreToolUse", Guard()), **hooks})
        assert session.dispatch(bash()).hooks == []
