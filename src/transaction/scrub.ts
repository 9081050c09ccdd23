import { runsForwards, type Splice } from "../formats/splices.ts";
import type { Value } from "../model/json.ts";
import { findSecrets } from "../model/secrets.ts";
import { type Label, mapTexts, markerFor } from "./forgotten.ts";
import type { JournalRecord, RecordedFile, Step } from "./record.ts";
import { labelOfStep, secretsOfText } from "./record-secrets.ts";
import { type ScrubbedValue, scrubLikeValues } from "./scrub-values.ts";

/** The secrets to forget, longest first, each with the variable that is to stand for it. */
export type Variables = ReadonlyMap<string, string>;

const NO_LABEL = { name: "", container: "" };

/** Whether a text can only be this secret. A password such as "postgres" is also an ordinary word. */
export function isDistinctive(secret: string): boolean {
  return secret.length >= 12 || (secret.length >= 8 && /\d/.test(secret));
}

/** The longest stretch of a secret that no file format escapes. */
export function coreOf(secret: string): string {
  return secret
    .split(/[^\w.-]/)
    .reduce((longest, piece) => (piece.length > longest.length ? piece : longest));
}

export function quoted(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Replaces an ordinary word only where it is the secret: `postgres://postgres:postgres@db` has one such place. */
function replaceWhereSecret(text: string, label: Label, secret: string, marker: string): string {
  const countIn = (candidate: string): number =>
    secretsOfText(candidate, label).filter((found) => found === secret).length;
  let result = text;
  for (let at = result.indexOf(secret); at >= 0 && countIn(result) > 0; at = result.indexOf(secret, at + 1)) {
    const [head, tail] = [result.slice(0, at), result.slice(at + secret.length)];
    // The word may be its own label too, as in `password=password`. It is the value here if another word in
    // this place would be found as a secret.
    const other = `${secret}0`;
    if (!secretsOfText(head + other + tail, label).includes(other)) continue;
    result = head + marker + tail;
    at += marker.length - 1;
  }
  return result;
}

function scrubText(text: string, label: Label, variables: Variables, scrubbed: Set<string>): string {
  let result = text;
  for (const [secret, variable] of variables) {
    if (!result.includes(secret)) continue;
    const marker = markerFor(variable);
    const replaced = isDistinctive(secret)
      ? result.replaceAll(secret, marker)
      : replaceWhereSecret(result, label, secret, marker);
    if (replaced !== result) scrubbed.add(secret);
    result = replaced;
  }
  return result;
}

/** A file's text spells a quote or a backslash in a secret with an escape. */
function scrubEscaped(text: string, variables: Variables, scrubbed: Set<string>): string {
  let result = text;
  for (const [secret, variable] of variables) {
    const spelling = quoted(secret);
    if (spelling === secret || !isDistinctive(secret) || !result.includes(spelling)) continue;
    result = result.replaceAll(spelling, markerFor(variable));
    scrubbed.add(secret);
  }
  return result;
}

function holdsAny(text: string, variables: Variables): boolean {
  return [...variables.keys()].some((secret) =>
    isDistinctive(secret)
      ? text.includes(secret) || text.includes(quoted(secret))
      : text.includes(secret) && findSecrets(text).includes(secret),
  );
}

/** The secrets that were taken out of one file's steps. */
interface Scrubbed extends Record<"before" | "after", Set<string>> {
  /** All the texts that the steps had before the command, in their order. */
  readonly values: ScrubbedValue[];
}

/** The splices with markers for the steps' secrets that read like ordinary words, and which secrets those are. */
function withoutWords(
  splices: readonly Splice[],
  variables: Variables,
  inSteps: Scrubbed,
): { splices: readonly Splice[]; words: Variables } {
  const words = new Map(
    [...variables].filter(([secret]) => inSteps.before.has(secret) && !isDistinctive(secret)),
  );
  const pieces = splices.map(({ removed }) => removed);
  const scrubbed = words.size > 0 && scrubLikeValues(pieces, inSteps.values, words);
  if (!scrubbed) return { splices, words: new Map() };
  return {
    splices: splices.map((splice, index) => ({ ...splice, removed: scrubbed[index] as string })),
    words,
  };
}

/**
 * Splices bring back an entry's comments and its place in the file, so they are kept where a marker can
 * take the secret's place. Without them, undo goes by the steps.
 */
function scrubFile(file: RecordedFile, variables: Variables, inSteps: Scrubbed): RecordedFile {
  if (!file.splices) return file;
  const { splices: started, words } = withoutWords(file.splices, variables, inSteps);
  const marked = new Set(words.keys());
  const removedText = started.map(({ removed }) => removed).join("\n");
  // A plain word that the steps held as a secret needs no label here if it stands nowhere else.
  const lone = [...variables].filter(
    ([secret]) => inSteps.before.has(secret) && removedText.split(secret).length === 2,
  );
  const scrubRemoved = (removed: string): string => {
    let result = scrubText(scrubEscaped(removed, variables, marked), NO_LABEL, variables, marked);
    for (const [secret, variable] of lone) {
      if (marked.has(secret) || !result.includes(secret)) continue;
      result = result.replace(secret, markerFor(variable));
      marked.add(secret);
    }
    return result;
  };
  const splices = started.map((splice) => ({ ...splice, removed: scrubRemoved(splice.removed) }));
  const texts = splices.flatMap(({ removed, inserted }) => [removed, inserted]);
  const isGone = (secret: string): boolean =>
    words.has(secret) || (marked.has(secret) && !texts.some((text) => text.includes(coreOf(secret))));
  const isClean =
    inSteps.after.size === 0 &&
    [...inSteps.before].every(isGone) &&
    !texts.some((text) => holdsAny(text, variables));
  if (isClean && marked.size === 0) return file;
  // A marker changes the length of a splice. That moves no other splice only if they run from left to right.
  const canKeep = isClean && runsForwards(splices);
  return { ...file, splices: canKeep ? splices : undefined };
}

/** The record with markers in place of the secrets. */
export function scrub(record: JournalRecord, variables: Variables): JournalRecord {
  const scrubbed = record.files.map((): Scrubbed => ({ before: new Set(), after: new Set(), values: [] }));
  const scrubStep = (step: Step): Step => {
    const scrubValue = (value: Value | undefined, side: "before" | "after"): Value | undefined => {
      const inFile = scrubbed[step.file] as Scrubbed;
      const rewrite = (original: string, label: Label): string => {
        const result = scrubText(original, label, variables, inFile[side]);
        if (side === "before") inFile.values.push({ original, scrubbed: result });
        return result;
      };
      return value && mapTexts(value, rewrite, labelOfStep(step, side));
    };
    return {
      ...step,
      item: scrubValue(step.item, "after") as Step["item"],
      before: scrubValue(step.before, "before"),
      after: scrubValue(step.after, "after"),
    };
  };
  const changes = record.changes.map((change) => ({ ...change, steps: change.steps.map(scrubStep) }));
  const files = record.files.map((file, index) => scrubFile(file, variables, scrubbed[index] as Scrubbed));
  return { ...record, changes, files };
}
