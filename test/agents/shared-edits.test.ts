import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

// Claude ignores a `cwd` and takes `$TOKEN` for text. Copilot reads both from the same entry.
const FOR_COPILOT = { command: "node", cwd: "/tmp", env: { T: "$TOKEN" } };
const MEANT = { cwd: ["/tmp"], env: new Map([["T", [{ variable: "TOKEN" }]]]) };

function sharing() {
  const selection = { agents: ["claude", "copilot"] };
  return sandbox({
    ".mcpctl.json": selection,
    "~/.config/mcpctl/settings.json": selection,
    ".mcp.json": { mcpServers: { s: FOR_COPILOT } },
  });
}

const serverIn = (box, id, scope, name) => new Workspace(box.host).entry(agent(id), scope, name).server;

test.each([
  ["set s --timeout 5s", "project", "s"],
  ["tools s --exclude drop", "project", "s"],
  ["rename s t", "project", "t"],
  ["move s --to user", "user", "s"],
  ["doctor --offline --fix --yes", "project", "s"],
])("`%s` keeps what only one reader of the entry understood", async (command, scope, name) => {
  const box = sharing();
  await box.mcpctl(command);
  expect(serverIn(box, "copilot", scope, name)).toMatchObject(MEANT);
  expect(serverIn(box, "claude", scope, name)).toMatchObject(MEANT);
  expect((await box.mcpctl(`sync --check --scope ${scope}`)).code).toBe(0);
});

test("set still removes such a setting when asked", async () => {
  const box = sharing();
  await box.mcpctl("set s --unset server-cwd");
  expect(serverIn(box, "copilot", "project", "s").cwd).toBeUndefined();
});
