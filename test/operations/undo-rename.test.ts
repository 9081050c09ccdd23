import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const ALL = ["claude", "gemini", "codex", "copilot", "qwen", "opencode", "kilo"];

/** Renames s to t, which is the second record of the history, and then runs the `later` commands. */
async function renamed(agents, scope, ...later) {
  const box = sandbox({ ".mcpctl.json": { agents }, "~/.config/mcpctl/settings.json": { agents } });
  for (const line of [`add s -s ${scope} -- node`, "rename s t", ...later])
    expect((await box.mcpctl(line)).code, line).toBe(0);
  return box;
}

const offIn = async (box, agents) =>
  (await box.json(`list -a ${agents}`)).servers
    .filter(({ state }) => state === "disabled")
    .map(({ name, agent }) => `${name} ${agent}`);

test.each([
  [ALL, "project", "claude,gemini,copilot,qwen"],
  [ALL, "user", "claude,gemini,copilot,qwen"],
  [["qwen"], "project", "qwen"],
  [["claude"], "project", "copilot,qwen"],
])("with %j in %s scope, the undo of a rename keeps later switches in %s", async (agents, scope, off) => {
  const box = await renamed(agents, scope, `disable t -a ${off}`);
  expect((await box.mcpctl("undo 2")).code).toBe(0);
  expect(await offIn(box, off)).toEqual(off.split(",").map((id) => `s ${id}`));
  expect((await box.json("sync")).changes).toEqual([]);
});

test("the undo of a rename keeps a later rule", async () => {
  const box = await renamed(["claude"], "project");
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__t__drop"] } });
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(box.data(".claude/settings.json").permissions.deny).toEqual(["mcp__s__drop"]);
});

test("the undo of a rename keeps a later switch, also from another project", async () => {
  const box = await renamed(ALL, "project", "disable t -a copilot");
  expect((await box.mcpctl("undo 2", { cwd: box.home })).code).toBe(0);
  expect(await offIn(box, "copilot")).toEqual(["s copilot"]);
});

test.each(["disable t", "tools t --exclude drop", "pin t -a gemini", "remove t -a kilo"])(
  "the undo of a rename refuses to get round `%s`, and names a way that keeps it",
  async (later) => {
    const box = await renamed(ALL, "project", later);
    const { code, error } = await box.json("undo 2");
    expect([code, box.read(".gemini/settings.json").includes('"s"')]).toEqual([2, false]);
    expect((await box.mcpctl(/`mcpctl (rename .+?)`/.exec(error.hint)[1])).code).toBe(0);
  },
);

test("what held before a rename is no obstacle to its undo", async () => {
  const box = await renamed(ALL, "project", "tools t --exclude drop", "remove t -a gemini,qwen,kilo");
  await box.mcpctl("disable t");
  const before = await box.json("list");
  expect((await box.mcpctl("rename t u")).code).toBe(0);
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(await box.json("list")).toEqual(before);
});

test("the undo of a rename that a sync carried keeps a later switch", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "copilot", "codex"] } });
  await box.mcpctl("add s -- node");
  box.write(".codex/config.toml", box.read(".codex/config.toml").replace("servers.s", "servers.t"));
  for (const line of ["sync", "disable t -a copilot", "undo 2"])
    expect((await box.mcpctl(line)).code, line).toBe(0);
  expect(await offIn(box, "copilot")).toEqual(["s copilot"]);
});
