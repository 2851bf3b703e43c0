"""A run from its start to its end, and the Tasks view."""

import datetime
import json
import re

from playwright.sync_api import expect

from harness.model import Call, Failure, bash
from harness.tasks import hook, is_running, next_card, settings
from harness.wait import until
from harness.world import TENTER


def test_a_run_starts_on_time_with_its_model_and_the_latest_prompt(world, tasks):
    tasks.model.script(*[Failure("No credit")] * 5)
    tasks.add("call", "--model", "my-model")
    world.write(world.home / ".claude/scheduled-tasks/call/SKILL.md", "---\n---\n--version\n")

    def is_set_for_soon():
        soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=2)
        return "Saved" in world.tenter(
            "task", "edit", "call", "--schedule", f"{soon:%FT%TZ}", status=None
        )

    # On a busy machine, the time can pass before it is saved.
    until(is_set_for_soon, "a time that is still to come")
    run = tasks.see("call", "failed")
    assert run["trigger"] == "schedule" and "No credit" in run["reason"]
    request = tasks.model.requests[0]
    assert request["model"] == "my-model" and "--version" in json.dumps(request["messages"])
    assert tasks.show("call")["next_run"] is None


def test_a_connected_client_gives_one_tile_and_one_card(world, tasks, board, phone):
    forward = hook(f"{TENTER} hook")
    settings(
        world, hooks=dict.fromkeys(["SessionStart", "PreToolUse", "PermissionRequest"], forward)
    )
    tasks.add("one")
    tasks.start("one", bash("touch a"))
    card = next_card(phone, "touch a")
    assert [(it["agent"], it["name"]) for it in board.sessions()] == [("task", "one")]
    expect(phone.cards).to_have_count(1)
    phone.hold(card, "Allow")
    phone.see_state("done", "All done.")


def test_a_question_and_a_late_subagent_reach_the_board(world, tasks, phone):
    options = [{"label": label, "description": "d"} for label in ("Red", "Blue")]
    question = {"question": "Colour?", "header": "Colour", "multiSelect": False, "options": options}
    ask = Call("AskUserQuestion", {"questions": [question]})
    tasks.model.script(bash("touch late"), subagent="SUB_a")
    tasks.add("one")
    tasks.start("one", ask, Call("Agent", {"description": "d", "prompt": "SUB_a"}), "Early words")

    card = next_card(phone, "Colour?")
    card.get_by_role("radio", name="Blue").check()
    phone.hold(card, "Send")
    assert "Blue" in tasks.model.told(ask)
    card = next_card(phone, "touch late")
    # Two requests of the main thread's before the subagent's one, and one after it.
    until(lambda: len(tasks.model.requests) == 4, "the main thread's turn to end")
    phone.hold(card, "Allow")
    assert tasks.see("one", "succeeded")["result"] == "All done."
    assert world.made() == ["late"]


def test_a_stopped_run_has_its_cost_and_leaves_no_tool_behind(world, tasks):
    tasks.add("one", "--permission-mode", "bypassPermissions")
    tasks.start("one", bash("tail -f /dev/null"))
    until(lambda: is_running(world, "^tail -f /dev/null"), "the tool")
    world.tenter("task", "stop", "one")
    tasks.see("one", "stopped")
    until(lambda: not is_running(world, "^tail -f /dev/null"), "the tool to end")
    assert tasks.history("one")[0]["cost_usd"] > 0


def test_the_page_adds_edits_pauses_stops_and_removes(world, tasks, phone):
    page, tap = phone.page, phone.press

    def fill(**values):
        for label, value in values.items():
            page.get_by_label(label, exact=True).fill(value)

    phone.go_to("Tasks")
    tap("New task")
    fill(Name="My Task", Schedule="0 9 31 2 *", Folder=str(world.project), Prompt="<b>Hi</b>")
    tap("Add task")
    expect(page.get_by_label("Schedule")).to_have_accessible_description(re.compile("no such date"))
    fill(Schedule="0 9 29 2 *")
    tap("Add task")
    tap("Pause")
    until(lambda: tasks.show("my-task")["paused"], "the pause")
    tap("my-task")
    expect(page.get_by_role("region", name="Prompt")).to_contain_text("<b>Hi</b>")
    tap("Edit")
    expect(page.get_by_label("Prompt")).to_have_value("<b>Hi</b>")
    world.tenter("task", "edit", "my-task", "--prompt", "From elsewhere")
    fill(Model="haiku")
    tap("Save")
    tap("Resume")
    until(lambda: not tasks.show("my-task")["paused"], "the task to resume")
    assert [tasks.show("my-task")[key] for key in ("model", "prompt")] == [
        "haiku",
        "From elsewhere",
    ]

    tasks.model.script(bash("touch a"))
    tap("Run now")
    history = page.get_by_role("region", name="History")
    expect(history).to_contain_text("Waiting for you")
    tap("Stop")
    expect(history).to_contain_text("Stopped")

    tasks.model.script("A line\n" * 50 + "The end")
    tap("Run now")
    expect(history).to_contain_text("Succeeded")
    expect(history.get_by_text("The end")).to_be_visible()
    phone.hold(page, "Remove")
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    assert world.made() == []
