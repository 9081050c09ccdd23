import type { Path, Value } from "../../model/json.ts";
import type { Dialect, Problem } from "../dialect.ts";
import type { ServerTable } from "../entry.ts";
import type { ReadFile } from "../files.ts";
import type { Declaration } from "../kit/declaration.ts";
import type { FileNames } from "./locations.ts";

/** Why an agent ignores a whole file. */
export interface Objection {
  /** Completes "a file that …". */
  readonly cause: string;
  readonly hint: string;
  readonly path: Path;
}

/** OpenCode, or an agent that descends from it, by what sets it apart. */
export interface Variant extends Pick<Declaration, "id" | "title" | "checkedWith" | "dialect"> {
  readonly files: FileNames;
  /** Set for OpenCode, whose version 2 adds `mcp.servers`, `disabled` and `permissions`. */
  readonly hasTwoVersions?: boolean;
  /** What keeps one run from joining a service that is running already. */
  readonly ownServiceVariables?: Readonly<Record<string, string>>;
  /** A project's file that wins over opencode.json, and so can switch off a server there for this agent alone. */
  readonly vetoFile?: string;
  refine?(dialect: Dialect): Dialect;
  objectToFile?(file: ReadFile): Objection | undefined;
  /** Why it skips an entry that would be valid in another file. */
  objectToEntry?(raw: Value, table: ServerTable): Problem | undefined;
}
