import { existsSync } from "node:fs";
import { join } from "node:path";
import { unlessFailing } from "../model/errors.ts";
import { type DataObject, isObject } from "../model/json.ts";
import { Snapshot } from "../transaction/snapshot.ts";
import { listDirectory } from "./files.ts";

/*
 * An agent that is not on PATH is known by its files. But `trust` and `disable` also write for one that a project
 * selects and this machine lacks, and the traces that they leave must not pass for that agent.
 */

/** The files that those commands write in an agent's folder, each with the keys that they set in it. */
export type Traces = Readonly<Record<string, readonly string[] | "whole file">>;

/** Whether each value stands under one of these keys, at whatever depth. A revoke may leave none. */
function holdsOnly(data: DataObject, keys: readonly string[]): boolean {
  return Object.entries(data).every(([name, value]) =>
    isObject(value) ? Object.keys(value).length > 0 && holdsOnly(value, keys) : keys.includes(name),
  );
}

/** Whether the file exists, and holds more than these keys. */
export function isFileInUse(path: string, keys: readonly string[]): boolean {
  const format = path.endsWith(".toml") ? "toml" : "json";
  const data = unlessFailing(() => new Snapshot().read({ path, format })?.data);
  return data ? !holdsOnly(data, keys) : existsSync(path);
}

/** Whether the folder exists, and holds anything but traces. */
export function isFolderInUse(folder: string, traces?: Traces): boolean {
  const names = traces ? listDirectory(folder).map(({ name }) => name) : [];
  if (!traces || names.length === 0) return existsSync(folder);
  if (names.some((name) => !Object.hasOwn(traces, name))) return true;
  return Object.entries(traces).some(
    ([name, keys]) => keys !== "whole file" && isFileInUse(join(folder, name), keys),
  );
}
