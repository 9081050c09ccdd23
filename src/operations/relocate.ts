import { AGENTS } from "../agents/index.ts";
import { differingFields, toFields } from "../model/fields.ts";
import type { Host } from "../model/host.ts";
import { FILE_NAME, FULL_PATH, hasRelativePath } from "../model/relative-paths.ts";
import { programName } from "../model/runners/words.ts";
import type { Scope, Server } from "../model/server.ts";
import { formatTemplate, type Template, template } from "../model/template.ts";
import { pathsOf } from "../system/directories.ts";
import { ancestorsOf } from "../system/git.ts";
import { kindOf } from "../system/path-kind.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Addition, RefusedAddition } from "./addition.ts";

/*
 * A relative path in a project's entry starts at the project's root. In a user's entry it starts wherever the
 * agent does, so only a full path names one file there.
 */

/** Where a server's relative paths start now, and the scope that it is going to. */
export interface Relocation {
  readonly from: string;
  readonly to: Scope;
  /** Set when `.` may well mean "whichever project", and a path that leads nowhere may be meant for another. */
  readonly isTentative?: boolean;
  /** Set when an agent starts the server in `from`, so that each path leads from there, whether or not its file exists. */
  readonly isKnown?: boolean;
}

const DOTTED = /^\.\.?(?:[\\/:]|$)/;
const OPTION_WITH_VALUE = /^(--?[\w-]+=|src=|source=)?(.*)$/s;
const NAMES_A_PATH = /(?:dir|directory|folder|path|root|file|project|config|prefix)=?$/i;
/** After one of these words, a path may start in a container, on another machine or in another directory. */
const CHANGES_BASE = /^(?:(?:docker|podman|ssh|wsl)(?:\.exe)?$|(?:--directory|-C)(?:=|$))/;
const MOUNTS = /^(?:-v|--volume|--env-file|src|source)=?$/;
/** Where a further path starts inside a value, as in `./a:./b`, `file:./db` or `type=bind,src=./data`. */
const FURTHER_PATH = /(?<=[,:;])(?=(?:src=|source=)?\.\.?(?:[\\/,]|$))/;

interface Place {
  /** The option or variable that the value belongs to. */
  readonly label?: string;
  readonly isPath?: boolean;
  readonly hasOtherBase?: boolean;
  /** Set for a piece of a longer value, which may be a path on another host. */
  readonly mustExist?: boolean;
}

/** `path`, which starts at `from`, as it is written from `base`; without a base, in full. */
function respell(host: Host, path: string, from: string, base: string | undefined): string {
  const { resolve, relative, isAbsolute, sep } = pathsOf(host);
  // A mount is `./data:/data`, and a list goes on after a separator.
  const [, local = "", rest = ""] = /^(.*?)([\\/]?(?:[,:;].*)?)$/s.exec(path) ?? [];
  const full = resolve(from, local);
  const short = base === undefined ? full : relative(base, full);
  if (isAbsolute(short)) return short + rest;
  // A team's file is the same on every system.
  const portable = short.replaceAll(sep, "/") || ".";
  return (DOTTED.test(portable) ? portable : `./${portable}`) + rest;
}

/** The server with each relative path rewritten, so that it leads to the same file from its new scope. */
export function relocated({ host, root }: Workspace, server: Server, relocation: Relocation): Server {
  const { from, to, isTentative, isKnown } = relocation;
  const base = to === "user" ? undefined : root;
  if (server.transport !== "stdio" || from === base) return server;
  const existsIn = (directory: string | undefined, path: string): boolean =>
    directory !== undefined &&
    [path, path.replace(/[,:;].*/s, "")].some((name) => kindOf(pathsOf(host).resolve(directory, name)));

  const leadsFromHere = (path: string, place: Place): boolean => {
    const { label = "", isPath, hasOtherBase, mustExist = isTentative } = place;
    if (path === "" || FULL_PATH.test(path) || (hasOtherBase && !MOUNTS.test(label))) return false;
    if (isTentative && /^\.[\\/]?$/.test(path)) return false;
    const isCertain = isPath || DOTTED.test(path);
    if (isKnown && isCertain) return true;
    if (!existsIn(from, path)) return isCertain && !mustExist && !existsIn(base, path);
    // A bare word such as `build` is a subcommand, even where a folder has that name.
    const looksLikePath = /^[^:]*[\\/]/.test(path) || FILE_NAME.test(path);
    return isCertain || looksLikePath || NAMES_A_PATH.test(label);
  };
  const movedText = (text: string, place: Place): string => {
    const [, option = "", path = ""] = OPTION_WITH_VALUE.exec(text) ?? [];
    const isMoved = leadsFromHere(path, { ...place, label: option || place.label });
    return isMoved ? option + respell(host, path, from, base) : text;
  };
  const moved = (value: Template, place: Place): Template => {
    const [first, ...rest] = value;
    if (typeof first !== "string") return value;
    const [head = "", ...further] = first.split(FURTHER_PATH);
    const tail = further.map((piece) => movedText(piece, { ...place, mustExist: true }));
    return template(movedText(head, place), ...tail, ...rest);
  };

  // Every other path starts in the server's own directory.
  if (server.cwd) return { ...server, cwd: moved(server.cwd, { isPath: true }) };
  // A path within a shell's command line cannot be told from the words around it.
  const scripts = server.args.filter((arg) => /\s/.test(formatTemplate(arg)));
  if (isKnown && hasRelativePath({ ...server, command: [], args: scripts, env: new Map() }))
    return { ...server, cwd: template(respell(host, ".", from, base)) };
  const words = [server.command, ...server.args].map(formatTemplate);
  const change = words.findIndex((word, index) => CHANGES_BASE.test(index === 0 ? programName(word) : word));
  // The value of `--directory` itself still starts here.
  const lastOwn = /^-[^=]*$/.test(words[change] ?? "") ? change + 1 : change;
  const isProgramPath = /[\\/]/.test(words[0] as string);
  return {
    ...server,
    command: isProgramPath ? moved(server.command, { isPath: true }) : server.command,
    args: server.args.map((value, index) => {
      const before = words[index] as string;
      const label = /^-[^=]*$/.test(before) ? before : undefined;
      return moved(value, { label, hasOtherBase: change >= 0 && index + 1 > lastOwn });
    }),
    env: new Map(
      Array.from(server.env, ([label, value]) => [label, moved(value, { label, hasOtherBase: change >= 0 })]),
    ),
  };
}

/** For paths that the user has typed in the working directory. */
export function fromHere({ host }: Workspace, to: Scope): Relocation {
  return { from: host.cwd, to, isTentative: to === "user" };
}

/** For paths in a file of servers. One in the home directory is a user's, whose paths start anywhere. */
export function fromFile({ host, root }: Workspace, file: string, to: Scope): Relocation | undefined {
  const { basename, dirname, resolve } = pathsOf(host);
  const folder = dirname(file);
  // As in `.vscode/mcp.json`, an agent's own folder stands in the project that it serves.
  const from = basename(folder).startsWith(".") ? dirname(folder) : folder;
  if (from === host.home) return undefined;
  // Outside the project, any file but VS Code's may be a download, or a copy of a user's.
  const isInProject = root !== undefined && ancestorsOf(from).includes(root);
  const agents = AGENTS.filter(({ id }) => isInProject || id === "vscode");
  const servesFolder = agents.some(({ projectFile }) => projectFile && resolve(from, projectFile) === file);
  return { from, to, isTentative: from !== root && !servesFolder, isKnown: servesFolder };
}

export function relocationNote(name: string, to: Scope): string {
  const how = to === "user" ? "in full, so that they hold in every project" : "from the project's root";
  return `${name}'s relative paths are written ${how}.`;
}

/** As `relocated`, with a note if a path has changed. */
export function relocatedAddition<Item extends Addition | RefusedAddition>(
  workspace: Workspace,
  item: Item,
  relocation: Relocation,
): Item {
  if (!("server" in item) || !item.server) return item;
  const server = relocated(workspace, item.server, relocation);
  if (differingFields(toFields(item.server), toFields(server)).length === 0) return item;
  const notes = [...(item.notes ?? []), relocationNote(item.name, relocation.to)];
  return { ...item, server, serverFor: () => server, notes };
}
