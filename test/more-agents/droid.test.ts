import { expect, test } from "vitest";
import { testBridge, testFidelity } from "../support/fidelity.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, TOOLS } from "../support/servers.ts";
import { droid } from "./droid.ts";

const FILE = ".factory/mcp.json";
const selecting = (mcpServers) =>
  sandbox({ ".mcpctl.json": { agents: ["claude", "droid"] }, [FILE]: { mcpServers } });
const toolsOf = (name, tools = TOOLS) => tools.map((tool) => droid.toolName(name, tool)).sort();

testFidelity({
  id: "droid",
  real: droid,
  writeOwn(box, { origin }) {
    const env = { GIVEN_TOKEN: "${MY_TOKEN}", GIVEN_DEFAULT: "${UNSET:-two}", GIVEN_PRICE: "pa$word" };
    const headers = { Authorization: "Bearer ${MY_TOKEN}", "X-Given-Default": "${UNSET:-d}" };
    const mcpServers = {
      local: { ...recorder(box, "local", ["${REGION}", "$word"]), env, cwd: "sub" },
      allowed: { ...recorder(box, "allowed"), enabledTools: ["read", "write"], disabledTools: ["write"] },
      unlisted: { ...recorder(box, "unlisted"), enabledTools: [] },
      http: { type: "http", url: `${origin}/http/mcp`, headers, oauth: false },
      sse: { type: "sse", url: `${origin}/sse/sse`, headers, disabledTools: ["delete"] },
    };
    box.write(FILE, { mcpServers });
    return Object.keys(mcpServers);
  },
});

testBridge({ id: "droid", real: droid });

test.each([
  ["a URL without a type", { url: "http://127.0.0.1:1/mcp" }],
  ['"type": "streamable-http"', { type: "streamable-http", url: "http://127.0.0.1:1/mcp" }],
])("doctor names %s, which stops every server in Droid", async (_, bad) => {
  const box = selecting({});
  box.write(FILE, { mcpServers: { good: recorder(box), bad } });
  expect(await droid.tools(box)).toEqual([]);

  const { servers } = await box.json("list -a droid");
  expect(servers.map(({ state }) => state).sort()).toEqual(["invalid", "unloaded"]);
  expect((await box.mcpctl("doctor --offline")).stdout).toContain("Droid loads no server at all");
});

test("Droid obeys switches and filters, beside an OAuth client and a command that fails alone", async () => {
  const box = selecting({});
  const { command, args } = recorder(box);
  const prefixed = { command, args, disabledTools: ["s___delete"] };
  box.write(FILE, { mcpServers: { s: prefixed } });
  // No other agent knows a tool by Droid's own name for it.
  expect(await box.json("sync")).toMatchObject({ changes: [], skipped: [{ name: "s" }] });

  box.write(FILE, { mcpServers: { s: prefixed, bad: { command, args, env: { PORT: 1 } } } });
  const { servers } = await box.json("list -a droid");
  expect(servers.map(({ state }) => state).sort()).toEqual(["active", "invalid"]);

  await box.mcpctl(["add", "good", "--", command, ...args]);
  await box.mcpctl(["add", "off", "--", command, ...args]);
  await box.mcpctl("disable off");
  await box.mcpctl("add client http://127.0.0.1:1/mcp --client-id c");
  const none = JSON.stringify({ command, args, includeTools: [] });
  expect((await box.mcpctl(["add-json", "none", none])).code).toBe(0);

  // The project's entries hide these, though they do not start.
  box.write(`~/${FILE}`, { mcpServers: { off: { command, args }, bad: { command, args } } });
  expect(await droid.tools(box)).toEqual([
    ...toolsOf("good"),
    ...toolsOf("s", ["read", "write", "files.search"]),
  ]);
});

test("of the names that Droid reads alike, list has the one active that it loads", async () => {
  const box = selecting({});
  // Each entry offers one tool, which tells whose it is.
  const offering = (tool) => ({ ...recorder(box), enabledTools: [tool] });
  const [loser, winner] = [offering("write"), offering("read")];
  const pairs = [
    ["a.b", "a-b"],
    ["c-d", "c  d"],
    ["-e-", "e"],
    ["...", "é"],
  ];
  const mcpServers = {
    ...Object.fromEntries(
      pairs.flatMap(([first, second]) => [
        [first, loser],
        [second, winner],
      ]),
    ),
    "f-g": loser,
    "f.g": { ...winner, disabled: true },
    "h.i": winner,
    A_b: winner,
    a_b: winner,
  };
  box.write(FILE, { mcpServers });
  box.write(`~/${FILE}`, { mcpServers: { "h-i": loser } });

  const loaded = ["a-b", "c-d", "e", "invalid-server-name", "h-i", "A_b", "a_b"];
  expect(await droid.tools(box)).toEqual(loaded.map((name) => droid.toolName(name, "read")).sort());
  const { servers } = await box.json("list -a droid");
  const active = servers.filter(({ state }) => state === "active").map(({ name }) => name);
  expect(active.sort()).toEqual(["a-b", "c  d", "e", "é", "h.i", "A_b", "a_b"].sort());
});
