// All that is said of source lines: verdicts, the decisions that changed, includes and instantiations.

import { html } from "../vendor/libraries.js";
import { nameHref, tableHref } from "./address.js";
import { data, once, texts, unpack } from "./data.js";
import { counted, duration, shortHeader, span } from "./format.js";
import { alphabetically } from "./listing.js";
import { gather } from "./lists.js";
import { link, name } from "./parts.js";
import { includes, lineHref, remarks, splitSite, withSites } from "./places.js";
import { findSlice, group } from "./rows.js";
import { shownSide } from "./tree.js";

/**
 * @typedef {import("./rows.js").Scope} Scope
 * @typedef {import("./parts.js").Content} Content
 * @typedef {{file: string, line: number, kind: string, outcome: string, times: number, show: () => Content}} Mark
 * @typedef {{places: ([file: string, line: number] | null)[], turn: string, kind: string, function: string, source: string, text: string}} Decision
 */

const FUNCTIONS_NAMED = 2;
export const CHANGED = "changed";

/** The rows that the build on show has, each with its text under each key. @param {import("./data.js").Measure | undefined} measure @param {Scope} scope @param {string[]} wanted */
function rowsOf(measure, scope, wanted) {
  const keys = wanted.filter(
    (key) => measure?.keys.includes(key) && scope.every(([chosen]) => chosen !== key),
  );
  const slice = measure && findSlice(measure, scope, keys);
  const rows = slice
    ? group(slice, scope, keys).filter((row) => row.sides[shownSide()].isHeld)
    : [];
  return rows.sort(alphabetically).map(({ names, sides }) => {
    const own = keys.map((key, at) => /** @type {const} */ ([key, names[at]]));
    /** @type {Record<string, string>} */
    const fields = Object.fromEntries([...scope, ...own].map(([key, name]) => [key, texts[name]]));
    return { fields, sums: sides.map((side) => side.sum) };
  });
}

/** @param {string[]} functions */
function inFunctions(functions) {
  const named = functions.slice(0, FUNCTIONS_NAMED).map((text, at) => {
    return [at > 0 ? ", " : " in ", link(nameHref("function", text), name("function", text, 60))];
  });
  return [named, functions.length > named.length && ` and ${functions.length - named.length} more`];
}

/** One for each verdict on a line, in all the functions that the line went into. @param {Scope} scope @param {boolean} isBrief @returns {Mark[]} */
function verdicts(scope, isBrief) {
  const keys = ["file", "kind", "outcome", ...(isBrief ? [] : ["line", "callee", "reason"])];
  const rows = rowsOf(remarks, scope, isBrief ? keys : [...keys, "function"]);
  const alike = gather(rows, ({ fields }) => keys.map((key) => fields[key]).join("\n"));
  return [...alike.values()].map((rows) => {
    const { file, line, kind = "", outcome = "", callee, reason } = rows[0].fields;
    const times = rows.reduce((sum, { sums }) => sum + Number(sums[shownSide()]), 0);
    const functions = rows.map(({ fields }) => fields.function).filter(Boolean);
    const show =
      () => html`<b>${kind} ${outcome}</b> ${callee && name("callee", callee, 80)}${callee && reason && ": "}${reason}
      <span class="muted">${inFunctions(functions)}${times > 1 && ` (${counted(times, "time")})`}</span>`;
    return { file, line: Number(line) || 0, kind, outcome, times, show };
  });
}

/** One that the build on show has no verdict on stands before its file's first line. @param {Record<string, string>} chosen @returns {Mark[]} */
function decisions(chosen) {
  const all = /** @type {Decision[]} */ (unpack(data.decisions));
  return all.flatMap((it) => {
    const [own, other] = [it.places[shownSide()], it.places[1 - shownSide()]];
    const [file, line] = own ?? other ?? ["", 0];
    const names = { file, function: it.function, source: it.source };
    if (Object.entries(names).some(([key, text]) => key in chosen && chosen[key] !== text))
      return [];
    const elsewhere = !own && ` at line ${line} of the ${["new", "old"][shownSide()]} build`;
    const show = () => html`<b>${it.turn}</b> ${it.text}
      <span class="muted">${inFunctions([it.function].filter(Boolean))}${elsewhere}</span>`;
    return { file, line: own ? line : 0, kind: it.kind, outcome: CHANGED, times: 1, show };
  });
}

/** @param {import("./data.js").Group["lines"]} lines */
export const lineLinks = (lines) =>
  lines.map(([file, line, header], at) => [
    at > 0 && ", ",
    link(lineHref(file, line), `${file}:${line}`),
    ` ${shortHeader(header)}`,
  ]);

/** @param {Scope} scope @returns {Mark[]} */
function includeLines(scope) {
  const rows = rowsOf(includes, scope, ["file", "line", "header"]);
  const own = rows.filter(({ fields }) => scope.length > 0 || !fields.file.startsWith("/"));
  return own.map(({ fields: { file, line, header }, sums }) => {
    const isThis = (/** @type {[string, number, string]} */ it) =>
      it[0] === file && it[1] === Number(line) && it[2] === header;
    const show = () => {
      const found = data.groups.find(({ lines }) => lines.some(isThis));
      const others = found?.lines.filter((it) => !isThis(it)) ?? [];
      return html`<b>include</b> ${link(nameHref("header", header), name("header", header, 80))}: without this line, the build
        saves ${span("nanoseconds", sums)}${found && html`; without ${lineLinks(others)} too, ${duration(found.saving)}`}`;
    };
    return { file, line: Number(line) || 0, kind: "include", outcome: "includes", times: 1, show };
  });
}

const siteRows = once(() =>
  withSites.flatMap((measure) => {
    const slice = findSlice(measure, [], ["site"]);
    const rows = slice ? group(slice, [], ["site"]).filter(({ names }) => names[0]) : [];
    return rows.map(({ names, sides }) => ({ measure, site: texts[names[0]], sides }));
  }),
);

/** @param {string | undefined} wanted A file. @returns {Mark[]} */
function sites(wanted) {
  const held = siteRows().filter(({ sides }) => sides[shownSide()].isHeld);
  return [...gather(held, ({ site }) => site)].flatMap(([site, rows]) => {
    const [file, line] = splitSite(site);
    if (!file || (wanted && file !== wanted)) return [];
    const costs = () =>
      rows.map(({ measure, sides }, at) => {
        const cost = span(
          measure.unit,
          sides.map((side) => side.sum),
        );
        return [at > 0 && ", or ", link(tableHref(measure.name, [["site", site]]), cost)];
      });
    const show = () => html`<b>templates</b> what this line sets off takes ${costs()}`;
    return { file, line: Number(line), kind: "template", outcome: "sites", times: 1, show };
  });
}

/**
 * Those of a file, a function or the whole build. Without a file, only their counts mean anything.
 * @param {Scope} scope @param {string} file A file that only sites name is not in the scope.
 */
export function marks(scope, file) {
  const chosen = Object.fromEntries(scope.map(([key, name]) => [key, texts[name]]));
  if (file && !chosen.file) return sites(file);
  const isOfFunction = scope.some(([key]) => key !== "file");
  return [
    ...decisions(chosen),
    ...verdicts(scope, !file),
    ...(isOfFunction ? [] : [...includeLines(scope), ...sites(file)]),
  ];
}
