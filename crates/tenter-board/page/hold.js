// A button that must be held, so that a stray tap cannot approve anything.

import { h } from "./dom.js";
import { announce, notify } from "./notices.js";
import { getPref } from "./prefs.js";
import { isBlocked } from "./press.js";

/** @import { Child } from "./dom.js" */

export const HOLD_MS = 600;
/**
 * A stalled page may not have handled a release yet, so a long frame counts for only this much of a
 * hold.
 */
export const LONGEST_FRAME_MS = 120;
const DRIFT_PX = 24;
export const SECOND_PRESS_MS = 6000;

/** Cancels the latest hold. A page that loses focus may never get the release. */
let interrupt = () => {};
addEventListener("blur", () => interrupt());
document.addEventListener("visibilitychange", () => interrupt());

/** Whether this person presses twice instead of holding. */
export function pressesTwice() {
  return getPref("confirm") === "twice";
}

/** @param {KeyboardEvent} event */
export function isPressKey(event) {
  return event.key === " " || event.key === "Enter";
}

/**
 * Held with a finger, the mouse, Space or Enter. Those who cannot hold press it twice instead: by a
 * setting, or because their software sends a bare click.
 * @param {{ label: Child, onHeld: () => void, class?: string }} options
 */
export function holdButton({ label, onHeld, class: kind = "primary" }) {
  const button = h(
    "button",
    { type: "button", class: `button hold ${kind}`, "aria-describedby": "hold-help" },
    h("span", { class: "label" }, label),
    h("small", { class: "hint", "aria-hidden": "true" }),
  );
  let frame = 0;
  let origin = { x: 0, y: 0 };
  let firstPress = 0;
  let lapse = 0;

  /** @param {"rest" | "holding" | "again" | "done"} state */
  function show(state, progress = 0) {
    button.dataset.hold = state;
    button.style.setProperty("--progress", String(progress));
  }

  function finish() {
    clearTimeout(lapse);
    show("done", 1);
    onHeld();
  }

  function begin() {
    if (pressesTwice() || frame || isBlocked(button)) return;
    clearTimeout(lapse);
    let [held, last] = [0, performance.now()];
    const advance = () => {
      const now = performance.now();
      held += Math.min(now - last, LONGEST_FRAME_MS);
      last = now;
      frame = 0;
      if (!button.isConnected) {
        show("rest");
        notify("Not sent: it stopped waiting during the hold.", "bad");
      } else if (held >= HOLD_MS) {
        finish();
      } else {
        show("holding", held / HOLD_MS);
        frame = requestAnimationFrame(advance);
      }
    };
    interrupt = cancel;
    show("holding");
    frame = requestAnimationFrame(advance);
  }

  function cancel() {
    // Removing a button blurs it while it is still connected. Waiting lets the next frame report
    // the removal.
    queueMicrotask(() => {
      if (!button.isConnected || button.dataset.hold === "again") return;
      cancelAnimationFrame(frame);
      frame = 0;
      show("rest");
    });
  }

  button.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    origin = event;
    button.setPointerCapture(event.pointerId);
    begin();
  });
  button.addEventListener("pointermove", (event) => {
    const drift = Math.hypot(event.x - origin.x, event.y - origin.y);
    if (event.buttons && drift > DRIFT_PX) cancel();
  });
  button.addEventListener("keydown", (event) => {
    if (!isPressKey(event)) return cancel();
    if (!pressesTwice() || event.repeat) event.preventDefault();
    if (!event.repeat) begin();
  });
  button.addEventListener("keyup", (event) => {
    if (!pressesTwice() && isPressKey(event)) event.preventDefault();
    cancel();
  });
  for (const ending of ["pointerup", "pointercancel", "lostpointercapture", "blur"]) {
    button.addEventListener(ending, cancel);
  }
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  button.addEventListener("click", (event) => {
    if (event.detail > 0 && !pressesTwice()) return;
    if (button.dataset.hold === "again") {
      // As slow as a hold, so that a double click is not enough.
      if (event.timeStamp - firstPress >= HOLD_MS) finish();
      return;
    }
    firstPress = event.timeStamp;
    show("again");
    announce("Press again to confirm.");
    lapse = setTimeout(() => show("rest"), SECOND_PRESS_MS);
  });

  show("rest");
  return button;
}
