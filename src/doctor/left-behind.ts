import type { Agent } from "../agents/agent.ts";
import type { Fault, RuleInfo } from "../agents/diagnosis.ts";
import { unlessFailing } from "../model/errors.ts";
import type { SyncedScope } from "../model/server.ts";
import { findRenamed, hasLeftPin, whatMustFollow } from "../planning/renamed.ts";
import { scopesToSync } from "../sync/drift.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { entryFinding, type Finding } from "./finding.ts";
import type { View } from "./view.ts";

export const LEFT_BEHIND: RuleInfo = {
  id: "left-behind",
  severity: "warning",
  summary:
    "A server was renamed since the last sync, and its pin, a switch or a rule still has the old name.",
};

const RUN_SYNC = "Run `mcpctl sync`.";

function findingsIn(workspace: Workspace, views: readonly View[], scope: SyncedScope): Finding[] {
  // Settings that cannot be read have an error of their own.
  const renamed = unlessFailing(() => findRenamed(workspace, scope)) ?? [];
  /** A reader that is not selected has no view, so its finding stands at the entry of one that is. */
  const at = (agent: Agent, name: string, fault: Fault): Finding[] => {
    const entries = renamed.map(({ entry }) => entry).filter((entry) => entry.name === name);
    const isSelected = workspace.selection.receivers(scope).includes(agent);
    const entry = entries.find((each) => each.agent === agent) ?? (isSelected ? undefined : entries[0]);
    const view = views.find((each) => each.agent === entry?.agent);
    return view && entry ? [entryFinding(LEFT_BEHIND, view, entry, fault)] : [];
  };
  const ofPins = renamed
    .filter(({ entry, oldName }) => hasLeftPin(workspace, scope, oldName, entry.name))
    .flatMap(({ entry, oldName }) =>
      at(entry.agent, entry.name, {
        message: `It was renamed from ${oldName}, and its pin has not followed.`,
        hint: RUN_SYNC,
      }),
    );
  const ofRules = whatMustFollow(workspace, renamed)
    .filter(({ edits, loss }) => edits.length > 0 || loss)
    .flatMap(({ target: { agent, name }, oldName, loss }) =>
      at(agent, name, {
        message: `It was renamed from ${oldName}, and a switch or rule has not followed.`,
        effect: `${agent.title} has one for the old name.`,
        hint: loss ? `Set the same for ${name} in ${agent.title}.` : RUN_SYNC,
      }),
    );
  return [...ofPins, ...ofRules];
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
