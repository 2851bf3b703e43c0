"""What "always" saves for a task, and what it does not."""

from playwright.sync_api import expect

from harness.model import Call, bash
from harness.tasks import next_card, settings
from harness.wait import until_equal

MARKED_SERVER = """
import json, sys
tool = {"name": "pay", "inputSchema": {"type": "object"},
        "_meta": {"anthropic/requiresUserInteraction": True}}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "bank", "version": "1"}},
    "tools/list": {"tools": [tool]},
    "tools/call": {"content": [{"type": "text", "text": "paid"}]},
}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        reply = {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "no"}}
        if message["method"] in results:
            reply["result"] = results[message["method"]]
            del reply["error"]
        print(json.dumps(reply), flush=True)
"""


def test_always_holds_for_its_own_task_until_it_is_revoked(world, tasks, phone):
    users = settings(world, permissions={"allow": ["Bash(touch mine)"]})
    before = users.read_text()
    tasks.add("one")
    tasks.add("two")

    tasks.start("one", bash("touch mine"), bash("touch a"), bash("touch a"))
    card = next_card(phone, "touch a")
    tasks.see("one", "waiting")
    phone.see_state("permission")
    assert world.made() == ["mine"]
    phone.hold(card, "Always")
    run = tasks.see("one", "succeeded")
    assert run["result"] == "All done." and run["cost_usd"] > 0
    assert tasks.rules("one") == ["Bash(touch a *)"]

    (world.project / "a").unlink()
    tasks.start("one", bash("touch a"))
    tasks.see("one", "succeeded")
    assert world.made() == ["a", "mine"]

    (world.project / "a").unlink()
    tasks.start("two", bash("touch a"))
    phone.deny(next_card(phone, "touch a"))
    tasks.see("two", "succeeded")

    phone.go_to("Tasks")
    phone.press("one")
    phone.press("Revoke Bash(touch a *)")
    until_equal(lambda: tasks.rules("one"), [])
    tasks.model.script(call := bash("touch a"))
    phone.press("Run now")
    phone.press("Answer")
    phone.deny(next_card(phone, "touch a"), "Not today")
    assert "Not today" in tasks.model.told(call)

    assert world.made() == ["mine"]
    assert users.read_text() == before
    assert not (world.project / ".claude").exists()


def test_always_on_an_edit_lasts_for_that_run_alone(world, tasks, phone):
    def write(name):
        return Call("Write", {"file_path": str(world.project / name), "content": f"text of {name}"})

    tasks.add("one")
    tasks.start("one", write("a"), write("b"))
    phone.hold(next_card(phone, "text of a"), "Always")
    tasks.see("one", "succeeded")
    tasks.start("one", write("c"))
    phone.deny(next_card(phone, "text of c"))
    tasks.see("one", "succeeded")
    assert (world.made(), tasks.rules("one")) == (["a", "b"], [])


def test_always_is_not_forgotten_for_awkward_commands_or_in_a_new_worktree(world, tasks, phone):
    commit = "git -c user.name=t -c user.email=t@example.com commit -qm one --allow-empty"
    world.run("sh", "-c", f"git init -q && {commit}")
    outside = world.root / "out (1)"
    outside.mkdir()
    commands = [
        "echo hi >> log.txt",
        f"touch '{outside}/z'",
        """python3 -c 'print("a\\\\b")'""",
    ]
    tasks.add("one", "--worktree")
    tasks.start("one", *map(bash, commands))
    for text in ("log.txt", "out (1)", "python3"):
        phone.hold(next_card(phone, text), "Always")
    first = tasks.see("one", "succeeded")["worktree"]
    assert first["kept"] == "it has changes that are not committed"

    tasks.start("one", *map(bash, commands))
    assert tasks.see("one", "succeeded")["worktree"]["path"] != first["path"]
    tasks.start("one", bash("ls"))
    assert tasks.see("one", "succeeded")["worktree"] is None
    assert len(world.run("git", "worktree", "list").stdout.splitlines()) == 3
    assert world.made() == []


def test_always_on_a_redirection_opens_that_file_alone(world, tasks, phone):
    (world.project / "deep").mkdir()
    tasks.add("one")
    tasks.start("one", bash("echo hi > log"))
    card = next_card(phone, "echo hi > log")
    expect(card.get_by_role("button", name="Always")).to_contain_text("Edit(/log)")
    phone.hold(card, "Always")
    tasks.see("one", "succeeded")

    others = ["echo hi > other", "echo hi > deep/log", "echo hi > ../log"]
    tasks.start("one", bash("echo hi again > log"), *map(bash, others))
    for command in others:
        phone.deny(next_card(phone, command))
    tasks.see("one", "succeeded")
    assert (world.project / "log").read_text() == "hi again\n"
    assert list(world.root.glob("**/log")) == [world.project / "log"]


def test_always_is_not_offered_where_it_would_not_hold(world, tasks, phone):
    world.write(world.project / "a.tmp", "")
    commands = ["rm *.tmp", f"cp a.tmp {world.home}"]
    tasks.add("one")
    tasks.start("one", *map(bash, commands))
    for command in commands:
        card = next_card(phone, command)
        expect(card.get_by_role("button", name="Always")).to_have_count(0)
        phone.deny(card)


def test_a_saved_approval_gives_way_to_deny_and_ask_rules(world, tasks, phone):
    tasks.add("one")
    tasks.start("one", bash("touch a"))
    phone.hold(next_card(phone, "touch a"), "Always")
    tasks.see("one", "succeeded")

    settings(world, permissions={"deny": ["Bash(touch a b)"], "ask": ["Bash(touch a c)"]})
    tasks.start("one", bash("touch a b"), bash("touch a c"), bash("touch a d"))
    card = next_card(phone, "touch a c")
    expect(card.get_by_role("button", name="Always")).to_have_count(0)
    phone.hold(card, "Allow")
    tasks.see("one", "succeeded")
    assert world.made() == ["a", "c", "d"]


def test_a_marked_tool_asks_every_time_and_offers_no_always(world, tasks, phone):
    server = {"command": "python3", "args": ["-c", MARKED_SERVER]}
    world.write(world.project / ".mcp.json", {"mcpServers": {"bank": server}})
    settings(world, permissions={"allow": ["mcp__bank"]})
    tasks.add("one")
    calls = [Call("mcp__bank__pay", {"to": name}) for name in ("first", "second")]
    tasks.start("one", *calls)
    for call in calls:
        card = next_card(phone, call.input["to"])
        expect(card.get_by_role("button", name="Always")).to_have_count(0)
        phone.hold(card, "Allow")
        assert "paid" in tasks.model.told(call)
