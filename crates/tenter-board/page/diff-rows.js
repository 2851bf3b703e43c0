// Laying out a change to a file as rows: which lines are shown, which fold, and their numbers.

import { counted } from "./text.js";

/** @import { FileChange, Run } from "./types.js" */

/**
 * @typedef {object} Line
 * @property {"kept" | "added" | "removed" | "spacing"} kind
 * @property {number} number NaN if it is not known.
 * @property {string[]} pieces Every second one holds what changed.
 * @property {string} sign
 */

/**
 * @typedef {Line
 *   | { kind: "fold", lines: Line[] }
 *   | { kind: "gap" | "hunk", text: string }} Row
 */

/** Unchanged lines on each side of a change. */
const CONTEXT = 3;
/** With fewer lines than this to hide, a fold would save no room. */
const SHORTEST_FOLD = 3;
/** Up to this many changes of spacing are shown in their places, as other changes are. */
const MAX_IN_PLACE = 20;

/** @param {string} line */
function indentOf(line) {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

/**
 * The line as it will be, with its new indentation and any spaces at its end marked.
 * @param {[string, string]} sides
 * @param {number} number
 * @returns {Line}
 */
function respaced([old, line], number) {
  const [before, after] = [indentOf(old), indentOf(line)];
  let kept = "";
  if (after.startsWith(before)) kept = before;
  else if (before.startsWith(after)) kept = after;
  const end = Math.max(line.trimEnd().length, after.length);
  const pieces = [kept, after.slice(kept.length), line.slice(after.length, end), line.slice(end)];
  const sign = ["←", "·", "→"][Math.sign(after.length - before.length) + 1] ?? "";
  return { kind: "spacing", number, pieces, sign };
}

/**
 * Every line of the change in order, with its number.
 * @param {Run[]} runs
 * @param {number} first The first line's number.
 */
function number(runs, first) {
  /** @type {Row[]} */
  const rows = [];
  let [before, after] = [first, first];
  for (const run of runs) {
    if (run.kind === "heading") {
      rows.push({ kind: "hunk", text: run.text });
      if (run.starts) [before, after] = run.starts;
    } else if (run.kind === "skipped") {
      rows.push({ kind: "gap", text: counted(run.count, "unchanged line") });
      before += run.count;
      after += run.count;
    } else if (run.kind === "changed") {
      for (const pieces of run.removed)
        rows.push({ kind: "removed", sign: "−", pieces, number: before++ });
      for (const pieces of run.added)
        rows.push({ kind: "added", sign: "+", pieces, number: after++ });
    } else {
      for (const line of run.lines) {
        if (typeof line !== "string") rows.push(respaced(line, after++));
        else rows.push({ kind: "kept", sign: "", pieces: [line], number: after++ });
      }
      before += run.lines.length;
    }
  }
  return { rows, length: after - 1 };
}

/**
 * Folds the lines that are far from any change. Where a long stretch changes in spacing alone, it
 * goes to `apart`, to be listed after the changes that it would otherwise bury.
 * @param {Row[]} all
 */
function fold(all) {
  const spacing = all.filter(({ kind }) => kind === "spacing").length;
  const isChange = (/** @type {Row} */ { kind }) =>
    kind === "added" || kind === "removed" || (kind === "spacing" && spacing <= MAX_IN_PLACE);
  const isNear = new Uint8Array(all.length);
  for (const [index, row] of all.entries()) {
    if (isChange(row)) isNear.fill(1, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
  }

  /** @type {Row[]} */
  const rows = [];
  /** @type {Line[]} */
  const apart = [];
  /** @type {Line[]} */
  let far = [];
  function endStretch() {
    const respaced = far.filter(({ kind }) => kind === "spacing");
    if (far.length < SHORTEST_FOLD) {
      rows.push(...far);
    } else if (respaced.length === 0) {
      rows.push({ kind: "fold", lines: far });
    } else {
      rows.push({
        kind: "gap",
        text: `${counted(respaced.length, "line")} respaced, listed below`,
      });
      for (const line of respaced) apart.push(line);
    }
    far = [];
  }
  for (const [index, row] of all.entries()) {
    if ("pieces" in row && !isNear[index]) {
      far.push(row);
    } else {
      endStretch();
      rows.push(row);
    }
  }
  endStretch();
  return { rows, apart };
}

/**
 * @param {FileChange} file
 * @param {boolean} isPlain For text that is not a file, which is shown whole and without numbers.
 */
export function layOut({ runs, is_whole }, isPlain) {
  const hasHeadings = runs.some(({ kind }) => kind === "heading");
  const { rows: all, length } = number(runs, isPlain || (hasHeadings && !is_whole) ? NaN : 1);
  const count = (/** @type {string} */ wanted) => all.filter(({ kind }) => kind === wanted).length;
  const isChanged = (/** @type {Row | undefined} */ row) =>
    row?.kind === "added" || row?.kind === "removed";
  return {
    ...(isPlain ? { rows: all, apart: [] } : fold(all)),
    /** The first row of each change. */
    changes: all.filter((row, index) => isChanged(row) && !isChanged(all[index - 1])),
    added: count("added"),
    removed: count("removed"),
    spacing: count("spacing"),
    length,
  };
}
