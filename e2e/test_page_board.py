"""The page around the requests: tiles, pairing, reconnection, alerts and accessibility."""

import json
import re

import pytest
from playwright.sync_api import expect

from harness.phone import PHONE
from harness.wait import until
from harness.world import NODE_MODULES

DESK = {"viewport": {"width": 1280, "height": 800}, "is_mobile": False, "has_touch": False}


def open_view(phone, name):
    phone.page.get_by_role("navigation").get_by_role("link", name=name).click()


def test_waiting_sessions_come_first_and_one_control_goes_there(phone, script):
    expect(phone.page.get_by_text("No sessions yet")).to_be_visible()
    for number in range(20):
        script.publish(f"s{number}", state="thinking", words="Reading", cwd="/srv/shop")
    expect(phone.tiles.last).to_contain_text(re.compile("s19.*Thinking.*Reading.*shop"))
    phone.tiles.last.scroll_into_view_if_needed()

    script.publish("s7", state="question")
    expect(phone.tiles.first).to_contain_text(re.compile("s7.*in its terminal"))
    script.ask_to_run("make", "s12")
    expect(phone.card("make")).not_to_be_in_viewport()
    phone.page.get_by_role("button", name="2 waiting").tap()
    expect(phone.card("make")).to_be_in_viewport()


def test_a_change_among_200_sessions_touches_only_its_own_tile(phone, script):
    for number in range(200):
        script.publish(f"s{number}", state="tool")
    expect(phone.tiles).to_have_count(200)
    phone.page.evaluate("""() => {
        window.touched = new Set();
        new MutationObserver((changes) => {
            for (const { target, addedNodes } of changes) {
                if (target.matches("time")) continue;
                touched.add((target.closest(".tile") ?? addedNodes[0])?.dataset.session);
            }
        }).observe(document.querySelector(".tiles"), { subtree: true, childList: true });
    }""")
    script.publish("s5", words="New words")
    script.publish("s150", state="permission")
    expect(phone.tiles.first).to_have_attribute("data-session", "s150")
    script.publish("s150", state="done")
    expect(phone.tiles.nth(150)).to_have_attribute("data-state", "done")
    assert phone.page.evaluate("[...touched].filter(Boolean).sort()") == ["s150", "s5"]


def test_it_reconnects_and_offers_nothing_meanwhile(board, phone, script):
    script.ask_to_run("make", "before")
    phone.card("make")
    board.kill()
    phone.see_link("lost")
    expect(phone.cards.get_by_role("button", disabled=False)).to_have_count(0)
    expect(phone.page).to_have_title("Offline · Tenter")

    board.start()
    phone.see_link("live")
    asked = script.ask_to_run("ninja", "after")
    phone.hold(phone.card("ninja"), "Allow")
    assert asked.outcome()["decision"] == "allow"
    expect(phone.tiles.get_by_role("heading")).to_have_text(["after"])


def test_a_silent_connection_is_replaced_and_typing_survives(phone, script):
    asked = script.ask_to_run("make")
    phone.card("make").get_by_role("textbox").fill("half a thought")
    with phone.page.expect_response("**/api/stream"):
        phone.page.evaluate("""() => {
            const real = Date.now;
            Date.now = () => real() + 60_000;
            document.dispatchEvent(new Event("visibilitychange"));
        }""")
    phone.see_link("live")
    phone.deny(phone.card("make"))
    assert asked.outcome()["reason"] == "half a thought"


def test_a_wait_sets_the_title_chimes_and_is_announced(phone, script):
    page = phone.page
    page.evaluate("""() => {
        window.notes = 0;
        OscillatorNode.prototype.start = () => window.notes++;
        OscillatorNode.prototype.stop = () => {};
    }""")
    open_view(phone, "Settings")
    page.get_by_role("switch", name="Sound").uncheck()
    asked = script.ask_to_run("make", "one")
    expect(page).to_have_title("(1) Tenter")
    expect(page.locator("#announcer")).to_have_text("one: Run a command")
    assert page.evaluate("notes") == 0

    page.get_by_role("switch", name="Sound").check()
    page.evaluate("notes = 0")
    script.publish("two", state="question")
    expect(page).to_have_title("(2) Tenter")
    assert page.evaluate("notes") == 2

    asked.withdraw()
    script.publish("two", state="done")
    expect(page).to_have_title("Tenter")


def test_pairing_by_a_typed_code_and_revoking(board, phone, browser):
    open_view(phone, "Settings")
    phone.press("Pair another device")
    code = phone.page.locator(".pairing-code").text_content()
    until(lambda: phone.page.get_by_alt_text("QR code").evaluate("e => e.naturalWidth"), "the QR")
    expect(phone.page.locator(".pairing-code")).to_be_in_viewport(ratio=1)
    assert "pair=" not in phone.page.url

    with browser.new_context(**PHONE) as context:
        guest = context.new_page()
        guest.goto(board.url)
        guest.get_by_role("textbox", name="Name of this device").fill("<b>Tablet")
        guest.get_by_role("textbox", name="Pairing code").fill("AAAA-AAAA-AAAA")
        guest.get_by_role("button", name="Pair").click()
        expect(guest.get_by_role("alert")).to_contain_text("This code is wrong")
        guest.get_by_role("textbox", name="Pairing code").fill(code.lower())
        guest.get_by_role("button", name="Pair").click()
        expect(guest.get_by_text("Live")).to_be_visible()

        phone.hold(phone.page.get_by_role("list", name="Devices"), "Revoke <b>Tablet")
        expect(guest.get_by_role("alert")).to_have_text("This device is no longer paired.")
        guest.goto(f"{board.url}/#pair={code}")
        expect(guest.get_by_role("alert")).to_contain_text("This code is wrong")
    phone.page.reload()
    phone.see_link("live")


def test_the_list_of_devices_is_live_and_they_can_be_renamed(world, board, phone, new_phone):
    phone.go_to("Settings")
    rows = phone.page.get_by_role("list", name="Devices").get_by_role("listitem")
    expect(rows).to_have_count(1)
    new_phone(board, reduced_motion="reduce")
    expect(rows.last).to_contain_text("Connected now")

    phone.tap(rows.last.get_by_role("button", name="Rename"))
    rows.last.get_by_role("textbox").fill("Kitchen")
    world.tenter("board", "token", "nightly")
    expect(rows.last).to_contain_text("nightly")
    phone.press("Save")
    expect(rows.nth(1).locator("b")).to_have_text("Kitchen")


def test_cannot_be_reached_goes_once_the_page_is_live(board, phone):
    phone.go_to("Settings")
    board.kill()
    phone.see_link("lost")
    phone.press("Pair another device")
    complaints = phone.page.get_by_text("cannot be reached").filter(visible=True)
    # The banner and a notice say so. So does any panel that was still loading at the kill.
    expect(complaints.filter(has_text="Requests wait")).to_have_count(1)
    expect(phone.page.locator("#notices")).to_contain_text("cannot be reached")
    board.start()
    phone.see_link("live")
    expect(complaints).to_have_count(0)


def test_going_from_demo_to_lan_shows_a_code_and_keeps_the_browser(new_board, new_phone):
    board = new_board("--demo")
    phone = new_phone(board, reduced_motion="reduce")
    board.kill()
    phone.see_link("lost")
    board.start("--lan")
    board.see(r"https://\S+/#pair=")
    phone.see_link("live")


def test_it_can_be_installed(phone):
    manifest = phone.page.context.new_cdp_session(phone.page).send("Page.getAppManifest")
    assert manifest["errors"] == []
    described = json.loads(manifest["data"])
    assert described["display"] == "standalone"
    load = "async (src) => { const i = new Image(); i.src = src; await i.decode(); return i.width }"
    assert phone.page.evaluate(load, described["icons"][-1]["src"]) == 512


@pytest.mark.parametrize(("scheme", "size"), [("light", {}), ("dark", DESK)], ids=["light", "dark"])
def test_an_accessibility_audit_finds_nothing(new_board, new_phone, scheme, size):
    phone = new_phone(new_board("--demo"), color_scheme=scheme, reduced_motion="reduce", **size)
    page = phone.page

    def audit():
        page.evaluate((NODE_MODULES / "axe-core/axe.min.js").read_text())
        violations = page.evaluate("axe.run({ preload: false })")["violations"]
        assert [(it["id"], [node["html"] for node in it["nodes"]]) for it in violations] == []

    expect(phone.cards.first.get_by_role("button", name="Deny")).to_be_enabled()
    audit()
    phone.tiles.filter(has_text="PDF").get_by_role("link").click()
    expect(page.locator(".event table")).to_be_visible()
    audit()
    for view, sign in [
        ("History", ".story-row"),
        ("Keypad", "[data-role=waiting]"),
        ("Tasks", ".empty"),
        ("Settings", "li"),
    ]:
        open_view(phone, view)
        expect(page.locator(sign).first).to_be_visible()
        audit()
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_role("heading", name="Pair this device")).to_be_visible()
    audit()


def test_the_theme_follows_the_device_unless_one_is_chosen(phone):
    def is_dark():
        colour = phone.page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    assert not is_dark()
    phone.page.emulate_media(color_scheme="dark")
    assert is_dark()
    open_view(phone, "Settings")
    phone.page.get_by_role("combobox", name="Theme").select_option("Light")
    phone.page.reload()
    assert not is_dark()
