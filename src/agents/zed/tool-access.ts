import { type DataObject, objectAt, type Value, valueAt } from "../../model/json.ts";
import { hidesTools, NO_FILTER, narrowed, type ToolFilter } from "../../model/server.ts";
import type { EntryContent } from "../entry.ts";

/*
 * What the "agent" table of Zed's settings says about one server's tools.
 */

interface Rule {
  readonly tool: string;
  readonly mode: Value | undefined;
  readonly rule: Value;
}

/** The profile with which a new thread starts. */
interface DefaultProfile {
  readonly id: string;
  /** For each server that it names, the tools that it turns on or off. */
  readonly presets: DataObject;
  readonly offersTheRest: boolean;
}

/** Whether a profile offers the tools that it does not name. Of Zed's own, only "Write" does. */
export function offersAll(id: string, profile: DataObject): boolean {
  return !!(profile.enable_all_context_servers ?? id === "write");
}

export function defaultProfile(agent: Value | undefined): DefaultProfile {
  const id = String(valueAt(agent, ["default_profile"]) ?? "write");
  const profile = objectAt(agent, ["profiles", id]);
  return { id, presets: objectAt(profile, ["context_servers"]), offersTheRest: offersAll(id, profile) };
}

/** A profile that does not name the server, such as "Ask", is a mode of the editor and no rule about it. */
function profileFilter(agent: Value | undefined, server: string): ToolFilter {
  const { presets, offersTheRest } = defaultProfile(agent);
  const preset = valueAt(presets, [server]);
  if (preset === undefined) return NO_FILTER;
  const tools = Object.entries(objectAt(preset, ["tools"]));
  const setTo = (wanted: boolean): string[] =>
    tools.flatMap(([tool, value]) => (value === wanted ? tool : []));
  return offersTheRest ? { excludeTools: setTo(false) } : { includeTools: setTo(true), excludeTools: [] };
}

/** How the keys of a server's rules start. The tool's name follows. */
export function rulePrefix(server: string): string {
  return `mcp:${server}:`;
}

export function hasPatterns(rule: Value, key: string): boolean {
  const patterns = valueAt(rule, [key]);
  return Array.isArray(patterns) && patterns.length > 0;
}

function rulesFor(agent: Value | undefined, server: string): Rule[] {
  const prefix = rulePrefix(server);
  return Object.entries(objectAt(agent, ["tool_permissions", "tools"]))
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, rule]) => ({ tool: key.slice(prefix.length), mode: valueAt(rule, ["default"]), rule }));
}

function toolsIn(rules: readonly Rule[], ...modes: Value[]): string[] {
  return rules.filter(({ mode }) => mode !== undefined && modes.includes(mode)).map(({ tool }) => tool);
}

/** What "tool_permissions" denies, whichever profile a thread has. */
export function permissionFilter(agent: Value | undefined, server: string): ToolFilter {
  const rules = rulesFor(agent, server);
  const deniesTheRest = valueAt(agent, ["tool_permissions", "default"]) === "deny";
  return {
    includeTools: deniesTheRest ? toolsIn(rules, "allow", "confirm") : undefined,
    excludeTools: toolsIn(rules, "deny"),
  };
}

export function toolAccess(
  agent: Value | undefined,
  server: string,
): Pick<EntryContent, "outerFilter" | "untranslatable" | "runsUnasked"> {
  if (agent === undefined) return { runsUnasked: false };
  const permissions = objectAt(agent, ["tool_permissions"]);
  const rules = rulesFor(agent, server);
  const filter = narrowed(profileFilter(agent, server), permissionFilter(agent, server));
  // Such a rule holds even when Zed is told to allow everything, which no other agent's entry can say.
  const guarded = rules.find(
    ({ tool, mode, rule }) =>
      !filter.excludeTools.includes(tool) &&
      (mode === "confirm" || hasPatterns(rule, "always_confirm") || hasPatterns(rule, "always_deny")),
  );
  const allowsAll = permissions.default === "allow" || valueAt(agent, ["always_allow_tool_actions"]) === true;
  return {
    outerFilter: hidesTools(filter) ? filter : undefined,
    untranslatable: guarded && `Zed's "tool_permissions" guard each call of ${guarded.tool}`,
    runsUnasked: allowsAll || toolsIn(rules, "allow").length > 0,
  };
}
