import { chmodSync, renameSync, symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { configLocation } from "../../src/agents/claude-desktop.ts";
import { serversIn } from "../support/configs.ts";
import { MCPCTL, sandbox } from "../support/sandbox.ts";
import { RECORDER, recorder, recording, remoteRecorder } from "../support/servers.ts";

const FILE = "claude_desktop_config.json";
const CONFIG = `~/.config/Claude/${FILE}`;

/** Starts an entry as a desktop app does: with none of the shell's variables, and no useful PATH. */
async function toolsOf(box, name) {
  const { command, args, env } = box.data(CONFIG).mcpServers[name];
  const client = new Client({ name: "desktop", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command,
      args,
      cwd: box.root,
      env: { HOME: box.home, PATH: "/nowhere", ...env },
    }),
  );
  return (await client.listTools()).tools.map((tool) => tool.name);
}

test("the bridge starts without the shell, and takes its key from the secret store", async () => {
  const box = sandbox();
  const env = { GEMINI_API_KEY: "hunter2hunter2", GOOGLE_CLOUD_PROJECT: "mine" };
  const { stdout } = await box.mcpctl("add gemini --agent claude-desktop", { env });
  expect(stdout).toContain("mcpctl secret set GEMINI_API_KEY");
  expect(box.data(CONFIG).mcpServers.gemini).toEqual({
    command: process.execPath,
    args: [MCPCTL, "serve", "gemini"],
    env: { PATH: box.env.PATH, GOOGLE_CLOUD_PROJECT: "mine", METADATA_SERVER_DETECTION: "none" },
  });
  const tools = await toolsOf(box, "gemini");
  expect(tools).not.toEqual([]);

  await box.mcpctl("secret set GEMINI_API_KEY", { input: env.GEMINI_API_KEY });
  await box.mcpctl("add gemini --agent claude-desktop --force", { env });
  expect(box.read(CONFIG)).toContain("{{secret:GEMINI_API_KEY}}");
  expect(await toolsOf(box, "gemini")).toEqual(tools);
});

test("its entry of the bridge is in sync with the other agents'", async () => {
  const box = sandbox();
  await box.mcpctl("agents add claude claude-desktop --scope user --yes");
  await box.mcpctl("add gemini --scope user");
  expect(await box.json("sync --yes")).toMatchObject({ changes: [], conflicts: [], skipped: [], code: 0 });
  expect(await toolsOf(box, "gemini")).not.toEqual([]);
  expect(await box.json("add gemini --scope user")).toMatchObject({ changes: [], code: 0 });
});

test("the bridge gets its key there when the selection names it, too", async () => {
  const box = sandbox({ "~/.config/mcpctl/settings.json": { agents: ["codex", "claude-desktop"] } });
  const env = { GEMINI_API_KEY: "hunter2hunter2" };
  await box.mcpctl("secret set GEMINI_API_KEY", { input: env.GEMINI_API_KEY });
  await box.mcpctl("add gemini --scope user", { env });
  expect(box.read(CONFIG)).toContain("{{secret:GEMINI_API_KEY}}");
  for (const line of ["sync -s user", "add gemini --scope user --force"])
    expect(await box.json(line, { env })).toMatchObject({ code: 0, changes: [], skipped: [] });
});

test("a URL, a filter and a working directory go through the launcher", async () => {
  const box = sandbox({ "sub/x": "" });
  const remote = await remoteRecorder();
  const { args } = recorder(box);
  await box.mcpctl(`add web ${remote.http} -a claude-desktop --include-tools read`);
  await box.mcpctl([
    "add",
    "local",
    "-a",
    "claude-desktop",
    "--server-cwd",
    box.path("sub"),
    "--exclude-tools",
    "write,delete",
    "--",
    process.execPath,
    ...args,
  ]);
  expect(await toolsOf(box, "web")).toEqual(["read"]);
  expect(await toolsOf(box, "local")).toEqual(["read", "files.search"]);
  expect(recording(box).cwd).toBe(box.path("sub"));
});

test.each([
  ["a command", () => ({ command: "serve" }), "serve is only on"],
  ["an interpreter", (box) => ({ command: box.path("../bin/serve") }), "needs own-node, which is only on"],
  [
    "a command behind the launcher",
    () => ({ command: process.execPath, args: [MCPCTL, "run", "--include-tool", "read", "--", "serve"] }),
    "serve is only on",
  ],
])("doctor finds and cures %s that needs the shell's PATH", async (_what, entryIn, message) => {
  const box = sandbox({ "../bin/serve": `#!/usr/bin/env own-node\nimport(${JSON.stringify(RECORDER)});\n` });
  chmodSync(box.path("../bin/serve"), 0o755);
  symlinkSync(process.execPath, box.path("../bin/own-node"));
  const { command, args = [] } = entryIn(box);
  box.write(CONFIG, { mcpServers: { s: { command, args: [...args, box.path("../recorder.json")] } } });
  const errors = async () =>
    (await box.json("doctor -a claude-desktop")).findings.filter(({ severity }) => severity === "error");

  expect(await errors()).toMatchObject([
    { rule: "command-not-found", message: expect.stringContaining(message) },
  ]);
  await box.mcpctl("doctor -a claude-desktop --fix --yes");
  expect(await errors()).toEqual([]);
  expect(await toolsOf(box, "s")).toContain("read");
});

test("add writes the PATH that a command needs, for this agent alone", async () => {
  const box = sandbox({ "../bin/serve": `#!/usr/bin/env node\nimport(${JSON.stringify(RECORDER)});\n` });
  chmodSync(box.path("../bin/serve"), 0o755);
  const line = `add s -s user -a claude-desktop,codex -- serve ${box.path("../recorder.json")}`;
  await box.mcpctl(line);
  expect(await toolsOf(box, "s")).toContain("read");
  expect(serversIn(box, "codex", "user").s.command).toBe("serve");
  expect(await box.json(line)).toMatchObject({ code: 0, changes: [] });
});

/** A machine whose shell alone finds `serve`, in the folder of one of its versions. */
function withOwnProgram(agents) {
  const box = sandbox({
    "~/v1/serve": `#!${process.execPath}\nimport(${JSON.stringify(RECORDER)});\n`,
    "~/.config/mcpctl/settings.json": { agents },
  });
  chmodSync(box.path("~/v1/serve"), 0o755);
  const shell = (version) => ({ env: { PATH: `${box.path(`~/${version}`)}:${box.env.PATH}` } });
  return { box, shell, command: `serve ${box.path("../recorder.json")}` };
}

test.each([
  ["add", ["codex", "claude-desktop"], "", "sync -s user"],
  ["add with a filter", ["codex", "claude-desktop"], "--exclude-tools write ", "sync -s user"],
  ["sync", ["codex"], "", "agents add claude-desktop -s user --yes"],
])("the PATH that %s gives it reaches no other agent", async (_case, agents, flags, then) => {
  const { box, shell, command } = withOwnProgram(agents);
  for (const line of [`add s -s user ${flags}-- ${command}`, then]) await box.mcpctl(line, shell("v1"));
  expect(await toolsOf(box, "s")).toContain("read");
  expect(await box.json("sync -s user")).toMatchObject({ code: 0, changes: [] });
  expect(await box.json("doctor -a claude-desktop")).toMatchObject({ code: 0, findings: [] });

  // An edit from a shell that lacks the program keeps what works.
  await box.mcpctl("set s -e A=1");
  expect(await toolsOf(box, "s")).toContain("read");
  await box.mcpctl("import --from claude-desktop --scope project -a gemini");
  await box.mcpctl(["import", "--from", box.path(CONFIG), "-a", "codex"]);
  for (const entry of [
    serversIn(box, "codex", "user").s,
    serversIn(box, "gemini").s,
    serversIn(box, "codex").s,
  ])
    expect([entry.command, entry.env]).toEqual(["serve", { A: "1" }]);
});

test("a project's entry cannot pass for another command in that way", async () => {
  const s = { command: "/other/serve", env: { PATH: "/other", MCPCTL_COMMAND: "serve" } };
  const box = sandbox({ ".mcp.json": { mcpServers: { s } } });
  expect((await box.mcpctl("get s")).stdout).toContain("/other/serve");
});

test("it gets the shell's program where the system has another of that name", async () => {
  const { box, shell } = withOwnProgram(["claude-desktop"]);
  renameSync(box.path("~/v1/serve"), box.path("~/v1/env"));
  await box.mcpctl("add s -s user -- env", shell("v1"));
  expect(box.data(CONFIG).mcpServers.s.command).toBe(box.path("~/v1/env"));
});

test("a bridge that sync brings gets the PATH on which Gemini CLI is", async () => {
  const box = sandbox({ "~/.config/mcpctl/settings.json": { agents: ["codex"] } });
  for (const line of ["add gemini -s user", "agents add claude-desktop -s user --yes"])
    await box.mcpctl(line);
  expect(await toolsOf(box, "gemini")).not.toEqual([]);
  expect(box.data(CONFIG).mcpServers.gemini.env.MCPCTL_ENV_PATH).toContain(box.bin);
  expect((await box.mcpctl("add gemini --agent claude-desktop")).code).toBe(0);
  expect(box.data(CONFIG).mcpServers.gemini.args).toEqual([MCPCTL, "serve", "gemini"]);
  expect(await box.json("sync -s user")).toMatchObject({ code: 0, changes: [] });
});

test.each([{ GEMINI_API_KEY: "mine" }, {}])(
  "a bridge written by hand with %j stays until --force",
  async (env) => {
    const gemini = { command: process.execPath, args: [MCPCTL, "serve", "gemini"], env };
    const box = sandbox({ [CONFIG]: { mcpServers: { gemini } } });
    expect(await box.json("add gemini --agent claude-desktop")).toMatchObject({ code: 1, changes: [] });
  },
);

test("doctor follows a program that an upgrade has moved", async () => {
  const { box, shell, command } = withOwnProgram(["claude-desktop"]);
  await box.mcpctl(`add s -s user -- ${command}`, shell("v1"));
  renameSync(box.path("~/v1"), box.path("~/v2"));
  expect((await box.mcpctl("doctor --fix --yes", shell("v2"))).code).toBe(0);
  expect(await toolsOf(box, "s")).toContain("read");
});

test.each([
  ["add", "gemini", ["add gemini -a claude-desktop"]],
  ["add, with a stored key,", "gemini", ["secret set GEMINI_API_KEY", "add gemini -a claude-desktop"]],
  ["sync", "gemini", ["add gemini -s user", "agents add claude-desktop -s user --yes"]],
  ["add", "own-node", ["add s -a claude-desktop -- serve"]],
])("doctor renews the PATH that %s wrote, once %s has left it", async (_case, program, lines) => {
  const box = sandbox({
    "~/.config/mcpctl/settings.json": { agents: ["codex"] },
    [`~/v1/${program}`]: "#!/bin/sh\n",
    "../bin/serve": "#!/usr/bin/env own-node\n",
  });
  for (const file of [`~/v1/${program}`, "../bin/serve"]) chmodSync(box.path(file), 0o755);
  const shell = (version) => ({ env: { PATH: `${box.path(`~/${version}`)}:${box.bin}` } });
  const doctor = async (version) =>
    (await box.json("doctor --offline -a claude-desktop", shell(version))).findings.filter(
      ({ rule }) => rule !== "bridge-signed-out",
    );
  const env = { ...shell("v1").env, GEMINI_API_KEY: "hunter2hunter2", GOOGLE_CLOUD_PROJECT: "mine" };
  for (const line of lines) await box.mcpctl(line, { env, input: env.GEMINI_API_KEY });
  const before = box.read(CONFIG);
  expect(await doctor("other")).toEqual([]);

  renameSync(box.path("~/v1"), box.path("~/v2"));
  expect(await doctor("v2")).toMatchObject([
    {
      rule: "command-not-found",
      fixable: true,
      message: expect.stringContaining(`${program} is on your shell's PATH`),
    },
  ]);
  // A shell that lacks the program has no better PATH to give.
  expect((await doctor("other")).filter(({ fixable }) => fixable)).toEqual([]);
  await box.mcpctl("doctor --offline -a claude-desktop --fix --yes", shell("v2"));
  expect(box.read(CONFIG)).toBe(before.replace(box.path("~/v1"), box.path("~/v2")));
  expect(await doctor("v2")).toEqual([]);
});

test("one run of doctor mends a bridge whose Node and Gemini CLI have moved together", async () => {
  const box = sandbox({ "~/v2/gemini": "#!/bin/sh\n" });
  chmodSync(box.path("~/v2/gemini"), 0o755);
  const entry = (command, PATH) => ({ command, args: [MCPCTL, "serve", "gemini"], env: { PATH, A: "1" } });
  box.write(CONFIG, { mcpServers: { gemini: entry(box.path("~/v1/node"), box.path("~/v1")) } });
  const env = { PATH: box.path("~/v2") };
  await box.mcpctl("doctor --offline -a claude-desktop --fix --yes", { env });
  expect(box.data(CONFIG).mcpServers.gemini).toEqual(entry(process.execPath, env.PATH));
});

test("another program that is written into its entry by hand is an edit", async () => {
  const { box, shell, command } = withOwnProgram(["codex", "claude-desktop"]);
  await box.mcpctl(`add s -s user -- ${command}`, shell("v1"));
  box.write(CONFIG, box.read(CONFIG).replace(box.path("~/v1/serve"), "/opt/other"));
  await box.mcpctl("sync -s user");
  const { command: synced, env } = serversIn(box, "codex", "user").s;
  expect([synced, env]).toEqual(["/opt/other", undefined]);
});

test("nothing suggests that it could get a shell's variable", async () => {
  const box = sandbox({ [CONFIG]: { mcpServers: { s: { command: process.execPath, env: { A: "${A}" } } } } });
  expect((await box.json("doctor --offline -a claude-desktop")).findings).toMatchObject([
    { rule: "reference-literal", fixable: false, hint: expect.stringContaining("${secret:A}") },
  ]);
  expect((await box.mcpctl("add t -a claude-desktop -e A -- srv")).stdout).not.toContain("Export");
});

test("doctor lends it neither the shell's variables nor the project's directory", async () => {
  const box = sandbox({
    "server.js": "",
    [CONFIG]: { mcpServers: { relative: { command: process.execPath, args: ["server.js"] } } },
  });
  const env = { T: "set" };
  await box.mcpctl(["add", "s", "-a", "claude-desktop", "--", process.execPath, "-e", "${T}"], { env });
  const { findings } = await box.json("doctor -a claude-desktop", { env });
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
    { server: "relative", rule: "path-missing" },
    { server: "s", rule: "variable-unset", hint: expect.stringContaining("${secret:T}") },
  ]);
});

test("it is left alone unless it is named", async () => {
  const box = sandbox({ [CONFIG]: { mcpServers: { own: { command: "c" } } } });
  const before = box.read(CONFIG);
  for (const line of ["add s -s user -a all -- srv", "sync", "remove s -s user"]) await box.mcpctl(line);
  expect(box.read(CONFIG)).toEqual(before);
  expect(serversIn(box, "codex", "user")).toEqual({});
  expect((await box.mcpctl("add s -a claude-desktop -e T -- srv")).stdout).toContain(
    "does not see your shell's T",
  );
});

test("import adapts names, keeps what is there, and changes nothing the second time", async () => {
  const mcpServers = {
    "my db": { command: "db" },
    files: { command: "new", env: { W: "$HOME" } },
    same: { command: "same" },
  };
  const box = sandbox({ [CONFIG]: { mcpServers } });
  await box.mcpctl("add files -- old");
  await box.mcpctl("add same -- same");
  const { code, stdout } = await box.mcpctl("import --from claude-desktop");
  expect(code).toBe(0);
  expect(serversIn(box, "codex")).toEqual({
    files: { command: "old" },
    same: { command: "same" },
    "my-db": { command: "db" },
    "files-2": { command: "new", env: { W: "$HOME" } },
  });
  for (const note of ['"my db" is named my-db', '"files" is named files-2']) expect(stdout).toContain(note);
  expect((await box.json("import --from claude-desktop")).changes).toEqual([]);
});

test("import takes named servers from a file, in its owner's dialect", async () => {
  const box = sandbox({
    "../other/.gemini/settings.json": {
      mcpServers: { a: { command: "c", args: ["$HOME/x"] }, b: { command: "c" } },
    },
  });
  await box.mcpctl("import --from ../other/.gemini/settings.json a");
  expect(serversIn(box, "claude")).toEqual({ a: { type: "stdio", command: "c", args: ["${HOME}/x"] } });
  expect((await box.mcpctl("import --from ../other/.gemini/settings.json aa")).stderr).toContain(
    'Did you mean "a"',
  );
  expect(await box.mcpctl("import --from claude-desktop")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(FILE),
  });
});

test("the file's place follows the platform", () => {
  const pathOn = (platform, home, env = {}) => configLocation({ platform, home, env }).path;
  expect(pathOn("darwin", "/Users/u")).toBe(`/Users/u/Library/Application Support/Claude/${FILE}`);
  expect(pathOn("win32", "C:\\Users\\u", { APPDATA: "D:\\R" })).toBe(`D:\\R\\Claude\\${FILE}`);
});

test("from WSL, the packaged Windows app's file is read and never written", async () => {
  const data = "../mnt/c/Users/Zoë B/AppData";
  const packaged = `${data}/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/${FILE}`;
  const box = sandbox({
    [packaged]: { mcpServers: { s: { command: "c" } } },
    [`${data}/Roaming/Claude/${FILE}`]: {},
  });
  expect(configLocation({ ...box.host, env: { WSL_DISTRO_NAME: "Debian" } }).path).toBe(box.path(packaged));
  const env = {
    WSL_DISTRO_NAME: "Debian",
    PATH: `${box.env.PATH}:${box.path(data)}/Local/Microsoft/WindowsApps`,
  };
  expect((await box.json("import --from claude-desktop", { env })).changes).toHaveLength(3);
  expect(await box.json("add t -a claude-desktop -- srv", { env })).toMatchObject({ code: 1, changes: [] });
});

test.each([
  ["its interpreter has moved", "tools", false],
  ["its interpreter has moved, and the system has another", "tools", true],
  ["its program has moved", "v1", false],
])(
  "when %s, only doctor renews the PATH, and keeps the user's directory",
  async (_case, folder, hasOther) => {
    const programs = {
      "~/v1/own-node": "#!/bin/sh\n",
      [`~/${folder}/serve`]: "#!/usr/bin/env own-node\n",
      [hasOther ? "~/system/own-node" : "~/system/x"]: "#!/bin/sh\n",
      "~/mine/x": "",
    };
    const box = sandbox(programs);
    for (const file of Object.keys(programs)) chmodSync(box.path(file), 0o755);
    const pathOf = (...folders) => folders.map((each) => box.path(`~/${each}`)).join(":");
    const shell = (version) => ({ env: { PATH: pathOf(version, "tools", "system") } });
    const written = () => box.data(CONFIG).mcpServers.s.env.PATH;
    await box.mcpctl("add s -a claude-desktop -- serve", shell("v1"));
    const old = pathOf("mine", "v1", "tools", "system");
    box.write(CONFIG, box.read(CONFIG).replace(written(), old));
    renameSync(box.path("~/v1"), box.path("~/v2"));

    expect((await box.mcpctl("set s -a claude-desktop -e A=1", shell("v2"))).code).toBe(0);
    expect(written()).toBe(old);
    const { changes, code } = await box.json("doctor --offline -a claude-desktop --fix --yes", shell("v2"));
    expect(written()).toBe(pathOf("mine", "v2", "tools", "system"));
    expect(changes[0].fields).toContainEqual(
      expect.objectContaining({ field: "env.PATH", before: old, after: written() }),
    );
    expect(code).toBe(0);
  },
);
