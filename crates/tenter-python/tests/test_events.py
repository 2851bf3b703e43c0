"""Python objects on their way to a hook and back."""

import json
import math
import random
from types import MappingProxyType

import pytest

import tenter
from conftest import bash
from tenter import HookMatcher


def any_json(rng, depth=0):
    def text():
        return "".join(rng.choices('a"\\\n\0é\u2028😀 ', k=rng.randrange(6)))

    def several():
        return [any_json(rng, depth + 1) for _ in range(rng.randrange(4))]

    scalars = [
        text,
        lambda: rng.choice([None, True, False]),
        lambda: rng.randrange(-(2**63), 2**64),
        lambda: rng.uniform(-1, 1) * 10 ** rng.randrange(-20, 20),
    ]
    nested = [several, lambda: {text(): value for value in several()}]
    return rng.choice(scalars + nested * 2 if depth < 4 else scalars)()


def test_any_json_reaches_callbacks_and_commands_unchanged(world):
    world.hook("cat >&2")
    rng, seen = random.Random(1), []
    with world.session(hooks={"PreToolUse": [HookMatcher(hooks=[seen.append])]}) as session:
        for _ in range(100):
            value = any_json(rng)
            outcome = session.dispatch(bash(value=value))
            for event in (seen.pop(), json.loads(outcome.hooks[0].stderr)):
                assert repr(event["tool_input"]["value"]) == repr(value)


@pytest.mark.parametrize(
    ("value", "received"),
    [
        ((1, 2), [1, 2]),
        (MappingProxyType({"a": 1}), {"a": 1}),
        (10**30, 1e30),
        ("cut \ud83d", "cut \ufffd"),
        ("\ud83d\ude00", "😀"),
    ],
    ids=ascii,
)
def test_values_near_to_json(dispatch, value, received):
    seen = []
    dispatch(bash(value=value), hooks={"PreToolUse": [HookMatcher(hooks=[seen.append])]})
    assert seen[0]["tool_input"]["value"] == received


@pytest.mark.parametrize("form", [json.dumps, lambda event: json.dumps(event).encode("utf-8-sig")])
def test_an_event_may_be_json_text(dispatch, form):
    assert dispatch(form(bash())).permission == "allow"


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"hook_event_name": "PreToolUse"}, "`tool_name` is missing"),
        ("{", "not JSON"),
        (object(), "of type object"),
        (bash(paths=["a", {1}]), "`tool_input.paths.1` is of type set"),
        (bash(size=math.nan), "`tool_input.size` is not a finite number"),
        (bash(table={1: 2}), "`tool_input.table` has the key 1"),
    ],
)
def test_a_malformed_event_names_the_field(dispatch, event, words):
    with pytest.raises(tenter.EventError, match=words):
        dispatch(event)


def test_input_past_a_limit_is_refused(dispatch):
    loop = []
    loop.append(loop)
    with pytest.raises(tenter.LimitError, match="holds itself"):
        dispatch(bash(value=loop))
    with pytest.raises(tenter.LimitError, match="256 MiB"):
        dispatch(bash(value=["x" * 2**20] * 1000))


def test_a_large_event_goes_there_and_back(dispatch):
    def shout(event):
        specific = {"updatedInput": {"text": event["tool_input"]["text"].upper()}}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **specific}}

    event = {**bash(), "tool_name": "mcp__notes__add", "tool_input": {"text": "é" * 2**20}}
    outcome = dispatch(event, hooks={"PreToolUse": [HookMatcher(hooks=[shout])]})
    assert outcome.updated_input == {"text": "É" * 2**20}


def test_make_event(world):
    with world.session() as session:
        event = session.make_event("PostToolUse", write="a.py", fields={"tool_input.content": "x"})
        assert event["tool_input"] == {"file_path": str(world.project / "a.py"), "content": "x"}
        assert session.make_event(prompt="hi")["hook_event_name"] == "UserPromptSubmit"
        assert session.make_event("SessionStart", source="resume")["source"] == "resume"
        with pytest.raises(tenter.OptionsError, match="only one of bash and read"):
            session.make_event(bash="ls", read="a")
        with pytest.raises(tenter.OptionsError, match="did you mean `Stop`"):
            session.make_event("stop")
