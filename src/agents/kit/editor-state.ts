import { hash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import type { Host } from "../../model/host.ts";
import type { Value } from "../../model/json.ts";
import { applicationData, pathsOf } from "../../system/directories.ts";
import { lookUpInSqlite } from "../../system/sqlite.ts";
import type { Context } from "../configuration.ts";

/*
 * VS Code and its forks keep what the user has switched in databases: one for the user, and one for each folder.
 */

/** The name of a folder's storage. The editor salts it, so that a folder which is made anew starts afresh. */
function storageNameOf({ platform }: Host, folder: string): string {
  const { ino, birthtime, birthtimeMs } = statSync(folder);
  const salts: Partial<Record<Host["platform"], number>> = {
    darwin: birthtime.getTime(),
    win32: Math.floor(birthtimeMs),
  };
  const salt = salts[platform] ?? ino;
  const spelled = folder.replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
  return hash("md5", `${spelled}${salt || ""}`);
}

/** The list that the editor whose data folder is `application` keeps under `key`, for the user or the project. */
export function storedList(
  { host, root }: Context,
  application: string,
  owner: "user" | "project",
  key: string,
): Value[] {
  const { join } = pathsOf(host);
  const storage = join(
    applicationData(host),
    application,
    "User",
    owner === "user" ? "globalStorage" : "workspaceStorage",
  );
  const folder = owner === "user" ? "" : root;
  if (folder === undefined || !existsSync(storage)) return [];
  try {
    const path = join(storage, folder && storageNameOf(host, folder), "state.vscdb");
    const list = existsSync(path) ? JSON.parse(lookUpInSqlite(path, "ItemTable", key) ?? "[]") : [];
    return Array.isArray(list) ? list : [];
  } catch {
    // The database is the editor's private affair, so one that cannot be read stops no command.
    return [];
  }
}
