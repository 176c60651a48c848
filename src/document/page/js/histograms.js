// The distributions of the counters that are histograms.

import { html } from "../vendor/libraries.js";
import { setting, tableHref } from "./address.js";
import { isDiff, texts } from "./data.js";
import { grouped, magnitude } from "./format.js";
import { card, link, name, toggle } from "./parts.js";
import { findSlice, group, headline } from "./rows.js";

/** @typedef {{value: bigint, events: bigint[]}} Bucket */

const RANGES = 24n;
const SHOWN_AT_FIRST = 4;

/** @param {bigint[]} numbers */
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0n);

/**
 * They cover the whole build, so a scope that names more than a counter has none.
 * @param {import("./data.js").Measure} measure @param {import("./rows.js").Scope} scope @param {boolean} withBookkeeping
 */
export function histograms(measure, scope, withBookkeeping) {
  const keys = measure.counterKeys;
  const slice = findSlice(measure, [], [...keys, "value"]);
  if (!slice || keys.length === 0 || scope.some(([key]) => !keys.includes(key))) return null;
  const hidden =
    withBookkeeping || scope.some(([key]) => key === "counter") ? [] : measure.bookkeeping;
  /** @type {Map<string, {names: string[], buckets: Bucket[], weight: bigint}>} */
  const all = new Map();
  for (const row of group(slice, scope, ["value", ...keys]).sort(
    (a, b) => a.names[0] - b.names[0],
  )) {
    const [value, ...counter] = row.names;
    if (value === 0 || hidden.includes(counter[keys.indexOf("counter")])) continue;
    const histogram = all.get(counter.join()) ?? {
      names: counter.map((name) => texts[name]),
      buckets: [],
      weight: 0n,
    };
    histogram.buckets.push({
      value: BigInt(texts[value]),
      events: row.sides.map((side) => side.sum),
    });
    histogram.weight += magnitude(headline(row));
    all.set(counter.join(), histogram);
  }
  if (all.size === 0) return null;
  const ranked = [...all.values()].sort((a, b) => Number(b.weight - a.weight));
  const figures = ranked
    .slice(0, setting("histograms") ? undefined : SHOWN_AT_FIRST)
    .map(({ names, buckets }) => {
      const target = tableHref(
        measure.name,
        keys.map((key, at) => [key, names[at]]),
        { by: "value" },
      );
      return figure(link(target, name("counter", names.join(": "))), buckets);
    });
  return card(
    isDiff ? "Histograms, old (grey) and new" : "Histograms",
    html`<div class="histograms">${figures}</div>`,
    all.size > SHOWN_AT_FIRST && toggle("histograms", `all ${all.size}`),
  );
}

/**
 * Where each bar starts, and where the last ends. Bars are equally wide unless a long tail would
 * put nearly all events into the first; then each is twice as wide as the one before.
 * @param {Bucket[]} buckets
 */
function rangeBounds(buckets) {
  const [min, max] = [buckets[0].value, buckets[buckets.length - 1].value];
  const step = (max - min) / RANGES + 1n;
  const events = (/** @type {Bucket[]} */ some) => sumOf(some.flatMap(({ events }) => events));
  const inFirst = events(buckets.filter(({ value }) => value < min + step));
  const isDoubling = step > 2n && 4n * inFirst > 3n * events(buckets);
  const bounds = [min];
  for (let bound = min; bound <= max; bounds.push(bound)) {
    bound += isDoubling ? bound - min || 1n : step;
  }
  return { bounds, isDoubling };
}

/** @param {import("./parts.js").Content} title @param {Bucket[]} buckets In rising order. */
function figure(title, buckets) {
  const { bounds, isDoubling } = rangeBounds(buckets);
  const sides = [...buckets[0].events.keys()];
  const ranges = bounds.slice(1).map((end, at) => {
    const inside = buckets.filter(({ value }) => value >= bounds[at] && value < end);
    return sides.map((side) => sumOf(inside.map(({ events }) => events[side])));
  });
  const tallest = Math.max(1, ...ranges.flat().map(Number));
  const columns = ranges.map((range, at) => {
    const bars = range.map((count, side) => {
      const height = count > 0n ? `max(1px, ${(100 * Number(count)) / tallest}%)` : 0;
      return html`<div class=${isDiff && side === 0 ? "muted" : "up"} style="height:${height}"></div>`;
    });
    const values = [...new Set([bounds[at], bounds[at + 1] - 1n])].join(" to ");
    return html`<div class="range" title="${values}: ${range.map(grouped).join(" → ")} events">${bars}</div>`;
  });
  const means = sides.map((side) => {
    const all = sumOf(buckets.map(({ events }) => events[side]));
    const weighted = sumOf(buckets.map(({ value, events }) => value * events[side]));
    return all === 0n ? "none" : (Number(weighted) / Number(all)).toFixed(1);
  });
  return html`<figure>
    <figcaption>${title}</figcaption>
    <div class="plot">${columns}</div>
    <div class="ends muted">
      <span>${grouped(bounds[0])}</span>
      <span>mean ${means.join(" → ")}${isDoubling && ", log scale"}</span>
      <span>${grouped(buckets[buckets.length - 1].value)}</span>
    </div>
  </figure>`;
}
