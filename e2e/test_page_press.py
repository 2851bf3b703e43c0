"""A press acts on what it began on, and each screen keeps its place."""

from playwright.sync_api import expect

from harness.wait import until, until_equal

LONG = "".join(f"line {number}\n" for number in range(120))


def test_a_lifted_finger_does_not_deny_the_card_that_came_under_it(phone, script):
    first = script.ask_to_run("make", "one", always="Allow Bash(make)")
    phone.card("make")
    second = script.ask_to_run("ninja", "two")
    deny = phone.card("ninja").get_by_role("button", name="Deny")

    def finish_at_once():
        assert first.outcome()["decision"] == "always"
        expect(phone.cards).to_have_count(1)
        expect(deny).to_be_enabled()
        # A phone sends the click of a long press to whatever is under the finger as it lifts.
        deny.evaluate("e => e.dispatchEvent(new MouseEvent('click', { detail: 1, bubbles: true }))")

    phone.hold(phone.card("make"), "Always", then=finish_at_once)
    phone.hold(phone.card("ninja"), "Allow")
    assert second.outcome()["decision"] == "allow"
    assert script.decisions() == ["always", "allow"]


def test_a_tap_does_not_pass_to_the_button_that_takes_its_place(phone, script):
    first = script.ask_to_run("make", "one")
    phone.card("make")
    second = script.ask_to_run("ninja", "two")
    phone.aim_at(phone.card("ninja").get_by_role("button", name="Deny"))
    point = phone.aim_at(phone.card("make").get_by_role("button", name="Deny"))
    phone.touch(point)
    first.withdraw()
    expect(phone.cards).to_have_count(1)
    phone.touch(None)
    phone.hold(phone.card("ninja"), "Allow")
    assert second.outcome()["decision"] == "allow"


def test_after_a_long_card_comes_the_top_of_the_next(world, phone, new_session):
    for name in ("one", "two"):
        new_session(name).want("Write", file_path=str(world.project / f"{name}.txt"), content=LONG)
        phone.card(f"{name}.txt")
    phone.hold(phone.card("one.txt"), "Allow")
    expect(phone.cards).to_have_count(1)
    expect(phone.cards.locator("header")).to_be_in_viewport(ratio=1)
    expect(phone.cards.get_by_role("button", name="Allow")).not_to_be_in_viewport()


def test_a_card_that_goes_above_the_reader_moves_nothing(world, phone, script, session):
    first = script.ask_to_run("make")
    phone.card("make")
    session.want("Write", file_path=str(world.project / "a.txt"), content=LONG)
    script.ask_to_run("ninja", "later")
    phone.card("ninja")
    line = phone.card("a.txt").get_by_text("line 25", exact=True)
    line.evaluate("e => e.scrollIntoView({ block: 'center' })")
    before = line.bounding_box()["y"]
    first.withdraw()
    expect(phone.cards).to_have_count(2)
    assert abs(line.bounding_box()["y"] - before) < 2


def test_every_request_is_one_step_away(world, phone, session):
    session.want("Write", file_path=str(world.project / "a.txt"), content=LONG)
    edit = phone.card("a.txt").locator("header")
    session.want("Bash", command="make")
    command = phone.card("Run a command").locator("header")
    # One session has both, and the header counts requests.
    waiting = phone.page.get_by_role("button", name="2 waiting")
    for expected in (edit, command, edit):
        phone.tap(waiting)
        expect(expected).to_be_in_viewport()
    expect(command).not_to_be_in_viewport()
    phone.tap(phone.page.get_by_role("list", name="Requests").get_by_role("link", name="make"))
    expect(command).to_be_in_viewport()


def test_a_long_card_keeps_its_place(world, phone, session):
    page = phone.page
    session.want("Write", file_path=str(world.project / "a.txt"), content=LONG)
    phone.card("a.txt")
    page.evaluate("scrollTo(0, 1500)")

    phone.go_to("Settings")
    until_equal(phone.scrolled, 0)
    page.go_back()
    until_equal(phone.scrolled, 1500)

    page.route("**/api/stream", lambda route: route.abort())
    page.evaluate("() => { const real = Date.now; Date.now = () => real() + 60_000; }")
    phone.see_link("lost")
    assert phone.scrolled() == 1500
    page.unroute("**/api/stream")
    phone.see_link("live")
    assert phone.scrolled() == 1500

    page.reload()
    until(lambda: abs(phone.scrolled() - 1500) < 40, "the place after a reload")
