import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Agent } from "../../agents/agent.ts";
import type { ServerTable } from "../../agents/entry.ts";
import { AGENTS } from "../../agents/index.ts";
import type { Document } from "../../formats/types.ts";
import { followLinks } from "../../transaction/files.ts";
import { VirtualSnapshot } from "../../transaction/snapshot.ts";
import { DEFAULT_AGENTS } from "../../workspace/selection.ts";
import { Workspace } from "../../workspace/workspace.ts";

/** The agents whose files are read in their own dialect and under their rules, not as any snippet. */
const RULING_AGENTS = AGENTS.filter((agent) => DEFAULT_AGENTS.includes(agent) || agent.hasOuterRules);

/** An editor's entries are read as any snippet's are, so that its own variables are translated. */
export function isReadAsSnippet(agent: Agent): boolean {
  return agent.launch.path !== "shell" && !RULING_AGENTS.includes(agent);
}

/** A place in an agent's configuration that servers come from, with all the rules that hold there. */
export interface Origin {
  readonly agent: Agent;
  readonly workspace: Workspace;
  readonly table: ServerTable;
  /** Puts the agent's reason in terms of files that the user knows. */
  readonly reword?: (reason: string) => string;
}

/**
 * Wherever an agent reads this file: from here, or with the folder around it as a project or as a home.
 * `.gemini/settings.json` can be either, and then the rules of both count.
 */
export function originsOfFile(here: Workspace, path: string): Origin[] {
  const { host, snapshot } = here;
  const folders = [dirname(path), dirname(dirname(path))].map((each) => followLinks(each));
  const workspaces = folders.flatMap((cwd) => [
    new Workspace({ ...host, cwd }, snapshot),
    new Workspace({ ...host, cwd, home: cwd, env: {} }, snapshot),
  ]);
  const target = followLinks(path);
  const origins = [here, ...workspaces].flatMap((workspace) =>
    RULING_AGENTS.flatMap((agent) => {
      const table = workspace
        .configuration(agent)
        .tables.find(
          ({ writable, document, file }) => writable && document && followLinks(file.path) === target,
        );
      return table ? [{ agent, workspace, table }] : [];
    }),
  );
  // Of the agents that share a file, one that nobody has selected has no say.
  const selected = origins.filter(({ agent, workspace }) =>
    [...DEFAULT_AGENTS, ...workspace.selection.inView()].includes(agent),
  );
  return selected.length > 0 ? selected : origins;
}

/** A snippet may hold any agent's rules beside its servers, so each agent reads it as a project's settings. */
export function originsOfSnippet(document: Document): Origin[] {
  // This folder is never made. Its random name keeps the agents from finding anything in it.
  const home = join(tmpdir(), randomUUID());
  const root = join(home, "project");
  const program = { node: "", script: "" };
  const host = { home, cwd: root, systemRoot: home, env: {}, platform: process.platform, program };
  // Each file of the project holds the snippet, and no other file exists.
  const paths = new Set<string>();
  const snapshot = new VirtualSnapshot(({ path, format }) => {
    if (!path.startsWith(root) || format !== document.format) return undefined;
    paths.add(path);
    return { ...document, extensions: [] };
  });
  const workspace = new Workspace(host, snapshot, { root, repository: undefined });
  const reword = (reason: string): string => {
    // One path may be the start of another, as opencode.json is of opencode.jsonc.
    const longestFirst = [...paths].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((text, path) => text.replaceAll(path, () => document.file), reason);
  };
  return RULING_AGENTS.map((agent) => ({
    agent,
    workspace,
    table: workspace.table(agent, "project"),
    reword,
  }));
}
