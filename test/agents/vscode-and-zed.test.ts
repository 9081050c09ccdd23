import { describe, expect, test } from "vitest";
import { vscode } from "../../src/agents/vscode/index.ts";
import { formatTemplate } from "../../src/model/template.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording } from "../support/servers.ts";

// test/editors checks the same beliefs against the real editors.
const TABLES = {
  claude: [".mcp.json", "mcpServers"],
  cursor: [".cursor/mcp.json", "mcpServers"],
  vscode: [".vscode/mcp.json", "servers"],
  zed: [".zed/settings.json", "context_servers"],
};
const ZED_USER = "~/.config/zed/settings.json";
const VSCODE_USER = "~/.config/Code/User/mcp.json";
const URL = "https://example.test/mcp";

const put = (box, id, servers) => box.write(TABLES[id][0], { [TABLES[id][1]]: servers });
const entry = (box, id, name = "s") =>
  box.exists(TABLES[id][0]) ? box.data(TABLES[id][0])[TABLES[id][1]]?.[name] : undefined;

/** A project that selects Claude Code and one editor. */
function project(id, servers) {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", id] } });
  if (servers) put(box, id, servers);
  return box;
}

describe("${workspaceFolder}", () => {
  const W = "${workspaceFolder}";

  test.each([
    [{ command: "node", args: [`${W}/s.js`, `--root=${W}`] }, "node ./s.js --root=."],
    [{ command: `${W}/bin/s`, args: [`${W}/data`], cwd: `${W}/a/b` }, "../../bin/s ../../data"],
    [{ command: "uv", args: ["--directory", `${W}/s`, "run", "s"] }, "uv --directory ./s run s"],
    [{ command: "docker", args: ["run", "-v", `${W}:/w`, "i"] }, "docker run -v .:/w i"],
    [{ command: "s", args: ["${userHome}/a", "~/b"] }, "s ${HOME}/a ${HOME}/b"],
    [{ command: "uv", args: ["--directory", "/srv", "run", "s", W] }, undefined],
    [{ command: "uv", args: ["--directory", `${W}/s`, "run", "s"], env: { ROOT: W } }, undefined],
    [{ command: "docker", args: ["run", "-v", `${W}:${W}`, "i"] }, undefined],
    [{ command: "s", env: { MEMORY_FILE_PATH: `${W}/memory.jsonl` } }, undefined],
    [{ command: "s", args: [`file://${W}`] }, undefined],
    [{ command: "s", args: [W], cwd: "/srv" }, undefined],
    [{ url: URL, headers: { Root: W } }, undefined],
  ])("%j means %s", (raw, words) => {
    const { server, agentOnlyReason } = vscode.dialect.decode(raw);
    const meaning = agentOnlyReason
      ? undefined
      : [server.command, ...server.args].map(formatTemplate).join(" ");
    expect(meaning).toBe(words);
  });

  test.each(["vscode", "cursor"])("survives a two-way sync in %s", async (id) => {
    const box = project(id, { s: { command: "node", args: [`${W}/s.js`, "${userHome}/db"] } });
    await box.mcpctl("sync");
    expect(entry(box, "claude").args).toEqual(["./s.js", "${HOME}/db"]);

    put(box, "claude", { s: { command: "node", args: ["./s.js", "${HOME}/db", "./more"] } });
    await box.mcpctl("sync");
    expect(entry(box, id)).toEqual({ command: "node", args: [`${W}/s.js`, "${userHome}/db", `${W}/more`] });

    await box.mcpctl("tools s --exclude drop");
    expect(entry(box, id).args).toContain("--exclude-tool");
    expect(await box.json("sync")).toMatchObject({ changes: [], conflicts: [], skipped: [] });
  });

  describe.each([
    ["vscode", "cursor"],
    ["cursor", "vscode"],
  ])("from %s to %s", (from, to) => {
    async function synced(s) {
      const box = sandbox({ ".mcpctl.json": { agents: ["claude", from, to] } });
      put(box, from, { s });
      await box.mcpctl("sync");
      expect(await box.json("sync")).toMatchObject({ changes: [], conflicts: [] });
      return box;
    }

    test.each([
      ["npx", ["-y", "server-filesystem", W]],
      ["node", [`${W}/s.js`, `--root=${W}`]],
      ["docker", ["run", "-v", `${W}:/w`, "--mount", `type=bind,src=${W},dst=/x`, "i"]],
    ])("%s %j needs no launcher", async (command, args) => {
      expect(entry(await synced({ command, args }), to)).toMatchObject({ command, args });
    });

    test("an argument that names the entry's own variable still takes the launcher", async () => {
      const box = await synced({ command: "s", args: [W, "${env:A}"], env: { A: "a" } });
      expect(entry(box, to).command).toBe("mcpctl");
    });

    test("a variable that holds it keeps the server from every other agent", async () => {
      const box = await synced({ command: "s", env: { FILE: `${W}/memory.jsonl` } });
      const { skipped } = await box.json("sync");
      expect(skipped.map(({ agent, code }) => `${agent} ${code}`)).toEqual([
        "claude agent-only",
        `${to} agent-only`,
      ]);
    });
  });

  test.each([
    [undefined, 1],
    ["/srv/prod.db", 1],
    ["./test.db", 0],
    ["test.db", 0],
    ["C:\\project\\test.db", 0],
    ["/home/me/project/test.db", 0],
  ])("in a variable that the others have as %s, sync exits %i", async (DB, code) => {
    const box = project("vscode", { s: { command: "s", env: { DB } } });
    await box.mcpctl("sync");
    put(box, "vscode", { s: { command: "s", env: { DB: `${W}/test.db` } } });
    expect(await box.json("sync")).toMatchObject({ code, changes: [] });
  });

  test("in a variable in both editors, the advised pin keeps both entries", async () => {
    const box = sandbox({ ".mcpctl.json": { agents: ["claude", "cursor", "vscode"] } });
    for (const id of ["cursor", "vscode"]) put(box, id, { s: { command: "s", env: { DB: `${W}/a.db` } } });
    const [, pin] = /`mcpctl (pin [^`]*)`/.exec((await box.mcpctl("sync")).stdout);
    expect([(await box.mcpctl(pin)).code, (await box.mcpctl("sync --check")).code]).toEqual([0, 0]);
  });

  test("is not put into a variable's relative path", async () => {
    const box = project("vscode", { s: { command: "node", args: [`${W}/s.js`] } });
    await box.mcpctl("sync");
    await box.mcpctl("set s -e FILE=./memory.jsonl");
    expect(entry(box, "vscode")).toEqual({
      command: "node",
      args: [`${W}/s.js`],
      env: { FILE: "./memory.jsonl" },
    });
  });

  test("import makes a variable's path relative and says so, and sync then has nothing to settle", async () => {
    const box = project("vscode", { s: { command: "s", env: { FILE: `${W}/a.db` } } });
    const { stdout } = await box.mcpctl("import --from vscode s -a claude --yes");
    expect([entry(box, "claude").env, stdout]).toEqual([
      { FILE: "./a.db" },
      expect.stringContaining("env.FILE is now"),
    ]);
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], conflicts: [], skipped: [] });
  });

  test("does not become a relative path in an app that starts servers outside any project", async () => {
    const box = sandbox({
      "~/.config/mcpctl/settings.json": { agents: ["claude", "claude-desktop", "cursor"] },
      "~/.cursor/mcp.json": { mcpServers: { s: { command: "c", args: [W] } } },
    });
    const { changes, skipped } = await box.json("sync --scope user");
    expect(changes).toMatchObject([{ agent: "claude" }]);
    expect(skipped).toMatchObject([{ agent: "claude-desktop", reason: expect.stringContaining("relative") }]);
  });

  test("Cursor is told where a path starts that cannot be spelled with it", async () => {
    const box = project("cursor", { s: { command: "node", args: [`${W}/s.js`] } });
    await box.mcpctl("sync");
    put(box, "claude", { s: { command: "node", args: ["dist/s.js"] } });
    await box.mcpctl("sync");
    expect(entry(box, "cursor").args).toEqual(["run", "--cwd", W, "--", "node", "dist/s.js"]);
  });

  test.each(["vscode", TABLES.vscode[0]])(
    "import --from %s leads back from the server's cwd",
    async (from) => {
      const box = sandbox();
      put(box, "vscode", { s: { command: "c", cwd: `${W}/tools`, args: [`${W}/data`] } });
      await box.mcpctl(`import --from ${from} -a gemini --yes`);
      const { s } = box.data(".gemini/settings.json").mcpServers;
      expect(s).toEqual({ command: "c", cwd: "./tools", args: ["../data"] });
    },
  );

  test("doctor gives a server the full path, as the editor does", async () => {
    const box = project("vscode");
    await box.mcpctl(["add", "s", "--", "node", ...recorder(box, "s", ["./data"]).args]);
    put(box, "vscode", { s: recorder(box, "s", [`${W}/data`]) });
    await box.mcpctl("doctor -a vscode");
    expect(recording(box, "s").args).toEqual([box.path("data")]);
  });
});

test.each([
  ["vscode", { command: "c", env: { K: "${input:key}" } }, "${input:key}"],
  ["vscode", { command: "c", args: ["${config:a.b}"] }, "${config:a.b}"],
  ["vscode", { command: "c", envFile: "${workspaceFolder}/.env" }, "envFile"],
  ["vscode", { command: "c", env: { GONE: null } }, "env.GONE"],
  ["vscode", { command: "c", sandboxEnabled: true }, "sandboxEnabled"],
  ["zed", { settings: { token: "t" } }, "extensions"],
  ["zed", { url: URL, oauth: { client_id: "id" } }, "oauth"],
])("%s keeps %j to itself, and says why", async (id, given, cause) => {
  const box = project(id, { s: given });
  put(box, "claude", { other: { command: "other" } });
  const { skipped } = await box.json("sync");
  expect(entry(box, id)).toEqual(given);
  expect(entry(box, id, "other").command).toBe("other");
  expect(entry(box, "claude")).toBeUndefined();
  expect(skipped[0].reason).toContain(cause);
});

test("an entry with an input moves only to a file that declares it", async () => {
  const s = { type: "http", url: URL, headers: { Authorization: "Bearer ${input:key}" } };
  const inputs = [{ id: "key", type: "promptString" }];
  const box = project("vscode");
  box.write(TABLES.vscode[0], { inputs, servers: { s } });
  const { skipped } = await box.json("move s --to user");
  expect(skipped[0].reason).toContain("does not declare ${input:key}");
  expect(entry(box, "vscode")).toEqual(s);

  box.write(VSCODE_USER, { inputs });
  await box.mcpctl("move s --to user");
  expect(box.data(VSCODE_USER)).toEqual({ inputs, servers: { s } });
});

test("a launcher entry that moves to an editor's user file names mcpctl by full paths", async () => {
  const box = project("vscode");
  await box.mcpctl("add s --exclude-tools drop -- c");
  await box.mcpctl("move s --to user -a claude,vscode");
  expect(box.data(VSCODE_USER).servers.s.command).toBe(process.execPath);
  expect(await box.json("sync --scope user --yes")).toMatchObject({ changes: [], conflicts: [] });
});

test("a move to user scope reaches an editor that is not on PATH, and has no servers there yet", async () => {
  const box = project("vscode");
  box.write("~/.config/Code/User/settings.json", {});
  await box.mcpctl("add s -- c");
  await box.mcpctl("move s --to user");
  expect(box.data(VSCODE_USER).servers.s.command).toBe("c");
});

test.each([
  ["vscode", { url: "${env:URL}" }, "loads no server at all"],
  ["vscode", { type: "stdio" }, "loads no server at all"],
  ["zed", { command: "c" }, "ignores the whole file"],
])("doctor names %s's %j, which stops the others", async (id, bad, effect) => {
  const box = project(id, { bad, good: { command: "true", args: [] } });
  const { findings } = await box.json(`doctor -a ${id}`);
  const found = findings.find(({ rule }) => rule === "entry-invalid");
  expect(found.server).toBe("bad");
  expect(JSON.stringify(found)).toContain(effect);
  expect(new Workspace(box.host).entries("good")[0].state).toBe("unloaded");
});

test.each(["vscode", "zed"])("a user's relative path neither goes to %s nor comes from it", async (id) => {
  const box = sandbox({ "~/.config/mcpctl/settings.json": { agents: ["claude", id] } });
  const file = id === "zed" ? ZED_USER : VSCODE_USER;
  box.write(file, { [TABLES[id][1]]: { theirs: { command: "node", args: ["./a.js"] } } });
  box.write("~/.claude.json", { mcpServers: { ours: { command: "node", args: ["./b.js"] } } });
  const { changes, skipped } = await box.json("sync --scope user");
  expect(changes).toEqual([]);
  expect(skipped.map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining("relative path")),
  );
});

describe("VS Code", () => {
  test("a variable whose value it would expand again keeps the server out", async () => {
    const box = project("vscode");
    const { skipped } = await box.json("add s -a vscode -e K=${V} -- c", { env: { V: "a${env:B}" } });
    expect(skipped).toMatchObject([{ agent: "vscode", code: "mangled-value" }]);
  });

  test("a server that is left in .mcp.json alone is named", async () => {
    const box = project("vscode");
    expect((await box.mcpctl("add s -- c")).stdout).not.toContain(".mcp.json, without");
    expect((await box.mcpctl("remove s -a vscode")).stdout).toContain("VS Code read s from .mcp.json");
    expect((await box.mcpctl("set s -e A=1")).stdout).not.toContain("VS Code read");
    const { findings } = await box.json("doctor -a vscode");
    expect(findings).toContainEqual(expect.objectContaining({ rule: "vscode-shared-file", server: "s" }));
  });
});

describe("Zed", () => {
  test("every other byte of its settings stays through add, disable, remove and undo", async () => {
    const box = sandbox();
    const before = '// Zed settings\r\n{\r\n\t"theme":   "One Dark", // mine\r\n\t"lsp": {},\r\n}\r\n';
    box.write(ZED_USER, before);
    await box.mcpctl("add s -s user -a zed -- c");
    await box.mcpctl("disable s -s user -a zed");
    expect(box.data(ZED_USER).context_servers.s).toEqual({ command: "c", args: [], enabled: false });
    await box.mcpctl("remove s -s user -a zed");
    expect(box.read(ZED_USER)).toBe(before);
    await box.mcpctl("undo");
    expect(box.data(ZED_USER).context_servers.s.enabled).toBe(false);
  });

  test.each([
    ["comments", "// Zed settings\n// Nothing yet\n", "// Zed settings\n// Nothing yet\n"],
    ["a comment without a line break", "// Zed settings", "// Zed settings"],
    ["comments with CRLF", "/* Zed */\r\n\r\n", "/* Zed */\r\n\r\n"],
    ["nothing", "", ""],
    ["a blank line", "\n", "\n"],
  ])("settings that hold %s keep no braces that they can do without", async (_, before, after) => {
    const box = sandbox({ [ZED_USER]: before });
    await box.mcpctl("add s -s user -a zed -- c");
    await box.mcpctl("add t -s user -a zed -- d");
    await box.mcpctl("remove s -s user -a zed");
    const withOne = box.read(ZED_USER);
    await box.mcpctl("remove t -s user -a zed");
    expect(box.read(ZED_USER)).toBe(after);
    await box.mcpctl("undo");
    expect(box.read(ZED_USER)).toBe(withOne);
  });

  test("its braces go although the comment before them has grown", async () => {
    const box = sandbox({ [ZED_USER]: "// Zed\n" });
    await box.mcpctl("add s -s user -a zed -- c");
    box.write(ZED_USER, box.read(ZED_USER).replace("// Zed", "// Zed's {settings}\n// Mine"));
    await box.mcpctl("remove s -s user -a zed");
    expect(box.read(ZED_USER)).toBe("// Zed's {settings}\n// Mine\n");
  });

  test("a comment that the user has put after its braces stays with them", async () => {
    const box = sandbox({ [ZED_USER]: "// Zed settings\n" });
    await box.mcpctl("add s -s user -a zed -- c");
    box.write(ZED_USER, `${box.read(ZED_USER)}// mine\n`);
    await box.mcpctl("remove s -s user -a zed");
    expect(box.read(ZED_USER)).toBe("// Zed settings\n{}\n// mine\n");
  });

  test("its settings do not make their folder a project", async () => {
    const box = sandbox({ "sub/.zed/settings.json": { tab_size: 2 } });
    await box.mcpctl("add s -a zed -- c", { cwd: "sub" });
    expect(entry(box, "zed").command).toBe("c");
  });

  test("an extension's entry is listed, switched and never overwritten", async () => {
    const box = project("zed", { s: { settings: { level: 1 } } });
    expect(await box.json("list")).toMatchObject({ code: 0, servers: [{ name: "s" }] });
    expect((await box.json("doctor -a zed")).findings.map(({ rule }) => rule)).not.toContain("entry-invalid");
    const { skipped } = await box.json("import --from zed -a gemini --yes");
    expect(skipped).toMatchObject([{ code: "agent-only" }]);
    await box.mcpctl("add s --force -a zed -- c");
    await box.mcpctl("disable s");
    expect(entry(box, "zed")).toEqual({ settings: { level: 1 }, enabled: false });
  });

  test.each(["rename s t", "remove s", "tools s --exclude drop", "set s -e A=b"])(
    "`%s` is refused for an extension's entry, which stays off",
    async (command) => {
      const s = { enabled: false, settings: { level: 1 } };
      const box = project("zed", { s });
      const { code, skipped } = await box.json(command);
      expect(code).toBe(1);
      expect(skipped[0].reason).toContain("one of its extensions provides it");
      expect(box.data(TABLES.zed[0]).context_servers).toEqual({ s });
    },
  );

  test("the older form is read, and an edit makes it today's", async () => {
    const box = project("zed", { s: { command: { path: "c", args: ["a"], env: null } } });
    await box.mcpctl("sync");
    expect(entry(box, "claude").args).toEqual(["a"]);
    put(box, "claude", { s: { command: "c" } });
    await box.mcpctl("sync");
    expect(entry(box, "zed")).toEqual({ command: "c", args: [] });
  });

  test("doctor --fix adds the missing args", async () => {
    const box = project("zed", { s: { command: "true" } });
    await box.mcpctl("doctor -a zed --fix --yes");
    expect(entry(box, "zed")).toEqual({ command: "true", args: [] });
  });

  const permission = (rule) => ({ tool_permissions: { tools: { "mcp:s:drop": rule } } });
  const profile = (more, tools) => ({
    default_profile: "p",
    profiles: { p: { ...more, context_servers: { s: { tools } } } },
  });

  test.each([
    [permission({ default: "deny" }), { excludeTools: ["drop"] }],
    [permission({ default: "allow" }), {}],
    [profile({ enable_all_context_servers: true }, { drop: false }), { excludeTools: ["drop"] }],
    [profile({}, { read: true, drop: false }), { includeTools: ["read"] }],
    [{ default_profile: "ask" }, {}],
    [permission({ default: "confirm" }), undefined],
    [permission({ always_deny: [{ pattern: "x" }] }), undefined],
    [{ tool_permissions: { default: "deny" } }, undefined],
  ])("%j gives a copy %j", async (agent, filter) => {
    const box = sandbox({ ".mcpctl.json": { agents: ["gemini", "zed"] }, [ZED_USER]: { agent } });
    put(box, "zed", { s: { command: "c", args: [] } });
    await box.mcpctl("sync");
    const file = ".gemini/settings.json";
    const copy = box.exists(file) ? box.data(file).mcpServers.s : undefined;
    expect(copy).toEqual(filter && { command: "c", ...filter });
  });

  test.each(["zed", ZED_USER, "theirs.json"])("import --from %s keeps a denied tool hidden", async (from) => {
    const context_servers = { s: { command: "c", args: [] } };
    const box = sandbox({
      [from === "zed" ? ZED_USER : from]: { context_servers, agent: permission({ default: "deny" }) },
    });
    await box.mcpctl(`import --from ${from === "zed" ? from : box.path(from)} -s user -a gemini --yes`);
    expect(box.data("~/.gemini/settings.json").mcpServers.s.excludeTools).toEqual(["drop"]);
  });
});

test("an entry from another file does not get the input of a server that is there", async () => {
  const keyed = (url, more) => ({ type: "http", url, headers: { K: "${input:key}" }, ...more });
  const inputs = [{ id: "key", type: "promptString" }];
  const users = { inputs, servers: { a: keyed("https://a.test"), b: keyed("https://b.test") } };
  const box = project("vscode");
  box.write(VSCODE_USER, users);
  box.write(TABLES.vscode[0], { inputs, servers: { s: keyed(URL) } });
  box.write("../other/.vscode/mcp.json", {
    inputs,
    servers: { t: keyed(URL, { oauth: { clientId: "c" } }) },
  });
  for (const line of ["move s --to user", "import --from ../other/.vscode/mcp.json -a vscode -s user"]) {
    expect((await box.json(line)).skipped[0].reason).toContain("has ${input:key} for a");
    expect(box.data(VSCODE_USER)).toEqual(users);
  }

  await box.mcpctl("agents add vscode -s user --yes");
  await box.mcpctl("rename b c -s user");
  expect(box.data(VSCODE_USER).servers).toEqual({ a: users.servers.a, c: users.servers.b });
});

const withKey = (url) => ({ type: "http", url, headers: { K: "${input:key}" } });

function withInputs(servers, usersServers = {}) {
  const inputs = ["key", "url"].map((id) => ({ id, type: "promptString" }));
  const box = project("vscode");
  box.write(TABLES.vscode[0], { inputs, servers });
  box.write(VSCODE_USER, { inputs, servers: usersServers });
  return box;
}

const proxied = (header) => ({ command: "npx", args: ["mcp-remote", "${input:url}", "--header", header] });

test.each([
  ["another host", withKey("https://a.test"), withKey("https://b.test")],
  ["another path", withKey(`${URL}/a`), withKey(`${URL}/b`)],
  ["another program", ...["a", "b"].map((command) => ({ command, env: { K: "${input:key}" } }))],
  ["a proxy's unknown host", proxied("A:${input:key}"), proxied("B:${input:key}")],
])("a forced move does not get the input of the entry that it replaces: %s", async (_case, s, theirs) => {
  const box = withInputs({ s }, { s: theirs });
  const { skipped } = await box.json("move s --from project --to user --force --yes");
  expect(skipped[0].reason).toContain("whose value it would get");
  expect(box.data(VSCODE_USER).servers).toEqual({ s: theirs });
});

test("servers of one host that share an input move one after the other, and back", async () => {
  const servers = { a: withKey(`${URL}/a`), b: withKey(`${URL}/b`) };
  const box = withInputs(servers);
  for (const line of ["a --to user", "b --to user", "a --to project", "b --to project"])
    expect(await box.json(`move ${line}`)).toMatchObject({ code: 0, skipped: [] });
  expect(box.data(TABLES.vscode[0]).servers).toEqual(servers);
});

test("an edit may use any input that its file declares", async () => {
  const box = withInputs({
    a: withKey("https://a.test"),
    s: { type: "http", url: URL, headers: { U: "${input:url}" } },
  });
  for (const line of ["set s -H X:${input:key}", "set s --url https://c.test", "rename s t"])
    expect(await box.json(line)).toMatchObject({ code: 0, skipped: [] });
  expect(box.data(TABLES.vscode[0]).servers.t.headers.X).toBe("${input:key}");
  expect((await box.json("set t -H X:${input:nope}")).skipped[0].reason).toContain("does not declare");
});
