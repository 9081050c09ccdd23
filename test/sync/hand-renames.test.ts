import { describe, expect, test } from "vitest";
import { renameServer, serversIn, setServers } from "../support/configs.ts";
import { cloneOf, commit } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const WITH_SWITCHES = "claude gemini codex kiro antigravity copilot qwen droid opencode kilo zed".split(" ");

const renameIn = (box, id, scope) => renameServer(box, id, "s", "t", scope);

async function after(agents, ...lines) {
  const box = sandbox({ ".mcpctl.json": { agents } });
  for (const line of lines) expect((await box.mcpctl(line)).code, line).toBe(0);
  return box;
}

async function listed(box) {
  const { servers } = await box.json("list");
  return servers.map(({ name, agent, state }) => `${name} ${agent} ${state}`);
}

async function expectSettled(box) {
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
}

test.each([
  ["project", WITH_SWITCHES],
  ["user", [...WITH_SWITCHES, "cline"]],
])("a server that is off everywhere is off under its new name, in %s scope", async (scope, agents) => {
  const box = sandbox();
  await box.mcpctl(`agents add ${agents.join(" ")} --scope ${scope} --yes`);
  // Some agents need the launcher for the default, and that form must keep the switch too.
  await box.mcpctl(["add", "s", "--scope", scope, "-e", "A=${A:-a}", "--", "node"]);
  await box.mcpctl("disable s");
  renameIn(box, "gemini", scope);
  expect((await box.mcpctl(`sync --scope ${scope}`)).code).toBe(0);
  expect((await listed(box)).sort()).toEqual(agents.map((id) => `t ${id} disabled`).sort());
  await expectSettled(box);
});

test("my own switch does not leave the team's files with two names", async () => {
  const box = await after(["claude", "codex", "qwen"], "add s -- node", "disable s -a qwen");
  renameIn(box, "claude");
  await box.mcpctl("sync");
  expect(await listed(box)).toContain("t qwen disabled");
  commit(box);
  expect((await cloneOf(box).mcpctl("sync --check")).code).toBe(0);
});

test("an agent that never had the server gets no copy while it is off", async () => {
  const box = await after(
    ["claude", "codex", "gemini"],
    "add s -a claude,codex -- node",
    "disable s -a codex",
  );
  renameIn(box, "claude");
  expect((await box.json("sync")).skipped).toMatchObject([{ agent: "gemini", code: "turned-off" }]);
});

test("Kilo's switch for the shared entry is no edit of the old name", async () => {
  const box = await after(["codex", "opencode", "kilo"], "add s -- node");
  box.write(".kilo/kilo.json", { mcp: { s: { enabled: false } } });
  box.write("opencode.json", box.read("opencode.json").replace('"s"', '"t"'));
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(await listed(box)).toEqual(["t codex untrusted", "t opencode active", "t kilo disabled"]);
  await expectSettled(box);
});

test.each([
  ["this machine", (box) => box],
  ["a fresh clone", cloneOf],
])("the pin of a server that only one agent has follows its rename, on %s", async (_where, machine) => {
  const origin = await after(["claude", "gemini", "codex"], "add s -- node", "pin s -a claude");
  commit(origin);
  renameIn(origin, "claude");
  commit(origin);
  const box = machine(origin);
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect([box.data(".mcpctl.json").pins, await listed(box)]).toEqual([
    { t: ["claude"] },
    ["t claude pending"],
  ]);
  await expectSettled(box);
});

test("a new version under a new name stays out of the agents that the old one was kept from", async () => {
  const agents = ["claude", "qwen", "opencode", "kilo"];
  const box = await after(agents, "add s -- npx -y pkg@1", "remove s -a kilo,qwen");
  setServers(box, "claude", { t: { command: "npx", args: ["-y", "pkg@2"] } });
  await box.mcpctl("sync --prune");
  expect(await listed(box)).toEqual(["t claude pending", "t opencode active", "t kilo inactive"]);
  await expectSettled(box);
});

test.each([[["claude"]], [["claude", "gemini"]]])("a group follows a rename in %s", async (ids) => {
  const box = await after(["claude", "gemini"], "add s -- node", "group add g s");
  for (const id of ids) renameIn(box, id);
  await box.mcpctl("sync");
  expect(box.data(".mcpctl.json").groups).toEqual({ g: ["t"] });
  await expectSettled(box);
});

const ADDRESS = "https://a.test/mcp";

/** Claude Code's entry of `s` has become `t`, and its rule is still under the old name. */
async function withRuleLeft(how) {
  const origin = await after(["claude", "codex", "gemini"], `add s ${ADDRESS} --exclude-tools drop`);
  const own = how === "agent-only" ? { headersHelper: "token" } : {};
  setServers(origin, "claude", { s: { type: "http", url: ADDRESS, ...own } });
  await origin.mcpctl("sync");
  commit(origin);
  const box = how === "in a fresh clone" ? cloneOf(origin) : origin;
  const url = how === "and edited" ? `${ADDRESS}/v2` : ADDRESS;
  setServers(box, "claude", { t: { type: "http", url, ...own } });
  return box;
}

describe.each(["as it is", "and edited", "in a fresh clone", "agent-only"])("once renamed %s", (how) => {
  test("a command that would lose the rename with the old name asks for a sync", async () => {
    const box = await withRuleLeft(how);
    for (const line of ["remove s", "rename s u", "pin s -a codex,gemini", `add s ${ADDRESS} --force`])
      expect(await box.json(line), line).toMatchObject({ code: 2, error: { code: "needs-sync" } });
    await box.mcpctl("sync");
    expect((await box.json("remove s")).error?.code).not.toBe("needs-sync");
  });

  test.each(["set s --timeout 5", "disable s -a codex"])("the rule follows after `%s`", async (line) => {
    const box = await withRuleLeft(how);
    expect((await box.mcpctl(line)).code).toBe(0);
    await box.mcpctl("sync");
    expect(box.data(".claude/settings.json").permissions.deny).toContain("mcp__t__drop");
    expect(Object.keys(box.data(".mcp.json").mcpServers)).toEqual(["t"]);
  });
});

const THREE = ["claude", "codex", "gemini"];

test.each([
  ["another program", "-- other"],
  ["the same program", "-e DB=test -- srv"],
])(
  "a server keeps its restrictions when one of %s takes its old name in the same edit",
  async (_case, other) => {
    const box = await after(THREE, "add s --exclude-tools drop -e DB=prod -- srv", `add b ${other}`);
    const { s, b } = serversIn(box, "claude");
    setServers(box, "claude", { t: s, s: b });
    await box.mcpctl("sync");
    expect(serversIn(box, "codex").t.disabled_tools).toEqual(["drop"]);
    expect(box.data(".claude/settings.json").permissions.deny).toContain("mcp__t__drop");
    expect((await box.json("sync")).changes).toEqual([]);
  },
);

test.each([
  ["a renamed twin", ["add b --include-tools write -- srv"], ({ b }) => b, undefined],
  ["a new server", [], () => ({ command: "srv", includeTools: ["write"] }), ["drop"]],
])(
  "%s keeps its own allow-list when another server of its launch is edited",
  async (_case, lines, entryIn, excluded) => {
    const box = await after(THREE, "add s --include-tools read --exclude-tools drop -- srv", ...lines);
    const servers = serversIn(box, "gemini");
    setServers(box, "gemini", { s: { ...servers.s, args: ["v2"] }, t: entryIn(servers) });
    await box.mcpctl("sync");
    const { enabled_tools, disabled_tools } = serversIn(box, "codex").t;
    expect([enabled_tools, disabled_tools]).toEqual([["write"], excluded]);
  },
);

test("a server with an allow-list keeps its exclusions when another takes its old name", async () => {
  const box = await after(THREE, "add s --exclude-tools drop -- srv");
  const { s } = serversIn(box, "gemini");
  setServers(box, "gemini", {
    s: { ...s, args: ["v2"] },
    t: { command: "srv", includeTools: ["read", "drop"] },
  });
  await box.mcpctl("sync");
  expect(serversIn(box, "codex").t.disabled_tools).toEqual(["drop"]);
});

async function deletedFromGemini() {
  const box = await after(THREE, "add s --exclude-tools drop -- srv");
  setServers(box, "gemini", {});
  await box.mcpctl("sync");
  return box;
}

test.each([
  ["sync --restore", ["t"]],
  ["pin s -a claude,codex", []],
])("`rename` waits for the answer to another agent's deletion, such as `%s`", async (answer, inGemini) => {
  const box = await deletedFromGemini();
  expect(await box.json("rename s t")).toMatchObject({ code: 2, error: { code: "needs-sync" } });

  for (const line of [answer, "rename s t"]) expect((await box.mcpctl(line)).code, line).toBe(0);
  expect(THREE.map((id) => Object.keys(serversIn(box, id)))).toEqual([["t"], ["t"], inGemini]);
  await expectSettled(box);
});

test.each([
  ["that no sync has seen", (box) => box],
  ["in a fresh clone", cloneOf],
  ["that clashes with an edit", async (box) => (await box.mcpctl("set s -e A=1")) && box],
])("`rename` also waits for a deletion %s", async (_case, next) => {
  const origin = await after(THREE, "add s -- srv");
  commit(origin);
  setServers(origin, "gemini", {});
  commit(origin);
  const box = await next(origin);
  const { code, stderr } = await box.mcpctl("rename s t");
  expect([code, Object.keys(serversIn(box, "codex"))]).toEqual([2, ["s"]]);
  expect(stderr).toContain("s was deleted from Gemini CLI only");
});

test("`rename` finishes what was begun by hand", async () => {
  const box = await after(THREE, "add s -- srv");
  renameIn(box, "gemini");
  expect((await box.mcpctl("rename s t")).code).toBe(0);
  await expectSettled(box);
});

test("a rename by hand says how to keep the server out of an agent that had deleted it", async () => {
  const box = await deletedFromGemini();
  renameIn(box, "claude");
  const cure = "remove t --agent gemini --scope project";
  expect((await box.json("sync")).notes.join()).toContain(`mcpctl ${cure}`);
  await box.mcpctl(cure);
  await expectSettled(box);
  expect(THREE.map((id) => Object.keys(serversIn(box, id)))).toEqual([["t"], ["t"], []]);
});

test("a new server of the same program does not inherit a waiting deletion", async () => {
  const box = await deletedFromGemini();
  setServers(box, "claude", { t: { command: "srv", env: { ACCOUNT: "other" } } });
  for (const line of ["sync", "sync --prune"]) await box.mcpctl(line);
  expect(THREE.map((id) => Object.keys(serversIn(box, id)))).toEqual([["t"], ["t"], ["t"]]);
});

test("an edit with `set` is no answer to a waiting deletion either", async () => {
  const box = await deletedFromGemini();
  await box.mcpctl("set s -e A=1");
  expect((await box.json("sync")).conflicts).toMatchObject([{ name: "s" }]);
  expect(serversIn(box, "gemini")).toEqual({});
});

test("a rename that undoes a waiting lift says so", async () => {
  const box = await after(THREE, "add s --exclude-tools drop -- srv");
  setServers(box, "gemini", { s: { command: "srv" } });
  await box.mcpctl("sync");
  renameIn(box, "claude");
  expect(JSON.stringify((await box.json("sync")).notes)).toContain("mcpctl tools t --reset");
});
