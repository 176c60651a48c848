// Tables that random ones would seldom hit on.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { it } from "node:test";
import { json, text } from "./command.mjs";

/** How many rows of a table are compared. */
const ROWS = 100;

const isBookkeeping = (row) => row.counter?.startsWith("RPO ");
const namesOf = (row, keys) => keys.map((key) => String(row[key] ?? ""));

/** Each column that a table has must agree with this field of the JSON. */
const FIELDS = {
  count: (row) => row.count,
  old: (row) => row.old ?? row.old_bytes,
  new: (row) => row.new ?? row.new_bytes,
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

export function rowTests(visitor) {
  it("offers every key of every measure, and none in vain", async () => {
    await visitor.open("summary new");
    for (const { hash: measure } of await visitor.links('[aria-label="Measures"] a')) {
      await visitor.go(measure);
      const tabs = await visitor.links('[aria-label="Group by"] a');
      assert(tabs.length > 1, measure);
      for (const { hash } of tabs) {
        await visitor.go(hash);
        assert.match(await visitor.text(".notes"), /In a terminal/, hash);
      }
    }
  });

  it("ranks a template's sites by all that they set off, in a large build too", async () => {
    const [{ family }] = json("report new --measure work --by family --sort total").filter(
      (row) => row.family,
    );
    const sites = json("report new --measure work --by family,site --sort total").filter(
      (row) => row.family === family && row.site,
    );
    assert(sites[0].total_work > sites[0].work);
    for (const limit of ["", " --max-rows 4000"]) {
      await visitor.open(`summary new${limit}`, `#view=table&measure=work&in.family=${family}`);
      await visitor.follow("By site");
      const shown = (await visitor.rows()).map((row) => [row.site, Number(row.with_all_inside)]);
      assert.deepEqual(
        shown,
        sites.map((row) => [row.site, row.total_work]),
      );
    }
    await visitor.follow("source");
    assert.match(
      await visitor.text(".chosen"),
      new RegExp(`^${sites[0].site.split(":")[1]}.*templates`),
    );
  });

  it("gives the command that lists a table, or what a large build's page lacks", async () => {
    await visitor.open(
      "summary new --max-rows 100",
      "#view=table&measure=count&in.function=scale&by=instance",
    );
    assert.match(await visitor.text(".notes"), /too many such rows/);
    const command = await visitor.text("code");
    assert.equal(
      command,
      "dropstat report new --measure count --by function,instance --where function=scale",
    );
    assert(json(command.replace("dropstat ", "")).length > 0);
  });

  it("explains a total with the copies that do not count", async () => {
    const name = "tally(std::map<int, std::vector<int, std::allocator<int> >, std::less<int>";
    const {
      source,
      old_bytes: old,
      new_bytes: now,
    } = json("diff old new --measure size --by source").find((row) => row.source.startsWith(name));
    const settings = new URLSearchParams({ measure: "size", "in.source": source, by: "unit" });
    await visitor.open("diff old new --measure size", `#${settings}`);
    const [total, both] = [1, 2].map((copies) =>
      [old, now].map((it) => (copies * it).toLocaleString("en")).join(" → "),
    );
    assert((await visitor.text(".whole")).startsWith(`In all: ${total} bytes`));
    assert(
      (await visitor.text()).includes(
        `All rows add up to ${both} bytes. Of those, ${total} bytes are further copies`,
      ),
    );
  });

  it("parts namesakes whose changes would hide each other", async () => {
    const expected = json("diff old new --measure size --by function,unit --function helper*");
    await visitor.open("diff old new --measure size --by source", "#filter=helper");
    const shown = (await visitor.rows()).map((row) => [row.unit, Number(row.change) > 0]);
    assert(expected.length > 1);
    assert.deepEqual(shown.sort(), [
      ["lib/loops.c", true],
      ["lib/other.c", false],
    ]);
  });

  it("sets a header beside its twin from another compiler", async () => {
    await visitor.open(
      "summary older new",
      "#view=table&measure=work&by=header&filter=/vector&show=all",
    );
    const row = (await visitor.rows()).find(
      ({ header }) => header === "/usr/include/c++/12/vector",
    );
    const [before] = json(
      "report older --measure work --by header --where header=/usr/include/c++/11/vector",
    );
    assert.equal(Number(row.old), before.work);
    await visitor.go("#view=flame&start=/usr/include/c%2B%2B/12/vector");
    assert.match(await visitor.page.$eval(".box", (box) => box.title), /^[1-9].* → [1-9]/);
  });

  it("gives each tab of a comparison its number of rows", async () => {
    await visitor.open("diff old new", "#by=function");
    for (const { text: tab, hash } of (await visitor.links('[aria-label="show"] a')).slice(0, -1)) {
      await visitor.go(`${hash}&rows=10000`);
      assert.equal((await visitor.rows()).length, Number.parseInt(tab, 10), tab);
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
    const changes = json(`diff old new --counter ${counter} --by function`);
    for (const [command, expected] of [
      ["report new", rows],
      ["diff old new", changes],
    ]) {
      for (const [options, hash] of [
        ["", `in.counter=${counter}`],
        ["", `filter=${counter}`],
        [` --counter ${counter}`, ""],
      ]) {
        await visitor.open(command + options, `#by=function&${hash}`);
        assertRows(await visitor.rows(), expected, ["function"], command + options + hash);
      }
    }
  });

  it("pairs a renamed counter, and sets apart one that a compiler lacks", async () => {
    await visitor.open("diff gcc11 gcc12");
    const counters = async () =>
      (await visitor.rows()).map((row) => `${row.counter} ${row.old} ${row.new}`);
    assert.deepEqual(await counters(), ["Statements removed 5 9"]);
    assert.equal((await visitor.rows(1))[0].counter, "Dropped");
    for (const link of ["1 in one compiler only", "Dropped"]) {
      await visitor.follow(link);
      assert.deepEqual(
        (await visitor.rows()).map((row) => [row.old, row.new]),
        [["7", "0"]],
      );
    }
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
    await visitor.open("report large --max-rows 40000");
    assertRows(await visitor.rows(), json("report large"), ["pass", "counter"]);
    await visitor.go("#in.pass=fre&in.counter=c7&by=function");
    assertRows(await visitor.rows(), json("report large --counter c7 --by function"), ["function"]);
    await visitor.go("#find=f591");
    await visitor.follow("f591");
    const own = json("report large --function f591");
    assertRows((await visitor.rows()).slice(0, 10), own.slice(0, 10), ["pass", "counter"]);

    await visitor.open(
      "diff large larger --max-rows 40000",
      "#in.pass=fre&in.counter=c7&by=function",
    );
    assertRows(await visitor.rows(), json("diff large larger --counter c7 --by function"), [
      "function",
    ]);
  });
}
