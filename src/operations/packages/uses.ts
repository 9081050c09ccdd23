import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../model/errors.ts";
import { groupBy } from "../../model/groups.ts";
import { optionWords } from "../../model/runners/options.ts";
import { packageRunOf } from "../../model/runners/packages.ts";
import type { RegistryRun } from "../../model/runners/versions.ts";
import { type CommandLine, commandLineOf } from "../../model/runners/words.ts";
import type { StdioServer } from "../../model/server.ts";
import { sourceOptions } from "../../packages/look-up.ts";
import { textIn } from "../../packages/npm-settings.ts";
import { ancestorsOf } from "../../system/git.ts";
import { requireWritableEntries } from "../../workspace/lookup.ts";
import { managedEntries, managedTables } from "../../workspace/managed.ts";
import type { AgentEntry, Focus, Workspace } from "../../workspace/workspace.ts";

/** Other runners, such as bunx and pipx, have settings of their own, which npm and uv do not read. */
const RUNNERS = ["npx", "npm exec", "npm x", "uvx", "uv tool run"];

export type StdioEntry = AgentEntry & { readonly server: StdioServer };

/** The entries of one server that name one package in the same way. */
export interface PackageUse {
  readonly name: string;
  readonly run: RegistryRun;
  readonly entries: readonly StdioEntry[];
}

export interface PackageFocus extends Focus {
  /** With none, every server that runs a package is meant. */
  readonly names: readonly string[];
}

/** The package of a command line, or why its version is not mcpctl's to change. */
export function readRun(line: CommandLine): RegistryRun | string {
  const run = packageRunOf(line);
  if (!run || !RUNNERS.includes(run.runner)) return "it is started by neither npx nor uvx";
  if (!run.package) return "its package does not come from a registry";
  if (run.spec.text.includes("${")) return "a variable gives its version";
  return { ...run, package: run.package };
}

/** `npx tsx` runs the project's own copy where there is one, and not the registry's newest. */
function isProjectsOwn({ ecosystem, package: { name, version } }: RegistryRun, directory: string): boolean {
  if (ecosystem !== "npm" || version) return false;
  return ancestorsOf(directory).some(
    (each) =>
      [name, `.bin/${name}`].some((path) => existsSync(join(each, "node_modules", path))) ||
      dependenciesIn(each).includes(name),
  );
}

function dependenciesIn(directory: string): string[] {
  try {
    const { dependencies, devDependencies } = JSON.parse(textIn(join(directory, "package.json")).trim());
    return Object.keys({ ...dependencies, ...devDependencies });
  } catch {
    return [];
  }
}

export function runOf({ server, problem }: AgentEntry, { root, host }: Workspace): RegistryRun | string {
  if (problem) return `its entry is invalid: ${problem.message}`;
  if (server?.transport !== "stdio") return "it is a remote server";
  const run = readRun(commandLineOf(server));
  return typeof run !== "string" && isProjectsOwn(run, root ?? host.cwd)
    ? "npx starts the project's own copy, whose version package.json sets"
    : run;
}

/** Each server in the focus, with its writable entries. Throws for a name that was given and has none. */
export function writableServers(workspace: Workspace, focus: PackageFocus): [string, AgentEntry[]][] {
  if (focus.names.length > 0)
    return [...new Set(focus.names)].map((name) => [name, requireWritableEntries(workspace, name, focus)]);
  return workspace
    .names(focus)
    .map((name) => [name, managedEntries(workspace, name, focus).filter(({ table }) => table.writable)]);
}

/** Throws for a name that was given and runs no package. */
export function packageUses(workspace: Workspace, focus: PackageFocus): PackageUse[] {
  const isNamed = focus.names.length > 0;
  return writableServers(workspace, focus).flatMap(([name, entries]) => {
    const read = entries.map((entry) => ({ entry: entry as StdioEntry, run: runOf(entry, workspace) }));
    const usable = read.flatMap(({ entry, run }) => (typeof run === "string" ? [] : [{ entry, run }]));
    if (isNamed && usable.length === 0)
      throw new UserError("unsupported", `"${name}" has no version to manage: ${read[0]?.run}`);
    return groupBy(usable, ({ run }) => keyOf(run)).map((group) => ({
      name,
      run: group[0].run,
      entries: group.map(({ entry }) => entry),
    }));
  });
}

export function keyOf(run: RegistryRun): string {
  return [run.ecosystem, run.spec.text, ...optionWords(sourceOptions(run))].join(" ");
}

/** The files that may hold more such servers, and cannot be read. */
export function unreadableFiles(workspace: Workspace, focus: Focus): UserError[] {
  const errors = managedTables(workspace, focus).flatMap(({ table }) => table.error ?? []);
  return groupBy(errors, ({ message, position }) => [message, position]).map(([first]) => first);
}
