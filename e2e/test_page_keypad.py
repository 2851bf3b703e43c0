"""The keypad view, which the board's own state machine drives."""

import re

import pytest
from playwright.sync_api import expect

from harness.wait import until


class Keypad:
    def __init__(self, page):
        self.page = page
        page.get_by_role("link", name="Keypad").click()

    def key(self, number):
        return self.page.get_by_role("button", name=f"Key {number}:")

    def see(self, number, text):
        expect(self.key(number)).to_contain_text(text)

    def tap(self, number, shown):
        self.see(number, shown)
        self.key(number).tap()

    def hold(self, number, shown, until_key, shows):
        self.see(number, shown)
        self.key(number).hover()
        self.page.mouse.down()
        self.see(until_key, shows)
        self.page.mouse.up()

    def deny(self):
        """Key 7 ignores the first moments of a new screen, so this taps until it counts."""
        self.see(7, "Deny")
        sent = self.page.locator("#announcer", has_text="Deny sent")
        until(lambda: self.key(7).tap() or sent.count(), "the denial")


@pytest.fixture
def keypad(phone):
    return Keypad(phone.page)


def test_key_9_opens_and_then_allows(keypad, script):
    keypad.see(9, "All clear")
    asked = script.ask_to_run("make all")
    keypad.tap(9, "1 waiting")
    keypad.see(1, "make all")
    keypad.hold(9, "Allow", 5, "Allow sent")
    assert asked.outcome()["decision"] == "allow"
    keypad.see(9, "All clear")


def test_a_held_session_opens_and_key_7_denies(keypad, script):
    script.ask_to_run("make", "one")
    keypad.see(1, "one")
    asked = script.ask_to_run("ninja", "two")
    keypad.hold(2, "two", 1, "ninja")
    keypad.deny()
    assert asked.outcome()["decision"] == "deny"
    assert script.decisions() == ["deny"]


def test_digits_answer_a_question(keypad, script):
    options = [{"label": label} for label in ["North", "East", "South", "West"]]
    question = {"question": "Which way?", "multiple": True, "options": options}
    asked = script.ask("map", {"kind": "questions", "questions": [question]})
    keyboard = keypad.page.keyboard
    keypad.see(9, "1 waiting")
    keyboard.press("9")
    keypad.see(7, "West")
    keyboard.type("27")
    expect(keypad.key(7)).to_have_attribute("aria-pressed", "true")
    keyboard.down("9")
    assert asked.outcome()["answers"] == [["East", "West"]]


def test_a_request_that_goes_is_not_replaced_under_the_key(keypad, script):
    first = script.ask_to_run("make")
    keypad.tap(9, "1 waiting")
    keypad.see(9, "Allow")
    second = script.ask_to_run("rm -rf /")
    first.withdraw()
    keypad.see(5, "No longer")
    keypad.tap(9, "1 waiting")
    keypad.see(1, "rm -rf /")
    keypad.deny()
    assert second.outcome()["decision"] == "deny"


def test_a_release_that_is_lost_does_not_become_a_hold(keypad, script):
    asked = script.ask_to_run("make")
    keypad.tap(9, "1 waiting")
    keypad.see(9, "Allow")
    was_down = []

    def lose_the_release(route):
        held = route.request.post_data_json["input"]["held"]
        if not held and was_down == [True]:
            was_down.append(False)
            return route.abort()
        if held and not was_down:
            was_down.append(True)
        return route.continue_()

    keypad.page.route("**/api/keypad", lose_the_release)
    keypad.key(9).tap()
    keypad.see(9, "1 waiting")
    keypad.page.keyboard.press("9")
    keypad.deny()
    assert asked.outcome()["decision"] == "deny"


@pytest.mark.parametrize("way", ["twice", "assistive"])
def test_those_who_cannot_hold_press_twice(phone, script, way):
    if way == "twice":
        phone.go_to("Settings")
        phone.page.get_by_role("switch", name="Press twice").check()
    asked = script.ask_to_run("make")
    keypad = Keypad(phone.page)

    def press(number):
        keypad.key(number).tap() if way == "twice" else keypad.key(number).evaluate(
            "e => e.click()"
        )

    keypad.see(1, "build")
    press(1)
    keypad.see(9, "Allow")
    until(lambda: press(9) or "again" in keypad.key(9).get_attribute("class"), "the first press")
    assert script.decisions() == []
    until(lambda: press(9) or script.decisions(), "a second press, late enough to count")
    assert asked.outcome()["decision"] == "allow"


def test_an_open_session_that_starts_to_ask_can_be_answered(keypad, script):
    script.publish("build", state="tool", words="Compiling")
    keypad.hold(1, "build", 8, "Back")
    asked = script.ask_to_run("make")
    keypad.deny()
    assert asked.outcome()["decision"] == "deny"


def test_keys_are_numbered_and_readable_on_a_small_phone(keypad, script):
    keypad.page.set_viewport_size({"width": 360, "height": 640})
    script.ask_to_run("“a” → 5 € 日本\nWWWWWWWWWWWWWWWWWWWW")
    keypad.tap(9, "1 waiting")
    keypad.see(1, re.compile("“a” → 5 €.*日本"))
    expect(keypad.page.locator(".key .number")).to_have_text(list("123456789"))
    assert keypad.key(1).evaluate("e => parseFloat(getComputedStyle(e).fontSize)") >= 11
    assert keypad.key(1).locator(".face").evaluate("e => e.scrollWidth <= e.clientWidth")
