// The screen of one task: its settings, prompt, saved approvals and history.

import { call, Refusal } from "./api.js";
import { fill, h, icon, keyed } from "./dom.js";
import { holdButton } from "./hold.js";
import { keepFresh } from "./live.js";
import { markdown } from "./markdown.js";
import { address, replaceScreen } from "./place.js";
import { tapButton } from "./press.js";
import { change, controls, facts, MODES, pathOf, statusChip, when } from "./tasks-parts.js";
import { duration, exact, plain, sentence, visible } from "./text.js";

/** @import { Child } from "./dom.js" */
/** @import { Approval, Run, TaskDetails } from "./tasks-types.js" */
/** @import { Screen, Step } from "./types.js" */

const RUNS_AT_FIRST = 10;
const MAX_RUNS = 1000;
/** An older result with more characters than this is folded, so as not to bury the runs before it. */
const SHORT_RESULT = 200;

/**
 * @param {string} title
 * @param {Child[]} children
 */
function panel(title, ...children) {
  return h("section", { class: "panel", "aria-label": title }, h("h3", {}, title), ...children);
}

/** @param {TaskDetails} task */
function settings(task) {
  const rows = Object.entries({
    Folder: exact(task.folder),
    "Permission mode": MODES[task.permission_mode],
    Model: visible(task.model ?? "Default"),
    Worktree: task.worktree ? "One for each run" : "No",
    "Time limit": task.time_limit,
    "Prompt file": exact(task.prompt_file),
  });
  const cells = rows.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]);
  return h("dl", { class: "details" }, ...cells);
}

/**
 * @param {Step[]} steps
 * @param {boolean} isLatest
 */
function result(steps, isLatest) {
  const words = steps.flatMap((step) => ("text" in step ? [step.text] : [])).join(" ");
  if (words.length <= SHORT_RESULT) return h("div", { class: "result" }, markdown(steps));
  const summary = h("summary", {}, h("span", {}, visible(words.slice(0, SHORT_RESULT))));
  return h("details", { class: "result", open: isLatest }, summary, markdown(steps));
}

/**
 * @param {Run} run
 * @param {boolean} isLatest
 */
function entry(run, isLatest) {
  const { started_at, ended_at, until, cost_usd, worktree, session_id } = run;
  /** @type {(Child[] | null | false | "")[]} */
  const notes = [
    until && until !== run.due && [`${run.times ?? "All"} times until `, when(until)],
    run.trigger === "catch_up" && ["Catching up on ", when(run.due)],
    run.trigger === "manual" && ["On request"],
    started_at && ended_at && [duration(Date.parse(ended_at) - Date.parse(started_at))],
    cost_usd !== null && [`$${cost_usd.toFixed(4)}`],
  ];
  const line = notes.flatMap((note) => (note ? [" · ", ...note] : [])).slice(1);
  return h(
    "li",
    { class: "row" },
    h(
      "div",
      { class: "grow" },
      h("h4", { class: "run" }, when(started_at ?? run.due), statusChip(run.status)),
      h("small", {}, ...line),
      session_id && h("small", {}, "Session ", h("code", {}, exact(session_id))),
      run.reason && h("p", { class: "muted said" }, sentence(run.reason)),
      run.markdown && result(run.markdown, isLatest),
      worktree?.kept && h("small", {}, "Kept ", exact(worktree.path), ": ", visible(worktree.kept)),
    ),
  );
}

/**
 * @param {TaskDetails} task
 * @param {() => Promise<void>} refresh
 */
function about(task, refresh) {
  /** @param {Approval} approval */
  function approvalRow({ id, rule, granted_at, device }) {
    const route = `${pathOf(task.name)}/approvals/${id}`;
    const revoke = tapButton("Revoke", () => change("DELETE", route, undefined, refresh), "danger");
    revoke.ariaLabel = `Revoke ${plain(rule)}`;
    const given = h("small", {}, when(granted_at), " on ", visible(device));
    const what = h("div", { class: "grow" }, h("code", {}, exact(rule)), given);
    return h("li", { class: "row" }, what, revoke);
  }

  const edit = h("a", { class: "button", href: address("task-form", task.name) }, "Edit");
  return h(
    "div",
    { class: "tasks" },
    h(
      "div",
      { class: "panel" },
      task.description && h("p", {}, visible(task.description)),
      facts(task),
      settings(task),
      h("div", { class: "actions" }, edit, ...controls(task, refresh)),
    ),
    panel("Prompt", h("div", { class: "code" }, visible(task.prompt))),
    panel(
      "Always allowed",
      task.approvals.length > 0
        ? h("ul", { class: "rows" }, ...task.approvals.map(approvalRow))
        : h("p", { class: "muted" }, "Nothing yet. “Always” on a run's request saves it here."),
    ),
  );
}

/** @type {Map<string, number>} By task: how many of its runs are shown. */
const limits = new Map();

/** @type {Screen} */
export const taskDetail = {
  tab: "tasks",
  mount(root, name = "") {
    const path = pathOf(name);
    const limit = () => limits.get(name) ?? RUNS_AT_FIRST;
    const [top, list] = [h("div"), h("ul", { class: "rows" })];
    const none = h("p", { class: "muted", hidden: true }, "It has not run yet.");
    /** @type {Run | undefined} */
    let latest;
    const drawAbout = keyed(top, (/** @type {TaskDetails} */ task) => about(task, fresh.refresh));
    const drawRuns = keyed(list, (/** @type {Run} */ run) => entry(run, run === latest));
    const more = tapButton("Show more", () => {
      limits.set(name, limit() * 10);
      return fresh.refresh();
    });
    more.hidden = true;

    const fresh = keepFresh(async () => {
      try {
        const routes = [path, `${path}/history?limit=${limit()}`];
        const [task, { runs }] = await Promise.all(routes.map((route) => call("GET", route)));
        latest = runs.find((/** @type {Run} */ run) => run.markdown);
        drawAbout([task]);
        drawRuns(runs);
        none.hidden = runs.length > 0;
        more.hidden = runs.length < limit() || limit() >= MAX_RUNS;
      } catch (error) {
        if (!(error instanceof Refusal && error.status === 404)) throw error;
        if (root.isConnected) replaceScreen("tasks");
      }
    });

    const onHeld = () => change("DELETE", path, undefined, fresh.refresh);
    const warning = "Its approvals and history go with it. Its prompt file stays.";
    fill(
      root,
      h("a", { class: "back", href: address("tasks") }, icon("left"), "All tasks"),
      h("header", {}, h("h2", {}, visible(name))),
      fresh.warning,
      top,
      panel("History", list, none, more),
      h(
        "div",
        { class: "row" },
        h("small", { class: "grow" }, warning),
        holdButton({ label: "Remove", class: "danger", onHeld }),
      ),
    );
    return fresh.stop;
  },
};
