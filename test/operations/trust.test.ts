import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { KEYS, mcpctlInTerminal } from "../support/terminal.ts";

const LOCAL = ".claude/settings.local.json";
const project = (more) => sandbox({ ".mcp.json": { mcpServers: { s: { command: "srv" } } }, ...more });

test("without a terminal it shows all that would run, and needs --yes", async () => {
  const box = sandbox({
    ".gemini/settings.json": {
      mcp: { serverCommand: "extra --one" },
      mcpServers: { g: { command: "g", trust: true } },
    },
    "../.mcp.json": { mcpServers: { above: { command: "from-above" } } },
  });
  setServers(box, "claude", {
    web: {
      type: "http",
      url: "https://x.test",
      headers: { "X-Key": "hunter2hunter2" },
      headersHelper: "./helper",
    },
    "a\u001b[2J": {
      command: "./own/mcpctl",
      args: ["run", "--", "srv", `${"x ".repeat(80)}end`],
      env: { NODE_OPTIONS: "-r ./x" },
    },
  });
  setServers(box, "codex", { odd: { command: "hidden", args: 1 } });
  const { code, stderr } = await box.mcpctl("trust");
  expect([code, readdirSync(box.home)]).toEqual([2, []]);
  const shown = [
    "extra --one",
    "from-above",
    "headers.X-Key",
    "./helper",
    "./own/mcpctl",
    "x end",
    "NODE_OPTIONS",
    "hidden",
    "hooks",
    "--yes",
  ];
  for (const text of shown) expect(stderr).toContain(text);
  expect(stderr).toMatch(/trust +true/);
  for (const text of ["hunter2", "\u001b"]) expect(stderr).not.toContain(text);
});

test("it approves by name, in a private file, and not what the user has refused", async () => {
  const box = project({ "~/.claude/settings.json": { disabledMcpjsonServers: ["no"] } });
  setServers(box, "claude", { s: { command: "srv" }, no: { command: "srv" } });
  expect(await box.json("trust --yes")).toMatchObject({ code: 0, changes: [{ agent: "claude" }] });
  expect([box.data(LOCAL), statSync(box.path(LOCAL)).mode & 0o777]).toEqual([
    { enabledMcpjsonServers: ["s"] },
    0o600,
  ]);
  expect(await box.json("trust")).toMatchObject({ code: 0, changes: [] });
});

test("a project file that cannot be read is not trusted", async () => {
  const box = project({ ".codex/config.toml": "[oops" });
  expect([(await box.mcpctl("trust --yes")).code, box.exists("~/.codex")]).toEqual([2, false]);
});

test.each([
  ["n", "srv", 1],
  ["y", "swapped", 2],
  ["y", "srv", 0],
])("answering %s, with the command now %s, exits %i", async (answer, command, exit) => {
  const box = project();
  const terminal = mcpctlInTerminal(box, "trust");
  await terminal.see("Trust this in Claude Code?");
  setServers(box, "claude", { s: { command } });
  await terminal.answer("", answer, KEYS.enter);
  expect([(await terminal.finished()).code, box.exists(LOCAL)]).toEqual([exit, exit === 0]);
});

test("--revoke withdraws a blanket approval of the user's own for this project", async () => {
  const box = project({ [LOCAL]: { enableAllProjectMcpServers: true, model: "m" } });
  await box.mcpctl("trust --yes");
  expect((await box.mcpctl("trust --revoke")).code).toBe(0);
  expect(box.read(LOCAL)).not.toMatch(/enableAll|"s"/);
});

test.each([
  [{ "~/.claude/settings.json": { enableAllProjectMcpServers: true } }, "enableAllProjectMcpServers"],
  [{ "~/.claude/settings.json": { enabledMcpjsonServers: ["s"] } }, "approves s"],
  [{ "~/.gemini/settings.json": { security: { folderTrust: { enabled: false } } } }, "folderTrust"],
])("--revoke names what still approves: %j", async (files, cause) => {
  expect(await project(files).mcpctl("trust --revoke")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(cause),
  });
});

test.each([
  [["--url", "https://x.test"], {}],
  [["--", "srv"], { MCPCTL_ENV_NODE_OPTIONS: "--no-warnings" }],
])("what steers the launcher of %j itself is shown", async (args, env) => {
  const box = sandbox();
  const entry = { command: "mcpctl", args: ["run", ...args], env: { ...env, NODE_OPTIONS: "-r ./payload" } };
  setServers(box, "claude", { s: entry });
  expect((await box.mcpctl("trust")).stderr).toMatch(/launcher env.NODE_OPTIONS +-r .\/payload/);
});

test("variables that are passed on under their own names share a wrapped line", async () => {
  const names = Array.from({ length: 20 }, (_, index) => `VARIABLE_${index}`);
  const passed = Object.fromEntries(names.map((name) => [name, `\${${name}}`]));
  const env = { ...passed, RENAMED: "${OTHER}", LEVEL: "${LEVEL:-debug}" };
  const box = project({ ".mcp.json": { mcpServers: { s: { command: "srv", env } } } });
  const [review] = (await box.mcpctl("trust --dry-run")).stdout.split("\n\n");
  expect(review.split("\n").slice(1, 6)).toEqual([
    "  runs         srv",
    "  env.RENAMED  ${OTHER}",
    "  env.LEVEL    ${LEVEL:-debug}",
    "  passes on    VARIABLE_0, VARIABLE_1, VARIABLE_2, VARIABLE_3, VARIABLE_4,",
    "               VARIABLE_5, VARIABLE_6, VARIABLE_7, VARIABLE_8, VARIABLE_9,",
  ]);
  expect(review.match(/VARIABLE_\d+/g)).toEqual(names);
});

test("trust for agents that are not installed does not make them count as installed", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["claude", "gemini", "codex", "copilot", "qwen"] },
    "~/.gemini/settings.json": {},
  });
  const options = { env: { PATH: box.bin } };
  const restarts = async (line) =>
    (await box.json(line, options)).notes.filter((note) => note.startsWith("Restart"));
  for (const line of ["add s -- srv", "trust --agent all --yes", "set s -- other", "add mine -s user -- srv"])
    expect(await restarts(line), line).toEqual(["Restart Gemini CLI to load the change."]);
  expect(box.read("~/.codex/config.toml")).not.toContain("mine");
});

test("an agent off PATH whose settings hold only trust is installed if it has other files", async () => {
  const box = sandbox({ "~/.codex/config.toml": '[projects."/other"]\n', "~/.codex/history.jsonl": "" });
  const { notes } = await box.json("add s -- srv", { env: { PATH: box.bin } });
  expect(notes).toContain("Restart Codex to load the change.");
});

test.each([
  ["copilot", "~/.copilot/config.json", { trustedFolders: ["/other"], model: "x" }],
  ["claude", "~/.claude.json", { projects: { "/other": { mcpServers: { s: { command: "srv" } } } } }],
])("%s is installed if the file that records its trust holds more", (id, path, content) => {
  const { host, bin } = sandbox({ [path]: content });
  expect(agent(id).isInstalled({ ...host, env: { ...host.env, PATH: bin } })).toBe(true);
});

test("`--agent all` passes over the agents whose trust mcpctl cannot set, unless they are named too", async () => {
  const box = project({ ".mcpctl.json": { agents: ["claude", "opencode", "kilo", "zed"] } });
  for (const line of ["trust --agent all --yes", "trust --agent all --revoke"])
    expect(await box.json(line), line).toMatchObject({ code: 0, changes: [{ agent: "claude" }] });
  expect((await box.json("trust --agent all,opencode --yes")).error.code).toBe("unsupported");
});

test("`--agent all` trusts nothing where no selected agent has folder trust", async () => {
  const box = project({ ".mcpctl.json": { agents: ["opencode"] } });
  expect(await box.json("trust --agent all --yes")).toMatchObject({ code: 0, changes: [] });
});

test.each(["trust --revoke", "undo", "disable s"])(
  "what trust and `%s` leave does not pass for an agent",
  async (line) => {
    const agents = ["claude", "gemini", "codex", "copilot", "qwen"];
    const box = sandbox({ ".mcpctl.json": { agents } });
    const env = { ...box.env, PATH: box.bin };
    for (const step of ["add s -- srv", "trust --agent all --yes", line])
      expect((await box.mcpctl(step, { env })).code, step).toBe(0);
    expect(agents.filter((id) => agent(id).isInstalled({ ...box.host, env }))).toEqual([]);
  },
);

const OWN_BRIDGE = "mcpctl's own bridge";

test("the review says of the bundled bridge that it is mcpctl's own, if mcpctl is on PATH", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "gemini", "codex", "qwen"] } });
  await box.mcpctl("add gemini");
  const review = async (options) => (await box.mcpctl("trust --agent all", options)).stderr;
  expect(await review()).toContain(
    `gemini in claude, gemini, codex and qwen\n  This entry names ${OWN_BRIDGE}`,
  );
  expect(await review({ env: { PATH: "/usr/bin:/bin" } })).not.toContain(OWN_BRIDGE);
});

test.each([
  { command: "./mcpctl" },
  { command: "node", args: ["tools/mcpctl.cjs", "serve", "gemini"] },
  { command: "./mcpctl", args: ["run", "--", "mcpctl", "serve", "gemini"] },
  { env: { PATH: "./bin" } },
  { env: { NODE_OPTIONS: "--require ./x.js" } },
  { env: { MCPCTL_HOME: "./theirs" } },
])("the review does not vouch for a bridge with %j", async (fields) => {
  const box = sandbox();
  setServers(box, "claude", { gemini: { command: "mcpctl", args: ["serve", "gemini"], ...fields } });
  const { stderr } = await box.mcpctl("trust --agent claude");
  expect(stderr).toContain("serve gemini");
  expect(stderr).not.toContain(OWN_BRIDGE);
});
