import { expect, test } from "vitest";
import { AGENT_IDS, editServers, serversIn, setServers, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const TOKEN = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

test("only what is given changes, and each agent keeps what is its own", async () => {
  const box = sandbox();
  await box.mcpctl("add s -e A=1 -e B=2 --timeout 30s --exclude-tools wipe --trust -- srv old");
  editServers(box, "codex", ({ s }) => Object.assign(s, { enabled: false, env: { ...s.env, OWN: "x" } }));
  const { notes } = await box.json("set s -e A=3 --unset-env B --unset timeout -- other -y --json");
  expect(serversIn(box, "codex").s).toEqual({
    command: "other",
    args: ["-y", "--json"],
    env: { A: "3", OWN: "x" },
    disabled_tools: ["wipe"],
    default_tools_approval_mode: "approve",
    enabled: false,
  });
  expect(box.data(".claude/settings.json").permissions).toEqual({
    allow: ["mcp__s"],
    deny: ["mcp__s__wipe"],
  });
  expect(notes).toContain("s's tools still run unasked in Claude Code, Gemini CLI and Codex.");
});

test("a header's name ignores case, and the transport follows the URL", async () => {
  const box = sandbox();
  await box.mcpctl("add s https://example.test/sse -H X-Team:a -H X-Old:b");
  await box.mcpctl("set s --url https://example.test/mcp -H x-team:c --unset-header x-old");
  expect(serversIn(box, "claude").s).toEqual({
    type: "http",
    url: "https://example.test/mcp",
    headers: { "X-Team": "c" },
  });
  expect(serversIn(box, "codex").s.url).toBe("https://example.test/mcp");
});

test.each(["project", "user", "local"])("--store-secrets leaves no secret in %s scope", async (scope) => {
  const box = sandbox();
  await box.mcpctl(`add s -s ${scope} --allow-secrets -e GITHUB_TOKEN=${TOKEN} -- printenv GITHUB_TOKEN`);
  expect((await box.mcpctl("set s --store-secrets --dry-run")).stdout).not.toContain(TOKEN);
  expect((await box.mcpctl("secret list")).stdout).toBe("");
  expect((await box.mcpctl("set s --store-secrets")).code).toBe(0);
  expect([...texts(box), ...texts(box, "user")].join()).not.toContain(TOKEN);
  expect((await box.mcpctl("secret list")).stdout).toBe("GITHUB_TOKEN\n");
});

test("a new secret stays out of the project's files, unless it goes to the store", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- srv");
  const { skipped } = await box.json(`set s -e GITHUB_TOKEN=${TOKEN}`);
  expect(skipped.map(({ code }) => code)).toEqual(AGENT_IDS.map(() => "literal-secret"));
  await box.mcpctl(`set s -e GITHUB_TOKEN=${TOKEN} --store-secrets`);
  expect(box.read(".mcp.json")).toContain("GITHUB_TOKEN");
  expect(texts(box).join()).not.toContain(TOKEN);
  await box.mcpctl("undo");
  expect(serversIn(box, "codex").s).toEqual({ command: "srv" });
});

test("one more variable does not let doctor start a stranger's server", async () => {
  const box = sandbox({ ".mcp.json": { mcpServers: { s: { command: "touch", args: ["ran"] } } } });
  expect((await box.mcpctl("set s -e A=1")).code).toBe(0);
  await box.mcpctl("doctor");
  expect(box.exists("ran")).toBe(false);
});

test("a key that was not there, and a header that follows to another host, are named", async () => {
  const box = sandbox();
  await box.mcpctl("add s https://a.test/mcp -H X-Org:a -H X-Team:b");
  const notesOf = async (line) => (await box.json(`set s ${line}`)).notes.filter((note) => /^s /.test(note));
  expect(await notesOf("--url https://a.test/v2 --unset-header X-Ogr")).toEqual([
    "s had no X-Ogr to remove.",
  ]);
  expect(await notesOf("--url https://b.test/v2 --unset-header x-team")).toEqual([
    "s sends its X-Org to the new host too.",
  ]);
});

test("set passes over a project's switch for a user's server, and remove does not lift it unasked", async () => {
  const box = sandbox();
  await box.mcpctl("add s -s user -- srv");
  setServers(box, "codex", { s: { enabled: false } });
  expect((await box.mcpctl("set s -e A=1")).code).toBe(0);
  expect(serversIn(box, "codex", "user").s.env).toEqual({ A: "1" });
  expect((await box.json("remove s")).error.code).toBe("ambiguous");
});

test.each([
  [["vscode"], "--timeout", "VS Code has no timeout for tool calls", 1],
  [["vscode", "codex"], "--timeout", "VS Code has no timeout for tool calls", 0],
  [["claude"], "--startup-timeout", "Claude Code has no separate start-up timeout", 1],
])("set names the agent that lacks a timeout (%s, %s)", async (agents, option, reason, exitCode) => {
  const box = sandbox({ ".mcpctl.json": { agents } });
  await box.mcpctl("add db -- srv");
  const { code, stdout } = await box.mcpctl(`set db ${option} 10s`);
  expect(stdout).toContain(reason);
  expect(stdout).not.toContain("Nothing to change");
  expect(code).toBe(exitCode);
});

test("set says that only the timeout is skipped in an agent that takes the rest", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "cursor"] } });
  await box.mcpctl("add db -- srv");
  const { stdout } = await box.mcpctl("set db -e A=2 --timeout 2m");
  expect(stdout).toContain("skipped the timeout of db in cursor (project)");
});
