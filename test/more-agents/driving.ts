import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import { noteRun } from "../support/recent-runs.ts";
import { listen } from "../support/servers.ts";

/** A path inside the packages that `npm run test:agents` installs. */
export const installed = (path) => join(import.meta.dirname, "node_modules", path);

/** Nothing listens on port 1, so a request that an agent's own switches miss goes nowhere. */
export const NO_NETWORK = {
  HTTP_PROXY: "http://127.0.0.1:1",
  HTTPS_PROXY: "http://127.0.0.1:1",
  NO_PROXY: "127.0.0.1,localhost",
  DO_NOT_TRACK: "1",
};

/** Starts a program in the sandbox. It and its servers are killed when it exits, or when the test ends. */
export function start(box, program, args, { env, cwd = "." } = {}) {
  const child = spawn(program, args, {
    cwd: box.path(cwd),
    env: { ...box.env, ...NO_NETWORK, PWD: box.path(cwd), ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += stripVTControlCharacters(text);
    });
  }
  function stop() {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // The whole group has ended already.
    }
  }
  child.on("exit", stop);
  onTestFinished(stop);
  const ended = once(child, "close").then(([code, signal]) => {
    noteRun({ words: [program, ...args], code, signal, ...output });
    return { code, ...output };
  });
  return { output, stop, ended };
}

/** Resolves to `{ code, stdout, stderr }`. */
export const run = (box, program, args, options) => start(box, program, args, options).ended;

/**
 * A chat-completions API that calls the tools named in `calls`, and then answers "done".
 * `tools` holds the names of the tools that it was offered.
 */
export async function chatModel(calls = []) {
  const tools = new Set();
  const messages = [];
  const { origin } = await listen(async (request, response) => {
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    const asked = await json(request);
    messages.push(...asked.messages);
    for (const tool of asked.tools ?? []) tools.add(tool.function.name);

    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const common = { id: "answer", created: 1, model: asked.model, usage };
    const isCalling = calls.length > 0 && !asked.messages.some(({ role }) => role === "tool");
    const tool_calls = calls.map((name, index) => ({
      index,
      id: `call-${index}`,
      type: "function",
      function: { name, arguments: "{}" },
    }));
    const message = { role: "assistant", ...(isCalling ? { tool_calls } : { content: "done" }) };
    const finish_reason = isCalling ? "tool_calls" : "stop";
    if (!asked.stream) {
      const choices = [{ index: 0, message, finish_reason }];
      response.writeHead(200, { "content-type": "application/json" });
      return response.end(JSON.stringify({ ...common, object: "chat.completion", choices }));
    }
    const choices = [{ index: 0, delta: message, finish_reason }];
    const chunk = JSON.stringify({ ...common, object: "chat.completion.chunk", choices });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });
  return { url: `${origin}/v1`, tools, messages };
}
