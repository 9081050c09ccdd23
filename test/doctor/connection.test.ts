import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { respond } from "../../fixtures/servers/odd-answers.mjs";
import { isBlanked } from "../../src/agents/claude/guarded-variables.ts";
import { REAL_AGENTS } from "../support/agents.ts";
import { AGENT_IDS, setServers } from "../support/configs.ts";
import { fixture } from "../support/sandbox.ts";
import { listen, recorder, recording, remoteRecorder } from "../support/servers.ts";
import { mcpctlInTerminal } from "../support/terminal.ts";
import { entriesFor } from "./odd-servers.ts";
import { brief, faulty, scripted, starts, trustedSandbox } from "./support.ts";

const odd = (name) => ({ command: "node", args: [fixture("servers/odd.mjs"), name] });

function inEveryAgent(box, servers) {
  for (const id of AGENT_IDS) setServers(box, id, servers);
  return box;
}

describe("what one agent loses", () => {
  test("each loss has its rule, and a server that all get on with has none", async () => {
    const names = ["modernOnly", "cursorNull", "paged", "ignoresDiscover", "exitsOnDiscover"];
    const box = inEveryAgent(trustedSandbox(), Object.fromEntries(names.map((name) => [name, odd(name)])));
    expect(brief(await box.json("doctor")).sort()).toEqual([
      "error agent-incompatible gemini",
      "error tools-refused gemini",
      "warning tools-paged gemini",
    ]);
    const { stdout } = await box.mcpctl("tools paged");
    expect(stdout).toMatch(/^second +\d+ +gemini /m);
    expect(stdout).toContain('Gemini CLI stops early, and misses "second".');
  });

  test("a server without tools is a finding, unless it has resources", async () => {
    const box = trustedSandbox();
    const serving = (resources) => {
      const script = `import { serve } from ${JSON.stringify(fixture("servers/serve.mjs"))};
        serve({ "tools/list": () => ({ tools: [] }), "resources/list": () => ({ resources: ${resources} }) }, { tools: {}, resources: {} });`;
      return { command: "node", args: ["--input-type=module", "-e", script] };
    };
    setServers(box, "codex", { empty: serving("[]"), files: serving('[{ name: "a", uri: "file:///a" }]') });
    const { findings } = await box.json("doctor --agent codex --ignore drift");
    expect(findings).toMatchObject([{ server: "empty", rule: "no-tools", severity: "warning" }]);
  });

  test("too-many-tools counts what all the servers offer, and hiding some cures it", async () => {
    const box = trustedSandbox();
    const many = scripted(
      box,
      'handlers["tools/list"] = () => ({ tools: Array.from({ length: 260 }, (_, i) => tool("t" + i)) });',
    );
    inEveryAgent(box, { a: many, b: many });
    const result = await box.json("doctor");
    expect(brief(result)).toEqual(["error too-many-tools gemini"]);
    expect(result.findings[0].message).toContain("260 of the 520 tools");
    await box.mcpctl("tools a --exclude t1*");
    expect(brief(await box.json("doctor"))).toEqual([]);
  });

  test("doctor trusts a private authority where the real agents do", async () => {
    const box = trustedSandbox({ extensions: "subjectAltName=IP:127.0.0.1" });
    const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for (const line of [
      `req -x509 ${key} -subj /CN=authority -keyout ca.key -out ca`,
      `req ${key} -subj /CN=server -keyout key -out request`,
      "x509 -req -in request -CA ca -CAkey ca.key -extfile extensions -out cert",
    ])
      await box.run("openssl", line.split(" "));
    const serve = async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const message = JSON.parse(await text(request));
      if (message.id === undefined) return response.writeHead(202).end();
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify(respond("plain", message, {})));
    };
    const { port } = await listen(serve, createServer({ key: box.read("key"), cert: box.read("cert") }));
    for (const id of AGENT_IDS)
      setServers(box, id, entriesFor(id, { s: { url: `https://127.0.0.1:${port}` } }));

    for (const [variable, failing, advised] of [
      ["NODE_EXTRA_CA_CERTS", "codex", "CODEX_CA_CERTIFICATE"],
      ["SSL_CERT_FILE", "gemini", "NODE_EXTRA_CA_CERTS"],
    ]) {
      const env = { [variable]: box.path("ca") };
      const result = await box.json("doctor", { env });
      expect(brief(result)).toEqual([`error tls-failed ${failing}`]);
      expect(result.findings[0].hint).toContain(advised);
      expect((await REAL_AGENTS[failing].list(box, { env })).s).not.toBe("connected");
      const cured = { env: { ...env, [advised]: box.path("ca") } };
      expect(brief(await box.json("doctor", cured))).toEqual([]);
      expect((await REAL_AGENTS[failing].list(box, cured)).s).toBe("connected");
    }
  }, 120_000);

  test("real Claude blanks the variables that mcpctl says it does", async () => {
    const names = `VAULT_TOKEN input_sonar_token OTEL_X UV_INDEX SLACK_WEBHOOK TEAMS_WEBHOOK CONAN_PASSWORD_X
      CONAN_PASSWORDX POETRY_PYPI_TOKEN_X CARGO_REGISTRIES_X_TOKEN CARGO_REGISTRIES_X_INDEX BUNDLE_A__B
      BUNDLE_BUILD__X ORG_GRADLE_PROJECT_apiKey ORG_GRADLE_PROJECT_x GIT_CONFIG_KEY_1 MCP_CLIENT_SECRET
      SELF_HOSTED_RUNNER_POOL_SECRET CLAUDE_CODE_SLACK_TAG_TOKEN CLAUDE_TRUSTED_DEVICE_TOKEN GITHUB_TOKEN
      MY_NPM_TOKEN CLAUDE_CODE_HFI_BEARER_TOKEN CLAUDE_CODE_CLIENT_KEY_PASSPHRASE`.split(/\s+/);
    const references = names.map((name) => `\${${name}}`);
    const [box, remote] = [trustedSandbox(), await remoteRecorder()];
    setServers(box, "claude", {
      local: recorder(box, "recorder", references),
      remote: { type: "http", url: remote.http, headers: { values: references.join() } },
    });
    await box.run("claude", ["mcp", "list"], { env: Object.fromEntries(names.map((name) => [name, "set"])) });
    const blanked = (values) => names.filter((_, index) => values[index] === "");
    expect(blanked(remote.requests[0].headers.values.split(","))).toEqual(
      names.filter((n) => isBlanked(n, true)),
    );
    expect(blanked(recording(box).args)).toEqual(names.filter((name) => isBlanked(name, false)));
  });
});

describe("gentle and quick", () => {
  test("a server gets time to give up its lock, at the end of stdin or on SIGTERM", async () => {
    const box = trustedSandbox();
    const locking = (name, hook) =>
      scripted(
        box,
        `const fs = await import("node:fs");
         fs.writeFileSync("${name}.lock", "", { flag: "wx" });
         setInterval(() => {}, 1000);
         const release = () => setTimeout(() => (fs.rmSync("${name}.lock"), process.exit()), 400);
         ${hook}`,
      );
    const signalled = locking("b", 'process.once("SIGTERM", release);');
    const [late] = locking("c", 'process.once("SIGTERM", () => release());').args;
    inEveryAgent(box, {
      // This shell ends while the server cleans up, and a second SIGTERM would kill the server.
      c: { command: "sh", args: ["-c", `trap 'sleep 0.1; exit' TERM; exec 3<&0; node ${late} <&3 & wait`] },
      a: locking("a", 'process.stdin.on("end", release);'),
      // The shell ends at once, and the server behind it still needs its time.
      b: { command: "sh", args: ["-c", `node ${signalled.args[0]}; true`] },
    });
    expect(brief(await box.json("doctor"))).toEqual([]);
    expect(starts(box)).toBe(3);
    expect(["a.lock", "b.lock", "c.lock"].filter((lock) => box.exists(lock))).toEqual([]);
  });

  test.each([
    ["is slow", 3500, { NODE_OPTIONS: "--no-warnings" }, []],
    ["hangs", 60_000, { MCP_TIMEOUT: "2000", ONLY_CLAUDE: "1" }, ["claude", "codex"]],
  ])("a server that %s is never started beside itself", async (_, waitMs, env, timedOut) => {
    const box = trustedSandbox();
    const server = scripted(
      box,
      `const fs = await import("node:fs");
       if (fs.existsSync("lock")) fs.writeFileSync("overlap", "");
       fs.writeFileSync("lock", "");
       process.on("exit", () => fs.rmSync("lock")).on("SIGTERM", () => process.exit());
       if (!fs.existsSync("answered")) await new Promise((done) => setTimeout(done, ${waitMs}));
       fs.writeFileSync("answered", "");`,
    );
    setServers(box, "claude", { s: server });
    setServers(box, "codex", { s: { ...server, startup_timeout_sec: env.MCP_TIMEOUT ? 2 : 30 } });
    const result = await box.json("doctor -a claude,codex --ignore drift", { env });
    expect(brief(result)).toEqual(timedOut.map((id) => `error server-timeout ${id}`));
    expect([starts(box), box.exists("overlap")]).toEqual([2, false]);
  });

  test("a handshake that is refused counts only against the agents that send it", async () => {
    const box = trustedSandbox();
    const script = `handlers.initialize = ({ protocolVersion }) => {
      if (protocolVersion !== "2025-06-18") throw new Error("Unsupported protocol version");
      return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "old", version: "1" } };
    };`;
    inEveryAgent(box, { s: scripted(box, script) });
    expect(brief(await box.json("doctor"))).toEqual([
      "error agent-incompatible claude",
      "error agent-incompatible gemini",
    ]);
  });

  test("a server that takes one handshake is started for each agent, and so shows which it refuses", async () => {
    const box = trustedSandbox();
    const script = `let isGreeted = false;
    handlers.initialize = ({ protocolVersion }) => {
      if (isGreeted) throw new Error("duplicate initialize");
      isGreeted = true;
      if (protocolVersion === "2025-06-18") throw new Error("Unsupported protocol version");
      return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "once", version: "1" } };
    };`;
    inEveryAgent(box, { s: scripted(box, script) });
    expect(brief(await box.json("doctor"))).toEqual(["error agent-incompatible codex"]);
  });

  test("thirty servers that hang are all awaited at once", async () => {
    const box = trustedSandbox({ "hang.sh": "echo started >> log; cat > /dev/null; echo stopped >> log" });
    const hung = (index) => [`s${index}`, { command: "sh", args: ["hang.sh", `${index}`] }];
    const servers = Array.from({ length: 30 }, (_, index) => hung(index));
    setServers(box, "claude", Object.fromEntries(servers));
    setServers(
      box,
      "codex",
      Object.fromEntries(servers.map(([name, s]) => [name, { ...s, startup_timeout_sec: 10 }])),
    );
    const result = await box.json("doctor -a claude,codex --ignore drift", { env: { MCP_TIMEOUT: "10000" } });
    expect(box.read("log").split("\n").indexOf("stopped")).toBe(30);
    expect(result.findings.filter(({ rule }) => rule === "server-timeout")).toHaveLength(60);
  });

  test("a remote server that stalls is tried over the other transport within the limit", async () => {
    const box = trustedSandbox();
    const events = [];
    const { origin } = await listen(({ method }, response) => {
      events.push(method);
      response.on("close", () => events.push("closed"));
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    });
    setServers(box, "codex", { s: { url: `${origin}/mcp`, startup_timeout_sec: 10 } });
    expect(brief(await box.json("doctor"))).toEqual(["error server-timeout codex"]);
    expect(events.slice(0, 2)).toEqual(["POST", "GET"]);
  });

  test("a terminal shows a finding while another server is still awaited", async () => {
    const box = trustedSandbox();
    const wait =
      'const fs = await import("node:fs"); while (!fs.existsSync("go")) await new Promise((done) => setTimeout(done, 50));';
    setServers(box, "claude", { broken: faulty("killed"), slow: scripted(box, wait) });
    const terminal = mcpctlInTerminal(box, "doctor");
    await terminal.see("error broken: It was killed");
    await terminal.see("Waiting for slow");
    box.write("go", "");
    expect((await terminal.finished()).screen).toContain("2 servers checked, 1 answered");
  });
});
