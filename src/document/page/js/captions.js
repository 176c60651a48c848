// The sentences around a table: its total, what it leaves out, and how to read it.

import { setting } from "./address.js";
import { data, isDiff, texts } from "./data.js";
import { counted, percent, phrase, span, spoken } from "./format.js";
import { hasTotals, lacksCounters, movement } from "./rows.js";

/** @typedef {import("./listing.js").Listing} Listing */

const UNITS_NAMED = 5;

/** @param {import("./data.js").Measure} measure */
const noiseName = (measure) => (measure.isSampled ? "the sampling error" : "the noise");

/** @param {import("./data.js").Measure} measure */
export const minorName = (measure) =>
  measure.externalKey ? "system headers" : "GCC's bookkeeping";

/** @param {Listing} listing */
export function wholeText({ measure, whole }) {
  if (!whole) return "";
  const sums = whole.sides.map((side) => side.sum);
  let text = span(measure.unit, sums);
  if (isDiff && sums[0] === sums[1]) text = `${phrase(measure.unit, sums[0])}, as before`;
  else if (isDiff)
    text += ` (${movement(whole, 1) === "same" ? `within ${noiseName(measure)}` : percent(whole.sides)})`;
  const totals = whole.sides.map((side) => side.total);
  if (totals.some(Boolean)) return `With all inside: ${span(measure.unit, totals)}; self: ${text}`;
  return `${measure.isMaximum ? "The largest" : "In all"}: ${text}`;
}

/** Why the rows add up to more than their total, if they do. @param {Listing} listing */
export function copiesText({ measure, whole, rows, outside }) {
  if (!measure.hasCopies || !whole) return "";
  const all = rows.concat(outside ?? []);
  const sums = whole.sides.map((_, side) =>
    all.reduce((sum, row) => sum + row.sides[side].sum, 0n),
  );
  const excess = sums.map((sum, side) => sum - whole.sides[side].sum);
  const [added, repeated] = [sums, excess].map((sides) => span(measure.unit, sides));
  return excess.some(Boolean)
    ? `All rows add up to ${added}. Of those, ${repeated} are further copies and aliases, which a link does not keep.`
    : "";
}

/** @param {Listing} listing */
export function whyEmpty({ measure, rows, length, minor }) {
  if (setting("filter")) return "No row matches the filter.";
  if (!isDiff || length === 0 || setting("show")) return "No rows.";
  const other = minor.length > 0 || rows.some((row) => row.status === "apart") ? " other" : "";
  const beyond = measure.isExact ? "" : ` beyond ${noiseName(measure)}`;
  return `No${other} differences${beyond} in ${counted(length, "row")}.`;
}

/** Explains why a list of units is shorter than the heading says. @param {Listing} listing */
function unlistedUnits({ by, scope, rows, minor }) {
  if (scope.length > 0 || by.join() !== "unit") return "";
  const listed = new Set(rows.concat(minor).map((row) => row.names[0]));
  const units = new Set(data.builds.flatMap((build) => build.units));
  const unlisted = [...units].filter((unit) => !listed.has(unit)).map((unit) => texts[unit]);
  const named =
    unlisted.slice(0, UNITS_NAMED).join(", ") + (unlisted.length > UNITS_NAMED ? ", …" : "");
  return (
    unlisted.length > 0 &&
    `There is nothing to show for ${counted(unlisted.length, "unit")}: ${named}.`
  );
}

/** @param {Listing} listing */
export function explanations(listing) {
  const { measure, scope, by, keys, slice, outside, minor, withAll, hasLeaders, isInside } =
    listing;
  const rest = measure.isMaximum ? undefined : outside?.sides[0][isInside ? "total" : "sum"];
  const place = keys.concat(scope.map(([key]) => key)).includes("unit") ? "unit" : "function";
  const counter = new Map(scope).get("counter");
  return [
    !!rest && `${phrase(measure.unit, rest)} belongs to no ${by.map(spoken).join(" or ")}.`,
    unlistedUnits(listing),
    isInside &&
      !hasTotals(slice) &&
      "In a build this large, these rows leave out what lies inside the chosen name. The command has that too.",
    counter !== undefined &&
      !setting("in.counter") &&
      `All rows are of the counter “${texts[counter]}”.`,
    hasLeaders &&
      listing.length > 0 &&
      `Counters count unlike things, so each row shows ${isDiff ? "the one that changed most" : "its largest"}.`,
    lacksCounters(measure) &&
      "A saved report has no counters, so these figures add up unlike things.",
    !hasLeaders &&
      !withAll &&
      minor.length > 0 &&
      `Set aside: ${counted(minor.length, "row")} of ${minorName(measure)}.`,
    slice.kind === "largest" &&
      `In a build this large, the page keeps the top 100 for each ${measure.counterKeys.at(-1) ?? "pass"}, and the top few for each ${place}. The command lists all.`,
    ...measure.about.map((about) => `These are ${about}.`),
    measure.churn &&
      by.includes("header") &&
      `Weighted is that time for each change in the last ${counted(measure.churn.commits, "commit")}.`,
    measure.hasCopies && "What several units hold counts once in a row, and in the whole.",
    isDiff && !measure.isExact && `A change within ${noiseName(measure)} counts as none.`,
    !isDiff && measure.isSampled && "The error is that of sampling, 19 times in 20.",
  ];
}
