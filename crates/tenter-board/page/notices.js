// Notices: the toasts that report how an action ended, and announcements for screen readers.

import { errorText, Refusal } from "./api.js";
import { find, h, icon } from "./dom.js";
import { restButtons } from "./press.js";
import { board, listen } from "./store.js";
import { sentence, visible } from "./text.js";

const GOOD_NEWS_MS = 3500;
const MAX_NOTICES = { good: 1, bad: 3 };

/** @param {Element} toast */
function dismiss(toast) {
  // A press that is on its way to the notice must not land on what it covered.
  restButtons(toast.getBoundingClientRect());
  toast.remove();
}

/**
 * Shows a toast. A good one disappears by itself. A bad one stays until it is dismissed or pushed
 * out.
 * @param {string | Node} text
 * @param {"good" | "bad"} [tone]
 */
export function notify(text, tone = "good") {
  const onclick = () => dismiss(toast);
  /** @type {HTMLElement} */
  const toast = h(
    "div",
    { class: "toast", "data-tone": tone },
    icon(tone === "good" ? "check" : "warning"),
    h("p", {}, typeof text === "string" ? visible(text) : text),
    h("button", { type: "button", "aria-label": "Dismiss", onclick }, icon("close")),
  );
  const notices = find("#notices");
  const alike = [...notices.querySelectorAll(`[data-tone=${tone}]`)];
  if (alike[0] && alike.length >= MAX_NOTICES[tone]) dismiss(alike[0]);
  notices.append(toast);
  if (tone === "good") setTimeout(onclick, GOOD_NEWS_MS);
  return toast;
}

/** @param {unknown} error */
export function showError(error) {
  const toast = notify(sentence(errorText(error)), "bad");
  if (!(error instanceof Refusal) || error.status !== 0) return;
  // "The board cannot be reached" is dismissed as soon as the connection is back.
  const stop = listen(() => {
    if (board.link !== "live") return;
    stop();
    dismiss(toast);
  });
}

/**
 * Says something to a screen reader alone.
 * @param {string} text
 */
export function announce(text) {
  find("#announcer").replaceChildren(h("p", {}, text));
}
