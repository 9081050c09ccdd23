import { append } from "../../model/groups.ts";
import { matchesWildcard } from "../../model/server.ts";
import { remainders } from "../../model/wildcards.ts";
import type { Approval } from "../approval.ts";
import { ruleSpelling } from "./dialect.ts";

export const DENY = ["permissions", "deny"];
export const ASK = ["permissions", "ask"];
export const ALLOW = ["permissions", "allow"];

/** `name` or `name(parameter:value)`. Claude skips an MCP rule with anything else in parentheses. */
const RULE = /^([^()]+)(\([^:()]+:.+\))?$/s;

export interface Rule {
  /** As the file has it. */
  readonly text: string;
  /** The tools of one server that it matches; `*` stands for any text. */
  readonly tool: string;
  /** It holds only for calls with certain arguments. */
  readonly isConditional: boolean;
}

export function serverRule(name: string): string {
  return `mcp__${ruleSpelling(name).replaceAll("*", "_")}`;
}

export function toolRule(name: string, tool: string): string {
  return `${serverRule(name)}__${ruleSpelling(tool)}`;
}

/** Whether a rule can match a tool of any MCP server. */
export function concernsServers(text: string): boolean {
  const pattern = RULE.exec(text)?.[1];
  return pattern !== undefined && remainders(pattern, "mcp__").length > 0;
}

/** The tools of a server that a pattern over whole names, such as `*wipe` or `mcp__git*`, matches. */
function toolsMatching(pattern: string, name: string): string[] {
  // Read as one pattern, `mcp__*__wipe` would put a wildcard, and so the launcher, into every server.
  const [, server, tool] = /^(mcp__.+?)__(.+)$/s.exec(pattern) ?? [];
  if (server && tool && !name.includes("__")) return matchesWildcard(server, serverRule(name)) ? [tool] : [];
  const tools = remainders(pattern, `${serverRule(name)}__`);
  return tools.filter((one) => !tools.some((other) => other !== one && matchesWildcard(other, one)));
}

/** Each `serverRule` that a pattern may start with: `mcp__a__b` is about the server `a`, or `a__b`. */
export function serversNamedBy(pattern: string): string[] {
  const ends = pattern.matchAll(/(?=__|$)(?<=^mcp__[^*]+)/g);
  return Array.from(ends, ({ index }) => pattern.slice(0, index));
}

/** The MCP rules in one list of permissions, by server. */
export class PermissionRules {
  private readonly byServer = new Map<string, Rule[]>();
  private readonly patterns: (Omit<Rule, "tool"> & { pattern: string })[] = [];

  /** `servers` holds the `serverRule` of each known server, which tells `a__b`'s rules from `a`'s. */
  constructor(texts: readonly string[], servers: () => ReadonlySet<string>) {
    for (const text of texts.filter(concernsServers)) {
      const [, pattern = "", condition] = RULE.exec(text) ?? [];
      const rule = { text, isConditional: condition !== undefined };
      const named = serversNamedBy(pattern);
      const server = named.findLast((one) => servers().has(one)) ?? named[0];
      if (server === undefined) this.patterns.push({ ...rule, pattern });
      else append(this.byServer, server, { ...rule, tool: pattern.slice(server.length + 2) || "*" });
    }
  }

  /** The rules that name this server. */
  own(name: string): Rule[] {
    if (this.byServer.size === 0) return [];
    return this.byServer.get(serverRule(name)) ?? [];
  }

  /** The rules that match this server among others. */
  shared(name: string): Rule[] {
    if (this.patterns.length === 0 && !name.includes("__")) return [];
    // Claude ends a server's name at the first "__", so to it the tools of `a__b` are tools of `a`.
    const [stem = name, ...rest] = name.split("__");
    const ofStem = (rest.length > 0 ? this.own(stem) : []).map((rule) => ({
      ...rule,
      pattern: `${serverRule(stem)}__${rule.tool}`,
    }));
    return [...ofStem, ...this.patterns].flatMap(({ text, isConditional, pattern }) =>
      toolsMatching(pattern, name).map((tool) => ({ text, isConditional, tool })),
    );
  }

  all(name: string): Rule[] {
    return [...this.own(name), ...this.shared(name)];
  }

  /** What these rules approve of a server, if they are the allow rules of a file in `scope`. */
  approvalsFor(name: string, scope: Approval["scope"]): Approval[] {
    const approval = ({ text, tool }: Rule, doubtfulPattern: string | undefined): Approval => ({
      scope,
      tool,
      condition: RULE.exec(text)?.[2],
      doubtfulPattern,
    });
    // Claude Code skips an allow rule with a `*` in the server's name, and Qwen Code matches a `*` only at the end.
    return [
      ...this.own(name).map((rule) => approval(rule, /\*./.test(rule.tool) ? rule.tool : undefined)),
      ...this.shared(name).map((rule) => approval(rule, rule.text)),
    ];
  }
}

/** Rules that say the same about these servers, and nothing about any other. */
export function confinedTo(names: readonly string[], texts: readonly string[]): string[] {
  const servers = new Set(names.map(serverRule));
  const rules = new PermissionRules(texts, () => servers);
  return names.flatMap((name) => [
    ...rules.own(name).map(({ text }) => text),
    // A condition, in parentheses, stays as it is.
    ...rules.shared(name).map(({ text, tool }) => text.replace(/^[^(]+/, toolRule(name, tool))),
  ]);
}
