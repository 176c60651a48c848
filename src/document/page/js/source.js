// Source files, with what is known of each line under it.

import { html } from "../vendor/libraries.js";
import { changed, href, setting, tableHref } from "./address.js";
import { toRun } from "./commands.js";
import { data, findName, isDiff, memory, texts, unpack } from "./data.js";
import { grouped } from "./format.js";
import { gather } from "./lists.js";
import { CHANGED, marks } from "./marks.js";
import { choice, link, name, notes, paging, sideChoice, toggle, unknown } from "./parts.js";
import { NARROWING, remarks } from "./places.js";
import { shownSide } from "./tree.js";

/** @typedef {import("./marks.js").Mark} Mark */

const CONTEXT_LINES = 3;
const LINES_AT_FIRST = 1500;

/** @type {ReturnType<typeof memory<Mark[]>>} */
const remember = memory();

/** @param {Mark[]} some @param {string} [outcome] */
const timesOf = (some, outcome) =>
  some.reduce(
    (sum, it) => sum + (outcome === undefined || it.outcome === outcome ? it.times : 0),
    0,
  );

/** The project's own come first, and of those the ones with most changes. @param {Mark[]} all */
function fileList(all) {
  const outcomes = [...gather(all, ({ outcome }) => outcome).keys()].sort();
  const files = [...gather(all, ({ file }) => file)].map(([file, some]) => {
    const rank = [Number(!!file && !file.startsWith("/")), timesOf(some, CHANGED), timesOf(some)];
    return { file, some, rank };
  });
  files.sort((a, b) => b.rank.map((value, at) => value - a.rank[at]).find(Boolean) ?? 0);
  const { limit, more } = paging(files.length);
  const rows = files.slice(0, limit).map(({ file, some }) => {
    const counts = outcomes.map((outcome) => timesOf(some, outcome));
    return html`<tr>
      <td class="key">${link(file && changed({ file, rows: null }), name("file", file))}</td>
      ${counts.map((count) => html`<td class="number">${count > 0 && grouped(count)}</td>`)}
    </tr>`;
  });
  return html`<table class="rows">
    <thead><tr><th class="key">file</th>${outcomes.map((text) => html`<th class="number">${text}</th>`)}</tr></thead>
    <tbody data-arrows>${rows}</tbody>
  </table>${more}`;
}

/** @param {Mark[]} all @param {string} file @param {string[] | undefined} lines */
function listing(all, file, lines) {
  const [byLine, chosen] = [gather(all, ({ line }) => String(line)), Number(setting("line"))];
  const numbers = new Set(setting("whole") && lines ? lines.map((_, at) => at + 1) : []);
  for (const line of [...byLine.keys()].map(Number).concat(chosen || [])) {
    numbers.add(line);
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (line > 0 && lines?.[near - 1] !== undefined) numbers.add(near);
    }
  }
  const ordered = [...numbers].sort((a, b) => a - b);
  const { limit, more } = paging(numbers.size, LINES_AT_FIRST + ordered.indexOf(chosen));
  const rows = ordered.slice(0, limit).map((line, at) => {
    const [own, isChosen] = [byLine.get(String(line)) ?? [], line > 0 && line === chosen];
    const classes = [
      "line",
      at > 0 && ordered[at - 1] < line - 1 && "after-gap",
      own.some(({ outcome }) => outcome === CHANGED) && CHANGED,
      isChosen && "chosen",
    ];
    const number = html`<a href=${changed({ file, line: String(line) })} data-start=${isChosen || null}
      tabindex=${isChosen || own.length > 0 ? null : -1}>${line}</a>`;
    return html`<div key=${line} class=${classes.filter(Boolean).join(" ")}>
      <span class="muted">${line > 0 && number}</span>
      <div>
        ${lines && line > 0 && html`<pre>${lines[line - 1] || " "}</pre>`}
        ${own.map(({ outcome, show }) => html`<p class="remark" data-outcome=${outcome}>${show()}</p>`)}
      </div>
    </div>`;
  });
  return html`<div class="source" data-arrows>${rows}</div>${more}`;
}

/** @param {string} file @returns {import("./data.js").Source} */
function sourceOf(file) {
  if (!data.sources) return { why: "this page was written without --embed-source" };
  if (isDiff && shownSide() === 0) return { why: "the page holds only the new build's" };
  return Object.hasOwn(data.sources, file) ? data.sources[file] : {};
}

export function sourceView() {
  /** @type {import("./rows.js").Scope} */
  const scope = [];
  for (const key of ["function", "source"].filter(setting)) {
    const found = findName(key, setting(key));
    if (found === undefined) return unknown(key, setting(key));
    scope.push([key, found]);
  }
  const ofFunction = scope.length > 0 && !setting("file") ? marks(scope, "") : [];
  const files = [...gather(ofFunction, ({ file }) => file).keys()];
  const file = setting("file") || (files.length === 1 ? files[0] : "");
  const found = findName("file", file);
  if (found) scope.unshift(["file", found]);
  const all = remember([scope, file, shownSide()], () => marks(scope, file));
  if (file && !found && all.length === 0) return unknown("file", file);

  const keys = /** @type {const} */ (["kind", "outcome"]);
  const shown = all.filter((it) => keys.every((key) => !setting(key) || it[key] === setting(key)));
  const choices = keys.map((key) => {
    const values = [...new Set([...all.map((it) => it[key]), setting(key)])].filter(Boolean).sort();
    const options = values.map((value) => [value, value]);
    return values.length > 0 && choice(key, [["", `any ${key}`], ...options]);
  });
  const source = (file && sourceOf(file)) || {};
  const lines = source.lines ? /** @type {string[]} */ (unpack(source.lines)) : undefined;
  const chosen = scope.map(([key, found]) => [key, texts[found]]);
  const steps = [["file", file], ...chosen.filter(([key]) => NARROWING.includes(key))].filter(
    (it) => it[1],
  );
  const trail = steps.map(([key, text], at) => {
    return html`<li>${link(at < steps.length - 1 ? href({ view: "source", file }) : "", name(key, text))}</li>`;
  });
  return html`<nav class="trail" aria-label="Selection">
      <ol><li>${link(steps.length > 0 ? href({ view: "source" }) : "", "All files")}</li>${trail}</ol>
      ${remarks && link(tableHref(remarks.name, chosen), "Remarks as a table")}
    </nav>
    ${source.isNewer && html`<p class="warning">This file was saved after it was compiled, so its lines may have moved.</p>`}
    <section class="card">
      <div class="tools">${choices} ${isDiff && sideChoice()} <span class="whole"></span> ${lines && toggle("whole", "the whole file")}</div>
      ${notes([source.why && `The source is left out: ${source.why}.`, shown.length === 0 && "Nothing is known of these lines."])}
      ${file && !data.sources && toRun("To add it:", `${data.commands.summary} --html page.html --embed-source`)}
      ${file ? listing(shown, file, lines) : fileList(shown)}
      ${!remarks && data.summary && toRun("For the optimiser's decisions on each line, record with", "dropstat run --remarks")}
    </section>`;
}
