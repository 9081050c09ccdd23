import { type DataObject, isObject, objectAt, type Value, valueAt } from "../../model/json.ts";
import { findSecrets } from "../../model/secrets.ts";
import { fingerprint } from "../../system/hash.ts";

/*
 * VS Code prompts for each `${input:id}`. Other agents do not, so a variable stands in for the answer.
 */

const INPUT = /\$\{input:([^{}]*)\}/g;
const HASH_DIGITS = 6;

export interface InputVariable {
  readonly name: string;
  readonly fallback?: string;
}

/** By the inputs' ids. */
export type InputVariables = ReadonlyMap<string, InputVariable>;

/** Each value with its place. A `type` and a switch tell no two servers apart. */
function valuesIn(value: Value, place = ""): string[] {
  if (isObject(value) || Array.isArray(value))
    return Object.entries(value).flatMap(([key, item]) => valuesIn(item, `${place}/${key}`));
  return place === "/type" || typeof value === "boolean" ? [] : [`${place}=${value}`];
}

/**
 * An id means something only in its own file, while a variable reaches every project. Two vendors may choose
 * the same id and the same name for their servers, so a hash of the entry's `traits` tells them apart.
 */
function nameFor(id: string, server: string, traits: readonly string[]): string {
  const hash = fingerprint(JSON.stringify([id, server, traits])).slice(0, HASH_DIGITS);
  // The id comes last, where a word such as KEY marks the value as a secret.
  const words = `mcp ${server} ${hash} ${id.replace(/([a-z])([A-Z])/g, "$1 $2")}`.match(/[a-z\d]+/gi) ?? [];
  return words.join("_").toUpperCase();
}

/** A password's default is a secret, whatever it looks like, and counts as none. */
function defaultOf(data: DataObject, id: string): string {
  const declared = [data, objectAt(data, ["mcp"])].flatMap((table) => valueAt(table, ["inputs"]) ?? []);
  const input = declared.find((each) => String(valueAt(each, ["id"])) === id);
  const text = valueAt(input, ["default"]);
  return typeof text === "string" && !valueAt(input, ["password"]) ? text : "";
}

function fallbackOf(id: string, text: string): string | undefined {
  return /^[^}]+$/.test(text) && findSecrets(text, id).length === 0 ? text : undefined;
}

/** The variables of the entry `raw` in the file `data`. No other entry there has a part in their names. */
export function inputVariables(data: DataObject, server: string, raw: Value): InputVariables {
  const values = valuesIn(raw).sort();
  const ids = values.flatMap((text) => Array.from(text.matchAll(INPUT), ([, id = ""]) => id));
  // A generic entry may have its vendor's address only in a default.
  const traits = [...values, ...ids.map((id) => defaultOf(data, id))];
  return new Map(
    ids.map((id) => [
      id,
      { name: nameFor(id, server, traits), fallback: fallbackOf(id, defaultOf(data, id)) },
    ]),
  );
}
