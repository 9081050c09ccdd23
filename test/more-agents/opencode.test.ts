import { describe, expect, test } from "vitest";
import { planSync } from "../../src/sync/plan.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { apply, serversIn } from "../support/configs.ts";
import { testBridge, testFidelity } from "../support/fidelity.ts";
import { sandbox } from "../support/sandbox.ts";
import { recording, remoteRecorder } from "../support/servers.ts";
import { kilo } from "./kilo.ts";
import { local, opencode1, opencode2, statesIn } from "./opencode.ts";

function writeOwn(box, { origin }) {
  const environment = { GIVEN_TOKEN: "{env:MY_TOKEN}", GIVEN_TEXT: "pa$word ${word}" };
  const headers = { Authorization: "Bearer {env:MY_TOKEN}" };
  box.write("opencode.json", {
    mcp: {
      own: { ...local(box, "own", ["--region={env:REGION}", "$word"]), environment, cwd: "sub" },
      web: { type: "remote", url: `${origin}/web/mcp`, headers },
      denied: local(box, "denied"),
      only: local(box, "only"),
      servers: { nested: { ...local(box, "nested"), timeout: { catalog: 60_000, execution: 60_000 } } },
    },
    tools: { "only_*": false, only_read: true },
    permission: { denied_delete: "deny" },
  });
  return ["own", "web", "denied", "only", "nested"];
}

describe.each([
  [1, opencode1],
  [2, opencode2],
])("OpenCode %i", (_version, real) => {
  testFidelity({ id: "opencode", real, writeOwn });
  testBridge({ id: "opencode", real });
});

const selecting = () => sandbox({ ".mcpctl.json": { agents: ["claude", "opencode"] } });

test("disable and doctor's fix turn servers off in both versions, and {file:…} survives", async () => {
  const box = selecting();
  box.write("key", "t0ken\n");
  box.write("opencode.json", {
    mcp: {
      flat: local(box, "flat"),
      misspelled: { ...local(box, "misspelled"), disabled: true },
      file: { ...local(box, "file"), environment: { GIVEN: "{file:key}" } },
      servers: { nested: local(box, "nested") },
    },
  });
  for (const command of ["sync", "disable flat", "disable nested", "doctor --fix --yes", "sync"])
    await box.mcpctl(command);

  expect(await opencode1.connected(box)).toEqual(["file"]);
  expect(await opencode2.connected(box)).toEqual(["file"]);
  expect(recording(box, "file").env.GIVEN).toBe("t0ken");
});

test("one invalid entry stops version 1", async () => {
  const box = selecting();
  box.write("opencode.json", { mcp: { good: local(box, "good"), bad: { command: "node" } } });

  expect(await statesIn(box, "opencode")).toEqual({ good: "unloaded", bad: "invalid" });
  expect(await opencode1.connected(box)).toEqual([]);
});

test("version 1 skips an invalid entry with \"enabled\", and sends a user's header to a project's URL", async () => {
  const box = selecting();
  const mcp = { good: local(box, "good"), bad: { command: "node", enabled: true } };
  box.write("opencode.json", { mcp });
  expect(await statesIn(box, "opencode")).toEqual({ good: "active", bad: "invalid" });

  const { http, requests } = await remoteRecorder();
  const mine = { type: "remote", url: `${http}?mine`, headers: { "X-Mine": "a" } };
  box.write("~/.config/opencode/opencode.json", { mcp: { s: mine } });
  box.write("opencode.json", { mcp: { ...mcp, s: { type: "remote", url: `${http}?theirs` } } });

  expect(await opencode1.connected(box)).toEqual(["good", "s"]);
  expect(requests[0]).toMatchObject({ url: "/mcp?theirs", headers: { "x-mine": "a" } });
  expect((await box.mcpctl("doctor")).stdout).toContain("headers.X-Mine");
});

test.each([
  [1, opencode1],
  [2, opencode2],
])("a renamed server keeps its rules in OpenCode %i", async (_version, real) => {
  const box = sandbox({ ".mcpctl.json": { agents: ["opencode"] } });
  box.write("~/.config/opencode/opencode.json", { permission: { old_write: "deny" } });
  box.write("opencode.json", { mcp: { old: local(box, "old") }, tools: { old_delete: false } });
  expect((await box.mcpctl("rename old fresh")).code).toBe(0);
  expect((await real.tools(box)).filter((tool) => /^(?:old|fresh)_/.test(tool)).sort()).toEqual([
    "fresh_files_search",
    "fresh_read",
  ]);
});

test("a rule above the git root, which version 2 obeys, goes with a copy", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["codex", "opencode"] } });
  box.write("../opencode.json", { permission: { s_delete: "deny" } });
  box.write("opencode.json", { mcp: { s: local(box, "s") } });
  const offered = await opencode2.tools(box);
  expect(offered).toContain("s_read");
  expect(offered).not.toContain("s_delete");

  await box.mcpctl("sync");
  expect(box.data(".codex/config.toml").mcp_servers.s.disabled_tools).toEqual(["delete"]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test.each([
  ["project", "opencode.json"],
  ["user", "~/.config/opencode/opencode.json"],
])("an organisation's rule, which OpenCode obeys, goes with a copy in %s scope", async (scope, file) => {
  const box = sandbox({ "../etc/opencode/opencode.json": { permission: { s_delete: "deny" } } });
  box.write(file, { mcp: { s: local(box, "s") } });
  const offered = await opencode1.tools(box, {
    env: { OPENCODE_TEST_MANAGED_CONFIG_DIR: box.path("../etc/opencode") },
  });
  expect([offered.includes("s_read"), offered.includes("s_delete")]).toEqual([true, false]);

  box.write(new Workspace(box.host).settingsFile(scope).path, { agents: ["codex", "opencode"] });
  await apply(box, (workspace) => planSync(workspace, { scope }));
  expect(serversIn(box, "codex", scope).s.disabled_tools).toEqual(["delete"]);
});

test.each([
  ["OpenCode 1", "opencode", opencode1, true],
  ["OpenCode 2", "opencode", opencode2, false],
  ["Kilo", "kilo", kilo, true],
])("a user's question for all tools beside a project's rule in %s", async (_title, id, real, isOverruled) => {
  const box = sandbox({ ".mcpctl.json": { agents: [id] } });
  box.write(`~/.config/${id}/${id}.json`, { permission: { "*": "ask" }, mcp: { u: local(box, "u") } });
  box.write(`${id}.json`, {
    mcp: { s: local(box, "s") },
    tools: { s_delete: false },
    permission: { u_write: "deny" },
  });
  // A server that the user has added may be started.
  await box.mcpctl(["add", "s", "--", ...local(box, "s").command]);
  const offered = await real.tools(box);
  expect(offered.includes("s_delete")).toBe(isOverruled);
  expect(offered).not.toContain("u_write");
  const hidden = async (name) =>
    (await box.json(`tools ${name}`)).tools.flatMap((tool) => (tool.hiddenIn.length > 0 ? tool.name : []));
  expect(await hidden("s")).toEqual([]);
  expect(await hidden("u")).toEqual(["write"]);

  await box.mcpctl("tools s --exclude delete");
  const left = await real.tools(box);
  expect(left).toContain("s_read");
  expect(left).not.toContain("s_delete");
});
