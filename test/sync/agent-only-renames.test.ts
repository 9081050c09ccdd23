import { expect, test } from "vitest";
import { renameServer, serversIn, setServers } from "../support/configs.ts";
import { cloneOf, commit, git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const ADDRESS = "https://a.test/mcp";
const OWN = { type: "http", url: ADDRESS, headersHelper: "token" };
const LOCAL = ".claude/settings.local.json";
const MINE = { permissions: { deny: ["mcp__db__drop"] }, disabledMcpjsonServers: ["db"] };

/** `db` has had a setting of Claude Code's own from the start. */
function project(agents) {
  const box = sandbox({ ".mcpctl.json": { agents }, ".gitignore": "settings.local.json\n" });
  setServers(box, "claude", { db: OWN });
  if (agents.includes("codex")) setServers(box, "codex", { db: { url: ADDRESS } });
  return box;
}

/** Syncs with a rule and a switch of mine, and then lets Claude Code's entry become `orders`. */
async function renamed(agents, how, orders = OWN) {
  const origin = project(agents);
  if (how !== "outside git") commit(origin);
  const box = how === "by a pull" ? cloneOf(origin) : origin;
  box.write(LOCAL, MINE);
  await box.mcpctl("sync");
  setServers(origin, "claude", { orders });
  if (how === "by a pull") {
    commit(origin);
    git(box, "pull --quiet");
  }
  return box;
}

async function expectFollowedOnce(box) {
  await box.mcpctl("sync");
  expect(box.data(LOCAL).permissions.deny).toContain("mcp__orders__drop");
  expect(box.data(LOCAL).disabledMcpjsonServers).toContain("orders");
  await box.mcpctl("enable orders -a claude");
  expect((await box.json("sync")).changes).toEqual([]);
  expect(Object.keys(serversIn(box, "claude"))).toEqual(["orders"]);
}

const WAYS = ["outside git", "by hand", "by a pull"];

test.each(WAYS)("my rule and switch follow an entry that is renamed %s", async (how) => {
  await expectFollowedOnce(await renamed(["claude"], how));
});

test.each(WAYS)("they follow one that is renamed %s while Codex has the old name", async (how) => {
  await expectFollowedOnce(await renamed(["claude", "codex"], how));
});

test.each(WAYS)("they follow one that is renamed and edited %s, and the old name waits", async (how) => {
  const box = await renamed(["claude", "codex"], how, { ...OWN, url: `${ADDRESS}/v2` });
  await expectFollowedOnce(box);
  expect(Object.keys(serversIn(box, "codex"))).toEqual(["db"]);
});

test("the team's rule follows in a fresh clone", async () => {
  const origin = project(["claude", "codex"]);
  origin.write(".claude/settings.json", { permissions: MINE.permissions });
  commit(origin);
  renameServer(origin, "claude", "db", "orders");
  commit(origin);
  const box = cloneOf(origin);
  await box.mcpctl("sync");
  expect(box.data(".claude/settings.json").permissions.deny).toContain("mcp__orders__drop");
});

test("a rule follows in user scope", async () => {
  const box = sandbox({ "~/.claude/settings.json": { permissions: MINE.permissions } });
  setServers(box, "claude", { db: OWN }, "user");
  await box.mcpctl("sync --scope user");
  renameServer(box, "claude", "db", "orders", "user");
  await box.mcpctl("sync --scope user");
  expect(box.data("~/.claude/settings.json").permissions.deny).toContain("mcp__orders__drop");
});

test("an entry that was there before does not take the place of a deleted one", async () => {
  const box = project(["claude", "codex"]);
  const other = { ...OWN, headersHelper: "other-token" };
  setServers(box, "claude", { db: OWN, other });
  box.write(LOCAL, MINE);
  await box.mcpctl("sync");
  setServers(box, "claude", { other });
  await box.mcpctl("sync");
  expect(box.data(LOCAL)).toEqual(MINE);
  expect(Object.keys(serversIn(box, "codex"))).toEqual(["db"]);
});

test("another server takes nothing from the one that it replaces", async () => {
  const box = await renamed(["claude", "codex"], "by hand", { ...OWN, url: "https://b.test/mcp" });
  await box.mcpctl("sync");
  expect(box.data(LOCAL)).toEqual(MINE);
});

test("a command records such an entry too", async () => {
  const box = project(["claude"]);
  await box.mcpctl("disable db");
  renameServer(box, "claude", "db", "orders");
  await box.mcpctl("sync");
  expect((await box.json("list")).servers).toMatchObject([{ name: "orders", state: "disabled" }]);
});

test("the others keep their server when such an entry takes its place, since an input may hold anything", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "vscode"] } });
  await box.mcpctl("add prod -- pg-mcp postgres://prod.test/app");
  const before = box.read(".mcp.json");
  const staging = { type: "stdio", command: "pg-mcp", args: ["${input:dsn}"] };
  box.write(".vscode/mcp.json", { inputs: [{ id: "dsn" }], servers: { staging } });
  expect((await box.mcpctl("sync")).code).toBe(1);
  expect(box.read(".mcp.json")).toBe(before);
});

test("a recorded launch is no copy, so a switch reaches another reader once the entry is ordinary", async () => {
  const box = project(["claude", "copilot"]);
  for (const line of ["disable db -a claude", "sync"]) await box.mcpctl(line);
  setServers(box, "claude", { db: { type: "http", url: ADDRESS } });
  expect((await box.json("sync")).changes).toMatchObject([{ agent: "copilot", action: "disable" }]);
});

test.each(["outside git", "committed"])(
  "an unrelated entry gives up a name, %s, and deletes nothing",
  async (how) => {
    const box = project(["claude", "codex"]);
    setServers(box, "codex", { db: { command: "pg-server" } });
    box.write(LOCAL, MINE);
    for (const line of ["sync", "group add work db"]) await box.mcpctl(line);
    if (how === "committed") commit(box);
    const settings = box.read(".mcpctl.json");
    renameServer(box, "claude", "db", "lite");
    for (const line of ["sync --prune", "sync --prune"]) await box.mcpctl(line);
    expect(Object.keys(serversIn(box, "codex"))).toEqual(["db"]);
    expect(box.read(".mcpctl.json")).toBe(settings);
    expect(box.data(LOCAL).permissions.deny).toContain("mcp__lite__drop");
  },
);

test("the first `--prune` answers for the old name, since the new one is never copied", async () => {
  const box = await renamed(["claude", "codex"], "by hand");
  await box.mcpctl("sync --prune");
  expect(serversIn(box, "codex") ?? {}).toEqual({});
  expect(box.data(LOCAL).permissions.deny).toContain("mcp__orders__drop");
});
