// Addresses within the page, and keeping the scroll position: between screens, through a reload,
// and while the content above changes.

import { find } from "./dom.js";
import { restButtons } from "./press.js";

let current = "";
/** Ends the wait for a screen to grow as tall as its remembered place. */
let stopReturning = () => {};
let isReturning = false;

history.scrollRestoration = "manual";
addEventListener("pagehide", savePlace);
for (const gesture of ["pointerdown", "wheel", "keydown"]) {
  addEventListener(gesture, () => stopReturning(), { capture: true, passive: true });
}

/** @param {string[]} parts The screen's id, and what it is about. */
export function address(...parts) {
  return `#${parts.map(encodeURIComponent).join("/")}`;
}

export function addressParts() {
  try {
    return location.hash.slice(1).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

/**
 * Goes to another screen, and removes this one from the browser's history.
 * @param {string[]} parts
 */
export function replaceScreen(...parts) {
  location.replace(address(...parts));
}

/**
 * Changes the address of the screen that is showing.
 * @param {string[]} parts
 */
export function setAddress(...parts) {
  current = address(...parts);
  history.replaceState(null, "", current);
}

/** @param {string} screen An address. */
export function isShowing(screen) {
  return current === screen;
}

/** Saves the scroll position of the screen that is being left. */
export function savePlace() {
  if (current && !isReturning) sessionStorage.setItem(`place ${current}`, String(scrollY));
  stopReturning();
  current = "";
}

/**
 * Restores a screen's scroll position, as soon as enough of it has loaded.
 * @param {string} screen An address.
 */
export function restorePlace(screen) {
  current = screen;
  const place = Number(sessionStorage.getItem(`place ${screen}`));
  const attempt = () => {
    scrollTo(0, place);
    if (Math.abs(scrollY - place) < 2) stopReturning();
  };
  const growth = new ResizeObserver(attempt);
  stopReturning = () => {
    growth.disconnect();
    isReturning = false;
  };
  isReturning = true;
  growth.observe(find("main"));
  attempt();
}

/**
 * Brings an element to the top of the screen.
 * @param {Element | null | undefined} element
 */
export function goTo(element) {
  stopReturning();
  element?.scrollIntoView({ block: "start" });
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
  restButtons();
}

/** How far down the screen the content begins, below the fixed bars. */
export function readingLine() {
  return parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
}

/**
 * Makes a change without moving the first of `parts` that is in view. If the change removes that
 * part, the next is shown from its beginning.
 * @param {Element[]} parts In their order on the page.
 * @param {() => void} change
 */
export function keepScrollPosition(parts, change) {
  if (scrollY === 0 || isReturning) return change();
  const line = readingLine();
  const index = parts.findIndex((part) => part.getBoundingClientRect().bottom > line);
  const read = parts[index];
  const top = read?.getBoundingClientRect().top ?? 0;
  change();
  if (read?.isConnected) {
    const shift = read.getBoundingClientRect().top - top;
    if (Math.abs(shift) >= 1) scrollBy(0, shift);
  } else if (read) {
    const next = parts.slice(index).find((part) => part.isConnected);
    if (next) scrollBy(0, next.getBoundingClientRect().top - Math.max(line, top));
  }
}
