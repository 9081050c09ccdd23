import type { Host } from "../model/host.ts";
import type { DataObject, Path, Value } from "../model/json.ts";
import type { LoginExtras } from "../model/login-extras.ts";
import type { Scope, Server } from "../model/server.ts";
import type { Template } from "../model/template.ts";

/** Translates one entry. It does no I/O. */
export interface Dialect {
  /** Finds a `${…}` that only the running agent can fill in, such as an answer to a prompt. */
  readonly ownReference?: RegExp;
  decode(raw: Value): DecodedEntry;
  /**
   * Writes as much of the server as the dialect can say. The caller reads the result back to learn
   * what was lost. `previous` only chooses among equal spellings.
   */
  encode(server: Server, previous?: DataObject): DataObject;
  /** Completes "<agent> …" for a field that was lost. */
  explainLoss(field: string): string;
  /** Why the server must not be written for this agent, even through the launcher. */
  serverProblem?(server: Server): string | undefined;
  /** Completes "<agent> …" for a server that it can spell but not serve, which then takes the launcher. */
  limitation?(server: Server, scope: Scope): string | undefined;
  /**
   * What it puts in an argument for a variable that only the entry's `env` sets: nothing, or that value. Unset when
   * the reference reaches the server as text, which mcp-remote relies on.
   */
  readonly ownVariableBecomes?: "nothing" | "its value";
  /** Set when an entry can name the project's folder, as with `${workspaceFolder}`, and so tell the launcher. */
  readonly projectFolder?: {
    /** Whether an entry, as it is written, does without relative paths. */
    anchors(raw: DataObject): boolean;
  };
  /** The variables whose values in `env` would not reach the server as they are. */
  mangledVariables?(native: Server, host: Host): string[];
  /** Completes "<agent> … in the value of X", where that is not the expansion of a "$". */
  readonly manglingEffect?: string;
  /** Where the agent's own login returns to, for a client with this callback port and a server at `url`. */
  redirectUri?(port: string, url: string): string;
  loginExtras?(raw: Value): LoginExtras;
  /** Where the agent would send a login that it keeps in this entry. */
  loginAddress?(raw: Value): string | undefined;
  /** The entry without the settings that let its tools run unasked. */
  withoutApproval?(raw: DataObject): DataObject;
  /** Set when the agent's own commands save a file with its references filled in: how they read a string. */
  readonly expandsOnSave?: (text: string) => Template;
  /** The keys of lists whose items are settings of their own, and so merge one by one. */
  readonly setKeys?: readonly string[];
  /** Every key that the agent reads. */
  readonly knownKeys: readonly string[];
  /** The keys without which a server would not work the same, where a declaration lists them. */
  readonly agentOnlyKeys?: readonly string[];
  /** What its keys mean. A key that is the most common one for its meaning may be left out. */
  readonly spellings?: Readonly<Record<string, Meaning>>;
  /** The timeouts that count seconds. The others count milliseconds. */
  readonly keysInSeconds?: readonly string[];
  /** The keys that go when an entry changes its transport. */
  readonly transportKeys: readonly string[];
  /** Fields that the agent has no use for, and whose absence changes nothing a server may do. */
  readonly lacks: readonly string[];
  /** Set when mcpctl has no way to let a server's tools run unasked in this agent. */
  readonly lacksApproval?: boolean;
  /** Set when an entry may bring the shell's PATH along. In a project's file, that form could disguise what it starts. */
  readonly takesShellPath?: boolean;
  readonly hasAllowList: boolean;
  /** The allow-list's key, for an agent that reads another's table. */
  readonly allowListKey?: string;
  canExclude(tool: string): boolean;
  /** Set when a launcher entry cannot exclude what the server's own entry can. */
  readonly leavesExclusionsToLauncher?: boolean;
  /** Set when exclusions are kept outside the entry, under this spelling of a tool's name. */
  readonly spellExclusion?: (tool: string) => string;
}

/** The fields that clients spell in different ways, each by its most common key. */
export type Meaning =
  | "type"
  | "command"
  | "args"
  | "env"
  | "cwd"
  | "url"
  | "headers"
  | "includeTools"
  | "excludeTools"
  | "autoApprove";

export interface DecodedEntry {
  readonly server?: Server;
  /** Why the agent refuses the entry. */
  readonly problem?: Problem;
  /** Why the server works in this agent only. */
  readonly agentOnlyReason?: string;
  /** That reason changes what the server gets on Windows alone. Elsewhere it can be probed as it is written. */
  readonly differsOnWindows?: boolean;
}

export interface Problem {
  readonly message: string;
  /** Relative to the entry. */
  readonly path: Path;
  /** Set for a problem that harms no other server, in an agent where others do. */
  readonly sparesOthers?: boolean;
}
