// The body of a card: what the request asks for, and why. Only unchanged lines are folded, and no
// part has its own scrollbar, so a person scrolls past every change to reach the buttons.

import { ACTIONS, diff } from "./diff.js";
import { h, icon } from "./dom.js";
import { markdown } from "./markdown.js";
import { exact, withCode } from "./text.js";

/** @import { Request, Session, Why } from "./types.js" */

const TASK = "Scheduled task";

/**
 * @param {Request} request
 * @param {Session | undefined} session
 */
export function titleOf({ content, tool }, session) {
  switch (content.kind) {
    case "command":
      return "Run a command";
    case "files": {
      const [only, ...more] = content.files;
      if (tool === TASK) return "Change a task";
      if (only && more.length === 0) return `${ACTIONS[only.action].verb} a file`;
      return `Change ${content.files.length} files`;
    }
    case "plan":
      return "Review a plan";
    case "questions":
      return content.questions.length > 1 ? `${content.questions.length} questions` : "A question";
    case "text":
      // A script names no tool, but gives a title.
      return session?.adapter ? tool : `Use ${tool}`;
  }
}

/**
 * A few words that tell a request from the others.
 * @param {Request} request
 * @param {Session | undefined} session
 */
export function gistOf(request, session) {
  const { content } = request;
  if (content.kind === "command") return content.command.slice(0, 60);
  const [only, ...more] = content.kind === "files" && request.tool !== TASK ? content.files : [];
  if (!only || more.length > 0) return titleOf(request, session);
  return `${ACTIONS[only.action].verb} ${only.path.split("/").at(-1)}`;
}

/**
 * @param {Request} request
 * @param {string} folder
 */
function main({ content, tool, markdown: steps }, folder) {
  switch (content.kind) {
    case "command":
      return [h("pre", { class: "code command" }, exact(content.command))];
    case "files":
      return content.files.map((file) => diff(file, folder, tool === TASK));
    case "plan":
      return [markdown(steps)];
    case "text":
      return [h("pre", { class: "code" }, exact(content.text))];
    case "questions":
      return [];
  }
}

/** @param {Why["parts"][number]} part */
function partRow({ command, is_allowed }) {
  // Where the engine is unsure, the part is listed and nothing is said of it.
  const verdict = is_allowed
    ? h("span", { class: "chip", "data-tone": "good" }, "Allowed")
    : h("span", { class: "chip", "data-tone": "wait" }, "Asks");
  return h("li", {}, h("code", {}, exact(command)), is_allowed !== null && verdict);
}

/** @param {Why} why */
function reasons({ because, hooks, parts }) {
  return h(
    "div",
    { class: "why" },
    h("p", {}, h("b", {}, "Asks because "), withCode(because)),
    hooks.length > 0 && h("ul", {}, ...hooks.map((hook) => h("li", {}, withCode(hook)))),
    parts.length > 0 && h("ul", { class: "parts" }, ...parts.map(partRow)),
  );
}

/**
 * @param {Request} request
 * @param {string} folder The session's.
 * @param {HTMLElement} [form] The questions, if it asks any.
 */
export function contentOf(request, folder, form) {
  const { details, why } = request;
  const list = h("dl", { class: "details" });
  for (const { name, value } of details) {
    list.append(h("dt", {}, exact(name)), h("dd", {}, exact(value)));
  }
  const root = h(
    "div",
    { class: "content" },
    form,
    ...main(request, folder),
    details.length > 0 && list,
    why && reasons(why),
  );
  if (root.querySelector(".hidden-character")) {
    const text = "This has hidden or direction-changing characters. They are spelt out below.";
    root.prepend(h("p", { class: "caution" }, icon("warning"), text));
  }
  return root;
}
