import type { Host } from "../model/host.ts";
import type { Path } from "../model/json.ts";
import type { Change, Plan } from "../transaction/plan.ts";
import type { SourceFile } from "../transaction/snapshot.ts";
import type { Configuration, Context } from "./configuration.ts";
import type { Diagnosis } from "./diagnosis.ts";
import type { Profile } from "./profile.ts";
import type { Subtraction } from "./subtraction.ts";

/** Where an agent records the folders that it has worked in or trusts: as an object's keys, or in an array. */
export interface ProjectList {
  readonly file: SourceFile;
  readonly key: Path;
}

/** Everything particular to one agent. */
export interface Agent extends Profile {
  /** The command that starts it, if a declaration gives one. */
  readonly program?: string;
  /** Set when it has other servers in a subdirectory than in the project's root. */
  readonly readsStartDirectory?: boolean;
  /** Set when a user's entry wins over a project's of its name, unless the agent starts in the project's root. */
  readonly prefersUserBelowRoot?: boolean;
  /** Set when an entry does not replace an add-on's server of its name, but is merged over it. */
  readonly mergesWithAddOns?: boolean;
  isInstalled(host: Host): boolean;
  projectLists?(host: Host): ProjectList[];
  /** Why the agent cannot use this server name. */
  nameProblem(name: string): string | undefined;
  /** Set when it respells each name, and loads only one of the servers whose names then match. */
  loadedName?(name: string): string;
  /**
   * The files that its own servers can be in: the user's, and with a `root` the project's. If none exists, an
   * agent that is not selected is not loaded.
   */
  serverFiles?(host: Host, root: string | undefined): string[];
  load(context: Context): Configuration;
  /** What follows from a command's changes. `after` holds them; a command without any calls this too. */
  upkeep?(after: Context, changes: readonly Change[]): Upkeep;
  /** A project file that it reads only while another does not exist. Both are relative to the project's root. */
  readonly hiddenFile?: { readonly path: string; readonly by: string };
  /** Set when its CLI can leave servers out for one run. */
  readonly subtraction?: Subtraction;
  /** Loaded by doctor alone. */
  diagnosis(): Promise<{ readonly diagnosis: Diagnosis }>;
}

/** The changes with the edits that belong to them, and the edits that belong to none, which are no drift. */
export interface Upkeep extends Pick<Plan, "changes" | "bookkeeping"> {
  readonly notes: readonly string[];
  /** For each note that tells of a write, what a preview says instead. */
  readonly previewNotes?: ReadonlyMap<string, string>;
}
