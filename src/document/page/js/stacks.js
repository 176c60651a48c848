// A function's deepest chain of calls, against its stack.

import { html } from "../vendor/libraries.js";
import { nameHref } from "./address.js";
import { toRun, whyCommand } from "./commands.js";
import { data, findName, unpack } from "./data.js";
import { amount, grouped, ownName, phrase } from "./format.js";
import { card, fold, link, name } from "./parts.js";
import { headroom } from "./regions.js";

/**
 * @typedef {import("./data.js").Stacks} Stacks
 * @typedef {[name: string, bytes: number, times: number, next: number | null]} Step
 * @typedef {[name: string, [first: number, isShort: boolean, troubles: string[]]]} Callee
 */

/** @type {Map<Stacks, Map<string, Callee[1]>>} */
const indexes = new Map();

/** @param {Stacks} program @param {string} start */
function chainOf(program, start) {
  const [steps, callees] = /** @type {[Step[], Callee[]]} */ (unpack(program.calls));
  const index = indexes.get(program) ?? new Map(callees);
  indexes.set(program, index);
  const [first, isShort] = index.get(start) ?? [null];
  const chain = [];
  for (let at = first; at !== null; at = steps[at][3]) {
    const [text, bytes, times] = steps[at];
    chain.push({ text, bytes: bytes * times, times, troubles: index.get(text)?.[2] ?? [] });
  }
  return { chain, isShort, depth: chain.reduce((sum, { bytes }) => sum + bytes, 0) };
}

/** One that is not in the program has nothing to show. @param {string} text */
const functionHref = (text) =>
  findName("function", text) ? nameHref("function", text) : undefined;

/** @param {string} text */
export const functionLink = (text) => link(functionHref(text), name("function", text, 80));

/** @param {Stacks} program @param {string} start */
function calls(program, start) {
  const { chain, isShort } = chainOf(program, start);
  const entry = program.entries.find((it) => it.function === start);
  const steps = chain.map(
    ({ text, bytes, times, troubles }) => html`<li><span class="number">${grouped(bytes)}</span>
      <div>${functionLink(text)}${times > 1 && ` ×${times}`} <span class="unknown">${troubles.join(", ")}</span></div></li>`,
  );
  const unknowns = entry?.unknowns.map(
    ([text, trouble]) =>
      html`<li><span class="number unknown">?</span><div>${functionLink(text)} ${trouble}</div></li>`,
  );
  return html`<ol class="calls">${steps}</ol>
    ${isShort && html`<p>It is a lower bound, since some of what it can call is not known${entry ? ":" : "."}</p>`}
    ${unknowns && html`<ul class="calls">${unknowns}</ul>`}
    ${isShort && entry && html`<p class="muted">To settle it, complete this in dropstat.toml:</p><pre>${entry.settings.join("\n")}</pre>`}
    ${isShort && (!entry || entry.moreUnknowns > 0) && toRun("For all that is not known:", whyCommand(start))}`;
}

/** @param {Stacks} program @param {string} start @param {number} widest The bytes across, if it has no stack of its own. */
function gauge(program, start, widest) {
  const { chain, isShort, depth } = chainOf(program, start);
  const [stack, context = 0] = program.entries.find((it) => it.function === start)?.limit ?? [];
  const scale = Math.max(stack ?? widest, (depth + context) * (isShort ? 1.08 : 1), 1);
  const width = (/** @type {number} */ bytes) => `width:${(100 * bytes) / scale}%`;
  const frames = chain.map(
    (
      { text, bytes, troubles },
      at,
    ) => html`<a href=${functionHref(text)} tabindex="-1" title="${phrase("bytes", bytes)}: ${text}"
      class="box" style="${width(bytes)};background:var(--tint-${troubles.length > 0 ? 3 : 2 * (at % 2)})"><span>${ownName(text)}</span></a>`,
  );
  const left = (stack ?? 0) - context - depth;
  const figures = [
    `${isShort ? "at least " : ""}${phrase("bytes", depth)}`,
    context > 0 && `, and ${amount("bytes", context)} of context`,
    stack !== undefined && [
      `; stack ${amount("bytes", stack)}, `,
      isShort && left >= 0 && "at most ",
      headroom(left),
    ],
  ];
  return html`<div class="heading">${functionLink(start)}<span>${figures}</span></div>
    <div class=${stack === undefined ? "gauge unbounded" : "gauge"}>
      ${frames}
      ${context > 0 && html`<div class="box" style=${width(context)} title="The context of an interrupt or a task switch"><span>context</span></div>`}
      ${isShort && html`<div class="box unknown" style="width:7%" title="What is not known"><span>?</span></div>`}
      ${stack !== undefined && stack < scale && html`<div class="limit" style="left:${(100 * stack) / scale}%" title="The end of the stack"></div>`}
    </div>`;
}

/** The entry points, the tightest first. @param {Stacks} program @param {number} [most] If none has a stack of its own. */
export function stackCard(program, most) {
  const all = program.entries.map(({ function: start, limit }) => {
    const { depth } = chainOf(program, start);
    return { start, depth, left: limit ? limit[0] - limit[1] - depth : -depth };
  });
  if (all.length === 0) return null;
  const hasLimits = program.entries.some(({ limit }) => limit);
  const widest = 1.08 * Math.max(...all.map(({ depth }) => depth));
  const shown = all.sort((a, b) => a.left - b.left).slice(0, hasLimits ? undefined : most);
  const rows = shown.map(
    ({ start }) => html`<li>${gauge(program, start, widest)}
      ${fold(`${program.program} ${start}`, "Its deepest calls", () => calls(program, start))}</li>`,
  );
  return card(
    [
      hasLimits ? "Stacks of entry points in " : "Deepest stacks in ",
      name("program", program.program),
    ],
    html`<ul class="gauges">${rows}</ul>`,
  );
}

/** One for each program that has the function. @param {string} start */
export const callCards = (start) =>
  data.stacks.map((program) => {
    const { chain, depth } = chainOf(program, start);
    return (
      chain.length > 0 &&
      card(
        ["Its deepest calls in ", name("program", program.program)],
        html`<div class="gauges">${gauge(program, start, 1.08 * depth)}</div>${calls(program, start)}`,
      )
    );
  });
