import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { recorder } from "../support/servers.ts";

const SERVER = { command: "srv", args: [] };
const LOCAL = { type: "local", command: ["srv"] };
const ZED = "~/.config/zed/settings.json";
const OPENCODE = "~/.config/opencode/opencode.json";
const QWEN = "~/.qwen/settings.json";

const zed = (agent) => ({ context_servers: { db: SERVER }, agent });
const qwen = (rule) => ({ mcpServers: { db: SERVER }, permissions: { deny: [rule] } });
const ZED_DENIES = zed({ tool_permissions: { tools: { "mcp:db:drop": { default: "deny" } } } });
const ZED_LISTS = zed({
  tool_permissions: { default: "deny", tools: { "mcp:db:query": { default: "allow" } } },
});
const ZED_PROFILE = zed({ profiles: { write: { context_servers: { db: { tools: { drop: false } } } } } });
const OPENCODE_DENIES = { mcp: { db: LOCAL }, tools: { db_drop: false } };
const OPENCODE_LISTS = { mcp: { db: LOCAL }, permission: { "db_*": "deny", db_query: "allow" } };

async function synced(id, file, content) {
  const box = sandbox({ "~/.config/mcpctl/settings.json": { agents: ["codex", id] }, [file]: content });
  expect((await box.mcpctl("sync --scope user --yes")).code).toBe(0);
  return box;
}

test.each([
  ["zed", ZED, ZED_DENIES],
  ["zed", ZED, ZED_LISTS],
  ["zed", ZED, ZED_PROFILE],
  ["opencode", OPENCODE, OPENCODE_DENIES],
  ["opencode", OPENCODE, OPENCODE_LISTS],
  ["qwen", QWEN, qwen("mcp__db__drop")],
  ["gemini", "~/.gemini/settings.json", { mcpServers: { db: SERVER }, tools: { exclude: ["mcp_db_drop"] } }],
  ["copilot", "~/.copilot/mcp-config.json", { mcpServers: { db: { ...SERVER, disabledTools: ["drop"] } } }],
])("a reset names the rule that it cannot lift in %s (%#)", async (id, file, content) => {
  const box = await synced(id, file, content);
  const before = box.read(file);
  const { code, stdout } = await box.mcpctl("tools db --reset");
  expect(stdout.replace(/\s+/g, " ")).toMatch(new RegExp(`skipped db in ${id} .* remove that rule`));
  expect(code).toBe(1);
  expect(box.read(file)).toBe(before);
});

test("a reset lifts what the rule does not hide", async () => {
  const own = { ...SERVER, excludeTools: ["wipe"] };
  const box = await synced("qwen", QWEN, { ...qwen("mcp__db__drop"), mcpServers: { db: own } });
  expect((await box.mcpctl("tools db --reset")).code).toBe(1);
  expect(box.data(QWEN).mcpServers.db.excludeTools).toEqual(["drop"]);
});

test("one person's rule does not stop the reset of a project's filter", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["zed"] }, [ZED]: { agent: ZED_DENIES.agent } });
  await box.mcpctl("add db --exclude-tools drop -- srv");
  expect((await box.mcpctl("tools db --reset")).code).toBe(0);
  expect(box.data(".zed/settings.json").context_servers.db).toEqual(SERVER);
});

test.each([
  ["zed", ZED, ZED_DENIES],
  ["zed", ZED, ZED_LISTS],
  ["opencode", OPENCODE, OPENCODE_DENIES],
  ["opencode", OPENCODE, OPENCODE_LISTS],
  ["kilo", "~/.config/kilo/kilo.json", OPENCODE_DENIES],
  ["qwen", QWEN, qwen("mcp__db__drop*")],
])("an entry stays native beside the rule that hides its tools in %s (%#)", async (id, file, content) => {
  const box = await synced(id, file, content);
  expect(box.data(file)).toEqual(content);
  for (const command of ["set db -e A=1", "add db -s user --force -- other", "rename db orders"]) {
    expect((await box.mcpctl(command)).code, command).toBe(0);
    expect(box.read(file), command).not.toMatch(/--(ex|in)clude-tool/);
    expect(box.read("~/.codex/config.toml"), command).toMatch(/drop|query/);
    expect((await box.mcpctl("sync --check --scope user")).code, command).toBe(0);
  }
});

test("a new entry in OpenCode does not rely on a rule, which a teammate's file may overrule", async () => {
  const box = sandbox({ "opencode.json": { tools: { db_drop: false } } });
  await box.mcpctl("add db -a opencode --exclude-tools drop -- srv");
  expect(box.data("opencode.json").mcp.db.command).toContain("--exclude-tool");
});

test("the launcher takes over where a move leaves the rule behind", async () => {
  const box = await synced("opencode", OPENCODE, OPENCODE_DENIES);
  await box.mcpctl("move db --to project");
  expect(box.data("opencode.json").mcp.db.command).toContain("drop");
});

test("a rule that only one reader of the entry has does not replace the launcher", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["opencode", "kilo"] },
    "opencode.json": { mcp: { db: LOCAL } },
    "kilo.json": { tools: { db_drop: false } },
  });
  await box.mcpctl("sync");
  expect(box.data("opencode.json").mcp.db.command).toContain("drop");
});

test("an entry's own filter stays beside a rule for the same tool", async () => {
  const command = ["mcpctl", "run", "--exclude-tool", "drop", "--", "srv"];
  const box = await synced("opencode", OPENCODE, { ...OPENCODE_DENIES, mcp: { db: { ...LOCAL, command } } });
  await box.mcpctl("set db -e A=1");
  expect(box.data(OPENCODE).mcp.db.command).toEqual(command);
});

test("a rule that is removed by hand is lifted elsewhere only with consent", async () => {
  const box = await synced("zed", ZED, ZED_DENIES);
  box.write(ZED, zed({}));
  expect((await box.mcpctl("sync --scope user --yes")).code).toBe(1);
  expect((await box.mcpctl("sync --scope user --allow-widening")).code).toBe(0);
  expect(box.read("~/.codex/config.toml")).not.toContain("drop");
});

describe.each([
  ["opencode", OPENCODE, "opencode.json"],
  ["kilo", "~/.config/kilo/kilo.json", "kilo.json"],
])("rules of several files in %s", (id, userFile, projectFile) => {
  const ASKS = { permission: { "*": "ask" } };
  const DENIES = { tools: { db_delete: false } };

  async function ruled(scope, user, project) {
    const selection = { agents: ["codex", id] };
    const box = sandbox({ ".mcpctl.json": selection, "~/.config/mcpctl/settings.json": selection });
    const { command, args } = recorder(box);
    const mcp = { db: { type: "local", command: [command, ...args] } };
    box.write(userFile, scope === "user" ? { ...user, mcp } : user);
    box.write(projectFile, scope === "user" ? project : { ...project, mcp });
    for (const line of [`sync --scope ${scope}`, "trust --yes"]) await box.mcpctl(line);
    return box;
  }

  async function hidden(box) {
    const { tools } = await box.json("tools db");
    return tools.filter(({ hiddenIn }) => hiddenIn.includes(id)).map(({ name }) => name);
  }

  test.each([
    ["project", ASKS, DENIES, []],
    ["project", ASKS, { tools: { "db_*": false, db_read: true } }, []],
    ["project", ASKS, { permission: { db_files_search: "deny" } }, ["files.search"]],
    ["user", DENIES, { permission: { db_delete: "allow" } }, []],
    ["user", {}, DENIES, ["delete"]],
    ["user", { tools: { "db_*e": false } }, { permission: { db_write: "allow" } }, ["delete"]],
  ])(
    "tools and list say what a %s's server hides under %j and %j",
    async (scope, user, project, expected) => {
      const box = await ruled(scope, user, project);
      expect(await hidden(box)).toEqual(expected);
      expect((await box.mcpctl(`list -a ${id}`)).stdout.includes("active*")).toBe(expected.length > 0);
    },
  );

  test("get and call know of an overruled rule, and the copy keeps it", async () => {
    const box = await ruled("project", ASKS, DENIES);
    const [copy, own] = (await box.json("get db")).servers.map(({ settings }) => settings);
    expect(copy.excludeTools).toBe("delete");
    expect(own.excludeTools).toBeUndefined();
    expect(own.offeredDespiteRule).toBe("delete");
    expect((await box.mcpctl(`call db delete -a ${id}`)).code).toBe(0);
  });

  test("--exclude hides a tool whose rule is overruled, and another edit leaves the entry native", async () => {
    const box = await ruled("project", ASKS, DENIES);
    await box.mcpctl("set db -e A=1");
    expect(box.read(projectFile)).not.toContain("--exclude-tool");
    expect((await box.mcpctl("tools db --exclude delete")).code).toBe(0);
    expect(box.data(projectFile).mcp.db.command).toContain("--exclude-tool");
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  });

  test("a reset names a project's rule that only this user overrules", async () => {
    const box = await ruled("project", ASKS, DENIES);
    expect((await box.json("tools db --reset")).skipped).toMatchObject([{ agent: id, code: "blocked" }]);
  });
});

const ALLOW = { default: "allow" };

describe.each([
  [
    "Zed's profile",
    "zed",
    ZED,
    zed({
      default_profile: "p",
      profiles: { p: { context_servers: { db: { tools: { a: true, b: true } } } } },
    }),
  ],
  [
    "Zed's permissions",
    "zed",
    ZED,
    zed({ tool_permissions: { default: "deny", tools: { "mcp:db:a": ALLOW, "mcp:db:b": ALLOW } } }),
  ],
  [
    "OpenCode's rules",
    "opencode",
    OPENCODE,
    { mcp: { db: LOCAL }, permission: { "db_*": "deny", db_a: "allow", db_b: "allow" } },
  ],
])("beside an allow-list in %s", (_title, id, file, content) => {
  const CODEX = "~/.codex/config.toml";
  const unsynced = () =>
    sandbox({
      "~/.config/mcpctl/settings.json": { agents: ["codex", id] },
      [CODEX]: '[mcp_servers.db]\ncommand = "srv"\n',
      [file]: content,
    });

  test.each([
    ["--include a", 0, ["a"]],
    ["--include a,c", 1, ["a"]],
    ["--include c", 1, []],
    ["--exclude a", 0, ["b"]],
  ])("tools %s leaves sync nothing to do", async (options, code, allowed) => {
    for (const box of [unsynced(), await synced(id, file, content)]) {
      expect((await box.mcpctl(`tools db ${options}`)).code).toBe(code);
      expect(box.data(CODEX).mcp_servers.db.enabled_tools).toEqual(allowed);
      expect(await box.json("sync --scope user")).toMatchObject({ code: 0, changes: [] });
    }
  });

  test("another agent's own list is no conflict", async () => {
    const box = unsynced();
    await box.mcpctl("tools db --include a,c --agent codex");
    expect((await box.mcpctl("sync --scope user")).code).toBe(0);
    expect(box.data(CODEX).mcp_servers.db.enabled_tools).toEqual(["a"]);
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  });
});
