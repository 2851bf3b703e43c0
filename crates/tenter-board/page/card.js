// The card of one request. It is built for one id and one digest, and its answer carries those, so
// it can never approve content other than what it shows.

import { Controls } from "./card-controls.js";
import { contentOf, titleOf } from "./content.js";
import { fill, h, icon, uniqueId } from "./dom.js";
import { address } from "./place.js";
import { questionForm } from "./questions.js";
import { exact, liveTime, shortFolder, shortId, visible } from "./text.js";
import { badges } from "./tile.js";

/** @import { Request, Session } from "./types.js" */

/**
 * @param {string} symbol
 * @param {string} label
 * @param {string | null | undefined} text
 */
function fact(symbol, label, text) {
  const name = h("span", { class: "unseen" }, `${label} `);
  return text && h("span", { class: "fact" }, icon(symbol), name, exact(text));
}

export class Card {
  #request;
  /** @type {Session | undefined} */
  #session;
  #hasLookalike = false;
  #controls;
  #header = h("header");
  /** Says again whose request it is, since the header may be many screens up. */
  #whose = h("p", { class: "whose" });
  #heading = uniqueId();

  /**
   * @param {Request} request
   * @param {Session | undefined} session
   */
  constructor(request, session) {
    const { content, id } = request;
    const form =
      content.kind === "questions" ? questionForm(content.questions, `request ${id}`) : undefined;
    this.#request = request;
    this.#controls = new Controls(request, form, () => this.#session?.name ?? request.tool);
    this.element = h(
      "article",
      {
        class: "card",
        tabindex: -1,
        "aria-labelledby": this.#heading,
        "data-request": id,
        "data-state": form ? "question" : "permission",
        oninput: () => this.#controls.enable(),
      },
      this.#header,
      contentOf(request, session?.cwd ?? "", form?.element),
      h("footer", {}, this.#whose, this.#controls.element),
    );
  }

  /**
   * @param {Request} request The same request, with the same digest.
   * @param {Session | undefined} session
   * @param {boolean} hasLookalike Whether another session that asks has the same name and folder.
   */
  update(request, session, hasLookalike) {
    if (this.element.dataset.status !== request.status) {
      this.element.dataset.status = request.status;
      if (this.#controls.element.contains(document.activeElement)) {
        this.element.focus({ preventScroll: true });
      }
      for (const group of this.element.querySelectorAll("fieldset")) {
        group.disabled = request.status !== "open";
      }
    }
    this.#controls.update(request);
    const isRenamed = session?.name !== this.#session?.name || hasLookalike !== this.#hasLookalike;
    if (!this.#header.firstChild || isRenamed) {
      this.#hasLookalike = hasLookalike;
      this.#session = session;
      this.#drawNames();
    }
  }

  #drawNames() {
    const [request, session] = [this.#request, this.#session];
    const [name, title] = [session?.name ?? "", titleOf(request, session)];
    const story = { href: address("story", session?.story ?? ""), class: "name" };
    fill(
      this.#header,
      h("span", { class: "orb" }),
      h(
        "h3",
        { id: this.#heading },
        h("a", story, visible(name)),
        h("span", { class: "unseen" }, ": "),
        h("span", { class: "title" }, visible(title)),
      ),
      liveTime(request.at),
      h(
        "p",
        { class: "badges" },
        fact("folder", "Folder", session?.cwd),
        fact("branch", "Branch", request.branch),
        ...(session ? badges(session) : []),
        ["command", "files"].includes(request.content.kind) &&
          h("span", { class: "chip" }, visible(request.tool)),
        request.subagent !== null &&
          h("span", { class: "chip", "data-tone": "wait" }, "Subagent ", visible(request.subagent)),
      ),
      request.prompt !== null &&
        h("p", { class: "asked" }, h("b", {}, "Asked "), visible(request.prompt)),
    );
    fill(
      this.#whose,
      h("b", {}, visible(name)),
      session?.cwd && h("span", { class: "project" }, exact(shortFolder(session.cwd))),
      this.#hasLookalike &&
        h("span", { class: "project" }, exact(shortId(session?.id ?? "", name))),
    );
  }
}
