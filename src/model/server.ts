import { isVariable, type Reference, type Template } from "./template.ts";

export type Scope = "local" | "project" | "user";
export type SyncedScope = Exclude<Scope, "local">;
export type Transport = Server["transport"];

interface Limits {
  readonly toolTimeoutMs?: number;
  readonly startupTimeoutMs?: number;
  /** Exact names. Absent means every tool; empty means none. */
  readonly includeTools?: readonly string[];
  /** Names in which `*` matches any text. Exclusion beats inclusion. */
  readonly excludeTools: readonly string[];
  /**
   * The launcher repairs its answers for this entry's agent. The server is the same either way, so this is no
   * field: sync does not compare it, and an entry that is rewritten keeps it.
   */
  readonly repairs?: true;
}

export interface StdioServer extends Limits {
  readonly transport: "stdio";
  readonly command: Template;
  readonly args: readonly Template[];
  readonly env: ReadonlyMap<string, Template>;
  readonly cwd?: Template;
  /**
   * The launcher starts this npx line from an installed copy. The server is the same either way, so this is
   * no field: left out, an entry that is rewritten stays as it was.
   */
  readonly installed?: boolean;
}

/** What an entry may name in place of what a login would discover or choose, with the launcher's option. */
export const OAUTH_ADDRESS_OPTIONS = {
  resource: "--oauth-resource",
  callbackUrl: "--callback-url",
  authorizationUrl: "--authorization-url",
  tokenUrl: "--token-url",
  registrationUrl: "--registration-url",
  issuer: "--issuer",
  metadataUrl: "--metadata-url",
} as const;

type OAuthAddress = keyof typeof OAUTH_ADDRESS_OPTIONS;

export const OAUTH_ADDRESSES = Object.keys(OAUTH_ADDRESS_OPTIONS) as OAuthAddress[];

/** The addresses for which `read` has a value. */
export function oauthAddresses(read: (key: OAuthAddress) => string | undefined): OAuthSettings {
  return Object.fromEntries(OAUTH_ADDRESSES.map((key) => [key, read(key)]).filter(([, value]) => value));
}

export interface OAuthSettings extends Readonly<Partial<Record<OAuthAddress, string>>> {
  readonly clientId?: string;
  readonly scopes?: readonly string[];
  readonly callbackPort?: number;
}

/** Where `mcpctl login` returns to. It is Claude Code's form, so that a client registered for that works here. */
export function loginRedirect(port: number | string): string {
  return `http://localhost:${port}/callback`;
}

export interface RemoteServer extends Limits {
  readonly transport: "http" | "sse";
  readonly url: Template;
  readonly headers: ReadonlyMap<string, Template>;
  readonly oauth: OAuthSettings;
  /** The launcher connects, with the tokens of `mcpctl login`, in place of the agent. */
  readonly sharedLogin?: true;
}

/** What an entry means, in no agent's dialect. */
export type Server = StdioServer | RemoteServer;

export function isInstalled(server: Server | undefined): boolean {
  return server?.transport === "stdio" && server.installed === true;
}

export interface Slot {
  /** `command`, `args`, `cwd`, `url`, `env` or `headers`. */
  readonly field: string;
  /** The variable or header name, or the argument's index. */
  readonly key?: string;
  readonly value: Template;
}

export function slotsOf(server: Server): Slot[] {
  if (server.transport !== "stdio") {
    const slots: Slot[] = [{ field: "url", value: server.url }];
    for (const [key, value] of server.headers) slots.push({ field: "headers", key, value });
    return slots;
  }
  const args = server.args.map((value, index) => ({ field: "args", key: String(index), value }));
  const slots: Slot[] = [{ field: "command", value: server.command }, ...args];
  for (const [key, value] of server.env) slots.push({ field: "env", key, value });
  if (server.cwd) slots.push({ field: "cwd", value: server.cwd });
  return slots;
}

export function labelOf({ field, key }: Pick<Slot, "field" | "key">): string {
  if (key === undefined) return field;
  return field === "args" ? `args[${key}]` : `${field}.${key}`;
}

export function referencesOf(server: Server): Reference[] {
  return slotsOf(server).flatMap(({ value }) => value.filter((part) => typeof part !== "string"));
}

/** The names of the variables that a server refers to, each once. */
export function variablesOf(server: Server): string[] {
  const references = referencesOf(server).filter(isVariable);
  return [...new Set(references.map(({ variable }) => variable))];
}

/**
 * Whether an unset variable here is no fault. mcp-remote and shells expand `${X}` in an argument from the
 * entry's own `env`, which works because Claude Code and Gemini CLI leave an unset variable as text.
 */
export function isLeftToServer(server: Server, field: string, variable: string): boolean {
  return field === "args" && server.transport === "stdio" && server.env.has(variable);
}

/** The variables in a server's arguments that its entry sets, and does not just pass on from the agent. */
export function ownVariablesInArguments(server: Server): string[] {
  if (server.transport !== "stdio" || server.env.size === 0) return [];
  const isOwn = (name: string): boolean =>
    server.env
      .get(name)
      ?.every((part) => !isVariable(part) || part.variable !== name || part.fallback !== undefined) ?? false;
  return server.args
    .flatMap((arg) => arg.filter(isVariable))
    .map(({ variable }) => variable)
    .filter(isOwn);
}

export type ToolFilter = Pick<Server, "includeTools" | "excludeTools">;

/** Whether `text` matches a pattern in which `*` stands for any text. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const middle of rest) {
    const found = text.indexOf(middle, from);
    if (found < 0) return false;
    from = found + middle.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}

/** Whether a name in a filter may mean this tool, in any agent's spelling. */
export function isSameTool(named: string, tool: string): boolean {
  const plain = (name: string): string => name.replace(/[^\w*-]/g, "_");
  return matchesWildcard(plain(named), plain(tool));
}

/** What the launcher does to the messages that pass through it. */
export type Treatment = ToolFilter & Pick<Server, "repairs">;

export function changesMessages(treatment: Treatment): boolean {
  return hidesTools(treatment) || treatment.repairs === true;
}

export function hidesTools({ includeTools, excludeTools }: ToolFilter): boolean {
  return includeTools !== undefined || excludeTools.length > 0;
}

/** Tells whether any of the patterns matches a text. Plain names are looked up, since there may be thousands. */
export function matcherOf(patterns: readonly string[]): (text: string) => boolean {
  const names = new Set(patterns);
  const wildcards = patterns.filter((pattern) => pattern.includes("*"));
  return (text) => names.has(text) || wildcards.some((pattern) => matchesWildcard(pattern, text));
}

export function allowsTool({ includeTools, excludeTools }: ToolFilter, tool: string): boolean {
  return (includeTools?.includes(tool) ?? true) && !excludeTools.some((name) => matchesWildcard(name, tool));
}

/** Whether a filter has an allow-list that names none but these tools. */
export function allowsAtMost({ includeTools }: ToolFilter, tools: readonly string[]): boolean {
  return !!includeTools?.every((tool) => tools.includes(tool));
}

/** The tools that `next` offers and `current` hides, in words. */
export function toolsUncovered(current: ToolFilter, next: ToolFilter): string[] {
  const isStillHidden = matcherOf(next.excludeTools);
  if (next.includeTools) {
    const isExcluded = matcherOf(current.excludeTools);
    const allowed = current.includeTools && new Set(current.includeTools);
    const isHidden = (tool: string): boolean => isExcluded(tool) || allowed?.has(tool) === false;
    return next.includeTools.filter((tool) => isHidden(tool) && !isStillHidden(tool));
  }
  const unlisted = current.includeTools && !isStillHidden("*") ? ["the tools outside its allow-list"] : [];
  return [...current.excludeTools.filter((tool) => !isStillHidden(tool)), ...unlisted];
}

/** For a URL that comes with no transport: by convention, only SSE endpoints end in /sse. */
export function guessTransport(url: string): RemoteServer["transport"] {
  return /^[^?#]*\/sse\/?(?:[?#]|$)/.test(url) ? "sse" : "http";
}

export const NO_FILTER: ToolFilter = { excludeTools: [] };

/** The filter that hides whatever either hides. */
export function narrowed(a: ToolFilter, b: ToolFilter | undefined): ToolFilter {
  if (!hidesTools(a) && !(b && hidesTools(b))) return { includeTools: undefined, excludeTools: [] };
  const allowed = b?.includeTools && new Set(b.includeTools);
  return {
    includeTools: a.includeTools?.filter((tool) => allowed?.has(tool) ?? true) ?? b?.includeTools,
    excludeTools: [...new Set([...a.excludeTools, ...(b?.excludeTools ?? [])])],
  };
}
