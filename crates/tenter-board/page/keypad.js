// The Keypad screen: nine keys and two page buttons, as on the device.

import { fill, h, icon } from "./dom.js";
import { HOLD_MS, isPressKey, pressesTwice, SECOND_PRESS_MS } from "./hold.js";
import { Remote } from "./keypad-remote.js";
import { announce } from "./notices.js";
import { isSecondTap } from "./press.js";
import { listen } from "./store.js";
import { exact } from "./text.js";

/** @import { Face, PadScreen, Screen } from "./types.js" */

const TICK_MS = 50;
const [PREVIOUS_PAGE, NEXT_PAGE] = [10, 11];

/** @type {Face} */
const BLANK = { role: "blank", title: "", lines: [], state: null, progress: 0 };

/** @type {WeakMap<HTMLElement, string>} */
const drawn = new WeakMap();

/**
 * @param {HTMLElement} key
 * @param {number} number
 * @param {Face} face
 */
function drawKey(key, number, { role, title, lines, state, progress }) {
  key.style.setProperty("--progress", String(progress / 100));
  const look = JSON.stringify([role, title, lines]);
  if (drawn.get(key) === look) return;
  drawn.set(key, look);
  key.ariaPressed = role === "chosen" ? "true" : role === "option" ? "false" : null;
  Object.assign(key.dataset, { role, state: state ?? "" });
  const caption = role === "allow" && pressesTwice() ? ["press twice"] : lines;
  const rows = caption.map((line) => h("span", {}, exact(line)));
  fill(
    key,
    h("span", { class: "unseen" }, `Key ${number}: `),
    h("span", { class: "number", "aria-hidden": "true" }, String(number)),
    state !== null && h("span", { class: "orb" }),
    h("span", { class: "face" }, title && h("b", {}, exact(title)), ...rows),
  );
}

/** @type {Screen} */
export const keypad = {
  tab: "keypad",
  mount(root) {
    const leaving = new AbortController();
    const { signal } = leaving;
    let [scene, sceneOfLastPress, retry, lapse] = [0, 0, 0, 0];
    /** @type {{ key: HTMLElement, at: number } | undefined} The first of two presses that allow. */
    let armed;

    function disarm() {
      clearTimeout(lapse);
      armed?.key.classList.remove("again");
      armed = undefined;
    }

    /** @param {PadScreen | null} screen */
    function draw(screen) {
      for (const [index, key] of keys.entries())
        drawKey(key, index + 1, screen?.keys[index] ?? BLANK);
      if (!screen) retry = setTimeout(() => (remote = new Remote(draw)), 1000);
      if (screen?.scene === scene) return;
      disarm();
      const notice = screen?.keys.filter(({ role }) => role !== "blank");
      if (notice?.length === 1) announce(notice[0]?.lines.join(" ") ?? "");
      scene = screen?.scene ?? 0;
    }
    let remote = new Remote(draw);
    const releaseAll = () => remote.held.forEach((key) => remote.press(key, false));

    /**
     * A press with no length: from assistive software, or from someone who presses twice.
     * @param {number} number
     */
    function pressOnce(number) {
      const [key, at] = [keys[number - 1], performance.now()];
      if (key?.dataset.role !== "allow") return remote.pressThrough(number);
      if (armed?.key !== key) {
        armed = { key, at };
        key.classList.add("again");
        announce("Press again to confirm.");
        lapse = setTimeout(disarm, SECOND_PRESS_MS);
      } else if (at - armed.at >= HOLD_MS) {
        disarm();
        remote.pressThrough(number);
      }
    }

    /** @param {number} number */
    function keyDown(number) {
      if (pressesTwice()) pressOnce(number);
      else remote.press(number, true);
    }

    /**
     * @param {number} number
     * @param {Record<string, string>} properties
     * @param {Node[]} children
     */
    function button(number, properties, ...children) {
      const key = h("button", { type: "button", ...properties }, ...children);
      key.addEventListener("pointerdown", (event) => {
        // Ignore the second half of a double tap if the first changed the key's meaning. Allow is
        // exempt, since it needs a hold.
        const isStray = isSecondTap() && scene !== sceneOfLastPress && key.dataset.role !== "allow";
        sceneOfLastPress = scene;
        if (event.button === 0 && !isStray) keyDown(number);
      });
      for (const ending of ["pointerup", "pointercancel", "pointerleave"]) {
        key.addEventListener(ending, () => pressesTwice() || remote.press(number, false));
      }
      key.addEventListener("keydown", (event) => {
        if (isPressKey(event)) event.preventDefault();
        if (isPressKey(event) && !event.repeat) keyDown(number);
      });
      key.addEventListener("keyup", (event) => isPressKey(event) && event.preventDefault());
      key.addEventListener("click", (event) => event.detail === 0 && pressOnce(number));
      key.addEventListener("contextmenu", (event) => event.preventDefault());
      return key;
    }

    const keys = Array.from({ length: 9 }, (_, index) => button(index + 1, { class: "key" }));
    keys.forEach((key, index) => drawKey(key, index + 1, BLANK));
    fill(
      root,
      h("h2", { class: "unseen" }, "Keypad"),
      h(
        "div",
        { class: "pad", role: "group", "aria-label": "Keypad" },
        h("div", { class: "keys" }, ...keys),
        h(
          "div",
          { class: "pager" },
          button(PREVIOUS_PAGE, { "aria-label": "Previous page" }, icon("left")),
          button(NEXT_PAGE, { "aria-label": "Next page" }, icon("right")),
        ),
      ),
      h(
        "p",
        { class: "muted pad-help" },
        pressesTwice() ? "Press a session to open it. " : "Hold a session to open it. ",
        "Key 9 opens the first that waits. Then key 7 denies, and ",
        pressesTwice() ? "pressing key 9 twice allows. " : "holding key 9 allows. ",
        "The digits on a keyboard press the keys too.",
      ),
    );

    const onDigit = (/** @type {KeyboardEvent} */ event) => {
      const chord = event.ctrlKey || event.metaKey || event.altKey;
      if (/^[1-9]$/.test(event.key) && !event.repeat && !chord) keyDown(Number(event.key));
    };
    addEventListener("keydown", onDigit, { signal });
    // Any key's release ends a hold, since Shift or a change of focus can alter which key is
    // reported.
    addEventListener("keyup", () => pressesTwice() || releaseAll(), { signal });
    addEventListener("blur", releaseAll, { signal });
    document.addEventListener("visibilitychange", releaseAll, { signal });
    const ticking = setInterval(() => remote.tick(), TICK_MS);
    const stop = listen(() => (remote.stale = true));
    return () => {
      leaving.abort();
      clearInterval(ticking);
      clearTimeout(retry);
      stop();
    };
  },
};
