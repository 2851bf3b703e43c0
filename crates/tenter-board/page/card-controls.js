// A card's buttons, and sending what they decide.

import { call, errorText, Refusal } from "./api.js";
import { saveDraft, withDraft } from "./drafts.js";
import { fill, h, icon } from "./dom.js";
import { holdButton } from "./hold.js";
import { notify } from "./notices.js";
import { block, tapButton } from "./press.js";
import { board, redraw } from "./store.js";
import { exact, liveTime, plain, visible } from "./text.js";

/** @import { questionForm } from "./questions.js" */
/** @import { Answer, Request } from "./types.js" */

const SENT = { allow: "Allow", always: "Always", deny: "Deny", answers: "Answer" };

/** @type {Set<string>} The requests whose answer is on its way from this page. */
export const answering = new Set();

export class Controls {
  element = h("div", { class: "controls" });
  #request;
  #form;
  #name;
  #reason;
  #release = h("p", { class: "release" });
  /** Says what keeps the request from being approved. */
  #obstacle = h("p", { class: "unsent", role: "status" });

  /**
   * @param {Request} request
   * @param {ReturnType<typeof questionForm> | undefined} form
   * @param {() => string} name The session's.
   */
  constructor(request, form, name) {
    this.#request = request;
    this.#form = form;
    this.#name = name;
    const isPlan = request.content.kind === "plan";
    const reason = h("input", {
      type: "text",
      autocomplete: "off",
      "aria-label": "Reason",
      placeholder: isPlan ? "What to change, if you deny" : "Reason, if you deny",
    });
    this.#reason = withDraft(reason, `request ${request.id}`, "reason");
    this.#draw();
  }

  /** @param {Request} request */
  update(request) {
    const before = this.#request;
    this.#request = request;
    if (request.status !== before.status) this.#draw();
    else if (request.expires_at !== before.expires_at) this.#drawRelease();
    else if (request.releasable !== before.releasable) this.#drawRelease();
    this.enable();
  }

  enable() {
    const obstacle = this.#findObstacle();
    if (this.#obstacle.textContent !== obstacle) this.#obstacle.textContent = obstacle;
    for (const button of this.element.querySelectorAll("button")) {
      const isHindered = obstacle !== "" && button.matches(".hold");
      // Without a connection the request may be out of date, so it cannot be answered.
      const isLacking = isHindered || board.link !== "live";
      block(button, "lacking", isLacking);
      block(button, "answering", answering.has(this.#request.id));
      button.classList.toggle("lacking", isLacking);
    }
  }

  /**
   * Why the request cannot be approved yet, or "". An approval carries no text, so a typed reason
   * would be lost.
   */
  #findObstacle() {
    if (!this.#request.can_allow) return "";
    if (this.#reason.value.trim() !== "") {
      return `Your text goes only with Deny. Clear it to ${this.#form ? "send" : "approve"}.`;
    }
    const open = this.#form?.unanswered() ?? [];
    return open.length > 0 ? `Still to answer: ${plain(open.join(", "))}` : "";
  }

  #draw() {
    const { status, sent, note } = this.#request;
    const remark = (/** @type {string} */ text) => h("p", { class: "note" }, visible(text));
    if (sent) {
      const text = `${SENT[sent.decision]} sent from ${sent.device}. Waiting for the agent to take it.`;
      fill(this.element, h("p", { class: "note" }, icon("check"), visible(text)));
    } else if (status === "open") {
      fill(this.element, note && remark(note), ...this.#buttons());
    } else {
      fill(this.element, remark(note ?? "Answer this in its terminal."));
    }
    this.#drawRelease();
  }

  /** Drawn separately, since it can change while a button is held or a reason is typed. */
  #drawRelease() {
    const { releasable, expires_at } = this.#request;
    const release = () => this.#post("release", undefined, "Sent to the terminal");
    this.#release.hidden = !releasable;
    fill(
      this.#release,
      expires_at !== null && h("span", {}, "Goes to the terminal in ", liveTime(expires_at)),
      tapButton("Answer in terminal", release, "quiet"),
    );
  }

  #buttons() {
    const { content, can_allow, always } = this.#request;
    const form = this.#form;
    const deny = () =>
      this.#answer({ kind: "deny", reason: this.#reason.value.trim() || undefined });
    const allowLabel = content.kind === "plan" ? "Approve plan" : "Allow";
    const yes = holdButton({
      label: form ? "Send" : allowLabel,
      onHeld: () =>
        this.#answer(form ? { kind: "answers", answers: form.answers() } : { kind: "allow" }),
    });
    const rule = h("span", { class: "rule" }, exact(always ?? ""));
    const forever = holdButton({
      label: h("span", {}, h("b", {}, "Always"), " ", rule),
      class: "always",
      onHeld: () => this.#answer({ kind: "always" }),
    });
    return [
      this.#reason,
      h("div", { class: "actions" }, tapButton("Deny", deny, "danger"), can_allow && yes),
      this.#obstacle,
      can_allow && always !== null && forever,
      this.#release,
    ];
  }

  /** @param {Answer} answer */
  async #answer(answer) {
    const { id, digest } = this.#request;
    const isSent = await this.#post("answer", { digest, answer }, `${SENT[answer.kind]} sent`);
    // A denial does not send typed answers. They stay in the draft, and a notice then shows them.
    if (isSent && answer.kind === "deny") {
      this.#reason.value = "";
      this.#reason.dispatchEvent(new Event("input"));
    } else if (isSent) {
      saveDraft(`request ${id}`, {});
    }
  }

  /**
   * @param {string} action
   * @param {unknown} body
   * @param {string} success
   */
  async #post(action, body, success) {
    const { id } = this.#request;
    if (answering.has(id)) return false;
    answering.add(id);
    this.enable();
    try {
      await call("POST", `/api/requests/${encodeURIComponent(id)}/${action}`, body);
      notify(`${success}: ${plain(this.#name())}`);
      return true;
    } catch (error) {
      // With no reply there is no knowing whether the answer arrived.
      const isRefused = error instanceof Refusal && error.status !== 0;
      notify(
        isRefused ? `Not sent: ${errorText(error)}` : "Perhaps not sent: no reply came.",
        "bad",
      );
      return false;
    } finally {
      answering.delete(id);
      redraw();
    }
  }
}
