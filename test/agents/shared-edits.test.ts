import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

// Claude ignores a `cwd` and takes `$TOKEN` for text. Copilot reads both from the same entry.
const FOR_COPILOT = { command: "node", cwd: "/tmp", env: { T: "$TOKEN" } };
const MEANT = { cwd: ["/tmp"], env: new Map([["T", [{ variable: "TOKEN" }]]]) };

function sharing() {
  const selection = { agents: ["claude", "copilot"] };
  return sandbox({
    ".mcpctl.json": selection,
    "~/.config/mcpctl/settings.json": selection,
    ".mcp.json": { mcpServers: { s: FOR_COPILOT } },
  });
}

const serverIn = (box, id, scope, name) => new Workspace(box.host).entry(agent(id), scope, name).server;

test.each([
  ["set s --timeout 5s", "project", "s"],
  ["tools s --exclude drop", "project", "s"],
  ["rename s t", "project", "t"],
  ["move s --to user", "user", "s"],
  ["doctor --offline --fix --yes", "project", "s"],
])("`%s` keeps what only one reader of the entry understood", async (command, scope, name) => {
  const box = sharing();
  await box.mcpctl(command);
  expect(serverIn(box, "copilot", scope, name)).toMatchObject(MEANT);
  expect(serverIn(box, "claude", scope, name)).toMatchObject(MEANT);
  expect((await box.mcpctl(`sync --check --scope ${scope}`)).code).toBe(0);
});

test("set still removes such a setting when asked", async () => {
  const box = sharing();
  await box.mcpctl("set s --unset server-cwd");
  expect(serverIn(box, "copilot", "project", "s").cwd).toBeUndefined();
});

test.each(["tools s --exclude drop", "add s --force -- other"])(
  "`%s` does not leave Kilo with the server in two files",
  async (command) => {
    // Kilo ignores this file until the reference has left it.
    const s = { type: "local", command: ["srv"], environment: { A: "{env:A}" } };
    const box = sandbox({
      ".mcpctl.json": { agents: ["opencode", "kilo"] },
      "opencode.json": { mcp: { s } },
    });
    await box.mcpctl("sync");
    expect((await box.mcpctl(command)).code).toBe(0);
    expect(new Workspace(box.host).entries("s", { agents: [agent("kilo")] })).toHaveLength(1);
    expect((await box.mcpctl("sync --check")).code).toBe(0);
  },
);

test("a command that makes Kilo read opencode.json settles the file's other servers", async () => {
  const local = (command, more) => ({ type: "local", command: [command], ...more });
  const mcp = {
    s: local("s", { environment: { A: "{env:A}" } }),
    both: local("both"),
    pinned: local("pinned"),
  };
  const box = sandbox({ ".mcpctl.json": { agents: ["opencode", "kilo"] }, "opencode.json": { mcp } });
  await box.mcpctl("sync");
  await box.mcpctl("remove pinned -a kilo");
  await box.mcpctl("remove s");
  expect(box.data(".kilo/kilo.json").mcp.pinned.enabled).toBe(false);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
  await box.mcpctl("undo");
  expect(Object.keys(box.data("kilo.json").mcp).sort()).toEqual(["both", "s"]);
});

async function withKilosOwnCopy(edit) {
  const s = { type: "local", command: ["s"], environment: { A: "{env:A}" } };
  const mcp = { s, both: { type: "local", command: ["both"] } };
  const box = sandbox({ ".mcpctl.json": { agents: ["opencode", "kilo"] }, "opencode.json": { mcp } });
  await box.mcpctl("sync");
  await box.mcpctl(edit);
  return box;
}

test("Kilo keeps its filter when opencode.json comes to win over its copy", async () => {
  const box = await withKilosOwnCopy("tools both -a kilo --exclude drop");
  expect((await box.mcpctl("remove s")).code).toBe(0);
  expect(serverIn(box, "kilo", "project", "both").excludeTools).toEqual(["drop"]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("a copy of Kilo's that differs is named when opencode.json comes to win over it", async () => {
  const box = await withKilosOwnCopy("set both -a kilo -- other");
  expect((await box.mcpctl("remove s")).stdout).toContain(
    "Kilo takes both from opencode.json, which wins over its different entry in kilo.json.",
  );
  expect((await box.mcpctl("sync")).stdout).toContain("Kilo takes both from");
  expect((await box.mcpctl("sync --scope user")).stdout).not.toContain("Kilo");
});

test.each([
  [["drop"], [], "warning", "one with another tool filter"],
  [[], ["drop"], "info", "one with another tool filter"],
  [["drop"], ["drop"], "info", "an equal one"],
])(
  "doctor compares a shadowed entry that hides %j with one that hides %j",
  async (own, shared, severity, words) => {
    const hiding = (tools) => {
      const launcher = tools.flatMap((tool) => ["mcpctl", "run", "--exclude-tool", tool, "--"]);
      return { mcp: { s: { type: "local", command: [...launcher, "node"] } } };
    };
    const box = sandbox({
      ".mcpctl.json": { agents: ["kilo"] },
      "kilo.json": hiding(own),
      "opencode.json": hiding(shared),
    });
    const { findings } = await box.json("doctor --offline");
    expect(findings.filter(({ rule }) => rule === "shadowed")).toMatchObject([
      { severity, message: expect.stringContaining(words) },
    ]);
  },
);

const advisedIn = ({ stdout }) => /`mcpctl ((?:pin|remove) [^`]+)`/.exec(stdout)[1];

test("the pin that sync advises works for a shared entry", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["claude", "codex", "copilot"] },
    ".mcp.json": { mcpServers: { s: { type: "http", url: "https://x.test/mcp", headersHelper: "get" } } },
  });
  expect((await box.mcpctl(advisedIn(await box.mcpctl("sync")))).code).toBe(0);
  expect((await box.json("pin s -a claude")).skipped).toMatchObject([{ code: "shared-table" }]);
});

test("the removal that pin advises works for a shared entry", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["codex", "opencode", "kilo"] } });
  await box.mcpctl("add s -- srv");
  await box.mcpctl("set s -a codex --timeout 5s");
  expect((await box.mcpctl(advisedIn(await box.mcpctl("pin s -a codex")))).code).toBe(0);
});

test.each(["claude", "copilot"])(
  "a pin gives the filter and switch of %s to an unselected reader",
  async (id) => {
    const box = sandbox({ ".mcpctl.json": { agents: [id] } });
    await box.mcpctl("add s --exclude-tools drop -- srv");
    await box.mcpctl("disable s");
    expect((await box.mcpctl("pin s -a claude,copilot")).code).toBe(0);
    for (const entry of new Workspace(box.host).entries("s", { agents: ["claude", "copilot"].map(agent) })) {
      expect(entry).toMatchObject({ state: "disabled", server: { excludeTools: ["drop"] } });
      expect(entry.filterIsIgnored).toBeFalsy();
    }
  },
);

test.each([
  "tools s --exclude more",
  "tools s --exclude more -a copilot",
  "set s --timeout 5s -a copilot",
  "add s -a copilot -- srv",
])("`%s` lifts no rule of Claude's through a Copilot that the project does not select", async (command) => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["claude"] },
    "~/.config/mcpctl/settings.json": { agents: ["claude", "copilot"] },
  });
  await box.mcpctl("add s --exclude-tools drop -- srv");
  await box.mcpctl(command);
  expect(serverIn(box, "claude", "project", "s").excludeTools).toContain("drop");
});

test.each([
  ["claude", "copilot", "codex,copilot"],
  ["claude", "copilot", "copilot"],
  ["opencode", "kilo", "codex,kilo"],
])("a pin leaves the entry of %s to an unselected %s that it names (%s)", async (owner, reader, chosen) => {
  const box = sandbox({ ".mcpctl.json": { agents: [owner, "codex"] } });
  await box.mcpctl("add s -- srv");
  const { skipped } = await box.json(`pin s -a ${chosen}`);
  expect(skipped).toMatchObject([{ agent: owner, code: "shared-table" }]);
  expect(serverIn(box, reader, "project", "s")).toBeDefined();
});
