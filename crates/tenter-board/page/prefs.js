// This browser's token and preferences, in local storage.

/** @typedef {"token" | "theme" | "sound" | "confirm"} Name */

/** @param {Name} name */
export function getPref(name) {
  return localStorage.getItem(`tenter.${name}`);
}

/**
 * @param {Name} name
 * @param {string | null} value
 */
export function setPref(name, value) {
  if (value === null) localStorage.removeItem(`tenter.${name}`);
  else localStorage.setItem(`tenter.${name}`, value);
  applyPrefs();
}

/** Tells the style sheets of the choices that they act on. */
export function applyPrefs() {
  document.documentElement.dataset.confirm = getPref("confirm") ?? "hold";
  document.documentElement.dataset.theme = getPref("theme") ?? "system";
}
