import { type DataObject, isObject, objectAt, type Value, valueAt } from "../../model/json.ts";
import { allowsTool, matchesWildcard, NO_FILTER, narrowed, type ToolFilter } from "../../model/server.ts";
import { namesSpelled, remainders } from "../../model/wildcards.ts";
import type { AppliedFilter } from "../entry.ts";
import type { Layer } from "./layers.ts";

/*
 * Rules outside the entries decide on tools by their full names, `SERVER_TOOL`. The last rule that matches wins.
 */

interface Rule {
  readonly pattern: string;
  readonly effect: Value | undefined;
  readonly file: string;
}

/** A rule as it reaches one server. `tool` is the part of its pattern that the server's own names must match. */
type ServerRule = Rule & { readonly tool: string };

/** What the rules make of one server's tools. */
export interface ToolAccess {
  readonly filter: ToolFilter;
  /** The files whose rules deny a tool. */
  readonly denyingFiles?: readonly string[];
  readonly blocked?: string;
  readonly untranslatable?: string;
  /** A rule exempts some of its tools from a general "ask". */
  readonly runsUnasked?: boolean;
}

export function spellName(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

function switchesIn(settings: DataObject, file: string): Rule[] {
  const switches = Object.entries(objectAt(settings, ["tools"]));
  return switches.map(([pattern, isOn]) => ({ pattern, effect: isOn ? "allow" : "deny", file }));
}

function permissionsIn({ permission }: DataObject, file: string): Rule[] {
  const table = typeof permission === "string" ? { "*": permission } : objectAt(permission, []);
  // A table of effects goes by a call's subject, which for an MCP tool is always "*".
  return Object.entries(table).map(([pattern, value]) => ({
    pattern,
    effect: isObject(value) ? value["*"] : value,
    file,
  }));
}

function listIn({ permissions }: DataObject, file: string): Rule[] {
  const items: readonly Value[] = Array.isArray(permissions) ? permissions : [];
  return items
    .filter((item) => valueAt(item, ["resource"]) === "*")
    .map((item) => ({ pattern: String(valueAt(item, ["action"])), effect: valueAt(item, ["effect"]), file }));
}

/** The rules in the order that each version gives them. Those of the `mode`, which OpenCode calls an agent, come last. */
export function rulesOf(
  layers: readonly Layer[],
  hasTwoVersions: boolean | undefined,
  mode = "build",
): Rule[][] {
  const levels = [[], ["agent", mode], ["agents", mode]].map((key) =>
    layers.map(({ data, path }) => [objectAt(data, key), path] as const),
  );
  // Version 1 merges the files first, so a pattern keeps the place where it first stood.
  const merged = levels.slice(0, 2).flatMap((level) => {
    const rules = [switchesIn, permissionsIn].flatMap((read) => level.flatMap((source) => read(...source)));
    return [...new Map(rules.map((rule) => [rule.pattern, rule])).values()];
  });
  if (!hasTwoVersions) return [merged];
  const inTurn = levels
    .flat()
    .flatMap((source) => [switchesIn, permissionsIn, listIn].flatMap((read) => read(...source)));
  return [merged, inTurn];
}

function accessUnder(all: readonly Rule[], server: string): ToolAccess {
  const reaching = all.flatMap((rule) =>
    rule.effect === undefined
      ? []
      : remainders(rule.pattern, `${spellName(server)}_`, "?").map((tool) => ({ ...rule, tool })),
  );
  const isOverruled = (tool: string, index: number): boolean =>
    reaching.some((later, at) => at > index && matchesWildcard(later.tool, tool));
  const rules = reaching.filter(({ tool }, index) => !isOverruled(tool, index));
  const denials = rules.filter(({ effect }) => effect === "deny");
  const others = rules.filter(({ effect }) => effect !== "deny");
  const denialOfAll = denials.find(({ tool }) => tool === "*");
  if (denialOfAll && others.length === 0)
    return {
      filter: NO_FILTER,
      blocked: `"${denialOfAll.pattern}" in ${denialOfAll.file} hides all its tools`,
    };

  // An allow-list holds exact names, and a list of exclusions has no exceptions.
  const isException = (rule: ServerRule): boolean => {
    const earlier = denials.filter((denial) => rules.indexOf(denial) < rules.indexOf(rule));
    if (/[*?]/.test(rule.tool)) return earlier.length > 0;
    return !denialOfAll && earlier.some(({ tool }) => matchesWildcard(tool, rule.tool));
  };
  const unclear = others.find(isException) ?? denials.find(({ tool }) => tool.includes("?"));
  // Asking about everything is what other agents do anyway.
  const asking = others.find(({ effect, pattern }) => effect === "ask" && pattern !== "*");
  const cause = unclear ? "chooses its tools as no filter can" : "demands a confirmation for its tools";
  const obstacle = unclear ?? asking;
  const filter = denialOfAll
    ? { includeTools: others.map(({ tool }) => tool), excludeTools: [] }
    : { excludeTools: denials.flatMap(({ tool }) => namesSpelled(tool)) };
  return {
    filter: unclear ? NO_FILTER : filter,
    denyingFiles: denials.map(({ file }) => file),
    untranslatable: obstacle && `"${obstacle.pattern}" in ${obstacle.file} ${cause}`,
    runsUnasked:
      reaching.some(({ effect }) => effect === "ask") && others.some(({ effect }) => effect === "allow"),
  };
}

/** Where the versions disagree, the stricter one counts. */
export function toolAccess(orders: readonly Rule[][], server: string): ToolAccess {
  if (orders.every((rules) => rules.length === 0)) return { filter: NO_FILTER, runsUnasked: false };
  const each = orders.map((rules) => accessUnder(rules, server));
  return {
    filter: each.map(({ filter }) => filter).reduce(narrowed),
    denyingFiles: [...new Set(each.flatMap(({ denyingFiles = [] }) => denyingFiles))],
    blocked: each.find(({ blocked }) => blocked)?.blocked,
    untranslatable: each.find(({ untranslatable }) => untranslatable)?.untranslatable,
    runsUnasked: each.some(({ runsUnasked }) => runsUnasked),
  };
}

function matches(pattern: string, name: string): boolean {
  // No spelled name has a "$", so it marks the pattern's end.
  return remainders(`${pattern}$`, name, "?").some((rest) => rest === "$" || rest === "*$");
}

/**
 * Whether the rules leave the model a tool, or the tools of a pattern. It is enough that one version overrules a
 * denial. A version that reads no denial does not count, since the rule was written for the other.
 */
export function rulesOffer(orders: readonly Rule[][], server: string, tool: string): boolean {
  const name = `${spellName(server)}_${tool.split("*").map(spellName).join("*")}`;
  const denying = orders
    .map((rules) => rules.filter(({ pattern, effect }) => effect !== undefined && matches(pattern, name)))
    .filter((rules) => rules.some(({ effect }) => effect === "deny"));
  return denying.length === 0 || denying.some((rules) => rules.at(-1)?.effect !== "deny");
}

/** What is hidden under the rules in these `orders`. `own` is the entry's filter, and `standing` that of its scope's rules. */
export function appliedFilter(
  orders: readonly Rule[][],
  server: string,
  own: ToolFilter,
  standing: ToolFilter,
): AppliedFilter {
  const isOffered = (tool: string): boolean => rulesOffer(orders, server, tool);
  return {
    offers: (tool) => allowsTool(own, tool) && isOffered(tool),
    filter() {
      const filters = [standing, ...orders.map((rules) => accessUnder(rules, server).filter)];
      const named = (key: keyof ToolFilter): string[] => [
        ...new Set(filters.flatMap((each) => each[key] ?? [])),
      ];
      return narrowed(own, {
        includeTools: isOffered("*") ? undefined : named("includeTools").filter(isOffered),
        excludeTools: named("excludeTools").filter((tool) => !isOffered(tool)),
      });
    },
  };
}
