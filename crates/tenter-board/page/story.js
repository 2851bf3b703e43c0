// One session's story, newest first: prompts, calls and how they ended, and closing messages.

import { call } from "./api.js";
import { gistOf } from "./content.js";
import { fill, h, icon, keyed } from "./dom.js";
import { ENDINGS } from "./history.js";
import { pagedList } from "./live.js";
import { markdown } from "./markdown.js";
import { address, keepScrollPosition } from "./place.js";
import { board, watch } from "./store.js";
import { exact, stamp, visible } from "./text.js";
import { badges, stateOf } from "./tile.js";

/** @import { Child } from "./dom.js" */
/** @import { Entry, Screen, Session, State, Story, Subject } from "./types.js" */

/** @type {Record<string, { label: string, state: State }>} */
const KINDS = {
  ...ENDINGS,
  started: { label: "Started", state: "idle" },
  prompt: { label: "Prompt", state: "thinking" },
  message: { label: "Said, with work still running", state: "tool" },
  warning: { label: "Note", state: "permission" },
  ended: { label: "Ended", state: "idle" },
};

/** @type {Record<string, { label: string, state: State }>} */
const OUTCOMES = {
  waiting: { label: "Waiting", state: "permission" },
  running: { label: "Running", state: "tool" },
  ran: { label: "Ran", state: "done" },
  failed: { label: "Failed", state: "error" },
  not_run: { label: "Not run", state: "idle" },
  interrupted: { label: "Interrupted", state: "idle" },
  unknown: { label: "", state: "idle" },
};

/** @type {Record<string, { label: string, tone?: string }>} */
export const VERDICTS = {
  allow: { label: "Allowed", tone: "good" },
  always: { label: "Always allowed", tone: "good" },
  deny: { label: "Denied", tone: "bad" },
  answers: { label: "Answered", tone: "good" },
  released: { label: "Sent to the terminal" },
  allowed_in_terminal: { label: "Allowed in the terminal", tone: "good" },
  refused_in_terminal: { label: "Refused in the terminal", tone: "bad" },
  withdrawn: { label: "Not answered here" },
};

/**
 * Who decided what, with the rule, reason or answers.
 * @param {string} verdict
 * @param {string | null} device
 * @param {string | null} note
 */
export function verdictLine(verdict, device, note) {
  const { label, tone } = VERDICTS[verdict] ?? { label: verdict };
  return h(
    "p",
    { class: "verdict" },
    h("span", { class: "chip", "data-tone": tone }, label),
    device && h("span", {}, " from ", visible(device)),
    note && h("span", { class: "said" }, visible(note)),
  );
}

/** @param {Entry} entry */
function callParts({ tool, subagent, text, outcome, error, verdict, device, note }) {
  const isWaiting = verdict === "waiting";
  const { label, state } = OUTCOMES[isWaiting ? verdict : (outcome ?? "")] ?? { state: "idle" };
  const title = [
    h("b", {}, visible(tool ?? "")),
    label && h("span", { class: "state" }, label),
    subagent && h("span", { class: "chip" }, visible(subagent)),
  ];
  const body = [
    text && h("pre", {}, exact(text)),
    error && h("pre", { class: "code failure" }, exact(error)),
    verdict && !isWaiting && verdictLine(verdict, device, note),
  ];
  return { state, title, body };
}

/** @param {Entry} entry */
function messageParts({ kind, text, markdown: steps }) {
  const { label, state } = KINDS[kind] ?? { label: kind, state: "idle" };
  const words = text !== label && text && h("p", { class: "said" }, visible(text));
  /** @type {Child[]} */
  const body = [steps?.length ? markdown(steps) : words];
  return { state, title: [h("span", { class: "state" }, label)], body };
}

/** @param {Entry} entry */
function entryRow(entry) {
  const { state, title, body } = entry.kind === "call" ? callParts(entry) : messageParts(entry);
  const marks = { class: "event", "data-kind": entry.kind, "data-state": state };
  return h("li", marks, h("p", { class: "what" }, ...title), stamp(entry.at), ...body);
}

/** @param {{ subject: Subject, session: Session | undefined }} about */
function header({ subject, session }) {
  const facts = { Folder: subject.cwd, Session: subject.id, Pane: session?.pane };
  const cells = Object.entries(facts).flatMap(([name, value]) =>
    value ? [h("dt", {}, name), h("dd", {}, exact(value))] : [],
  );
  const state = session ? stateOf(session) : h("span", { class: "state" }, "Not running");
  const asks = session?.ends_in_question ? "asks" : "";
  return h(
    "header",
    { class: `panel subject ${asks}`, "data-state": session?.state ?? "idle" },
    h("span", { class: "orb" }),
    h("h2", {}, visible(subject.name || "Unnamed")),
    h("p", { class: "badges" }, state, ...badges(subject)),
    session?.words &&
      session.state !== "done" &&
      h("p", { class: "words" }, visible(session.words)),
    h("dl", { class: "details" }, ...cells),
  );
}

/** @param {{ id: string, gist: string }} request */
function requestLink({ id, gist }) {
  const link = { class: "button answer", href: address("request", id) };
  return h("a", link, h("b", {}, "Answer"), h("span", {}, visible(gist)), icon("right"));
}

/** @type {Screen} */
export const story = {
  tab: "history",
  mount(root, key = "") {
    const [top, links] = [h("div"), h("div", { class: "answers" })];
    const [drawTop, drawLinks] = [keyed(top, header), keyed(links, requestLink)];
    const empty = h("p", { class: "empty", hidden: true }, "Nothing is kept of this session.");
    /** @type {Story | null} */
    let kept = null;

    function drawHeader() {
      const session = [...board.sessions.values()].find((it) => it.story === key);
      const subject = session ?? kept;
      const open = [...board.requests.values()].filter(
        (request) => request.session === session?.key && request.status === "open",
      );
      drawTop(subject ? [{ subject, session }] : []);
      drawLinks(open.map((request) => ({ id: request.id, gist: gistOf(request, session) })));
    }

    const list = pagedList({
      label: "Story",
      route: () => `/api/history/stories/${encodeURIComponent(key)}`,
      field: "entries",
      version: () => board.versions.history,
      row: entryRow,
      onLoad(first) {
        kept = first.story;
        empty.hidden = first.entries.length > 0;
        drawHeader();
        if (kept?.is_news && root.isConnected && !document.hidden) {
          // If this is lost, the ending is only shown as news once more.
          call("POST", "/api/history/seen", { story: key, until: kept.latest }).catch(() => {});
        }
      },
    });
    const back = h("a", { class: "back", href: address("history") }, icon("left"), "All stories");
    fill(root, back, top, links, list.element, empty);
    const stop = watch(() => keepScrollPosition([list.element], drawHeader));
    return () => {
      stop();
      list.stop();
    };
  },
};
