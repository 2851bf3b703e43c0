// Showing untrusted text with its hidden characters spelt out, and formatting times.

import { h } from "./dom.js";
import { now } from "./store.js";

/** @import { State } from "./types.js" */

/** Characters that draw nothing, look like a space, or change the direction of the text. */
const HIDDEN = String.raw`(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\u{1d159}\ufffc]`;
const IN_CODE = new RegExp(HIDDEN, "gu");
/** Prose keeps the joiner and the selector that an emoji is made with. */
const IN_PROSE = new RegExp(
  String.raw`(?!(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d\p{Extended_Pictographic}|(?<=\p{Extended_Pictographic})\ufe0f)` +
    HIDDEN,
  "gu",
);
/** Most text is plain ASCII, which is much quicker to check for. */
const PLAIN = /^[ -~\t\n·…]*$/;
/** Past this many in one text they are spelt without an element each, to keep the page quick. */
const MAX_MARKS = 200;

/** @param {string} character */
function spell(character) {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/**
 * @param {string} text
 * @param {RegExp} hidden
 */
function marked(text, hidden) {
  if (PLAIN.test(text)) return text;
  const fragment = new DocumentFragment();
  let from = 0;
  for (const { 0: character, index } of text.matchAll(hidden)) {
    if (fragment.childElementCount === MAX_MARKS) break;
    const mark = h("mark", { class: "hidden-character" }, spell(character));
    fragment.append(text.slice(from, index), mark);
    from = index + character.length;
  }
  fragment.append(text.slice(from).replace(hidden, (character) => `<${spell(character)}>`));
  return fragment;
}

/**
 * Prose, with hidden characters spelt out and its direction kept from its neighbours.
 * @param {string} text
 */
export function visible(text) {
  return h("bdi", {}, marked(text, IN_PROSE));
}

/**
 * Code, with every hidden character spelt out, and laid out in the order that a machine reads it.
 * @param {string} text
 */
export function exact(text) {
  return h("bdo", { dir: "ltr" }, spelt(text));
}

/**
 * A piece of code, for an element that already lays it out as `exact` does.
 * @param {string} text
 */
export function spelt(text) {
  return marked(text, IN_CODE);
}

/**
 * Words of the board's own, in which code is between backticks.
 * @param {string} text
 */
export function withCode(text) {
  const pieces = text.split("`");
  // The code has backticks of its own, so it cannot be told from the words.
  if (pieces.length % 2 === 0) return exact(text);
  const isCode = (/** @type {number} */ index) => index % 2 === 1;
  const parts = pieces.map((it, index) => (isCode(index) ? h("code", {}, exact(it)) : visible(it)));
  return h("span", {}, ...parts);
}

/**
 * An error of the board's, which is worded for a terminal, as a sentence.
 * @param {string} text
 */
export function sentence(text) {
  return withCode(text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : "."));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * The last two parts of a folder's path, since many projects have an `api` or a `web`.
 * @param {string} path
 */
export function shortFolder(path) {
  return path.split(/[/\\]/).filter(Boolean).slice(-2).join("/");
}

/**
 * Enough of a session's id to tell it from another of the same name.
 * @param {string} id
 * @param {string} name
 */
export function shortId(id, name) {
  if (id === name) return "";
  // The end, since ids that begin with the time begin alike.
  return id.length > 24 ? `…${id.slice(-6)}` : id;
}

/**
 * For where there can be no elements: a label, a title or an announcement.
 * @param {string} text
 */
export function plain(text) {
  return text.replace(IN_PROSE, (character) => `<${spell(character)}>`);
}

/** @type {Record<State, string>} */
export const STATES = {
  thinking: "Thinking",
  tool: "Tool",
  permission: "Permission",
  question: "Question",
  done: "Done",
  error: "Error",
  idle: "Idle",
};

/**
 * A length of time in its largest unit.
 * @param {number} ms
 */
export function duration(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86400)}d`;
}

/** @param {number} at A time on the board's clock. */
export function ago(at) {
  return now() - at < 60_000 ? "just now" : `${duration(now() - at)} ago`;
}

/**
 * The time since `at`, or until it, which keeps itself up to date.
 * @param {number} at
 */
export function liveTime(at) {
  return h("time", { "data-at": at }, duration(Math.abs(now() - at)));
}

setInterval(() => {
  if (document.hidden) return;
  for (const time of document.querySelectorAll("time[data-at]")) {
    const text = duration(Math.abs(now() - Number(time.getAttribute("data-at"))));
    if (time.textContent !== text) time.textContent = text;
  }
}, 1000);

const TIME = /** @type {const} */ ({ hour: "numeric", minute: "2-digit" });
const TODAY = new Intl.DateTimeFormat(undefined, TIME);
const OTHER_DAY = new Intl.DateTimeFormat(undefined, { ...TIME, month: "short", day: "numeric" });

/**
 * The time of day, with the date if that is not today. A damaged entry has no time.
 * @param {number} at
 */
export function stamp(at) {
  const date = new Date(at);
  if (!date.getTime()) return h("time");
  const format = date.toDateString() === new Date(now()).toDateString() ? TODAY : OTHER_DAY;
  return h("time", { datetime: date.toISOString(), title: date }, format.format(date));
}
