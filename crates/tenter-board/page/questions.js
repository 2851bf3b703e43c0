// The form for an agent's questions.

import { withDraft } from "./drafts.js";
import { h, uniqueId } from "./dom.js";
import { exact, visible } from "./text.js";

/** @import { Choice, Question } from "./types.js" */

/**
 * @param {Question} question
 * @param {HTMLInputElement} own The field for an answer that is no option.
 */
function group({ question, header, multiple, options }, own) {
  const name = uniqueId();
  const boxes = options.map(() => h("input", { type: multiple ? "checkbox" : "radio", name }));
  const rows = options.map(({ label, description, preview }, index) =>
    h(
      "label",
      { class: "option" },
      boxes[index],
      h("span", {}, h("b", {}, visible(label)), " ", h("small", {}, visible(description))),
      preview && h("code", { class: "code" }, exact(preview)),
    ),
  );
  const unsent = h(
    "p",
    { class: "unsent", role: "status", hidden: true },
    "The chosen option is sent, and not this text. Type again to send the text.",
  );
  const caption = [header, multiple && options.length > 0 && "choose any"].filter(Boolean);
  const element = h(
    "div",
    { class: "question" },
    h("p", { class: "eyebrow" }, visible(caption.join(" · "))),
    h("fieldset", {}, h("legend", {}, visible(question)), ...rows, own, unsent),
  );

  // A single choice is an option or a text, whichever came last.
  element.addEventListener("input", ({ target }) => {
    if (multiple) return;
    if (target === own) for (const box of boxes) box.checked = false;
    unsent.hidden = target === own || own.value.trim() === "";
  });

  /** @returns {Choice} */
  const choice = () => ({
    options: boxes.flatMap((box, index) => (box.checked ? [index] : [])),
    text: (unsent.hidden && own.value.trim()) || undefined,
  });
  return { element, choice, topic: header || question };
}

/**
 * @param {Question[]} questions
 * @param {string} owner Names the draft.
 */
export function questionForm(questions, owner) {
  const groups = questions.map((question, index) => {
    const own = h("input", {
      type: "text",
      autocomplete: "off",
      "aria-label": "Your own answer",
      placeholder: question.options.length > 0 ? "Or type your own answer" : "Type your answer",
    });
    return group(question, withDraft(own, owner, `answer ${index}`));
  });
  const isOpen = (/** @type {Choice} */ { options, text }) => options.length === 0 && !text;
  return {
    element: h("div", { class: "questions" }, ...groups.map(({ element }) => element)),
    answers: () => groups.map(({ choice }) => choice()),
    /** The topics of the questions that have no answer yet. */
    unanswered: () => groups.filter(({ choice }) => isOpen(choice())).map(({ topic }) => topic),
  };
}
