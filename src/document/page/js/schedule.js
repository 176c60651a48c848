// Lays a build's processes out in lanes, as its job slots may have run them.

import { texts, unpack } from "./data.js";

/**
 * @typedef {[start: number, end: number, unit: number, host: string, isMissing: boolean]} Step
 *
 * @typedef {object} Job A compile with its assembler, or a link. Times are in microseconds.
 * @property {string} unit
 * @property {"compile" | "assemble" | "link" | "unfinished"} kind
 * @property {number} start
 * @property {number} end
 * @property {number} assembling How long the assembler ran on after the compiler.
 * @property {number} lane
 */

/** A longer pause lies between two runs that share a recording, and is cut out. */
const LONGEST_PAUSE = 60e6;
/** An assembler that starts later than this after a compile is not that compile's. */
const LONGEST_HANDOVER = 5e6;

/** @param {Step[]} steps */
function jobsOf(steps) {
  /** @type {Map<number, Job[]>} */
  const compiles = new Map();
  /** @type {Job[]} */
  const jobs = [];
  // By their ends, each assembler comes after its compiler, even if a pipe joins them.
  for (const [start, end, unit, host, isMissing] of [...steps].sort((a, b) => a[1] - b[1])) {
    const waiting = compiles.get(unit) ?? [];
    const compile = host === "as" ? waiting.pop() : undefined;
    if (compile && start - compile.end < LONGEST_HANDOVER) {
      Object.assign(compile, { assembling: end - compile.end, end });
      continue;
    }
    const kind = isMissing
      ? "unfinished"
      : host === "as"
        ? "assemble"
        : host === "ld"
          ? "link"
          : "compile";
    jobs.push({ unit: texts[unit], kind, start, end, assembling: 0, lane: 0 });
    if (kind === "compile") compiles.set(unit, [...waiting, jobs[jobs.length - 1]]);
  }
  return jobs.sort((a, b) => a.start - b.start);
}

/** @param {import("./data.js").Packed} steps */
export function schedule(steps) {
  const jobs = jobsOf(/** @type {Step[]} */ (unpack(steps)));
  /** @type {number[]} */
  const laneEnds = [];
  let [length, cut, busy] = [0, 0, 0];
  for (const job of jobs) {
    if (job.start - cut - length > LONGEST_PAUSE) cut = job.start - length;
    job.start -= cut;
    job.end -= cut;
    const free = laneEnds.findIndex((end) => end <= job.start);
    job.lane = free < 0 ? laneEnds.length : free;
    laneEnds[job.lane] = job.end;
    length = Math.max(length, job.end);
    busy += job.end - job.start;
  }
  return { jobs, lanes: laneEnds.length, length, cut, busy };
}
