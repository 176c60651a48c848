// Keys, and where the focus goes when the view changes.

import { setting } from "./address.js";

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** Where the focus starts in a view: the first of these that it has. */
const STARTS = ["#view [data-start]", "#view [data-arrows] a", "#view a", "#view"];

/** @param {string} selector @param {ParentNode} [root] */
const all = (selector, root = document) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

const start = () => STARTS.flatMap((selector) => all(selector))[0];

/** The nearest link that lies that way. @param {HTMLElement} from @param {Element} within @param {[number, number]} way */
function neighbour(from, within, [dx, dy]) {
  const here = from.getBoundingClientRect();
  const rated = all("a[href]", within).map((element) => {
    const there = element.getBoundingClientRect();
    const [across, down] = [there.left - here.left, there.top - here.top];
    const ahead = dx * across + dy * down;
    const gap = dx
      ? Math.max(there.top - here.bottom, here.top - there.bottom)
      : Math.max(there.left - here.right, here.left - there.right);
    const aside = Math.abs(dx ? down : across);
    return { element, ahead, distance: ahead + aside / 100 + (gap > -1 ? 100 + 10 * gap : 0) };
  });
  return rated
    .filter(({ ahead }) => ahead > 0)
    .sort((a, b) => a.distance - b.distance)
    .at(0)?.element;
}

/** What a key does, if anything. @param {KeyboardEvent} event @returns {(() => void) | undefined} */
function action({ key, target }) {
  const [element, search] = [/** @type {HTMLElement} */ (target), all("[name=find]")[0]];
  if (element.matches("[type=search]")) {
    const goes = key === "ArrowDown" || (key === "Enter" && element !== search);
    if (goes) return () => start().focus();
    return key === "Enter" && setting("find") ? () => start().click() : undefined;
  }
  if (key === "/") return () => search.focus();
  const [way, within] = [ARROWS[key], element.closest("[data-arrows]")];
  const next = way && within && neighbour(element, within, way);
  return next ? () => next.focus() : undefined;
}

/** @param {() => void} draw Shows the view that the address names. */
export function follow(draw) {
  addEventListener("keydown", (event) => {
    const act = event.ctrlKey || event.metaKey || event.altKey ? undefined : action(event);
    if (act) event.preventDefault();
    act?.();
  });
  addEventListener("click", ({ target }) => {
    const left = /** @type {Element} */ (target).closest("#view a")?.getAttribute("href");
    history.replaceState(left, "");
  });
  addEventListener("hashchange", () => {
    const tab = document.activeElement?.closest(".tabs a");
    draw();
    if (tab?.isConnected && !history.state) return;
    // After Back, the link that was followed.
    const left = all("#view a").find((link) => link.getAttribute("href") === history.state);
    if (!left) scrollTo(0, 0);
    (left ?? start()).focus();
  });
}
