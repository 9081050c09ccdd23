import { expect, test } from "vitest";
import { encodeVerified } from "../../src/agents/encode-verified.ts";
import { AGENTS } from "../../src/agents/index.ts";
import { parseTyped } from "../../src/model/template.ts";
import { sandbox } from "../support/sandbox.ts";

// mcp-remote's README names a variable in an argument and sets it in the entry, for mcp-remote to fill in.
const proxy = (reference, program = "mcp-remote") => ({
  command: "node",
  args: [program, "--header", `X-Team:${reference}`],
  env: { TEAM: "core" },
});
const CURSOR = ".cursor/mcp.json";
const selecting = (agents, files) => sandbox({ ".mcpctl.json": { agents: ["claude", ...agents] }, ...files });

async function unsetVariables(box) {
  const { findings } = await box.json("doctor --offline");
  return findings.filter(({ rule }) => rule === "variable-unset");
}

function nativeAgents(value) {
  const server = {
    transport: "stdio",
    command: ["server"],
    args: [parseTyped("${TEAM}")],
    env: new Map(value ? [["TEAM", parseTyped(value)]] : []),
    excludeTools: [],
  };
  const isNative = (agent) =>
    !encodeVerified(agent, server, undefined, () => ["mcpctl"], [], "user").obstacle;
  return AGENTS.filter(isNative).map(({ id }) => id);
}

test.each(["core", "team ${OTHER}"])(
  "only agents that pass the reference on are native: TEAM=%s",
  (value) => {
    expect(nativeAgents(value)).toEqual(["claude", "gemini", "qwen"]);
  },
);

test.each(["${TEAM}", "${TEAM},more"])("a variable that is passed on needs no launcher: TEAM=%s", (value) => {
  expect(nativeAgents(value)).toEqual(nativeAgents(undefined));
});

test("sync writes the launcher once, and an edit there leaves the others native", async () => {
  const box = selecting(["cursor", "vscode", "opencode"], {
    ".mcp.json": { mcpServers: { s: proxy("${TEAM}") } },
  });
  await box.mcpctl("sync");
  const entry = box.data(CURSOR).mcpServers.s;
  expect(entry.args).toContain("X-Team:{{TEAM}}");
  expect((await box.json("sync")).changes).toEqual([]);
  expect(await unsetVariables(box)).toEqual([]);

  box.write(CURSOR, { mcpServers: { s: { ...entry, args: [...entry.args, "--debug"] } } });
  await box.mcpctl("sync");
  expect(box.data(".mcp.json").mcpServers.s.args).toEqual([...proxy("${TEAM}").args, "--debug"]);
  expect(box.data(CURSOR).mcpServers.s.command).toBe("mcpctl");
});

test("an editor's own entry keeps its form through sync, set and rename", async () => {
  const own = proxy("${env:TEAM}");
  const box = selecting(["cursor"], { [CURSOR]: { mcpServers: { s: own } } });
  for (const line of ["sync", "set s -e A=1", "rename s t", "sync"])
    expect((await box.mcpctl(line)).code).toBe(0);
  expect(box.data(CURSOR).mcpServers.t).toEqual({ ...own, env: { ...own.env, A: "1" } });
});

test("an edit that gives a forwarded variable a value takes the launcher", async () => {
  const box = selecting(["cursor"]);
  await box.mcpctl("add s -e TEAM -- server ${TEAM}");
  expect(box.data(CURSOR).mcpServers.s.command).toBe("server");
  await box.mcpctl("set s -e TEAM=core");
  expect(box.data(CURSOR).mcpServers.s.command).toBe("mcpctl");
});

test("doctor finds an entry whose agent empties the reference, and its fix changes no other", async () => {
  const box = selecting(["cursor"], {
    ".mcp.json": { mcpServers: { s: proxy("${TEAM}") } },
    [CURSOR]: { mcpServers: { s: proxy("${env:TEAM}") } },
  });
  await box.mcpctl("sync");
  expect(await unsetVariables(box)).toMatchObject([{ agent: "cursor" }]);
  await box.mcpctl("doctor --offline --fix --yes");
  expect(box.data(CURSOR).mcpServers.s.args).toContain("X-Team:{{TEAM}}");
  expect(await unsetVariables(box)).toEqual([]);
  expect((await box.json("sync")).changes).toEqual([]);
  expect(box.data(".mcp.json").mcpServers.s).toEqual(proxy("${TEAM}"));
});

test("doctor says what the launcher does with the reference, not what the agent would", async () => {
  const box = selecting(["codex", "droid", "zed", "copilot"], {
    ".mcp.json": { mcpServers: { s: proxy("${TEAM}", "other-server") } },
  });
  await box.mcpctl("sync");
  const findings = await unsetVariables(box);
  // Copilot fills it in from the entry.
  expect(findings.map(({ agent }) => agent).sort()).toEqual(["claude", "codex", "droid", "zed"]);
  for (const finding of findings) {
    expect(JSON.stringify(finding)).toContain("passes the reference on as text");
    expect(finding.severity).toBe("warning");
  }
});

test("doctor says that the launcher needs a variable that the entry only forwards", async () => {
  const box = selecting(["codex"]);
  await box.mcpctl("add s -a codex -e TEAM -- node ${TEAM}");
  expect(await unsetVariables(box)).toMatchObject([{ agent: "codex", severity: "error" }]);
});
