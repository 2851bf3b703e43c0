"""The board's page in Chromium, used through its roles and labels."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import BrowserContext, Locator, expect

from .wait import PATIENCE, until

Point = dict[str, float]

ROLES = ("button", "link")
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
HOLD_ENDING = """button =>
    button.isConnected ? button.dataset.hold !== "holding" && button.dataset.hold : "gone"
"""
# The page stops a press that does not count at the window, so only one that counts reaches the
# document. The control may be drawn anew before the tap, so it is also known by its text.
WATCH_CLICK = """control => {
    window.watching?.abort();
    window.watching = new AbortController();
    const options = { capture: true, signal: window.watching.signal };
    const isOnControl = (event) =>
        event.composedPath().some((element) =>
            element === control ||
            (element.tagName === control.tagName && element.textContent === control.textContent));
    window.hasCounted = false;
    const count = (event) => (window.hasCounted ||= isOnControl(event));
    document.addEventListener("click", count, options);
    window.hasClicked = new Promise((resolve) => {
        addEventListener("click", () => setTimeout(resolve), options);
        setTimeout(resolve, 10000);
    });
    const leadsElsewhere = control.hash && control.hash !== location.hash;
    window.hasArrived = leadsElsewhere && new Promise((resolve) => {
        addEventListener("hashchange", () => setTimeout(resolve), { once: true });
        setTimeout(resolve, 5000);
    });
}"""
# The browser makes a click of a touch a little later.
HAS_COUNTED = "window.hasClicked.then(() => window.hasCounted)"


class Phone:
    def __init__(self, context: BrowserContext) -> None:
        context.set_default_timeout(PATIENCE * 1000)
        self.page = context.new_page()
        self.tiles = self.page.locator(".tile")
        self.cards = self.page.locator(".card")
        self.errors: list[str] = []
        self.tools = context.new_cdp_session(self.page)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, link: str) -> None:
        self.page.goto(link)
        self.see_link("live")

    def photograph(self, path: Path) -> None:
        self.page.screenshot(path=path, full_page=True)

    def see_link(self, link: str) -> None:
        expect(self.page.locator(".link")).to_have_attribute("data-link", link)

    def see_state(self, state: str, words: str | None = None) -> None:
        """Waits for the only tile to be in a state."""
        expect(self.tiles).to_have_attribute("data-state", state)
        if words is not None:
            expect(self.tiles.locator(".words")).to_contain_text(words)

    def card(self, text: str) -> Locator:
        """Waits for the one card that shows `text`."""
        card = self.cards.filter(has_text=text)
        expect(card).to_have_count(1)
        return card

    def go_to(self, tab: str) -> None:
        self.tap(self.page.get_by_role("navigation").get_by_role("link", name=tab))

    def aim_at(self, control: Locator) -> Point:
        """Waits until a control can be pressed, and gives its middle."""
        expect(control).to_be_enabled()
        control.hover()
        box = until(control.bounding_box, "the control's place")
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def touch(self, point: Point | None, **more: float) -> None:
        """Puts a finger down, or with no point lifts it."""
        kind, points = ("touchStart", [point]) if point else ("touchEnd", [])
        self.tools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points} | more)

    def tap(self, control: Locator) -> None:
        """A button that has just moved takes no press. A person would press again."""

        def has_counted() -> bool:
            control.evaluate(WATCH_CLICK)
            control.tap()
            return self.page.evaluate(HAS_COUNTED)

        until(has_counted, "a tap to count")
        # The next step must not find its control on the screen that is being left.
        self.page.evaluate("window.hasArrived")

    def press(self, name: str) -> None:
        """Taps the only button or link of this name."""
        button, link = (self.page.get_by_role(it, name=name, exact=True) for it in ROLES)
        self.tap(button.or_(link))

    def double_tap(self, control: Locator, between: Callable[[], object]) -> None:
        """Taps twice in one place, a fifth of a second apart by the events' own clock."""

        def tap_once() -> tuple[Point, float] | None:
            point = self.aim_at(control)
            control.evaluate(WATCH_CLICK)
            at = time.time()
            self._tap_at(point, at)
            return (point, at) if self.page.evaluate(HAS_COUNTED) else None

        point, at = until(tap_once, "a tap to count")
        between()
        self._tap_at(point, at + 0.2)

    def _tap_at(self, point: Point, at: float) -> None:
        self.page.evaluate("window.clicks = 0; addEventListener('click', () => clicks++, true)")
        self.touch(point, timestamp=at)
        self.touch(None, timestamp=at + 0.05)
        until(lambda: self.page.evaluate("window.clicks"), "the tap's click")

    def hold(self, card: Locator, label: str, then: Callable[[], object] = lambda: None) -> None:
        """Holds the button whose name begins with `label`. `then` runs before the finger lifts."""
        button = card.get_by_role("button", name=re.compile(f"^{label}")).first

        def has_counted() -> bool:
            point, held = self.aim_at(button), button.element_handle()
            self.touch(point)
            ending = self.page.wait_for_function(HOLD_ENDING, arg=held).json_value()
            if ending != "rest":
                then()
            self.touch(None)
            return ending != "rest"

        until(has_counted, f"{label} to take a press")

    def deny(self, card: Locator, reason: str = "") -> None:
        if reason:
            card.get_by_role("textbox", name="Reason").fill(reason)
        self.tap(card.get_by_role("button", name="Deny"))

    def scrolled(self) -> float:
        return self.page.evaluate("scrollY")
