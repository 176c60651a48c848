// Draws rows as a table.

import { html } from "../vendor/libraries.js";
import { nameHref, setting, tableHref, update } from "./address.js";
import { valueColumns } from "./columns.js";
import { isDiff, texts } from "./data.js";
import { grouped, spoken } from "./format.js";
import { bars, link, name } from "./parts.js";
import { placeHref, placeLink } from "./places.js";
import { headline } from "./rows.js";

/**
 * @typedef {import("./listing.js").Listing} Listing
 * @typedef {import("./listing.js").Entry} Entry
 * @typedef {import("./columns.js").Column} Column
 * @typedef {{id: string, isRising: boolean}} Order
 */

/** How many characters of a name a short table shows. */
const GLIMPSE_ROOM = 52;
const PLACING = ["site", "function", "source", "file", "header", "unit"];

/** @param {Listing} listing @param {number} [room] @returns {Column[]} */
function nameColumns({ measure, scope, by, keys, hasLeaders, slice }, room) {
  const isLeaf = scope.length + by.length >= measure.keys.length;
  /** Of the scope too. @param {Entry} row */
  const namesOf = (row) => {
    const own = keys.map((key, at) => /** @type {const} */ ([key, row.names[at]]));
    const chosen = own.filter(([, name], at) => at < by.length || (name && !hasLeaders));
    return [...scope, ...chosen].map(([key, name]) => [key, texts[name]]);
  };
  // One link a row, on the name that says most.
  const linked =
    ["function", "source"].map((key) => by.indexOf(key)).find((at) => at >= 0) ?? by.length - 1;
  /** @param {Entry} row @param {string} key @param {string} text */
  const target = (row, key, text) => {
    if (key === "line") return placeHref(Object.fromEntries(namesOf(row)));
    const isName = text && !measure.numberKeys.includes(key);
    return isLeaf
      ? isName
        ? nameHref(key, text)
        : undefined
      : tableHref(measure.name, namesOf(row));
  };
  // A row that says nothing more of the place than its scope does needs no link to there.
  const hasPlaces = !by.includes("line") && by.some((key) => PLACING.includes(key));
  return keys.map((key, at) => ({
    id: `by.${key}`,
    heading: spoken(key),
    rank: (row) => row.names[at],
    show: (row) => {
      const text = texts[row.names[at]];
      if (at === linked || (key === "line" && text)) {
        return [
          link(target(row, key, text), name(key, text, room)),
          hasPlaces && text && placeLink(namesOf(row), "source"),
        ];
      }
      const isLeader = at === keys.length - 1 && slice.kind !== "largest" && row.others;
      return [
        text && name(key, text, room),
        isLeader ? html`<small> and ${row.others} more</small>` : "",
      ];
    },
  }));
}

/** The rows in the order that the address asks for. @param {Listing} listing @param {Entry[]} rows */
export function sorted(listing, rows) {
  const columns = [...nameColumns(listing), ...valueColumns(listing)];
  const column = columns.find(({ id }) => id === setting("sort"));
  const usual = isDiff && listing.rankedBy === "sum" ? "change" : listing.rankedBy;
  if (!column) return { rows, order: { id: usual, isRising: false } };
  const order = { id: column.id, isRising: setting("order") === "rising" };
  const ranked = rows.map((row) => ({ row, rank: column.rank(row) }));
  ranked.sort((a, b) => (order.isRising ? a.rank - b.rank : b.rank - a.rank));
  return { rows: ranked.map(({ row }) => row), order };
}

/** @param {Column} column @param {boolean} isName @param {Order} [order] */
function heading(column, isName, order) {
  const isSorted = order?.id === column.id;
  const isRising = isSorted ? !order.isRising : isName;
  const sort = () => update({ sort: column.id, order: isRising ? "rising" : null });
  return html`<th scope="col" class=${cellClass(column, isName)}
    aria-sort=${isSorted ? (order.isRising ? "ascending" : "descending") : null}
  >${order ? html`<button type="button" onClick=${sort}>${column.heading}</button>` : column.heading}</th>`;
}

/** @param {Column} column @param {boolean} isName */
const cellClass = (column, isName) => (isName ? "key" : column.isMinor ? "number minor" : "number");

/** @param {Listing} listing @param {Entry[]} rows @param {Order} [order] Without it, the table is a glimpse of a longer one. */
export function table(listing, rows, order) {
  const names = nameColumns(listing, order ? undefined : GLIMPSE_ROOM);
  const values = valueColumns(listing).filter((column) => order || !column.isMinor);
  /** @param {Entry} row */
  const length = (row) => Number(headline(row, order?.id === "total" ? "total" : "sum"));
  const bar = bars(rows.map(length));
  /** @param {Entry} row */
  const cells = (row) => [
    names.map((column) => html`<td class="key">${column.show(row)}</td>`),
    values.map((column) => {
      const title = column.exact && grouped(column.exact(row));
      return html`<td class=${cellClass(column, false)} title=${title}>${column.show(row)}</td>`;
    }),
    order && html`<td class="bars minor">${bar(length(row))}</td>`,
  ];
  return html`<table class="rows">
    <thead><tr>
      ${names.map((column) => heading(column, true, order))}
      ${values.map((column) => heading(column, false, order))}
      ${order && html`<td class="minor"></td>`}
    </tr></thead>
    <tbody data-arrows>${rows.map((row) => html`<tr key=${row.names.join()}>${cells(row)}</tr>`)}</tbody>
  </table>`;
}
