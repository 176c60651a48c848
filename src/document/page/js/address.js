// All that is on show is in the address, by name. So Back and reload work, and a link still
// holds after the page has been written again.

import { data, step } from "./data.js";

/** @typedef {Record<string, string | string[] | null | undefined>} Settings */

/** Starts a setting that narrows a table to one name: `in.unit=lvm.c`. */
const SCOPE = "in.";

export const settings = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export const setting = (name) => settings().get(name) ?? "";

export const currentView = () => setting("view") || (data.summary ? "summary" : "table");

/** @param {Settings} changes @param {URLSearchParams} [from] */
export function href(changes, from = new URLSearchParams(step ? { step } : {})) {
  for (const [name, values] of Object.entries(changes)) {
    from.delete(name);
    for (const value of [values ?? []].flat()) from.append(name, value);
  }
  return `#${from}`;
}

/** The present address, with these changes. @param {Settings} changes */
export const changed = (changes) => href(changes, settings());

/** Changes what is on show without a step in the history. @param {Settings} changes */
export function update(changes) {
  history.replaceState(history.state, "", changed(changes));
  dispatchEvent(new Event("redraw"));
}

/** @returns {[key: string, text: string][]} */
export function scopeTexts() {
  const scoped = [...new Map(settings())].filter(([name]) => name.startsWith(SCOPE));
  return scoped.map(([name, text]) => [name.slice(SCOPE.length), text]);
}

/** @param {string} measure @param {string[][]} scope Keys with texts. @param {Settings} [more] */
export function tableHref(measure, scope, more) {
  const scoped = Object.fromEntries(scope.map(([key, text]) => [SCOPE + key, text]));
  return href({ view: "table", measure, ...scoped, ...more });
}

/** All that the page knows of one name. @param {string} key @param {string} name */
export function nameHref(key, name) {
  const measures = data.measures.filter((measure) => measure.keys.includes(key));
  return measures.length === 1
    ? tableHref(measures[0].name, [[key, name]])
    : href({ view: "name", key, name });
}
