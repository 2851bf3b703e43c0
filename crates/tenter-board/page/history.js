// The History screen: the endings that nobody has seen, and then every session, past and present.

import { call } from "./api.js";
import { fill, h, icon, keyed } from "./dom.js";
import { pagedList } from "./live.js";
import { showError } from "./notices.js";
import { address } from "./place.js";
import { tapButton } from "./press.js";
import { board } from "./store.js";
import { counted, exact, shortFolder, shortId, stamp, visible } from "./text.js";

/** @import { Ending, Screen, State, Story } from "./types.js" */

/** @type {Record<Ending, { label: string, state: State }>} What needs a person most comes first. */
export const ENDINGS = {
  question: { label: "Ended in a question", state: "question" },
  failed: { label: "Failed", state: "error" },
  finished: { label: "Finished", state: "done" },
};

/** @param {"history" | "decisions"} current */
export function historyTabs(current) {
  /** @type {(id: string, title: string) => HTMLElement} */
  const tab = (id, title) =>
    h("a", { href: address(id), "aria-current": id === current && "page" }, title);
  return h("div", { class: "segments" }, tab("history", "Stories"), tab("decisions", "Decisions"));
}

/** @param {Story} story */
function storyRow({ story, id, name, cwd, agent, at, prompt, ending }) {
  const { label, state } = ending ? ENDINGS[ending.kind] : { label: "", state: "idle" };
  const facts = [shortFolder(cwd), agent, shortId(id, name)].filter(Boolean).join(" · ");
  return h(
    "li",
    { class: "story-row", "data-state": state },
    h("span", { class: "orb" }),
    h("h3", {}, h("a", { href: address("story", story) }, visible(name || "Unnamed"))),
    stamp(ending?.at ?? at ?? 0),
    prompt !== null && h("p", { class: "asked" }, visible(prompt)),
    ending &&
      h("p", { class: "ending" }, h("span", { class: "state" }, label), " ", visible(ending.text)),
    h("p", { class: "project" }, exact(facts)),
  );
}

/** @param {Story[]} news */
function tally(news) {
  const count = (/** @type {Ending} */ kind) =>
    news.filter((it) => it.ending?.kind === kind).length;
  const [questions, failed, finished] = [count("question"), count("failed"), count("finished")];
  /** @type {(state: State, text: string) => HTMLElement} */
  const part = (state, text) => h("span", { class: "state", "data-state": state }, text);
  return [
    questions > 0 && part("question", counted(questions, "question")),
    failed > 0 && part("error", `${failed} failed`),
    finished > 0 && part("done", `${finished} finished`),
  ];
}

/** The panel of endings that nobody has seen. Those past its limit are only counted. */
export function newsPanel() {
  const list = h("ol", { class: "list", "aria-label": "While you were away" });
  const drawRows = keyed(list, storyRow);
  const summary = h("a", { class: "tally", href: address("history") });
  /** @type {Story[]} */
  let news = [];
  let limit = Infinity;

  // `until` leaves an ending unseen if it arrives during the press.
  const markSeen = () => {
    const until = Math.max(...news.map(({ latest }) => latest));
    return call("POST", "/api/history/seen", { until }).catch(showError);
  };
  const heading = h(
    "div",
    { class: "heading" },
    h("h2", {}, "While you were away"),
    tapButton("Mark as seen", markSeen, "quiet"),
  );
  const element = h("section", { class: "news", hidden: true }, heading, list, summary);

  function draw() {
    element.hidden = news.length === 0;
    heading.hidden = limit === 0;
    summary.hidden = news.length <= limit;
    drawRows(news.slice(0, limit));
    const lead = h("span", { class: "muted" }, limit === 0 ? "Unseen" : "Also");
    fill(summary, lead, ...tally(news.slice(limit)), icon("right"));
  }
  const rank = (/** @type {Story} */ it) => Object.keys(ENDINGS).indexOf(it.ending?.kind ?? "");
  return {
    element,
    summary,
    update(/** @type {Story[]} */ stories) {
      news = stories.toSorted((one, other) => rank(one) - rank(other));
      draw();
    },
    limitTo(/** @type {number} */ most) {
      if (most === limit) return;
      limit = most;
      draw();
    },
  };
}

/** @param {{ on: boolean, days: number }} keeping */
export function describeKeeping({ on, days }) {
  if (!on) return "History is off: stories last only until the board stops.";
  return `Stories are kept for ${counted(days, "day")}, on the board's machine.`;
}

/** How many unseen endings the screen lists, until it is asked for them all. */
let newsShown = 10;

/** @type {Screen} */
export const stories = {
  tab: "history",
  mount(root) {
    const news = newsPanel();
    news.limitTo(newsShown);
    news.summary.addEventListener("click", () => news.limitTo((newsShown = Infinity)));
    const [footnote, problem] = [h("p", { class: "footnote" }), h("p", { class: "problem" })];
    const empty = h("p", { class: "empty", hidden: true }, "Nothing has happened yet.");
    const list = pagedList({
      label: "Stories",
      route: () => "/api/history",
      field: "stories",
      version: () => board.versions.history,
      row: storyRow,
      onLoad(first) {
        news.update(first.news);
        empty.hidden = first.stories.length > 0;
        fill(footnote, describeKeeping(first.keeping));
        fill(problem, first.keeping.problem && visible(first.keeping.problem));
      },
    });
    const heading = h("div", { class: "heading" }, h("h2", {}, "All sessions"));
    const all = h("section", {}, heading, problem, list.element, empty, footnote);
    fill(root, historyTabs("history"), news.element, all);
    return list.stop;
  },
};
