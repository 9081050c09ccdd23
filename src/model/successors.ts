import { append } from "./groups.ts";
import { programKey } from "./program-key.ts";
import { type Server, slotsOf } from "./server.ts";
import { formatTemplate } from "./template.ts";

/** A name, or what stands for one, with the server that it has or had. */
export interface Candidate {
  readonly server: Server;
}

function wordsOf(server: Server): Set<string> {
  return new Set(slotsOf(server).flatMap(({ value }) => formatTemplate(value).split(/[/?&]/)));
}

/**
 * Pairs servers that have gone with newcomers that run the same program, one to one. Of several, as for a production
 * and a test database, those with the most words in common go together, and then those in the same order.
 */
export function pairByProgram<Old extends Candidate, New extends Candidate>(
  gone: readonly Old[],
  newcomers: readonly New[],
  mayPair: (old: Old, newcomer: New) => boolean,
): [Old, New][] {
  const byProgram = new Map<string, { old: Old; words: string[] }[]>();
  for (const old of gone) append(byProgram, programKey(old.server), { old, words: [...wordsOf(old.server)] });
  const possible = newcomers.flatMap((newcomer) => {
    const own = wordsOf(newcomer.server);
    return (byProgram.get(programKey(newcomer.server)) ?? []).map(({ old, words }) => ({
      old,
      newcomer,
      shared: words.filter((word) => own.has(word)).length,
    }));
  });

  const paired = new Set<Candidate>();
  const pairs: [Old, New][] = [];
  for (const { old, newcomer } of possible.sort((a, b) => b.shared - a.shared)) {
    if (paired.has(old) || paired.has(newcomer) || !mayPair(old, newcomer)) continue;
    paired.add(old).add(newcomer);
    pairs.push([old, newcomer]);
  }
  return pairs;
}
