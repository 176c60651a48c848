// Parts unrelated functions of one name by their units, where their common row would hide a change.

import { magnitude } from "./format.js";
import { gather } from "./lists.js";
import { findSlice, group, headline } from "./rows.js";

/**
 * The rows by these keys and then the unit, which is empty for all others. Nothing if none is parted.
 * @param {import("./data.js").Measure} measure @param {import("./rows.js").Scope} scope
 * @param {string[]} keys @param {import("./rows.js").Row[]} rows By those keys.
 */
export function namesakesApart(measure, scope, keys, rows) {
  const all = [...scope.map(([key]) => key), ...keys];
  const key = ["function", "source"].find((key) => all.includes(key));
  const [byUnit, namesakes] = [[...keys, "unit"], new Set(measure.namesakes)];
  const slice = namesakes.size > 0 && !all.includes("unit") && findSlice(measure, scope, byUnit);
  if (!key || !slice) return undefined;
  /** @param {import("./rows.js").Row} row */
  const isNamesake = ({ names }) =>
    namesakes.has(new Map(scope).get(key) ?? names[keys.indexOf(key)]);
  const each = gather(group(slice, scope, byUnit).filter(isNamesake), ({ names }) =>
    names.slice(0, -1).join(),
  );

  /** What becomes of each row of a parted name. @type {Map<string, "apart" | "dropped">} */
  const fates = new Map();
  for (const common of rows.filter(isNamesake)) {
    const [own, delta] = [each.get(common.names.join()) ?? [], headline(common)];
    const hides = (/** @type {bigint} */ one) =>
      one !== 0n && (magnitude(one) > magnitude(delta) || one * delta <= 0n);
    if (own.length < 2 || !own.some((row) => hides(headline(row)))) continue;
    for (const { names, sides } of own) {
      const held = sides.filter((side) => side.isHeld);
      // One more copy of a function from a header is no larger for that.
      const isCopy = measure.isMaximum && common.sides.every(({ sum }) => sum === held[0].sum);
      if (held.length === 2 || isCopy)
        fates.set(names.join(), held.length === 2 ? "apart" : "dropped");
    }
  }
  if (![...fates.values()].includes("apart")) return undefined;
  return group(slice, scope, byUnit, (names) => {
    const fate = fates.get(names.join());
    if (!fate) names[keys.length] = 0;
    return fate !== "dropped";
  });
}
