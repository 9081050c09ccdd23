import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.ts";
import { claude } from "../support/claude.ts";
import { testBridge, testFidelity } from "../support/fidelity.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording, remoteRecorder } from "../support/servers.ts";
import { copilot } from "./copilot.ts";

const agent = { id: "copilot", real: copilot };
const USER_FILE = "~/.copilot/mcp-config.json";

const writingTo =
  (file) =>
  (box, { origin }) => {
    const mcpServers = {
      local: {
        type: "local",
        ...recorder(box, "local", ["$REGION", "${UNSET:-one}"]),
        env: { GIVEN_BARE: "$MY_TOKEN", GIVEN_NAMED: "MY_TOKEN" },
        cwd: "~",
        tools: ["*"],
        excludeTools: ["delete"],
      },
      listed: {
        url: `${origin}/listed/mcp`,
        headers: { Authorization: "Bearer $MY_TOKEN" },
        tools: ["read"],
      },
      events: { type: "sse", url: `${origin}/events/sse`, disabledTools: ["write"] },
    };
    box.write(file, file === USER_FILE ? { mcpServers } : mcpServers);
    return Object.keys(mcpServers);
  };

testFidelity({ ...agent, writeOwn: writingTo(".github/mcp.json") });
testFidelity({ ...agent, scope: "user", writeOwn: writingTo(USER_FILE) });
testBridge(agent);

const started = async (box, real, names, options) => {
  const tools = await real.tools(box, options);
  return names.filter((name) => tools.includes(real.toolName(name, "read")));
};

test("Claude's switches and rules, and Copilot's own, decide what Copilot starts", async () => {
  const box = sandbox();
  const servers = (...names) => ({
    mcpServers: Object.fromEntries(names.map((name) => [name, recorder(box, name)])),
  });
  box.write(".mcp.json", servers("on", "rejected", "off"));
  box.write(".github/mcp.json", servers("hidden"));
  box.write(".mcpctl.json", { pins: { hidden: ["copilot"] } });
  box.write(USER_FILE, servers("mine", "mineOff"));
  box.write(".claude/settings.local.json", {
    disabledMcpjsonServers: ["rejected"],
    permissions: { deny: ["mcp__on__delete"] },
  });
  const names = ["on", "rejected", "off", "hidden", "mine", "mineOff"];
  const active = async () => {
    const entries = names.flatMap((name) => new Workspace(box.host).entries(name));
    return entries
      .filter(({ agent, state }) => agent.id === "copilot" && state === "active")
      .map(({ name }) => name);
  };
  for (const line of ["agents add copilot --yes", "disable off", "disable mineOff --agent copilot"])
    expect((await box.mcpctl(line)).code).toBe(0);
  expect(await started(box, copilot, names)).toEqual(["mine"]);
  expect(await active()).toEqual(["mine"]);

  await box.mcpctl("trust --yes -a claude -a copilot");
  const tools = await copilot.tools(box);
  expect(names.filter((name) => tools.includes(`${name}-read`))).toEqual(["on", "mine"]);
  expect(tools).not.toContain("on-delete");
  expect(await active()).toEqual(["on", "mine"]);

  await box.mcpctl("enable off");
  expect(await started(box, copilot, names)).toEqual(["on", "off", "mine"]);
});

test("after the steps that doctor advises, Copilot no longer offers a tool that Claude hides", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["claude"] },
    ".claude/settings.json": { permissions: { deny: ["mcp__s__delete"] } },
  });
  box.write(".mcp.json", { mcpServers: { s: recorder(box, "s") } });
  box.write("~/.copilot/config.json", { trustedFolders: [box.project] });
  expect(await copilot.tools(box)).toContain("s-delete");

  await box.mcpctl("trust --revoke -a copilot");
  const { findings } = await box.json("doctor --offline");
  const { hint } = findings.find(({ rule }) => rule === "unselected-reader");
  await box.mcpctl(/`mcpctl (agents add .+?)`/.exec(hint)[1]);
  await box.mcpctl("trust --yes");
  const tools = await copilot.tools(box);
  expect(tools).toContain("s-read");
  expect(tools).not.toContain("s-delete");
});

test("an entry that was written for Copilot in .mcp.json keeps its meaning, and gains it in Claude", async () => {
  const box = sandbox();
  const env = { TOKEN: "t0ken" };
  box.write(".mcp.json", {
    mcpServers: { s: { ...recorder(box, "s"), env: { GIVEN: "$TOKEN" }, cwd: box.home } },
  });
  await box.mcpctl("agents add copilot --yes");
  await box.mcpctl("trust --yes -a claude -a copilot");
  for (const real of [copilot, claude]) {
    box.write("../s.json", {});
    await real.tools(box, { env });
    expect(recording(box, "s")).toMatchObject({ cwd: box.home, env: { GIVEN: "t0ken" } });
  }
});

test("a URL that starts with a reference connects, and a withheld token is reported", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "copilot"] } });
  const env = { BASE: (await remoteRecorder()).origin, GITHUB_TOKEN: "t0ken" };
  const { command, args } = recorder(box, "s");
  box.write(".mcp.json", { mcpServers: { based: { type: "http", url: "${BASE}/based/mcp" } } });
  await box.mcpctl("sync", { env });
  const added = await box.mcpctl(["add", "s", "-e", "GIVEN=${GITHUB_TOKEN}", "--", command, ...args], {
    env,
  });
  expect(added.stdout).toContain("keeps GITHUB_TOKEN from its servers");
  await box.mcpctl("trust --yes -a claude -a copilot");

  expect(await started(box, copilot, ["based", "s"], { env })).toEqual(["based", "s"]);
  expect(recording(box, "s").env.GIVEN).toBe("${GITHUB_TOKEN}");
  const { findings } = await box.json("doctor -a copilot", { env });
  expect(findings.map(({ rule }) => rule)).toEqual(["copilot-withheld-variable"]);
});
