// What the flame graph and the size map share: a tree of names to zoom into.

import { hierarchy } from "../vendor/libraries.js";
import { changed, setting, settings } from "./address.js";
import { data, isDiff } from "./data.js";
import { direction } from "./format.js";

export class Branch {
  /** In each build, its value with that of all inside it. */
  totals = data.builds.map(() => 0);
  /** @type {Map<string, Branch> | undefined} */
  children;

  /** @param {string} text @param {Branch} [parent] @param {[key: string, text: string]} [named] The name that it stands for. */
  constructor(text, parent, named) {
    this.named = named;
    this.text = text;
    this.parent = parent;
  }

  /** The child of that name, which is added if it is new. @param {string} text @param {Branch["named"]} [named] */
  child(text, named) {
    this.children ??= new Map();
    const child = this.children.get(text) ?? new Branch(text, this, named);
    this.children.set(text, child);
    return child;
  }

  /** @param {number[]} values */
  add(values) {
    for (const side of this.totals.keys()) this.totals[side] += values[side];
    return this;
  }

  /** From the root to this one. @returns {Branch[]} */
  lineage() {
    const lineage = [];
    for (let /** @type {Branch | undefined} */ at = this; at; at = at.parent) lineage.push(at);
    return lineage.reverse();
  }

  /** The address that zooms to it. */
  href() {
    return changed({
      path: this.lineage()
        .slice(1)
        .map(({ text }) => text),
    });
  }

  get delta() {
    return this.totals[this.totals.length - 1] - this.totals[0];
  }
}

export const shownSide = () => (isDiff && setting("side") !== "old" ? 1 : 0);

/** The branch that the address zooms to, or the nearest to it with the name that is lacking. @param {Branch} root */
export function zoomed(root) {
  let focus = root;
  for (const text of settings().getAll("path")) {
    const child = focus.children?.get(text);
    if (!child) return { focus, lacking: text };
    focus = child;
  }
  return { focus };
}

/** The branches that are large enough to see, for a layout. @param {Branch} focus @param {number} leastShare */
export function visible(focus, leastShare) {
  const side = shownSide();
  const least = focus.totals[side] * leastShare;
  const top = hierarchy(focus, (branch) => {
    const children = [...(branch.children?.values() ?? [])];
    const large = children.filter(({ totals }) => totals[side] > least);
    return large.sort((a, b) => b.totals[side] - a.totals[side]);
  });
  return top.each((node) => Object.assign(node, { value: node.data.totals[side] }));
}

/** Tints a branch by how far it moved, beside the others. @param {Branch[]} branches @returns {(branch: Branch) => string} */
export function changeTint(branches) {
  const most = branches.reduce((most, { delta }) => Math.max(most, Math.abs(delta)), 1);
  return ({ delta }) => {
    const strength = Math.round(60 * Math.sqrt(Math.min(1, Math.abs(delta) / most)));
    return `background:color-mix(in srgb, var(--${direction(delta)}) ${strength}%, var(--hover))`;
  };
}

/** A number below `choices` that a text always gets. @param {string} text @param {number} choices */
export const pick = (text, choices) =>
  [...text].reduce((hash, character) => (hash * 31 + character.charCodeAt(0)) % 65521, 0) % choices;
