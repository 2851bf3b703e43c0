// The fields of the task form. Each has room for what the board says about it.

import { fill, h, uniqueId } from "./dom.js";
import { MODES } from "./tasks-parts.js";

/** @import { Child } from "./dom.js" */

const SCHEDULES = ["manual", "hourly", "daily 09:00", "weekdays 09:00", "weekly mon 09:00"];
const LITERAL = { autocapitalize: "none", autocomplete: "off", spellcheck: "false" };

export class Field {
  #control;
  #problem = h("div", { class: "problem", role: "alert", id: uniqueId() });

  /**
   * @param {string} label
   * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
   * @param {string} [hint]
   */
  constructor(label, control, hint) {
    const note = h("small", { class: "muted", id: uniqueId() }, hint);
    this.#control = control;
    control.id = uniqueId();
    control.setAttribute("aria-describedby", `${note.id} ${this.#problem.id}`);
    const name = h("label", { for: control.id }, label);
    this.element = h("div", { class: "field" }, name, control, this.#problem, hint && note);
  }

  /** A switch has the text `true` or `false`, so that every field can be kept in a draft alike. */
  get value() {
    const control = this.#control;
    return "checked" in control && control.role === "switch"
      ? String(control.checked)
      : control.value;
  }

  set value(text) {
    const control = this.#control;
    if ("checked" in control && control.role === "switch") control.checked = text === "true";
    else control.value = text;
  }

  /** @param {Child[]} problem With none, the field is in order. */
  complain(...problem) {
    fill(this.#problem, ...problem);
    this.#control.ariaInvalid = String(problem.length > 0);
    if (problem.length === 0) return;
    this.#control.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "start" });
  }
}

/**
 * By their names in JSON.
 * @param {string} zone The board's time zone.
 * @returns {Record<string, Field>}
 */
export function taskFields(zone) {
  const presets = h("datalist", { id: uniqueId() }, ...SCHEDULES.map((it) => h("option", {}, it)));
  const schedule = new Field(
    "Schedule",
    h("input", { ...LITERAL, required: true, list: presets.id }),
    `In ${zone} time: ${SCHEDULES.join(", ")}, five cron fields, or once 2030-01-31 09:00`,
  );
  schedule.element.append(presets);
  const modes = Object.entries(MODES).map(([value, label]) => h("option", { value }, label));
  return {
    name: new Field("Name", h("input", { ...LITERAL, required: true })),
    schedule,
    folder: new Field(
      "Folder",
      h("input", { ...LITERAL, required: true, placeholder: "~/code/app" }),
      "Runs use its hooks and MCP servers, so you must trust it.",
    ),
    // Not required, since the name may already have a prompt file to take on.
    prompt: new Field("Prompt", h("textarea", { rows: 6 })),
    description: new Field("Description", h("input")),
    permission_mode: new Field("Permission mode", h("select", {}, ...modes)),
    model: new Field("Model", h("input", { ...LITERAL, placeholder: "Default" })),
    time_limit: new Field(
      "Time limit",
      h("input", { ...LITERAL, required: true }),
      "Waiting for an answer does not count.",
    ),
    worktree: new Field(
      "A git worktree for each run",
      h("input", { type: "checkbox", role: "switch" }),
    ),
  };
}
