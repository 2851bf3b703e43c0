// Guarding every screen against presses that were meant for something else. It listens before any
// control does, and applies three rules:
//
// - A press acts only on the control that it began on, whatever is under the finger when it lifts.
// - The second half of a double tap presses no button, nor anything that has just moved under it.
// - A button "rests", and ignores presses, for a moment after it appears, moves or is tapped.

import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

const REST_MS = 500;
const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 32;
/** A click that comes later than this after a release is from a keyboard or assistive software. */
const CLICK_DELAY_MS = 1000;

/**
 * @typedef {object} Press
 * @property {Element | null} control
 * @property {{ x: number, y: number }} point
 * @property {boolean} isSecondTap
 * @property {boolean} isVoid
 * @property {number} endedAt
 */

/** @type {Press | undefined} */
let latest;
/** @type {WeakMap<Element, Set<string>>} */
const reasons = new WeakMap();
/** @type {WeakMap<Element, number>} */
const restTimers = new WeakMap();
/** @type {Map<Element, DOMRect>} Where each button was last seen on the screen. */
let places = new Map();

/**
 * Adds or removes one reason for a button to ignore presses. It is blocked while it has any.
 * @param {Element} button
 * @param {string} reason
 * @param {boolean} applies
 */
export function block(button, reason, applies) {
  const own = reasons.get(button) ?? new Set();
  reasons.set(button, own);
  if (applies) own.add(reason);
  else own.delete(reason);
  button.ariaDisabled = String(own.size > 0);
}

/** @param {Element | null} control */
export function isBlocked(control) {
  return control?.ariaDisabled === "true";
}

/** Whether the press that is under way closely follows another in the same place. */
export function isSecondTap() {
  return latest?.isSecondTap ?? false;
}

/**
 * A button that acts on a tap, and takes no other until its action has ended.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} [kind]
 */
export function tapButton(label, action, kind = "") {
  const button = h("button", { type: "button", class: `button ${kind}` }, label);
  button.addEventListener("click", () => whileBusy(button, action));
  return button;
}

/**
 * @param {Element} button
 * @param {() => unknown} action
 */
export async function whileBusy(button, action) {
  block(button, "busy", true);
  try {
    await action();
  } finally {
    block(button, "busy", false);
  }
}

/** @param {Element} button */
function rest(button) {
  clearTimeout(restTimers.get(button));
  block(button, "resting", true);
  const timer = setTimeout(() => block(button, "resting", false), REST_MS);
  restTimers.set(button, timer);
}

/**
 * Rests the buttons in a band of the screen, after a jump or after a notice has uncovered them.
 * @param {{ top: number, bottom: number }} [band]
 */
export function restButtons(band = { top: -Infinity, bottom: Infinity }) {
  notePlaces();
  for (const [button, { top, bottom }] of places) {
    if (top < band.bottom && bottom > band.top) rest(button);
  }
}

function notePlaces() {
  const buttons = [...document.querySelectorAll(".button")];
  places = new Map(buttons.map((button) => [button, button.getBoundingClientRect()]));
}

function restMovedButtons() {
  const before = places;
  notePlaces();
  for (const [button, place] of places) {
    const old = before.get(button);
    if (!old || Math.hypot(place.x - old.x, place.y - old.y) >= 2) rest(button);
  }
}

/** @param {Event} event */
function controlOf({ target }) {
  if (!(target instanceof Element)) return null;
  const control = target.closest("a, button, input, label, select, summary, textarea");
  return control instanceof HTMLLabelElement ? control.control : control;
}

/** @param {Element | null} control */
function actsOnATap(control) {
  return control?.matches(".button:not(.hold)") ?? false;
}

/** @param {PointerEvent} event */
function begin(event) {
  if (!event.isPrimary) return;
  const [before, control] = [latest, controlOf(event)];
  const isSecondTap =
    before !== undefined &&
    event.timeStamp - before.endedAt < DOUBLE_TAP_MS &&
    Math.hypot(event.x - before.point.x, event.y - before.point.y) < DOUBLE_TAP_PX;
  const isStray = isSecondTap && control !== before.control;
  const isRepeat = isSecondTap && !before.isVoid && actsOnATap(control);
  const isVoid = isBlocked(control) || isStray || isRepeat;
  const point = { x: event.x, y: event.y };
  latest = { control, point, isSecondTap, isVoid, endedAt: Infinity };
  if (isVoid) event.stopPropagation();
}

/** @param {PointerEvent} event */
function end(event) {
  if (latest && event.isPrimary) latest.endedAt = event.timeStamp;
}

/** @param {MouseEvent} event */
function counts(event) {
  const [press, control] = [latest, controlOf(event)];
  const isFromPointer =
    event.detail > 0 && press !== undefined && event.timeStamp - press.endedAt < CLICK_DELAY_MS;
  if (!isFromPointer) return !isBlocked(control);
  return !press.isVoid && press.control === control;
}

/** @param {MouseEvent} event */
function judgeClick(event) {
  const control = controlOf(event);
  if (!counts(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (control && actsOnATap(control)) {
    rest(control);
  }
}

export function guardPresses() {
  const first = { capture: true };
  addEventListener("pointerdown", begin, first);
  addEventListener("pointerup", end, first);
  addEventListener("pointercancel", end, first);
  // This is what moves the focus, and brings up a phone's keyboard.
  addEventListener("mousedown", (event) => counts(event) || event.preventDefault(), first);
  addEventListener("click", judgeClick, first);

  // Movement that the person causes is no surprise, so it rests no button.
  for (const own of ["scroll", "resize", "input"]) addEventListener(own, notePlaces, first);
  const changes = { subtree: true, childList: true, attributeFilter: ["hidden", "open"] };
  new MutationObserver(restMovedButtons).observe(document.body, changes);
}
