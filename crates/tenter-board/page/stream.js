// Following the board's event stream into the store, and reconnecting after a sleep, a restart or a
// change of network.

import { request } from "./api.js";
import { apply, board, setLink } from "./store.js";

/** The board sends something every 15 s. */
const SILENCE_MS = 40_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/**
 * Follows the board until `signal` says to stop.
 * @param {AbortSignal} signal
 */
export async function follow(signal) {
  let attempt = new AbortController();
  let heard = 0;
  let pause = FIRST_PAUSE_MS;
  let wake = () => {};

  // A phone's timers stop while it sleeps, so the silence is measured on the wall clock.
  const checkSilence = () => Date.now() - heard > SILENCE_MS && attempt.abort();
  const checking = setInterval(checkSilence, 2000);
  const hurry = () => {
    checkSilence();
    wake();
  };
  addEventListener("online", hurry, { signal });
  document.addEventListener("visibilitychange", hurry, { signal });
  signal.addEventListener("abort", () => attempt.abort());

  while (!signal.aborted) {
    attempt = new AbortController();
    heard = Date.now();
    try {
      await read(attempt.signal, () => (heard = Date.now()));
    } catch {
      // However it ended, the cure is to connect again.
    }
    attempt.abort();
    if (signal.aborted) break;
    pause = board.link === "live" ? FIRST_PAUSE_MS : Math.min(pause * 2, LONGEST_PAUSE_MS);
    setLink("lost");
    await new Promise((resolve) => {
      wake = () => resolve(null);
      setTimeout(wake, pause);
    });
  }
  clearInterval(checking);
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} onData
 */
async function read(signal, onData) {
  const { body } = await request("/api/stream", { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    onData();
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) apply(JSON.parse(line.slice(5)));
  }
}
