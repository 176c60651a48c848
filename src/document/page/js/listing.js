// Chooses the rows that are worth a person's time, as the command does for its tables.

import { isDiff, texts } from "./data.js";
import { magnitude } from "./format.js";
import { keysApart } from "./groupings.js";
import { namesakesApart } from "./namesakes.js";
import {
  along,
  findSlice,
  group,
  hasTotals,
  headline,
  movement,
  namesUnder,
  whole,
} from "./rows.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {import("./rows.js").Scope} Scope
 * @typedef {import("./rows.js").Row} Row
 * @typedef {"up" | "down" | "same" | "apart"} Status Apart is what only one of two compilers counted.
 * @typedef {Row & {status?: Status, others?: number}} Entry
 * @typedef {NonNullable<ReturnType<typeof list>>} Listing
 */

/** @param {Row} a @param {Row} b */
export function alphabetically(a, b) {
  const at = a.names.findIndex((name, at) => name !== b.names[at]);
  return at < 0 ? 0 : a.names[at] - b.names[at];
}

/** The scope with its counter, if all its rows are of one. They can then be added up. @param {Measure} measure @param {Scope} scope @param {string[]} by @returns {Scope} */
function withOnlyCounter(measure, scope, by) {
  const keys = keysApart(measure, scope, by);
  const slice = keys.length > by.length && findSlice(measure, scope, ["counter"]);
  const counters = slice ? [...namesUnder(slice, scope, "counter", 2)] : [];
  /** @type {Scope} */
  const narrowed = [...scope, ["counter", counters[0]]];
  return counters.length === 1 && findSlice(measure, narrowed, by) ? narrowed : scope;
}

/** @param {Entry[]} rows @param {"sum" | "total"} field */
function ranked(rows, field) {
  const weighed = rows.map((row) => {
    const value = headline(row, field);
    return { row, weight: isDiff ? magnitude(value) : value };
  });
  weighed.sort((a, b) =>
    a.weight === b.weight ? alphabetically(a.row, b.row) : a.weight < b.weight ? 1 : -1,
  );
  return weighed.map(({ row }) => row);
}

/**
 * Every row, largest or most changed first.
 * @param {Measure} measure @param {Scope} asked @param {string[]} by
 * @param {boolean} withAll Whether to list bookkeeping and system headers.
 */
export function list(measure, asked, by, withAll) {
  const scope = withOnlyCounter(measure, asked, by);
  const apart = keysApart(measure, scope, by);
  const slice = findSlice(measure, scope, apart);
  if (!slice) return undefined;
  const common = group(slice, scope, apart);
  const parted = namesakesApart(measure, scope, apart, common);
  /** @type {[Entry[], string[]]} */
  const [all, keys] = parted ? [parted, [...apart, "unit"]] : [common, apart];
  const chosen = new Map(scope);
  /** @param {Row} row @param {string} key */
  const nameOf = (row, key) => chosen.get(key) ?? row.names[keys.indexOf(key)] ?? 0;
  const oneSided = new Set(chosen.has("counter") ? [] : measure.oneSided.map(String));
  for (const row of isDiff ? all : []) {
    row.status = movement(row, all.length);
    const mayBeApart = oneSided.size > 0 && row.status !== "same";
    if (mayBeApart && oneSided.has(`${nameOf(row, "pass")},${nameOf(row, "counter")}`)) {
      row.status = "apart";
    }
  }
  // What lies inside a chosen header or template is most of what there is to know of it.
  /** @type {"sum" | "total"} */
  const rankedBy = hasTotals(slice) && scope.length > 0 ? "total" : "sum";
  const ordered = ranked(all, rankedBy);

  const external = keys.indexOf(measure.externalKey ?? "");
  /** @param {Entry} row */
  const isMinor = (row) =>
    row.status !== "same" &&
    (external >= 0
      ? texts[row.names[external]].startsWith("/")
      : keys.includes("counter") && measure.bookkeeping.includes(nameOf(row, "counter")));
  /** @param {Row} row */
  const isOutside = (row) =>
    !isDiff && !measure.isOfCounters && by.length > 0 && row.names.every((name) => !name);
  // A name that has nothing else keeps its minor rows.
  const minor = ordered.every(isMinor) && !isDiff ? [] : ordered.filter(isMinor);
  const hidden = new Set(withAll ? [] : minor);
  const frames = along(measure, [...chosen.keys(), ...keys]);
  return {
    measure,
    /** With the one counter that its rows have, if they do. */
    scope,
    by,
    /** With those that keep unlike counters or namesakes apart. */
    keys,
    /** Whether one counter stands for the others of a name. */
    hasLeaders: apart.length > by.length,
    slice,
    rankedBy,
    /** Whether the rows are parts of what lies inside a chosen header or template. */
    isInside: chosen.has(frames ?? ""),
    rows: ordered.filter((row) => !isOutside(row) && !hidden.has(row)),
    length: all.length,
    whole: whole(measure, scope, by),
    /** The row that has none of the keys. */
    outside: ordered.find(isOutside),
    /** Bookkeeping, or the rows of system headers. */
    minor,
    withAll,
  };
}

/**
 * The rows to show. Of those that differ only in their counter, the first stands for all.
 * @param {Listing} listing @param {(row: Entry) => boolean} isWanted @returns {Entry[]}
 */
export function choose({ rows, by, hasLeaders, minor, withAll }, isWanted) {
  if (!hasLeaders) return rows.filter(isWanted);
  // A group that has nothing but bookkeeping keeps its row.
  const lastResort = isDiff || withAll ? [] : minor;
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
