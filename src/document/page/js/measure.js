// One measure as a table, narrowed to some names and grouped by other keys.

import { html } from "../vendor/libraries.js";
import { changed, nameHref, scopeTexts, setting, settings, tableHref } from "./address.js";
import { copiesText, explanations, minorName, wholeText, whyEmpty } from "./captions.js";
import { tableCommand, toRun } from "./commands.js";
import { data, findMeasure, findName, isDiff, memory, texts } from "./data.js";
import { details } from "./details.js";
import { flameLink } from "./flame.js";
import { capitalised, counted, grouped, measureTitle, spoken } from "./format.js";
import { groupings, unchosen, usualKeys } from "./groupings.js";
import { histograms } from "./histograms.js";
import { choose, hasChanged, list } from "./listing.js";
import {
  card,
  choice,
  link,
  name,
  notes,
  paging,
  tab,
  tabs,
  textBox,
  toggle,
  unknown,
} from "./parts.js";
import { placeLink } from "./places.js";
import { matcher } from "./search.js";
import { sorted, table } from "./table.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {import("./rows.js").Scope} Scope
 * @typedef {import("./listing.js").Listing} Listing
 * @typedef {import("./listing.js").Entry} Entry
 */

const ONE_SIDED_SHOWN = 10;

/** @type {ReturnType<typeof memory<{by: string[], listing?: Listing, ways: ReturnType<typeof groupings>}>>} */
const remember = memory();

export const currentMeasure = () => findMeasure(setting("measure") || data.measures[0]?.name);

export function measureView() {
  const measure = currentMeasure();
  if (!measure && !setting("measure")) return html`<p class="card">No rows.</p>`;
  if (!measure) {
    const command = tableCommand(setting("measure"), [], []);
    return [
      unknown("measure", setting("measure")),
      toRun("For its rows, or for how to record it:", command),
    ];
  }
  /** @type {Scope} */
  const scope = [];
  for (const [key, text] of scopeTexts()) {
    const found = measure.keys.includes(key) ? findName(key, text) : undefined;
    if (found === undefined) return [trail(measure), unknown(key, text)];
    scope.push([key, found]);
  }
  const withAll = setting("bookkeeping") !== "";
  const asked = (setting("by") || (scope.length === 0 && data.by) || "").split(",");
  const { by, listing, ways } = remember([measure.name, scope, asked, withAll], () => {
    const open = [...new Set(unchosen(scope, asked))].filter((key) => measure.keys.includes(key));
    const by = open.length > 0 ? open : usualKeys(measure, scope);
    return { by, listing: list(measure, scope, by, withAll), ways: groupings(measure, scope) };
  });
  const lacking = "A build this large has too many such rows for one page. The command lists them:";
  const [key, text] = scopeTexts().at(-1) ?? [];
  return html`${trail(measure)}
    ${measure.warning && data.summary && html`<p class="warning">${capitalised(measure.warning)}.</p>`}
    <section class="card">
      ${groupingTabs(measure, ways, by)}
      ${listing ? body(listing) : toRun(lacking, tableCommand(measure.name, scope, by))}
    </section>
    ${listing && oneSided(listing)}
    ${key && text && html`<div class="stacked">${details(key, text)}</div>`}
    ${histograms(measure, scope, withAll)}`;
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
  const withoutPass = scope.filter(([key]) => key !== "pass");
  const isOfOnePass = withoutPass.length < scope.length && setting("in.counter");
  return html`<nav class="trail" aria-label="Selection">
    <ol><li>${link(scope.length > 0 ? tableHref(measure.name, []) : "", measureTitle(measure.name))}</li>${steps}</ol>
    ${isOfOnePass && link(tableHref(measure.name, withoutPass, { by: setting("by") || null }), "In every pass")}
    ${key && text && isShared && link(nameHref(key, text), `Every measure of this ${spoken(key)}`)}
    ${key && text && flameLink(key, text, measure)}
    ${placeLink(scope)}
  </nav>`;
}

/** @param {Measure} measure @param {ReturnType<typeof groupings>} all @param {string[]} shown */
function groupingTabs(measure, all, shown) {
  const from = settings();
  const links = all.map(({ key, by }) => {
    const target = tableHref(measure.name, scopeTexts(), {
      by: by.join(),
      show: from.get("show"),
      bookkeeping: from.get("bookkeeping"),
    });
    return tab(target, by.join() === shown.join(), `By ${spoken(key)}`);
  });
  const isOther = shown.length > 0 && all.every(({ by }) => by.join() !== shown.join());
  return tabs("Group by", [
    isOther && tab(changed({}), true, `By ${shown.map(spoken).join(", ")}`),
    links,
  ]);
}

/** With the test of the filter. One that names a counter adds it up over its passes. @param {Listing} listing @returns {[Listing, (row: Entry) => boolean]} */
function filtered(listing) {
  const { measure, scope, by, keys, withAll } = listing;
  const [matches, typed] = [matcher(setting("filter")), setting("filter").trim().toLowerCase()];
  const column = listing.hasLeaders && typed ? keys.indexOf("counter") : -1;
  const counters = new Set(column < 0 ? [] : listing.rows.map((row) => row.names[column]));
  const named = [...counters].filter((name) => matches([name]));
  const counter =
    named.length === 1 ? named[0] : named.find((it) => texts[it].toLowerCase() === typed);
  const narrowed = counter && list(measure, [...scope, ["counter", counter]], by, withAll);
  const own = scope.filter(([key]) => key === "counter").map(([, name]) => name);
  return narrowed ? [narrowed, () => true] : [listing, (row) => matches([...row.names, ...own])];
}

/** @param {string} show @returns {(row: Entry) => boolean} */
const showing = (show) => (row) =>
  !isDiff || show === "all" || (show ? row.status === show : hasChanged(row));

/** @param {Listing} unfiltered */
function body(unfiltered) {
  const [listing, matches] = filtered(unfiltered);
  const { measure, scope, by, minor, rankedBy } = listing;
  /** @param {string} show */
  const rowsOf = (show) => choose(listing, (row) => showing(show)(row) && matches(row));
  const { rows, order } = sorted(listing, rowsOf(setting("show")));
  const { limit, more } = paging(rows.length);
  const extent = rows.length > limit ? `${grouped(limit)} of ` : "";
  return html`<div class="tools">
      ${isDiff && statusChoice((show) => rowsOf(show).length)}
      <span class="whole">${wholeText(listing)}</span>
      ${minor.length > 0 && toggle("bookkeeping", minorName(measure))}
      ${textBox("filter", "Filter these rows")}
    </div>
    ${scope.length > 0 && notes([copiesText(listing)])}
    ${rows.length > 0 ? table(listing, rows.slice(0, limit), order) : html`<p class="empty">${whyEmpty(listing)}</p>`}
    ${more}
    ${notes([rows.length > 0 && `${extent}${counted(rows.length, "row")}.`, ...explanations(listing)])}
    ${toRun("In a terminal:", tableCommand(measure.name, scope, by, rankedBy === "total"))}`;
}

/** @param {(show: string) => number} count How many rows a tab has. */
function statusChoice(count) {
  const names = {
    "": "changed",
    up: "up",
    down: "down",
    same: "unchanged",
    apart: "in one compiler only",
  };
  const options = Object.entries(names).flatMap(([show, text]) => {
    const rows = count(show);
    return rows > 0 || show !== "apart" ? [[show, `${grouped(rows)} ${text}`]] : [];
  });
  return choice("show", [...options, ["all", "all"]]);
}

/** @param {Listing} unfiltered */
function oneSided(unfiltered) {
  const [listing, matches] = filtered(unfiltered);
  const rows = setting("show")
    ? []
    : choose(listing, (row) => row.status === "apart" && matches(row));
  return (
    rows.length > 0 &&
    card(
      "Only one of the compilers counted these. The other may have no such counter",
      table(listing, rows.slice(0, ONE_SIDED_SHOWN)),
      rows.length > ONE_SIDED_SHOWN &&
        link(changed({ show: "apart" }), `All ${grouped(rows.length)}`),
    )
  );
}
