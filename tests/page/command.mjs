// The command's own output, which is what a page must agree with.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const outputs = new Map();
const pages = new Map();

/** The arguments are split at spaces. */
export function text(line) {
  const options = { encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "pipe"] };
  if (!outputs.has(line)) {
    const { status, stdout, stderr } = spawnSync(process.env.COMMAND, line.split(" "), options);
    assert(status === 0 || (status === 1 && stderr.includes("tripped")), `${line}: ${stderr}`);
    outputs.set(line, stdout);
  }
  return outputs.get(line);
}

export const json = (line) => JSON.parse(text(`${line} --format json`));

/** The address of the page that a command writes. */
export function pageOf(line) {
  if (!pages.has(line)) pages.set(line, resolve(`page${pages.size}.html`));
  text(`${line} --html ${pages.get(line)}`);
  return `file://${pages.get(line)}`;
}
