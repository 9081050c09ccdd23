import type { ServerTable } from "../agents/entry.ts";
import type { Profile } from "../agents/profile.ts";
import { type Field, type Fields, isLaunchField, launchOf, toFields } from "../model/fields.ts";
import { remembered } from "../model/groups.ts";
import type { Server } from "../model/server.ts";
import { fingerprint, sha256Of } from "../system/hash.ts";
import type { Moment } from "../system/reflog.ts";

export type Hashes = ReadonlyMap<string, string>;

/** How sure it is that git has replaced a server's files since mcpctl's record. */
export type Replacement = "certain" | "possible";

/** The base of one server in one scope. It holds hashes, never values. */
export interface Base {
  /** What its hashes are salted with. All the bases of a scope have one salt, so that they can be compared. */
  readonly salt: string;
  /** The newest agreed value of each field. A table whose base differs from it has fallen behind. */
  readonly settled: Hashes;
  /** What the entry meant in each table of servers, by `tableId`. For one that was only ever a filter side, its restrictions. */
  readonly tables: ReadonlyMap<string, Hashes>;
  /** The launch of each entry that works in one agent only, by `tableId`. It tells of a rename, and is never merged. */
  readonly agentOnly?: ReadonlyMap<string, Hashes>;
  /** What the agents had agreed on before, where they moved on without a sync, as by `git stash`. */
  readonly previous?: Hashes;
  /** It was removed on purpose. `tables` then holds those that were out of sight, as under another CODEX_HOME. */
  readonly isRemoved?: boolean;
  /** The `tables` that a sync has found without the entry, while that deletion waits for the user's answer. */
  readonly deletedFrom?: readonly string[];
  /** The other names under which some agents were found to have this server. */
  readonly twins?: readonly string[];
  /** The launch that the user gave to `mcpctl add`. */
  readonly added?: string;
  /** A field is unknown because of the files' times. The next write changes those, so this must be recorded. */
  readonly restsOnFileTimes?: boolean;
  /** The fields in which git's work, and no edit, would be the cause of a conflict. It is not recorded. */
  readonly replaced?: ReadonlyMap<string, Replacement>;
  /** When mcpctl recorded this. Undefined if it never did. */
  readonly moment?: Moment;
}

/** In place of a hash: nothing tells what the field was. It equals no value, so any difference is a conflict. */
export const UNKNOWN = "?";

/** In place of a hash in `previous`: the field was not set. */
export const NOT_SET = "-";

/** A table is a file and a key in it. One agent has several over time, as its home directory moves. */
export function tableId({ file, key }: Pick<ServerTable, "file" | "key">): string {
  return `${file.path}#${key.join(".")}`;
}

/** The fields whose agreed value never reached an agent's table, as when it waited for the user's yes. */
export function missedFields({ settled, tables }: Base, id: string, { dialect }: Profile): string[] {
  const own = tables.get(id) ?? settled;
  const fields = new Set([...settled.keys(), ...own.keys()]);
  return [...fields].filter(
    (field) => own.get(field) !== settled.get(field) && !dialect.lacks.includes(field),
  );
}

/** The base of a field when there is none. A restriction or a timeout in any copy can safely go to all. */
export function withoutBase(field: string): string | undefined {
  return isLaunchField(field) ? UNKNOWN : undefined;
}

/** A salted hash is longer than a fingerprint, which tells it from one that version 1 stored. */
const SALTED_LENGTH = 32;

/**
 * A value may be a password. With a salt, no ready-made table of hashes gives it away, and two records do not
 * show that they have the same one.
 */
export function salted(hash: string, salt: string): string {
  return sha256Of(salt + hash).slice(0, SALTED_LENGTH);
}

const knownHashes = new Map<string, string>();

export function hashOf(field: Field | undefined, salt: string): string | undefined {
  return (
    field && remembered(knownHashes, salt + field.meaning, () => salted(fingerprint(field.meaning), salt))
  );
}

export function hashesOf(fields: Fields, salt: string): Map<string, string> {
  return new Map(Array.from(fields, ([key, field]) => [key, hashOf(field, salt) as string]));
}

/** Equal for two entries exactly when they start or contact the same. */
export function launchKey(hashes: Hashes): string {
  return JSON.stringify([...hashes].filter(([field]) => isLaunchField(field)).sort());
}

export function launchKeyOf(server: Server, salt: string): string {
  return launchKey(hashesOf(toFields(server), salt));
}

export function assign(hashes: Map<string, string>, field: string, hash: string | undefined): void {
  if (hash === undefined) hashes.delete(field);
  else hashes.set(field, hash);
}

/** Names what a server starts or contacts, whatever its timeouts and tool filter. */
export function launchFingerprint(server: Server): string {
  return fingerprint(launchOf(toFields(server)));
}

/** Whether the user gave mcpctl this very launch, which lets doctor start it. */
export function wasAdded({ added, salt }: Base, server: Server): boolean {
  // Version 1 of the base recorded only the fields that an entry spells out.
  const spelledOut = new Map([...toFields(server)].filter(([, { isImplied }]) => !isImplied));
  return [toFields(server), spelledOut].some(
    (fields) => added === salted(fingerprint(launchOf(fields)), salt),
  );
}
