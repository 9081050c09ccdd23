import { createServer } from "node:http";
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { saveLogin } from "../../src/credentials/saved-login.ts";
import { AGENT_IDS, serversIn, setServers } from "../support/configs.ts";
import { everything, listen, recorder, recording, remoteRecorder } from "../support/servers.ts";
import { brief, faulty, scripted, starts, trustedSandbox } from "./support.ts";

const inAll = (severity, rule) => AGENT_IDS.map((id) => `${severity} ${rule} ${id}`);

async function synced(box, servers, from = "claude") {
  setServers(box, from, servers);
  expect((await box.mcpctl("sync --allow-secrets")).code).toBe(0);
}

describe("a healthy set-up", () => {
  test("server-everything probes cleanly over all three transports, in every agent", async () => {
    const box = trustedSandbox();
    const [stdio, http, sse] = await Promise.all(["stdio", "http", "sse"].map((t) => everything(box, t)));
    await synced(box, {
      stdio: { command: stdio.command, args: stdio.args },
      http: { type: "http", url: http.url },
      sse: { type: "sse", url: sse.url },
    });
    expect(await box.mcpctl("doctor --strict")).toMatchObject({
      code: 0,
      stdout: "3 servers checked, 3 answered: no problems.\n",
      stderr: "",
    });
  });

  test("starts a server once for all agents, through the launcher or not, and never when offline", async () => {
    const box = trustedSandbox();
    const server = { ...scripted(box), env: { RENAMED: "${MY_TOKEN}" }, includeTools: ["read"] };
    await synced(box, { s: server }, "gemini");
    expect(serversIn(box, "claude").s.command).toBe("mcpctl");
    expect(serversIn(box, "codex").s.command).toBe("mcpctl");
    const env = { MY_TOKEN: "t" };
    expect(brief(await box.json("doctor --offline", { env }))).toEqual([]);
    expect(starts(box)).toBe(0);
    expect(brief(await box.json("doctor", { env }))).toEqual([]);
    expect(starts(box)).toBe(1);
  });
});

describe("as each agent would", () => {
  test("names the variable that a server has in Claude and lacks in Codex", async () => {
    const box = trustedSandbox();
    const script = 'if (!process.env.SESSION) throw new Error("SESSION is required");';
    await synced(box, { s: scripted(box, script) });
    const result = await box.json("doctor", { env: { SESSION: "1", OTHER: "2" } });
    expect(brief(result)).toEqual(["error variable-withheld codex"]);
    expect(result.findings[0].hint).toBe('Add "SESSION" to its env_vars.');
  });

  test("a word of stderr is no withheld variable, when it is said with the variable too", async () => {
    const box = trustedSandbox();
    await synced(box, { s: scripted(box, 'console.error("DEBUG no database"); process.exit(1);') });
    expect(brief(await box.json("doctor", { env: { DEBUG: "1" } }))).toEqual(
      inAll("error", "server-crashed"),
    );
  });

  test("shows the cause of a crash, and not its stack", async () => {
    const box = trustedSandbox({ "s.cjs": 'require("missing-module");' });
    setServers(box, "claude", { s: { command: "node", args: ["s.cjs"] } });
    const [{ output }] = (await box.json("doctor")).findings;
    expect(output).toContain("Error: Cannot find module 'missing-module'");
  });

  test("reports a crash whose likely cause is ignored", async () => {
    const box = trustedSandbox();
    const s = { ...scripted(box, 'throw new Error("A_B is required");'), env: { A_B: "${A_B}" } };
    setServers(box, "claude", { s });
    expect(brief(await box.json("doctor"))).toEqual(["error variable-unset claude"]);
    expect(brief(await box.json("doctor --ignore variable-unset"))).toEqual(["error server-crashed claude"]);
  });

  test("reaches a remote server through the shell's proxy", async () => {
    const box = trustedSandbox();
    const { port } = await remoteRecorder();
    const proxy = createServer().on("connect", (_request, socket) => {
      socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
    });
    const env = { HTTP_PROXY: (await listen(() => {}, proxy)).origin };
    // Nothing listens at this address, so only the proxy can make it answer.
    setServers(box, "claude", { s: { type: "http", url: `http://127.0.0.2:${port}/mcp` } });
    expect(brief(await box.json("doctor"))).toEqual(["error server-unreachable claude"]);
    expect((await box.mcpctl("doctor", { env })).stdout).toContain("1 answered");
  });

  test("names it too when Codex alone has the server", async () => {
    const box = trustedSandbox();
    setServers(box, "codex", { s: scripted(box, 'throw new Error("SESSION is required");') });
    expect(brief(await box.json("doctor", { env: { SESSION: "1" } }))).toEqual([
      "error variable-withheld codex",
    ]);
    expect(brief(await box.json("doctor"))).toEqual(["error server-crashed codex"]);
  });

  test("an inherited NODE_OPTIONS breaks only the agents that pass it on", async () => {
    const box = trustedSandbox();
    await synced(box, { s: scripted(box, "if (process.env.NODE_OPTIONS) process.exit(1);") });
    const result = await box.json("doctor", { env: { NODE_OPTIONS: "--no-warnings" } });
    expect(brief(result)).toEqual(["error server-crashed claude", "error server-crashed gemini"]);
  });

  test("measures a slow start against each agent's own limit", async () => {
    const box = trustedSandbox();
    const slow = scripted(box, "await new Promise((done) => setTimeout(done, 1200));");
    await synced(box, { s: { ...slow, startup_timeout_sec: 1 } }, "codex");
    const result = await box.json("doctor");
    expect(brief(result)).toEqual(["error server-timeout codex"]);
    expect(result.findings[0]).toMatchObject({ hint: "Raise startup_timeout_sec." });
  });

  test("does not tell you to raise a limit of Gemini's that it has not waited for", async () => {
    const box = trustedSandbox();
    setServers(box, "gemini", { s: { command: "sleep", args: ["60"] } });
    const { findings } = await box.json("doctor -a gemini --ignore drift");
    expect(findings).toMatchObject([
      { rule: "server-timeout", message: expect.stringContaining("Gemini CLI waits 600 s") },
    ]);
  });

  test("a first start that is slow is not blamed on one agent's environment", async () => {
    const box = trustedSandbox();
    const isFirst = `(await import("node:fs")).statSync(${JSON.stringify(box.path("../starts"))}).size === 1`;
    const server = scripted(box, `if (${isFirst}) await new Promise((done) => setTimeout(done, 60_000));`);
    setServers(box, "claude", { s: server });
    setServers(box, "codex", { s: { ...server, startup_timeout_sec: 3 } });
    const result = await box.json("doctor -a claude,codex --ignore drift", { env: { MCP_TIMEOUT: "3000" } });
    expect(brief(result)).toEqual([]);
    expect(starts(box)).toBe(3);
  });

  test.each([
    [
      "gives up at the end of its stdin",
      'process.stdin.resume().on("end", () => setTimeout(unlock, 50));',
      false,
    ],
    ["leaves behind", "", true],
  ])("a server that hangs, with a lock that it %s, is a timeout", async (_, hook, isLeft) => {
    const box = trustedSandbox();
    const server = scripted(
      box,
      `const fs = await import("node:fs");
       fs.writeFileSync("lock", "", { flag: "wx" });
       const unlock = () => (fs.rmSync("lock"), process.exit());
       ${hook}
       await new Promise((done) => setTimeout(done, 60_000));`,
    );
    setServers(box, "claude", { s: server });
    setServers(box, "codex", { s: { ...server, startup_timeout_sec: 2 } });
    const result = await box.json("doctor -a claude,codex --ignore drift", { env: { MCP_TIMEOUT: "2000" } });
    expect(brief(result)).toEqual(["error server-timeout claude", "error server-timeout codex"]);
    expect(box.exists("lock")).toBe(isLeft);
  });

  test("starts a server in the project's root, from wherever doctor runs", async () => {
    const box = trustedSandbox({ "below/file": "" });
    setServers(box, "claude", { s: recorder(box) });
    await box.mcpctl("doctor", { cwd: "below" });
    expect(recording(box).cwd).toBe(box.project);
  });
});

describe("failures", () => {
  test.each([
    ["crash", "error server-crashed"],
    ["usage", "error stdout-junk"],
    ["banner", "warning stdout-junk"],
    ["hang", "error server-timeout"],
    ["flood-lines", "error protocol-error"],
    ["list-error", "error protocol-error"],
  ])("%s is %s", async (fault, expected) => {
    const box = trustedSandbox();
    setServers(box, "codex", { s: { ...faulty(fault), startup_timeout_sec: fault === "hang" ? 1 : 30 } });
    expect(brief(await box.json("doctor"))).toEqual([`${expected} codex`]);
  });

  test("a missing interpreter is start-failed", async () => {
    const box = trustedSandbox({ "run.sh": "#!/no/such/shell\n" });
    await box.run("chmod", ["+x", "run.sh"]);
    setServers(box, "codex", { s: { command: "./run.sh" } });
    expect(brief(await box.json("doctor"))).toEqual(["error start-failed codex"]);
  });

  test("a crash in three agents is one item, with the masked end of stderr", async () => {
    const box = trustedSandbox();
    await synced(box, { s: { ...faulty("crash"), env: { API_KEY: "${API_KEY}" } } });
    const env = { API_KEY: "plainwords" };
    const { code, stdout } = await box.mcpctl("doctor", { env });
    expect(code).toBe(1);
    expect(stdout.match(/server-crashed/g)).toHaveLength(1);
    expect(stdout).toContain("bad key ****");
    expect(stdout).toMatch(/\.mcp\.json:3, \.gemini\/settings\.json:3, \.codex\/config\.toml:1/);
    expect(stdout + (await box.json("doctor", { env })).stdout).not.toContain("plainwords");
  });

  test("a static error stands alone, and an unset variable takes in the failure that it causes", async () => {
    const box = trustedSandbox();
    const needy = scripted(box, 'if (!process.env.MY_URL) throw new Error("set MY_URL");');
    setServers(box, "codex", {
      gone: { command: "no-such-server" },
      needy: { ...needy, env_vars: ["MY_URL"] },
    });
    const result = await box.json("doctor");
    expect(brief(result)).toEqual(["error command-not-found codex", "error variable-unset codex"]);
    expect(result.findings[1].output.join()).toContain("exited with code 1");
  });

  test("remote failures are told apart", async () => {
    const box = trustedSandbox();
    const status = (code, headers) => listen((_, response) => response.writeHead(code, headers).end());
    const [oauth, missing, closed] = await Promise.all([
      status(401, { "www-authenticate": "Bearer" }),
      status(404),
      status(200),
    ]);
    closed.close();
    setServers(box, "codex", {
      login: { url: `${oauth.origin}/mcp` },
      token: { url: `${oauth.origin}/mcp`, http_headers: { Authorization: "none" } },
      path: { url: `${missing.origin}/mcp` },
      down: { url: `${closed.origin}/mcp` },
      tls: { url: `https://127.0.0.1:${missing.port}/mcp` },
    });
    const { findings } = await box.json("doctor -a codex");
    expect(Object.fromEntries(findings.map(({ server, rule }) => [server, rule]))).toEqual({
      login: "login-needed",
      token: "credentials-rejected",
      path: "protocol-error",
      down: "server-unreachable",
      tls: "tls-failed",
    });
  });

  test("a login of mcpctl's is used, and its absence is an error only behind the launcher", async () => {
    const box = trustedSandbox();
    const { http: url, origin } = await remoteRecorder(
      ({ headers }, response) =>
        headers.authorization !== "Bearer granted" &&
        response.writeHead(401, { "www-authenticate": "Bearer" }).end(),
    );
    setServers(box, "claude", { s: { type: "http", url } });
    setServers(box, "codex", { t: { command: "mcpctl", args: ["run", "--url", url] } });
    const doctor = async () => brief(await box.json("doctor --ignore drift"));
    expect(await doctor()).toEqual(["error login-needed codex", "warning login-needed claude"]);
    const tokens = { access_token: "granted", token_type: "Bearer" };
    await saveLogin(box.host, url, {
      authorizationServerUrl: origin,
      client: {},
      tokens,
      obtainedAt: Date.now(),
    });
    expect(await doctor()).toEqual([]);
  });

  test("the wrong transport is an error where the agent tries no other, and --fix changes it", async () => {
    const box = trustedSandbox();
    await synced(box, { s: { type: "http", url: (await remoteRecorder()).sse } });
    expect(brief(await box.json("doctor"))).toEqual([
      "error wrong-transport gemini",
      "error wrong-transport codex",
      "info wrong-transport claude",
    ]);
    expect(await box.json("doctor --fix --yes")).toMatchObject({
      code: 0,
      findings: [],
      changes: { length: 3 },
    });
    expect(serversIn(box, "claude").s.type).toBe("sse");
  });
});

describe("tools", () => {
  test("a slip in a filter is found in the paged list, also behind the launcher", async () => {
    const box = trustedSandbox();
    await synced(box, { s: { ...faulty("paged"), includeTools: ["tool1", "tool3x"] } }, "gemini");
    const result = await box.json("doctor");
    expect(brief(result)).toEqual(inAll("warning", "filter-unknown-tool"));
    expect(result.findings[0].hint).toBe('Did you mean "tool3"?');
  });

  test("a tool that only a wider environment offers is no slip there", async () => {
    const box = trustedSandbox();
    const script = 'handlers["tools/list"] = () => ({ tools: [tool(process.env.EXTRA ?? "plain")] });';
    await synced(box, { s: { ...scripted(box, script), excludeTools: ["admin"] } }, "gemini");
    expect(brief(await box.json("doctor", { env: { EXTRA: "admin" } }))).toEqual([
      "warning filter-unknown-tool codex",
    ]);
  });

  test("invalid schemas are flagged, unless the tool is hidden", async () => {
    const box = trustedSandbox({
      ".claude/settings.json": { permissions: { deny: ["mcp__s__none", "mcp__s__list"] } },
    });
    setServers(box, "claude", { s: faulty("bad-schemas") });
    const result = await box.json("doctor");
    expect(brief(result)).toEqual(["warning tool-schema claude"]);
    expect(result.findings[0].message).toContain('"python"');
  });

  test("hiding a tool is no cure in an agent that refuses the whole list for it", async () => {
    const box = trustedSandbox();
    setServers(box, "codex", { s: { ...faulty("bad-schemas"), disabled_tools: ["none", "list"] } });
    expect(brief(await box.json("doctor"))).toEqual(["error tools-refused codex"]);
  });

  test("names that collide or run too long are judged by each agent's spelling", async () => {
    const box = trustedSandbox();
    const script =
      'handlers["tools/list"] = () => ({ tools: ["a.b", "a_b", "x".repeat(125)].map((n) => tool(n)) });';
    await synced(box, { s: scripted(box, script) });
    expect(brief(await box.json("doctor"))).toEqual(["warning tool-name claude", "warning tool-name claude"]);
  });
});
