import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { encodeVerified, fieldsIn, isEquivalent } from "../../src/agents/encode-verified.ts";
import { interpret } from "../../src/agents/files.ts";
import { AGENTS } from "../../src/agents/index.ts";
import { Consent } from "../../src/doctor/consent.ts";
import { examine } from "../../src/doctor/examine.ts";
import { differingFields } from "../../src/model/fields.ts";
import { secretsIn } from "../../src/model/secrets.ts";
import { allowsTool } from "../../src/model/server.ts";
import { suspectsIn } from "../../src/model/suspects.ts";
import { parseTyped } from "../../src/model/template.ts";
import { planAdd } from "../../src/operations/add.ts";
import { planRemove } from "../../src/operations/remove.ts";
import { planSwitch } from "../../src/operations/switch.ts";
import { planSync } from "../../src/sync/plan.ts";
import { DEFAULT_AGENTS } from "../../src/workspace/selection.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { servers } from "../support/arbitrary-servers.ts";
import { apply } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording, TOOLS } from "../support/servers.ts";

// What every agent promises. The made-up ones show that a declaration is all that a new one needs.
vi.mock("../../src/agents/index.ts", async (original) => {
  const { MADE_UP } = await import("../support/made-up-agents.ts");
  return { AGENTS: [...(await original()).AGENTS, ...MADE_UP] };
});

const stdio = (more) => ({
  transport: "stdio",
  command: [process.execPath],
  args: [],
  env: new Map(),
  excludeTools: [],
  ...more,
});

const add = (box, server, focus) =>
  apply(box, (workspace) => planAdd(workspace, [{ name: "s", serverFor: () => server }], focus));

describe.each(AGENTS)("$id", (agent) => {
  const { dialect, launch } = agent;
  const definition = (raw) => ({ raw, ...interpret(dialect, raw) });
  const write = (server, previous) =>
    encodeVerified(agent, server, previous && definition(previous), () => ["mcpctl"]);

  test("its spelling of a reference is never taken for a secret", () => {
    const typed = (pairs) => new Map(Object.entries(pairs).map(([key, text]) => [key, parseTyped(text)]));
    const args = "--token ${T} --api-key=${T} postgres://u:${PW}@h --password ${PW}".split(" ");
    const headers = typed({ Authorization: "Bearer ${T}", "X-Api-Key": "${T}" });
    const url = parseTyped("https://x.test/mcp?token=${T}");
    for (const server of [
      stdio({ args: args.map(parseTyped), env: typed({ API_KEY: "${T}", PASSWORD: "${PASSWORD}" }) }),
      { transport: "http", url, headers, oauth: {}, excludeTools: [] },
    ]) {
      const { raw } = write(server);
      expect(raw).toBeDefined();
      expect([...secretsIn(raw), ...suspectsIn(raw)]).toEqual([]);
    }
  });

  // Deny rules live outside the entry, and the test of restrictions covers them.
  const inEntry = (server) =>
    fieldsIn(dialect, dialect.spellExclusion ? { ...server, excludeTools: [] } : server);

  test("any server reads back as itself, also when written over another", () => {
    fc.assert(
      fc.property(servers, servers, (first, second) => {
        const before = write(first).raw;
        const after = write(second, { ...before, note: "mine" }).raw;
        expect(differingFields(inEntry(definition(before).server), inEntry(first))).toEqual([]);
        expect(differingFields(inEntry(definition(after).server), inEntry(second))).toEqual([]);
        expect(after.note).toBe("mine");
      }),
    );
  });

  test("no value of any shape makes the reader throw", () => {
    const entries = fc.dictionary(fc.constantFrom(...dialect.knownKeys), fc.jsonValue({ maxDepth: 2 }), {
      maxKeys: 4,
    });
    fc.assert(
      fc.property(fc.oneof(entries, fc.jsonValue()), (raw) => {
        const { server, problem } = definition(raw);
        expect(Boolean(server)).toBe(!problem);
      }),
    );
  });

  describe.each(agent.scopes.filter((scope) => scope !== "local"))("selected in %s scope", (scope) => {
    const focus = { agents: [agent], scope };
    const entryIn = (box) => new Workspace(box.host).entry(agent, scope, "s");

    function selecting() {
      const box = sandbox();
      box.write(new Workspace(box.host).settingsFile(scope).path, { agents: [agent.id] });
      return box;
    }

    test("an added server is listed and in sync, and its removal gives the bytes back", async () => {
      const box = selecting();
      const { file, key } = new Workspace(box.host).table(agent, scope);
      const { path, format } = file;
      const before =
        format === "toml"
          ? '# mine\r\nmodel   = "m"\r\n'
          : `{\r\n\t"${key}": {},\r\n\t"theme":   "dark"\r\n}`;
      box.write(path, before);
      const server = stdio({ args: [parseTyped("${A:-a}")], cwd: ["/srv"], toolTimeoutMs: 1500 });

      await add(box, server, { scope });
      expect(new Workspace(box.host).names({ scope })).toEqual(["s"]);
      expect(isEquivalent(dialect, entryIn(box), server)).toBe(true);
      const synced = await apply(box, (workspace) => planSync(workspace, { scope }));
      expect(synced).toMatchObject({ changes: [], conflicts: [], skipped: [], errors: [] });
      await apply(box, (workspace) => planRemove(workspace, "s", { scope }));
      expect(box.read(path)).toBe(before);
    });

    test.each([
      [{ includeTools: ["read"] }, ["read"], dialect.hasAllowList],
      [{ includeTools: [] }, [], dialect.hasAllowList],
      [{ excludeTools: ["delete"] }, ["read", "write", "files.search"], dialect.canExclude("delete")],
      [{ excludeTools: ["*e"] }, ["read", "files.search"], dialect.canExclude("*e")],
    ])("%j is kept by the agent, or else by the launcher", async (filter, offered, isNative) => {
      const box = selecting();
      await add(box, stdio(filter), focus);
      const { server, launcher } = entryIn(box);
      expect(TOOLS.filter((tool) => allowsTool(server, tool))).toEqual(offered);
      expect(launcher === undefined).toBe(isNative);
    });

    test("a server is turned off and on again, or the skip says what to do instead", async () => {
      const box = selecting();
      const turn = (enabled) => apply(box, (workspace) => planSwitch(workspace, "s", focus, enabled));
      await add(box, stdio(), focus);
      const { state, raw } = entryIn(box);

      const { skipped } = await turn(false);
      if (new Workspace(box.host).configuration(agent).switching) expect(entryIn(box).state).toBe("disabled");
      else
        expect(skipped).toMatchObject([{ reason: expect.stringMatching(/no switch|own list of servers/) }]);
      await turn(true);
      expect(entryIn(box)).toMatchObject({ state, raw });
    });

    test("doctor starts a server with what the launch profile says, and no more", async () => {
      const box = selecting();
      Object.assign(box.env, { SHELL_TOKEN: "from the shell", NAMED: "named" });
      const args = recorder(box).args.map((arg) => [arg]);
      await add(box, stdio({ args, env: new Map([["GIVEN", parseTyped("${NAMED:-default}")]]) }), focus);

      const report = await examine(new Workspace(box.host), focus, { consent: new Consent() });
      expect(report.answered).toBe(1);
      const { env } = recording(box);
      expect(env.GIVEN).toBe(launch.variables === "none" ? "default" : "named");
      expect("SHELL_TOKEN" in env).toBe(launch.variables === "inherited");
      expect(env.PATH.includes(box.bin)).toBe(launch.path !== "desktop");
    });
  });

  test.skipIf(DEFAULT_AGENTS.includes(agent))("it has no say where it is not selected", async () => {
    const box = sandbox();
    const workspace = new Workspace(box.host);
    const filesOf = (each) => workspace.configuration(each).tables.map(({ file }) => file.path);
    const own = filesOf(agent).filter((path) => !DEFAULT_AGENTS.flatMap(filesOf).includes(path));
    for (const path of own) box.write(path, "{ typo");

    const { changes } = await add(box, stdio({ args: [parseTyped("${A}")] }), {});
    expect(changes.map((change) => change.agent)).toEqual(["claude", "gemini", "codex"]);
    expect(box.data(".mcp.json").mcpServers.s.args).toEqual(["${A}"]);
    const synced = await apply(box, (now) => planSync(now, { scope: "project" }));
    expect(synced).toMatchObject({ changes: [], conflicts: [], skipped: [], errors: [] });
    for (const path of own) expect(box.read(path)).toBe("{ typo");
  });
});
