import type { Agent } from "../agents/agent.ts";
import type { Fault, RuleInfo } from "../agents/diagnosis.ts";
import { unlessFailing } from "../model/errors.ts";
import { append } from "../model/groups.ts";
import type { SyncedScope } from "../model/server.ts";
import { findUnsyncedRenames, hasLeftSettings, whatMustFollow } from "../planning/unsynced-renames.ts";
import { scopesToSync } from "../sync/drift.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { entryFinding, type Finding } from "./finding.ts";
import type { View } from "./view.ts";

export const LEFT_BEHIND: RuleInfo = {
  id: "left-behind",
  severity: "warning",
  summary:
    "A server was renamed since the last sync, and a pin, group, switch or rule still has the old name.",
};

const RUN_SYNC = "Run `mcpctl sync`.";

function findingsIn(workspace: Workspace, views: readonly View[], scope: SyncedScope): Finding[] {
  // Settings that cannot be read have an error of their own.
  const renamed = unlessFailing(() => findUnsyncedRenames(workspace, scope)) ?? [];
  const byName = new Map<string, AgentEntry[]>();
  for (const { entry } of renamed) append(byName, entry.name, entry);
  /** A reader that is not selected has no view, so its finding stands at the entry of one that is. */
  const at = (agent: Agent, name: string, fault: Fault): Finding[] => {
    const entries = byName.get(name) ?? [];
    const isSelected = workspace.selection.receivers(scope).includes(agent);
    const entry = entries.find((each) => each.agent === agent) ?? (isSelected ? undefined : entries[0]);
    const view = views.find((each) => each.agent === entry?.agent);
    return view && entry ? [entryFinding(LEFT_BEHIND, view, entry, fault)] : [];
  };
  const ofSettings = renamed
    .filter((rename) => hasLeftSettings(workspace, scope, rename))
    .flatMap(({ entry, oldName }) =>
      at(entry.agent, entry.name, {
        message: `It has taken the place of ${oldName}, and a pin or group has not followed.`,
        hint: RUN_SYNC,
      }),
    );
  const ofRules = whatMustFollow(workspace, renamed)
    .filter(({ edits, loss }) => edits.length > 0 || loss)
    .flatMap(({ target: { agent, name }, oldName, loss }) =>
      at(agent, name, {
        message: `It has taken the place of ${oldName}, and a switch or rule has not followed.`,
        effect: `${agent.title} has one for the old name.`,
        hint: loss ? `Set the same for ${name} in ${agent.title}.` : RUN_SYNC,
      }),
    );
  return [...ofSettings, ...ofRules];
}

export function leftBehindFindings(
  workspace: Workspace,
  views: readonly View[],
  { scope, names }: Focus & { readonly names?: readonly string[] },
): Finding[] {
  return scopesToSync(workspace, undefined)
    .filter((each) => !scope || each === scope)
    .flatMap((each) => findingsIn(workspace, views, each))
    .filter(({ server = "" }) => names?.includes(server) ?? true);
}
