import { describe, expect, test } from "vitest";
import { git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

// Copilot CLI and Qwen Code read Claude's .mcp.json whether or not the project selects them.

const HOMES = { copilot: "~/.copilot/settings.json", qwen: "~/.qwen/settings.json" };
const SERVER = { ".mcp.json": { mcpServers: { s: { command: "node" } } } };
const withRules = (permissions, more) =>
  sandbox({
    ".mcpctl.json": { agents: ["claude"] },
    ...SERVER,
    ".claude/settings.json": { permissions },
    ...more,
  });
const warnings = async (box, options = "") =>
  (await box.json(`doctor --offline ${options}`.trim())).findings.filter(
    ({ rule }) => rule === "unselected-reader",
  );

describe.each(["copilot", "qwen"])("%s, installed but not selected", (id) => {
  const installed = { [HOMES[id]]: { theme: "dark" } };

  test.each(["deny", "ask"])("gets no trust past a rule to %s, until it is selected", async (rule) => {
    const box = withRules({ [rule]: ["mcp__s__erase"] }, installed);
    const trust = `trust --yes --agent ${id}`;
    const refused = await box.json(trust);
    expect(refused).toMatchObject({ code: 1, changes: [], skipped: [{ agent: id, code: "widening" }] });
    expect(refused.skipped[0].reason).toContain(`mcpctl agents add ${id}`);
    expect(await warnings(box)).toMatchObject([{ server: "s", severity: "warning" }]);

    await box.mcpctl(`agents add ${id}`);
    expect(await warnings(box)).toEqual([]);
    expect((await box.json(trust)).code).toBe(0);
  });

  test("is no concern once the server is off there, as doctor advises", async () => {
    const box = withRules({ deny: ["mcp__s__erase"] }, installed);
    const [{ hint }] = await warnings(box);
    await box.mcpctl(/`mcpctl (disable .+?)`/.exec(hint)[1]);
    expect(await warnings(box)).toEqual([]);
  });

  test("is named by disable, with the command that turns the server off there", async () => {
    const box = withRules({}, installed);
    const notesOf = async (line) => (await box.json(line)).notes.filter((note) => note.includes("stays on"));
    expect(await notesOf("disable s --agent claude")).toEqual([]);
    const [note] = await notesOf("disable s");
    const { changes } = await box.json(/`mcpctl (disable .+?)`/.exec(note)[1]);
    expect(changes).toMatchObject([{ agent: id, action: "disable" }]);
    expect(await notesOf("disable s")).toEqual([]);
  });

  test("gets trust by name for a server without restrictions, and is otherwise pointed to", async () => {
    const box = withRules({}, installed);
    expect(await warnings(box)).toEqual([]);
    expect((await box.mcpctl("trust --yes")).stdout).toContain(`mcpctl agents add ${id}`);
    expect((await box.json(`trust --yes --agent ${id}`)).changes).toMatchObject([{ agent: id }]);
  });
});

test("doctor speaks of an agent that is not installed only when it is named", async () => {
  const box = withRules({ deny: ["mcp__s__erase"] });
  expect(await warnings(box)).toEqual([]);
  expect(await warnings(box, "--agent copilot")).toMatchObject([{ agent: "copilot" }]);
});

test("the switch that doctor advises leaves a user's server of the same name on", async () => {
  const box = withRules({ deny: ["mcp__s__erase"] }, { "~/.copilot/mcp-config.json": SERVER[".mcp.json"] });
  const [{ hint }] = await warnings(box, "--agent copilot");
  const { changes } = await box.json(/`mcpctl (disable .+?)`/.exec(hint)[1]);
  expect(changes).toMatchObject([{ scope: "project" }]);
});

test("doctor advises no switch that the selected agent shares", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["opencode"] },
    "opencode.json": { mcp: { s: { type: "local", command: ["node"] } } },
    ".opencode/opencode.json": { permission: { s_erase: "deny" } },
  });
  const [{ hint }] = await warnings(box, "--agent kilo");
  expect(hint).toBe("`mcpctl agents add kilo` gives it the restriction.");
});

test("a rule for the whole server is put into words", async () => {
  const [{ message }] = await warnings(withRules({ deny: ["mcp__s"] }), "--agent copilot");
  expect(message).toContain("would offer all its tools, which Claude Code hides");
});

test("a broken file of an unselected agent stops neither doctor nor trust", async () => {
  const broken = [...Object.values(HOMES), ".qwen/settings.json", ".github/copilot/settings.local.json"];
  const box = withRules({}, Object.fromEntries(broken.map((file) => [file, "{ broken"])));
  expect((await box.mcpctl("doctor --offline --strict")).code).toBe(0);
  expect((await box.mcpctl("trust --yes")).code).toBe(0);
});

test("trust writes nothing where it has no agent to trust", async () => {
  const box = withRules({ deny: ["mcp__s__erase"] }, { [HOMES.copilot]: {} });
  git(box, "init --quiet");
  const { stdout } = await box.mcpctl("trust", { env: { PATH: `${box.bin}:/usr/bin:/bin` } });
  expect(stdout).toContain("mcpctl agents add copilot");
  expect(box.exists(".claude/settings.local.json")).toBe(false);
});

test("selecting Copilot says why the shared entry changes", async () => {
  const box = withRules({ deny: ["mcp__s__erase"] });
  expect((await box.mcpctl("agents add copilot")).stdout).toContain("s is rewritten, so that");
  expect((await box.mcpctl("agents add qwen")).stdout).not.toContain("is rewritten");
});

test("a removal from one reader of a file names the switch that works for it alone", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "copilot"] }, ...SERVER });
  const [{ reason }] = (await box.json("remove s --agent copilot")).skipped;
  const { changes } = await box.json(/`mcpctl (disable .+?)`/.exec(reason)[1]);
  expect(changes).toMatchObject([{ agent: "copilot", action: "disable" }]);
});

test("no switch is advised where the readers share it", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["opencode", "kilo"] } });
  await box.mcpctl("add s -- node");
  const [{ reason }] = (await box.json("remove s --agent opencode")).skipped;
  expect(reason).toBe("Kilo would lose it too, since it reads the same file");
});

test("list does not show an unselected agent as lacking a server that it has", async () => {
  const box = sandbox();
  for (const line of [
    "add a -- node",
    "add b -- node b",
    "agents remove codex",
    "pin a --agent claude,codex",
  ])
    await box.mcpctl(line);
  expect((await box.mcpctl("list")).stdout).toMatch(/^b +project +pending +untrusted +unselected +ok/m);
});

test.each([[["claude"]], [["codex"]]])(
  "with %j selected, Qwen gets an entry of its own by the step that remove names",
  async (agents) => {
    const box = sandbox({ ".mcpctl.json": { agents }, ...SERVER });
    const { error } = await box.json("remove s --agent qwen");
    await box.mcpctl(/`mcpctl (.+?)`/.exec(error.hint)[1]);
    expect(box.data(".qwen/settings.json").mcpServers.s).toBeDefined();
  },
);
