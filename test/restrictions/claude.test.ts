import { expect, test } from "vitest";
import { allowsTool, narrowed } from "../../src/model/server.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { REAL_AGENTS } from "../support/agents.ts";
import { agent, editServers, serversIn, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, remoteRecorder, TOOLS } from "../support/servers.ts";

const { claude } = REAL_AGENTS;
const SHARED = ".claude/settings.json";
const LOCAL = ".claude/settings.local.json";
const USER = "~/.claude/settings.json";
const SRV = { command: "srv" };
const holding = (mcpServers) => ({ ".mcp.json": { mcpServers } });
const entryIn = (box, name = "s") => new Workspace(box.host).entry(agent("claude"), "project", name);

async function expectSettled(box) {
  const before = texts(box);
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  expect(texts(box)).toEqual(before);
}

test.each([
  [SHARED, "mcp__s", true],
  [LOCAL, "mcp__s__read", true],
  [USER, "mcp__s__*", true],
  ["../etc/claude-code/managed-settings.json", "mcp__s__get_*", true],
  [SHARED, "mcp__*__read", true],
  [SHARED, "mcp__sibling", false],
  [SHARED, "Bash(git *)", false],
])("with %s allowing %s, the server runs unasked: %s", (file, rule, expected) => {
  const box = sandbox({ ...holding({ s: SRV }), [file]: { permissions: { allow: [rule] } } });
  expect(entryIn(box).runsUnasked).toBe(expected);
});

test("deny rules hide the same tools as in the real Claude Code", async () => {
  const names = ["aa", "bb", "cc", "dd", "ee", "ff", "gg", "hh", "ii", "ii__x"];
  const deny = ["*aa__read", "*bb*write", "*cc", "mcp__d*", "mcp__ee*delete", "m*ff__read", "mcp__*g__wri*"];
  deny.push("mcp__*hh", "*earch", "mcp__hh__read(*)", "mcp__hh__write(path:/x)", "mcp__ii__x*te", "Web*");
  const box = sandbox({ [USER]: { permissions: { deny } } });
  box.write(".mcp.json", {
    mcpServers: Object.fromEntries(names.map((name) => [name, recorder(box, name)])),
  });
  const expected = names.flatMap((name) => {
    const { server, outerFilter } = entryIn(box, name);
    const offered = TOOLS.filter((tool) => allowsTool(narrowed(server, outerFilter), tool));
    return offered.map((tool) => claude.toolName(name, tool));
  });
  expect(await claude.tools(box)).toEqual(expected.sort());
});

test("a rule with a leading wildcard hides the tool in the real Codex", async () => {
  const box = sandbox({ [SHARED]: { permissions: { deny: ["*lete"] } } });
  box.write(".mcp.json", { mcpServers: { s: recorder(box) } });
  await box.mcpctl("sync");
  REAL_AGENTS.codex.trust(box);
  const offered = await REAL_AGENTS.codex.tools(box);
  expect([offered.length, offered.join()]).toEqual([3, expect.not.stringContaining("delete")]);
  await expectSettled(box);
});

test("rules in managed-settings.d count, but not those in its hidden files", () => {
  const box = sandbox({
    ...holding({ s: SRV }),
    "../etc/claude-code/managed-settings.d/10-team.json": { permissions: { deny: ["mcp__s__drop"] } },
    "../etc/claude-code/managed-settings.d/.old.json": { permissions: { deny: ["mcp__s__read"] } },
  });
  expect(entryIn(box).outerFilter.excludeTools).toEqual(["drop"]);
});

test.each([
  [{ ask: ["mcp__s__drop"] }, /"mcp__s__drop" in .*settings.json makes Claude Code ask/],
  [{ ask: ["*drop"], allow: ["mcp__s"] }, /"\*drop"/],
  [{ deny: ["mcp__s__write(path:/etc/*)"] }, /by their arguments/],
  [{ ask: ["mcp__s__drop"], deny: ["mcp__s__dr*"] }, undefined],
  [{ ask: ["mcp__t", "Bash(git push:*)"] }, undefined],
])("under %j, a copy is stopped by %s", async (permissions, reason) => {
  const box = sandbox({ ...holding({ s: SRV }), [SHARED]: { permissions } });
  expect(entryIn(box).untranslatable).toEqual(reason && expect.stringMatching(reason));
  const { code } = await box.mcpctl("pin s -a claude,codex");
  expect([code, "s" in serversIn(box, "codex")]).toEqual(reason ? [1, false] : [0, true]);
});

test.each([
  ["mcp__s__drop", 0],
  ["mcp__s__files_*", 1],
  ["mcp__*", 1],
])("where only files.read is offered, a copy under an ask rule for %s exits %i", async (rule, code) => {
  const box = sandbox({ [SHARED]: { permissions: { ask: [rule] } } });
  await box.mcpctl("add s -a claude --include-tools files.read -- srv");
  expect((await box.mcpctl("pin s -a claude,codex")).code).toBe(code);
});

test.each(["sync", "add s --force -- srv"])(
  "a tool is still asked about when `%s` turns its remote entry into a command",
  async (command) => {
    const box = sandbox();
    await box.mcpctl("add s https://mcp.example.test/mcp");
    editServers(box, "claude", ({ s }) => Object.assign(s, { toolPermissions: { "db.drop": "ask" } }));
    editServers(box, "codex", ({ s }) => Object.assign(s, { enabled_tools: ["db.drop"] }));
    expect((await box.mcpctl(command)).code).toBe(0);
    expect(serversIn(box, "claude").s.command).toBe("mcpctl");
    expect(box.data(SHARED).permissions.ask).toEqual(["mcp__s__db_drop"]);
    await expectSettled(box);
  },
);

test("odd rules and paths in settings stop nothing", async () => {
  const box = sandbox({
    ...holding({ s: SRV }),
    [SHARED]: { permissions: { deny: [`${"*".repeat(20_000)}__s__drop`] } },
    [LOCAL]: { mcpctlCopies: ["mcp__a from a\0b"] },
    "~/.gemini/settings.json": { policyPaths: ["a\0b.toml"] },
  });
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(allowsTool(entryIn(box).outerFilter, "drop")).toBe(false);
});

test("an edit of the server leaves a rule on arguments as it is", async () => {
  const permissions = { deny: ["mcp__s__write(path:/etc/*)"] };
  const box = sandbox({ ...holding({ s: SRV }), [SHARED]: { permissions } });
  await box.mcpctl("add s -a claude --force --exclude-tools drop -- other");
  expect(box.data(SHARED).permissions.deny).toEqual([...permissions.deny, "mcp__s__drop"]);
});

test.each([
  ["deniedMcpServers", [{ serverCommand: ["srv"] }], "-- srv", 1],
  ["deniedMcpServers", [{ serverUrl: "https://*.example.test" }], "https://mcp.example.test/mcp", 1],
  ["allowedMcpServers", [{ serverName: "s" }, { serverUrl: "https://ok.test" }], "https://other.test/mcp", 1],
  ["allowedMcpServers", [{ serverName: "s" }, { serverUrl: "https://ok.test" }], "https://ok.test/mcp", 0],
  ["allowedMcpServers", [{ serverCommand: ["srv"] }], "-- srv", 1],
  ["allowedMcpServers", [{ serverCommand: "mcpctl run --include-tool a -- srv".split(" ") }], "-- srv", 0],
])("%s %j judges the server behind the launcher: %s", async (key, rules, target, code) => {
  const box = sandbox();
  const add = `add s -a claude --include-tools a ${target}`;
  await box.mcpctl(add);
  box.write(USER, { [key]: rules });
  expect(entryIn(box)).toMatchObject({ launcher: ["mcpctl"], state: code ? "blocked" : "pending" });
  box.write(".mcp.json", {});
  expect((await box.mcpctl(add)).code).toBe(code);
});

test("Copilot's lists travel, survive an edit, and follow a change", async () => {
  const lists = { tools: ["read", "files.search"], excludeTools: ["files.search"] };
  const box = sandbox();
  box.write(".mcp.json", { mcpServers: { s: { ...recorder(box), ...lists } } });
  await box.mcpctl("sync");
  expect(serversIn(box, "claude").s).toMatchObject(lists);
  expect(await claude.tools(box)).toEqual(["mcp__s__read"]);
  expect(serversIn(box, "codex").s).toMatchObject({
    enabled_tools: lists.tools,
    disabled_tools: ["files.search"],
  });
  await expectSettled(box);

  editServers(box, "codex", ({ s }) => s.args.push("more"));
  await box.mcpctl("sync");
  expect(serversIn(box, "claude").s).toMatchObject({ ...lists, args: expect.arrayContaining(["more"]) });
  expect(await claude.tools(box)).toEqual(["mcp__s__read"]);
  await expectSettled(box);

  await box.mcpctl("tools s --reset");
  expect(serversIn(box, "claude").s).toMatchObject({ command: "node", tools: ["*"] });
  expect(serversIn(box, "claude").s).not.toHaveProperty("excludeTools");
  await expectSettled(box);
});

test("naming the filter that Copilot's list has already makes Claude Code apply it", async () => {
  const box = sandbox();
  box.write(".mcp.json", { mcpServers: { s: { ...recorder(box), tools: ["read"] } } });
  expect(await claude.tools(box)).toHaveLength(TOOLS.length);
  await box.mcpctl("tools s --include read");
  expect(await claude.tools(box)).toEqual(["mcp__s__read"]);
});

test("a remote entry that Claude Code skips for Copilot's list travels with it, and an edit mends it", async () => {
  const { http } = await remoteRecorder();
  const box = sandbox(holding({ s: { type: "http", url: http, tools: ["read"], alwaysLoad: true } }));
  expect([entryIn(box).state, await claude.tools(box)]).toEqual(["unloaded", []]);
  await box.mcpctl("sync");
  expect(serversIn(box, "gemini").s.includeTools).toEqual(["read"]);
  await expectSettled(box);
  editServers(box, "codex", ({ s }) => Object.assign(s, { url: `${http}?v=2` }));
  await box.mcpctl("sync");
  expect(serversIn(box, "claude").s).toMatchObject({ tools: ["read"], alwaysLoad: true });
  expect(await claude.tools(box)).toEqual(["mcp__s__read"]);
  await expectSettled(box);
});
