import { describe, expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder } from "../support/servers.ts";

// test/more-agents checks these files against the real programs.

const FILE = "opencode.json";
const USER = "~/.config/opencode/opencode.json";
const LOCAL = { type: "local", command: ["srv"] };
const WITH_REFERENCE = { ...LOCAL, command: ["other"], environment: { A: "{env:A}" } };
const remote = (url, more) => ({ type: "remote", url: `https://${url}.test/mcp`, ...more });

const project = (agents, files) => sandbox({ ".mcpctl.json": { agents }, ...files });
const namesIn = (box, file) => Object.keys(box.data(file).mcp ?? box.data(file).mcpServers);
const entryOf = (box, name = "s") => new Workspace(box.host).entries(name).at(-1);

async function expectInSync(box) {
  expect(await box.json("sync")).toMatchObject({ changes: [], conflicts: [], code: 0 });
}

describe("rules outside the entry", () => {
  const only = (...includeTools) => ({ server: { includeTools }, untranslatable: undefined });
  const except = (...excludeTools) => ({ server: { excludeTools }, untranslatable: undefined });
  const stopsCopies = { untranslatable: expect.stringContaining(FILE) };

  test.each([
    [{ tools: { s_drop: false, bash: false, t_read: false } }, except("drop")],
    [{ tools: { s_a_b_c: false } }, except("a_b_c", "a.b_c", "a_b.c", "a.b.c")],
    [{ tools: { "s_*": false, s_read: true } }, only("read")],
    [{ tools: { s_drop: false }, permission: { "*": "allow" } }, except()],
    [{ permission: { "*": "ask", "s_drop*": { "*": "deny" } } }, except("drop*")],
    [{ permission: "ask" }, except()],
    [{ agent: { build: { tools: { s_drop: false } } } }, except("drop")],
    [{ permissions: [{ action: "s_drop", resource: "*", effect: "deny" }] }, except("drop")],
    [{ tools: { "s*": false } }, { state: "blocked" }],
    [{ permission: { s_write: "ask" } }, stopsCopies],
    [{ tools: { "s_*": false, "s_get*": true } }, stopsCopies],
    [{ tools: { "s_drop*": false, s_drop_cache: true } }, stopsCopies],
    [{ tools: { "s_dro?": false } }, stopsCopies],
    [{ tools: { "s_drop*": false, "s_*_cache": true } }, stopsCopies],
  ])("%j", (rules, expected) => {
    expect(entryOf(project(["opencode"], { [FILE]: { mcp: { s: LOCAL }, ...rules } }))).toMatchObject(
      expected,
    );
  });

  test("`tools` shows what they hide", async () => {
    const box = project(["opencode"]);
    const { command, args } = recorder(box);
    await box.mcpctl(["add", "s", "--", command, ...args]);
    box.write(FILE, { ...box.data(FILE), tools: { "s_wr*": false, s_files_search: false } });
    const { tools } = await box.json("tools s");
    expect(tools.filter(({ hiddenIn }) => hiddenIn.length > 0).map(({ name }) => name)).toEqual([
      "write",
      "files.search",
    ]);
  });

  test("they reach a copy, leave their own entry alone, and are not lifted from elsewhere", async () => {
    const box = project(["codex", "opencode"], { [FILE]: { mcp: { s: LOCAL }, tools: { s_drop: false } } });
    const before = box.read(FILE);
    await box.mcpctl("sync");
    expect(box.data(".codex/config.toml").mcp_servers.s.disabled_tools).toEqual(["drop"]);
    await expectInSync(box);

    const { skipped } = await box.json("tools s --reset");
    expect(skipped).toMatchObject([{ agent: "opencode", code: "blocked" }]);
    expect(box.read(FILE)).toBe(before);
  });

  test.each(["opencode", FILE])(
    "import --from %s keeps them, and refuses what it cannot carry",
    async (from) => {
      const mcp = {
        s: LOCAL,
        key: { ...LOCAL, environment: { A: "{file:token.txt}" } },
        secret: remote("a", { oauth: { clientId: "a", clientSecret: "b" } }),
        off: { ...LOCAL, enabled: false },
        hidden: LOCAL,
        servers: { nested: { ...LOCAL, command: ["other"] } },
      };
      const box = project(["codex"], { [FILE]: { mcp, tools: { s_drop: false, "hidden*": false } } });
      await box.mcpctl(`import --from ${from} --yes`);
      expect(box.data(".codex/config.toml").mcp_servers).toEqual({
        s: { command: "srv", disabled_tools: ["drop"] },
        nested: { command: "other" },
      });
    },
  );
});

test("{file:…} and an escaped {env:…} stay where they are", async () => {
  const entry = (value) => `{"type": "local", "command": ["srv", "${value}"]}`;
  const text = `{"mcp": {"file": ${entry("{file:./key}")}, "text": ${entry("\\u007benv:A}")}}}`;
  const box = project(["claude", "opencode"], { [FILE]: text });

  const { skipped } = await box.json("sync");
  expect(skipped.map(({ name, code }) => `${name} ${code}`)).toEqual(["file agent-only", "text agent-only"]);
  expect((await box.mcpctl("move file --from project --to user -a opencode")).stdout).toContain(
    "relative to the file",
  );
  expect((await box.mcpctl("move text --from project --to user -a opencode")).stdout).toContain("escaped");
  expect(box.read(FILE)).toBe(text);
});

test("{env:…} and {file:…} are no secrets: nothing asks, an undo restores them, and doctor is content", async () => {
  const environment = { API_KEY: "{env:KEY}", TOKEN: "{file:./token}" };
  const box = project(["opencode"], { [FILE]: { mcp: { s: { ...LOCAL, environment } } }, token: "" });
  const before = box.read(FILE);
  expect((await box.mcpctl("doctor --offline")).stdout).not.toContain("secret");
  expect(await box.json("remove s")).toMatchObject({ code: 0 });
  await box.mcpctl("undo");
  expect(box.read(FILE)).toBe(before);
});

test("an entry with {file:…} can be edited where Kilo reads it too", async () => {
  const s = { ...LOCAL, environment: { A: "{file:./key}" } };
  const box = project(["opencode", "kilo"], { [FILE]: { mcp: { s } } });
  expect((await box.mcpctl("set s -e B=b")).code).toBe(0);
  expect(box.data(FILE).mcp.s.environment).toEqual({ A: "{file:./key}", B: "b" });
});

test("a value that would break OpenCode's JSON is refused", async () => {
  const box = project(["opencode"]);
  const { skipped } = await box.json("add s -e A=${A} -- srv", { env: { A: 'a"b' } });
  expect(skipped).toMatchObject([{ code: "mangled-value", reason: expect.stringContaining("quote") }]);
});

test("an entry under mcp.servers is edited in that layout's spelling", async () => {
  const s = remote("a", { oauth: { client_id: "one" }, codemode: false });
  const box = project(["claude", "opencode"], { [FILE]: { mcp: { servers: { s } } } });
  await box.mcpctl("sync");
  const edited = { type: "http", url: s.url, oauth: { clientId: "two" }, timeout: 5000 };
  box.write(".mcp.json", { mcpServers: { s: edited } });
  await box.mcpctl("sync");
  await box.mcpctl("disable s -a opencode");

  const changes = {
    oauth: { client_id: "two" },
    timeout: { catalog: 5000, execution: 5000 },
    disabled: true,
  };
  expect(box.data(FILE).mcp).toEqual({ servers: { s: { ...s, ...changes } } });
});

test("new servers go into the file that the user has", async () => {
  const box = project(["opencode", "kilo"], { "opencode.jsonc": "// mine\n{}\n" });
  await box.mcpctl("add s -- srv");
  expect(box.data("opencode.jsonc").mcp).toEqual({ s: LOCAL });
  expect([FILE, "kilo.json"].filter((file) => box.exists(file))).toEqual([]);
});

describe("merged layers", () => {
  const mine = remote("mine", { headers: { Authorization: "{env:TOKEN}" } });

  test.each([
    [{ [USER]: { mcp: { s: mine } } }, "add s https://theirs.test/mcp", "unsupported"],
    [
      { [FILE]: { mcp: { s: remote("theirs") } } },
      "add s -s user -a opencode -H A:b https://mine.test/mcp",
      "unsupported",
    ],
    [{ [USER]: { mcp: { s: { ...LOCAL, enabled: false } } } }, "add s -- srv", "restriction-lost"],
  ])("a write that would mix two servers is refused (%#)", async (files, command, code) => {
    expect(await project(["opencode"], files).json(command)).toMatchObject({
      changes: [],
      skipped: [{ code }],
    });
  });

  test("a user's switch holds under a project's entry, until that says otherwise", async () => {
    const files = { [USER]: { mcp: { s: { ...LOCAL, enabled: false } } }, [FILE]: { mcp: { s: LOCAL } } };
    const box = project(["opencode"], files);
    expect(entryOf(box).state).toBe("disabled");
    await box.mcpctl("enable s --scope project");
    expect(entryOf(box).state).toBe("active");
  });
});

describe("Kilo beside OpenCode", () => {
  test("its servers move into the shared file when OpenCode is selected, which undo reverts", async () => {
    const box = project(["kilo"]);
    await box.mcpctl("add s -- srv");
    expect(box.exists(FILE)).toBe(false);

    expect((await box.mcpctl("agents add opencode")).stdout).toContain("without asking");
    expect([namesIn(box, FILE), namesIn(box, "kilo.json")]).toEqual([["s"], []]);
    await expectInSync(box);
    expect((await box.json("remove s -a opencode")).skipped).toMatchObject([{ code: "shared-table" }]);
    expect((await box.json("disable s -a kilo")).skipped).toMatchObject([{ code: "shared-table" }]);
    await box.mcpctl("undo");
    expect(namesIn(box, "kilo.json")).toEqual(["s"]);
  });

  test.each([
    ["a header", remote("s", { headers: { Authorization: "Bearer {file:./token}" } })],
    ["a variable", { ...LOCAL, environment: { TOKEN: "{file:./token}" } }],
  ])("selecting it leaves on a server with {file:…} in %s", async (_, s) => {
    const box = project(["opencode"], { [FILE]: { mcp: { s } }, token: "" });
    await box.mcpctl("agents add kilo");
    expect(box.data(FILE).mcp).toEqual({ s });
  });

  test("a rule in its own file is named when it keeps a shared entry's filter, and sync settles", async () => {
    const box = project(["claude", "opencode", "kilo"], { "kilo.json": { permission: { s_drop: "deny" } } });
    await box.mcpctl("add s -- srv");
    await box.mcpctl("sync");
    const filtered = box.read(FILE);
    expect(filtered).toContain("drop");

    const { skipped } = await box.json("tools s --reset");
    expect(skipped).toContainEqual(expect.objectContaining({ reason: expect.stringContaining("kilo.json") }));
    await box.mcpctl("sync --allow-widening");
    expect(box.read(FILE)).toBe(filtered);
    expect((await box.json("sync --allow-widening")).changes).toEqual([]);
  });

  test("a server that its rules restrict leaves its own file too", async () => {
    const box = project(["kilo"], { "kilo.json": { mcp: { s: LOCAL }, permission: { s_drop: "deny" } } });
    await box.mcpctl("agents add opencode");
    expect([namesIn(box, FILE), namesIn(box, "kilo.json")]).toEqual([["s"], []]);
    expect(entryOf(box).server.excludeTools).toEqual(["drop"]);
    await expectInSync(box);
  });

  test("a server of opencode.json stays for OpenCode when only Kilo is selected", async () => {
    const box = project(["claude", "opencode", "kilo"]);
    await box.mcpctl("add s -- srv");
    await box.mcpctl("agents remove opencode");
    const before = box.read(FILE);
    box.write(".mcp.json", { mcpServers: {} });
    for (const line of ["sync --prune", "disable s -a kilo", "remove s -a kilo", "remove s"]) {
      const { skipped } = await box.json(line);
      expect(skipped, line).toMatchObject([
        { code: "shared-table", reason: expect.stringContaining("OpenCode") },
      ]);
      expect(box.read(FILE), line).toBe(before);
    }
    expect((await box.mcpctl("remove s -a kilo,opencode")).code).toBe(0);
    expect(box.data(FILE).mcp?.s).toBeUndefined();
  });

  test("it uses its own file for as long as it would ignore OpenCode's", async () => {
    const box = project(["claude", "opencode", "kilo"]);
    await box.mcpctl("add s -- srv");
    box.write(FILE, { mcp: { s: LOCAL, t: WITH_REFERENCE } });
    await box.mcpctl("sync");
    expect(box.data(FILE).mcp).toEqual({ s: LOCAL, t: WITH_REFERENCE });
    expect(namesIn(box, "kilo.json")).toEqual(["s", "t"]);
    await expectInSync(box);

    await box.mcpctl("remove t");
    await box.mcpctl("sync");
    expect([namesIn(box, FILE), namesIn(box, "kilo.json")]).toEqual([["s"], []]);
    await expectInSync(box);

    box.write(FILE, { mcp: { s: LOCAL }, model: "{env:MODEL}" });
    await box.mcpctl("sync --yes");
    expect([".mcp.json", FILE, "kilo.json"].map((file) => namesIn(box, file))).toEqual([["s"], ["s"], ["s"]]);
  });

  test("a reference is native in its user file only", async () => {
    const box = project(["kilo"]);
    await box.mcpctl("add s -a kilo -s user -e A=${A} -- other");
    expect(box.data("~/.config/kilo/kilo.json").mcp.s).toEqual(WITH_REFERENCE);
    await box.mcpctl("move s --from user --to project -a kilo");
    expect(box.data("kilo.json").mcp.s.environment).toEqual({ MCPCTL_ENV_A: "{{A}}" });
  });
});
