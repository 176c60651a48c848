// A flame graph of chains, such as includes and instantiations. The outermost frames are on top.

import { html, partition } from "../vendor/libraries.js";
import { changed, href, nameHref, setting } from "./address.js";
import { chains, grow } from "./chains.js";
import { findName, isDiff, memory } from "./data.js";
import { capitalised, counted, measureTitle, ownName, share, span, spoken } from "./format.js";
import {
  card,
  link,
  name,
  notes,
  paging,
  picture,
  ranking,
  sideChoice,
  tab,
  tabs,
  textBox,
  toggle,
  unknown,
} from "./parts.js";
import { changeTint, pick, shownSide, visible, zoomed } from "./tree.js";

/** @typedef {import("./tree.js").Branch} Branch */

const ROW_PIXELS = 24;
/** The part of the width from which a box is drawn, and from which its figures are. */
const LEAST_SHARE = 0.001;
const FIGURES_SHARE = 0.14;
const TITLES = new Map([
  ["header", "Includes"],
  ["template", "Instantiations"],
  ["inlined", "Inlined code"],
  ["file", "Code by file"],
]);

/** @type {ReturnType<typeof memory<ReturnType<typeof grow>>>} */
const remember = memory();

/** A path goes by its last part, and a template by its own name. @param {string} text */
const label = (text) => (/^[^<(]*\//.test(text) ? text.replace(/.*\//, "") : ownName(text));

/** Headers of one folder, and members of one class, share a colour. @param {string} text */
const kin = (text) => (text.includes("::") ? text.replace(/<.*/, "") : text.replace(/[^/]*$/, ""));

/** A link to the flame graph of all that lies inside a name. @param {string} key @param {string} start @param {import("./data.js").Measure} [measure] */
export const flameLink = (key, start, measure) =>
  chains.some((chain) => chain.key === key && (measure ?? chain.measure) === chain.measure) &&
  link(href({ view: "flame", measure: measure?.name, key, start }), "Its flame graph");

/** @param {Branch} root @param {Branch} focus @param {string} unit */
function drawing(root, focus, unit) {
  const above = focus.lineage().slice(0, -1);
  const layout = /** @type {typeof partition<Branch>} */ (partition)();
  const nodes = layout(visible(focus, LEAST_SHARE)).descendants();
  const tint = changeTint(nodes.slice(1).map((node) => node.data));
  const [wanted, side] = [setting("filter").toLowerCase(), shownSide()];

  /** @param {Branch} branch @param {number} row @param {number} left @param {number} width */
  const box = (branch, row, left, width) => {
    const { text, totals } = branch;
    const figures = `${span(unit, totals)}, ${share(totals[side], root.totals[side])}`;
    const isInside = row > above.length;
    const isDimmed = isInside && !text.toLowerCase().includes(wanted);
    const colour = isDiff ? tint(branch) : `background:var(--tint-${pick(kin(text), 6)})`;
    return html`<a href=${branch.href()} title="${figures}: ${text}"
      class=${isDimmed ? "box dimmed" : "box"} tabindex=${branch === focus ? 0 : -1} data-start=${branch === focus || null}
      style="top:${row * ROW_PIXELS}px;left:${100 * left}%;width:${100 * width}%;${isInside ? colour : ""}"
    ><span>${isInside ? label(text) : text} ${width > FIGURES_SHARE && html`<small>${figures}</small>`}</span></a>`;
  };
  return html`<div class="flame" style="height:${(above.length + nodes[0].height + 1) * ROW_PIXELS}px">
    ${above.map((branch, row) => box(branch, row, 0, 1))}
    ${nodes.map(({ data, depth, x0, x1 }) => box(data, above.length + depth, x0, x1 - x0))}
  </div>`;
}

/** The row under the focus once more, with room for whole names. @param {Branch} focus @param {string} key @param {string} unit */
function inside(focus, key, unit) {
  const side = shownSide();
  const all = [...(focus.children?.values() ?? [])].sort((a, b) => b.totals[side] - a.totals[side]);
  const { limit, more } = paging(all.length, 12);
  const rows = all.slice(0, limit).map((branch) => ({
    name: link(branch.href(), name(key, branch.text)),
    amount: span(unit, branch.totals),
    share: share(branch.totals[side], focus.totals[side]),
    value: branch.totals[side],
  }));
  const title =
    focus.parent || setting("start")
      ? ["Directly inside ", name(key, focus.text)]
      : "The outermost";
  return all.length > 0 && card(title, [ranking(rows), more]);
}

export function flameView() {
  const ordered = [...chains].sort((a, b) => Number(TITLES.has(b.key)) - Number(TITLES.has(a.key)));
  const ofKey = ordered.filter(({ key }) => key === (setting("key") || ordered[0].key));
  // Work tells what changed, without the machine's part in it.
  const wanted = setting("measure") || (isDiff && "work");
  const chain = ofKey.find(({ measure }) => measure.name === wanted) ?? ofKey[0] ?? ordered[0];
  const { measure, key, folded } = chain;
  const [keepsApart, start] = [setting("apart") !== "", setting("start")];
  if (findName(key, start) === undefined) return unknown(key, start);
  const { root, merged } = remember([measure.name, key, keepsApart, start], () =>
    grow(chain, keepsApart, start),
  );
  const { focus, lacking } = zoomed(root);
  const kinds = [...new Set(ordered.map((it) => it.key))].map((it) =>
    tab(
      href({ view: "flame", measure: setting("measure") || null, key: it }),
      it === key,
      TITLES.get(it) ?? capitalised(it),
    ),
  );
  const measures = ofKey.map((it) =>
    tab(changed({ measure: it.measure.name }), it === chain, measureTitle(it.measure.name)),
  );
  const isNamed = findName(key, focus.text) !== undefined;
  return html`${lacking !== undefined && unknown(`${key} in this place`, lacking)}
    <section class="card">
      <div class="tools">
        ${tabs("Chains", kinds)} ${measures.length > 1 && tabs("Measure", measures, "choice")} ${isDiff && sideChoice()}
        <span class="whole">${isNamed && link(nameHref(key, focus.text), `More on this ${spoken(key)}`)}</span>
        ${merged && toggle("apart", `each ${merged} apart`)} ${textBox("filter", "Highlight")}
      </div>
      ${picture("Choose a box to zoom in, and one above it to zoom out.", drawing(root, focus, measure.unit))}
      ${notes([
        "A box is as wide as its cost with all inside it, and lies under the one that first brought it in.",
        isDiff && "Blue went up, and orange down.",
        measure.isSampled && "The figures are sampled, so those of narrow boxes are rough.",
        folded > 0 &&
          `The ${counted(folded, "smallest frame")} count only towards those above them.`,
      ])}
    </section>
    ${inside(focus, key, measure.unit)}`;
}
