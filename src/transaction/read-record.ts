import { readFileSync } from "node:fs";
import { TomlDate } from "smol-toml";
import * as z from "zod/mini";
import { checkStored, type StoredFormat } from "../formats/versioned.ts";
import { UserError } from "../model/errors.ts";
import type { Value } from "../model/json.ts";
import { explaining } from "./files.ts";
import type { ListedRecord } from "./journal.ts";
import { JOURNAL_VERSION, type JournalRecord, TAG } from "./record.ts";

/** Built on demand, since most commands read no record. */
function buildSchema(): z.ZodMiniType<JournalRecord> {
  const strings = z.array(z.string());
  const flag = z.optional(z.boolean());
  const value = z.optional(z.custom<Value>());
  const step = {
    file: z.int(),
    path: strings,
    item: z.optional(z.string()),
    before: value,
    after: value,
    order: z.optional(z.enum(["first", "last"])),
    programs: z.optional(z.object({ before: z.optional(z.string()), after: z.optional(z.string()) })),
  };

  return z
    .object({
      version: z.literal(JOURNAL_VERSION),
      time: z.string(),
      title: z.string(),
      cwd: z.string(),
      undoes: z.optional(z.object({ id: z.int(), isWhole: z.boolean(), isRedo: z.boolean() })),
      isFreeOfSecrets: flag,
      files: z.array(
        z.object({
          file: z.object({
            path: z.string(),
            format: z.enum(["json", "toml"]),
            isPrivate: z.boolean(),
            hasOwnLock: flag,
            lockHasOwner: flag,
            gitIgnores: z.optional(z.string()),
          }),
          site: z.object({
            path: z.string(),
            target: z.string(),
            isPrivate: z.boolean(),
            guarded: strings,
            lockHasOwner: flag,
            newDirectories: strings,
          }),
          stamp: z.optional(z.string()),
          isNew: z.boolean(),
          isRemoved: z.boolean(),
          wasUtf16: z.optional(z.object({ isBigEndian: z.boolean(), hasMark: z.boolean() })),
          isUtf16: flag,
          created: z.array(strings),
          pruned: z.array(strings),
          length: z.int(),
          splices: z.optional(
            z.array(z.object({ start: z.int(), removed: z.string(), inserted: z.string() })),
          ),
        }),
      ),
      changes: z.array(
        z.object({
          name: z.string(),
          agent: z.string(),
          scope: z.enum(["local", "project", "user"]),
          action: z.string(),
          file: z.string(),
          forgetsOldValues: flag,
          steps: z.array(z.object(step)),
        }),
      ),
      bookkeeping: z.array(z.object({ ...step, name: z.string() })),
    })
    .check(z.refine(isWhole));
}

let schema: z.ZodMiniType<JournalRecord> | undefined;

function revive(_key: string, stored: unknown): unknown {
  if (typeof stored !== "string" || !stored.startsWith(TAG)) return stored;
  const text = stored.slice(2);
  if (stored[1] === "d") return new TomlDate(text);
  if (stored[1] === "b") return BigInt(text);
  return stored[1] === "n" ? Number(text) : text;
}

/** Undefined if the text is not JSON. */
function parseStored(text: string): unknown {
  try {
    return JSON.parse(text, revive);
  } catch {
    return undefined;
  }
}

function isWhole({ files, changes, bookkeeping }: JournalRecord): boolean {
  return [...changes.flatMap(({ steps }) => steps), ...bookkeeping].every(({ file }) => file in files);
}

/** `otherwise` says what moving an unreadable record away achieves. */
export function readRecord(file: string, otherwise: string): JournalRecord {
  const stored = parseStored(explaining("read", file, () => readFileSync(file, "utf8")));
  schema ??= buildSchema();
  const format: StoredFormat<JournalRecord> = {
    version: JOURNAL_VERSION,
    schema,
    whenNewer: [
      "a newer version of mcpctl wrote this journal record",
      `Use that version, or move the file away ${otherwise}.`,
    ],
    whenDamaged: () => ["this journal record is damaged", `Move the file away ${otherwise}.`],
  };
  return checkStored(format, file, stored);
}

/** The record, or why it cannot be read. */
export function recordAt({ path }: Pick<ListedRecord, "path">): JournalRecord | UserError {
  try {
    return readRecord(path, "to go on without it");
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
