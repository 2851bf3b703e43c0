// One file of a request: what becomes of it, how much changes, and the lines.

import { drawRows } from "./diff-lines.js";
import { layOut } from "./diff-rows.js";
import { fill, h, icon } from "./dom.js";
import { goTo } from "./place.js";
import { tokeniser } from "./syntax.js";
import { counted, exact, visible } from "./text.js";

/** @import { Row } from "./diff-rows.js" */
/** @import { FileChange } from "./types.js" */

/** With more rows than fit on a phone, there are buttons to go from change to change. */
const ROWS_IN_VIEW = 20;

/** @type {Record<FileChange["action"], { verb: string, label: string, tone?: string }>} */
export const ACTIONS = {
  create: { verb: "Create", label: "New file", tone: "good" },
  replace: { verb: "Replace", label: "Replaces the file", tone: "wait" },
  write: { verb: "Write", label: "Creates or replaces", tone: "wait" },
  edit: { verb: "Edit", label: "" },
  delete: { verb: "Delete", label: "Deletes the file", tone: "bad" },
};

/**
 * A path from the session's folder, if it is plainly inside that. Any other is shown whole.
 * @param {string} path
 * @param {string} folder
 */
function within(path, folder) {
  const isInside = folder !== "" && path.startsWith(`${folder}/`) && !/\/\/|\/\.\./.test(path);
  return isInside ? path.slice(folder.length + 1) : path;
}

/**
 * @param {FileChange} file
 * @param {ReturnType<typeof layOut>} layout
 */
function sizeOf({ action, is_whole }, { changes, added, removed, spacing, length }) {
  const { label, tone } = ACTIONS[action];
  const isCompared = action === "edit" || (action === "replace" && is_whole);
  const facts = [
    isCompared && counted(changes.length, "change"),
    spacing > 0 && `${spacing} respaced`,
    is_whole && counted(action === "delete" ? removed : length, "line"),
  ];
  return h(
    "p",
    { class: "size" },
    label && h("span", { class: "chip", "data-tone": tone }, label),
    added > 0 && h("b", { class: "more" }, `+${added}`),
    removed > 0 && h("b", { class: "less" }, `−${removed}`),
    h("span", {}, facts.filter(Boolean).join(" · ")),
  );
}

/**
 * Buttons that go from change to change, and from the last to the end of the file.
 * @param {Row[]} changes
 * @param {(row: Row) => Element | undefined} elementOf
 * @param {Element} end
 */
function stepper(changes, elementOf, end) {
  const position = h("span", { "aria-live": "polite" });
  let current = -1;
  const step = (/** @type {number} */ by) => {
    current = Math.max(0, Math.min(current + by, changes.length));
    const change = changes[current];
    fill(position, change && `${current + 1}/${changes.length}`);
    goTo(change ? elementOf(change) : end);
  };
  /** @type {(label: string, symbol: string, by: number) => HTMLElement} */
  const button = (label, symbol, by) =>
    h("button", { type: "button", "aria-label": label, onclick: () => step(by) }, icon(symbol));
  return h(
    "div",
    { class: "stepper" },
    position,
    button("Previous change", "up", -1),
    button("Next change", "down", 1),
    button("End of this file", "end", Infinity),
  );
}

/**
 * @param {FileChange} file
 * @param {string} folder The session's.
 * @param {boolean} isPlain For text that is not a file, such as a task's settings.
 */
export function diff(file, folder, isPlain) {
  const layout = layOut(file, isPlain);
  const tokenise = tokeniser(file.moved_to ?? file.path);
  const { element, elementOf } = drawRows(layout.rows, tokenise);
  const end = h("div", { class: "end" });
  const isLong = layout.rows.length + layout.apart.length > ROWS_IN_VIEW;
  const isPart = !file.is_whole && layout.length > ROWS_IN_VIEW;
  const remarks = [
    ...(file.moved_to === null ? [] : [["It moves to ", exact(within(file.moved_to, folder))]]),
    ...file.remarks.map((remark) => [visible(remark)]),
    ...(isPart ? [["Lines are counted from the start of this part of the file."]] : []),
  ];
  const root = h(
    "div",
    { class: "diff", "data-action": file.action },
    h(
      "div",
      { class: "file" },
      h("p", { class: "path" }, exact(within(file.path, folder))),
      sizeOf(file, layout),
      isLong && stepper(layout.changes, elementOf, end),
    ),
    ...remarks.map((remark) => h("p", { class: "remark" }, ...remark)),
    element,
    layout.apart.length > 0 &&
      h(
        "div",
        { class: "apart" },
        h("p", { class: "remark" }, "Only the spacing of these lines changes"),
        drawRows(layout.apart, tokenise).element,
      ),
    end,
  );
  const widest = Math.max(layout.length + layout.removed, 99) || (isPlain ? 0 : 9999);
  root.style.setProperty("--digits", String(widest && String(widest).length));
  return root;
}
