"""Answering on the page: the hold, the tap, the forms and the refusals."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

QUESTIONS = {
    "kind": "questions",
    "questions": [
        {"question": "Colour?", "options": [{"label": "Red"}, {"label": "Blue"}]},
        {
            "question": "Extras?",
            "multiple": True,
            "options": [{"label": "Bell"}, {"label": "Lamp"}, {"label": "Rack"}],
        },
        {"question": "Name?"},
    ],
}


def ready(card, name="Allow"):
    button = card.get_by_role("button", name=name)
    button.scroll_into_view_if_needed()
    expect(button).to_be_enabled()
    return button


def outlast_a_hold(phone):
    """Lets more frames and more time go by than a hold takes."""
    phone.page.evaluate("""async () => {
        for (let frame = 0; frame < 10; frame++) {
            await new Promise((next) => setTimeout(() => requestAnimationFrame(next), 100));
        }
    }""")


def refusal(phone):
    return phone.page.locator(".toast[data-tone=bad]")


def test_a_hold_allows_after_six_tenths_of_a_second(phone, script):
    asked = script.ask_to_run("make")
    card = phone.card("make")
    ready(card).evaluate("""(button) => {
        button.addEventListener("pointerdown", () => (window.down = performance.now()), true);
        new MutationObserver(() => {
            if (button.dataset.hold === "done") window.held ??= performance.now() - window.down;
        }).observe(button, { attributes: true });
    }""")
    phone.hold(card, "Allow")
    assert asked.outcome()["decision"] == "allow"
    assert phone.page.evaluate("window.held") >= 599
    expect(phone.cards).to_have_count(0)


def test_a_mouse_can_hold(phone, script):
    asked = script.ask_to_run("make")
    ready(phone.card("make")).hover()
    phone.page.mouse.down()
    assert asked.outcome()["decision"] == "allow"


# Each runs in one go, so that a busy machine cannot stretch it into a hold.
@pytest.mark.parametrize(
    "gesture",
    [
        "key('keydown'); key('keyup')",
        "key('keydown'); button.blur()",
        "key('keydown'); document.dispatchEvent(new Event('visibilitychange'))",
        "key('keydown'); key('keydown', { key: 'Escape' })",
        "key('keydown', { repeat: true })",
        "button.click(); button.click()",
        # The page stalls for longer than a hold, and hears of the release only after a frame.
        "key('keydown'); stall(900); await new Promise(requestAnimationFrame); key('keyup')",
    ],
)
def test_less_than_a_hold_does_not_allow(phone, script, gesture):
    asked = script.ask_to_run("make")
    card = phone.card("make")
    ready(card).evaluate(f"""async (button) => {{
        const key = (type, more) =>
            button.dispatchEvent(new KeyboardEvent(type, {{ key: " ", ...more }}));
        const stall = (ms) => {{ for (const end = Date.now() + ms; Date.now() < end; ); }};
        button.focus();
        {gesture};
    }}""")
    outlast_a_hold(phone)
    phone.deny(card)
    assert asked.outcome()["decision"] == "deny"


def test_taps_do_not_allow_and_one_denies_with_a_reason(phone, script):
    asked = script.ask_to_run("make")
    card = phone.card("make")
    for _ in range(3):
        ready(card).tap()
    outlast_a_hold(phone)
    phone.deny(card, "Use the script")
    assert asked.outcome()["reason"] == "Use the script"
    assert script.decisions() == ["deny"]


def test_a_hold_does_not_pass_to_the_request_that_takes_its_place(phone, script):
    first = script.ask_to_run("make", "one")
    button = ready(phone.card("make"))
    second = script.ask_to_run("rm -rf /", "two")
    phone.card("rm -rf /")
    ready(phone.card("make")).hover()

    # The hold's clock stands still until the second card is where the first one was.
    phone.page.evaluate("""() => {
        const real = performance.now, at = performance.now();
        performance.now = () => at;
        window.thaw = () => (performance.now = real);
    }""")
    phone.page.mouse.down()
    expect(button).to_have_attribute("data-hold", "holding")
    first.withdraw()
    expect(phone.cards).to_have_count(1)
    phone.page.evaluate("window.thaw() && null")
    outlast_a_hold(phone)
    phone.page.mouse.up()

    expect(refusal(phone)).to_contain_text("Not sent")
    phone.deny(phone.card("rm -rf /"))
    assert second.outcome()["decision"] == "deny"


def test_a_card_that_has_just_appeared_or_moved_takes_no_press(phone, script):
    phone.page.evaluate("""() => new MutationObserver(() => {
        const cards = document.querySelectorAll(".card");
        if (cards.length === window.count) return;
        window.count = cards.length;
        [...cards].at(-1)?.querySelector(".danger").click();
    }).observe(document.querySelector(".cards"), { childList: true })""")
    first = script.ask_to_run("make", "one")
    phone.card("make")
    second = script.ask_to_run("make install", "two")
    ready(phone.card("install"))
    first.withdraw()
    expect(phone.cards).to_have_count(1)
    phone.hold(phone.card("install"), "Allow")
    assert second.outcome()["decision"] == "allow"


def test_a_request_kept_from_its_terminal_can_be_sent_there(board, phone):
    call = {"tool_name": "mcp__bank__pay", "tool_input": {"sum": 5}, "agent_id": "1"}
    payload = call | {"hook_event_name": "PermissionRequest", "session_id": "s"}
    with ThreadPoolExecutor() as pool:
        printed = pool.submit(board.hook, payload | {"agent_type": "Explore"})
        card = phone.card("Use mcp__bank__pay")
        expect(card).to_contain_text(re.compile("Subagent Explore.*only in the terminal", re.S))
        expect(card.get_by_role("button")).to_have_text(["Deny", "Answer in terminal"])
        phone.press("Answer in terminal")
        assert printed.result() == ""
    expect(card.get_by_role("button")).to_have_count(0)


def test_a_scripts_question_goes_by_its_own_title(phone, script):
    script.ask("release", {"kind": "text", "text": "Ship it?"}, title="Sign-off")
    expect(phone.card("Ship it?").locator(".title")).to_have_text("Sign-off")


def test_always_spells_out_its_rule(phone, script):
    asked = script.ask_to_run("make", always="Allow Bash(make *), saved in settings.json")
    phone.hold(phone.card("make"), r"Always Allow Bash\(make \*\), saved in settings.json")
    assert asked.outcome()["decision"] == "always"


def test_questions_take_choices_and_text(phone, script):
    asked = script.ask("bike", QUESTIONS)
    card = phone.card("Colour?")
    colour, extras, name = (card.get_by_role("group", name=q) for q in ["Colour", "Extras", "Name"])
    colour.get_by_role("radio", name="Red").check()
    colour.get_by_role("textbox").fill("Green")
    expect(colour.get_by_role("radio", name="Red")).not_to_be_checked()
    colour.get_by_role("radio", name="Blue").check()
    for label in ["Bell", "Rack"]:
        extras.get_by_role("checkbox", name=label).check()
    extras.get_by_role("textbox").fill("Flag")
    ready(card, "Deny")
    expect(card.get_by_role("button", name="Send")).to_be_disabled()
    expect(card).to_contain_text("Still to answer: Name?")
    expect(colour.get_by_role("textbox")).to_have_value("Green")
    expect(colour.get_by_text("and not this text")).to_be_visible()

    name.get_by_role("textbox").fill("Zoë")
    phone.go_to("History")
    phone.go_to("Sessions")
    phone.hold(card, "Send")
    assert asked.outcome()["answers"] == [["Blue"], ["Bell", "Rack", "Flag"], ["Zoë"]]


def test_a_question_can_be_denied_with_a_reason_and_shows_previews_as_code(phone, script):
    option = {"label": "Tabs", "preview": "+--+\n|  |"}
    question = {"question": "Layout?", "options": [option]}
    asked = script.ask("ui", {"kind": "questions", "questions": [question]})
    card = phone.card("Layout?")
    expect(card.get_by_text("+--+")).to_have_css("font-family", re.compile("monospace"))
    phone.deny(card, "Neither")
    assert asked.outcome()["reason"] == "Neither"


def test_text_on_a_plan_is_not_dropped_by_approving(phone, script):
    asked = script.ask("db", {"kind": "plan", "plan": "Drop everything"})
    card = phone.card("Drop everything")
    card.get_by_role("textbox").fill("but keep the table")
    phone.page.reload()
    expect(card.get_by_text("Your text goes only with Deny")).to_be_visible()
    expect(card.get_by_role("button", name="Approve")).to_be_disabled()
    phone.deny(card)
    assert asked.outcome()["reason"] == "but keep the table"
    expect(phone.cards).to_have_count(0)
    expect(refusal(phone)).to_have_count(0)


def test_text_on_a_request_that_goes_is_given_back(phone, script):
    asked = script.ask_to_run("make")
    phone.card("make").get_by_role("textbox").fill("use ninja")
    asked.withdraw()
    expect(refusal(phone)).to_contain_text("use ninja")


@pytest.mark.parametrize("meanwhile", ["withdrawn", "answered"])
def test_a_late_answer_is_refused_visibly(board, phone, new_phone, script, meanwhile):
    asked = script.ask_to_run("make")
    on_the_way = []
    phone.page.route("**/answer", lambda route: on_the_way.append(route))
    phone.hold(phone.card("make"), "Allow")
    if meanwhile == "withdrawn":
        asked.withdraw()
    else:
        other = new_phone(board, reduced_motion="reduce")
        other.deny(other.card("make"))
    expect(phone.cards).to_have_count(0)

    on_the_way.pop().continue_()
    expect(refusal(phone)).to_contain_text(
        re.compile("Not sent: This request (is over|was already)")
    )
    assert script.decisions() == ([] if meanwhile == "withdrawn" else ["deny"])


def test_a_repeated_answer_is_refused_visibly(phone, script):
    asked = script.ask_to_run("make")

    def send_twice(route):
        route.fetch()
        route.fulfill(response=route.fetch())

    phone.page.route("**/answer", send_twice)
    phone.deny(phone.card("make"))
    expect(refusal(phone)).to_contain_text("Not sent")
    assert asked.outcome()["decision"] == "deny"
    assert script.decisions() == ["deny"]


def test_an_answer_that_gets_no_reply_is_not_called_sent(phone, script):
    asked = script.ask_to_run("make")
    phone.page.route("**/answer", lambda route: route.abort(), times=1)
    phone.hold(phone.card("make"), "Allow")
    expect(refusal(phone)).to_contain_text("Perhaps not sent")
    phone.deny(phone.card("make"))
    assert asked.outcome()["decision"] == "deny"


def test_the_keyboard_alone_can_answer(phone, script):
    first = script.ask_to_run("make", "one")
    ready(phone.card("make"))
    second = script.ask_to_run("ninja", "two")
    ready(phone.card("ninja"))
    keyboard = phone.page.keyboard

    phone.page.evaluate("scrollTo(0, 0)")
    keyboard.press("w")
    expect(phone.card("make")).to_be_focused()
    for _ in range(4):
        keyboard.press("Tab")
    expect(ready(phone.card("make"))).to_be_focused()
    keyboard.down("Enter")
    assert first.outcome()["decision"] == "allow"

    # Focus goes to the next card and not to a button, so the key that is still down does nothing.
    expect(phone.card("ninja")).to_be_focused()
    keyboard.down("Enter")
    keyboard.up("Enter")
    keyboard.press("Tab")
    keyboard.press("Tab")
    keyboard.type("why not wait")
    keyboard.press("Tab")
    expect(ready(phone.card("ninja"), "Deny")).to_be_focused()
    keyboard.press("Space")
    assert second.outcome()["reason"] == "why not wait"


def test_those_who_cannot_hold_press_twice(phone, script):
    asked = script.ask_to_run("make")
    phone.page.get_by_role("link", name="Settings").click()
    phone.page.get_by_role("switch", name="Press twice").check()
    phone.page.get_by_role("button", name="1 waiting").click()
    button = ready(phone.card("make"))
    button.tap()
    expect(phone.page.locator("#announcer")).to_have_text("Press again to confirm.")
    outlast_a_hold(phone)
    button.tap()
    assert asked.outcome()["decision"] == "allow"
