import type { SyntaxExtension } from "../../formats/types.ts";
import type { Host } from "../../model/host.ts";
import type { Value } from "../../model/json.ts";
import type { SyncedScope } from "../../model/server.ts";
import type { ConfigFile } from "../../transaction/plan.ts";
import type { Agent } from "../agent.ts";
import type { Configuration, Context } from "../configuration.ts";
import type { Connection } from "../connection.ts";
import type { Diagnosis } from "../diagnosis.ts";
import type { Dialect } from "../dialect.ts";
import type { ServerTable } from "../entry.ts";
import type { HookFile, HookSpelling } from "../hooks.ts";
import type { Traces } from "../presence.ts";

/** The parts of an `Agent` that a declaration gives as they are. */
type Given = Pick<Agent, "id" | "title" | "checkedWith" | "caution" | "launch" | "hasOuterRules"> &
  Partial<
    Pick<
      Agent,
      | "hasOwnTrust"
      | "directUrl"
      | "heldLogin"
      | "hiddenFile"
      | "loadedName"
      | "loginKey"
      | "nameProblem"
      | "projectLists"
      | "serverFiles"
      | "subtraction"
      | "upkeep"
      | "userFile"
      | "readsStartDirectory"
      | "prefersUserBelowRoot"
    >
  >;

/** All that mcpctl needs to know of an agent that keeps its servers in JSON. */
export interface Declaration extends Given {
  /** The agent counts as installed when this program is on PATH, or when the folder of its user file exists. */
  readonly program?: string;
  /** Alone in the user's folder, they do not show that the agent is installed. */
  readonly traces?: Traces;
  /** In rising precedence. Of two entries with one name, the agent uses the later one whole. */
  readonly tables: readonly TableDeclaration[];
  readonly dialect: DialectDeclaration;
  /** Set when one invalid entry keeps every other server from loading, or every other one in its file. */
  readonly invalidEntryStopsAll?: boolean | "in its file";
  /** Where it departs from the usual way to connect. Doctor judges a server's answers by this. */
  readonly connection?: Partial<Connection>;
  /** Reads the switches that the agent keeps outside its files of servers, where mcpctl cannot set them. May throw a `UserError`. */
  readonly storedSwitches?: (context: Context) => IsTurnedOff;
  /** Set when a hook can name a server. Only a rename reads these files. */
  readonly hooks?: HooksDeclaration;
  /** For what a declaration cannot say. None of these runs before the agent is used. */
  readonly refine?: {
    dialect?(declared: Dialect): Dialect;
    /** A subclass of `DeclaredConfiguration`, or for trust, policy or merged layers a class of its own. */
    configuration?(declaration: Declaration, dialect: Dialect, context: Context): Configuration;
    /** Doctor alone needs this, so it is imported on demand. */
    diagnosis?(): Promise<{ refineDiagnosis(declared: Diagnosis): Diagnosis }>;
  };
}

export type IsTurnedOff = (scope: ServerTable["scope"], name: string) => boolean;

/** A table of servers in a JSON file. */
export interface TableDeclaration {
  readonly scope: SyncedScope;
  /** A path from the home directory or the project's root, or a function for one that varies by machine. */
  readonly file: string | ((host: Host) => FileLocation);
  readonly key: string;
  /** What the agent's own parser will not accept in this file. */
  readonly refuses?: readonly SyntaxExtension["kind"][];
}

/** Where hooks are. A path that does not end in .json is a folder of such files. */
export interface HooksDeclaration {
  /** Where the paths in `user` start, if not in the home directory. */
  userDirectory?(host: Host): string;
  readonly user: readonly string[];
  readonly project: readonly string[];
  /** The hooks that no such path leads to: those of plugins, of an organisation, or in another format. */
  elsewhere?(context: Context): HookFile[];
  readonly spelling: HookSpelling;
}

export interface FileLocation {
  readonly path: string;
  /** Why no server may be added to this file from here. */
  readonly refusal?: string;
  /** Set when the agent locks the file while it writes. */
  readonly lock?: Pick<ConfigFile, "hasOwnLock" | "lockHasOwner">;
}

/** What a declaration leaves out, the agent cannot say. A server that needs it starts through the launcher. */
export interface DialectDeclaration {
  /** What the agent calls each field. */
  readonly keys: {
    readonly command: string;
    readonly args: string;
    readonly env: string;
    readonly cwd?: string;
    readonly headers?: string;
    /** Lists of exact tool names. */
    readonly includeTools?: string;
    readonly excludeTools?: string;
  };
  /** An entry that fits several has the first of stdio, http and sse, but SSE if its URL ends in /sse. */
  readonly transports: {
    readonly stdio: TransportDeclaration;
    readonly http?: RemoteDeclaration;
    readonly sse?: RemoteDeclaration;
  };
  /** Set when it falls back on the other remote transport, whichever "type" an entry has. */
  readonly triesBothTransports?: boolean;
  readonly references?: ReferenceDeclaration;
  /** Where there is no `startupTimeout`, this limits the start too. */
  readonly toolTimeout?: TimeoutDeclaration;
  readonly startupTimeout?: TimeoutDeclaration;
  /** How long the agent waits for a server whose entry sets no limit. */
  readonly defaultStartupMs?: number;
  /** The key that turns a server off, as `"disabled": true` or as `"enabled": false`. */
  readonly offSwitch?: "disabled" | "enabled";
  /** Set when the other of those two keys turns a server off too, in some version or layout. */
  readonly obeysBothSwitches?: boolean;
  /** The key that lets tools run unasked, and its value for all of them. */
  readonly autoApproval?: { readonly key: string; readonly allTools: Value };
  /** Other keys that the agent reads. They stay in its entry, and are never copied. */
  readonly ownKeys?: readonly string[];
  /** Keys without which a server would not work the same, so an entry that has one is not copied at all. */
  readonly agentOnlyKeys?: readonly string[];
  /** For an agent known from its docs alone: an entry is not copied if it says what they do not describe. */
  readonly keepsUnclearEntries?: boolean;
  /** Completes "<agent> …" for a server that it can spell but not serve, which then takes the launcher. */
  readonly limitation?: Dialect["limitation"];
}

export interface TransportDeclaration {
  /** The values of "type" that choose it, where `undefined` is no "type". The first is the one written. */
  readonly types?: readonly (string | undefined)[];
}

export interface RemoteDeclaration extends TransportDeclaration {
  readonly urlKey: string;
}

export type TextField = "command" | "args" | "env" | "cwd" | "url" | "headers";

export interface ReferenceDeclaration {
  /** Each way to refer to a variable, such as `${env:NAME}` or `${NAME:-DEFAULT}`. The first that fits is written. */
  readonly forms: readonly string[];
  /** The fields in which the agent expands them. Elsewhere they are text. */
  readonly fields: readonly TextField[];
  /** What a reference to an unset variable becomes: nothing, its own text, or a server that does not start. */
  readonly whenUnset: "empty" | "text" | "failure";
  /** Set when it also fills in `${workspaceFolder}`, `${userHome}` and VS Code's other names for paths. */
  readonly hasEditorVariables?: boolean;
  /** Set when such an editor also takes a leading `~` for the home directory, except in `env`. */
  readonly expandsTilde?: boolean;
}

export interface TimeoutDeclaration {
  readonly key: string;
  readonly unit: "seconds" | "milliseconds";
}
