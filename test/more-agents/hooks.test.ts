import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { recorder } from "../support/servers.ts";
import { copilot } from "./copilot.ts";
import { droid } from "./droid.ts";

const NAME = "My-db.x";

/** Tries each `[file, event, matcher, fires]` on a rename by itself, and then all of them on the agent's `call`. */
async function expectRefusalsToFollowHooks(box, cases, wrap, call) {
  const byFile = {};
  const refused = [];
  for (const [index, [file, event, matcher]] of cases.entries()) {
    const hook = { matcher, hooks: [{ type: "command", command: `touch ${box.path(`fired-${index}`)}` }] };
    box.write(file, wrap({ [event]: [hook] }));
    const { stdout, stderr } = await box.mcpctl(["rename", NAME, "other", "--dry-run"]);
    refused.push((stdout + stderr).includes("hook"));
    box.write(file, {});
    byFile[file] = { ...byFile[file], [event]: [...(byFile[file]?.[event] ?? []), hook] };
  }
  for (const [file, events] of Object.entries(byFile)) box.write(file, wrap(events));
  await call();
  const expected = cases.map(([, , , fires]) => fires);
  expect(cases.map((_, index) => box.exists(`fired-${index}`))).toEqual(expected);
  expect(refused).toEqual(expected);
}

test("the hooks that Copilot fires for a server are those that stop its rename", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["copilot"] } });
  box.write(".github/mcp.json", { mcpServers: { [NAME]: recorder(box) } });
  box.write("~/.copilot/config.json", { trustedFolders: [box.project] });
  const cases = [
    ["~/.copilot/hooks/a.json", "preToolUse", "My-db-x-read", true],
    ["~/.copilot/settings.json", "postToolUse", "bash|My-.*", true],
    [".github/hooks/team/a.json", "permissionRequest", "My-db\\.x/read", true],
    [".github/copilot/settings.json", "preMcpToolCall", "My-db.x/.*", true],
    [".claude/settings.json", "PreToolUse", "My-db-x-.*", true],
    [".github/hooks/a.json", "preToolUse", "My-db-x|db-x-.*|my-db-x-read|mcp__My-db-x__read", false],
    [".github/hooks/a.json", "permissionRequest", "My-db-x-read", false],
  ];
  const call = () => copilot.tools(box, { args: ["--allow-tool", NAME], calls: ["My-db-x-read"] });
  await expectRefusalsToFollowHooks(box, cases, (hooks) => ({ version: 1, hooks }), call);
});

test("the hooks that Droid fires for a server are those that stop its rename", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["droid"] } });
  box.write(".factory/mcp.json", { mcpServers: { [NAME]: recorder(box) } });
  const cases = [
    ["~/.factory/hooks.json", "PreToolUse", "My-db-x___read", true],
    [".factory/hooks.json", "PostToolUse", "Execute|db", true],
    [".factory/hooks.json", "PreToolUse", "my-db-x___read|My-db\\.x___read|mcp__.*", false],
  ];
  const call = () => droid.call(box, ["My-db-x___read"]);
  await expectRefusalsToFollowHooks(box, cases, (events) => events, call);
});

const IN_MARKETPLACE = [
  ["marketplace", "add", "MARKET"],
  ["install", "p@mk"],
];

test.each([
  ["copilot", "by itself", [["install", "MARKET/p"]]],
  ["copilot", "from a marketplace", IN_MARKETPLACE],
  ["droid", "from a marketplace", [IN_MARKETPLACE[0], ["install", "p@mk", "--scope", "project"]]],
])("the hook of a plugin that %s installed %s fires, and stops a rename", async (id, _how, commands) => {
  const box = sandbox({ ".mcpctl.json": { agents: [id] } });
  const [agent, servers, manifests] = {
    copilot: [copilot, ".github/mcp.json", ".claude-plugin"],
    droid: [droid, ".factory/mcp.json", ".factory-plugin"],
  }[id];
  // Copilot spells this name in Punycode.
  const [name, tool] = id === "copilot" ? ["Dé-b x", "xn--D-b-x-bsa-read"] : ["db", "db___read"];
  const hook = { matcher: tool, hooks: [{ type: "command", command: `touch ${box.path("fired")}` }] };
  box.write("~/.copilot/config.json", { trustedFolders: [box.project] });
  box.write(servers, { mcpServers: { [name]: recorder(box) } });
  box.write(`../mk/${manifests}/marketplace.json`, {
    name: "mk",
    owner: { name: "t" },
    plugins: [{ name: "p", source: "./p" }],
  });
  box.write(`../mk/p/${manifests}/plugin.json`, { name: "p" });
  box.write("../mk/p/hooks/hooks.json", { hooks: { PreToolUse: [hook] } });
  for (const words of commands) {
    const args = words.map((word) => word.replace("MARKET", box.path("../mk")));
    expect((await agent.command(box, ["plugin", ...args])).code).toBe(0);
  }
  const { stdout, stderr } = await box.mcpctl(["rename", name, "other"]);
  expect(stdout + stderr).toContain(`matches "${tool}"`);
  await (id === "copilot"
    ? copilot.tools(box, { args: ["--allow-all-tools"], calls: [tool] })
    : droid.call(box, [tool]));
  expect(box.exists("fired")).toBe(true);
});
