// The command's own output, which is what a page must agree with.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

const outputs = new Map();
const pages = new Map();

/** The arguments are split at spaces. */
export function text(line) {
  const options = { encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "pipe"] };
  if (!outputs.has(line))
    outputs.set(line, execFileSync(process.env.COMMAND, line.split(" "), options));
  return outputs.get(line);
}

export const json = (line) => JSON.parse(text(`${line} --format json`));

/** The address of the page that a command writes. */
export function pageOf(line) {
  if (!pages.has(line)) pages.set(line, resolve(`page${pages.size}.html`));
  text(`${line} --html ${pages.get(line)}`);
  return `file://${pages.get(line)}`;
}
