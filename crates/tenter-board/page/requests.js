// The list of waiting requests on the Sessions screen: their cards, and a strip of links to them.

import { answering } from "./card-controls.js";
import { Card } from "./card.js";
import { gistOf } from "./content.js";
import { draftOf, draftOwners, saveDraft } from "./drafts.js";
import { arrange, h, keyed } from "./dom.js";
import { notify } from "./notices.js";
import { address, goTo, readingLine } from "./place.js";
import { board, watch } from "./store.js";
import { shortFolder, visible } from "./text.js";

/** @type {Map<string, Card>} Kept across screens, with whatever was chosen or unfolded. */
const cards = new Map();
const list = h("div", { class: "cards" });
const strip = h("ul", { class: "strip", "aria-label": "Requests", hidden: true });
/** @type {string | undefined} A request to go to, once the board has said what waits. */
let wanted;
/** @type {Element | undefined} Where the last jump led. */
let lastStop;

export const requests = {
  strip,
  element: h(
    "section",
    { class: "waiting", "aria-label": "Waiting for you" },
    h("div", { class: "heading" }, h("h2", {}, "Waiting for you")),
    list,
  ),
  cards: () => [...list.children],
  draw,
};

const drawStrip = keyed(strip, (/** @type {Record<string, string>} */ request) => {
  const { id = "", name = "", gist = "", state } = request;
  const link = { href: address("request", id), "data-state": state, "data-leads-to": id };
  const onclick = (/** @type {Event} */ event) => {
    // A step within the screen is not one for Back to undo.
    event.preventDefault();
    goToRequest(id);
  };
  const words = [h("b", {}, visible(name)), " ", h("span", {}, visible(gist))];
  return h("li", {}, h("a", { ...link, onclick }, ...words));
});

function stripItems() {
  const shown = [...board.requests.values()].filter(({ status }) => status !== "sent");
  const sessions = shown.map((request) => board.sessions.get(request.session));
  return shown.map((request, index) => {
    const session = sessions[index];
    const hasNamesake = sessions.some(
      (it) => it?.name === session?.name && it?.cwd !== session?.cwd,
    );
    return {
      id: request.id,
      name: (hasNamesake ? shortFolder(session?.cwd ?? "") : session?.name) ?? "",
      gist: gistOf(request, session),
      state: request.content.kind === "questions" ? "question" : "permission",
    };
  });
}

function draw() {
  const current = new Map([...board.requests.values()].map((r) => [`${r.id} ${r.digest}`, r]));
  const hadFocus = list.contains(document.activeElement);
  for (const key of cards.keys()) if (!current.has(key)) cards.delete(key);
  const askers = [...current.values()].map((request) => board.sessions.get(request.session));
  const elements = [...current].map(([key, request]) => {
    const session = board.sessions.get(request.session);
    const card = cards.get(key) ?? new Card(request, session);
    cards.set(key, card);
    const hasLookalike = askers.some(
      (it) => it !== session && it?.name === session?.name && it?.cwd === session?.cwd,
    );
    card.update(request, session, hasLookalike);
    return card.element;
  });
  arrange(list, elements);
  drawStrip(stripItems());
  strip.toggleAttribute("hidden", elements.length < 2);
  requests.element.toggleAttribute("hidden", elements.length === 0);
  if (hadFocus && !list.contains(document.activeElement)) {
    (elements[0] ?? list.closest("main"))?.focus({ preventScroll: true });
  }
  if (wanted) requestAnimationFrame(() => wanted && goToRequest(wanted));
}

/** @param {string} id */
export function goToRequest(id) {
  wanted = board.link === "connecting" ? id : undefined;
  const card = list.querySelector(`[data-request="${CSS.escape(id)}"]`);
  if (card) goTo((lastStop = card));
  else if (!wanted) notify("That request no longer waits.");
}

/** The card that is at the top of the screen. */
function cardInView() {
  const line = readingLine() + 2;
  return requests.cards().find((card) => {
    const { top, bottom } = card.getBoundingClientRect();
    return top <= line && bottom > line;
  });
}

/**
 * Goes round the requests, and then the sessions that wait in their terminals.
 * @param {boolean} isOnward Whether to go on from the one in view, or to the first.
 */
export function goToNextRequest(isOnward) {
  const stops = [...document.querySelectorAll(".card:not([data-status=sent]), .tile.elsewhere a")];
  // The last cards may be too low on the page to reach the top of the screen.
  const { top, bottom } = lastStop?.getBoundingClientRect() ?? { top: 0, bottom: 0 };
  const from = bottom > readingLine() && top < innerHeight ? lastStop : cardInView();
  const index = isOnward && from ? stops.indexOf(from) + 1 : 0;
  lastStop = stops[index % stops.length];
  goTo(lastStop);
}

function markCardInView() {
  if (!strip.isConnected || strip.hidden) return;
  const id = cardInView()?.getAttribute("data-request");
  for (const link of strip.querySelectorAll("a")) {
    const isCurrent = link.dataset.leadsTo === id;
    if (isCurrent && !link.ariaCurrent) strip.scrollTo({ left: link.offsetLeft - 48 });
    link.ariaCurrent = isCurrent ? "true" : null;
  }
}

/** Shows in a notice whatever was typed for a request that has ended, so that it is not lost. */
function returnUnsent() {
  if (board.link !== "live") return;
  for (const owner of draftOwners()) {
    const id = /^request (.*)/.exec(owner)?.[1];
    if (!id || answering.has(id) || board.requests.get(id)?.status === "open") continue;
    const typed = Object.values(draftOf(owner)).join("\n");
    saveDraft(owner, {});
    if (typed.trim()) notify(`A request ended without what you typed: “${typed}”`, "bad");
  }
}

export function startRequests() {
  addEventListener("scroll", markCardInView, { passive: true });
  watch(returnUnsent);
  addEventListener("unpaired", () => requestAnimationFrame(draw));
}
