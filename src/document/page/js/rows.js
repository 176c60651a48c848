// Groups a measure's rows, by the rules of the command's own tables.

import { data, texts, unpack } from "./data.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {import("./data.js").Slice} Slice
 * @typedef {import("./data.js").Exact} Exact
 * @typedef {[key: string, name: number][]} Scope The names that the rows must have.
 *
 * @typedef {object} Columns One side of a slice. Those after `sum` end at their last value but 0.
 * @property {number[][]} names For each key.
 * @property {Exact[]} sum
 * @property {Exact[]} inside What a total has beyond the sum.
 * @property {number[]} units
 * @property {Multiple} variance Of the sum, as the drift is.
 * @property {Multiple} totalVariance
 * @property {Multiple} drift
 * @property {Exact[]} repeated
 * @property {number[]} flags
 * @property {number[]} identity Of the rows that share one, only the largest counts.
 * @property {Exact[]} once The part of the sum that has the identity.
 * @property {number[]} files How many files hold that part. With none, it overrides the others.
 *
 * @typedef {{factor: number, rest: number[]}} Multiple
 * @typedef {{names: number[], sides: Side[]}} Row
 */

/** A group's value in one build. */
export class Side {
  sum = 0n;
  /** With all that lies inside a header or template. */
  total = 0n;
  units = 0;
  variance = 0;
  totalVariance = 0;
  /** How far its largest single row may differ in another run. */
  drift = 0;
  copies = 1;
  /** What the copies add up to, beyond the one that counts. */
  repeated = 0n;
  flags = 0;
  /** A row of 0 is not the same as none. */
  isHeld = false;
}

/** @param {Slice} slice */
const columnsOf = (slice) => slice.sides.map((side) => /** @type {Columns} */ (unpack(side)));

/** The key that totals go along: the finest of those of the first chain. @param {Measure} measure @param {string[]} keys */
export function along({ frameKeys }, keys) {
  const chain = keys.map((key) => frameKeys.find((it) => it.includes(key))).find(Boolean);
  return chain?.find((key) => keys.includes(key));
}

/** @param {Slice} slice */
export const hasTotals = ({ kind }) => kind === "frames" || kind === "inclusive";

/** The slice that best answers for these keys, if any does. @param {Measure} measure @param {Scope} scope @param {string[]} by @param {string[]} [beside] Further keys that are shown. */
export function findSlice(measure, scope, by, beside = []) {
  const keys = [...scope.map(([key]) => key), ...by];
  const usable = measure.slices.filter(
    (slice) =>
      keys.every((key) => slice.keys.includes(key)) &&
      slice.needs.every((chain) => chain.some((key) => keys.concat(beside).includes(key))) &&
      beside.every((key) => slice.needs.length === 0 || slice.keys.includes(key)) &&
      (!hasTotals(slice) || slice.keys[0] === along(measure, keys)) &&
      (slice.kind !== "largest" || slice.keys.length === keys.length),
  );
  /** @param {Slice} slice */
  const rank = (slice) => ["frames", "inclusive", "whole", "largest"].indexOf(slice.kind);
  return usable
    .sort((a, b) => b.needs.length - a.needs.length || rank(a) - rank(b) || a.length - b.length)
    .at(0);
}

/** @param {Slice} slice @param {Columns} columns @param {Scope} scope @returns {(row: number) => boolean} */
function inScope(slice, columns, scope) {
  const tested = scope.map(([key]) => columns.names[slice.keys.indexOf(key)]);
  return (row) => tested.every((names, at) => names[row] === scope[at][1]);
}

/** The names that a key has within the scope, or so many of them. @param {Slice} slice @param {Scope} scope @param {string} key */
export function namesUnder(slice, scope, key, most = Infinity) {
  /** @type {Set<number>} */
  const seen = new Set();
  for (const columns of columnsOf(slice)) {
    const names = columns.names[slice.keys.indexOf(key)];
    const isWanted = inScope(slice, columns, scope);
    for (let row = 0; row < names.length && seen.size < most; row++) {
      if (names[row] !== 0 && isWanted(row)) seen.add(names[row]);
    }
  }
  return seen;
}

/**
 * The rows within the scope, grouped by some keys, in no fixed order.
 * @param {Slice} slice @param {Scope} scope @param {string[]} by
 * @param {(names: number[]) => boolean} [rewrite] May change a row's names, and says whether to keep it.
 */
export function group(slice, scope, by, rewrite) {
  /** @type {Row[]} */
  const rows = [];
  // Each key in turn numbers the different beginnings of the rows' names.
  /** @type {Map<number, number>[]} */
  const numberings = by.map(() => new Map());
  const names = by.map(() => 0);
  for (const [side, columns] of columnsOf(slice).entries()) {
    const wanted = by.map((key) => columns.names[slice.keys.indexOf(key)]);
    const isWanted = inScope(slice, columns, scope);
    const add = adder(columns, hasTotals(slice));
    for (let row = 0; row < columns.sum.length; row++) {
      if (!isWanted(row)) continue;
      for (let at = 0; at < by.length; at++) names[at] = wanted[at][row];
      if (rewrite && !rewrite(names)) continue;
      let place = 0;
      for (let at = 0; at < by.length; at++) {
        const [beginning, known] = [place * texts.length + names[at], numberings[at]];
        place = known.get(beginning) ?? known.size;
        if (place === known.size) known.set(beginning, place);
      }
      rows[place] ??= { names: [...names], sides: data.builds.map(() => new Side()) };
      add(row, rows[place].sides[side], place);
    }
  }
  return rows;
}

/** @param {Multiple} column @param {number} row @param {bigint} base */
const multiple = ({ factor, rest }, row, base) =>
  Math.max(0, (factor && factor * Math.abs(Number(base))) + (rest.at(row) ?? 0));

/** @param {Columns} columns @param {boolean} hasTotals @returns {(row: number, to: Side, group: number) => void} */
function adder(columns, hasTotals) {
  /** @type {Map<number, {value: bigint, files: number}>} */
  const counted = new Map();
  return (row, to, group) => {
    to.isHeld = true;
    const sum = BigInt(columns.sum[row]);
    to.sum += sum;
    if (hasTotals) {
      const total = sum + BigInt(columns.inside.at(row) ?? 0);
      to.total += total;
      to.totalVariance += multiple(columns.totalVariance, row, total);
    }
    if (row < columns.repeated.length) to.repeated += BigInt(columns.repeated[row]);
    to.units += columns.units.at(row) ?? 0;
    to.variance += multiple(columns.variance, row, sum);
    to.drift = Math.max(to.drift, multiple(columns.drift, row, sum));
    to.flags |= columns.flags.at(row) ?? 0;
    const identity = columns.identity.at(row);
    if (!identity) return;

    const id = group * (columns.identity.length + 1) + identity;
    const now = { value: BigInt(columns.once.at(row) ?? 0), files: columns.files.at(row) ?? 0 };
    const earlier = counted.get(id);
    if (earlier && (now.files === 0 || earlier.files === 0)) {
      to.sum -= now.value + earlier.value;
      [now.value, now.files] = [0n, 0];
    } else if (earlier) {
      const lesser = now.value < earlier.value ? now.value : earlier.value;
      [now.value, now.files] = [now.value + earlier.value - lesser, now.files + earlier.files];
      to.sum -= lesser;
      to.repeated += lesser;
    }
    to.copies = Math.max(to.copies, now.files);
    counted.set(id, now);
  };
}

/** Whether counts come from a report that was saved without their counters. @param {Measure} measure */
export const lacksCounters = (measure) => measure.isOfCounters && measure.counterKeys.length === 0;

/** All of the scope as one row, unless that would add up unlike counters, or rows that overlap. @param {Measure} measure @param {Scope} scope @param {string[]} by */
export function whole(measure, scope, by) {
  const isChosen = (/** @type {string} */ key) => scope.some(([chosen]) => chosen === key);
  const isAlike = measure.isOfCounters
    ? isChosen("counter")
    : !measure.hasOverlaps || measure.usualKeys.every(isChosen);
  const slice = isAlike ? findSlice(measure, scope, [], by) : undefined;
  return slice && group(slice, scope, []).at(0);
}

/** The value in one build, and the change between two. @param {Row} row @param {"sum" | "total"} [field] */
export const headline = ({ sides }, field = "sum") =>
  sides.length === 2 ? sides[1][field] - sides[0][field] : sides[0][field];

/** How far the true value may lie from the sampled one, 19 times in 20. @param {number} variance */
export const error = (variance) => Math.trunc(1.96 * Math.sqrt(variance));

/**
 * How far noise alone may move a value, when it is one of `among` that are looked at.
 * @param {Row} row @param {number} among @param {"variance" | "totalVariance"} [field]
 */
export function noise({ sides: [before, after] }, among, field = "variance") {
  const chance = Math.sqrt(2 * Math.log(20 * among) * (before[field] + after[field]));
  return Math.trunc(Math.max(chance, before.drift, after.drift));
}

/** Which way a row went, beyond what noise explains. @param {Row} row @param {number} among */
export function movement(row, among) {
  const [delta, totalDelta] = [headline(row), headline(row, "total")];
  const isCertain =
    Math.abs(Number(delta)) > noise(row, among) ||
    Math.abs(Number(totalDelta)) > noise(row, among, "totalVariance") ||
    row.sides[0].flags !== row.sides[1].flags;
  if (!isCertain) return "same";
  return (delta || totalDelta) > 0n ? "up" : "down";
}
