// How full each region of a linked program's memory is, against its capacity and its budget.

import { html } from "../vendor/libraries.js";
import { href, tableHref } from "./address.js";
import { data, findMeasure, once, texts } from "./data.js";
import { amount, percent, share, span } from "./format.js";
import { gather } from "./lists.js";
import { card, link, name } from "./parts.js";
import { findSlice, group } from "./rows.js";

/** Each program with its regions: those over a limit first, and then those that have one. */
export const programs = once(() => {
  const [image, keys] = [findMeasure("image"), ["program", "region"]];
  const slice = image && findSlice(image, [], keys);
  const rows = gather(slice ? group(slice, [], keys) : [], ({ names }) =>
    names.map((name) => texts[name]).join("\n"),
  );
  const regions = data.regions.flatMap((it) => {
    const sides = rows.get(`${it.program}\n${it.region}`)?.[0].sides;
    const limit = Math.min(it.capacity ?? Infinity, it.budget ?? Infinity);
    return sides ? { ...it, sides, used: Number(sides.at(-1)?.sum), limit } : [];
  });
  const ranked = [...gather(regions, ({ program }) => program).values()].map((all) => {
    const fullest = Math.max(...all.map(({ used, limit }) => used / limit));
    return { all, fullest, bytes: all.reduce((sum, { used }) => sum + used, 0) };
  });
  return ranked.sort((a, b) => b.fullest - a.fullest || b.bytes - a.bytes).map(({ all }) => all);
});

/** `120 to spare`, or `over by 120`. @param {number} left */
export const headroom = (left) =>
  left < 0
    ? html`<b class="over">over by ${amount("bytes", -left)}</b>`
    : `${amount("bytes", left)} to spare`;

/** @param {ReturnType<typeof programs>[0]} regions */
export function regionCard(regions) {
  const [{ program }] = regions;
  const largest = Math.max(...regions.map(({ used }) => used));
  const rows = regions.map(({ region, capacity, budget, sides, used, limit }) => {
    const old = sides.length > 1 ? Number(sides[0].sum) : null;
    const scale = Math.max(capacity ?? budget ?? largest, used, old ?? 0, budget ?? 0, 1);
    const at = (/** @type {number} */ bytes) => `${(100 * bytes) / scale}%`;
    const target = tableHref("image", Object.entries({ program, region }), { by: "function" });
    const figures = [
      span(
        "bytes",
        sides.map(({ sum }) => sum),
      ),
      old !== null && old !== used && ` (${percent(sides)})`,
      capacity !== null && `, ${share(used, capacity)} of ${amount("bytes", capacity)}`,
      budget !== null && `; budget ${amount("bytes", budget)}`,
      limit < Infinity && [", ", headroom(limit - used)],
    ];
    return html`<li>
      <div class="heading">${link(target, name("region", region))}<span>${figures}</span></div>
      <div class=${limit < Infinity ? "gauge" : "gauge unbounded"}>
        <div class=${used > limit ? "used over" : "used"} style="width:${at(used)}"></div>
        ${old !== null && old !== used && html`<div class="before" style="left:${at(old)}" title="Before"></div>`}
        ${limit < scale && html`<div class="limit" style="left:${at(limit)}" title=${limit === budget ? "The budget" : "The capacity"}></div>`}
      </div>
    </li>`;
  });
  const map = href({ view: "map", measure: "image", path: programs().length > 1 ? program : null });
  return card(
    ["Image of ", name("program", program)],
    html`<ul class="gauges" data-arrows>${rows}</ul>`,
    link(map, "Size map"),
  );
}
