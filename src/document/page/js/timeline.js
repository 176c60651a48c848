// When each compile and link of a build ran.

import { html, ticks } from "../vendor/libraries.js";
import { nameHref, setting } from "./address.js";
import { data, isDiff, once, texts, unpack } from "./data.js";
import { counted, duration, grouped } from "./format.js";
import { bars, card, choice, link, name, notes, paging, picture, textBox } from "./parts.js";

/**
 * @typedef {"compile" | "assemble" | "link" | "unfinished"} Kind
 * @typedef {[start: number, end: number, lane: number, unit: number, kind: Kind, isCritical: boolean]} Step
 * @typedef {{start: number, end: number, lane: number, unit: string, kind: Kind, isCritical: boolean}} Job Times are in microseconds.
 * @typedef {ReturnType<typeof schedule> & {title: string, isCut: boolean, sentences: string[]}} Schedule
 */

/** Past this many jobs, the shortest are drawn as one shape, without links. */
const MOST_LINKS = 2000;
const ZOOMS = [1, 4, 16, 64];
const TICK_PIXELS = 110;

export const hasTimeline = data.builds.some((build) => build.steps);

/** @param {import("./data.js").Packed} packed */
function schedule(packed) {
  const steps = /** @type {Step[]} */ (unpack(packed));
  /** @type {Job[]} */
  const jobs = steps.map(([start, end, lane, at, kind, isCritical]) => ({
    start,
    end,
    lane,
    unit: texts[at],
    kind,
    isCritical,
  }));
  return {
    jobs,
    lanes: jobs.reduce((most, job) => Math.max(most, job.lane + 1), 0),
    length: jobs.reduce((latest, job) => Math.max(latest, job.end), 0),
    busy: jobs.reduce((sum, job) => sum + job.end - job.start, 0),
  };
}

const schedules = once(() =>
  data.builds.flatMap(({ steps, isCut, schedule: sentences }, side) => {
    return steps
      ? { ...schedule(steps), isCut, sentences, title: isDiff ? ["Old: ", "New: "][side] : "" }
      : [];
  }),
);

/** @param {number} microseconds */
const time = (microseconds) => duration(1000 * microseconds);

/** @param {Job} job */
const lengthOf = (job) => job.end - job.start;

/** @param {Job[]} jobs */
const longestFirst = (jobs) => [...jobs].sort((a, b) => lengthOf(b) - lengthOf(a));

/** @param {Schedule} build @param {number} scale The microseconds across. @param {number} height @param {string} wanted */
function lanes({ jobs, lanes }, scale, height, wanted) {
  const pixels = Math.max(3, Math.min(24, Math.floor(height / lanes)));
  const across = (/** @type {number} */ microseconds) => (100 * microseconds) / scale;
  const matches = (/** @type {Job} */ job) => job.unit.toLowerCase().includes(wanted);
  const rank = (/** @type {Job} */ job) =>
    Number(matches(job)) + Number(job.isCritical || ["link", "unfinished"].includes(job.kind));
  const ranked = longestFirst(jobs).sort((a, b) => rank(b) - rank(a));
  const boxes = ranked.slice(0, MOST_LINKS).map((job, at) => {
    const { unit, kind, start, lane, isCritical } = job;
    return html`<a href=${nameHref("unit", unit)} class="box ${kind}${isCritical ? " critical" : ""}${matches(job) ? "" : " dimmed"}" tabindex=${at === 0 ? 0 : -1}
      title="${time(lengthOf(job))} from ${time(start)}: ${unit}${kind === "compile" ? "" : ` (${kind})`}"
      style="top:${lane * pixels}px;height:${pixels}px;left:${across(start)}%;width:${across(lengthOf(job))}%"
    >${pixels >= 18 && html`<span>${unit.replace(/.*\//, "")}</span>`}</a>`;
  });
  const rest = ranked
    .slice(MOST_LINKS)
    .map((job) => `M${across(job.start)} ${job.lane + 0.5}H${across(job.end)}`);
  return html`<div class="lanes" style="height:${lanes * pixels}px">
    ${rest.length > 0 && html`<svg viewBox="0 0 100 ${lanes}" preserveAspectRatio="none"><path d=${rest.join("")} /></svg>`}
    ${boxes}
  </div>`;
}

/** Two builds share one scale. @param {number} width @param {number} height Of each build, at most. @param {number} [zoom] @param {string} [wanted] */
export function timeline(width, height, zoom = 1, wanted = "") {
  const scale = Math.max(1, ...schedules().map((build) => build.length));
  const marks = ticks(0, scale, (width * zoom) / TICK_PIXELS).filter(
    (at) => at < scale * (1 - 40 / width / zoom),
  );
  const axis = marks.map(
    (at) =>
      html`<span style="left:${(100 * at) / scale}%">${scale < 1e6 ? `${at / 1e3} ms` : `${grouped(at / 1e6)} s`}</span>`,
  );
  const builds = schedules().map((build) => {
    const { title, jobs, length, busy } = build;
    const atOnce = (busy / (length || 1)).toFixed(1);
    return html`<p class="caption">${title}${counted(jobs.length, "job")} in ${time(length)}, ${atOnce} at once on average</p>
      ${lanes(build, scale, height, wanted)}`;
  });
  return picture(
    "Each box is a compiler, an assembler or a linker.",
    html`<div class="timeline"><div style="width:${100 * zoom}%">${builds}<div class="axis muted">${axis}</div></div></div>`,
  );
}

/** @param {Schedule} build @param {string} wanted */
function longest({ title, jobs }, wanted) {
  const found = longestFirst(jobs).filter((job) => job.unit.toLowerCase().includes(wanted));
  const { limit, more } = paging(found.length, 10);
  const bar = bars(found.slice(0, 1).map(lengthOf));
  const rows = found.slice(0, limit).map(
    (job) => html`<tr>
      <td class="key">${link(nameHref("unit", job.unit), name("unit", job.unit))}${job.kind !== "compile" && html`<small> ${job.kind}</small>`}${job.isCritical && html`<small> on the critical path</small>`}</td>
      <td class="number">${time(job.start)}</td>
      <td class="number">${time(lengthOf(job))}</td>
      <td class="bars minor">${bar(lengthOf(job))}</td>
    </tr>`,
  );
  return card(
    title ? `${title}the longest jobs` : "The longest jobs",
    html`<table class="rows">
      <thead><tr><th class="key">unit</th><th class="number">start</th><th class="number">took</th><td class="minor"></td></tr></thead>
      <tbody data-arrows>${rows}</tbody>
    </table>${more}`,
  );
}

/** @param {number} width */
export function timelineView(width) {
  const zoom = ZOOMS.find((zoom) => zoom === Number(setting("zoom"))) ?? 1;
  const wanted = setting("filter").toLowerCase();
  const kinds = new Set(schedules().flatMap(({ jobs }) => jobs.map((job) => job.kind)));
  const legend = [...kinds].map((kind) => html`<span class="legend ${kind}">${kind}</span>`);
  const hasPath = schedules().some(({ sentences }) => sentences.length > 0);
  return html`<section class="card">
      <div class="tools">
        ${choice(
          "zoom",
          ZOOMS.map((zoom) => [String(zoom), `${zoom}×`]),
        )}
        <span class="whole">${legend}${hasPath && html`<span class="legend critical">critical path</span>`}</span> ${textBox("filter", "Highlight")}
      </div>
      ${timeline(width, 480, zoom, wanted)}
      ${schedules().map(({ title, sentences }) => sentences.map((text) => html`<p class="sentence">${title}${text}</p>`))}
      ${notes([
        !hasPath &&
          "A critical path needs the whole of one run that had several jobs, with no filter.",
        "This is time on the clock, so it takes in waiting for a core or a disk.",
        "Jobs that ran at once lie in different lanes. A gap is a step that is not recorded, or an idle job slot.",
        schedules().some(({ isCut }) => isCut) && "Pauses of over a minute are cut out.",
      ])}
    </section>
    <div class="cards">${schedules().map((build) => longest(build, wanted))}</div>`;
}
