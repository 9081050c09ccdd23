import type { Message } from "./message.ts";

/** Variables whose values an agent would corrupt. */
export interface Mangling {
  readonly agentTitle: string;
  /** Completes "<agent> … in the value of X". */
  readonly effect: string;
  readonly variables: readonly string[];
}

/** The kinds of refusal, for scripts to tell apart. docs/reference/codes.md is generated from this. */
export const REFUSAL_CODES = {
  unsupported: "The agent cannot hold this server.",
  "needs-launcher": "The agent needs the launcher for this server, and the launcher was ruled out.",
  blocked: "An administrator's policy forbids the server.",
  "invalid-name": "The agent cannot use this name.",
  "invalid-entry": "The entry is invalid, so it is neither copied nor overwritten.",
  "unreadable-file": "A file that may hold the server or a restriction on it cannot be read.",
  "literal-secret": "A secret would go into a shared file.",
  "mangled-value": "The agent would corrupt a variable's value.",
  "agent-only": "The entry works in its own agent only.",
  "turned-off": "The server is off, so it is not copied.",
  "restriction-lost": "A restriction would be lost.",
  widening: "The agent could do more than it may now, and you have not agreed.",
  deleted: "One agent has deleted the server, and you must choose what follows.",
  renamed: "The server was renamed in one agent, and you must choose what follows.",
  "other-name": "The agent has this server under another name.",
  "add-on": "A plugin, extension or profile has this server, or another of its name.",
  differs: "The agents' entries do not match.",
  "shared-table": "Another agent reads the same file, or the project file is a user file.",
  "will-not-start": "Another setting still keeps the server from starting.",
  "still-trusted": "Another setting still trusts the project.",
  "changed-since": "The entry was edited after the command that is being undone.",
  untrusted: "Nobody has accepted the entry yet, so nothing was run for it.",
  "package-failed": "The package could not be found or installed, or its new version does not start.",
};

export type RefusalCode = keyof typeof REFUSAL_CODES;

/** Why an entry was left as it is. */
export interface Refusal {
  readonly code: RefusalCode;
  readonly reason: Message;
  /** What was left out, such as "the timeout", if the rest of the change is not. */
  readonly part?: string;
  /** It follows from the user's own choice, such as a disabled server, and is no failure. */
  readonly isExpected?: boolean;
  /** For a mangled value, so that the secret store can be offered. */
  readonly mangling?: Mangling;
}
