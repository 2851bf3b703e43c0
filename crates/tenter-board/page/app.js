// The page's entry point. It pairs the browser, follows the board, and shows the screen that the
// address names.
//
// The page has no framework and no build step. `stream.js` keeps `store.js` up to date, each screen
// watches the store and builds its elements with `dom.js`, and all text from agents goes through
// `text.js`.

import { startAlerts } from "./alerts.js";
import { decisions } from "./decisions.js";
import { fill, find, h, icon } from "./dom.js";
import * as extension from "./extension.js";
import { stories } from "./history.js";
import { keypad } from "./keypad.js";
import { pairFromLink, showPairing } from "./pair.js";
import { address, addressParts, isShowing, restorePlace, savePlace, setAddress } from "./place.js";
import { applyPrefs, getPref } from "./prefs.js";
import { guardPresses } from "./press.js";
import { goToNextRequest, goToRequest, startRequests } from "./requests.js";
import { sessions } from "./sessions.js";
import { settings } from "./settings.js";
import { board, resetStore, waitingCount, watch } from "./store.js";
import { story } from "./story.js";
import { follow } from "./stream.js";

/** @import { Screen } from "./types.js" */

/** @type {Record<string, Screen>} By the first part of the address. */
const SCREENS = {
  sessions,
  history: stories,
  story,
  decisions,
  keypad,
  settings,
  ...extension.screens,
};
const TABS = [
  { id: "sessions", title: "Sessions", symbol: "tiles" },
  { id: "history", title: "History", symbol: "pulse" },
  { id: "keypad", title: "Keypad", symbol: "keypad" },
  ...extension.tabs,
  { id: "settings", title: "Settings", symbol: "sliders" },
];
const LINKS = { connecting: "Connecting", live: "Live", lost: "Reconnecting" };

const [main, nav, link, jumpButton] = [find("main"), find("nav"), find(".link"), find("#jump")];

/** @type {AbortController | undefined} Present while this browser is paired. */
let following;
/** @type {(() => void) | void} */
let unmount;

/**
 * Unmounts the current screen, and returns an empty root for the next.
 * @param {string} id
 */
function freshRoot(id) {
  savePlace();
  unmount?.();
  unmount = undefined;
  const root = h("div", { class: "view", "data-view": id });
  fill(main, root);
  return root;
}

/** @param {string[]} parts */
function show([asked = "", ...about]) {
  const id = Object.hasOwn(SCREENS, asked) ? asked : "sessions";
  const screen = SCREENS[id] ?? sessions;
  if (isShowing(address(id, ...about))) return;
  for (const tab of nav.querySelectorAll("a")) {
    tab.ariaCurrent = tab.hash === address(screen.tab) ? "page" : null;
  }
  const hadFocus = main.contains(document.activeElement);
  unmount = screen.mount(freshRoot(id), ...about);
  if (hadFocus) main.focus({ preventScroll: true });
  restorePlace(address(id, ...about));
}

function route() {
  const [id, request] = addressParts();
  if (id !== "request" || !request) return show(addressParts());
  show(["sessions"]);
  setAddress("sessions");
  goToRequest(request);
}

/**
 * Shows the board if this browser is paired, or else the pairing form.
 * @param {string} [problem] Why pairing is needed, if it is.
 */
function enter(problem = "") {
  const paired = getPref("token") !== null;
  nav.hidden = link.hidden = !paired;
  if (paired) {
    if (!following) follow((following = new AbortController()).signal);
    return route();
  }
  following?.abort();
  following = undefined;
  resetStore();
  showPairing(freshRoot("pairing"), problem, () => enter());
  sessionStorage.clear();
}

function goToWaiting() {
  if (waitingCount() === 0) return;
  const isThere = isShowing(address("sessions"));
  location.hash = "sessions";
  route();
  goToNextRequest(isThere);
}

applyPrefs();
guardPresses();
startAlerts();
startRequests();
fill(nav, ...TABS.map((tab) => h("a", { href: address(tab.id) }, icon(tab.symbol), tab.title)));

watch(() => {
  if (link.dataset.link !== board.link) {
    link.dataset.link = document.body.dataset.connection = board.link;
    link.textContent = LINKS[board.link];
    find(".lost").hidden = board.link !== "lost";
  }
  const count = waitingCount();
  if (jumpButton.dataset.count === String(count)) return;
  jumpButton.dataset.count = String(count);
  jumpButton.hidden = count === 0;
  fill(jumpButton, `${count} waiting`, h("span", { class: "unseen" }, ". Go to the next"));
});

jumpButton.addEventListener("click", goToWaiting);
addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const typing = target instanceof Element && target.closest("input, textarea, select");
  if (key === "w" && !typing && !ctrlKey && !metaKey && !altKey) goToWaiting();
});
navigator.serviceWorker?.addEventListener("message", goToWaiting);
navigator.serviceWorker?.startMessages();
addEventListener("unpaired", () => enter("This device is no longer paired."));
addEventListener("hashchange", () => pairFromLink().then(enter));
pairFromLink().then(enter);
