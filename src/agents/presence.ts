import { existsSync } from "node:fs";
import { parseDocument } from "../formats/parse.ts";
import { unlessFailing } from "../model/errors.ts";
import { sameValue } from "../model/json.ts";
import type { SourceFile } from "../transaction/snapshot.ts";
import { listDirectory, smallFileText } from "./files.ts";

/*
 * An agent that is not on PATH is known by its files. But `trust` also writes for one that is not there, and what it
 * leaves must not pass for that agent.
 */

/** Whether the folder exists, and holds more than the `trustFile`. */
export function isFolderInUse(path: string, trustFile?: string): boolean {
  const names = trustFile ? listDirectory(path).map(({ name }) => name) : [];
  return existsSync(path) && !sameValue(names, [trustFile ?? ""]);
}

/** Whether the file exists, and holds more than the `projects` in which trust is recorded. */
export function isFileInUse({ path, format }: SourceFile): boolean {
  if (!existsSync(path)) return false;
  const data = unlessFailing(() => parseDocument(path, format, smallFileText(path)).data);
  return !sameValue(Object.keys(data ?? {}), ["projects"]);
}
