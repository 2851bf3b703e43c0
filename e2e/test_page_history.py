"""What happened while nobody looked: stories, unseen endings and decisions."""

import os
import re
import signal

from playwright.sync_api import expect

from harness.wait import until

CLOSING = "I moved **every** table. " + "It went well. " * 40 + "\n\nShall I drop the old schema?"


def open_story(phone, name):
    phone.go_to("History")
    phone.tap(phone.page.get_by_role("list", name="Stories").get_by_role("link", name=name))
    return phone.page.get_by_role("list", name="Story").locator(".event")


def open_decisions(phone):
    phone.go_to("History")
    phone.press("Decisions")
    return phone.page.get_by_role("list", name="Decisions").get_by_role("listitem")


def restart(board):
    os.kill(board.pid, signal.SIGTERM)
    board.wait_for_exit()
    board.start()


def stored(world):
    files = (world.home / ".local/state/tenter/board").iterdir()
    return b"".join(file.read_bytes() for file in files if file.is_file())


def test_stories_outlive_a_busy_neighbour_their_session_and_a_restart(board, phone, new_session):
    quiet, busy = new_session("quiet"), new_session("busy")
    quiet.prompt("Tidy up")
    quiet.run("make clean")
    quiet.stop("All tidy.")
    quiet.tell("SessionEnd", reason="other")
    for number in range(200):
        busy.begin("Bash", command=f"step {number}")
    expect(phone.tiles).to_contain_text(["step 199"])
    restart(board)

    expected = ["Ended", "All tidy.", re.compile("Ran.*make clean"), "Tidy up"]
    expect(open_story(phone, "quiet")).to_contain_text(expected)
    events = open_story(phone, "busy")
    for count in (60, 120, 180):
        expect(events).to_have_count(count)
        phone.press("Show older")
    expect(events.last).to_contain_text("step 0")


def test_what_ended_comes_first_and_a_question_is_kept_whole(phone, new_session):
    new_session("asker").stop(CLOSING)
    expect(phone.tiles).to_contain_text(re.compile("Ended in a question.*Shall I drop the old"))
    new_session("broken").tell("StopFailure", error="API Error: 529")
    new_session("fine").stop("Done.")
    news = phone.page.get_by_role("list", name="While you were away").get_by_role("listitem")
    expect(news).to_contain_text(["Ended in a question", "Failed API Error", "Finished Done."])
    expect(news.first).to_be_in_viewport()

    phone.tap(news.first.get_by_role("link"))
    message = phone.page.locator(".event .prose")
    expect(message).to_have_text(CLOSING.replace("**", "").replace(" \n\n", ""))
    expect(message.locator("strong")).to_have_text("every")
    phone.page.go_back()
    expect(news).to_have_count(2)
    phone.press("Mark as seen")
    expect(news).to_have_count(0)


def test_each_call_says_how_it_ended_and_who_answered(phone, session):
    session.run("make fails", error="\x1b[31mExit code 2\x1b[0m")
    call = session.begin("Bash", command="make yes")
    session.ask(call)
    phone.card("make yes")
    session.tell("PostToolUse", **call)
    waiting = session.want("Bash", command="make no")
    phone.card("make no")
    waiting.stop()
    expect(phone.cards).to_have_count(0)
    session.want("Bash", command="make phone")
    phone.deny(phone.card("make phone"), "Not now")
    expect(phone.tiles).to_contain_text(re.compile("Thinking.*Denied: make phone"))

    events = open_story(phone, "mend")
    expected = [
        "Not run.*make phoneDenied from Chrome on .*Not now",
        "Not run.*make noRefused in the terminal",
        "Ran.*make yesAllowed in the terminal",
        "Failed.*make failsExit code 2$",
    ]
    expect(events).to_contain_text([re.compile(it) for it in expected])
    read = {"tool_name": "Read", "tool_input": {"file_path": "/notes"}}
    session.tell("PreToolUse", agent_id="1", agent_type="Explore", **read)
    expect(events.first).to_contain_text(re.compile("ReadRunningExplore.*/notes"))


def test_a_call_that_is_denied_and_later_allowed_raises_no_alarm(phone, session):
    session.want("Bash", command="npm test")
    phone.deny(phone.card("npm test"))
    expect(phone.cards).to_have_count(0)
    call = session.begin("Bash", command="npm test")
    session.ask(call, rule="npm test")
    phone.hold(phone.card("npm test"), "Always")
    expect(phone.cards).to_have_attribute("data-status", "sent")
    session.tell("PostToolUse", **call)
    session.run("npm test")
    expect(open_story(phone, "mend")).to_contain_text(["Ran", "Always allowed", "Denied"])
    expect(phone.page.get_by_text("all the same")).to_have_count(0)


def test_decisions_name_their_session_and_device(board, phone, new_phone, new_session):
    for name, device in [("left", phone), ("right", new_phone(board, reduced_motion="reduce"))]:
        new_session(name).want("Bash", command=f"cd {name}\nmake")
        device.deny(device.card(f"cd {name}"))
    rows = open_decisions(phone)
    expect(rows).to_contain_text(
        [re.compile("^right.*Linux 2$", re.S), re.compile("^left.*Linux$", re.S)]
    )
    assert rows.first.locator("pre").inner_text() == "cd right\nmake"

    phone.page.evaluate("""async () => {
        const { stamp } = await import("/text.js");
        document.querySelector("main").append(stamp(Date.now() - 86_400_000));
    }""")
    expect(phone.page.locator("main > time")).to_have_text(re.compile(r"\w+ \d+, \d+:\d\d"))


def test_decisions_are_paged_searched_and_fresh_after_a_reconnection(board, phone, script):
    deny_all = """async () => {
        const { call } = await import("/api.js");
        const { requests } = await call("GET", "/api/state");
        for (const { id, digest } of requests.filter(({ status }) => status === "open"))
            await call("POST", `/api/requests/${id}/answer`, { digest, answer: { kind: "deny" } });
    }"""

    def decide(commands, total):
        for command in commands:
            script.ask_to_run(command)
        until(lambda: phone.page.evaluate(deny_all) or len(script.decisions()) == total, "answers")

    rows = open_decisions(phone)
    decide([f"make part{number}." for number in range(45)], 45)
    expect(rows).to_have_count(40)
    phone.press("Show older")
    expect(rows).to_have_count(45)

    phone.page.route("**/api/stream", lambda route: route.abort())
    restart(board)
    phone.see_link("lost")
    decide(["ninja"], 46)
    phone.page.unroute("**/api/stream")
    expect(rows.first).to_contain_text("ninja")

    phone.page.get_by_role("searchbox").fill("PART7. denied")
    expect(rows).to_contain_text(["part7."])
    phone.page.reload()
    expect(rows).to_have_count(1)


def test_history_can_be_cleared_and_turned_off(world, board, phone, session):
    def settle(label, notice):
        phone.go_to("Settings")
        phone.hold(phone.page.get_by_role("region", name="History"), label)
        expect(phone.page.locator(".toast")).to_contain_text(notice)

    session.prompt("the first secret")
    until(lambda: b"the first secret" in stored(world), "the history to be written")
    settle("Clear", "History cleared")
    assert b"secret" not in stored(world)

    settle("Turn off", "History is off")
    session.prompt("the second secret")
    expect(open_story(phone, "mend")).to_contain_text(["the second secret"])
    restart(board)
    expect(phone.page.get_by_text("Nothing is kept of this session")).to_be_visible()
    assert b"secret" not in stored(world)
