import type { Agent } from "../agents/agent.ts";
import { type EncodedEntry, encodeVerified, type PreviousEntry } from "../agents/encode-verified.ts";
import type { ServerTable } from "../agents/entry.ts";
import { programFor } from "../agents/program.ts";
import { startable } from "../agents/shell-path.ts";
import type { DataObject } from "../model/json.ts";
import { hidesTools, type Server } from "../model/server.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { dependentReaders } from "./kept-form.ts";
import type { Target } from "./target.ts";

/** Where an entry goes, and what is there now. */
export interface Placement {
  readonly target: Target;
  readonly table: ServerTable;
  /** The selected readers of the table, of which the target's agent is the first. */
  readonly readers: readonly Agent[];
  /** The entry whose spelling and own settings the new one keeps. */
  readonly previous?: PreviousEntry;
  /** The entry that the new one takes the place of. In a rename, it has the old name. */
  readonly replaced?: PreviousEntry;
}

export interface FormOptions {
  /** Another editor's entry, whose way of naming the project's folder a new entry takes over if it can. */
  readonly anchoredLike?: DataObject;
  /** The entry is known to work only through the launcher. */
  readonly dropsNativeForm?: boolean;
  readonly nativeOnly?: boolean;
}

export interface Encoding extends EncodedEntry {
  /** The unselected readers for whose sake alone it has the launcher. */
  readonly keptFor: readonly Agent[];
}

/** The entry that spells the server's relative paths as `model` does, if that leaves none of them relative. */
function anchoredEntry({ dialect }: Agent, server: Server, model?: DataObject): PreviousEntry | undefined {
  if (!model || !dialect.projectFolder) return undefined;
  const raw = dialect.encode(server, model);
  // No user has written this entry, so nothing in it is known to work.
  return dialect.projectFolder.anchors(raw) ? { raw, server, dropsNativeForm: true } : undefined;
}

/** Chooses the form of an entry: for its table's selected readers, and for any other that depends on it. */
export function encodeEntry(
  workspace: Workspace,
  { target: { agent, scope }, table, readers, previous, replaced }: Placement,
  wanted: Server,
  { anchoredLike, dropsNativeForm, nativeOnly }: FormOptions,
): Encoding | string {
  const dialect = workspace.configuration(agent).dialectFor?.(table);
  const writer = dialect ? { ...agent, dialect } : agent;
  const server = startable(workspace.host, agent, wanted, previous);
  const start = previous ? { ...previous, dropsNativeForm } : anchoredEntry(writer, server, anchoredLike);
  const program = (): string[] => programFor(workspace.host, readers, scope);
  const encodeWith = (others: readonly Agent[]): EncodedEntry | string =>
    encodeVerified(writer, server, start, program, [...readers.slice(1), ...others], scope);

  const forReaders = encodeWith([]);
  if (typeof forReaders === "string") return forReaders;
  // The user may give up an unselected reader for a native entry, but not by lifting its filter.
  const sparesOthers = !nativeOnly || hidesTools(server);
  const dependent = sparesOthers
    ? dependentReaders(workspace, { table, entry: replaced }, readers, server, forReaders)
    : [];
  if (dependent.length === 0) return { ...forReaders, keptFor: [] };

  const forAll = encodeWith(dependent);
  if (typeof forAll === "string") return forAll;
  return { ...forAll, keptFor: forAll.obstacle && !forReaders.obstacle ? dependent : [] };
}
