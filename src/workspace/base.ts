import { setValue } from "../agents/files.ts";
import { UserError } from "../model/errors.ts";
import { type Field, type Fields, isRestriction, toFields } from "../model/fields.ts";
import { compact, sameValue, type Table, tableAt, valueAt } from "../model/json.ts";
import type { Server } from "../model/server.ts";
import type { Bookkeeping, ConfigFile } from "../store/plan.ts";
import type { Snapshot } from "../store/snapshot.ts";
import { fingerprint } from "../system/hash.ts";

const VERSION = 1;

export type Hashes = ReadonlyMap<string, string>;

/** What is remembered of one server in one scope. It holds hashes, never values. */
export interface Memory {
  /** The newest agreed value of each field. An agent whose base differs from it has fallen behind. */
  readonly settled: Hashes;
  /** What each agent's entry meant after the last write. */
  readonly agents: ReadonlyMap<string, Hashes>;
  /** The launch that the user gave to `mcpctl add`. */
  readonly added?: string;
}

/** Names what a server starts or contacts, whatever its timeouts and tool filter. */
export function launchFingerprint(server: Server): string {
  const fields = [...toFields(server)].filter(([key]) => !isRestriction(key) && !key.endsWith("TimeoutMs"));
  return fingerprint(JSON.stringify(fields.map(([key, { meaning }]) => `${key}=${meaning}`).sort()));
}

export function assign(hashes: Map<string, string>, field: string, hash: string | undefined): void {
  if (hash === undefined) hashes.delete(field);
  else hashes.set(field, hash);
}

function toHashes(table: Table): Map<string, string> {
  return new Map(
    Object.entries(table).filter((pair): pair is [string, string] => typeof pair[1] === "string"),
  );
}

/** The base of sync's three-way merge for one scope. */
export class Base {
  private readonly data: Table;
  private readonly hashes = new Map<string, string>();
  private readonly error?: UserError;

  constructor(
    snapshot: Snapshot,
    private readonly file: ConfigFile,
  ) {
    const hint = "Delete the file: that loses only the tracking of deletions since the last sync.";
    const position = { file: file.path };
    this.data = {};
    try {
      const data = snapshot.read(file)?.data ?? {};
      if ((data.version ?? VERSION) === VERSION) this.data = data;
      else
        this.error = new UserError(
          "this sync state comes from a newer mcpctl",
          `Upgrade mcpctl. Or: ${hint}`,
          position,
        );
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.error = new UserError(`the sync state cannot be read: ${error.message}`, hint, position);
    }
  }

  /** Reading goes on without a damaged base; a write must not. */
  assertUsable(): void {
    if (this.error) throw this.error;
  }

  names(): string[] {
    return Object.keys(tableAt(this.data, ["servers"]));
  }

  hashOf = (field: Field | undefined): string | undefined => {
    if (!field) return undefined;
    const hash = this.hashes.get(field.meaning) ?? fingerprint(field.meaning);
    this.hashes.set(field.meaning, hash);
    return hash;
  };

  hashesOf(fields: Fields): Map<string, string> {
    return new Map(Array.from(fields, ([key, field]) => [key, this.hashOf(field) as string]));
  }

  recall(name: string): Memory {
    const stored = tableAt(this.data, ["servers", name]);
    const settled = tableAt(stored, ["settled"]);
    const agents = Object.keys(tableAt(stored, ["agents"])).map((id): [string, Hashes] => [
      id,
      toHashes({ ...settled, ...tableAt(stored, ["agents", id]) }),
    ]);
    const added = typeof stored.added === "string" ? stored.added : undefined;
    return { settled: toHashes(settled), agents: new Map(agents), added };
  }

  /** Whether the base already says that these agents agree on these fields. */
  holds(name: string, fields: Fields, agents: readonly { id: string }[]): boolean {
    const stored = tableAt(this.data, ["servers", name]);
    return (
      agents.every(({ id }) => sameValue(valueAt(stored, ["agents", id]), {})) &&
      sameValue(stored.settled, Object.fromEntries(this.hashesOf(fields)))
    );
  }

  /** An agent is stored as its differences from `settled`, which are usually none. */
  remember(name: string, { settled, agents, added }: Memory): Bookkeeping[] {
    const differences = (hashes: Hashes): Table =>
      Object.fromEntries(
        [...settled.keys(), ...hashes.keys()]
          .filter((key) => hashes.get(key) !== settled.get(key))
          .map((key) => [key, hashes.get(key) ?? null]),
      );
    const byAgent = Object.fromEntries(Array.from(agents, ([id, hashes]) => [id, differences(hashes)]));
    const stored =
      agents.size > 0 ? compact({ settled: Object.fromEntries(settled), agents: byAgent, added }) : undefined;
    if (sameValue(stored, valueAt(this.data, ["servers", name]))) return [];
    const version = this.data.version === undefined ? [setValue(this.file, ["version"], VERSION)] : [];
    return [...version, setValue(this.file, ["servers", name], stored)].map((edit) => ({ ...edit, name }));
  }
}
