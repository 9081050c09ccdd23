import { expect, test } from "vitest";
import { recordOf } from "../../src/base/record-file.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { editServers, serversIn, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

/* A sync has nothing to write for a server that is in step, but must still record what has become of it. */

const AGENTS = ["claude", "gemini"];
const ENTRY = { command: "srv", env: { A: "1" } };
const baseOf = (box) => recordOf(new Workspace(box.host), "project").baseOf("s");

async function synced(agents = AGENTS) {
  const box = sandbox({ ".mcpctl.json": { agents } });
  setServers(box, "claude", { s: ENTRY });
  await box.mcpctl("sync");
  return box;
}

test.each([
  ["a new value", { A: "2" }],
  ["a field less", {}],
])("after %s in every agent, a return to the old entry is an edit", async (_what, env) => {
  const box = await synced();
  for (const id of AGENTS) editServers(box, id, ({ s }) => Object.assign(s, { env }));
  await box.mcpctl("sync");
  setServers(box, "claude", { s: ENTRY });
  await box.mcpctl("sync");
  expect(AGENTS.map((id) => serversIn(box, id).s.env)).toEqual([ENTRY.env, ENTRY.env]);
});

test("a copy that was made by hand counts as deleted when it goes", async () => {
  const box = await synced(["claude"]);
  box.write(".mcpctl.json", { agents: AGENTS });
  setServers(box, "gemini", { s: ENTRY });
  await box.mcpctl("sync");
  setServers(box, "gemini", {});
  expect((await box.json("sync")).skipped).toMatchObject([{ reason: expect.stringContaining("deleted") }]);
});

test("a deletion that is taken back by hand no longer waits", async () => {
  const box = await synced();
  setServers(box, "gemini", {});
  await box.mcpctl("sync");
  expect(baseOf(box).deletedFrom).toHaveLength(1);
  setServers(box, "gemini", { s: ENTRY });
  await box.mcpctl("sync");
  expect(baseOf(box).deletedFrom).toEqual([]);
});

test("a server that was removed while an agent was not selected is back with that agent", async () => {
  const box = await synced();
  box.write(".mcpctl.json", { agents: ["claude"] });
  setServers(box, "claude", {});
  await box.mcpctl("sync");
  expect(baseOf(box).isRemoved).toBe(true);
  box.write(".mcpctl.json", { agents: ["gemini"] });
  await box.mcpctl("sync");
  expect(baseOf(box).isRemoved).toBe(false);
});

test("a pin to Copilot does not keep a rule of Claude's, which writes its table, out of the record", async () => {
  const box = await synced(["claude", "copilot"]);
  for (const line of ["pin s -a copilot", "sync"]) await box.mcpctl(line);
  const { size } = baseOf(box).settled;
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__s__drop"] } });
  await box.mcpctl("sync");
  expect(baseOf(box).settled.size).toBe(size + 1);
});
