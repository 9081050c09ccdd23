import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { MCPCTL } from "../support/sandbox.ts";

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

export const HELLO = {
  protocolVersion: "2025-06-18",
  capabilities: { sampling: {}, roots: {} },
  clientInfo: { name: "test", version: "1" },
};

/** Starts `mcpctl run` and speaks raw JSON-RPC to it, as an agent would. */
export function launch(box, args, env = {}) {
  const child = spawn(process.execPath, [MCPCTL, "run", ...args], {
    cwd: box.project,
    env: { ...box.env, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {});
  let lastId = 0;
  const agent = {
    child,
    lines: [],
    messages: [],
    stderr: "",
    closed: once(child, "close").then(([code, signal]) => ({ code, signal })),
    write: (value) => child.stdin.write(`${JSON.stringify(value)}\n`),
    send: (message) => agent.write({ jsonrpc: "2.0", ...message }),
    received: (matches) =>
      eventually(
        () => agent.messages.find(matches) ?? Promise.reject(new Error(`No such message. ${agent.stderr}`)),
      ),
    request(method, params) {
      const id = ++lastId;
      agent.send({ id, method, params });
      return agent.received((message) => message.id === id && !message.method);
    },
    call: (name, args = {}, _meta = undefined) =>
      agent.request("tools/call", { name, arguments: args, _meta }),
    tools: async () => (await agent.request("tools/list")).result.tools.map(({ name }) => name),
    async initialize() {
      const response = await agent.request("initialize", HELLO);
      agent.send({ method: "notifications/initialized" });
      return response;
    },
  };
  child.stderr.setEncoding("utf8").on("data", (text) => {
    agent.stderr += text;
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    agent.lines.push(line);
    if (/^[[{]/.test(line)) agent.messages.push(JSON.parse(line));
  });
  return agent;
}

export const textOf = (response) => response.result?.content[0].text ?? response.error.message;
