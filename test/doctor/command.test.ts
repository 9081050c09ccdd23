import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { allRules } from "../../src/doctor/catalogue.ts";
import { AGENT_IDS, editServers, serversIn, setServers, texts } from "../support/configs.ts";
import { MCPCTL, REPOSITORY, sandbox } from "../support/sandbox.ts";
import { recorder, recording } from "../support/servers.ts";
import { brief, faulty, trustedSandbox } from "./support.ts";

const OK = { command: "node" };
const TOKEN = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

test("each rule has a test", async () => {
  const rules = await allRules();
  const read = (path) => readFileSync(join(REPOSITORY, path), "utf8");
  const tests = [
    "cases",
    "causes.test",
    "connection.test",
    "live.test",
    "consent.test",
    "command.test",
    "bridge.test",
    "../agents/unselected-readers.test",
    "../packages/npm.test",
    "../sync/left-behind.test",
  ].map((name) => read(`test/doctor/${name}.ts`));
  expect(rules.map(({ id }) => id).filter((id) => !tests.join().includes(id))).toEqual([]);
});

describe("output", () => {
  test("--json has the promised keys, and warnings fail only under --strict", async () => {
    const box = trustedSandbox();
    setServers(box, "codex", { s: { ...OK, enabled_tools: [] } });
    const { code, findings } = await box.json("doctor --offline");
    expect(code).toBe(0);
    expect(findings[0]).toEqual({
      rule: "filter-empty",
      severity: "warning",
      agent: "codex",
      scope: "project",
      server: "s",
      file: box.path(".codex/config.toml"),
      line: 3,
      message: expect.any(String),
      hint: expect.any(String),
      fixable: false,
    });
    expect((await box.mcpctl("doctor --offline --strict")).code).toBe(1);
    expect((await box.mcpctl("doctor --offline --strict --ignore filter-empty")).code).toBe(0);
    expect((await box.mcpctl("doctor --ignore filter-emty")).stderr).toContain('"filter-empty"?');
  });

  test("a broken file hides no other finding, and the worst comes first", async () => {
    const box = trustedSandbox({ ".gemini/settings.json": "{\n<<<<<<< HEAD\n}" });
    setServers(box, "claude", { mild: { ...OK, agrs: ["x"] }, bad: { command: "no-such-server" } });
    const { code, stdout } = await box.mcpctl("doctor --offline");
    expect(code).toBe(1);
    expect(stdout.match(/^\S+$/gm)).toEqual([".gemini/settings.json", "bad", "mild"]);
  });

  test("with a name, a fault elsewhere that stops the server is still told", async () => {
    const box = trustedSandbox();
    setServers(box, "codex", { good: OK, bad: { ...OK, args: "x" } });
    expect(brief(await box.json("doctor --offline"))).toEqual(["error entry-invalid codex"]);
    expect(brief(await box.json("doctor good --offline"))).toEqual(["error not-loaded codex"]);
    expect(await box.mcpctl("doctor goood")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"good"'),
    });
  });

  test("names are only names", async () => {
    const box = trustedSandbox({
      ".gemini/settings.json":
        '{"mcpServers": {"constructor": {"command": "gone\\u001b[2J", "__proto__": 1}}}',
    });
    const { code, stdout } = await box.mcpctl("doctor");
    expect(code).toBe(1);
    expect(stdout).not.toContain("\u001b");
  });

  test("drift is a warning once the other agents are in use", async () => {
    const box = trustedSandbox();
    setServers(box, "claude", { a: OK, b: OK, c: OK });
    expect((await box.mcpctl("doctor --offline --strict")).code).toBe(0);
    await box.mcpctl("sync");
    editServers(box, "claude", (servers) => Object.assign(servers.a, { args: ["1"] }));
    editServers(box, "codex", (servers) => Object.assign(servers.a, { args: ["2"] }));
    editServers(box, "gemini", (servers) => delete servers.b && Object.assign(servers.c, { args: ["3"] }));
    const { findings } = await box.json("doctor --offline");
    expect(new Set(findings.map((f) => `${f.severity} ${f.rule} ${f.server}`))).toEqual(
      new Set(["a", "b", "c"].map((name) => `warning drift ${name}`)),
    );
  });

  test("an agent without rules of its own is checked when it is named", async () => {
    const mcpServers = { s: { command: "no-such-server" } };
    const box = sandbox({ "~/.config/Claude/claude_desktop_config.json": { mcpServers } });
    expect(brief(await box.json("doctor"))).toEqual([]);
    expect(brief(await box.json("doctor -a claude-desktop"))).toEqual([
      "error command-not-found claude-desktop",
    ]);
  });

  test.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])("no server outlives %s", async (signal) => {
    const box = trustedSandbox();
    setServers(box, "claude", { s: faulty("stubborn-hang", box.path("../pids")) });
    const child = spawn(process.execPath, [MCPCTL, "doctor"], { cwd: box.project, env: box.env });
    const pids = await vi.waitFor(() => JSON.parse(box.read("../pids")), 30_000);
    child.kill(signal);
    expect(await once(child, "exit")).toEqual([null, signal]);
    const runs = (pid) => box.exists(`/proc/${pid}`) && !/\) Z /.test(box.read(`/proc/${pid}/stat`));
    await vi.waitFor(() => expect(pids.filter(runs)).toEqual([]), 10_000);
  });
});

describe("--fix", () => {
  const messy = { command: "node -v", agrs: ["x"], env: { PORT: 80 }, timeout: 45 };

  test("composes several fixes to one entry, asks first, and can be undone", async () => {
    const box = sandbox({ ".mcp.json": `${JSON.stringify({ mcpServers: { s: messy } }).slice(0, -1)},}` });
    const before = texts(box);
    expect((await box.mcpctl("doctor --fix --offline")).code).toBe(2);
    expect((await box.mcpctl("doctor --fix --offline --dry-run")).stdout).toContain("+++");
    expect(texts(box)).toEqual(before);

    expect((await box.mcpctl("doctor --fix --offline --yes --strict")).code).toBe(0);
    expect(JSON.parse(box.read(".mcp.json")).mcpServers.s).toEqual({
      command: "node",
      args: ["-v", "x"],
      env: { PORT: "80" },
      timeout: 45_000,
    });
    expect(brief(await box.json("doctor --offline"))).toEqual(["info not-trusted claude"]);
    expect((await box.mcpctl("undo --yes")).code).toBe(0);
    expect(texts(box)).toEqual(before);
  });

  test("leaves an entry whole when only half of its fix can be written", async () => {
    const box = sandbox();
    setServers(box, "gemini", { s: { ...OK, env: { PYTHONPATH: "src", OWN: "${A:+y}" } } });
    const before = texts(box);
    expect((await box.json("doctor --fix --offline --yes")).skipped).toHaveLength(1);
    expect(texts(box)).toEqual(before);
  });

  test("moves a secret from every agent's copy into the store, beside another of its name", async () => {
    const box = trustedSandbox();
    setServers(box, "claude", { s: { ...recorder(box), env: { GITHUB_TOKEN: TOKEN }, timeout: 45 } });
    await box.mcpctl("sync --allow-secrets");
    await box.mcpctl("secret set GITHUB_TOKEN", { input: "another" });

    const preview = await box.mcpctl("doctor --fix --offline --dry-run");
    expect((await box.mcpctl("secret list")).stdout).not.toContain("GITHUB_TOKEN_2");
    const fixed = await box.mcpctl("doctor --fix --yes --strict");
    expect(fixed.code, fixed.stdout).toBe(0);
    expect(recording(box).env.GITHUB_TOKEN).toBe(TOKEN);
    for (const id of AGENT_IDS)
      expect(JSON.stringify(serversIn(box, id))).toContain("{{secret:GITHUB_TOKEN_2}}");
    expect(preview.stdout + fixed.stdout + fixed.stderr).not.toContain(TOKEN);
    const holders = (await box.run("grep", ["-rl", TOKEN, box.home, box.project])).stdout.trim().split("\n");
    expect(holders).toHaveLength(1);
    expect(box.read(holders[0])).toContain("another");
    expect((await box.mcpctl("sync --check")).code).toBe(0);
  });

  test("keeps a secret in its file when the store cannot take it", async () => {
    const box = sandbox();
    setServers(box, "claude", { s: { ...OK, env: { API_KEY: `k1${"x".repeat(100_001)}` } } });
    const before = texts(box);
    expect((await box.mcpctl("doctor --fix --offline --yes")).code).toBe(2);
    expect(texts(box)).toEqual(before);
  });
});
