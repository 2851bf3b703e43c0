// Keeping data fresh that a screen fetches itself, such as the history and the tasks. The stream
// carries only sessions and requests, and counters that say when to fetch the rest again.

import { call, errorText } from "./api.js";
import { fill, h, keyed } from "./dom.js";
import { keepScrollPosition } from "./place.js";
import { tapButton } from "./press.js";
import { board, listen } from "./store.js";

const PACE_MS = 250;
const RETRY_MS = 1500;
/** The command line changes tasks and devices too, and the stream does not tell of that. */
const POLL_MS = 1500;

/**
 * Calls `load` now, after each reconnection, and whenever `version` gives something new. While it
 * fails, `warning` says so, since the page would otherwise pass for live.
 * @param {() => Promise<void>} load
 * @param {() => unknown} [version] Without one, it polls.
 */
export function keepFresh(load, version = () => Math.floor(performance.now() / POLL_MS)) {
  const warning = h("p", { class: "problem", role: "status" });
  let loaded = "";
  let queue = Promise.resolve();
  let isDue = true;
  let isStopped = false;

  /** Loads go one at a time, so that an old reply is never drawn over a newer one. */
  function refresh() {
    isDue = false;
    queue = queue.then(async () => {
      if (isStopped) return;
      const [wanted, began] = [`${board.connections} ${version()}`, performance.now()];
      let pause = RETRY_MS;
      try {
        await load();
        loaded = wanted;
        pause = Math.max(PACE_MS, performance.now() - began);
        if (warning.firstChild) fill(warning);
      } catch (error) {
        loaded = "";
        if (board.link === "live") fill(warning, `This may be out of date. ${errorText(error)}`);
      }
      setTimeout(() => (isDue = true), pause);
    });
    return queue;
  }

  function check() {
    const isStale = loaded !== `${board.connections} ${version()}`;
    if (isDue && isStale && board.link === "live" && !document.hidden) refresh();
  }

  const timer = setInterval(check, PACE_MS);
  const stopListening = listen(check);
  check();
  function stop() {
    isStopped = true;
    clearInterval(timer);
    stopListening();
  }
  return { warning, refresh, stop };
}

/** @type {Map<string, number>} By route: how far back its list has been read. */
const depths = new Map();

/**
 * A list that the board gives a page at a time, newest first.
 * @template Item
 * @param {object} options
 * @param {string} options.label
 * @param {() => string} options.route
 * @param {string} options.field Where a reply has its items.
 * @param {() => unknown} options.version
 * @param {(item: Item) => HTMLElement} options.row
 * @param {(first: any) => void} options.onLoad Given the first page.
 */
export function pagedList({ label, route, field, version, row, onLoad }) {
  const list = h("ol", { class: "list", "aria-label": label });
  const draw = keyed(list, row);
  /** @type {number | null} Where the next page begins. */
  let older = null;

  async function load() {
    const asked = route();
    // Rows that a reader has scrolled to must not fall off the end as new ones come.
    if (scrollY > 0 && older !== null && !depths.has(asked)) depths.set(asked, older);
    const first = await call("GET", asked);
    const items = [...first[field]];
    let next = first.older;
    while (next !== null && next > (depths.get(asked) ?? Infinity)) {
      const page = await call("GET", `${asked}${asked.includes("?") ? "&" : "?"}before=${next}`);
      items.push(...page[field]);
      next = page.older;
    }
    if (asked !== route()) return;
    older = next;
    keepScrollPosition([...list.children], () => {
      onLoad(first);
      draw(items);
      more.hidden = older === null;
    });
  }

  const more = tapButton("Show older", () => {
    depths.set(route(), (older ?? 1) - 1);
    return fresh.refresh();
  });
  more.hidden = true;
  const fresh = keepFresh(load, () => `${route()} ${version()}`);
  return { ...fresh, element: h("div", { class: "paged" }, fresh.warning, list, more) };
}
