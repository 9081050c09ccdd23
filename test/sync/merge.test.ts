import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { AGENT_IDS, editServers, FILES, serversIn, setServers, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const summary = ({ changes }) => changes.map(({ action, name, agent }) => `${action} ${name} ${agent}`);
const everywhere = (box, pick) => AGENT_IDS.map((id) => pick(serversIn(box, id).s));
const set = (box, id, fields) => editServers(box, id, ({ s }) => Object.assign(s, fields));
const drop = (box, id) => editServers(box, id, (servers) => delete servers.s);

async function synced(...flags) {
  const box = sandbox();
  expect((await box.mcpctl(["add", "s", "-e", "A=1", ...flags, "--", "srv", "v1"])).code).toBe(0);
  return box;
}

test("a new server is copied, and a second sync writes nothing", async () => {
  const box = sandbox();
  setServers(box, "gemini", { s: { command: "srv", env: { A: "$A" } } });
  expect(await box.json("sync --check")).toMatchObject({ code: 1, changes: { length: 2 } });
  expect(box.exists(".mcp.json")).toBe(false);
  expect(summary(await box.json("sync"))).toEqual(["add s claude", "add s codex"]);
  const before = texts(box);
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  expect(texts(box)).toEqual(before);
  rmSync(box.path("~/.local"), { recursive: true });
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("edits to different fields in different agents merge", async () => {
  const box = await synced();
  set(box, "claude", { args: ["v2"] });
  set(box, "codex", { env: { B: "2" } });
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(everywhere(box, ({ args, env }) => ({ args, env }))).toEqual(
    Array(3).fill({ args: ["v2"], env: { B: "2" } }),
  );
});

test("a conflict leaves that server alone, shows both sides, and yields to --prefer", async () => {
  const box = await synced();
  set(box, "claude", { args: ["v2"] });
  set(box, "gemini", { args: ["v3"], env: { A: "1", B: "2" } });
  editServers(box, "codex", (servers) => Object.assign(servers, { t: { command: "other" } }));

  const { code, stdout } = await box.mcpctl("sync");
  expect(code).toBe(1);
  expect(stdout).toMatch(/args +claude +v2\n +gemini +v3/);
  expect(everywhere(box, ({ args }) => args[0])).toEqual(["v2", "v3", "v1"]);
  expect(serversIn(box, "claude").t).toBeDefined();
  expect((await box.json("sync")).conflicts).toEqual([{ name: "s", scope: "project", fields: ["args"] }]);

  expect((await box.mcpctl("sync --prefer claude")).code).toBe(0);
  expect(everywhere(box, ({ args, env }) => [args[0], env.B])).toEqual(Array(3).fill(["v2", "2"]));
});

test("with no base, whatever changes the launch is a conflict, also where one copy lacks it", async () => {
  const box = sandbox();
  const remote = (headers) => ({ type: "http", url: "https://x.test/mcp", headers });
  setServers(box, "claude", { s: { command: "srv" }, t: { command: "a" }, u: remote({ Tenant: "a" }) });
  setServers(box, "codex", {
    s: { command: "srv", cwd: "sub", env: { KUBECONFIG: "/prod" } },
    t: { command: "b" },
    u: { url: "https://x.test/mcp" },
  });
  const { code, changes, conflicts } = await box.json("sync");
  expect([code, changes]).toEqual([1, []]);
  expect(conflicts.map(({ name, fields }) => [name, fields])).toEqual([
    ["s", ["cwd", "env.KUBECONFIG"]],
    ["t", ["command"]],
    ["u", ["headers.tenant"]],
  ]);
  await box.mcpctl("sync --prefer claude");
  expect(everywhere(box, ({ env }) => env)).toEqual(Array(3).fill(undefined));
});

test("a copy that `add` puts beside a different one has no base either", async () => {
  const box = sandbox();
  await box.mcpctl("add s -a claude -- srv");
  await box.mcpctl("add s -a codex -e KUBECONFIG=/prod -- srv");
  expect((await box.json("sync")).conflicts).toMatchObject([{ fields: ["env.KUBECONFIG"] }]);
});

test("with no base, restrictions and timeouts unite", async () => {
  const box = sandbox();
  setServers(box, "gemini", { s: { command: "srv", excludeTools: ["a"], timeout: 5000 } });
  setServers(box, "codex", { s: { command: "srv", disabled_tools: ["b"] } });
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(serversIn(box, "codex").s).toEqual({
    command: "srv",
    disabled_tools: ["b", "a"],
    tool_timeout_sec: 5,
  });
});

test("a deletion is never undone, and spreads only with --prune", async () => {
  const box = await synced();
  drop(box, "gemini");
  for (const flags of ["sync", "sync --yes"]) {
    expect(await box.json(flags)).toMatchObject({ code: 0, changes: [], skipped: { length: 2 } });
  }
  expect((await box.mcpctl("sync --check")).code).toBe(1);
  expect(summary(await box.json("sync --prune"))).toEqual(["remove s claude", "remove s codex"]);

  setServers(box, "claude", { s: { command: "again" } });
  expect(summary(await box.json("sync"))).toEqual(["add s gemini", "add s codex"]);
});

test.each([
  ["claude", ["v2", "v2", "v2"]],
  ["gemini", [undefined, undefined, undefined]],
])("deleted here and changed there is a conflict, which --prefer %s settles", async (winner, args) => {
  const box = await synced();
  drop(box, "gemini");
  set(box, "claude", { args: ["v2"] });
  expect(await box.json("sync --prune")).toMatchObject({
    code: 1,
    changes: [],
    conflicts: [{ fields: ["args"] }],
  });
  await box.mcpctl(`sync --prefer ${winner}`);
  expect(everywhere(box, (entry) => entry?.args[0])).toEqual(args);
});

test("a missing file is not a deletion", async () => {
  const box = await synced("--exclude-tools", "delete");
  rmSync(box.path(FILES.project.codex));
  rmSync(box.path(".claude/settings.json"));
  expect(summary(await box.json("sync --prune"))).toEqual(["update s claude", "add s codex"]);
  expect(box.data(".claude/settings.json").permissions.deny).toEqual(["mcp__s__delete"]);
});

test("the last server that the real Codex removes stays deleted, though its file is then empty", async () => {
  const box = sandbox();
  await box.mcpctl("add s --scope user -- srv");
  expect((await box.run("codex", ["mcp", "remove", "s"])).code).toBe(0);
  expect(box.read(FILES.user.codex).trim()).toBe("");
  expect(await box.json("sync --scope user")).toMatchObject({ changes: [], skipped: { length: 2 } });
});

test("a field that an agent cannot hold is not a removal", async () => {
  const box = await synced("--startup-timeout", "45s");
  set(box, "claude", { args: ["v2"] });
  await box.mcpctl("sync");
  set(box, "claude", { args: ["v3"] });
  await box.mcpctl("sync --from claude");
  expect(serversIn(box, "codex").s).toMatchObject({ args: ["v3"], startup_timeout_sec: 45 });
});

test("an agent that was left out catches up, and does not revert the others", async () => {
  const box = await synced();
  set(box, "claude", { args: ["v2"], env: {} });
  expect(summary(await box.json("sync --agent gemini"))).toEqual(["update s gemini"]);
  set(box, "claude", { args: ["v3"] });
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(everywhere(box, ({ args, env }) => [args[0], env?.A])).toEqual(Array(3).fill(["v3", undefined]));
});

test("an edit of an outdated value is a conflict", async () => {
  const box = await synced();
  set(box, "claude", { args: ["v2"] });
  await box.mcpctl("sync --agent gemini");
  set(box, "codex", { args: ["v3"] });
  expect((await box.json("sync")).conflicts).toHaveLength(1);
});

test("add --force in one agent spreads like a native edit", async () => {
  const box = await synced();
  await box.mcpctl("add s -a gemini --force -- srv v2");
  await box.mcpctl("sync");
  expect(everywhere(box, ({ args, env }) => [args[0], env?.A])).toEqual(Array(3).fill(["v2", undefined]));
});

test("a new transport spreads, but not over an edit of the old one", async () => {
  const box = await synced();
  setServers(box, "codex", { s: { url: "https://x.test/mcp" } });
  set(box, "claude", { env: { A: "1", B: "2" } });
  expect((await box.json("sync")).conflicts[0].fields).toContain("transport");
  set(box, "claude", { env: { A: "1" } });
  await box.mcpctl("sync");
  expect(serversIn(box, "claude").s).toEqual({ type: "http", url: "https://x.test/mcp" });
});

test("--from makes one agent win and leaves servers that it never had", async () => {
  const box = await synced();
  set(box, "gemini", { args: ["v3"], env: { B: "2" } });
  editServers(box, "codex", (servers) => Object.assign(servers, { t: { command: "other" } }));
  expect(summary(await box.json("sync --from claude"))).toEqual(["update s gemini"]);
  expect(serversIn(box, "gemini").s).toEqual({ command: "srv", args: ["v1"], env: { A: "1" } });
});

test("scopes sync apart, and local scope not at all", async () => {
  const box = sandbox();
  await box.mcpctl("add private -s local -- srv");
  await box.mcpctl("add mine -s user -a codex -- srv");
  const { changes } = await box.json("sync --yes");
  expect(changes.map(({ name, scope }) => `${name} ${scope}`)).toEqual(["mine user", "mine user"]);
  expect((await box.mcpctl("sync -s local")).code).toBe(2);
});

test("a broken file stops its own scope only", async () => {
  const box = sandbox({ ".gemini/settings.json": "{ <<<<<<< HEAD" });
  setServers(box, "claude", { s: { command: "srv" } });
  setServers(box, "claude", { mine: { command: "srv" } }, "user");
  const result = await box.json("sync --yes");
  expect([result.code, summary(result)]).toEqual([2, ["add mine gemini", "add mine codex"]]);
  expect(result.stderr).toContain(".gemini/settings.json:1:3");
});

test("a hand edit of a launcher entry syncs, and it turns native when it can", async () => {
  const box = sandbox();
  await box.mcpctl("add s -- srv ${A}");
  expect(serversIn(box, "codex").s).toEqual({
    command: "mcpctl",
    args: ["run", "--", "srv", "{{A}}"],
    env_vars: ["A"],
  });
  set(box, "codex", { args: ["run", "--", "srv", "{{A}}", "{{B}}"] });
  await box.mcpctl("sync");
  expect(serversIn(box, "claude").s.args).toEqual(["${A}", "${B}"]);
  expect(serversIn(box, "codex").s.env_vars).toEqual(["A", "B"]);
  set(box, "claude", { args: ["plain"] });
  await box.mcpctl("sync");
  expect(serversIn(box, "codex").s).toEqual({ command: "srv", args: ["plain"] });
});

test(".mcpctl.json narrows the agents", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "codex"] } });
  setServers(box, "claude", { s: { command: "srv" } });
  expect(summary(await box.json("sync"))).toEqual(["add s codex"]);
});

test("the base holds no value, and a damaged one is named and kept", async () => {
  const box = await synced("-e", "MODE=distinctive");
  const { stdout } = await box.run("sh", ["-c", "ls ~/.local/state/mcpctl/bases/*"]);
  expect(box.read(stdout.trim())).not.toMatch(/distinctive|srv/);
  for (const damage of ["{ nope", '{"version": 99}']) {
    box.write(stdout.trim(), damage);
    expect(await box.mcpctl("sync")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Delete the file"),
    });
    expect((await box.mcpctl("list")).code).toBe(0);
    expect(box.read(stdout.trim())).toBe(damage);
  }
});

test.each(AGENT_IDS)("%s's missing file is no deletion after another command has created it", async (id) => {
  const box = await synced();
  rmSync(box.path(FILES.project[id]));
  await box.mcpctl("add t -- other");
  expect(summary(await box.json("sync --prune"))).toEqual([`add s ${id}`]);
});

test("text that TOML cannot hold skips that server only", async () => {
  const box = sandbox();
  setServers(box, "claude", {
    half: { command: "srv", args: ["\ud83d"] },
    whole: { command: "srv", args: ["😀"] },
  });
  expect((await box.json("sync")).skipped).toMatchObject([{ name: "half", agent: "codex" }]);
  expect(serversIn(box, "codex").whole.args).toEqual(["😀"]);
});

test("a name that an agent cannot use is skipped there, with one that it can", async () => {
  const box = sandbox();
  setServers(box, "claude", { "my db": { command: "srv" } });
  const result = await box.json("sync");
  expect([result.code, summary(result)]).toEqual([1, ["add my db gemini"]]);
  expect(result.skipped[0].reason).toContain('rename it to "my-db"');
});

test("a file that its own agent refuses is synced, and the cause is named", async () => {
  const box = sandbox({ ".gemini/settings.json": '\uFEFF{"mcpServers":{"s":{"command":"srv"}}}' });
  const result = await box.json("sync");
  expect(summary(result)).toEqual(["add s claude", "add s codex"]);
  expect(result.notes[0]).toMatch(/settings\.json:1: .*byte-order mark/);
});

const BLOCKING = { ".claude/settings.json": { permissions: { deny: ["mcp__s"] } } };

test.each([
  ["claude,gemini,codex", "list"],
  ["claude,gemini,codex", "disable s -a gemini,codex"],
  ["claude,copilot,gemini", "list"],
  ["claude,copilot", "list"],
])("a rule for the whole server leaves sync quiet in %s, after `%s`", async (agents, line) => {
  const box = sandbox({ ...BLOCKING, ".mcpctl.json": { agents: agents.split(",") } });
  await box.mcpctl("add s -- srv");
  await box.mcpctl(line);
  for (const round of ["first", "second"])
    expect(await box.json("sync"), round).toMatchObject({ code: 0, changes: [], skipped: [] });
});

test("an entry under a rule for the whole server takes the others' edits once the rule has gone", async () => {
  const box = sandbox(BLOCKING);
  await box.mcpctl("add s -- srv v1");
  set(box, "gemini", { args: ["v2"] });
  const result = await box.json("sync");
  expect(summary(result)).toEqual(["update s codex"]);
  expect(result.skipped).toMatchObject([{ agent: "claude", code: "turned-off" }]);

  box.write(".claude/settings.json", {});
  await box.mcpctl("sync");
  expect(everywhere(box, ({ args }) => args)).toEqual([["v2"], ["v2"], ["v2"]]);
});

test("an edit under a rule for the whole server does not reach the others", async () => {
  const box = sandbox(BLOCKING);
  await box.mcpctl("add s -- srv v1");
  set(box, "claude", { args: ["v2"] });
  expect(await box.json("sync")).toMatchObject({
    changes: [],
    skipped: [{ agent: "gemini" }, { agent: "codex" }],
  });
});
