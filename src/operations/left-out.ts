import type { Agent } from "../agents/agent.ts";
import { markersOf } from "../agents/configuration.ts";
import { isOff } from "../agents/entry.ts";
import { unlessFailing } from "../model/errors.ts";
import type { Scope } from "../model/server.ts";
import type { Draft, Target } from "../planning/draft.ts";
import { switchEntry } from "../planning/switch-entry.ts";
import { readingOf } from "../workspace/loose-readers.ts";
import { canBeOffAlone, isKeptOut } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/*
 * A pin may leave out an agent that reads another's file in the scope that the server moves to, as Copilot CLI does
 * .mcp.json. It would get the server there without an entry of its own.
 */

/** Uses the agent's marker, which holds for the team, or else its own switch. False if it has neither. */
function markOrSwitchOff(
  draft: Draft,
  target: Target,
  entry: AgentEntry,
  keepers: readonly Agent[],
): boolean {
  const { workspace } = draft;
  const { agent, scope, name } = target;
  const { veto, fallback } = workspace.configuration(agent);
  if (workspace.tables(agent, scope).some(({ error }) => error)) return false;
  const markers = scope === "project" && (veto?.names.includes(name) ? veto : fallback);
  if (markers) return draft.change(target, "exclude", markers.keepOut(name, true));
  return canBeOffAlone(workspace, entry, keepers) && switchEntry(draft, entry, false);
}

/** Keeps a server that has moved from an agent that did not have it `before`, or refuses if that agent is selected. */
export function keepOut(draft: Draft, before: Workspace, target: Target, keepers: readonly Agent[]): void {
  const { agent, scope, name } = target;
  const workspace = draft.advance();
  const entry = readingOf(workspace, target);
  if (!entry || isOff(entry) || readingOf(before, target) || isKeptOut(workspace, agent, scope, name)) return;
  if (unlessFailing(() => markOrSwitchOff(draft, target, entry, keepers))) return;
  const cause = `the pin leaves it out: it reads ${entry.table.file.path} too, and mcpctl cannot turn the server off for it alone`;
  if (!workspace.selection.receivers(scope).includes(agent))
    draft.notes.add(`${agent.title} gets ${name} although ${cause}.`);
  else
    draft.skip(target, {
      code: "shared-table",
      reason: `it would get the server although ${cause}; add ${agent.id} to the pin first`,
    });
}

/** Takes out the markers of a server that has left the project. Every command does so for the selected agents. */
export function liftMarkers(draft: Draft, name: string, from: Scope, agents: readonly Agent[]): void {
  const workspace = draft.advance();
  if (from !== "project" || workspace.entries(name, { scope: from }).some(({ server }) => server)) return;
  for (const agent of agents.filter((each) => !workspace.selection.receivers(from).includes(each))) {
    const markers = markersOf(workspace.configuration(agent));
    if (markers?.keptOut.includes(name))
      draft.change({ agent, scope: from, name }, "tidy", markers.keepOut(name, false));
  }
}
