// A map of a size by folder, unit and function, in which area stands for bytes.

import { html, treemap } from "../vendor/libraries.js";
import { nameHref } from "./address.js";
import { data, isDiff, memory, texts } from "./data.js";
import { amount, ownName, share, span } from "./format.js";
import { link, name, notes, picture, sideChoice, unknown } from "./parts.js";
import { findSlice, group } from "./rows.js";
import { Branch, changeTint, shownSide, visible, zoomed } from "./tree.js";

const KEYS = ["unit", "function"];
const HEIGHT = 560;
const TITLE_PIXELS = 20;
/** A box with fewer square pixels than this is left out. */
const LEAST_AREA = 120;

export const mapped = data.measures.find(
  ({ unit, isMaximum, keys }) =>
    unit === "bytes" && !isMaximum && KEYS.every((key) => keys.includes(key)),
);

/** @type {ReturnType<typeof memory<Branch>>} */
const remember = memory();

/** @param {import("./data.js").Measure} measure */
function grow(measure) {
  const root = new Branch("Whole build");
  const slice = findSlice(measure, [], KEYS);
  for (const { names, sides } of slice ? group(slice, [], KEYS) : []) {
    const values = sides.map((side) => Number(side.sum));
    // A folder keeps its slash, so that the parts of a path join to give the unit again.
    const path = [...texts[names[0]].split(/(?<=\/)/), texts[names[1]]];
    path.reduce((branch, text) => branch.child(text).add(values), root.add(values));
  }
  return root;
}

/** @param {Branch} branch */
const isFolder = (branch) => !branch.parent || (branch.text.endsWith("/") && !!branch.children);

/** @param {Branch} branch */
const pathOf = (branch) =>
  branch
    .lineage()
    .slice(1)
    .map(({ text }) => text)
    .join("");

/** @param {number} width The room that there is, in pixels. */
export function mapView(width) {
  if (!mapped) return null;
  const measure = mapped;
  const root = remember([], () => grow(measure));
  const { focus, lacking } = zoomed(root);
  const [side, leastShare] = [shownSide(), LEAST_AREA / (width * HEIGHT)];
  const layout = /** @type {typeof treemap<Branch>} */ (treemap)()
    .size([width, HEIGHT])
    .round(true);
  /** @param {import("../vendor/libraries.js").HierarchyRectangularNode<Branch>} node */
  const hasTitle = ({ depth, x0, x1, y0, y1 }) =>
    depth > 0 && x1 - x0 > 40 && y1 - y0 > 2 * TITLE_PIXELS;
  layout.paddingInner((node) => (isFolder(node.data) ? 2 : 0));
  layout.paddingOuter((node) => (node.depth > 0 ? 2 : 0));
  layout.paddingTop((node) => (hasTitle(node) ? TITLE_PIXELS : node.depth > 0 ? 2 : 0));
  const nodes = layout(visible(focus, leastShare)).descendants().slice(1);
  const tint = changeTint(nodes.filter((node) => !node.children).map((node) => node.data));
  const units = nodes.filter((node) => node.data.children && !isFolder(node.data));
  const hues = new Map(units.map((node, at) => [node.data, at % 6]));

  const boxes = nodes.map((node, at) => {
    const { data: branch, x0, x1, y0, y1 } = node;
    const { text, totals, parent = root, children } = branch;
    const figures = `${span(measure.unit, totals)}, ${share(totals[side], root.totals[side])}`;
    const target = children ? branch.href() : text ? nameHref("function", text) : parent.href();
    const shown = text || "(no symbol)";
    const colour = children
      ? ""
      : isDiff
        ? tint(branch)
        : `background:var(--tint-${hues.get(parent) ?? 0})`;
    const hasRoom = node.children ? hasTitle(node) : x1 - x0 > 36 && y1 - y0 > 18;
    const fitsSize = children ? x1 - x0 > 8 * text.length + 60 : y1 - y0 > 34 && x1 - x0 > 44;
    const size = fitsSize && html`<small>${amount(measure.unit, totals[side])}</small>`;
    return html`<a href=${target} class=${children ? "box group" : "box leaf"} tabindex=${at === 0 ? 0 : -1}
      title="${figures}: ${children ? pathOf(branch) : `${shown} in ${pathOf(parent)}`}"
      style="left:${x0}px;top:${y0}px;width:${x1 - x0}px;height:${y1 - y0}px;${colour}"
    >${hasRoom && html`<span>${children || !text ? shown : ownName(text)} ${size}</span>`}</a>`;
  });
  const steps = focus
    .lineage()
    .map(
      (branch) =>
        html`<li>${link(branch === focus ? "" : branch.href(), branch === root ? branch.text : name("unit", branch.text))}</li>`,
    );
  return html`<nav class="trail" aria-label="Selection">
      <ol>${steps}</ol>
      ${!isFolder(focus) && link(nameHref("unit", pathOf(focus)), "Every measure of this unit")}
    </nav>
    ${lacking !== undefined && unknown("folder or unit", lacking)}
    <section class="card">
      ${isDiff && html`<div class="tools">${sideChoice()}</div>`}
      ${picture("Choose a folder or a unit to zoom in.", html`<div class="map" style="height:${HEIGHT}px">${boxes}</div>`)}
      ${notes([
        ...measure.about.map((about) => `These are ${about}.`),
        measure.hasCopies &&
          "An inline function is drawn in each unit that holds a copy, though a program keeps one.",
        isDiff && "Blue grew, and orange shrank.",
        "The blank corner of a box holds what is too small to draw.",
      ])}
    </section>`;
}
