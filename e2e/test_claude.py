"""The interactive Claude Code, answered from a phone."""

import contextlib
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from harness.agents import Claude
from harness.model import LAST_WORDS, Call, Failure, bash
from harness.wait import PATIENCE, until, until_equal
from harness.world import CLAUDE


@pytest.fixture
def session(world, claude, phone):
    """A connected client at its prompt, with its tile on the phone."""
    world.tenter("connect", "claude")
    claude.start()
    phone.see_state("idle")
    return claude


def see_turn_end(session, phone, state="done"):
    """No card lingers, in the page or the terminal, and the tile is at rest."""
    expect(phone.cards).to_have_count(0)
    phone.see_state(state, LAST_WORDS if state == "done" else None)
    session.see_no(session.DIALOG)
    assert not session.shows(r"hook (error|failed)")


def decisions(world):
    entries = world.tenter_json("board", "audit")["entries"]
    return [it["decision"] for it in reversed(entries) if it["tool"]]


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": "An option"} for label in labels]
    return {"question": text, "header": "Choice", "multiSelect": multiple, "options": options}


def test_allow(world, model, session, phone, board):
    call = bash("touch allowed && echo it-ran")
    session.say("make a file", call)
    card = phone.card("touch allowed && echo it-ran")
    phone.see_state("permission")
    session.see(session.DIALOG)
    assert [(it["agent"], it["state"]) for it in board.sessions()] == [("claude", "permission")]
    assert world.made() == []

    phone.hold(card, "Allow")
    assert model.told(call) == "it-ran"
    assert world.made() == ["allowed"]
    see_turn_end(session, phone)
    assert decisions(world) == ["allow"]


def test_deny(world, model, session, phone):
    call = bash("touch denied")
    session.say("make a file", call)
    phone.deny(phone.card("touch denied"), "Use the other folder")
    assert "Use the other folder" in model.told(call)
    see_turn_end(session, phone)
    assert world.made() == []
    assert decisions(world) == ["deny"]


def test_always(world, model, session, phone):
    world.write(world.project / "bin/tool", '#!/bin/sh\ntouch "$2"\n').chmod(0o755)
    first, second = bash("bin/tool make one"), bash("bin/tool make two")
    session.say("make two files", first, second)
    card = phone.card("bin/tool make one")
    expect(card).to_contain_text("Bash(bin/tool make *)")
    expect(card).to_contain_text(".claude/settings.local.json")

    phone.hold(card, "Always")
    model.told(second)
    see_turn_end(session, phone)
    assert world.made() == ["one", "two"]
    saved = json.loads((world.project / ".claude/settings.local.json").read_text())
    assert saved["permissions"]["allow"] == ["Bash(bin/tool make *)"]
    assert decisions(world) == ["always"]


def test_an_edit_is_shown_as_a_diff(world, model, session, phone):
    path = world.write(world.project / "notes.txt", "apples\n")
    edit = Call("Edit", {"file_path": str(path), "old_string": "apples", "new_string": "pears"})
    session.say("change the notes", Call("Read", {"file_path": str(path)}), edit)
    card = phone.card("notes.txt")
    expect(card.locator(".content")).to_contain_text(re.compile(r"apples.*pears", re.S))
    phone.hold(card, "Allow")
    see_turn_end(session, phone)
    assert path.read_text() == "pears\n"


def test_questions(model, session, phone):
    questions = [
        question("Which colour?", "Red", "Blue"),
        question("Which extras?", "Bell", "Lamp, front", "Rack", multiple=True),
        question("Which name?", "Swift", "Heron"),
    ]
    call = Call("AskUserQuestion", {"questions": questions})
    session.say("ask me", call)
    card = phone.card("Which colour?")
    phone.see_state("question")
    card.get_by_role("radio", name="Blue").check()
    card.get_by_role("checkbox", name="Bell").check()
    card.get_by_role("checkbox", name="Lamp, front").check()
    card.get_by_role("group", name="Which name?").get_by_role("textbox").fill("Kestrel")

    phone.hold(card, "Send")
    told = model.told(call)
    assert '"Which colour?"="Blue"' in told
    assert re.search(r'"Which extras\?"="Bell, \\?"Lamp, front\\?""', told)
    assert '"Which name?"="Kestrel"' in told
    see_turn_end(session, phone)


@pytest.mark.parametrize("approval", ["Approve plan", "Always"])
def test_a_plan_is_sent_back_and_then_approved(world, model, claude, phone, approval):
    def write_plan(request):
        path = re.findall(r"/[\w/]+/\.claude/plans/[\w-]+\.md", json.dumps(request))[-1]
        return Call("Write", {"file_path": path, "content": "# Plan\n\n1. Prune the trees\n"})

    world.tenter("connect", "claude")
    claude.start(mode="plan")
    first, second = Call("ExitPlanMode", {}), Call("ExitPlanMode", {})
    work = Call("Write", {"file_path": str(world.project / "pruned"), "content": ""})
    claude.say("plan it", write_plan, first, second, work)

    sent_back = phone.card("Prune the trees").get_attribute("data-request")
    phone.deny(phone.card("Prune the trees"), "Water them too")
    assert "Water them too" in model.told(first)
    expect(phone.page.locator(f'[data-request="{sent_back}"]')).to_have_count(0)
    assert world.made() == []

    phone.hold(phone.card("Prune the trees"), approval)
    assert "approved your plan" in model.told(second)
    if approval != "Always":
        phone.hold(phone.card("Create a file"), "Allow")
    see_turn_end(claude, phone)
    assert world.made() == ["pruned"]


def test_the_terminal_answers_first(world, model, session, phone):
    # No hook reports the Yes, and the call cannot end until the card has gone.
    call = bash("touch started; until [ -e released ]; do sleep 0.1; done")
    session.say("make a file", call)
    phone.card("touch started")
    session.answer("1")
    until_equal(world.made, ["started"])
    expect(phone.cards).to_have_count(0)
    phone.see_state("tool")

    (world.project / "released").touch()
    model.told(call)
    see_turn_end(session, phone)
    assert decisions(world) == []


def test_escape_in_a_dialog(world, model, session, phone):
    call = bash("touch escaped")
    session.say("make a file", call)
    phone.card("touch escaped")
    session.answer("Escape")
    see_turn_end(session, phone, "idle")

    session.say("carry on")
    assert "rejected" in model.told(call)
    see_turn_end(session, phone)
    assert world.made() == []


def test_escape_while_the_model_thinks(session, phone):
    may_reply = threading.Event()
    session.say("think hard", lambda _: may_reply.wait(PATIENCE) and "Too late.")
    phone.see_state("thinking", "think hard")
    session.press("Escape")
    see_turn_end(session, phone, "idle")
    may_reply.set()


def test_escape_during_a_call(world, session, phone):
    session.say("take your time", bash("touch started; sleep 600"))
    phone.hold(phone.card("touch started"), "Allow")
    until_equal(world.made, ["started"])
    phone.see_state("tool")
    session.press("Escape")
    see_turn_end(session, phone, "idle")


def test_an_error_of_the_api(session, phone):
    session.say("go on", Failure("out of cheese"))
    phone.see_state("error", "out of cheese")


def ask_to_read_three_files(world, session, phone):
    reads = {
        name: Call("Read", {"file_path": str(world.write(world.root / name, f"inside-{name}"))})
        for name in ("ash.txt", "birch.txt", "cedar.txt")
    }
    session.say("read them", list(reads.values()))
    expect(phone.cards).to_have_count(3)
    return reads


def test_three_requests_at_once(world, model, session, phone):
    reads = ask_to_read_three_files(world, session, phone)
    phone.hold(phone.card("cedar.txt"), "Allow")
    expect(phone.cards).to_have_count(2)
    phone.deny(phone.card("ash.txt"), "Not that one")
    expect(phone.cards).to_have_count(1)
    phone.hold(phone.card("birch.txt"), "Allow")

    assert "inside-cedar.txt" in model.told(reads["cedar.txt"])
    assert "inside-birch.txt" in model.told(reads["birch.txt"])
    assert "Not that one" in model.told(reads["ash.txt"])
    assert "inside-ash.txt" not in json.dumps(model.requests)
    see_turn_end(session, phone)


def test_escape_withdraws_three_requests(world, model, session, phone):
    ask_to_read_three_files(world, session, phone)
    session.answer("Escape")
    see_turn_end(session, phone, "idle")
    assert "inside-" not in json.dumps(model.requests)


def test_an_answer_reaches_only_its_own_session(world, model, session, phone, board):
    theirs, ours = bash("touch same"), bash("touch same")
    with contextlib.closing(Claude(world, model)) as other:
        other.start("--name", "other-one")
        other.say("make a file", theirs)
        session.say("make a file", ours)
        expect(phone.cards).to_have_count(2)

        phone.deny(phone.card("other-one"), "Not you")
        assert "Not you" in model.told(theirs)
        until_equal(board.states, ["permission", "done"])
        session.see(session.DIALOG)
        assert ours.id not in model.results


def test_a_script_is_not_kept_waiting(world, model, claude, phone):
    world.tenter("connect", "claude")
    call = bash("touch unattended")
    model.script(call)
    done = world.run(CLAUDE, "-p", "--permission-mode", "manual", "make a file")
    assert LAST_WORDS in done.stdout
    assert world.made() == []
    expect(phone.cards).to_have_count(0)
    expect(phone.tiles).to_have_count(0)


def delegate(session, *steps):
    session.model.script(*steps, subagent="SUB_helper")
    task = {"description": "Help", "prompt": "SUB_helper", "subagent_type": "general-purpose"}
    session.say("delegate it", Call("Agent", task), "It runs in the background.")
    session.see("It runs in the background")


def test_a_background_subagent(world, model, session, phone):
    call = bash("touch delegated")
    delegate(session, call)
    # The main thread has stopped, and the request outlives that.
    card = phone.card("touch delegated")
    expect(card).to_contain_text("general-purpose")
    phone.see_state("permission")
    assert not session.shows(session.DIALOG)

    phone.hold(card, "Allow")
    model.told(call)
    assert world.made() == ["delegated"]
    see_turn_end(session, phone)


def test_a_subagents_request_is_sent_to_the_terminal(world, model, session, phone):
    call = bash("touch delegated")
    delegate(session, call)
    phone.card("touch delegated").get_by_role("button", name="Answer in terminal").tap()
    session.see(session.DIALOG)
    assert world.made() == []
    session.answer("1")
    model.told(call)
    assert world.made() == ["delegated"]
    see_turn_end(session, phone)


def test_with_nobody_looking_a_subagent_asks_in_the_terminal(world, model, claude, board):
    world.tenter("connect", "claude")
    claude.start()
    call = bash("touch delegated")
    delegate(claude, call)
    claude.see(claude.DIALOG)
    until_equal(board.states, ["permission"])
    claude.answer("1")
    model.told(call)
    until_equal(board.states, ["done"])


def test_clear_keeps_one_tile(world, session, phone, board):
    session.say("say something")
    see_turn_end(session, phone)
    [before] = board.sessions()

    session.enter("/clear")
    until(lambda: before["id"] not in [it["id"] for it in board.sessions()], "a new session")
    phone.see_state("idle")
    expect(phone.tiles).not_to_contain_text(LAST_WORDS)

    session.say("make a file", bash("touch afresh"))
    phone.hold(phone.card("touch afresh"), "Allow")
    see_turn_end(session, phone)
    assert world.made() == ["afresh"]

    session.enter("/exit")
    expect(phone.tiles).to_have_count(0)


def test_the_client_is_killed_during_a_request(world, session, phone, board):
    session.say("make a file", bash("touch never"))
    phone.card("touch never")
    session.kill()
    expect(phone.cards).to_have_count(0)
    expect(phone.tiles).to_have_count(0)
    assert board.sessions() == []
    until_equal(world.forwarders, [])
    assert world.made() == []


def test_the_board_is_killed_during_a_request(world, model, session, phone, board):
    call = bash("touch undecided")
    session.say("make a file", call)
    phone.card("touch undecided")
    board.kill()
    phone.see_link("lost")
    until_equal(world.forwarders, [])

    # The same phone finds the session again, still waiting, with nothing left to answer.
    board.start()
    phone.see_link("live")
    expect(phone.cards).to_have_count(0)
    phone.see_state("permission")
    session.see(session.DIALOG)
    assert (world.made(), model.results, decisions(world)) == ([], {}, [])

    session.answer("1")
    model.told(call)
    assert world.made() == ["undecided"]
    see_turn_end(session, phone)
