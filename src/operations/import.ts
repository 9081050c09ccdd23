import { readFileSync, statSync } from "node:fs";
import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { usableName } from "../agents/names.ts";
import { detectFormat } from "../formats/detect.ts";
import { MAX_FILE_BYTES } from "../formats/limits.ts";
import { parseAnyEncoding } from "../formats/parse.ts";
import type { Document } from "../formats/types.ts";
import { fromUtf16 } from "../formats/utf16.ts";
import { UserError } from "../model/errors.ts";
import type { Message } from "../model/message.ts";
import type { Scope } from "../model/server.ts";
import type { Outcome } from "../planning/outcome.ts";
import { pathsOf } from "../system/directories.ts";
import { kindOf } from "../system/path-kind.ts";
import { explaining } from "../transaction/files.ts";
import { Snapshot, type SourceFile } from "../transaction/snapshot.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { planAdd } from "./add.ts";
import { type Addition, type AddOptions, isRefused, type RefusedAddition } from "./addition.ts";
import { clashOf } from "./clash.ts";
import { conversionsFrom } from "./conversions.ts";
import { EXPORT_FORMAT } from "./export/format.ts";
import { defaultScope, receiversOf } from "./receivers.ts";
import { fromFile, relocatedAddition } from "./relocate.ts";
import { originsOfFile, type Pasted, readServers } from "./snippet/index.ts";
import { holdsServers, readTable } from "./table-servers.ts";

export interface ImportOptions extends Focus {
  readonly trust?: boolean;
}

/** How to get at the servers of a table that the import did not read. */
function stepToTable({ host }: Workspace, table: ServerTable, receivers: readonly Agent[]): Message {
  const scope = table.scope as Scope;
  if (receivers.every(({ scopes }) => scopes.includes(scope)))
    return ["use", { step: "use-scope", scopes: [scope] }, "."];
  if (scope === "local") return ["they are its own.", { step: "move-to-project", name: "<name>" }];
  // An agent is read in the scope that is written, but a file is read for any scope.
  const path = pathsOf(host).relative(host.cwd, table.file.path);
  return ["use", { step: "use-file", path }, "."];
}

function nothingToImport(
  workspace: Workspace,
  agent: Agent,
  scope: Scope,
  { agents = [] }: Focus,
): UserError {
  const { file, document } = workspace.table(agent, scope);
  const other = workspace.configuration(agent).tables.find((table) => table.writable && holdsServers(table));
  const hint: Message = other
    ? [`${agent.title} has servers in ${other.scope} scope:`, stepToTable(workspace, other, agents)]
    : { step: "import-from", agents: [] };
  const message = document ? "no server was found" : "there is no such file";
  return new UserError("not-found", message, hint, { file: file.path });
}

function selectedAlready(workspace: Workspace, agent: Agent, scope: Scope): UserError {
  const fact = `${agent.title} is selected in ${scope} scope`;
  const sync: Message = { step: "sync-from", agent: agent.id };
  const conversions = conversionsFrom(workspace, agent, scope);
  if (conversions.length === 0) return new UserError("usage", `${fact}, so it needs no import`, sync);
  const hint = [sync, `It skips those that work in ${agent.title} only.`, conversions];
  return new UserError("usage", `${fact}, so an import must name the agents that it is for`, hint);
}

/** Servers keep their scope where the agent has it, so that a user's own do not land in a team's files unasked. */
function readAgent(workspace: Workspace, agent: Agent, options: ImportOptions): Pasted[] {
  const target = defaultScope(options);
  // An import would take a copy that has drifted for another server, and add it under a second name.
  if (!options.agents && workspace.selection.receivers(target).includes(agent))
    throw selectedAlready(workspace, agent, target);
  const scope = [target, ...agent.scopes].find((each) => agent.scopes.includes(each)) as Scope;
  const servers = workspace
    .tables(agent, scope)
    .flatMap((table) => readTable(workspace, agent, table, options.trust));
  if (servers.length === 0) throw nothingToImport(workspace, agent, scope, options);
  // Of two entries with one name, the agent uses the later.
  const used = [...new Map(servers.map((server) => [server.name, server])).values()];
  if (scope === "user") return used;
  const relocation = { from: workspace.requireRoot(), to: target };
  return used.map((server) => relocatedAddition(workspace, server, relocation));
}

/** The text decides the format, so that a backup such as `config.toml.bak` is read too. */
function fileAt({ host }: Workspace, from: string): SourceFile {
  const path = pathsOf(host).resolve(host.cwd, from);
  const isReadable = kindOf(path) === "file" && statSync(path).size <= MAX_FILE_BYTES;
  const bytes = isReadable ? explaining("read", path, () => readFileSync(path)) : undefined;
  const shown = bytes && detectFormat(fromUtf16(bytes) ?? bytes.toString());
  return { path, format: shown ?? (path.endsWith(".toml") ? "toml" : "json") };
}

/** The file is only read, so it may be in UTF-16, as `mcpctl export > file` leaves it in PowerShell 5. */
function readSource({ snapshot }: Workspace, file: SourceFile): Document | undefined {
  try {
    return snapshot.read(file);
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "encoding") throw error;
    return new Snapshot().readWith(file, parseAnyEncoding);
  }
}

/** The file that `from` names, if `export` has made it. */
export function exportAt(workspace: Workspace, from: string): Document | undefined {
  if (AGENTS.some(({ id }) => id === from)) return undefined;
  const file = fileAt(workspace, from);
  if (kindOf(file.path) !== "file") return undefined;
  const document = readSource(workspace, file);
  return document?.data.format === EXPORT_FORMAT ? document : undefined;
}

/** `from` is an agent's id, or the path of a JSON or TOML file. */
export function readImport(workspace: Workspace, from: string, options: ImportOptions): Pasted[] {
  const agent = AGENTS.find(({ id }) => id === from);
  if (agent) return readAgent(workspace, agent, options);
  const file = fileAt(workspace, from);
  const { path } = file;
  if (kindOf(path) === "directory")
    throw new UserError("file-access", "this is a directory", "Name the file in it that holds the servers.", {
      file: path,
    });
  const document = readSource(workspace, file);
  if (document) {
    const servers = readServers(document, { trust: options.trust, origins: originsOfFile(workspace, path) });
    const relocation = fromFile(workspace, path, defaultScope(options));
    return relocation ? servers.map((server) => relocatedAddition(workspace, server, relocation)) : servers;
  }
  const hint: Message = { step: "import-from", agents: AGENTS.map(({ id }) => id) };
  throw new UserError("not-found", "there is no such file", hint, { file: path });
}

interface PlanOptions extends AddOptions {
  /** A taken name gets a suffix. */
  readonly avoidsClashes?: boolean;
  /** As for `readImport`. */
  readonly from?: string;
}

/** Whether the entry that holds the server's name is the one that it was read from. */
function clashesWithSource(workspace: Workspace, server: Addition, options: PlanOptions): boolean {
  const { host } = workspace;
  const { from = "" } = options;
  return clashOf(workspace, server, options).existing.some(
    ({ agent, table }) => agent.id === from || table.file.path === pathsOf(host).resolve(host.cwd, from),
  );
}

/** Adds servers under names that the agents accept. */
export function planImport(
  workspace: Workspace,
  servers: readonly (Addition | RefusedAddition)[],
  options: PlanOptions,
): Outcome {
  const given = new Map(servers.map((server) => [server.name, server]));
  const assigned = new Set<string>();
  const isThere = (server: Addition | RefusedAddition | undefined, name: string): boolean => {
    if (!server || isRefused(server)) return false;
    const { existing, fields } = clashOf(workspace, { ...server, name }, options);
    return existing.length > 0 && fields.length === 0;
  };
  const additions = servers.flatMap((server): Addition | RefusedAddition | [] => {
    if (isRefused(server)) return server;
    const usable = usableName(server.name, receiversOf(workspace, server.name, options));
    const isFree = (name: string): boolean =>
      !assigned.has(name) &&
      (!options.avoidsClashes || clashOf(workspace, { ...server, name }, options).fields.length === 0);
    let name = usable;
    const isAnothers = (): boolean => name !== server.name && given.has(name);
    for (let suffix = 2; isAnothers() || !isFree(name); suffix++) {
      // A source that is written to holds the copy that an earlier import made.
      if (isAnothers() && isThere(server, name) && isThere(given.get(name), name)) return [];
      name = `${usable}-${suffix}`;
    }
    assigned.add(name);
    if (name === server.name) return server;
    const why = name === usable ? "an agent cannot use that name" : `a different server is named ${usable}`;
    const renaming = `"${server.name}" is named ${name}, because ${why}.`;
    const isConvertible = usable === server.name && clashesWithSource(workspace, server, options);
    const note: Message = isConvertible ? [renaming, { step: "convert-in-place" }] : renaming;
    return { ...server, name, notes: [note, ...(server.notes ?? [])] };
  });
  return planAdd(workspace, additions, options);
}
