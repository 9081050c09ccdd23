import { existsSync } from "node:fs";
import { join } from "node:path";
import { unlessFailing } from "../model/errors.ts";
import { type DataObject, isObject } from "../model/json.ts";
import { Snapshot } from "../transaction/snapshot.ts";
import { listDirectory } from "./files.ts";

/*
 * An agent that is not on PATH is known by its files. But `trust` also writes for one that is not there, and what it
 * leaves must not pass for that agent.
 */

/** What `trust` writes in an agent's folder. */
export interface TrustRecord {
  readonly file: string;
  /** Set if the agent keeps other things in that file too. */
  readonly key?: string;
}

/** Whether each value stands under this key, at whatever depth. A revoke may leave none. */
function holdsOnly(data: DataObject, key: string): boolean {
  return Object.entries(data).every(([name, value]) =>
    isObject(value) ? Object.keys(value).length > 0 && holdsOnly(value, key) : name === key,
  );
}

/** Whether the file exists, and holds more than the key in which trust is recorded. */
export function isFileInUse(path: string, trustKey: string): boolean {
  const format = path.endsWith(".toml") ? "toml" : "json";
  const data = unlessFailing(() => new Snapshot().read({ path, format })?.data);
  return data ? !holdsOnly(data, trustKey) : existsSync(path);
}

/** Whether the folder exists, and holds more than the record of trust. */
export function isFolderInUse(folder: string, trust?: TrustRecord): boolean {
  const names = trust ? listDirectory(folder).map(({ name }) => name) : [];
  if (!trust || names.length !== 1 || names[0] !== trust.file) return existsSync(folder);
  return trust.key !== undefined && isFileInUse(join(folder, trust.file), trust.key);
}
