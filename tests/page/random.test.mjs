// Tables by random keys, under random names and filters, against the command's.
//
// SEED and TRIALS choose other tables, and INPUTS other recordings: `INPUTS='/new,/old /new'`.

import assert from "node:assert/strict";
import { it } from "node:test";
import { json, text } from "./command.mjs";

const INPUTS = process.env.INPUTS?.split(",") ?? [
  "new",
  "old new",
  "older new",
  "new --unit src/*",
  "old new --function !main",
  "older new --where header=*/map",
];
const TRIALS = Number(process.env.TRIALS ?? 30);
const SHOWN = 100;
/** The keys that the page draws as a picture, or shows beside a value. */
const UNGROUPED = /_chain$|^(lower_bound|system|value)$/;

/** Mulberry32. */
function generator(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  const pick = (items) => items[Math.floor(next() * items.length)];
  /** Different ones. */
  const some = (items, most) => [...new Set(Array.from({ length: most }, () => pick(items)))];
  return { pick, some };
}

const nameOf = (row, key) => String(row[key] ?? "");
const idOf = (row, keys) => keys.map((key) => nameOf(row, key)).join("\n");

/** A row of the command's JSON, under the page's headings. */
function figures(row) {
  const unit = ["count", "bytes", "nanoseconds", "work"].find((it) => it in row);
  if (unit) {
    const [sum, total] = [row[unit], row[`total_${unit}`]];
    return {
      ...Object.fromEntries([unit, "time", "self"].map((heading) => [heading, sum])),
      with_all_inside: total,
      error: row[`total_error_${unit}`] ?? row[`error_${unit}`],
      repeated: row.repeated_bytes,
      ...Object.fromEntries(["units", "copies", "changes"].map((it) => [it, row[it]])),
    };
  }
  const field = (pattern) => row[Object.keys(row).find((name) => pattern.test(name))];
  const [old, now] = [
    field(/^old(_bytes|_nanoseconds|_count)?$/),
    field(/^new(_bytes|_nanoseconds|_count)?$/),
  ];
  const [oldTotal, newTotal] = [field(/^old_total_(?!error)/), field(/^new_total_(?!error)/)];
  return {
    old,
    new: now,
    change: now - old,
    old_inside: oldTotal,
    new_inside: newTotal,
    with_all_inside: oldTotal === undefined ? undefined : newTotal - oldTotal,
  };
}

function assertFigures(shown, expected, what) {
  const all = Object.entries(figures(expected)).filter(([, value]) => value !== undefined);
  const compared = all.filter(([heading]) => heading in shown);
  assert(compared.length > 0, what);
  assert.equal(
    "with_all_inside" in shown,
    all.some(([it]) => it === "with_all_inside"),
    what,
  );
  for (const [heading, value] of compared) {
    // An error is a root of sums that are added up in another order.
    const slack = heading === "error" ? 1 : 0;
    assert(
      Math.abs(shown[heading] - value) <= slack,
      `${what}: ${heading} ${shown[heading]}, not ${value}`,
    );
  }
}

export function randomTests(visitor) {
  /** The table on show, against all of the command's rows that have the scope's names. */
  async function assertTable({ command, isDiff, scope, by }, what) {
    const shown = await visitor.rows();
    const own = await visitor.keys();
    const keys = [...scope.keys(), ...(own.length > 0 ? own : by)];
    const isParted = own.includes("unit") && !by.includes("unit");
    const inScope = (row) => [...scope].every(([key, name]) => nameOf(row, key) === name);
    const rows = json(`${command} --by ${keys}`).filter(inScope);
    const byId = new Map(rows.map((row) => [idOf(row, own), row]));
    for (const row of shown.filter((row) => !isParted || row.unit)) {
      const expected = byId.get(idOf(row, own));
      if (expected) assertFigures(row, expected, `${what}: ${idOf(row, own)}`);
      else assert(isDiff && row.old === row.new, `${what}: the command has no ${idOf(row, own)}`);
    }
    const named = new Set(
      rows.filter((row) => by.some((key) => nameOf(row, key))).map((row) => idOf(row, by)),
    );
    const listed = new Set(shown.map((row) => idOf(row, by)));
    if (shown.length < SHOWN)
      for (const id of named) assert(listed.has(id), `${what}: the page has no ${id}`);
  }

  /** With no scope, the rows for people are the same, and in the same order. */
  async function assertAsPrinted({ command, by }, what) {
    const printed = text(`${command} --by ${by} --top 1`);
    const count = printed.match(/(?:^|\. )(?:1 of )?([\d,]+) rows?(?: \(--top|\.)/m)?.[1] ?? "0";
    const shown = (await visitor.text(".notes")).match(/^(?:100 of )?([\d,]+) rows?\./m)?.[1];
    assert.equal(shown ?? "0", count, `${what}: ${shown} rows, not ${count}`);
    const tab = await visitor.text('[aria-label="show"] [aria-current]');
    assert(tab === "" || tab === `${count} changed`, `${what}: ${tab}`);
  }

  for (const [at, input] of INPUTS.entries()) {
    it(`has the command's figures in random tables of ${input}`, async () => {
      const { pick, some } = generator(Number(process.env.SEED ?? 27) * 100 + at);
      const isDiff = /^\S+ [^-]/.test(input);
      await visitor.open(`summary ${input}`);
      const measures = await visitor.page.$eval("#data", (it) =>
        JSON.parse(it.textContent).measures.map(({ name, keys }) => ({ name, keys })),
      );
      assert(measures.length > 0);
      const faults = [];
      for (let trial = 0; trial < TRIALS; trial++) {
        const { name: measure, keys: all } = measures[trial % measures.length];
        const command = `${isDiff ? "diff" : "report"} ${input} --no-probes --measure ${measure}`;
        const keys = some(
          all.filter((key) => !UNGROUPED.test(key)),
          pick([1, 2, 2, 3]),
        );
        const narrowing = keys.slice(0, pick([0, keys.length - 1, keys.length - 1]));
        const by = keys.slice(narrowing.length);
        const named = json(`${command} --by ${keys}`).filter((row) =>
          narrowing.every((key) => nameOf(row, key)),
        );
        if (named.length === 0) continue;
        const row = pick(named.slice(0, pick([10, named.length])));
        const scope = new Map(narrowing.map((key) => [key, nameOf(row, key)]));
        const settings = [
          ["view", "table"],
          ["measure", measure],
          ["by", by],
          ...[...scope].map(([key, name]) => [`in.${key}`, name]),
        ];
        const [hash, table] = [`#${new URLSearchParams(settings)}`, { command, isDiff, scope, by }];
        await visitor.go(`${hash}&show=all&bookkeeping=yes`);
        await assertTable(table, hash).catch(({ message }) => faults.push(message));
        if (scope.size > 0) continue;
        await visitor.go(hash);
        await assertAsPrinted(table, hash).catch(({ message }) => faults.push(message));
      }
      assert(faults.length === 0, faults.join("\n"));
    });
  }
}
