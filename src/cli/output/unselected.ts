import { listOf } from "../../model/words.ts";
import { hiddenFileNote } from "../../workspace/hidden-files.ts";
import type { UnselectedServer } from "../../workspace/unselected.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Line } from "./line.ts";
import type { Terminal } from "./terminal.ts";

/** One sentence for each scope to put under a report, or nothing. */
export function unselectedLines(
  terminal: Terminal,
  workspace: Workspace,
  servers: readonly UnselectedServer[],
): Line[] {
  if (servers.length === 0) return [];
  const scopes = new Set(servers.map(({ table }) => table.scope));
  const sentences = [...scopes].map((scope) => {
    const inScope = servers.filter(({ table }) => table.scope === scope);
    const titles = new Set(inScope.map(({ agent }) => agent.title));
    const [is, has] = titles.size === 1 ? ["is", "has"] : ["are", "have"];
    const names = listOf(inScope.map(({ name }) => name));
    return `${listOf(titles)} ${is} not selected for ${scope} scope, and ${has} ${names}.`;
  });
  const inProject = new Set(
    servers.filter(({ table }) => table.scope === "project").map(({ agent }) => agent),
  );
  const hidden = [...inProject].flatMap((agent) => hiddenFileNote(workspace, agent) ?? []);
  const paragraphs = [`${sentences.join(" ")} See \`mcpctl agents\`.`, ...hidden];
  return [[], ...paragraphs.flatMap((paragraph) => terminal.prose([paragraph]))];
}

/** Undefined when there are none, which leaves the key out. */
export function unselectedJson(servers: readonly UnselectedServer[]): object[] | undefined {
  if (servers.length === 0) return undefined;
  return servers.map(({ name, agent, table }) => ({
    name,
    agent: agent.id,
    scope: table.scope,
    file: table.file.path,
  }));
}
