export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Groups items whose keys are the same as JSON, in the order in which they first appear. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) append(groups, JSON.stringify([keyOf(item)]), item);
  return [...groups.values()];
}

/** A `Map` or a `WeakMap`. */
interface Memory<Key, T> {
  has(key: Key): boolean;
  get(key: Key): T | undefined;
  set(key: Key, value: T): unknown;
}

/** The value that `known` has for a key, which is made on the first request. */
export function remembered<Key, T>(known: Memory<Key, T>, key: Key, make: () => T): T {
  const value = known.get(key);
  if (value !== undefined || known.has(key)) return value as T;
  const made = make();
  known.set(key, made);
  return made;
}
