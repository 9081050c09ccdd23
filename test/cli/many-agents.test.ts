import { expect, test, vi } from "vitest";
import { Terminal } from "../../src/cli/output/terminal.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { Session } from "../../src/cli/session.ts";
import { serversIn } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { mcpctlInTerminal } from "../support/terminal.ts";

const printed = vi.hoisted(() => []);

vi.mock("../../src/cli/output/streams.ts", () => ({
  isTerminal: (stream) => stream === "stdout",
  writeTo: (_stream, text) => printed.push(text),
}));

vi.mock("../../src/agents/index.ts", async (original) => {
  const { MADE_UP, simple } = await import("../support/made-up-agents.ts");
  const more = Array.from({ length: 12 }, (_, index) => simple(`editor-${index}`, [`.editor-${index}.json`]));
  return { AGENTS: [...(await original()).AGENTS, ...MADE_UP, ...more] };
});

/** Runs a command in this process, where the made-up agents are known. */
async function run(box, line) {
  printed.length = 0;
  const program = await buildProgram(new Session(box.host, await Terminal.open({ NO_COLOR: "1" })));
  await program.parseAsync(line.split(" "), { from: "user" });
  return printed.join("");
}

test("`list` fits 80 columns with fifteen agents", async () => {
  const box = sandbox();
  await run(box, "add files -- npx some-long-package-name/server-filesystem /a/long/path/to/serve");
  await run(box, `agents add ${Array.from({ length: 12 }, (_, index) => `editor-${index}`).join(" ")}`);
  await run(box, "add db -a editor-3 -- server-db");
  const screen = await run(box, "list");
  expect(screen.match(/^.{81,}$/gm)).toBeNull();
  await expect(screen).toMatchFileSnapshot("../screens/list-fifteen-agents.txt");
});

test("`list` does not count a selected agent's file as an unselected one's", async () => {
  const box = sandbox({ ".plain/settings.json": "{ typo" });
  await run(box, "add files -- srv");
  expect(await run(box, "list")).not.toMatch(/selected|typo|plain/);
  box.write(".both/mcp.json", { mcpServers: { own: { command: "c" } } });
  expect(await run(box, "list")).toContain("both is not selected for project scope, and has own.");
});

test("import reads an agent's own key and spelling, and all its tables of the scope", async () => {
  const box = sandbox({
    ".rich/settings.json": { theme: "x", tool_servers: { a: { run: "srv", words: ["1"] } } },
    ".both/mcp.json": { mcpServers: { b: { command: "other" } } },
  });
  await run(box, "import --from rich");
  await run(box, "import --from both");
  expect(serversIn(box, "gemini")).toEqual({ a: { command: "srv", args: ["1"] }, b: { command: "other" } });
});

test("`agents` fits 80 columns, with each path whole", async () => {
  const { screen } = await mcpctlInTerminal(sandbox(), "agents").finished();
  expect(screen.split(/\r?\n/).filter((line) => line.length > 80)).toEqual([]);
  expect(screen).toContain("~/.cline/data/settings/cline_mcp_settings.json");
});
