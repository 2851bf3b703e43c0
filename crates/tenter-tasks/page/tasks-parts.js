// The pieces that the task list, the task's screen and the form share.

import { call } from "./api.js";
import { h } from "./dom.js";
import { notify, showError } from "./notices.js";
import { address } from "./place.js";
import { tapButton } from "./press.js";
import { board } from "./store.js";
import { sentence, visible } from "./text.js";

/** @import { Child } from "./dom.js" */
/** @import { RunStatus, Task } from "./tasks-types.js" */

/** @type {Record<string, string>} */
export const MODES = {
  default: "Manual",
  acceptEdits: "Accept edits",
  plan: "Plan",
  auto: "Auto",
  dontAsk: "Don't ask",
  bypassPermissions: "Bypass permissions",
};

/** @type {Record<RunStatus, [string, string?]>} Its words and its tone. */
const STATUSES = {
  queued: ["Queued"],
  running: ["Running"],
  waiting: ["Waiting for you", "wait"],
  succeeded: ["Succeeded", "good"],
  failed: ["Failed", "bad"],
  timed_out: ["Timed out", "bad"],
  stopped: ["Stopped"],
  interrupted: ["Interrupted", "bad"],
  skipped: ["Skipped"],
};

/** @type {Intl.DateTimeFormatOptions} */
const PARTS = {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
};
const THIS_YEAR = new Intl.DateTimeFormat(undefined, PARTS);
const OTHER_YEAR = new Intl.DateTimeFormat(undefined, { ...PARTS, year: "numeric" });

/** @param {string} time */
export function when(time) {
  const date = new Date(time);
  const form = date.getFullYear() === new Date().getFullYear() ? THIS_YEAR : OTHER_YEAR;
  return h("time", { datetime: time, title: date }, form.format(date));
}

/** @param {string} name */
export function pathOf(name) {
  return `/api/tasks/${encodeURIComponent(name)}`;
}

/** @param {RunStatus} status */
export function statusChip(status) {
  const [words, tone] = STATUSES[status];
  return h("span", { class: "chip", "data-tone": tone, "data-status": status }, words);
}

/**
 * The schedule, and what comes of it next.
 * @param {Task} task
 */
export function facts({ schedule, paused, next_run, problem }) {
  /** @type {Child[]} */
  let next = [];
  if (paused) next = [" · Paused"];
  else if (next_run) next = [" · Next ", when(next_run)];
  return h(
    "div",
    {},
    h("p", { class: "muted" }, visible(schedule), ...next),
    problem && h("p", { class: "problem" }, sentence(problem)),
  );
}

/**
 * Makes a change, and says what came of it.
 * @param {string} method
 * @param {string} path
 * @param {unknown} body
 * @param {() => Promise<void>} refresh
 */
export function change(method, path, body, refresh) {
  return call(method, path, body).then(({ message }) => {
    notify(message);
    return refresh();
  }, showError);
}

/**
 * Run now or Stop, and Pause or Resume.
 * @param {Task} task
 * @param {() => Promise<void>} refresh
 * @returns {Child[]}
 */
export function controls({ name, paused, last_run }, refresh) {
  const status = last_run?.status ?? "";
  const isActive = ["queued", "running", "waiting"].includes(status);
  /**
   * @param {string} label
   * @param {string} method
   * @param {string} path
   * @param {unknown} [body]
   */
  const button = (label, method, path, body) =>
    tapButton(label, () => change(method, pathOf(name) + path, body, refresh));
  return [
    isActive ? button("Stop", "POST", "/stop") : button("Run now", "POST", "/run"),
    button(paused ? "Resume" : "Pause", "PATCH", "", { paused: !paused }),
    status === "waiting" && answerLink(name),
  ];
}

/**
 * Leads to the request of a task's run, which is looked for only at the press.
 * @param {string} name
 */
function answerLink(name) {
  const link = h("a", { class: "button primary", href: address("sessions") }, "Answer");
  link.addEventListener("click", () => {
    const own = [...board.requests.values()].find(({ session, status }) => {
      const asker = board.sessions.get(session);
      return status === "open" && asker?.agent === "task" && asker.name === name;
    });
    link.href = own ? address("request", own.id) : address("sessions");
  });
  return link;
}
