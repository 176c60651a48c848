// How long a page takes to load and draw a view, in each browser. Each figure is the best of three.

import { Visitor } from "../../tests/page/visitor.mjs";

const VIEWS = {
  "the summary": "",
  "time by function": "#view=table&measure=time&by=function",
  "counts by function": "#view=table&measure=count&by=function",
  "a search": "#find=copy599_g199",
};

for (const browser of ["chromium", "firefox-esr"]) {
  const visitor = new Visitor();
  await visitor.start(browser);
  const { page } = visitor;
  const figures = [];
  for (const [view, hash] of Object.entries(VIEWS)) {
    const times = [];
    for (let round = 0; round < 3; round++) {
      await page.goto("about:blank");
      await page.goto(`file://${process.argv[2]}${hash}`);
      times.push(await page.$eval("#view .name", (name) => name.offsetWidth && performance.now()));
    }
    figures.push(`${view} in ${(Math.min(...times) / 1000).toFixed(2)} s`);
  }
  console.log(`    ${browser} opens ${figures.join(", ")}`);
  await visitor.stop();
}
