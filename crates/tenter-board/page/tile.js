// The tile of one session, which links to its story.

import { fill, h } from "./dom.js";
import { address } from "./place.js";
import { waits } from "./store.js";
import { counted, exact, liveTime, shortFolder, STATES, visible } from "./text.js";

/** @import { Session, Subject } from "./types.js" */

/** @param {Subject} session */
export function badges({ agent, host, demo }) {
  return [
    h("span", { class: "chip" }, visible(agent)),
    host !== null && h("span", { class: "chip" }, "on ", visible(host), ", watch only"),
    demo && h("span", { class: "chip" }, "demo"),
  ];
}

/** @param {Session} session */
export function stateOf({ state, tool, ends_in_question }) {
  const words = ends_in_question ? "Ended in a question" : STATES[state];
  return h("span", { class: "state" }, state === "tool" && tool ? visible(tool) : words);
}

export class Tile {
  /** @type {Session | undefined} */
  #shown;
  #asking = false;
  #name = h("a");
  #status = h("p", { class: "status" });
  #words = h("p", { class: "words" });
  #badges = h("p", { class: "badges" });

  /** @param {string} key */
  constructor(key) {
    this.element = h(
      "li",
      { class: "tile", "data-key": key },
      h("span", { class: "orb" }),
      h("h3", {}, this.#name),
      this.#status,
      this.#words,
      this.#badges,
    );
  }

  /**
   * Touches only what has changed, since hundreds of tiles may change in a second.
   * @param {Session} session
   * @param {boolean} asking Whether it has a card.
   */
  update(session, asking) {
    const shown = this.#shown;
    if (session === shown && asking === this.#asking) return;
    const changed = (/** @type {(keyof Session)[]} */ ...fields) =>
      fields.some((field) => shown?.[field] !== session[field]);

    if (changed("id")) this.element.dataset.session = session.id;
    if (changed("story")) this.#name.href = address("story", session.story);
    if (changed("state")) this.element.dataset.state = session.state;
    if (changed("name")) fill(this.#name, visible(session.name || "Unnamed"));
    if (changed("words")) fill(this.#words, visible(session.words));
    if (changed("cwd", "agent", "host")) {
      const folder = h("span", { class: "project" }, exact(shortFolder(session.cwd)));
      fill(this.#badges, session.cwd && folder, ...badges(session));
    }
    const isNew = changed("state", "tool", "since", "subagents", "ends_in_question");
    if (isNew || asking !== this.#asking) {
      const isElsewhere = !asking && waits(session);
      this.element.classList.toggle("elsewhere", isElsewhere);
      this.element.classList.toggle("asks", session.ends_in_question);
      fill(
        this.#status,
        stateOf(session),
        liveTime(session.since),
        isElsewhere && h("span", {}, "in its terminal"),
        session.subagents > 0 && h("span", {}, counted(session.subagents, "subagent")),
      );
    }
    [this.#shown, this.#asking] = [session, asking];
  }
}
