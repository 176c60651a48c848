// The commands that give what the page shows, or what it cannot.

import { html } from "../vendor/libraries.js";
import { data, texts } from "./data.js";

/** One argument of a shell. @param {string} text */
const word = (text) => (/^[\w/.,+=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** A pattern that matches the name, and is neither an option nor an exclusion. @param {string} text */
const literal = (text) => text.replace(/^[-!]/, "?");

/** @param {string} measure @param {import("./rows.js").Scope} scope @param {string[]} by @param {boolean} [isByTotal] */
export function tableCommand(measure, scope, by, isByTotal) {
  const keys = [...scope.map(([key]) => key), ...by];
  const filters = scope.map(([key, name]) => `--where ${word(`${key}=${literal(texts[name])}`)}`);
  return [
    `${data.commands.table} --measure ${word(measure)}`,
    ...(keys.length > 0 ? [`--by ${word(keys.join())}`] : []),
    ...filters,
    ...(isByTotal && data.builds.length === 1 ? ["--sort total"] : []),
  ].join(" ");
}

/** @param {string} name */
export const whyCommand = (name) =>
  data.commands.why.replace("why", () => `why ${word(literal(name))}`);

/** @param {string} words @param {string} command */
export const toRun = (words, command) =>
  html`<p class="muted notes">${words} <code>${command}</code></p>`;
