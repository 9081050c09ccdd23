import type { Value } from "../model/json.ts";
import type { Scope, Server } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { Dialect } from "./dialect.ts";

/** What is true of an agent on every machine. */
export interface Profile {
  readonly id: string;
  readonly title: string;
  /** How its behaviour was checked, as a sentence: with the real program, or from documents alone. */
  readonly checkedWith: string;
  /** What a user should hear when selecting it, as sentences. */
  readonly caution?: string;
  readonly scopes: readonly Scope[];
  /** Its file in a project, relative to the project's root. */
  readonly projectFile?: string;
  /** The end of its user file's path, as far as that is the same on every machine. */
  readonly userFile?: string;
  /** Set when rules beside its entries restrict them, so that an import must read its files as it does. */
  readonly hasOuterRules?: boolean;
  /** Set when its own list of servers has a switch, which mcpctl reads and cannot set. */
  readonly hasOwnSwitch?: boolean;
  /** Set when it is known to have a folder trust that mcpctl neither reads nor sets. */
  readonly hasOwnTrust?: boolean;
  /** The key of an entry under which it keeps its own OAuth login. */
  readonly loginKey?: string;
  /** Set when the entry is the only place for its login, and so shows whether there is one. */
  heldLogin?(raw: Value): HeldLogin;
  /** The URL that it connects to by itself, in place of starting this server's command. */
  directUrl?(server: Server): string | undefined;
  readonly dialect: Dialect;
  readonly launch: LaunchProfile;
}

/** The login that an agent keeps in an entry. The refresh token is left out, because only the agent may spend it. */
export interface HeldLogin {
  /** What the agent would send now. Undefined if it has no login. */
  readonly accessToken?: string;
  readonly isRenewable: boolean;
}

/** What a server gets from the agent that starts it. */
export interface LaunchProfile {
  /**
   * Where programs are looked for. An app that the desktop starts lacks what a shell adds to PATH, and an
   * editor is started either way.
   */
  readonly path: "shell" | "desktop" | "either";
  /**
   * How the shell's variables reach a server: unasked, only when its entry forwards them, or not at all,
   * because the agent does not have them either.
   */
  readonly variables: "inherited" | "forwarded" | "none";
  /** Why a server will lack a variable that it refers to, as a sentence without its full stop. */
  readonly withholds?: (server: Server) => string | undefined;
  /** Where the user must approve a variable before the agent fills it in. */
  readonly variablesApprovedIn?: string;
  /**
   * The working directory of a server that names none. An undocumented one is the project as a rule, so
   * doctor starts servers there, but no new entry relies on it.
   */
  readonly directory: "project" | "undocumented" | "unknown";
  /** Set when that holds for a project's servers only, and a user's entry cannot name the project. */
  readonly startsUserServersElsewhere?: boolean;
}

/** "Claude Code and Codex". */
export function titlesOf(agents: readonly Profile[]): string {
  return listOf(agents.map(({ title }) => title));
}
