// Drawing the rows of a diff. Drawing a long one at once would stall a phone, so it is cut into
// blocks, and each stays plain text until it comes near the screen.

import { fill, h, icon } from "./dom.js";
import { counted, exact, spelt } from "./text.js";

/** @import { Line, Row } from "./diff-rows.js" */
/** @import { Token } from "./syntax.js" */
/** @typedef {(line: string) => Token[]} Tokeniser */

const FIRST_BLOCK = 30;
const BLOCK = 60;
const PLAIN_SIGNS = { kept: " ", added: "+", removed: "-", spacing: "·" };
/** About how many characters fit in a row on a phone, for guessing a block's height. */
const COLUMNS = 40;
/** A line that wraps goes on under its own indentation, up to this many columns. */
const DEEPEST_WRAP = 12;

/** @type {WeakMap<Element, () => void>} */
const unfinished = new WeakMap();
const nearness = new IntersectionObserver(
  (sightings) => {
    for (const { target, isIntersecting } of sightings) if (isIntersecting) finish(target);
  },
  { rootMargin: "50% 0px" },
);

/** @param {Element} block */
function finish(block) {
  nearness.unobserve(block);
  unfinished.get(block)?.();
  unfinished.delete(block);
}

/**
 * @param {Line} line
 * @param {Tokeniser} tokenise
 */
function code({ kind, pieces }, tokenise) {
  const text = pieces.join("");
  const tokens = tokenise(text);
  const root = h("bdo", { dir: "ltr" });
  let from = 0;
  for (const [index, piece] of pieces.entries()) {
    if (piece === "") continue;
    const until = from + piece.length;
    const parent = index % 2 === 0 ? root : root.appendChild(h(kind === "removed" ? "del" : "ins"));
    for (const token of tokens) {
      const [start, end] = [Math.max(token.start, from), Math.min(token.end, until)];
      if (start >= end) continue;
      const coloured = h("span", { class: token.kind }, spelt(text.slice(start, end)));
      if (start > from) parent.append(spelt(text.slice(from, start)));
      parent.append(coloured);
      from = end;
    }
    if (until > from) parent.append(spelt(text.slice(from, until)));
    from = until;
  }
  return root;
}

/**
 * @param {Row} row
 * @param {Tokeniser} tokenise
 * @returns {HTMLElement}
 */
function drawRow(row, tokenise) {
  if ("text" in row) return h("div", { class: row.kind }, exact(row.text));
  if ("pieces" in row) {
    const number = Number.isNaN(row.number) ? null : row.number;
    const marks = { class: `line ${row.kind}`, "data-number": number, "data-sign": row.sign };
    const line = h("div", marks, code(row, tokenise));
    const indent = /^[ \t]*/.exec(row.pieces.join(""))?.[0].replaceAll("\t", "    ").length ?? 0;
    line.style.setProperty("--indent", String(Math.min(indent, DEEPEST_WRAP)));
    return line;
  }
  const root = h("div");
  const onclick = () => fill(root, drawRows(row.lines, tokenise).element);
  const label = counted(row.lines.length, "unchanged line");
  root.append(h("button", { type: "button", class: "fold", onclick }, icon("unfold"), label));
  return root;
}

/** @param {Row} row */
function asText(row) {
  if ("pieces" in row) return `${PLAIN_SIGNS[row.kind]} ${row.pieces.join("")}`;
  return "text" in row ? row.text : counted(row.lines.length, "unchanged line");
}

/**
 * @param {Row[]} rows
 * @param {Tokeniser} tokenise
 */
export function drawRows(rows, tokenise) {
  const element = h("div", { class: "lines" });
  /** @type {{ block: HTMLElement, from: number }[]} */
  const blocks = [];
  for (let from = 0; from < rows.length;) {
    const own = rows.slice(from, from + (from === 0 ? FIRST_BLOCK : BLOCK));
    const block = element.appendChild(h("div"));
    const draw = () => {
      block.className = "";
      fill(block, ...own.map((row) => drawRow(row, tokenise)));
    };
    if (from === 0) {
      draw();
    } else {
      const texts = own.map(asText);
      const height = texts.reduce((sum, text) => sum + Math.ceil(text.length / COLUMNS), 0);
      block.className = "unfinished";
      block.style.setProperty("--rows", String(height));
      block.append(exact(texts.join("\n")));
      unfinished.set(block, draw);
      nearness.observe(block);
    }
    blocks.push({ block, from });
    from += own.length;
  }

  /** @param {Row} row */
  function elementOf(row) {
    const index = rows.indexOf(row);
    const at = blocks.findLastIndex(({ from }) => from <= index);
    // Its neighbours are drawn too, or they would move it when they took their real heights.
    for (const { block } of blocks.slice(Math.max(0, at - 1), at + 2)) finish(block);
    return blocks[at]?.block.children[index - (blocks[at]?.from ?? 0)];
  }
  return { element, elementOf };
}
