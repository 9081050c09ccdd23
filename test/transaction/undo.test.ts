import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { history } from "../../src/transaction/history.ts";
import { Snapshot } from "../../src/transaction/snapshot.ts";
import { planUndo } from "../../src/transaction/undo.ts";
import { sandbox } from "../support/sandbox.ts";
import {
  adding,
  change,
  fileIn,
  item,
  journalText,
  leftovers,
  STATE,
  set,
  undo,
  unset,
  write,
} from "./plans.ts";

const ORIGINALS = {
  "a.json":
    '\uFEFF{\r\n\t// mine\r\n\t"servers": {\r\n\t\t"a": { "command": "a" /* why */, "n": 1.0 },\r\n\t},\r\n\t"deny": ["a", "b", "c"]\r\n}',
  "b.toml": '# top\ndeny = ["a", "b"]\n\n# about a\n[servers.a]\ncommand = \'a\' # why\nn = 10.0\n',
};
const DENY = ["permissions", "deny"];

test("undoing any series of commands, one by one, restores every byte", async () => {
  const name = fc.constantFrom("a", "b", "__proto__");
  const edit = fc.tuple(
    fc.constantFrom("a.json", "b.toml", "new/c.json", "new/d.toml"),
    fc.nat(5),
    name,
    fc.nat(3),
  );
  const commands = fc.array(fc.array(edit, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(commands, async (series) => {
    const box = sandbox(ORIGINALS);
    const toChange = ([path, kind, name, n]) => {
      const file = fileIn(box, path);
      const edits = [
        set(file, ["servers", name], { command: `c${n}` }),
        set(file, ["servers", name, "n"], n),
        unset(file, ["servers", name]),
        item("add-item", file, DENY, name, "first"),
        item("remove-item", file, DENY, name, "last"),
        item("remove-item", file, ["deny"], name, "last"),
      ];
      return change(name, [edits[kind]]);
    };
    for (const edits of series) await write(box, edits.map(toChange));
    for (const _ of history(box.host)) expect((await undo(box)).refused).toEqual([]);
    for (const [path, text] of Object.entries(ORIGINALS)) expect(box.read(path)).toBe(text);
    expect(box.exists("new")).toBe(false);
    box.remove();
  });
  await fc.assert(property, { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 2) });
});

test("later native edits survive, and a changed entry is refused without blocking older records", async () => {
  const base = `${STATE}/base.json`;
  const box = sandbox();
  const file = fileIn(box, "a.json");
  const remember = (name) =>
    [["version"], ["servers", name]].map((path) => ({ ...set(fileIn(box, base), path, 1), name }));
  await write(box, [adding(file, "old")], remember("old"));
  await write(box, [adding(file, "x"), adding(file, "y")], [...remember("x"), ...remember("y")]);
  const native = { y: { command: "edited" }, z: { command: "z" } };
  box.write("a.json", { servers: { ...box.data("a.json").servers, ...native } });

  expect(await undo(box)).toMatchObject({
    record: { title: "add x" },
    changes: [{ name: "x", action: "remove" }],
    refused: [{ name: "y", reason: expect.stringMatching(/has changed/) }],
  });
  expect((await undo(box)).record.title).toBe("add old");
  expect(box.data("a.json")).toEqual({ servers: native });
  expect(box.data(base)).toEqual({ version: 1, servers: { y: 1 } });
  await expect(undo(box)).rejects.toThrow(/nothing to undo/);
  expect(history(box.host).slice(-2)).toMatchObject([
    { id: 2, undone: false, refused: true },
    { id: 1, undone: true },
  ]);
});

test("a wholly refused record is passed over, and can be tried again by its id", async () => {
  const box = sandbox({ "a.json": "{}" });
  await write(box, [adding(fileIn(box, "a.json"), "x")]);
  const written = box.read("a.json");
  box.write("a.json", "{ broken");
  expect((await undo(box)).refused[0].reason).toMatch(/cannot be read/);
  await expect(undo(box)).rejects.toThrow(/nothing to undo/);
  box.write("a.json", written);
  await undo(box, 1);
  expect(box.read("a.json")).toBe("{}");
  await expect(undo(box, 1)).rejects.toThrow(/already undone/);
});

test("an undo is undone by its id", async () => {
  const box = sandbox();
  await write(box, [adding(fileIn(box, "new/a.json"), "x")]);
  const written = box.read("new/a.json");
  await undo(box);
  await undo(box, 2);
  expect(box.read("new/a.json")).toBe(written);
  await undo(box);
  expect(box.exists("new/a.json")).toBe(false);
});

test("a field is not put back into an entry that has gone", async () => {
  const box = sandbox({ "a.json": { servers: { x: { command: "x", off: true } } } });
  await write(box, [change("x", [unset(fileIn(box, "a.json"), ["servers", "x", "off"])])]);
  box.write("a.json", { servers: {} });
  expect((await undo(box)).refused).toHaveLength(1);
  expect(box.data("a.json")).toEqual({ servers: {} });
});

test("a lifted restriction comes back first", async () => {
  const box = sandbox({ "a.json": { servers: { x: {} } }, "rules.json": { deny: ["x"] } });
  const [servers, rules] = [fileIn(box, "a.json"), fileIn(box, "rules.json")];
  await write(box, [
    change("x", [unset(servers, ["servers", "x"]), item("remove-item", rules, ["deny"], "x", "last")]),
  ]);
  expect(planUndo(box.host, new Snapshot()).changes[0].edits).toContainEqual(
    item("add-item", rules, ["deny"], "x", "first"),
  );
});

test("values that JSON lacks come back through the journal", async () => {
  const box = sandbox({
    "a.toml": '[servers.x]\nbig = 9007199254740993\nday = 2020-01-02\nfar = inf\ntext = "\\u0000b1"\n',
  });
  const file = fileIn(box, "a.toml");
  const entry = () => new Snapshot().read(file).data.servers.x;
  const original = entry();
  await write(box, [change("x", [unset(file, ["servers", "x"])])]);
  box.write("a.toml", "native = true\n");
  await undo(box);
  expect(entry()).toEqual(original);
});

test("a forgotten value leaves the journal, and its change cannot be undone", async () => {
  const box = sandbox();
  const file = fileIn(box, "a.json");
  await write(box, [adding(file, "other", { command: "some-command" })]);
  await write(box, [adding(file, "x", { command: "some-command", env: { TOKEN: 'hun"ter2' } })]);
  const fixed = { command: "some-command", env: { TOKEN: "${TOKEN}" } };
  await write(box, [{ ...adding(file, "x", fixed), forgetsOldValues: true }]);
  expect(journalText(box)).not.toContain("ter2");
  expect(history(box.host).map(({ title }) => title)).toEqual(["add x", "add x", "add other"]);
  expect((await undo(box)).refused[0].reason).toMatch(/secret/);
  expect(box.data("a.json").servers.x).toEqual(fixed);
});

test.each(['{ "a": 1 }\n', '{ "permissions": {} }\n', '{ "permissions": { "deny": [] } }\n'])(
  "adding items and removing them restores %j",
  async (text) => {
    const box = sandbox({ "a.json": text });
    for (const kind of ["add-item", "remove-item"]) {
      for (const name of ["x", "y"])
        await write(box, [change(name, [item(kind, fileIn(box, "a.json"), DENY, name)])]);
    }
    expect(box.read("a.json")).toBe(text);
  },
);

test("the journal is bounded, and sets aside what it cannot read", async () => {
  const box = sandbox({ [`${STATE}/journal/1.json`]: '{"version":2}' });
  const file = fileIn(box, "a.json");
  expect(history(box.host)[0].title).toMatch(/newer version/);
  await expect(undo(box)).rejects.toThrow(/newer version/);
  for (let n = 0; n < 105; n++) await write(box, [adding(file, "x", { n })]);
  expect(history(box.host)).toHaveLength(100);
  expect(box.read(`${STATE}/journal/1.json.unreadable`)).toBe('{"version":2}');

  for (const letter of "abcdefgh") await write(box, [adding(file, "x", { text: letter.repeat(2 ** 21) })]);
  expect(journalText(box).length).toBeLessThan(2 ** 24);
  expect(leftovers(box)).toEqual([]);
});

test("a record holds no copy of the file, and needs no other state", async () => {
  const box = sandbox({ "a.json": { history: "x".repeat(100_000) } });
  const original = box.read("a.json");
  const base = fileIn(box, `${STATE}/base.json`);
  await write(box, [adding(fileIn(box, "a.json"), "x")], [{ ...set(base, ["servers", "x"], 1), name: "x" }]);
  expect(journalText(box).length).toBeLessThan(3000);
  rmSync(base.path);
  await undo(box);
  expect([box.read("a.json"), readdirSync(box.path(STATE))]).toEqual([original, ["journal"]]);
});

test("a large file gets its bytes back, unless it has changed", async () => {
  const textWith = (letter) =>
    `{"servers": {"a": /* why */ {}, "b": {}}, "history": "${letter.repeat(9 * 2 ** 20)}"}`;
  const box = sandbox({ "a.json": textWith("x") });
  const removal = [change("a", [unset(fileIn(box, "a.json"), ["servers", "a"])])];
  await write(box, removal);
  await undo(box);
  expect(box.read("a.json") === textWith("x")).toBe(true);

  await write(box, removal);
  box.write("a.json", ` ${box.read("a.json").replace("xx", "y")}`);
  await undo(box);
  expect(box.data("a.json").servers).toEqual({ a: {}, b: {} });
});

test("the comments in a large entry come back", async () => {
  const text = `{"servers": {"a": {/* why */ "note": "${"x".repeat(2 ** 21)}"}, "b": {}}}`;
  const box = sandbox({ "a.json": text });
  await write(box, [change("a", [unset(fileIn(box, "a.json"), ["servers", "a"])])]);
  await undo(box);
  expect(box.read("a.json") === text).toBe(true);
});

test("a record with the digest that the first release kept of a large file undoes to the byte", async () => {
  const text = '{"servers": {"a": /* why */ {}, "b": {}}}';
  const box = sandbox({ "a.json": text });
  await write(box, [change("a", [unset(fileIn(box, "a.json"), ["servers", "a"])])]);
  const record = box.data(`${STATE}/journal/1.json`);
  record.files[0].digest = createHash("sha256").update(box.read("a.json")).digest("hex");
  box.write(`${STATE}/journal/1.json`, record);
  await undo(box);
  expect(box.read("a.json")).toBe(text);
});

test.each([
  ["b.toml", "above", (text) => `model = "mine"\n${text}`],
  ["b.toml", "below", (text) => `${text}\n[servers.z]\ncommand = "z"\n`],
  ["a.json", "above", (text) => text.replace("// mine", "// mine, and more")],
  ["a.json", "below", (text) => text.replace('"c"]', '"c", "d"]')],
])("a removed entry gets its comments back in %s, after an edit %s it", async (path, _, edit) => {
  const box = sandbox(ORIGINALS);
  await write(box, [change("a", [unset(fileIn(box, path), ["servers", "a"])])]);
  box.write(path, edit(box.read(path)));
  expect((await undo(box)).refused).toEqual([]);
  expect(box.read(path)).toBe(edit(ORIGINALS[path]));
});

test.each([
  ["b.toml", '# top\n\n[servers.a]\ncommand = "a" # why\n\n# about z\n[servers.z]\ncommand = "z"\n'],
  [
    "a.json",
    '// top\n{"servers": {\n  "p": {},\n  // about a\n  "a": {}, // why\n  // about z\n  "z": {}\n}}\n',
  ],
])("a removed entry does not return into a comment or indentation of %s", async (path, text) => {
  const edit = (original) => original.replace("top", "t");
  const box = sandbox({ [path]: text });
  await write(box, [change("a", [unset(fileIn(box, path), ["servers", "a"])])]);
  box.write(path, edit(box.read(path)));
  await undo(box);
  expect(box.read(path)).toBe(edit(text));
});
