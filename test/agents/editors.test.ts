import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findGemini } from "../../src/bridge/gemini/program.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { AGENT_BIN, sandbox } from "../support/sandbox.ts";
import { recorder, recording } from "../support/servers.ts";

// These editors cannot run here, so the expected entries follow their makers' docs.
const FILES = {
  cursor: ".cursor/mcp.json",
  kiro: ".kiro/settings/mcp.json",
  antigravity: ".agents/mcp_config.json",
  claude: ".mcp.json",
};
const EDITORS = ["cursor", "kiro", "antigravity"];
const URL = "https://example.test/mcp";
const SECRET = "Zq8vN3xT7bLw2KpR9sYd";

/** A project that selects Claude Code and the editors, with server `s` in some of them. */
function project(entries = {}, agents = ["claude", ...EDITORS]) {
  const files = Object.entries(entries).map(([id, s]) => [FILES[id], { mcpServers: { s } }]);
  return sandbox({ ".mcpctl.json": { agents }, ...Object.fromEntries(files) });
}

const entry = (box, id, name = "s") =>
  box.exists(FILES[id]) ? box.data(FILES[id]).mcpServers?.[name] : undefined;

test("each editor gets a remote server in its own words, and a second sync writes nothing", async () => {
  const box = project({ claude: { type: "http", url: URL, headers: { "X-Team": "${TEAM}" } } });
  const { stdout } = await box.mcpctl("sync");
  expect(entry(box, "cursor")).toEqual({ url: URL, headers: { "X-Team": "${env:TEAM}" } });
  expect(entry(box, "kiro")).toEqual({ url: URL, headers: { "X-Team": "${TEAM}" } });
  expect(entry(box, "antigravity").command).toBe("mcpctl");
  expect(stdout).toContain("Kiro passes on TEAM only once approved");
  expect(stdout).toContain("Antigravity does not see your shell's TEAM");
  expect((await box.json("sync")).changes).toEqual([]);
});

test.each([
  ["cursor", { url: "https://example.test/sse" }, "sse"],
  ["cursor", { url: URL, type: "sse" }, "sse"],
  ["kiro", { url: URL, type: "streamable-http" }, "http"],
  ["antigravity", { serverUrl: URL }, "http"],
])("%s's %j is %s", async (id, given, type) => {
  const box = project({ [id]: given });
  await box.mcpctl("sync");
  expect(entry(box, "claude").type).toBe(type);
});

test("Kiro reaches plain HTTP on another host through the launcher", async () => {
  const box = project();
  await box.mcpctl("add s http://intranet.test/mcp");
  await box.mcpctl("add near http://localhost:1/mcp");
  expect(entry(box, "kiro").command).toBe("mcpctl");
  expect(entry(box, "kiro", "near")).toEqual({ url: "http://localhost:1/mcp" });
});

test.each([
  ["cursor", { command: "c", args: ["file://${workspaceFolder}/a"] }, "${workspaceFolder}"],
  ["cursor", { command: "c", args: ["${workspaceFolderBasename}"] }, "${workspaceFolderBasename}"],
  ["cursor", { command: "c", env: { K: "${input:key}" } }, "${input:key}"],
  ["cursor", { command: "c", envFile: ".env" }, "envFile"],
  ["cursor", { command: "c", disabled: true }, "disabled"],
  ["cursor", { url: URL, auth: { CLIENT_ID: "id", CLIENT_SECRET: SECRET } }, "auth"],
  ["kiro", { command: "c", cwd: "/srv" }, "cwd"],
  ["kiro", { url: URL, oauth: { clientId: "id", clientSecret: SECRET } }, "oauth"],
  ["antigravity", { command: "c", excludeTools: ["drop"] }, "excludeTools"],
  ["antigravity", { serverUrl: URL, oauth: { clientId: "id", clientSecret: SECRET } }, "oauth"],
  ["antigravity", { serverUrl: URL, authProviderType: "google_credentials" }, "authProviderType"],
])("%s keeps %j to itself, and says why", async (id, given, cause) => {
  const box = project({ [id]: given });
  await box.mcpctl("add other -a claude -- other");
  const { skipped } = await box.json("sync");
  expect(entry(box, id)).toEqual(given);
  expect(entry(box, id, "other").command).toBe("other");
  expect(entry(box, "claude")).toBeUndefined();
  expect(skipped[0].reason).toContain(cause);
});

test.each([
  ["cursor", { url: URL, auth: { CLIENT_ID: "id", CLIENT_SECRET: SECRET } }],
  ["kiro", { url: URL, oauth: { clientId: "id", clientSecret: SECRET } }],
  ["antigravity", { serverUrl: URL, oauth: { clientId: "id", clientSecret: SECRET } }],
])("%s's client secret is neither shown nor imported", async (id, given) => {
  const box = project({ [id]: given });
  const imports = `import --from ${FILES[id]} --scope user`;
  for (const command of ["list --json", "get s", "get s --json", "remove s --dry-run", imports]) {
    const { stdout, stderr } = await box.mcpctl(command);
    expect(stdout + stderr).not.toContain(SECRET);
  }
  expect(box.exists("~/.gemini/settings.json")).toBe(false);
  expect(box.exists("~/.claude.json")).toBe(false);
});

test("a client secret in Antigravity's user file does not pass for Gemini CLI's", async () => {
  const file = "~/.gemini/config/mcp_config.json";
  const box = sandbox({ [file]: { mcpServers: { s: { serverUrl: URL, oauth: { clientSecret: SECRET } } } } });
  const { skipped } = await box.json(`import --from ${box.path(file)} --scope user -a gemini`);
  expect(skipped[0].reason).toContain("Antigravity only");
});

test("text that an editor would expand stays text", async () => {
  const box = project({}, ["codex", "cursor"]);
  box.write(".codex/config.toml", '[mcp_servers.s]\ncommand = "c"\nargs = ["${userHome}"]\n');
  await box.mcpctl("sync");
  expect(entry(box, "cursor").args).toEqual(["run", "--", "c", "{{$}}{userHome}"]);
});

test("Cursor's own variable is never written as one of the environment", async () => {
  const box = project({ claude: { command: "c", args: ["${workspaceFolder}/a"] } }, ["claude", "cursor"]);
  const { skipped } = await box.json("sync");
  expect(skipped[0].reason).toContain("no variable of the environment");
  expect(entry(box, "cursor")).toBeUndefined();
});

test("--trust approves the tools in Kiro, and says where it cannot", async () => {
  const box = project();
  const { stdout } = await box.mcpctl("add s --trust -- c");
  expect(entry(box, "kiro").autoApprove).toEqual(["*"]);
  expect(stdout).toContain("An entry cannot approve tools in Cursor");
});

describe("relative paths", () => {
  test.each([
    [{ command: "node", args: ["dist/server.js"] }, "${workspaceFolder}"],
    [{ command: "srv", cwd: "tools" }, "${workspaceFolder}/tools"],
  ])("%j starts from the project in Cursor, and is skipped in the others", async (given, directory) => {
    const box = project();
    const { skipped } = await box.json(["add-json", "s", JSON.stringify(given)]);
    expect(entry(box, "cursor").args.slice(0, 4)).toEqual(["run", "--cwd", directory, "--"]);
    expect(skipped.map(({ agent }) => agent)).toEqual(["kiro", "antigravity"]);
    expect(skipped[0].reason).toContain("relative path");
    expect((await box.json("sync")).changes).toEqual([]);
  });

  test("an entry that has one already still takes a restriction", async () => {
    const box = project({ kiro: { command: "node", args: ["./s.js"] } }, ["claude", "kiro"]);
    await box.mcpctl("sync");
    await box.mcpctl("tools s --exclude drop");
    expect(entry(box, "kiro")).toEqual({ command: "node", args: ["./s.js"], disabledTools: ["drop"] });
  });
});

test("hidden tools travel, and auto-approval does not", async () => {
  const box = project({ kiro: { command: "c", disabledTools: ["drop"], autoApprove: ["*"] } });
  await box.mcpctl("sync");
  expect(entry(box, "antigravity")).toEqual({ command: "c", disabledTools: ["drop"] });
  expect(entry(box, "cursor").args).toEqual(["run", "--exclude-tool", "drop", "--", "c"]);
  expect(box.data(".claude/settings.json").permissions).toEqual({ deny: ["mcp__s__drop"] });
});

test.each(["kiro", "antigravity"])("a server that is off in %s starts nowhere else", async (id) => {
  const box = project({ [id]: { command: "c", disabled: true } });
  expect((await box.json("sync")).changes).toEqual([]);
});

test("disable, enable, remove and undo work, and disable points to Cursor's own switch", async () => {
  const box = project();
  await box.mcpctl("add s -- c");
  const { skipped } = await box.json("disable s");
  expect(skipped).toMatchObject([
    { agent: "cursor", reason: expect.stringContaining("own list of servers") },
  ]);
  expect(entry(box, "kiro").disabled).toBe(true);
  expect(entry(box, "antigravity").disabled).toBe(true);
  await box.mcpctl("enable s");
  await box.mcpctl("remove s");
  expect(EDITORS.flatMap((id) => entry(box, id) ?? [])).toEqual([]);
  await box.mcpctl("undo");
  expect(entry(box, "kiro")).toEqual({ command: "c" });
});

test.each(EDITORS)("%s's project entries hold no path of this machine", async (id) => {
  const box = project({}, ["claude", id]);
  await box.mcpctl("add gemini");
  await box.mcpctl("add s -- c ${A:-a}");
  expect(entry(box, id, "gemini").command).toBe("mcpctl");
  expect(entry(box, id).command).toBe("mcpctl");
  expect(box.read(FILES[id])).not.toContain(box.root);
  expect(await box.json("sync")).toMatchObject({ changes: [], conflicts: [], skipped: [] });
});

test.each([...EDITORS, "vscode", "zed"])(
  "the user's bridge in %s starts without the shell's PATH, and is in sync with Claude Code's",
  async (id) => {
    const box = sandbox();
    box.write(new Workspace(box.host).settingsFile("user").path, { agents: ["claude", id] });
    expect((await box.mcpctl("add gemini --scope user")).code).toBe(0);
    expect(await box.json("sync --scope user")).toMatchObject({ changes: [], conflicts: [], skipped: [] });
    expect((await box.mcpctl("add gemini --scope user")).stdout).toContain("already there");

    const { raw } = new Workspace(box.host).entries("gemini", {}).find(({ agent }) => agent.id === id);
    const carried = Object.entries(raw.env).filter(([key]) => key.startsWith("MCPCTL_ENV_"));
    const env = { ...Object.fromEntries(carried), PATH: box.path("nowhere") };
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "t", version: "1" },
    };
    const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`;
    expect((await box.run(raw.command, raw.args, { env, input })).stdout).toContain('"serverInfo"');
  },
);

test("the bridge finds a Gemini CLI that lies beside Node, off the desktop's PATH", () => {
  const { host } = sandbox();
  const program = { ...host.program, node: join(AGENT_BIN, "node") };
  expect(findGemini({ ...host, env: { PATH: "" }, program })).toBe(join(AGENT_BIN, "gemini"));
});

test("a reference that Kiro left as text counts as unset in the launcher", async () => {
  const box = project({}, ["kiro"]);
  await box.mcpctl("add s -- printf ${PORT:-5432}");
  const { command, args, env } = entry(box, "kiro");
  expect(env).toEqual({ PORT: "${PORT}" });
  expect((await box.run(command, args, { env })).stdout).toBe("5432");
});

test("doctor accepts Cursor's own variables, and warns of a command that only the shell finds", async () => {
  const box = project({}, ["cursor"]);
  const env = { PATH: box.bin };
  box.write("../bin/only-here", "");
  await box.run("chmod", ["+x", `${box.bin}/only-here`]);
  box.write(FILES.cursor, { mcpServers: { s: { command: "only-here", args: ["${workspaceFolder}"] } } });
  const { findings } = await box.json("doctor -a cursor", { env });
  expect(findings.map(({ rule }) => rule)).not.toContain("reference-literal");
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: "command-not-found", severity: "warning" }),
  );
});

test.each(EDITORS)("doctor does not start what a stranger's %s file names", async (id) => {
  const box = project({}, [id]);
  box.write(FILES[id], { mcpServers: { s: recorder(box) } });
  await box.mcpctl("doctor");
  expect(recording(box)).toBeUndefined();
});

test.each(EDITORS)("%s's file does not make its folder a project", async (id) => {
  const box = sandbox({ [`sub/${FILES[id]}`]: "{ typo", [FILES[id]]: "{ typo" });
  expect((await box.mcpctl("add s -- c", { cwd: "sub" })).code).toBe(0);
  expect(entry(box, "claude").command).toBe("c");
});

describe("a snippet's ${workspaceFolder}", () => {
  const paste = (box, given) => box.mcpctl(["add-json", "s", JSON.stringify(given), "-a", "gemini"]);

  test.each([
    ["${workspaceFolder}", ".", "./data"],
    ["${workspaceFolder}/tools/db", "./tools/db", "../../data"],
    ["tools", "tools", "../data"],
  ])("leads back from the directory %s", async (given, cwd, path) => {
    const box = sandbox();
    const data = "${workspaceFolder}/data";
    await paste(box, { command: "c", cwd: given, args: [`--in=${data}`], env: { D: data } });
    const { s } = box.data(".gemini/settings.json").mcpServers;
    expect(s).toEqual({ command: "c", cwd, args: [`--in=${path}`], env: { D: path } });
  });

  test.each([
    [{ command: "c", cwd: "/srv", args: ["${workspaceFolder}"] }, "no relative path"],
    [{ command: "c", cwd: "${workspaceFolder}/..", args: ["${workspaceFolder}"] }, "no relative path"],
    [{ command: "c", args: ["file://${workspaceFolder}/a"] }, "no relative path"],
    [{ command: "c", args: ["${workspaceFolder}-old"] }, "no relative path"],
    [{ url: URL, headers: { Root: "${workspaceFolder}" } }, "no relative path"],
    [{ command: "c", envFile: "${workspaceFolder}/.env" }, "envFile"],
  ])("%j is not added", async (given, cause) => {
    const box = sandbox();
    const { stdout, stderr } = await paste(box, given);
    expect(stdout + stderr).toContain(cause);
    expect(box.exists(".gemini/settings.json")).toBe(false);
  });
});

describe("an entry that works in one agent only", () => {
  async function withEnvFile() {
    const box = project({}, ["claude", "cursor"]);
    await box.mcpctl("add s -- srv v1");
    box.write(FILES.cursor, { mcpServers: { s: { ...entry(box, "cursor"), envFile: ".env" } } });
    expect((await box.mcpctl("sync")).code).toBe(0);
    return box;
  }

  test("fails the check while a restriction cannot reach it", async () => {
    const box = await withEnvFile();
    box.write(".claude/settings.json", { permissions: { deny: ["mcp__s__drop"] } });
    await box.mcpctl("sync");
    expect(await box.json("sync --check")).toMatchObject({ code: 1, skipped: [{ agent: "cursor" }] });
  });

  test("is named when an edit passes it by", async () => {
    const box = project({}, ["claude", "cursor", "kiro"]);
    await box.mcpctl("add s -- srv v1");
    box.write(FILES.cursor, { mcpServers: { s: { ...entry(box, "cursor"), envFile: ".env" } } });
    box.write(FILES.claude, { mcpServers: { s: { command: "srv", args: ["v2"] } } });
    expect(await box.json("sync")).toMatchObject({
      code: 1,
      skipped: [{ agent: "cursor", code: "agent-only" }],
    });
  });

  test("is pruned with the rest", async () => {
    const box = project({}, ["claude", "cursor", "kiro"]);
    await box.mcpctl("add s -- srv v1");
    box.write(FILES.cursor, { mcpServers: { s: { ...entry(box, "cursor"), envFile: ".env" } } });
    box.write(FILES.claude, { mcpServers: {} });
    await box.mcpctl("sync --prune");
    expect(entry(box, "cursor")).toBeUndefined();
  });

  test("gets a restriction where its agent can hold one", async () => {
    const own = { type: "http", url: URL, headersHelper: "./headers.sh" };
    const box = project({ claude: own, kiro: { url: URL, disabledTools: ["drop"] } }, ["claude", "kiro"]);
    expect((await box.mcpctl("sync")).code).toBe(0);
    expect(box.data(".claude/settings.json").permissions.deny).toEqual(["mcp__s__drop"]);
    expect(entry(box, "claude")).toEqual(own);
    expect((await box.json("sync")).changes).toEqual([]);
  });
});

test.each(["remove", "disable"])("%s names the copy in an agent that is not selected", async (command) => {
  const box = project({ claude: { command: "srv" }, cursor: { command: "srv" } }, ["claude"]);
  expect((await box.mcpctl(`${command} s`)).stdout).toContain("s stays as it is in Cursor");
});

test("list names the scope that an agent is not selected for", async () => {
  const box = project({ cursor: { command: "c" } });
  box.write("~/.cursor/mcp.json", { mcpServers: { mine: { command: "c" } } });
  box.write("~/.config/mcpctl/settings.json", { agents: ["claude"] });
  expect((await box.mcpctl("list")).stdout).toContain("Cursor is not selected for user scope, and has mine.");
});
