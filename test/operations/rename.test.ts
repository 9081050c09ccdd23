import { expect, test } from "vitest";
import { planRemove } from "../../src/operations/remove.ts";
import { planRename } from "../../src/operations/rename.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { AGENT_IDS, apply, serversIn, setServers, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const POLICY = "~/.gemini/policies/p.toml";
const rule = (decision) =>
  `[[rule]]\nmcpName = "a"\ntoolName = "wipe"\ndecision = "${decision}"\npriority = 200\n`;
const rename = (box, from = "a", to = "b") => apply(box, (workspace) => planRename(workspace, from, to, {}));
const states = (box, name) => new Workspace(box.host).entries(name).map(({ state }) => state);

function withServer(files = {}, scope = "project") {
  const box = sandbox(files);
  for (const id of AGENT_IDS) setServers(box, id, { a: { command: "srv" } }, scope);
  return box;
}

test("rules and approvals follow the name, and those of a longer name stay", async () => {
  const box = withServer({
    ".claude/settings.json": { permissions: { deny: ["mcp__a__wipe"], ask: ["mcp__a__send", "mcp__ab"] } },
    ".claude/settings.local.json": { permissions: { allow: ["mcp__a__read"] }, enabledMcpjsonServers: ["a"] },
    ".gemini/settings.json": {
      tools: { allowed: ["mcp_a_read"], exclude: ["mcp_a_x"] },
      mcp: { allowed: ["a"] },
    },
  });
  expect((await rename(box)).skipped).toEqual([]);
  expect(box.data(".claude/settings.json").permissions).toEqual({
    deny: ["mcp__b__wipe"],
    ask: ["mcp__ab", "mcp__b__send"],
  });
  expect(box.data(".claude/settings.local.json")).toMatchObject({
    permissions: { allow: ["mcp__b__read"], deny: ["mcp__b__wipe"] },
    enabledMcpjsonServers: ["b"],
  });
  expect(box.data(".gemini/settings.json")).toEqual({
    tools: { allowed: ["mcp_b_read"], exclude: ["mcp_b_x"] },
    mcp: { allowed: ["b"] },
    mcpServers: { b: { command: "srv" } },
  });
});

test("the pin, the groups and the off state follow, sync agrees, and undo restores every byte", async () => {
  const box = sandbox();
  for (const line of [
    "add a --exclude-tools x -- srv",
    "pin a -a claude,gemini",
    "group add g a",
    "disable a",
  ])
    await box.mcpctl(line);
  const everything = () => [...texts(box), box.read(".mcpctl.json"), box.read(".claude/settings.json")];
  const before = everything();
  await box.mcpctl("rename a b");
  expect(box.data(".mcpctl.json")).toEqual({
    version: 1,
    pins: { b: ["claude", "gemini"] },
    groups: { g: ["b"] },
  });
  expect(states(box, "b")).toEqual(["disabled", "disabled"]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(everything()).toEqual(before);
  expect(states(box, "a")).toEqual(["disabled", "disabled"]);
});

test("a server that is pinned to one agent is shown as one rename and one pin", async () => {
  const box = sandbox();
  await box.mcpctl("add a -- srv");
  await box.mcpctl("pin a -a gemini");
  const { stdout } = await box.mcpctl("rename a b");
  expect(stdout.match(/^(?:rename|pin) .*/gm)).toEqual([
    "rename  a -> b  gemini  project  .gemini/settings.json",
    "pin     b       gemini  project  .mcpctl.json",
  ]);
});

test("a user's server stays off in another project, and Codex's layers stay together", async () => {
  const box = withServer(
    { "~/.claude.json": { projects: { "/other": { disabledMcpServers: ["a"] } } } },
    "user",
  );
  setServers(box, "codex", { a: { enabled: false } });
  await rename(box);
  expect(box.data("~/.claude.json").projects["/other"].disabledMcpServers).toContain("b");
  expect(serversIn(box, "codex")).toEqual({ b: { enabled: false } });
  expect(serversIn(box, "codex", "user")).toEqual({ b: { command: "srv" } });
});

test("a tool that a policy file hides stays hidden", async () => {
  const box = withServer({ [POLICY]: rule("deny") });
  await rename(box);
  expect(serversIn(box, "gemini").b.excludeTools).toEqual(["wipe"]);
});

test.each([
  ["restriction-lost", { [POLICY]: rule("ask_user") }],
  ["restriction-lost", { "~/.gemini/settings.json": { mcp: { excluded: ["a"] } } }],
  ["blocked", { "~/.claude/settings.json": { deniedMcpServers: [{ serverName: "b" }] } }],
  ["widening", { "~/.claude/settings.json": { permissions: { allow: ["mcp__b"] } } }],
])("nothing changes for %s", async (code, files) => {
  const box = withServer(files);
  const before = texts(box);
  expect((await rename(box)).skipped).toMatchObject([{ code }]);
  expect(texts(box)).toEqual(before);
});

test("two names of one server merge, with the restrictions of both", async () => {
  const box = sandbox();
  setServers(box, "codex", {
    a: { command: "srv", disabled_tools: ["x"], enabled: false, tool_timeout_sec: 9 },
    b: { command: "srv", disabled_tools: ["y"], required: true },
  });
  await rename(box);
  expect(serversIn(box, "codex")).toEqual({
    b: { command: "srv", disabled_tools: ["y", "x"], required: true, enabled: false, tool_timeout_sec: 9 },
  });
});

test("names that an agent spells alike keep their rules", async () => {
  const box = sandbox({
    ".claude/settings.json": { permissions: { deny: ["mcp__a_b__x"], allow: ["mcp__a_b"] } },
  });
  setServers(box, "claude", { "a.b": { command: "srv" } });
  await rename(box, "a.b", "a_b");
  expect(box.data(".claude/settings.json").permissions).toEqual({
    deny: ["mcp__a_b__x"],
    allow: ["mcp__a_b"],
  });
});

test("remove takes approvals with it, except those that other projects share", async () => {
  const box = withServer({
    "~/.claude/settings.json": { permissions: { allow: ["mcp__a__list"] } },
    ".claude/settings.local.json": {
      permissions: { allow: ["mcp__a__read", "Bash(ls)"] },
      enabledMcpjsonServers: ["a", "z"],
    },
    ".gemini/settings.json": { tools: { allowed: ["mcp_a_read", "glob"] } },
  });
  await apply(box, (workspace) => planRemove(workspace, "a", {}));
  expect(box.data(".claude/settings.local.json")).toEqual({
    permissions: { allow: ["Bash(ls)"] },
    enabledMcpjsonServers: ["z"],
  });
  expect(box.data(".gemini/settings.json").tools.allowed).toEqual(["glob"]);
  expect(box.data("~/.claude/settings.json").permissions.allow).toEqual(["mcp__a__list"]);
});

test("every agent that shares or layers its tables sees the new name as it saw the old", async () => {
  const box = sandbox();
  const others = ["copilot", "qwen", "opencode", "kilo", "droid"];
  box.write(".mcpctl.json", { agents: ["claude", ...others] });
  for (const line of [
    "add a --exclude-tools wipe -- srv",
    "add off -- other",
    "trust -y -a claude,copilot,qwen",
  ])
    await box.mcpctl(line);
  await box.mcpctl("disable off");
  const approvals = "~/.copilot/permissions-config.json";
  const approving = (...names) => ({
    locations: {
      [box.project]: { tool_approvals: names.map((serverName) => ({ kind: "mcp", serverName })) },
    },
  });
  box.write(approvals, approving("a", "off", "z"));
  const view = (name) =>
    new Workspace(box.host)
      .entries(name)
      .map(({ agent, state, server, runsUnasked }) => [agent.id, state, server.excludeTools, runsUnasked]);
  const before = [view("a"), view("off")];
  expect((await rename(box)).skipped).toEqual([]);
  expect((await rename(box, "off", "c")).skipped).toEqual([]);
  expect([view("b"), view("c")]).toEqual(before);
  expect(view("a")).toEqual([]);
  await apply(box, (workspace) => planRemove(workspace, ["b", "c"], {}));
  expect(box.data(approvals)).toEqual(approving("z"));
});

const hooking = (event, matcher) => ({ hooks: { [event]: [{ matcher, hooks: [{ type: "command" }] }] } });

test.each([
  [".claude/settings.json", "PreToolUse", "mcp__a__.*", ["claude"]],
  ["~/.claude/settings.json", "PreToolUse", "Bash|mcp__(x|a)__wipe", ["claude"]],
  ["~/.gemini/settings.json", "BeforeTool", "mcp_a_wipe", ["gemini"]],
  ["~/.codex/hooks.json", "PreToolUse", "mcp__a__wipe", ["codex"]],
  [".codex/hooks.json", "PreToolUse", "mcp__a__.*", ["codex"]],
  [".claude/settings.json", "PreToolUse", "mcp__[ax].*", ["claude"]],
  [".claude/settings.json", "PreToolUse", "Bash|.*a__(wipe|drop)", ["claude"]],
  ["~/.gemini/settings.json", "BeforeTool", "mcp_.*a_wipe_.*", ["gemini"]],
  [".claude/settings.json", "PreToolUse", "mcp__(a|b)__.*", []],
  [".claude/settings.json", "PreToolUse", "mcp__.*__wipe", []],
  [".claude/settings.json", "PreToolUse", "*", []],
  [".claude/settings.json", "PreToolUse", "mcp__a_x__.*|mcp__ab__.*|mcp__x__a|mcp__.*", []],
])("a hook in %s on %s for %s stops the rename in %j", async (file, event, matcher, agents) => {
  const { skipped } = await rename(withServer({ [file]: hooking(event, matcher) }));
  expect(skipped).toMatchObject(agents.map((agent) => ({ agent, code: "restriction-lost" })));
});

test.each([
  ["claude", "~/.claude/skills/p", ".claude-plugin/plugin.json", "mcp__a__wipe"],
  ["gemini", "~/.gemini/extensions/p", "gemini-extension.json", "mcp_a_wipe"],
  ["codex", "~/.codex/plugins/cache/m/p/local", ".codex-plugin/plugin.json", "mcp__a__wipe"],
])("a hook of an add-on stops the rename in %s", async (agent, root, manifest, matcher) => {
  const box = withServer({
    "~/.codex/config.toml": '[plugins."p@m"]\nenabled = true\n',
    [`${root}/${manifest}`]: { name: "p", version: "1" },
    [`${root}/hooks/hooks.json`]: hooking("PreToolUse", matcher),
  });
  expect((await rename(box)).skipped).toMatchObject([{ agent, code: "restriction-lost" }]);
});

test.each([
  [".claude/agents/team/x.md", "disallowedTools: Bash, mcp__a__wipe", 1],
  ["~/.claude/agents/x.md", "tools:\n  - mcp__b__read\ndisallowedTools:\n  - Bash\n  - mcp__a", 1],
  [".claude/skills/x/SKILL.md", "hooks:\n  PreToolUse:\n    - matcher: mcp__a__.*", 1],
  [".claude/agents/x.md", "disallowedTools:\n  - mcp__a\n  - mcp__b", 0],
  [".claude/commands/x.md", "tools: Read\ndescription: Uses mcp__a__read", 0],
])("%s with %j stops the rename %i times", async (file, frontMatter, count) => {
  const box = withServer({ [file]: `---\nname: x\n${frontMatter}\n---\ntools: mcp__a__read\n` });
  expect((await rename(box)).skipped).toHaveLength(count);
});

/** A user's server, and another project on record that has one file. */
function withOtherProject(file, content) {
  const box = withServer(
    { "../other/.git/HEAD": "ref: refs/heads/main\n", [`../other/${file}`]: content },
    "user",
  );
  box.write("~/.gemini/trustedFolders.json", { [box.path("../other")]: "TRUST_FOLDER" });
  return box;
}

test.each([
  [
    "claude",
    ".claude/settings.json",
    (names) => ({ permissions: { deny: names.map((name) => `mcp__${name}__wipe`) } }),
  ],
  [
    "claude",
    ".claude/settings.json",
    (names) => ({ allowedMcpServers: names.map((serverName) => ({ serverName })) }),
  ],
  ["claude", ".claude/settings.json", (names) => hooking("PreToolUse", `mcp__(${names.join("|")})__wipe`)],
  [
    "gemini",
    ".gemini/settings.json",
    (names) => ({ tools: { exclude: names.map((name) => `mcp_${name}_wipe`) } }),
  ],
  ["gemini", ".gemini/settings.json", (names) => ({ mcp: { excluded: names } })],
  [
    "claude",
    ".claude/settings.json",
    (names) => ({ deniedMcpServers: names.map((serverName) => ({ serverName })) }),
  ],
  ["codex", ".codex/config.toml", (names) => `[mcp_servers.${names.at(-1)}]\nenabled = false\n`],
])("a user's server waits for what another project tells %s in %s (%#)", async (agent, file, contentFor) => {
  const box = withOtherProject(file, contentFor(["a"]));
  const { skipped } = await rename(box);
  expect(skipped).toMatchObject([{ agent, code: "restriction-lost" }]);
  expect(states(box, "b")).toEqual([]);

  box.write(`../other/${file}`, contentFor(["a", "b"]));
  expect((await rename(box)).skipped).toEqual([]);
});

test("another project's approvals, and its rules for a server of its own, do not stop a rename", async () => {
  const box = withOtherProject(".claude/settings.json", { permissions: { deny: ["mcp__a__wipe"] } });
  box.write("../other/.mcp.json", { mcpServers: { a: { command: "theirs" } } });
  box.write("../other/.gemini/settings.json", { tools: { allowed: ["mcp_a_read"] } });
  expect((await rename(box)).skipped).toEqual([]);
});

test("a project's server brings its new name no approval in other projects", async () => {
  const files = {
    "~/.claude/settings.json": { permissions: { allow: ["mcp__a"] }, enabledMcpjsonServers: ["a"] },
    "~/.gemini/settings.json": { tools: { allowed: ["mcp_a_read"] } },
  };
  const box = withServer(files);
  const { notes } = await rename(box);
  for (const [file, data] of Object.entries(files)) {
    expect(box.data(file)).toEqual(data);
    expect(notes).toContain(
      `The approval in ${box.path(file)} holds in every project, so b does not get it.`,
    );
  }
});

test.each([
  [
    "claude",
    "~/.claude/settings.json",
    (names) => ({ allowedMcpServers: names.map((serverName) => ({ serverName })) }),
  ],
  ["gemini", "~/.gemini/settings.json", (names) => ({ mcp: { allowed: names } })],
  [
    "gemini",
    "~/.gemini/settings.json",
    (names) => ({ tools: { core: names.map((name) => `mcp_${name}_read`) } }),
  ],
  ["qwen", "~/.qwen/settings.json", (names) => ({ mcp: { allowed: names } })],
  [
    "opencode",
    "~/.config/opencode/opencode.json",
    (names) => ({
      permission: { "*": "deny", ...Object.fromEntries(names.map((name) => [`${name}_*`, "ask"])) },
    }),
  ],
  [
    "zed",
    "~/.config/zed/settings.json",
    (names) => ({
      agent: {
        profiles: {
          safe: {
            context_servers: Object.fromEntries(names.map((name) => [name, { tools: { read: true } }])),
          },
        },
      },
    }),
  ],
])("a project's server does not extend %s's allow-list in %s (%#)", async (agent, file, listing) => {
  const box = sandbox({ ".mcpctl.json": { agents: [agent] } });
  await box.mcpctl("add a -- srv");
  box.write(file, listing(["a"]));
  expect((await rename(box)).skipped).toMatchObject([{ agent, code: "widening" }]);
  expect(box.data(file)).toEqual(listing(["a"]));

  box.write(file, listing(["a", "b"]));
  expect((await rename(box)).skipped).toEqual([]);
  expect(states(box, "a")).toEqual([]);
  expect(box.data(file)).toEqual(listing(["a", "b"]));
});

test("a user's server takes its place on the user's allow-list along", async () => {
  const box = withServer({ "~/.gemini/settings.json": { mcp: { allowed: ["a"] } } }, "user");
  expect((await rename(box)).skipped).toEqual([]);
  expect(box.data("~/.gemini/settings.json").mcp.allowed).toEqual(["a", "b"]);
});

test("a tool that the user's OpenCode settings turn on is not turned on for a project's new name", async () => {
  const box = withOpenCode({});
  const [file, settings] = ["~/.config/opencode/opencode.json", { tools: { "*": false, a_read: true } }];
  box.write(file, settings);
  await rename(box);
  expect(box.data(file)).toEqual(settings);
});

function withOpenCode(settings, names = ["a"]) {
  const mcp = Object.fromEntries(names.map((name) => [name, { type: "local", command: [name] }]));
  return sandbox({ ".mcpctl.json": { agents: ["opencode"] }, "opencode.json": { mcp, ...settings } });
}

test("OpenCode's rules follow the name in each of its agents, and remove takes the approvals", async () => {
  const box = withOpenCode({
    permission: { "*": "ask", "a_*": "allow", a_wipe: "deny" },
    agent: { plan: { tools: { "a_*": false } } },
  });
  expect((await rename(box)).skipped).toEqual([]);
  const { mcp, permission, agent } = box.data("opencode.json");
  expect(mcp).toEqual({ b: { type: "local", command: ["a"] } });
  expect(Object.entries(permission).join(" ")).toBe("*,ask b_*,allow b_wipe,deny");
  expect(agent.plan.tools).toEqual({ "b_*": false });
  await apply(box, (workspace) => planRemove(workspace, "b", {}));
  expect(box.data("opencode.json").permission).toEqual({ "*": "ask", b_wipe: "deny" });
});

test("an OpenCode rule that also reaches another server stays", async () => {
  const box = withOpenCode({ permission: { "a_*": "deny", a_read: "allow" } }, ["a", "a_x"]);
  await rename(box);
  expect(box.data("opencode.json").permission).toEqual({ "a_*": "deny", "b_*": "deny", b_read: "allow" });
});

test.each([
  { agent: { plan: { permission: { a_wipe: "allow", "*_wipe": "deny" } } } },
  { agents: { plan: { permissions: [{ action: "a_*", resource: "*", effect: "deny" }] } } },
])("nothing changes where one of OpenCode's agents would get more: %j", async (settings) => {
  expect((await rename(withOpenCode(settings))).skipped).toMatchObject([{ code: "restriction-lost" }]);
});

test("Zed's approvals and profiles follow the name, and remove takes the approvals", async () => {
  const file = "~/.config/zed/settings.json";
  const preset = { tools: { wipe: false } };
  const tools = { "mcp:a:read": { default: "allow" }, "mcp:a:send": { default: "confirm" } };
  const box = sandbox();
  await box.mcpctl("agents add zed -s user");
  box.write(file, {
    context_servers: { a: { command: "srv", args: [] } },
    agent: { tool_permissions: { tools }, profiles: { safe: { context_servers: { a: preset, c: {} } } } },
  });
  const rules = () => Object.keys(box.data(file).agent.tool_permissions.tools);
  expect((await rename(box, "a", "c")).skipped).toMatchObject([{ code: "restriction-lost" }]);
  expect((await rename(box)).skipped).toEqual([]);
  expect(box.data(file).agent.profiles.safe.context_servers.b).toEqual(preset);
  expect(rules()).toEqual(["mcp:a:send", "mcp:b:read", "mcp:b:send"]);
  await apply(box, (workspace) => planRemove(workspace, "b", {}));
  expect(rules()).toEqual(["mcp:a:send", "mcp:b:send"]);
});

test("an entry keeps its place and its comments", async () => {
  const files = {
    ".gemini/settings.json":
      '{"mcpServers": {\n  "a": {\n    // why\n    "command": "srv"\n  },\n  "z": {"command": "z"}\n}}\n',
    ".codex/config.toml": '[mcp_servers.a]\n# why\ncommand = "srv"\n\n[mcp_servers.z]\ncommand = "z"\n',
  };
  const box = sandbox(files);
  await rename(box);
  for (const [file, text] of Object.entries(files)) expect(box.read(file)).toBe(text.replace(/\ba\b/, "b"));
});

test.each(["gemini", "copilot", "qwen"])(
  "a user's switch in %s goes on holding for another project's server of the old name",
  async (id) => {
    const box = sandbox({ "../other/.mcpctl.json": { agents: [id] } });
    await box.mcpctl(`agents add ${id} --scope user --yes`);
    const other = { cwd: box.path("../other") };
    await box.mcpctl(`add a --scope user --agent ${id} -- mine`);
    await box.mcpctl("add a -- theirs", other);
    await box.mcpctl(`disable a --scope user --agent ${id}`);
    expect((await box.mcpctl("rename a b")).code).toBe(0);
    const { servers } = await box.json("list", other);
    expect(servers.map(({ name, state }) => `${name} ${state}`)).toEqual(["a disabled", "b disabled"]);
  },
);

test.each([
  ["claude", ".claude/settings.json", { permissions: { allow: ["mcp__db__query", "mcp__other__*"] } }, 1],
  ["cursor", ".cursor/permissions.json", { mcpAllowlist: ["db:query", "other:*"] }, 1],
  ["cursor", ".cursor/permissions.json", { mcpAllowlist: ["*:read", "other:*"] }, 1],
  ["cursor", ".cursor/permissions.json", { mcpAllowlist: ["db:query", "*:read"] }, 0],
  ["claude", ".claude/settings.json", { permissions: { allow: ["mcp__db__*", "mcp__other__*"] } }, 0],
  ...[
    [["db:query", "oth*:*"], 1],
    [["db:list_*", "OTH*:l*"], 1],
    [["db:*", "other:query"], 0],
    [["d*:list_*", "oth*:list_all"], 0],
    [["db:Query", "other:query"], 0],
  ].map(([mcpAllowlist, code]) => ["cursor", ".cursor/permissions.json", { mcpAllowlist }, code]),
  ...[
    [["mcp__db__query", "mcp__oth*"], 1],
    [["mcp__db__query(table:a)", "mcp__other__query"], 1],
    [["mcp__db__query", "mcp__other__query(table:a)"], 0],
    [["mcp__db", "mcp__other__*"], 0],
    [["mcp__db__*", "mcp__other__query"], 0],
    [["mcp__*", "mcp__other"], 1],
    [["*", "mcp__other"], 1],
    [["mcp__*__query", "mcp__other__query"], 1],
    [["mcp__db__*ry", "mcp__other__query"], 1],
    [["mcp__db__*ry", "mcp__other__*ry"], 0],
    [["mcp__*"], 0],
  ].flatMap(([allow, code]) =>
    ["claude", "qwen"].map((id) => [id, `.${id}/settings.json`, { permissions: { allow } }, code]),
  ),
  ["gemini", ".gemini/settings.json", { tools: { allowed: ["mcp_db_query", "mcp_other_*"] } }, 1],
  ["gemini", ".gemini/settings.json", { tools: { allowed: ["mcp_db_*", "mcp_other_query"] } }, 0],
])(
  "a server with an approval in %s does not gain a wider one by its name: %s %j",
  async (id, file, rules, code) => {
    const box = sandbox({ ".mcpctl.json": { agents: [id] }, [file]: rules });
    await box.mcpctl("add db -- srv");
    expect((await box.mcpctl("rename db other")).code).toBe(code);
  },
);

test.each([
  ["~/.cursor", ".cursor", 1],
  [".cursor", "~/.cursor", 0],
])("only the team's approval covers one in another file: %s, then %s", async (old, next, code) => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["cursor"] },
    [`${old}/permissions.json`]: { mcpAllowlist: ["db:*"] },
    [`${next}/permissions.json`]: { mcpAllowlist: ["oth*:query"] },
  });
  await box.mcpctl("add db -- srv");
  expect((await box.mcpctl("rename db other")).code).toBe(code);
});
