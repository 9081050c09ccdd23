import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import { listOf } from "../model/words.ts";
import { looseReadings, wouldStart } from "../workspace/loose-readers.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Draft } from "./draft.ts";

/*
 * What a command's changes mean for an installed agent that it does not cover, and that reads a changed file too.
 */

function bystandersOf({ original, policy, changes }: Draft): Agent[] {
  const { host, root, selection } = original;
  const inProject = changes.filter(({ scope }) => scope === "project");
  if (inProject.length === 0) return [];
  const covered = [...selection.selectedIfReadable("project"), ...(policy.agents ?? [])];
  const files = new Set(inProject.map(({ file }) => file));
  const mayRead = (agent: Agent): boolean =>
    agent.serverFiles?.(host, root).some((path) => files.has(path)) ?? true;
  return AGENTS.filter((agent) => agent.scopes.includes("project") && !covered.includes(agent))
    .filter((agent) => !inProject.some((change) => change.agent === agent.id))
    .filter((agent) => mayRead(agent) && agent.isInstalled(host));
}

function namesStarted(workspace: Workspace, agent: Agent): string[] {
  const focus = { agents: [agent] };
  return workspace.names(focus).filter((name) => workspace.entries(name, focus).some(wouldStart));
}

/** Names the servers that a bystander loses. The draft's workspace has every change made. */
export function lossNotes(draft: Draft): string[] {
  const { original, workspace: after } = draft;
  return bystandersOf(draft).flatMap((agent) => {
    const [had, has] = [original, after].map(
      (workspace) => new Set(unlessFailing(() => namesStarted(workspace, agent))),
    ) as [Set<string>, Set<string>];
    const lost = [...had].filter((name) => !has.has(name));
    // With as many as before, it has a server under a new name.
    if (lost.length === 0 || has.size >= had.size) return [];
    return `${agent.title}, which is not selected but reads the same file, loses ${listOf(lost)}.`;
  });
}

/** A filter in one agent's own terms does not reach another reader of its file. */
export function noteLooseReaders(draft: Draft, name: string): void {
  for (const agent of bystandersOf(draft)) {
    const reading = looseReadings(draft.advance(), agent).find(({ loose }) => loose.name === name);
    if (reading)
      draft.notes.add(
        `${agent.title} is not selected but reads ${name} too, and there it would ${reading.widening}.`,
      );
  }
}
