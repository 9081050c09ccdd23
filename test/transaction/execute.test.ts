import {
  chmodSync,
  chownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { execute } from "../../src/transaction/execute.ts";
import { history } from "../../src/transaction/history.ts";
import { prepare } from "../../src/transaction/prepare.ts";
import { Snapshot } from "../../src/transaction/snapshot.ts";
import { sandbox } from "../support/sandbox.ts";
import { adding, change, fileIn, item, leftovers, planOf, STATE, set, write } from "./plans.ts";

const modeOf = (box, path) => statSync(box.path(path)).mode & 0o777;
const names = (box, path) => Object.keys(box.data(path).servers);

test("mode, owner and links stay, and what is private is created so", async () => {
  const box = sandbox({ "real/a.json": {} });
  chmodSync(box.path("real/a.json"), 0o664);
  if (process.getuid() === 0) chownSync(box.path("real/a.json"), 1234, 5678);
  const { uid, gid } = statSync(box.path("real/a.json"));
  symlinkSync("real/a.json", box.path("a.json"));
  symlinkSync("later/b.json", box.path("dangling.json"));
  await write(
    box,
    ["a.json", "dangling.json", "~/.agent/c.toml"].map((path) => adding(fileIn(box, path), "x")),
  );

  for (const path of ["real/a.json", "later/b.json", "~/.agent/c.toml"])
    expect(names(box, path)).toEqual(["x"]);
  for (const path of ["a.json", "dangling.json"])
    expect(lstatSync(box.path(path)).isSymbolicLink()).toBe(true);
  expect(statSync(box.path("a.json"))).toMatchObject({ uid, gid });
  const modes = ["a.json", "~/.agent/c.toml", STATE, `${STATE}/journal/1.json`].map((path) =>
    modeOf(box, path),
  );
  expect(modes).toEqual([0o664, 0o600, 0o700, 0o600]);
  expect(leftovers(box)).toEqual([]);
});

test.each([{ "a.json": {} }, {}])("two paths to one file keep both edits (%j)", async (files) => {
  const box = sandbox(files);
  symlinkSync("a.json", box.path("link.json"));
  await write(box, [adding(fileIn(box, "a.json"), "x"), adding(fileIn(box, "link.json"), "y")]);
  expect(names(box, "a.json")).toEqual(["x", "y"]);
});

test("a read-only file stops the whole plan", async () => {
  const box = sandbox({ "a.json": "{}", "b.json": "{}" });
  chmodSync(box.path("b.json"), 0o444);
  const changes = ["a.json", "new/c.json", "b.json"].map((path) => adding(fileIn(box, path), "x"));
  await expect(write(box, changes)).rejects.toMatchObject({
    message: "this file is read-only",
    position: { file: box.path("b.json") },
  });
  expect([box.read("a.json"), box.read("b.json"), box.exists("new")]).toEqual(["{}", "{}", false]);
  expect([history(box.host), leftovers(box)]).toEqual([[], []]);
});

test("a restriction is written before its server and lifted after it, even within one file", () => {
  const box = sandbox({ "rules.json": { deny: ["old"] } });
  const [rules, servers] = [fileIn(box, "rules.json"), fileIn(box, "a.json")];
  const edits = [
    item("remove-item", rules, ["deny"], "old", "last"),
    set(servers, ["x"], 1),
    item("add-item", rules, ["deny"], "new", "first"),
  ];
  const { writes } = prepare(new Snapshot(), planOf([change("x", edits)]));
  expect(writes.map(({ text }) => JSON.parse(text))).toEqual([
    { deny: ["old", "new"] },
    { x: 1 },
    { deny: ["new"] },
  ]);
});

test("a restriction that a plan lifts and then adds again stays", async () => {
  const box = sandbox({ "rules.json": { deny: ["a"] } });
  const rules = fileIn(box, "rules.json");
  const edits = [
    item("remove-item", rules, ["deny"], "a", "last"),
    item("add-item", rules, ["deny"], "a", "first"),
  ];
  await write(box, [change("x", edits)]);
  expect(box.data("rules.json")).toEqual({ deny: ["a"] });
});

test("a file that changes after it was read is planned again", async () => {
  const box = sandbox({ "a.json": '{"n":1}' });
  const file = fileIn(box, "a.json");
  await execute(box.host, "copy", (snapshot) => {
    const { n } = snapshot.read(file).data;
    if (n < 3) box.write("a.json", `{"n":${n + 1}}`);
    return planOf([change("x", [set(file, ["copy"], n)])]);
  });
  expect(box.data("a.json")).toEqual({ n: 3, copy: 3 });
  expect(history(box.host)).toHaveLength(1);
});

test("a file that never stops changing is given up on", async () => {
  const box = sandbox({ "a.json": {} });
  const file = fileIn(box, "a.json");
  let n = 0;
  const planner = (snapshot) => {
    snapshot.read(file);
    box.write("a.json", { n: ++n });
    return planOf([adding(file, "x")]);
  };
  await expect(execute(box.host, "add x", planner)).rejects.toThrow(/keeps changing/);
  expect([box.data("a.json"), leftovers(box)]).toEqual([{ n }, []]);
});

test("an empty plan writes nothing, and bookkeeping alone makes no history", async () => {
  const box = sandbox();
  await write(box, []);
  expect(readdirSync(box.path(STATE))).toEqual([]);
  await write(box, [], [{ ...set(fileIn(box, `${STATE}/base.json`), ["servers", "x"], 1), name: "x" }]);
  expect([names(box, `${STATE}/base.json`), history(box.host), leftovers(box)]).toEqual([["x"], [], []]);
});

test("an agent's lock, beside the link, is waited for until it is released or stale", async () => {
  const box = sandbox({ "real.json": "{}" });
  symlinkSync("real.json", box.path("a.json"));
  const file = fileIn(box, "a.json", { hasOwnLock: true });
  mkdirSync(box.path("a.json.lock"));
  const writing = write(box, [adding(file, "x")]);
  await sleep(300);
  expect(box.read("a.json")).toBe("{}");
  box.write("a.json", { servers: { native: {} } });
  rmdirSync(box.path("a.json.lock"));
  await writing;

  mkdirSync(box.path("a.json.lock"));
  utimesSync(box.path("a.json.lock"), 1, 1);
  await write(box, [adding(file, "y")]);
  expect([names(box, "a.json"), leftovers(box)]).toEqual([["native", "x", "y"], []]);
});

test.each([
  ["{ cut sh", /damaged/],
  ['{"version":1}', /damaged/],
  ['{"version":2}', /newer version/],
])("a pending record %s is kept, and the way on is given", async (text, cause) => {
  const pending = `${STATE}/journal/pending.json`;
  const box = sandbox({ [pending]: text });
  await expect(write(box, [adding(fileIn(box, "a.json"), "x")])).rejects.toMatchObject({
    message: expect.stringMatching(cause),
    hint: expect.stringMatching(/move the file away/i),
    position: { file: box.path(pending) },
  });
  expect([box.read(pending), box.exists("a.json")]).toEqual([text, false]);
});

test("a value of the wrong type in the way is reported with its file", async () => {
  const box = sandbox({ ".claude/settings.json": { permissions: { deny: "all" } } });
  const { code, stderr } = await box.mcpctl("add s --exclude-tools rm -- srv");
  expect(stderr).toContain('.claude/settings.json: cannot write to "permissions.deny"');
  expect([code, box.exists(".mcp.json")]).toEqual([2, false]);
});
