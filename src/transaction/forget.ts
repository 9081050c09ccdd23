import { readFileSync, statSync } from "node:fs";
import { parseDocument } from "../formats/parse.ts";
import { UserError } from "../model/errors.ts";
import { secretsIn, unescaped } from "../model/secrets.ts";
import { explaining, followLinks } from "./files.ts";
import { forgottenIn, markerFor } from "./forgotten.ts";
import type { Journal } from "./journal.ts";
import type { Lock } from "./lock.ts";
import { recordAt } from "./read-record.ts";
import { type JournalRecord, type RecordedChange, serialize } from "./record.ts";
import { allSecretsOf, type RecordedSecret, withSecretsNoted } from "./record-secrets.ts";
import { coreOf, isDistinctive, quoted, scrub, type Variables } from "./scrub.ts";
import type { SourceFile } from "./snapshot.ts";

/** The texts that files are about to get, by their paths after symlinks. */
type NewTexts = ReadonlyMap<string, string>;

function textOf(path: string, newTexts: NewTexts): string {
  const onDisk = (): string => (statSync(path).isFile() ? readFileSync(path, "utf8") : "");
  return explaining("read", path, () => newTexts.get(followLinks(path)) ?? onDisk());
}

/** Those of the secrets that the file holds. */
function heldBy({ path, format }: SourceFile, secrets: readonly string[], newTexts: NewTexts): string[] {
  let held: string[] = [];
  try {
    const text = textOf(path, newTexts);
    // Parsing a large file is slow, so a search of its text comes first.
    held = secrets.filter((secret) => text.includes(coreOf(secret)));
    const isPlainlyThere = (secret: string): boolean => isDistinctive(secret) && text.includes(secret);
    if (held.every(isPlainlyThere)) return held;
    const parsed = new Set(secretsIn(parseDocument(path, format, text).data).map(unescaped));
    return held.filter((secret) => parsed.has(secret) || isPlainlyThere(secret));
  } catch (error) {
    // A file that someone has broken for the moment still has its secrets. One that has gone has none.
    if (error instanceof UserError) return held;
    throw error;
  }
}

function variableFor({ server, name, container }: RecordedSecret): string {
  // The launcher's entry carries a variable under a prefix, and a header or URL under a name of its own.
  const label = name.replace(/^MCPCTL_ENV_/, "");
  const isTelling = !/^(?:authorization|url|httpUrl|MCPCTL_.*|)$/i.test(label);
  const text =
    isTelling && container === "env" ? label : `${server} ${isTelling ? label : "token"}`.toUpperCase();
  const words = text.match(/[A-Za-z0-9]+/g) ?? [];
  return words.join("_").replace(/^(?=\d|$)/, "_");
}

/** Gives each secret a variable of its own, the same in every spelling. */
function variablesFor(secrets: readonly RecordedSecret[]): Variables {
  const variables = new Map<string, string>();
  for (const found of secrets) {
    if (variables.has(found.secret)) continue;
    const same = secrets.filter(({ secret }) => unescaped(secret) === unescaped(found.secret));
    const taken = new Set([...variables.values(), ...same.flatMap(({ beside = [] }) => beside)]);
    const wanted = variableFor(found);
    let variable = wanted;
    for (let suffix = 2; taken.has(variable); suffix++) variable = `${wanted}_${suffix}`;
    for (const { secret } of same) variables.set(secret, variable);
  }
  return new Map([...variables].sort(([a], [b]) => b.length - a.length));
}

/** For a record that cannot be parsed. A splice holds the file's own spelling, quoted once more. */
function scrubUnreadable(text: string, variables: Variables): string {
  let result = text;
  for (const [secret, variable] of variables) {
    const spellings = isDistinctive(secret) ? [quoted(quoted(secret)), quoted(secret)] : [];
    for (const spelling of spellings) result = result.replaceAll(spelling, markerFor(variable));
  }
  return result;
}

function readable(paths: readonly string[]): JournalRecord[] {
  return paths
    .map((path) => recordAt({ path }))
    .flatMap((record) => (record instanceof UserError ? [] : record));
}

/**
 * The records' secrets that no file holds any more. The files that count are those that the command read,
 * and those that a record with a secret names.
 */
function goneSecrets(
  records: readonly JournalRecord[],
  read: readonly SourceFile[],
  newTexts: NewTexts = new Map(),
): Variables {
  const files = new Map(read.map((file) => [file.path, file]));
  const found = records.flatMap((record) => {
    const secrets = allSecretsOf(record);
    if (secrets.length > 0) for (const { file } of record.files) files.set(file.path, file);
    return secrets;
  });
  let gone = [...new Set(found.map(({ secret }) => unescaped(secret)))];
  for (const file of files.values()) {
    if (gone.length === 0) break;
    const held = new Set(heldBy(file, gone, newTexts));
    gone = gone.filter((secret) => !held.has(secret));
  }
  return variablesFor(found.filter(({ secret }) => gone.includes(unescaped(secret))));
}

/** The changes that an undo of this record would take back without a secret. */
function changesWithLosses({ changes }: JournalRecord): RecordedChange[] {
  return changes.filter(({ steps }) => steps.some(({ before }) => forgottenIn(before).length > 0));
}

/** What `forget` would resolve to if the record were written, and gave the files these texts. */
export function wouldForget(
  journal: Journal,
  record: JournalRecord,
  read: readonly SourceFile[],
  newTexts: NewTexts,
): RecordedChange[] {
  const variables = goneSecrets([record, ...readable(journal.pathsWithSecrets())], read, newTexts);
  return changesWithLosses(scrub(record, variables));
}

/**
 * Takes every secret that no file holds any more out of the journal, the pending record included. Resolves
 * to the pending record's changes that have lost one.
 */
export async function forget(
  journal: Journal,
  lock: Lock,
  read: readonly SourceFile[],
): Promise<RecordedChange[]> {
  const variables = goneSecrets(readable(journal.pathsWithSecrets()), read);
  if (variables.size === 0) return [];

  let ofPending: RecordedChange[] = [];
  // The pending record goes last: after a crash, it may be the only one that shows a text to be a secret.
  for (const path of journal.paths().toReversed()) {
    const record = recordAt({ path });
    if (record instanceof UserError) {
      const text = explaining("read", path, () => readFileSync(path, "utf8"));
      const scrubbed = scrubUnreadable(text, variables);
      if (scrubbed !== text) await journal.put(path, scrubbed, lock.temporary());
      continue;
    }
    const scrubbed = scrub(record, variables);
    if (serialize(scrubbed) === serialize(record)) continue;
    await journal.put(path, serialize(withSecretsNoted(scrubbed)), lock.temporary());
    if (path === journal.pending) ofPending = changesWithLosses(scrubbed);
  }
  return ofPending;
}
