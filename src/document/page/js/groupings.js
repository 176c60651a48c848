// The ways to group a measure's rows, and the one that tells most about a name.

import { findSlice, namesUnder } from "./rows.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {import("./rows.js").Scope} Scope
 */

/** The order of drilling down. Keys that are not here follow. */
const ORDER = (
  "program region phase kind outcome pass counter header family template site reason function source " +
  "callee file line unit folder section library object namespace instance value"
).split(" ");

/** What explains a name best, if it has several there, or else the last. */
const EXPLAINING = new Map([
  ["namespace", ["family", "function"]],
  ["family", ["template", "site"]],
  ["template", ["site"]],
  ["out_of_line", ["site"]],
  ["site", ["family"]],
  ["folder", ["header", "file", "unit"]],
  ["header", ["unit"]],
  ["inlined", ["function"]],
  ["source", ["function", ""]],
]);

/** @param {Scope} scope @param {string[]} keys */
export const unchosen = (scope, keys) =>
  keys.filter((key) => scope.every(([chosen]) => chosen !== key));

/** The keys under which no row adds up unlike counters. One counter is alike in every pass. @param {Measure} measure @param {Scope} scope @param {string[]} by */
export function keysApart(measure, scope, by) {
  const hasCounter = by.includes("counter") || unchosen(scope, ["counter"]).length === 0;
  return hasCounter ? by : [...new Set([...by, ...unchosen(scope, measure.counterKeys)])];
}

/** @param {Measure} measure @param {Scope} scope */
const ownKeys = (measure, scope) =>
  unchosen(scope, measure.usualKeys).filter((key) => measure.keys.includes(key));

/** The ways to group a scope further. One that a large build's page lacks has no slice. @param {Measure} measure @param {Scope} scope */
export function groupings(measure, scope) {
  const rank = (/** @type {string} */ key) => (ORDER.includes(key) ? ORDER.indexOf(key) : 99);
  // A column means nothing across a whole build, nor a value across unrelated histograms.
  const isNarrow = scope.length > 0 && unchosen(scope, measure.counterKeys).length === 0;
  const isApt = (/** @type {string} */ key) =>
    isNarrow || key === "line" || !measure.numberKeys.includes(key);
  const keys = unchosen(scope, measure.keys)
    .filter(isApt)
    .sort((a, b) => rank(a) - rank(b));
  const all = keys.map((key) => {
    // A counter means little apart from its pass, and a line apart from its file.
    const outer = key === "line" ? "file" : key === "counter" && "pass";
    const by = unchosen(scope, measure.keys.filter((it) => it === outer).concat(key));
    const slice = findSlice(measure, scope, keysApart(measure, scope, by));
    const variety = slice && scope.length > 0 ? namesUnder(slice, scope, key, 2).size : 2;
    return { key, by, slice, variety };
  });
  const by = ownKeys(measure, scope);
  const isNew = by.length > 1 && all.every((it) => it.by.join() !== by.join());
  const usual = { key: by.join(", "), by, slice: findSlice(measure, scope, by), variety: 1 };
  return [...(isNew ? [usual] : []), ...all.filter(({ variety }) => variety > 0)];
}

/** The keys that tell most about a scope. @param {Measure} measure @param {Scope} scope */
export function usualKeys(measure, scope) {
  const possible = groupings(measure, scope).filter(({ slice }) => slice);
  const usual = ownKeys(measure, scope);
  if (measure.hasOverlaps && usual.length > 0) return usual;
  const wanted = EXPLAINING.get(scope.at(-1)?.[0] ?? "") ?? [];
  const explaining = wanted
    .map((key) => possible.find((it) => it.key === key))
    .find((it, at) => it && (it.variety > 1 || at === wanted.length - 1));
  if (explaining) return explaining.by;
  const isWithin = scope.some(([key]) => measure.usualKeys.includes(key));
  const slice = findSlice(measure, scope, keysApart(measure, scope, usual));
  /** @param {string} key */
  const isTelling = (key) => slice && (!isWithin || namesUnder(slice, scope, key, 2).size > 1);
  if (usual.some(isTelling)) return usual;
  const telling = possible.find(({ key, variety }) => variety > 1 && key !== "instance");
  return (telling ?? possible.find(({ key }) => key === "unit") ?? possible.at(0))?.by ?? [];
}
