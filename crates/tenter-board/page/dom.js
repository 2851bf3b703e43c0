// Building and updating elements. Strings only ever become text nodes, never markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * An element. `on…` properties are listeners; the rest are attributes, left out when false or null.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [properties]
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Replaces an element's children, leaving out those that are false or null.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/**
 * An element of index.html.
 * @param {string} selector
 */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Makes `children` the parent's children, moving as few as it can: a move loses focus and restarts
 * animations.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (next?.nextElementSibling === child) next = child;
    if (next === child) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Returns a function that draws a list of items into `parent`. An unchanged item keeps its element,
 * along with whatever is open, typed or pressed in it. Focus stays on the control in the same
 * place.
 * @template Item
 * @param {Element} parent
 * @param {(item: Item) => Element} build
 */
export function keyed(parent, build) {
  /** @type {Map<string, Element>} */
  let drawn = new Map();
  const controls = () => [...parent.querySelectorAll("a, button")];
  return (/** @type {Item[]} */ items) => {
    const [before, focused] = [drawn, document.activeElement];
    const place = focused && parent.contains(focused) ? controls().indexOf(focused) : -1;
    drawn = new Map();
    for (const item of items) {
      const key = JSON.stringify(item);
      drawn.set(key, before.get(key) ?? build(item));
    }
    arrange(parent, [...drawn.values()]);
    const heir = place >= 0 && !focused?.isConnected && controls()[place];
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  };
}

let ids = 0;

/** An id that no other element has. */
export function uniqueId() {
  return `id${++ids}`;
}

/** @type {Record<string, string>} */
const ICONS = {
  tiles: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  keypad:
    "M5 5h1v1H5zM11.5 5h1v1h-1zM18 5h1v1h-1zM5 11.5h1v1H5zM11.5 11.5h1v1h-1zM18 11.5h1v1h-1zM5 18h1v1H5zM11.5 18h1v1h-1zM18 18h1v1h-1z",
  clock: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  up: "M6 15l6-6 6 6",
  down: "M6 9l6 6 6-6",
  end: "M6 6l6 6 6-6M6 18h12",
  unfold: "M8 9l4-4 4 4M8 15l4 4 4-4",
  folder: "M3.5 6.5a1 1 0 0 1 1-1h5l2 2.5h8a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-15a1 1 0 0 1-1-1z",
  branch:
    "M7 8v8M17 10c0 4-10 2-10 6M9 6a2 2 0 1 1-4 0 2 2 0 0 1 4 0M9 18a2 2 0 1 1-4 0 2 2 0 0 1 4 0M19 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
  pencil: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  warning: "M12 9.5v4M12 17v.01M12 3.5L2.5 20h19z",
};

/** @param {string} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", ICONS[name] ?? "");
  return svg;
}
