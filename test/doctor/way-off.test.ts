import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const OFF = { command: "node", args: [], disabled: true };

test.each([
  ["vscode", ".vscode/mcp.json", { servers: { db: OFF } }, "VS Code's own list"],
  ["cursor", ".cursor/mcp.json", { mcpServers: { db: OFF } }, "Cursor's own list"],
  [
    "claude-desktop",
    "~/.config/Claude/claude_desktop_config.json",
    { mcpServers: { db: OFF } },
    "mcpctl remove db",
  ],
  ["claude", ".mcp.json", { mcpServers: { db: OFF } }, "mcpctl disable db"],
])("doctor names a way to turn a server off that works in %s", async (id, file, content, way) => {
  const box = sandbox({ [file]: content });
  const { stdout } = await box.mcpctl(`doctor --offline --agent ${id}`);
  expect(stdout.replace(/\s+/g, " ")).toContain(way);
});
