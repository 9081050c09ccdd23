import type { Message } from "./message.ts";
export interface Position {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** The kinds of failure, for scripts to tell apart. docs/reference/codes.md is generated from this. */
export const ERROR_CODES = {
  usage: "The command line is wrong.",
  "needs-confirmation": "A step needs a yes, and there is no terminal to ask on.",
  "needs-sync": "A server was renamed or deleted outside mcpctl, and a sync must come before this change.",
  "not-found": "A name or path fits nothing.",
  ambiguous: "A name fits several things.",
  "no-agent": "No agent is both selected and installed.",
  "no-project": "The command needs a project, and this is the home directory.",
  unsupported: "The agent or server has no such feature.",
  "invalid-name": "A name cannot be used.",
  "invalid-entry": "A server's entry cannot be used.",
  "invalid-secret": "A secret's name or value cannot be used.",
  "unset-reference": "A variable or secret that a server refers to has no value.",
  encoding: "A file is not UTF-8.",
  syntax: "A file does not parse.",
  "invalid-file": "A file holds the wrong thing.",
  "too-large": "An input is past one of the limits.",
  damaged: "One of mcpctl's own files is damaged.",
  "newer-format": "One of mcpctl's own files was written by a newer version.",
  "file-access": "A file cannot be read or written.",
  locked: "Another process holds a lock, and did not let go in time.",
  "changed-meanwhile": "A file changed while the command was working on it.",
  "edit-failed": "An edit could not be verified, so it was not written.",
  "half-written": "A write stopped midway. The next command that writes finishes it.",
  "secret-store": "The secret store cannot be used.",
  "cannot-start": "A program cannot be started.",
  "package-failed": "npm or uv could not find or install a package.",
  connection: "A server or the registry cannot be reached.",
  protocol: "A server or the registry gave an answer that cannot be used.",
  "hidden-tool": "A filter hides the tool that was called.",
  "tool-failed": "The tool that was called reported an error.",
  "login-required": "The server needs `mcpctl login`.",
  "login-failed": "A login did not succeed.",
  "revocation-failed": "The tokens of a login could not be revoked.",
  "gemini-failed": "Gemini CLI gave no usable answer.",
  timeout: "No answer came in time.",
  cancelled: "The request was cancelled.",
  internal: "mcpctl itself has a fault.",
};

export type ErrorCode = keyof typeof ERROR_CODES;

/** A failure the user can act on. It is shown as a message and a next step, never as a stack. */
export class UserError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint?: Message,
    readonly position?: Position,
  ) {
    super(message);
  }
}

/** Runs `action`, and names `file` in a failure that names none. */
export function within<T>(file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof UserError) || error.position) throw error;
    throw new UserError(error.code, error.message, error.hint, { file });
  }
}

/** What `action` gives, or the `UserError` that it throws. */
export function orFailure<T>(action: () => T): T | UserError {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** What `action` gives, or undefined if it throws a `UserError`. */
export function unlessFailing<T>(action: () => T): T | undefined {
  const result = orFailure(action);
  return result instanceof UserError ? undefined : result;
}
