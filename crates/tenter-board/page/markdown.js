// Markdown, which the board has parsed into steps. Nothing becomes a link or an image, and what a
// renderer would drop is shown as an aside, so no word can hide from the person who approves it.

import { h } from "./dom.js";
import { exact, visible } from "./text.js";

/** @import { Step } from "./types.js" */

/** Anything nested deeper joins its parent: it would have no room left on a phone. */
const DEEPEST = 16;

/** @param {Step[]} steps */
export function markdown(steps) {
  const root = h("div", { class: "prose" });
  /** @type {HTMLElement[]} */
  const open = [];
  for (const step of steps) {
    const parent = open.at(-1) ?? root;
    if ("close" in step) {
      open.pop();
    } else if ("text" in step) {
      parent.append(parent.matches("pre, code") ? exact(step.text) : visible(step.text));
    } else if ("aside" in step) {
      parent.append(h("span", { class: "aside" }, visible(step.aside)));
    } else {
      const element = "count" in step ? h("ol", { start: step.count }) : h(step.open);
      const isTooDeep = open.length >= DEEPEST;
      parent.append(isTooDeep ? " " : element);
      open.push(isTooDeep ? parent : element);
    }
  }
  return root;
}
