import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const PAIRS = [
  ["claude", "copilot"],
  ["copilot", "claude"],
  ["opencode", "kilo"],
  ["kilo", "opencode"],
];
const ASKING = { ".claude/settings.local.json": { permissions: { ask: ["mcp__s__drop"] } } };

const selecting = (agents, files = {}) =>
  sandbox({ ".mcpctl.json": { agents }, "~/.config/mcpctl/settings.json": { agents }, ...files });
const entryIn = (box, id) => new Workspace(box.host).entry(agent(id), "project", "s");

test.each(PAIRS)("the entry that %s comes to share with %s keeps its filter", async (one, other) => {
  const box = selecting([one, other]);
  await box.mcpctl(`add s -s user -a ${one} --include-tools read -- srv`);
  await box.mcpctl(`add s -s user -a ${other} -- srv`);
  expect((await box.mcpctl("move s --to project")).code).toBe(0);
  expect(entryIn(box, one).server.includeTools).toEqual(["read"]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test.each(PAIRS)("different servers in %s and %s do not become one entry", async (one, other) => {
  const box = selecting([one, other]);
  await box.mcpctl(`add s -s user -a ${one} -- srv one`);
  await box.mcpctl(`add s -s user -a ${other} -- srv other`);
  expect(await box.json("move s --to project")).toMatchObject({ code: 1, changes: [], conflicts: [{}] });
});

test("the shared entry has the settings that only one agent knows", async () => {
  const box = selecting(["claude", "copilot"], {
    "~/.claude.json": { mcpServers: { s: { command: "srv", alwaysLoad: true } } },
    "~/.copilot/mcp-config.json": { mcpServers: { s: { command: "srv", deferTools: "never" } } },
  });
  await box.mcpctl("move s --to project");
  expect(box.data(".mcp.json").mcpServers.s).toMatchObject({ alwaysLoad: true, deferTools: "never" });
});

test("a switch in one agent's own settings stays that agent's", async () => {
  const box = selecting(["claude", "copilot"]);
  await box.mcpctl("add s -s user -- srv");
  await box.mcpctl("disable s -a claude");
  await box.mcpctl("move s --to project");
  expect(entryIn(box, "claude").state).toBe("disabled");
  expect(entryIn(box, "copilot").state).toBe("untrusted");
});

test.each(["user", "local"])("a server that is off in %s scope is off for a new reader", async (scope) => {
  const box = selecting(["claude", "copilot"]);
  await box.mcpctl(`add s -s ${scope} -a claude -- srv`);
  await box.mcpctl("disable s");
  expect((await box.mcpctl("move s --to project")).code).toBe(0);
  expect(entryIn(box, "copilot").state).toBe("disabled");
});

test("a guarded server that moves alone is off for a new reader", async () => {
  const box = selecting(["claude", "copilot"], ASKING);
  await box.mcpctl("add s -s local -- srv");
  expect((await box.mcpctl("move s --to project -a claude")).code).toBe(0);
  expect(entryIn(box, "copilot").state).toBe("disabled");
});

test("a guarded server stays where a new reader has no switch of its own", async () => {
  const mcp = { s: { type: "local", command: ["srv"] } };
  const box = selecting(["opencode", "kilo"], {
    "~/.config/opencode/opencode.json": { mcp, permission: { s_drop: "ask" } },
  });
  expect(await box.json("move s --to project")).toMatchObject({ code: 1, changes: [] });
});

test("a new reader gets the rules that reach the server from another scope", async () => {
  const box = selecting(["claude", "copilot"], {
    "~/.claude/settings.json": { permissions: { deny: ["mcp__s__drop"] } },
  });
  await box.mcpctl("add s -s local -- srv");
  await box.mcpctl("move s --to project -a claude");
  expect(entryIn(box, "copilot").server.excludeTools).toEqual(["drop"]);
});

test("a scope that none of the server's agents has is named as the obstacle", async () => {
  const box = selecting(["opencode", "kilo"]);
  await box.mcpctl("add s -- srv");
  expect((await box.mcpctl("move s --to local")).stderr).toContain("no local scope in OpenCode and Kilo");
});

test.each(["claude", "copilot"])(
  "with %s alone selected for the project, both keep the filter",
  async (id) => {
    const box = selecting(["claude", "copilot"], { ".mcpctl.json": { agents: [id] } });
    await box.mcpctl("add s -s user --exclude-tools drop -- srv");
    await box.mcpctl("move s --to project");
    for (const reader of ["claude", "copilot"]) {
      expect(entryIn(box, reader).server.excludeTools).toEqual(["drop"]);
      expect(entryIn(box, reader).filterIsIgnored).toBeFalsy();
    }
    expect((await box.mcpctl("sync --check")).code).toBe(0);
  },
);

test("an unselected agent's switch holds for the selected reader of its new table", async () => {
  const box = selecting(["claude"], { ".mcpctl.json": { agents: ["copilot"] } });
  await box.mcpctl("add s -s user -- srv");
  await box.mcpctl("disable s");
  await box.mcpctl("move s --to project");
  expect(entryIn(box, "copilot").state).toBe("disabled");
});

function withSettings(inOpenCode, inKilo) {
  const holding = (settings) => ({ mcp: { s: { type: "local", command: ["srv"], ...settings } } });
  return selecting(["opencode", "kilo"], {
    "~/.config/opencode/opencode.json": holding(inOpenCode),
    "~/.config/kilo/kilo.json": holding(inKilo),
  });
}

test("two values of a setting that mcpctl does not know stop the move", async () => {
  const { changes, skipped } = await withSettings({ retries: 1 }, { retries: 2 }).json("move s --to project");
  expect(changes).toEqual([]);
  expect(skipped).toMatchObject([{ reason: expect.stringContaining("differ in retries") }]);
});

test("an entry that is on and one that is off do not become one", async () => {
  const box = withSettings({ enabled: true }, { enabled: false });
  const { skipped } = await box.json("move s --to project");
  expect(skipped).toMatchObject([{ agent: "kilo", code: "shared-table" }]);
});

async function withOtherServerIn(id) {
  const box = selecting(["claude"], { ".mcpctl.json": { agents: ["claude", id] } });
  await box.mcpctl("add s -s user --exclude-tools drop -- srv");
  await box.mcpctl(`add s -a ${id} --trust -- other`);
  return box;
}

test("a different server in an agent that only the new scope selects is a conflict", async () => {
  const box = await withOtherServerIn("codex");
  expect(await box.json("move s --to project")).toMatchObject({ code: 1, changes: [], conflicts: [{}] });
});

test.each(["codex", "gemini"])("--force replaces that server in %s, and its approval", async (id) => {
  const box = await withOtherServerIn(id);
  expect(entryIn(box, id).runsUnasked).toBe(true);
  await box.mcpctl("move s --to project --force");
  expect(entryIn(box, id).server).toMatchObject({ command: ["srv"], excludeTools: ["drop"] });
  expect(entryIn(box, id).runsUnasked).toBeFalsy();
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("an off switch excuses no other setting that is true in one entry and false in the other", async () => {
  const box = withSettings({ enabled: true, verbose: true }, { enabled: false, verbose: false });
  const { skipped } = await box.json("move s --to project");
  expect(skipped).toMatchObject([{ reason: expect.stringContaining("differ in verbose;") }]);
});

const READERS = ["claude", "opencode", "copilot", "qwen", "kilo"];

async function pinnedForUser(pin, agents, files) {
  const box = selecting(READERS, { ".mcpctl.json": { agents }, ...files });
  await box.mcpctl(`add s -s user -a ${pin} -- srv`);
  await box.mcpctl(`pin s -a ${pin}`);
  return box;
}

test.each([[["claude", "opencode"]], [READERS]])(
  "the readers that a pin leaves out stay out of a project that selects %j",
  async (agents) => {
    const box = await pinnedForUser("claude,opencode", agents);
    expect((await box.mcpctl("move s --to project")).code).toBe(0);
    expect(box.data(".mcpctl.json").pins.s).toEqual(["claude", "opencode"]);
    expect((await box.json("sync")).changes).toEqual([]);
    expect((await box.json("list -a copilot,qwen,kilo")).servers).toMatchObject([
      { agent: "copilot", state: "disabled" },
      { agent: "kilo", state: "inactive" },
    ]);

    expect((await box.mcpctl("move s --to user")).code).toBe(0);
    expect(box.data("~/.config/mcpctl/settings.json").pins.s).toEqual(["claude", "opencode"]);
    expect((await box.json("list")).servers.map(({ agent }) => agent)).toEqual(["claude", "opencode"]);
    expect(box.read(".kilo/kilo.json") + box.read(".qwen/settings.json")).not.toContain('"s"');
  },
);

test("a pin that stays behind gains no reader", async () => {
  const box = selecting(["claude", "codex", "copilot"]);
  await box.mcpctl("add s -- srv");
  await box.mcpctl("pin s -a claude,codex");
  await box.mcpctl("move s --to user -a codex");
  expect(box.data(".mcpctl.json").pins.s).toEqual(["claude"]);
});

test("a selected reader that cannot be kept out stops the move", async () => {
  const box = await pinnedForUser("kilo", READERS);
  expect(await box.json("move s --to project")).toMatchObject({
    changes: [],
    skipped: [{ agent: "opencode", code: "shared-table" }],
  });
});

test("an unselected reader that cannot be kept out is named", async () => {
  const file = ".github/copilot/settings.local.json";
  const box = await pinnedForUser("claude", ["claude"], { [file]: "{ broken" });
  const { code, notes } = await box.json("move s --to project");
  expect([code, box.read(file)]).toEqual([0, "{ broken"]);
  expect(notes.join()).toContain("Copilot CLI gets s although the pin leaves it out");
});
