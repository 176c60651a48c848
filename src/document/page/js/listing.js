// Chooses the rows that are worth a person's time, as the command does for its tables.

import { isDiff } from "./data.js";
import { magnitude } from "./format.js";
import { findSlice, group, headline, movement, variety, whole } from "./rows.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {import("./rows.js").Scope} Scope
 * @typedef {import("./rows.js").Row} Row
 * @typedef {"up" | "down" | "same" | "apart"} Status Apart is what only one of two compilers counted.
 * @typedef {Row & {status?: Status, others?: number}} Entry
 * @typedef {NonNullable<ReturnType<typeof list>>} Listing
 */

/** The order of drilling down. Keys that are not here follow. */
const ORDER = (
  "phase kind outcome pass counter header template family reason function source " +
  "callee file unit folder section namespace instance value"
).split(" ");

/** @param {Scope} scope @param {string[]} keys */
const unchosen = (scope, keys) => keys.filter((key) => scope.every(([chosen]) => chosen !== key));

/** The keys of a table's columns: no row may add up unlike counters. One counter is alike in every pass. @param {Measure} measure @param {Scope} scope @param {string[]} by */
function keysApart(measure, scope, by) {
  const hasCounter = by.includes("counter") || unchosen(scope, ["counter"]).length === 0;
  return hasCounter ? by : [...new Set([...by, ...unchosen(scope, measure.counterKeys)])];
}

/** The ways to group a scope further. One that a large build's page lacks has no slice. @param {Measure} measure @param {Scope} scope */
export function groupings(measure, scope) {
  const rank = (/** @type {string} */ key) => (ORDER.includes(key) ? ORDER.indexOf(key) : 99);
  // A line means nothing across a whole build, nor a value across unrelated histograms.
  const isNarrow = scope.length > 0 && unchosen(scope, measure.counterKeys).length === 0;
  const isApt = (/** @type {string} */ key) => isNarrow || !measure.numberKeys.includes(key);
  const keys = unchosen(scope, measure.keys)
    .filter(isApt)
    .sort((a, b) => rank(a) - rank(b));
  const all = keys.map((key) => {
    // A counter means little apart from its pass.
    const by = measure.counterKeys.at(-1) === key ? unchosen(scope, measure.counterKeys) : [key];
    const slice = findSlice(measure, scope, keysApart(measure, scope, by));
    return { key, by, slice, variety: slice && scope.length ? variety(slice, scope, key) : 2 };
  });
  return all.filter(({ variety }) => variety > 0);
}

/** The keys that tell most about a scope. @param {Measure} measure @param {Scope} scope */
export function usualKeys(measure, scope) {
  const possible = groupings(measure, scope).filter(({ slice }) => slice);
  const inclusive =
    scope.length > 0 &&
    scope[0][0] !== "unit" &&
    possible.find(({ slice }) => slice?.kind === "inclusive");
  if (inclusive) return inclusive.by;
  const usual = unchosen(scope, measure.usualKeys).filter((key) => measure.keys.includes(key));
  const isWithin = scope.some(([key]) => measure.usualKeys.includes(key));
  const slice = findSlice(measure, scope, keysApart(measure, scope, usual));
  if (slice && usual.some((key) => !isWithin || variety(slice, scope, key) > 1)) return usual;
  const telling = possible.find(({ key, variety }) => variety > 1 && key !== "instance");
  return (telling ?? possible.find(({ key }) => key === "unit") ?? possible.at(0))?.by ?? [];
}

/** @param {Row} a @param {Row} b */
export function alphabetically(a, b) {
  const at = a.names.findIndex((name, at) => name !== b.names[at]);
  return at < 0 ? 0 : a.names[at] - b.names[at];
}

/**
 * Every row, largest or most changed first.
 * @param {Measure} measure @param {Scope} scope @param {string[]} by @param {boolean} withBookkeeping
 */
export function list(measure, scope, by, withBookkeeping) {
  const keys = keysApart(measure, scope, by);
  const slice = findSlice(measure, scope, keys);
  if (!slice) return undefined;
  /** @type {Entry[]} */
  const all = group(slice, scope, keys);
  const chosen = new Map(scope);
  /** @param {Row} row @param {string} key */
  const nameOf = (row, key) => chosen.get(key) ?? row.names[keys.indexOf(key)];
  const oneSided = new Set(measure.oneSided.map(String));
  for (const row of isDiff ? all : []) {
    row.status = movement(row, all.length);
    const mayBeApart = oneSided.size > 0 && row.status !== "same";
    if (mayBeApart && oneSided.has(`${nameOf(row, "pass")},${nameOf(row, "counter")}`)) {
      row.status = "apart";
    }
  }
  // What lies inside a chosen header or template is most of what there is to know of it.
  /** @type {"sum" | "total"} */
  const rankedBy = slice.kind === "inclusive" && scope.length > 0 ? "total" : "sum";
  const weighed = all.map((row) => {
    const value = headline(row, rankedBy);
    return { row, weight: isDiff ? magnitude(value) : value };
  });
  weighed.sort((a, b) =>
    a.weight === b.weight ? alphabetically(a.row, b.row) : a.weight < b.weight ? 1 : -1,
  );
  const ranked = weighed.map(({ row }) => row);

  /** @param {Entry} row */
  const isBookkeeping = (row) =>
    keys.includes("counter") &&
    row.status !== "same" &&
    measure.bookkeeping.includes(nameOf(row, "counter"));
  /** @param {Row} row */
  const isOutside = (row) =>
    !isDiff &&
    measure.counterKeys.length === 0 &&
    by.length > 0 &&
    row.names.every((name) => !name);
  const rows = ranked.filter((row) => !isOutside(row) && (withBookkeeping || !isBookkeeping(row)));
  return {
    measure,
    scope,
    by,
    keys,
    kind: slice.kind,
    rankedBy,
    rows,
    length: all.length,
    whole: whole(measure, scope),
    /** The row that has none of the keys. */
    outside: ranked.find(isOutside),
    bookkeeping: ranked.filter(isBookkeeping),
    withBookkeeping,
  };
}

/**
 * The rows to show. Of those that differ only in their counter, the first stands for all.
 * @param {Listing} listing @param {(row: Entry) => boolean} isWanted @returns {Entry[]}
 */
export function choose({ rows, by, keys, bookkeeping, withBookkeeping }, isWanted) {
  if (keys.length === by.length) return rows.filter(isWanted);
  // A group that has nothing but bookkeeping keeps its row.
  const lastResort = isDiff || withBookkeeping ? [] : bookkeeping;
  /** @type {Map<string, Entry & {others: number}>} */
  const leaders = new Map();
  for (const row of rows.concat(lastResort).filter(isWanted)) {
    const id = row.names.slice(0, by.length).join();
    const leader = leaders.get(id);
    if (leader) leader.others++;
    else leaders.set(id, { ...row, others: 0 });
  }
  return [...leaders.values()];
}

/** @param {Entry} row */
export const hasChanged = ({ status }) => status !== "same" && status !== "apart";
