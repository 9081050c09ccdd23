import { moveSecrets } from "../doctor/move-secrets.ts";
import { differingFields, toFields } from "../model/fields.ts";
import type { Server } from "../model/server.ts";
import { formatTemplate, type Template } from "../model/template.ts";
import { listOf } from "../model/words.ts";
import { Draft, targetOf, type WritePolicy } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import type { Outcome } from "../planning/outcome.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { type Amendment, amend } from "./amendment.ts";
import { isUsersOwn, noteUnselectedCopies } from "./holders.ts";
import { entriesIn, onlyAdjusts, scopesHolding, soleScope } from "./scopes.ts";

export interface SetOptions extends Focus, WritePolicy {
  readonly storeSecrets?: boolean;
}

export interface SetOutcome extends Outcome {
  /** What must be in the secret store before the files change. */
  readonly secrets: ReadonlyMap<string, string>;
}

const TIMEOUTS = [
  ["toolTimeoutMs", "the timeout", "timeout for tool calls"],
  ["startupTimeoutMs", "the start-up timeout", "separate start-up timeout"],
] as const;

/** The user approved the tools of another program or address, and may not remember it. */
function noteKeptApprovals(draft: Draft, name: string, servers: ReadonlyMap<AgentEntry, Server>): void {
  const approved = [...servers].filter(([{ runsUnasked, server: old }, server]) => {
    const changed = old && runsUnasked ? differingFields(toFields(old), toFields(server)) : [];
    return changed.some((field) => ["command", "args", "url"].includes(field));
  });
  const titles = listOf(approved.map(([{ agent }]) => agent.title));
  if (titles) draft.notes.add(`${name}'s tools still run unasked in ${titles}.`);
}

/** A slip in a key would otherwise pass for its removal. */
function noteAbsentKeys(draft: Draft, name: string, old: readonly Server[], given: Amendment): void {
  const variables = old.flatMap((server) => (server.transport === "stdio" ? [...server.env.keys()] : []));
  const headers = old.flatMap((server) => (server.transport === "stdio" ? [] : [...server.headers.keys()]));
  const unset = (values: Amendment["env"]): string[] => [...values.keys()].filter((key) => !values.get(key));
  const absent = [
    ...unset(given.env).filter((key) => !variables.includes(key)),
    ...unset(given.headers).filter((key) => !headers.some((had) => had.toLowerCase() === key.toLowerCase())),
  ];
  if (absent.length > 0) draft.notes.add(`${name} had no ${listOf(absent)} to remove.`);
}

/** A header's key was meant for the old host, and the changed lines do not show that it goes along. */
function noteKeptHeaders(draft: Draft, name: string, old: readonly Server[], given: Amendment): void {
  const hostOf = (url: Template): string | undefined =>
    formatTemplate(url).split(/[/?#]/)[2]?.split("@").at(-1);
  const typed = Array.from(given.headers.keys(), (key) => key.toLowerCase());
  const kept = old.flatMap((server) => {
    if (server.transport === "stdio" || !given.url || hostOf(server.url) === hostOf(given.url)) return [];
    return [...server.headers.keys()].filter((key) => !typed.includes(key.toLowerCase()));
  });
  if (kept.length > 0) draft.notes.add(`${name} sends its ${listOf(kept)} to the new host too.`);
}

/** An agent that lacks a timeout takes none. That fails the command only if no other agent takes it. */
function skipLackingTimeouts(draft: Draft, entries: readonly AgentEntry[], given: Amendment): void {
  for (const [field, part, words] of TIMEOUTS) {
    if (!given[field]) continue;
    const lacking = entries.filter(({ agent }) => agent.dialect.lacks.includes(field));
    const isExpected = lacking.length < entries.length;
    for (const entry of lacking) {
      const reason = `${entry.agent.title} has no ${words}`;
      draft.skip(targetOf(entry), { code: "unsupported", reason, part, isExpected });
    }
  }
}

/** Makes the same change to a server's entry in each agent. What differs between them otherwise stays so. */
export async function planSet(
  workspace: Workspace,
  name: string,
  given: Amendment,
  options: SetOptions,
): Promise<SetOutcome> {
  const holding = scopesHolding(workspace, name, options);
  const defining = holding.filter((scope) => !onlyAdjusts(entriesIn(workspace, name, scope, options)));
  const scope = soleScope(name, defining.length > 0 ? defining : holding);
  const entries = entriesIn(workspace, name, scope, options);
  const agents = entries.map(({ agent }) => agent);
  const draft = new Draft(workspace, { ...options, scope });
  const servers = new Map<AgentEntry, Server>();
  for (const agent of new Set(agents)) {
    const entry = workspace.entry(agent, scope, name) as AgentEntry;
    const old = serverToEdit(workspace, entry, options.agents);
    if (entry.problem || !old) {
      const cause = entry.problem?.message ?? entry.agentOnlyReason ?? "it only adjusts another scope's";
      draft.skip(targetOf(entry), { code: "invalid-entry", reason: `the entry cannot be changed: ${cause}` });
      continue;
    }
    servers.set(entry, amend(workspace, entry, old, given));
  }

  const writes = Array.from(servers, ([entry, server]) => ({
    ...targetOf(entry),
    server,
    // One more variable does not vouch for a stranger's command.
    options: { isUsersOwn: isUsersOwn(workspace, entry) },
  }));
  const secrets = options.storeSecrets ? await moveSecrets(draft, writes) : new Map<string, string>();
  if (!options.storeSecrets) for (const write of writes) draft.put(write, write.server, write.options);
  skipLackingTimeouts(draft, [...servers.keys()], given);
  const before = [...servers.keys()].flatMap(({ server }) => server ?? []);
  if (before.length > 0) noteAbsentKeys(draft, name, before, given);
  if (draft.changes.length > 0) {
    noteKeptHeaders(draft, name, before, given);
    noteKeptApprovals(draft, name, servers);
    noteUnselectedCopies(draft, name, { ...options, scope });
  }
  return { ...finish(draft), secrets };
}
