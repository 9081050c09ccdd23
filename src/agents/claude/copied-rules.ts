import { existsSync } from "node:fs";
import {
  type DataObject,
  hasItem,
  isObject,
  objectAt,
  type Path,
  sameValue,
  stringsAt,
  valueAt,
} from "../../model/json.ts";
import { pathsOf } from "../../system/directories.ts";
import type { ConfigFile, FileEdit } from "../../transaction/plan.ts";
import { deletion, prune } from "../../transaction/prepare.ts";
import { prefixesOf } from "../../transaction/record.ts";
import type { Context } from "../configuration.ts";
import { FileReader, jsonFile, type ReadFile, setItem } from "../files.ts";
import { TITLE } from "./dialect.ts";
import {
  hasOwnRepository,
  localSettingsFiles,
  mainCheckoutOf,
  PROJECT_FILE,
  sharedSettingsFile,
} from "./locations.ts";
import { concernsServers, confinedTo, DENY } from "./permission-rules.ts";
import { STRICT_JSON } from "./tables.ts";

/*
 * Started in a subdirectory, Claude reads the main checkout's settings.local.json, but not the project's
 * settings.json. So the project's MCP deny rules are copied into the local file. The file itself lists each
 * copy as "<rule> from <file>", which tells copies from the user's own rules wherever the file goes.
 */

const COPIES = ["mcpctlCopies"];
const LABEL = /^([^(]+?(?:\(.*\))?) from (.+)$/s;

interface RuleCopy {
  readonly rule: string;
  /** The shared settings file, relative to the main checkout. */
  readonly origin: string;
}

const labelOf = ({ rule, origin }: RuleCopy): string => `${rule} from ${origin}`;

function copiesIn(data: DataObject): RuleCopy[] {
  return stringsAt(data, COPIES).flatMap((label) => {
    const [, rule, origin] = LABEL.exec(label) ?? [];
    return rule && origin ? [{ rule, origin }] : [];
  });
}

/** The deny rules that are only copies. A rule that is there twice, the user has written too. */
export function copiedRules(data: DataObject): Set<string> {
  const copied = new Set(copiesIn(data).map(({ rule }) => rule));
  const seen = new Set<string>();
  for (const rule of copied.size > 0 ? stringsAt(data, DENY) : []) {
    if (seen.has(rule)) copied.delete(rule);
    seen.add(rule);
  }
  return copied;
}

/** A file's deny rules without the copies, which are nobody's own restriction. */
export function writtenDenyRules(data: DataObject): string[] {
  const copied = copiedRules(data);
  return stringsAt(data, DENY).filter((rule) => !copied.has(rule));
}

/** Makes a copy the user's own rule, which stays when its origin goes. */
export function adoptCopy({ file, data }: ReadFile, rule: string): FileEdit[] {
  return copiesIn(data)
    .filter((copy) => copy.rule === rule)
    .map((copy) => setItem(file, COPIES, labelOf(copy), false));
}

/** An edit of a copy, or of its label. */
export interface CopyEdit extends FileEdit {
  readonly rule: string;
}

export interface RuleCopies {
  readonly edits: readonly CopyEdit[];
  /** Copies that only another worktree or project of the repository needs. */
  readonly kept: readonly RuleCopy[];
}

/** The edits after which `local` holds the `wanted` copies and no others. */
function editsFor({ file, data }: ReadFile, wanted: readonly RuleCopy[]): CopyEdit[] {
  const written = new Set(writtenDenyRules(data));
  const needed = wanted.filter(({ rule }) => !written.has(rule));
  const neededLabels = new Set(needed.map(labelOf));
  const neededRules = new Set(needed.map(({ rule }) => rule));
  const turn = (rule: string, list: Path, item: string, present: boolean): CopyEdit[] =>
    hasItem(data, list, item) === present ? [] : [{ ...setItem(file, list, item, present), rule }];

  const labels = new Map([...copiesIn(data), ...needed].map((copy) => [labelOf(copy), copy.rule]));
  const rules = new Set([...copiedRules(data), ...neededRules]);
  return [
    ...[...rules].flatMap((rule) => turn(rule, DENY, rule, neededRules.has(rule))),
    ...[...labels].flatMap(([label, rule]) => turn(rule, COPIES, label, neededLabels.has(label))),
  ];
}

/** Whether items can be added to the lists, and Claude would then read them. */
function takesRules(reader: FileReader, { file, data }: ReadFile): boolean {
  const { permissions = {} } = data;
  const lists = [DENY, COPIES].map((path) => valueAt(data, path));
  const isSound = isObject(permissions) && lists.every((list) => list === undefined || Array.isArray(list));
  return isSound && !reader.problemWith(file);
}

/** What brings the copies into line with this project's shared rules, and with every other origin's. */
export function planCopies(context: Context): RuleCopies {
  const { host, root, snapshot } = context;
  const checkout = mainCheckoutOf(context);
  const nothing = { edits: [], kept: [] };
  if (!root || !checkout || !hasOwnRepository(context)) return nothing;
  const { relative, resolve } = pathsOf(host);
  const reader = new FileReader(snapshot, TITLE);
  const read = (file: ConfigFile): ReadFile => reader.read({ scope: "local", file, refuses: STRICT_JSON });
  const [main, other] = localSettingsFiles(context).map(read) as [ReadFile, ReadFile?];
  if (!takesRules(reader, main)) return nothing;

  const copies = copiesIn(main.data);
  const here = relative(checkout, sharedSettingsFile(host, root).path);
  const copiesFrom = (origin: string): RuleCopy[] => {
    const settings = read(jsonFile(resolve(checkout, origin), false));
    const rules = stringsAt(settings.data, DENY).filter(concernsServers);
    const project = resolve(checkout, origin, "..", "..");
    // A copy holds in the whole repository, so a project that is only a part of it speaks for its own servers.
    const isPart = rules.length > 0 && !existsSync(resolve(project, ".git"));
    const servers = isPart ? read(jsonFile(resolve(project, PROJECT_FILE), false)) : undefined;
    // A file in the middle of a merge has not lifted its rules.
    if (settings.error || servers?.error) return copies.filter((copy) => copy.origin === origin);
    const copied = servers ? confinedTo(Object.keys(objectAt(servers.data, ["mcpServers"])), rules) : rules;
    return [...new Set(copied)].map((rule) => ({ rule, origin }));
  };
  const origins = new Set([here, ...copies.map(({ origin }) => origin)]);
  const wanted = [...origins].flatMap(copiesFrom);
  // A worktree may have been given the main checkout's file, whose copies would never go.
  const strays = other && takesRules(reader, other) ? editsFor(other, []) : [];
  const edits = [...editsFor(main, wanted), ...strays];
  const sharedHere = new Set(wanted.filter(({ origin }) => origin === here).map(({ rule }) => rule));
  return { edits, kept: wanted.filter(({ rule }) => !sharedHere.has(rule)) };
}

/** Deletes the lists that these edits leave empty as they take a file's last copies out. */
export function tidyingAfter({ snapshot }: Context, edits: readonly FileEdit[]): FileEdit[] {
  const after = snapshot.withEdits(edits);
  const files = new Map(edits.map(({ file }) => [file.path, file]));
  return [...files.values()].flatMap((file) => {
    const data = after.read(file)?.data ?? {};
    if (!sameValue(valueAt(data, COPIES), [])) return [];
    const { pruned } = prune(data, [COPIES, ...prefixesOf(DENY)]);
    return pruned.map((path) => ({ file, edit: deletion(path) }));
  });
}
