import * as z from "zod/mini";
import { type DataObject, isObject, type Value, valueAt } from "../model/json.ts";
import type { Template } from "../model/template.ts";
import type { DecodedEntry, Problem } from "./dialect.ts";

/** The type that an agent demands of one field, and the words for it. */
export interface Kind<T> {
  /** Completes "… must be". */
  readonly expected: string;
  readonly accepts: (value: unknown) => value is T;
  /** For a table, the kinds of its own fields. */
  readonly shape?: Shape;
}

export type Shape = Readonly<Record<string, Kind<unknown>>>;

/** Every field is optional. */
export type Shaped<S extends Shape> = {
  readonly [Key in keyof S]?: S[Key] extends Kind<infer T> ? T : never;
};

/** Every command reads every entry, so a schema is built only when some entry has its field. */
export function kind<T>(expected: string, build: () => z.ZodMiniType<T>): Kind<T> {
  let schema: z.ZodMiniType<T> | undefined;
  const accepts = (value: unknown): value is T => {
    schema ??= build();
    return z.validate(schema, value);
  };
  return { expected, accepts };
}

export const anyObject = (): z.ZodMiniType<DataObject> => z.custom<DataObject>(isObject);

/** `z.record` passes over the key `__proto__`, which in a user's file is a name like any other. */
export function tableOf<T>(item: z.ZodMiniType<T>): z.ZodMiniType<Readonly<Record<string, T>>> {
  return z.custom((value) => isObject(value) && Object.values(value).every((each) => z.validate(item, each)));
}

export function table<S extends Shape>(shape: S): Kind<Shaped<S>> {
  return { ...kind("a table", () => anyObject() as z.ZodMiniType<Shaped<S>>), shape };
}

export function oneOf<const T extends string>(...values: T[]): Kind<T> {
  return {
    expected: `one of ${values.join(", ")}`,
    accepts: (value): value is T => values.includes(value as T),
  };
}

// Nearly every field is of one of these three kinds, and running a schema costs far more than their checks.
export const text: Kind<string> = { expected: "a string", accepts: (value) => typeof value === "string" };
export const texts: Kind<string[]> = {
  expected: "a list of strings",
  accepts: (value) => Array.isArray(value) && value.every(text.accepts),
};
export const textMap: Kind<Readonly<Record<string, string>>> = {
  expected: "a table of strings (put numbers and booleans in quotes)",
  accepts: (value): value is Record<string, string> => isObject(value) && texts.accepts(Object.values(value)),
};

export const flag = kind("true or false", () => z.boolean());
export const seconds = kind("a number of seconds", () => z.number().check(z.gte(0), z.lt(2 ** 64)));
export const port = kind("a port number", () => z.int().check(z.gte(0), z.lte(65_535)));
export const positiveInteger = kind("a positive whole number", () => z.int().check(z.positive()));

export function invalid(message: string, ...path: string[]): { problem: Problem } {
  return { problem: { message, path } };
}

/** The first field of a wrong type. Fields that the shape does not name may be anything. */
export function mismatchIn(
  shape: Shape,
  raw: DataObject,
  within: readonly string[] = [],
): DecodedEntry | undefined {
  for (const key of Object.keys(raw)) {
    const wanted = Object.hasOwn(shape, key) ? shape[key] : undefined;
    if (wanted?.accepts(raw[key]) === false)
      return invalid(`"${[...within, key].join(".")}" must be ${wanted.expected}`, ...within, key);
    const inner = wanted?.shape && mismatchIn(wanted.shape, raw[key] as DataObject, [...within, key]);
    if (inner) return inner;
  }
  return undefined;
}

/** A dialect's `decode`. Planning asks about one entry many times, so the answers are kept. */
export function decoder<S extends Shape>(
  shape: S,
  read: (entry: Shaped<S>, raw: DataObject) => DecodedEntry,
): (raw: Value) => DecodedEntry {
  const cache = new WeakMap<DataObject, DecodedEntry>();
  return (raw) => {
    if (!isObject(raw)) return invalid("the entry must be a table of settings");
    const decoded = cache.get(raw) ?? mismatchIn(shape, raw) ?? read(raw as Shaped<S>, raw);
    cache.set(raw, decoded);
    return decoded;
  };
}

export function parseValues(
  values: Readonly<Record<string, string>> | undefined,
  parse: (text: string) => Template,
): Map<string, Template> {
  const parsed = new Map<string, Template>();
  for (const key in values) parsed.set(key, parse(values[key] as string));
  return parsed;
}

/** Undefined when there is nothing to write. */
export function formatValues(
  values: Iterable<readonly [string, Template]>,
  format: (value: Template, key: string) => string | undefined,
): DataObject | undefined {
  const pairs = Array.from(values, ([key, value]) => [key, format(value, key)]);
  return unlessEmpty(Object.fromEntries(pairs.filter(([, value]) => value !== undefined)));
}

export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/** Why a server works in its own agent only, when the entry has one of these dotted keys. */
export function agentOnlyKeyReason(raw: DataObject, keys: readonly string[]): string | undefined {
  const key = keys.find((candidate) => valueAt(raw, candidate.split(".")) !== undefined);
  return key && `it depends on "${key}"`;
}
