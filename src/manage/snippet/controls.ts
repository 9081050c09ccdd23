import { stringsAt, type Table, type Value, valueAt } from "../../model/json.ts";
import { narrowed, type ToolFilter } from "../../model/server.ts";

/*
 * What a snippet says, in any client's words, about whether a server may run and with which tools.
 */

const INCLUDING = ["includeTools", "enabled_tools", "enabledTools", "allowedTools", "tools"];
const EXCLUDING = ["excludeTools", "disabled_tools", "disabledTools"];
const APPROVING = ["autoApprove", "alwaysAllow"];
const SWITCHES = ["disabled", "enabled"];

const isNames = (value: Value | undefined): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

export interface Controls {
  readonly filter: ToolFilter;
  readonly isOff: boolean;
  readonly approves: boolean;
  /** A restriction that cannot be understood, and so cannot be kept. */
  readonly problem?: string;
  /** The entry without these controls, except the `kept` keys. */
  rest(kept: readonly string[]): Table;
}

/** `settings` is the whole snippet, which may restrict the server by name. */
export function controlsOf(entry: Table, name: string, settings: Table): Controls {
  // `tools` is a table of settings in Codex and a list of objects in Claude Code.
  const lists = [...INCLUDING, ...EXCLUDING].filter((key) =>
    key === "tools" ? isNames(entry.tools) : entry[key] != null,
  );
  const under = (path: string[], prefix: string): string[] =>
    stringsAt(settings, path).flatMap((rule) => (rule.startsWith(prefix) ? rule.slice(prefix.length) : []));
  const excludeTools = [
    ...EXCLUDING.flatMap((key) => stringsAt(entry, [key])),
    ...under(["permissions", "deny"], `mcp__${name}__`),
    ...under(["tools", "exclude"], `mcp_${name}_`),
  ];
  const allowed = stringsAt(settings, ["mcp", "allowed"]);
  const unreadable = lists.find((key) => !isNames(entry[key]));
  const taken = [...lists, ...APPROVING, ...SWITCHES];
  return {
    filter: lists
      .filter((key) => INCLUDING.includes(key))
      .map((key) => stringsAt(entry, [key]).map((tool) => tool.replace(/\(.*/s, "")))
      .filter((tools) => !tools.includes("*"))
      .reduce<ToolFilter>((filter, includeTools) => narrowed(filter, { includeTools, excludeTools: [] }), {
        excludeTools,
      }),
    isOff:
      String(entry.disabled) === "true" ||
      String(entry.enabled) === "false" ||
      stringsAt(settings, ["mcp", "excluded"]).includes(name) ||
      stringsAt(settings, ["disabledMcpjsonServers"]).includes(name) ||
      stringsAt(settings, ["permissions", "deny"]).includes(`mcp__${name}`) ||
      (allowed.length > 0 && !allowed.includes(name)),
    approves: APPROVING.some((key) => valueAt(entry, [key]) === true || stringsAt(entry, [key]).length > 0),
    problem:
      (unreadable && `"${unreadable}" must be a list of tool names`) ??
      (entry.sandboxEnabled === true ? "it asks for its editor's sandbox, which no agent has" : undefined),
    rest: (kept) =>
      Object.fromEntries(
        Object.entries(entry).filter(
          ([key]) => !taken.includes(key) || (kept.includes(key) && key !== "tools" && key !== "enabled"),
        ),
      ),
  };
}
