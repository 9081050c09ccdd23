import type { Agent, Extras } from "../agents/agent.ts";
import { fieldsIn } from "../agents/express.ts";
import { AGENTS } from "../agents/index.ts";
import { UserError } from "../model/errors.ts";
import { differingFields } from "../model/fields.ts";
import type { Scope, Server } from "../model/server.ts";
import { Draft, type WritePolicy } from "../workspace/draft.ts";
import type { Outcome } from "../workspace/outcome.ts";
import type { AgentEntry, Selection, Workspace } from "../workspace/workspace.ts";
import { objectToName, usableName } from "./names.ts";

export interface Addition extends Extras {
  readonly name: string;
  /** The server for each agent. Only an entry that starts mcpctl itself differs between them. */
  readonly serverFor: (agent: Agent) => Server;
}

export interface AddOptions extends Selection, WritePolicy {
  readonly force?: boolean;
}

/** Project scope, unless the only agents named have none. */
export function defaultScope({ agents, scope }: Selection): Scope {
  return scope ?? (agents?.every((agent) => !agent.scopes.includes("project")) ? "user" : "project");
}

function differences(entry: AgentEntry, server: Server): string[] {
  const { dialect } = entry.agent;
  return entry.server
    ? differingFields(fieldsIn(dialect, entry.server), fieldsIn(dialect, server))
    : ["transport"];
}

function add(draft: Draft, { name, serverFor, ...extras }: Addition, options: AddOptions): void {
  const { workspace } = draft;
  const scope = defaultScope(options);
  const agents = options.agents ?? workspace.agentsFor(scope, name);
  if (agents.length === 0)
    throw new UserError("no agent was found on this machine", "Name one with --agent.");
  const objection = objectToName(name, agents);
  if (objection)
    throw new UserError(`"${name}" cannot be used: ${objection}`, `Try "${usableName(name, agents)}".`);
  for (const agent of agents) workspace.source(agent, scope);

  const existing = workspace.entries(name, { agents, scope }).filter(({ source }) => source.writable);
  const fields = [...new Set(existing.flatMap((entry) => differences(entry, serverFor(entry.agent))))];
  if (fields.length > 0 && !options.force) {
    const versions = existing.map((entry) => ({ agent: entry.agent.id, entry }));
    const hint = "A different server has this name. Replace it with --force, or choose another name.";
    draft.conflicts.push({ name, scope, fields, versions, hint });
    return;
  }

  const refresh = extras.autoApprove || extras.description !== undefined;
  const written = agents.filter((agent) =>
    draft.put({ agent, scope, name }, serverFor(agent), {
      ...extras,
      refresh,
      replace: true,
      isUsersOwn: true,
    }),
  );
  const pinned = scope === "local" ? undefined : workspace.settings(scope).pinOf(name);
  if (pinned)
    draft.pin(
      scope,
      name,
      AGENTS.filter((agent) => pinned.includes(agent) || written.includes(agent)),
    );
}

export function planAdd(workspace: Workspace, additions: readonly Addition[], options: AddOptions): Outcome {
  const draft = new Draft(workspace, options);
  for (const addition of additions) add(draft, addition, options);
  return draft.finish();
}
