import { isObject, sameValue, type Value, valueAt } from "../../model/json.ts";
import type { EntryContent } from "../entry.ts";

/*
 * OpenCode 1 and Kilo merge the entries of one name key by key. OpenCode 2 takes the last one whole.
 */

/** The keys that an entry of each type takes over from a namesake, and that change what its server gets. */
const INHERITED: Readonly<Record<string, readonly string[]>> = {
  local: ["environment", "cwd"],
  remote: ["headers", "oauth"],
};

/** An entry that only turns its namesake on or off. */
export function isStub(raw: Value): boolean {
  return isObject(raw) && Object.keys(raw).length === 1 && typeof raw.enabled === "boolean";
}

/** The stub that carries out a pin. Its second key tells it from a switch of the user's, which mcpctl must leave. */
export const VETO = { enabled: false, mcpctl: "pinned to other agents" };

export function isVeto(raw: Value): boolean {
  return sameValue(raw, VETO);
}

/** The dotted keys that `upper` would get from `lower`. */
export function inheritedKeys(lower: Value, upper: Value): string[] {
  const type = valueAt(upper, ["type"]);
  const keys = type === "local" || type === "remote" ? (INHERITED[type] ?? []) : [];
  return keys.flatMap((key) => {
    const [theirs, own] = [valueAt(lower, [key]), valueAt(upper, [key])];
    if (!isObject(theirs) || own === false) return theirs !== undefined && own === undefined ? [key] : [];
    const missing = Object.keys(theirs).filter((name) => valueAt(own, [name]) === undefined);
    return missing.map((name) => `${key}.${name}`);
  });
}

/** Of two entries in one file, version 1 ignores the one under `mcp.servers`. */
export function areMerged(a: Pick<EntryContent, "table">, b: Pick<EntryContent, "table">): boolean {
  return a.table.file.path !== b.table.file.path;
}

/** `all` is in rising precedence, and has the entry. */
export function namesakesBelow(all: readonly EntryContent[], entry: EntryContent): EntryContent[] {
  const position = all.findIndex(({ table }) => table === entry.table);
  return all.slice(0, position);
}
