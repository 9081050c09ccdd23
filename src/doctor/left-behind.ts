import type { RuleInfo } from "../agents/diagnosis.ts";
import { scopesToSync } from "../sync/drift.ts";
import { findLeftBehind } from "../sync/left-behind.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { entryFinding, type Finding } from "./finding.ts";
import type { View } from "./view.ts";

export const LEFT_BEHIND: RuleInfo = {
  id: "left-behind",
  severity: "warning",
  summary: "A server was renamed since the last sync, and your own switch or rule still has the old name.",
};

export function leftBehindFindings(
  workspace: Workspace,
  views: readonly View[],
  { scope, names }: Focus & { readonly names?: readonly string[] },
): Finding[] {
  return scopesToSync(workspace, undefined)
    .filter((each) => !scope || each === scope)
    .flatMap((each) => findLeftBehind(workspace, each))
    .filter(({ entry }) => names?.includes(entry.name) ?? true)
    .flatMap(({ entry, former, copies }) =>
      views
        .filter(({ agent }) => agent === entry.agent)
        .map((view) =>
          entryFinding(LEFT_BEHIND, view, entry, {
            message: `It was renamed from ${former.name}, and what you set for that name no longer holds it back.`,
            hint: copies.length > 0 ? "Run `mcpctl sync`." : `Set it again in ${entry.agent.title}.`,
          }),
        ),
    );
}
