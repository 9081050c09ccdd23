import { expect, test } from "vitest";
import { AGENT_IDS, editServers, serversIn, setServers, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const holders = (box, scope) => AGENT_IDS.filter((id) => serversIn(box, id, scope).s);
const statesOf = async (box) => (await box.json("list")).servers.map(({ state }) => state);
const expectInSync = async (box, options) =>
  expect(await box.json("sync --check", options)).toMatchObject({ code: 0, changes: [] });

test.each([
  ["project", "user"],
  ["user", "project"],
])("from %s to %s, own settings, restrictions and the off state go along", async (from, to) => {
  const box = sandbox();
  await box.mcpctl(`add s -s ${from} --exclude-tools a.b --description Mine -- srv`);
  editServers(box, "codex", ({ s }) => Object.assign(s, { required: true }), from);
  await box.mcpctl("disable s");
  const before = AGENT_IDS.map((id) => serversIn(box, id, from));
  expect((await box.mcpctl(`move s --from ${from} --to ${to}`)).code).toBe(0);
  expect(AGENT_IDS.map((id) => serversIn(box, id, to))).toEqual(before);
  expect(box.data(`${to === "user" ? "~/" : ""}.claude/settings.json`).permissions.deny).toEqual([
    "mcp__s__a_b",
  ]);
  expect([holders(box, from), await statesOf(box)]).toEqual([[], ["disabled", "disabled", "disabled"]]);
  await expectInSync(box);
});

test("a server that the user refused in Claude does not start in its new scope", async () => {
  const box = sandbox({ ".claude/settings.local.json": { disabledMcpjsonServers: ["s"] } });
  await box.mcpctl("add s -a claude -- srv");
  await box.mcpctl("move s --from project --to local");
  expect(await statesOf(box)).toEqual(["disabled"]);
});

test("a restriction in the project's settings follows the server into other projects", async () => {
  const box = sandbox({ ".claude/settings.local.json": { permissions: { deny: ["mcp__s__drop"] } } });
  await box.mcpctl("add s -- srv");
  await box.mcpctl("move s --from project --to user");
  expect(box.data("~/.claude/settings.json").permissions.deny).toEqual(["mcp__s__drop"]);
  await expectInSync(box);
});

test("auto-approval stays out of shared files, and follows into private ones", async () => {
  const box = sandbox();
  await box.mcpctl("add s --trust -- srv");
  await box.mcpctl("move s --from project --to user");
  expect([
    box.data("~/.claude/settings.json").permissions.allow,
    serversIn(box, "gemini", "user").s.trust,
  ]).toEqual([["mcp__s"], true]);
  expect((await box.mcpctl("move s --from user --to project")).stdout).toContain(
    "auto-approval was left out",
  );
  expect([...texts(box), box.read(".claude/settings.json")].join()).not.toMatch(/trust|approve|mcp__s/);
});

test.each([
  ["gemini", { command: "srv", env: { API_KEY: "hunter2hunter2" } }],
  ["gemini", { httpUrl: "https://x.test", oauth: { clientSecret: "hunter2hunter2" } }],
  ["codex", { command: "srv", args: 1 }],
])("nothing moves when %s's %j cannot", async (id, entry) => {
  const box = sandbox();
  await box.mcpctl("add s -s user -- srv");
  setServers(box, id, { s: entry }, "user");
  const before = texts(box, "user");
  const { code, stdout } = await box.mcpctl("move s --from user --to project");
  expect([code, texts(box, "user"), holders(box, "project"), stdout.includes("hunter2")]).toEqual([
    1,
    before,
    [],
    false,
  ]);
});

test("local scope involves Claude only, and sync then leaves the rest alone", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- srv");
  await box.mcpctl("move s --from project --to local");
  expect(holders(box, "project")).toEqual(["gemini", "codex"]);
  await expectInSync(box);
  await box.mcpctl("move s --from local --to project");
  expect([holders(box, "project"), box.data(".mcpctl.json").pins]).toEqual([AGENT_IDS, {}]);
  await expectInSync(box);
});

test("the pin goes along", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- srv");
  await box.mcpctl("pin s -a codex");
  await box.mcpctl("move s --from project --to user");
  expect([box.data(".mcpctl.json").pins, box.data("~/.config/mcpctl/settings.json").pins]).toEqual([
    {},
    { s: ["codex"] },
  ]);
  await expectInSync(box);
});

test("an agent that is not installed gets no user file", async () => {
  const box = sandbox({ "~/.claude.json": { numStartups: 1 } });
  const options = { env: { PATH: box.bin } };
  await box.mcpctl("add s -- srv");
  await box.mcpctl("move s --from project --to user", options);
  expect([holders(box, "user"), holders(box, "project")]).toEqual([["claude"], []]);
  await expectInSync(box, options);
});

test("a different server in the new scope is replaced only with --force", async () => {
  const box = sandbox();
  await box.mcpctl("add s -s user -- old");
  await box.mcpctl("add s -- new");
  expect(await box.json("move s --from project --to user")).toMatchObject({ code: 1, changes: [] });
  await box.mcpctl("move s --from project --to user --force");
  expect(serversIn(box, "codex", "user").s).toEqual({ command: "new" });
  await expectInSync(box);
});

test("a move that clashes in its filter alone says so, and shows both", async () => {
  const box = sandbox();
  await box.mcpctl("add s --exclude-tools drop -- srv");
  await box.mcpctl("add s -s user --exclude-tools wipe -- srv");
  const { stdout } = await box.mcpctl("move s --from user --to project");
  expect(stdout).toMatch(/old +drop\n +new +wipe\n.*with another tool filter/s);
});

test.each([
  ["user", "project", "", { enabled_tools: ["r", "w"], disabled_tools: ["drop"] }],
  ["project", "user", "--exclude-tools w ", { enabled_tools: ["r", "w"], disabled_tools: ["w", "drop"] }],
  ["local", "project", "--include-tools r,x ", { enabled_tools: ["r"], disabled_tools: ["drop"] }],
])("move --force from %s to %s keeps the filter that it replaces", async (from, to, own, expected) => {
  const box = sandbox();
  const lines = { [to]: "--include-tools r,w --exclude-tools drop -- old", [from]: `${own}-- new` };
  // An entry is not added over one that hides more, so the higher scope's comes first.
  for (const scope of ["local", "project", "user"].filter((each) => lines[each]))
    await box.mcpctl(`add s -s ${scope} ${lines[scope]}`);
  const { stdout } = await box.mcpctl(`move s --from ${from} --to ${to} --force`);
  expect(stdout).toContain("s keeps its tool filter");
  expect(serversIn(box, "codex", to).s).toEqual({ command: "new", ...expected });
  await expectInSync(box);
});

test("move --force says so when two allow-lists leave no tool", async () => {
  const box = sandbox();
  await box.mcpctl("add s --include-tools r -- old");
  await box.mcpctl("add s -s user --include-tools x -- new");
  expect((await box.mcpctl("move s --from user --to project --force")).stdout).toContain(
    "leaves it no tools",
  );
});

test("move --force for one agent keeps a restriction that only another holds", async () => {
  const box = sandbox();
  await box.mcpctl("add s -a gemini --exclude-tools drop -- old");
  await box.mcpctl("add s -s user -a codex -- new");
  await box.mcpctl("move s --from user --to project -a codex --force");
  expect(serversIn(box, "codex").s).toEqual({ command: "new", disabled_tools: ["drop"] });
});

test("an entry in the new scope does not lose its own settings without --force", async () => {
  const box = sandbox();
  setServers(box, "codex", { s: { command: "srv" } }, "user");
  setServers(box, "codex", { s: { command: "srv", enabled: false } });
  expect(await box.json("move s --from user --to project")).toMatchObject({
    code: 1,
    conflicts: [{ fields: ["enabled"] }],
  });
});

test("a server that the project's settings block does not start in other projects", async () => {
  const box = sandbox({
    ".gemini/settings.json": { mcp: { excluded: ["s"] }, mcpServers: { s: { command: "srv" } } },
    "../other/x": "",
  });
  await box.mcpctl("move s --from project --to user");
  expect((await box.json("list -C ../other")).servers).toMatchObject([{ state: "disabled" }]);
});

test.each(["project", "user"])(
  "from local to %s, every agent gets it, restricted and not approved",
  async (to) => {
    const box = sandbox({ "~/.claude/settings.json": { permissions: { deny: ["mcp__*__wipe"] } } });
    await box.mcpctl("add s -s local --trust --exclude-tools drop -- srv");
    expect((await box.mcpctl(`move s --from local --to ${to}`)).code).toBe(0);
    expect([holders(box, to), serversIn(box, "gemini", to).s]).toEqual([
      AGENT_IDS,
      { command: "srv", excludeTools: ["drop", "wipe"] },
    ]);
    expect([box.exists(".mcpctl.json"), box.exists("~/.config/mcpctl/settings.json")]).toEqual([
      false,
      false,
    ]);
    await expectInSync(box);
  },
);

test.each([
  ["named agents", "add s -s local -- srv", " -a claude,codex", ["claude", "codex"]],
  [
    "Claude Code, when it alone can start it",
    'add-json -s local {"s":{"type":"ws","url":"ws://x.test"}}',
    "",
    ["claude"],
  ],
])("from local scope, a server is pinned to %s", async (_who, add, flags, expected) => {
  const box = sandbox();
  await box.mcpctl(add);
  expect((await box.mcpctl(`move s --from local --to project${flags}`)).code).toBe(0);
  expect([holders(box, "project"), box.data(".mcpctl.json").pins.s]).toEqual([expected, expected]);
});

test("from local scope, another agent's different server is a conflict", async () => {
  const box = sandbox();
  await box.mcpctl("add s -s local -- srv");
  setServers(box, "codex", { s: { command: "other" } });
  expect(await box.json("move s --from local --to project")).toMatchObject({ code: 1, changes: [] });
});

test.each([
  ["local", "--to project", 1],
  ["local", "--to project -a claude", 0],
  ["project", "--to user", 1],
  ["project", "--to local", 0],
])("under a rule that asks, a move from %s %s exits %i", async (from, rest, code) => {
  const box = sandbox({ ".claude/settings.local.json": { permissions: { ask: ["mcp__s__drop"] } } });
  await box.mcpctl(`add s -s ${from} -- srv`);
  const moved = await box.json(`move s --from ${from} ${rest}`);
  expect([moved.code, moved.changes.length > 0]).toEqual([code, code === 0]);
});

test.each(["user", "local"])(
  "move --force from %s does not turn on the server that it replaces",
  async (from) => {
    const box = sandbox();
    await box.mcpctl("add s -- old");
    await box.mcpctl("disable s -a codex");
    await box.mcpctl(`add s -s ${from} -- new`);
    await box.mcpctl(`move s --from ${from} --to project --force`);
    expect(serversIn(box, "codex").s).toEqual({ command: "new", enabled: false });
  },
);

test("`sync --prune` leaves no approval for the project's next server of that name", async () => {
  const box = sandbox({ ".claude/settings.local.json": { enabledMcpjsonServers: ["s", "other"] } });
  await box.mcpctl("add s -- srv");
  await box.mcpctl("add kept -- another");
  editServers(box, "gemini", (servers) => delete servers.s);
  expect((await box.mcpctl("sync --prune")).code).toBe(0);
  expect(box.data(".claude/settings.local.json")).toEqual({ enabledMcpjsonServers: ["other"] });
});

test.each(["move s --to user", "pin s --agent gemini"])(
  "`%s` leaves no approval for the project's next server of that name",
  async (line) => {
    const box = sandbox({
      ".mcp.json": { mcpServers: { s: { command: "srv" } } },
      ".claude/settings.local.json": { enabledMcpjsonServers: ["s", "other"] },
    });
    expect((await box.mcpctl(line)).code).toBe(0);
    expect(JSON.parse(box.read(".claude/settings.local.json"))).toEqual({ enabledMcpjsonServers: ["other"] });
  },
);
