import assert from "node:assert/strict";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent, editServers } from "../support/configs.ts";
import { MCPCTL } from "../support/sandbox.ts";
import { inTurn, interleaved, printTable, verdict } from "./measure.ts";
import { ADD_MCP, BenchProject, smallServers } from "./projects.ts";

const AMOUNTS = [10, 100];
const ROUNDS = 11;
const COMMAND = ["node", "/srv/extra.js"];

/** The agents that both know, with add-mcp's name for each. It knows the last three in user scope only. */
const THEIR_IDS = {
  claude: "claude-code",
  gemini: "gemini-cli",
  codex: "codex",
  cursor: "cursor",
  kiro: "kiro-cli",
  copilot: "github-copilot-cli",
  opencode: "opencode",
  kilo: "kilo-code",
  vscode: "vscode",
  zed: "zed",
  antigravity: "antigravity",
  "claude-desktop": "claude-desktop",
  cline: "cline-cli",
};
const IDS = { project: Object.keys(THEIR_IDS).slice(0, -3), user: Object.keys(THEIR_IDS) };

/** Both programs start from the same files, with the same servers in every agent. */
function synced(scope, amount) {
  const box = new BenchProject(0);
  // add-mcp finds Claude Code by this directory.
  box.write("~/.claude/settings.json", {});
  // Claude Desktop would get a bare command in full, which add-mcp takes for another server.
  const given = smallServers(amount);
  for (const server of Object.values(given)) server.command = process.execPath;
  editServers(box, "claude", (servers) => Object.assign(servers, given), scope);
  return box.setUp("agents", "add", ...IDS[scope], "--scope", scope, "--yes");
}

async function row(work, scope, amount, args, before = () => {}) {
  const timed = (words) => {
    const box = synced(scope, amount);
    before(box);
    const check = () => {
      const workspace = new Workspace(box.host);
      const lacking = IDS[scope].filter((id) => !workspace.entry(agent(id), scope, "extra"));
      assert.deepEqual(lacking, []);
    };
    return { box, args: words, prepare: box.checkpoint(), check };
  };
  const cases = {
    ours: timed([MCPCTL, ...args.ours.toSpliced(1, 0, "--scope", scope)]),
    theirs: timed([ADD_MCP, ...args.theirs, "-y", ...(scope === "user" ? ["-g"] : [])]),
    node: { box: new BenchProject(0), args: ["-e", "0"] },
  };
  const { ours, theirs, node } = await interleaved(cases, ROUNDS);
  const ratio = (theirs - node) / (ours - node);
  return [
    `${work}, ${IDS[scope].length} agents, ${scope} scope`,
    amount,
    ours,
    theirs,
    node,
    ratio,
    verdict(ratio >= 1.5),
  ];
}

async function rowsFor(scope, amount) {
  const named = IDS[scope].flatMap((id) => ["-a", THEIR_IDS[id]]);
  const addByHand = (box) =>
    editServers(box, "claude", (servers) => Object.assign(servers, { extra: { command: "extra" } }), scope);
  return [
    await row("add", scope, amount, {
      ours: ["add", "extra", "--", ...COMMAND],
      theirs: [COMMAND.join(" "), "-n", "extra", ...named],
    }),
    await row("sync one new server", scope, amount, { ours: ["sync"], theirs: ["sync"] }, addByHand),
  ];
}

export async function compareWithManyAgents() {
  const rows = await inTurn(AMOUNTS, (amount) => inTurn(Object.keys(IDS), (scope) => rowsFor(scope, amount)));
  const header = ["Work", "Servers", "mcpctl", "add-mcp", "Bare Node", "Faster by, above Node", "1.5x"];
  printTable("The agents that both know, ms", header, rows.flat(2));
}
