"""Judging a request: the change to a file, where it is from, and why it asks."""

import re

from playwright.sync_api import expect

from harness.tasks import hook, settings

MINUS = "\N{MINUS SIGN}"
CODE = "".join(f"const limit{number} = count > {number}; // a check\n" for number in range(1, 301))


def edit(world, phone, session, old, new, held=None):
    path = world.project / "limits.js"
    path.write_bytes((held or old).encode())
    session.want("Edit", file_path=str(path), old_string=old, new_string=new)
    return phone.card("limits.js")


def test_three_small_changes_in_300_lines_are_seen_at_a_glance(world, phone, session):
    new = CODE.replace("> 140;", ">= 140;").replace("> 200;", "> 250;").replace("t280", "tMax")
    card = edit(world, phone, session, CODE, new)
    expect(card.locator(".size")).to_have_text(f"+3{MINUS}33 changes · 300 lines")
    expect(card.locator("ins")).to_have_text([">=", "250", "limitMax"])
    expect(card.locator("ins").first).to_be_in_viewport()
    expect(card.locator(".added").first).to_have_attribute("data-number", "140")
    expect(card.locator(".added .keyword").first).to_have_text("const")
    assert card.bounding_box()["height"] < 2 * 844

    phone.press("136 unchanged lines")
    expect(card.get_by_text("limit1 =")).to_be_visible()
    for change in card.locator("del").all():
        phone.press("Next change")
        expect(change).to_be_in_viewport()


def test_new_indentation_is_set_apart_and_not_hidden(world, phone, session):
    new = "".join(f"  {line}" for line in CODE.replace("t150", "tMid").splitlines(keepends=True))
    card = edit(world, phone, session, CODE, new)
    expect(card.locator(".size")).to_contain_text("1 change · 299 respaced")
    expect(card.locator(".added")).to_be_in_viewport()
    text = card.locator(".diff").text_content()
    assert [line for line in new.splitlines() if line not in text] == []
    phone.press("End of this file")
    expect(card.get_by_role("button", name="Allow")).to_be_in_viewport()
    expect(card.locator("footer").get_by_text("mend", exact=True)).to_be_in_viewport()


def test_creating_replacing_and_deleting_each_say_so(world, phone, session, new_session):
    for name in ("old.js", "gone.js"):
        world.write(world.project / name, CODE)
    for name in ("new.js", "old.js"):
        session.want("Write", file_path=str(world.project / name), content="hello\n")
    patch = "*** Begin Patch\n*** Delete File: gone.js\n*** End Patch"
    new_session("tidy", None, "codex").want("apply_patch", command=patch)
    for name, title, size in [
        ("new.js", "Create a file", r"New file\+1"),
        ("old.js", "Replace a file", rf"Replaces the file\+1{MINUS}300"),
        ("gone.js", "Delete a file", f"Deletes the file{MINUS}300"),
    ]:
        expect(phone.card(name).locator(".title")).to_have_text(title)
        expect(phone.card(name).locator(".size")).to_contain_text(re.compile(size))


def test_a_line_added_to_a_crlf_file_is_one_line(world, phone, session):
    card = edit(world, phone, session, "b", "b\nc", held="a\r\nb")
    expect(card.locator(".line.added")).to_have_text(["c"])
    expect(card.locator(".line.removed, .hidden-character")).to_have_count(0)


def test_a_card_says_where_it_is_from_and_what_was_asked(world, phone, new_session):
    for client in ("client-a", "client-b"):
        folder = world.root / client / "api"
        world.write(folder / ".git/HEAD", f"ref: refs/heads/fix-{client}\n")
        session = new_session(client[-1] * 2, folder)
        session.prompt(f"Release for {client}")
        session.want("Bash", command="make release")
        card = phone.card(f"{client}/api")
        for fact in (f"Branch fix-{client}", f"Asked Release for {client}"):
            expect(card.locator("header")).to_contain_text(fact)
        expect(card.locator("footer")).to_contain_text(f"{client}/api")

    phone.tap(phone.tiles.filter(has_text="client-b/api").get_by_role("link"))
    expect(phone.page.get_by_role("list", name="Story")).to_contain_text("Release for client-b")
    phone.tap(phone.page.get_by_role("link", name="Answer"))
    expect(card).to_be_focused()


def test_twins_in_one_folder_are_told_apart(phone, new_session):
    for _ in range(2):
        new_session("api").want("Bash", command="make")
    expect(phone.cards.locator(".whose")).to_contain_text(["…", "…"])
    assert len(set(phone.cards.locator(".whose").all_text_contents())) == 2


def test_a_card_says_why_it_asks(world, phone, session):
    rules = {"allow": ["Bash(npm test)", "Bash(make lint)"], "ask": ["Bash(git push *)"]}
    settings(world, permissions=rules, hooks={"PreToolUse": hook("~/guard.sh")})

    session.want("Bash", command="npm test && git push origin main")
    why = phone.card("origin main").locator(".why")
    expect(why).to_contain_text("Bash(git push *)")
    expect(why.get_by_role("listitem")).to_have_text(
        ["npm testAllowed", "git push origin mainAsks"]
    )

    session.want("Bash", command="make lint")
    expect(phone.card("make lint").locator(".why")).to_contain_text("~/guard.sh")
    session.want("WebFetch", url="https://example.com/x", prompt="Read it")
    expect(phone.card("example.com").locator(".why")).to_contain_text("no rule")

    session.tell("SessionStart")
    call = session.begin("Bash", command="frobnicate") | {"permission_mode": "auto"}
    session.ask(call)
    expect(phone.card("frobnicate").locator(".why")).to_have_count(0)


def test_a_plan_is_rendered(phone, script):
    plan = "# Move\n\n| Step | Risk |\n|-|-|\n| Copy | *low* |\n\n---\n\n3. Then **switch**"
    script.ask("db", {"kind": "plan", "plan": plan})
    prose = phone.card("Move").locator(".prose")
    expect(prose.locator("td")).to_have_text(["Step", "Risk", "Copy", "low"])
    expect(prose.locator("em, hr, ol[start='3'] strong")).to_have_text(["low", "", "switch"])


def test_a_request_over_the_limit_says_why_it_is_not_shown(phone, session):
    assert session.want("Bash", command="x" * (2 << 20)).decision() is None
    expect(phone.cards).to_contain_text("over 1 MiB")
