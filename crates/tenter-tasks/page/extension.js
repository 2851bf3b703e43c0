// The Tasks tab and its screens. The board serves this folder alongside its own page, so an import
// such as "./dom.js" is a file in `tenter-board/page`.

import { taskDetail } from "./tasks-detail.js";
import { taskForm } from "./tasks-form.js";
import { taskList } from "./tasks.js";

/** @import { Screen, Tab } from "./types.js" */

/** @type {Record<string, Screen>} By the first part of the address. */
export const screens = { tasks: taskList, task: taskDetail, "task-form": taskForm };

/** @type {Tab[]} */
export const tabs = [{ id: "tasks", title: "Tasks", symbol: "clock" }];
