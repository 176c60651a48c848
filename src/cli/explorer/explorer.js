// Draws a report or a diff. Names only ever enter the page as text nodes.

/**
 * @typedef {number | string} Exact A string where a number would be rounded.
 *
 * @typedef {object} Data
 * @property {boolean} is_time Whether the sums are nanoseconds.
 * @property {string[]} keys In the order of drilling down.
 * @property {string[]} coarse_keys Those that a folded row still has names for.
 * @property {string[]} names Everything else refers to a name by its index here.
 * @property {number[][]} columns For each key, each row's name, or OTHERS in a folded row.
 * @property {Exact[][]} sums For each side, each row's sum.
 * @property {Histogram[]} histograms
 *
 * @typedef {object} Histogram
 * @property {number} pass
 * @property {number} counter
 * @property {Exact[]} values In rising order.
 * @property {Exact[][]} events For each side, the events at each value.
 *
 * @typedef {[key: number, name: number][]} Choices
 *
 * @typedef {object} Total
 * @property {Choices} path What it adds to the current selection.
 * @property {string} label
 * @property {bigint[]} sums One for each side.
 * @property {bigint} amount The sum in a report, and the change in a diff.
 *
 * @typedef {object} Column
 * @property {string} heading
 * @property {(total: Total) => string | number | bigint} rank
 * @property {(total: Total) => Node | string} show
 */

const OTHERS = -1;
const CHART_BARS = 10;
const HISTOGRAM_RANGES = 24n;
const HISTOGRAMS_AT_FIRST = 4;
const PAGE_ROWS = 100;

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
const sums = data.sums.map((side) => side.map(BigInt));
const isDiff = sums.length === 2;
const search = /** @type {HTMLInputElement} */ (byId("search"));
const unchanged = /** @type {HTMLInputElement} */ (byId("unchanged"));

/** What is on show. The address holds `selection` and `key`, so that Back works. */
const view = {
  /** @type {Choices} */ selection: [],
  /** @type {number[]} */ rows: [],
  /** @type {Total[]} */ totals: [],
  key: 0,
  sortColumn: 0,
  descending: true,
  rowLimit: PAGE_ROWS,
  histogramLimit: HISTOGRAMS_AT_FIRST,
};

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const created = document.createElement(tag);
  created.className = className;
  created.append(...children);
  return created;
}

/** @param {bigint} number */
const magnitude = (number) => (number < 0n ? -number : number);

/** @param {bigint[]} numbers */
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0n);

/** @param {bigint[]} numbers */
const largestOf = (numbers) => numbers.reduce((a, b) => (compare(b, a) > 0 ? b : a), 1n);

/** @type {<T>(a: T, b: T) => number} */
const compare = (a, b) => Number(a > b) - Number(a < b);

/** @param {bigint} part @param {bigint} whole */
const percentOf = (part, whole) => (100 * Number(part)) / Number(whole);

/** @param {number} name */
const nameText = (name) => (name === OTHERS ? "(all others)" : data.names[name] || "(none)");

/** @param {string} key */
const plural = (key) => (key === "pass" ? "passes" : `${key}s`);

/** @param {bigint} sum */
function amountText(sum) {
  if (!data.is_time) return sum.toLocaleString("en");
  const power = Math.min(3, Math.floor((magnitude(sum).toString().length - 1) / 3));
  const time = Number(sum) / 1000 ** power;
  return `${time.toFixed(power === 0 ? 0 : time < 10 ? 2 : 1)} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {Total} total */
const direction = ({ amount }) => (amount < 0n ? "down" : "up");

/** @param {Total} total */
function changeText(total) {
  if (total.amount === 0n) return "same";
  return `${direction(total)} ${amountText(magnitude(total.amount))}`;
}

/** @param {Total} total */
const changePercent = ({ amount, sums }) => (amount ? percentOf(amount, magnitude(sums[0])) : 0);

/** @param {Total} total */
function percentText(total) {
  if (total.amount === 0n) return "";
  if (total.sums.includes(0n)) return total.sums[0] === 0n ? "new" : "gone";
  return `${total.amount > 0n ? "+" : ""}${changePercent(total).toFixed(1)}%`;
}

/** The keys that are still to be chosen. @param {Choices} selection */
function openKeys(selection) {
  return [...data.keys.keys()].filter((key) => !selection.some(([chosen]) => chosen === key));
}

/** Whether totals by `key` are whole: folded rows would leave them short across counters. */
function isExact(/** @type {number} */ key) {
  const isCoarse = (/** @type {number} */ index) => data.coarse_keys.includes(data.keys[index]);
  const isFolded = () => view.rows.some((row) => data.columns[key][row] === OTHERS);
  return isCoarse(key) || !openKeys(view.selection).some(isCoarse) || !isFolded();
}

/** @param {Choices} selection @param {number} [key] */
function address(selection, key = openKeys(selection)[0]) {
  return `#${[...selection.flat(), key].join(",")}`;
}

/** @param {string} href @param {string} className @param {string} text */
function link(href, className, text) {
  return Object.assign(element("a", className, text), { href });
}

/** A total's name, which drills down where there is more to see. @param {Total} total */
function nameElement({ path, label }) {
  const selection = [...view.selection, ...path];
  const isLeaf = openKeys(selection).length === 0 || path.some(([, name]) => name === OTHERS);
  const name = isLeaf ? element("span", "name", label) : link(address(selection), "name", label);
  return Object.assign(name, { title: label });
}

/** The selected rows' totals by `keys`, largest first. @param {number[]} keys */
function totalsBy(keys) {
  /** @type {Map<number, Total>} */
  const totals = new Map();
  const columns = keys.map((key) => data.columns[key]);
  for (const row of view.rows) {
    const id = columns.reduce((id, column) => id * (data.names.length + 1) + column[row] + 1, 0);
    let total = totals.get(id);
    if (!total) {
      /** @type {Choices} */
      const path = keys.map((key) => [key, data.columns[key][row]]);
      const label = path.map(([, name]) => nameText(name)).join(" › ");
      total = { path, label, sums: sums.map(() => 0n), amount: 0n };
      totals.set(id, total);
    }
    for (let side = 0; side < sums.length; side++) total.sums[side] += sums[side][row];
    total.amount = isDiff ? total.sums[1] - total.sums[0] : total.sums[0];
  }
  return [...totals.values()].sort(
    (a, b) => compare(magnitude(b.amount), magnitude(a.amount)) || compare(a.label, b.label),
  );
}

/** @param {string} subject @param {Total[]} totals */
function chart(subject, totals) {
  const top = totals.filter(({ amount }) => amount !== 0n).slice(0, CHART_BARS);
  const falls = top.map(({ amount }) => (amount < 0n ? -amount : 0n));
  const zero = falls.some(Boolean) ? largestOf(falls) : 0n;
  const span = zero + largestOf(top.map(({ amount }) => amount));
  const cells = top.flatMap((total) => {
    const bar = element("div", `bar ${direction(total)}`);
    bar.style.width = `${percentOf(magnitude(total.amount), span)}%`;
    bar.style.marginLeft = `${percentOf(total.amount < 0n ? zero + total.amount : zero, span)}%`;
    const text = isDiff ? changeText(total) : amountText(total.amount);
    return [nameElement(total), element("div", "", bar), element("span", "number", text)];
  });
  const title = isDiff ? `Largest changes by ${subject}` : `Top ${plural(subject)}`;
  const body = top.length > 0 ? element("div", "chart", ...cells) : element("p", "muted", "None.");
  return element("section", "card", element("h2", "", title), body);
}

function drawCharts() {
  const charts = [chart(data.keys[view.key], view.totals)];
  const next = openKeys(view.selection).find((key) => key !== view.key);

  if (next !== undefined && isExact(next)) {
    // A counter means little apart from its pass.
    const withPass = data.keys[view.key] === "pass" && data.keys[next] === "counter";
    charts.push(chart(data.keys[next], totalsBy(withPass ? [view.key, next] : [next])));
  }
  byId("charts").replaceChildren(...charts);
}

/**
 * Where each bar starts, and where the last ends. Bars are equally wide unless a long tail would
 * put nearly all events into the first; then each is twice as wide as the one before.
 * @param {bigint[]} values @param {bigint[][]} events
 */
function rangeBounds(values, events) {
  const [min, max] = [values[0], values[values.length - 1]];
  const step = (max - min) / HISTOGRAM_RANGES + 1n;
  const inFirst = events.flatMap((side) => side.filter((_, index) => values[index] < min + step));
  const doubling = step > 2n && 4n * sumOf(inFirst) > 3n * sumOf(events.flat());
  const bounds = [min];
  for (let bound = min; bound <= max; bounds.push(bound)) {
    bound += doubling ? bound - min || 1n : step;
  }
  return { bounds, doubling };
}

/** @param {Histogram} histogram */
function histogramFigure({ pass, counter, values: exactValues, events: exactEvents }) {
  const values = exactValues.map(BigInt);
  const events = exactEvents.map((side) => side.map(BigInt));
  const { bounds, doubling } = rangeBounds(values, events);
  const ranges = bounds.slice(1).map(() => sums.map(() => 0n));
  for (const [index, value] of values.entries()) {
    const range = ranges[bounds.findIndex((bound) => bound > value) - 1];
    for (const side of range.keys()) range[side] += events[side][index];
  }
  const tallest = largestOf(ranges.flat());
  const columns = ranges.map((range, index) => {
    const bars = range.map((count, side) => {
      const bar = element("div", isDiff && side === 0 ? "old" : "up");
      bar.style.height = count > 0n ? `max(1px, ${percentOf(count, tallest)}%)` : "0";
      return bar;
    });
    const [from, to] = [bounds[index], bounds[index + 1] - 1n];
    const span = from === to ? `${from}` : `${from} to ${to}`;
    const title = `${span}: ${range.map(amountText).join(" → ")} events`;
    return Object.assign(element("div", "range", ...bars), { title });
  });
  const means = events.map((side) => {
    const weighted = sumOf(side.map((count, index) => count * values[index]));
    return sumOf(side) === 0n ? "none" : (Number(weighted) / Number(sumOf(side))).toFixed(1);
  });
  const middle = `mean ${means.join(" → ")}${doubling ? ", log scale" : ""}`;
  const axis = [amountText(values[0]), middle, amountText(values[values.length - 1])];
  const title = `${nameText(pass)} › ${nameText(counter)}`;
  return element(
    "figure",
    "",
    Object.assign(element("figcaption", "name", title), { title }),
    element("div", "plot", ...columns),
    element("div", "axis muted", ...axis.map((text) => element("span", "", text))),
  );
}

/** Events in a report; in a diff, how many of them moved. @param {Histogram} histogram */
function histogramWeight({ events: [first, second] }) {
  return sumOf(
    first.map((count, index) => magnitude(BigInt(second?.[index] ?? 0) - BigInt(count))),
  );
}

function drawHistograms() {
  // Histograms cover the whole build, so a narrower selection than a counter shows none.
  const selected = data.histograms.filter((histogram) =>
    view.selection.every(([key, name]) => name === Reflect.get(histogram, data.keys[key])),
  );
  const ranked = selected.map((histogram) => ({ histogram, weight: histogramWeight(histogram) }));
  const shown = ranked.sort((a, b) => compare(b.weight, a.weight)).slice(0, view.histogramLimit);
  byId("histogram-card").hidden = selected.length === 0;
  byId("histogram-title").textContent = isDiff ? "Histograms, old (grey) and new" : "Histograms";
  byId("histograms").replaceChildren(...shown.map(({ histogram }) => histogramFigure(histogram)));
  byId("more-histograms").hidden = shown.length === selected.length;
  byId("more-histograms").textContent = `Show more of ${selected.length}`;
}

/** @returns {Column[]} */
function tableColumns() {
  /** @type {(heading: string, side: number) => Column} */
  const sumColumn = (heading, side) => ({
    heading,
    rank: (total) => total.sums[side],
    show: (total) => amountText(total.sums[side]),
  });
  /** @type {(text: (total: Total) => string) => Column["show"]} */
  const coloured = (text) => (total) =>
    element("span", total.amount === 0n ? "muted" : direction(total), text(total));
  /** @type {Column} */
  const name = { heading: data.keys[view.key], rank: (total) => total.label, show: nameElement };
  if (isDiff) {
    return [
      name,
      sumColumn("old", 0),
      sumColumn("new", 1),
      { heading: "change", rank: (total) => magnitude(total.amount), show: coloured(changeText) },
      { heading: "percent", rank: changePercent, show: coloured(percentText) },
    ];
  }
  const whole = sumOf(view.totals.map(({ amount }) => amount)) || 1n;
  /** @param {Total} total */
  const share = (total) => `${percentOf(total.amount, whole).toFixed(1)}%`;
  return [
    name,
    sumColumn(data.is_time ? "time" : "count", 0),
    { heading: "share", rank: (total) => total.amount, show: share },
  ];
}

/** @param {Column} column @param {number} index */
function tableHeading({ heading }, index) {
  const button = element("button", "", heading);
  button.onclick = () => {
    view.descending = index === view.sortColumn ? !view.descending : index > 0;
    view.sortColumn = index;
    drawTable();
    byId("headings").querySelectorAll("button")[index].focus();
  };
  const cell = element("th", index > 0 ? "number" : "", button);
  if (index === view.sortColumn) cell.ariaSort = view.descending ? "descending" : "ascending";
  return cell;
}

function drawTable() {
  const columns = tableColumns();
  const wanted = search.value.toLowerCase();
  const { rank } = columns[view.sortColumn];
  const found = view.totals
    .filter((total) => !isDiff || unchanged.checked || total.amount !== 0n)
    .filter((total) => total.label.toLowerCase().includes(wanted))
    .sort((a, b) => (view.descending ? -1 : 1) * compare(rank(a), rank(b)));
  const rows = found.slice(0, view.rowLimit).map((total) => {
    const cells = columns.map(({ show }, i) => element("td", i > 0 ? "number" : "", show(total)));
    return element("tr", "", ...cells);
  });
  byId("headings").replaceChildren(...columns.map(tableHeading));
  byId("rows").replaceChildren(...rows);
  const isFolded = view.totals.some(({ path }) => path[0][1] === OTHERS);
  byId("extent").textContent =
    `${rows.length} of ${view.totals.length.toLocaleString("en")} shown.` +
    (isFolded ? " To stay quick, this page adds up the smallest as “(all others)”." : "");
  byId("more-rows").hidden = rows.length === found.length;
}

function drawNavigation() {
  const steps = view.selection.flatMap(([key, name], depth) => [
    element("span", "muted", ` › ${data.keys[key]} `),
    link(address(view.selection.slice(0, depth + 1)), "name", nameText(name)),
  ]);
  byId("trail").replaceChildren(link("#", "", "Whole build"), ...steps);
  const tabs = openKeys(view.selection).map((key) => {
    const text = `By ${data.keys[key]}`;
    if (!isExact(key)) {
      const title = `In a build this large, first choose a ${data.coarse_keys.join(" and ")}.`;
      return Object.assign(element("span", "muted", text), { title });
    }
    const tab = link(address(view.selection, key), "", text);
    if (key === view.key) tab.ariaCurrent = "true";
    return tab;
  });
  byId("tabs").replaceChildren(...tabs);
}

function followAddress() {
  const numbers = location.hash.slice(1).split(",").map(Number);
  const key = numbers.pop() ?? 0;
  /** @type {Choices} */
  const selection = numbers.flatMap((key, i) => (i % 2 === 0 ? [[key, numbers[i + 1]]] : []));
  // The address may be left over from an earlier page of the same name.
  const isValid =
    openKeys(selection).includes(key) &&
    selection.every(([key, name]) => key in data.keys && name in data.names);
  view.selection = isValid ? selection : [];
  view.key = isValid ? key : 0;
  view.rows = [...sums[0].keys()].filter((row) =>
    view.selection.every(([key, name]) => data.columns[key][row] === name),
  );
  view.totals = totalsBy([view.key]);
  view.sortColumn = isDiff ? 3 : 1;
  view.descending = true;
  view.rowLimit = PAGE_ROWS;
  search.value = "";
  search.placeholder = `Search ${plural(data.keys[view.key])}`;
  drawNavigation();
  drawCharts();
  drawHistograms();
  drawTable();
}

if (data.keys.length === 0) {
  document.querySelector("main")?.replaceChildren(element("p", "card", "No rows."));
} else {
  byId("unchanged-label").hidden = !isDiff;
  search.oninput = drawTable;
  unchanged.onchange = drawTable;
  byId("more-rows").onclick = () => {
    view.rowLimit += 5 * PAGE_ROWS;
    drawTable();
  };
  byId("more-histograms").onclick = () => {
    view.histogramLimit += 5 * HISTOGRAMS_AT_FIRST;
    drawHistograms();
  };
  addEventListener("hashchange", followAddress);
  followAddress();
}
