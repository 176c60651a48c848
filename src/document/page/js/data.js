// What the command wrote into the page. A name goes by its place in one list, where 0 is empty.

import { inflateSync } from "../vendor/libraries.js";

/**
 * @typedef {string} Packed JSON, deflated, in Base64.
 * @typedef {number | string} Exact A string where a number would be rounded.
 *
 * @typedef {object} Data
 * @property {import("./summary.js").Summary | null} summary
 * @property {string[]} warnings
 * @property {string | null} by The keys of the first table, if there is no summary.
 * @property {{table: string, summary: string, why: string}} commands Each has the page's paths.
 * @property {Packed} names
 * @property {Build[]} builds One, or the old and the new. Whatever has sides follows this order.
 * @property {Measure[]} measures
 * @property {{program: string, region: string, capacity: number | null, budget: number | null}[]} regions
 * @property {Stacks[]} stacks Of the newest build's programs.
 * @property {[how: string, before: string, after: string][]} holds The words around a symbol's keeper.
 * @property {Packed} decisions The optimiser's, that differ between the builds.
 * @property {Group[]} groups
 * @property {Record<string, Source> | null} sources By file, if they were asked for.
 *
 * @typedef {object} Group Lines that save only together.
 * @property {[file: string, line: number, header: string][]} lines
 * @property {number} saving
 * @property {number} compiles
 *
 * @typedef {{program: string, entries: Entry[], calls: Packed}} Stacks
 * @typedef {object} Entry An entry point, or a function that may be one.
 * @property {string} function
 * @property {[stack: number, context: number] | null} limit
 * @property {[name: string, trouble: string][]} unknowns
 * @property {number} moreUnknowns
 * @property {string[]} settings The lines that would settle those.
 *
 * @typedef {object} Build
 * @property {number[]} units
 * @property {boolean} isCut Whether long pauses are cut out of its steps.
 * @property {Packed | null} steps Its processes, if it is known when they ran.
 * @property {string[]} schedule Its critical path and idle cores, in words.
 *
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} unit
 * @property {string[]} about What follows "These are".
 * @property {string | null} warning Why the two builds' figures cannot be compared.
 * @property {boolean} isExact
 * @property {boolean} isOfCounters
 * @property {boolean} isSampled
 * @property {boolean} isMaximum
 * @property {boolean} hasCopies
 * @property {boolean} hasOverlaps Whether different rows count the same thing.
 * @property {string | null} externalKey The key that tells the rows of system headers.
 * @property {string[][]} frameKeys For each chain, the keys that name its frames, the finest first.
 * @property {number[]} namesakes The names that unrelated functions share.
 * @property {{commits: number, changes: [header: number, times: number][]} | null} churn
 * @property {string[]} flags In the order of their bits.
 * @property {string[]} keys
 * @property {string[]} numberKeys
 * @property {string[]} usualKeys
 * @property {string[]} counterKeys Rows that differ in these count unlike things.
 * @property {number[]} bookkeeping The counters that are set aside.
 * @property {[pass: number, counter: number][]} oneSided What only one of two compilers counted.
 * @property {Slice[]} slices
 * @property {{key: string, folded: number, frames: Packed}[]} trees
 *
 * @typedef {object} Slice The measure by some of its keys.
 * @property {string[]} keys
 * @property {"frames" | "inclusive" | "whole" | "largest"} kind The first two have totals along
 *   their first key, and so may be grouped by any keys with that one. The last may not be grouped.
 * @property {string[][]} needs It answers only if one key of each of these is shown.
 * @property {number} length
 * @property {Packed[]} sides
 *
 * @typedef {{lines?: Packed, isNewer?: boolean, why?: string}} Source
 */

/** Which comparison of a history is on show. */
export const step = document.getElementById("data")
  ? ""
  : (new URLSearchParams(location.hash.slice(1)).get("step") ?? "");

/** @type {Data} */
export const data = JSON.parse(document.getElementById(`data${step}`)?.textContent ?? "");
export const isDiff = data.builds.length === 2;

/** @type {Map<Packed, unknown>} */
const unpacked = new Map();

/** @param {Packed} packed */
export function unpack(packed) {
  if (!unpacked.has(packed)) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    unpacked.set(packed, JSON.parse(new TextDecoder().decode(inflateSync(bytes))));
  }
  return unpacked.get(packed);
}

/** The texts are in alphabetical order. */
export const { texts, byKey } = /** @type {{texts: string[], byKey: Record<string, number[]>}} */ (
  unpack(data.names)
);

/** @param {string} key @param {string} text */
export function findName(key, text) {
  if (!Object.hasOwn(byKey, key)) return undefined;
  return text === "" ? 0 : byKey[key].find((name) => texts[name] === text);
}

/** @param {string | null} name */
export const findMeasure = (name) => data.measures.find((measure) => measure.name === name);

/** Works a thing out when it is first wanted. @template T @param {() => T} work */
export function once(work) {
  const remember = /** @type {typeof memory<T>} */ (memory)();
  return () => remember([], work);
}

/**
 * Remembers the latest answer, so that typing or sorting does not work it out again.
 * @template T
 * @returns {(question: unknown[], work: () => T) => T}
 */
export function memory() {
  /** @type {{question: string, answer: T} | undefined} */
  let latest;
  return (parts, work) => {
    const question = JSON.stringify(parts);
    if (latest?.question !== question) latest = { question, answer: work() };
    return latest.answer;
  };
}
