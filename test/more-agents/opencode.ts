import { setTimeout as sleep } from "node:timers/promises";
import { recorder } from "../support/servers.ts";
import { chatModel, installed, run, start } from "./driving.ts";

/** An entry that starts the recorder. */
export function local(box, name, extra = []) {
  const { command, args } = recorder(box, name, extra);
  return { type: "local", command: [command, ...args] };
}

const toolName = (server, tool) => `${server}_${tool}`.replace(/[^\w-]/g, "_");

/** Settings that name the stand-in model. They travel in a variable, so the files under test stay as they are. */
export const settingsFor = (model) =>
  JSON.stringify({
    model: "mock/mock",
    enabled_providers: ["mock"],
    provider: {
      mock: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: model.url, apiKey: "mock" },
        models: { mock: { name: "mock" } },
      },
    },
  });

export const quiet = (prefix) => ({
  [`${prefix}_DISABLE_AUTOUPDATE`]: "1",
  [`${prefix}_DISABLE_MODELS_FETCH`]: "1",
  [`${prefix}_DISABLE_DEFAULT_PLUGINS`]: "1",
  [`${prefix}_DISABLE_LSP_DOWNLOAD`]: "1",
});

/** OpenCode 1, or Kilo, which descends from it. */
export function driverOf(program, prefix, own = {}) {
  const inBox = (box, args, env) => run(box, program, args, { env: { ...quiet(prefix), ...own, ...env } });
  return {
    toolName,
    async tools(box, { env } = {}) {
      const model = await chatModel();
      await inBox(box, ["run", "hi"], { [`${prefix}_CONFIG_CONTENT`]: settingsFor(model), ...env });
      return [...model.tools];
    },
    /** The names of the servers that it connects to. */
    async connected(box, { env } = {}) {
      const { stdout } = await inBox(box, ["mcp", "list"], env);
      return Array.from(stdout.matchAll(/✓ (\S+) connected/g), ([, name]) => name).sort();
    },
  };
}

export const opencode1 = driverOf(installed("opencode-linux-x64/bin/opencode"), "OPENCODE");

/**
 * OpenCode 2 calls a server connected at once, and gives its tools to sessions 100 ms after the last server's
 * answer. Its API does not show that step, so a session waits well past it.
 */
const TOOLS_DELAY = 500;

/** Lends `use` a private OpenCode 2 whose servers have all connected or failed. */
async function withService(box, env, use) {
  const password = { OPENCODE_SERVER_PASSWORD: "test", OPENCODE_PASSWORD: "test" };
  const options = { env: { ...quiet("OPENCODE"), ...password, ...env } };
  const program = installed("@opencode/cli-linux-x64/bin/opencode");
  const service = start(box, program, ["serve", "--hostname", "127.0.0.1", "--port", "0"], options);
  let hasEnded = false;
  service.ended.then(() => (hasEnded = true));
  const headers = { authorization: `Basic ${btoa("opencode:test")}` };
  try {
    for (; !hasEnded; await sleep(100)) {
      const url = /listening on (\S+)\s/.exec(service.output.stdout + service.output.stderr)?.[1];
      const ask = async (path) => (await (await fetch(`${url}/api/${path}`, { headers })).json()).data;
      // It answers before it has read its files. Its own plugins show that it has.
      if (!url || !(await ask("plugin"))?.length) continue;
      const servers = await ask("mcp");
      if (servers.some(({ status }) => status.status === "pending")) continue;
      return await use(servers, (args) => run(box, program, [...args, "--server", url], options));
    }
    throw new Error(`OpenCode 2 ended early: ${service.output.stderr}`);
  } finally {
    service.stop();
    await service.ended;
  }
}

export const opencode2 = {
  toolName,
  async tools(box, { env } = {}) {
    const model = await chatModel();
    const settings = { OPENCODE_CONFIG_CONTENT: settingsFor(model), ...env };
    await withService(box, settings, async (_servers, client) => {
      await sleep(TOOLS_DELAY);
      await client(["run", "hi"]);
    });
    // Its model calls MCP tools from code, and the prompt lists them.
    const listed = JSON.stringify(model.messages).matchAll(/- tools\.(\w+)\.(\w+)\(/g);
    return Array.from(listed, ([, server, tool]) => toolName(server, tool));
  },
  connected: (box, { env } = {}) =>
    withService(box, env, (servers) =>
      servers.flatMap(({ name, status }) => (status.status === "connected" ? name : [])).sort(),
    ),
};

/** The state that mcpctl gives each of an agent's servers. */
export async function statesIn(box, id) {
  const { servers } = await box.json(`list --agent ${id}`);
  return Object.fromEntries(servers.map(({ name, state }) => [name, state]));
}
