"""The screens of tasks: a double tap is one act, and nothing that is typed or kept is lost."""

import contextlib
import re
import sqlite3

from playwright.sync_api import expect

from harness.model import bash
from harness.tasks import next_card
from harness.wait import until


def fill(phone, **values):
    for label, value in values.items():
        phone.page.get_by_label(label, exact=True).fill(value)


def button(phone, name):
    return phone.page.get_by_role("button", name=name, exact=True)


def record_changes(phone):
    """Gives a list that grows with each call by which the page changes a task."""
    changes = []
    phone.page.on("request", lambda it: it.method == "GET" or changes.append(it.method))
    return changes


def test_add_task_twice_adds_one_and_starts_none(world, tasks, phone):
    phone.page.set_viewport_size({"width": 360, "height": 640})
    for number in range(5):
        tasks.add(f"old-{number}")
    phone.go_to("Tasks")
    phone.press("New task")
    fill(phone, Name="new", Schedule="manual", Folder=f"{world.project} ", Prompt="Hi")
    changes = record_changes(phone)

    def put_run_now_under_the_finger():
        run_now = button(phone, "Run now").nth(3)
        run_now.evaluate(
            "(e, y) => scrollBy(0, e.getBoundingClientRect().top + 20 - y)", point["y"]
        )
        expect(run_now).to_be_enabled()

    point = phone.aim_at(button(phone, "Add task"))
    phone.double_tap(button(phone, "Add task"), put_run_now_under_the_finger)
    phone.press("new")
    expect(phone.page.get_by_text("It has not run yet")).to_be_visible()
    assert changes == ["POST"]


def test_run_now_pause_and_revoke_twice_are_each_one_act(tasks, phone):
    tasks.add("one")
    tasks.start("one", bash("touch a"), bash("touch b"))
    for command in ("touch a", "touch b"):
        phone.hold(next_card(phone, command), "Always")
    tasks.see("one", "succeeded")
    rules = tasks.rules("one")
    tasks.model.script(bash("mkdir c"))
    phone.go_to("Tasks")
    phone.press("one")
    changes = record_changes(phone)

    def twice(name, successor):
        ready = expect(button(phone, successor)).to_be_enabled
        gone = expect(button(phone, name)).to_be_hidden
        phone.double_tap(button(phone, name), lambda: gone() or ready())

    twice(f"Revoke {rules[0]}", f"Revoke {rules[1]}")
    twice("Pause", "Resume")
    twice("Run now", "Stop")
    tasks.see("one", "waiting")
    assert changes == ["DELETE", "PATCH", "POST"]
    assert (tasks.rules("one"), tasks.show("one")["paused"]) == (rules[1:], True)


def test_a_new_task_survives_a_request_back_and_a_reload(tasks, phone, script):
    prompt = phone.page.get_by_label("Prompt")
    phone.go_to("Tasks")
    phone.press("New task")
    fill(phone, Name="new", Prompt="Half a thought")
    script.ask_to_run("make")
    phone.tap(phone.page.get_by_role("button", name="1 waiting"))
    phone.card("make")
    phone.page.go_back()
    expect(prompt).to_have_value("Half a thought")
    phone.page.reload()
    expect(prompt).to_have_value("Half a thought")

    phone.hold(phone.page, "Discard")
    phone.press("New task")
    expect(prompt).to_have_value("")


def test_an_error_is_a_sentence_beside_its_field(world, tasks, phone):
    phone.go_to("Tasks")
    phone.press("New task")
    described = expect(phone.page.get_by_label("Schedule")).to_have_accessible_description
    described(re.compile(r"In \S+ time"))
    fill(phone, Name="new", Folder="code", Prompt="Hi")
    phone.press("Add task")
    folder = phone.page.get_by_label("Folder")
    expect(folder).to_have_accessible_description(
        re.compile(r"Give the folder's whole path, not code ?\.")
    )
    expect(folder).to_be_in_viewport()


def test_the_prompt_of_a_removed_task_is_shown_before_it_is_replaced(world, tasks, phone):
    tasks.add("one")
    world.tenter("task", "remove", "one")
    phone.go_to("Tasks")
    phone.press("New task")
    fill(phone, Name="one", Schedule="manual", Folder=str(world.project), Prompt="Something new")
    phone.press("Add task")
    expect(phone.page.get_by_role("alert").filter(has_text="Do one.")).to_be_visible()
    phone.press("Replace it with mine")
    expect(phone.page.locator(".task")).to_contain_text("Something new")
    assert tasks.show("one")["prompt"] == "Something new"


def test_a_prompt_that_changes_elsewhere_is_not_overwritten_unseen(world, tasks, phone):
    tasks.add("one")
    phone.go_to("Tasks")
    phone.press("one")
    phone.press("Edit")
    fill(phone, Prompt="Mine")
    world.tenter("task", "edit", "one", "--prompt", "Theirs")
    phone.page.reload()
    phone.press("Save")
    expect(phone.page.get_by_role("alert").filter(has_text="Theirs")).to_be_visible()
    assert tasks.show("one")["prompt"] == "Theirs"
    phone.press("Save mine over it")
    until(lambda: tasks.show("one")["prompt"] == "Mine", "the prompt")


def test_results_are_rendered_and_stay_open(tasks, phone):
    tasks.add("one")
    tasks.start("one", "| A | B |\n|-|-|\n| \x1b[31mred\x1b[0m | *2* |\n\n" + "More. " * 50)
    session = tasks.see("one", "succeeded")["session_id"]
    phone.go_to("Tasks")
    phone.press("one")
    history = phone.page.get_by_role("region", name="History")
    expect(history.locator("td")).to_have_text(["A", "B", "red", "2"])
    expect(history).to_contain_text(session)
    tasks.start("one", "Second")
    expect(history).to_contain_text("Second")
    expect(history.locator("table")).to_be_visible()


def test_work_that_a_removed_task_leaves_stays_on_show(world, tasks, phone):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    world.run("git", "init")
    world.run("git", *identity, "commit", "--allow-empty", "--message", "Start")
    tasks.add("one", "--worktree", "--permission-mode", "bypassPermissions")
    tasks.start("one", bash("touch work"))
    tasks.see("one", "succeeded")
    kept = until(lambda: (it := tasks.history("one")[0]["worktree"])["kept"] and it, "the worktree")
    phone.go_to("Tasks")
    phone.press("one")
    phone.hold(phone.page, "Remove")
    expect(phone.page.get_by_text("No tasks yet")).to_be_visible()
    phone.page.reload()
    expect(phone.page.get_by_role("region", name="Work left behind")).to_contain_text(kept["path"])


def test_a_damaged_task_is_named_and_can_be_removed(world, tasks, board, phone):
    for name in ("bad", "good"):
        tasks.add(name)
    board.kill()
    store = world.home / ".local/state/tenter/tasks/tasks.db"
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        database.execute("UPDATE tasks SET settings = '{' WHERE name = 'bad'")
    board.start()
    assert re.search("good.*`bad` is damaged in .*tasks.db", world.tenter("task", "list"), re.S)
    phone.go_to("Tasks")
    phone.hold(phone.page.locator("[data-task=bad]"), "Remove")
    expect(phone.page.locator("[data-task]")).to_contain_text(["good"])
    expect(phone.page.locator("[data-task=bad]")).to_have_count(0)
