import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import { launchOf, toFields } from "../model/fields.ts";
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
  // A change may be all in the rules beside the file that the entry is in.
  const changed = AGENTS.filter(({ id }) => inProject.some(({ agent }) => agent === id));
  const files = new Set(
    changed.flatMap((agent) => original.tables(agent, "project")).map(({ file }) => file.path),
  );
  const mayRead = (agent: Agent): boolean =>
    agent.serverFiles?.(host, root).some((path) => files.has(path)) ?? true;
  return AGENTS.filter((agent) => agent.scopes.includes("project") && !covered.includes(agent))
    .filter((agent) => !changed.includes(agent))
    .filter((agent) => mayRead(agent) && agent.isInstalled(host));
}

/** What each server that the agent would start launches, by name. */
function launchesIn(workspace: Workspace, agent: Agent): Map<string, string | undefined> {
  const focus = { agents: [agent] };
  const entries = unlessFailing(() =>
    workspace.names(focus).flatMap((name) => workspace.entries(name, focus)),
  );
  return new Map(
    entries?.filter(wouldStart).map(({ name, server }) => [name, server && launchOf(toFields(server))]),
  );
}

function lossNotes({ original, workspace: after }: Draft, agent: Agent): string[] {
  const had = launchesIn(original, agent);
  const has = launchesIn(after, agent);
  // A server that goes on under a new name is not lost.
  const gained = new Set([...has].filter(([name]) => !had.has(name)).map(([, launch]) => launch));
  const lost = [...had]
    .filter(([name, launch]) => !has.has(name) && !gained.has(launch))
    .map(([name]) => name);
  if (lost.length === 0) return [];
  return [`${agent.title}, which is not selected but reads the same file, loses ${listOf(lost)}.`];
}

/** A filter in one agent's own terms does not reach another reader of its file. */
function missedFilterNotes({ original, workspace: after }: Draft, agent: Agent): string[] {
  const notesIn = (workspace: Workspace): string[] =>
    looseReadings(workspace, agent).map(
      ({ loose, widening }) =>
        `${agent.title} is not selected but reads ${loose.name} too, and there it would ${widening}.`,
    );
  // What it missed before this command is doctor's to repeat.
  const known = new Set(notesIn(original));
  return notesIn(after).filter((note) => !known.has(note));
}

/** The draft's workspace has every change made. */
export function bystanderNotes(draft: Draft): string[] {
  return bystandersOf(draft).flatMap((agent) => [
    ...lossNotes(draft, agent),
    ...missedFilterNotes(draft, agent),
  ]);
}
