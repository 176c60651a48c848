// Uses a page in a real browser, as a reader would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { pageOf } from "./command.mjs";

const puppeteer = createRequire(import.meta.url)("puppeteer-core");

/** The machine may be busy. */
const PATIENCE = 300_000;

export class Visitor {
  errors = [];

  async start(program) {
    const isFirefox = program.startsWith("firefox");
    this.browser = await puppeteer.launch({
      browser: isFirefox ? "firefox" : "chrome",
      executablePath: execFileSync("which", [program], { encoding: "utf8" }).trim(),
      // The sandbox does not start as root, which is how containers run tests.
      args: isFirefox ? [] : ["--no-sandbox", "--disable-gpu"],
      defaultViewport: { width: 1200, height: 700 },
      timeout: PATIENCE,
      protocolTimeout: PATIENCE,
    });
    this.page = await this.browser.newPage();
    this.page.setDefaultTimeout(PATIENCE);
    this.page.on("pageerror", (error) => this.errors.push(error));
  }

  stop = () => this.browser?.close();

  /** Loads the page that a command writes. */
  async open(line, hash = "") {
    await this.page.goto("about:blank");
    await this.page.goto(pageOf(line) + hash);
    await this.page.waitForSelector("#view, #history");
    assert.deepEqual(this.errors.splice(0), []);
  }

  /** Does something that changes the address, and waits for the new view. */
  async navigate(action) {
    await this.page.evaluate(() => {
      window.arrival = new Promise((done) =>
        addEventListener("hashchange", () => done(), { once: true }),
      );
    });
    await action();
    await this.page.evaluate(() => window.arrival);
    assert.deepEqual(this.errors.splice(0), []);
  }

  async go(hash) {
    if (hash === (await this.hash())) return;
    await this.navigate(() => this.page.evaluate((hash) => location.assign(hash), hash));
  }

  hash = () => this.page.evaluate(() => location.hash);
  back = () => this.navigate(() => this.page.evaluate(() => history.back()));
  enter = () => this.navigate(() => this.page.keyboard.press("Enter"));
  focused = () => this.page.evaluate(() => document.activeElement.textContent);
  texts = (selector) => this.page.$$eval(selector, (all) => all.map((it) => it.textContent));
  text = async (selector = "#view") => (await this.texts(selector)).join("\n");

  /** Each link's text, tooltip and address. */
  links = (selector) =>
    this.page.$$eval(selector, (all) =>
      all.map(({ textContent, title, hash }) => ({ text: textContent, title, hash })),
    );

  /** Clicks the first of some elements whose text starts so. */
  async click(selector, start) {
    const at = (await this.texts(selector)).findIndex((text) => text.startsWith(start));
    assert(at >= 0, `no ${selector} starts with ${start}`);
    await this.page.$$eval(selector, (all, at) => all[at].click(), at);
  }

  follow = (start) => this.navigate(() => this.click("a", start));

  /** The first table's headings of names. */
  keys = () =>
    this.page.evaluate(() =>
      [...(document.querySelector(".rows")?.querySelectorAll("th.key") ?? [])].map((it) =>
        it.textContent.replaceAll(" ", "_"),
      ),
    );

  /** A table's rows by their headings: whole names, and exact numbers from the tooltips. */
  rows = (number = 0) =>
    this.page.evaluate((number) => {
      const table = document.querySelectorAll(".rows")[number] ?? document.createElement("table");
      const headings = [...table.querySelectorAll("th")].map((it) => it.textContent);
      const value = (cell) =>
        cell.matches(".key")
          ? (cell.querySelector(".name")?.title ?? "")
          : cell.title.replaceAll(",", "");
      return [...table.querySelectorAll("tbody tr")].map(({ cells }) =>
        Object.fromEntries(
          headings.map((heading, at) => [heading.replaceAll(" ", "_"), value(cells[at])]),
        ),
      );
    }, number);
}
