// What there is to say of a function or a header beyond its rows.

import { html } from "../vendor/libraries.js";
import { toRun, whyCommand } from "./commands.js";
import { data, findMeasure, findName, texts } from "./data.js";
import { counted, duration, phrase } from "./format.js";
import { lineLinks } from "./marks.js";
import { card, name } from "./parts.js";
import { findSlice, group, namesUnder } from "./rows.js";
import { callCards, functionLink } from "./stacks.js";

const PROGRAMS_SHOWN = 3;
const CLONES_SHOWN = 2;

const retained = findMeasure("retained");
const HOLD_KEYS = ["program", "kept_by", "how"];
const holds = retained && findSlice(retained, [], ["function", ...HOLD_KEYS]);

/** In the newest build's programs. Of namesakes, the one that retains most comes first. @param {import("./rows.js").Scope} scope */
function holdsOf(scope) {
  const rows = holds ? group(holds, scope, HOLD_KEYS) : [];
  const held = rows.flatMap(({ names, sides }) => {
    const side = sides[sides.length - 1];
    return side.isHeld
      ? { program: names[0], keeper: names[1], how: texts[names[2]], bytes: side.sum }
      : [];
  });
  return held.sort((a, b) => Number(b.bytes - a.bytes) || b.keeper - a.keeper);
}

/** @param {number} symbol */
function keeperCards(symbol) {
  const programs = [...new Set(holdsOf([["function", symbol]]).map(({ program }) => program))];
  return programs.slice(0, PROGRAMS_SHOWN).map((program) => {
    const holdOf = (/** @type {number} */ kept) =>
      holdsOf([
        ["program", program],
        ["function", kept],
      ]).at(0);
    const [steps, seen] = [/** @type {import("./parts.js").Content[]} */ ([]), new Set([0])];
    for (let kept = symbol, hold = holdOf(kept); hold && !seen.has(kept); hold = holdOf(kept)) {
      const [how, keeper] = [hold.how, texts[hold.keeper]];
      const [, before, after] =
        data.holds.find((it) => it[0] === how) ?? data.holds[data.holds.length - 1];
      steps.push(
        html`<li>${name("function", texts[kept], 60)} is ${before}${keeper && functionLink(keeper)}${after}</li>`,
      );
      seen.add(kept);
      kept = hold.keeper;
    }
    return card(
      ["What keeps it linked in ", name("program", texts[program])],
      html`<ol class="holds">${steps}</ol>
        <p class="muted">Without it, ${phrase("bytes", holdOf(symbol)?.bytes ?? 0)} would go, its own included.</p>`,
    );
  });
}

/** @param {string} header */
function headerCard(header) {
  const groups = data.groups.filter(({ lines }) => lines.some((line) => line[2] === header));
  const items = groups.map(
    ({ lines, saving, compiles }) =>
      html`<li><b>${duration(saving)}</b> in ${counted(compiles, "compile")}: ${lineLinks(lines)}</li>`,
  );
  return card(groups.length > 0 ? "Lines that save only together" : "How it gets in", [
    groups.length > 0 && html`<ul class="holds">${items}</ul>`,
    toRun(
      "A line saves nothing while another brings the header in too. For each way in, and what all of them save:",
      whyCommand(header),
    ),
  ]);
}

/** The cards for a name. @param {string} key @param {string} text */
export function details(key, text) {
  const found = findName(key, text);
  if (!found) return [];
  if (key === "header") return findMeasure("include") ? [headerCard(text)] : [];
  const isSource = key === "source" && holds?.keys.includes(key);
  const symbols = holds && isSource ? [...namesUnder(holds, [[key, found]], "function")] : [];
  return (key === "function" ? [found] : symbols.slice(0, CLONES_SHOWN)).flatMap((symbol) => [
    ...keeperCards(symbol),
    ...callCards(texts[symbol]).filter(Boolean).slice(0, PROGRAMS_SHOWN),
  ]);
}
