// Source files, with the optimizer's remarks under the lines that they are about.

import { html } from "../vendor/libraries.js";
import { href, nameHref, setting, tableHref } from "./address.js";
import { data, findName, isDiff, texts, unpack } from "./data.js";
import { counted, grouped } from "./format.js";
import { alphabetically } from "./listing.js";
import { choice, link, name, notes, paging, sideChoice, toggle, unknown } from "./parts.js";
import { findSlice, group } from "./rows.js";
import { shownSide } from "./tree.js";

/**
 * @typedef {import("./data.js").Measure} Measure
 * @typedef {Record<string, string> & {times: string}} Remark Its text under each key.
 */

const KEYS = ["file", "line", "kind", "outcome", "callee", "reason", "function"];
/** What a link may narrow the remarks to. */
const NARROWING = ["function", "kind", "outcome"];
const CONTEXT_LINES = 3;
const FUNCTIONS_NAMED = 2;

export const annotated = data.measures.find(
  ({ keys }) => keys.includes("file") && keys.includes("line"),
);

/** The remarks of the build on show. @param {Measure} measure @param {import("./rows.js").Scope} scope @param {string[]} wanted */
function remarks(measure, scope, wanted) {
  const keys = wanted.filter(
    (key) => measure.keys.includes(key) && scope.every(([chosen]) => chosen !== key),
  );
  const [slice, side] = [findSlice(measure, scope, keys), shownSide()];
  const rows = slice ? group(slice, scope, keys).filter((row) => row.sides[side].sum > 0n) : [];
  return rows.sort(alphabetically).map(({ names, sides }) => {
    const fields = Object.fromEntries(keys.map((key, at) => [key, texts[names[at]]]));
    return /** @type {Remark} */ ({ ...fields, times: String(sides[side].sum) });
  });
}

/** A link to the source of a function or a file, if it has remarks. @param {string[][]} scope Keys with texts. */
export function sourceLink(scope) {
  const chosen = Object.fromEntries(scope);
  chosen.function ??= chosen.source;
  const [key, text] = chosen.function
    ? ["function", chosen.function]
    : ["file", chosen.file ?? chosen.unit];
  const found = text ? findName(key, text) : undefined;
  if (!annotated || found === undefined) return null;
  const files = remarks(annotated, [[key, found]], ["file"]);
  const file = key === "file" ? text : files.length === 1 ? files[0].file : null;
  const narrowed = Object.fromEntries(NARROWING.map((key) => [key, chosen[key]]));
  return (
    files.length > 0 && link(href({ view: "source", file, ...narrowed }), "Remarks in the source")
  );
}

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
function gather(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

/** @param {Remark[]} some */
const timesOf = (some) => some.reduce((sum, { times }) => sum + Number(times), 0);

/** @param {Remark[]} all */
function fileList(all) {
  const outcomes = [...gather(all, ({ outcome }) => outcome).keys()].sort();
  const files = [...gather(all, ({ file }) => file)].sort((a, b) => timesOf(b[1]) - timesOf(a[1]));
  const { limit, more } = paging(files.length);
  const narrowed = Object.fromEntries(
    [...NARROWING, "side"].map((key) => [key, setting(key) || null]),
  );
  const rows = files.slice(0, limit).map(([file, some]) => {
    const counts = outcomes.map((wanted) => timesOf(some.filter((it) => it.outcome === wanted)));
    return html`<tr>
      <td class="key">${link(file && href({ view: "source", file, ...narrowed }), name("file", file))}</td>
      ${counts.map((count) => html`<td class="number">${count > 0 && grouped(count)}</td>`)}
    </tr>`;
  });
  return html`<table class="rows">
    <thead><tr><th class="key">file</th>${outcomes.map((text) => html`<th class="number">${text}</th>`)}</tr></thead>
    <tbody data-arrows>${rows}</tbody>
  </table>${more}`;
}

/** One verdict on a line, in all the functions that the line went into. @param {Remark[]} alike */
function annotation(alike) {
  const { kind, outcome, callee, reason } = alike[0];
  const functions = alike.map((remark) => remark.function).filter(Boolean);
  const named = functions
    .slice(0, FUNCTIONS_NAMED)
    .map((text, at) => [
      at > 0 ? ", " : " in ",
      link(nameHref("function", text), name("function", text, 60)),
    ]);
  const others = functions.length - named.length;
  return html`<p class="remark" data-outcome=${outcome}>
    <b>${kind} ${outcome}</b> ${callee && name("callee", callee, 80)}${callee && reason && ": "}${reason}
    <span class="muted">${named}${others > 0 && ` and ${others} more`}${timesOf(alike) > 1 && ` (${counted(timesOf(alike), "time")})`}</span>
  </p>`;
}

/** @param {Remark[]} all @param {string[] | undefined} lines */
function listing(all, lines) {
  const byLine = gather(all, ({ line }) => line || "0");
  const numbers = new Set(setting("whole") && lines ? lines.map((_, at) => at + 1) : []);
  for (const line of [...byLine.keys()].map(Number)) {
    numbers.add(line);
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (line > 0 && lines?.[near - 1] !== undefined) numbers.add(near);
    }
  }
  const { limit, more } = paging(numbers.size, 1500);
  const shown = [...numbers].sort((a, b) => a - b).slice(0, limit);
  const rows = shown.map((line, at) => {
    const verdicts = gather(byLine.get(String(line)) ?? [], (it) =>
      [it.kind, it.outcome, it.callee, it.reason].join("\n"),
    );
    return html`<div key=${line} class=${at > 0 && shown[at - 1] < line - 1 ? "line after-gap" : "line"}>
      <span class="muted">${line || ""}</span>
      <div>${lines && html`<pre>${lines[line - 1] || " "}</pre>`}${[...verdicts.values()].map(annotation)}</div>
    </div>`;
  });
  return html`<div class="source" data-arrows>${rows}</div>${more}`;
}

/** @param {string} file @returns {import("./data.js").Source} */
function sourceOf(file) {
  if (!data.sources) return { why: "this page was written without --embed-source" };
  if (isDiff && shownSide() === 0) return { why: "the page holds only the new build's" };
  return data.sources[file];
}

export function sourceView() {
  if (!annotated) return null;
  /** @type {import("./rows.js").Scope} */
  const scope = [];
  for (const key of ["file", "function"].filter(setting)) {
    const found = findName(key, setting(key));
    if (found === undefined) return unknown(key, setting(key));
    scope.push([key, found]);
  }
  const file = setting("file");
  const all = remarks(annotated, scope, file ? KEYS : ["file", "kind", "outcome"]);
  const shown = all.filter((it) =>
    ["kind", "outcome"].every((key) => !setting(key) || it[key] === setting(key)),
  );
  const choices = ["kind", "outcome"].map((key) => {
    const values = [...new Set([...all.map((it) => it[key]), setting(key)])].filter(Boolean).sort();
    return (
      values.length > 0 &&
      choice(key, [["", `any ${key}`], ...values.map((value) => [value, value])])
    );
  });
  const source = (file && sourceOf(file)) || {};
  const lines = source.lines ? /** @type {string[]} */ (unpack(source.lines)) : undefined;
  const chosen = scope.map(([key, found]) => [key, texts[found]]);
  const steps = chosen.map(([key, text], at) => {
    return html`<li>${link(at < chosen.length - 1 ? href({ view: "source", file }) : "", name(key, text))}</li>`;
  });
  return html`<nav class="trail" aria-label="Selection">
      <ol><li>${link(scope.length > 0 ? href({ view: "source" }) : "", "All files")}</li>${steps}</ol>
      ${link(tableHref(annotated.name, chosen), "As a table")}
    </nav>
    ${source.isNewer && html`<p class="warning">This file was saved after it was compiled, so its lines may have moved.</p>`}
    <section class="card">
      <div class="tools">${choices} ${isDiff && sideChoice()} <span class="whole"></span> ${lines && toggle("whole", "the whole file")}</div>
      ${notes([source.why && `The source is left out: ${source.why}.`, shown.length === 0 && "No remarks."])}
      ${file ? listing(shown, lines) : fileList(shown)}
    </section>`;
}
