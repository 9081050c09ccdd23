import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cloneOf, commit, git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const ENV_FILE = { envFile: "${workspaceFolder}/.env" };

const FILES = { claude: ".mcp.json", vscode: ".vscode/mcp.json" };

function edit(box, id, values) {
  const data = box.data(FILES[id]);
  Object.assign((data.servers ?? data.mcpServers).db, values);
  box.write(FILES[id], data);
}

/** A server in Claude Code and VS Code, whose entry in the editor has since got these `values`. */
async function synced(values) {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "vscode"] } });
  await box.mcpctl("add db -e KEY -- srv --write");
  edit(box, "vscode", values);
  return box;
}

const SKIPPED = { code: 1, changes: [], skipped: [{ agent: "vscode", code: "agent-only" }] };

test.each([{ env: { KEY: "${input:key}" } }, ENV_FILE])(
  "an entry with %j is reported until it has the others' edit, and keeps its own setting",
  async (own) => {
    const box = await synced(own);
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
    edit(box, "claude", { args: ["--read"] });
    for (const line of ["sync", "sync --check", "sync"]) expect(await box.json(line)).toMatchObject(SKIPPED);
    await box.mcpctl("set db -- srv --read");
    expect(box.data(FILES.vscode).servers.db).toMatchObject({ args: ["--read"], ...own });
    expect(await box.json("sync --check")).toMatchObject({ code: 0, changes: [] });
  },
);

test("its own edit is not undone, and reaches no other agent", async () => {
  const box = await synced({ ...ENV_FILE, args: ["--all"] });
  for (const line of ["sync", "sync --prefer claude"]) expect(await box.json(line)).toMatchObject(SKIPPED);
});

test.each([
  [{ env: { KEY: "${input:key}" } }, "TOKEN", SKIPPED],
  [ENV_FILE, "READ_ONLY=1", SKIPPED],
  [ENV_FILE, "TOKEN", { code: 0, changes: [], skipped: [] }],
])(
  "an entry with %j that lacks %s differs, unless its file may hold that",
  async (own, variable, expected) => {
    const box = await synced(own);
    await box.mcpctl(`set db -a claude -e ${variable}`);
    expect(await box.json("sync")).toMatchObject(expected);
  },
);

test("an argument that its agent fills in is no difference, and is never overwritten", async () => {
  const box = await synced({ args: ["${input:mode}"] });
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
  edit(box, "claude", { args: ["--write", "--fast"] });
  expect(await box.json("sync --prefer claude")).toMatchObject(SKIPPED);
});

test("`--from` its agent says that its edit cannot be given to the others", async () => {
  const box = await synced({ ...ENV_FILE, args: ["--all"] });
  const skipped = [{ agent: "claude", code: "agent-only" }];
  expect(await box.json("sync --from vscode")).toMatchObject({ code: 1, changes: [], skipped });
});

test("what it hides is hidden in the other agents too", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "codex"] } });
  await box.mcpctl("add db https://a.test/mcp");
  edit(box, "claude", { headersHelper: "token" });
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__db__drop"] } });
  await box.mcpctl("sync");
  expect(box.data(".codex/config.toml").mcp_servers.db.disabled_tools).toEqual(["drop"]);
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });

  box.write(".claude/settings.json", {});
  expect((await box.json("sync")).skipped).toMatchObject([{ agent: "codex", code: "widening" }]);
  await box.mcpctl("tools db --reset");
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  expect(box.read(".codex/config.toml")).not.toContain("drop");
});

function renameInClaude(box, values) {
  box.write(FILES.claude, { mcpServers: { orders: { ...box.data(FILES.claude).mcpServers.db, ...values } } });
}

test.each([{ env: { KEY: "${input:key}" } }, ENV_FILE, { sandboxEnabled: true }])(
  "an entry with %j follows a rename as it is",
  async (own) => {
    const box = await synced(own);
    box.write(FILES.vscode, { ...box.data(FILES.vscode), inputs: [{ id: "key", type: "promptString" }] });
    const { db } = box.data(FILES.vscode).servers;
    renameInClaude(box);
    expect((await box.mcpctl("sync")).code).toBe(0);
    expect(box.data(FILES.vscode).servers).toEqual({ orders: db });
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  },
);

test("a rename with an edit waits for such an entry, and then keeps each agent's guards and no approval", async () => {
  const box = await synced({ sandboxEnabled: true });
  await box.mcpctl("agents add gemini codex --yes");
  box.write(
    ".codex/config.toml",
    `${box.read(".codex/config.toml")}\n[mcp_servers.db.tools.x]\napproval_mode = "prompt"\n`,
  );
  const gemini = box.data(".gemini/settings.json");
  box.write(".gemini/settings.json", { mcpServers: { db: { ...gemini.mcpServers.db, trust: true } } });
  renameInClaude(box, { args: ["--write", "--fast"] });
  for (const line of ["sync", "sync --prune"])
    expect(await box.json(line)).toMatchObject({ code: 1, changes: [] });
  expect((await box.mcpctl("sync")).stdout).toContain("stays until orders can take its place");

  const orders = { ...box.data(FILES.vscode).servers.db, args: ["--write", "--fast"] };
  box.write(FILES.vscode, { servers: { orders } });
  expect((await box.mcpctl("sync --prune")).code).toBe(0);
  expect(box.data(".codex/config.toml").mcp_servers.orders.tools).toEqual({ x: { approval_mode: "prompt" } });
  expect(box.data(".gemini/settings.json").mcpServers.orders).not.toHaveProperty("trust");
});

test("a replacement names the setting that goes with the old server", async () => {
  const box = await synced(ENV_FILE);
  expect((await box.mcpctl("add db --force -- other")).stdout).toContain(
    'db no longer has "envFile" in VS Code.',
  );
});

test.each([[["claude"]], [["claude", "codex"]]])(
  "in %j, my rule follows a teammate's rename of such an entry",
  async (agents) => {
    const teammate = sandbox({ ".mcpctl.json": { agents }, ".gitignore": "settings.local.json\n" });
    await teammate.mcpctl("add db https://a.test/mcp");
    edit(teammate, "claude", { headersHelper: "token" });
    commit(teammate);
    const box = cloneOf(teammate);
    box.write(".claude/settings.local.json", { permissions: { deny: ["mcp__db__drop"] } });
    for (const line of ["sync", "disable db -a claude"]) await box.mcpctl(line);
    await teammate.mcpctl("rename db orders");
    commit(teammate);
    git(box, "pull --quiet");
    await box.mcpctl("sync");
    expect(box.data(".claude/settings.local.json").permissions.deny).toContain("mcp__orders__drop");
    await box.mcpctl("enable orders");
    expect((await box.json("sync")).changes).toEqual([]);
  },
);

test("doctor warns while a restriction has not reached it", async () => {
  const box = await synced({ sandboxEnabled: true });
  await box.mcpctl("tools db --exclude drop");
  const { findings } = await box.json("doctor --offline");
  expect(findings.filter(({ rule }) => rule === "drift")).toMatchObject([
    { agent: "vscode", severity: "warning" },
  ]);
});

describe.each(["a former copy", "an entry written by hand"])("a restriction beside %s", (origin) => {
  const URL = "https://a.test/mcp";
  const CODEX = ".codex/config.toml";
  const RULES = ".claude/settings.json";
  const setCodex = (box, rest = "") => box.write(CODEX, `[mcp_servers.db]\nurl = "${URL}"\n${rest}`);
  const LIFTS = { claude: (box) => box.write(RULES, {}), codex: (box) => setCodex(box) };
  const hiding = (box) => [RULES, CODEX].filter((file) => box.read(file).includes("drop"));

  async function unrestricted() {
    const box = sandbox({ ".mcpctl.json": { agents: ["claude", "codex"] } });
    if (origin === "a former copy") await box.mcpctl(`add db ${URL}`);
    else setCodex(box);
    box.write(FILES.claude, { mcpServers: { db: { type: "http", url: URL, headersHelper: "token" } } });
    return box;
  }

  async function restricted(by = "sync") {
    const box = await unrestricted();
    if (by === "sync") setCodex(box, 'disabled_tools = ["drop"]\n');
    await box.mcpctl(by);
    expect(hiding(box)).toHaveLength(2);
    return box;
  }

  test.each([
    ["claude", "codex", "sync"],
    ["codex", "claude", "sync"],
    ["claude", "codex", "tools db --exclude drop"],
    ["codex", "claude", "tools db --exclude drop"],
  ])("that is lifted in %s waits for a yes in %s, after %s", async (lifter, other, by) => {
    const box = await restricted(by);
    LIFTS[lifter](box);
    const waiting = { code: 1, changes: [], skipped: [{ agent: other, code: "widening" }] };
    for (const line of ["sync", "sync --yes", "sync --check"])
      expect(await box.json(line)).toMatchObject(waiting);
    await box.mcpctl("set db --timeout 5");
    expect(hiding(box)).toHaveLength(1);
    expect((await box.mcpctl("sync --allow-widening")).code).toBe(0);
    expect(hiding(box)).toEqual([]);
    expect(box.data(FILES.claude).mcpServers.db.headersHelper).toBe("token");
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  });

  test.each(["claude", "codex"])("that %s lifts and takes up again holds", async (lifter) => {
    const box = await restricted();
    const texts = [RULES, CODEX].map((file) => [file, box.read(file)]);
    LIFTS[lifter](box);
    await box.mcpctl("sync");
    for (const [file, text] of texts) box.write(file, text);
    expect(await box.json("sync --allow-widening")).toMatchObject({ code: 0, changes: [] });
  });

  test("is not lifted with a missing file", async () => {
    const box = await restricted();
    rmSync(box.path(RULES));
    await box.mcpctl("sync --allow-widening");
    expect(hiding(box)).toHaveLength(2);
  });

  test("goes to a new copy while it waits to be lifted, and does not come back from there", async () => {
    const box = await restricted();
    LIFTS.codex(box);
    box.write(".mcpctl.json", { agents: ["claude", "codex", "gemini"] });
    for (const line of ["sync", "sync"]) await box.mcpctl(line);
    expect(box.read(".gemini/settings.json")).toContain("drop");
    expect(hiding(box)).toEqual([RULES]);
  });

  test("changes nothing about whose deletion counts", async () => {
    const box = await restricted();
    box.write(CODEX, "");
    await box.mcpctl("sync --prune");
    expect("db" in box.data(FILES.claude).mcpServers).toBe(origin !== "a former copy");
  });
});

test("a restriction that could not be written there is not taken for lifted", async () => {
  const box = await synced(ENV_FILE);
  await box.mcpctl("tools db --exclude drop");
  for (const line of ["sync", "sync --allow-widening"]) await box.mcpctl(line);
  expect(box.read(".claude/settings.json")).toContain("drop");
});

test("its new allow-list conflicts with another, and can be preferred", async () => {
  const launching = (tool) => ({ command: "mcpctl", args: ["run", "--include-tool", tool, "--", "srv"] });
  const box = sandbox({
    ".mcpctl.json": { agents: ["codex", "vscode"] },
    ".codex/config.toml": '[mcp_servers.db]\ncommand = "srv"\nenabled_tools = ["a"]\n',
    [FILES.vscode]: { servers: { db: { ...launching("b"), ...ENV_FILE } } },
  });
  expect((await box.json("sync")).conflicts).toMatchObject([{ fields: ["includeTools"] }]);
  expect((await box.mcpctl("sync --prefer vscode --allow-widening")).code).toBe(0);
  expect(box.data(".codex/config.toml").mcp_servers.db).toEqual({ command: "srv", enabled_tools: ["b"] });
});

test("a teammate's lift waits for my yes, and my clone without a record keeps the restriction", async () => {
  const teammate = sandbox({ ".mcpctl.json": { agents: ["claude", "codex", "gemini"] } });
  await teammate.mcpctl("add db https://a.test/mcp --exclude-tools drop");
  edit(teammate, "claude", { headersHelper: "token" });
  commit(teammate);
  const box = cloneOf(teammate);
  await box.mcpctl("sync");
  teammate.write(".claude/settings.json", {});
  commit(teammate);
  git(box, "pull --quiet");
  const { changes, skipped } = await box.json("sync");
  expect(changes).toEqual([]);
  expect(skipped).toMatchObject([{ code: "widening" }, { code: "widening" }]);

  const fresh = cloneOf(teammate);
  await fresh.mcpctl("sync");
  expect(fresh.read(".claude/settings.json")).toContain("drop");
});

test.each([
  [["a"], ["a", "b"], ["a"]],
  [["a", "b"], ["a"], ["a"]],
  [["a", "b"], ["a", "c"], ["a"]],
])("the settled allow-list %j and its first one %j come to %j", async (settled, own, both) => {
  const listing = (tools) => ["run", ...tools.flatMap((tool) => ["--include-tool", tool]), "--", "srv"];
  const box = sandbox({ ".mcpctl.json": { agents: ["codex"] } });
  await box.mcpctl(`add db --include-tools ${settled.join()} -- srv`);
  box.write(".mcpctl.json", { agents: ["codex", "vscode"] });
  box.write(FILES.vscode, { servers: { db: { command: "mcpctl", args: listing(own), ...ENV_FILE } } });
  expect(await box.json("sync")).toMatchObject({ code: 0, conflicts: [] });
  expect(box.data(".codex/config.toml").mcp_servers.db.enabled_tools).toEqual(both);
  expect(box.data(FILES.vscode).servers.db).toMatchObject({ args: listing(both), ...ENV_FILE });
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
});

test("`--from` its agent gives the others its restrictions", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "codex"] } });
  await box.mcpctl("add db https://a.test/mcp");
  edit(box, "claude", { headersHelper: "token" });
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__db__drop"] } });
  expect((await box.mcpctl("sync --from claude")).code).toBe(0);
  expect(box.data(".codex/config.toml").mcp_servers.db.disabled_tools).toEqual(["drop"]);
  expect(await box.json("sync --check")).toMatchObject({ code: 0, changes: [] });
});
