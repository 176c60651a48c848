// Keys, and where the focus and the window go when the view changes.

import { setting } from "./address.js";

/** @typedef {{top: number, link?: number}} Place Where a view was left: how far down, and by which link. */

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

/** Draws the first view, and each one after it. @param {() => void} draw Shows the view that the address names. */
export function follow(draw) {
  addEventListener("keydown", (event) => {
    const act = event.ctrlKey || event.metaKey || event.altKey ? undefined : action(event);
    if (act) event.preventDefault();
    act?.();
  });
  /** @param {Place} place */
  const keep = (place) => history.replaceState({ ...history.state, ...place }, "");
  addEventListener("scrollend", () => keep({ top: scrollY }));
  addEventListener("click", ({ target }) => {
    const link = /** @type {Element} */ (target).closest("a");
    if (link) keep({ top: scrollY, link: all("#page a").indexOf(link) });
  });
  /** @param {boolean} isOpening */
  const arrive = (isOpening) => {
    const tab = document.activeElement?.closest(".tabs a");
    draw();
    /** @type {Place | null} */
    const place = history.state;
    const line = all(".chosen [data-start]").at(0);
    if (place) {
      scrollTo(0, place.top);
      (all("#page a")[place.link ?? -1] ?? (isOpening ? undefined : start()))?.focus({
        preventScroll: true,
      });
    } else if (line) {
      const { top, bottom } = line.getBoundingClientRect();
      if (top < 0 || bottom > innerHeight * 0.8) line.scrollIntoView({ block: "center" });
      line.focus({ preventScroll: true });
    } else if (!isOpening && !tab?.isConnected) {
      scrollTo(0, 0);
      start().focus();
    }
  };
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => arrive(false));
  arrive(true);
}
