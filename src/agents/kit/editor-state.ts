import { hash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { UserError } from "../../model/errors.ts";
import type { Host } from "../../model/host.ts";
import type { Value } from "../../model/json.ts";
import { applicationData, pathsOf } from "../../system/directories.ts";
import { lookUpInSqlite } from "../../system/sqlite.ts";
import type { Context } from "../configuration.ts";

/*
 * VS Code and its forks keep what the user has switched in databases: one for the user, and one for each folder.
 */

const DATABASE = "state.vscdb";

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

function listIn(path: string, key: string): Value[] {
  if (!existsSync(path)) return [];
  try {
    const list = JSON.parse(lookUpInSqlite(path, "ItemTable", key) ?? "[]");
    return Array.isArray(list) ? list : [];
  } catch {
    throw new UserError("invalid-file", `${path} cannot be read, and may turn it off`);
  }
}

/** The list that the editor whose data folder is `application` keeps under `key`, for the user or the project. */
export function storedList(
  { host, root }: Context,
  application: string,
  owner: "user" | "project",
  key: string,
): Value[] {
  const { join } = pathsOf(host);
  const data = join(applicationData(host), application, "User");
  if (owner === "user") return listIn(join(data, "globalStorage", DATABASE), key);
  const folders = join(data, "workspaceStorage");
  if (!root || !existsSync(folders) || !existsSync(root)) return [];
  return listIn(join(folders, storageNameOf(host, root), DATABASE), key);
}
