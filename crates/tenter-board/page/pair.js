// Pairing this browser, from a link or a typed code.

import { call, errorText } from "./api.js";
import { fill, h } from "./dom.js";
import { getPref, setPref } from "./prefs.js";

/** A default name for this device, such as "Firefox on Android". */
function guessName() {
  const first = (/** @type {string[][]} */ ...kinds) =>
    kinds.find(([sign = ""]) => navigator.userAgent.includes(sign))?.at(-1);
  const browser = first(["Edg", "Edge"], ["Firefox"], ["Chrome"], ["CriOS", "Chrome"], ["Safari"]);
  const system = first(["iPhone"], ["iPad"], ["Android"], ["Mac"], ["Windows"], ["Linux"]);
  return `${browser ?? "A browser"} on ${system ?? "a device"}`;
}

/**
 * @param {string} code
 * @param {string} name
 */
async function pair(code, name) {
  const { token } = await call("POST", "/api/pair", { code, name });
  setPref("token", token);
}

/** Pairs with the code in the address, if there is one. Returns an error message, or "". */
export async function pairFromLink() {
  const code = /^#pair=(.+)/.exec(location.hash)?.[1];
  if (!code) return "";
  history.replaceState(null, "", "/");
  // This call drops a token that no longer works. A browser whose token works is not paired again.
  if (getPref("token")) await call("GET", "/api/devices").catch(() => {});
  return getPref("token") ? "" : pair(code, guessName()).then(() => "", errorText);
}

/**
 * @param {HTMLElement} root
 * @param {string} problem
 * @param {() => void} onPaired
 */
export function showPairing(root, problem, onPaired) {
  const code = h("input", {
    class: "pairing-code",
    required: true,
    placeholder: "XXXX-XXXX-XXXX",
    autocomplete: "off",
    autocapitalize: "characters",
    spellcheck: "false",
  });
  const name = h("input", { required: true, maxlength: 60, value: guessName() });
  const error = h("p", { class: "problem", role: "alert" }, problem);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    pair(code.value, name.value).then(onPaired, (failure) => fill(error, errorText(failure)));
  };
  fill(
    root,
    h(
      "form",
      { class: "panel pairing", "data-state": "thinking", onsubmit },
      h("span", { class: "orb" }),
      h("h2", {}, "Pair this device"),
      h(
        "p",
        { class: "muted" },
        "Press Enter in the terminal where ",
        h("code", {}, "tenter board"),
        " runs, or open Settings on a paired device. Scan the QR code, or type its code here.",
      ),
      h("label", { class: "field" }, "Pairing code", code),
      h("label", { class: "field" }, "Name of this device", name),
      error,
      h("button", { class: "button primary" }, "Pair"),
    ),
  );
}
