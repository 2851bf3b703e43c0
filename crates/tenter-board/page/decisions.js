// The Decisions screen: every answer that was given on the board, from the audit log.

import { fill, h } from "./dom.js";
import { historyTabs } from "./history.js";
import { pagedList } from "./live.js";
import { address, setAddress } from "./place.js";
import { board } from "./store.js";
import { verdictLine } from "./story.js";
import { exact, shortFolder, shortId, stamp, visible } from "./text.js";

/** @import { Decision, Screen, State } from "./types.js" */

/** @type {Record<string, State>} */
const COLOURS = { deny: "error", released: "idle" };

/** @param {Decision} entry */
function decisionRow(entry) {
  const { at, device, session, story, project, tool, summary, decision, detail } = entry;
  if (decision === "damaged") {
    const what = h("p", { class: "what muted" }, "This entry is damaged.");
    return h("li", { class: "event", "data-state": "idle" }, what, stamp(at));
  }
  // Entries from before sessions were named have only the folder.
  const name = entry.name || shortFolder(project) || session;
  const title = story ? h("a", { href: address("story", story) }, visible(name)) : visible(name);
  const facts = [tool, shortFolder(project), shortId(session, name)].filter(Boolean).join(" · ");
  return h(
    "li",
    { class: "event", "data-state": COLOURS[decision] ?? "done" },
    h("p", { class: "what" }, h("b", {}, title)),
    stamp(at),
    h("p", { class: "project" }, exact(facts)),
    h("pre", {}, exact(summary)),
    verdictLine(decision, device, detail),
  );
}

/** @type {Screen} */
export const decisions = {
  tab: "history",
  mount(root, words = "") {
    const search = h("input", {
      type: "search",
      value: words,
      autocapitalize: "none",
      "aria-label": "Search decisions",
      placeholder: "Search by command, session or device",
      oninput: () => setAddress("decisions", ...(search.value ? [search.value] : [])),
    });
    const empty = h("p", { class: "empty", role: "status", hidden: true });
    const list = pagedList({
      label: "Decisions",
      route: () => `/api/decisions?${new URLSearchParams({ search: search.value })}`,
      field: "decisions",
      version: () => board.versions.decisions,
      row: decisionRow,
      onLoad(first) {
        empty.hidden = first.decisions.length > 0;
        fill(
          empty,
          search.value ? "No decision has these words." : "Nothing has been decided yet.",
        );
      },
    });
    const heading = h("h2", { class: "unseen" }, "Decisions");
    fill(root, historyTabs("decisions"), heading, search, list.element, empty);
    return list.stop;
  },
};
