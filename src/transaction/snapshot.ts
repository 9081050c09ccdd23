import { type BigIntStats, readFileSync, statSync } from "node:fs";
import { applyEdits } from "../formats/apply.ts";
import { MAX_FILE_BYTES, tooLarge } from "../formats/limits.ts";
import { parseDocument } from "../formats/parse.ts";
import type { Document, Edit, Format } from "../formats/types.ts";
import { UserError, unlessFailing, within } from "../model/errors.ts";
import { append, remembered } from "../model/groups.ts";
import { hasItem, sameValue, valueAt } from "../model/json.ts";
import { explaining, ignoring, Links } from "./files.ts";
import type { ConfigFile, FileEdit } from "./plan.ts";

export type SourceFile = Pick<ConfigFile, "path" | "format">;

interface Reading {
  readonly document?: Document;
  readonly stamp: string;
  /** Kept for comparison if the file had only just changed, since another write could get the same timestamp. */
  readonly bytes?: Buffer;
}

function statOf(path: string): BigIntStats | undefined {
  return ignoring(["ENOTDIR"], () => statSync(path, { bigint: true, throwIfNoEntry: false }));
}

function stampOf(stats: BigIntStats | undefined): string {
  return stats ? [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join() : "missing";
}

function isFresh({ ctimeMs, ctimeNs }: BigIntStats): boolean {
  const clockTickMs = ctimeNs % 10_000_000n === 0n ? 2000 : 20;
  return Date.now() - Number(ctimeMs) <= clockTickMs;
}

type Parser = (file: string, format: Format, bytes: Buffer) => Document;

function load({ path, format }: SourceFile, parse: Parser = parseDocument): Reading {
  const stats = statOf(path);
  const stamp = stampOf(stats);
  if (!stats) return { stamp };
  if (!stats.isFile()) {
    const kind = stats.isDirectory() ? "a directory" : "a pipe, socket or device";
    throw new UserError("file-access", `this is ${kind}, not a file`, "Move it out of the way.", {
      file: path,
    });
  }
  if (stats.size > MAX_FILE_BYTES) throw tooLarge({ file: path });
  const keepsBytes = isFresh(stats);
  const bytes = readFileSync(path);
  return { document: parse(path, format, bytes), stamp, bytes: keepsBytes ? bytes : undefined };
}

function stillHolds(path: string, { stamp, bytes }: Reading): boolean {
  return explaining(
    "read",
    path,
    () => stampOf(statOf(path)) === stamp && (bytes?.equals(readFileSync(path)) ?? true),
  );
}

/** The configuration files as one command sees them: each is read once, when first asked for. */
export class Snapshot {
  private readonly readings = new Map<string, Reading | UserError>();
  private readonly targets = new Map<string, string>();
  private readonly firstLinks = new Map<string, string>();
  private currentLinks = new Links();
  /** Every file that was asked for. */
  readonly files: SourceFile[] = [];

  get links(): Links {
    return this.currentLinks;
  }

  /** Undefined when the file is missing. */
  read(file: SourceFile): Document | undefined {
    let reading = this.readings.get(file.path);
    if (!reading) {
      try {
        reading = explaining("read", file.path, () => load(file));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        reading = error;
      }
      this.readings.set(file.path, reading);
      this.files.push(file);
    }
    if (reading instanceof UserError) throw reading;
    return reading.document;
  }

  /** Reads the file anew with a parser that mends it. From then on, `read` gives that document. */
  readWith(file: SourceFile, parse: Parser): Document | undefined {
    const reading = explaining("read", file.path, () => load(file, parse));
    this.readings.set(file.path, reading);
    return reading.document;
  }

  /** A view whose `data` is as it would be after the edits. Its `text` stays as it is on disk. */
  withEdits(edits: readonly FileEdit[]): Snapshot {
    return new EditedSnapshot(this, edits);
  }

  isChangedBy({ file, edit }: FileEdit): boolean {
    if (edit.kind === "tidy") return true;
    const data = this.read(file)?.data;
    if ("item" in edit) return hasItem(data, edit.path, edit.item) !== (edit.kind === "add-item");
    return !sameValue(valueAt(data, edit.path), edit.kind === "set" ? edit.value : undefined);
  }

  /** The file that a write to `path` lands in. Of a file's hard links, the first one asked for stands for all. */
  target(path: string): string {
    return remembered(this.targets, path, () => {
      const target = explaining("read", path, () => this.links.follow(path));
      return remembered(this.firstLinks, this.links.identityOf(target), () => target);
    });
  }

  /** Names the version of a file that was read, without telling anything of its content. */
  stamp(path: string): string | undefined {
    const reading = this.readings.get(path);
    return reading instanceof UserError ? undefined : reading?.stamp;
  }

  /** Whether the file on disk is still the one that was read. */
  isCurrent(path: string): boolean {
    const reading = this.readings.get(path);
    return reading !== undefined && !(reading instanceof UserError) && stillHolds(path, reading);
  }

  /** Forgets the files that have changed, so that they are read again. */
  refresh(): void {
    this.targets.clear();
    this.currentLinks = new Links();
    this.firstLinks.clear();
    for (const path of this.readings.keys()) if (!this.isCurrent(path)) this.readings.delete(path);
  }
}

/** Files as something other than the disk has them. */
export class VirtualSnapshot extends Snapshot {
  constructor(override readonly read: (file: SourceFile) => Document | undefined) {
    super();
  }
}

class EditedSnapshot extends Snapshot {
  private readonly documents = new Map<string, Document | undefined>();
  private hasNewFiles?: boolean;
  private editsByTarget?: Map<string, Edit[]>;

  constructor(
    private readonly base: Snapshot,
    private readonly edits: readonly FileEdit[],
  ) {
    super();
  }

  override read(file: SourceFile): Document | undefined {
    return remembered(this.documents, file.path, () => this.edited(file));
  }

  override target(path: string): string {
    return this.base.target(path);
  }

  private edited(source: SourceFile): Document | undefined {
    const document = this.base.read(source);
    // Most of the files that agents look for are missing, and following their paths is slow.
    if (!document && !this.createsFiles()) return undefined;
    const edits = this.editsOf(this.target(source.path));
    if (!edits) return document;
    const before = document ?? parseDocument(source.path, source.format, "");
    const data = within(source.path, () => applyEdits(before.data, edits));
    return { ...before, data, extensions: document?.extensions ?? [] };
  }

  private createsFiles(): boolean {
    this.hasNewFiles ??= this.edits.some(({ file }) => !unlessFailing(() => this.base.read(file)));
    return this.hasNewFiles;
  }

  private editsOf(target: string): Edit[] | undefined {
    if (!this.editsByTarget) {
      const byTarget = new Map<string, Edit[]>();
      for (const { file, edit } of this.edits) append(byTarget, this.target(file.path), edit);
      this.editsByTarget = byTarget;
    }
    return this.editsByTarget.get(target);
  }
}
