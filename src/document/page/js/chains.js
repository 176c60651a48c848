// Grows the tree of a flame graph from a measure's chains.

import { byKey, data, texts, unpack } from "./data.js";
import { abridged } from "./format.js";
import { Branch } from "./tree.js";

/** @typedef {[names: number[], parents: (number | null)[], totals: number[][]]} Frames Each is after its parent. */

export const chains = data.measures.flatMap((measure) =>
  measure.trees.map((tree) => ({ measure, ...tree })),
);

/**
 * Unless they are to stay apart, all units are drawn as one, as are a template's instantiations.
 * The outermost of those are gathered by their class.
 * @param {(typeof chains)[0]} chain @param {boolean} keepsApart
 * @param {string} start A name to grow from, wherever it lies, or else empty.
 */
export function grow({ frames }, keepsApart, start) {
  const [names, parents, totals] = /** @type {Frames} */ (unpack(frames));
  const units = new Set(byKey.unit);
  const root = new Branch(start || "In all");
  /** @type {(Branch | undefined)[]} */
  const branches = [];
  /** What can be kept apart here. */
  let merged = "";
  for (const [at, parent] of parents.entries()) {
    const [text, values] = [texts[names[at]], totals.map((side) => side[at])];
    const [isUnit, isTemplate] = [parent === null && units.has(names[at]), text.indexOf("<") > 0];
    let outer = parent === null ? undefined : branches[parent];
    if (!outer) {
      if (start && text !== start) continue;
      outer = root;
      root.add(values);
      merged ||= isUnit && !start ? "unit" : "";
      if (start || (isUnit && !keepsApart)) {
        branches[at] = root;
        continue;
      }
      if (isTemplate && !keepsApart) outer = root.child(text.replace(/<.*/, "")).add(values);
    }
    merged ||= isTemplate ? "instantiation" : "";
    branches[at] = outer.child(isTemplate && !keepsApart ? abridged(text, 0) : text).add(values);
  }
  return { root, merged };
}
