// Numbers and names as people read them. Numbers are written as the command writes them.

const MEBIBYTE = 2 ** 20;
const MANY_BYTES = 10 * MEBIBYTE;
const GROUPED = new Intl.NumberFormat("en");
/** @type {[number, string][]} */
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];
/** @type {[number, string][]} */
const WORK_UNITS = [
  [1e12, "T"],
  [1e9, "G"],
  [1e6, "M"],
];
const MEASURE_TITLES = new Map([
  ["cpu", "CPU time"],
  ["count", "Counters"],
  ["time", "Pass time"],
  ["include", "Include lines"],
  ["rebuild", "Cost to touch"],
]);

/** @param {bigint | number} number */
export const grouped = (number) => GROUPED.format(number);

/** @param {bigint} number */
export const magnitude = (number) => (number < 0n ? -number : number);

/** @param {string} noun */
export const plural = (noun) => noun.replace(/s$/, "se").replace(/ly$/, "lie").concat("s");

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${grouped(number)} ${number === 1 ? noun : plural(noun)}`;

/** A key or a flag, in a sentence. @param {string} word */
export const spoken = (word) => word.replaceAll("_", " ");

/** @param {string} word */
export const capitalised = (word) => word.charAt(0).toUpperCase() + spoken(word.slice(1));

/** @param {string} measure */
export const measureTitle = (measure) => MEASURE_TITLES.get(measure) ?? capitalised(measure);

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  const [size, unit] = TIME_UNITS.find(([size]) => Math.abs(nanoseconds) >= size) ?? [];
  if (!size) return `${nanoseconds} ns`;
  return `${(nanoseconds / size).toFixed(Math.abs(nanoseconds) < 10 * size ? 2 : 1)} ${unit}`;
}

/** @param {string} unit @param {bigint | number} value */
export function amount(unit, value) {
  if (unit === "nanoseconds") return duration(Number(value));
  const isLarge = unit === "bytes" && Math.abs(Number(value)) >= MANY_BYTES;
  return isLarge ? `${(Number(value) / MEBIBYTE).toFixed(1)} MiB` : grouped(value);
}

/** The same, where no heading gives the unit. @type {typeof amount} */
export function phrase(unit, value) {
  const [size, prefix] = WORK_UNITS.find(([size]) => Math.abs(Number(value)) >= size) ?? [];
  if (unit === "work" && size) return `${(Number(value) / size).toPrecision(4)} ${prefix}`;
  const text = amount(unit, value);
  return unit !== "count" && !text.includes(" ") ? `${text} ${unit}` : text;
}

/** `10 → 12 bytes`, or one value. @param {string} unit @param {(bigint | number)[]} sides */
export function span(unit, sides) {
  const texts = sides.map((value, at) =>
    (at < sides.length - 1 && unit !== "work" ? amount : phrase)(unit, value),
  );
  return texts.join(" → ");
}

/** @param {bigint | number} part @param {bigint | number} whole */
export const share = (part, whole) =>
  `${((100 * Number(part)) / Math.max(1, Number(whole))).toFixed(1)}%`;

/** @param {bigint | number} delta */
export const direction = (delta) => (delta < 0 ? "down" : "up");

/** @param {{sum: bigint, isHeld: boolean}[]} sides */
export function percent([before, after]) {
  if (before.sum === after.sum) return "";
  if (!before.isHeld || !after.isHeld) return before.isHeld ? "gone" : "new";
  if (before.sum === 0n) return "from 0";
  return (after.sum > before.sum ? "+" : "") + share(after.sum - before.sum, magnitude(before.sum));
}

/** `<vector>`, or `"a.h"` without its folders. @param {string} path */
export function shortHeader(path) {
  const last = path.replace(/.*\//, "");
  return path.startsWith("/") ? `<${last}>` : `"${last}"`;
}

/** Finds the brackets of a C++ name, and the operators that only look like them. */
const BRACKETS = /(operator ?(?:\(\)|[-<>=]+)|->|\(anonymous namespace\)|[<>()])/;

/** A name in pieces, each with the number of brackets around it. @param {string} name */
export function pieces(name) {
  let depth = 0;
  return name.split(BRACKETS).map((text) => {
    if (text === ">" || text === ")") depth = Math.max(0, depth - 1);
    const piece = { text, depth };
    if (text === "<" || text === "(") depth++;
    return piece;
  });
}

/** Leaves out the innermost brackets' contents until the name fits. @param {string} name @param {number} room */
export function abridged(name, room) {
  if (name.length <= room) return name;
  const all = pieces(name);
  let text = name;
  for (let deepest = 3; deepest >= 0 && text.length > room; deepest--) {
    const keep = all.map(({ text, depth }) => (depth > deepest ? text && "…" : text));
    text = keep.join("").replace(/…+/g, "…");
  }
  return text;
}

/** A C++ name without its scopes and brackets, for a small box. @param {string} name */
export function ownName(name) {
  const outline = pieces(name).filter(({ text, depth }) => depth === 0 && !/^[<>()]$/.test(text));
  const bare = outline
    .map(({ text }) => text)
    .join("")
    .replace(/( const| \[clone [^\]]*\])+$/, "");
  return /^[a-z ]+ (for|to) /.test(bare) ? bare : bare.replace(/.*::|^(?!operator).* (?=\w+$)/, "");
}
