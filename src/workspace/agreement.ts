import type { Agent } from "../agents/agent.ts";
import type { Scope } from "../model/server.ts";
import type { Bookkeeping } from "../store/plan.ts";
import { assign } from "./base.ts";
import { canHold, fieldNames, sidesOf } from "./sides.ts";
import type { Workspace } from "./workspace.ts";

export interface Touched {
  readonly scope: Scope;
  readonly name: string;
  /** The agents that the command wrote, or found as it wanted them. */
  readonly agents: Set<Agent>;
  /** The launch fingerprint, when the user has just given this server. */
  added?: string;
}

/**
 * Moves the base on after a command other than sync. A field on which all agents now agree is
 * settled. Any other keeps its base, so the next sync sees the command's edit as it would a native one.
 */
export function recordAgreement(before: Workspace, after: Workspace, touched: Touched): Bookkeeping[] {
  const { scope, name } = touched;
  const base = before.base(scope);
  base.assertUsable();
  const memory = base.recall(name);
  const concerned = [...new Set([...before.agentsFor(scope, name), ...touched.agents])];
  const sides = sidesOf(after, scope, name, concerned, memory);

  const agents = new Map(memory.agents);
  for (const agent of concerned) {
    const isNewOrGone = !before.entry(agent, scope, name) || !after.entry(agent, scope, name);
    // What the user has just added is no longer deleted from anywhere.
    if (isNewOrGone && (touched.added || touched.agents.has(agent))) agents.delete(agent.id);
  }
  const settled = new Map(agents.size > 0 ? memory.settled : []);
  const advanced = sides.map((side) => ({ side, hashes: new Map(agents.get(side.entry.agent.id)) }));
  for (const field of fieldNames(sides)) {
    const holders = advanced.filter(({ side }) => canHold(side, field));
    const values = new Set(holders.map(({ side }) => base.hashOf(side.fields.get(field))));
    if (values.size !== 1) continue;
    const [hash] = values;
    for (const hashes of [settled, ...holders.map((holder) => holder.hashes)]) assign(hashes, field, hash);
  }
  for (const { side, hashes } of advanced) agents.set(side.entry.agent.id, hashes);
  return base.remember(name, { settled, agents, added: touched.added ?? memory.added });
}
