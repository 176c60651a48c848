// The summary, the flame graph, the timeline, the size map and the source.

import assert from "node:assert/strict";
import { it } from "node:test";
import { json, text } from "./command.mjs";

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export function pictureTests(visitor) {
  /** Each box's name, with its size on the screen. */
  const boxes = () =>
    visitor.page.$$eval(".box", (all) =>
      all.map((box) => {
        const { left, right, top, width, height } = box.getBoundingClientRect();
        return {
          name: box.title.replace(/^.*?: /, ""),
          title: box.title,
          left,
          right,
          top,
          width,
          height,
        };
      }),
    );
  const named = async (name) => (await boxes()).find((box) => box.name === name);

  it("opens on the summary, whose links all lead somewhere", async () => {
    await visitor.open("summary new");
    const [largest] = json("report new --measure stack");
    const names = await visitor.page.$$eval(".ranking .name", (all) => all.map((it) => it.title));
    assert(names.includes(largest.function));
    for (const { hash } of await visitor.links(".heading a, .ranking li:first-child a")) {
      await visitor.go(hash);
      assert.equal(await visitor.text("[role=alert]"), "", hash);
      assert((await visitor.texts(".rows tbody tr, .stacked .whole, .chosen")).length > 0, hash);
    }
  });

  it("opens on all that the summary prints", async () => {
    const words = (text) =>
      text.replace(/<[^ ]*>|\([^ ]*\)/g, "").match(/\d[\d.,]*\d|[A-Za-z]{4,}/g) ?? [];
    for (const input of ["new", "old new", "small floats --config firmware/dropstat.toml"]) {
      await visitor.open(`summary ${input}`);
      await visitor.page.$$eval("details", (all) => all.map((it) => it.toggleAttribute("open")));
      await visitor.page.waitForFunction(() => !document.querySelector("summary:only-child"));
      const titles = await visitor.page.$$eval("[title]", (all) => all.map((it) => it.title));
      const shown = (await visitor.text("body > header, #view")) + titles.join();
      for (const line of text(`summary ${input}`).split("\n").slice(1)) {
        const lacking = words(line.replace(/ {2}dropstat .*/, "")).filter(
          (it) => !shown.includes(it),
        );
        assert.deepEqual(lacking, [], line);
      }
    }
  });

  it("marks the decisions that changed, and gives each line an address", async () => {
    const [change] = json("why lib/loops.c:4 old new");
    await visitor.open("summary old new --embed-source", "#view=name&key=function&name=scale");
    await visitor.follow("In the source");
    assert.match(await visitor.text(".line.changed"), new RegExp(`^4 +for.*${change.change}`, "m"));
    await visitor.navigate(() => visitor.click(".line a", "5"));
    await visitor.page.reload();
    await visitor.page.waitForSelector(".chosen");
    assert.match(await visitor.text(".chosen"), /^5 +to\[i\]/);
    assert.match(await visitor.page.title(), /^scale · lib\/loops.c:5 · Source/);
  });

  it("leads from a header to its includers' lines, and says what touching it costs", async () => {
    await visitor.open("summary new", "#view=name&key=header&name=src/shared.h");
    const [{ nanoseconds }] = json("report new --measure rebuild --where header=src/shared.h");
    const [, cost, unit] = (await visitor.text(".heading")).match(
      /Cost to touchIn all: ([\d.]+) (m?s)/,
    );
    assert(Math.abs((cost * (unit === "s" ? 1e9 : 1e6)) / nanoseconds - 1) < 0.01);
    const lines = (await visitor.links(".rows a")).filter(({ text }) => text === "1");
    assert.equal(lines.length, 2);
    await visitor.go(lines[0].hash);
    assert.match(
      await visitor.text(".chosen"),
      /include src\/shared.h: without this line, the build\s+saves [1-9]/,
    );
  });

  it("draws each include as wide as its cost, and zooms", async () => {
    const chains = json("report new --measure cpu --by header_chain").filter(
      (row) => row.header_chain,
    );
    const cost = (part) =>
      sum(chains.filter((row) => row.header_chain.includes(part)).map((row) => row.nanoseconds));
    await visitor.open("summary new", "#view=flame");
    const [[all], shared] = [await boxes(), await named("src/shared.h")];
    assert(Math.abs(shared.width / all.width - cost("src/shared.h") / cost("")) < 0.005);
    await visitor.follow("shared.h");
    assert(Math.abs((await named("src/shared.h")).width - all.width) < 1);
    await visitor.page.keyboard.press("ArrowDown");
    await visitor.enter();
    assert.equal(new URLSearchParams(await visitor.hash()).getAll("path").length, 2);
    await visitor.follow("Instantiations");
    assert((await boxes()).some((box) => box.name.includes("std::")));
  });

  it("draws a measure from its declaration alone", async () => {
    await visitor.open("summary invented --embed-source", "#view=flame");
    assert.equal((await named("kitchen")).title, "90 joules, 90.0%: kitchen");
    await visitor.follow("Heat");
    const rows = (await visitor.rows()).map(
      (row) => `${row.room} ${row.self} ${row.with_all_inside}`,
    );
    assert.deepEqual(rows, ["oven 70 70", "kitchen 20 90", "house 10 100"]);
    await visitor.go("#view=source&file=../main.rs");
    assert.match(await visitor.text(), /left out: it is not in the build's folders/);
    assert.equal(await visitor.text("pre"), "");
  });

  it("lays a serial build out in one lane, in its order", async () => {
    await visitor.open("summary new", "#view=timeline");
    const jobs = (await boxes()).sort((a, b) => a.left - b.left);
    const units = ["lib/empty.c", "lib/loops.c", "lib/other.c", "src/first.cpp", "src/second.cpp"];
    const order = [...units.flatMap((unit) => [unit, `${unit} (assemble)`]), "a.so (link)"];
    assert.deepEqual(
      jobs.map((job) => job.name),
      order,
    );
    assert.equal(new Set(jobs.map((job) => job.top)).size, 1);
  });

  it("outlines the critical path, and has work wherever it has time", async () => {
    await visitor.open("summary new", "#view=timeline");
    const path = text("summary new").match(/^Critical path.*/m)[0];
    assert((await visitor.text()).includes(path));
    assert.match(
      (await visitor.links(".box.critical")).map(({ title }) => title).join(),
      /a\.so \(link\)/,
    );
    await visitor.go("#view=flame&key=template");
    await visitor.navigate(() => visitor.click('[aria-label="Measure"] a', "Work"));
    assert.match((await boxes())[0].title, /^[\d.]+ [MG], 100.0%/);
  });

  it("has every view for a compiler that uses the C interface", async () => {
    await visitor.open("summary own");
    assert.deepEqual(await visitor.texts('[aria-label="Views"] a'), [
      "Summary",
      "Timeline",
      "Flame graph",
      "Size map",
      "Source",
    ]);
    for (const { hash } of (await visitor.links('[aria-label="Views"] a')).slice(1)) {
      await visitor.go(hash);
      assert((await visitor.texts(".box, .rows tbody tr")).length > 0, hash);
    }
  });

  it("maps size by folder, unit and function", async () => {
    await visitor.open("summary new", "#view=map");
    const bytes = ({ title }) => Number(title.split(" ")[0].replaceAll(",", ""));
    await visitor.follow("src/");
    const units = json("report new --measure size --by unit --unit src/*");
    const shown = await Promise.all(units.map((row) => named(row.unit)));
    assert.deepEqual(
      shown.map(bytes),
      units.map((row) => row.bytes),
    );
    const [first, second] = shown.map((box) => (box.width * box.height) / bytes(box));
    assert(Math.abs(first / second - 1) < 0.02);
    await visitor.follow("first.cpp");
    const [largest] = json("report new --measure size --unit src/first.cpp").filter(
      (row) => row.function,
    );
    assert.equal(bytes(await named(`${largest.function} in src/first.cpp`)), largest.bytes);
  });

  it("puts remarks under their lines, and holds source only on request", async () => {
    const hash = "#view=source&file=lib/loops.c&kind=vectorize";
    const remarks = json(
      "report new --measure remarks --by line,outcome --function scale --where kind=vectorize",
    );
    assert.deepEqual(
      remarks.map((row) => [row.line, row.outcome]),
      [[4, "done"]],
    );
    await visitor.open("summary new", hash);
    assert.match(await visitor.text(".line"), /^4vectorize done/);
    assert.equal(
      await visitor.page.$eval("#data", (it) => JSON.parse(it.textContent).sources),
      null,
    );
    await visitor.open("summary old new --embed-source", hash);
    assert.match(
      await visitor.text(".line"),
      /^4 +for \(int i.*<b>only in the source<\/b> \*\/gained.*vectorize done/m,
    );
  });
}
