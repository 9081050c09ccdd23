import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import * as z from "zod/mini";
import { setValue } from "../agents/files.ts";
import { checkStored, type StoredFormat } from "../formats/versioned.ts";
import { UserError } from "../model/errors.ts";
import {
  compact,
  type DataObject,
  isObject,
  objectAt,
  sameValue,
  stringsAt,
  valueAt,
} from "../model/json.ts";
import type { Moment } from "../system/reflog.ts";
import type { Bookkeeping, ConfigFile, FileEdit } from "../transaction/plan.ts";
import type { Snapshot } from "../transaction/snapshot.ts";
import { type Base, type Hashes, salted } from "./base.ts";

const VERSION = 2;
const SALT_BYTES = 12;
const WHAT_IS_LOST = "that loses only the tracking of deletions since the last sync.";
const DELETING_IT = `Delete the file: ${WHAT_IS_LOST}`;

/** A server's record is read when it is needed, and whatever is amiss in it counts as not known. */
const FORMAT: StoredFormat<unknown> = {
  version: VERSION,
  schema: z.object({
    version: z.optional(z.literal([1, VERSION])),
    salt: z.optional(z.string()),
    synced: z.optional(z.boolean()),
    servers: z.optional(z.custom(isObject)),
  }),
  whenNewer: [
    "this sync state comes from a newer mcpctl",
    `Upgrade mcpctl. Delete the file if you cannot: ${WHAT_IS_LOST}`,
  ],
  whenDamaged: (key) => [`the sync state cannot be read: "${key}" is damaged`, DELETING_IT],
};

/** What it takes to read version 1, which stored an entry's base under its agent's id. */
export interface Version1 {
  /** User scope had a file for each set of the agents' paths. */
  readonly file?: ConfigFile;
  readonly tableOf: (agentId: string) => string | undefined;
}

/** A hash as version 1 stored it. An undo of one of its commands can bring one back at any time. */
const UNSALTED = /^[\da-f]{24}$/;

/** The salt for a record that has none yet. */
let newSalt: string | undefined;

function toHash(stored: string, salt: string): string {
  return UNSALTED.test(stored) ? salted(stored, salt) : stored;
}

function toHashes(table: DataObject, salt: string): Map<string, string> {
  return new Map(
    Object.entries(table).flatMap(([field, hash]) =>
      typeof hash === "string" ? [[field, toHash(hash, salt)]] : [],
    ),
  );
}

function toHashesByTable(tables: DataObject, salt: string): Map<string, Hashes> {
  return new Map(Object.keys(tables).map((id) => [id, toHashes(objectAt(tables, [id]), salt)]));
}

function toMoment({ time, inode, size }: DataObject): Moment | undefined {
  if (typeof time !== "number") return undefined;
  return {
    time,
    reflog: typeof inode === "number" && typeof size === "number" ? { inode, size } : undefined,
  };
}

/** A table is stored as its differences from `settled`, which are usually none. */
function toStored(base: Base): DataObject {
  const { settled, tables, agentOnly, previous, isRemoved, deletedFrom, twins, added } = base;
  const differences = (hashes: Hashes): DataObject => {
    if (hashes === settled) return {};
    return Object.fromEntries(
      [...settled.keys(), ...hashes.keys()]
        .filter((key) => hashes.get(key) !== settled.get(key))
        .map((key) => [key, hashes.get(key) ?? null]),
    );
  };
  return compact({
    settled: Object.fromEntries(tables.size > 0 ? settled : []),
    tables: Object.fromEntries(Array.from(tables, ([id, hashes]) => [id, differences(hashes)])),
    agentOnly: agentOnly?.size
      ? Object.fromEntries(Array.from(agentOnly, ([id, hashes]) => [id, Object.fromEntries(hashes)]))
      : undefined,
    previous: previous?.size && tables.size > 0 ? Object.fromEntries(previous) : undefined,
    removed: isRemoved || undefined,
    deletedFrom: deletedFrom?.length ? deletedFrom : undefined,
    twins: twins?.length ? twins : undefined,
    added: tables.size > 0 ? added : undefined,
  });
}

/** mcpctl's own record of one scope's servers, as it last saw them. */
export class BaseRecord {
  private readonly data: DataObject;
  private readonly earlier: DataObject;
  private error?: UserError;

  constructor(
    snapshot: Snapshot,
    private readonly file: ConfigFile,
    private readonly version1: Version1,
  ) {
    this.data = this.read(snapshot, file);
    this.earlier = version1.file ? this.read(snapshot, version1.file) : {};
  }

  get salt(): string {
    if (typeof this.data.salt === "string") return this.data.salt;
    newSalt ??= randomBytes(SALT_BYTES).toString("hex");
    return newSalt;
  }

  get isUsable(): boolean {
    return !this.error;
  }

  /** Reading goes on without a damaged base; a write must not. */
  assertUsable(): void {
    if (this.error) throw this.error;
  }

  names(): string[] {
    return Object.keys({ ...objectAt(this.earlier, ["servers"]), ...objectAt(this.data, ["servers"]) });
  }

  /** Whether some table had this server at the time of the record. */
  hasServer(name: string): boolean {
    const { settled, removed } = objectAt(this.holderOf(name), ["servers", name]);
    return !removed && isObject(settled) && Object.keys(settled).length > 0;
  }

  /** Whether the user has ever let `sync` write this scope. */
  get isSynced(): boolean {
    // Version 1 did not say. But only a sync recorded a server that the user had not added.
    const earlierServers = Object.values(objectAt(this.earlier, ["servers"]));
    return this.data.synced === true || earlierServers.some((stored) => !valueAt(stored, ["added"]));
  }

  /** Version 1 cannot tell a server that the user added to some agents from one that a sync then copied. */
  get mayHaveBeenSynced(): boolean {
    return this.data.synced === undefined && this.earlier.servers !== undefined;
  }

  /** The user has said no to the first sync, and is not asked again. */
  get isDeclined(): boolean {
    return this.data.synced === false;
  }

  markSynced(isSynced: boolean): Bookkeeping[] {
    if (this.data.synced === isSynced) return [];
    const edits = [...this.versioned(), setValue(this.file, ["synced"], isSynced)];
    return edits.map((edit) => ({ ...edit, name: "" }));
  }

  baseOf(name: string): Base {
    const { salt } = this;
    const holder = this.holderOf(name);
    const stored = objectAt(holder, ["servers", name]);
    const settled = objectAt(stored, ["settled"]);
    const byTable = Object.entries(objectAt(stored, ["tables"]));
    const byAgent = Object.entries(objectAt(stored, ["agents"]));
    const settledHashes = toHashes(settled, salt);
    // `isSettledOn` knows a table without differences by this shared map.
    const hashesWith = (differences: DataObject): Hashes =>
      Object.keys(differences).length === 0 ? settledHashes : toHashes({ ...settled, ...differences }, salt);
    const tables = new Map<string, Hashes>();
    for (const [key, differences] of [...byTable, ...byAgent]) {
      const id = byAgent.length > 0 ? this.version1.tableOf(key) : key;
      if (id) tables.set(id, hashesWith(objectAt(differences, [])));
    }
    const { path } = (holder === this.earlier && this.version1.file) || this.file;
    return {
      salt,
      settled: settledHashes,
      tables,
      agentOnly: isObject(stored.agentOnly) ? toHashesByTable(stored.agentOnly, salt) : undefined,
      previous: toHashes(objectAt(stored, ["previous"]), salt),
      isRemoved: stored.removed === true,
      deletedFrom: stringsAt(stored, ["deletedFrom"]),
      twins: stringsAt(stored, ["twins"]),
      added: typeof stored.added === "string" ? toHash(stored.added, salt) : undefined,
      moment: byAgent.length > 0 ? { time: statSync(path).mtimeMs } : toMoment(objectAt(stored, ["moment"])),
    };
  }

  /** Whether the record says just this, whenever it was made. */
  holds(name: string, base: Base): boolean {
    const { moment: _moment, ...stored } = objectAt(this.data, ["servers", name]);
    return sameValue(stored, toStored(base));
  }

  store(name: string, base: Base, { time, reflog }: Moment): Bookkeeping[] {
    const stored = { ...toStored(base), moment: { time, ...reflog } };
    const edits = [
      ...this.versioned(),
      ...(this.data.salt === undefined ? [setValue(this.file, ["salt"], this.salt)] : []),
      setValue(this.file, ["servers", name], stored),
      ...this.withoutEarlierHashes(name),
    ];
    return edits.map((edit) => ({ ...edit, name }));
  }

  /** The data that has a server's base. It stays in version 1's own file until the server next changes. */
  private holderOf(name: string): DataObject {
    return isObject(valueAt(this.data, ["servers", name])) ? this.data : this.earlier;
  }

  /** Of version 1's own file, `isSynced` still needs to know whether the user added a server, and nothing more. */
  private withoutEarlierHashes(name: string): FileEdit[] {
    const { settled, added } = objectAt(this.earlier, ["servers", name]);
    const { file } = this.version1;
    return file && settled ? [setValue(file, ["servers", name], added ? { added: true } : {})] : [];
  }

  private versioned(): FileEdit[] {
    return this.data.version === VERSION ? [] : [setValue(this.file, ["version"], VERSION)];
  }

  private read(snapshot: Snapshot, file: ConfigFile): DataObject {
    try {
      const data = snapshot.read(file)?.data;
      if (data) checkStored(FORMAT, file.path, data);
      return data ?? {};
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const isChecked = error.code === "newer-format" || error.code === "damaged";
      const message = `the sync state cannot be read: ${error.message}`;
      this.error = isChecked ? error : new UserError("damaged", message, DELETING_IT, { file: file.path });
    }
    return {};
  }
}
