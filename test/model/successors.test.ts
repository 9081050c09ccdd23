import fc from "fast-check";
import { expect, test } from "vitest";
import { pairByProgram } from "../../src/model/successors.ts";

const candidate = ([program, words]) => ({
  program,
  words,
  server: {
    transport: "stdio",
    command: ["npx"],
    args: [program, ...words].map((word) => [word]),
    env: new Map(),
    excludeTools: [],
  },
});

/** Ranks every possible pair. */
function byRanking(gone, newcomers, mayPair) {
  const shared = ([old, newcomer]) => old.words.filter((word) => newcomer.words.includes(word)).length;
  const possible = newcomers.flatMap((newcomer) => gone.map((old) => [old, newcomer]));
  const pairs = [];
  for (const [old, newcomer] of possible.sort((a, b) => shared(b) - shared(a))) {
    const isFree = !pairs.flat().some((each) => each === old || each === newcomer);
    if (isFree && old.program === newcomer.program && mayPair(old, newcomer)) pairs.push([old, newcomer]);
  }
  return pairs;
}

test("pairs those with the most words in common, and then those in the same order", () => {
  const servers = fc.array(fc.tuple(fc.constantFrom("one", "two"), fc.subarray([..."abcde"])));
  fc.assert(
    fc.property(servers, servers, fc.integer({ min: 2, max: 9 }), (before, after, barred) => {
      const [gone, newcomers] = [before.map(candidate), after.map(candidate)];
      const places = ([old, newcomer]) => [gone.indexOf(old), newcomers.indexOf(newcomer)];
      const mayPair = (old, newcomer) => (gone.indexOf(old) + newcomers.indexOf(newcomer)) % barred > 0;
      expect(pairByProgram(gone, newcomers, mayPair).map(places)).toEqual(
        byRanking(gone, newcomers, mayPair).map(places),
      );
    }),
    { numRuns: 500 },
  );
});

test("pairs very many servers of one program without ranking every pair", () => {
  const many = (...more) => Array.from({ length: 20_000 }, (_, i) => candidate(["one", [`db${i}`, ...more]]));
  const pairs = pairByProgram(many(), many("--new").reverse(), () => true);
  expect(pairs.filter(([old, newcomer]) => old.words[0] === newcomer.words[0])).toHaveLength(20_000);
});
