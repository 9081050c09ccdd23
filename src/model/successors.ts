import { remembered } from "./groups.ts";
import { programKey } from "./program-key.ts";
import { type Server, slotsOf } from "./server.ts";
import { formatTemplate } from "./template.ts";

/** A name, or what stands for one, with the server that it has or had. */
export interface Candidate {
  readonly server: Server;
}

interface Indexed<Old> {
  readonly candidate: Old;
  readonly index: number;
  readonly words: ReadonlySet<string>;
}

/** Each word starts with the program, which is a word too. So two servers share some exactly if they run the same. */
function wordsOf(server: Server): Set<string> {
  const program = JSON.stringify(programKey(server));
  const words = slotsOf(server).flatMap(({ value }) => formatTemplate(value).split(/[/?&]/));
  return new Set([program, ...words.map((word) => `${program} ${word}`)]);
}

/** The first server that has `shared` of the words. It must have one of the rarest, so the others' holders are not searched. */
function firstSharing<Old>(
  holders: ReadonlyMap<string, ReadonlySet<Indexed<Old>>>,
  words: readonly string[],
  shared: number,
  mayPair: (old: Old) => boolean,
): Indexed<Old> | undefined {
  const groups = words.flatMap((word) => holders.get(word) ?? []);
  if (groups.length < shared) return undefined;
  let first: Indexed<Old> | undefined;
  for (const group of groups.sort((a, b) => a.size - b.size).slice(0, groups.length - shared + 1)) {
    for (const old of group) {
      if (first && old.index >= first.index) break;
      if (groups.filter((each) => each.has(old)).length >= shared && mayPair(old.candidate)) first = old;
    }
  }
  return first;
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
  const holders = new Map<string, Set<Indexed<Old>>>();
  for (const [index, candidate] of gone.entries()) {
    const old = { candidate, index, words: wordsOf(candidate.server) };
    for (const word of old.words) remembered(holders, word, () => new Set()).add(old);
  }
  const waiting = new Map(newcomers.map((newcomer) => [newcomer, [...wordsOf(newcomer.server)]]));
  const most = [...waiting.values()].reduce((max, { length }) => Math.max(max, length), 0);

  const pairs: [Old, New][] = [];
  for (let shared = most; shared > 0; shared--) {
    for (const [newcomer, words] of waiting) {
      const old = firstSharing(holders, words, shared, (candidate) => mayPair(candidate, newcomer));
      if (!old) continue;
      for (const word of old.words) holders.get(word)?.delete(old);
      waiting.delete(newcomer);
      pairs.push([old.candidate, newcomer]);
    }
  }
  return pairs;
}
