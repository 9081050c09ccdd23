import type { RuleInfo } from "../agents/diagnosis.ts";
import { scopesToSync } from "../sync/drift.ts";
import { findLeftBehind } from "../sync/left-behind.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { entryFinding, type Finding } from "./finding.ts";
import type { View } from "./view.ts";

export const LEFT_BEHIND: RuleInfo = {
  id: "left-behind",
  severity: "warning",
  summary: "A server was renamed since the last sync, and a switch or rule still has the old name.",
};

export function leftBehindFindings(
  workspace: Workspace,
  views: readonly View[],
  { scope, names }: Focus & { readonly names?: readonly string[] },
): Finding[] {
  return scopesToSync(workspace, undefined)
    .filter((each) => !scope || each === scope)
    .flatMap((each) => findLeftBehind(workspace, each))
    .filter(({ target }) => names?.includes(target.name) ?? true)
    .flatMap(({ target, oldName, loss }) => {
      const view = views.find(({ agent }) => agent === target.agent);
      const entry = workspace.entry(target.agent, target.scope, target.name);
      if (!view || !entry) return [];
      return entryFinding(LEFT_BEHIND, view, entry, {
        message: `It was renamed from ${oldName}, and a switch or rule for that name no longer reaches it.`,
        hint: loss ? `Set the same for ${target.name} in ${target.agent.title}.` : "Run `mcpctl sync`.",
      });
    });
}
