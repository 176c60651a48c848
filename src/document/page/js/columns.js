// The columns of a table. The measure's declaration decides which there are.

import { html } from "../vendor/libraries.js";
import { isDiff } from "./data.js";
import { amount, direction, grouped, magnitude, percent, share, spoken } from "./format.js";
import { gather } from "./lists.js";
import { error, findSlice, group, hasTotals, headline, noise } from "./rows.js";

/**
 * @typedef {import("./listing.js").Listing} Listing
 * @typedef {import("./listing.js").Entry} Entry
 *
 * @typedef {object} Column
 * @property {string} id What the address calls it, to sort by it.
 * @property {string} heading
 * @property {(row: Entry) => number} rank
 * @property {(row: Entry) => import("./parts.js").Content} show
 * @property {(row: Entry) => bigint | number} [exact] For a tooltip, since times are rounded.
 * @property {boolean} [isMinor] Whether a narrow screen does without it.
 */

/** @param {string} id @param {string} heading @param {(row: Entry) => bigint | number} exact @param {(value: bigint | number, row: Entry) => import("./parts.js").Content} show @returns {Column} */
function column(id, heading, exact, show) {
  return {
    id,
    heading,
    exact,
    rank: (row) => Number(exact(row)),
    show: (row) => show(exact(row), row),
  };
}

/** @param {Listing} listing @param {string} id @param {string} heading @param {number} side */
function sumColumn({ measure }, id, heading, side) {
  return column(
    id,
    heading,
    (row) => row.sides[side].sum,
    (sum, row) => {
      const flags = measure.flags.filter((_, bit) => row.sides[side].flags & (1 << bit));
      return [
        amount(measure.unit, sum),
        flags.map((flag) => html`<small> (${spoken(flag)})</small>`),
      ];
    },
  );
}

/** @param {Listing} listing @param {string} id @param {(row: Entry) => number} value @returns {Column} */
function errorColumn({ measure }, id, value) {
  /** @param {bigint | number} error */
  const show = (error) =>
    error > 0 && html`<span class="muted">±${amount(measure.unit, error)}</span>`;
  return { ...column(id, "error", value, show), isMinor: true };
}

/** @param {Listing} listing */
const isBySymbol = ({ scope, keys }) =>
  [...keys, ...scope.map(([key]) => key)].some((key) => key === "function" || key === "source");

/** How many units hold each row's symbols, in each build. @param {Listing} listing @returns {Column | false} */
function holdersColumn(listing) {
  const { measure, scope, keys } = listing;
  const isApt = measure.hasCopies && isBySymbol({ ...listing, keys: [] }) && !keys.includes("unit");
  const slice =
    isApt && !new Map(scope).has("unit") && findSlice(measure, scope, [...keys, "unit"]);
  if (!slice) return false;
  const held = gather(group(slice, scope, [...keys, "unit"]), ({ names }) =>
    names.slice(0, -1).join(),
  );
  /** @param {Entry} row */
  const counts = (row) =>
    row.sides.map(
      (_, side) => held.get(row.names.join())?.filter((it) => it.sides[side].sum > 0n).length ?? 0,
    );
  return {
    id: "holders",
    heading: "in units",
    rank: (row) => counts(row).at(-1) ?? 0,
    show: (row) => counts(row).join(" → "),
  };
}

/** @param {Listing} listing */
function ofOneBuild(listing) {
  const { measure, slice, whole, rows, by } = listing;
  const isInclusive = hasTotals(slice);
  const field = isInclusive && listing.isInside ? "total" : "sum";
  const text = (/** @type {bigint | number} */ value) => amount(measure.unit, value);
  const heading = isInclusive ? "self" : measure.unit === "nanoseconds" ? "time" : measure.unit;
  const hasCopies = measure.hasCopies && rows.some((row) => row.sides[0].copies > 1);
  const changes =
    by.includes("header") && measure.churn ? new Map(measure.churn.changes) : undefined;
  const timesChanged = (/** @type {Entry} */ row) =>
    BigInt(changes?.get(row.names[by.indexOf("header")]) ?? 0);
  /** @type {(row: Entry) => import("./rows.js").Side} */
  const own = (row) => row.sides[0];
  const shares =
    whole &&
    !measure.isMaximum &&
    column(
      "share",
      "share",
      (row) => own(row)[field],
      (sum) => share(sum, own(whole)[field]),
    );
  return [
    sumColumn(listing, "sum", heading, 0),
    measure.isSampled &&
      !isInclusive &&
      errorColumn(listing, "error", (row) => error(own(row).variance)),
    field === "sum" && shares,
    isInclusive && column("total", "with all inside", (row) => own(row).total, text),
    measure.isSampled &&
      isInclusive &&
      errorColumn(listing, "error", (row) => error(own(row).totalVariance)),
    field === "total" && shares,
    changes && column("changes", "changes", timesChanged, grouped),
    changes && column("weighted", "weighted", (row) => own(row).sum * timesChanged(row), text),
    slice.kind === "frames" &&
      measure.name !== "image" &&
      column("units", "units", (row) => own(row).units, grouped),
    hasCopies &&
      isBySymbol(listing) &&
      column("copies", "copies", (row) => own(row).copies, grouped),
    hasCopies &&
      column(
        "repeated",
        "repeated",
        (row) => own(row).repeated,
        (sum) => sum > 0 && text(sum),
      ),
  ];
}

/** @param {Listing} listing */
function ofTwoBuilds(listing) {
  const { measure, slice, length, isInside } = listing;
  const field = hasTotals(slice) && isInside ? "total" : "sum";
  /** @param {Entry} row @param {bigint} delta @param {string} text */
  const coloured = (row, delta, text) =>
    delta !== 0n &&
    html`<span class=${row.status === "same" ? "muted" : direction(delta)}>${text}</span>`;
  /** @param {string} id @param {string} heading @param {"sum" | "total"} field @returns {Column} */
  const change = (id, heading, field) => ({
    id,
    heading,
    exact: (row) => headline(row, field),
    rank: (row) => Number(magnitude(headline(row, field))),
    show: (row) => {
      const delta = headline(row, field);
      return coloured(row, delta, `${direction(delta)} ${amount(measure.unit, magnitude(delta))}`);
    },
  });
  /** @type {Column} */
  const relative = {
    id: "percent",
    heading: "percent",
    rank: (row) => Number(headline(row)) / (Number(magnitude(row.sides[0].sum)) || Number.EPSILON),
    show: (row) => coloured(row, headline(row), percent(row.sides)),
  };
  const hasCopies =
    measure.hasCopies &&
    isBySymbol(listing) &&
    listing.rows.some(({ sides }) => sides.some((it) => it.copies > 1));
  /** @param {number} side */
  const total = (side) =>
    column(
      ["old_total", "new_total"][side],
      ["old inside", "new inside"][side],
      (row) => row.sides[side].total,
      (sum) => amount(measure.unit, sum),
    );
  return [
    sumColumn(listing, "old", "old", 0),
    sumColumn(listing, "new", "new", 1),
    change("change", "change", "sum"),
    relative,
    !measure.isExact && errorColumn(listing, "error", (row) => noise(row, length)),
    ...(field === "total" ? [0, 1].map((side) => ({ ...total(side), isMinor: true })) : []),
    hasTotals(slice) && change("total", "with all inside", "total"),
    holdersColumn(listing) ||
      (hasCopies && {
        ...column(
          "copies",
          "copies",
          (row) => row.sides[1].copies,
          (_, row) => row.sides.map((it) => (it.isHeld ? it.copies : 0)).join(" → "),
        ),
        isMinor: true,
      }),
  ];
}

/** Those that follow the names. @param {Listing} listing */
export const valueColumns = (listing) =>
  (isDiff ? ofTwoBuilds : ofOneBuild)(listing).flatMap((column) => column || []);
