import type { Document, SyntaxExtension } from "../formats/types.ts";
import type { UserError } from "../model/errors.ts";
import type { DataObject, Path, Value } from "../model/json.ts";
import {
  NO_FILTER,
  narrowed,
  type Scope,
  type Server,
  type ToolFilter,
  toolsUncovered,
} from "../model/server.ts";
import type { ShellPath } from "../model/shell-path.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import type { DecodedEntry } from "./dialect.ts";

/** What brings servers to an agent from outside its own tables. */
export interface AddOn {
  readonly kind: "plugin" | "extension" | "profile" | "setting";
  readonly name: string;
  /** How the user gets rid of it, as a sentence without its full stop. */
  readonly wayOut: string;
}

/** A table of servers in a file. */
export interface ServerTable {
  readonly scope: Scope | "managed";
  readonly file: ConfigFile;
  readonly key: Path;
  /** False for files that the agent reads but mcpctl never writes: managed ones, a parent directory's. */
  readonly writable: boolean;
  /** Set for a table that gets no new servers, unless another selected agent puts them there. */
  readonly isSecondary?: boolean;
  /** Undefined when the file is missing, unreadable, or JSON and empty. */
  readonly document?: Document;
  readonly servers: DataObject;
  /** Why the servers here cannot be known, or must not be edited. */
  readonly error?: UserError;
  /** The file that keeps this scope's exclusions, for an agent that keeps them outside the entries. */
  readonly exclusionsFile?: ConfigFile;
  /** Set when the file that keeps this scope's exclusions is missing, which is not a removal of them. */
  readonly exclusionsMissing?: boolean;
  readonly addOn?: AddOn;
}

export interface FileProblem {
  /** mcpctl cannot read an `unreadable` file; it can read a `refused` one, but the agent will not. */
  readonly kind: "unreadable" | "refused";
  readonly file: ConfigFile;
  readonly scope: ServerTable["scope"];
  readonly error: UserError;
  /** What the agent's own parser will not accept in this file. */
  readonly refuses?: readonly SyntaxExtension["kind"][];
}

export type State =
  | "active"
  /** Waits for the user's approval of this server. */
  | "pending"
  /** Waits for the user to trust the folder. */
  | "untrusted"
  | "shadowed"
  /** The agent has it only when started in another way: in the project's root, or with a profile. Or a pin keeps it out. */
  | "inactive"
  /** Sound, but the agent refuses something else in its configuration. */
  | "unloaded"
  | "disabled"
  | "rejected"
  | "blocked"
  | "invalid";

export interface Status {
  readonly state: State;
  /** Why the server is not active, as a sentence without its full stop. */
  readonly reason?: string;
  /** It is shadowed by a server of another name, which the agent takes for the same. */
  readonly losesName?: boolean;
}

/** What an agent makes of an entry's filter here, once the rules of all its files have had their say. */
export interface AppliedFilter {
  offers(tool: string): boolean;
  /** The same as a filter, which cannot say an exception to a pattern. */
  filter(): ToolFilter;
}

/** One server in one table. `server` is what it means, seen through the launcher. */
export interface EntryContent extends DecodedEntry {
  readonly name: string;
  /** Its key in the table, where the agent names it otherwise. */
  readonly key?: string;
  readonly table: ServerTable;
  readonly raw: Value;
  /** What the agent itself starts: the launcher for a launcher entry, merged layers where they merge. */
  readonly native?: Server;
  /** The secrets that its add-on has filled into `native`. */
  readonly secrets?: readonly string[];
  /** The words that start mcpctl, for a launcher entry. */
  readonly launcher?: readonly string[];
  /** What the entry adds to `server`, for an agent that no shell starts. */
  readonly shellPath?: ShellPath;
  /** Restrictions that reach this server from outside its own scope. */
  readonly outerFilter?: ToolFilter;
  /** Set where one rule can overrule another, so that the agent may offer what `server` and `outerFilter` hide. */
  readonly applied?: AppliedFilter;
  /** Where to find what hides tools beyond the filter that mcpctl writes. Completes "… hides X". */
  readonly hidingRule?: string;
  /** Part of `server`'s filter is written for another program, and this agent does not apply it. */
  readonly filterIsIgnored?: boolean;
  /** With `filterIsIgnored`, the part that it does apply. */
  readonly obeyedFilter?: ToolFilter;
  /** Another of the agent's tables in this scope has the same server. Writing this entry removes that one. */
  readonly isRepeated?: boolean;
  /** A rule outside the entry, in its own scope, lets all its tools run unasked. */
  readonly autoApprove?: boolean;
  /** Some of its tools run unasked, by the entry's own setting or by a rule in any file. */
  readonly runsUnasked?: boolean;
  /** A restriction on this server that no tool filter can say, so a copy would lose it. Completes "because …". */
  readonly untranslatable?: string;
}

export type Entry = EntryContent & Status;

/** Each server's name once, in the order of the tables. */
export function namesIn(tables: readonly ServerTable[]): string[] {
  return [...new Set(tables.flatMap(({ servers }) => Object.keys(servers)))];
}

/** What the agent hides of a server, whichever file says so. */
export function filterInEffect({ server, outerFilter }: EntryContent): ToolFilter {
  return narrowed(server ?? NO_FILTER, outerFilter);
}

/** The tools that the rules of an entry's scope hide, and that its agent offers here all the same, in words. */
export function toolsOverruled({ server, applied }: EntryContent): string[] {
  return server && applied ? toolsUncovered(server, applied.filter()) : [];
}

/** The tools that `entry` offers and `other` hides, in words. */
export function toolsBeyond(entry: EntryContent, other: EntryContent): string[] {
  return toolsUncovered(filterInEffect(other), filterInEffect(entry));
}

/** The user or a policy has turned this server off, so it must not start anywhere else through us. */
export function isOff({ state }: Status): boolean {
  return state === "disabled" || state === "rejected" || state === "blocked";
}

/** The agent would start it, once the user approves the server or trusts the folder. */
export function awaitsTrust({ state }: Status): boolean {
  return state === "pending" || state === "untrusted";
}
