import {
  differingFields,
  EXCLUDED_TOOL,
  type Fields,
  fromFields,
  spelledLike,
  toFields,
} from "../model/fields.ts";
import { type DataObject, isObject, type Path, sameValue, type Value, valueAt } from "../model/json.ts";
import { toLauncherEntry } from "../model/launcher-entry.ts";
import { hasRelativePath } from "../model/relative-paths.ts";
import { containerVariables, withForwarded, withoutVariables } from "../model/runners/forwarding.ts";
import { keepingInstalled } from "../model/runners/installable.ts";
import {
  isInstalled,
  ownVariablesInArguments,
  referencesOf,
  type Scope,
  type Server,
} from "../model/server.ts";
import { withoutShellPath } from "../model/shell-path.ts";
import { isSecret } from "../model/template.ts";
import type { Agent } from "./agent.ts";
import type { Fix } from "./diagnosis.ts";
import type { Dialect } from "./dialect.ts";
import type { EntryContent } from "./entry.ts";
import { interpret } from "./files.ts";

const MAY_START_ELSEWHERE = "may start it outside the project, and it has a relative path";

export interface EncodedEntry {
  readonly raw: DataObject;
  readonly native: Server;
  /** Why the entry goes through the launcher, when it does. */
  readonly obstacle?: string;
}

/** An entry that a new one starts from. */
export type PreviousEntry = Pick<
  EntryContent,
  "raw" | "server" | "agentOnlyReason" | "launcher" | "shellPath"
> &
  Pick<Fix, "dropsNativeForm">;

/** What a server's entry will mean once it is written in this dialect. */
export function fieldsIn({ spellExclusion, lacks }: Dialect, server: Server): Fields {
  const isRespelled = spellExclusion && server.excludeTools.length > 0;
  const fields = toFields(
    isRespelled ? { ...server, excludeTools: server.excludeTools.map(spellExclusion) } : server,
  );
  return lacks.some((key) => fields.has(key))
    ? new Map([...fields].filter(([key]) => !lacks.includes(key)))
    : fields;
}

export function isEquivalent(dialect: Dialect, { server }: EntryContent, wanted: Server): boolean {
  return !!server && differingFields(fieldsIn(dialect, server), fieldsIn(dialect, wanted)).length === 0;
}

export interface OwnSetting {
  readonly path: Path;
  readonly value: Value;
}

/** What an entry says beyond `native`, the server that it was decoded to. */
export function ownSettings(dialect: Dialect, raw: DataObject, native: Server): OwnSetting[] {
  const beyond = (value: Value, shared: Value | undefined, path: Path): OwnSetting[] => {
    if (isObject(value)) {
      return Object.entries(value).flatMap(([key, item]) =>
        beyond(item, valueAt(shared, [key]), [...path, key]),
      );
    }
    const saysNothing = (Array.isArray(value) && value.length === 0) || path.join() === "type";
    return shared !== undefined || saysNothing ? [] : [{ path, value }];
  };
  return beyond(raw, dialect.encode(native, raw), []);
}

/**
 * The entry that gives `wanted` in this agent, and in the `others` that read its table, or why there is none.
 * No entry is trusted until it has been read back: a native form that loses nothing wins, and the launcher
 * covers the rest.
 */
export function encodeVerified(
  agent: Agent,
  wanted: Server,
  previous: PreviousEntry | undefined,
  program: () => readonly string[],
  others: readonly Agent[] = [],
  scope: Scope = "project",
): EncodedEntry | string {
  const readers = [agent, ...others];
  const dialects = readers.map(({ dialect }) => dialect);
  const spelled = previous?.server
    ? fromFields(spelledLike(toFields(previous.server), toFields(wanted)))
    : wanted;
  const server = keepingInstalled(keepingRepairs(spelled, wanted, previous), wanted, previous?.server);
  const problem = dialects.map((dialect) => dialect.serverProblem?.(server)).find(Boolean);
  if (problem) return problem;

  const astray = readers.filter((reader) => needsProjectFolder(reader, server, previous));
  const helpless = astray.find(({ dialect }) => !dialect.projectFolder);
  if (helpless)
    return `${helpless.title} ${MAY_START_ELSEWHERE}; use full paths, or pin it to the other agents`;

  const forwardVariables = readers.some(({ launch }) => launch.variables === "forwarded");
  const forContainer = containerVariables(server);
  const forwarding = (native: Server): Server => withForwarded(native, forwardVariables ? forContainer : []);
  const direct = encodeForAll(agent, others, forwarding(server), server, previous);
  const obstacles = readers.map((reader) => {
    if (astray.includes(reader)) return `${reader.title} ${MAY_START_ELSEWHERE}`;
    const lost = direct.lost.get(reader);
    const limitation =
      limitationOf(reader.dialect, server, scope) ??
      (lost ? reader.dialect.explainLoss(lost) : ownVariableLoss(reader.dialect, server, previous));
    return limitation && `${reader.title} ${limitation}`;
  });
  const obstacle = isInstalled(server) ? "installed copies need it" : obstacles.find(Boolean);
  if (!obstacle) return { raw: direct.raw, native: forwarding(server) };

  // The launcher does not know an agent's own settings, but an entry that has it already loses nothing.
  if (previous?.agentOnlyReason && !previous.launcher)
    return `${obstacle}, and the launcher cannot take over because ${previous.agentOnlyReason}`;
  // The launcher would insist on a variable that the container can do without.
  const launcher = toLauncherEntry(withoutVariables(server, forContainer), {
    program: previous?.launcher ?? program(),
    forwardVariables,
    filtersIncluded: dialects.some(({ hasAllowList }) => !hasAllowList),
    filtersExcluded: (tool) =>
      dialects.some((each) => each.leavesExclusionsToLauncher || !each.canExclude(tool)),
  });
  const native = forwarding(launcher);
  const launched = encodeForAll(agent, others, native, server, previous);
  const [lost] = launched.lost.values();
  return lost
    ? `${obstacle}, and the launcher cannot carry ${lost}`
    : { raw: launched.raw, native, obstacle };
}

/** Repairs are the entry's own affair, so they stay whatever else changes. */
function keepingRepairs(server: Server, wanted: Server, previous: PreviousEntry | undefined): Server {
  return wanted.repairs || previous?.server?.repairs ? { ...server, repairs: true } : server;
}

/** An entry that its user wrote with a relative path has worked without help, and keeps its form. */
function needsProjectFolder(
  { launch, dialect }: Agent,
  server: Server,
  previous: PreviousEntry | undefined,
): boolean {
  if (launch.directory !== "undocumented" || !hasRelativePath(server)) return false;
  const { projectFolder } = dialect;
  const hadHelp = !!previous?.launcher && !!projectFolder;
  if (hadHelp || !previous?.server || !hasRelativePath(previous.server)) return true;
  // Its paths may have been relative in meaning only, and written from the editor's `${workspaceFolder}`.
  const { raw } = previous;
  return (
    isObject(raw) && !!projectFolder?.anchors(raw) && !projectFolder.anchors(dialect.encode(server, raw))
  );
}

/** The writer's entry with the keys that only the other readers know, and the first field that each reader loses. */
function encodeForAll(
  writer: Agent,
  others: readonly Agent[],
  native: Server,
  meant: Server,
  previous: PreviousEntry | undefined,
): { raw: DataObject; lost: Map<Agent, string> } {
  const own = encodeOver(writer.dialect, native, meant, previous);
  let { raw } = own;
  for (const { dialect } of others) {
    // Claude Code knows "tools" too, but a list of names there is Copilot's.
    const isOwnKey = (key: string): boolean =>
      key === dialect.allowListKey || !writer.dialect.knownKeys.includes(key);
    const ownKeysOf = (table: DataObject): DataObject =>
      Object.fromEntries(Object.entries(table).filter(([key]) => isOwnKey(key)));
    const was = dialect.decode(raw).server;
    raw = carryOver(
      raw,
      was && ownKeysOf(dialect.encode(was, raw)),
      ownKeysOf(dialect.encode(native, raw)),
    ) as DataObject;
    if (!own.lost && lostField(dialect, raw, meant, previous)) {
      const respelled = spelledAs(dialect, raw, native);
      if (![writer.dialect, dialect].some((each) => lostField(each, respelled, meant, previous)))
        raw = respelled;
    }
  }
  const losses = others.map((reader) => [reader, lostField(reader.dialect, raw, meant, previous)] as const);
  const found = [[writer, own.lost] as const, ...losses].filter(
    (pair): pair is [Agent, string] => pair[1] !== undefined,
  );
  return { raw, lost: new Map(found) };
}

/** `raw` with its values as this dialect spells them. Another reader's escape may suit the writer too. */
function spelledAs(dialect: Dialect, raw: DataObject, native: Server): DataObject {
  const values = Object.entries(dialect.encode(native, raw)).filter(([key]) => Object.hasOwn(raw, key));
  return { ...raw, ...Object.fromEntries(values) };
}

/** The first field of `meant` that the agent does not read back from `raw`. */
function lostField(
  dialect: Dialect,
  raw: DataObject,
  meant: Server,
  previous?: PreviousEntry,
): string | undefined {
  const { server, problem, agentOnlyReason } = interpret(dialect, raw);
  if (!server) return problem?.path[0] ?? "transport";
  const expected = dialect.takesShellPath ? withoutShellPath(meant) : meant;
  const lost = differingFields(fieldsIn(dialect, expected), fieldsIn(dialect, server)).find(
    (field) => !(dialect.spellExclusion && field.startsWith(EXCLUDED_TOOL)),
  );
  return lost ?? (agentOnlyReason === previous?.agentOnlyReason ? undefined : agentOnlyReason && "a value");
}

/** Losses that reading an entry back would not show. */
function limitationOf(dialect: Dialect, server: Server, scope: Scope): string | undefined {
  if (server.repairs) return "needs the server's answers repaired";
  if (referencesOf(server).some(isSecret)) return "cannot read the secret store";
  if (server.transport !== "stdio" && server.sharedLogin) return "cannot use mcpctl's login";
  const tool = server.excludeTools.find((name) => !dialect.canExclude(name));
  return tool === undefined ? dialect.limitation?.(server, scope) : `cannot exclude "${tool}"`;
}

/** A native entry that has such an argument already keeps its form, since its user may export the variable. */
function ownVariableLoss(
  { ownVariableBecomes }: Dialect,
  server: Server,
  previous: PreviousEntry | undefined,
): string | undefined {
  if (!ownVariableBecomes) return undefined;
  const native = previous?.launcher || previous?.dropsNativeForm ? undefined : previous?.server;
  const accepted = native ? ownVariablesInArguments(native) : [];
  const name = ownVariablesInArguments(server).find((each) => !accepted.includes(each));
  return name && `cannot leave \${${name}} in args for the server to fill in`;
}

/** Encodes `native` with the least change to the previous entry that still reads back as `meant`. */
function encodeOver(
  dialect: Dialect,
  native: Server,
  meant: Server,
  previous: PreviousEntry | undefined,
): { raw: DataObject; lost?: string } {
  const checked = (raw: DataObject): { raw: DataObject; lost?: string } => ({
    raw,
    lost: lostField(dialect, raw, meant, previous),
  });
  const old = previous?.raw;
  const was = isObject(old) ? dialect.decode(old).server : undefined;
  if (!isObject(old) || !was) return checked(dialect.encode(native));

  const [before, after] = [dialect.encode(was, old), dialect.encode(native, old)];
  if ((was.transport === "stdio") === (native.transport === "stdio")) {
    const patched = checked(carryOver(old, before, after) as DataObject);
    if (!patched.lost) return patched;
  }
  const kept = Object.entries(old).filter(
    ([key]) => !dialect.transportKeys.includes(key) && !Object.hasOwn(before, key),
  );
  return checked({ ...dialect.encode(native), ...Object.fromEntries(kept) });
}

/** Applies the difference between two canonical entries to one as the user spelled it. */
function carryOver(raw?: Value, before?: Value, after?: Value): Value | undefined {
  if (sameValue(before, after)) return raw;
  if (isObject(raw) && (after === undefined || isObject(after))) {
    const pairs = [...new Set([...Object.keys(raw), ...Object.keys(after ?? {})])]
      .map((key) => [key, carryOver(...[raw, before, after].map((table) => valueAt(table, [key])))])
      .filter(([, value]) => value !== undefined);
    return after === undefined && pairs.length === 0 ? undefined : Object.fromEntries(pairs);
  }
  if (Array.isArray(raw) && Array.isArray(before) && Array.isArray(after) && raw.length === before.length) {
    const spellings = new Map(before.map((item, index) => [item, raw[index]]));
    return after.map((item) => spellings.get(item) ?? item);
  }
  return after;
}
