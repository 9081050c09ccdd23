import type { Patch, Splice } from "../documents/splices.ts";

/*
 * An edited text shares its characters with the original until something reads it, and then the runtime
 * copies it whole. Working from the original and the patches spares a large file that copy.
 */

const CHUNK_LENGTH = 2 ** 20;

/** A stretch of the original, or of inserted `text`. */
interface Piece {
  readonly from: number;
  readonly to: number;
  readonly text?: string;
}

/** Moves `length` characters from the top of one stack to the other, or drops them. */
function shift(source: Piece[], sink: Piece[], length: number, isForwards: boolean): void {
  for (let left = length; left > 0; ) {
    const piece = source.pop() as Piece;
    const taken = Math.min(left, piece.to - piece.from);
    const cut = isForwards ? piece.from + taken : piece.to - taken;
    const [head, tail] = [
      { ...piece, to: cut },
      { ...piece, from: cut },
    ];
    sink.push(isForwards ? head : tail);
    if (taken < piece.to - piece.from) source.push(isForwards ? tail : head);
    left -= taken;
  }
}

/** A series of splices as ordered, separate patches of the original. */
export function patchesOf(original: string, splices: readonly Splice[]): Patch[] {
  const behind: Piece[] = [];
  const ahead: Piece[] = [{ from: 0, to: original.length }];
  let cursor = 0;
  for (const { start, removed, inserted } of splices) {
    shift(ahead, behind, start - cursor, true);
    shift(behind, ahead, cursor - start, false);
    shift(ahead, [], removed.length, true);
    behind.push({ from: 0, to: inserted.length, text: inserted });
    cursor = start + inserted.length;
  }
  const patches: Patch[] = [];
  let open = { start: 0, text: "" };
  for (const { from, to, text } of [
    ...behind,
    ...ahead.reverse(),
    { from: original.length, to: original.length },
  ] as Piece[]) {
    if (text !== undefined) open.text += text.slice(from, to);
    else {
      if (from > open.start || open.text) patches.push({ ...open, end: from });
      open = { start: to, text: "" };
    }
  }
  return patches;
}

/** The spliced text, in parts of moderate size that split no character. */
export function* chunksOf(original: string, splices: readonly Splice[] = []): Generator<string> {
  let chunk = "";
  let cursor = 0;
  for (const { start, end, text } of [
    ...patchesOf(original, splices),
    { start: original.length, end: 0, text: "" },
  ]) {
    while (start - cursor > CHUNK_LENGTH) {
      const last = cursor + CHUNK_LENGTH;
      const cut = (original.codePointAt(last - 1) ?? 0) > 0xffff ? last - 1 : last;
      yield chunk + original.slice(cursor, cut);
      chunk = "";
      cursor = cut;
    }
    chunk += original.slice(cursor, start) + text;
    cursor = end;
  }
  yield chunk;
}
