import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { recorder, TOOLS } from "../support/servers.ts";

// The sandbox has Claude Code, Gemini CLI and Codex installed, so user scope selects them.

const USER_SETTINGS = "~/.config/mcpctl/settings.json";
const selecting = (agents, files) => sandbox({ ".mcpctl.json": { agents }, ...files });

async function after(box, ...lines) {
  for (const line of lines) expect((await box.mcpctl(line)).code, line).toBe(0);
  return box;
}

describe("a copy in an agent that the project does not select", () => {
  const COPIES = {
    ".codex/config.toml":
      '[mcp_servers.db]\ncommand = "no-such-program"\ndisabled_tools = ["drop"]\nenabled = false\n',
    ".gemini/settings.json": { mcpServers: { db: { command: "no-such-program", excludeTools: ["drop"] } } },
    ".cursor/mcp.json": { mcpServers: { db: { command: "no-such-program" } } },
  };
  const OWN = { ".mcp.json": { mcpServers: { db: { command: "no-such-program" } } } };

  test.each([
    "tools db --reset",
    "tools db --exclude write",
    "enable db",
    "disable db",
    "rename db data",
    "move db --to user",
    "pin db --agent claude",
  ])("stays as it is through `%s`, which says so", async (line) => {
    const box = selecting(["claude"], { ...OWN, ...COPIES });
    const { changes, notes } = await box.json(line);
    expect(changes.filter(({ agent }) => agent !== "claude")).toEqual([]);
    expect(notes.join()).toContain("db stays as it is in Gemini CLI, Codex and Cursor");
  });

  test.each(["enable db", "tools db --reset", "update db", "install db", "doctor db --offline"])(
    "is not found by `%s`",
    async (line) => {
      const { error } = await selecting(["claude"], COPIES).json(line);
      expect(error).toMatchObject({ code: "not-found", hint: expect.stringContaining("--agent") });
    },
  );

  test("is written when the agent is named or pinned", async () => {
    const box = selecting(["claude"], COPIES);
    expect((await box.json("enable db --agent codex")).changes).toMatchObject([{ agent: "codex" }]);
    box.write(".mcpctl.json", { agents: ["claude"], pins: { db: ["gemini"] } });
    expect((await box.json("tools db --reset")).changes).toMatchObject([{ agent: "gemini" }]);
  });

  test("keeps its switch when the user's server of that name is enabled", async () => {
    const user = { "~/.codex/config.toml": COPIES[".codex/config.toml"] };
    const box = selecting(["claude"], { ...COPIES, ...user });
    await box.mcpctl("enable db");
    expect(box.read("~/.codex/config.toml")).not.toContain("enabled = false");
    expect(box.read(".codex/config.toml")).toBe(COPIES[".codex/config.toml"]);
  });

  test("gets no trust", async () => {
    const { changes, notes } = await selecting(["claude"], { ...OWN, ...COPIES }).json("trust --yes");
    expect(changes).toMatchObject([{ agent: "claude" }]);
    expect(notes.join()).toContain("Gemini CLI has servers here, but is not selected");
  });

  test("stops no switch with a typo", async () => {
    const box = selecting(["claude"], { ...OWN, ".codex/config.toml": "[typo" });
    expect((await box.mcpctl("disable db")).code).toBe(0);
  });

  test("is repaired only when the agent is named", async () => {
    const text = '{ "mcpServers": { "db": { "command": "node" }, } }';
    const box = selecting(["claude"], { ".gemini/settings.json": text });
    const { findings } = await box.json("doctor --offline --fix --yes");
    expect(findings).toContainEqual(
      expect.objectContaining({ fixable: false, hint: expect.stringContaining("--agent gemini") }),
    );
    expect(box.read(".gemini/settings.json")).toBe(text);
    await box.mcpctl("doctor --offline --fix --yes --agent gemini");
    expect(box.read(".gemini/settings.json")).not.toBe(text);
  });

  test("gets one line from doctor, and no advice to trust it", async () => {
    const { findings, unselected } = await selecting(["zed"], COPIES).json("doctor --offline");
    expect(findings).toEqual([]);
    expect(unselected.map(({ agent }) => agent)).toEqual(["gemini", "codex", "cursor"]);
  });

  test("is checked by doctor as long as the user's own agent starts it", async () => {
    const box = await after(selecting(["zed"], OWN), "trust --yes --agent claude");
    const rules = async () => (await box.json("doctor --offline")).findings.map(({ rule }) => rule);
    expect(await rules()).toContain("command-not-found");
    box.write(USER_SETTINGS, { agents: ["codex"] });
    expect(await rules()).toEqual([]);
  });

  test("is still searched for secrets by doctor", async () => {
    const db = { command: "node", env: { API_TOKEN: "Zq8vN3xT7bLw2KpR9sYd" } };
    const box = selecting(["zed"], { ".mcp.json": { mcpServers: { db } } });
    expect((await box.json("doctor --offline")).findings).toMatchObject([{ rule: "secret-literal" }]);
  });

  test("adds no second finding for a secret in a file that a selected agent reads", async () => {
    const db = { command: "node", env: { API_TOKEN: "Zq8vN3xT7bLw2KpR9sYd" } };
    const { findings } = await selecting(["copilot"], { ".mcp.json": { mcpServers: { db } } }).json(
      "doctor --offline",
    );
    expect(findings.filter(({ rule }) => rule === "secret-literal")).toMatchObject([{ agent: "copilot" }]);
  });

  test("is no rival to the address that `login` takes", async () => {
    const box = selecting(["claude"], {
      ".mcp.json": { mcpServers: { db: { type: "http", url: "http://127.0.0.1:1/new" } } },
      ".gemini/settings.json": { mcpServers: { db: { httpUrl: "http://127.0.0.1:1/old" } } },
    });
    expect((await box.mcpctl("login db --dry-run")).code).toBe(0);
  });

  test("keeps `tools` from calling a tool hidden in all", async () => {
    const box = selecting(["gemini", "codex"], { ".cursor/mcp.json": COPIES[".cursor/mcp.json"] });
    const { command, args } = recorder(box);
    await box.mcpctl(["add", "db", "--exclude-tools", TOOLS[0], "--", command, ...args]);
    const { stdout } = await box.mcpctl("tools db");
    expect(stdout).toContain("gemini,codex");
    expect(stdout).toContain("Cursor is not selected for project scope, and has db.");
  });
});

test("an extension's server can be turned off in an agent that only the project selects", async () => {
  const box = selecting(["claude", "gemini"], {
    [USER_SETTINGS]: { agents: ["claude"] },
    "~/.gemini/extensions/e/gemini-extension.json": {
      name: "e",
      version: "1.0.0",
      mcpServers: { ext: { command: "node" } },
    },
  });
  expect((await box.json("disable ext")).changes).toMatchObject([{ agent: "gemini" }]);

  box.write("~/.gemini/extensions/extension-enablement.json", { e: { overrides: ["!/*"] } });
  expect((await box.json("enable ext")).skipped).toMatchObject([{ agent: "gemini", code: "will-not-start" }]);
});

test("a project's plugin keeps its filter in an agent that the project does not select", async () => {
  const plugin = "~/.codex/plugins/cache/mk/a/local";
  const settings = '[plugins."a@mk".mcp_servers.db]\ndisabled_tools = ["drop"]\n';
  const box = selecting(["claude"], {
    ".mcp.json": { mcpServers: { db: { command: "no-such-program" } } },
    ".codex/config.toml": settings,
    [`${plugin}/.codex-plugin/plugin.json`]: { name: "a" },
    [`${plugin}/.mcp.json`]: { db: { command: "no-such-program" } },
  });
  await after(box, "trust --yes --agent codex", "tools db --reset");
  expect(box.read(".codex/config.toml")).toBe(settings);
  await after(box, "tools db --reset --agent codex");
  expect(box.read(".codex/config.toml")).not.toContain("drop");
});

describe("an unselected reader of a selected agent's file", () => {
  const argsIn = (box, name = "db") => box.data(".mcp.json").mcpServers[name].args.join(" ");
  const withoutClaude = (add) =>
    after(selecting(["claude", "copilot", "gemini"]), add, "agents remove claude");
  const withoutKilo = () =>
    after(selecting(["opencode", "kilo"]), "add db -e K=${TOK} -- node", "agents remove kilo");

  test.each(["", "-e K=${secret:K} "])("keeps its allow-list through an edit: %s", async (more) => {
    const box = await withoutClaude(`add db --include-tools read ${more}-- node`);
    await after(box, "set db -e A=1", "sync --check --scope project");
    expect(argsIn(box)).toContain("--include-tool read");
  });

  test("keeps it through a sync of another agent's edit, and of its rename", async () => {
    const box = await withoutClaude("add db --include-tools read -- node");
    const db = { ...box.data(".gemini/settings.json").mcpServers.db, args: ["v2"] };
    box.write(".gemini/settings.json", { mcpServers: { db } });
    await after(box, "sync");
    expect(argsIn(box)).toBe("run --include-tool read -- node v2");
    box.write(".gemini/settings.json", { mcpServers: { data: db } });
    await after(box, "sync --yes --prune");
    expect(argsIn(box, "data")).toBe("run --include-tool read -- node v2");
  });

  test("keeps an exclusion that only the launcher applies for it", async () => {
    const db = { command: "mcpctl", args: ["run", "--exclude-tool", "drop", "--", "node"] };
    const box = await after(selecting(["copilot"], { ".mcp.json": { mcpServers: { db } } }), "set db -e A=1");
    expect(argsIn(box)).toContain("--exclude-tool drop");
  });

  test("keeps the launcher that holds a token off its command line", async () => {
    const add = "add db -e AUTH=Bearer-${TOKEN} -- node --header=${AUTH}";
    const box = await after(selecting(["claude", "copilot"]), add, "agents remove copilot", "set db -e A=1");
    expect(box.data(".mcp.json").mcpServers.db.command).toBe("mcpctl");
  });

  test("is named when it loses a server as another arrives", async () => {
    const box = await withoutClaude("add db -- node");
    box.write(".gemini/settings.json", { mcpServers: { other: { command: "other" } } });
    expect((await box.json("sync --prune --scope project")).notes.join()).toContain("loses db.");
  });

  test("is named when it misses a new server's filter", async () => {
    const { notes } = await selecting(["copilot"]).json("add db --include-tools read -- node");
    expect(notes.join()).toContain("Claude Code is not selected but reads db too");
  });

  test("is named when a new exclusion is all in another agent's rules", async () => {
    const box = await after(
      selecting(["claude"], { "~/.copilot/config.json": { banner: "never" } }),
      "add db -- no-such-program",
    );
    const { notes } = await box.json("tools db --exclude drop");
    expect(notes.join()).toContain(
      "Copilot CLI is not selected but reads db too, and there it would offer drop",
    );
    expect((await box.json("set db -e A=1")).notes.join()).not.toContain("Copilot CLI");
  });

  test("does not hold on to a launcher that it no longer needs", async () => {
    const box = await after(await withoutClaude("add db --include-tools read -- node"), "tools db --reset");
    expect(box.data(".mcp.json").mcpServers.db.command).toBe("node");
  });

  test("loses no filter to --native-only", async () => {
    const box = await withoutClaude("add db --include-tools read -- node");
    expect((await box.json("set db -e A=1 --native-only")).skipped).toMatchObject([
      { code: "needs-launcher" },
    ]);
  });

  test("gets no reference that makes it ignore the file, unless the user wants a native entry", async () => {
    const box = await after(await withoutKilo(), "set db -e A=1");
    expect((await box.json("list --agent kilo")).servers).toMatchObject([{ name: "db", state: "active" }]);
    await after(box, "set db -e A=2 --native-only");
    expect(box.read("opencode.json")).toContain("{env:TOK}");
  });

  test("is named when it loses a server, and not for a rename", async () => {
    const box = await withoutClaude("add db -- node");
    expect((await box.mcpctl("rename db data")).stdout).not.toContain("loses");
    expect((await box.json("remove data --agent copilot")).notes).toContain(
      "Claude Code, which is not selected but reads the same file, loses data.",
    );
  });

  test("is named when a new reference costs it every server", async () => {
    const box = await after(selecting(["opencode"], { "~/.config/kilo/kilo.json": {} }), "add a -- node");
    expect((await box.json("add b -e K=${TOK} -- node")).notes.join()).toMatch(/Kilo, .* loses a\./);
  });

  test("is not said to have a filter that only the selected agent applies", async () => {
    const box = selecting(["copilot"]);
    const { command, args } = recorder(box);
    await box.mcpctl(["add", "db", "--", command, ...args]);
    const { notes } = await box.json(`tools db --include ${TOOLS[0]}`);
    expect(notes.join()).toContain("Claude Code is not selected but reads db too, and there it would offer");
    const { tools } = await box.json("tools db --agent claude");
    expect(tools.flatMap(({ hiddenIn }) => hiddenIn)).toEqual([]);
  });
});

test.each([
  ["--include info,write --yes", ["info", "write"]],
  ["--reset", undefined],
])(
  "a list that Copilot CLI had before Claude Code was selected follows `tools %s`",
  async (change, wanted) => {
    const box = sandbox({ ".mcpctl.json": { agents: ["copilot"] } });
    await box.mcpctl("add s --include-tools read -- no-such-server");
    await box.mcpctl("agents add claude");
    expect(box.data(".mcp.json").mcpServers.s).toMatchObject({ command: "mcpctl", tools: ["read"] });

    expect((await box.mcpctl(`tools s ${change}`)).code).toBe(0);
    const { tools, args = [] } = box.data(".mcp.json").mcpServers.s;
    expect(tools).toEqual(wanted ?? ["*"]);
    expect(args.filter((_arg, index) => args[index - 1] === "--include-tool")).toEqual(wanted ?? []);
    expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
  },
);
