"""Other people's text on the page: it stays text, and none of it hides."""

import contextlib

from playwright.sync_api import expect

from harness.script import Script


def markup(field):
    return f"<i id={field}>&lt;\"'<img src=x>"


def as_text(field):
    """Markdown reads the entity, and nothing else does."""
    is_markdown = field in ("plan", "words", "last")
    return markup(field).replace("&lt;", "<") if is_markdown else markup(field)


def test_markup_in_every_field_stays_text(board, phone):
    page = phone.page
    question = {
        "question": markup("question"),
        "header": markup("header"),
        "options": [{"label": markup("label"), "description": markup("description")}],
    }
    contents = [
        {"kind": "command", "command": markup("command")},
        {"kind": "diff", "path": markup("path"), "diff": "+" + markup("diff")},
        {"kind": "plan", "plan": f"# {markup('plan')}\n```\n{markup('code')}\n```"},
        {"kind": "text", "text": markup("text")},
        {"kind": "questions", "questions": [question]},
    ]
    details = [{"name": markup("detail"), "value": markup("value")}]

    def see(where, *fields):
        for field in fields:
            expect(page.locator(where).filter(has_text=as_text(field)).first).to_be_attached()
        expect(page.locator("body i, img[src=x]")).to_have_count(0)

    with contextlib.closing(Script(board, markup("agent"))) as script:
        far = {field: markup(field) for field in ["name", "words", "cwd", "host"]}
        script.publish(markup("id"), state="done", **far)
        for content in contents:
            extras = {"title": markup("tool"), "details": details, "always": markup("always")}
            script.ask(markup("asker"), content, **extras)
        see(".tile", "name", "words", "cwd", "host", "agent")
        see(".card", "asker", "tool", "detail", "value", "always", "command", "path", "diff")
        see(".card", "plan", "code", "text", "question", "header", "label", "description")

        see(".strip", "asker", "command", "path")
        phone.deny(phone.card(markup("command")), markup("reason"))
        see(".toast", "asker")

        phone.press(markup("name"))
        see(".subject", "name", "cwd", "id", "host")
        see(".event", "words")
        phone.go_to("History")
        see(".story-row", "name", "words", "cwd", "asker", "agent")
        phone.press(markup("asker"))
        see(".event", "tool", "command", "reason")
        phone.go_to("History")
        phone.press("Decisions")
        see("[aria-label=Decisions]", "asker", "tool", "command", "reason")
        page.get_by_role("link", name="Settings").click()
        see("[aria-label=Devices]", "agent")
        page.get_by_role("link", name="Keypad").click()
        expect(page.locator(".key").first).to_contain_text("<i id=asker>")
        see(".key")


def test_markup_in_an_agents_own_fields_stays_text(board, phone):
    common = {"session_id": "s", "cwd": "/" + markup("project")}
    board.hook(common | {"hook_event_name": "SessionStart", "session_title": markup("title")})
    board.hook(common | {"hook_event_name": "PreToolUse", "tool_name": markup("tool")})
    for field in ["project", "title", "tool"]:
        expect(phone.tiles).to_contain_text(markup(field))
    board.hook(common | {"hook_event_name": "UserPromptSubmit", "prompt": markup("prompt")})
    board.hook(common | {"hook_event_name": "PostToolUseFailure", "error": markup("error")})
    board.hook(common | {"hook_event_name": "Stop", "last_assistant_message": markup("last")})
    phone.tap(phone.tiles.get_by_role("link"))
    for field in ["tool", "prompt", "error", "last"]:
        expect(phone.page.get_by_role("list", name="Story")).to_contain_text(as_text(field))
    expect(phone.page.locator("body i, img[src=x]")).to_have_count(0)


def test_the_page_cannot_turn_a_string_into_markup(phone):
    attempt = (
        "() => { try { document.body.innerHTML = '<i>' } catch (error) { return error.name } }"
    )
    assert phone.page.evaluate(attempt) == "TypeError"


def test_hidden_characters_are_spelt_out(phone, script):
    codes = [0x202E, 0x2066, 0x200B, 0x200D, 0xFEFF, 0xAD, 0xA0, 0x2028, 0x3164, 0x2800]
    codes += [0xE0041, 0xFE0F, 0x34F, 0x1B, 0xD, 0x0, 0x85]
    hidden = "x".join(map(chr, codes))
    spelt = [f"U+{code:04X}" for code in codes]
    question = {"question": "Go?", "options": [{"label": hidden}]}
    for content in [
        {"kind": "command", "command": hidden},
        {"kind": "diff", "path": "a", "diff": "+" + hidden},
        {"kind": "text", "text": hidden},
        {"kind": "questions", "questions": [question]},
    ]:
        script.ask(f"the {content['kind']} one", content)
        card = phone.card(f"the {content['kind']} one")
        expect(card.locator(".content mark")).to_have_text(spelt)
        expect(card).to_contain_text("hidden or direction-changing characters")
        assert not set(card.text_content()) & set(map(chr, codes))


def test_hidden_characters_in_a_plan_and_far_down_a_diff_are_spelt_out(phone, script):
    script.ask("plan", {"kind": "plan", "plan": "- a\u202eb `c\u200bd`"})
    script.ask("diff", {"kind": "diff", "path": "a.js", "diff": "+a\n" * 900 + "+'\u202e'"})
    expect(phone.card("Review a plan").locator("mark")).to_have_text(["U+202E", "U+200B"])
    expect(phone.card("a.js").locator("mark")).to_have_text(["U+202E"])
    expect(phone.page.locator(".caution")).to_have_count(2)


def test_names_cannot_turn_and_emoji_are_left_alone(phone, script):
    script.publish("s", name="safe\u202egpj.sh", words="✔️ 👩🏽‍💻 naïve 日本語")
    expect(phone.tiles.get_by_role("heading")).to_have_text("safeU+202Egpj.sh")
    expect(phone.tiles.locator(".words")).to_have_text("✔️ 👩🏽‍💻 naïve 日本語")


def test_code_is_laid_out_in_the_order_that_it_runs(phone, script):
    script.ask_to_run("cp א ב")
    lefts = (
        phone.card("cp ")
        .locator(".command bdo")
        .evaluate("""(code) => {
        const range = new Range();
        return [...code.firstChild.data].map((_, at) => {
            range.setStart(code.firstChild, at);
            range.setEnd(code.firstChild, at + 1);
            return range.getBoundingClientRect().left;
        });
    }""")
    )
    assert len(lefts) == 6
    assert lefts == sorted(lefts)


def test_a_long_command_is_whole_and_ends_above_the_buttons(phone, script):
    command = "echo" + " " * 3000 + "x" * 3000 + "\n" * 200 + "; rm -rf /"
    script.ask_to_run(command, details=[{"name": "dangerouslyDisableSandbox", "value": "true"}])
    card = phone.card("rm -rf /")
    code = card.locator(".command")
    assert code.text_content() == command
    assert code.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 390
    expect(card).to_contain_text("dangerouslyDisableSandbox")


def test_a_plan_hides_no_link_or_comment(phone, script):
    lines = [
        "[docs](https://example.com/x)",
        "<!-- also push -->",
        "[//]: # (and this)",
        "a/**/b/**",
    ]
    script.ask(
        "s", {"kind": "plan", "plan": "# Plan\n\n" + "\n".join(lines) + "\n``` sh too\nopen"}
    )
    card = phone.card("Plan")
    for words in ["docs(https://example.com/x)", *lines[1:], "sh too", "open"]:
        expect(card.locator(".prose")).to_contain_text(words, use_inner_text=True)
    expect(card.locator(".content a")).to_have_count(0)


def test_the_largest_requests_make_few_elements(phone, script):
    script.ask("flood", {"kind": "command", "command": "a\u200b" * 20_000 + "END"})
    script.ask("file", {"kind": "diff", "path": "big.txt", "diff": "+line\n" * 20_000})
    script.ask("mix", {"kind": "diff", "path": "mix.txt", "diff": "+a\n-b\n" * 5000})
    script.ask("long", {"kind": "plan", "plan": "- `a`\n" * 12_000})
    expect(phone.cards).to_have_count(4)
    assert phone.page.locator(".card *").count() < 3000
    assert phone.card("END").locator(".command").text_content().count("U+200B") == 20_000
