import { isDeepStrictEqual } from "node:util";
import { setValue } from "../../agents/files.ts";
import { narrowed, type ToolFilter } from "../../model/server.ts";
import { isRefused } from "../addition.ts";
import type { Snippet } from "./document.ts";
import type { Origin } from "./origins.ts";
import { type Candidate, underAllRules } from "./outer-rules.ts";

function filterOf({ pasted }: Candidate): ToolFilter | undefined {
  return isRefused(pasted) ? undefined : narrowed(pasted.server, undefined);
}

/**
 * The keys beside the servers that gave some of them a tool filter. Each agent has its own, so the rules are
 * applied again with one key at a time.
 */
export function filteringKeys(
  { document, otherKeys }: Snippet,
  origins: readonly Origin[],
  candidates: readonly Candidate[],
  restricted: readonly Candidate[],
): string[] {
  const filtered = candidates.filter((candidate, index) => {
    const filter = filterOf(restricted[index] as Candidate);
    return filter && !isDeepStrictEqual(filter, filterOf(candidate));
  });
  if (filtered.length === 0) return [];
  const keys = otherKeys.filter((key) => typeof document.data[key] === "object");

  const filtersWith = (kept?: string): (ToolFilter | undefined)[] => {
    const dropped = keys.filter((key) => key !== kept);
    const data = Object.fromEntries(Object.entries(document.data).filter(([key]) => !dropped.includes(key)));
    const reduced = origins.map((origin) => {
      const removals = dropped.map((key) => setValue(origin.table.file, [key], undefined));
      return { ...origin, workspace: origin.workspace.after(removals) };
    });
    return underAllRules(filtered, { ...document, data }, reduced).map(filterOf);
  };
  const withoutAny = filtersWith();
  return keys.filter((key) => !isDeepStrictEqual(filtersWith(key), withoutAny));
}
