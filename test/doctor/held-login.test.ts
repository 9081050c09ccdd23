import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { remoteRecorder } from "../support/servers.ts";

const FILE = "~/.cline/data/settings/cline_mcp_settings.json";

function login(access_token, refresh_token) {
  return { clientInformation: { client_id: "c" }, tokens: { access_token, refresh_token } };
}

/** A server that takes the token "good", and notes each Authorization header that it gets. */
async function guarded() {
  const sent = new Set();
  const server = await remoteRecorder(({ headers: { authorization } }, response) => {
    if (authorization) sent.add(authorization);
    return authorization !== "Bearer good" && response.writeHead(401, { "www-authenticate": "Bearer" }).end();
  });
  return { sent, entry: { type: "streamableHttp", url: server.http } };
}

async function verdicts(box, agents = "cline") {
  const { findings } = await box.json(`doctor -a ${agents}`);
  return findings.map(({ agent, server, severity, rule }) => `${agent} ${server} ${severity} ${rule}`).sort();
}

test.each([
  ["a good token", { oauth: login("good") }, [], ["good"]],
  ["an old token that Cline can renew", { oauth: login("old", "r") }, ["info not-probed"], ["old"]],
  ["an old token and no other", { oauth: login("old") }, ["error login-needed"], ["old"]],
  [
    "a login that Cline has given up",
    { oauth: { ...login("old", "r"), authorizationRequired: true } },
    ["error login-needed"],
    ["old"],
  ],
  ["a token without its client", { oauth: { tokens: login("good").tokens } }, ["error login-needed"], []],
  [
    "a header beside the token",
    { oauth: login("good"), headers: { Authorization: "Bearer x" } },
    ["error credentials-rejected"],
    ["x"],
  ],
])("doctor judges Cline's entry with %s", async (_case, more, expected, tokens) => {
  const { sent, entry } = await guarded();
  const box = sandbox({ [FILE]: { mcpServers: { s: { ...entry, ...more } } } });
  expect(await verdicts(box)).toEqual(expected.map((verdict) => `cline s ${verdict}`));
  expect([...sent]).toEqual(tokens.map((token) => `Bearer ${token}`));
});

test("Cline's login answers for no other entry or agent", async () => {
  const { entry } = await guarded();
  const box = sandbox({
    [FILE]: { mcpServers: { s: { ...entry, oauth: login("good") }, t: entry } },
    "~/.factory/mcp.json": { mcpServers: { s: { ...entry, type: "http" } } },
  });
  expect((await verdicts(box, "cline,droid")).filter((verdict) => verdict.endsWith("login-needed"))).toEqual([
    "cline t error login-needed",
    "droid s warning login-needed",
  ]);
});

test("Cline's token does not serve the launcher", async () => {
  const { sent, entry } = await guarded();
  const box = sandbox({ [FILE]: { mcpServers: { s: { ...entry, oauth: login("good") } } } });
  await box.mcpctl(`add s ${entry.url} -a cline --exclude-tools write --force`);
  expect(box.data(FILE).mcpServers.s).toMatchObject({
    command: "mcpctl",
    oauth: { tokens: { access_token: "good" } },
  });
  expect(await verdicts(box)).toEqual(["cline s error login-needed"]);
  expect([...sent]).toEqual([]);
});

test("Cline's token follows no redirect to another origin, and is not shown if a server quotes it", async () => {
  const { sent, entry } = await guarded();
  const moved = await remoteRecorder((_request, response) =>
    response.writeHead(307, { location: entry.url }).end(),
  );
  const quoting = await remoteRecorder(async (request, response) => {
    if (request.method !== "POST") return false;
    const { id } = await json(request);
    const error = {
      code: -1,
      message: `no use for ${request.headers.authorization?.slice("Bearer ".length)}`,
    };
    return response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ jsonrpc: "2.0", id, error }));
  });
  const at = ({ http }) => ({ ...entry, url: http, oauth: login("plainword") });
  const box = sandbox({ [FILE]: { mcpServers: { moved: at(moved), quoting: at(quoting) } } });
  const { stdout } = await box.mcpctl("doctor -a cline");
  expect(stdout).toContain("no use for");
  expect(stdout).not.toContain("plainword");
  expect([...sent]).toEqual([]);
});

test("an mcp-remote entry that Cline does not start needs neither npx nor its directory", async () => {
  const { sent, entry } = await guarded();
  const args = ["-y", "mcp-remote", entry.url];
  const s = { command: "/nowhere/npx", cwd: "/nowhere", args, oauth: login("good") };
  const box = sandbox({ [FILE]: { mcpServers: { s } } });
  expect(await verdicts(box)).toEqual([]);
  expect((await box.mcpctl("call s read -a cline")).code).toBe(0);
  expect([...sent]).toEqual(["Bearer good"]);
});

test("a call does not renew Cline's token", async () => {
  const { sent, entry } = await guarded();
  const box = sandbox({ [FILE]: { mcpServers: { s: { ...entry, oauth: login("old", "r") } } } });
  expect((await box.mcpctl("call s read -a cline")).stderr).toContain("Start Cline");
  expect([...sent]).toEqual(["Bearer old"]);
});

test("a 403 to Cline's token calls for a new login there", async () => {
  const { http } = await remoteRecorder((_request, response) => response.writeHead(403).end());
  const s = { type: "streamableHttp", url: http, oauth: login("narrow") };
  const box = sandbox({ [FILE]: { mcpServers: { s } } });
  expect((await box.mcpctl("doctor -a cline")).stdout).toContain("Log in again from Cline");
});

test("tools that a login does not get are missing, not hidden", async () => {
  const { http } = await remoteRecorder(async (request, response) => {
    if (request.method !== "POST") return false;
    const { id, method } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const tools = [{ name: request.headers.authorization ? "a" : "b", inputSchema: { type: "object" } }];
    const greeting = {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "s", version: "1" },
    };
    const result = method === "initialize" ? greeting : { tools };
    return response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  const box = sandbox({
    [FILE]: { mcpServers: { s: { type: "streamableHttp", url: http, oauth: login("good") } } },
    "~/.factory/mcp.json": { mcpServers: { s: { type: "http", url: http } } },
  });
  const { stdout } = await box.mcpctl("tools s -a cline,droid");
  expect(stdout).toContain("MISSING IN");
  expect(stdout).toMatch(/tokens; \d+ in \w+ and \d+ in \w+\./);
});
