import { type StructuredPatchHunk, structuredPatch } from "diff";
import { maskSecrets } from "../model/secrets.ts";
import type { Revision } from "./plan.ts";

const CONTEXT_LINES = 3;
/** Context ends here even within a line, as in a minified file. */
const CONTEXT_CHARACTERS = 1000;
/** The search for the smallest diff is quadratic, so past this a region is shown as replaced whole. */
const MAX_EDIT_LENGTH = 500;
const NO_FINAL_NEWLINE = "\\ No newline at end of file";

/** A stretch of the new text, and how much longer it is than the stretch that it replaces. */
interface Region {
  start: number;
  end: number;
  growth: number;
}

/** The splices say where the texts differ, so the rest of a large file need not be compared. */
function changedRegions({ splices }: Revision): Region[] {
  const regions: Region[] = [];
  for (const { start, removed, inserted } of splices) {
    const growth = inserted.length - removed.length;
    const merged = { start, end: start + removed.length, growth };
    const first = regions.findLastIndex((region) => region.end < start) + 1;
    let count = 0;
    for (const region of regions.slice(first)) {
      if (region.start > start + removed.length) {
        region.start += growth;
        region.end += growth;
        continue;
      }
      merged.start = Math.min(merged.start, region.start);
      merged.end = Math.max(merged.end, region.end);
      merged.growth += region.growth;
      count++;
    }
    regions.splice(first, count, { ...merged, end: merged.end + growth });
  }
  return regions;
}

/** Widens a region by its context. A cut within a line falls outside every word and secret. */
function withContext(text: string, region: Region, secrets: readonly string[]): Region {
  const cut = (from: number, direction: 1 | -1): number => {
    const ahead = (at: number): string | undefined => text[direction > 0 ? at : at - 1];
    let at = from;
    for (
      let lines = 0;
      ahead(at) !== undefined && Math.abs(at - from) < CONTEXT_CHARACTERS;
      at += direction
    ) {
      if (ahead(at) === "\n" && ++lines > CONTEXT_LINES) return direction > 0 ? at + 1 : at;
    }
    const splitsSecret = (secret: string): boolean =>
      text.slice(Math.max(0, at - secret.length + 1), at + secret.length - 1).includes(secret);
    while (ahead(at) !== undefined && (!/[,\n]/.test(text[at - 1] ?? "") || secrets.some(splitsSecret)))
      at += direction;
    return at;
  };
  return { ...region, start: cut(region.start, -1), end: cut(region.end, 1) };
}

function windowsOf(revision: Revision, secrets: readonly string[]): Region[] {
  const windows: Region[] = [];
  for (const region of changedRegions(revision)) {
    const window = withContext(revision.text, region, secrets);
    const last = windows.at(-1);
    if (last && window.start <= last.end) {
      last.end = Math.max(last.end, window.end);
      last.growth += window.growth;
    } else windows.push(window);
  }
  return windows;
}

function lineCounter(text: string): (offset: number) => number {
  let lines = 0;
  let next = text.indexOf("\n");
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf("\n", next + 1)) lines++;
    return lines;
  };
}

function excerpt(text: string, start: number, end: number): string {
  const isCut = (at: number): boolean => at > 0 && at < text.length && text[at - 1] !== "\n";
  return `${isCut(start) ? "…" : ""}${text.slice(start, end)}${isCut(end) ? "…\n" : ""}`;
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDIT_LENGTH };
  return structuredPatch("", "", before, after, "", "", options)?.hunks ?? [wholeHunk(before, after)];
}

/** Shows all between the common first and last lines as replaced. */
function wholeHunk(before: string, after: string): StructuredPatchHunk {
  const [old = [], next = []] = [before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const limit = Math.min(old.length, next.length);
  let head = 0;
  let tail = 0;
  while (head < limit && old[head] === next[head]) head++;
  while (head + tail < limit && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const signed = (sign: string, lines: string[]): string[] =>
    lines.flatMap((line) =>
      line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, NO_FINAL_NEWLINE],
    );
  const lines = [
    signed(" ", old.slice(0, head)),
    signed("-", old.slice(head, old.length - tail)),
    signed("+", next.slice(head, next.length - tail)),
    signed(" ", old.slice(old.length - tail)),
  ].flat();
  return { oldStart: 1, oldLines: old.length, newStart: 1, newLines: next.length, lines };
}

/** The hunks of a unified diff from `before` to the revision, with `secrets` and their like masked. */
export function maskedHunks(before: string, revision: Revision, secrets: readonly string[]): string {
  // A secret of several lines is shown line by line.
  const known = secrets.flatMap((secret) => [
    secret,
    ...(secret.includes("\n") ? secret.split(/\s*\n\s*/) : []),
  ]);
  const spellings = known.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]).filter(Boolean);
  const [oldLinesAt, newLinesAt] = [lineCounter(before), lineCounter(revision.text)];
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  let shift = 0;
  const lines = windowsOf(revision, spellings).flatMap(({ start, end, growth }) => {
    const oldStart = start - shift;
    shift += growth;
    return hunksOf(excerpt(before, oldStart, end - shift), excerpt(revision.text, start, end)).flatMap(
      (hunk) => [
        `@@ -${range(oldLinesAt(oldStart) + hunk.oldStart, hunk.oldLines)} +${range(newLinesAt(start) + hunk.newStart, hunk.newLines)} @@\n`,
        // The space keeps a sign from reading as part of a token.
        ...hunk.lines.map((line) => `${line[0]} ${line.slice(1)}\n`),
      ],
    );
  });
  return maskSecrets(lines.join(""), known).replace(/(?<=^|\n)([-+ \\]) /g, "$1");
}
