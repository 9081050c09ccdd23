import { stringsAt } from "../../model/json.ts";
import { matchesWildcard } from "../../model/server.ts";
import type { Approval } from "../approval.ts";
import { PermissionRules, serverRule } from "../claude/permission-rules.ts";
import type { EntryContent, ServerTable, Status } from "../entry.ts";
import type { ReadFile } from "../files.ts";

export const EXCLUDED = ["mcp", "excluded"];
export const ALLOWED = ["mcp", "allowed"];

function matches(pattern: string, name: string): boolean {
  if (!pattern.includes("?")) return matchesWildcard(pattern, name);
  const source = pattern.replace(/[\\^$.+()[\]{}|]/g, "\\$&").replaceAll("?", ".");
  return new RegExp(`^${source.replace(/\*+/g, ".*")}$`, "s").test(name);
}

/** Qwen joins each list from all its settings files. */
export function listStatusOf(settings: readonly ReadFile[], name: string): Status | undefined {
  const listing = (path: string[]): ReadFile | undefined =>
    settings.find(({ data }) => stringsAt(data, path).some((pattern) => matches(pattern, name)));
  const excluding = listing(EXCLUDED);
  if (excluding) return { state: "disabled", reason: `mcp.excluded in ${excluding.file.path} lists it` };
  const limiting = settings.find(({ data }) => stringsAt(data, ALLOWED).length > 0);
  if (!limiting || listing(ALLOWED)) return undefined;
  return { state: "blocked", reason: `mcp.allowed in ${limiting.file.path} does not list it` };
}

function rulesIn(files: readonly ReadFile[], name: string, ...paths: string[][]): PermissionRules {
  const texts = files.flatMap(({ data }) => paths.flatMap((path) => stringsAt(data, path)));
  return new PermissionRules(texts, () => new Set([serverRule(name)]));
}

export function approvalsIn(settings: readonly ReadFile[], name: string): Approval[] {
  return settings.flatMap((each) =>
    rulesIn([each], name, ["permissions", "allow"], ["tools", "allowed"]).approvalsFor(name, each.scope),
  );
}

/** What the permission rules, which are spelled as Claude's, say of a server's tools. */
export function accessTo(
  settings: readonly ReadFile[],
  name: string,
  { scope }: ServerTable,
): Pick<EntryContent, "outerFilter" | "hidingRule" | "untranslatable" | "runsUnasked"> {
  // One project's rules say nothing about the copies of a user's server.
  const restricting = settings.filter((each) => scope === "project" || each.scope !== "project");
  const toolsIn = (files: readonly ReadFile[], ...paths: string[][]): string[] =>
    rulesIn(files, name, ...paths)
      .all(name)
      .map(({ tool }) => tool);
  const denied = toolsIn(restricting, ["permissions", "deny"], ["tools", "exclude"]);
  const asked = toolsIn(restricting, ["permissions", "ask"]).filter((tool) => !denied.includes(tool));
  return {
    outerFilter: { excludeTools: denied },
    hidingRule: 'a rule under "permissions.deny" or "tools.exclude"',
    untranslatable:
      asked.length > 0 ? "a permissions.ask rule makes Qwen Code ask before its tools run" : undefined,
    runsUnasked: approvalsIn(settings, name).length > 0,
  };
}
