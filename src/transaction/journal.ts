import {
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Host } from "../model/host.ts";
import { pendingRecordOf, stateDirectory } from "../system/directories.ts";
import { createDirectories } from "../system/home-owner.ts";
import { createDurably, syncDirectory } from "./durable.ts";
import { explaining, explainingWrite, ifPossible, ignoring } from "./files.ts";
import type { Undoing } from "./plan.ts";
import { JOURNAL_VERSION, type JournalRecord, serialize } from "./record.ts";

const MAX_RECORDS = 100;
const MAX_BYTES = 16 * 2 ** 20;
/** The byte limit keeps room for `MAX_RECORDS` of this size, so after a smaller one the sizes are not added up. */
const SMALL_RECORD = 2 ** 15;
const FREE_OF_SECRETS = '"isFreeOfSecrets":true}';
const RECORD_NAME = /^(\d+)(?:\.(undone|refused))?\.json$/;

/** A finished record, as far as its file's name tells. */
export interface ListedRecord {
  readonly id: number;
  readonly path: string;
  readonly mark?: "undone" | "refused";
}

/** Undefined for a record that cannot be read. */
function versionOf(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8")).version;
  } catch {
    return undefined;
  }
}

/** Every write asks this of every record, so it reads only the end, where `withSecretsNoted` puts its note. */
function isFreeOfSecrets(path: string): boolean {
  const end = Buffer.alloc(FREE_OF_SECRETS.length);
  ifPossible(() => {
    const descriptor = openSync(path, "r");
    try {
      readSync(descriptor, end, 0, end.length, Math.max(fstatSync(descriptor).size - end.length, 0));
    } finally {
      closeSync(descriptor);
    }
  });
  return end.toString() === FREE_OF_SECRETS;
}

/** A directory of records, one file each. A record is `pending.json` until its write is complete. */
export class Journal {
  readonly lock: string;
  readonly pending: string;
  /** There only while a file is written in place. */
  readonly recoveryCopy: string;
  private readonly directory: string;
  private pendingSize = Number.POSITIVE_INFINITY;

  constructor(host: Host) {
    this.lock = join(stateDirectory(host), "write.lock");
    this.pending = pendingRecordOf(host);
    this.directory = dirname(this.pending);
    this.recoveryCopy = join(this.directory, "pending-copy.json");
  }

  /** Newest first. */
  list(): ListedRecord[] {
    return this.names()
      .flatMap((name) => {
        const [, id, mark] = RECORD_NAME.exec(name) ?? [];
        return id
          ? [{ id: Number(id), path: `${this.directory}/${name}`, mark: mark as ListedRecord["mark"] }]
          : [];
      })
      .sort((a, b) => b.id - a.id);
  }

  /** Every file that holds a record, newest first: the pending one, the history, and what was set aside. */
  paths(): string[] {
    const setAside = this.names().filter((name) => name.endsWith(".unreadable"));
    return [
      ...(this.hasPending() ? [this.pending] : []),
      ...this.list().map(({ path }) => path),
      ...setAside.map((name) => join(this.directory, name)),
    ];
  }

  /** Those of `paths` that may hold a secret. Most journals have none, and this finds that out quickly. */
  pathsWithSecrets(): string[] {
    return this.paths().filter((path) => !isFreeOfSecrets(path));
  }

  hasPending(): boolean {
    return existsSync(this.pending);
  }

  async begin(record: JournalRecord, temporary: string): Promise<void> {
    const text = serialize(record);
    this.pendingSize = text.length;
    await this.put(this.pending, text, temporary);
  }

  /** Writes or replaces a record, whole or not at all. */
  async put(path: string, text: string | Buffer, temporary: string): Promise<void> {
    await explainingWrite(path, createDurably(temporary, text, 0o600));
    this.writing(() => {
      createDirectories(this.directory, 0o700);
      renameSync(temporary, path);
    });
    await explainingWrite(path, syncDirectory(dirname(path)));
  }

  /** Moves the pending record into the history, if it has anything to show. */
  finish({ changes, undoes }: JournalRecord): void {
    if (undoes) this.mark(undoes);
    if (changes.length === 0) {
      this.discard();
      return;
    }
    const earlier = this.list();
    const path = join(this.directory, `${(earlier[0]?.id ?? 0) + 1}.json`);
    this.writing(() => renameSync(this.pending, path));
    ifPossible(() => this.trim(earlier, path));
  }

  discard(): void {
    this.writing(() => ignoring(["ENOENT"], () => unlinkSync(this.pending)));
  }

  mark({ id, isWhole }: Undoing): void {
    const listed = this.list().find((each) => each.id === id);
    const marked = join(this.directory, `${id}.${isWhole ? "undone" : "refused"}.json`);
    if (listed) this.writing(() => renameSync(listed.path, marked));
  }

  private names(): string[] {
    const list = (): string[] => ignoring(["ENOENT"], () => readdirSync(this.directory)) ?? [];
    return explaining("read", this.directory, list);
  }

  private trim(earlier: readonly ListedRecord[], newest: string): void {
    const sizeOf = (path: string): number => (this.pendingSize < SMALL_RECORD ? 0 : statSync(path).size);
    let bytes = sizeOf(newest) + MAX_RECORDS * SMALL_RECORD;
    for (const [index, { path }] of earlier.entries()) {
      bytes += sizeOf(path);
      if (index + 1 < MAX_RECORDS && bytes <= MAX_BYTES) continue;
      if (versionOf(path) === JOURNAL_VERSION) unlinkSync(path);
      else renameSync(path, `${path}.unreadable`);
    }
  }

  private writing(action: () => void): void {
    explaining("write", this.pending, action);
  }
}
