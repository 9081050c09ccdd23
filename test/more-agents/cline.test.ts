import { chmodSync, watch } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { acquireAgentLock } from "../../src/transaction/agent-lock.ts";
import { editServers } from "../support/configs.ts";
import { testBridge, testFidelity } from "../support/fidelity.ts";
import { protectedServer } from "../support/oauth-server.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder } from "../support/servers.ts";
import { cline } from "./cline.ts";

const FILE = "~/.cline/data/settings/cline_mcp_settings.json";

testFidelity({
  id: "cline",
  real: cline,
  scope: "user",
  writeOwn(box, { origin }) {
    const env = { GIVEN_TEXT: "${MY_TOKEN}", GIVEN_PRICE: "pa$word" };
    const headers = { "X-Given-Text": "${REGION} $word" };
    const mcpServers = {
      flat: { ...recorder(box, "flat", ["${REGION}"]), env, disabledTools: ["delete"], timeout: "soon" },
      nested: { transport: { type: "stdio", ...recorder(box, "nested"), cwd: box.path("sub") }, timeout: 90 },
      http: { transport: { type: "streamableHttp", url: `${origin}/http/mcp`, headers } },
      older: { transportType: "http", url: `${origin}/older/mcp` },
      sse: { url: `${origin}/sse/sse`, headers },
    };
    box.write(FILE, { mcpServers });
    return Object.keys(mcpServers);
  },
});

testBridge({ id: "cline", real: cline, scope: "user" });

test.each([
  ['"type": "http"', { type: "http", url: "http://127.0.0.1:1/mcp" }],
  ["a reference for a URL", { type: "streamableHttp", url: "${BASE}/mcp" }],
  ["a nested entry without a type", { transport: { command: "node" } }],
])("doctor names %s, which stops every server in Cline", async (_, bad) => {
  const box = sandbox();
  box.write(FILE, { mcpServers: { good: recorder(box), bad } });
  expect(await cline.tools(box)).toEqual([]);

  const { servers } = await box.json("list -a cline");
  expect(servers.map(({ state }) => state).sort()).toEqual(["invalid", "unloaded"]);
  expect((await box.mcpctl("doctor --offline -a cline")).stdout).toContain("Cline loads no server at all");
});

test("a server that mcpctl turns off is off in Cline", async () => {
  const box = sandbox();
  box.write(FILE, {
    mcpServers: { on: recorder(box), off: { transport: { type: "stdio", ...recorder(box) } } },
  });
  expect((await box.mcpctl("disable off -a cline")).code).toBe(0);
  const servers = (await cline.tools(box)).map((tool) => tool.split("__")[0]);
  expect(new Set(servers)).toEqual(new Set(["on"]));
});

test("a login that Cline made is never shown or copied, and lasts until its address changes", async () => {
  const box = sandbox();
  const server = await protectedServer({ alwaysRefreshes: true });
  let shown = "";
  async function mcpctl(command, code = 0) {
    const result = await box.mcpctl(command);
    expect(result.code, command).toBe(code);
    shown += result.stdout + result.stderr;
    return result.stdout + result.stderr;
  }
  // A refresh token works once, so an entry that got an earlier one back would fail here.
  async function expectRenewal(name) {
    await server.expireTokens();
    expect(await cline.tools(box)).toContain(`${name}__read`);
  }
  const tokens = () => [...server.tokens, ...server.refreshTokens];
  const filesWithTokens = async () =>
    (await box.run("grep", ["-rlFf", "-", box.root], { input: tokens().join("\n") })).stdout.match(/.+/g) ??
    [];

  await mcpctl("agents add cline --scope user --yes");
  await mcpctl(`add s ${server.http} -s user`);
  await cline.logIn(box);
  for (const command of ["list", "get s", "export -s user", "doctor -a cline", "remove s --dry-run"])
    for (const flag of ["", " --json"]) await mcpctl(command + flag);

  editServers(box, "claude", ({ s }) => Object.assign(s, { headers: { A: "b" } }), "user");
  const edits = ["sync -s user", "set s -H C:d", "disable s", "enable s", "rename s t"];
  for (const command of edits) await mcpctl(command);
  await expectRenewal("t");
  await mcpctl("undo --dry-run");
  for (const _ of edits) await mcpctl("undo");
  await expectRenewal("s");
  expect(server.grants).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
  const outsideJournal = (await filesWithTokens()).filter((file) => !file.includes("/journal/"));
  expect(outsideJournal).toEqual([box.path(FILE)]);

  const move = `set s --url ${server.origin}/other/mcp`;
  for (const command of ["remove s", "undo", move])
    expect(await mcpctl(command, 2)).toContain("s in Cline would need a new one");
  await mcpctl(`${move} --yes`);
  expect(await filesWithTokens()).toEqual([]);

  await cline.logIn(box);
  expect(await mcpctl("undo", 2)).toContain("s in Cline would need a new one");
  await mcpctl("undo --yes");
  expect(box.data(FILE).mcpServers.s).toEqual({ type: "streamableHttp", url: server.http });
  expect(await filesWithTokens()).toEqual([]);

  await mcpctl("history --json");
  expect(tokens().filter((token) => shown.includes(token))).toEqual([]);
});

/** Doctor's verdicts on Cline's entries. It must leave Cline's file, and its tokens, as they are. */
async function verdicts(box, server) {
  const [before, grants] = [box.read(FILE), [...server.grants]];
  const { findings, stdout, stderr } = await box.json("doctor -a cline");
  expect(box.read(FILE)).toBe(before);
  expect(server.grants).toEqual(grants);
  expect(
    [...server.tokens, ...server.refreshTokens].filter((token) => (stdout + stderr).includes(token)),
  ).toEqual([]);
  return findings.map(({ severity, rule }) => `${severity} ${rule}`);
}

test.each([
  ["a URL", (url) => ({ type: "streamableHttp", url })],
  ["npx mcp-remote", (url) => ({ command: "npx", args: ["-y", "mcp-remote@0.1.0", url] })],
])("doctor judges the login of an entry with %s as Cline finds it", async (_, entryFor) => {
  const server = await protectedServer({ alwaysRefreshes: true });
  const box = sandbox({
    [FILE]: { mcpServers: { s: entryFor(server.http) } },
    "../bin/npx": "#!/bin/sh\nexit 1\n",
  });
  chmodSync(box.path("../bin/npx"), 0o755);
  expect(await cline.tools(box)).toEqual([]);
  const loggedOut = await verdicts(box, server);

  await cline.logIn(box);
  expect(await verdicts(box, server)).toEqual([]);
  expect(loggedOut).toEqual(["error login-needed"]);

  await server.expireTokens();
  expect(await verdicts(box, server)).toEqual(["info not-probed"]);
  expect(await cline.tools(box)).toContain("s__read");
  expect(await verdicts(box, server)).toEqual([]);

  await server.expireTokens();
  await server.revokeRefreshTokens();
  expect(await cline.tools(box)).toEqual([]);
  expect(await verdicts(box, server)).toEqual(["error login-needed"]);
});

test("Cline waits for mcpctl's hold on its lock, and keeps what was written meanwhile", async () => {
  const box = sandbox({ [FILE]: { mcpServers: {} } });
  const lock = await acquireAgentLock({ path: box.path(FILE), lockHasOwner: true });
  // Cline makes a new directory for each attempt on the lock.
  let attemptEvents = 0;
  const watcher = watch(dirname(box.path(FILE)), (_event, name) => {
    if (name.includes(".lock.tmp.")) attemptEvents++;
  });
  onTestFinished(() => watcher.close());
  const adding = cline.add(box, "theirs");
  await vi.waitUntil(() => attemptEvents > 10, { timeout: 20_000 });
  expect(lock.isHeld()).toBe(true);
  box.write(FILE, { mcpServers: { ours: { command: "node" } } });
  await lock.release();
  expect((await adding).code).toBe(0);
  expect(Object.keys(box.data(FILE).mcpServers)).toEqual(["ours", "theirs"]);
});
