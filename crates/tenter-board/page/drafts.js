// Drafts: text that has been typed and not yet sent. They survive changes of screen and reloads,
// within this tab.

const PREFIX = "draft ";

/**
 * @param {string} owner The form or the request.
 * @returns {Record<string, string>} By field.
 */
export function draftOf(owner) {
  return JSON.parse(sessionStorage.getItem(PREFIX + owner) ?? "{}");
}

/**
 * @param {string} owner
 * @param {Record<string, string>} fields With none, the draft is dropped.
 */
export function saveDraft(owner, fields) {
  if (Object.keys(fields).length === 0) sessionStorage.removeItem(PREFIX + owner);
  else sessionStorage.setItem(PREFIX + owner, JSON.stringify(fields));
}

export function draftOwners() {
  const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
  return keys.map((key) => key.slice(PREFIX.length));
}

/**
 * Fills a text field from its draft, and keeps what is typed into it.
 * @param {HTMLInputElement} input
 * @param {string} owner
 * @param {string} field
 */
export function withDraft(input, owner, field) {
  input.value = draftOf(owner)[field] ?? input.value;
  input.addEventListener("input", () => {
    const fields = { ...draftOf(owner), [field]: input.value };
    if (input.value === "") delete fields[field];
    saveDraft(owner, fields);
  });
  return input;
}
