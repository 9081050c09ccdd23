import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { examine } from "../../src/doctor/examine.ts";
import { isFixable } from "../../src/doctor/finding.ts";
import { planFixes } from "../../src/doctor/fix.ts";
import { storeSecrets } from "../../src/doctor/move-secrets.ts";
import { execute } from "../../src/transaction/execute.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { sandbox } from "../support/sandbox.ts";
import { CASES } from "./cases.ts";

/** Every fixture is untrusted and in one agent only. These two rules have tests of their own. */
const BACKGROUND = ["not-trusted", "drift"];

function setUp(fixture) {
  const box = sandbox();
  const { env, cwd = box.project, ...files } = typeof fixture === "function" ? fixture(box) : fixture;
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  const host = { ...box.host, cwd, env: { ...box.env, ...env } };
  const findings = async () =>
    (await examine(new Workspace(host), {})).findings.filter(
      ({ rule, severity }) => !BACKGROUND.includes(rule) && !(rule === "add-on" && severity === "info"),
    );
  return { box, host, files, findings };
}

test("popular servers, as their own instructions give them, have no finding in any agent", async () => {
  const command = (line, env) => ({ command: line.split(" ")[0], args: line.split(" ").slice(1), env });
  const mcpServers = {
    files: command("npx -y @modelcontextprotocol/server-filesystem ~/Desktop"),
    git: command("uvx mcp-server-git --repository ."),
    github: command("docker run -i --rm -e GITHUB_TOKEN github-mcp-server", { GITHUB_TOKEN: "${A_B}" }),
    remote: command("npx mcp-remote https://example.test/sse --header Authorization:${A_B}"),
    own: command("npx mcp-remote https://example.test/sse --header X-Team:${TEAM}", { TEAM: "core" }),
    time: command("python -m mcp_server_time --local-timezone=Europe/Paris", { PYTHONPATH: "src" }),
  };
  const { box, findings } = setUp({ ".mcp.json": { mcpServers }, env: { A_B: "1" } });
  for (const name of ["npx", "uvx", "docker", "python"]) symlinkSync("/bin/false", join(box.bin, name));
  const { changes, notes } = await box.json("sync", { env: { A_B: "1" } });
  expect(changes).toHaveLength(12);
  expect(notes.filter((note) => note.startsWith("Export"))).toEqual([]);
  expect(await findings()).toEqual([]);
});

describe.each(CASES)("%s: %s", (rule, _what, faulty, healthy, { fixed, also, ...expected } = {}) => {
  test("is the one finding, and its healthy twin has none", async () => {
    const found = (await setUp(faulty).findings()).filter((finding) => finding.rule !== also);
    expect(found.map((finding) => finding.rule)).toEqual([rule]);
    for (const [key, value] of Object.entries(expected)) {
      expect(found[0][key], key).toEqual(value instanceof RegExp ? expect.stringMatching(value) : value);
    }
    expect(`${found[0].message} ${found[0].hint}`).not.toMatch(/ghp_|hunter2|\*\*\*\*|undefined/);
    expect(isFixable(found[0])).toBe(!!fixed);
    expect((await setUp(healthy).findings()).map(({ message }) => message)).toEqual([]);
  });

  if (!fixed) return;
  test("is gone after the fix", async () => {
    const { box, host, findings } = setUp(faulty);
    const outcome = await execute(host, "fix", (snapshot) =>
      planFixes(new Workspace(host, snapshot), {}, []),
    );
    await storeSecrets(host, outcome.secrets);
    expect(outcome.skipped).toEqual([]);
    expect((await findings()).map(({ message }) => message)).toEqual([]);
    const twin = setUp(healthy);
    for (const path of fixed === true ? Object.keys(twin.files) : []) {
      expect(box.data(path), path).toEqual(twin.box.data(path));
    }
  });
});

test("the fix for a byte-order mark leaves the trailing commas that Zed accepts", async () => {
  const text = '{\n  "languages": { "Go": { "hard_tabs": true, }, },\n  "context_servers": {},\n}\n';
  const box = sandbox({ ".mcpctl.json": { agents: ["zed"] }, ".zed/settings.json": `\uFEFF${text}` });
  await box.mcpctl("doctor --offline --fix --yes");
  expect(box.read(".zed/settings.json")).toBe(text);
});
