// Opens each file in speedscope, and prints what it made of them: for each file, each lane's
// stacks with their own weights. Its importer exists only inside its page, so that needs a browser.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";

const require = createRequire(import.meta.url);
/** The machine may be busy. */
const PATIENCE = 300_000;

async function open(browser, file) {
  const contents = [basename(file), readFileSync(file).toString("base64")];
  writeFileSync(`${file}.js`, `speedscope.loadFileFromBase64(...${JSON.stringify(contents)})`);
  const page = await browser.newPage();
  // The importer mends spans that overlap, and only warns of them.
  const complaints = [];
  page.on("console", (message) => {
    if (["warn", "error"].includes(message.type()) && !message.text().includes("GL")) {
      complaints.push(message.text());
    }
  });
  page.on("dialog", (dialog) => {
    throw new Error(dialog.message());
  });
  const application = require.resolve("speedscope/dist/release/index.html");
  await page.goto(`file://${application}#localProfilePath=${file}.js`, { timeout: PATIENCE });
  await page.evaluate(() => {
    URL.createObjectURL = (blob) => {
      window.saved = blob;
      return "#";
    };
    HTMLAnchorElement.prototype.click = () => {};
  });
  const save = () => {
    window.dispatchEvent(new KeyboardEvent("keydown", { key: "s", ctrlKey: true }));
    return window.saved !== undefined;
  };
  await page.waitForFunction(save, { polling: 200, timeout: PATIENCE });
  const { profiles, shared } = JSON.parse(await page.evaluate(() => window.saved.text()));
  await page.close();
  return { complaints, lanes: profiles.map((profile) => stacks(profile, shared.frames)) };
}

function stacks({ events }, frames) {
  const found = [];
  const stack = [];
  let last = 0;
  for (const { type, frame, at } of events) {
    if (stack.length > 0 && at > last) found.push([[...stack], at - last]);
    // It shows a span's arguments after its name.
    if (type === "O") stack.push(frames[frame].name.split(' {"')[0]);
    else stack.pop();
    last = at;
  }
  return found;
}

const browser = await require("puppeteer-core").launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  // The sandbox does not start as root, which is how containers run tests. The page needs WebGL.
  args: ["--no-sandbox", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  defaultViewport: { width: 300, height: 200 },
  timeout: PATIENCE,
  protocolTimeout: PATIENCE,
});
try {
  const opened = [];
  for (const file of process.argv.slice(2)) opened.push(await open(browser, file));
  console.log(JSON.stringify(opened));
} finally {
  await browser.close();
}
