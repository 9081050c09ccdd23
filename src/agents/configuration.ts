import type { Environment, Host } from "../model/host.ts";
import type { DataObject } from "../model/json.ts";
import type { Refusal } from "../model/refusal.ts";
import type { Server, ToolFilter } from "../model/server.ts";
import type { Repository } from "../system/git.ts";
import type { FileEdit } from "../transaction/plan.ts";
import type { Snapshot } from "../transaction/snapshot.ts";
import type { Approval } from "./approval.ts";
import type { Dialect } from "./dialect.ts";
import type { Entry, FileProblem, ServerTable } from "./entry.ts";
import type { Mention } from "./mention.ts";

/** Where an agent's files are read from. */
export interface Context {
  readonly host: Host;
  /** Undefined in the home directory, which is never a project. */
  readonly root: string | undefined;
  readonly repository: Repository | undefined;
  readonly snapshot: Snapshot;
  /** Whether the project's pin for this server leaves out the agent with this id. Unset where only files are located. */
  isPinnedAway?(name: string, agent: string): boolean;
}

/** Edits, or the reason why there can be none. */
export type Edits = readonly FileEdit[] | Refusal;

/** Settings that only an explicit `add` gives, and sync never copies. */
export interface Extras {
  readonly autoApprove?: boolean;
  /** Remove the rules outside the entry that let its tools run unasked. */
  readonly withdrawsApproval?: boolean;
  readonly description?: string;
}

export interface NewEntry extends Extras {
  readonly name: string;
  readonly table: ServerTable;
  readonly raw: DataObject;
  /** What `raw` was encoded from. */
  readonly native: Server;
  /** The user has just given this server; it is no copy. */
  readonly isUsersOwn?: boolean;
  /** It changes the entry that is there, and brings nothing from another file. */
  readonly isEdit?: boolean;
  /** Another agent gets the server from this entry too. */
  readonly isShared?: boolean;
}

/** Another agent's table, from which this one starts the servers that its own table lacks. */
export interface Fallback {
  /** It is among the agent's tables, and is not writable there. */
  readonly table: ServerTable;
  /** The names that mcpctl has told the agent to pass over. */
  readonly keptOut: readonly string[];
  keepOut(name: string, isKeptOut: boolean): FileEdit[];
}

/** For an agent that shares another's table: its way to pass over the servers there that a pin keeps from it. */
export interface Veto extends Pick<Fallback, "keptOut" | "keepOut"> {
  /** The servers that it can pass over. */
  readonly names: readonly string[];
  /** Those of them that the user has switched off in the veto's place. That switch stays, and serves as the veto. */
  readonly switchedOff: readonly string[];
  /** Turns one of them on for this agent alone, although the shared entry is off. */
  keepOn(name: string): FileEdit[];
}

/** An agent's files as they stand, and the edits that change them. */
export interface Configuration {
  /** In rising precedence. */
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  readonly fallback?: Fallback;
  readonly veto?: Veto;
  /** In rising precedence. */
  entriesNamed(name: string): Entry[];
  readonly addOns?: {
    /** The servers that are in none of `tables`. Their files are read only now. */
    entries(): Entry[];
    /** Filters such a server's tools in the agent's own settings. */
    setFilter(entry: Entry, filter: ToolFilter): Edits;
    /** Whether the agent leaves such a server out once it starts this entry of its own. */
    givesWay?(entry: Entry, own: Pick<NewEntry, "name" | "native">): boolean;
  };
  /** Why the agent would no longer start if the entries of this name were as they are in `next`. */
  breakageIn?(next: Configuration, name: string): string | undefined;
  /** The filter that already waits, outside any entry, for a server of this name. */
  standingFilter?(name: string, table: ServerTable): ToolFilter;
  /** What rules in the table's scope hide, which mcpctl never writes. It is part of an entry's `server`, so no entry need repeat it. */
  filterByRules?(name: string, table: ServerTable): ToolFilter;
  /** Whether a rule outside any entry would let a new server of this name run unasked. */
  hasStandingApproval?(name: string, table: ServerTable): boolean;
  /** The rules that let tools run unasked under this name. Only for an agent in which their order does not count. */
  approvalsFor?(name: string): Approval[];
  /** What the agent fills references from, where that is more than the environment. */
  variables?(): Environment;
  /** What goes by this name outside its entries, in the files that mcpctl writes. */
  mentions?(name: string): Mention[];
  /** A guard that no entry shows, and that would not follow a server to its new name in `next`. */
  guardLostByRenaming?(old: string, name: string, next: Configuration): string | undefined;
  /** The dialect to write this table in, where its place keeps the agent's usual one from working. */
  dialectFor?(table: ServerTable): Dialect | undefined;
  write(entry: NewEntry): Edits;
  erase(entry: Entry): Edits;
  readonly switching?: {
    /** How far turning a server on or off reaches, as a sentence. */
    readonly reach: string;
    set(entry: Entry, enabled: boolean): Edits;
  };
  readonly trust?: {
    /** What else trusting a folder lets it do. */
    readonly alsoEnables: string;
    /** The folder that the trust is recorded for. */
    readonly folder: string;
    /** Commands that the folder's settings start as servers, apart from any entry. */
    readonly otherCommands?: () => string[];
    /** Why the folder is trusted, or its servers approved, by something that `set` leaves alone. */
    otherGrants(): string[];
    /** Records or withdraws trust in the project, and approval of the named servers. */
    set(names: readonly string[], trusted: boolean): Edits;
  };
}

/** An agent's way to keep out servers of another's table. No agent has both kinds. */
export function markersOf({ veto, fallback }: Configuration): Veto | Fallback | undefined {
  return veto ?? fallback;
}
