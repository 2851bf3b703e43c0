// The page's copy of the board, which `stream.js` updates and the screens watch.

/** @import { Request, Session, Update } from "./types.js" */

export const board = {
  /** @type {"connecting" | "live" | "lost"} */
  link: "connecting",
  /** @type {Map<string, Session>} Waiting ones first. An entry is replaced only when it changes. */
  sessions: new Map(),
  /** @type {Map<string, Request>} Oldest first. */
  requests: new Map(),
  /** Counters for the data that screens fetch separately. See `live.js`. */
  versions: { history: 0, news: 0, decisions: 0, pairings: 0 },
  /** How many times the stream has connected. Changes may have been missed between two. */
  connections: 0,
};

let skew = 0;

/** The time on the board's clock, which a phone's may be off from. */
export function now() {
  return Date.now() + skew;
}

/** @param {Update} update */
export function apply(update) {
  skew = update.now - Date.now();
  for (const session of update.sessions) board.sessions.set(session.key, session);
  for (const request of update.requests) board.requests.set(request.id, request);
  board.sessions = inOrder(board.sessions, update.order);
  board.requests = inOrder(board.requests, update.open);
  board.versions = update.versions;
  if (update.full) board.connections++;
  setLink("live");
}

/**
 * @template Item
 * @param {Map<string, Item>} items
 * @param {string[]} keys
 */
function inOrder(items, keys) {
  /** @type {Map<string, Item>} */
  const ordered = new Map();
  for (const key of keys) {
    const item = items.get(key);
    if (item) ordered.set(key, item);
  }
  return ordered;
}

/** @param {"live" | "lost" | "connecting"} link */
export function setLink(link) {
  board.link = link;
  redraw();
}

export function redraw() {
  for (const listener of listeners) listener();
}

export function resetStore() {
  Object.assign(board, { sessions: new Map(), requests: new Map() });
  setLink("connecting");
}

/** @param {Session} session */
export function waits({ state }) {
  return state === "permission" || state === "question";
}

/**
 * The requests that wait for a person, and the sessions that wait without saying for what. Nothing
 * is known to wait while the board is out of reach.
 */
export function waitingCount() {
  if (board.link !== "live") return 0;
  const requests = [...board.requests.values()];
  const asking = new Set(requests.map(({ session }) => session));
  const silent = [...board.sessions.values()].filter((it) => waits(it) && !asking.has(it.key));
  return requests.filter(({ status }) => status !== "sent").length + silent.length;
}

/** @type {Set<() => void>} */
const listeners = new Set();

/**
 * Calls `listener` at every change, even in a hidden tab. Returns a function that stops it.
 * @param {() => void} listener
 */
export function listen(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/**
 * Calls `draw` now, and then at most once a frame while the board changes. Returns a function that
 * stops it.
 * @param {() => void} draw
 */
export function watch(draw) {
  let frame = 0;
  const stop = listen(() => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      draw();
    });
  });
  draw();
  return () => {
    stop();
    cancelAnimationFrame(frame);
  };
}
