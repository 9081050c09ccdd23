import { expect, test } from "vitest";
import { MAX_DEPTH, MAX_FILE_BYTES } from "../../src/formats/parse.ts";
import { UserError } from "../../src/model/errors.ts";
import { errorOf, parse } from "./helpers.ts";

test("reports the first of each syntax extension and keeps the byte order mark", () => {
  const text = '\uFEFF{ // one\n  "a": ["//", 1,], /* two */\n}';
  expect(parse("json", Buffer.from(text))).toMatchObject({
    text,
    data: { a: ["//", 1] },
    extensions: [
      { kind: "bom", line: 1, column: 1 },
      { kind: "comment", line: 1, column: 3 },
      { kind: "trailing-comma", line: 2, column: 16 },
    ],
  });
});

test.each([
  ["after a string with escapes", '"\\"],\\\\"', '"],\\'],
  ["before a comment", "1", 1, " /* ] */ "],
  ["after more items than a survey passes at once", `${'"[",'.repeat(5000)}2`, 2],
])("finds a trailing comma %s", (_place, items, last, gap = "") => {
  const { data, extensions } = parse("json", `{"a":[${items},${gap}]}`);
  expect(data.a.at(-1)).toBe(last);
  expect(extensions).toContainEqual({ kind: "trailing-comma", line: 1, column: items.length + 7 });
});

test.each(["json", "toml"])("a blank %s file is empty", (format) => {
  for (const text of ["", " \r\n"]) {
    expect(parse(format, Buffer.from(text))).toMatchObject({ data: {}, extensions: [{ kind: "empty" }] });
  }
});

test.each([
  ["json", '{"__proto__": {"x": 1}}'],
  ["toml", "[__proto__]\nx = 1"],
])("__proto__ is a key in %s", (format, text) => {
  expect(Object.entries(parse(format, text).data)).toEqual([["__proto__", { x: 1 }]]);
});

// biome-ignore format: one case a line
test.each([
  ["json", '{\n<<<<<<< HEAD\n"a": "SECRET"\n}', "2:1", "merge conflict"],
  ["json", '{"a": “SECRET”}', "1:7", "smart quote (U+201C)"],
  ["json", '{"a":\u00A0"SECRET"}', "1:6", "non-breaking space"],
  ["json", '{\u200B"a": "SECRET"}', "1:2", "invisible character (U+200B)"],
  ["json", '{"a": "C:\\SECRET"}', "1:10", "Windows path"],
  ["json", '{"a": "SECRET"\n "b": 1}', "2:2", "comma"],
  ["json", '{"a": "SECRET', "1:14", "truncated"],
  ["json", '{"a": {"b": 1}\n', "1:15", "truncated"],
  ["json", '{"a": "SECRET\n}', "1:7", "not closed"],
  ["json", '{"a": SECRET}', "1:7", "expected a value"],
  ["json", "{'a': 1}", "1:2", "single-quoted"],
  ["json", '{"a": [,]}', "1:8", "value is missing"],
  ["json", '{"a": 1}}', "1:9", "more text"],
  ["json", "{} /* SECRET", "1:4", "more text"],
  ["json", "\n[1]", "2:1", "not an object"],
  ["toml", 'a = 1\n<<<<<<< HEAD\nb = "SECRET"', "2:1", "merge conflict"],
  ["toml", "\uFEFFa = “SECRET”", "1:5", "smart quote"],
  ["toml", 'a = "D:\\work\\SECRET"', "1:8", "Windows path"],
  ["toml", 'a = "C:\\Users\\SECRET"', "1:8", "Windows path"],
  ["toml", '[m.s]\na = "SECRET"\n\n[m."s"]', "4:1", "table is defined twice, on lines 1 and 4"],
  ["toml", "[s]\nh = {}\n[s.h]", "3:1", "on lines 2 and 3"],
  ["toml", '[s]\na = 1\n a = "SECRET"', "3:2", "key is defined twice, on lines 2 and 3"],
  ["toml", 'a = ["SECRET" "b"]', "1:15", "comma"],
  ["toml", 'a = "SECRET\nb = 1', "1:12", "not closed"],
  ["toml", 'a = ["SECRET",\n', "1:15", "truncated"],
  ["toml", 'a = ["SECRET",\n[m.s]', "2:2", "array above"],
  ["toml", "a = 1\rb = 2\r", "1:6", "bare carriage return"],
  ["json", "```json\n{}\n```", "1:1", "Markdown code fence"],
  ["toml", "a = SECRET", "1:5", "expected a value"],
  ["toml", "[m.my SECRET]", "1:7", "key or table name"],
])("%s %j is refused at %s: %s", (format, text, place, cause) => {
  const error = errorOf(() => parse(format, text));
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(cause);
  expect(`${error.position.line}:${error.position.column}`).toBe(place);
  expect(error.hint).toBeTruthy();
  expect(error.stack + error.hint).not.toContain("SECRET");
});

test.each([
  ["UTF-16", 1, Buffer.from("\uFEFF{}", "utf16le")],
  ["UTF-16", 1, Buffer.from("{}", "utf16le").swap16()],
  ["not valid UTF-8", 2, Buffer.from('{\n"é": 1}', "latin1")],
])("names the encoding: %s", (cause, line, bytes) => {
  expect(errorOf(() => parse("json", bytes))).toMatchObject({
    message: expect.stringContaining(cause),
    position: { line },
  });
});

test.each([
  ["json", (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`],
  ["toml", (depth) => `a = ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}`],
  ["toml", (depth) => `${"a.".repeat(depth - 1)}a = 1`],
])("%s nesting is limited", (format, nest) => {
  expect(parse(format, nest(MAX_DEPTH)).data).toHaveProperty("a");
  for (const depth of [MAX_DEPTH + 1, 100_000])
    expect(() => parse(format, nest(depth))).toThrow("nested deeper");
});

test("size is limited", () => {
  expect(() => parse("json", new Uint8Array(MAX_FILE_BYTES + 1))).toThrow("128 MiB");
});
