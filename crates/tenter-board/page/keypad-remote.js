// The connection of the page's keypad. The board runs the state machine, the same one that drives
// the device. This reports which keys are down, and gets back what each key shows.

import { call } from "./api.js";
import { LONGEST_FRAME_MS } from "./hold.js";
import { board } from "./store.js";

/** @import { PadScreen } from "./types.js" */

/**
 * One pad on the board. Every change of keys reaches it in order; after a lost one it is abandoned.
 */
export class Remote {
  /** @type {Set<number>} */
  held = new Set();
  stale = true;
  #id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** @type {PadScreen | null} */
  #screen = null;
  /** @type {unknown[]} */
  #queue = [];
  #clock = 0;
  /** @type {number | undefined} A key that the page holds down for someone who cannot. */
  #lent;
  #last = performance.now();
  #draw;

  /** @param {(screen: PadScreen | null) => void} draw Given null when this pad is lost. */
  constructor(draw) {
    this.#draw = draw;
  }

  /**
   * @param {number} key
   * @param {boolean} down
   */
  press(key, down) {
    if (down === this.held.has(key)) return;
    this.#advance();
    if (down) this.held.add(key);
    else this.held.delete(key);
    this.#report();
  }

  /**
   * Presses a key for as long as it needs, for someone who cannot hold it.
   * @param {number} key
   */
  pressThrough(key) {
    if (this.held.size > 0) return;
    this.#lent = key;
    this.press(key, true);
  }

  tick() {
    this.#advance();
    const due = this.stale || this.#screen?.passing;
    if (due && this.#queue.length === 0 && board.link === "live") this.#report();
  }

  /** Holds are timed here, so that neither a slow network nor a stalled page can lengthen one. */
  #advance() {
    const now = performance.now();
    this.#clock += Math.min(now - this.#last, this.held.size > 0 ? LONGEST_FRAME_MS : Infinity);
    this.#last = now;
  }

  async #report() {
    this.stale = false;
    const input = {
      held: [...this.held],
      at: Math.floor(this.#clock),
      seen: this.#screen?.scene ?? 0,
    };
    if (this.#queue.push(input) > 1) return;
    try {
      while (this.#queue.length > 0) {
        this.#screen = await call("POST", "/api/keypad", { pad: this.#id, input: this.#queue[0] });
        this.#queue.shift();
        this.#draw(this.#screen);
      }
      const lent = this.#lent;
      if (lent && !this.#screen?.keys[lent - 1]?.progress) {
        this.#lent = undefined;
        this.press(lent, false);
      }
    } catch {
      // The lost report may have been a release, so this pad must send no more. Its queue stays
      // full.
      this.#draw(null);
    }
  }
}
