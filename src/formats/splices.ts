import type { Range } from "./text.ts";

/** One change of a series: `start` counts in the text as the splices before it left it. */
export interface Splice {
  readonly start: number;
  readonly removed: string;
  readonly inserted: string;
}

/** One change of a set: every range counts in the original text. */
export interface Patch extends Range {
  readonly text: string;
}

export interface Rewrite {
  text: string;
  splices: Splice[];
}

export function insertion(offset: number, text: string): Patch {
  return { start: offset, end: offset, text };
}

export function removal({ start, end }: Range): Patch {
  return { start, end, text: "" };
}

/** Removals may overlap. Insertions at one offset keep their order, ahead of what is replaced there. */
export function applyPatches(original: string, patches: readonly Patch[]): Rewrite {
  const splices: Splice[] = [];
  let text = "";
  let cursor = 0;
  for (const patch of patches.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const start = Math.max(patch.start, cursor);
    text += original.slice(cursor, start);
    cursor = Math.max(patch.end, start);
    const removed = original.slice(start, cursor);
    if (removed !== patch.text) splices.push({ start: text.length, removed, inserted: patch.text });
    text += patch.text;
  }
  return { text: text + original.slice(cursor), splices };
}

/** The text as it was before `splices` were applied to it. */
export function revertSplices(text: string, splices: readonly Splice[]): string {
  // Splices that run left to right are undone in one pass, which keeps a long series linear.
  let reverted = text;
  let run: Patch[] = [];
  for (const { start, removed, inserted } of splices.toReversed()) {
    const end = start + inserted.length;
    if (end > (run.at(-1)?.start ?? end)) {
      reverted = applyPatches(reverted, run.reverse()).text;
      run = [];
    }
    run.push({ start, end, text: removed });
  }
  return applyPatches(reverted, run.reverse()).text;
}

/** Whether the splices run from left to right, so that each `start` also counts in the final text. */
export function runsForwards(splices: readonly Splice[]): boolean {
  return splices.every(
    ({ start, inserted }, index) => start + inserted.length <= (splices[index + 1]?.start ?? Infinity),
  );
}
