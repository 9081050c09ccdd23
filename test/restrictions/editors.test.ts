import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

describe("VS Code's sandbox", () => {
  const FILE = ".vscode/mcp.json";
  const SANDBOXED = { servers: { db: { command: "old", sandboxEnabled: true } } };
  const project = (files) => sandbox({ ".mcpctl.json": { agents: ["vscode"] }, ...files });

  test("stays when the server is replaced", async () => {
    const box = project({ [FILE]: SANDBOXED });
    const { stdout } = await box.mcpctl("add db --force -- new");
    expect(box.data(FILE).servers.db).toMatchObject({ command: "new", sandboxEnabled: true });
    expect(stdout).toContain("still runs unasked in VS Code");
  });

  test.each(["https://example.com/mcp", "--exclude-tools drop -- new"])(
    "stops a replacement that it cannot hold: %s",
    async (server) => {
      const box = project({ [FILE]: SANDBOXED });
      const { skipped } = await box.json(`add db --force ${server}`);
      expect(skipped).toMatchObject([{ code: "restriction-lost" }]);
      expect(box.data(FILE)).toEqual(SANDBOXED);
    },
  );

  test("stays when a move replaces the server", async () => {
    const box = project({ [FILE]: SANDBOXED, "~/.config/mcpctl/settings.json": { agents: ["vscode"] } });
    box.write("~/.config/Code/User/mcp.json", { servers: { db: { command: "new" } } });
    await box.mcpctl("move db --to project --force");
    expect(box.data(FILE).servers.db).toMatchObject({ command: "new", sandboxEnabled: true });
  });

  test("is not lifted by a project's entry over the user's", async () => {
    const box = project({ "~/.config/Code/User/mcp.json": SANDBOXED });
    expect((await box.json("add db -- old")).skipped).toMatchObject([{ code: "restriction-lost" }]);
  });
});

test.each([
  ["cursor", ".cursor/mcp.json", "disabledTools"],
  ["kiro", ".kiro/settings/mcp.json", "enabledTools"],
])("a list of tools that %s may obey stays when the server is replaced", async (id, file, key) => {
  const box = sandbox({
    ".mcpctl.json": { agents: [id] },
    [file]: { mcpServers: { db: { command: "old", [key]: ["one"] } } },
  });
  await box.mcpctl("add db --force -- new");
  expect(box.data(file).mcpServers.db).toMatchObject({ command: "new", [key]: ["one"] });
});
