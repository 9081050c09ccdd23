import { expect, test } from "vitest";
import { AGENT_IDS, serversIn, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const U = "https://x.test/mcp";
const NOTHING = [undefined, undefined, undefined];

async function paste(snippet, ...more) {
  const box = sandbox();
  const input = typeof snippet === "string" ? snippet : JSON.stringify({ mcpServers: { s: snippet } });
  const result = await box.json(["add-json", "-", ...more], { input });
  const [claude, gemini, codex] = AGENT_IDS.map((id) => serversIn(box, id).s);
  return { ...result, box, claude, gemini, codex, said: result.notes?.join("\n") };
}

test.each([
  ["a wrapper", '{"mcpServers": {"s": {"command": "srv", "args": ["x"]}}}'],
  ["VS Code's wrapper", '{"servers": {"s": {"type": "stdio", "command": "srv", "args": ["x"]}}}'],
  ["VS Code's settings", '{"mcp": {"servers": {"s": {"command": "srv", "args": ["x"]}}}}'],
  ["OpenCode's", '{"mcp": {"s": {"type": "local", "command": ["srv", "x"], "enabled": true}}}'],
  ["its own name", '{"name": "s", "command": "srv", "args": ["x"]}'],
  ["no wrapper", '{"s": {"command": "srv x"}}'],
  ["a fragment", '"s": {"command": "srv", "args": ["x"]},'],
  [
    "a fenced fragment",
    '```json\r\n// mine\r\n"mcpServers": {"s": {"command": "srv", "args": ["x",]}} // end\r\n```\r\n',
  ],
  [
    "a BOM",
    '\uFEFF{"s": {"command": "srv", "args": ["x"], "env": {}, "autoApprove": [], "disabled": false}}',
  ],
  [
    "Zed's nested command",
    '{"context_servers": {"s": {"command": {"path": "srv", "args": ["x"], "env": null}, "settings": {}}}}',
  ],
  ["a prefixed table", '"amp.mcpServers": {"s": {"command": "srv", "args": ["x"]}}'],
  ["a list", '{"mcpServers": [{"name": "s", "command": "srv", "args": ["x"]}]}'],
  ["a TOML list", '[[mcp_servers]]\nname = "s"\ntransport = "stdio"\ncommand = "srv"\nargs = ["x"]'],
  ["TOML", '# mine\n[mcp_servers.s]\ncommand = "srv"\nargs = ["x"]'],
])("a snippet with %s", async (_title, snippet) => {
  const { code, codex, said } = await paste(snippet);
  expect(code).toBe(0);
  expect(codex).toEqual({ command: "srv", args: ["x"] });
  expect(said).not.toMatch(/left out|Not copied/);
});

test.each([
  [{ url: U }, { type: "http", url: U }],
  [{ url: "https://x.test/sse" }, { type: "sse", url: "https://x.test/sse" }],
  [
    { url: U, transportType: "sse" },
    { type: "sse", url: U },
  ],
  [{ serverUrl: U }, { type: "http", url: U }],
  [{ transport: { type: "streamableHttp", url: U } }, { type: "http", url: U }],
  [
    { httpUrl: U, headers: { A: "x $T" } },
    { type: "http", url: U, headers: { A: "x ${T}" } },
  ],
  [
    { url: U, bearer_token_env_var: "T" },
    { type: "http", url: U, headers: { Authorization: "Bearer ${T}" } },
  ],
  [
    { url: U, oauth: { clientId: "c", scopes: ["a", "b"] } },
    { type: "http", url: U, oauth: { clientId: "c", scopes: "a b" } },
  ],
  [
    { url: U, oauth: { clientId: "c", callbackPort: 81 } },
    { type: "http", url: U, oauth: { clientId: "c", callbackPort: 81 } },
  ],
  [
    { command: "c", env: { P: 80, W: "pa$s", T: "$T" }, timeout: 60 },
    { type: "stdio", command: "c", env: { P: "80", W: "pa$s", T: "${T}" }, timeout: 60_000 },
  ],
  [
    { command: "c", args: ["${workspaceFolder}/a", "${env:B}"] },
    { type: "stdio", command: "c", args: ["./a", "${B}"] },
  ],
  [
    { command: "uvx pkg", args: ["{env:prod}"], environment: { K: "{env:API_KEY}" } },
    { type: "stdio", command: "uvx", args: ["pkg", "{env:prod}"], env: { K: "${API_KEY}" } },
  ],
  [
    { command: "c", env: { PYTHONPATH: "src" }, trust: false },
    { type: "stdio", command: "c", env: { PYTHONPATH: "src" } },
  ],
  [
    { command: "mcpctl", args: ["run", "--url", U] },
    { type: "http", url: U },
  ],
])("%j is understood", async (entry, expected) => {
  const { code, claude, box } = await paste(entry);
  expect(code).toBe(0);
  expect(claude).toEqual(expected);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("a server that is off among others is passed over without a failure", async () => {
  const servers = { s: { command: "c" }, off: { command: "c", disabled: true } };
  const { code, codex, skipped } = await paste(JSON.stringify({ servers }));
  expect(code).toBe(0);
  expect(codex).toEqual({ command: "c" });
  expect(skipped[0].name).toBe("off");
});

test("an input of VS Code's becomes a variable", async () => {
  const servers = { s: { command: "c", env: { A: "${input:api-key}", B: "${input:region}" } } };
  const { claude, said } = await paste(
    JSON.stringify({ inputs: [{ id: "region", default: "eu" }], servers }),
  );
  expect(claude.env.A).toMatch(/^\$\{MCP_S_[\dA-F]{6}_API_KEY\}$/);
  expect(claude.env.B).toMatch(/^\$\{MCP_S_[\dA-F]{6}_REGION:-eu\}$/);
  expect(said).toContain(`\${input:api-key} became ${claude.env.A}`);
});

test("each input gets a variable of its own, which is no system's and has no password for a default", async () => {
  const inputs = [
    { id: "path" },
    { id: "api-key" },
    { id: "apiKey" },
    { id: "k", password: true, default: "hunter2pw" },
  ];
  const servers = { s: { command: "c", args: inputs.map(({ id }) => `\${input:${id}}`) } };
  const { claude } = await paste(JSON.stringify({ inputs, servers }));
  expect(new Set(claude.args).size).toBe(inputs.length);
  for (const arg of claude.args) expect(arg).toMatch(/^\$\{MCP_S_\w+\}$/);
});

const keyed = (vendor) => ({ url: `https://${vendor}.test/mcp`, headers: { "X-Key": "${input:api-key}" } });
const keyOf = (box, name) => box.data(".mcp.json").mcpServers[name].headers["X-Key"];

test.each([
  ["two vendors", ["a", keyed("a")], ["b", keyed("b")]],
  ["two vendors' servers of one name", ["docs", keyed("a")], ["docs", keyed("b")]],
  ["two accounts with one vendor", ["work", keyed("a")], ["home", keyed("a")]],
])("%s share no variable for an input, even in two projects", async (_case, ...snippets) => {
  const keys = new Set();
  for (const [name, entry] of snippets) {
    const box = sandbox();
    await box.mcpctl(["add-json", name, JSON.stringify({ servers: { docs: entry } })]);
    keys.add(keyOf(box, name));
  }
  expect(keys.size).toBe(2);
});

test("each server has its own variable for an input, however its file is imported", async () => {
  const box = sandbox({
    ".vscode/mcp.json": { servers: { a: keyed("a"), b: keyed("b") } },
    "other.json": { servers: { a: keyed("c") } },
  });
  for (const from of ["vscode b", ".vscode/mcp.json a", "other.json"])
    await box.mcpctl(`import --from ${from}`);
  expect(keyOf(box, "b")).not.toBe(keyOf(box, "a"));
  expect(keyOf(box, "a-2")).not.toBe(keyOf(box, "a"));
  for (const from of ["vscode", "other.json"])
    expect((await box.json(`import --from ${from}`)).changes).toEqual([]);
});

test("a variable's name depends on neither the entry's neighbours, its keys' order nor its type", async () => {
  const box = sandbox({ "in.json": { servers: { a: keyed("a"), b: keyed("b") } } });
  await box.mcpctl("import --from in.json");
  const { url, headers } = keyed("b");
  for (const servers of [
    { b: { headers, url, type: "http" }, a: keyed("a") },
    { a: keyed("c"), b: keyed("b") },
  ]) {
    box.write("in.json", { servers });
    expect((await box.json("import --from in.json b")).changes).toEqual([]);
  }
});

test("entries that differ only in an input's default share no variable", async () => {
  const servers = { s: { command: "c", args: ["${input:url}", "${input:key}"] } };
  const keyFor = async (url) =>
    (await paste(JSON.stringify({ inputs: [{ id: "url", default: url }], servers }))).claude.args[1];
  expect(await keyFor("https://a.test")).not.toBe(await keyFor("https://b.test"));
});

test("a default that looks like a secret is left out, and notes have the name that was given", async () => {
  const box = sandbox();
  const inputs = [{ id: "t", default: `ghp_${"a1B2c3".repeat(6)}` }];
  const servers = { s: { command: "c", env: { T: "${input:t}" } } };
  const { stdout } = await box.mcpctl(["add-json", "x", JSON.stringify({ inputs, servers })]);
  expect(box.data(".mcp.json").mcpServers.x.env.T).toMatch(/^\$\{MCP_X_\w+_T\}$/);
  expect(stdout).toContain("x: ${input:t} became");
});

test.each([{}, { default: "eu" }])(
  "an import from a file that it writes to is done after one run (%j)",
  async (more) => {
    const box = sandbox({
      ".mcpctl.json": { agents: ["claude", "vscode"] },
      ".vscode/mcp.json": { inputs: [{ id: "api-key", ...more }], servers: { a: keyed("a") } },
    });
    const line = "import --from .vscode/mcp.json";
    expect((await box.mcpctl(line)).stdout).toMatch(/in place.*--force/);
    expect(await box.json(line)).toMatchObject({ code: 0, changes: [] });
    await box.mcpctl(`${line} a --force`);
    expect(box.read(".vscode/mcp.json")).not.toContain("${input:");
  },
);

test("what cannot be carried is named, in a preview too", async () => {
  const box = sandbox();
  const snippet = JSON.stringify({
    theme: "dark",
    mcpServers: { s: { url: U, env: { A: "1" }, envFile: ".env" } },
  });
  const { stdout } = await box.mcpctl(["add-json", snippet, "--dry-run"]);
  for (const key of ['"theme"', '"env"', '"envFile"']) expect(stdout).toContain(key);
});

test("a setting that one agent knows is kept in that agent", async () => {
  const { codex, gemini, said } = await paste('[mcp_servers.s]\ncommand = "c"\nrequired = true');
  expect(codex).toEqual({ command: "c", required: true });
  expect(gemini).toEqual({ command: "c" });
  expect(said).toContain("only Codex knows required");
});

test.each([
  [{ disabledTools: ["a"] }, { disabled_tools: ["a"] }],
  [{ tools: ["a"] }, { enabled_tools: ["a"] }],
  [{ tools: ["*"] }, {}],
  [
    { includeTools: [], disabled_tools: ["b"], alwaysLoad: true },
    { enabled_tools: [], disabled_tools: ["b"] },
  ],
])("the restriction %j is kept", async (restriction, expected) => {
  expect((await paste({ command: "c", ...restriction })).codex).toEqual({ command: "c", ...expected });
});

test.each([
  [{ command: "c", disabled: true }, 1, "turn it on there"],
  ['[mcp_servers.s]\ncommand = "c"\nenabled = false', 1, "turned off"],
  ['{"mcp": {"excluded": ["s"]}, "mcpServers": {"s": {"command": "c"}}}', 1, "turned off"],
  [{ command: "c", excludeTools: "a" }, 1, "list of tool names"],
  [{ command: "c", sandboxEnabled: true }, 1, "sandbox"],
  [{ command: "c", args: ["${config:python.path}"] }, 1, "only its own client"],
  [{ command: "c", args: ["${workspaceFolderBasename}"] }, 1, "only its own client"],
  [{ command: "c", args: ["${file}"] }, 1, "only its own client"],
  [{ command: "c", env: { DIR: "${relativeFileDirname}" } }, 1, "only its own client"],
  [{ command: "c", env: { K: "{file:~/key}" } }, 1, "only its own client"],
  [{ command: "c", url: U }, 1, "both"],
  [{ url: "<YOUR_URL>" }, 1, "URL is not a valid"],
  [{ url: U, headers: { A: "a\r\nB: b" } }, 1, "line break"],
  ['{"s": {"command": "c", "args": [1.10]}}', 1, "must be a list of strings"],
  ['{"mcpServers": {"s": null}}', 1, "table"],
])("%j is not added", async (entry, exit, reason) => {
  const { code, box, skipped } = await paste(entry);
  expect(code).toEqual(exit);
  expect(texts(box)).toEqual(NOTHING);
  expect(skipped[0].reason).toContain(reason);
});

test.each([
  [{ command: "c", excludeTools: "a" }, "invalid-entry"],
  [{ command: "c", url: U }, "invalid-entry"],
  [{ url: "<YOUR_URL>" }, "invalid-entry"],
  [{ command: "c", sandboxEnabled: true }, "unsupported"],
  [{ command: "c", args: ["${config:python.path}"] }, "unsupported"],
])("%j is skipped as %s", async (entry, code) => {
  const { skipped } = await paste(entry);
  expect(skipped[0].code).toBe(code);
});

test.each([
  { command: "c", trust: true },
  { command: "c", autoApprove: ["a"] },
  { httpUrl: U, authProviderType: "google_credentials", trust: true },
  '[mcp_servers.s]\ncommand = "c"\ndefault_tools_approval_mode = "approve"\ntools.a.approval_mode = "approve"',
])("the auto-approval in %j needs --trust", async (entry) => {
  const { box, said } = await paste(entry);
  expect(texts(box).join()).not.toMatch(/trust|approv/i);
  expect(said).toContain("--trust");
  expect((await paste(entry, "--trust")).gemini.trust).toBe(true);
});

test.each([
  [
    "gemini",
    {
      httpUrl: U,
      authProviderType: "service_account_impersonation",
      targetAudience: "a",
      targetServiceAccount: "b",
    },
  ],
  ["claude", { type: "http", url: U, headersHelper: "get-headers" }],
  ["claude", { type: "ws", url: "wss://x.test" }],
])("a server bound to %s goes there whole, and nowhere else", async (id, entry) => {
  const result = await paste(entry);
  expect(result.code).toBe(0);
  expect(result[id]).toEqual(entry);
  expect(result.codex).toBeUndefined();
  expect((await result.box.mcpctl("sync --check")).code).toBe(0);
  expect(await paste(entry, "-a", "codex")).toMatchObject({ code: 1, changes: [] });
});

test("a secret in an agent's own setting stays out of the project", async () => {
  const entry = { httpUrl: U, oauth: { clientId: "c", clientSecret: "hunter2hunter2" } };
  const { code, box, stdout } = await paste(entry);
  expect(code).toBe(1);
  expect(texts(box)).toEqual(NOTHING);
  expect(stdout).not.toContain("hunter2");
  expect(serversIn((await paste(entry, "-s", "user")).box, "gemini", "user").s).toEqual(entry);
});

test("a name is given to a bare entry, replaces a sole one, and picks one of several", async () => {
  const box = sandbox();
  await box.mcpctl(["add-json", "a", '{"command": "1"}']);
  await box.mcpctl(["add-json", "b", '{"other": {"command": "2"}}']);
  await box.mcpctl(["add-json", "c", '{"c": {"command": "3"}, "d": {"command": "4"}}']);
  await box.mcpctl(["add-json", '{"my db": {"command": "5"}, "my-db": {"command": "6"}}']);
  const commands = Object.entries(serversIn(box, "codex")).map(([name, { command }]) => `${name} ${command}`);
  expect(commands).toEqual(["a 1", "b 2", "c 3", "my-db-2 5", "my-db 6"]);
  expect(await box.json(["add-json", '{"a": {"command": "9"}}'])).toMatchObject({
    code: 1,
    conflicts: [{ name: "a" }],
  });
});

test.each([
  ['{"command": "c"}', /has no name/],
  ['{"s": {"command": "c"\n"args": []}}', /snippet:2:1/],
  ['{"s": {"command": "a"}, "s": {"command": "b"}}', /twice/],
  ['{"theme": "dark"}', /no server was found/],
  ["servers.json", /mcpctl import --from/],
])("%j is an error that names its cause", async (snippet, message) => {
  expect(await sandbox().mcpctl(["add-json", snippet])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

test.each([
  [`{"s": {"type": "streamable", "url": "${U}"}}`, "http"],
  [`[[mcp_servers]]\nname = "s"\ntransport = "sse"\nurl = "${U}"`, "sse"],
])("%s keeps its transport", async (snippet, type) => {
  expect((await paste(snippet)).claude).toEqual({ type, url: U });
});

test("stdin in Latin-1 is refused as a file is", async () => {
  const box = sandbox();
  const input = Buffer.from('{"s": {"command": "srv", "args": ["café"]}}', "latin1");
  expect((await box.json("add-json -", { input })).error).toMatchObject({ code: "encoding", line: 1 });
  expect(box.exists(".mcp.json")).toBe(false);
});

test.each([
  ["config.toml.bak", '\uFEFF# mine\n\nmodel = "m"\n[mcp_servers.s]\ncommand = "x"\n'],
  ["servers", '[ mcp_servers.s ]\ncommand = "x"\n'],
  ["servers.json", '"mcp_servers".s.command = "x"\n'],
  ["servers.toml", '{"mcpServers": {"s": {"command": "x"}}}'],
  ["servers.conf", '/*\nkey = value\n*/\n{"mcpServers": {"s": {"command": "x"}}}'],
])("the text of %s decides whether it is TOML", async (file, text) => {
  for (const args of [`import --from ${file}`, "add-json -"]) {
    const box = sandbox({ [file]: text });
    expect(await box.mcpctl(`${args} -a claude`, { input: text })).toMatchObject({ code: 0 });
    expect(box.data(".mcp.json").mcpServers.s.command).toBe("x");
  }
});
