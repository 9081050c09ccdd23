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

describe("Cursor's mcpAllowlist", () => {
  const LIST = ".cursor/permissions.json";
  const project = (file, mcpAllowlist) =>
    sandbox({
      ".mcpctl.json": { agents: ["claude", "cursor"] },
      ".mcp.json": { mcpServers: { db: { command: "srv" } } },
      [file]: { mcpAllowlist },
    });

  test.each([
    [LIST, "db:*"],
    [LIST, "DB:query"],
    [LIST, "d*:list_*"],
    [`~/${LIST}`, "*:query"],
  ])("makes a copy wait for consent: %s has %s", async (file, item) => {
    const box = project(file, [item]);
    expect((await box.json("sync --yes")).skipped).toMatchObject([{ agent: "cursor", code: "widening" }]);
    expect(box.exists(".cursor/mcp.json")).toBe(false);
    expect((await box.mcpctl("sync --allow-widening")).code).toBe(0);
  });

  test.each(["db", "db2:*", "other:db"])("approves nothing of db with %s", async (item) => {
    expect((await project(LIST, [item]).mcpctl("sync")).code).toBe(0);
  });

  test("makes a change of the command wait for consent", async () => {
    const box = project(LIST, ["db:*"]);
    await box.mcpctl("sync --allow-widening");
    box.write(".mcp.json", { mcpServers: { db: { command: "other" } } });
    expect((await box.json("sync")).skipped).toMatchObject([{ agent: "cursor", code: "widening" }]);
  });

  test("stops a rename to an approved name", async () => {
    const box = project(LIST, ["orders:*"]);
    await box.mcpctl("sync");
    expect((await box.json("rename db orders")).skipped).toMatchObject([{ code: "widening" }]);
  });

  test("follows a rename, and is left empty by a removal", async () => {
    const box = project(LIST, ["DB:query"]);
    await box.mcpctl("sync --allow-widening");
    await box.mcpctl("rename db orders");
    expect(box.data(LIST)).toEqual({ mcpAllowlist: ["orders:query"] });
    await box.mcpctl("remove orders --yes");
    // Without the key, the list in Cursor's own settings would hold again.
    expect(box.data(LIST)).toEqual({ mcpAllowlist: [] });
  });
});
