// The summary, the flame graph, the timeline, the size map and the source.

import assert from "node:assert/strict";
import { it } from "node:test";
import { json } from "./command.mjs";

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
      assert((await visitor.texts(".rows tbody tr, .stacked .whole")).length > 0, hash);
    }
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
    const units = ["lib/empty.c", "lib/loops.c", "src/first.cpp", "src/second.cpp"];
    const order = [...units.flatMap((unit) => [unit, `${unit} (assemble)`]), "a.so (link)"];
    assert.deepEqual(
      jobs.map((job) => job.name),
      order,
    );
    assert.equal(new Set(jobs.map((job) => job.top)).size, 1);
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
      /^4 +for \(int i.*<b>only in the source<\/b> \*\/vectorize done/m,
    );
  });
}
