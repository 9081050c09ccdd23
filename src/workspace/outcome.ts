import type { UserError } from "../model/errors.ts";
import type { Scope } from "../model/server.ts";
import type { Plan } from "../store/plan.ts";
import type { AgentEntry } from "./workspace.ts";

export interface Skip {
  readonly name: string;
  readonly agent: string;
  readonly scope: Scope;
  readonly reason: string;
  /** The skip follows from the user's own choice, such as a disabled server, and is no failure. */
  readonly isExpected?: boolean;
}

export interface Conflict {
  readonly name: string;
  readonly scope: Scope;
  readonly fields: readonly string[];
  /** The versions in question. An agent without an entry has deleted the server. */
  readonly versions: readonly { readonly agent: string; readonly entry?: AgentEntry }[];
  readonly hint: string;
}

/** A plan, with all that the user should hear of it. */
export interface Outcome extends Plan {
  readonly skipped: readonly Skip[];
  readonly conflicts: readonly Conflict[];
  /** Explanations, and what the user still has to do. */
  readonly notes: readonly string[];
  /** The notes that hold for a preview too. */
  readonly explanations?: readonly string[];
  /** Files that had to be read and could not be, where the rest of the work went on. */
  readonly errors: readonly UserError[];
}
