// The main screen: what has ended unseen, the requests that wait, and every session as a tile.

import { call } from "./api.js";
import { arrange, fill, h } from "./dom.js";
import { newsPanel } from "./history.js";
import { keepFresh } from "./live.js";
import { keepScrollPosition } from "./place.js";
import { requests } from "./requests.js";
import { board, watch } from "./store.js";
import { Tile } from "./tile.js";

/** @import { Screen } from "./types.js" */

const NEWS_SHOWN = 3;

/** @type {Map<string, Tile>} */
const tiles = new Map();
/** Kept across screens, so that coming back does not move what is below it. */
const news = newsPanel();
addEventListener("unpaired", () => {
  tiles.clear();
  news.update([]);
});

/** @param {HTMLElement} list */
function drawTiles(list) {
  const asking = new Set([...board.requests.values()].map(({ session }) => session));
  for (const key of tiles.keys()) if (!board.sessions.has(key)) tiles.delete(key);
  const elements = [...board.sessions].map(([key, session]) => {
    const tile = tiles.get(key) ?? new Tile(key);
    tiles.set(key, tile);
    tile.update(session, asking.has(key));
    return tile.element;
  });
  const focused = document.activeElement;
  arrange(list, elements);
  if (focused !== document.activeElement && focused instanceof HTMLElement) {
    focused.focus({ preventScroll: true });
  }
}

function summary() {
  const states = [...board.sessions.values()].map(({ state }) => state);
  const count = (/** @type {string[]} */ ...kinds) =>
    states.filter((s) => kinds.includes(s)).length;
  const counts = {
    waiting: count("permission", "question"),
    working: count("thinking", "tool"),
    failed: count("error"),
    "at rest": count("done", "idle"),
  };
  return Object.entries(counts)
    .flatMap(([name, number]) => (number > 0 ? [`${number} ${name}`] : []))
    .join(" · ");
}

function emptyBoard() {
  return h(
    "div",
    { class: "empty", "data-state": "idle" },
    h("span", { class: "orb" }),
    h("h3", {}, "No sessions yet"),
    h("p", {}, "Connect an agent, then start it. Its sessions will appear here."),
    h("code", { class: "code" }, "tenter connect claude"),
  );
}

/** @type {Screen} */
export const sessions = {
  tab: "sessions",
  mount(root) {
    const tileList = h("ul", { class: "tiles", "aria-label": "Sessions" });
    const counts = h("p", { class: "muted" });
    const empty = emptyBoard();
    const all = h(
      "section",
      { class: "sessions" },
      h("div", { class: "heading" }, h("h2", {}, "Sessions"), counts),
      tileList,
      empty,
    );
    fill(root, requests.strip, news.element, requests.element, all);
    const steadily = (/** @type {() => void} */ change) =>
      keepScrollPosition([...requests.cards(), all], change);

    async function loadNews() {
      const reply = await call("GET", "/api/history/news");
      steadily(() => news.update(reply.news));
    }
    const fresh = keepFresh(loadNews, () => board.versions.news);
    const stop = watch(() =>
      steadily(() => {
        // The news must not push a request off the first screen.
        news.limitTo(board.requests.size > 0 ? 0 : NEWS_SHOWN);
        requests.draw();
        drawTiles(tileList);
        empty.toggleAttribute("hidden", board.sessions.size > 0 || board.link !== "live");
        const text = summary();
        if (counts.textContent !== text) counts.textContent = text;
      }),
    );
    return () => {
      stop();
      fresh.stop();
    };
  },
};
