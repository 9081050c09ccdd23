import { expect, test } from "vitest";
import { commit } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const ENV_FILE = { envFile: "${workspaceFolder}/.env" };

const FILES = { claude: ".mcp.json", vscode: ".vscode/mcp.json" };

function edit(box, id, values) {
  const data = box.data(FILES[id]);
  Object.assign((data.servers ?? data.mcpServers).db, values);
  box.write(FILES[id], data);
}

/** A server in Claude Code and VS Code, whose entry in the editor has since got these `values`. */
async function synced(values) {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "vscode"] } });
  await box.mcpctl("add db -e KEY -- srv --write");
  edit(box, "vscode", values);
  return box;
}

test.each([{ env: { KEY: "${input:key}" } }, ENV_FILE])(
  "an entry with %j takes the others' edits, and keeps that",
  async (own) => {
    const box = await synced(own);
    for (const args of [["--read"], ["--read", "--fast"]]) {
      edit(box, "claude", { args });
      expect((await box.json("sync --check")).code).toBe(1);
      expect(await box.json("sync")).toMatchObject({ code: 0, skipped: [] });
      expect(box.data(FILES.vscode).servers.db).toMatchObject({ args, ...own });
    }
    expect(await box.json("sync --check")).toMatchObject({ code: 0, changes: [] });
  },
);

test("its own edit is not undone and reaches no other agent, and every sync says so", async () => {
  const box = await synced({ ...ENV_FILE, args: ["--all"] });
  const skipped = [{ agent: "vscode", code: "agent-only", reason: expect.stringContaining("args") }];
  for (const line of ["sync", "sync --check"])
    expect(await box.json(line)).toMatchObject({ code: 1, changes: [], skipped });
});

test("while it starts another program, it gets none of the others' new variables", async () => {
  const box = await synced({ ...ENV_FILE, command: "other" });
  edit(box, "claude", { env: { KEY: "${KEY}", TOKEN: "${TOKEN}" } });
  expect(await box.json("sync")).toMatchObject({ code: 1, changes: [] });
});

test("an argument that its agent fills in is no difference, and the one beside it is", async () => {
  const box = await synced({ args: ["${input:mode}"] });
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [], skipped: [] });
  edit(box, "claude", { args: ["--write", "--fast"] });
  expect(await box.json("sync")).toMatchObject({ code: 1, changes: [], skipped: [{ code: "agent-only" }] });
});

test("it takes no edit while its tools run unasked, as in VS Code's sandbox", async () => {
  const box = await synced({ sandboxEnabled: true });
  edit(box, "claude", { command: "other" });
  expect(await box.json("sync")).toMatchObject({ code: 1, changes: [], skipped: [{ code: "agent-only" }] });
});

test("it takes no edit from a file that git ignores", async () => {
  const box = await synced(ENV_FILE);
  box.write(".gitignore", ".mcp.json\n");
  commit(box);
  edit(box, "claude", { args: ["--mine"] });
  expect(await box.json("sync")).toMatchObject({ code: 1, changes: [] });
});
