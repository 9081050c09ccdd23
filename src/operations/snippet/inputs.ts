import { mapStrings, objectAt, type Value, valueAt } from "../../model/json.ts";
import { fingerprint } from "../../system/hash.ts";
import type { Snippet } from "./document.ts";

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

/**
 * An id means something only in its own file, while a variable reaches every project. Two vendors may choose
 * the same id and the same name for their servers, so a hash of the entry tells them apart.
 */
function nameFor(id: string, server: string, raw: Value): string {
  const hash = fingerprint(JSON.stringify([id, server, raw])).slice(0, HASH_DIGITS);
  // The id comes last, where a word such as KEY marks the value as a secret.
  const words = `mcp ${server} ${hash} ${id.replace(/([a-z])([A-Z])/g, "$1 $2")}`.match(/[a-z\d]+/gi) ?? [];
  return words.join("_").toUpperCase();
}

function fallbackOf(input: Value | undefined): string | undefined {
  const fallback = valueAt(input, ["default"]);
  // A password's default is a secret, whatever it looks like.
  if (valueAt(input, ["password"]) || typeof fallback !== "string") return undefined;
  return /^[^}]+$/.test(fallback) ? fallback : undefined;
}

/**
 * One variable for each input, named after the first server that uses it, whichever servers are taken.
 * `givenName` is the user's name for a snippet's only server.
 */
export function inputVariables({ document: { data }, entries }: Snippet, givenName?: string): InputVariables {
  const declared = [data, objectAt(data, ["mcp"])].flatMap((table) => valueAt(table, ["inputs"]) ?? []);
  const variables = new Map<string, InputVariable>();
  for (const { name = "", raw } of entries) {
    const server = entries.length === 1 ? (givenName ?? name) : name;
    mapStrings(raw, (text) => {
      for (const [, id = ""] of text.matchAll(INPUT)) {
        if (variables.has(id)) continue;
        const input = declared.find((each) => String(valueAt(each, ["id"])) === id);
        variables.set(id, { name: nameFor(id, server, raw), fallback: fallbackOf(input) });
      }
      return text;
    });
  }
  return variables;
}
