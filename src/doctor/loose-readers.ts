import type { Fault, RuleInfo } from "../agents/diagnosis.ts";
import { AGENTS } from "../agents/index.ts";
import type { Message } from "../model/message.ts";
import { looseReadings } from "../workspace/loose-readers.ts";
import { canBeOffAlone } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { entryFinding, type Finding } from "./finding.ts";
import type { View } from "./view.ts";

export const UNSELECTED_READER: RuleInfo = {
  id: "unselected-reader",
  severity: "warning",
  summary: "An installed agent that is not selected reads a project's server without its restrictions.",
};

function hintFor(workspace: Workspace, loose: AgentEntry, restricted: AgentEntry): Message {
  const { id } = loose.agent;
  const select = `\`mcpctl agents add ${id}\` gives it the restriction`;
  if (!canBeOffAlone(workspace, loose, [restricted.agent])) return `${select}.`;
  return [`${select}, or`, { step: "disable", name: loose.name, agent: id, scope: "project" }, "."];
}

export function looseReaderFindings(
  workspace: Workspace,
  views: readonly View[],
  { agents, scope = "project", names }: Focus & { readonly names?: readonly string[] },
): Finding[] {
  if (scope !== "project") return [];
  const readers = agents ?? AGENTS.filter((agent) => agent.isInstalled(workspace.host));
  return readers
    .flatMap((agent) => looseReadings(workspace, agent))
    .filter(({ loose }) => names?.includes(loose.name) ?? true)
    .flatMap(({ loose, restricted, widening }) => {
      const fault: Fault = {
        message: `${loose.agent.title} reads this entry too, and there it would ${widening}.`,
        hint: hintFor(workspace, loose, restricted),
      };
      // Doctor has a view of an unselected agent only if the user names it, or selects it for themselves.
      const findings = [loose, restricted].flatMap((entry) =>
        views
          .filter(({ agent }) => agent === entry.agent)
          .map((view) => entryFinding(UNSELECTED_READER, view, entry, fault)),
      );
      return findings.slice(0, 1);
    });
}
