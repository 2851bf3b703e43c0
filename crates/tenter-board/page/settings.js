// The Settings screen: this browser's preferences, the paired devices, and the history.

import { chime } from "./alerts.js";
import { call } from "./api.js";
import { devicesPanel } from "./devices.js";
import { fill, h, keyed, uniqueId } from "./dom.js";
import { describeKeeping } from "./history.js";
import { holdButton } from "./hold.js";
import { keepFresh } from "./live.js";
import { notify, showError } from "./notices.js";
import { getPref, setPref } from "./prefs.js";
import { tapButton } from "./press.js";
import * as push from "./push.js";
import { board } from "./store.js";
import { visible } from "./text.js";

/** @import { Screen } from "./types.js" */

/**
 * @param {string} name
 * @param {string} about
 * @param {HTMLElement} control
 */
function setting(name, about, control) {
  const help = h("small", { id: uniqueId() }, about);
  control.id = uniqueId();
  control.setAttribute("aria-describedby", help.id);
  const label = h("label", { for: control.id }, name);
  return {
    row: h("div", { class: "row" }, h("div", { class: "grow" }, label, help), control),
    help,
  };
}

/**
 * @param {boolean} checked
 * @param {(on: boolean) => void} onChange
 */
function toggle(checked, onChange) {
  const input = h("input", { type: "checkbox", role: "switch", checked });
  input.addEventListener("change", () => onChange(input.checked));
  return input;
}

function pushRows() {
  const test = () => call("POST", "/api/push/test").then(() => notify("Test sent"), showError);
  const button = tapButton("Send a test", test);
  button.hidden = true;
  const input = toggle(false, async (on) => {
    await (on ? push.subscribe() : push.unsubscribe()).catch(showError);
    await refresh().catch(showError);
  });
  const about = "When a session has waited ten seconds, even with this page closed.";
  const { row, help } = setting("Notifications", about, input);

  async function refresh() {
    const obstacle = await push.obstacle();
    input.checked = obstacle === null && (await push.isSubscribed());
    input.disabled = obstacle !== null;
    help.textContent = obstacle ?? about;
    button.hidden = !input.checked;
  }
  input.disabled = true;
  refresh().catch(showError);
  return [row, button];
}

function themeRow() {
  const themes = ["System", "Light", "Dark"];
  const select = h(
    "select",
    {},
    ...themes.map((name) => h("option", { value: name.toLowerCase() }, name)),
  );
  select.value = getPref("theme") ?? "system";
  select.addEventListener("change", () => setPref("theme", select.value));
  return setting("Theme", "Light or dark.", select).row;
}

/** @typedef {{ on: boolean, days: number, problem: string | null }} Keeping */

function historyPanel() {
  /**
   * @param {string} method
   * @param {string} route
   * @param {unknown} body
   * @param {string} success
   */
  const act = (method, route, body, success) => () =>
    call(method, route, body).then(() => notify(success) && fresh.refresh(), showError);
  const clear = act("DELETE", "/api/history", undefined, "History cleared");
  const turnOff = act("PUT", "/api/history/keeping", { on: false }, "History is off, and erased");
  const turnOn = act("PUT", "/api/history/keeping", { on: true }, "History is on");

  const element = h("section", { "aria-label": "History" });
  const draw = keyed(element, (/** @type {Keeping} */ keeping) =>
    h(
      "div",
      { class: "panel" },
      h("h2", {}, "History"),
      h("p", {}, describeKeeping(keeping), " Only paired devices can read them."),
      keeping.problem && h("p", { class: "problem" }, visible(keeping.problem)),
      h(
        "div",
        { class: "actions" },
        holdButton({ label: "Clear", class: "danger", onHeld: clear }),
        keeping.on && holdButton({ label: "Turn off", class: "danger", onHeld: turnOff }),
        !keeping.on && keeping.days > 0 && tapButton("Turn on", turnOn),
      ),
      h("small", { class: "muted" }, "Each erases every story. Decisions stay in the audit log."),
    ),
  );
  const load = async () => draw([await call("GET", "/api/history/keeping")]);
  const fresh = keepFresh(load, () => board.versions.news);
  return { element, stop: fresh.stop };
}

/** @type {Screen} */
export const settings = {
  tab: "settings",
  mount(root) {
    const sound = toggle(getPref("sound") !== "off", (on) => {
      setPref("sound", on ? "on" : "off");
      chime();
    });
    const twice = toggle(getPref("confirm") === "twice", (on) =>
      setPref("confirm", on ? "twice" : null),
    );
    const [devices, history] = [devicesPanel(), historyPanel()];
    fill(
      root,
      h(
        "section",
        { class: "panel" },
        h("h2", {}, "On this device"),
        h(
          "div",
          { class: "rows" },
          setting("Sound", "A chime when a session starts to wait.", sound).row,
          ...pushRows(),
          themeRow(),
          setting("Press twice instead of holding", "For screen readers and switches.", twice).row,
        ),
      ),
      devices.element,
      history.element,
    );
    return () => {
      devices.stop();
      history.stop();
    };
  },
};
