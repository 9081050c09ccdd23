/** Parsed data of any supported format. TOML adds big integers and dates to what JSON has. */
export type Value = null | boolean | number | bigint | string | Date | readonly Value[] | DataObject;

/** A JSON object or a TOML table. "Table" alone means a table of servers. */
export interface DataObject {
  readonly [key: string]: Value;
}

/** The keys that lead from a document's root to one value. */
export type Path = readonly string[];

export function isObject(value: unknown): value is DataObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** Follows own keys only, so that `__proto__` and `constructor` are names like any other. */
export function valueAt(root: Value | undefined, path: Path): Value | undefined {
  let value = root;
  // This runs many times for each entry, and `for…of` makes garbage until V8 has optimised it.
  for (let index = 0; index < path.length; index++) {
    const key = path[index] as string;
    if (!isObject(value) || !Object.hasOwn(value, key)) return undefined;
    value = value[key];
  }
  return value;
}

export function objectAt(root: Value | undefined, path: Path): DataObject {
  const value = valueAt(root, path);
  return isObject(value) ? value : {};
}

export function stringsAt(root: Value | undefined, path: Path): string[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

const itemSets = new WeakMap<object, ReadonlySet<Value>>();

/** Whether the array at `path` holds `item`, in constant time after the first question. */
export function hasItem(root: Value | undefined, path: Path, item: string): boolean {
  const array = valueAt(root, path);
  if (!Array.isArray(array)) return false;
  const items = itemSets.get(array) ?? new Set<Value>(array);
  itemSets.set(array, items);
  return items.has(item);
}

/** Plain assignment would take `__proto__` for the prototype. */
export function setKey(table: Record<string, Value>, key: string, value: Value): void {
  if (key !== "__proto__") table[key] = value;
  else Object.defineProperty(table, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A table of the fields that have a value. */
export function compact(fields: Readonly<Record<string, Value | undefined>>): DataObject {
  const table: Record<string, Value> = {};
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    if (value !== undefined) setKey(table, key, value);
  }
  return table;
}

/** Deep equality that ignores key order and prototypes. */
export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object") return Object.is(a, b);
  if (Array.isArray(a) && Array.isArray(b)) return sameItems(a, b);
  if (isObject(a) && isObject(b)) return sameMembers(a, b);
  return a instanceof Date && b instanceof Date && a.toISOString() === b.toISOString();
}

function sameItems(a: readonly Value[], b: readonly Value[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (!sameValue(a[index], b[index])) return false;
  return true;
}

function sameMembers(a: DataObject, b: DataObject): boolean {
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    if (!Object.hasOwn(b, key) || !sameValue(a[key], b[key])) return false;
  }
  return true;
}

/** The value of a JSON text, or undefined if it is not one. */
export function jsonIn(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value with each string in it changed, at any depth. Keys stay. */
export function mapStrings(value: DataObject, change: (text: string) => string): DataObject;
export function mapStrings(value: Value, change: (text: string) => string): Value;
export function mapStrings(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item: Value) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}
