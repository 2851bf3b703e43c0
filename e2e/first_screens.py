"""Times the page's first screens on a slowed processor. `benchmarks/run page` runs this."""

import json
import statistics
from http.client import HTTPConnection

from playwright.sync_api import expect

from harness.world import RESULTS

SLOWDOWN = 4
RUNS = 7
SESSIONS, EVENTS = 100, 1000

# From `began` until the frame after the one in which `selector` first matches, which has been painted.
WATCH = """(selector) => {
    window.shownAt = new Promise((resolve) => {
        const look = () => document.querySelector(selector)
            ? requestAnimationFrame(() => resolve(Date.now()))
            : requestAnimationFrame(look);
        requestAnimationFrame(look);
    });
}"""


def report(what, times):
    line = f"{what}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms\n"
    with open(RESULTS / "page.txt", "a") as figures:
        figures.write(line)


def slow_down(phone):
    phone.tools.send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})


def time_until(phone, selector, act):
    phone.page.evaluate(WATCH, selector)
    began = phone.page.evaluate("Date.now()")
    act()
    return phone.page.evaluate("shownAt") - began


def test_diffs(world, phone, session):
    old = [f'  const item{n} = await load("part-{n}", {n}); // Step {n}\n' for n in range(5000)]
    path = world.write(world.project / "load.js", "".join(old))
    slow_down(phone)
    for what, new in {
        "each line changed": [line.replace("load(", "fetch(") for line in old],
        "each tenth changed": [it.replace("0 = await", "0 =") for it in old],
        "indented anew": ["  " + line for line in old],
    }.items():
        times = []
        for _ in range(RUNS):
            call = session.begin("Write", file_path=str(path), content="".join(new))
            times.append(time_until(phone, ".line", lambda call=call: session.ask(call)))
            session.close()
            expect(phone.cards).to_have_count(0)
        report(f"diff of 5,000 lines, {what}", times)


def test_history(world, board, phone):
    headers = {"Authorization": f"Bearer {world.tenter('board', 'token', 'far').strip()}"}
    connection = HTTPConnection("127.0.0.1", int(board.port))
    phone.go_to("Settings")

    def tell(session, event, **fields):
        payload = {"session_id": f"s{session}", "cwd": f"/code/app{session}"} | fields
        body = json.dumps(payload | {"hook_event_name": event})
        connection.request("POST", "/api/v1/hooks/claude", body, headers)
        assert connection.getresponse().read() == b""

    for session in range(SESSIONS):
        for number in range(EVENTS):
            if number % 20 == 0:
                tell(session, "UserPromptSubmit", prompt=f"Mend part {number} of the importer")
            elif number % 20 == 19:
                tell(session, "Stop", last_assistant_message="It is **done**.\n\n- `a`\n- b\n" * 9)
            else:
                command = {"command": f"cargo test part_{number}"}
                tell(session, "PostToolUse", tool_name="Bash", tool_input=command)
    connection.close()

    slow_down(phone)
    story = "#story/" + board.sessions()[0]["story"]
    for what, address, selector in [
        ("all stories", "#history", ".story-row"),
        ("one story", story, ".event"),
    ]:
        times = []
        for _ in range(RUNS):
            go = f"location.hash = '{address}'"
            times.append(time_until(phone, selector, lambda go=go: phone.page.evaluate(go)))
            phone.go_to("Settings")
        report(f"history of 100,000 events, {what}", times)
