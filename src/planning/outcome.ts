import type { Position, UserError } from "../model/errors.ts";
import type { Message } from "../model/message.ts";
import type { Refusal } from "../model/refusal.ts";
import type { Scope, Server } from "../model/server.ts";
import type { Change, Plan } from "../transaction/plan.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/** A change, with what it means for the server. */
export interface ServerChange extends Change {
  readonly before?: Server;
  readonly after?: Server;
  /** The ids of all the agents that read the changed entry. */
  readonly readers?: readonly string[];
  /** For a sync, the id of the agent that each field's new value came from. */
  readonly origins?: ReadonlyMap<string, string>;
  /** The values of `before` that its agent may have filled in from variables, and that are masked. */
  readonly filledIn?: readonly string[];
}

export interface Skip extends Refusal {
  readonly name: string;
  readonly agent: string;
  readonly scope: Scope;
}

/** A value of a file that a merge has left in two ways. */
export interface Clash {
  readonly position: Position;
  /** Each side's value, safe to show. A side that has none has no text. */
  readonly values: readonly { readonly label: string; readonly text?: string }[];
}

export interface Conflict {
  readonly name: string;
  readonly scope: Scope;
  readonly fields: readonly string[];
  /** The versions in question. An agent without an entry has deleted the server. */
  readonly versions: readonly {
    readonly agent: string;
    readonly entry?: AgentEntry;
    readonly isUnchanged?: boolean;
  }[];
  /** The question is whether the server is to stay, and not one of its fields. */
  readonly isAboutEntry?: boolean;
  /** The server that was to be added under this name. */
  readonly proposed?: Server;
  /** The name that it has now, if it was to be renamed. */
  readonly renamedFrom?: string;
  /** Set in place of `fields` and `versions`, where the difference is in no field of a server. */
  readonly clash?: Clash;
  /** The values of its versions that an agent may have filled in from variables, and that are masked. */
  readonly filledIn?: readonly string[];
  readonly hint: Message;
}

/** A plan, with all that the user should hear of it. */
export interface Outcome extends Plan {
  readonly changes: readonly ServerChange[];
  readonly skipped: readonly Skip[];
  readonly conflicts: readonly Conflict[];
  /** Explanations, and what the user still has to do. */
  readonly notes: readonly Message[];
  /** The notes that hold for a preview too. */
  readonly explanations?: readonly Message[];
  /** For each note that tells of a write, what a preview says instead. */
  readonly previewNotes?: ReadonlyMap<Message, Message>;
  /** Work was left out, as the notes explain, so a plan without changes does not mean that all is done. */
  readonly isUnfinished?: boolean;
  /** The removals of the one name and the additions of the other are one rename. */
  readonly renamed?: { readonly from: string; readonly to: string };
  /** Files that had to be read and could not be, where the rest of the work went on. */
  readonly errors: readonly UserError[];
}

/** The outcome as it is told when nothing is written. */
export function asPreview<O extends Outcome>(outcome: O): O {
  return { ...outcome, notes: outcome.notes.map((note) => outcome.previewNotes?.get(note) ?? note) };
}
