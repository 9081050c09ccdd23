import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const denying = (rule) => ({ permissions: { deny: [rule] } });
const ONLY_QUERY = { permission: { "s_*": "deny", s_query: "allow" } };
const excludedIn = (box, id, scope = "project") =>
  new Workspace(box.host).entry(agent(id), scope, "s").server.excludeTools;

test.each([
  ["project", ".claude/settings.json", ["claude", "codex", "copilot"]],
  ["user", "~/.claude/settings.json", ["claude", "codex", "copilot"]],
])("add gives every agent the deny rules that %s scope has for the name", async (scope, file, agents) => {
  const box = sandbox({
    ".mcpctl.json": { agents },
    "~/.config/mcpctl/settings.json": { agents },
    [file]: denying("mcp__s__files_drop"),
  });
  const { stdout } = await box.mcpctl(`add s -s ${scope} --exclude-tools own -- srv`);
  expect(stdout).toContain("s excludes files_drop");
  expect(excludedIn(box, "codex", scope)).toEqual(["own", "files_drop", "files.drop"]);
  expect(excludedIn(box, "copilot", scope)).toContain("files.drop");
  expect((await box.mcpctl(`sync --check --scope ${scope}`)).code).toBe(0);
});

test("one person's rule stays out of the project's files", async () => {
  const box = sandbox({ "~/.claude/settings.json": denying("mcp__s__drop") });
  await box.mcpctl("add s -- srv");
  expect(excludedIn(box, "codex")).toEqual([]);
});

test("a rule for the whole server becomes no filter", async () => {
  const box = sandbox({ ".claude/settings.json": denying("mcp__s") });
  await box.mcpctl("add s -- srv");
  expect(excludedIn(box, "codex")).toEqual([]);
});

test("an agent that has the server already keeps its own settings, and sync gives it the rule", async () => {
  const box = sandbox({
    ".claude/settings.json": denying("mcp__s__drop"),
    ".codex/config.toml": '[mcp_servers.s]\ncommand = "srv"\nrequired = true\n',
  });
  await box.mcpctl("add s -- srv");
  expect(excludedIn(box, "gemini")).toEqual(["drop"]);
  await box.mcpctl("sync");
  expect(excludedIn(box, "codex")).toEqual(["drop"]);
  expect(box.read(".codex/config.toml")).toContain("required = true");
});

test.each(["opencode", "opencode,kilo", "opencode,codex"])(
  "OpenCode's own rules need no launcher in its entry (%s)",
  async (agents) => {
    const box = sandbox({
      ".mcpctl.json": { agents: agents.split(",") },
      "opencode.json": { permission: { s_drop: "deny" } },
    });
    await box.mcpctl("add s -- srv");
    expect(box.data("opencode.json").mcp.s.command).toEqual(["srv"]);
    expect((await box.mcpctl("sync --check")).code).toBe(0);
  },
);

test("Claude Code and OpenCode each get the other's rules", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["claude", "opencode"] },
    ".claude/settings.json": denying("mcp__s__erase"),
    "opencode.json": { permission: { s_drop: "deny" } },
  });
  await box.mcpctl("add s -- srv");
  expect(excludedIn(box, "claude").toSorted()).toEqual(["drop", "erase"]);
  expect(excludedIn(box, "opencode").toSorted()).toEqual(["drop", "erase"]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test.each([
  ["add s -- srv", ".claude/settings.json", denying("mcp__s__files_drop")],
  ["add s --exclude-tools own -- srv", ".claude/settings.json", denying("mcp__s__drop")],
  ["add s --include-tools read -- srv", ".claude/settings.json", denying("mcp__s__drop*")],
  ["add s -- srv", ".claude/settings.json", denying("mcp__s")],
  ["add s -- srv", ".claude/settings.json", denying("mcp__s__*")],
  ["add s -s user -- srv", "~/.claude/settings.json", denying("mcp__s__drop")],
  ["add s -s local -- srv", ".claude/settings.local.json", denying("mcp__s__drop")],
  ["add s -- srv", "opencode.json", { permission: { s_files_drop: "deny" } }],
  ["add s -- srv", "opencode.json", ONLY_QUERY],
  ["add s --include-tools query,read -- srv", "opencode.json", ONLY_QUERY],
  ["add s --include-tools read -- srv", "opencode.json", ONLY_QUERY],
])("`%s` is no conflict the second time, under a rule in %s: %j", async (line, file, rules) => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["claude", "codex", "copilot", "opencode"] },
    [file]: rules,
  });
  await box.mcpctl(line);
  expect(await box.json(line)).toMatchObject({ code: 0, conflicts: [], changes: [] });
});

test("a repeated add is no conflict once the server is off, or sync has brought a rule", async () => {
  const box = sandbox({ ".claude/settings.json": denying("mcp__s__drop") });
  for (const line of ["add s -a codex -- srv", "sync", "disable s"]) await box.mcpctl(line);
  expect(await box.json("add s -a codex -- srv")).toMatchObject({ code: 0, changes: [] });
});

test("a repeated add gives the rules to an agent that lacked the server", async () => {
  const box = sandbox({ ".claude/settings.json": denying("mcp__s__drop") });
  await box.mcpctl("add s -a claude -- srv");
  expect((await box.mcpctl("add s -- srv")).stdout).toContain("s excludes drop");
  expect(excludedIn(box, "codex")).toEqual(["drop"]);
});

test("an exclusion that no rule accounts for reaches the other agents beside the rule", async () => {
  const box = sandbox({ ".claude/settings.json": denying("mcp__s__drop") });
  await box.mcpctl("add s -a codex --exclude-tools own -- srv");
  expect(await box.json("add s -- srv")).toMatchObject({ code: 0, conflicts: [] });
  expect(box.data(".gemini/settings.json").mcpServers.s.excludeTools.sort()).toEqual(["drop", "own"]);
});

test.each([
  ["add s -- srv", ["query"], "s offers only query"],
  ["add s --include-tools query,read -- srv", ["query"], "s offers only query"],
  ["add s --include-tools read -- srv", [], "s offers no tools"],
])("`%s` gives every agent the allow-list that OpenCode's rules make", async (line, tools, note) => {
  const agents = ["claude", "gemini", "codex", "opencode", "kilo"];
  const box = sandbox({ ".mcpctl.json": { agents }, "opencode.json": ONLY_QUERY });
  expect((await box.mcpctl(line)).stdout).toContain(note);
  const workspace = new Workspace(box.host);
  for (const id of agents)
    expect(workspace.entry(agent(id), "project", "s").server.includeTools, id).toEqual(tools);
  expect(await box.json("sync --check")).toMatchObject({ code: 0, changes: [] });
});

test("OpenCode's own allow-list needs no launcher in its entry", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["codex", "opencode"] }, "opencode.json": ONLY_QUERY });
  await box.mcpctl("add s -- srv");
  expect(box.data("opencode.json").mcp.s.command).toEqual(["srv"]);
});

test("an allow-list that came after the server makes no conflict, before or after a sync", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["codex", "opencode"] } });
  await box.mcpctl("add s -- srv");
  box.write("opencode.json", { ...box.data("opencode.json"), ...ONLY_QUERY });
  expect(await box.json("add s -- srv")).toMatchObject({ code: 0, changes: [] });
  await box.mcpctl("sync");
  expect(await box.json("add s -- srv")).toMatchObject({ code: 0, changes: [] });
});

test("a repeated add says that a sync brings a later rule to the other agents", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- srv");
  box.write(".claude/settings.json", denying("mcp__s__drop"));
  const notes = async () => (await box.json("add s -- srv")).notes.join("\n");
  const before = await notes();
  expect(before).toContain("still offered in Gemini CLI and Codex. `mcpctl sync`");
  expect(before).not.toMatch(/s excludes|keeps its tool filter/);
  await box.mcpctl("sync");
  expect(await notes()).toMatch(/^s keeps its tool filter;.*$/);
});

test("add says that a sync brings Gemini CLI's rules to the other agents", async () => {
  const box = sandbox({ ".gemini/settings.json": { tools: { exclude: ["mcp_s_drop"] } } });
  expect((await box.json("add s -- srv")).notes.join()).toContain("still offered in Claude Code and Codex");
  await box.mcpctl("sync");
  expect(excludedIn(box, "codex")).toContain("drop");
});

test("a repeated add does not blame a rule for the user's own filter", async () => {
  const box = sandbox();
  const line = "add s --exclude-tools files.drop -- srv";
  await box.mcpctl(line);
  expect((await box.json(line)).notes).toEqual([]);
  expect((await box.json("add s -- srv")).notes).toEqual([
    expect.stringContaining("s keeps its tool filter"),
  ]);
});

test.each(["pin s -a codex,opencode", "agents add opencode"])(
  "`%s` does not put OpenCode behind the launcher for its own allow-list",
  async (line) => {
    const permission = { "s_*": "deny", s_query: "allow" };
    const box = sandbox({ ".mcpctl.json": { agents: ["codex"] }, "opencode.json": { permission } });
    await box.mcpctl("add s -- srv");
    await box.mcpctl(line);
    expect(box.data("opencode.json").mcp.s.command).toEqual(["srv"]);
  },
);

test("sync names each reader that misses a change while Claude's rule blocks their entry", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "copilot", "gemini"] } });
  await box.mcpctl("add s -- srv");
  box.write(".claude/settings.json", denying("mcp__s"));
  box.write(".gemini/settings.json", { mcpServers: { s: { command: "srv", excludeTools: ["drop"] } } });
  expect((await box.json("sync")).skipped.map(({ agent }) => agent)).toEqual(["claude", "copilot"]);
});
