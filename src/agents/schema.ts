import * as z from "zod/mini";
import { isTable, type Table, type Value, valueAt } from "../model/json.ts";
import type { Template } from "../model/template.ts";
import type { Problem, Reading } from "./agent.ts";

export const text = z.optional(z.string("a string"));
export const flag = z.optional(z.boolean("true or false"));
export const texts = z.optional(z.array(z.string("a string"), "a list of strings"));

// z.record would drop a key named __proto__, and copy every table.
export const textMap = z.optional(
  z.custom<Readonly<Record<string, string>>>(
    (value) => isTable(value) && Object.values(value).every((item) => typeof item === "string"),
    "a table of strings (put numbers and booleans in quotes)",
  ),
);

export function number(
  expected: string,
  accepts: (value: number) => boolean,
): z.ZodMiniOptional<z.ZodMiniCustom<number, number>> {
  return z.optional(z.custom<number>((value) => typeof value === "number" && accepts(value), expected));
}

export const port = number(
  "a port number",
  (value) => Number.isInteger(value) && value >= 0 && value < 65_536,
);
export const positiveInteger = number(
  "a positive whole number",
  (value) => Number.isInteger(value) && value > 0,
);

export function oneOf<const T extends string>(...values: T[]): z.ZodMiniOptional<z.ZodMiniCustom<T, T>> {
  return z.optional(z.custom<T>((value) => values.includes(value as T), `one of ${values.join(", ")}`));
}

export function invalid(message: string, ...path: string[]): { problem: Problem } {
  return { problem: { message, path } };
}

/** Checks an entry against a schema whose messages complete "… must be", and hands it to `read`. */
export function readEntry<T>(
  schema: z.ZodMiniType<T>,
  raw: Value,
  read: (entry: T, raw: Table) => Reading,
): Reading {
  if (!isTable(raw)) return invalid("the entry must be a table of settings");
  const result = schema.safeParse(raw);
  if (result.success) return read(result.data, raw);
  const path = result.error.issues[0]?.path.map(String) ?? [];
  return invalid(`"${path.join(".")}" must be ${result.error.issues[0]?.message}`, ...path);
}

export function parseValues(
  values: Readonly<Record<string, string>> | undefined,
  parse: (text: string) => Template,
): Map<string, Template> {
  return new Map(Object.entries(values ?? {}).map(([key, value]) => [key, parse(value)]));
}

/** Undefined when there is nothing to write. */
export function formatValues(
  values: Iterable<readonly [string, Template]>,
  format: (value: Template, key: string) => string | undefined,
): Table | undefined {
  const pairs = Array.from(values, ([key, value]) => [key, format(value, key)]);
  return unlessEmpty(Object.fromEntries(pairs.filter(([, value]) => value !== undefined)));
}

export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/** The reason a server is bound to its agent, when the entry has one of these dotted keys. */
export function boundBy(raw: Table, keys: readonly string[]): string | undefined {
  const key = keys.find((candidate) => valueAt(raw, candidate.split(".")) !== undefined);
  return key && `it depends on "${key}"`;
}
