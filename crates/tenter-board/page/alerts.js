// Catching the person's attention while the page is open: title, badge, sound and screen reader.

import { titleOf } from "./content.js";
import { announce, notify } from "./notices.js";
import { getPref } from "./prefs.js";
import { board, listen, waitingCount, waits } from "./store.js";
import { plain } from "./text.js";

const QUIET_MS = 2000;

/** @type {AudioContext | undefined} */
let audio;
let resting = 0;

/** Opens the sound device for a moment. Left open, it would drain a phone's battery. */
function openAudio() {
  if (getPref("sound") === "off") return undefined;
  audio ??= new AudioContext();
  audio.resume().catch(() => {});
  clearTimeout(resting);
  resting = setTimeout(() => audio?.suspend(), QUIET_MS);
  return audio;
}

/**
 * Plays two soft notes. Returns false if it could not: browsers refuse until the page is touched.
 */
export function chime() {
  const audio = navigator.userActivation.hasBeenActive && openAudio();
  if (!audio) return false;
  for (const [index, frequency] of [659, 988].entries()) {
    const start = audio.currentTime + index * 0.13;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.2, start + 0.01);
    volume.gain.exponentialRampToValueAtTime(0.001, start + 0.6);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.6);
  }
  return true;
}

/** Everything that waits, as a map from a stable key to the words that announce it. */
function allWaits() {
  const waiting = [...board.sessions.values()].filter(waits);
  /** @type {Map<string, string>} */
  const found = new Map(waiting.map(({ key, name }) => [key, `${name} is waiting`]));
  for (const request of board.requests.values()) {
    const session = board.sessions.get(request.session);
    found.set(`request ${request.id}`, `${session?.name}: ${titleOf(request, session)}`);
  }
  return found;
}

export function startAlerts() {
  // Safari lets a page sound later only if it first opens the device during a touch.
  const allowSound = () => audio ?? openAudio();
  for (const gesture of ["pointerup", "keydown"]) addEventListener(gesture, allowSound, true);

  /** @type {Map<string, string> | undefined} */
  let known;
  let rang = -Infinity;
  let pairings = Infinity;
  listen(() => {
    const count = waitingCount();
    const liveTitle = count ? `(${count}) Tenter` : "Tenter";
    const title = board.link === "lost" ? "Offline · Tenter" : liveTitle;
    if (document.title !== title) {
      document.title = title;
      navigator.setAppBadge?.(count).catch(() => {});
    }

    if (board.link !== "live") return;
    if (board.versions.pairings > pairings) notify("Another device was paired. See Settings.");
    pairings = board.versions.pairings;

    const before = known;
    known = allWaits();
    const fresh = [...known].findLast(([key]) => before && !before.has(key));
    if (!fresh) return;
    announce(plain(fresh[1]));
    if (performance.now() - rang >= QUIET_MS && chime()) rang = performance.now();
  });
}
