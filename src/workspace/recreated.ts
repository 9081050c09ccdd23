import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import type { Scope } from "../model/server.ts";
import type { Bookkeeping, Change } from "../store/plan.ts";
import { sidesOf } from "./sides.ts";
import type { Workspace } from "./workspace.ts";

/**
 * A missing file is no deletion, and must not turn into one when a command creates it anew with only a part
 * of what it held. So the base forgets what went with the file, and the next sync puts it back.
 * Returns `recorded` with those edits added.
 */
export function forgetLostEntries(
  before: Workspace,
  after: Workspace,
  changes: readonly Change[],
  recorded: readonly Bookkeeping[],
): Bookkeeping[] {
  const creating = changes.filter(({ edits }) =>
    edits.some(({ file }) => Object.keys(before.snapshot.read(file)?.data ?? {}).length === 0),
  );
  const all = [...recorded];
  for (const agent of AGENTS.filter(({ id }) => creating.some((change) => change.agent === id))) {
    for (const scope of agent.scopes) {
      if (scope === "local" || (scope === "project" && !before.root)) continue;
      const [was, is] = [before.source(agent, scope), after.source(agent, scope)];
      const isRecreated = (!was.document && is.document) || (was.exclusionsMissing && !is.exclusionsMissing);
      if (!isRecreated || before.base(scope).names().length === 0) continue;
      for (const edit of forget(before, after.after(all), agent, scope)) all.push(edit);
    }
  }
  return all;
}

function forget(before: Workspace, after: Workspace, agent: Agent, scope: Scope): Bookkeeping[] {
  const base = after.base(scope);
  const lostServers = !before.source(agent, scope).document;
  return base.names().flatMap((name) => {
    const memory = base.recall(name);
    const agents = new Map(memory.agents);
    if (lostServers && !after.entry(agent, scope, name)) agents.delete(agent.id);
    // This side's base leaves out the exclusions of a missing file. Those that are back need no mending.
    const [side] = sidesOf(before, scope, name, [agent], memory);
    const [now] = sidesOf(after, scope, name, [agent], memory);
    if (side?.base && now?.base) {
      const kept = [...now.base].filter(([field]) => side.base?.has(field) || now.fields.has(field));
      agents.set(agent.id, new Map(kept));
    }
    return base.remember(name, { ...memory, agents });
  });
}
