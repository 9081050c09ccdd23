import { expect, test } from "vitest";
import { AGENTS } from "../../src/agents/index.ts";
import { sandbox } from "../support/sandbox.ts";

const SERVERS = [
  "gone -- no-such-program",
  "unset -e API_TOKEN -- node",
  "header -H Authorization:${NOPE} http://127.0.0.1:1/sse",
  "holder -e API_KEY=YOUR_API_KEY -- node /path/to/server.js",
  "secret --allow-secrets -e API_KEY=sk-abcdef0123456789abcdef0123456789 -- node",
  "box -- docker run -t -e FOO image",
];

test("with every agent selected, a pipe gets short lines, and --json every place", async () => {
  const box = sandbox();
  for (const scope of ["user", "project"]) {
    const ids = AGENTS.filter(({ scopes }) => scopes.includes(scope)).map(({ id }) => id);
    await box.mcpctl(["agents", "add", ...ids, "--scope", scope, "--yes"]);
    for (const server of SERVERS) await box.mcpctl(`add --scope ${scope} ${server}`);
  }
  const { stdout } = await box.mcpctl("doctor --offline --ignore drift");
  expect(stdout.split("\n").filter((line) => line.length > 180)).toEqual([]);
  expect(stdout).toMatch(/Cursor, .* look in this shell, and put nothing in its place\./);
  expect(stdout).toMatch(/ more use the project entry\./);

  const { findings } = await box.json("doctor gone --offline");
  const files = new Set(findings.filter(({ rule }) => rule === "command-not-found").map(({ file }) => file));
  expect(stdout).toMatch(
    new RegExp(
      `no-such-program is not on PATH.\n +at:  \\S+, \\S+, \\S+ and ${files.size - 3} more, which --json lists\n`,
    ),
  );
});

test("an entry that is shadowed within its scope is told by the two files", async () => {
  const box = sandbox({
    ".mcpctl.json": { agents: ["copilot"] },
    ".mcp.json": { mcpServers: { s: { command: "node", args: ["a"] } } },
    ".github/mcp.json": { mcpServers: { s: { command: "node", args: ["b"] } } },
  });
  expect((await box.mcpctl("doctor --offline")).stdout).toContain(
    "The entry in .github/mcp.json is shadowed by a different one in .mcp.json. Copilot CLI uses the latter",
  );
});
