import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { FORWARDED_VARIABLES } from "../../src/bridge/registration.ts";
import { AGENT_IDS, FILES, serversIn, setServers, texts } from "../support/configs.ts";
import { MCPCTL, sandbox } from "../support/sandbox.ts";

test("add writes all three agents and says what is left to do", async () => {
  const box = sandbox();
  const { code, stdout } = await box.mcpctl("add db -e DB_TOKEN -- srv --fast");
  expect(code).toBe(0);
  expect(stdout).toMatch(/add +db +codex +project +\.codex\/config\.toml/);
  for (const step of ["Export DB_TOKEN", "mcpctl trust", "Restart"]) expect(stdout).toContain(step);
  expect(serversIn(box, "codex").db).toEqual({ command: "srv", args: ["--fast"], env_vars: ["DB_TOKEN"] });
});

test("--dry-run prints a diff and touches nothing", async () => {
  const box = sandbox();
  const { code, stdout } = await box.mcpctl("add db --dry-run -- srv");
  expect(code).toBe(0);
  expect(readdirSync(box.project)).toEqual([".git"]);
  expect(readdirSync(box.home)).toEqual([]);
  expect(stdout).toContain('+command = "srv"');
});

test("the same server again changes nothing; a different one needs --force", async () => {
  const box = sandbox();
  await box.mcpctl("add s -a claude -- srv");
  expect(await box.json("add s -a claude -- srv")).toMatchObject({ code: 0, changes: [] });
  expect(await box.json("add s -- other")).toMatchObject({
    code: 1,
    changes: [],
    conflicts: [{ fields: ["command"] }],
  });
  expect((await box.json("add s --force -- other")).changes.map(({ action }) => action)).toEqual([
    "update",
    "add",
    "add",
  ]);
});

test.each([
  [["my db"], 'Try "my-db"'],
  [["Café!"], 'Try "Cafe"'],
  [["__proto__", "-a", "gemini"], 'Try "proto"'],
  [["workspace"], 'Try "workspace-mcp"'],
  [["s", "-s", "local", "-a", "codex"], "Codex has no local scope"],
  [["s", "-a", "notepad"], "The agents are"],
  [["s", "-H", "A: b"], "--header does not apply"],
  [["s", "-C", "nowhere"], "is not a directory"],
])("add %j is refused", async (args, message) => {
  const box = sandbox();
  const { code, stderr } = await box.mcpctl(["add", ...args, "--", "srv"]);
  expect(code).toBe(2);
  expect(readdirSync(box.project)).toEqual([".git"]);
  expect(stderr).toContain(message);
});

test("the home directory is no project", async () => {
  expect(await sandbox().mcpctl("add s -- srv", { cwd: "~/" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--scope user"),
  });
});

test.each(["constructor", "toString", "__proto__"])("%s is only a name", async (name) => {
  const box = sandbox();
  expect((await box.mcpctl(`add ${name} -a codex -e __proto__=x -- srv`)).code).toBe(0);
  expect((await box.json(`get ${name}`)).servers).toMatchObject([
    { name, settings: { "env.__proto__": "x" } },
  ]);
  expect((await box.json(`remove ${name}`)).changes).toHaveLength(1);
});

test.each([
  [".mcp.json", '{\n<<<<<<< HEAD\n"mcpServers": {}\n}', /\.mcp\.json:2:1: .*merge/],
  [".mcp.json", '{ "db": { "command": "srv" } }', /not under "mcpServers"/],
  [".gemini/settings.json", '{ "mcpServers": [] }', /must map names to servers/],
  [".codex/config.toml", '[mcp_servers.a]\ncommand = "D:\\work"', /config\.toml:2:\d+: .*backslash/],
])("nothing is written when %s is %j", async (file, text, message) => {
  const box = sandbox({ [file]: text });
  const before = texts(box);
  const { code, stderr } = await box.mcpctl("add s -- srv");
  expect(code).toBe(2);
  expect(texts(box)).toEqual(before);
  expect(stderr).toMatch(message);
});

test("a truncated ~/.claude.json is not overwritten", async () => {
  const box = sandbox({ "~/.claude.json": "" });
  expect(await box.mcpctl("add s -s user -- srv")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("backups"),
  });
});

test("user scope defaults to the agents found on this machine", async () => {
  const box = sandbox({ "~/.codex/config.toml": 'model = "x"\n' });
  const { changes } = await box.json("add s -s user -- srv", { env: { PATH: box.bin } });
  expect(changes.map(({ agent }) => agent)).toEqual(["codex"]);
});

test("add names the installed agent to select when none of the selected ones is here", async () => {
  const box = sandbox();
  const options = { env: { PATH: box.bin } };
  expect((await box.mcpctl("add s -s user -- srv", options)).stderr).toContain("no agent was found");

  box.write("~/.copilot/settings.json", {});
  const { stderr } = await box.mcpctl("add s -s user -- srv", options);
  expect(stderr).toContain("none of the selected agents is on this machine");
  expect(stderr).toContain("`mcpctl agents add copilot --scope user`");
  await box.mcpctl("agents add copilot --scope user", options);
  expect((await box.json("add s -s user -- srv", options)).changes).toMatchObject([{ agent: "copilot" }]);
});

test("only --trust grants auto-approval, and remove takes it back", async () => {
  const box = sandbox();
  await box.mcpctl("add s --trust --description Mine -- srv");
  expect(serversIn(box, "gemini").s).toMatchObject({ trust: true, description: "Mine" });
  expect(serversIn(box, "codex").s.default_tools_approval_mode).toBe("approve");
  expect(box.data(".claude/settings.json").permissions.allow).toEqual(["mcp__s"]);
  await box.mcpctl("remove s");
  expect(box.read(".claude/settings.json")).not.toContain("mcp__s");
});

test.each([
  [{ url: "https://x.test/mcp" }, "Codex would not start"],
  [{ command: "old", cwd: "/old" }, "would inherit cwd"],
])("a project entry is not laid over Codex's user entry %j", async (lower, reason) => {
  const box = sandbox();
  setServers(box, "codex", { s: lower }, "user");
  const { code, skipped } = await box.json("add s -a codex -- srv");
  expect(code).toBe(1);
  expect(box.exists(FILES.project.codex)).toBe(false);
  expect(skipped[0].reason).toContain(reason);
});

test("a project entry clears the arguments that it would inherit in Codex", async () => {
  const box = sandbox();
  setServers(box, "codex", { s: { command: "old", args: ["--stale"] } }, "user");
  await box.mcpctl("add s -a codex -- srv");
  expect(serversIn(box, "codex").s).toEqual({ command: "srv", args: [] });
});

test("remove --agent keeps a server out, on any machine, until it is added there again", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- srv");
  await box.mcpctl("remove s -a codex");
  expect(box.data(".mcpctl.json").pins).toEqual({ s: ["claude", "gemini"] });
  rmSync(box.path("~/.local"), { recursive: true });
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  await box.mcpctl("add s -a codex -- srv");
  expect(box.data(".mcpctl.json").pins.s).toEqual(AGENT_IDS);
  await box.mcpctl("remove s");
  expect(box.data(".mcpctl.json").pins).toEqual({});
});

test("remove never guesses a name, nor between two scopes", async () => {
  const box = sandbox();
  for (const scope of ["user", "local"]) await box.mcpctl(`add github -s ${scope} -- srv`);
  expect(await box.mcpctl("remove github")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--scope user"),
  });
  expect(await box.mcpctl("remove gihtub -s user")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "github"'),
  });
});

test("the bridge's entry names mcpctl by absolute paths only when it is not on PATH", async () => {
  const box = sandbox();
  await box.mcpctl("add gemini -a codex", { env: { GEMINI_API_KEY: "k", HTTPS_PROXY: "p" } });
  expect(serversIn(box, "codex").gemini).toEqual({
    command: "mcpctl",
    args: ["serve", "gemini"],
    env_vars: FORWARDED_VARIABLES,
    tool_timeout_sec: 660,
  });
  await box.mcpctl("add gemini -a claude -s user", { env: { PATH: "/usr/bin" } });
  expect(box.data("~/.claude.json").mcpServers.gemini).toMatchObject({
    command: process.execPath,
    args: [MCPCTL, "serve", "gemini"],
  });
});

test.each([
  ["claude", ".mcp.json", "", ""],
  // Gemini CLI and Qwen Code do not start with a file that has no braces.
  ["qwen", ".qwen/settings.json", "", "{}\n"],
  ["gemini", ".gemini/settings.json", "", "{}\n"],
  ["gemini", ".gemini/settings.json", "// Mine\n", "// Mine\n{}\n"],
])("add and remove leave %s's %s, which was %j, as %j", async (agent, file, before, after) => {
  const box = sandbox({ [file]: before });
  await box.mcpctl(`add s -a ${agent} -- srv`);
  expect(await box.mcpctl(`remove s -a ${agent}`)).toMatchObject({ code: 0 });
  expect(box.read(file)).toBe(after);
});
