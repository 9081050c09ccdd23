import { type Entry, isOff } from "../../agents/entry.ts";
import { setValue } from "../../agents/files.ts";
import type { Document } from "../../formats/types.ts";
import type { Value } from "../../model/json.ts";
import { narrowed } from "../../model/server.ts";
import { namesSpelled } from "../../model/wildcards.ts";
import { isRefused } from "../addition.ts";
import { withoutLists } from "./document.ts";
import { type Origin, originsOfSnippet } from "./origins.ts";
import type { Pasted } from "./read.ts";

/** A server as it was read from its entry alone, and that entry. */
export interface Candidate {
  readonly pasted: Pasted;
  readonly raw: Value;
}

function restricted(pasted: Pasted, entry: Entry, { agent, reword = (reason) => reason }: Origin): Pasted {
  if (isRefused(pasted)) return pasted;
  const { name } = pasted;
  if (isOff(entry)) {
    const reason = reword(`it is turned off where it comes from, because ${entry.reason}`);
    return { name, code: "turned-off", reason, isExpected: true };
  }
  if (entry.untranslatable) {
    const reason = `a copy would be less restricted than in ${agent.title}, because ${entry.untranslatable}`;
    return { name, code: "restriction-lost", reason: reword(reason) };
  }
  // An agent that keeps exclusions outside the entry counts them as part of the server.
  const outer = narrowed({ excludeTools: entry.server?.excludeTools ?? [] }, entry.outerFilter);
  const asWritten = agent.dialect.decode(entry.raw).server?.excludeTools ?? [];
  const byRule = outer.excludeTools.filter(
    (tool) => agent.dialect.spellExclusion && !asWritten.includes(tool),
  );
  const spellings = { excludeTools: byRule.flatMap((tool) => namesSpelled(tool)) };
  const server = { ...pasted.server, ...narrowed(narrowed(pasted.server, outer), spellings) };
  return { ...pasted, server, serverFor: () => server };
}

/** The servers, as restricted as the origin's agent has them. One that cannot be so becomes a refusal. */
function underRulesOf(candidates: readonly Candidate[], origin: Origin): Candidate[] {
  const { agent, table } = origin;
  const { dialect } = agent;
  // An agent judges only entries that it can read, so any other is put to it in its own dialect.
  const readable = candidates.flatMap(({ pasted, raw }) =>
    isRefused(pasted)
      ? []
      : [[pasted.name, dialect.decode(raw).server ? raw : dialect.encode(pasted.server)]],
  );
  const workspace = origin.workspace.after([setValue(table.file, table.key, Object.fromEntries(readable))]);
  const broken = workspace.configuration(agent).problems.find(({ kind }) => kind === "unreadable");

  return candidates.map(({ pasted, raw }) => {
    const { name } = pasted;
    if (isRefused(pasted)) return { pasted, raw };
    if (broken && broken.file.path !== table.file.path) {
      const reason = `${broken.file.path} cannot be read, and may turn it off or restrict it`;
      return { pasted: { name, code: "unreadable-file", reason: origin.reword?.(reason) ?? reason }, raw };
    }
    const entry = workspace
      .entries(name, { agents: [agent] })
      .find((found) => found.table.writable && found.table.scope === table.scope);
    return { pasted: entry ? restricted(pasted, entry, origin) : pasted, raw };
  });
}

/** The servers under the rules that hold at their `origins`, and those that any agent finds in the document. */
export function underAllRules(
  candidates: readonly Candidate[],
  document: Document,
  origins: readonly Origin[],
): readonly Candidate[] {
  return [...origins, ...originsOfSnippet(withoutLists(document))].reduce(underRulesOf, candidates);
}
