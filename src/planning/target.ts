import type { Agent } from "../agents/agent.ts";
import type { Scope } from "../model/server.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/** Where an entry is, or is to be written. */
export interface Target {
  readonly agent: Agent;
  readonly scope: Scope;
  readonly name: string;
}

export function targetOf({ agent, table, name }: AgentEntry): Target {
  return { agent, name, scope: table.scope as Scope };
}
