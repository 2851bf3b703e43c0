// The Tasks screen: every scheduled task, and what removed or damaged ones have left.

import { call } from "./api.js";
import { fill, h, icon, keyed } from "./dom.js";
import { holdButton } from "./hold.js";
import { keepFresh } from "./live.js";
import { address } from "./place.js";
import { change, controls, facts, pathOf, statusChip } from "./tasks-parts.js";
import { exact, sentence, visible } from "./text.js";

/** @import { Damaged, Listing, Task } from "./tasks-types.js" */
/** @import { Screen } from "./types.js" */

/**
 * @param {Task} task
 * @param {() => Promise<void>} refresh
 */
function taskItem(task, refresh) {
  const link = h("a", { href: address("task", task.name) }, visible(task.name), icon("right"));
  return h(
    "li",
    { class: "panel task", "data-task": task.name },
    h("h3", {}, link, task.last_run && statusChip(task.last_run.status)),
    task.description && h("p", {}, visible(task.description)),
    facts(task),
    h("div", { class: "actions" }, ...controls(task, refresh)),
  );
}

/**
 * @param {Damaged} task
 * @param {() => Promise<void>} refresh
 */
function damagedItem({ name, problem }, refresh) {
  const onHeld = () => change("DELETE", pathOf(name), undefined, refresh);
  return h(
    "li",
    { class: "panel", "data-task": name },
    h("h3", {}, visible(name)),
    h("p", { class: "problem" }, sentence(problem)),
    holdButton({ label: "Remove", class: "danger", onHeld }),
  );
}

/** @param {{ isEmpty: boolean, zone: string, paths: string[] }} listing */
function footing({ isEmpty, zone, paths }) {
  const leftBehind = h(
    "section",
    { class: "panel", "aria-label": "Work left behind" },
    h("h3", {}, "Work left behind"),
    h("p", { class: "muted" }, "Removed tasks left work in these git worktrees."),
    ...paths.map((path) => h("pre", { class: "code" }, exact(path))),
  );
  const empty = h(
    "div",
    { class: "empty" },
    h("h3", {}, "No tasks yet"),
    h("p", {}, "A task runs Claude Code on a schedule, and asks here when it needs permission."),
  );
  const footnote = h("p", { class: "footnote" }, `Schedules are in ${zone} time.`);
  return h("div", { class: "tasks" }, paths.length > 0 && leftBehind, isEmpty ? empty : footnote);
}

/** @type {Screen} */
export const taskList = {
  tab: "tasks",
  mount(root) {
    const [list, foot] = [h("ul", { class: "tasks", "aria-label": "Tasks" }), h("div")];
    const drawFoot = keyed(foot, footing);
    const drawList = keyed(list, (/** @type {Task | Damaged} */ task) =>
      "schedule" in task ? taskItem(task, fresh.refresh) : damagedItem(task, fresh.refresh),
    );
    const fresh = keepFresh(async () => {
      /** @type {Listing} */
      const { tasks, damaged, left_behind, time_zone } = await call("GET", "/api/tasks");
      const all = [...damaged, ...tasks];
      drawList(all);
      drawFoot([{ isEmpty: all.length === 0, zone: time_zone, paths: left_behind }]);
    });
    const add = h("a", { class: "button primary", href: address("task-form") }, "New task");
    fill(root, h("header", {}, h("h2", {}, "Scheduled tasks"), add), fresh.warning, list, foot);
    return fresh.stop;
  },
};
