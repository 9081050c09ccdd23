import { expect, test } from "vitest";
import { REAL_AGENTS } from "../support/agents.ts";
import { AGENT_IDS, editServers, renameServer, serversIn, setServers, texts } from "../support/configs.ts";
import { commit, git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, TOOLS } from "../support/servers.ts";
import { KEYS, mcpctlInTerminal } from "../support/terminal.ts";

const set = (box, id, fields) => editServers(box, id, ({ s }) => Object.assign(s, fields));
const denied = (box) => box.data(".claude/settings.json").permissions?.deny ?? [];

async function added(flags) {
  const box = sandbox();
  expect((await box.mcpctl(`add s ${flags} -- srv v1`)).code).toBe(0);
  return box;
}

test.each([
  ["an exclusion", "--exclude-tools drop", { excludeTools: [] }, "stop hiding drop"],
  ["an allow-list", "--include-tools read", { includeTools: undefined }, "outside its allow-list"],
  ["part of an allow-list", "--include-tools read", { includeTools: ["read", "write"] }, "stop hiding write"],
])("lifting %s waits for --allow-widening, and --yes is not that", async (_what, flags, edit, reason) => {
  const box = await added(flags);
  set(box, "gemini", edit);
  const before = texts(box);
  for (const command of ["sync", "sync --yes", "sync --from gemini", "sync --prune --prefer gemini"]) {
    const { code, skipped } = await box.json(command);
    expect([code, skipped.map(({ agent }) => agent), texts(box)]).toEqual([1, ["claude", "codex"], before]);
    expect(skipped[0].reason).toContain(reason);
  }
  expect((await box.json("list")).servers[0].sync).toBe("waiting");
  expect(await box.json("sync --allow-widening")).toMatchObject({ code: 0, changes: { length: 2 } });
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("the rest goes on while a lifting waits, and a new copy has the restriction", async () => {
  const box = await added("--exclude-tools drop -a claude,gemini");
  set(box, "gemini", { args: ["v2"], excludeTools: ["wipe"] });
  expect((await box.mcpctl("sync")).code).toBe(1);
  expect(serversIn(box, "claude").s.args).toEqual(["v2"]);
  expect(denied(box)).toEqual(["mcp__s__drop", "mcp__s__wipe"]);
  expect(serversIn(box, "codex").s.disabled_tools.toSorted()).toEqual(["drop", "wipe"]);
  await box.mcpctl("sync --allow-widening");
  expect([denied(box), serversIn(box, "codex").s.disabled_tools]).toEqual([["mcp__s__wipe"], ["wipe"]]);
});

test("an exclusion that a wider one replaces is not lifted", async () => {
  const box = await added("--exclude-tools drop_table");
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__s__drop_*"] } });
  expect(await box.json("sync")).toMatchObject({ code: 0, skipped: [] });
});

test.each([
  ["claude", (box) => box.write(".claude/settings.local.json", { permissions: { allow: ["mcp__s__read"] } })],
  ["gemini", (box) => set(box, "gemini", { trust: true })],
  ["codex", (box) => set(box, "codex", { tools: { read: { approval_mode: "approve" } } })],
])("a new launch waits where %s runs the server unasked", async (id, approve) => {
  const box = await added("--timeout 5s");
  approve(box);
  const editor = id === "claude" ? "gemini" : "claude";
  set(box, editor, { args: ["v2"], timeout: 9000 });
  expect(await box.json("sync --yes")).toMatchObject({ code: 1, skipped: [{ agent: id }] });
  expect(AGENT_IDS.filter((each) => serversIn(box, each).s.args[0] === "v1")).toEqual([id]);
  const { timeout, tool_timeout_sec: seconds } = serversIn(box, id).s;
  expect(timeout ?? seconds * 1000).toBe(9000);
  await box.mcpctl("sync --allow-widening");
  expect(serversIn(box, id).s.args).toEqual(["v2"]);
});

test.each([
  ["y", 0, []],
  ["n", 1, ["mcp__s__drop"]],
])("at the prompt, %s decides", async (key, code, rules) => {
  const box = await added("--exclude-tools drop");
  set(box, "codex", { disabled_tools: [] });
  const terminal = mcpctlInTerminal(box, "sync");
  await terminal.see("excludeTools: drop -> (not set)");
  await terminal.answer("Allow that for s?", key, KEYS.enter);
  expect([(await terminal.finished()).code, denied(box)]).toEqual([code, rules]);
});

test("a server renamed by hand in Claude's file keeps its restriction in every real agent", async () => {
  const box = sandbox();
  const { command, args } = recorder(box);
  await box.mcpctl(["add", "old", "--exclude-tools", "delete", "--", command, ...args]);
  renameServer(box, "claude", "old", "new");
  expect((await box.mcpctl("sync")).code).toBe(0);
  for (const [id, agent] of Object.entries(REAL_AGENTS)) {
    agent.trust(box);
    const offered = TOOLS.filter((tool) => tool !== "delete").map((tool) => agent.toolName("new", tool));
    expect(await agent.tools(box), id).toEqual(offered.sort());
  }
});

test("a rename keeps the rules in the user's own files, the agents' own settings, and the pin", async () => {
  const box = await added("-a claude,codex");
  await box.mcpctl("pin s -a claude,codex");
  set(box, "codex", { required: true });
  box.write("~/.claude/settings.json", { permissions: { deny: ["mcp__s__wipe"] } });
  renameServer(box, "claude", "s", "t");
  expect((await box.json("sync")).notes).toContain(
    "s was deleted from Claude Code, and t runs the same. That counts as a rename, so its restrictions stay.",
  );
  expect(serversIn(box, "codex")).toEqual({
    t: { command: "srv", args: ["v1"], required: true, disabled_tools: ["wipe"] },
  });
  expect([denied(box), serversIn(box, "gemini")]).toEqual([["mcp__t__wipe"], {}]);
  expect(box.data(".mcpctl.json").pins).toEqual({ t: ["claude", "codex"] });
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
});

test("a rename does not turn on a server that is off under its old name", async () => {
  const box = await added("--exclude-tools drop");
  await box.mcpctl("disable s -a gemini");
  renameServer(box, "claude", "s", "t");
  await box.mcpctl("sync");
  expect((await box.json("list -a gemini")).servers).toMatchObject([{ name: "t", state: "disabled" }]);
  expect(denied(box)).toContain("mcp__t__drop");
});

test("a rename does not overwrite an edit made under the old name", async () => {
  const box = await added("--exclude-tools drop");
  renameServer(box, "claude", "s", "t");
  set(box, "codex", { args: ["v2"] });
  expect(await box.json("sync --prune")).toMatchObject({ code: 1, conflicts: [{ name: "s" }] });
  expect(serversIn(box, "codex")).toMatchObject({ s: { args: ["v2"] } });
  expect(denied(box)).toContain("mcp__t__drop");
});

test("a rule that a project gains later reaches the copies that exist, and one person's does not", async () => {
  const box = await added("--timeout 5s");
  box.write("~/.claude/settings.json", { permissions: { deny: ["mcp__s__mine"] } });
  expect((await box.json("sync")).changes).toEqual([]);
  box.write(".gemini/settings.json", {
    ...box.data(".gemini/settings.json"),
    tools: { exclude: ["mcp_s_wipe"] },
  });
  expect((await box.mcpctl("sync --check")).code).toBe(1);
  await box.mcpctl("sync");
  expect([denied(box), serversIn(box, "codex").s.disabled_tools]).toEqual([["mcp__s__wipe"], ["wipe"]]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("a restriction that no filter can say stops the copy", async () => {
  const box = sandbox({
    "~/.gemini/policies/p.toml":
      '[[rule]]\nmcpName = "s"\ntoolName = "wipe"\ndecision = "deny"\npriority = 9\nargsPattern = "prod"\n',
  });
  setServers(box, "gemini", { s: { command: "srv" } });
  const { code, changes, skipped } = await box.json("sync");
  expect([code, changes, skipped[0].reason]).toEqual([1, [], expect.stringContaining("less restricted")]);
});

test("a restriction that the other agents cannot hold is named when it comes after the copies", async () => {
  const box = await added("--timeout 5s");
  box.write(".claude/settings.json", { permissions: { ask: ["mcp__s__drop"] } });
  expect((await box.mcpctl("sync")).stdout).toContain("s is less restricted in Gemini CLI and Codex");
});

test("a rename keeps the timeouts of the copies under the old name", async () => {
  const box = await added("--startup-timeout 90s");
  set(box, "codex", { tool_timeout_sec: 7 });
  renameServer(box, "claude", "s", "t");
  await box.mcpctl("sync");
  expect(serversIn(box, "codex")).toMatchObject({ t: { startup_timeout_sec: 90, tool_timeout_sec: 7 } });
});

test("a rename with a new version keeps the restrictions, and the old name waits", async () => {
  const box = sandbox();
  await box.mcpctl("add s --exclude-tools drop -- npx -y pkg@1");
  setServers(box, "claude", { t: { command: "npx", args: ["-y", "pkg@2"], env: { NEW: "1" } } });
  expect((await box.mcpctl("sync")).stdout).toContain("t seems to replace s");
  expect(serversIn(box, "codex")).toMatchObject({ s: {}, t: { disabled_tools: ["drop"] } });
  expect(denied(box)).toContain("mcp__t__drop");
});

test("--prune does not help a new version under a new name past the old one's being off", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- npx -y pkg@1");
  await box.mcpctl("disable s -a codex");
  setServers(box, "claude", { t: { command: "npx", args: ["-y", "pkg@2"] } });
  for (let round = 0; round < 2; round++) await box.mcpctl("sync --prune");
  expect(serversIn(box, "codex")).toEqual({ s: expect.objectContaining({ enabled: false }) });
});

test("a new copy waits where a rule for its name would let it run unasked", async () => {
  const box = sandbox({ ".claude/settings.local.json": { permissions: { allow: ["mcp__s"] } } });
  setServers(box, "gemini", { s: { command: "srv" } });
  expect(await box.json("sync")).toMatchObject({
    code: 1,
    changes: [{ agent: "codex" }],
    skipped: [{ agent: "claude" }],
  });
  expect((await box.json("sync --allow-widening")).changes).toMatchObject([{ agent: "claude" }]);
});

test("an edit of a disabled entry holds back no other agent's restriction, and is not overwritten", async () => {
  const box = await added("--timeout 5s");
  set(box, "codex", { enabled: false, args: ["edited"] });
  set(box, "gemini", { excludeTools: ["drop"] });
  for (let round = 0; round < 2; round++) await box.mcpctl("sync");
  expect([denied(box), AGENT_IDS.map((id) => serversIn(box, id).s.args[0])]).toEqual([
    ["mcp__s__drop"],
    ["v1", "v1", "edited"],
  ]);
});

test("a server is not copied while one of its entries is invalid, since that may restrict it", async () => {
  const box = sandbox();
  setServers(box, "claude", { s: { command: "srv" } });
  setServers(box, "codex", { s: { command: "srv", disabled_tools: ["drop"], tool_timeout_sec: "soon" } });
  expect(await box.json("sync")).toMatchObject({ code: 1, changes: [] });
});

test("a yes holds for what was shown, not for what the file says by then", async () => {
  const box = await added("--exclude-tools drop,wipe");
  set(box, "codex", { disabled_tools: ["wipe"] });
  const terminal = mcpctlInTerminal(box, "sync");
  await terminal.see("Allow that for s?");
  set(box, "codex", { disabled_tools: [] });
  await terminal.answer("", "y", KEYS.enter);
  expect([(await terminal.finished()).code, denied(box)]).toEqual([1, ["mcp__s__drop", "mcp__s__wipe"]]);
});

test.each([
  ["outside git", () => {}],
  ["in a repository", commit],
])("deleting a copy that a lifted restriction never reached is a conflict %s", async (_where, save) => {
  const box = sandbox();
  await box.mcpctl("add s --exclude-tools drop -- srv");
  save(box);
  editServers(box, "codex", (servers) => delete servers.s.disabled_tools);
  expect((await box.json("sync")).skipped[0].code).toBe("widening");
  editServers(box, "gemini", (servers) => delete servers.s);
  save(box);
  expect(await box.json("sync --prune")).toMatchObject({ changes: [], conflicts: [{ name: "s" }] });
});

async function withIgnoredCursor() {
  const box = sandbox({ ".gitignore": ".cursor/\n" });
  await box.mcpctl("add s -- srv v1");
  commit(box);
  box.write(".cursor/mcp.json", { mcpServers: { mine: { url: "https://home.test/mcp" } } });
  return box;
}

test("a server of a file that git ignores reaches committed files only after a yes", async () => {
  const box = await withIgnoredCursor();
  const before = texts(box);
  const { code, skipped } = await box.json("agents add cursor --yes");
  expect(code).toBe(1);
  expect(skipped.map(({ agent, code }) => `${agent} ${code}`)).toEqual(
    AGENT_IDS.map((id) => `${id} widening`),
  );
  expect(skipped[0].reason).toContain(".cursor/mcp.json, which git ignores");
  expect(texts(box)).toEqual(before);
  expect(box.data(".cursor/mcp.json").mcpServers.s.command).toBe("srv");

  expect((await box.mcpctl("sync --allow-widening")).code).toBe(0);
  expect(serversIn(box, "codex").mine.url).toBe("https://home.test/mcp");
});

test("so does an edit that is made in such a file, while the committed files' edits go on", async () => {
  const box = await withIgnoredCursor();
  await box.mcpctl("agents add cursor --allow-widening");
  const { mcpServers } = box.data(".cursor/mcp.json");
  box.write(".cursor/mcp.json", {
    mcpServers: { ...mcpServers, s: { ...mcpServers.s, env: { WHO: "me" } } },
  });
  set(box, "gemini", { excludeTools: ["drop"] });
  for (const _run of ["first", "second"]) expect((await box.mcpctl("sync")).code).toBe(1);
  expect(serversIn(box, "codex").s).toEqual({ command: "srv", args: ["v1"], disabled_tools: ["drop"] });
  await box.mcpctl("sync --allow-widening");
  expect(serversIn(box, "codex").s.env).toEqual({ WHO: "me" });
});

test("a file that git tracks is shared, even if a pattern ignores it", async () => {
  const box = await withIgnoredCursor();
  git(box, "add --force .cursor/mcp.json");
  expect((await box.mcpctl("agents add cursor")).code).toBe(0);
});

async function renamedWhileAway(flags) {
  const box = await added(flags);
  for (const line of ["agents remove gemini", "set s -- srv v2", "rename s t"]) await box.mcpctl(line);
  return box;
}

test("an agent that returns follows an edit and a rename that it missed", async () => {
  const box = await renamedWhileAway("-e A=1");
  expect(await box.json("agents add gemini")).toMatchObject({ code: 0, skipped: [] });
  expect(serversIn(box, "gemini")).toEqual({ t: { command: "srv", args: ["v2"], env: { A: "1" } } });
});

test("its auto-approval does not pass to the new launch unasked", async () => {
  const box = await renamedWhileAway("--trust");
  expect((await box.json("agents add gemini")).skipped).toMatchObject([
    { agent: "gemini", code: "widening" },
  ]);
  expect(Object.keys(serversIn(box, "gemini"))).toEqual(["s"]);
});

test("an edit that it made meanwhile is not lost to the rename", async () => {
  const box = await renamedWhileAway("-e A=1");
  set(box, "gemini", { env: { A: "2" } });
  expect((await box.json("agents add gemini")).skipped[0].code).toBe("renamed");
  expect(serversIn(box, "gemini").s.env).toEqual({ A: "2" });
});
