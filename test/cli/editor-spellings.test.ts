import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording } from "../support/servers.ts";

const URL = "https://example.test/mcp";
const selecting = (files) => sandbox({ ".mcpctl.json": { agents: ["claude", "vscode"] }, ...files });

test.each([
  ["s -e A=${env:GH_TOKEN} -- server", "'${GH_TOKEN}'"],
  ["s -e A=${env:GH_TOKEN:-hunter2} -- server", "'${GH_TOKEN:-…}'"],
  ["s -- server --key={env:KEY}", "'${KEY}'"],
  [`s ${URL} -H X-Key:\${env:KEY}`, "'${KEY}'"],
  [`s --url ${URL}/\${input:team}`, "'${secret:NAME}'"],
  ["s -- server ${workspaceFolder}/data", "relative path"],
  ["s --server-cwd ${workspaceFolder} -- server", "relative path"],
  ["s -- ${userHome}/bin/server", "'${HOME}'"],
  ["gemini -e A=${env:KEY}", "'${KEY}'"],
  ['s {"command":"server"} -e A=${env:KEY}', "'${KEY}'"],
  ["io.github.owner/server --input key=${env:KEY}", "'${KEY}'"],
])("add %s is refused, with the spelling to use", async (line, hint) => {
  const box = selecting();
  const { code, stderr } = await box.mcpctl(`add ${line}`);
  expect(code).toBe(2);
  expect(stderr).toContain(hint);
  expect(stderr).not.toContain("hunter2");
  expect(box.exists(".mcp.json")).toBe(false);
});

test.each(["-e A=${env:KEY}", "-e A=${input:key}", "-- server ${workspaceFolder}"])(
  "set %s is refused",
  async (change) => {
    const entry = { command: "server" };
    const vscode = { inputs: [{ id: "key", type: "promptString" }], servers: { s: entry } };
    const box = selecting({ ".mcp.json": { mcpServers: { s: entry } }, ".vscode/mcp.json": vscode });
    expect((await box.mcpctl(`set s ${change}`)).code).toBe(2);
    expect(box.data(".mcp.json").mcpServers.s).toEqual(entry);
    expect(box.data(".vscode/mcp.json")).toEqual(vscode);
  },
);

test.each(["pwsh -c ${env:USERNAME}", "server {env:prod}", "bash -c ${input:0:1}", "server ${input:-x}"])(
  "%s only looks like an editor's spelling",
  async (words) => {
    expect((await selecting().mcpctl(`add s -- ${words}`)).code).toBe(0);
  },
);

test("a server that reads ${env:X} itself can be given that text", async () => {
  const box = selecting();
  const { command, args } = recorder(box, "recorder", ["${UNSET:-$}{env:KEY}"]);
  await box.mcpctl(["add", "s", "--", command, ...args]);
  for (const agent of ["claude", "vscode"]) {
    box.write("../recorder.json", {});
    await box.mcpctl(`tools s --agent ${agent}`);
    expect(recording(box).args).toEqual(["${env:KEY}"]);
  }
});
