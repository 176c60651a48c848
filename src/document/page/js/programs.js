// Each linked program's regions and stacks.

import { toRun } from "./commands.js";
import { data } from "./data.js";
import { paging } from "./parts.js";
import { programs, regionCard } from "./regions.js";
import { stackCard } from "./stacks.js";

export const hasPrograms = data.regions.length > 0 || data.stacks.length > 0;

/** In the order of their regions' need of a look. */
export const programNames = () => [
  ...new Set([
    ...programs().map(([{ program }]) => program),
    ...data.stacks.map((it) => it.program),
  ]),
];

/** @param {string} name @param {number} [mostStacks] */
export function programCards(name, mostStacks) {
  const regions = programs().find(([{ program }]) => program === name);
  const stacks = data.stacks.find(({ program }) => program === name);
  return [regions && regionCard(regions), stacks && stackCard(stacks, mostStacks)];
}

export function programsView() {
  const { limit, more } = paging(programNames().length, 10);
  const lacksStacks = data.summary && data.stacks.length === 0;
  return [
    programNames()
      .slice(0, limit)
      .map((name) => programCards(name)),
    more,
    lacksStacks &&
      toRun(
        "For the depths of stacks and what keeps each symbol, record with",
        "dropstat run --image",
      ),
  ];
}
