// Every table has the command's rows.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { it } from "node:test";
import { json, text } from "./command.mjs";

const MEASURES = ["cpu", "memory", "size", "stack", "remarks", "count", "time"];
/** How many rows of a table are compared. */
const ROWS = 100;

const isBookkeeping = (row) => row.counter?.startsWith("RPO ");
const namesOf = (row, keys) => keys.map((key) => String(row[key] ?? ""));
const amountOf = (row) => row.count ?? row.bytes ?? row.nanoseconds;

/** The first of the rows with each name. */
const leaders = (rows, keys) =>
  [...new Map(rows.toReversed().map((row) => [namesOf(row, keys).join("\n"), row])).values()].sort(
    (a, b) => rows.indexOf(a) - rows.indexOf(b),
  );

/** Each column that a table has must agree with this field of the JSON. */
const FIELDS = {
  count: amountOf,
  bytes: amountOf,
  time: amountOf,
  self: amountOf,
  with_all_inside: (row) =>
    row.total_nanoseconds ?? row.new_total_nanoseconds - row.old_total_nanoseconds,
  units: (row) => row.units,
  copies: (row) => row.copies,
  repeated: (row) => row.repeated_bytes,
  old: (row) => row.old ?? row.old_count ?? row.old_bytes ?? row.old_nanoseconds,
  new: (row) => row.new ?? row.new_count ?? row.new_bytes ?? row.new_nanoseconds,
};

function assertRows(shown, expected, keys, what) {
  const fields = Object.keys(FIELDS).filter((field) => field in (shown[0] ?? {}));
  assert(shown.length === 0 || fields.length > 0, what);
  assert.deepEqual(
    shown.map((row) => namesOf(row, [...keys, ...fields])),
    expected
      .slice(0, ROWS)
      .map((row) => [...namesOf(row, keys), ...fields.map((field) => String(FIELDS[field](row)))]),
    what,
  );
}

/** What a table of one build should list, in the view at this address. */
function reported(build, hash, by, order = "") {
  const settings = new URLSearchParams(hash.slice(1));
  const scope = [...settings]
    .filter(([name]) => name.startsWith("in."))
    .map(([name, text]) => [name.slice(3), text]);
  const measure = settings.get("measure");
  const keys = [
    ...new Set([
      ...scope.map(([key]) => key),
      ...by,
      ...(measure === "count" ? ["pass", "counter"] : []),
    ]),
  ];
  const all = json(`report ${build} --measure ${measure} --by ${keys}${order}`);
  const rows = all.filter((row) => scope.every(([key, text]) => String(row[key] ?? "") === text));
  if (measure !== "count") return rows.filter((row) => namesOf(row, by).some(Boolean));
  const lastResort = by.includes("counter") ? [] : rows.filter(isBookkeeping);
  return leaders([...rows.filter((row) => !isBookkeeping(row)), ...lastResort], by);
}

export function rowTests(visitor) {
  /** Opens each grouping of the table on show. */
  async function* groupings() {
    const tabs = await visitor.links('[aria-label="Group by"] a');
    assert(tabs.length > 0);
    for (const { hash } of tabs) {
      const by = new URLSearchParams(hash.slice(1)).get("by")?.split(",");
      if (!by) continue;
      await visitor.go(hash);
      yield { hash, by };
    }
  }

  async function assertReported(build) {
    for await (const { hash, by } of groupings()) {
      const shown = await visitor.rows();
      const keys = [
        ...new Set([...by, ...["pass", "counter"].filter((key) => key in (shown[0] ?? {}))]),
      ];
      assertRows(shown, reported(build, hash, by), keys, hash);
    }
  }

  it("groups each measure by each key as report does", async () => {
    await visitor.open("summary new");
    for (const measure of MEASURES) {
      await visitor.go(`#view=table&measure=${measure}`);
      assert((await visitor.rows()).length > 0, measure);
      await assertReported("new");
    }
  });

  it("drills down to report's rows under one name", async () => {
    await visitor.open("summary new");
    const enterFirstRow = async (table) => {
      await visitor.go(`#view=table&measure=${table}`);
      await visitor.go((await visitor.links(".rows a"))[0].hash);
    };
    for (const table of ["size&by=folder", "count&by=pass"]) {
      await enterFirstRow(table);
      await assertReported("new");
    }
    await enterFirstRow("cpu&by=header");
    const expected = reported("new", await visitor.hash(), ["unit"], " --sort total");
    assert(expected.length > 0);
    assertRows(await visitor.rows(), expected, ["unit"]);
  });

  it("counts as many rows up, down and unchanged as diff does", async () => {
    await visitor.open("summary old new");
    for (const measure of MEASURES) {
      await visitor.go(`#view=table&measure=${measure}`);
      for await (const { hash, by } of groupings()) {
        const command = `diff old new --measure ${measure} --by ${by}`;
        const tally = text(command).match(/^[\d,]+ up, [\d,]+ down, [\d,]+ unchanged/m)?.[0];
        const shown = (await visitor.texts('[aria-label="show"] a')).slice(1, 4).join(", ");
        assert(shown.startsWith(tally ?? "0 up, 0 down"), `${hash}: ${shown}, not ${tally}`);
        if (["size", "stack", "remarks"].includes(measure)) {
          assertRows(await visitor.rows(), json(command), by, hash);
        }
      }
    }
  });

  it("lists only the counters that rose, or fell", async () => {
    const all = json("diff old new").filter((row) => !isBookkeeping(row));
    await visitor.open("diff old new");
    assertRows(await visitor.rows(), all, ["pass", "counter"]);
    for (const [way, sign] of [
      ["up", 1],
      ["down", -1],
    ]) {
      const expected = all.filter((row) => Math.sign(row.new - row.old) === sign);
      assert(expected.length > 0);
      await visitor.follow(`${expected.length} ${way}`);
      assertRows(await visitor.rows(), expected, ["pass", "counter"]);
    }
    await visitor.go("#bookkeeping=yes");
    assertRows(await visitor.rows(), json("diff old new"), ["pass", "counter"]);
  });

  it("adds up a counter that several passes share", async () => {
    const counter = "Eliminated";
    const ofEach = json(`report new --counter ${counter} --by function,pass`);
    const rows = json(`report new --counter ${counter} --by function`);
    assert(ofEach.length > rows.length);
    await visitor.open("report new", `#in.counter=${counter}&by=function`);
    assertRows(await visitor.rows(), rows, ["function"]);
  });

  it("pairs a renamed counter, and sets apart one that a compiler lacks", async () => {
    await visitor.open("diff gcc11 gcc12");
    const counters = async () =>
      (await visitor.rows()).map((row) => `${row.counter} ${row.old} ${row.new}`);
    assert.deepEqual(await counters(), ["Statements removed 5 9"]);
    await visitor.follow("1 in one compiler only");
    assert.deepEqual(await counters(), ["Dropped 7 0"]);
  });

  it("compares a build with a saved report, by the keys that it was saved with", async () => {
    writeFileSync("saved.json", text("report old --measure size --by source --format json"));
    await visitor.open("diff saved.json new --measure size");
    assertRows(await visitor.rows(), json("diff saved.json new --measure size"), ["source"]);
    writeFileSync("sums.json", text("report old --by function --format json"));
    await visitor.open("report sums.json");
    assert.equal(await visitor.text(".whole"), "");
    assert.match(await visitor.text(".notes"), /add up unlike things/);
  });

  it("says in words what a table leaves out", async () => {
    await visitor.open("diff new new");
    assert.equal(await visitor.text(".empty"), text("diff new new").split("\n")[0]);
    await visitor.open("summary new", "#view=table&measure=stack&by=unit");
    assert.match(await visitor.text(), /nothing to show for 1 unit: lib\/empty\.c/);
    await visitor.go("#view=table&measure=stack&in.unit=lib/loops.c");
    assert.match(await visitor.text(".rows tbody tr"), /unbounded.*lower bound/);
    await visitor.go("#view=table&measure=time&by=function");
    const outside = text("report new --time --by function").match(/of which (.*)\./)[1];
    assert((await visitor.text()).includes(outside), outside);
  });

  it("keeps the leaders of a large build exact, and finds its smallest function", async () => {
    await visitor.open("report large");
    assertRows(await visitor.rows(), json("report large"), ["pass", "counter"]);
    await visitor.go("#in.pass=fre&in.counter=c7&by=function");
    assertRows(await visitor.rows(), json("report large --counter c7 --by function"), ["function"]);
    await visitor.go("#find=f4191");
    await visitor.follow("f4191");
    const own = json("report large --function f4191");
    assertRows((await visitor.rows()).slice(0, 10), own.slice(0, 10), ["pass", "counter"]);

    await visitor.open("diff large larger", "#in.pass=fre&in.counter=c7&by=function");
    assertRows(await visitor.rows(), json("diff large larger --counter c7 --by function"), [
      "function",
    ]);
  });
}
