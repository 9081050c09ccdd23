import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const SWITCHES = ".kilo/kilo.json";
const agents = ["codex", "opencode", "kilo"];

const keptOut = (box) => Object.keys((box.exists(SWITCHES) && box.data(SWITCHES).mcp) || {});

const stateIn = async (box, id, name = "s") =>
  (await box.json(`list -a ${id}`)).servers.find((server) => server.name === name)?.state;

async function after(...lines) {
  const box = sandbox({ ".mcpctl.json": { agents }, "~/.config/mcpctl/settings.json": { agents } });
  for (const line of lines) expect((await box.mcpctl(line)).code, line).toBe(0);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
  return box;
}

const pinned = (...lines) => after("add s -- node", "pin s -a opencode", ...lines);

test.each(["pin s -a opencode", "remove s -a kilo"])("`%s` keeps the server from Kilo", async (line) => {
  const box = await after("add s -- node", line);
  expect((await box.json("list -a opencode,kilo")).servers).toMatchObject([
    { agent: "opencode", state: "active" },
    { agent: "kilo", state: "inactive" },
  ]);
  expect((await box.json("doctor --offline -a opencode,kilo")).findings).toEqual([]);
  await box.mcpctl("undo");
  expect(box.exists(".kilo")).toBe(false);
});

test.each([
  ["unpin s,sync", []],
  ["add s -a kilo -- node", []],
  ["remove s", []],
  ["remove s -a opencode", []],
  ["pin s -a codex", []],
  ["rename s t", ["t"]],
  ["disable s -a opencode,enable s", ["s"]],
  ["move s --to user,move s --to project", ["s"]],
])("after `%s`, Kilo is kept from %j", async (lines, names) => {
  expect(keptOut(await pinned(...lines.split(",")))).toEqual(names);
});

test("a server that is kept from Kilo does not move into its user file", async () => {
  const box = await pinned("move s --to user");
  expect((await box.json("list")).servers).toMatchObject([{ agent: "opencode", scope: "user" }]);
  expect(keptOut(box)).toEqual([]);
});

test("a server that is kept from Kilo can still be copied, and its edits still suit Kilo", async () => {
  const box = await pinned("pin s -a opencode,codex");
  const { changes } = await box.json("set s -e A=${A}");
  expect(changes.map(({ agent }) => agent).sort()).toEqual(["codex", "opencode"]);
  expect(box.read("opencode.json")).not.toContain("{env:");
});

test("sync carries out a pin that was written by hand, and leaves a switch of the user's", async () => {
  const local = { type: "local", command: ["node"] };
  const box = sandbox({
    ".mcpctl.json": { agents: ["opencode", "kilo"], pins: { s: ["opencode"] } },
    "opencode.json": { mcp: { s: local, mine: local } },
    [SWITCHES]: { mcp: { mine: { enabled: false } } },
  });
  await box.mcpctl("sync");
  expect(keptOut(box)).toEqual(["mine", "s"]);
  box.write(".mcpctl.json", { agents: ["opencode", "kilo"] });
  await box.mcpctl("sync");
  expect(keptOut(box)).toEqual(["mine"]);
});

const entry = (word) => ({ type: "local", command: ["node", word] });

test.each([
  { mcp: { s: { ...entry("mine"), enabled: false } } },
  { mcp: { s: entry("mine") }, permission: { "s_*": "deny" } },
])("a pin in the project hides no restriction of the user's own server: %j", async (settings) => {
  const box = await pinned();
  box.write("~/.config/kilo/kilo.json", settings);
  const { changes, skipped } = await box.json("sync --scope user --yes");
  expect(changes).toEqual([]);
  expect(skipped[0].reason).toMatch(/it is (?:disabled|blocked) in Kilo/);
});

function withKilosOwnEntry() {
  return sandbox({
    ".mcpctl.json": { agents: ["opencode", "kilo"] },
    "opencode.json": { mcp: { s: entry("a") } },
    "kilo.json": { mcp: { s: entry("b") } },
  });
}

test("remove --agent kilo also takes out Kilo's own entry, which would come back with the other's removal", async () => {
  const box = withKilosOwnEntry();
  expect((await box.mcpctl("remove s -a kilo")).code).toBe(0);
  expect(box.data("kilo.json").mcp).toEqual({});
  expect(box.data("opencode.json").mcp).toEqual({ s: entry("a") });
  expect(keptOut(box)).toEqual(["s"]);
});

test("neither a pin nor a move drops a different entry of Kilo's own", async () => {
  const box = withKilosOwnEntry();
  for (const line of ["move s --to user", "pin s -a opencode", "move s --to user"]) {
    expect((await box.json(line)).skipped, line).toMatchObject([{ agent: "kilo", code: "differs" }]);
    expect(box.data("kilo.json").mcp).toEqual({ s: entry("b") });
  }
});

test("enable says that the pin keeps the server from Kilo, if Kilo is named", async () => {
  const { skipped } = await (await pinned()).json("enable s -a kilo");
  expect(skipped).toMatchObject([{ reason: "it will not start: the project's pin keeps it from Kilo" }]);
});

test("the switch goes with a server that was deleted by hand", async () => {
  const box = await pinned();
  box.write("opencode.json", { mcp: {} });
  await box.mcpctl("sync");
  expect(keptOut(box)).toEqual([]);
});

test.each([
  ["pin s -a opencode", "pin s -a kilo"],
  ["remove s -a kilo", "pin s -a codex,kilo"],
])("after `%s`, `%s` gives Kilo the server, which OpenCode then cannot lose", async (first, second) => {
  const box = await after("add s -- node", first);
  expect((await box.json(second)).skipped).toMatchObject([
    { agent: "opencode", reason: "Kilo would lose it too, since it reads the same file" },
  ]);
  expect(await stateIn(box, "kilo")).toBe("active");
});

test("a pin lets in a Kilo that is no longer selected", async () => {
  const box = await pinned("agents remove kilo", "pin s -a opencode,kilo");
  expect(await stateIn(box, "kilo")).toBe("active");
});

test("a pin lets in a Qwen that is no longer selected", async () => {
  const lines = ["pin s -a claude", "agents remove qwen", "pin s -a claude,qwen"];
  const box = await after("agents add claude qwen", "add s -- node", ...lines);
  expect(await stateIn(box, "qwen")).toBe("pending");
});

test.each(["remove s", "remove s -a codex", "move s --to user -a codex"])(
  "`%s` keeps Kilo from an entry that stays for an unselected OpenCode",
  async (line) => {
    const box = await after("add s -- node", "remove s -a kilo", "agents remove opencode");
    await box.mcpctl(line);
    expect(box.read(".codex/config.toml")).not.toContain("node");
    expect((await box.mcpctl("sync --check")).code).toBe(0);
    expect(await stateIn(box, "kilo")).toBe("inactive");
  },
);

const OFF = { mcp: { s: { enabled: false } } };

async function switchedByHand(file = SWITCHES, content = OFF) {
  const box = await after("add s -- node");
  box.write(file, content);
  return box;
}

test.each([SWITCHES, "kilo.json"])("the user's switch in %s outlasts a sync and a pin", async (file) => {
  const box = await switchedByHand(file);
  expect((await box.mcpctl("sync")).stdout).toBe("Everything is in sync.\n");
  for (const line of ["pin s -a opencode", "unpin s", "remove s -a kilo", "unpin s", "sync"]) {
    expect((await box.mcpctl(line)).code, line).toBe(0);
    expect(box.data(file), line).toEqual(OFF);
  }
  expect(await stateIn(box, "kilo")).toBe("disabled");
});

test.each([
  [false, "pin s -a opencode,enable s"],
  [true, "pin s -a opencode"],
])("a pin holds beside a switch that says %s, after `%s`", async (enabled, lines) => {
  const box = await switchedByHand(SWITCHES, { mcp: { s: { enabled } } });
  for (const line of lines.split(",")) expect((await box.mcpctl(line)).code, line).toBe(0);
  expect(await stateIn(box, "kilo")).toBe("inactive");
});

test.each([
  ["rename s t", { t: { enabled: false } }],
  ["enable s -a kilo", {}],
  ["remove s", {}],
])("`%s` leaves the user's switches as %j, and OpenCode's entry on", async (line, mcp) => {
  const box = await switchedByHand();
  expect((await box.mcpctl(line)).code).toBe(0);
  expect(box.data(SWITCHES).mcp).toEqual(mcp);
  expect(box.read("opencode.json")).not.toContain("enabled");
});

test("a pin is refused for an agent that has nothing but a switch", async () => {
  const box = await after("add s -- node", "pin s -a codex");
  box.write(SWITCHES, OFF);
  expect(await box.json("pin s -a kilo")).toMatchObject({ changes: [], skipped: [{ agent: "kilo" }] });
});

test.each(["kilo", "opencode"])("a rename stops at a switch in the user's %s file", async (id) => {
  const box = await switchedByHand(`~/.config/${id}/${id}.json`);
  box.write("~/.config/mcpctl/settings.json", { agents: ["codex"] });
  const outcome = await box.json("rename s t");
  expect(outcome).toMatchObject({ changes: [], skipped: [{ agent: id, code: "turned-off" }] });
});

test("a rename carries the switch in the user's file of an agent that is selected there", async () => {
  const box = await switchedByHand("~/.config/kilo/kilo.json");
  expect((await box.mcpctl("rename s t")).code).toBe(0);
  expect(box.data("~/.config/kilo/kilo.json").mcp).toEqual({ t: { enabled: false } });
  expect(await stateIn(box, "opencode", "t")).toBe("active");
});

test.each(["kilo", "opencode"])(
  "a server that is off in %s alone stays out of the shared file",
  async (id) => {
    const box = await after("add s --scope user -- node", `disable s -a ${id}`);
    const outcome = await box.json("move s --to project");
    expect(outcome).toMatchObject({ changes: [], skipped: [{ agent: id, code: "shared-table" }] });
    await box.mcpctl("disable s");
    expect((await box.mcpctl("move s --to project")).code).toBe(0);
  },
);

test("a Kilo that is no longer selected is kept from a renamed server", async () => {
  const box = await pinned();
  expect((await box.mcpctl("agents remove kilo")).stdout).toContain("Kilo's configuration is left as it is.");
  await box.mcpctl("rename s t");
  expect(keptOut(box)).toEqual(["t"]);
});

test("so it is when sync carries a rename that was made by hand", async () => {
  const box = await pinned("pin s -a opencode,codex", "agents remove kilo");
  box.write(".codex/config.toml", box.read(".codex/config.toml").replace("servers.s", "servers.t"));
  await box.mcpctl("sync");
  expect(keptOut(box)).toEqual(["t"]);
});

const QWEN = ".qwen/settings.json";

test("a Qwen that is no longer selected is kept from a renamed server", async () => {
  const box = await after("agents add claude qwen", "add s -- node", "pin s -a claude");
  expect((await box.mcpctl("agents remove qwen")).stdout).toContain("configuration is left as it is.");
  await box.mcpctl("rename s t");
  expect(box.data(QWEN).mcp).toEqual({ excluded: ["t"], excludedByMcpctl: ["t"] });
});

test.each([
  [QWEN, "pin s -a claude", ["t"]],
  [QWEN, "sync", ["t"]],
  ["~/.qwen/settings.json", "pin s -a claude", ["s", "t"]],
])("the user's exclusion in %s follows a rename after `%s`", async (file, line, excluded) => {
  const box = await after("agents add claude qwen", "add s -- node");
  box.write(file, { ...(box.exists(file) && box.data(file)), mcp: { excluded: ["s"] } });
  for (const each of [line, "rename s t", "unpin t", "sync"]) await box.mcpctl(each);
  expect(box.data(file).mcp.excluded).toEqual(excluded);
  expect(await stateIn(box, "qwen", "t")).toBe("disabled");
});

test("the user's switch follows a rename in a Kilo that is no longer selected", async () => {
  const box = await switchedByHand();
  for (const line of ["agents remove kilo", "rename s t"]) await box.mcpctl(line);
  expect(box.data(SWITCHES).mcp).toEqual({ t: { enabled: false } });
});

test.each([
  ["copilot", "claude", "Claude Code gets s too, since it reads the same file as Copilot CLI."],
  ["kilo", "opencode", "OpenCode gets s too, since it reads the same file as Kilo."],
])("a pin to %s says that %s gets the new entry too", async (id, other, note) => {
  const box = await after("agents add claude copilot", "add s -- node", "pin s -a codex");
  const { changes, notes } = await box.json(`pin s -a ${id}`);
  expect(changes.filter(({ action }) => action === "add")).toMatchObject([{ agent: other }, { agent: id }]);
  expect(notes).toContain(note);
});

test("a rename has one row for an agent with two entries", async () => {
  const { stdout } = await withKilosOwnEntry().mcpctl("rename s t");
  expect(stdout.match(/^rename .* kilo .*/gm)).toHaveLength(1);
});

test("disable points to the command that keeps a server from Kilo alone", async () => {
  const box = await after("add s -- node");
  const { skipped } = await box.json("disable s -a kilo");
  expect(skipped[0].reason).toContain(
    "; `mcpctl remove s --agent kilo --scope project` deletes it there alone",
  );
  expect((await box.json("disable s -a opencode")).skipped[0].reason).not.toContain("remove");
});

test("undoing a pin to Kilo alone shows the pin that comes back", async () => {
  const box = await pinned();
  expect((await box.json("pin s -a kilo")).changes).toMatchObject([{ action: "pin" }, { action: "tidy" }]);
  expect((await box.json("undo")).changes[0]).toMatchObject({ action: "pin", agent: "opencode" });
  expect(keptOut(box)).toEqual(["s"]);
});

test("a project's bare switch does not make a pin of the user's server the project's", async () => {
  const box = await after("add s -s user -- node");
  box.write("kilo.json", { mcp: { s: { enabled: false } } });
  await box.mcpctl("pin s -a codex");
  expect(box.data(".mcpctl.json").pins).toBeUndefined();
  expect(box.data("~/.config/mcpctl/settings.json").pins).toEqual({ s: ["codex"] });
});

test("a switch that follows a rename does not replace an unselected Kilo's own server", async () => {
  const mcp = { s: { enabled: false }, t: entry("mine") };
  const box = sandbox({ ".mcpctl.json": { agents: ["codex", "opencode"] }, "kilo.json": { mcp } });
  await box.mcpctl("add s -- node a");
  expect(await box.json("rename s t")).toMatchObject({
    changes: [],
    skipped: [{ code: "restriction-lost" }],
  });
  expect(box.data("kilo.json").mcp).toEqual(mcp);
});

test("a rename that merges two servers leaves the result off where one was", async () => {
  const box = await after("add s -- node", "add t -- node");
  box.write(SWITCHES, { mcp: { s: { enabled: true }, t: { enabled: false } } });
  await box.mcpctl("rename s t");
  expect(box.data(SWITCHES).mcp.t).toEqual({ enabled: false });
});

test("a deletion that sync carries takes the user's switch along", async () => {
  const box = await after("add s -- node");
  box.write(SWITCHES, { mcp: { s: { enabled: false } } });
  box.write(".codex/config.toml", "");
  await box.mcpctl("sync --prune --yes");
  expect(keptOut(box)).toEqual([]);
  expect((await box.json("sync")).skipped).toEqual([]);
});

test("Kilo's own switch can be turned off and on above a shared entry that is off", async () => {
  const box = await after("add s -- node", "disable s");
  box.write(SWITCHES, { mcp: { s: { enabled: true } } });
  for (const [command, enabled] of [
    ["disable", false],
    ["enable", true],
  ]) {
    expect((await box.mcpctl(`${command} s -a kilo`)).code).toBe(0);
    expect(box.data(SWITCHES).mcp.s).toEqual({ enabled });
  }
  expect(box.data("opencode.json").mcp.s.enabled).toBe(false);
});

test("the rename of a user's server leaves Qwen's exclusions of the old name, which serve namesakes too", async () => {
  const excluding = { mcp: { excluded: ["s"] } };
  const box = sandbox({
    "~/.config/mcpctl/settings.json": { agents: ["qwen"] },
    "~/.qwen/settings.json": { ...excluding, mcpServers: { s: { command: "node" } } },
    ".qwen/settings.json": excluding,
  });
  expect((await box.mcpctl("rename s t --scope user")).code).toBe(0);
  for (const file of [`~/${QWEN}`, QWEN]) expect(box.data(file).mcp.excluded).toEqual(["s", "t"]);
});

test("the rename of a project's server leaves the exclusion that keeps the user's namesake off", async () => {
  const box = await after("agents add claude qwen", "add s -- node");
  box.write(`~/${QWEN}`, { mcpServers: { s: { command: "mine" } } });
  box.write(QWEN, { ...box.data(QWEN), mcp: { excluded: ["s"] } });
  await box.mcpctl("rename s t --scope project");
  expect([await stateIn(box, "qwen", "s"), await stateIn(box, "qwen", "t")]).toEqual([
    "disabled",
    "disabled",
  ]);
});

test("a pin stops at a project's bare switch, also where the user has a server of that name", async () => {
  const box = await after("add s -s user -- mine");
  await box.mcpctl("add s -a codex -- node");
  box.write(SWITCHES, { mcp: { s: { enabled: true } } });
  expect(await box.json("pin s -a kilo")).toMatchObject({ changes: [], skipped: [{ agent: "kilo" }] });
});

/** Kilo ignores opencode.json, for the reference in api, and has its own copies of api and s. */
async function withIgnoredFile(...lines) {
  const box = sandbox({ ".mcpctl.json": { agents: ["opencode"] } });
  for (const line of ["add s -- node", "add api -e K=${HOME} -- node a", "agents add kilo", ...lines])
    expect((await box.mcpctl(line)).code, line).toBe(0);
  return box;
}

test("doctor does not miss a server of an ignored file that is pinned away from Kilo", async () => {
  const box = await withIgnoredFile("remove s -a kilo");
  expect((await box.json("doctor --offline")).findings).toEqual([]);
});

test("a server that is off in OpenCode stays on in Kilo when Kilo comes to read that file", async () => {
  const box = await withIgnoredFile("disable s -a opencode");
  const { changes } = await box.json("remove api");
  expect(changes.filter(({ name }) => name === "s").map(({ agent }) => agent)).toEqual(["kilo", "kilo"]);
  expect([await stateIn(box, "opencode"), await stateIn(box, "kilo")]).toEqual(["disabled", "active"]);
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  expect((await box.mcpctl("disable s")).code).toBe(0);
  expect(await stateIn(box, "kilo")).toBe("disabled");
});

test("Kilo is not switched on for another server than it had", async () => {
  const box = await withIgnoredFile("disable s -a opencode", "set s -a kilo -e A=b");
  expect((await box.json("remove api")).notes.join()).toContain("where s is off. So it stops there too.");
  expect(box.exists(SWITCHES)).toBe(false);
});
