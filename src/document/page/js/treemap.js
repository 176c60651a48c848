// A map of objects or of linked programs, down to functions, in which area stands for bytes.

import { html, treemap } from "../vendor/libraries.js";
import { href, nameHref, setting, tableHref } from "./address.js";
import { tableCommand, toRun } from "./commands.js";
import { data, isDiff, memory, texts } from "./data.js";
import { amount, ownName, share, span } from "./format.js";
import { link, name, notes, picture, sideChoice, tab, tabs, unknown } from "./parts.js";
import { findSlice, group, namesUnder } from "./rows.js";
import { Branch, changeTint, shownSide, visible, zoomed } from "./tree.js";

const OF_OBJECTS = ["unit", "function"];
const OF_IMAGES = ["program", "region", "library", "object", "unit", "function"];
const HEIGHT = 560;
const TITLE_PIXELS = 20;
/** A box with fewer square pixels than this is left out. */
const LEAST_AREA = 120;

/** @param {import("./data.js").Measure} measure */
const keysOf = (measure) =>
  measure.keys.includes("region")
    ? OF_IMAGES.filter((key) => measure.keys.includes(key))
    : OF_OBJECTS;

export const mapped = data.measures.filter(
  (it) =>
    it.unit === "bytes" &&
    !it.isMaximum &&
    keysOf(it)
      .concat("function")
      .every((key) => it.keys.includes(key)),
);

/** @type {ReturnType<typeof memory<Branch>>} */
const remember = memory();

/** @param {import("./data.js").Measure} measure */
function grow(measure) {
  const [root, keys] = [
    new Branch(measure.name === "image" ? "All that is linked" : "Whole build"),
    keysOf(measure),
  ];
  const slice = findSlice(measure, [], keys);
  const hasPrograms =
    slice && keys.includes("program") && namesUnder(slice, [], "program", 2).size > 1;
  for (const { names, sides } of slice ? group(slice, [], keys) : []) {
    const values = sides.map((side) => Number(side.sum));
    const row = Object.fromEntries(keys.map((key, at) => [key, texts[names[at]]]));
    const outer = [
      hasPrograms && "program",
      "region",
      !row.unit && "library",
      !row.unit && "object",
    ];
    let branch = root.add(values);
    for (const key of outer.flatMap((key) => (key && row[key] ? key : []))) {
      branch = branch.child(row[key], [key, row[key]]).add(values);
    }
    // A folder keeps its slash.
    for (const part of row.unit ? row.unit.split(/(?<=\/)/) : []) {
      branch = branch.child(part, part.endsWith("/") ? undefined : ["unit", row.unit]).add(values);
    }
    branch.child(row.function, ["function", row.function]).add(values);
  }
  return root;
}

/** Whether it holds more than functions. @param {Branch} branch */
const isFolder = (branch) => !["unit", "object", "function"].includes(branch.named?.[0] ?? "");

/** @param {Branch} branch @returns {string} */
const pathOf = ({ named, parent, text }) =>
  named?.[1] ?? (parent?.parent && !parent.named ? pathOf(parent) : "") + text;

/** @param {number} width The room that there is, in pixels. */
export function mapView(width) {
  const measure = mapped.find(({ name }) => name === setting("measure")) ?? mapped[0];
  const root = remember([measure.name], () => grow(measure));
  if (!findSlice(measure, [], keysOf(measure))) {
    return toRun(
      "A build this large has too many such rows for a map. The command lists them:",
      tableCommand(measure.name, [], keysOf(measure)),
    );
  }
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
  const kinds = mapped.map((it) =>
    tab(
      href({ view: "map", measure: it.name }),
      it === measure,
      it.name === "image" ? "Linked image" : "Before linking",
    ),
  );
  const steps = focus
    .lineage()
    .map(
      (branch) =>
        html`<li>${link(branch === focus ? "" : branch.href(), branch === root ? branch.text : name("unit", branch.text))}</li>`,
    );
  return html`<nav class="trail" aria-label="Selection">
      <ol>${steps}</ol>
      ${focus.named?.[0] === "unit" && link(nameHref(...focus.named), "Every measure of this unit")}
      ${link(
        tableHref(
          measure.name,
          focus.lineage().flatMap(({ named }) => (named ? [named] : [])),
          { by: "function" },
        ),
        "As a table",
      )}
    </nav>
    ${lacking !== undefined && unknown("folder or unit", lacking)}
    <section class="card">
      <div class="tools">${mapped.length > 1 && tabs("Measure", kinds)} ${isDiff && sideChoice()}</div>
      ${picture("Choose a group to zoom in, or a symbol to open it.", html`<div class="map" style="height:${HEIGHT}px">${boxes}</div>`)}
      ${notes([
        ...measure.about.map((about) => `These are ${about}.`),
        measure.hasCopies &&
          "An inline function is drawn in each unit that holds a copy, though a program keeps one.",
        isDiff && "Blue grew, and orange shrank.",
        "The blank corner of a box holds what is too small to draw.",
      ])}
    </section>`;
}
