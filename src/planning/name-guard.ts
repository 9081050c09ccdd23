import { namesIn } from "../agents/entry.ts";
import type { Refusal } from "../model/refusal.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ServerChange } from "./outcome.ts";
import type { Target } from "./target.ts";

/**
 * Refuses a new entry whose name the agent would take for another server's. `changes` are those that the
 * workspace may not show yet, and `former` is the name that the server is giving up.
 */
export function refuseLikeName(
  workspace: Workspace,
  { agent, scope, name }: Target,
  changes: readonly ServerChange[],
  former?: string,
): Refusal | undefined {
  const { loadedName } = agent;
  if (!loadedName || workspace.entry(agent, scope, name)) return undefined;
  const added = changes.filter((change) => change.agent === agent.id && change.action === "add");
  const names = [...namesIn(workspace.configuration(agent).tables), ...added.map((change) => change.name)];
  const loaded = loadedName(name);
  const rival = names.find((other) => other !== name && other !== former && loadedName(other) === loaded);
  if (rival === undefined) return undefined;
  const reason = `${agent.title} takes "${name}" and "${rival}" for one name, and would load only one; give one of them another name`;
  return { code: "invalid-name", reason };
}
