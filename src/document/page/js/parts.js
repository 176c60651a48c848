// Small pieces that several views share. Names only ever enter the page as text.

import { html } from "../vendor/libraries.js";
import { changed, setting, settings, update } from "./address.js";
import { abridged, direction, pieces, spoken } from "./format.js";

/** @typedef {import("../vendor/libraries.js").ComponentChildren} Content */

/** How many characters of a name a row shows. The whole name is in its tooltip. */
const NAME_ROOM = 140;

/** A name, with what is in its brackets dimmed. @param {string} key @param {string} text @param {number} [room] */
export function name(key, text, room = NAME_ROOM) {
  if (text === "") return html`<span class="muted" title="">(no ${spoken(key)})</span>`;
  const shown = pieces(abridged(text, room)).map(({ text, depth }) =>
    depth > 0 && text ? html`<span class="inner">${text}</span>` : text,
  );
  return html`<span class="name" title=${text}>${shown}</span>`;
}

/** @param {string | undefined} target @param {Content} content */
export const link = (target, content) =>
  target ? html`<a href=${target}>${content}</a>` : content;

/** @param {Content} title @param {Content} body @param {Content} [aside] */
export const card = (title, body, aside) =>
  html`<section class="card"><div class="heading"><h2>${title}</h2>${aside}</div>${body}</section>`;

/** @param {(string | false | null | undefined)[]} sentences */
export const notes = (sentences) =>
  html`<p class="muted notes">${sentences.filter(Boolean).join(" ")}</p>`;

/** For a link that was made for another recording. @param {string} key @param {string} text */
export const unknown = (key, text) =>
  html`<p class="warning" role="alert">This page has no ${spoken(key)} called ${name(key, text)}.</p>`;

/** @param {string} target @param {boolean} isCurrent @param {string} text */
export const tab = (target, isCurrent, text) =>
  html`<a key=${text} href=${target} aria-current=${isCurrent ? "true" : null}>${text}</a>`;

/** @param {string} label @param {Content} tabs */
export const tabs = (label, tabs, kind = "") =>
  html`<nav class="tabs ${kind}" aria-label=${label}>${tabs}</nav>`;

/** One setting's values, each with its text. The first is the default. @param {string} key @param {string[][]} options */
export function choice(key, options) {
  const current = options.find(([value]) => value === setting(key)) ?? options[0];
  const links = options.map((option) => {
    return tab(changed({ [key]: option[0] || null, rows: null }), option === current, option[1]);
  });
  return tabs(key, links, "choice");
}

/** Lets a picture of two builds show either. */
export const sideChoice = () =>
  choice("side", [
    ["", "New"],
    ["old", "Old"],
  ]);

/** @param {string} key @param {string} text */
export function toggle(key, text) {
  const isOn = setting(key) !== "";
  const flip = () => update({ [key]: isOn ? null : "yes" });
  return html`<label><input type="checkbox" name=${key} checked=${isOn} onChange=${flip} /> ${text}</label>`;
}

/** A part that opens. The address says which are open. @param {string} id @param {Content} title @param {() => Content} body @param {string} [kind] */
export function fold(id, title, body, kind) {
  const others = () =>
    settings()
      .getAll("open")
      .filter((it) => it !== id);
  const isOpen = settings().has("open", id);
  /** @param {{currentTarget: HTMLDetailsElement}} event */
  const flip = ({ currentTarget: { open } }) =>
    open !== isOpen && update({ open: open ? [...others(), id] : others() });
  return html`<details key=${id} class=${kind} open=${isOpen} onToggle=${flip}><summary>${title}</summary>${isOpen && body()}</details>`;
}

/** @param {string} key @param {string} label */
export function textBox(key, label) {
  /** @param {{currentTarget: HTMLInputElement}} event */
  const type = (event) => update({ [key]: event.currentTarget.value || null });
  return html`<input type="search" name=${key} aria-label=${label} placeholder=${label}
    value=${setting(key)} onInput=${type} autocomplete="off" spellcheck=${false} />`;
}

/** How many of a long list to show, with the button for more. @param {number} all @param {number} [atFirst] */
export function paging(all, atFirst = 100) {
  const limit = Math.max(atFirst, Number(setting("rows")) || 0);
  const grow = () => update({ rows: String(limit * 5) });
  const more =
    all > limit && html`<button type="button" class="more" onClick=${grow}>Show more</button>`;
  return { limit, more };
}

/** Bars on one scale, to either side of zero. @param {number[]} values */
export function bars(values) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const range = values.reduce((a, b) => Math.max(a, b), 0) - low || 1;
  return (/** @type {number} */ value) => {
    const [left, width] = [Math.min(value, 0) - low, Math.abs(value)].map((x) => (100 * x) / range);
    const style = `margin-left:${left}%;width:${width}%`;
    return value !== 0 && html`<div class="bar ${direction(value)}" style=${style}></div>`;
  };
}

/** Boxes that are links, and a line that describes the one under the pointer or in focus. @param {string} hint @param {Content} drawing */
export function picture(hint, drawing) {
  /** @param {{target: Element, currentTarget: Element}} event */
  const describe = ({ target, currentTarget }) => {
    const line = currentTarget.querySelector("output");
    if (line) line.textContent = target.closest("a")?.title ?? "";
  };
  return html`<div class="picture" data-arrows onMouseOver=${describe} onFocusIn=${describe}>
    <output class="name" data-hint=${hint}></output>${drawing}
  </div>`;
}

/** A short list with bars. @param {{name: Content, amount: Content, share: string, value: number, reasons?: Content[]}[]} rows */
export function ranking(rows) {
  const bar = bars(rows.map((row) => row.value));
  const items = rows.map(
    (row) => html`<li>
      <div>${row.name}</div>
      <span class="number">${row.amount}</span>
      <span class="number muted">${row.share}</span>
      <div class="bars">${bar(row.value)}</div>
      ${row.reasons?.map((reason) => html`<p class="muted">${reason}</p>`)}
    </li>`,
  );
  return html`<ol class="ranking" data-arrows>${items}</ol>`;
}
