import { describe, expect, test } from "vitest";
import { encodeVerified } from "../../src/agents/encode-verified.ts";
import { hashOf } from "../../src/agents/qwen/approvals.ts";
import { planAdd } from "../../src/operations/add.ts";
import { planAddAgents } from "../../src/operations/agents.ts";
import { planRemove } from "../../src/operations/remove.ts";
import { planSwitch } from "../../src/operations/switch.ts";
import { planRevoke, planTrust, reviewTrust } from "../../src/operations/trust.ts";
import { planSync } from "../../src/sync/plan.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent, apply, editServers, serversIn, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

// Copilot CLI and Qwen Code both read Claude's .mcp.json. test/more-agents asks the real programs.

const QWEN = ".qwen/settings.json";
const GITHUB = ".github/mcp.json";
const URL = "https://x.test/mcp";
const S = { command: "srv" };

const selecting = (agents, files) => sandbox({ ".mcpctl.json": { agents }, ...files });
const holding = (s, more) => ({ mcpServers: { s }, ...more });
const serverOf = (raw) => agent("gemini").dialect.decode(raw).server;
const sync = (box, options) => apply(box, (now) => planSync(now, { scope: "project", ...options }));
const add = (box, raw, options = {}, name = "s") =>
  apply(box, (now) => planAdd(now, [{ name, serverFor: () => serverOf(raw) }], options));
const remove = (box, id) => apply(box, (now) => planRemove(now, "s", { agents: id && [agent(id)] }));
const states = (box, id) =>
  new Workspace(box.host).entries("s", { agents: [agent(id)] }).map(({ state }) => state);
const trust = (box, id) => apply(box, (now) => planTrust(now, [agent(id)], reviewTrust(now, [agent(id)])));

describe("Copilot beside Claude", () => {
  test("sync makes Claude apply an allow-list that was written for Copilot", async () => {
    const box = selecting(["claude", "copilot"], { ".mcp.json": holding({ ...S, tools: ["read"] }) });
    expect((await sync(box)).changes).toMatchObject([{ agent: "claude", action: "update" }]);
    expect(new Workspace(box.host).entry(agent("claude"), "project", "s")).toMatchObject({
      server: { includeTools: ["read"] },
      filterIsIgnored: false,
    });
    expect((await sync(box)).changes).toEqual([]);
  });

  test.each([
    [{ command: "srv", args: ["${A:-a}"] }, { args: ["${A:-a}"] }],
    [{ command: "srv", args: ["pa${MCPCTL_DOLLAR:-$}word"] }, { args: ["pa${MCPCTL_DOLLAR:-$}word"] }],
    [{ command: "srv", env: { A: "HOME", B: "info" } }, { env: { A: "${MCPCTL_EMPTY:-}HOME", B: "info" } }],
    [{ command: "srv", excludeTools: ["files.drop"] }, { excludeTools: ["files.drop"] }],
  ])("%j needs no launcher, and is written once", async (given, written) => {
    const box = selecting(["claude", "copilot"]);
    expect((await add(box, given)).changes).toMatchObject([{ agent: "claude" }]);
    expect(serversIn(box, "claude").s).toEqual({ type: "stdio", command: "srv", ...written });
    expect(await sync(box)).toMatchObject({ changes: [], skipped: [], conflicts: [] });
  });

  test("Claude's OAuth client is left as it is", async () => {
    const s = { type: "http", url: URL, oauth: { clientId: "c", callbackPort: 8080 } };
    expect((await sync(selecting(["claude", "copilot"], { ".mcp.json": holding(s) }))).changes).toEqual([]);
  });

  test("a server is not removed from one of them alone", async () => {
    const box = selecting(["claude", "copilot"], { ".mcp.json": holding(S) });
    for (const id of ["claude", "copilot"])
      expect((await remove(box, id)).skipped).toMatchObject([{ code: "shared-table" }]);
    expect(serversIn(box, "claude")).toEqual({ s: S });
  });

  test("trust does not start what Claude was told to refuse, on a teammate's machine either", async () => {
    const files = { ".mcp.json": holding(S), ".claude/settings.json": { disabledMcpjsonServers: ["s"] } };
    const box = selecting(["claude", "copilot"], files);
    await trust(box, "copilot");
    expect(states(box, "copilot")).toEqual(["disabled"]);
  });

  test("a server that Claude asks about is off in a newly selected Copilot", async () => {
    const box = sandbox({
      ".mcp.json": holding(S),
      ".claude/settings.json": { permissions: { ask: ["mcp__s__drop"] } },
    });
    await apply(box, (now) => planAddAgents(now, [agent("copilot")], { scope: "project" }));
    expect(states(box, "copilot")).toEqual(["disabled"]);
  });

  test("a switch inside Claude holds back a new server everywhere, and a synced one nowhere else", async () => {
    const others = ["gemini", "copilot", "qwen"];
    const [fresh, synced] = [0, 1].map(() => selecting(["claude", ...others], { ".mcp.json": holding(S) }));
    await sync(synced);
    for (const box of [fresh, synced]) {
      box.write("~/.claude.json", { projects: { [box.project]: { disabledMcpServers: ["s"] } } });
      await sync(box);
    }
    expect(others.map((id) => states(synced, id).at(-1))).toEqual(["untrusted", "untrusted", "pending"]);
    expect(serversIn(fresh, "gemini")).toEqual({});
    expect(fresh.data(QWEN).mcp.excluded).toEqual(["s"]);
    expect(states(fresh, "copilot")).toEqual(["disabled"]);

    await apply(fresh, (now) => planSwitch(now, "s", { agents: [agent("copilot")] }, true));
    expect((await sync(fresh)).changes).toEqual([]);
  });

  test.each(["before", "after"])(
    "a guarded server that git brings %s trust is off in Copilot",
    async (when) => {
      const box = selecting(["claude", "copilot"], {
        ".claude/settings.json": { permissions: { ask: ["mcp__s__drop"] } },
      });
      if (when === "after") await trust(box, "copilot");
      box.write(".mcp.json", holding(S));
      expect((await sync(box)).changes).toHaveLength(when === "after" ? 1 : 0);
      await trust(box, "copilot");
      expect(states(box, "copilot")).toEqual(["disabled"]);
    },
  );

  test("a server that works in Claude only is off in Copilot, whichever came first", async () => {
    const s = { type: "http", url: URL, headersHelper: "get-headers" };
    const selected = selecting(["claude", "copilot"]);
    await selected.mcpctl(["add-json", "s", JSON.stringify(s)]);
    const joining = sandbox({ ".mcp.json": holding(s) });
    await apply(joining, (now) => planAddAgents(now, [agent("copilot")], { scope: "project" }));
    for (const box of [selected, joining])
      expect([states(box, "claude"), states(box, "copilot")]).toEqual([["pending"], ["disabled"]]);
  });

  test("a skip names the reader that has the server off", async () => {
    const box = selecting(["claude", "gemini", "copilot"], {
      ".mcp.json": holding({ ...S, disabled: true }),
    });
    expect((await sync(box)).skipped).toMatchObject([{ reason: "it is disabled in Copilot CLI" }]);
  });

  test("a withheld token keeps a server out of Copilot's own file, but not out of Claude's", async () => {
    const box = selecting(["claude", "copilot"]);
    const server = { command: "srv", env: { T: "${GITHUB_TOKEN}" } };
    const alone = await add(box, server, { scope: "user", agents: [agent("copilot")] });
    expect(alone.skipped).toMatchObject([{ reason: expect.stringContaining("keeps GITHUB_TOKEN") }]);
    expect((await add(box, server)).changes).toHaveLength(1);
  });
});

describe(".github/mcp.json", () => {
  test("gets new servers while Copilot reads it", async () => {
    const box = selecting(["gemini", "copilot"], { [GITHUB]: holding(S) });
    await add(box, S, {}, "t");
    expect(Object.keys(box.data(GITHUB).mcpServers)).toEqual(["s", "t"]);
    expect(box.exists(".mcp.json")).toBe(false);
  });

  test("is not hidden before its servers are in .mcp.json, and brings no pruned one back", async () => {
    const box = selecting(["claude", "gemini", "copilot"], { [GITHUB]: holding(S) });
    expect((await add(box, { command: "other" }, {}, "t")).skipped).toMatchObject([{ code: "shared-table" }]);
    await sync(box);
    expect(Object.keys(serversIn(box, "claude")).sort()).toEqual(["s", "t"]);
    expect((await sync(box)).changes).toEqual([]);

    editServers(box, "gemini", (servers) => delete servers.s);
    await sync(box, { onDeletion: () => "prune" });
    expect((await sync(box)).changes).toEqual([]);
    expect(states(box, "copilot")).toEqual([]);
  });
});

describe("Qwen beside Claude", () => {
  test("has entries of its own, so that Claude's stay as they are", async () => {
    const s = { type: "http", url: URL, headers: { A: "${T:-none}" } };
    const box = selecting(["claude", "qwen"], { ".mcp.json": holding(s) });
    expect((await sync(box)).changes).toMatchObject([{ agent: "qwen" }]);
    expect(serversIn(box, "claude")).toEqual({ s });
    expect(states(box, "qwen")).toEqual(["pending"]);
  });

  test("is kept from Claude's entry until it has its own, and leaves no trace of that", async () => {
    const box = selecting(["claude", "qwen"]);
    await add(box, S, { agents: [agent("claude")] });
    expect(box.data(QWEN).mcp.excluded).toEqual(["s"]);
    expect(states(box, "qwen")).toEqual([]);
    await sync(box);
    expect(box.data(QWEN)).toEqual(holding(S));
    await remove(box, "qwen");
    expect([states(box, "claude"), states(box, "qwen")]).toEqual([["pending"], []]);
    await remove(box);
    expect(box.read(QWEN)).not.toContain('"s"');
  });

  test.each([
    [[], ["v2"]],
    [["s"], ["v1"]],
  ])(
    "with %j excluded by the user, an entry written while kept out gives Claude %j",
    async (excluded, args) => {
      const box = selecting(["claude", "qwen"], { ".mcp.json": holding({ command: "srv", args: ["v1"] }) });
      await sync(box);
      box.write(QWEN, {});
      await sync(box);
      expect(box.data(QWEN).mcp.excluded).toEqual(["s"]);
      box.write("~/.qwen/settings.json", { mcp: { excluded } });
      box.write(QWEN, { ...box.data(QWEN), ...holding({ command: "srv", args: ["v2"] }) });
      await sync(box);
      expect(serversIn(box, "claude").s.args).toEqual(args);
      expect((await sync(box)).changes).toEqual([]);
    },
  );

  /** Qwen is told to keep `s` out, and then gets an entry of that name by hand. */
  async function writtenWhileKeptOut(args) {
    const box = selecting(["claude", "qwen"], { ".mcp.json": holding({ command: "srv", args: ["v1"] }) });
    await sync(box);
    box.write(QWEN, {});
    await sync(box);
    box.write(QWEN, { ...box.data(QWEN), ...holding({ command: "srv", args }) });
    return box;
  }

  test("sync lets in an entry that was written while kept out, though it changes no server", async () => {
    const box = await writtenWhileKeptOut(["v1"]);
    await sync(box);
    expect(box.data(QWEN).mcp?.excluded ?? []).toEqual([]);
  });

  test("a command that is about something else leaves such an entry kept out", async () => {
    const box = await writtenWhileKeptOut(["v1"]);
    expect(await box.json("trust --revoke")).toMatchObject({ code: 0, changes: [] });
    expect(box.data(QWEN).mcp.excluded).toEqual(["s"]);
  });

  test("an entry that the user has refused in Qwen is not copied while it is kept out", async () => {
    const box = await writtenWhileKeptOut(["v2"]);
    const hash = hashOf(box.data(QWEN).mcpServers.s, {});
    box.write("~/.qwen/mcpApprovals.json", { [box.project]: { s: { hash, status: "rejected" } } });
    await sync(box);
    expect(serversIn(box, "claude").s.args).toEqual(["v1"]);
  });

  test("a user's server that a rule blocks stays blocked while a namesake is kept out", async () => {
    const box = selecting(["claude", "qwen"], {
      ".mcp.json": holding(S),
      [QWEN]: { mcp: { excluded: ["s"], excludedByMcpctl: ["s"] } },
      "~/.qwen/settings.json": holding(S, { permissions: { deny: ["mcp__s"] } }),
    });
    expect(states(box, "qwen")).toEqual(["blocked"]);
  });

  test("keeps a server that is removed from Claude", async () => {
    const box = selecting(["claude", "qwen"]);
    await add(box, S);
    await remove(box, "claude");
    expect([states(box, "claude"), states(box, "qwen")]).toEqual([[], ["pending"]]);
  });

  test("does not fall back on Claude's entry once its own is deleted by hand", async () => {
    const box = selecting(["claude", "qwen"]);
    await add(box, S);
    box.write(QWEN, { mcpServers: {} });
    expect((await sync(box)).deletions).toHaveLength(1);
    expect(states(box, "qwen")).toEqual([]);
    await sync(box, { onDeletion: () => "restore" });
    expect(box.data(QWEN)).toEqual(holding(S));
  });

  test("keeps the user's own exclusion", async () => {
    const box = selecting(["claude", "qwen"], {
      ".mcp.json": holding(S),
      [QWEN]: { mcp: { excluded: ["s"] } },
    });
    await sync(box);
    expect(states(box, "qwen")).toEqual(["disabled"]);
  });

  test("a sync without Claude does not take the servers of .mcp.json for removed", async () => {
    const box = selecting(["gemini", "qwen"], { ".mcp.json": holding(S) });
    await sync(box);
    await apply(box, (now) => planAddAgents(now, [agent("claude")], { scope: "project" }));
    expect(serversIn(box, "gemini")).toEqual({ s: S });
    expect(states(box, "qwen")).toEqual(["pending"]);
  });

  test.each([
    [["claude", "qwen"], "sync"],
    [["qwen"], "agents add claude"],
  ])("with %j, `%s` is the way to an entry that can be removed", async (agents, command) => {
    const box = selecting(agents, { ".mcp.json": holding(S) });
    expect((await box.mcpctl("remove s -a qwen")).stderr).toContain(`\`mcpctl ${command}\``);
    await box.mcpctl(command);
    await box.mcpctl("remove s -a qwen");
    expect(states(box, "qwen")).toEqual([]);
  });

  test("a removal holds for a named agent that has no entry yet", async () => {
    const box = selecting(["claude", "gemini", "codex", "qwen"], { ".mcp.json": holding(S) });
    await sync(box, { agents: [agent("gemini")] });
    await box.mcpctl("remove s -a gemini,codex,qwen");
    await sync(box);
    expect(states(box, "qwen")).toEqual([]);
    expect(states(box, "codex")).toEqual([]);
  });

  test("reads .mcp.json as text where Claude is not selected", async () => {
    const box = selecting(["gemini", "qwen"]);
    setServers(box, "claude", { s: { command: "srv", args: ["${A}"] } });
    await add(box, S, {}, "t");
    expect(new Workspace(box.host).entries("s", { agents: [agent("qwen")] })).toMatchObject([
      { state: "pending", server: { args: [["${A}"]] } },
    ]);
  });
});

describe("Qwen", () => {
  test.each([
    [{ url: URL, type: "sse" }, { url: URL }],
    [
      { httpUrl: URL, oauth: { clientId: "c", scopes: ["a"] } },
      { httpUrl: URL, oauth: { enabled: true, clientId: "c", scopes: ["a"] } },
    ],
  ])("writes Gemini's %j natively", (gemini, raw) => {
    expect(encodeVerified(agent("qwen"), serverOf(gemini), undefined, () => ["mcpctl"]).raw).toEqual(raw);
  });

  test("gets nothing written into a file that it would reset", async () => {
    const box = selecting(["qwen"], { [QWEN]: '{"mcpServers": {},}' });
    expect((await add(box, S)).skipped).toMatchObject([
      { reason: expect.stringContaining("trailing comma") },
    ]);
    expect(box.read(QWEN)).toBe('{"mcpServers": {},}');
  });

  test.each([
    [{ mcp: { excluded: ["?"] } }, "disabled"],
    [{ mcp: { allowed: ["other"] } }, "blocked"],
    [{ permissions: { deny: ["mcp__s"] } }, "blocked"],
  ])("a server under %j is %s, and is not copied", async (settings, state) => {
    const box = selecting(["gemini", "qwen"], { [QWEN]: holding(S, settings) });
    expect(states(box, "qwen")).toEqual([state]);
    expect((await sync(box)).changes).toEqual([]);
  });

  test("its deny rules travel, and its auto-approval does not", async () => {
    const settings = holding({ ...S, trust: true }, { permissions: { deny: ["mcp__s__drop"] } });
    const box = selecting(["gemini", "qwen"], { [QWEN]: settings });
    await sync(box);
    expect(serversIn(box, "gemini").s).toEqual({ ...S, excludeTools: ["drop"] });
  });

  test("an approval lapses with a changed variable, and can be revoked", async () => {
    const box = selecting(["qwen"], { [QWEN]: holding({ ...S, args: ["$A"] }) });
    await trust(box, "qwen");
    expect(states(box, "qwen")).toEqual(["active"]);
    box.env.A = "exported later";
    expect(states(box, "qwen")).toEqual(["pending"]);
    await trust(box, "qwen");
    await apply(box, (now) => planRevoke(now));
    expect(states(box, "qwen")).toEqual(["pending"]);
  });
});

test("enable takes Copilot's switch out of an entry", async () => {
  const box = selecting(["copilot"], { ".mcp.json": holding({ ...S, disabled: true }) });
  await apply(box, (now) => planSwitch(now, "s", {}, true));
  expect(serversIn(box, "claude").s).toEqual(S);
});

test.each([
  ["copilot", GITHUB, { s: { type: "local", command: "srv", args: ["$A"], tools: ["read"] } }],
  ["qwen", QWEN, holding({ command: "srv", args: ["$A"], includeTools: ["read"] })],
])("import --from %s keeps references and the filter, and undo takes it back", async (id, file, content) => {
  const box = selecting(["gemini"], { [file]: content });
  expect((await box.mcpctl(`import --from ${id}`)).code).toBe(0);
  expect(serversIn(box, "gemini").s).toEqual({ command: "srv", args: ["${A}"], includeTools: ["read"] });
  expect((await box.mcpctl("undo --yes")).code).toBe(0);
  expect(serversIn(box, "gemini")).toEqual({});
});
