// Lists in groups.

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
export function gather(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}
