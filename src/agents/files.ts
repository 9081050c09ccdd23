import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { MAX_SERVERS } from "../formats/limits.ts";
import type { Document, SyntaxExtension } from "../formats/types.ts";
import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { type DataObject, isObject, objectAt, type Path, type Value, valueAt } from "../model/json.ts";
import { fromLauncherEntry, mcpctlInvocation } from "../model/launcher-entry.ts";
import type { Message } from "../model/message.ts";
import { shellPathOf, withoutShellPath } from "../model/shell-path.ts";
import { pathsOf } from "../system/directories.ts";
import { ignoring } from "../transaction/files.ts";
import type { ConfigFile, FileEdit } from "../transaction/plan.ts";
import type { Snapshot } from "../transaction/snapshot.ts";
import type { DecodedEntry, Dialect } from "./dialect.ts";
import type { EntryContent, FileProblem, ServerTable } from "./entry.ts";
import { invalid } from "./schema.ts";

const REFUSED_EXTENSIONS: Readonly<Record<SyntaxExtension["kind"], readonly [found: string, hint: Message]>> =
  {
    bom: ["starts with a byte-order mark", [{ step: "doctor-fix" }, "to remove it."]],
    comment: ["has a comment", "Remove the comments."],
    "trailing-comma": ["has a trailing comma", [{ step: "doctor-fix" }, "to remove it."]],
    empty: ["is empty", "Put {} in it, or delete it."],
  };

const MAX_TEXT_BYTES = 1024 * 1024;
const UNREADABLE = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG", "EINVAL"];

export interface FileSpec {
  readonly scope: ServerTable["scope"];
  readonly file: ConfigFile;
  /** What the agent's own parser will not accept in this file. */
  readonly refuses?: readonly SyntaxExtension["kind"][];
}

export interface ReadFile extends FileSpec {
  readonly document?: Document;
  readonly data: DataObject;
  readonly error?: UserError;
}

export function exists({ document, error }: Pick<ReadFile, "document" | "error">): boolean {
  return !!(document ?? error);
}

export function jsonFile(path: string, isPrivate: boolean): ConfigFile {
  return { path, format: "json", isPrivate };
}

/** A directory that cannot be listed is empty to the agents too. Most are missing, and an error is slow. */
export function listDirectory(path: string): Dirent[] {
  if (!existsSync(path)) return [];
  return (
    ignoring(["ENOENT", "ENOTDIR", "EACCES", "EPERM"], () => readdirSync(path, { withFileTypes: true })) ?? []
  );
}

/** Empty for what is no readable file of a script's size. */
export function smallFileText(path: string): string {
  if (path.includes("\0")) return "";
  const read = (): string => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_TEXT_BYTES ? readFileSync(path, "utf8") : "";
  };
  return ignoring(UNREADABLE, read) ?? "";
}

/** The files with this extension in a folder and its subfolders. The limit on depth ends a loop of links. */
export function filesBelow(host: Host, folder: string, extension: string, depth = 3): string[] {
  return listDirectory(folder).flatMap(({ name }) => {
    const path = pathsOf(host).join(folder, name);
    if (name.endsWith(extension)) return path;
    return depth > 1 ? filesBelow(host, path, extension, depth - 1) : [];
  });
}

/** What lies exactly this many levels below a folder, as the plugins in a cache do. */
export function foldersAt(host: Host, folder: string, depth: number): string[] {
  if (depth === 0) return [folder];
  return listDirectory(folder).flatMap(({ name }) =>
    foldersAt(host, pathsOf(host).join(folder, name), depth - 1),
  );
}

/** Reads one agent's files, and collects what is wrong with them so that one bad file hides no other. */
export class FileReader {
  readonly problems: FileProblem[] = [];

  constructor(
    private readonly snapshot: Snapshot,
    private readonly agentTitle: string,
  ) {}

  read(spec: FileSpec): ReadFile {
    // Settings can name a path that no file can have.
    if (spec.file.path.includes("\0")) return { ...spec, data: {} };
    let document: Document | undefined;
    try {
      document = this.snapshot.read(spec.file);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ...spec, data: {}, error: this.report("unreadable", spec, error) };
    }
    const data = document?.data ?? {};
    // A planned edit fills an empty file while its text is still the old one.
    const extensions = document?.extensions.filter(
      ({ kind }) => kind !== "empty" || Object.keys(data).length === 0,
    );
    const refused = extensions?.find(({ kind }) => spec.refuses?.includes(kind));
    if (refused) {
      const [found, hint] = REFUSED_EXTENSIONS[refused.kind];
      const position = { file: spec.file.path, line: refused.line, column: refused.column };
      this.report(
        "refused",
        spec,
        new UserError("invalid-file", `${this.agentTitle} refuses a file that ${found}`, hint, position),
      );
    }
    // Empty JSON has been cut short. Empty TOML is what deleting a file's last table leaves.
    const isCutShort = spec.file.format === "json" && extensions?.some(({ kind }) => kind === "empty");
    return { ...spec, data, document: isCutShort ? undefined : document };
  }

  table(read: ReadFile, key: Path, writable: boolean, scope = read.scope): ServerTable {
    const { file, document, data } = read;
    const value = valueAt(data, key);
    const table = { scope, file, key, writable, document, servers: {}, error: read.error };
    if (value !== undefined && !isObject(value)) {
      return this.refuse(
        table,
        `"${key.at(-1)}" must map names to servers`,
        "Make it a table, or remove it.",
      );
    }
    if (Object.keys(value ?? {}).length > MAX_SERVERS) {
      return this.refuse(
        table,
        `the file has more than the limit of ${MAX_SERVERS} servers`,
        "Remove the ones you do not use.",
      );
    }
    return { ...table, servers: objectAt(data, key) };
  }

  /** The table as one whose servers cannot be known. */
  refuse(table: ServerTable, message: string, hint: string): ServerTable {
    const error = new UserError("invalid-file", message, hint, { file: table.file.path, line: 1 });
    return { ...table, servers: {}, error: this.report("unreadable", table, error) };
  }

  report(kind: FileProblem["kind"], { file, scope, refuses }: FileSpec, error: UserError): UserError {
    if (!this.problems.some((known) => known.file.path === file.path && known.kind === kind)) {
      this.problems.push({ kind, file, scope, error, refuses });
    }
    return error;
  }

  problemWith(file: ConfigFile): FileProblem | undefined {
    return this.problems.find((problem) => problem.file.path === file.path);
  }
}

type Interpreted = Omit<EntryContent, "name" | "table" | "raw">;

function behindLauncher(decoded: DecodedEntry): Interpreted {
  const native = decoded.server;
  const inner = native && fromLauncherEntry(native);
  if (!native || inner === undefined) return { ...decoded, native };
  if (typeof inner === "string")
    return { ...invalid(`\`mcpctl run\` cannot start: ${inner}`, "args"), native };
  return { ...decoded, server: inner, native, launcher: mcpctlInvocation(native)?.program };
}

/** Decodes an entry, and sees through the launcher and the shell's PATH. */
export function interpret(dialect: Dialect, raw: Value): Interpreted {
  const content = behindLauncher(dialect.decode(raw));
  const { server } = content;
  const shellPath = server && dialect.takesShellPath ? shellPathOf(server) : undefined;
  return server && shellPath ? { ...content, server: withoutShellPath(server), shellPath } : content;
}

export function contentsNamed(
  name: string,
  tables: readonly ServerTable[],
  dialect: Dialect,
): EntryContent[] {
  return tables
    .filter(({ servers }) => Object.hasOwn(servers, name))
    .map((table) => {
      const raw = table.servers[name] as Value;
      return { name, table, raw, ...interpret(dialect, raw) };
    });
}

export function setValue(file: ConfigFile, path: Path, value: Value | undefined): FileEdit {
  return { file, edit: value === undefined ? { kind: "delete", path } : { kind: "set", path, value } };
}

export function setEntry(
  { name, table }: Pick<EntryContent, "name" | "table">,
  raw: DataObject | undefined,
): FileEdit {
  return setValue(table.file, [...table.key, name], raw);
}

export function setItem(file: ConfigFile, path: Path, item: string, present: boolean): FileEdit {
  return { file, edit: { kind: present ? "add-item" : "remove-item", path, item } };
}

export function locate({ position, message }: UserError): string {
  return `${[position?.file, position?.line].filter(Boolean).join(":")}: ${message}`;
}

/** A setting's value in the last of the files that has it. */
export function settingIn(files: readonly Pick<ReadFile, "data">[], path: Path): Value | undefined {
  return files.map(({ data }) => valueAt(data, path)).findLast((value) => value !== undefined);
}
