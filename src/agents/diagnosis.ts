import type { Position } from "../model/errors.ts";
import type { Environment } from "../model/host.ts";
import type { DataObject, Path, Value } from "../model/json.ts";
import type { Message } from "../model/message.ts";
import type { Server, Slot } from "../model/server.ts";
import type { ConfigFile, FileEdit } from "../transaction/plan.ts";
import type { Configuration, Context } from "./configuration.ts";
import type { Connection } from "./connection.ts";
import type { Entry, ServerTable } from "./entry.ts";
import type { Profile } from "./profile.ts";

export type Severity = "error" | "warning" | "info";

/** A repair that has one right answer. Its parts are applied in this order. */
export interface Fix {
  readonly edits?: readonly FileEdit[];
  /** The entry's new text. */
  readonly raw?: DataObject;
  /** The entry's new meaning, which may take the launcher. */
  readonly server?: Server;
  /** The entry means that already, but works only through the launcher. */
  readonly dropsNativeForm?: boolean;
}

export interface Fault {
  /** The cause. Agents that give it in the same words share one item on screen. */
  readonly message: string;
  /** Completes the message, where that is a refusal that may name an option. */
  readonly refusal?: Message;
  /** What this agent does about it. */
  readonly effect?: string;
  readonly hint: Message;
  /** The variables that the server does not get because of this. */
  readonly variables?: readonly string[];
  /** For a case milder than the rule's worst. */
  readonly severity?: Severity;
  /** Relative to the entry. */
  readonly path?: Path;
  /** A server's own words, masked. */
  readonly output?: readonly string[];
  readonly fix?: Fix;
}

/** A value in a file. */
export interface FileKey {
  readonly scope: ServerTable["scope"];
  readonly file: ConfigFile;
  readonly path: Path;
}

export interface FileFault extends Omit<Fault, "path">, FileKey {
  readonly server?: string;
  /** In place of the line that `path` leads to. */
  readonly line?: Position["line"];
}

/** One agent, as doctor sees it from this directory. */
export interface AgentView<C extends Configuration = Configuration> {
  readonly agent: Profile;
  readonly context: Context;
  readonly configuration: C;
  /** As it will be once the folder is trusted. Nothing is started with it. */
  readonly runtime: Runtime;
  /** How the agent gets its own entry for a project server that it reads from another's file. It has no full stop. */
  stepToOwnEntry(name: string, file: ConfigFile): Message;
}

export interface RuleInfo {
  readonly id: string;
  /** The worst that it reports. */
  readonly severity: Severity;
  readonly summary: string;
}

export interface Rule<V = AgentView> extends RuleInfo {
  /** Judges every entry, whatever its state. */
  entry?(entry: Entry, view: V): Iterable<Fault>;
  /** Judges the server that an entry starts, unless it is off, invalid or shadowed. */
  server?(server: Server, entry: Entry, view: V): Iterable<Fault>;
  files?(view: V): Iterable<FileFault>;
}

/** How an agent starts a server. */
export interface Runtime {
  /** What references are filled from. */
  readonly variables: Environment;
  /** Where the agent looks for those variables, to complete "not set in …". */
  readonly variablesFrom: string;
  /** What a stdio server gets without asking. */
  readonly inherited: Environment;
  /** The PATH that is left when the desktop starts an agent that a shell can start too. */
  readonly desktopPath?: string;
  /** What the agent puts in place of texts of its own, such as `${workspaceFolder}`. */
  readonly ownVariables?: ReadonlyMap<string, string>;
  /** What the agent adds to announce itself. */
  readonly announced?: Environment;
  /** Undefined for a variable or header that the agent leaves out. */
  expand(slot: Slot, raw: Value): string | undefined;
  startupLimit(server: Server): StartupLimit;
}

/** How long a server may take to start, and the agent's setting that changes it. */
export interface StartupLimit {
  readonly ms: number;
  readonly setting: string;
  /** The agent's own limit, where that is longer than doctor waits. */
  readonly agentsMs?: number;
}

/** How tools are named to the model. */
export interface ToolNaming {
  spell(server: string, tool: string): string;
  /** The longest name that the agent sends; it drops a tool with a longer one. */
  readonly limit?: number;
}

/** A table of servers where the agent does not look. */
export interface Stray extends FileKey {
  /** Whether its servers surely belong in this scope's own table. */
  readonly isMovable?: boolean;
}

/** A setting that names a server, which may not exist. */
export interface NamingKey extends FileKey {
  readonly name: string;
  /** It turns the server off for one person, so a teammate's rename leaves it behind. */
  readonly isPersonalSwitch?: boolean;
}

/** All that doctor knows of one agent. Only `runtime` is needed; the rest sharpens the findings. */
export interface Diagnosis<C extends Configuration = Configuration> {
  /** `asIfTrusted` lets the project's own files have their say, whether the agent trusts them or not. */
  runtime(context: Context, configuration: C, asIfTrusted: boolean): Runtime;
  /** Whether the user has told the agent to trust this folder. */
  trustsFolder?(context: Context, configuration: C): boolean;
  readonly rules?: readonly Rule<AgentView<C>>[];
  /** Completes "<agent> …" for an invalid entry. */
  readonly whenInvalid?: string;
  /** Completes "<agent> …" for a reference to an unset variable. */
  whenUnset?(slot: Slot): { readonly effect: string; readonly isFatal?: boolean };
  /** Completes "Add …" so that a server gets a variable of the shell. Unset where "env" does that. */
  forwarding?(variable: string): string;
  /** Whether the agent tries SSE when streamable HTTP fails, or the reverse. */
  triesBothTransports?(entry: Entry): boolean;
  /** Where it departs from the usual way to connect. */
  readonly connection?: Partial<Connection>;
  /** Unset when the agent keeps every tool apart by itself. */
  readonly toolNaming?: ToolNaming;
  strays?(view: AgentView<C>): Stray[];
  mentions?(view: AgentView<C>): NamingKey[];
  /** The settings that let all of a server's tools run unasked. */
  approvals?(entry: Entry, view: AgentView<C>): FileKey[];
}

export function fileKeyOf({ table, name }: Pick<Entry, "table" | "name">, ...path: Path): FileKey {
  return { scope: table.scope, file: table.file, path: [...table.key, name, ...path] };
}
