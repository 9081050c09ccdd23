import { existsSync } from "node:fs";
import { relative } from "node:path";
import { AGENTS } from "../agents/index.ts";
import { listOf } from "../model/words.ts";
import type { Outcome, ServerChange, Skip } from "../planning/outcome.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { ignoredPaths } from "./ignored-files.ts";

/*
 * A file that git ignores is in no fresh clone, and no commit can bring it there. So its absence fails no check.
 */

/** Those of the files that git ignores and that are not here. */
function unclonedAmong(workspace: Workspace, files: readonly ConfigFile[]): ConfigFile[] {
  const missing = files.filter(({ path }) => !existsSync(path));
  const ignored = ignoredPaths(workspace, missing);
  return missing.filter((file) => ignored.includes(workspace.realPath(file)));
}

export function areUncloned(workspace: Workspace, files: readonly ConfigFile[]): boolean {
  return files.length > 0 && unclonedAmong(workspace, files).length === files.length;
}

function filesOf(workspace: Workspace, work: ServerChange | Skip): ConfigFile[] {
  if (work.scope !== "project") return [];
  if ("edits" in work) return work.edits.map(({ file }) => file);
  const agent = AGENTS.find(({ id }) => id === work.agent);
  return agent ? [workspace.tableFor(agent, "project", work.name).file] : [];
}

/** The outcome without the changes and skips that concern only such files, and with a note that names them. */
export function withoutUnclonedFiles<O extends Outcome>(workspace: Workspace, outcome: O): O {
  const concerned = [...outcome.changes, ...outcome.skipped].flatMap((work) => filesOf(workspace, work));
  const uncloned = unclonedAmong(workspace, concerned);
  if (uncloned.length === 0) return outcome;
  const counts = (work: ServerChange | Skip): boolean => {
    const files = filesOf(workspace, work);
    return files.length === 0 || files.some((file) => !uncloned.includes(file));
  };
  const paths = uncloned.map(({ path }) => relative(workspace.requireRoot(), path));
  const note = `Not counted: ${listOf(paths)}, which git ignores and this clone lacks. \`mcpctl sync\` writes such a file.`;
  const changes = outcome.changes.filter(counts);
  // The notes are about the changes, so they go with the last of them.
  const keepsNotes = changes.length > 0 || outcome.changes.length === 0;
  const { notes = [], explanations = [] } = keepsNotes ? outcome : {};
  return {
    ...outcome,
    changes,
    skipped: outcome.skipped.filter(counts),
    notes: [...notes, note],
    explanations: [...explanations, note],
  };
}
