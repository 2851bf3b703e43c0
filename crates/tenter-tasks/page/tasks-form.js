// Adding and editing a task. What is typed is kept as a draft until it is saved or discarded, and
// the board overwrites no value that the form has not shown.

import { call, errorText, Refusal } from "./api.js";
import { draftOf, saveDraft } from "./drafts.js";
import { fill, h, icon } from "./dom.js";
import { holdButton } from "./hold.js";
import { keepFresh } from "./live.js";
import { notify } from "./notices.js";
import { address, replaceScreen } from "./place.js";
import { tapButton, whileBusy } from "./press.js";
import { taskFields } from "./tasks-fields.js";
import { pathOf } from "./tasks-parts.js";
import { sentence, visible } from "./text.js";

/** @import { Field } from "./tasks-fields.js" */
/** @import { Screen } from "./types.js" */

const NEW_TASK = { schedule: "daily 09:00", permission_mode: "default", time_limit: "1h" };

/**
 * @param {string} name Empty for a new task.
 * @param {Record<string, unknown>} task
 * @param {string} zone
 */
function form(name, task, zone) {
  const fields = taskFields(zone);
  if (name) delete fields.name;
  const [typedOwner, seenOwner] = [`task ${name}`, `task as seen ${name}`];
  const [draft, seenBefore] = [draftOf(typedOwner), draftOf(seenOwner)];
  /** @type {Record<string, string>} What the board had in each field when it was first changed. */
  const seen = {};
  /** @type {Record<string, string>} As the fields show it, which for line breaks may differ. */
  const untouched = {};
  for (const [key, field] of Object.entries(fields)) {
    field.value = String(task[key] ?? "");
    seen[key] = seenBefore[key] ?? String(task[key] ?? "");
    untouched[key] = field.value;
    field.value = draft[key] ?? field.value;
  }
  const problem = h("p", { class: "problem", role: "alert" });
  const save = h("button", { class: "button primary" }, name ? "Save" : "Add task");
  const discard = holdButton({ label: "Discard", class: "quiet", onHeld: finish });

  const changed = () => Object.keys(fields).filter((key) => fields[key]?.value !== untouched[key]);
  /** @type {(keys: string[], value: (key: string) => any) => Record<string, any>} */
  const pick = (keys, value) => Object.fromEntries(keys.map((key) => [key, value(key)]));
  const typed = (/** @type {string} */ key) => fields[key]?.value;

  function keep() {
    saveDraft(typedOwner, pick(changed(), typed));
    saveDraft(
      seenOwner,
      pick(changed(), (key) => seen[key]),
    );
    discard.hidden = changed().length === 0;
  }

  function finish() {
    for (const owner of [typedOwner, seenOwner]) saveDraft(owner, {});
    if (element.isConnected) replaceScreen(...(name ? ["task", name] : ["tasks"]));
  }

  /** An edit sends only what was touched, so that it undoes nothing that was changed elsewhere. */
  function values() {
    const keys = name ? changed() : Object.keys(fields).filter(typed);
    const texts = name ? keys.filter((key) => key !== "worktree") : [];
    return {
      ...pick(keys, (key) => (key === "worktree" ? typed(key) === "true" : typed(key))),
      seen: pick(texts, (key) => seen[key]),
    };
  }

  /** @param {Record<string, unknown>} body */
  async function send(body) {
    for (const field of Object.values(fields)) field.complain();
    fill(problem);
    try {
      const [method, path] = name ? ["PATCH", pathOf(name)] : ["POST", "/api/tasks"];
      notify((await call(method, path, body)).message);
      finish();
    } catch (error) {
      const { field: key = "", current } = error instanceof Refusal ? error.details : {};
      const field = fields[key];
      if (!field) fill(problem, sentence(errorText(error)));
      else if (current === undefined) field.complain(sentence(errorText(error)));
      else if (name) offerChanged(field, key, current);
      else offerLeftover(field, current);
    }
  }

  /**
   * @param {Field} field
   * @param {string} key
   * @param {string} current
   */
  function offerChanged(field, key, current) {
    const keepMine = () => {
      seen[key] = current;
      return send(values());
    };
    const takeTheirs = () => {
      field.value = seen[key] = current;
      untouched[key] = field.value;
      field.complain();
      keep();
    };
    field.complain(
      "Nothing was saved. This was changed elsewhere while you typed, and now reads:",
      ...choice(
        current,
        tapButton("Save mine over it", keepMine),
        tapButton("Use that", takeTheirs),
      ),
    );
  }

  /**
   * @param {Field} field
   * @param {string} prompt
   */
  function offerLeftover(field, prompt) {
    const replace = () => send({ ...values(), seen: { prompt } });
    const its = { prompt: undefined, description: undefined, adopt: true, seen: { prompt } };
    const adopt = () => send({ ...values(), ...its });
    field.complain(
      "Nothing was added. This name already has a prompt, from an earlier task:",
      ...choice(
        prompt,
        field.value !== "" && tapButton("Replace it with mine", replace),
        tapButton("Use that instead", adopt),
      ),
    );
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    if (name && changed().length === 0) finish();
    else whileBusy(save, () => send(values()));
  }

  /** @type {HTMLFormElement} */
  const element = h(
    "form",
    { class: "panel", onsubmit, oninput: keep },
    changed().length > 0 && h("p", { class: "unsent" }, "This is your draft. It is not saved yet."),
    ...Object.values(fields).map((field) => field.element),
    problem,
    h("div", { class: "actions" }, save, discard),
  );
  keep();
  return element;
}

/**
 * @param {string} text
 * @param {(HTMLElement | false)[]} buttons
 */
function choice(text, ...buttons) {
  return [h("div", { class: "code" }, visible(text)), h("div", { class: "actions" }, ...buttons)];
}

/** @type {Screen} */
export const taskForm = {
  tab: "tasks",
  mount(root, name = "") {
    const back = { class: "back", href: name ? address("task", name) : address("tasks") };
    const title = name ? ["Edit ", visible(name)] : ["New task"];
    // The task is loaded until that first succeeds. Loading again would overwrite what was typed.
    const fresh = keepFresh(async () => {
      const { time_zone } = await call("GET", "/api/tasks");
      const task = name ? await call("GET", pathOf(name)) : { ...NEW_TASK, worktree: false };
      fresh.stop();
      root.append(form(name, task, time_zone));
    });
    fill(
      root,
      h("a", back, icon("left"), name ? visible(name) : "All tasks"),
      h("header", {}, h("h2", {}, ...title)),
      fresh.warning,
    );
    return fresh.stop;
  },
};
