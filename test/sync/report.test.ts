import { expect, test } from "vitest";
import { AGENT_IDS, editServers, serversIn } from "../support/configs.ts";
import { cloneOf, commit } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";
import { KEYS, mcpctlInTerminal } from "../support/terminal.ts";

test("a sync says which field changes, from what to what, from which agent, and in which files", async () => {
  const box = sandbox();
  await box.mcpctl("add s -e OLD=1 -- srv pkg@1");
  editServers(box, "gemini", ({ s }) => Object.assign(s, { args: ["pkg@2"], excludeTools: ["drop"] }));
  editServers(box, "codex", ({ s }) => delete s.env);

  expect((await box.json("sync --dry-run")).changes[0]).toMatchObject({
    files: [".mcp.json", ".claude/settings.json", ".claude/settings.local.json"].map((file) =>
      box.path(file),
    ),
    fields: [
      { field: "args", before: "pkg@1", after: "pkg@2", from: ["gemini"] },
      { field: "env.OLD", before: "1", after: null, from: ["codex"] },
      { field: "excludeTools", before: null, after: "drop", from: ["gemini"] },
    ],
  });
  expect((await box.mcpctl("sync")).stdout.split("\n\n")[0]).toBe(
    `update  s  claude  project  .mcp.json, .claude/settings.json, .claude/settings.local.json
  args: pkg@1 -> pkg@2 (from gemini)
  env.OLD: 1 -> (not set) (from codex)
  excludeTools: (not set) -> drop (from gemini)
update  s  gemini  project  .gemini/settings.json
  env.OLD: 1 -> (not set) (from codex)
update  s  codex   project  .codex/config.toml
  args: pkg@1 -> pkg@2 (from gemini)
  excludeTools: (not set) -> drop (from gemini)`,
  );
});

test("two tokens are masked, and can be told apart", async () => {
  const box = sandbox();
  await box.mcpctl("add s --scope user -e API_TOKEN=first-s3cret-value -- srv");
  editServers(box, "codex", ({ s }) => Object.assign(s.env, { API_TOKEN: "second-s3cret-value" }), "user");
  const { stdout } = await box.mcpctl("sync --scope user");
  const [, before, after] = /env\.API_TOKEN: (\*{4}\w+) -> (\*{4}\w+) \(from codex\)/.exec(stdout);
  expect(before).not.toBe(after);
  expect(stdout).not.toContain("s3cret");
});

async function deletedInLastCommit() {
  const origin = sandbox();
  await origin.mcpctl("add s --exclude-tools drop -- srv");
  commit(origin);
  editServers(origin, "gemini", (servers) => delete servers.s);
  commit(origin);
  return cloneOf(origin);
}

const holders = (box) => AGENT_IDS.filter((id) => serversIn(box, id).s);

test.each([
  ["Prune", 1, []],
  ["Restore", 2, AGENT_IDS],
  ["Keep it in", 3, ["claude", "codex"]],
])("the answer %s to a deletion is remembered", async (_answer, position, agents) => {
  const box = await deletedInLastCommit();
  const terminal = mcpctlInTerminal(box, "sync");
  await terminal.answer("s was deleted from Gemini CLI", ...Array(position).fill(KEYS.down), KEYS.enter);
  expect([(await terminal.finished()).code, holders(box)]).toEqual([0, agents]);
  expect((await mcpctlInTerminal(box, "sync").finished()).screen).toContain("Everything is in sync.");
});

test("--restore puts a deleted server back with its restriction", async () => {
  const box = await deletedInLastCommit();
  expect((await box.mcpctl("sync")).stdout).toMatch(/--prune .* --restore/);
  expect((await box.mcpctl("sync --restore")).code).toBe(0);
  expect(serversIn(box, "gemini").s).toEqual({ command: "srv", excludeTools: ["drop"] });
});

test("a command line in one string is called that, and no relative path", async () => {
  const box = sandbox({ "~/.cursor/mcp.json": { mcpServers: { s: { command: "npx -y @playwright/mcp" } } } });
  const { stdout } = await box.mcpctl("agents add cursor vscode --scope user --yes");
  expect(stdout).not.toContain("relative path");
  expect(stdout).toContain('s has a whole command line in "command"');
});
