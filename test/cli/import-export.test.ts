import { expect, test } from "vitest";
import { serversIn } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { KEYS, mcpctlInTerminal } from "../support/terminal.ts";

async function exported(...lines) {
  const box = sandbox();
  for (const line of lines) await box.mcpctl(line);
  return (await box.mcpctl("export")).stdout;
}

test("an export can come through a pipe, and a server that it turns off needs no warning", async () => {
  const input = await exported("add s -- srv", "disable s");
  const box = sandbox();
  const { stdout } = await box.mcpctl("import --from -", { input });
  expect(serversIn(box, "codex")).toEqual({ s: { command: "srv", enabled: false } });
  expect(stdout).not.toContain("will not start");
});

test("a snippet in the pipe is sent to add-json", async () => {
  const { code, stderr } = await sandbox().mcpctl("import --from -", { input: '{"command": "srv"}' });
  expect(code).toBe(2);
  expect(stderr).toContain("add-json");
});

test("the question follows what each server would run, said once for all agents", async () => {
  const box = sandbox({ "set-up.json": await exported("add s -e LEVEL=debug -- srv --fast") });
  const terminal = mcpctlInTerminal(box, "import --from set-up.json");
  await terminal.answer("Import this", "y", KEYS.enter);
  const { screen } = await terminal.finished();
  expect(screen.match(/runs +srv --fast\s+env\.LEVEL +debug/g)).toHaveLength(1);
  expect(screen).not.toContain("+++");
  expect(Object.keys(serversIn(box, "codex"))).toEqual(["s"]);
});

const OPENCODE = { mcp: { db: { type: "local", command: ["db"] } } };
const COMMON = { mcpServers: { db: { command: "db" } } };

test.each([
  ["oc.json", "tools", { ...OPENCODE, tools: { db_drop: false } }],
  ["../other/opencode.json", "permission", { ...OPENCODE, permission: { db_drop: "deny" } }],
  ["claude.json", "permissions", { ...COMMON, permissions: { deny: ["mcp__db__drop"] } }],
])("the filter that %s has under %s is reported as copied", async (file, key, content) => {
  const box = sandbox({ [file]: { ...content, keybinds: { leader: "x" } } });
  const { notes } = await box.json(`import --from ${file} -a codex`);
  expect(serversIn(box, "codex").db.disabled_tools).toEqual(["drop"]);
  expect(notes).toContain(`Copied from "${key}": the rules that hide these servers' tools.`);
  expect(notes).toContain('Not copied: "keybinds".');
});

test("a rule that cannot be kept is cited in the file that has it", async () => {
  const box = sandbox({ "oc.json": { ...OPENCODE, permission: { db_wipe: "ask" } } });
  const { skipped } = await box.json("import --from oc.json -a codex");
  expect(skipped[0].reason).toContain(`${box.path("oc.json")} demands`);
});
