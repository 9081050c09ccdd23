import { stringify } from "smol-toml";
import { AGENTS } from "../../src/agents/index.ts";
import { distinctWords, words } from "../../src/cli/output/advice.ts";
import { execute } from "../../src/transaction/execute.ts";
import { Workspace } from "../../src/workspace/workspace.ts";

export const AGENT_IDS = ["claude", "gemini", "codex"];
export const agent = (id) => AGENTS.find((candidate) => candidate.id === id);

export const FILES = {
  project: { claude: ".mcp.json", gemini: ".gemini/settings.json", codex: ".codex/config.toml" },
  user: { claude: "~/.claude.json", gemini: "~/.gemini/settings.json", codex: "~/.codex/config.toml" },
};

const keyOf = (id) => (id === "codex" ? "mcp_servers" : "mcpServers");

/** The servers in an agent's file, as plain data. */
export function serversIn(box, id, scope = "project") {
  const file = FILES[scope][id];
  return box.exists(file) ? structuredClone({ ...box.data(file)[keyOf(id)] }) : {};
}

/** Writes an agent's servers as its own CLI or a person would, without mcpctl. */
export function setServers(box, id, servers, scope = "project") {
  const file = FILES[scope][id];
  const data = { ...(box.exists(file) ? box.data(file) : {}), [keyOf(id)]: servers };
  box.write(file, id === "codex" ? stringify(data) : data);
}

export function editServers(box, id, edit, scope = "project") {
  const servers = serversIn(box, id, scope);
  edit(servers);
  setServers(box, id, servers, scope);
}

export function renameServer(box, id, from, to, scope = "project") {
  const rename = (servers) => {
    servers[to] = servers[from];
    delete servers[from];
  };
  editServers(box, id, rename, scope);
}

/** The text of every agent file of a scope. */
export function texts(box, scope = "project") {
  return Object.values(FILES[scope]).map((file) => (box.exists(file) ? box.read(file) : undefined));
}

/** An outcome with its messages in the words of the command line. */
export function worded(outcome) {
  const { skipped, conflicts, notes } = outcome;
  if (!skipped) return outcome;
  return {
    ...outcome,
    skipped: skipped.map((skip) => ({ ...skip, reason: words(skip.reason) })),
    conflicts: conflicts.map((conflict) => ({ ...conflict, hint: words(conflict.hint) })),
    notes: distinctWords(notes),
  };
}

/** Plans and writes in this process, which is much quicker than the built program. */
export async function apply(box, plan) {
  return worded(await execute(box.host, "test", (snapshot) => plan(new Workspace(box.host, snapshot))));
}
