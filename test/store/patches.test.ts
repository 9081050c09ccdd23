import fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf } from "../../src/store/patches.ts";

test("the chunks spell what any series of splices gives", () => {
  const series = fc.array(fc.tuple(fc.nat(), fc.nat(6), fc.string({ maxLength: 6 })));
  fc.assert(
    fc.property(fc.string({ maxLength: 40 }), series, (original, choices) => {
      let text = original;
      const splices = choices.map(([place, length, inserted]) => {
        const start = place % (text.length + 1);
        const removed = text.slice(start, start + length);
        text = text.slice(0, start) + inserted + text.slice(start + removed.length);
        return { start, removed, inserted };
      });
      expect([...chunksOf(original, splices)].join("")).toBe(text);
    }),
  );
});

test.each(["", "x"])("no chunk ends inside a character (prefix %j)", (prefix) => {
  const text = prefix + "😀".repeat(2 ** 20 + 9);
  const chunks = Array.from(chunksOf(text), (chunk) => Buffer.from(chunk));
  expect(chunks.length).toBeGreaterThan(1);
  expect(Buffer.concat(chunks).equals(Buffer.from(text))).toBe(true);
});
