import { expect, test } from "vitest";
import { editServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const FILE = ".factory/mcp.json";
const SELECTION = { ".mcpctl.json": { agents: ["claude", "droid"] } };
const SKIP = { agent: "droid", code: "invalid-name" };
const namesIn = (box) => Object.keys(box.data(FILE).mcpServers);

test.each([
  ["add my-db", "-- two"],
  ["add my-db -s user -a droid", "-- two"],
  ["rename other my-db", "--yes"],
])("%s leaves my.db its place in Droid", async (command, rest) => {
  const box = sandbox(SELECTION);
  await box.mcpctl("add my.db -- one");
  await box.mcpctl("add other -- three");
  const { code, stdout } = await box.mcpctl(`${command} --json ${rest}`);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).skipped).toMatchObject([SKIP]);
  expect(namesIn(box)).toEqual(["my.db", "other"]);
});

test.each(["sync", "import --from .mcp.json -a droid"])(
  "%s gives Droid one of two like names",
  async (command) => {
    const mcpServers = { "my.db": { command: "one" }, "my-db": { command: "two" } };
    const box = sandbox({ ...SELECTION, ".mcp.json": { mcpServers } });
    const { skipped } = await box.json(command);
    expect(skipped).toMatchObject([SKIP]);
    expect(namesIn(box)).toHaveLength(1);
  },
);

test("a server can take a name like its own, by command or by hand", async () => {
  const box = sandbox(SELECTION);
  await box.mcpctl("add my.db -- one");
  await box.mcpctl("rename my.db my-db");
  expect(namesIn(box)).toEqual(["my-db"]);

  editServers(box, "claude", (servers) => {
    servers["my--db"] = servers["my-db"];
    delete servers["my-db"];
  });
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(namesIn(box)).toEqual(["my--db"]);
});

test("a rename cures a collision", async () => {
  const mcpServers = { "my.db": { command: "one" }, "my-db": { command: "two" } };
  const box = sandbox({ ...SELECTION, [FILE]: { mcpServers } });
  expect((await box.mcpctl("rename my.db mine")).code).toBe(0);
  expect(namesIn(box).sort()).toEqual(["mine", "my-db"]);
});
