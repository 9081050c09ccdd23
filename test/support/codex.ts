import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { stringify } from "smol-toml";
import { listen } from "./servers.ts";

const CONFIG = "~/.codex/config.toml";
const ONLINE_FEATURES = ["plugins", "remote_plugin", "apps", "daemon_auto_start", "daemon_updates"];

/** Switches off all that Codex would fetch or report, and points the rest at `origin`. */
export function offlineSettings(origin) {
  return [
    ...["check_for_update_on_startup", "analytics.enabled", "feedback.enabled"].map((key) => `${key}=false`),
    ...[...ONLINE_FEATURES, "shell_snapshot"].map((feature) => `features.${feature}=false`),
    `chatgpt_base_url="${origin}/"`,
    'model_provider="loopback"',
    `model_providers.loopback={name="loopback",base_url="${origin}",wire_api="responses"}`,
  ];
}

/** Runs `use(request, cwd)` against `codex app-server`, which speaks JSON-RPC a line at a time. */
async function withAppServer(box, { env, cwd = ".", settings = [] }, use) {
  const backend = await listen((_, response) => response.writeHead(404).end());
  const overrides = [...offlineSettings(backend.origin), ...settings].flatMap((setting) => ["-c", setting]);
  const child = spawn("codex", ["app-server", ...overrides], {
    cwd: box.path(cwd),
    env: { ...box.env, ...env },
  });
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr += text;
  });
  child.stdin.on("error", () => {});
  const closed = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);

  async function request(method, params) {
    send({ id: method, method, params });
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const { id, result, error } = JSON.parse(line.value);
      if (id !== method) continue;
      if (error) throw new Error(`Codex refused ${method}: ${error.message}`);
      return result;
    }
    await closed;
    throw new Error(`Codex refused to start: ${stderr}`);
  }

  try {
    await request("initialize", { clientInfo: { name: "mcpctl-tests", version: "1" } });
    send({ method: "initialized" });
    return await use(request, box.path(cwd));
  } finally {
    child.stdin.end();
    await closed;
    backend.close();
  }
}

/** Only a thread loads the project's servers. One that may write would record trust by itself. */
function withThread(box, options, use) {
  return withAppServer(box, options, async (request, cwd) => {
    const { thread } = await request("thread/start", { cwd, ephemeral: true, sandbox: "read-only" });
    return use((method, params) => request(method, { threadId: thread.id, ...params }));
  });
}

function statuses(box, options = {}) {
  return withThread(box, options, async (request) => {
    const servers = [];
    let page = {};
    do {
      page = await request("mcpServerStatus/list", { detail: "toolsAndAuthOnly", cursor: page.nextCursor });
      servers.push(...page.data);
    } while (page.nextCursor);
    return servers;
  });
}

function stateOf({ serverInfo, toolsError, runtimeStatus }) {
  if (serverInfo && !toolsError) return "connected";
  // The thread's own connection can lag behind the one that the listing makes.
  return ["starting", "connected"].includes(runtimeStatus) ? "failed" : runtimeStatus;
}

const toolName = (server, tool) => `mcp__${server}__${tool}`.replace(/\W/g, "_");

export const codex = {
  trust(box) {
    const text = box.exists(CONFIG) ? box.read(CONFIG) : "";
    const config = text ? box.data(CONFIG) : {};
    if (config.projects?.[box.project]?.trust_level === "trusted") return;
    const projects = { ...config.projects, [box.project]: { trust_level: "trusted" } };
    box.write(
      CONFIG,
      config.projects ? stringify({ ...config, projects }) : `${text}\n${stringify({ projects })}`,
    );
  },

  async list(box, options) {
    return Object.fromEntries((await statuses(box, options)).map((server) => [server.name, stateOf(server)]));
  },

  async tools(box, options) {
    const servers = await statuses(box, options);
    return servers
      .flatMap(({ name, tools }) => Object.keys(tools).map((tool) => toolName(name, tool)))
      .sort();
  },

  toolName,

  /** Trust is given for this run alone, or the project's file would be skipped. No thread, so no server. */
  async loads(box, { env } = {}) {
    const settings = [`projects={${JSON.stringify(box.project)}={trust_level="trusted"}}`];
    try {
      const { config } = await withAppServer(box, { env, settings }, (request, cwd) =>
        request("config/read", { cwd }),
      );
      return { accepted: true, names: Object.keys(config.mcp_servers ?? {}).sort(), problems: [] };
    } catch (error) {
      if (!error.message.startsWith("Codex refused")) throw error;
      return { accepted: false, names: [], problems: [error.message] };
    }
  },

  /** Resolves to the tool's result. */
  call(box, server, tool, args = {}, options = {}) {
    return withThread(box, options, (request) =>
      request("mcpServer/tool/call", { server, tool, arguments: args }),
    );
  },
};
