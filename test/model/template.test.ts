import fc from "fast-check";
import { expect, test } from "vitest";
import { guessTransport, matchesWildcard } from "../../src/model/server.ts";
import { formatTemplate, parseTyped } from "../../src/model/template.ts";

test.each([
  ["${A}", [{ variable: "A" }]],
  ["x${A:-d}y", ["x", { variable: "A", fallback: "d" }, "y"]],
  ["${A:-}", [{ variable: "A", fallback: "" }]],
  ["$A", [{ variable: "A" }]],
  ["Bearer $T", ["Bearer ", { variable: "T" }]],
  ["${secret:db.main}", [{ secret: "db.main" }]],
  ["pa$word", ["pa$word"]],
  ["$A/b", ["$A/b"]],
  ["${env:A}", ["${env:A}"]],
  ["$5", ["$5"]],
  ["", []],
])("on the command line, %j means %j", (text, parts) => {
  expect(parseTyped(text)).toEqual(parts);
});

test.each([
  ["a*", "abc", true],
  ["*c", "abc", true],
  ["a*b*c", "abc", true],
  ["ab*bc", "abc", false],
  ["a.c", "abc", false],
])("%s against %s is %s", (pattern, text, matches) => {
  expect(matchesWildcard(pattern, text)).toBe(matches);
});

test.each([
  ["https://x.test/sse", "sse"],
  ["https://x.test/sse/?k=1", "sse"],
  ["https://x.test/mcp?next=/sse", "http"],
  ["https://x.test/lasse", "http"],
])("%s is taken for %s", (url, transport) => {
  expect(guessTransport(url)).toBe(transport);
});

test("parsing typed text loses no character, and spells back as the same template", () => {
  const units = fc.constantFrom("$", "{", "}", "${", ":-", "A", "b_1", "secret:", "Bearer ", "\\", "\n", "é");
  fc.assert(
    fc.property(fc.string({ unit: units, maxLength: 14 }), (text) => {
      const parts = parseTyped(text);
      const spelled = formatTemplate(parts);
      expect([text, text.replace(/(?<=^|Bearer )\$(\w+)$/, "${$1}")]).toContain(spelled);
      // Braces around a final $A can close a default that was left open.
      if (!/:-[^}]*$/.test(text)) expect(parseTyped(spelled)).toEqual(parts);
      expect(parts).not.toContain("");
    }),
  );
});
