import { expect, test } from "vitest";
import { editServers, serversIn, setServers, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const FILE = "~/.cline/data/settings/cline_mcp_settings.json";
const URL = "http://127.0.0.1:1/mcp";
// Plain words, so that only their place can tell that they are secret.
const LOGIN = {
  clientInformation: { client_id: "id", client_secret: "hush one" },
  tokens: { access_token: "hush two", refresh_token: "hush three", id_token: "hush four" },
  codeVerifier: "hush five",
};

async function loggedIn() {
  const box = sandbox({
    [FILE]: { mcpServers: { s: { transport: { type: "streamableHttp", url: URL }, oauth: LOGIN } } },
  });
  expect((await box.mcpctl("agents add cline --scope user --yes")).code).toBe(0);
  return box;
}

test("Cline's tokens are neither copied nor shown", async () => {
  const box = await loggedIn();
  expect(box.data("~/.claude.json").mcpServers.s).toEqual({ type: "http", url: URL });

  const commands = ["list", "get s", "doctor", "remove s -s user --dry-run", "disable s --dry-run"];
  for (const command of [...commands, "import --from cline --yes", "history", "undo --dry-run"]) {
    for (const flag of ["", " --json"]) {
      const { stdout, stderr } = await box.mcpctl(command + flag);
      expect(stdout + stderr, command + flag).not.toContain("hush");
    }
  }
  expect([...texts(box), ...texts(box, "user")].join()).not.toContain("hush");
});

test("Cline's login stays through an edit, but does not follow the entry to another address", async () => {
  const box = await loggedIn();
  const syncEdit = async (change) => {
    editServers(box, "claude", ({ s }) => Object.assign(s, change), "user");
    expect((await box.mcpctl("sync --scope user --yes")).code).toBe(0);
    return box.data(FILE).mcpServers.s;
  };

  const transport = { type: "streamableHttp", url: URL, headers: { A: "b" } };
  expect(await syncEdit({ headers: { A: "b" } })).toEqual({ transport, oauth: LOGIN });
  const url = "http://127.0.0.1:2/mcp";
  expect(await syncEdit({ url })).toEqual({ transport: { ...transport, url } });
});

/** Renames `s` by hand in Claude Code's file, and lets a sync carry that. */
async function syncRename(box, change) {
  setServers(box, "claude", { t: { ...serversIn(box, "claude", "user").s, ...change } }, "user");
  return box.mcpctl("sync --scope user --yes");
}

test("Cline's login stays through a rename that sync carries, and through its undo", async () => {
  const box = await loggedIn();
  const { s } = box.data(FILE).mcpServers;
  expect((await syncRename(box)).stdout).not.toContain("login");
  expect(box.data(FILE).mcpServers).toEqual({ t: s });
  await box.mcpctl("undo");
  expect(box.data(FILE).mcpServers).toEqual({ s });
});

test("Cline's login does not follow a new name to another address", async () => {
  const box = await loggedIn();
  await syncRename(box, { url: "http://127.0.0.1:2/mcp" });
  expect(box.data(FILE).mcpServers.t.oauth).toBeUndefined();
});

test("Cline's login outlasts a filter, unless the address changes behind the launcher", async () => {
  const box = await loggedIn();
  await box.mcpctl("tools s --exclude drop");
  await box.mcpctl("tools s --reset");
  expect(box.data(FILE).mcpServers.s).toEqual({ type: "streamableHttp", url: URL, oauth: LOGIN });

  await box.mcpctl("tools s --exclude drop");
  await box.mcpctl("set s --url http://127.0.0.1:2/mcp --yes");
  expect(box.read(FILE)).not.toContain("hush");
});

test.each(["--exclude-tools drop", "-H A:b"])(
  "Cline's login stays through a replacement at the same address with %s",
  async (flags) => {
    const box = await loggedIn();
    expect((await box.mcpctl(`add s ${URL} -s user --force ${flags}`)).code).toBe(0);
    expect(box.data(FILE).mcpServers.s.oauth).toEqual(LOGIN);
    expect((await box.mcpctl("undo")).stdout).not.toContain("login");
    expect(box.data(FILE).mcpServers.s.oauth).toEqual(LOGIN);
  },
);

test.each([
  ["remove s"],
  ["pin s --agent claude"],
  ["set s --url http://127.0.0.1:2/mcp"],
  ["add s http://127.0.0.1:2/mcp -s user --force"],
  ["add s -s user --force -- srv"],
  ["sync -s user", { s: { type: "http", url: "http://127.0.0.1:2/mcp" } }],
  ["sync -s user --prune", {}],
])("`%s` asks before it deletes Cline's login", async (command, inClaude) => {
  const box = await loggedIn();
  if (inClaude) setServers(box, "claude", inClaude, "user");
  const { code, stderr } = await box.mcpctl(command);
  expect([code, box.data(FILE).mcpServers.s.oauth]).toEqual([2, LOGIN]);
  expect(stderr).toContain("s in Cline would need a new one");
  await box.mcpctl(command.replace(" ", " --yes "));
  expect(box.read(FILE)).not.toContain("hush");
});

test.each(["remove s --yes", "set s --url http://127.0.0.1:2/mcp --yes"])(
  "the undo of `%s` leaves Cline's login out, and says so",
  async (command) => {
    const box = await loggedIn();
    const { stdout } = await box.mcpctl(command);
    expect(stdout).toContain("s in Cline would need a new one");
    expect(stdout).not.toContain("${");

    const undo = await box.mcpctl("undo");
    expect(undo.code).toBe(0);
    expect(undo.stdout).toContain("s in Cline needs a new login");
    expect(undo.stdout).not.toContain("${");
    expect(box.data(FILE).mcpServers.s).toEqual({ transport: { type: "streamableHttp", url: URL } });
  },
);

test.each(["list", "add other -s user -- other"])(
  "an undo keeps Cline's renewed tokens, also after `%s`",
  async (later) => {
    const box = await loggedIn();
    await box.mcpctl("set s -H A:b");
    box.write(FILE, box.read(FILE).replace("hush two", "hush anew"));
    await box.mcpctl(later);
    const { code, stdout } = await box.mcpctl("undo 2");
    expect(code).toBe(0);
    expect(stdout).not.toContain("login");
    expect(box.data(FILE).mcpServers.s.transport).toEqual({ type: "streamableHttp", url: URL });
    expect(box.data(FILE).mcpServers.s.oauth.tokens.access_token).toBe("hush anew");
  },
);

test.each(["list", "add other -s user -- other"])(
  "the undo of a rename gives the old name Cline's renewed tokens, also after `%s`",
  async (later) => {
    const box = await loggedIn();
    await box.mcpctl("rename s t");
    box.write(FILE, box.read(FILE).replace("hush two", "hush anew"));
    await box.mcpctl(later);
    const preview = await box.mcpctl("undo 2 --dry-run");
    const { code, stdout } = await box.mcpctl("undo 2");
    expect(code).toBe(0);
    expect(preview.stdout + stdout).not.toMatch(/hush|login/);
    expect(box.data(FILE).mcpServers.t).toBeUndefined();
    expect(box.data(FILE).mcpServers.s.oauth.tokens.access_token).toBe("hush anew");
    expect(texts(box, "user").join()).not.toContain("hush");

    await box.mcpctl("remove s --yes");
    expect((await box.run("grep", ["-r", "hush", box.home])).stdout).toBe("");
  },
);

/** Renames `s`, which has no login yet, and then logs in as Cline would, at `url`. */
async function loggedInAfterRename(url) {
  const box = sandbox({ [FILE]: { mcpServers: { s: { type: "streamableHttp", url: URL } } } });
  await box.mcpctl("agents add cline --scope user --yes");
  await box.mcpctl("rename s t");
  box.write(FILE, { mcpServers: { t: { type: "streamableHttp", url, oauth: LOGIN } } });
  await box.mcpctl("undo");
  return box.data(FILE).mcpServers;
}

test("the undo of a rename takes along a first login", async () => {
  expect(await loggedInAfterRename(URL)).toEqual({ s: { type: "streamableHttp", url: URL, oauth: LOGIN } });
});

test("the undo of a rename does not take along a login at another address", async () => {
  expect((await loggedInAfterRename("http://127.0.0.1:2/mcp")).s.oauth).toBeUndefined();
});

test("the undo of a rename that also changed a field keeps the renewed login", async () => {
  const box = sandbox({ "~/.gemini/settings.json": { mcpServers: { s: { httpUrl: URL } } } });
  await box.mcpctl("agents add gemini cline --scope user --yes");
  box.write(FILE, { mcpServers: { s: { ...box.data(FILE).mcpServers.s, oauth: LOGIN } } });
  box.write("~/.gemini/settings.json", { mcpServers: { t: { httpUrl: URL, timeout: 90_000 } } });
  await box.mcpctl("sync --scope user --yes");
  box.write(FILE, box.read(FILE).replace("hush two", "hush anew"));
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(Object.keys(box.data(FILE).mcpServers)).toEqual(["s"]);
  expect(box.read(FILE)).toContain("hush anew");
});

test("an undo gives no entry the login of another at the same address", async () => {
  const theirs = { type: "http", url: URL };
  const box = sandbox({ "~/.claude.json": { mcpServers: { a: theirs, b: theirs } } });
  await box.mcpctl("agents add claude cline --scope user --yes");
  box.write("~/.claude.json", { mcpServers: { c: theirs, d: theirs } });
  await box.mcpctl("sync --scope user --yes --from claude");
  const { c, d } = box.data(FILE).mcpServers;
  const loginAs = (token) => ({ tokens: { access_token: token } });
  box.write(FILE, { mcpServers: { c: { ...c, oauth: loginAs("one") }, d: { ...d, oauth: loginAs("two") } } });
  expect((await box.mcpctl("undo")).stderr).toContain("c in Cline and d in Cline would need a new one");
  await box.mcpctl("undo --yes");
  expect(box.data(FILE).mcpServers).toEqual({ a: c, b: d });
});

/** What Cline writes into an entry when its server answers 401. */
const NOTE = { lastError: 'MCP server "s" requires OAuth authorization.', authorizationRequired: true };

function setLogin(box, oauth) {
  box.write(FILE, { mcpServers: { s: { ...box.data(FILE).mcpServers.s, oauth } } });
}

async function added() {
  const box = sandbox();
  await box.mcpctl("agents add cline --scope user --yes");
  await box.mcpctl(`add s ${URL} -s user`);
  return box;
}

test("Cline's note of a failed connection does not stop an undo", async () => {
  const box = await added();
  setLogin(box, NOTE);
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect((await box.json("list -a cline")).servers).toEqual([]);
});

test("the undo of an edit keeps a first login", async () => {
  const box = await added();
  await box.mcpctl("set s -H A:b");
  setLogin(box, LOGIN);
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(box.data(FILE).mcpServers.s).toEqual({ type: "streamableHttp", url: URL, oauth: LOGIN });
});

test("a redo takes no login to another address, though both had the same note", async () => {
  const box = await added();
  const url = "http://127.0.0.1:2/mcp";
  setLogin(box, NOTE);
  await box.mcpctl(`set s --url ${url}`);
  setLogin(box, NOTE);
  await box.mcpctl("undo");
  setLogin(box, LOGIN);
  expect((await box.mcpctl("undo 4")).code).toBe(2);
  await box.mcpctl("undo 4 --yes");
  expect(box.data(FILE).mcpServers.s).toEqual({ type: "streamableHttp", url, oauth: NOTE });
});

test("Cline's login goes by the address that mcp-remote is given", async () => {
  const box = await loggedIn();
  const replace = (url) => box.mcpctl(`add s -s user --force --yes -- npx -y mcp-remote ${url}`);
  await replace(URL);
  expect(box.data(FILE).mcpServers.s.oauth).toEqual(LOGIN);
  await replace("http://127.0.0.1:2/mcp");
  expect(box.read(FILE)).not.toContain("hush");
});

test("an export names Cline's login as one setting that it leaves out", async () => {
  const box = await loggedIn();
  expect((await box.mcpctl("export -s user")).stderr).toContain("are not exported: s's oauth.\n");
});

test("a Cline file that is imported by its path is read as Cline reads it", async () => {
  const mcpServers = {
    old: { url: URL, timeout: 60 },
    nested: { transport: { type: "stdio", command: "srv", args: ["$WORD"] } },
  };
  const box = sandbox({ "../backup/cline_mcp_settings.json": { mcpServers } });
  expect((await box.mcpctl("import --from ../backup/cline_mcp_settings.json")).code).toBe(0);
  expect(serversIn(box, "claude")).toMatchObject({
    old: { type: "sse", url: URL, timeout: 60_000 },
    nested: { command: "srv", args: ["$WORD"] },
  });
});

test.each(["droid", ".factory/mcp.json"])("an import from %s is read as Droid reads it", async (from) => {
  const mcpServers = {
    s: { command: "srv", args: ["${WORD}"], connectTimeout: 5000 },
    guarded: { command: "other", disabledTools: ["guarded___drop"] },
  };
  const box = sandbox({ ".factory/mcp.json": { mcpServers } });
  await box.mcpctl(`import --from ${from}`);
  expect(serversIn(box, "codex")).toEqual({
    s: { command: "srv", args: ["${WORD}"], startup_timeout_sec: 5 },
  });
});

test("a filter that takes a remote entry behind the launcher names the login that it then needs", async () => {
  const box = sandbox();
  await box.mcpctl("add web https://a.test/mcp -a cline");
  expect((await box.mcpctl("tools web --exclude drop -a cline")).stdout).toContain("`mcpctl login web`");
});

test.each([
  "import --from backup.json --scope user",
  "import --from cline_mcp_settings.json --scope user",
  "import --from backup.json",
  "import --from backup.json --allow-secrets",
  "add-json - --scope user",
])("%s takes the server from a copy of Cline's file, and not the login", async (command) => {
  const nested = { transport: { type: "streamableHttp", url: URL }, oauth: LOGIN };
  const begun = { type: "streamableHttp", url: URL, oauth: { codeVerifier: "hush" } };
  const copy = { mcpServers: { nested, begun } };
  const box = sandbox({ "backup.json": copy, "cline_mcp_settings.json": copy });
  await box.mcpctl("agents add claude cline --scope user --yes");
  const { code, stdout, stderr } = await box.mcpctl(command, { input: JSON.stringify(copy) });

  expect(code).toBe(0);
  expect(stdout).toContain("nested: its OAuth login was left out");
  expect(stdout + stderr).not.toMatch(/hush|kept there|allow-secrets/);
  const isUsers = command.includes("user");
  const plain = { type: "http", url: URL };
  expect(serversIn(box, "claude", isUsers ? "user" : "project")).toEqual({ nested: plain, begun: plain });
  const written = [...texts(box), ...texts(box, "user"), isUsers && box.read(FILE)];
  expect(written.join()).not.toContain("hush");
});

test("an import leaves out the approvals of Cline's extension, as it says", async () => {
  const copy = { mcpServers: { s: { command: "srv", autoApprove: ["drop"] } } };
  const box = sandbox({ "cline_mcp_settings.json": copy });
  await box.mcpctl("import --from cline_mcp_settings.json -a cline");
  expect(box.data(FILE).mcpServers.s).not.toHaveProperty("autoApprove");
});
