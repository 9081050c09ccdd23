import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { claude } from "./claude.ts";
import { sandbox } from "./sandbox.ts";
import { recorder, recording, remoteRecorder, TOOLS } from "./servers.ts";

/*
 * The promise to every agent that can be run: a server synced from Claude Code, and one synced back to it, get
 * the same from both programs.
 *
 * A driver has `tools(box, { env })` and `toolName(server, tool)`, as in agents.ts. The agent's own trust is
 * left to `mcpctl trust`.
 */

const ARGS = ["two words", `"double" 'single'`, "", "back\\slash", "é世", "1.10"];
const ENV = { MY_TOKEN: "t0ken", REGION: "eu west" };

/** All that the servers got from one start of an agent, and the tools that its model was offered. */
async function observe(box, real, names, remote) {
  for (const name of names) box.write(`../${name}.json`, {});
  remote.requests.length = 0;
  // An agent that took `$word` for a reference would put this in its place.
  const offered = await real.tools(box, { env: { ...ENV, word: "WRONG" } });

  return Object.fromEntries(
    names.map((name) => {
      const tools = TOOLS.filter((tool) => offered.includes(real.toolName(name, tool)));
      const { args, cwd, env = {} } = recording(box, name);
      const endpoint = new RegExp(`^/${name}/(?:mcp|sse)(?:\\?|$)`);
      // An agent may also look for OAuth there, with no header of the entry's.
      const request = remote.requests.find(
        ({ url, headers }) => endpoint.test(url) && headers.accept?.includes("text/event-stream"),
      );
      const own = (values, pattern) =>
        Object.fromEntries(Object.entries(values).filter(([key]) => pattern.test(key)));
      if (!request) return [name, { tools, args, cwd, env: own(env, /^GIVEN_/) }];
      return [
        name,
        { tools, url: request.url, headers: own(request.headers, /^(?:authorization|x-given-)/) },
      ];
    }),
  );
}

function claudeServers(box, { origin }) {
  const stdio = (name, args = [], env = undefined) => ({ ...recorder(box, name, args), env });
  const headers = { Authorization: "Bearer ${MY_TOKEN}", "X-Given-Text": "a b" };
  return {
    plain: stdio("plain", ARGS, { GIVEN_TEXT: `a "b" c`, GIVEN_EMPTY: "", GIVEN_NAME: "HOME" }),
    renamed: stdio("renamed", ["--region=${REGION}"], { GIVEN_TOKEN: "${MY_TOKEN}" }),
    defaults: stdio("defaults", ["${UNSET:-one}"], { GIVEN_A: "${UNSET:-two}", GIVEN_B: "${REGION:-no}" }),
    dollar: stdio("dollar", ["pa$word", "{env:word}"], { GIVEN_PRICE: "pa$word" }),
    excluded: stdio("excluded"),
    http: { type: "http", url: `${origin}/http/mcp?q=a%2Fb`, headers },
    literal: { type: "http", url: `${origin}/literal/mcp`, headers: { "X-Given-Price": "pa$word" } },
    sse: { type: "sse", url: `${origin}/sse/sse`, headers },
  };
}

/**
 * `id` is the agent's, and `real` its driver. `writeOwn(box, remote)` writes servers into the agent's file as
 * its users would, with `recorder(box, name)` or the URL `${remote.origin}/${name}/mcp` or `…/sse`, and returns their names.
 */
export function testFidelity({ id, real, scope = "project", writeOwn }) {
  async function selecting() {
    const box = sandbox();
    mkdirSync(box.path("sub"));
    expect((await box.mcpctl(`agents add ${id} --scope ${scope} --yes`)).code).toBe(0);
    return { box, remote: await remoteRecorder() };
  }

  async function syncAndCompare(box, names, remote) {
    const synced = await box.json(`sync --scope ${scope} --yes`, { env: ENV });
    expect(synced).toMatchObject({ code: 0, conflicts: [], skipped: [] });
    // An agent that is not on PATH counts as not installed, and is trusted only by name.
    const trusting = real.needsTrust ? ` --agent claude --agent ${id}` : "";
    if (scope === "project") expect((await box.mcpctl(`trust --yes${trusting}`, { env: ENV })).code).toBe(0);

    const inClaude = await observe(box, claude, names, remote);
    expect(await observe(box, real, names, remote)).toEqual(inClaude);
    expect((await box.json(`sync --scope ${scope}`, { env: ENV })).changes).toEqual([]);
    return inClaude;
  }

  test(`servers synced from Claude Code get the same from ${id}, in ${scope} scope`, async () => {
    const { box, remote } = await selecting();
    const mcpServers = claudeServers(box, remote);
    const isProject = scope === "project";
    box.write(isProject ? ".mcp.json" : "~/.claude.json", { mcpServers });
    box.write(`${isProject ? "" : "~/"}.claude/settings.json`, {
      permissions: { deny: ["mcp__excluded__delete"] },
    });
    // Claude's own entries have no allow-list and no directory.
    const add = (name, ...options) => {
      const { command, args } = recorder(box, name);
      return box.mcpctl(["add", name, "-s", scope, "-a", "claude", ...options, "--", command, ...args]);
    };
    expect((await add("allowed", "--include-tools", "read")).code).toBe(0);
    expect((await add("elsewhere", "--server-cwd", box.path("sub"))).code).toBe(0);

    const got = await syncAndCompare(box, [...Object.keys(mcpServers), "allowed", "elsewhere"], remote);
    expect(got).toMatchObject({
      plain: { tools: TOOLS, args: ARGS, env: { GIVEN_NAME: "HOME", GIVEN_EMPTY: "" } },
      renamed: { args: ["--region=eu west"], env: { GIVEN_TOKEN: "t0ken" } },
      defaults: { args: ["one"], env: { GIVEN_A: "two", GIVEN_B: "eu west" } },
      dollar: { args: ["pa$word", "{env:word}"], env: { GIVEN_PRICE: "pa$word" } },
      excluded: { tools: ["read", "write", "files.search"] },
      allowed: { tools: ["read"] },
      elsewhere: { cwd: box.path("sub") },
      http: { tools: TOOLS, url: "/http/mcp?q=a%2Fb", headers: { authorization: "Bearer t0ken" } },
      literal: { headers: { "x-given-price": "pa$word" } },
      sse: { tools: TOOLS, headers: { authorization: "Bearer t0ken" } },
    });
  });

  test(`${id} leaves an argument's reference to the entry's own variable to the server, in ${scope} scope`, async () => {
    const { box, remote } = await selecting();
    // Zed names a tool after its server only when two servers have it.
    const names = ["proxy", "twin"];
    for (const name of names) {
      const { command, args } = recorder(box, name, ["X-Region:${GIVEN_HEADER}"]);
      await box.mcpctl(["add", name, "-s", scope, "-e", "GIVEN_HEADER=in ${REGION}", "--", command, ...args]);
    }

    const { proxy } = await syncAndCompare(box, names, remote);
    expect(proxy).toMatchObject({ args: ["X-Region:${GIVEN_HEADER}"], env: { GIVEN_HEADER: "in eu west" } });
  });

  test(`servers synced from ${id} get the same from Claude Code, in ${scope} scope`, async () => {
    const { box, remote } = await selecting();
    const names = writeOwn(box, remote);

    const got = await syncAndCompare(box, names, remote);
    expect(names.filter((name) => got[name].tools.length === 0)).toEqual([]);
  });
}

/** `mcpctl add gemini` gives the agent the bridge's tools. */
export function testBridge({ id, real, scope = "project" }) {
  test(`${id} starts the Gemini bridge`, async () => {
    const box = sandbox();
    expect((await box.mcpctl(`add gemini --agent ${id} --scope ${scope}`)).code).toBe(0);
    await box.mcpctl(`trust --agent ${id} --yes`);
    expect(await real.tools(box)).toContain(real.toolName("gemini", "gemini_chat"));
  });
}
