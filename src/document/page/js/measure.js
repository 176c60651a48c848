// One measure as a table, narrowed to some names and grouped by other keys.

import { html } from "../vendor/libraries.js";
import { changed, nameHref, scopeTexts, setting, settings, tableHref } from "./address.js";
import { data, findMeasure, findName, isDiff, memory, texts } from "./data.js";
import { flameLink } from "./flame.js";
import { counted, grouped, measureTitle, percent, phrase, span, spoken } from "./format.js";
import { histograms } from "./histograms.js";
import { choose, groupings, hasChanged, list, usualKeys } from "./listing.js";
import { choice, link, name, notes, paging, tab, tabs, textBox, toggle, unknown } from "./parts.js";
import { lacksCounters, movement } from "./rows.js";
import { matcher } from "./search.js";
import { sourceLink } from "./source.js";
import { sorted, table } from "./table.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {import("./rows.js").Scope} Scope
 * @typedef {import("./listing.js").Listing} Listing
 * @typedef {import("./listing.js").Entry} Entry
 */

const UNITS_NAMED = 5;
const LACKING = "A build this large has too many such rows for one page. The command lists them.";

/** @type {ReturnType<typeof memory<Listing | undefined>>} */
const remember = memory();

export const currentMeasure = () => findMeasure(setting("measure") || data.measures[0]?.name);

export function measureView() {
  const measure = currentMeasure();
  if (data.measures.length === 0) return html`<p class="card">No rows.</p>`;
  if (!measure) return unknown("measure", setting("measure"));
  /** @type {Scope} */
  const scope = [];
  for (const [key, text] of scopeTexts()) {
    const found = findName(key, text);
    if (found === undefined) return [trail(measure), unknown(key, text)];
    scope.push([key, found]);
  }
  const withBookkeeping = setting("bookkeeping") !== "";
  const asked = (setting("by") || (scope.length === 0 && data.by) || "").split(",");
  const isOpen = (/** @type {string} */ key) =>
    measure.keys.includes(key) && scope.every(([chosen]) => chosen !== key);
  const listing = remember([measure.name, scope, asked, withBookkeeping], () => {
    const by = [...new Set(asked.filter(isOpen))];
    return list(measure, scope, by.length > 0 ? by : usualKeys(measure, scope), withBookkeeping);
  });
  return html`${trail(measure)}
    <section class="card">
      ${groupingTabs(measure, scope, listing?.by ?? [])}
      ${listing ? body(listing) : html`<p>${LACKING}</p>`}
    </section>
    ${histograms(measure, scope, withBookkeeping)}`;
}

/** @param {Measure} measure */
function trail(measure) {
  const scope = scopeTexts();
  const steps = scope.map(([key, text], at) => {
    const target = tableHref(measure.name, scope.slice(0, at + 1));
    return html`<li><span class="muted">${spoken(key)} </span>
      ${at < scope.length - 1 ? link(target, name(key, text)) : name(key, text, Infinity)}</li>`;
  });
  const [key, text] = scope.at(-1) ?? [];
  const isShared = data.measures.some(
    (other) => other !== measure && other.keys.includes(key ?? ""),
  );
  return html`<nav class="trail" aria-label="Selection">
    <ol><li>${link(scope.length > 0 ? tableHref(measure.name, []) : "", measureTitle(measure.name))}</li>${steps}</ol>
    ${key && text && isShared && link(nameHref(key, text), `Every measure of this ${spoken(key)}`)}
    ${key && text && flameLink(key, text)}
    ${measure.keys.includes("line") && sourceLink(scope)}
  </nav>`;
}

/** @param {Measure} measure @param {Scope} scope @param {string[]} shown */
function groupingTabs(measure, scope, shown) {
  const all = groupings(measure, scope);
  const from = settings();
  const links = all.map(({ key, by, slice }) => {
    const text = `By ${spoken(key)}`;
    const target = tableHref(measure.name, scopeTexts(), {
      by: by.join(),
      show: from.get("show"),
      bookkeeping: from.get("bookkeeping"),
    });
    return slice
      ? tab(target, by.join() === shown.join(), text)
      : html`<span key=${text} class="muted" title=${LACKING}>${text}</span>`;
  });
  const isOther = shown.length > 0 && all.every(({ by }) => by.join() !== shown.join());
  return tabs("Group by", [
    isOther && tab(changed({}), true, `By ${shown.map(spoken).join(", ")}`),
    links,
  ]);
}

/** @param {Listing} listing */
function body(listing) {
  const [show, matches] = [setting("show"), matcher(setting("filter"))];
  /** @param {Entry} row */
  const isShown = (row) =>
    !isDiff || show === "all" || (show ? row.status === show : hasChanged(row));
  const chosen = choose(listing, (row) => isShown(row) && matches(row.names));
  const { rows, order } = sorted(listing, chosen);
  const { limit, more } = paging(rows.length);
  const extent = rows.length > limit ? `${grouped(limit)} of ` : "";
  return html`<div class="tools">
      ${isDiff && statusChoice(listing)}
      <span class="whole">${wholeText(listing)}</span>
      ${listing.bookkeeping.length > 0 && toggle("bookkeeping", "GCC's bookkeeping")}
      ${textBox("filter", "Filter these rows")}
    </div>
    ${rows.length > 0 ? table(listing, rows.slice(0, limit), order) : html`<p class="empty">${whyEmpty(listing)}</p>`}
    ${more}
    ${notes([rows.length > 0 && `${extent}${counted(rows.length, "row")}.`, ...explanations(listing)])}`;
}

/** @param {Listing} listing */
function statusChoice({ rows }) {
  const count = (/** @type {string} */ status) =>
    rows.filter((row) => row.status === status).length;
  const [up, down, same, apart] = ["up", "down", "same", "apart"].map(count);
  return choice("show", [
    ["", `${grouped(up + down)} changed`],
    ["up", `${grouped(up)} up`],
    ["down", `${grouped(down)} down`],
    ["same", `${grouped(same)} unchanged`],
    ...(apart > 0 ? [["apart", `${grouped(apart)} in one compiler only`]] : []),
    ["all", "all"],
  ]);
}

/** @param {Measure} measure */
const noiseName = (measure) => (measure.isSampled ? "the sampling error" : "the noise");

/** @param {Listing} listing */
export function wholeText({ measure, whole }) {
  if (!whole) return "";
  const sums = whole.sides.map((side) => side.sum);
  let text = span(measure.unit, sums);
  if (isDiff && sums[0] === sums[1]) text = `${phrase(measure.unit, sums[0])}, as before`;
  else if (isDiff)
    text += ` (${movement(whole, 1) === "same" ? `within ${noiseName(measure)}` : percent(whole.sides)})`;
  const totals = whole.sides.map((side) => side.total);
  if (totals.some(Boolean)) text += `; with all inside, ${span(measure.unit, totals)}`;
  return `${measure.isMaximum ? "The largest" : "In all"}: ${text}`;
}

/** @param {Listing} listing */
export function whyEmpty({ measure, rows, length, bookkeeping }) {
  if (setting("filter")) return "No row matches the filter.";
  if (!isDiff || length === 0 || setting("show")) return "No rows.";
  const other =
    bookkeeping.length > 0 || rows.some((row) => row.status === "apart") ? " other" : "";
  const beyond = measure.isExact ? "" : ` beyond ${noiseName(measure)}`;
  return `No${other} differences${beyond} in ${counted(length, "row")}.`;
}

/** @param {Listing} listing */
function explanations(listing) {
  const { measure, by, keys, kind, outside, bookkeeping, withBookkeeping } = listing;
  const hasLeaders = keys.length > by.length && listing.length > 0;
  const rest = measure.isMaximum ? undefined : outside?.sides[0].sum;
  return [
    !!rest && `${phrase(measure.unit, rest)} belongs to no ${by.map(spoken).join(" or ")}.`,
    unlistedUnits(listing),
    kind === "whole" &&
      listing.whole?.sides.some((side) => side.total > side.sum) &&
      "These rows leave out what lies inside the chosen name.",
    hasLeaders &&
      `Counters count unlike things, so each row shows ${isDiff ? "the one that changed most" : "its largest"}.`,
    lacksCounters(measure) &&
      "A saved report has no counters, so these figures add up unlike things.",
    !hasLeaders &&
      !withBookkeeping &&
      bookkeeping.length > 0 &&
      `Set aside: ${counted(bookkeeping.length, "row")} of GCC's own bookkeeping.`,
    kind === "largest" &&
      `In a build this large, the page keeps the top 100 for each ${measure.counterKeys.at(-1) ?? "pass"}, and the top few for each ${keys.concat(listing.scope.map(([key]) => key)).includes("unit") ? "unit" : "function"}. The command lists all.`,
    ...measure.about.map((about) => `These are ${about}.`),
    measure.hasCopies && "What several units hold counts once in a row, and in the whole.",
    isDiff && !measure.isExact && `A change within ${noiseName(measure)} counts as none.`,
    !isDiff && measure.isSampled && "The error is that of sampling, 19 times in 20.",
  ];
}

/** Explains why a list of units is shorter than the heading says. @param {Listing} listing */
function unlistedUnits({ by, scope, rows, bookkeeping }) {
  if (scope.length > 0 || by.join() !== "unit") return "";
  const listed = new Set(rows.concat(bookkeeping).map((row) => row.names[0]));
  const units = new Set(data.builds.flatMap((build) => build.units));
  const unlisted = [...units].filter((unit) => !listed.has(unit)).map((unit) => texts[unit]);
  const named =
    unlisted.slice(0, UNITS_NAMED).join(", ") + (unlisted.length > UNITS_NAMED ? ", …" : "");
  return (
    unlisted.length > 0 &&
    `There is nothing to show for ${counted(unlisted.length, "unit")}: ${named}.`
  );
}
