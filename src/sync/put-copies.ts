import type { Agent } from "../agents/agent.ts";
import { type DataObject, isObject } from "../model/json.ts";
import { hasRelativePath, isCommandLine } from "../model/relative-paths.ts";
import { narrowed, type Server } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import type { Draft, Target } from "../planning/draft.ts";
import type { PutOptions } from "../planning/entry-plan.ts";
import type { Comparison } from "./comparison.ts";
import type { Merge } from "./merge.ts";
import type { Rename } from "./renames.ts";

interface Copies {
  readonly receivers: readonly Agent[];
  readonly origins: Merge["origins"];
  /** Set when this name is the server's new one. */
  readonly rename?: Rename;
}

/** An editor's entry that names the project's folder in each of its paths. A user's entry has no one project. */
function anchoredEntryIn({ scope, sides }: Comparison): DataObject | undefined {
  if (scope !== "project") return undefined;
  for (const { entry } of sides) {
    const { agent, raw, launcher } = entry;
    // Its paths may be relative to its `cwd`, which only the launcher gives a server in every editor.
    if (launcher || !isObject(raw) || raw.cwd !== undefined) continue;
    if (agent.dialect.projectFolder?.anchors(raw)) return raw;
  }
  return undefined;
}

/** A renamed server's copy starts from the agent's old entry, so that the settings which only that agent knows stay. */
function putCopy(
  draft: Draft,
  target: Target,
  server: Server,
  options: PutOptions,
  rename: Rename | undefined,
): boolean {
  const old = rename?.old.entries.find((entry) => entry.agent === target.agent);
  if (!old || !isObject(old.raw)) return draft.put(target, server, options);
  // What may be another server takes no approval.
  const raw = (rename?.kind !== "plain" && old.agent.dialect.withoutApproval?.(old.raw)) || old.raw;
  const own = old.agentOnlyReason ? old.server : undefined;
  const wanted = own ? { ...own, ...narrowed(own, server) } : server;
  return draft.put(target, wanted, { ...options, basedOn: { ...old, raw } });
}

/** Writes a server to agents that lack it, and returns those that got it. */
export function putCopies(
  draft: Draft,
  comparison: Comparison,
  server: Server,
  { receivers, origins, rename }: Copies,
): Agent[] {
  if (receivers.length === 0) return [];
  const { scope, name } = comparison;
  const anchoredLike = hasRelativePath(server) ? anchoredEntryIn(comparison) : undefined;
  const copiedTo = receivers.filter((agent) =>
    putCopy(draft, { agent, scope, name }, server, { origins, anchoredLike }, rename),
  );
  if (copiedTo.length > 0 && server.transport === "stdio" && isCommandLine(formatTemplate(server.command))) {
    const fault = `${name} has a whole command line in "command", which is taken as one program's name.`;
    draft.notes.add([fault, { step: "doctor-fix" }, "."]);
  }
  return copiedTo;
}
