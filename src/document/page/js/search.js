// One search for any name in the page.

import { html } from "../vendor/libraries.js";
import { nameHref, setting } from "./address.js";
import { byKey, data, texts } from "./data.js";
import { counted, spoken } from "./format.js";
import { card, name, paging } from "./parts.js";

/** Where names are equally good matches, these keys come first. */
const ORDER = ["unit", "function", "counter", "pass", "header", "file", "family", "template"];
/** A name that is already found under the second key is not listed again under the first. */
const REPEATS = new Map([
  ["source", "function"],
  ["written_in", "function"],
  ["instance", "pass"],
]);

/** @type {string[] | undefined} */
let lowerCase;

/** Tests whether each word of the query is in one of some names. @param {string} query @returns {(names: number[]) => boolean} */
export function matcher(query) {
  const words = query.toLowerCase().split(" ").filter(Boolean);
  if (words.length === 0) return () => true;
  lowerCase ??= texts.map((text) => text.toLowerCase());
  const lower = lowerCase;
  return (names) => words.every((word) => names.some((name) => lower[name].includes(word)));
}

/** Lower is better: the whole name, a whole word of it, the start of a word, any part. @param {string} text @param {string} query */
function distance(text, query) {
  const at = text.indexOf(query);
  const isWordPart = (/** @type {number} */ place) => /\w/.test(text.charAt(place));
  if (text === query) return 0;
  if (at < 0 || isWordPart(at - 1)) return 3;
  return isWordPart(at + query.length) ? 2 : 1;
}

/** @param {string} query */
function find(query) {
  const [matches, wanted] = [matcher(query), query.trim().toLowerCase()];
  const named = data.measures.flatMap(({ keys, numberKeys }) =>
    keys.filter((key) => !numberKeys.includes(key)),
  );
  const keys = [...new Set([...ORDER, ...named])].filter(
    (key) => key === "unit" || named.includes(key),
  );
  const hits = new Map(
    keys.map((key) => [key, new Set(byKey[key].filter((name) => matches([name])))]),
  );
  const found = [...hits].flatMap(([key, names]) => {
    const listed = hits.get(REPEATS.get(key) ?? "");
    const fresh = [...names].filter((name) => !listed?.has(name));
    return fresh.map((name) => ({
      key,
      text: texts[name],
      distance: distance(texts[name].toLowerCase(), wanted),
    }));
  });
  return found.sort((a, b) => a.distance - b.distance || a.text.length - b.text.length);
}

export function searchView() {
  const found = find(setting("find"));
  const { limit, more } = paging(found.length);
  const items = found
    .slice(0, limit)
    .map(
      ({ key, text }) =>
        html`<li><span class="tag">${spoken(key)}</span><a href=${nameHref(key, text)}>${name(key, text)}</a></li>`,
    );
  const title = found.length > 0 ? counted(found.length, "name") : "No name matches";
  return card(html`<span role="status">${title}</span>`, [
    html`<ul class="found" data-arrows>${items}</ul>`,
    more,
  ]);
}
