import { expect, test } from "vitest";
import { editServers, texts } from "../support/configs.ts";
import { cloneOf, commit, git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const LOCAL_SETTINGS = ".claude/settings.local.json";
const WITH_OWN_SWITCH = ["claude", "gemini", "copilot", "qwen"];

/** A teammate's repository with the server `db`, and a clone of it on another machine. */
async function team(agents = WITH_OWN_SWITCH) {
  const teammate = sandbox({ ".mcpctl.json": { agents }, ".gitignore": "settings.local.json\n" });
  await teammate.mcpctl("add db -- srv a");
  commit(teammate);
  const box = cloneOf(teammate);
  async function pull(...commands) {
    for (const command of commands) expect((await teammate.mcpctl(command)).code).toBe(0);
    commit(teammate);
    git(box, "pull --quiet");
  }
  return { box, pull };
}

async function offIn(box, name, scope = "project") {
  const { servers } = await box.json(`list --scope ${scope}`);
  return servers.filter((each) => each.name === name && each.state === "disabled").map(({ agent }) => agent);
}

async function leftBehind(box) {
  const { findings } = await box.json("doctor --offline");
  return findings.filter(({ rule }) => rule === "left-behind").map(({ agent }) => agent);
}

test("a server that I turned off stays off under a teammate's new name, though I had never synced", async () => {
  const { box, pull } = await team();
  await box.mcpctl("disable db");
  await pull("rename db orders");
  expect((await leftBehind(box)).sort()).toEqual(WITH_OWN_SWITCH.toSorted());

  expect((await box.mcpctl("sync")).stdout).toContain("db was renamed orders");
  expect(await offIn(box, "orders")).toEqual(WITH_OWN_SWITCH);
  expect(await leftBehind(box)).toEqual([]);
  expect(git(box, "status --porcelain")).toBe("");

  await box.mcpctl("enable orders");
  expect((await box.json("sync")).changes).toEqual([]);
});

test("my deny and ask rules follow, my approvals do not, and the old rules serve the old branch", async () => {
  const { box, pull } = await team(["claude"]);
  const permissions = { deny: ["mcp__db__drop"], ask: ["mcp__db__write"], allow: ["mcp__db__read"] };
  box.write(LOCAL_SETTINGS, { permissions });
  await box.mcpctl("sync");
  await pull("rename db orders");
  await box.mcpctl("sync");
  expect(box.data(LOCAL_SETTINGS).permissions).toEqual({
    deny: ["mcp__db__drop", "mcp__orders__drop"],
    ask: ["mcp__db__write", "mcp__orders__write"],
    allow: ["mcp__db__read"],
  });
});

test("a switch that I set under the new name follows back to a branch with the old one", async () => {
  const { box, pull } = await team();
  await box.mcpctl("sync");
  await pull("rename db orders");
  await box.mcpctl("sync");
  await box.mcpctl("disable orders --agent gemini");
  git(box, "checkout --quiet HEAD~");
  await box.mcpctl("sync");
  expect(await offIn(box, "db")).toEqual(["gemini"]);
});

test("the agents that --agent leaves out catch up later", async () => {
  const { box, pull } = await team();
  await box.mcpctl("disable db");
  await pull("rename db orders");
  await box.mcpctl("sync --agent gemini");
  expect(await offIn(box, "orders")).toEqual(["gemini"]);
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(WITH_OWN_SWITCH);
});

test("a rename by hand in one file keeps the server off in every reader of that file", async () => {
  const { box } = await team(["claude", "codex", "copilot"]);
  await box.mcpctl("disable db --agent claude --agent copilot");
  editServers(box, "claude", (servers) => {
    servers.orders = servers.db;
    delete servers.db;
  });
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(["claude", "copilot"]);
  expect((await box.json("sync")).changes).toEqual([]);
});

test("a teammate's choice of name does not turn off my own server", async () => {
  const { box, pull } = await team(["gemini"]);
  await box.mcpctl("add orders --scope user --agent gemini -- mine");
  await box.mcpctl("disable db");
  await pull("rename db orders");
  expect((await box.mcpctl("sync")).stdout).toContain("In Gemini CLI, orders will no longer be disabled");
  expect(await offIn(box, "orders", "user")).toEqual([]);
});

test.each([
  ["another server in its place", [], ["remove db", "add orders -- srv b"]],
  ["a twin that was there before", ["add orders -- srv a"], ["remove db"]],
])("%s takes no switch", async (_case, first, then) => {
  const { box, pull } = await team();
  await pull(...first);
  await box.mcpctl("sync");
  await box.mcpctl("disable db");
  await pull(...then);
  const before = texts(box);
  expect((await box.json("sync")).changes).toEqual([]);
  expect([await offIn(box, "orders"), texts(box)]).toEqual([[], before]);
});
