import type { Splice } from "../formats/edit.ts";
import type { Edit, Format } from "../formats/types.ts";
import type { Utf16 } from "../formats/utf16.ts";
import { type Path, sameValue } from "../model/json.ts";
import type { Scope } from "../model/server.ts";

export interface ConfigFile {
  readonly path: string;
  readonly format: Format;
  /** A private file is created with mode 0600; others follow the umask. */
  readonly isPrivate: boolean;
  /** The owner guards the file with a `<path>.lock` directory, which mcpctl then takes too. */
  readonly hasOwnLock?: boolean;
  /** That directory holds a file that names its owner. Otherwise it is empty. */
  readonly lockHasOwner?: boolean;
  /** Its agent refuses a JSON file that is empty, or has only comments. */
  readonly needsBraces?: boolean;
  /** For a personal file inside a project: the pattern by which git is to ignore it once it is written. */
  readonly gitIgnores?: string;
}

export interface FileEdit {
  readonly file: ConfigFile;
  readonly edit: Edit;
  /** A restriction is written `first` when it is added and `last` when it is lifted. */
  readonly order?: "first" | "last";
}

export function isSameEdit(a: FileEdit, b: FileEdit): boolean {
  return a.file.path === b.file.path && sameValue(a.edit, b.edit);
}

/** One thing a command does to one server in one agent: the unit that is reported and undone. */
export interface Change {
  readonly name: string;
  readonly agent: string;
  readonly scope: Scope;
  /** A verb: `add`, `update`, `remove`, `enable`, `pin` and so on. */
  readonly action: string;
  /** The path shown to the user. */
  readonly file: string;
  readonly edits: readonly FileEdit[];
  /** The old values hold a secret that must not reach the journal, so undo refuses this change. */
  readonly forgetsOldValues?: boolean;
}

/** An edit of mcpctl's own state. It is never shown, and is undone with the changes to that server. */
export interface Bookkeeping extends FileEdit {
  readonly name: string;
}

/** What else to restore or remove in a file when a plan takes back an earlier command's edits. */
export interface Cleanup {
  readonly file: ConfigFile;
  /** Containers that mcpctl created. Each is removed if the edits leave it empty. */
  readonly containers: readonly Path[];
  /** The file's earlier bytes, which replace the edits. */
  readonly earlier?: Revision & { readonly utf16?: Utf16 };
  /** mcpctl created the file, and these directories for it. They go if nothing is left in them. */
  readonly newDirectories?: readonly string[];
}

/** A file's new text, and the splices that produce it. */
export interface Revision {
  readonly text: string;
  readonly splices: readonly Splice[];
}

export interface Undoing {
  readonly id: number;
  /** No change of the record was refused. */
  readonly isWhole: boolean;
  /** The record is itself an undo. */
  readonly isRedo: boolean;
}

export interface Plan {
  readonly changes: readonly Change[];
  readonly bookkeeping: readonly Bookkeeping[];
  readonly cleanups?: readonly Cleanup[];
  readonly undoes?: Undoing;
}
