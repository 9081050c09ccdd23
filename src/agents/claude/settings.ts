import { hasItem, stringsAt, tableAt, type Value, valueAt } from "../../model/json.ts";
import { matchesWildcard, type Server } from "../../model/server.ts";
import { formatTemplate } from "../../model/template.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Context, Source } from "../agent.ts";
import { type FileReader, jsonFile, type ReadFile } from "../files.ts";
import { configDirectory, managedDirectory } from "./locations.ts";
import { STRICT_JSON } from "./sources.ts";

/** Claude's settings files, in rising precedence. */
export function readSettings({ host, root, repository }: Context, reader: FileReader): ReadFile[] {
  const read = (scope: Source["scope"], ...parts: string[]): ReadFile =>
    reader.read({
      scope,
      file: jsonFile(pathsOf(host).join(...parts), scope !== "project"),
      refuses: STRICT_JSON,
    });
  return [
    read("user", configDirectory(host), "settings.json"),
    ...(root ? [read("project", root, ".claude", "settings.json")] : []),
    read("local", repository?.root ?? root ?? host.cwd, ".claude", "settings.local.json"),
    read("managed", managedDirectory(host), "managed-settings.json"),
  ];
}

export function listing(settings: readonly ReadFile[], key: string, name: string): ReadFile | undefined {
  return settings.find(({ data }) => hasItem(data, [key], name));
}

function matchesPolicy(rule: Value, name: string, server: Server): boolean {
  const { serverName, serverUrl } = tableAt(rule, []);
  if (serverName !== undefined) return serverName === name;
  if (server.transport !== "stdio") {
    return typeof serverUrl === "string" && matchesWildcard(serverUrl, formatTemplate(server.url));
  }
  const words = [server.command, ...server.args].map(formatTemplate);
  return JSON.stringify(stringsAt(rule, ["serverCommand"])) === JSON.stringify(words);
}

/** Why the allow and deny lists keep this server from starting. */
export function policyAgainst(
  settings: readonly ReadFile[],
  name: string,
  server: Server,
): string | undefined {
  const lists = (key: string): { file: string; matches: boolean }[] =>
    settings.flatMap(({ data, file }) => {
      const rules = valueAt(data, [key]);
      if (!Array.isArray(rules)) return [];
      return [{ file: file.path, matches: rules.some((rule) => matchesPolicy(rule, name, server)) }];
    });
  const denial = lists("deniedMcpServers").find(({ matches }) => matches);
  if (denial) return `deniedMcpServers in ${denial.file} blocks it`;
  const allowed = lists("allowedMcpServers");
  return allowed[0] && !allowed.some(({ matches }) => matches)
    ? `allowedMcpServers in ${allowed[0].file} does not list it`
    : undefined;
}
