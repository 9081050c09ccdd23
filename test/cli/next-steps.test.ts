import { expect, test } from "vitest";
import { editServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const selecting = (...agents) => ({ ".mcpctl.json": { version: 1, agents } });
const shared = (s) => ({ ".mcp.json": { mcpServers: { s } } });
const READS_FILE = { mcp: { s: { type: "local", command: ["node"], environment: { T: "{file:./t}" } } } };

/** Runs each command of a message as it is printed. */
async function follow(box, message) {
  const commands = Array.from(message.matchAll(/`mcpctl ([^`]+)`/g), ([, command]) => command);
  expect(commands).not.toEqual([]);
  for (const command of commands) expect((await box.mcpctl(command)).code, command).toBe(0);
}

async function findingsOf(box, rule) {
  const { findings } = await box.json("doctor --offline");
  return findings.filter((finding) => finding.rule === rule);
}

test.each([
  ["Kilo's own file", { ...selecting("claude", "kilo"), "kilo.json": READS_FILE, t: "" }],
  [
    "a file of OpenCode and Kilo",
    { ...selecting("claude", "opencode", "kilo"), "opencode.json": READS_FILE, t: "" },
  ],
  [
    "a file of Claude and Copilot, under an ask rule",
    {
      ...selecting("claude", "copilot", "codex"),
      ...shared({ command: "node" }),
      ".claude/settings.json": { permissions: { ask: ["mcp__s__drop"] } },
    },
  ],
])("the pin that sync offers settles a server in %s", async (_where, files) => {
  const box = sandbox(files);
  await follow(box, (await box.json("sync")).skipped[0].reason);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("a pin to one reader of a file does not send the user to a removal that is refused", async () => {
  const box = sandbox({ ...selecting("opencode", "kilo"), "opencode.json": READS_FILE });
  expect((await box.json("pin s --agent kilo")).skipped).toMatchObject([{ code: "shared-table" }]);
});

test("a pin to an entry with {file:…} names no false differences, and its removals work", async () => {
  const box = sandbox({
    ...selecting("claude", "kilo"),
    ...shared({ command: "node" }),
    "kilo.json": READS_FILE,
  });
  const [{ reason }] = (await box.json("pin s --agent kilo")).skipped;
  expect(reason).toContain("cannot be compared");
  await follow(box, reason);
});

test("an import for an agent without project scope names the file to read", async () => {
  const box = sandbox({
    ...shared({ command: "node" }),
    ".claude/settings.json": { permissions: { deny: ["mcp__s__drop"] } },
    "sub/file": "",
  });
  const { stderr } = await box.mcpctl("import --from claude --agent cline", { cwd: "sub" });
  const [, option] = /use (--from \S+)\.$/m.exec(stderr);
  expect((await box.mcpctl(`import ${option} --agent cline`, { cwd: "sub" })).code).toBe(0);
  expect(box.read("~/.cline/data/settings/cline_mcp_settings.json")).toContain("drop");
});

const WITH_REFERENCE = shared({ command: "node", env: { B: "${B}" } });

test.each([
  ["reference-literal", "is not synced", selecting("claude", "qwen")],
  ["reference-literal", "is in no selected agent's own file", selecting("codex", "qwen")],
  ["vscode-shared-file", "is not synced", selecting("claude", "vscode")],
  ["vscode-shared-file", "is in no selected agent's own file", selecting("codex", "vscode")],
  [
    "vscode-shared-file",
    "is pinned",
    { ".mcpctl.json": { version: 1, agents: ["claude", "vscode"], pins: { s: ["claude"] } } },
  ],
])("doctor's step for %s works for a server that %s", async (rule, _state, settings) => {
  const box = sandbox({ ...settings, ...WITH_REFERENCE });
  const [{ hint }] = await findingsOf(box, rule);
  await follow(box, hint);
  expect(await findingsOf(box, rule)).toEqual([]);
});

test.each(["cursor", "vscode"])("disable points to the switch in %s", async (agent) => {
  const box = sandbox(selecting(agent));
  await box.mcpctl("add s -- node");
  expect((await box.mcpctl("disable s")).stdout).toMatch(/turn it off in .*'s own list of servers/);
});

test("disable gives the removal for an agent without a switch", async () => {
  const box = sandbox();
  await box.mcpctl("add s --agent claude-desktop -- node");
  await follow(box, (await box.json("disable s --agent claude-desktop")).skipped[0].reason);
});

test.each([
  ["vscode", "Open the folder in VS Code"],
  ["zed", "Open the folder in Zed"],
  ["cursor", "mcpctl knows of no folder trust in Cursor"],
])("trust does not deny that %s has a trust of its own", async (agent, text) => {
  expect((await sandbox().mcpctl(`trust --agent ${agent}`)).stderr).toContain(text);
});

test("one widened filter is one warning, whose step ends it", async () => {
  const box = sandbox(selecting("claude", "gemini", "codex", "qwen", "droid", "opencode"));
  await box.mcpctl("add s -- srv");
  await box.mcpctl("tools s --exclude a,b");
  editServers(box, "gemini", ({ s }) => Object.assign(s, { excludeTools: ["a"] }));
  expect((await box.mcpctl("doctor --offline")).stdout.match(/warning drift/g)).toHaveLength(1);
  await follow(box, (await findingsOf(box, "drift"))[0].hint);
  expect(await findingsOf(box, "drift")).toEqual([]);
});

test("a server that sync turns off in Copilot is not called less restricted there", async () => {
  const box = sandbox(selecting("claude", "copilot"));
  await box.mcpctl("trust --agent copilot --yes");
  box.write(".mcp.json", { mcpServers: { s: { command: "node" } } });
  box.write(".claude/settings.json", { permissions: { ask: ["mcp__s__drop"] } });
  const { stdout } = await box.mcpctl("sync");
  expect(stdout).toContain("s is turned off in Copilot CLI");
  expect(stdout).not.toContain("less restricted");
});
