import { expect, test } from "vitest";
import { setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { mcpctlInTerminal } from "../support/terminal.ts";

test("list shows scope, state and drift in one table", async () => {
  const box = sandbox();
  await box.mcpctl("add docs https://x.test/mcp");
  await box.mcpctl("add db -s user -a codex -- srv --fast");
  expect((await box.mcpctl("list")).stdout).toBe(
    [
      "SERVER  SCOPE    CLAUDE   GEMINI     CODEX      SYNC   RUNS",
      "db      user     -        -          active     drift  srv --fast",
      "docs    project  pending  untrusted  untrusted  ok     https://x.test/mcp",
      "",
    ].join("\n"),
  );
});

test("a broken file and an invalid entry hide nothing else", async () => {
  const box = sandbox({ ".gemini/settings.json": '{ "a": “b” }' });
  setServers(box, "claude", { bad: { args: 1 }, good: { command: "srv" } });
  const { code, servers, stderr } = await box.json("list");
  expect(code).toBe(1);
  expect(servers).toMatchObject([
    { name: "bad", state: "invalid" },
    {
      name: "good",
      agent: "claude",
      scope: "project",
      file: box.path(".mcp.json"),
      transport: "stdio",
      state: "pending",
    },
  ]);
  expect(stderr).toContain(".gemini/settings.json:1:8");
});

test("get gives file and line, and masks secrets", async () => {
  const box = sandbox();
  setServers(box, "claude", {
    s: { command: "srv", args: ["--token", "hunter2"], env: { PASSWORD: "swordfish", A: "${A}" } },
  });
  const { stdout } = await box.mcpctl("-C .. get s -C project");
  expect(stdout).toContain(".mcp.json:3");
  expect(stdout).toMatch(
    /args +--token \*{4}[\da-f]{4}\n +env\.PASSWORD +\*{4}[\da-f]{4}\n +env\.A +\$\{A\}/,
  );
});

test.each([".mcpctl.json", ".gemini/settings.json"])(
  "list calls nothing in sync while %s is broken",
  async (file) => {
    const box = sandbox({ ".mcp.json": { mcpServers: { s: { command: "srv" } } }, [file]: "{" });
    const { code, servers, stderr } = await box.json("list");
    expect(code).toBe(1);
    expect(servers[0].sync).toBe("unknown");
    expect(stderr.split(`error: ${file}`).length - 1).toBe(1);
  },
);

const LONG = "npx -y @modelcontextprotocol/server-filesystem /srv/data";

test("list is sorted, marks filters and pins, and cuts only on a terminal", async () => {
  const box = sandbox({ ".mcpctl.json": { pins: { Zed: ["codex"] } } });
  const [command, ...args] = LONG.split(" ");
  setServers(box, "codex", {
    Zed: { command: "z" },
    "db-10": { command, args },
    "db-2": { command: "d", disabled_tools: ["drop"] },
    api: { url: `https://api.example.test/${"long/".repeat(12)}mcp` },
  });
  const { servers } = await box.json("list");
  expect(servers.map(({ name, filtered, pinned }) => [name, filtered, pinned])).toEqual([
    ["api", false, false],
    ["db-2", true, false],
    ["db-10", false, false],
    ["Zed", false, true],
  ]);
  expect((await box.mcpctl("list")).stdout).toContain(LONG);
  const { screen } = await mcpctlInTerminal(box, "list").finished();
  expect(screen.match(/^.{81,}$/gm)).toBeNull();
  expect(screen).toMatch(/npx ….*filesystem \/srv\/data\r/);
  expect(screen).toMatch(/https:\/\/api\.example\.test.*…\r/);
});

test("list --all finds each project that an agent knows, once, and goes on past a broken file", async () => {
  const box = sandbox();
  const at = (name) => box.path(`../${name}`);
  for (const name of ["a", "b", "c", "d", "e", "unknown"])
    box.write(`../${name}/.mcp.json`, { mcpServers: { [name]: { command: "srv" } } });
  box.write("../broken/.mcp.json", "{");
  box.write("~/.claude.json", {
    mcpServers: { mine: { command: "srv" } },
    projects: {
      [at("a")]: { mcpServers: { own: { command: "srv" } } },
      [at("gone")]: {},
      [at("broken")]: {},
      [box.home]: { mcpServers: { homely: { command: "srv" } } },
    },
  });
  box.write("~/.codex/config.toml", `[projects."${at("b")}"]\n[projects."${at("a")}/"]\n`);
  box.write("~/.gemini/projects.json", { projects: { [at("c")]: "c" } });
  box.write("~/.copilot/config.json", { trustedFolders: [at("d")] });
  box.write("~/.qwen/trustedFolders.json", { [at("e")]: "TRUST_FOLDER" });
  const { code, servers, errors } = await box.json("list --all");
  expect(servers.map(({ name, project }) => [name, project])).toEqual([
    ["mine", null],
    ["a", at("a")],
    ["own", at("a")],
    ...["b", "c", "d", "e"].map((name) => [name, at(name)]),
    ["homely", box.home],
  ]);
  expect(errors).toMatchObject([{ file: at("broken/.mcp.json") }]);
  expect(code).toBe(1);
});

test("a pipe gets one line for a server, however many agents have it", async () => {
  const box = sandbox();
  await box.mcpctl("agents add cursor vscode opencode copilot kiro --yes");
  await box.mcpctl("add s -- srv");
  const { stdout } = await box.mcpctl("list");
  expect(stdout).toMatch(/^SERVER .* OPENCODE .*\ns +project +pending +untrusted .* srv\n$/);
});

test.each(["list", "list --all"])("`%s` explains the star only if a cell has it", async (line) => {
  const holding = (...command) => ({ mcp: { s: { type: "local", command } } });
  const box = sandbox({
    ".mcpctl.json": { agents: ["kilo"] },
    "kilo.json": holding("mcpctl", "run", "--exclude-tool", "drop", "--", "srv"),
  });
  expect((await box.mcpctl(line)).stdout).toMatch(/active\*.*\* A filter/s);
  box.write("opencode.json", holding("other"));
  expect((await box.mcpctl(line)).stdout).not.toContain("*");
});
