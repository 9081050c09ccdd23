// The client that @modelcontextprotocol/conformance starts, with the server's URL as its last argument.
// It acts as a user and an agent would: `mcpctl login`, then a tool call through `mcpctl run`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const MCPCTL = fileURLToPath(new URL("../../bin/mcpctl.cjs", import.meta.url));
const MOST_LOGINS = 2;

const url = process.argv.at(-1);
const { client_id, client_secret = "" } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const root = mkdtempSync(join(tmpdir(), "mcpctl-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));
const place = {
  cwd: join(root, "project"),
  env: { HOME: join(root, "home"), MCP_CLIENT_SECRET: client_secret },
};
for (const directory of [place.cwd, place.env.HOME]) mkdirSync(directory);
const server = { type: "http", url, oauth: { clientId: client_id } };
writeFileSync(join(place.cwd, ".mcp.json"), JSON.stringify({ mcpServers: { server } }));

async function logIn() {
  const login = spawn(process.execPath, [MCPCTL, "login", "server", "--no-browser"], place);
  const closed = once(login, "close");
  for await (const line of createInterface({ input: login.stderr })) {
    console.error(line);
    // The suite's login page redirects at once.
    if (line.startsWith("http://localhost:")) await fetch(line);
  }
  if ((await closed)[0] !== 0) process.exit(1);
}

async function callATool() {
  const client = new Client({ name: "conformance", version: "1" }, { versionNegotiation: { mode: "auto" } });
  const args = [MCPCTL, "run", "--login", "--url", url];
  try {
    await client.connect(new StdioClientTransport({ command: process.execPath, args, ...place }));
    const { tools } = await client.listTools();
    await client.callTool({ name: tools[0].name, arguments: {} });
  } finally {
    await client.close();
  }
}

for (let logins = 1; ; logins++) {
  await logIn();
  try {
    await callATool();
    break;
  } catch (error) {
    // The launcher never opens a browser. For a wider scope, it tells the user to log in again.
    if (!error.message.includes("mcpctl login") || logins === MOST_LOGINS) throw error;
  }
}
