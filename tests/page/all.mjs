// Runs every test in each browser. The working folder holds the recordings that main.rs made.

import { after, before, describe } from "node:test";
import { pictureTests } from "./pictures.test.mjs";
import { rowTests } from "./rows.test.mjs";
import { useTests } from "./use.test.mjs";
import { Visitor } from "./visitor.mjs";

for (const browser of ["chromium", "firefox-esr"]) {
  describe(browser, () => {
    const visitor = new Visitor();
    before(() => visitor.start(browser));
    after(() => visitor.stop());
    for (const tests of [rowTests, useTests, pictureTests]) tests(visitor);
  });
}
