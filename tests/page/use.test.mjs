// Links, history, search, the keyboard and narrow screens.

import assert from "node:assert/strict";
import { it } from "node:test";
import { json } from "./command.mjs";

export function useTests(visitor) {
  const state = async () => ({
    rows: await visitor.rows(),
    controls: await visitor.page.$$eval("#view input", (all) =>
      all.map((it) => [it.value, it.checked]),
    ),
  });

  it("keeps the filter, order and toggles through Back and reload", async () => {
    await visitor.open("report new");
    const atFirst = await state();
    await visitor.page.type("[name=filter]", "RPO num");
    await visitor.click("label", " GCC's bookkeeping");
    await visitor.click("th button", "counter");
    const chosen = await state();
    const counters = chosen.rows.map((row) => row.counter);
    assert(counters.length > 1 && counters.every((name) => /RPO.*num/.test(name)));
    assert.deepEqual(counters, counters.toSorted());
    assert.notDeepEqual(chosen, atFirst);

    await visitor.follow(counters[0]);
    await visitor.back();
    assert.deepEqual(await state(), chosen);
    await visitor.page.reload();
    await visitor.page.waitForSelector("#view");
    assert.deepEqual(await state(), chosen);
  });

  it("comes back to the same place, and gives each view its own title", async () => {
    const { page } = visitor;
    await visitor.open("summary new", "#view=table&measure=work&by=header");
    const place = () => page.evaluate(() => [Math.round(scrollY), document.activeElement.hash]);
    await page.$$eval(".rows a", (all) => all[45].focus());
    await page.evaluate(() => scrollBy(0, 77));
    const before = await place();
    await visitor.enter();
    await visitor.back();
    assert(before[0] > 77);
    assert.deepEqual(await place(), before);

    const titles = [];
    for (const { hash } of await visitor.links(".top a")) {
      await visitor.go(hash);
      titles.push(await page.title());
    }
    assert.equal(new Set(titles).size, titles.length);
  });

  it("opens a link by its names in another page, or says that it cannot", async () => {
    await visitor.open("report new", "#by=function");
    await visitor.follow("scale");
    const link = await visitor.hash();
    await visitor.open("report old --unit lib/*", link);
    const expected = json("report old --function scale").filter(
      (row) => !row.counter.startsWith("RPO"),
    );
    assert.deepEqual(
      (await visitor.rows()).map((row) => Number(row.count)),
      expected.map((row) => row.count),
    );
    await visitor.open("report awkward", link);
    assert.equal(await visitor.text("[role=alert]"), "This page has no function called scale.");
  });

  it("finds a name of any kind with one search", async () => {
    await visitor.open("summary new");
    for (const [query, expected] of [
      ["eliminated", "counterEliminated"],
      ["loops", "unitlib/loops.c"],
      ["UNBOUNDED", "functionunbounded"],
      ["shared.h", "headersrc/shared.h"],
    ]) {
      await visitor.go(`#find=${query}`);
      assert.equal((await visitor.texts(".found li"))[0], expected);
    }
    await visitor.go("#find=scale");
    await visitor.follow("scale");
    const size = json("report new --measure size --function scale")[0].bytes;
    assert.match(await visitor.text(".heading"), new RegExp(`^SizeIn all: ${size} bytes$`, "m"));
  });

  it("reaches a counter's top function with a few keys", async () => {
    const { keyboard } = visitor.page;
    const [first, second] = json("report new --pass fre --counter Eliminated --by function");
    await visitor.open("summary new");
    await keyboard.type("/Eliminated");
    await visitor.enter();
    assert.equal(await visitor.focused(), "fre");
    await visitor.enter();
    const focusedName = () => visitor.page.$eval(":focus .name", (name) => name.title);
    assert.equal(await focusedName(), first.function);
    await keyboard.press("ArrowDown");
    assert.equal(await focusedName(), second.function);
    await visitor.enter();
    await visitor.back();
    assert.equal(await focusedName(), second.function);
  });

  it("keeps names as text and counts exact", async () => {
    await visitor.open("report awkward --by function");
    const rows = await visitor.rows();
    assert.deepEqual(
      rows.map((row) => row.count),
      Array.from({ length: 8 }, (_, at) => String(2n ** 63n - 2n - BigInt(at))),
    );
    assert.equal(rows[0].function, json("report awkward --by function")[0].function);
    assert.equal(await visitor.page.evaluate(() => document.images.length), 0);
    assert.match(await visitor.text(".histograms"), /fre: Depth12mean 12\.0/);
    for (const [at, { hash }] of (await visitor.links(".rows a")).entries()) {
      await visitor.go(hash);
      assert.equal((await visitor.rows())[0].count, rows[at].count, hash);
    }
  });

  it("fits every view into 400 pixels, and gives names the whole width", async () => {
    await visitor.page.setViewport({ width: 400, height: 700 });
    await visitor.open("summary old new --embed-source");
    const views = (await visitor.links(".top a")).map(({ hash }) => hash);
    const more = [
      "#view=name&key=unit&name=src/first.cpp",
      "#view=source&file=src/shared.h",
      "#find=tree",
      "#view=name&key=header&name=src/shared.h",
    ];
    for (const hash of [...views, ...more, "#view=table&measure=cpu&by=template&show=all"]) {
      await visitor.go(hash);
      const excess = await visitor.page.$eval("html", (it) => it.scrollWidth - it.clientWidth);
      assert(excess <= 0, hash);
    }
    await visitor.go("#view=table&measure=size");
    const widths = await visitor.page.$$eval("td.key", (all) => all.map((it) => it.offsetWidth));
    assert(Math.max(...widths) > 320);
    await visitor.page.setViewport({ width: 1200, height: 700 });
  });
}
