// Which names and rows have a place in the source, and the links to there.

import { html } from "../vendor/libraries.js";
import { href } from "./address.js";
import { byKey, data, findMeasure, findName, once, texts } from "./data.js";
import { findSlice, namesUnder } from "./rows.js";

/** What a link may narrow the remarks to. */
export const NARROWING = ["function", "source", "kind", "outcome"];

/** The measure whose rows are verdicts on lines. */
export const remarks = data.measures.find(
  ({ name, keys }) =>
    keys.includes("file") && keys.includes("line") && !["include", "directives"].includes(name),
);
export const includes = findMeasure("include");
export const withSites = data.measures.filter(({ keys }) => keys.includes("site"));
export const hasLines = !!remarks || !!includes || withSites.length > 0;

/** `a.h:12` as its file and its line. @param {string} site */
export const splitSite = (site) => site.match(/^(.+):(\d+)$/)?.slice(1) ?? [];

/** @param {import("./data.js").Measure | undefined} measure @param {string} key */
function textsUnder(measure, key) {
  const slice = measure && findSlice(measure, [], [key]);
  return slice ? [...namesUnder(slice, [], key)].map((name) => texts[name]) : [];
}

const files = once(() => {
  const ofSites = (byKey.site ?? []).map((name) => splitSite(texts[name])[0]);
  return new Set([...textsUnder(remarks, "file"), ...textsUnder(includes, "file"), ...ofSites]);
});
const functions = once(
  () => new Set(["function", "source"].flatMap((key) => textsUnder(remarks, key))),
);

/** @param {string} file @param {string | number} line */
export const lineHref = (file, line) => href({ view: "source", file, line: String(line) });

/** Where the row with these names is in the source, if that is known. @param {Record<string, string>} names */
export function placeHref(names) {
  const [file, line] = names.site ? splitSite(names.site) : [names.file, names.line];
  if (!hasLines) return undefined;
  if (file && line) return lineHref(file, line);
  const narrowed = Object.fromEntries(NARROWING.map((key) => [key, names[key] || null]));
  if (names.function || names.source) {
    const isKnown = functions().has(names.function || names.source);
    return isKnown ? href({ view: "source", file: file || null, ...narrowed }) : undefined;
  }
  const whole = [file, names.header, names.unit].find(Boolean);
  return whole && !whole.startsWith("/") && files().has(whole)
    ? href({ view: "source", file: whole, ...narrowed })
    : undefined;
}

/** @param {string[][]} scope Keys with texts. @param {string} [words] */
export function placeLink(scope, words = "In the source") {
  const target = placeHref(Object.fromEntries(scope));
  return target && html`<a class="place" href=${target}>${words}</a>`;
}

/** A sentence of the command's, in which each `a.h:12` is a link. @param {string} text */
export const withLinks = (text) =>
  text.split(/([^\s(]+:\d+)/).map((part, at) => {
    const [file, line] = at % 2 === 1 && hasLines ? splitSite(part) : [];
    const isKnown = file && findName("file", file) !== undefined;
    return isKnown ? html`<a href=${lineHref(file, line)}>${part}</a>` : part;
  });
