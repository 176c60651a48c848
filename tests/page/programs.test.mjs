// Linked programs, and the steps of a history.

import assert from "node:assert/strict";
import { it } from "node:test";
import { json, text } from "./command.mjs";

const SETTINGS = "--config firmware/dropstat.toml";

export function programTests(visitor) {
  /** Each one's width, as a part of its gauge's. */
  const widths = (selector) =>
    visitor.page.$$eval(selector, (all) =>
      all.map((it) => it.getBoundingClientRect().width / it.parentElement.clientWidth),
    );
  const flash = (build) => json(`report ${build} --measure image --where region=FLASH`)[0].bytes;

  it("draws each region against its capacity and its budget", async () => {
    await visitor.open(`summary small floats ${SETTINGS}`);
    const [figures] = await visitor.texts(".gauges .heading");
    assert(
      figures.endsWith(`budget 8,192, over by ${(flash("floats") - 8192).toLocaleString("en")}`),
      figures,
    );
    const capacity = Number(figures.match(/% of ([\d,]+)/)[1].replaceAll(",", ""));
    assert(Math.abs((await widths(".used.over"))[0] - flash("floats") / capacity) < 0.002);
  });

  it("maps the image, and says what keeps a symbol in it", async () => {
    await visitor.open("summary floats", "#view=map&measure=image&path=FLASH");
    const [{ function: largest }] = json(
      "report floats --measure image --by function --where region=FLASH",
    ).filter((row) => row.function.startsWith("_"));
    await visitor.navigate(() =>
      visitor.page.$eval(`.leaf[title*=": ${largest} in"]`, (box) => box.click()),
    );
    const printed = text(`why ${largest} floats`).match(/(?<=^ +)\S+ is (asked|kept).*/gm);
    assert.deepEqual(await visitor.texts(".holds li"), printed);
  });

  it("draws an entry point's deepest calls against its stack, and marks what is not known", async () => {
    const [{ bytes, path }] = json(`report small --measure depth ${SETTINGS}`);
    await visitor.open(`summary small ${SETTINGS}`, "#view=programs");
    const frames = await widths("a.box");
    assert.equal(frames.length, path.split(" → ").length);
    assert(Math.abs(frames.reduce((a, b) => a + b) - bytes / 1024) < 0.005);
    assert.deepEqual(await widths(".box.unknown"), []);

    await visitor.open("summary small", "#view=name&key=function&name=reset");
    assert.equal((await widths(".box.unknown")).length, 1);
    const unknowns = await visitor.texts("ul.calls li");
    assert(unknowns.includes("?sum is recursive"), unknowns.join());
    assert(unknowns.includes("?reply calls through a pointer"), unknowns.join());
  });

  it("opens the comparison at a step of a history, and comes back", async () => {
    const { page } = visitor;
    await visitor.open("history small small floats --measure image");
    await page.click("circle.step");
    await page.waitForSelector("#view");
    assert.match(await page.title(), /^Summary · small → floats/);
    assert(
      (await visitor.text(".gauges")).includes(
        [flash("small"), flash("floats")].map((it) => it.toLocaleString("en")).join(" → "),
      ),
    );
    await visitor.navigate(() => visitor.click('[aria-label="Measures"] a', "Image"));
    assert.equal(Number((await visitor.rows())[0].new), flash("floats"));
    await visitor.click("a", "History");
    await page.waitForSelector("circle.step");
  });
}
