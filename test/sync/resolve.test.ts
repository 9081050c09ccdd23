import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeData } from "../../src/sync/merge-data.ts";
import { AGENT_IDS, editServers, FILES, serversIn, setServers, texts } from "../support/configs.ts";
import { commit, git, tryGit } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

/** A repository in the middle of a merge that git could not finish. Each side is a list of commands or edits. */
async function merging(ours, theirs, command = "merge theirs") {
  const box = sandbox();
  const work = async (steps) => {
    for (const step of steps) await (typeof step === "string" ? box.mcpctl(step) : step(box));
    commit(box);
  };
  await work(["add s -e A=1 --exclude-tools first -- srv v1"]);
  git(box, "checkout --quiet -b theirs");
  await work(theirs);
  git(box, "checkout --quiet main");
  await work(ours);
  expect(tryGit(box, command).status).toBe(1);
  return box;
}

test.each(["merge theirs", "-c merge.conflictStyle=diff3 merge theirs", "rebase theirs"])(
  "servers that two branches added are both kept after `git %s`",
  async (command) => {
    const box = await merging(["add a --exclude-tools x -- a"], ["add b --exclude-tools y -- b"], command);
    expect(await box.mcpctl("sync")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("sync --resolve"),
    });
    expect(await box.mcpctl("sync --resolve")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("git add"),
    });
    for (const id of AGENT_IDS) expect(Object.keys(serversIn(box, id)).sort()).toEqual(["a", "b", "s"]);
    expect(box.data(".claude/settings.json").permissions.deny.sort()).toEqual([
      "mcp__a__x",
      "mcp__b__y",
      "mcp__s__first",
    ]);
    expect((await box.mcpctl("sync --check")).code).toBe(0);
  },
);

test("different fields of one server merge, with the comments and settings of both sides", async () => {
  const annotate = (box) => {
    box.write(
      FILES.project.codex,
      `${box.read(FILES.project.codex)}\n# why t is here\n[mcp_servers.t]\ncommand = "t"\nrequired = true\n`,
    );
    box.write(
      FILES.project.gemini,
      box.read(FILES.project.gemini).replace('"B": "2"', '// why B is set\n"B": "2"'),
    );
  };
  const box = await merging(
    ["add s --force -e A=1 -e C=3 --exclude-tools first,ours -- srv v2"],
    ["add s --force -e A=1 -e B=2 --exclude-tools first,theirs -- srv v1", annotate],
  );
  expect((await box.mcpctl("sync --resolve")).code).toBe(0);
  for (const id of AGENT_IDS) {
    expect(serversIn(box, id), id).toMatchObject({
      s: { args: ["v2"], env: { A: "1", B: "2", C: "3" } },
      t: {},
    });
  }
  expect(serversIn(box, "codex")).toMatchObject({
    s: { disabled_tools: ["first", "ours", "theirs"] },
    t: { required: true },
  });
  expect(texts(box).join()).toMatch(/why B is set[\s\S]*why t is here/);
});

test("an edit that was committed unsynced is still carried when the merge leaves its field alone", async () => {
  const unset = (box) => editServers(box, "gemini", (servers) => delete servers.s.env.B);
  const box = await merging(["add a -- a", "set s -e B=2", unset], ["add b -- b"]);
  expect((await box.mcpctl("sync --resolve")).code).toBe(0);
  for (const id of AGENT_IDS) expect(serversIn(box, id).s.env, id).toEqual({ A: "1" });
});

test("a preview changes nothing, and undo brings the markers back", async () => {
  const box = await merging(["add a -- a"], ["add b -- b"]);
  const before = texts(box);
  expect((await box.mcpctl("sync --resolve --dry-run")).stdout).toContain("-<<<<<<< HEAD");
  expect(texts(box)).toEqual(before);
  await box.mcpctl("sync --resolve");
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(texts(box)).toEqual(before);
});

test.each([
  ["one field changed in two ways", "add s --force -e A=1 -- srv v3", { name: "s", fields: ["args"] }],
  ["a server removed here and changed there", "remove s", { name: "s" }],
  ["a command that became a URL", "add s --force https://x.test/mcp", { name: "s" }],
])("%s is left to the user", async (_what, theirs, conflict) => {
  const box = await merging(["add s --force -e A=1 -- srv v2"], [theirs]);
  const before = texts(box);
  expect(await box.json("sync --resolve")).toMatchObject({ code: 1, changes: [], conflicts: [conflict] });
  expect(texts(box)).toEqual(before);
});

test("the advice on a real clash does not have the user drop the other side's servers", async () => {
  const box = await merging(["add a -- a", "set s -e A=2"], ["add b -- b", "set s -e A=3"]);
  expect((await box.mcpctl("sync --resolve")).stdout).toContain("keeping what each side added");
});

test("a server that the two sides pinned to different agents is left to the user", async () => {
  const box = await merging(["pin s -a codex"], ["pin s -a claude"]);
  expect(await box.json("sync --resolve")).toMatchObject({
    code: 1,
    changes: [],
    conflicts: [{ name: "pins.s" }],
  });
});

/** An edit that sets keys beside the servers in a JSON file. */
const setting = (file, keys) => (box) => box.write(file, { ...box.data(file), ...keys });

/** The number of the first line that has `text`. */
const lineWith = (box, file, text) =>
  box
    .read(file)
    .split("\n")
    .findIndex((line) => line.includes(text)) + 1;

test.each(["merge theirs", "-c merge.conflictStyle=diff3 merge theirs"])(
  "a setting that is no server's, changed in two ways, is shown with file, line and values after `git %s`",
  async (command) => {
    const file = FILES.project.gemini;
    const excluding = (name) => [
      "set s -e A=2",
      `add ${name} -- ${name}`,
      setting(file, { mcp: { excluded: [name] } }),
    ];
    const box = await merging(excluding("a"), excluding("b"), command);
    const line = lineWith(box, file, '"excluded"');
    const { code, stdout } = await box.mcpctl("sync --resolve");
    expect([code, ...stdout.split("\n", 3)]).toEqual([
      1,
      "conflict mcp.excluded (project)",
      `  ${file}:${line}  ours    ["a"]`,
      expect.stringMatching(/^ +theirs {2}\["b"\]$/),
    ]);
    expect((await box.json("sync --resolve")).conflicts).toMatchObject([
      { name: "mcp.excluded", file: box.path(file), line, values: { ours: '["a"]', theirs: '["b"]' } },
    ]);
  },
);

test("a setting that one side deleted is found in the other's lines", async () => {
  const file = FILES.project.gemini;
  const box = sandbox({ [file]: { theme: "old", mcpServers: {} } });
  commit(box);
  git(box, "checkout --quiet -b theirs");
  setting(file, { theme: "light" })(box);
  commit(box);
  git(box, "checkout --quiet main");
  setting(file, { theme: undefined })(box);
  commit(box);
  tryGit(box, "merge theirs");
  expect((await box.json("sync --resolve")).conflicts).toMatchObject([
    { name: "theme", line: lineWith(box, file, "light"), values: { ours: null, theirs: '"light"' } },
  ]);
});

test("one key that clashes in two files is shown for each, without its secret", async () => {
  const files = [".claude/settings.json", FILES.project.gemini];
  const passwords = (value) => files.map((file) => setting(file, { env: { DB_PASSWORD: value } }));
  const box = await merging(passwords("hunter-one"), passwords("hunter-two"));
  const { conflicts, stdout } = await box.json("sync --resolve");
  expect(conflicts.map(({ file }) => file)).toEqual(files.map((file) => box.path(file)));
  expect(stdout + (await box.mcpctl("sync --resolve")).stdout).not.toContain("hunter");
});

test("a key of an entry that only its agent knows is shown with its values too", async () => {
  const describing = (description) => (box) =>
    editServers(box, "gemini", ({ s }) => Object.assign(s, { description }));
  const box = await merging([describing("mine")], [describing("yours")]);
  expect((await box.json("sync --resolve")).conflicts).toMatchObject([
    { name: "mcpServers.s.description", values: { ours: '"mine"', theirs: '"yours"' } },
  ]);
});

test("a field that only one side changed is not shown in place of such a key", async () => {
  const describing = (description) => (box) =>
    editServers(box, "gemini", ({ s }) => Object.assign(s, { description }));
  const box = await merging([describing("mine"), "set s -e A=2"], [describing("yours")]);
  expect((await box.json("sync --resolve")).conflicts).toMatchObject([{ name: "mcpServers.s.description" }]);
});

test("an edit made since the merge stopped is not overwritten", async () => {
  const box = await merging(["add a -- a"], ["add b -- b"]);
  box.write(".mcp.json", box.read(".mcp.json").replace('"v1"', '"by hand"'));
  expect(await box.mcpctl("sync --resolve")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("edited since"),
  });
  expect(box.read(".mcp.json")).toContain("by hand");
});

test("nor is a line that has been deleted since", async () => {
  const box = await merging(["add a -- a"], ["add b -- b"]);
  box.write(".mcp.json", box.read(".mcp.json").replace(/.*"A": "1"\n/, ""));
  expect((await box.mcpctl("sync --resolve")).stderr).toContain("edited since");
});

test("lines that both sides moved are not taken for an edit", async () => {
  const entry = (command, version, value) => ({ command, args: [version], env: value && { X: value } });
  const writing = (mcpServers) => (box) => {
    box.write(".mcp.json", { mcpServers });
    for (const id of ["gemini", "codex"]) setServers(box, id, {});
  };
  const c = entry("c", "v3", "1");
  const box = sandbox();
  writing({ a: entry("a", "v2"), b: entry("b", "v1", "2"), c })(box);
  commit(box);
  git(box, "checkout -b theirs");
  writing({ a: entry("a", "v3"), b: entry("b", "v2", "2") })(box);
  commit(box);
  git(box, "checkout main");
  writing({ a: entry("a", "v3", "1"), c })(box);
  commit(box);
  tryGit(box, "merge theirs");
  expect(await box.json("sync --resolve")).toMatchObject({ code: 1, errors: [], conflicts: [{ name: "b" }] });
});

test("a conflict is resolved even where git's own part of the merge has a table twice", async () => {
  const table = (name) => `[mcp_servers.${name}]\ncommand = "${name}"\nargs = ["v1"]\n\n`;
  const middle = ["k", "l", "m"].map((name) => table(name)).join("");
  const box = sandbox();
  const save = (text) => {
    box.write(FILES.project.codex, text);
    commit(box);
  };
  save(middle);
  git(box, "checkout -b theirs");
  save(table("both") + middle + table("theirs"));
  git(box, "checkout main");
  save(middle.replace("[mcp_servers.m]", `${table("both")}[mcp_servers.m]`) + table("ours"));
  expect(tryGit(box, "merge theirs").status).toBe(1);
  expect(await box.json("sync --resolve")).toMatchObject({ code: 0, errors: [] });
  expect(Object.keys(serversIn(box, "codex")).sort()).toEqual(["both", "k", "l", "m", "ours", "theirs"]);
});

test("with nothing to resolve, it is a plain sync", async () => {
  const box = sandbox();
  editServers(box, "claude", (servers) => Object.assign(servers, { s: { command: "srv" } }));
  expect(await box.json("sync --resolve")).toMatchObject({ code: 0, changes: { length: 2 } });
});

test("the merge of data keeps each side's change, or names it as a conflict", () => {
  const keys = fc.constantFrom("a", "b", "c");
  const table = fc.dictionary(keys, fc.dictionary(keys, fc.constantFrom(1, 2), { noNullPrototype: true }), {
    noNullPrototype: true,
  });
  const never = () => false;
  fc.assert(
    fc.property(table, table, table, keys, keys, (ancestor, ours, theirs, outer, inner) => {
      const { merged, conflicts } = mergeData(ancestor, ours, theirs, never, never);
      const [old, own, other, result] = [ancestor, ours, theirs, merged].map((data) => data[outer]?.[inner]);
      const isContested = own !== old && other !== old && own !== other;
      expect(conflicts.some((path) => path.join() === `${outer},${inner}`)).toBe(isContested);
      if (!isContested) expect(result).toBe(own === old ? other : own);
    }),
  );
});

/** Two branches give Codex the server `t`, one above `s` and one below, which git merges without a conflict. */
async function mergedTwice(ours, theirs) {
  const box = sandbox();
  await box.mcpctl("add s -e A=1 -- srv v1");
  commit(box);
  const text = box.read(FILES.project.codex);
  git(box, "checkout --quiet -b theirs");
  box.write(FILES.project.codex, `${text}\n# theirs\n[mcp_servers.t]\n${theirs}\n`);
  commit(box);
  git(box, "checkout --quiet main");
  box.write(FILES.project.codex, `[mcp_servers.t]\n${ours}\n\n${text}`);
  commit(box);
  git(box, "merge --quiet --no-edit theirs");
  return box;
}

test("a table that a clean merge left twice becomes one, and an undo brings both back", async () => {
  const box = await mergedTwice(
    'command = "t"\n[mcp_servers.t.env]\nA = "1"',
    'command = "t" # why t\nrequired = true\n[mcp_servers.t.env]\nB = "2"',
  );
  const before = box.read(FILES.project.codex);
  expect((await box.mcpctl("sync")).stderr).toContain("--resolve");
  expect((await box.mcpctl("sync --resolve")).code).toBe(0);
  expect(serversIn(box, "codex").t).toEqual({ command: "t", required: true, env: { A: "1", B: "2" } });
  expect(box.read(FILES.project.codex)).toMatch(/# theirs.*# why t/s);
  expect(serversIn(box, "claude").t.env).toEqual({ A: "1", B: "2" });
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(box.read(FILES.project.codex)).toBe(before);
});

test.each([
  [
    'command = "theirs"',
    { name: "mcp_servers.t.command", line: 2, values: { first: '"ours"', second: '"theirs"' } },
  ],
  ['url = "https://example.com/mcp"', { name: "mcp_servers.t", line: 1 }],
])("two tables of one name that disagree are left as they are: %s", async (theirs, conflict) => {
  const box = await mergedTwice('command = "ours"', theirs);
  const before = texts(box);
  expect(await box.json("sync --resolve")).toMatchObject({
    code: 1,
    conflicts: [conflict],
  });
  expect(texts(box)).toEqual(before);
});

test.each([
  ["both have", 'command = "redis-cli"'],
  ["one has", ""],
])("two tables of one name hide a password that is known by the command that %s", async (_who, command) => {
  const box = await mergedTwice(
    'command = "redis-cli"\nargs = ["-a", "hunter-one"]',
    `${command}\nargs = ["-a", "hunter-two"]`,
  );
  const { stdout } = await box.mcpctl("sync --resolve");
  expect(stdout).toContain("mcp_servers.t.args");
  expect(stdout).not.toContain("hunter");
});

test("a server's `env` table that two branches added in different places is joined", async () => {
  const env = (line) => `[mcp_servers.t.env]\n${line}\n`;
  const server = (name) => `[mcp_servers.${name}]\ncommand = "${name}"\n`;
  const box = sandbox({ [FILES.project.codex]: server("t") + env('A = "1"') + server("s") + env('B = "2"') });
  expect(await box.json("sync --resolve")).toMatchObject({ code: 0, conflicts: [] });
  expect(serversIn(box, "codex").t).toEqual({ command: "t", env: { A: "1", B: "2" } });
});

test.each([
  ['command = "t"\nargs = ["a"]', 'args = ["b"]', ["mcp_servers.t.args"]],
  ['args = ["a"]', 'command = "t"', []],
  ['url = "https://example.com/mcp"', 'args = ["a"]', ["mcp_servers.t"]],
])(
  "a table that is only part of an entry clashes only where it must: %j, %j",
  async (ours, theirs, names) => {
    const box = await mergedTwice(ours, theirs);
    expect((await box.json("sync --resolve")).conflicts.map(({ name }) => name)).toEqual(names);
  },
);
