// Runs the tests in each browser. The working folder holds the recordings that main.rs made.

import { after, before, describe } from "node:test";
import { pictureTests } from "./pictures.test.mjs";
import { programTests } from "./programs.test.mjs";
import { randomTests } from "./random.test.mjs";
import { rowTests } from "./rows.test.mjs";
import { useTests } from "./use.test.mjs";
import { Visitor } from "./visitor.mjs";

// The script adds up alike in any browser, so the slower one takes only what is drawn and used.
const BROWSERS = {
  chromium: [rowTests, randomTests, useTests, pictureTests, programTests],
  "firefox-esr": [useTests, programTests],
};

for (const [browser, all] of Object.entries(BROWSERS)) {
  describe(browser, () => {
    const visitor = new Visitor();
    before(() => visitor.start(browser));
    after(() => visitor.stop());
    for (const tests of all) tests(visitor);
  });
}
