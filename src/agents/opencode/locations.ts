import type { Host } from "../../model/host.ts";
import type { SyncedScope } from "../../model/server.ts";
import { pathsOf } from "../../system/directories.ts";
import { ancestorsOf, descentTo } from "../../system/git.ts";
import type { Context } from "../configuration.ts";

/** Where OpenCode or Kilo looks for its files. Each list is in rising precedence. */
export interface FileNames {
  /** Names its directory, its own files and, in capitals, its variables. */
  readonly stem: string;
  /** In the user's directory. */
  readonly user: readonly string[];
  /** In each directory of a project. */
  readonly project: readonly string[];
  /** In a hidden folder of a project, or of the home directory. */
  readonly hidden: readonly string[];
}

export interface Location {
  readonly scope: SyncedScope;
  readonly path: string;
  readonly writable: boolean;
  /** Whether new servers may go here. Of those in a scope, the first is made when none exists. */
  readonly isHome: boolean;
}

function usualDirectory(host: Host, stem: string): string {
  const { join } = pathsOf(host);
  return join(host.env.XDG_CONFIG_HOME || join(host.home, ".config"), stem);
}

/** OpenCode 2 reads a chosen directory in place of the usual one, so only that serves every version. */
export function userFile(host: Host, stem: string): string {
  const chosen = host.env[`${stem.toUpperCase()}_CONFIG_DIR`];
  return pathsOf(host).resolve(host.cwd, chosen || usualDirectory(host, stem), `${stem}.json`);
}

/** Every file that the agent would read here, in rising precedence. */
export function locationsOf(
  { host, root, repository }: Omit<Context, "snapshot">,
  names: FileNames,
): Location[] {
  const { stem } = names;
  const { join, resolve, dirname, basename } = pathsOf(host);
  const userDirectory = dirname(userFile(host, stem));
  const at = (scope: SyncedScope, directory: string, files: readonly string[]): Location[] =>
    files.map((name) => ({
      scope,
      path: join(directory, name),
      writable: scope === "user" || directory === root,
      isHome: directory === (scope === "user" ? userDirectory : root) && basename(name).startsWith(stem),
    }));

  const downwards = descentTo(root, repository);
  const directories = downwards.filter((directory) => directory !== host.home);
  const usual = usualDirectory(host, stem);
  const extra = host.env[`${stem.toUpperCase()}_CONFIG`];
  const all = [
    ...at("user", usual, names.user),
    ...(extra
      ? [{ scope: "user", path: resolve(host.cwd, extra), writable: false, isHome: false } as const]
      : []),
    ...directories.flatMap((directory) => at("project", directory, names.project)),
    ...directories.flatMap((directory) => at("project", directory, names.hidden)),
    ...at("user", host.home, names.hidden),
    ...(userDirectory === usual ? [] : at("user", userDirectory, names.project)),
  ];
  // A variable may name a file that is read anyway.
  const isRepeated = (one: Location): boolean =>
    !one.writable && all.some((other) => other.writable && other.path === one.path);
  return all.filter((location) => !isRepeated(location));
}

/** The files above the git root, which only OpenCode 2 reads. In rising precedence. */
export function locationsAbove({ host, root, repository }: Context, names: FileNames): Location[] {
  const [top] = descentTo(root, repository);
  const above = top ? ancestorsOf(top).slice(1).reverse() : [];
  return [names.project, names.hidden]
    .flatMap((files) =>
      above.flatMap((directory) => files.map((name) => pathsOf(host).join(directory, name))),
    )
    .map((path) => ({ scope: "project", path, writable: false, isHome: false }));
}

/** An organisation's files, which win over all others. */
export function managedPaths(host: Host, { stem, project }: FileNames): string[] {
  const folders: Partial<Record<Host["platform"], string>> = {
    darwin: "Library/Application Support",
    win32: "ProgramData",
  };
  return project.map((name) =>
    pathsOf(host).join(host.systemRoot, folders[host.platform] ?? "etc", stem, name),
  );
}
