import { expect, test } from "vitest";
import { commit } from "../support/git.ts";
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
    expect((await box.mcpctl("sync")).stdout).toContain("`mcpctl sync --prefer claude`");
    expect(await box.json("sync --prefer claude")).toMatchObject({ code: 0, skipped: [] });
    expect(box.data(FILES.vscode).servers.db).toMatchObject({ args: ["--read"], ...own });
    expect(await box.json("sync --check")).toMatchObject({ code: 0, changes: [] });
  },
);

test("its own edit is not undone, and reaches no other agent", async () => {
  const box = await synced({ ...ENV_FILE, args: ["--all"] });
  expect(await box.json("sync")).toMatchObject(SKIPPED);
});

test.each([
  [{ env: { KEY: "${input:key}" } }, SKIPPED],
  [ENV_FILE, { code: 0, changes: [], skipped: [] }],
])("a variable that an entry with %j lacks counts unless a file may hold it", async (own, expected) => {
  const box = await synced(own);
  await box.mcpctl("set db -a claude -e READ_ONLY=1");
  expect(await box.json("sync")).toMatchObject(expected);
});

test("an argument that its agent fills in is no difference, and is never overwritten", async () => {
  const box = await synced({ args: ["${input:mode}"] });
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
  edit(box, "claude", { args: ["--write", "--fast"] });
  expect(await box.json("sync --prefer claude")).toMatchObject(SKIPPED);
});

test.each([
  ["while its tools run unasked", { sandboxEnabled: true }, ""],
  ["from a file that git ignores", ENV_FILE, ".mcp.json\n"],
])("an edit %s is a widening", async (_case, own, ignored) => {
  const box = await synced(own);
  box.write(".gitignore", ignored);
  commit(box);
  edit(box, "claude", { command: "other" });
  expect(await box.json("sync --prefer claude")).toMatchObject({ code: 1, changes: [] });
  await box.mcpctl("sync --prefer claude --allow-widening");
  expect(box.data(FILES.vscode).servers.db).toMatchObject({ command: "other", ...own });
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

test("a rename with an edit keeps each agent's own guards, and no approval", async () => {
  const box = await synced({ sandboxEnabled: true });
  await box.mcpctl("agents add gemini codex --yes");
  box.write(
    ".codex/config.toml",
    `${box.read(".codex/config.toml")}\n[mcp_servers.db.tools.x]\napproval_mode = "prompt"\n`,
  );
  const gemini = box.data(".gemini/settings.json");
  box.write(".gemini/settings.json", { mcpServers: { db: { ...gemini.mcpServers.db, trust: true } } });
  renameInClaude(box, { args: ["--write", "--fast"] });
  await box.mcpctl("sync --prune");
  const args = ["--write", "--fast"];
  expect(box.data(FILES.vscode).servers).toMatchObject({ orders: { args, sandboxEnabled: true } });
  expect(box.data(".codex/config.toml").mcp_servers.orders.tools).toEqual({ x: { approval_mode: "prompt" } });
  expect(box.data(".gemini/settings.json").mcpServers.orders).not.toHaveProperty("trust");
});

test("a replacement names the setting that goes with the old server", async () => {
  const box = await synced(ENV_FILE);
  expect((await box.mcpctl("add db --force -- other")).stdout).toContain(
    'db no longer has "envFile" in VS Code.',
  );
});
