import { expect, test } from "vitest";
import { serversIn, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const OWN = { ".github/mcp.json": { mcpServers: { own: { command: "own" } } } };
const NOTE = ".mcp.json hides .github/mcp.json from Copilot CLI, so it does not get own.";

test.each(["add s -- node", "add s --dry-run -- node", "sync"])(
  "`%s` tells that a new .mcp.json hides an unselected Copilot's servers",
  async (command) => {
    const box = sandbox(OWN);
    setServers(box, "gemini", { g: { command: "g" } });
    expect((await box.mcpctl(command)).stdout).toContain(`${NOTE} \`mcpctl agents add copilot\``);
  },
);

test("list and doctor repeat it until the step is taken, and other commands do not", async () => {
  const box = sandbox(OWN);
  expect((await box.mcpctl("list")).stdout).not.toContain("hides");
  await box.mcpctl("add s -- node");
  expect((await box.mcpctl("add t -- other")).stdout).not.toContain("hides");
  expect((await box.mcpctl("list")).stdout).toContain(NOTE);
  expect((await box.mcpctl("doctor --offline")).stdout).toContain(NOTE);

  expect((await box.mcpctl("agents add copilot")).code).toBe(0);
  expect(serversIn(box, "claude")).toHaveProperty("own");
  expect((await box.mcpctl("list")).stdout).not.toContain("hides");
});

test.each(["agents add copilot", "import --from copilot"])(
  "`%s` takes them along, and hides none",
  async (command) => {
    const { code, stdout } = await sandbox(OWN).mcpctl(command);
    expect(code).toBe(0);
    expect(stdout).not.toContain("hides");
  },
);

test("a sync that leaves a selected Copilot's server behind says so", async () => {
  const own = { command: "own", env: { API_KEY: "abcDEF1234567890abcdefXYZ" } };
  const box = sandbox({ ".github/mcp.json": { mcpServers: { own, other: { command: "other" } } } });
  expect((await box.mcpctl("agents add copilot")).stdout).toContain(`${NOTE} Move it to .mcp.json.`);
});
