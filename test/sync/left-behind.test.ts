import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { editServers, renameServer, serversIn, texts } from "../support/configs.ts";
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
  return { box, teammate, pull };
}

const renameIn = (box, id, scope) => renameServer(box, id, "db", "orders", scope);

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

  expect((await box.mcpctl("sync")).stdout).toContain("orders has taken the place of db");
  expect(await offIn(box, "orders")).toEqual(WITH_OWN_SWITCH);
  expect(await leftBehind(box)).toEqual([]);
  expect(git(box, "status --porcelain")).toBe("");

  await box.mcpctl("enable orders");
  expect((await box.json("sync")).changes).toEqual([]);
});

test.each([
  ["in one commit", [["rename db orders", "set orders -e A=1"]]],
  ["before an edit", [["rename db orders"], ["add orders --force -- srv a --fast"]]],
  ["after an edit", [["set db -e A=1"], ["rename db orders"]]],
])("my switch follows a rename that the pull brings %s", async (_case, commits) => {
  const { box, pull } = await team();
  await box.mcpctl("disable db");
  for (const commands of commits) await pull(...commands);
  expect((await leftBehind(box)).sort()).toEqual(WITH_OWN_SWITCH.toSorted());
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(WITH_OWN_SWITCH);
  await box.mcpctl("enable orders");
  expect((await box.json("sync")).changes).toEqual([]);
});

test.each([
  ["came in a later commit", [["remove db"], ["add other -- srv a --fast"]]],
  ["came in an earlier commit", [["add other -- srv a --fast"], ["remove db"]]],
  ["came beside the renamed one", [["rename db orders", "add other -- srv a --fast"]]],
])("a server of the same program that %s takes no switch", async (_case, commits) => {
  const { box, pull } = await team();
  await box.mcpctl("disable db");
  for (const commands of commits) await pull(...commands);
  await box.mcpctl("sync");
  expect(await offIn(box, "other")).toEqual([]);
});

test("of two servers of one package that are renamed and upgraded together, each keeps what was its own", async () => {
  const origin = sandbox({ ".mcpctl.json": { agents: ["claude", "cursor"] } });
  for (const name of ["prod", "stage"]) await origin.mcpctl(`add ${name} -- npx pg@1 ${name}-db`);
  await origin.mcpctl("pin prod -a claude");
  commit(origin);
  const box = cloneOf(origin);
  for (const line of ["sync", "disable prod"]) await box.mcpctl(line);

  const upgraded = (name) => ({ command: "npx", args: ["pg@2", `${name}-db`] });
  origin.write(".mcp.json", { mcpServers: { second: upgraded("stage"), first: upgraded("prod") } });
  origin.write(".cursor/mcp.json", { mcpServers: { second: upgraded("stage") } });
  commit(origin);
  git(box, "pull --quiet");
  await box.mcpctl("sync");
  expect([await offIn(box, "first"), await offIn(box, "second")]).toEqual([["claude"], []]);
  expect(box.data(".mcpctl.json").pins).toEqual({ first: ["claude"] });
  expect(Object.keys(box.data(".cursor/mcp.json").mcpServers)).toEqual(["second"]);
});

test("my switch follows an edited rename that reached the other agents in a second commit", async () => {
  const { box, teammate, pull } = await team(["claude", "codex"]);
  await box.mcpctl("disable db --agent claude");
  teammate.write(".mcp.json", { mcpServers: { orders: { command: "srv", args: ["a", "--fast"] } } });
  commit(teammate);
  await pull("sync --prune");
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(["claude"]);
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
  renameIn(box, "claude");
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(["claude", "copilot"]);
  expect((await box.json("sync")).changes).toEqual([]);
});

test("a teammate's choice of name does not turn off my own server", async () => {
  const { box, pull } = await team(["gemini"]);
  await box.mcpctl("add orders --scope user --agent gemini -- mine");
  await box.mcpctl("disable db");
  await pull("rename db orders");
  const skipped = [{ name: "orders", agent: "gemini", code: "restriction-lost" }];
  expect(await box.json("sync")).toMatchObject({ code: 1, skipped });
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

test.each([
  "set orders --timeout 30",
  "set orders -e A=1",
  "disable orders --agent claude",
  "agents remove qwen",
])("`%s` before the sync does not hide the rename from it", async (line) => {
  const { box, pull } = await team();
  await box.mcpctl("disable db --agent gemini");
  await pull("rename db orders");
  for (const each of [line, "sync"]) expect((await box.mcpctl(each)).code).toBe(0);
  expect(await offIn(box, "orders")).toContain("gemini");
});

test("a twin that I never synced takes no switch", async () => {
  const { box, pull } = await team();
  await pull("add orders -- srv a");
  await box.mcpctl("disable db");
  await pull("remove db");
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual([]);
});

test("in a fresh clone, a twin does not take the pin of a server that was deleted by hand", async () => {
  const origin = sandbox();
  for (const line of ["add db -- srv", "add admin -- srv", "pin admin -a claude"]) await origin.mcpctl(line);
  commit(origin);
  editServers(origin, "claude", (servers) => delete servers.admin);
  commit(origin);
  expect(await cloneOf(origin).json("sync")).toMatchObject({ code: 0, changes: [] });
});

test("while the old name is in conflict, sync leaves the new one on once I have enabled it", async () => {
  const { box } = await team(["claude", "gemini", "codex"]);
  await box.mcpctl("disable db --agent gemini");
  for (const id of ["claude", "gemini"]) renameIn(box, id);
  editServers(box, "codex", ({ db }) => db.args.push("b"));
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(["gemini"]);
  for (const line of ["enable orders", "sync"]) await box.mcpctl(line);
  expect(await offIn(box, "orders")).toEqual([]);
});

test("a switch in a file that cannot be read follows once it can", async () => {
  const file = "~/.gemini/mcp-server-enablement.json";
  const { box, pull } = await team(["gemini"]);
  await box.mcpctl("disable db");
  const text = box.read(file);
  await pull("rename db orders");
  box.write(file, "{ oops");
  expect((await box.mcpctl("sync")).stdout).toContain(`What is set for db in ${file} does not follow`);
  box.write(file, text);
  await box.mcpctl("sync");
  expect(await offIn(box, "orders")).toEqual(["gemini"]);
});

test("a user's switch follows with the first sync of user scope, and not before", async () => {
  const box = sandbox();
  for (const line of ["add db --scope user -- srv", "disable db --agent gemini"]) await box.mcpctl(line);
  for (const id of ["claude", "gemini", "codex"]) renameIn(box, id, "user");
  editServers(box, "claude", (servers) => Object.assign(servers, { other: { command: "x" } }), "user");
  expect((await box.json("sync")).changes).toEqual([]);
  await box.mcpctl("sync --scope user");
  expect(await offIn(box, "orders", "user")).toEqual(["gemini"]);
});

test.each(["disable db --agent copilot", "pin db --agent claude"])(
  "doctor tells that `%s` has not followed, with Copilot not selected",
  async (line) => {
    const { box } = await team(["claude", "codex"]);
    for (const each of ["sync", line]) await box.mcpctl(each);
    renameIn(box, "claude");
    expect(await leftBehind(box)).toEqual(["claude"]);
  },
);

test("a damaged record does not keep me from turning a server off", async () => {
  const { box } = await team(["claude"]);
  await box.mcpctl("sync");
  const bases = "~/.local/state/mcpctl/bases";
  for (const name of readdirSync(box.path(bases))) box.write(`${bases}/${name}`, "{ oops");
  expect((await box.mcpctl("disable db")).code).toBe(0);
  expect(await offIn(box, "db")).toEqual(["claude"]);
});

test("my own rename leaves the server off on a branch that has the old name", async () => {
  const { box } = await team();
  for (const line of ["disable db", "rename db orders"]) await box.mcpctl(line);
  commit(box);
  git(box, "checkout --quiet HEAD~");
  expect(await offIn(box, "db")).toEqual(WITH_OWN_SWITCH);
});

test.each(["rename orders shop", "move orders --to user", "add orders --force -- srv b"])(
  "`%s` would hide the rename, so it waits for the sync if something is left behind",
  async (line) => {
    const { box, pull } = await team(["claude", "gemini"]);
    await box.mcpctl("disable db --agent gemini");
    await pull("rename db orders");
    const before = texts(box);
    expect(await box.json(line)).toMatchObject({ code: 2, error: { code: "needs-sync" } });
    expect(texts(box)).toEqual(before);
    await box.mcpctl("sync");
    expect((await box.mcpctl(line)).code).toBe(0);
  },
);

test.each([
  ["sync", "set orders -e A=1"],
  ["disable db", "remove orders"],
])("after `%s` and a teammate's rename, `%s` need not wait", async (first, line) => {
  const { box, pull } = await team();
  await box.mcpctl(first);
  await pull("rename db orders");
  expect((await box.mcpctl(line)).code).toBe(0);
});

test("in a fresh clone, a pin whose server went long ago is not for a later one like it", async () => {
  const origin = sandbox();
  for (const line of ["add old -- srv", "pin old -a claude"]) await origin.mcpctl(line);
  commit(origin);
  editServers(origin, "claude", (servers) => delete servers.old);
  commit(origin);
  await origin.mcpctl("add fresh -- srv");
  commit(origin);
  expect(await cloneOf(origin).json("sync")).toMatchObject({ code: 0, changes: [] });
});

test("an unselected reader's broken file does not make each sync turn the server off anew", async () => {
  const { box, pull } = await team(["claude"]);
  await box.mcpctl("disable db");
  box.write("~/.copilot/settings.json", "{ oops");
  await pull("rename db orders");
  for (const line of ["sync", "enable orders", "sync"]) await box.mcpctl(line);
  expect(await offIn(box, "orders")).toEqual([]);
});

test("my group follows a teammate's rename, unless the new name is that of a server of mine", async () => {
  const { box, pull } = await team(["claude"]);
  const groups = () => box.data("~/.config/mcpctl/settings.json").groups;
  for (const line of ["sync", "add mine --scope user -- other", "group add g db --scope user"])
    await box.mcpctl(line);
  await pull("rename db orders");
  expect(await leftBehind(box)).toEqual(["claude"]);
  await box.mcpctl("sync");
  expect(groups()).toEqual({ g: ["db", "orders"] });
  await pull("rename orders mine");
  await box.mcpctl("sync");
  expect(groups()).toEqual({ g: ["db", "orders"] });
});

test("damaged user settings do not stop the project's sync after a rename", async () => {
  const { box } = await team(["claude", "codex"]);
  await box.mcpctl("sync");
  renameIn(box, "claude");
  box.write("~/.config/mcpctl/settings.json", "{ oops");
  await box.mcpctl("sync --scope project");
  expect(Object.keys(serversIn(box, "codex"))).toEqual(["orders"]);
});

test("a pin to an agent that is not selected follows a rename there", async () => {
  const { box } = await team(["claude"]);
  await box.mcpctl("pin db --agent cursor");
  box.write(".cursor/mcp.json", box.read(".cursor/mcp.json").replace('"db"', '"orders"'));
  await box.mcpctl("sync");
  expect(box.data(".mcpctl.json").pins).toEqual({ orders: ["cursor"] });
});

test("an edit of a renamed server that left nothing behind is recorded as any other", async () => {
  const { box } = await team(["claude", "codex"]);
  await box.mcpctl("sync");
  for (const id of ["claude", "codex"]) renameIn(box, id);
  await box.mcpctl("set orders -e A=1");
  editServers(box, "claude", ({ orders }) => Object.assign(orders.env, { A: "2" }));
  await box.mcpctl("sync");
  expect(serversIn(box, "codex").orders.env).toEqual({ A: "2" });
});
